// A ray's walk through a voxel map or a height field. `core/src/grid` has the same walk, and says why no
// ray slips through: each stretch starts where the last one ended, and the solid is tested at both ends.

// A ray that moves fewer cells than this for each unit of its length stands still on that axis.
const STILL = 1e-25;
// The smallest tiles of a height field, and the numbers that come before its holes.
const LEAST_SHIFT = 2u;
const SHIFTS = 16u;

struct Grid {
    // The word at which core's numbers start.
    data: u32,
    sides: vec3u,
    top: u32,
    cell: vec3f,
    // The number at which a field's heights start.
    heights: u32,
}

// The part of a ray that is over one range of cells.
struct Stretch {
    start: f32,
    end: f32,
    // The axis of the face that it starts on, or none at the ray's near limit.
    face: vec3<bool>,
}

// What a range of cells holds for the ray. With `distance` at `FAR`, the ray is not stopped.
struct Look {
    must_open: bool,
    distance: f32,
    // Zero if the ray starts inside.
    normal: vec3f,
}

fn number_of(grid: Grid, at: u32) -> u32 {
    return scene[grid.data + at / 4u][at % 4u];
}

fn ranges_along(grid: Grid, shift: u32) -> vec3u {
    return (grid.sides + (1u << shift) - 1u) >> vec3(shift);
}

fn look_at_voxels(grid: Grid, cell: vec3u, shift: u32, stretch: Stretch) -> Look {
    let child = (cell >> vec3(shift)) & vec3(3u);
    let node = cell >> vec3(shift + 2u);
    let nodes = ranges_along(grid, shift + 2u);
    let bit = child.x + 4u * child.y + 16u * child.z;
    let place = (node.z * nodes.y + node.y) * nodes.x + node.x;
    let at = number_of(grid, shift / 2u) + place * select(4u, 2u, shift == 0u) + bit / 32u;
    if ((number_of(grid, at) >> (bit % 32u)) & 1u) == 0u {
        return Look(false, FAR, vec3(0.0));
    }
    let is_partial = shift > 0u && ((number_of(grid, at + 2u) >> (bit % 32u)) & 1u) == 0u;
    return Look(is_partial, select(stretch.start, FAR, is_partial), vec3f(stretch.face));
}

fn is_ground(grid: Grid, cell: vec2u) -> bool {
    let place = cell.y * grid.sides.x + cell.x;
    return all(cell < grid.sides.xy) && ((number_of(grid, SHIFTS + place / 32u) >> (place % 32u)) & 1u) == 0u;
}

// How much the triangle on one side of the diagonal rises across the cell, along X and along Y.
fn rises(corners: vec4f, side: f32) -> vec2f {
    return select(vec2(corners.w - corners.z, corners.z - corners.x), vec2(corners.y - corners.x, corners.w - corners.y), side >= 0.0);
}

// `point` is in shares of the cell along X and Y.
fn height_above(corners: vec4f, point: vec3f) -> f32 {
    return point.z - (corners.x + dot(point.xy, rises(corners, point.x - point.y)));
}

// Where a straight line is zero, given its values at two distances. They differ in sign.
fn between(start: f32, end: f32, first: f32, last: f32) -> f32 {
    return clamp(start + (end - start) * (abs(first) / max(abs(first) + abs(last), 1.2e-38)), start, end);
}

// The ray is counted in cells along X and Y.
fn look_at_heights(grid: Grid, cell: vec2u, shift: u32, stretch: Stretch, ray: Ray) -> Look {
    let corner = vec3(vec2f(cell), 0.0);
    let first = point_at(ray, stretch.start) - corner;
    let last = point_at(ray, stretch.end) - corner;
    if shift > 0u {
        let tile = cell >> vec2(shift);
        let at = number_of(grid, shift) + 2u * (tile.y * ranges_along(grid, shift).x + tile.x);
        return Look(min(first.z, last.z) <= bitcast<f32>(number_of(grid, at + 1u)), FAR, vec3(0.0));
    }
    if !is_ground(grid, cell) {
        return Look(false, FAR, vec3(0.0));
    }
    let at = grid.heights + cell.y * (grid.sides.x + 1u) + cell.x;
    let next = at + grid.sides.x + 1u;
    let corners = bitcast<vec4f>(vec4(number_of(grid, at), number_of(grid, at + 1u), number_of(grid, next), number_of(grid, next + 1u)));
    // The ray is over one triangle up to the diagonal, and then over the other.
    var side = first.x - first.y;
    let later_side = last.x - last.y;
    let middle = select(stretch.end, between(stretch.start, stretch.end, side, later_side), (side >= 0.0) != (later_side >= 0.0));
    let above = vec3(height_above(corners, first), height_above(corners, point_at(ray, middle) - corner), height_above(corners, last));
    var distance = FAR;
    if above.x <= 0.0 {
        let before = vec2u(vec2i(cell) - select(vec2(0), vec2i(sign(ray.direction.xy)), stretch.face.xy));
        let is_wall = !is_ground(grid, before) || (stretch.face.z && ray.direction.z > 0.0);
        if is_wall || (above.x < 0.0 && !any(stretch.face)) {
            return Look(false, stretch.start, vec3f(stretch.face));
        }
        distance = stretch.start;
    } else if above.y <= 0.0 {
        distance = between(stretch.start, middle, above.x, above.y);
    } else if above.z <= 0.0 {
        distance = between(middle, stretch.end, above.y, above.z);
        side = later_side;
    }
    return Look(false, distance, vec3(-rises(corners, side) / grid.cell.xy, 1.0));
}

