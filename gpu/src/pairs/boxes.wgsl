// What the broad phase's shaders share.

const GROUP = 256u;

// A proxy as the host uploads it: the bits of its corners, and its layers.
struct Proxy {
    low: array<u32, 3>,
    high: array<u32, 3>,
    layers: u32,
}

// A box whose corners are `ordered` integers.
struct Node {
    low: vec3i,
    layers: u32,
    high: vec3i,
    // In a leaf, the proxy's place in its slice; in a branch, the last leaf of its left half.
    link: u32,
}

// Integers that compare as the floats with these bits do, with both zeros equal. Comparing the
// floats themselves would not be exact, because a device may flush denormals to zero.
fn ordered(bits: vec3u) -> vec3i {
    let magnitude = vec3i(bits & vec3(0x7fffffffu));
    return select(magnitude, -magnitude, bits >= vec3(0x80000000u));
}

fn corner(bits: array<u32, 3>) -> vec3u {
    return vec3(bits[0], bits[1], bits[2]);
}

fn leaf_of(proxy: Proxy, place: u32) -> Node {
    return Node(ordered(corner(proxy.low)), proxy.layers, ordered(corner(proxy.high)), place);
}
