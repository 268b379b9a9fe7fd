// A ray against each solid. `standoff-core` derives the same forms in its `cast` module.

// The stretch of a ray's whole line that lies in a convex set.
struct Span {
    // At the entry, of any length.
    normal: vec3f,
    entry: f32,
    exit: f32,
}

const EVERYWHERE = Span(vec3(0.0), -FAR, FAR);
const NOWHERE = Span(vec3(0.0), FAR, -FAR);

const ALONG_X = vec3(1.0, 0.0, 0.0);
const ALONG_Y = vec3(0.0, 1.0, 0.0);
const ALONG_Z = vec3(0.0, 0.0, 1.0);
const AROUND_Y = vec3(1.0, 0.0, 1.0);

// `a / b`, or ±`FAR` where that would overflow.
fn over(a: f32, b: f32) -> f32 {
    if abs(a) * 1e-37 >= abs(b) {
        return select(FAR, -FAR, (a < 0.0) != (b < 0.0));
    }
    return a / b;
}

fn both(a: Span, b: Span) -> Span {
    return Span(select(a.normal, b.normal, b.entry > a.entry), max(a.entry, b.entry), min(a.exit, b.exit));
}

fn behind(normal: vec3f, offset: f32, ray: Ray) -> Span {
    let height = dot(normal, ray.origin) - offset;
    let rise = dot(normal, ray.direction);
    if rise < 0.0 {
        return Span(normal, over(-height, rise), FAR);
    }
    if rise > 0.0 {
        return Span(normal, -FAR, over(-height, rise));
    }
    if height > 0.0 {
        return NOWHERE;
    }
    return EVERYWHERE;
}

fn slab(axis: vec3f, half: f32, ray: Ray) -> Span {
    return both(behind(axis, half, ray), behind(-axis, half, ray));
}

// The line where |x * stretch| <= radius, measured from its nearest approach.
fn quadric(start: vec3f, heading: vec3f, stretch: vec3f, radius: f32) -> Span {
    // Slower than this, the line is parallel to a cylinder's axis for as far as `f32` can count.
    const STILL = 1e-30;
    let origin = start * stretch;
    let direction = heading * stretch;
    let speed_squared = dot(direction, direction);
    let moving = speed_squared >= STILL;
    let nearest = select(0.0, over(-dot(origin, direction), speed_squared), moving);
    let offset = origin + direction * nearest;
    if largest(abs(offset)) > radius {
        return NOWHERE;
    }
    let miss = offset / radius;
    let room = 1.0 - dot(miss, miss);
    if room < 0.0 {
        return NOWHERE;
    }
    if !moving {
        return EVERYWHERE;
    }
    let half = sqrt(room / speed_squared);
    return Span((miss - direction * half) * stretch, nearest - half * radius, nearest + half * radius);
}

// Where the line crosses the endless tube beyond an end, it crosses that end's ball or nothing.
fn capsule_part(tube: Span, distance: f32, radius: f32, half_height: f32, ray: Ray) -> Span {
    let y = ray.origin.y + ray.direction.y * distance;
    if abs(y) <= half_height {
        return tube;
    }
    return quadric(ray.origin - ALONG_Y * (half_height * sign(y)), ray.direction, vec3(1.0), radius);
}

fn capsule(radius: f32, half_height: f32, ray: Ray) -> Span {
    let tube = quadric(ray.origin, ray.direction, AROUND_Y, radius);
    if tube.entry > tube.exit {
        return NOWHERE;
    }
    let first = capsule_part(tube, tube.entry, radius, half_height, ray);
    let last = capsule_part(tube, tube.exit, radius, half_height, ray);
    return Span(first.normal, first.entry, select(last.exit, first.exit, last.entry > last.exit));
}

// The line in the endless cone below the apex, or in the one above, which a slab cuts away.
fn cone(radius: f32, half_height: f32, ray: Ray) -> Span {
    const FLIP = vec3(1.0, -1.0, 1.0);
    let size = vec3(radius, 2.0 * half_height, radius);
    let stretch = smallest(size) / size;
    let d = unit(ray.direction * stretch);
    let speed = dot(ray.direction * stretch, d) / smallest(size);
    let start = (ray.origin - ALONG_Y * half_height) / size;
    let nearest = -dot(start, d);
    let o = start + d * nearest;
    // Scaled like this, the whole cone lies within √2 of its apex.
    if largest(abs(o)) > 2.0 {
        return NOWHERE;
    }
    let a = dot(d, d * FLIP);
    let b = dot(o, d * FLIP);
    let c = dot(o, o * FLIP);
    let moment = cross(o, d);
    let discriminant = dot(moment, moment * FLIP);
    let steep = a < 0.0;
    let root = sqrt(max(discriminant, 0.0));
    let q = -(b + select(root, -root, b < 0.0));
    if !steep && (discriminant < 0.0 || (q == 0.0 && c > 0.0)) {
        return NOWHERE;
    }
    var roots = vec2(0.0);
    if q != 0.0 {
        roots = vec2(over(c, q), over(q, a));
        roots = select(roots.yx, roots, q > 0.0);
    }
    let normal = (o + d * roots.x) * FLIP * stretch;
    var side = Span(normal, over(nearest + roots.x, speed), over(nearest + roots.y, speed));
    if steep && d.y < 0.0 {
        side.exit = FAR;
    } else if steep {
        side.entry = -FAR;
    }
    return side;
}

