// Walks each invocation's ray and writes its result.

// Whether to count nodes and triangles, for the benchmark.
override COUNTING: bool;

struct Params {
    // What the input buffer holds.
    input: u32,
    // A sensor's near limit, reach, columns and rows, and the row that the batch starts with.
    near: f32,
    reach: f32,
    width: u32,
    height: u32,
    first_row: u32,
    // Its blind zone, and a camera's farthest depth; negative if its limits are not depths.
    blind_zone: f32,
    deepest: f32,
    count: u32,
    results: u32,
    // Whether a hit names its instance in place of its body.
    names_instances: u32,
    mask: u32,
    // Where the trees' roots are in `scene`, and how many there are.
    roots: u32,
    trees: u32,
    // When resuming: the places in `parked`, and a number that grows by one each round.
    slots: u32,
    round: u32,
}

struct Counters {
    // 0 if every walk is done.
    unfinished: atomic<u32>,
    nodes: atomic<u32>,
    triangles: atomic<u32>,
    groups: atomic<u32>,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(7) var<storage, read_write> results: array<u32>;
@group(0) @binding(8) var<storage, read_write> counters: Counters;

const HIT_WORDS = 6u;

// A result that starts with one of these has no answer. All three are NaN as distances.
const NOT_VALID = 0x7fc00000u;
const PARKED = 0xfffffffeu;
const GIVEN_UP = 0xffffffffu;

fn root_of(tree: u32) -> u32 {
    if tree >= params.trees {
        return NONE;
    }
    return scene[params.roots + tree].x;
}

fn write_hit(at: u32) {
    var body = NONE;
    var triangle = walk.hit_triangle;
    var normal = vec3(0.0);
    if walk.hit_instance != NONE {
        let instance = scene[walk.hit_instance];
        body = select(instance.z, walk.hit_instance, params.names_instances != 0u);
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
    let range = select(INFINITY_BITS, bitcast<u32>(walk.distance * select(measure, 1.0, params.results == HITS)) & SIZE_BITS, hit);
    let is_too_near = hit && params.results != HITS && walk.distance < blind_range;
    results[at] = select(select(range, INFINITY_BITS | ~SIZE_BITS, is_too_near), u32(hit), params.results == BLOCKED);
    if params.results == HITS {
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
    let number = ray_number(id.x);
    let at = number * select(1u, HIT_WORDS, params.results == HITS);
    var is_parked = false;
    if RESUMING {
        if results[at] < PARKED {
            return;
        }
        // Walks share the places. One that is parked has claimed its place for this round already,
        // and of the others the first to ask gets a free one. A place changes hands only between
        // rounds, so no two invocations of one dispatch write to it.
        query.slot = id.x % params.slots;
        is_parked = results[at] == PARKED;
        if !is_parked && atomicMax(&parked[query.slot].claim, params.round) >= params.round {
            atomicMax(&counters.unfinished, 1u);
            return;
        }
    }
    if !make_ray(number) {
        walk.hit_instance = NONE;
        walk.hit_triangle = NONE;
        write_result(at);
        results[at] = NOT_VALID;
        return;
    }
    query.mask = params.mask;
    query.any_hit = params.results == BLOCKED;
    if is_parked {
        walk = parked[query.slot].walk;
    } else {
        let own = select(NONE, FIRST_ENVIRONMENT_TREE + environment, environment < params.trees);
        start_walk(root_of(SHARED_TREE), root_of(own));
    }

    if walk_on() {
        write_result(at);
    } else {
        atomicMax(&counters.unfinished, 1u);
        results[at] = select(GIVEN_UP, PARKED, RESUMING);
        if RESUMING {
            parked[query.slot].walk = walk;
            atomicMax(&parked[query.slot].claim, params.round + 1u);
        }
    }
    if COUNTING {
        atomicAdd(&counters.nodes, nodes_visited);
        atomicAdd(&counters.triangles, triangles_tested);
    }
}
