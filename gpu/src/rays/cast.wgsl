// Makes each invocation's ray, walks it and writes its result.

// Whether to count nodes and triangles, for the benchmark.
override COUNTING: bool;

struct Params {
    // A sensor's axes and origin, with its near limit and reach.
    axes: mat3x3f,
    origin: vec3f,
    near: f32,
    reach: f32,
    // A sensor's columns; 0 for uploaded rays.
    width: u32,
    count: u32,
    output: u32,
    mask: u32,
    root: u32,
    // When resuming, this many invocations from this one on have a place in `parked`.
    slots: u32,
    first_resumed: u32,
}

struct Counters {
    // The complement of the first invocation that is not done, so 0 if all are.
    unfinished: atomic<u32>,
    nodes: atomic<u32>,
    triangles: atomic<u32>,
    groups: atomic<u32>,
}

@group(0) @binding(0) var<uniform> params: Params;
// Two for each ray; or for a sensor, one for each column and then one for each row.
@group(0) @binding(6) var<storage> rays: array<vec4f>;
@group(0) @binding(7) var<storage, read_write> results: array<u32>;
@group(0) @binding(8) var<storage, read_write> counters: Counters;

const GROUP = 64u;
// Neighbouring invocations take this many rows of a few columns, so that their rays stay together.
const BAND = 4u;

const HITS = 0u;
const RANGES = 1u;
const BLOCKED = 2u;
const INSTANCE_HITS = 3u;
const HIT_WORDS = 6u;

const INFINITY_BITS = 0x7f800000u;
// No result starts with either of these.
const GIVEN_UP = 0xffffffffu;
const PARKED = 0xfffffffeu;

// Sets the query's ray, and returns its number.
fn make_ray(invocation: u32) -> u32 {
    if params.width == 0u {
        let start = rays[2u * invocation];
        let heading = rays[2u * invocation + 1u];
        query.ray = Ray(start.xyz, start.w, heading.xyz, min(heading.w, LONGEST));
        return invocation;
    }
    let top = invocation / (BAND * params.width) * BAND;
    let height = min(BAND, params.count / params.width - top);
    let within = invocation - top * params.width;
    let column = within / height;
    let row = top + within % height;
    let tilt = rays[params.width + row].xy;
    let direction = normalize(params.axes * vec3(rays[column].xy * tilt.x, tilt.y));
    query.ray = Ray(params.origin, params.near, direction, min(params.reach, LONGEST));
    return row * params.width + column;
}

fn wants_hits() -> bool {
    return params.output == HITS || params.output == INSTANCE_HITS;
}

fn write_hit(at: u32) {
    var body = NONE;
    var triangle = walk.hit_triangle;
    var normal = vec3(0.0);
    if walk.hit_instance != NONE {
        let instance = scene[walk.hit_instance];
        body = select(instance.z, walk.hit_instance, params.output == INSTANCE_HITS);
        normal = walk.hit_normal;
        if triangle < INSIDE {
            let corners = corners_of(triangle);
            let edges = mat2x3(corners[1] - corners[0], corners[2] - corners[0]);
            let shrink = shrink_for(largest(max(abs(edges[0]), abs(edges[1]))));
            normal = cross(edges[0] * shrink, edges[1] * shrink);
            triangle = select(first_corners[triangle].w, NONE, instance.x == HULL);
        }
        normal = unit(axes_of(walk.hit_instance) * normal);
        normal = select(normal, -normal, dot(normal, query.ray.direction) > 0.0);
        normal = select(normal, -query.ray.direction, triangle == INSIDE || all(normal == vec3(0.0)));
    }
    results[at + 1u] = body;
    results[at + 2u] = triangle;
    results[at + 3u] = bitcast<u32>(normal.x);
    results[at + 4u] = bitcast<u32>(normal.y);
    results[at + 5u] = bitcast<u32>(normal.z);
}

fn write_result(at: u32) {
    let hit = walk.hit_instance != NONE;
    // Clearing the sign turns -0 into 0.
    let range = select(INFINITY_BITS, bitcast<u32>(walk.distance) & 0x7fffffffu, hit);
    results[at] = select(range, u32(hit), params.output == BLOCKED);
    if wants_hits() {
        write_hit(at);
    }
}

@compute @workgroup_size(GROUP)
fn cast_rays(@builtin(global_invocation_id) id: vec3u) {
    if id.x % GROUP == 0u {
        atomicAdd(&counters.groups, 1u);
    }
    if id.x >= params.count {
        return;
    }
    let at = make_ray(id.x) * select(1u, HIT_WORDS, wants_hits());
    query.mask = params.mask;
    query.any_hit = params.output == BLOCKED;
    start_walk(params.root);
    if RESUMING {
        if results[at] < PARKED {
            return;
        }
        if id.x - params.first_resumed >= params.slots {
            atomicMax(&counters.unfinished, ~id.x);
            return;
        }
        query.slot = id.x % params.slots;
        if results[at] == PARKED {
            walk = parked[query.slot].walk;
        }
    }

    if walk_on() {
        write_result(at);
    } else {
        atomicMax(&counters.unfinished, ~id.x);
        results[at] = select(GIVEN_UP, PARKED, RESUMING);
        if RESUMING {
            parked[query.slot].walk = walk;
        }
    }
    if COUNTING {
        atomicAdd(&counters.nodes, nodes_visited);
        atomicAdd(&counters.triangles, triangles_tested);
    }
}
