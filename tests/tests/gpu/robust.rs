//! Rays where a GPU is likely to lose one: seams, long walks, extreme sizes and failing devices.

use standoff_core::bulk::{BulkError, RayCaster};
use standoff_core::{Body, Mask, Mesh, Pose, Ray, Shape, Solid, Support, Vec3, World};
use standoff_gpu::{GpuCaster, interop};
use standoff_tests::Rng;

use crate::rays::{ball, cast, world_of};
use crate::{gpu, own_gpu};

fn soup(triangles: impl Iterator<Item = [Vec3; 3]>) -> Mesh<'static> {
    let vertices: Vec<_> = triangles.flatten().collect();
    let triangles = (0..vertices.len() as u32).step_by(3).map(|it| [it, it + 1, it + 2]).collect();
    Mesh::new(vertices, triangles).unwrap()
}

fn distances(caster: &mut GpuCaster, rays: &[Ray]) -> Vec<Option<f32>> {
    cast(caster, rays, Mask::ALL).iter().map(|hit| hit.map(|it| it.distance)).collect()
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn no_ray_slips_through_a_vertex_or_an_edge() {
    let (mut caster, mut rng) = (GpuCaster::new(gpu(), &World::new()).unwrap(), Rng(1));
    for (radius, away) in [(1.0, 0.0), (1.0, 4000.0), (1e-15, 0.0), (1e15, 1e15), (1e30, 0.0)] {
        let mesh = ball(50, radius);
        let pose = if away == 0.0 { Pose::IDENTITY } else { rng.pose(away) };
        caster.update(&world_of(mesh.clone(), pose)).unwrap();
        let mut rays = Vec::new();
        for origin in [Vec3::ZERO, rng.vector(-0.5, 0.5) * radius] {
            for corners in mesh.triangles() {
                let [a, b, c] = corners.map(|it| mesh.vertices()[it as usize]);
                for aim in [a, (a + b) * 0.5, (b + c) * 0.5, (c + a) * 0.5] {
                    let [from, to] = [origin, aim].map(|it| pose.transform_point(it));
                    rays.push(Ray::new(from, to - from, f32::INFINITY).unwrap());
                }
            }
        }
        let misses = distances(&mut caster, &rays).iter().filter(|it| it.is_none()).count();
        assert_eq!(misses, 0, "radius {radius}, {away} away");
    }
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn a_walk_through_more_triangles_than_a_loop_may_run_is_finished() {
    // Every box is on the ray, and only the farthest triangle is.
    let sheet =
        |z: f32, x: f32| [Vec3::new(x, x, z), Vec3::new(1.0, 0.0, z), Vec3::new(0.0, 1.0, z)];
    let sheets = (0..100_000).map(|z| sheet(z as f32, 0.0)).chain([sheet(100_000.0, 1.0)]);
    let mut caster = GpuCaster::new(gpu(), &world_of(soup(sheets), Pose::IDENTITY)).unwrap();
    let up = |xy| Ray::new([xy, xy, -1.0], Vec3::Z, 1e6).unwrap();
    let rays = [up(0.25), up(0.75), up(2.0), up(0.75)];
    assert_eq!(distances(&mut caster, &rays), [Some(1.0), Some(100_001.0), None, Some(100_001.0)]);
    let mut blocked = [false; 4];
    caster.any_hit(&rays, Mask::ALL, &mut blocked).unwrap();
    assert_eq!(blocked, [true, true, false, true]);
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn more_long_walks_than_can_be_parked_are_all_finished() {
    // Each ray runs down through the holes of a stack of rings, onto a ball.
    let mut world = world_of(Solid::sphere(0.5).unwrap(), Pose::IDENTITY);
    for ring in 1..100 {
        let pose = Pose::at(Vec3::Y * ring as f32).unwrap();
        world.add(Body::new(Solid::torus(1.0, 0.2).unwrap(), pose)).unwrap();
    }
    // Such a device has room to park 20 walks.
    let mut caster = GpuCaster::new(&own_gpu(Some(1 << 16)), &world).unwrap();
    let down = |ray| Ray::new([0.0, (ray % 150) as f32 + 1.0, 0.0], -Vec3::Y, 1e3).unwrap();
    let rays: Vec<_> = (0..500).map(down).collect();
    for (ray, distance) in rays.iter().zip(distances(&mut caster, &rays)) {
        assert!((distance.unwrap() - (ray.origin().y - 0.5)).abs() < 1e-4);
    }
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn empty_flat_and_huge_meshes_give_their_answers() {
    let rays = [Ray::new([0.25, 0.25, 2.0], -Vec3::Z, f32::INFINITY).unwrap()];
    let corner =
        |size: f32, z: f32| [Vec3::ZERO, Vec3::X * size, Vec3::Y * size].map(|it| it + Vec3::Z * z);
    let no_area = [Vec3::new(0.25, 0.25, 1.5); 3];
    let cases = [
        (vec![], None),
        (vec![no_area; 9], None),
        (vec![no_area, corner(1e30, 0.0), corner(1.0, 1.0), corner(1e-30, 1.5)], Some(1.0)),
        (vec![no_area, corner(1e30, 0.0), corner(1.0, -1.0), corner(1e-30, 1.5)], Some(2.0)),
    ];
    let mut caster = GpuCaster::new(gpu(), &World::new()).unwrap();
    assert_eq!(distances(&mut caster, &rays), [None]);
    for (triangles, expected) in cases {
        caster.update(&world_of(soup(triangles.into_iter()), Pose::IDENTITY)).unwrap();
        assert_eq!(distances(&mut caster, &rays), [expected]);
    }
    let beyond = world_of(soup([corner(f32::MAX, 0.0)].into_iter()), Pose::IDENTITY);
    assert!(caster.update(&beyond).is_err());
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn a_scene_too_large_is_an_error_and_the_next_one_works() {
    let rays = [Ray::new(Vec3::ZERO, Vec3::Z, 9.0).unwrap()];
    let mut caster = GpuCaster::new(&own_gpu(Some(1 << 16)), &World::new()).unwrap();
    let refusal = caster.update(&world_of(ball(50, 1.0), Pose::IDENTITY));
    assert!(matches!(refusal, Err(BulkError::TooLarge { limit: 65_536, .. })), "{refusal:?}");
    assert!(caster.any_hit(&rays, Mask::ALL, &mut [false]).is_err());

    // A mesh that has left gives its room to one that arrives.
    let mut world = world_of(ball(18, 5.0), Pose::IDENTITY);
    for radius in [1.0, 2.0, 4.0] {
        let body = world.add(Body::new(ball(16, radius), Pose::IDENTITY)).unwrap();
        caster.update(&world).unwrap();
        assert!((distances(&mut caster, &rays)[0].unwrap() - radius).abs() < 1e-5);
        world.remove(body).unwrap();
    }
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn a_custom_shape_is_refused() {
    #[derive(Debug)]
    struct Ball;
    impl Support for Ball {
        fn support(&self, direction: Vec3) -> Vec3 {
            direction / direction.length()
        }
    }
    let world = world_of(Shape::Custom(&Ball), Pose::IDENTITY);
    assert_eq!(GpuCaster::new(gpu(), &world).err(), Some(BulkError::CustomShape));
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn a_destroyed_device_is_an_error_and_never_a_miss() {
    let (gpu, world) = (own_gpu(None), world_of(ball(8, 1.0), Pose::IDENTITY));
    let mut caster = GpuCaster::new(&gpu, &world).unwrap();
    let rays = [Ray::new(Vec3::ZERO, Vec3::Z, 9.0).unwrap()];
    assert!(distances(&mut caster, &rays)[0].is_some());
    interop::device(&gpu).0.destroy();
    let outcomes = [
        caster.cast(&rays, Mask::ALL, &mut [None]),
        caster.any_hit(&rays, Mask::ALL, &mut [false]),
        caster.update(&world),
        GpuCaster::new(&gpu, &world).map(drop),
    ];
    assert!(outcomes.iter().all(|it| matches!(it, Err(BulkError::Device(_)))), "{outcomes:?}");
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn a_tree_deeper_than_the_short_stack_loses_no_branch() {
    // With each sheet twice as far as the last, the tree is a long chain. Every box is on each ray,
    // but the sheets' sloping edges are staggered, so that each ray first meets another sheet.
    let edge = |sheet: i32| 1.0 + sheet as f32 / 128.0;
    let sheet =
        |it| [Vec3::ZERO, Vec3::X, Vec3::Y].map(|at| at * edge(it) + Vec3::Z * 2f32.powi(it));
    let world = world_of(soup((0..100).map(sheet)), Pose::IDENTITY);
    let up = |it| Ray::new([0.499 * edge(it), 0.499 * edge(it), 0.0], Vec3::Z, 1e35).unwrap();
    let rays: Vec<_> = (0..100).map(up).collect();
    let found = distances(&mut GpuCaster::new(gpu(), &world).unwrap(), &rays);
    assert_eq!(found, (0..100).map(|it| Some(2f32.powi(it))).collect::<Vec<_>>());
}
