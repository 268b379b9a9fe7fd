// Puts the proxies in Morton order with a stable radix sort, eight bits a step.
//
// The keys are floating: the octant, the exponent of the largest coordinate, then 23 bits of each
// coordinate at that scale. They are as fine as the coordinates are, so that neither far clusters
// nor one stray box can crowd the rest into a single cell.

struct Params {
    count: u32,
    step: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> proxies: array<Proxy>;
// A key, least significant word first, and the proxy's place.
@group(0) @binding(2) var<storage> source: array<vec4u>;
@group(0) @binding(3) var<storage, read_write> sorted: array<vec4u>;
// For each digit, a row with an entry for each tile and then the row's total.
@group(0) @binding(4) var<storage, read_write> tallies: array<u32>;
// The complement of the centres' smallest magnitude on each axis, and which signs they have.
@group(0) @binding(5) var<storage, read_write> bounds: array<atomic<u32>, 4>;

const ROUNDS = 8u;
const TILE = GROUP * ROUNDS;
const WORDS = GROUP / 32u;

var<workgroup> tally: array<atomic<u32>, GROUP>;
var<workgroup> sums: array<u32, GROUP>;
// For each digit, a bit for each invocation that holds it.
var<workgroup> holders: array<atomic<u32>, GROUP * WORDS>;

fn center(place: u32) -> vec3f {
    let proxy = proxies[place];
    return 0.5 * bitcast<vec3f>(corner(proxy.low)) + 0.5 * bitcast<vec3f>(corner(proxy.high));
}

@compute @workgroup_size(GROUP)
fn find_bounds(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let bits = bitcast<vec3u>(center(min(id.x, params.count - 1u)));
    let nearness = ~(bits & vec3(0x7fffffffu));
    let signs = vec3(1u, 4u, 16u) << (bits >> vec3(31u));
    atomicMax(&tally[0], nearness.x);
    atomicMax(&tally[1], nearness.y);
    atomicMax(&tally[2], nearness.z);
    atomicOr(&tally[3], signs.x | signs.y | signs.z);
    workgroupBarrier();
    if lane < 3u {
        atomicMax(&bounds[lane], atomicLoad(&tally[lane]));
    } else if lane == 3u {
        atomicOr(&bounds[3], atomicLoad(&tally[3]));
    }
}

// Moves bit i of a byte to bit 3i.
fn spread(byte: vec3u) -> vec3u {
    var bits = byte & vec3(0xffu);
    bits = (bits | (bits << vec3(8u))) & vec3(0x00f00fu);
    bits = (bits | (bits << vec3(4u))) & vec3(0x0c30c3u);
    return (bits | (bits << vec3(2u))) & vec3(0x249249u);
}

fn interleave(byte: vec3u) -> u32 {
    return dot(spread(byte), vec3(4u, 2u, 1u));
}

@compute @workgroup_size(GROUP)
fn make_keys(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= params.count {
        return;
    }
    // Measure from the point of the bounds that is nearest to the origin.
    let nearest = ~vec3(atomicLoad(&bounds[0]), atomicLoad(&bounds[1]), atomicLoad(&bounds[2]));
    let straddles = ((vec3(atomicLoad(&bounds[3])) >> vec3(0u, 2u, 4u)) & vec3(3u)) == vec3(3u);
    let at = center(id.x);
    let offset = abs(at) - select(bitcast<vec3f>(nearest), vec3(0.0), straddles);
    let bits = bitcast<vec3u>(offset) & vec3(0x7fffffffu);

    let exponents = bits >> vec3(23u);
    let scale = max(exponents.x, max(exponents.y, exponents.z));
    let digits = (bits & vec3(0x7fffffu)) | (min(exponents, vec3(1u)) << vec3(23u));
    let cell = digits >> min(scale + 1u - exponents, vec3(31u));
    let octant = dot(vec3u(at < vec3(0.0)), vec3(4u, 2u, 1u));
    let top = (octant << 29u) | (scale << 21u) | interleave(cell >> vec3(16u));
    sorted[id.x] = vec4(interleave(cell), interleave(cell >> vec3(8u)), top, id.x);
}

// The key's words hold three, three and four digits.
fn digit_of(item: vec4u) -> u32 {
    let word = min(params.step / 3u, 2u);
    return (item[word] >> (8u * (params.step - 3u * word))) & 0xffu;
}

fn tile_count() -> u32 {
    return (params.count + TILE - 1u) / TILE;
}

fn row_of(digit: u32) -> u32 {
    return digit * (tile_count() + 1u);
}

// The sum of `value` over the invocations before this one.
fn sum_before(lane: u32, value: u32) -> u32 {
    var sum = value;
    for (var stride = 1u; stride < GROUP; stride *= 2u) {
        sums[lane] = sum;
        workgroupBarrier();
        if lane >= stride {
            sum += sums[lane - stride];
        }
        workgroupBarrier();
    }
    return sum - value;
}

@compute @workgroup_size(GROUP)
fn count_digits(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_index) lane: u32) {
    let end = min((tile.x + 1u) * TILE, params.count);
    for (var at = tile.x * TILE + lane; at < end; at += GROUP) {
        atomicAdd(&tally[digit_of(source[at])], 1u);
    }
    workgroupBarrier();
    tallies[row_of(lane) + tile.x] = atomicLoad(&tally[lane]);
}

// Turns one digit's row of counts into the counts of all earlier tiles.
@compute @workgroup_size(GROUP)
fn sum_rows(@builtin(workgroup_id) digit: vec3u, @builtin(local_invocation_index) lane: u32) {
    let row = row_of(digit.x);
    let share = (tile_count() + GROUP - 1u) / GROUP;
    let end = min((lane + 1u) * share, tile_count());
    var own = 0u;
    for (var tile = lane * share; tile < end; tile++) {
        own += tallies[row + tile];
    }
    var sum = sum_before(lane, own);
    for (var tile = lane * share; tile < end; tile++) {
        let count = tallies[row + tile];
        tallies[row + tile] = sum;
        sum += count;
    }
    if lane == GROUP - 1u {
        tallies[row + tile_count()] = sum;
    }
}

@compute @workgroup_size(GROUP)
fn scatter(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_index) lane: u32) {
    // From here on, `sums` holds where the tile's next item with each digit goes.
    let start = sum_before(lane, tallies[row_of(lane) + tile_count()]);
    sums[lane] = start + tallies[row_of(lane) + tile.x];
    let word = lane / 32u;
    let bit = 1u << (lane % 32u);
    for (var round = 0u; round < ROUNDS; round++) {
        let at = tile.x * TILE + round * GROUP + lane;
        let item = source[min(at, params.count - 1u)];
        let digit = digit_of(item);
        if at < params.count {
            atomicOr(&holders[word * GROUP + digit], bit);
        }
        workgroupBarrier();
        if at < params.count {
            var rank = countOneBits(atomicLoad(&holders[word * GROUP + digit]) & (bit - 1u));
            for (var earlier = 0u; earlier < word; earlier++) {
                rank += countOneBits(atomicLoad(&holders[earlier * GROUP + digit]));
            }
            sorted[sums[digit] + rank] = item;
        }
        workgroupBarrier();
        for (var each = 0u; each < WORDS; each++) {
            sums[lane] += countOneBits(atomicExchange(&holders[each * GROUP + lane], 0u));
        }
        workgroupBarrier();
    }
}