fn wedge(half: vec3f, ray: Ray) -> Span {
    let slope = unit(vec3(2.0 * half.y, half.x, 0.0));
    let offset = half.y * slope.y;
    let roof = both(behind(slope, offset, ray), behind(vec3(-slope.x, slope.yz), offset, ray));
    return both(roof, slab(ALONG_Z, half.z, ray));
}

// A grazing ray halves its distance to a torus at each step, so this many exhaust the digits.
const NEWTON_STEPS = 40u;

// The torus's quartic at `p`, in major radii, and its slope along `d`.
fn quartic(p: vec3f, d: vec3f, minor: f32) -> vec2f {
    let across = length(p.xz);
    let near = (across - 1.0) * (across - 1.0) + p.y * p.y - minor * minor;
    let slope = 4.0 * dot(p, d) * (near + 2.0 * across) - 8.0 * dot(p.xz, d.xz);
    return vec2(near * (near + 4.0 * across), slope);
}

// The first root between `start`, where the quartic is positive, and `end`; else `FAR`.
fn first_root(o: vec3f, d: vec3f, minor: f32, start: f32, end: f32, convex: bool) -> f32 {
    if start > end || (!convex && quartic(o + d * end, d, minor).x > 0.0) {
        return FAR;
    }
    var t = select(end, start, convex);
    for (var step = 0u; step < NEWTON_STEPS; step++) {
        let here = quartic(o + d * t, d, minor);
        // Rounding has carried the search across the root.
        if (here.x > 0.0) != convex {
            break;
        }
        let next = t - over(here.x, here.y);
        if convex && (here.y >= 0.0 || next > end) {
            return FAR;
        }
        if next == t || here.y >= 0.0 {
            break;
        }
        t = max(next, start);
    }
    return t;
}

// Only the first crossing, which is all that a hit needs.
fn torus(major_radius: f32, minor_radius: f32, ray: Ray) -> Span {
    // The ball and slab around the torus are grown by this factor, so that the search starts outside.
    const ROOM = 1.01;
    let d = ray.direction;
    let minor = minor_radius / major_radius;
    let ball = quadric(ray.origin, d, vec3(1.0), ROOM * (major_radius + minor_radius));
    let around = both(ball, slab(ALONG_Y, ROOM * minor_radius, ray));
    if max(around.entry, ray.near) > min(around.exit, ray.reach) {
        return NOWHERE;
    }
    if around.entry < ray.near && quartic(point_at(ray, ray.near) / major_radius, d, minor).x < 0.0 {
        return EVERYWHERE;
    }
    let nearest = -dot(ray.origin, d);
    let o = point_at(ray, nearest) / major_radius;
    let start = (max(around.entry, ray.near) - nearest) / major_radius;
    let end = (min(around.exit, ray.reach) - nearest) / major_radius;
    // The quartic is concave between -bend and bend, and convex beyond.
    let bend = sqrt(max((2.0 * dot(d.xz, d.xz) - dot(o, o) - 1.0 + minor * minor) / 3.0, 0.0));
    var stretches = vec4(-FAR, -bend, bend, FAR);
    for (var stretch = 0u; stretch < 3u; stretch++) {
        let t = first_root(o, d, minor, max(start, stretches.x), min(end, stretches.y), stretch != 1u);
        if t < FAR {
            let point = o + d * t;
            let distance = clamp(nearest + t * major_radius, ray.near, ray.reach);
            return Span(point - unit(point * AROUND_Y), distance, FAR);
        }
        stretches = stretches.yzww;
    }
    return NOWHERE;
}

// `size` holds radii or half extents along X, Y and Z; for a torus, its two radii.
fn solid_span(kind: u32, size: vec3f, ray: Ray) -> Span {
    var sides: Span;
    switch kind {
        case ELLIPSOID: {
            return quadric(ray.origin, ray.direction, smallest(size) / size, smallest(size));
        }
        case CAPSULE: {
            return capsule(size.x, size.y, ray);
        }
        case TORUS: {
            return torus(size.x, size.y, ray);
        }
        case CYLINDER: {
            sides = quadric(ray.origin, ray.direction, AROUND_Y, size.x);
        }
        case CONE: {
            sides = cone(size.x, size.y, ray);
        }
        case WEDGE: {
            sides = wedge(size, ray);
        }
        case CUBOID, default: {
            sides = both(slab(ALONG_X, size.x, ray), slab(ALONG_Z, size.z, ray));
        }
    }
    return both(sides, slab(ALONG_Y, size.y, ray));
}
