//! The four-wide kernels over slices of any length.
//!
//! Each function gathers four items at a time into lanes, and yields one answer for each item. Where
//! the same items are tested often, keep them as [`Aabb4`], [`Sphere4`] or [`Ray4`] instead.
//!
//! ```
//! use standoff_core::Sphere;
//!
//! let ball = |x: f32| Sphere::new([x, 0.0, 0.0], 1.0);
//! let others = [ball(1.0)?, ball(2.0)?, ball(3.0)?, ball(4.0)?, ball(5.0)?];
//! let gaps = standoff_simd::slices::sphere_separations(&ball(0.0)?, &others);
//! assert!(gaps.eq([-1.0, 0.0, 1.0, 2.0, 3.0]));
//! # Ok::<(), standoff_core::Error>(())
//! ```

use standoff_core::{Aabb, Ray, RaySpan, Sphere};

use crate::{Aabb4, Ray4, Sphere4};

/// [`Ray::aabb_span`] of one ray and each box.
#[inline]
pub fn ray_aabbs<'s>(
    ray: &Ray,
    boxes: &'s [Aabb],
) -> impl Iterator<Item = Option<RaySpan>> + use<'s> {
    let ray = Ray4::splat(ray);
    by_fours(boxes, move |four| ray.aabb_spans(&Aabb4::new(four)).to_array())
}

/// [`Ray::aabb_span`] of each ray and one box.
#[inline]
pub fn rays_aabb<'s>(
    rays: &'s [Ray],
    aabb: &Aabb,
) -> impl Iterator<Item = Option<RaySpan>> + use<'s> {
    let aabb = Aabb4::splat(aabb);
    by_fours(rays, move |four| Ray4::new(four).aabb_spans(&aabb).to_array())
}

/// [`Ray::sphere_span`] of one ray and each ball.
#[inline]
pub fn ray_spheres<'s>(
    ray: &Ray,
    spheres: &'s [Sphere],
) -> impl Iterator<Item = Option<RaySpan>> + use<'s> {
    let ray = Ray4::splat(ray);
    by_fours(spheres, move |four| ray.sphere_spans(&Sphere4::new(four)).to_array())
}

/// [`Ray::sphere_span`] of each ray and one ball.
#[inline]
pub fn rays_sphere<'s>(
    rays: &'s [Ray],
    sphere: &Sphere,
) -> impl Iterator<Item = Option<RaySpan>> + use<'s> {
    let sphere = Sphere4::splat(sphere);
    by_fours(rays, move |four| Ray4::new(four).sphere_spans(&sphere).to_array())
}

/// [`Sphere::separation`] of one ball from each of the others.
#[inline]
pub fn sphere_separations<'s>(
    sphere: &Sphere,
    others: &'s [Sphere],
) -> impl Iterator<Item = f32> + use<'s> {
    let sphere = Sphere4::splat(sphere);
    by_fours(others, move |four| sphere.separation(&Sphere4::new(four)))
}

/// [`Sphere::touches`] of one ball and each of the others.
#[inline]
pub fn sphere_touches<'s>(
    sphere: &Sphere,
    others: &'s [Sphere],
) -> impl Iterator<Item = bool> + use<'s> {
    let sphere = Sphere4::splat(sphere);
    by_fours(others, move |four| sphere.touches(&Sphere4::new(four)).to_array())
}

/// The `separation` field of [`Aabb::separation`] of one box from each of the others.
#[inline]
pub fn aabb_separations<'s>(
    aabb: &Aabb,
    others: &'s [Aabb],
) -> impl Iterator<Item = f32> + use<'s> {
    let aabb = Aabb4::splat(aabb);
    by_fours(others, move |four| aabb.separation(&Aabb4::new(four)))
}

/// [`Aabb::touches`] of one box and each of the others.
#[inline]
pub fn aabb_touches<'s>(aabb: &Aabb, others: &'s [Aabb]) -> impl Iterator<Item = bool> + use<'s> {
    let aabb = Aabb4::splat(aabb);
    by_fours(others, move |four| aabb.touches(&Aabb4::new(four)).to_array())
}

/// A short last group is filled up with copies of its last item, whose answers are dropped.
#[inline(always)]
fn by_fours<T: Copy, R>(
    items: &[T],
    kernel: impl Fn([T; 4]) -> [R; 4] + Copy,
) -> impl Iterator<Item = R> {
    let (fours, rest) = items.as_chunks();
    let filled =
        rest.last().map(|last| core::array::from_fn(|lane| *rest.get(lane).unwrap_or(last)));
    fours
        .iter()
        .copied()
        .flat_map(kernel)
        .chain(filled.into_iter().flat_map(kernel).take(rest.len()))
}
