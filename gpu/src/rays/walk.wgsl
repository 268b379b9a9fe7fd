// One ray's walk through both levels of the scene, as a series of small steps. Everything that a
// step leaves to the next is in `walk` and the stack, so a long walk can be parked and resumed.

// Whether the scene has anything but hollow meshes; without, the code for the rest is left out.
override FILLED: bool;
// Whether this finishes the walks that outgrew the short stack or the steps of one dispatch.
override RESUMING: bool;

// Nodes and instances, as `nodes.rs` and `instance.rs` lay them out.
@group(0) @binding(1) var<storage> scene: array<vec4u>;
// The first corners come with their triangles' numbers; the second, with whether a leaf ends there;
// the third, with what a crossing counts for in the inside test.
@group(0) @binding(2) var<storage> first_corners: array<vec4u>;
@group(0) @binding(3) var<storage> second_corners: array<vec4u>;
@group(0) @binding(4) var<storage> third_corners: array<vec4u>;
@group(0) @binding(5) var<storage, read_write> parked: array<Parked>;

// Two links besides those to nodes, instances and triangles.
const LEAVE_MESH = 0xfffffffdu;
const DONE = 0xfffffffeu;

// The loop iterations of one dispatch. Sixteen rays in lockstep stay under llvmpipe's 65,535.
const BUDGET = 2048;
// Box distances are scaled by this, and no direction is flatter than `FLATTEST`, so that an
// inverse is below one and no product overflows.
const SCALE = 0x1p-26f;
const FLATTEST = 0x1p-24f;

struct Walk {
    link: u32,
    depth: u32,
    // The instance whose mesh is being walked, or `NONE`.
    instance: u32,
    // Which ray of the inside test is being followed, or `NONE`; and its crossings so far. In a
    // grid, `winding` is instead the bits of the distance to go on from. Elsewhere it is zero.
    probe: u32,
    winding: i32,
    // The closest hit so far. Its triangle is a place in the corners.
    distance: f32,
    hit_instance: u32,
    hit_triangle: u32,
    hit_normal: vec3f,
}

struct Waiting {
    link: u32,
    entry: f32,
}

struct Parked {
    walk: Walk,
    // The last round for which this place is taken.
    claim: atomic<u32>,
    stack: array<Waiting, DEEP_STACK>,
}

struct Query {
    ray: Ray,
    mask: u32,
    // The body that is left out, or `NONE`.
    ignored: u32,
    any_hit: bool,
    // The walk's place in `parked`.
    slot: u32,
}

// The ray in the frame that is being walked.
struct Aim {
    origin: vec3f,
    near: f32,
    inverse: vec3f,
    shear: Shear,
}

var<private> query: Query;
var<private> walk: Walk;
var<private> aim: Aim;
var<private> aimed: bool;
var<private> budget: i32;
var<private> nodes_visited: u32;
var<private> triangles_tested: u32;

// `second_root` is another tree to walk, or `NONE`.
fn start_walk(root: u32, second_root: u32) {
    walk = Walk(root, 0u, NONE, NONE, 0, query.ray.reach, NONE, NONE, vec3(0.0));
    if second_root != NONE {
        push(Waiting(second_root, 0.0));
    }
}

fn probing() -> bool {
    return FILLED && walk.probe != NONE;
}

fn scaled_reach() -> f32 {
    return SCALE * select(walk.distance, LONGEST, probing());
}

fn push(waiting: Waiting) {
    if RESUMING {
        parked[query.slot].stack[walk.depth] = waiting;
    } else if walk.depth < SHORT_STACK {
        store_waiting(walk.depth, waiting);
    } else {
        budget = -1;
    }
    walk.depth++;
}

fn pop() -> u32 {
    while walk.depth > 0u {
        budget--;
        walk.depth--;
        var waiting: Waiting;
        if RESUMING {
            waiting = parked[query.slot].stack[walk.depth];
        } else {
            waiting = load_waiting(walk.depth);
        }
        if waiting.entry <= scaled_reach() {
            return waiting.link;
        }
    }
    return DONE;
}

fn floats(at: u32) -> vec4f {
    return bitcast<vec4f>(scene[at]);
}

