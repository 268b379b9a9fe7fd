//! The kernels equal core bit for bit.

use standoff_core::{Aabb, Ray, Sphere, Vec3};
use standoff_simd::{Aabb4, Ray4, slices};
use standoff_tests::Rng;

/// Ordinary numbers, small whole ones that make ties, or extremes.
fn number(style: usize, rng: &mut Rng) -> f32 {
    let sign = [1.0, -1.0][rng.below(2)];
    match style % 3 {
        0 => rng.range(-2.0, 2.0),
        1 => sign * rng.below(3) as f32,
        _ => sign * [0.0, 1e-42, 1e-30, 1.0, 1e30, f32::MAX][rng.below(6)],
    }
}

/// `Debug` tells every two floats apart, the two zeros included.
#[track_caller]
fn assert_same<T: std::fmt::Debug>(
    found: impl Iterator<Item = T>,
    expected: impl Iterator<Item = T>,
) {
    assert_eq!(
        format!("{:?}", found.collect::<Vec<_>>()),
        format!("{:?}", expected.collect::<Vec<_>>())
    );
}

#[test]
fn every_kernel_equals_core_at_every_length() {
    let rng = &mut Rng(1);
    let (mut hits, mut tests) = (0, 0);
    for round in 0..6000 {
        let len = round / 3 % 14;
        let mut vector = || Vec3::from([(); 3].map(|()| number(round, rng)));
        let boxes: Vec<_> =
            (0..=len).map(|_| Aabb::around([vector(), vector(), vector()]).unwrap()).collect();
        let spheres: Vec<_> =
            (0..=len).map(|_| Sphere::new(vector(), vector().x.abs()).unwrap()).collect();
        let mut ray = || {
            Ray::new(vector(), vector(), vector().x.abs().max(2.0)).ok()?.with_near(vector().x).ok()
        };
        let rays: Vec<_> = std::iter::repeat_with(&mut ray).flatten().take(len + 1).collect();
        let ([ray, rays @ ..], [aabb, boxes @ ..], [sphere, spheres @ ..]) =
            (&rays[..], &boxes[..], &spheres[..])
        else {
            unreachable!()
        };

        assert_same(slices::ray_aabbs(ray, boxes), boxes.iter().map(|aabb| ray.aabb_span(aabb)));
        assert_same(slices::rays_aabb(rays, aabb), rays.iter().map(|ray| ray.aabb_span(aabb)));
        assert_same(
            slices::ray_spheres(ray, spheres),
            spheres.iter().map(|sphere| ray.sphere_span(sphere)),
        );
        assert_same(
            slices::rays_sphere(rays, sphere),
            rays.iter().map(|ray| ray.sphere_span(sphere)),
        );
        assert_same(
            slices::sphere_separations(sphere, spheres),
            spheres.iter().map(|other| sphere.separation(other)),
        );
        assert_same(
            slices::sphere_touches(sphere, spheres),
            spheres.iter().map(|other| sphere.touches(other)),
        );
        assert_same(
            slices::aabb_separations(aabb, boxes),
            boxes.iter().map(|other| aabb.separation(other).separation),
        );
        assert_same(
            slices::aabb_touches(aabb, boxes),
            boxes.iter().map(|other| aabb.touches(other)),
        );
        if let Some(four) = boxes.first_chunk() {
            let (found, expected) = (
                Ray4::splat(ray).aabb_spans(&Aabb4::new(*four)),
                four.map(|aabb| ray.aabb_span(&aabb)),
            );
            assert_eq!(
                found.entries(),
                expected.map(|span| span.map_or(f32::INFINITY, |span| span.entry))
            );
            assert_eq!(
                found.exits(),
                expected.map(|span| span.map_or(f32::INFINITY, |span| span.exit))
            );
            (hits, tests) = (hits + found.hits().bits().count_ones(), tests + 4);
        }
    }
    assert!((tests / 10..tests / 2).contains(&hits), "{hits} of {tests} hit");
}
