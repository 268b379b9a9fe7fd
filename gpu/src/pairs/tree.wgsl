// Builds a binary radix tree over the sorted keys (Karras, "Maximizing parallelism in the
// construction of BVHs, octrees, and k-d trees", 2012). Branch i has leaf i at one of its ends.
//
// WGSL orders no memory between workgroups, so boxes cannot climb from child to parent within a
// dispatch. Each branch reads its box from a pyramid of boxes around aligned runs of leaves instead.

struct Params {
    count: u32,
    level: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> proxies: array<Proxy>;
@group(0) @binding(2) var<storage> sorted: array<vec4u>;
// The leaves, then a box for each full run of FAN of them, and so on upward.
@group(0) @binding(3) var<storage, read_write> pyramid: array<Node>;
@group(0) @binding(4) var<storage, read_write> branches: array<Node>;
// The last leaf of the largest subtree that starts at each leaf.
@group(0) @binding(5) var<storage, read_write> ends: array<u32>;

const FAN = 8u;
const NOTHING = Node(vec3(0x7fffffff), 0u, vec3(-0x7fffffff), 0u);

fn merged(a: Node, b: Node) -> Node {
    return Node(min(a.low, b.low), a.layers | b.layers, max(a.high, b.high), 0u);
}

@compute @workgroup_size(GROUP)
fn gather_leaves(@builtin(global_invocation_id) id: vec3u) {
    if id.x < params.count {
        let place = sorted[id.x].w;
        pyramid[id.x] = leaf_of(proxies[place], place);
    }
}

// Fills the level above `params.level`.
@compute @workgroup_size(GROUP)
fn raise_pyramid(@builtin(global_invocation_id) id: vec3u) {
    var start = 0u;
    var width = params.count;
    for (var level = 0u; level < params.level; level++) {
        start += width;
        width /= FAN;
    }
    if id.x < width / FAN {
        var bounds = NOTHING;
        for (var child = 0u; child < FAN; child++) {
            bounds = merged(bounds, pyramid[start + id.x * FAN + child]);
        }
        pyramid[start + width + id.x] = bounds;
    }
}

fn bounds_of_leaves(first: u32, last: u32) -> Node {
    var bounds = NOTHING;
    var start = 0u;
    var width = params.count;
    var low = first;
    var high = last + 1u;
    while low < high {
        if low % FAN != 0u {
            bounds = merged(bounds, pyramid[start + low]);
            low++;
        } else if high % FAN != 0u {
            high--;
            bounds = merged(bounds, pyramid[start + high]);
        } else {
            start += width;
            width /= FAN;
            low /= FAN;
            high /= FAN;
        }
    }
    return bounds;
}

// How many leading bits leaf `other` shares with `key`, whose last word is its own leaf's number.
fn shared_bits(key: vec4u, other: i32) -> i32 {
    if other < 0 || other >= i32(params.count) {
        return -1;
    }
    let zeros = vec4i(countLeadingZeros(key ^ vec4(sorted[other].zyx, u32(other))));
    var bits = select(zeros.z, 32 + zeros.w, zeros.z == 32);
    bits = select(zeros.y, 32 + bits, zeros.y == 32);
    return select(zeros.x, 32 + bits, zeros.x == 32);
}

// The most steps from `leaf` in `direction`, below the power of two `limit`, that keep more than
// `bits` bits shared.
fn run_length(key: vec4u, leaf: i32, direction: i32, limit: i32, bits: i32) -> i32 {
    var steps = 0;
    for (var stride = limit >> 1u; stride > 0; stride >>= 1u) {
        if shared_bits(key, leaf + (steps + stride) * direction) > bits {
            steps += stride;
        }
    }
    return steps;
}

@compute @workgroup_size(GROUP)
fn make_branches(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= params.count - 1u {
        if id.x == params.count - 1u {
            ends[id.x] = id.x;
        }
        return;
    }
    let leaf = i32(id.x);
    let key = vec4(sorted[leaf].zyx, id.x);
    let before = shared_bits(key, leaf - 1);
    let after = shared_bits(key, leaf + 1);
    let direction = select(-1, 1, after > before);
    let outside = min(before, after);
    var limit = 2;
    while shared_bits(key, leaf + limit * direction) > outside {
        limit *= 2;
    }
    let far = leaf + direction * run_length(key, leaf, direction, limit, outside);
    let half = run_length(key, leaf, direction, limit, shared_bits(key, far));

    var branch = bounds_of_leaves(u32(min(leaf, far)), u32(max(leaf, far)));
    branch.link = u32(leaf + direction * half + min(direction, 0));
    branches[leaf] = branch;
    ends[leaf] = u32(max(leaf, far));
}