fn axes_of(instance: u32) -> mat3x3f {
    return mat3x3(floats(instance + 1u).xyz, floats(instance + 2u).xyz, floats(instance + 3u).xyz);
}

fn local_ray(instance: u32) -> Ray {
    let axes = axes_of(instance);
    let origin = vec3(floats(instance + 1u).w, floats(instance + 2u).w, floats(instance + 3u).w);
    let ray = query.ray;
    return Ray((ray.origin - origin) * axes, ray.near, ray.direction * axes, walk.distance);
}

fn take_aim() {
    var ray = query.ray;
    if walk.instance != NONE {
        ray = local_ray(walk.instance);
    }
    if probing() {
        ray = Ray(point_at(ray, ray.near), 0.0, PROBE_DIRECTIONS[walk.probe], LONGEST);
    }
    let steepness = SCALE / max(abs(ray.direction), vec3(FLATTEST * largest(abs(ray.direction))));
    let inverse = select(steepness, -steepness, ray.direction < vec3(0.0));
    aim = Aim(ray.origin, SCALE * ray.near, inverse, shear_of(ray));
    aimed = true;
}

// Core's `is_closer`, for two hits at one distance: the lower body wins, and then the lower part.
fn wins_tie(instance: u32) -> bool {
    if walk.hit_instance == NONE {
        return true;
    }
    let bodies = vec2(scene[instance].z, scene[walk.hit_instance].z);
    return bodies.x < bodies.y || (bodies.x == bodies.y && scene[instance + 4u].w <= scene[walk.hit_instance + 4u].w);
}

fn offer_hit(distance: f32, instance: u32, triangle: u32, normal: vec3f) {
    if distance < walk.distance || (distance == walk.distance && wins_tie(instance)) {
        walk.distance = distance;
        walk.hit_instance = instance;
        walk.hit_triangle = triangle;
        walk.hit_normal = normal;
    }
}

fn bytes_of(word: u32) -> vec4f {
    return vec4f((vec4(word) >> vec4(0u, 8u, 16u, 24u)) & vec4(0xffu));
}

fn order(a: ptr<function, Waiting>, b: ptr<function, Waiting>) {
    if (*b).entry < (*a).entry {
        let earlier = *b;
        *b = *a;
        *a = earlier;
    }
}

// Tests the four boxes, goes on to the nearest and leaves the others waiting.
fn visit_node() {
    nodes_visited++;
    let corner = floats(walk.link);
    let low = scene[walk.link + 1u];
    let high = scene[walk.link + 2u];
    let links = scene[walk.link + 3u];
    let cell = vec3(corner.w, bitcast<f32>(low.w), bitcast<f32>(high.w));
    let offset = corner.xyz - aim.origin;
    // Every box is grown by more than rounding can move it, the ray or a triangle inside it.
    let pad = ROUNDING * largest(abs(offset) + 255.0 * cell) * abs(aim.inverse);
    let early = offset * aim.inverse - pad;
    let late = offset * aim.inverse + pad;
    let stride = cell * aim.inverse;
    let front = select(low.xyz, high.xyz, aim.inverse < vec3(0.0));
    let back = select(high.xyz, low.xyz, aim.inverse < vec3(0.0));
    let entry = max(
        max(bytes_of(front.x) * stride.x + early.x, bytes_of(front.y) * stride.y + early.y),
        max(bytes_of(front.z) * stride.z + early.z, vec4(aim.near)),
    );
    let exit = min(
        min(bytes_of(back.x) * stride.x + late.x, bytes_of(back.y) * stride.y + late.y),
        min(bytes_of(back.z) * stride.z + late.z, vec4(scaled_reach())),
    );
    let entries = select(vec4(FAR), entry, (entry <= exit) & (links != vec4(NONE)));

    var first = Waiting(links.x, entries.x);
    var second = Waiting(links.y, entries.y);
    var third = Waiting(links.z, entries.z);
    var fourth = Waiting(links.w, entries.w);
    order(&first, &second);
    order(&third, &fourth);
    order(&first, &third);
    order(&second, &fourth);
    order(&second, &third);
    if fourth.entry < FAR {
        push(fourth);
    }
    if third.entry < FAR {
        push(third);
    }
    if second.entry < FAR {
        push(second);
    }
    walk.link = select(NONE, first.link, first.entry < FAR);
}