// The first of the axes that are set.
fn first_axis(axes: vec3<bool>) -> vec3<bool> {
    return vec3(axes.x, axes.y && !axes.x, axes.z && !any(axes.xy));
}

// `local` is in the instance's frame. A walk that runs out of budget leaves its link to come back to.
fn visit_grid(instance: u32, local: Ray) {
    let start = scene[instance].w;
    let is_field = scene[instance].x == HEIGHT_FIELD;
    let grid = Grid(start + 2u, scene[start].xyz, scene[start].w, floats(start + 1u).xyz, scene[start + 1u].w);
    let is_resumed = walk.winding != 0;
    let near = max(local.near, bitcast<f32>(walk.winding));
    walk.winding = 0;

    // A field's Z stays a length, and only bounds the walk.
    let low = floats(instance + 5u).xyz;
    let has_cells = vec3(true, true, !is_field);
    let ray = Ray((local.origin - select(vec3(0.0), low, has_cells)) / grid.cell, near, local.direction / grid.cell, local.reach);
    let lows = select(low, vec3(0.0), has_cells) - ray.origin;
    let highs = select(floats(instance + 4u).xyz, vec3f(grid.sides), has_cells) - ray.origin;
    let moves = abs(ray.direction) >= vec3(STILL);
    let inverse = 1.0 / select(vec3(1.0), ray.direction, moves);
    let entries = select(vec3(-FAR), min(lows * inverse, highs * inverse), moves);
    let end = min(smallest(select(vec3(FAR), max(lows * inverse, highs * inverse), moves)), ray.reach);
    var stretch = Stretch(max(largest(entries), near), end, first_axis((entries == vec3(largest(entries))) & (entries > vec3(near))));
    if stretch.start > end || any(!moves & ((lows > vec3(0.0)) | (highs < vec3(0.0)))) {
        return;
    }

    // Cells are mirrored on each axis along which the ray runs backwards, so that they only count up.
    let mirror = -vec3i((ray.direction < vec3(0.0)) & has_cells);
    let last = vec3i(grid.sides) - 1;
    let origin = select(ray.origin, -ray.origin, mirror != vec3(0));
    var cell = vec3i(clamp(point_at(ray, stretch.start), vec3(0.0), vec3f(last))) ^ mirror;
    var shift = select(2u * grid.top, LEAST_SHIFT, is_field);
    loop {
        budget--;
        let range_end = cell | vec3((1i << shift) - 1);
        let exits = select(vec3(FAR), (vec3f(range_end + 1) - origin) * abs(inverse), moves & has_cells);
        stretch.end = clamp(smallest(exits), stretch.start, end);
        var look: Look;
        if is_field {
            look = look_at_heights(grid, vec2u(cell.xy ^ mirror.xy), shift, stretch, ray);
        } else {
            look = look_at_voxels(grid, vec3u(cell ^ mirror), shift, stretch);
        }
        if look.must_open {
            shift -= select(2u, 1u, is_field && shift > LEAST_SHIFT);
            continue;
        }
        if look.distance < FAR {
            let is_inside = all(look.normal == vec3(0.0)) && !is_resumed;
            offer_hit(look.distance, instance, select(NONE, INSIDE, is_inside), look.normal);
            return;
        }
        if stretch.end >= end {
            return;
        }
        if budget <= 0 {
            // It goes on from the middle of this stretch, which is empty, and never from where it last did.
            walk.winding = max(bitcast<i32>(0.5 * stretch.start + 0.5 * stretch.end), bitcast<i32>(abs(near)) + 1);
            walk.link = INSTANCE + instance;
            return;
        }
        let face = first_axis(exits == vec3(smallest(exits)));
        let reached = vec3i(clamp(point_at(ray, stretch.end), vec3(0.0), vec3f(last))) ^ mirror;
        cell = select(clamp(reached, cell, range_end), range_end + 1, face);
        if any(cell > (last | mirror)) {
            return;
        }
        stretch = Stretch(stretch.end, end, face);
        let entered = countTrailingZeros(u32(dot(select(vec3(0), cell, face), vec3(1))));
        if !is_field {
            shift = min(entered & ~1u, 2u * grid.top);
        } else if entered >= LEAST_SHIFT {
            shift = min(max(shift + 1u, LEAST_SHIFT), min(entered, grid.top));
        }
    }
}
