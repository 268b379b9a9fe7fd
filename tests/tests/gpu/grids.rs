//! Voxel maps and height fields, against the scalar path.

use standoff_core::bulk::{RayCaster, ScalarCaster};
use standoff_core::{Body, HeightField, Mask, Pose, Ray, Scene, Shape, Space, Vec3, World};
use standoff_gpu::GpuCaster;
use standoff_tests::{Rng, maps, shapes};

use crate::gpu;

/// Returns how many rays hit. One that grazes an edge may go either way, so one in 500 may differ.
fn assert_agrees<'a>(caster: &mut GpuCaster<'a>, scene: &Scene<'a>, rays: &[Ray]) -> usize {
    let ([mut found, mut expected], mut blocked) =
        ([(); 2].map(|()| vec![None; rays.len()]), vec![false; rays.len()]);
    caster.update(scene).unwrap();
    caster.cast(rays, Mask::ALL, &mut found).unwrap();
    caster.any_hit(rays, Mask::ALL, &mut blocked).unwrap();
    assert!(found.iter().map(Option::is_some).eq(blocked));
    ScalarCaster::new(scene).unwrap().cast(rays, Mask::ALL, &mut expected).unwrap();
    let differs = |pair: &(&Option<standoff_core::Hit>, &Option<standoff_core::Hit>)| match *pair {
        (Some(a), Some(b)) => {
            (a.distance - b.distance).abs() > 1e-4 * (1.0 + b.distance)
                || a.normal.dot(b.normal) < 0.999
                || (a.body, a.inside, a.triangle) != (b.body, b.inside, b.triangle)
        }
        (a, b) => a.is_some() != b.is_some(),
    };
    let different: Vec<_> = found.iter().zip(&expected).filter(differs).collect();
    assert!(
        different.len() * 500 <= rays.len(),
        "{} differ, such as {:?}",
        different.len(),
        different[0]
    );
    found.iter().flatten().count()
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn grids_among_other_shapes_agree_with_the_scalar_path_as_they_are_edited() {
    let (rng, mut world) = (&mut Rng(1), World::new());
    let mut caster = GpuCaster::new(gpu(), &world).unwrap();
    let (mut map, mut field) = (maps::voxel_map(0.03, rng), maps::rough_ground(rng));
    let shapes: [Shape; 3] = [
        map.shared_shape(Space::Occupied).into(),
        map.shared_shape(Space::Free).into(),
        field.clone().into(),
    ];
    let bodies = shapes.map(|shape| world.add(Body::new(shape, rng.pose(1.5))).unwrap());
    let rays: Vec<_> = (0..4000).map(|_| shapes::ray(4.0, 2.0, rng)).collect();
    for round in 0..6 {
        let hits = assert_agrees(&mut caster, &world, &rays);
        assert!((400..3600).contains(&hits), "{hits}");
        let ball = Shape::from(standoff_core::Solid::sphere(0.4).unwrap());
        map.declare_free(&ball.at(rng.pose(1.0)), 0.1).unwrap();
        field.set_heights([round, 2], 2, &[1.0; 6]).unwrap();
        world.set_shape(bodies[0], map.shared_shape(Space::Occupied)).unwrap();
        world
            .set_shape(bodies[2], if round == 3 { maps::rough_ground(rng) } else { field.clone() })
            .unwrap();
        let added = if round % 2 == 0 {
            shapes::blob(6, Vec3::splat(0.3), 0.1).into_solid().unwrap().into()
        } else {
            Shape::from(map.shared_shape(Space::Free))
        };
        world.add(Body::new(added, rng.pose(2.0))).unwrap();
    }
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn a_ray_that_skims_thousands_of_cells_finishes() {
    // Ridges along both sides keep every tile open, and a step ends the valley between them.
    let height = |at: usize| if matches!(at % 4, 0 | 3) || at / 4 >= 8990 { 1.0 } else { 0.0 };
    let world = shapes::world_of(
        HeightField::new((0..4 * 9000).map(height).collect(), 4, [1.0, 0.01]).unwrap(),
    );
    let rng = &mut Rng(2);
    let ray = |_| {
        Ray::new([rng.range(1.1, 1.9), rng.range(-1.0, 20.0), rng.range(0.1, 0.9)], Vec3::Y, 200.0)
            .unwrap()
    };
    let rays: Vec<_> = (0..64).map(ray).collect();
    assert_eq!(assert_agrees(&mut GpuCaster::new(gpu(), &world).unwrap(), &world, &rays), 64);
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn no_ray_slips_through_a_corner_of_the_ground() {
    let (rng, field, mut world) = (&mut Rng(3), maps::terrain(70, 0.37), World::new());
    let corners = maps::surface(&field).vertices().to_vec();
    world.add(Body::new(field, Pose::IDENTITY)).unwrap();
    let inner = corners.iter().filter(|at| at.x.min(at.y) > 0.1 && at.x.max(at.y) < 25.4);
    // These are steeper than any slope, so each meets the ground at its corner.
    let alongs = inner.flat_map(|&at| {
        [Vec3::ZERO, Vec3::new(0.5, 0.5, 0.0), rng.vector(-0.4, 0.4)].map(|it| (at, it - Vec3::Z))
    });
    let ray = |(at, along): (Vec3, Vec3)| {
        Ray::new(at - along * (7.0 / along.length()), along, 9.0).unwrap()
    };
    let rays: Vec<_> = alongs.map(ray).collect();
    let mut distances = vec![0.0; rays.len()];
    GpuCaster::new(gpu(), &world).unwrap().distances(&rays, Mask::ALL, &mut distances).unwrap();
    assert!(distances.iter().all(|distance| (distance - 7.0).abs() < 2e-5));
}
