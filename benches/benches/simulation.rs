//! Real sensors and scenes that move, each beside the plain work that it should come close to.
//!
//! Words on the command line pick the rows whose work contains them. Everything runs on one thread.

use std::hint::black_box;

use standoff_benches::{Stage, race, threads, wanted};
use standoff_core::bulk::{Inside, PairFinder, RayCaster, ScalarCaster, SurfaceQuery};
use standoff_core::{
    Aabb, Body, Environment, Hull, Mask, Mesh, Pose, Proxy, Quat, Sensor, Shape, Solid, Vec3, View,
    World,
};
use standoff_simd::{SimdCaster, SimdPairFinder, contacts};
use standoff_tests::Rng;
use standoff_tests::shapes::{blob, world_of};

const BODIES: usize = 100_000;

/// Prints a row. `times` are the baseline's, then the work's.
fn row(work: &str, baseline: &str, times: &[f64]) {
    let [plain, own] = [times[0] * 1e3, times[1] * 1e3];
    println!("| {work} | {own:.3} ms | {baseline} | {plain:.3} ms | {:.4} |", own / plain);
}

/// A scan to time. It has been checked against the scalar path on every 97th ray.
fn scanner<'s>(
    world: &World<'static>,
    sensor: Sensor<'s>,
    views: Vec<View>,
) -> impl FnMut() + Send + use<'s> {
    let (mut caster, mut ranges) =
        (SimdCaster::new(world).unwrap(), vec![0.0; sensor.ray_count() * views.len()]);
    caster.scan_views(&sensor, &views, Mask::ALL, &mut ranges).unwrap();
    let rays = views.iter().flat_map(|view| sensor.view_rays(view).map(move |ray| (view, ray)));
    let differ = rays.zip(&ranges).step_by(97).filter(|&((view, ray), &range)| {
        let own =
            world.cast(&ray, view.filter(Mask::ALL)).map_or(f32::INFINITY, |hit| hit.distance);
        own != range && !((own - range).abs() < 1e-3)
    });
    assert!(differ.count() <= 1);
    move || caster.scan_views(&sensor, &views, Mask::ALL, &mut ranges).unwrap()
}

fn sensor_rows(stage: &Stage) {
    let (world, (_, plain, pose)) = (world_of(stage.mesh.clone()), stage.sensors[1]);
    let still = || vec![View::new(pose)];
    let compare = |work: &str, sensor: Sensor, views| {
        let times =
            race(&mut [&mut scanner(&world, plain, still()), &mut scanner(&world, sensor, views)]);
        row(&format!("{}, {work}", stage.name), "a plain lidar", &times);
    };
    // Four columns of beams, as an Ouster has. In a sweep it turns 6°, and moves 2% of the scene's size.
    let offsets: Vec<_> =
        (0..128).map(|row| [4.2f32, 1.4, -1.4, -4.2][row % 4].to_radians()).collect();
    let step = Vec3::X * 0.04 * world.aabb().unwrap().half_extents().length();
    let end = pose * Pose::new(step, Quat::from_axis_angle(Vec3::Z, 0.1).unwrap()).unwrap();
    compare(
        "lidar with offsets and motion",
        plain.with_azimuth_offsets(&offsets).unwrap(),
        vec![View::new(pose).moving_to(end)],
    );

    // As many directions over the same field of view, in a pattern whose neighbours in time are far apart.
    let half_sweep = plain
        .ray(Pose::IDENTITY, 0, 0)
        .map(|ray| ray.direction().y.atan2(ray.direction().x))
        .unwrap();
    let direction = |index: usize| {
        let [around, up] = [0.754_877_666_246_7, 0.569_840_290_998]
            .map(|step| (index as f64 * step).fract() as f32 * 2.0 - 1.0);
        let ((sin, cos), (rise, level)) = ((around * half_sweep).sin_cos(), (up * 0.4).sin_cos());
        Vec3::new(cos * level, sin * level, rise)
    };
    let table: Vec<_> = (0..plain.ray_count()).map(direction).collect();
    compare("table of directions", Sensor::from_directions(&table).unwrap(), still());
}

