//! Rays on ordinary scenes, against the scalar path and closed forms.

use std::f32::consts::{PI, TAU};

use pollster::block_on;
use standoff_core::bulk::{BulkError, RayCaster, ScalarCaster};
use standoff_core::{
    Body, Compound, Hit, Hull, Layers, Mask, Mesh, Part, Pose, Ray, Scene, Sensor, Shape, Solid,
    Vec3, World,
};
use standoff_gpu::GpuCaster;
use standoff_gpu::interop::{self, DeviceHit};
use standoff_tests::Rng;

use crate::{contents, gpu, is_pending_at_first, own_gpu, target};

/// The documented tolerance, as a share of the lengths involved.
const TOLERANCE: f32 = 1e-5;

/// A closed, bumpy ball of radius about `radius`, with `4 * rings * (rings - 1)` triangles.
pub fn ball(rings: u32, radius: f32) -> Mesh<'static> {
    let (columns, mut rng) = (2 * rings, Rng(1));
    let mut vertices = vec![Vec3::Z * radius, -Vec3::Z * radius];
    for (ring, column) in (1..rings).flat_map(|ring| (0..columns).map(move |it| (ring, it))) {
        let (down, around) =
            (PI * ring as f32 / rings as f32, TAU * column as f32 / columns as f32);
        let direction = Vec3::new(down.sin() * around.cos(), down.sin() * around.sin(), down.cos());
        vertices.push(direction * (radius * (1.0 + rng.range(-0.5, 0.5) / rings as f32)));
    }
    let at = |ring, column| match ring {
        0 => 0,
        _ if ring == rings => 1,
        _ => 2 + (ring - 1) * columns + column % columns,
    };
    let mut triangles = Vec::new();
    for (ring, column) in (1..rings).flat_map(|ring| (0..columns).map(move |it| (ring, it))) {
        let (here, next) = (at(ring, column), at(ring, column + 1));
        triangles
            .extend([[here, next, at(ring - 1, column + 1)], [next, here, at(ring + 1, column)]]);
    }
    Mesh::new(vertices, triangles).unwrap()
}

pub fn world_of<'a>(shape: impl Into<Shape<'a>>, pose: Pose) -> World<'a> {
    let mut world = World::new();
    world.add(Body::new(shape, pose)).unwrap();
    world
}

/// One of every kind of shape, each about `size` in radius.
fn shapes(size: f32) -> Vec<Shape<'static>> {
    let (half, mut rng) = (0.5 * size, Rng(2));
    let solids = [
        Solid::sphere(size),
        Solid::capsule(half, half),
        Solid::cuboid([size, half, 0.7 * size]),
        Solid::cylinder(size, half),
        Solid::cone(size, size),
        Solid::ellipsoid([size, half, 0.7 * size]),
        Solid::wedge(2.0 * size, size, 1.5 * size),
        Solid::torus(size, 0.4 * size),
    ];
    let mut shapes: Vec<Shape> = solids.map(|solid| solid.unwrap().into()).into();
    let points: Vec<_> = (0..40).map(|_| rng.direction() * size).collect();
    shapes.push(Hull::new(&points).unwrap().into());
    let mesh = ball(8, size);
    let mut at_random = mesh.triangles().to_vec();
    at_random.iter_mut().step_by(3).for_each(|triangle| triangle.reverse());
    let at_random = Mesh::new(mesh.vertices().to_vec(), at_random).unwrap();
    shapes.extend(
        [mesh.clone(), mesh.into_solid().unwrap(), at_random.into_solid().unwrap()]
            .map(Shape::from),
    );
    let parts = [1, 7, 8, 9].map(|part| Part::new(shapes[part].clone(), rng.pose(half)));
    shapes.push(Compound::new(parts.into()).unwrap().into());
    shapes
}

/// Rays through a cube about the origin. Some are short, and some have a near limit.
fn rays(count: usize, spread: f32, rng: &mut Rng) -> Vec<Ray> {
    let ray = |index: usize| {
        let (from, to) = (rng.vector(-spread, spread), rng.vector(-0.6 * spread, 0.6 * spread));
        let reach = [f32::INFINITY, spread, 3.0 * spread][index % 3];
        let near = if index.is_multiple_of(4) { rng.range(0.0, spread) } else { 0.0 };
        Ray::new(from, to - from, reach).unwrap().with_near(near).unwrap()
    };
    (0..count).map(ray).collect()
}

