// What the ray shaders share. WGSL promises nothing about infinity or NaN, so none is ever made.

struct Ray {
    origin: vec3f,
    near: f32,
    direction: vec3f,
    reach: f32,
}

// Stands in for infinity.
const FAR = 3e38;
// No ray reaches farther than this, so `FAR` is never on one.
const LONGEST = 1e38;

fn largest(v: vec3f) -> f32 {
    return max(v.x, max(v.y, v.z));
}

fn smallest(v: vec3f) -> f32 {
    return min(v.x, min(v.y, v.z));
}

// The power of two that brings `size` to between 1 and 2. Scaling by it is exact.
fn shrink_for(size: f32) -> f32 {
    return bitcast<f32>(0x7f000000u - min(bitcast<u32>(size) & 0x7f800000u, 0x7e800000u));
}

// The unit vector along a vector of any length, or zero.
fn unit(v: vec3f) -> vec3f {
    let scaled = v * shrink_for(largest(abs(v)));
    return scaled * inverseSqrt(max(dot(scaled, scaled), 1e-30));
}

fn point_at(ray: Ray, distance: f32) -> vec3f {
    return ray.origin + ray.direction * distance;
}