// A corner in each column.
fn corners_of(at: u32) -> mat3x3f {
    return mat3x3(
        bitcast<vec3f>(first_corners[at].xyz),
        bitcast<vec3f>(second_corners[at].xyz),
        bitcast<vec3f>(third_corners[at].xyz),
    );
}

// The winding of a probe that grazed an edge; no count of triangles brings it near zero again.
const IN_DOUBT = 0x40000000;

fn visit_triangle() {
    triangles_tested++;
    let at = walk.link - TRIANGLE;
    let corners = corners_of(at);
    let crossing = cross_triangle(aim.shear, corners[0], corners[1], corners[2]);
    walk.link = select(walk.link + 1u, NONE, second_corners[at].w != 0u);
    if probing() {
        if crossing.distance >= 0.0 && crossing.distance < FAR {
            let clean = crossing.side != 0 && crossing.distance > 0.0;
            let sense = bitcast<i32>(third_corners[at].w);
            walk.winding = select(IN_DOUBT, walk.winding + crossing.side * sense, clean);
        }
    } else if crossing.distance >= query.ray.near {
        offer_hit(crossing.distance, walk.instance, at, vec3(0.0));
    }
}

fn enter_mesh(instance: u32, probe: u32) {
    push(Waiting(LEAVE_MESH, 0.0));
    walk.link = scene[instance].w;
    walk.instance = instance;
    walk.probe = probe;
    walk.winding = 0;
    aimed = false;
}

fn visit_instance() {
    let instance = walk.link - INSTANCE;
    let kind = scene[instance].x;
    walk.link = NONE;
    if (query.mask != 0u && (query.mask & scene[instance].y) == 0u) || query.ignored == scene[instance].z {
        return;
    }
    if !FILLED || kind == HOLLOW_MESH {
        enter_mesh(instance, NONE);
        return;
    }
    let ray = local_ray(instance);
    if kind >= VOXELS {
        visit_grid(instance, ray);
        return;
    }
    let size = floats(instance + 4u).xyz;
    if kind > HOLLOW_MESH {
        let start = point_at(ray, ray.near);
        let may_be_inside = all(floats(instance + 5u).xyz <= start) && all(start <= size);
        enter_mesh(instance, select(NONE, 0u, may_be_inside));
        return;
    }
    let span = solid_span(kind, size, ray);
    budget -= select(0, 3 * i32(NEWTON_STEPS), kind == TORUS);
    if max(span.entry, ray.near) <= span.exit {
        let triangle = select(NONE, INSIDE, span.entry < ray.near);
        offer_hit(max(span.entry, ray.near), instance, triangle, span.normal);
    }
}

// After a probe comes another probe, the ray itself or a hit from inside. In doubt, it is inside.
fn leave_mesh() {
    let instance = walk.instance;
    let probe = walk.probe;
    let winding = walk.winding;
    walk.winding = 0;
    walk.link = NONE;
    walk.instance = NONE;
    walk.probe = NONE;
    aimed = false;
    if !FILLED || probe == NONE {
        return;
    }
    let in_doubt = winding > IN_DOUBT / 2;
    if in_doubt && probe + 1u < PROBE_COUNT {
        enter_mesh(instance, probe + 1u);
    } else if in_doubt || winding != 0 {
        offer_hit(query.ray.near, instance, INSIDE, vec3(0.0));
    } else {
        enter_mesh(instance, NONE);
    }
}

// Walks until done or out of budget, and says whether it is done.
fn walk_on() -> bool {
    budget = BUDGET;
    while walk.link != DONE && budget > 0 {
        budget--;
        if walk.link == NONE {
            walk.link = pop();
        }
        if walk.link == LEAVE_MESH {
            leave_mesh();
        } else if (walk.link & (INSTANCE | TRIANGLE)) == INSTANCE {
            visit_instance();
        } else if walk.link != DONE {
            if !aimed {
                take_aim();
            }
            if walk.link < INSTANCE {
                visit_node();
            } else {
                visit_triangle();
            }
        }
        if query.any_hit && walk.hit_instance != NONE {
            walk.link = DONE;
        }
    }
    return walk.link == DONE;
}