fn crowd(rng: &mut Rng) -> World<'static> {
    let mut world = World::new();
    for (id, shape) in (0..260).zip(shapes(1.0).into_iter().cycle()) {
        let layers = Layers::from_bits(rng.below(8) as u32);
        let body = Body::new(shape, rng.pose(10.0)).with_id(1000 + id).with_layers(layers);
        world.add(body.with_pickable(id % 10 != 0)).unwrap();
    }
    world
}

pub fn cast<'a>(caster: &mut impl RayCaster<'a>, rays: &[Ray], mask: Mask) -> Vec<Option<Hit>> {
    let mut hits = vec![None; rays.len()];
    caster.cast(rays, mask, &mut hits).unwrap();
    hits
}

/// Each hit is the scalar path's, for the ray or for one that starts within the tolerance of it.
fn assert_agree(scene: &Scene, size: f32, rays: &[Ray], mask: Mask, hits: &[Option<Hit>]) {
    let slack = TOLERANCE * size;
    let same = |found: Option<Hit>, expected: Option<Hit>| match (found, expected) {
        (Some(a), Some(b)) => {
            (a.body, a.id, a.triangle, a.inside) == (b.body, b.id, b.triangle, b.inside)
                && (a.distance - b.distance).abs() <= slack
                && ((a.point - b.point) / size).length() <= 3.0 * TOLERANCE
                && (a.normal - b.normal).length() <= 1e-2
        }
        (a, b) => a.is_none() && b.is_none(),
    };
    let (mut scalar, mut rng) = (ScalarCaster::new(scene).unwrap(), Rng(3));
    let mut grazing = 0;
    for ((ray, &found), expected) in rays.iter().zip(hits).zip(cast(&mut scalar, rays, mask)) {
        if !same(found, expected) {
            let nudged = (0..2000).any(|_| {
                let origin = ray.origin() + rng.direction() * rng.range(0.0, slack);
                let other = Ray::new(origin, ray.direction(), ray.reach()).unwrap();
                same(found, scene.cast(&other.with_near(ray.near()).unwrap(), mask))
            });
            assert!(nudged, "{ray:?}\n  found {found:?}\n  expected {expected:?}");
            grazing += 1;
        }
    }
    assert!(grazing <= rays.len() / 200, "{grazing} rays differ");
    let share = hits.iter().flatten().count() as f32 / rays.len() as f32;
    assert!((0.1..0.95).contains(&share), "{share} of the rays hit");
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn every_shape_agrees_with_the_scalar_path_at_every_size() {
    let (mut caster, mut rng) = (GpuCaster::new(gpu(), &World::new()).unwrap(), Rng(4));
    for size in [1.0, 1e-6, 1e6] {
        for shape in shapes(size) {
            let world = world_of(shape, rng.pose(0.2 * size));
            caster.update(&world).unwrap();
            let rays = rays(6000, 2.0 * size, &mut rng);
            assert_agree(
                &world,
                4.0 * size,
                &rays,
                Mask::ALL,
                &cast(&mut caster, &rays, Mask::ALL),
            );
        }
    }
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn rays_along_the_axes_agree_with_the_scalar_path() {
    let steps = [-3.0, -0.83, -0.31, -0.0, 0.0, 0.17, 0.61, 3.0];
    let headings = [Vec3::X, Vec3::Y, Vec3::Z].into_iter().flat_map(|axis| [axis, -axis]);
    let origins = (0..512).map(|it| Vec3::new(steps[it % 8], steps[it / 8 % 8], steps[it / 64]));
    let rays: Vec<_> = headings
        .flat_map(|to| origins.clone().map(move |at| Ray::new(at, to, 9.0).unwrap()))
        .collect();
    let mut caster = GpuCaster::new(gpu(), &World::new()).unwrap();
    for shape in shapes(1.0) {
        let world = world_of(shape, Pose::IDENTITY);
        caster.update(&world).unwrap();
        for (ray, found) in rays.iter().zip(cast(&mut caster, &rays, Mask::ALL)) {
            // Normals are not compared: these rays meet ridges, tips and shared edges.
            let [a, b] =
                [found, world.cast(ray, Mask::ALL)].map(|it| it.map_or(-1.0, |it| it.distance));
            assert!((a - b).abs() <= 4.0 * TOLERANCE, "{a} is not {b} for {ray:?} in {world:?}");
        }
    }
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn a_changing_crowd_agrees_under_every_mask() {
    let mut rng = Rng(5);
    let mut world = crowd(&mut rng);
    let mut caster = GpuCaster::new(gpu(), &world).unwrap();
    for bits in 0..8 {
        let (mask, rays) = (Mask::from_bits(bits), rays(5000, 12.0, &mut rng));
        let hits = cast(&mut caster, &rays, mask);
        assert_agree(&world, 24.0, &rays, mask, &hits);
        let mut blocked = vec![false; rays.len()];
        caster.any_hit(&rays, mask, &mut blocked).unwrap();
        assert!(blocked.into_iter().eq(hits.iter().map(Option::is_some)));

        let bodies: Vec<_> = world.bodies().map(|(handle, _)| handle).collect();
        for body in bodies {
            match rng.below(10) {
                0 => drop(world.remove(body).unwrap()),
                1 => drop(world.add(Body::new(ball(3 + bits, 1.0), rng.pose(10.0))).unwrap()),
                _ => world.set_pose(body, rng.pose(10.0)).unwrap(),
            }
        }
        caster.update(&world).unwrap();
    }
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn a_hull_of_bare_points_is_hit_on_its_faces() {
    let corners =
        [0, 1, 2, 3, 4, 5, 6, 7].map(|it| Vec3::from([1, 2, 4].map(|bit| (it & bit) as f32)));
    let world = world_of(Hull::borrowed(&corners, &[]).unwrap(), Pose::IDENTITY);
    let ray = Ray::new([0.5, 1.0, 7.0], -Vec3::Z, 10.0).unwrap();
    let hit = cast(&mut GpuCaster::new(gpu(), &world).unwrap(), &[ray], Mask::ALL)[0].unwrap();
    assert_eq!((hit.distance, hit.normal, hit.triangle), (3.0, Vec3::Z, None));
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn sensors_agree_across_batches() {
    let mut rng = Rng(6);
    let world = crowd(&mut rng);
    // A batch then holds 8,192 rays.
    let mut caster = GpuCaster::new(&own_gpu(Some(1 << 18)), &world).unwrap();
    let sensors = [
        Sensor::lidar(301, 67, -1.0, 0.5).and_then(|it| it.with_range(2.0, 15.0)),
        Sensor::lidar_with_elevations(999, &[0.3, -0.2, 0.0])
            .and_then(|it| it.with_range(0.0, 15.0)),
        Sensor::camera(173, 130, 2.0).and_then(|it| it.rows(5..127)),
    ];
    for sensor in sensors.map(Result::unwrap) {
        let (pose, count, mask) = (rng.pose(3.0), sensor.ray_count(), Mask::from_bits(3));
        let (mut hits, mut ranges) = (vec![None; count], vec![0.0; count]);
        caster.scan_hits(&sensor, pose, mask, &mut hits).unwrap();
        assert_agree(&world, 24.0, &sensor.rays(pose).collect::<Vec<_>>(), mask, &hits);
        caster.scan(&sensor, pose, mask, &mut ranges).unwrap();
        assert!(hits.iter().map(|hit| hit.map_or(f32::INFINITY, |it| it.distance)).eq(ranges));
    }
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn any_number_of_rays_from_none_to_more_than_a_dispatch() {
    const COUNT: usize = 4_194_241;
    let corners = vec![Vec3::ZERO, Vec3::X * 4.0, Vec3::Y * 4.0];
    let world = world_of(Mesh::new(corners, vec![[0, 1, 2]]).unwrap(), Pose::IDENTITY);
    let mut caster = GpuCaster::new(gpu(), &world).unwrap();
    assert_eq!(cast(&mut caster, &[], Mask::ALL), []);

    let down = |ray: usize| Ray::new([1.0, [1.0, 2.0, 5.0][ray % 3], ray as f32], -Vec3::Z, 1e9);
    let rays: Vec<_> = (0..COUNT).map(|ray| down(ray).unwrap()).collect();
    let expected = (0..COUNT).map(|ray| (ray % 3 < 2).then_some(ray as f32));
    let hits = cast(&mut caster, &rays, Mask::ALL);
    assert!(hits.iter().map(|hit| hit.map(|it| it.distance)).eq(expected));
    let refusal = caster.any_hit(&rays, Mask::ALL, &mut [false; 2]);
    assert_eq!(refusal, Err(BulkError::OutputLength { rays: COUNT, output: 2 }));
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn results_stay_in_a_buffer_on_the_users_device() {
    let (gpu, mut rng, all) = (own_gpu(Some(1 << 18)), Rng(7), Mask::ALL);
    let world = crowd(&mut rng);
    let (mut caster, rays) = (GpuCaster::new(&gpu, &world).unwrap(), rays(20_000, 12.0, &mut rng));
    let assert_same = |buffer, hits: &[Option<Hit>]| {
        for (left, hit) in contents::<DeviceHit>(&gpu, buffer).into_iter().zip(hits) {
            let Some(hit) = hit else {
                assert_eq!((left.distance, left.body), (f32::INFINITY, DeviceHit::NONE));
                continue;
            };
            let other = if hit.inside { DeviceHit::INSIDE } else { DeviceHit::NONE };
            assert_eq!((left.distance, left.body as usize), (hit.distance, hit.body.index()));
            assert_eq!(left.triangle, hit.triangle.unwrap_or(other));
            assert!((Vec3::from(left.normal) - hit.normal).length() < 1e-5);
        }
    };
    let (large, small) = (target(&gpu, 24 * rays.len()), target(&gpu, 4 * rays.len()));
    let mut hits = cast(&mut caster, &rays, all);
    block_on(interop::cast(&mut caster, &rays, all, &large)).unwrap();
    assert_same(&large, &hits);
    block_on(interop::any_hit(&mut caster, &rays, all, &small)).unwrap();
    assert!(hits.iter().map(|hit| u32::from(hit.is_some())).eq(contents::<u32>(&gpu, &small)));
    let refusal = block_on(interop::cast(&mut caster, &rays, all, &small));
    assert_eq!(refusal, Err(BulkError::TooLarge { needed: 480_000, limit: 80_000 }));

    let (camera, pose) = (Sensor::camera(200, 100, 1.5).unwrap(), rng.pose(3.0));
    caster.scan_hits(&camera, pose, all, &mut hits).unwrap();
    block_on(interop::scan_hits(&mut caster, &camera, pose, all, &large)).unwrap();
    assert_same(&large, &hits);
    block_on(interop::scan(&mut caster, &camera, pose, all, &small)).unwrap();
    let ranges = hits.iter().map(|hit| hit.map_or(f32::INFINITY, |it| it.distance));
    assert!(ranges.eq(contents::<f32>(&gpu, &small)));
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn an_async_cast_yields_and_may_be_dropped() {
    let mut rng = Rng(8);
    let world = crowd(&mut rng);
    let (mut caster, rays) = (GpuCaster::new(gpu(), &world).unwrap(), rays(50_000, 12.0, &mut rng));
    let mut hits = vec![None; rays.len()];
    assert!((0..10).any(|_| is_pending_at_first(caster.cast_async(&rays, Mask::ALL, &mut hits))));
    let few = &rays[..2000];
    assert_agree(&world, 24.0, few, Mask::ALL, &cast(&mut caster, few, Mask::ALL));
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn clouds_scaled_meshes_and_parts_agree() {
    let rng = &mut Rng(77);
    let world = standoff_tests::shapes::every_kind(3.0, rng);
    let rays: Vec<_> = (0..4000).map(|_| standoff_tests::shapes::ray(5.0, 3.0, rng)).collect();
    let mut hits = vec![None; rays.len()];
    GpuCaster::new(gpu(), &world).unwrap().cast(&rays, Mask::ALL, &mut hits).unwrap();
    for (ray, found) in rays.iter().zip(&hits) {
        let expected = world.cast(ray, Mask::ALL);
        let key = |hit: Hit| (hit.body, hit.part, hit.triangle, hit.inside);
        assert_eq!(found.map(key), expected.map(key), "{ray:?}");
        if let Some((found, expected)) = found.zip(expected) {
            assert!(
                (found.distance - expected.distance).abs() < 2e-4
                    && found.normal.dot(expected.normal) > 0.999
            );
        }
    }
    assert!(hits.iter().flatten().count() > 1000);
}
