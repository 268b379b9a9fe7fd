// The watertight test of Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection" (2013).
// `core/src/volume/shear.rs` derives the weights, which keep the hit on a thin triangle.

struct Shear {
    // The axis most along the ray.
    axis: u32,
    // The ray's origin, with that axis last.
    origin: vec3f,
    // The ray's slope on the first two axes, then distance for each unit of depth.
    slope: vec3f,
}

struct Crossing {
    // `FAR` for a miss.
    distance: f32,
    // Which side the ray comes from, as 1 or -1; 0 along an edge, which a neighbour reports too.
    side: i32,
}

fn with_last(v: vec3f, axis: u32) -> vec3f {
    return select(select(v, v.zxy, axis == 1u), v.yzx, axis == 0u);
}

fn shear_of(ray: Ray) -> Shear {
    let size = abs(ray.direction);
    let axis = select(select(2u, 1u, size.y >= size.z), 0u, size.x >= max(size.y, size.z));
    let direction = with_last(ray.direction, axis);
    return Shear(axis, with_last(ray.origin, axis), vec3(direction.xy, 1.0) / direction.z);
}

fn cross_triangle(shear: Shear, first: vec3f, second: vec3f, third: vec3f) -> Crossing {
    let a = with_last(first, shear.axis) - shear.origin;
    let b = with_last(second, shear.axis) - shear.origin;
    let c = with_last(third, shear.axis) - shear.origin;
    // One expression moves all three corners, so that however it is fused, a corner lands on the
    // same point in every triangle that it belongs to.
    let depth = vec3(a.z, b.z, c.z);
    var x = vec3(a.x, b.x, c.x) - shear.slope.x * depth;
    var y = vec3(a.y, b.y, c.y) - shear.slope.y * depth;
    // The outline settles a ray that lies on an edge's line, far beyond the edge.
    if max(smallest(x), smallest(y)) > 0.0 || min(largest(x), largest(y)) < 0.0 {
        return Crossing(FAR, 0);
    }
    x *= shrink_for(largest(abs(x)));
    y *= shrink_for(largest(abs(y)));

    // An edge's side comes from comparing its two products. Their difference could be fused, which
    // rounds only one of them, and a different one in the triangle across the edge.
    let forward = x.yzx * y.zxy;
    let backward = y.yzx * x.zxy;
    // The plane x = 0 has one corner alone on its side, and cuts the two edges from that corner. The
    // ray passes between the cuts unless those edges disagree. The third edge is not asked, so that
    // a ray always finds a triangle in the chain that the plane cuts from a closed mesh.
    let side = select((x < vec3(0.0)), (x > vec3(0.0)), largest(x) > 0.0);
    let cut = side.yzx != side.zxy;
    let positive = any(cut & (forward > backward));
    if all(forward == backward) || (positive && any(cut & (forward < backward))) {
        return Crossing(FAR, 0);
    }

    // The cut edges weigh the corners opposite them. If both are zero, both cuts are on the ray to
    // within rounding, and any point between them will do.
    var weights = select(vec3(0.0), max(forward, backward) - min(forward, backward), cut);
    weights = select(weights * shrink_for(largest(weights)), vec3f(cut), largest(weights) == 0.0);
    // The lone corner gets the weight that puts the point at x = 0.
    let lone_x = dot(vec3f(!cut), abs(x));
    weights = select(vec3(dot(weights, abs(x))), weights * lone_x, cut);
    let shares = weights / max(weights.x + weights.y + weights.z, 1.2e-38);
    // Depths are taken from one corner, so that a far triangle keeps its digits.
    let at = depth.x + dot(shares.yz, depth.yz - depth.x);
    return Crossing(at * shear.slope.z, select(select(-1, 1, positive), 0, any(forward == backward)));
}