fn environment_row() {
    let (rng, mut shared, mut many) = (&mut Rng(1), World::new(), World::new());
    let rock = Shape::from(blob(8, Vec3::splat(1.0), 0.1));
    let bodies: Vec<_> = (0..10).map(|_| Body::new(rock.clone(), rng.pose(4.0))).collect();
    let environments: Vec<_> = (0..4096).map(|index| Environment::new(index).unwrap()).collect();
    shared.add_all(bodies.clone()).unwrap();
    many.add_all(
        environments
            .iter()
            .flat_map(|&own| bodies.iter().map(move |body| body.clone().with_environment(own))),
    )
    .unwrap();
    let (camera, views) = (
        Sensor::camera(16, 8, 1.2).unwrap(),
        (0..4096).map(|_| View::new(rng.pose(4.0))).collect::<Vec<_>>(),
    );
    let own = views.iter().zip(environments).map(|(view, own)| view.in_environment(own)).collect();
    let times = race(&mut [&mut scanner(&shared, camera, views), &mut scanner(&many, camera, own)]);
    row("4,096 cameras in 4,096 environments in one place", "the same in one scene", &times);
}

fn hull_rows() {
    for vertices in [16, 64, 256] {
        let (rng, mut hulls, mut meshes) = (&mut Rng(2), World::new(), World::new());
        for _ in 0..300 {
            let hull =
                Hull::new(&(0..vertices).map(|_| rng.direction()).collect::<Vec<_>>()).unwrap();
            let mesh = Mesh::new(hull.vertices().into(), hull.triangles().into()).unwrap();
            let pose = Pose::new(
                rng.direction() * Vec3::new(1.0, 1.0, 0.2) * rng.range(8.0, 30.0),
                rng.rotation(),
            )
            .unwrap();
            hulls.add(Body::new(hull, pose)).unwrap();
            meshes.add(Body::new(mesh.into_solid().unwrap(), pose)).unwrap();
        }
        let scan = |world| {
            scanner(world, Sensor::lidar(1024, 64, -0.3, 0.3).unwrap(), vec![View::default()])
        };
        let times = race(&mut [&mut scan(&meshes), &mut scan(&hulls)]);
        row(
            &format!("a lidar among 300 hulls of {vertices} vertices"),
            "the same as solid meshes",
            &times,
        );
    }
}

/// Balls that each touch about one other, and where each is at every tick as it drifts through them.
fn balls() -> (World<'static>, impl Fn(usize, u32) -> Vec3 + Send + Sync) {
    let (rng, mut world) = (&mut Rng(3), World::new());
    let paths: Vec<_> =
        (0..BODIES).map(|_| (rng.vector(-37.0, 37.0), rng.direction() * 0.1)).collect();
    let ball =
        |&(at, _): &(Vec3, Vec3)| Body::new(Solid::sphere(0.5).unwrap(), Pose::at(at).unwrap());
    world.add_all(paths.iter().map(ball)).unwrap();
    (world, move |ball, tick| paths[ball].0 + paths[ball].1 * tick as f32)
}

fn update_row() {
    let ((mut world, _), rng) = (balls(), &mut Rng(4));
    let (still, handles): (_, Vec<_>) =
        (world.clone(), world.bodies().map(|(handle, _)| handle).collect());
    let mut caster = SimdCaster::new(&world).unwrap();
    let mut times = race(&mut [&mut || drop(black_box(SimdCaster::new(&still))), &mut || {
        for _ in 0..100 {
            world.set_pose(handles[rng.below(BODIES)], rng.pose(37.0)).unwrap();
            caster.update(&world).unwrap();
        }
    }]);
    times[1] /= 100.0;
    row("update after moving one of 100,000 bodies", "a new caster", &times);
}

