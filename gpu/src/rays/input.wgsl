// Makes each invocation's ray from the input buffer. `core/src/sensor` derives a sensor's.

// Two entries for each ray. Or for a sensor: one for each column, one for each row, and four for each
// view. They are read as bits, since a buffer of the user's may hold NaN.
@group(0) @binding(6) var<storage> input: array<vec4u>;

// Neighbouring invocations take this many rows of a few columns, so that their rays stay together.
const BAND = 4u;

const INFINITY_BITS = 0x7f800000u;
const SIZE_BITS = 0x7fffffffu;

// The ray's environment, or `NONE`.
var<private> environment: u32;
// What its distance is multiplied by.
var<private> measure: f32;
// The distance along it that is too near to measure.
var<private> blind_range: f32;

fn is_finite(bits: vec4u) -> bool {
    return all((bits & vec4(SIZE_BITS)) < vec4(INFINITY_BITS));
}

// The number of an invocation's ray. The pictures of a batch lie one below another.
fn ray_number(invocation: u32) -> u32 {
    if params.input <= RAW_RAYS {
        return invocation;
    }
    let top = invocation / (BAND * params.width) * BAND;
    let height = min(BAND, params.count / params.width - top);
    let within = invocation - top * params.width;
    return (top + within % height) * params.width + within / height;
}

// Sets the query's ray, and says whether it is valid.
fn make_ray(number: u32) -> bool {
    query.ignored = NONE;
    environment = NONE;
    measure = 1.0;
    blind_range = params.blind_zone;
    if params.input > RAW_RAYS {
        return fire(number % params.width, params.first_row + number / params.width);
    }
    let start = input[2u * number];
    let heading = input[2u * number + 1u];
    // The bits of numbers that are not negative are in the same order as the numbers.
    let given = vec2(start.w, heading.w);
    let limits = select(given, vec2(0u), (given & vec2(SIZE_BITS)) == vec2(0u));
    if !is_finite(start) || !is_finite(heading.xyzz) || limits.x > limits.y || limits.y > INFINITY_BITS {
        return false;
    }
    var direction = bitcast<vec3f>(heading.xyz);
    if params.input == RAW_RAYS {
        direction = unit(direction);
    }
    let reach = bitcast<f32>(min(limits.y, bitcast<u32>(f32(LONGEST))));
    query.ray = Ray(bitcast<vec3f>(start.xyz), bitcast<f32>(limits.x), direction, reach);
    return dot(direction, direction) > 0.5;
}

// Makes the ray of a pixel. Rows are counted on through the batch's views.
fn fire(column: u32, row: u32) -> bool {
    let view = params.width + params.height + 4u * (row / params.height);
    let start = input[view];
    let end = input[view + 2u];
    if !(is_finite(start.xyzz) && is_finite(end.xyzz) && is_finite(input[view + 1u]) && is_finite(input[view + 3u])) {
        return false;
    }
    let first = bitcast<vec4f>(input[view + 1u]);
    let last = bitcast<vec4f>(input[view + 3u]);
    let squares = vec2(dot(first, first), dot(last, last));
    if any(squares < vec2(1e-6)) || any(squares > vec2(1e6)) {
        return false;
    }
    let of_column = bitcast<vec4f>(input[column]);
    let of_row = bitcast<vec4f>(input[params.width + row % params.height]);
    let time = of_column.w + of_row.w;
    let rotation = turn_towards(first, last, time);
    let position = bitcast<vec3f>(start.xyz);
    var origin = position + (bitcast<vec3f>(end.xyz) - position) * time;
    var local = vec3(
        of_column.x * of_row.x - of_column.y * of_row.y,
        of_column.y * of_row.x + of_column.x * of_row.y,
        of_column.z + of_row.z,
    );
    if params.input == PARALLEL {
        origin += rotate(rotation, of_column.xyz + of_row.xyz);
        local = vec3(0.0, 0.0, -1.0);
    } else if params.input == DEPTH_CAMERA {
        measure = inverseSqrt(dot(local, local));
    }
    var reach = min(params.reach, LONGEST);
    if params.deepest >= 0.0 {
        let slant = length(local);
        blind_range = min(blind_range, LONGEST / slant) * slant;
        reach = max(min(params.deepest, reach / slant) * slant, params.near);
    }
    query.ray = Ray(origin, params.near, unit(rotate(rotation, local)), reach);
    query.ignored = start.w;
    environment = end.w;
    return true;
}

// `rotation` is a quaternion of any length.
fn rotate(rotation: vec4f, v: vec3f) -> vec3f {
    let across = cross(rotation.xyz, v);
    return v + (rotation.w * across + cross(rotation.xyz, across)) * (2.0 / dot(rotation, rotation));
}

fn product(a: vec4f, b: vec4f) -> vec4f {
    return vec4(a.w * b.xyz + b.w * a.xyz + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
}

// The rotation that is a share of the shorter way from `first` to `last`.
fn turn_towards(first: vec4f, last: vec4f, share: f32) -> vec4f {
    if all(first == last) {
        return first;
    }
    var turn = normalize(product(last, vec4(-first.xyz, first.w)));
    turn = select(turn, -turn, turn.w < 0.0);
    // As in core, each step adds the sine of what is still missing from the half angle.
    let goal = vec2(length(turn.xyz), turn.w);
    var angle = 0.0;
    for (var step = 0; step < 4; step++) {
        let own = sin_cos(angle);
        angle += goal.x * own.y - goal.y * own.x;
    }
    let part = sin_cos(angle * share);
    return product(vec4(unit(turn.xyz) * part.x, part.y), first);
}

// Taylor's series, for angles up to π/2. WGSL promises its own `sin` and `cos` only to 2⁻¹¹.
fn sin_cos(angle: f32) -> vec2f {
    var sums = vec2(1.0);
    for (var n = 12.0; n > 1.0; n -= 2.0) {
        sums = 1.0 - sums * (angle * angle) / (n * vec2(n + 1.0, n - 1.0));
    }
    return vec2(angle * sums.x, sums.y);
}