/// Each round is twenty ticks, so that it includes the rebuilds of the world's tree.
fn contact_row() {
    const TICKS: u32 = 20;
    let (mut world, place) = balls();
    let handles: Vec<_> = world.bodies().map(|(handle, _)| handle).collect();
    let (mut pairs, half) = (Vec::new(), Vec3::splat(0.5));
    let times = race(&mut [
        &mut || {
            for tick in 0..TICKS {
                let proxy = |ball| {
                    Proxy::from(
                        Aabb::new(place(ball, tick) - half, place(ball, tick) + half).unwrap(),
                    )
                };
                SimdPairFinder::new()
                    .pairs(&(0..BODIES).map(proxy).collect::<Vec<_>>(), &mut pairs)
                    .unwrap();
            }
        },
        &mut || {
            for tick in 0..TICKS {
                let poses = handles
                    .iter()
                    .enumerate()
                    .map(|(ball, &handle)| (handle, Pose::at(place(ball, tick)).unwrap()));
                world.set_poses(&poses.collect::<Vec<_>>()).unwrap();
                assert!(
                    contacts(&world, &mut SimdPairFinder::new(), 0.0).unwrap().len() > BODIES / 4
                );
            }
        },
    ]);
    row(
        "move 100,000 balls, then find contacts",
        "pairing their boxes",
        &[0, 1].map(|side| times[side] / f64::from(TICKS)),
    );
}

fn refit_row(stage: &Stage) {
    let (mesh, mut world) = (&stage.mesh, world_of(stage.mesh.clone()));
    let moved =
        || mesh.vertices().iter().map(|&at| at + Vec3::Z * (0.05 * at.x)).collect::<Vec<_>>();
    let (body, mut caster) = (world.bodies().next().unwrap().0, SimdCaster::new(&world).unwrap());
    let times = race(&mut [
        &mut || {
            drop(black_box(SimdCaster::new(&world_of(
                Mesh::new(moved(), mesh.triangles().into()).unwrap(),
            ))))
        },
        &mut || {
            world.set_shape(body, mesh.with_vertices(moved()).unwrap()).unwrap();
            caster.update(&world).unwrap();
        },
    ]);
    row(&format!("{}, move its vertices and update", stage.name), "a new mesh and caster", &times);
}

fn point_row(stage: &Stage) {
    let (rng, mesh) = (&mut Rng(5), stage.mesh.clone().into_solid().unwrap_or(stage.mesh.clone()));
    let world = world_of(mesh);
    let aabb = world.aabb().unwrap();
    let points: Vec<_> =
        (0..20_000).map(|_| aabb.center() + aabb.half_extents() * rng.vector(-1.0, 1.0)).collect();
    let (scalar, simd) = (ScalarCaster::new(&world).unwrap(), SimdCaster::new(&world).unwrap());
    let (mut expected, mut found) = (vec![0.0; points.len()], vec![0.0; points.len()]);
    let times = race(&mut [
        &mut || {
            scalar.signed_distances(&points, Mask::ALL, Inside::Winding, &mut expected).unwrap()
        },
        &mut || simd.signed_distances(&points, Mask::ALL, Inside::Winding, &mut found).unwrap(),
    ]);
    assert!(expected == found);
    row(&format!("{}, 20,000 signed distances", stage.name), "the scalar path", &times);
}

fn main() {
    println!("| work | time | baseline | its time | ratio |\n|---|--:|---|--:|--:|");
    threads(1).install(|| {
        let per_mesh: [(_, fn(&Stage)); 3] =
            [("sensors", sensor_rows), ("vertices", refit_row), ("points", point_row)];
        let is_wanted = |mesh: &str, work: &str| wanted(&format!("{mesh}, {work}"));
        for stage in Stage::named(|mesh| per_mesh.iter().any(|(work, _)| is_wanted(mesh, work))) {
            per_mesh
                .iter()
                .filter(|(work, _)| is_wanted(&stage.name, work))
                .for_each(|(_, rows)| rows(&stage));
        }
        let others: [(_, fn()); 4] = [
            ("environments", environment_row),
            ("hulls", hull_rows),
            ("update", update_row),
            ("contacts", contact_row),
        ];
        others.iter().filter(|(work, _)| wanted(work)).for_each(|(_, rows)| rows());
    });
}
