//! A height field beside the same terrain as triangles, and beside parry3d's height field.

use parry3d::shape::{HeightField as ParryField, HeightFieldCellStatus};
use parry3d::utils::Array2;
use standoff_benches::{race, wanted};
use standoff_core::bulk::RayCaster;
use standoff_core::{Body, Mask, Pose, Quat, Ray, Sensor, Shape, Vec3, View};
use standoff_simd::SimdCaster;
use standoff_tests::{Rng, maps, shapes};

use crate::bodies::{parry_body, parry_pose};
use crate::rays::{BUILDERS, MISS};
use crate::{Unit, check_distances, check_roughly, row};

const SIDE: usize = 1024;
const SPACING: f32 = 0.1;
const LENGTH: f32 = (SIDE - 1) as f32 * SPACING;

/// A point that is `height` above the ground, away from its sides.
fn above(ground: &Shape, height: f32, rng: &mut Rng) -> Vec3 {
    let [x, y] = [(); 2].map(|()| rng.range(5.0, LENGTH - 5.0));
    let down = Ray::new([x, y, 9.0], -Vec3::Z, 99.0).unwrap();
    ground.at(Pose::IDENTITY).cast(&down).unwrap().point + Vec3::Z * height
}

/// The sensors of 1,024 legged robots. The peers are given their rays ready made.
pub fn ray_rows() {
    let sensors = [
        ("terrain, height scanners", Sensor::grid(12, 16, [0.1; 2]), 20.0),
        (
            "terrain, lidars on a height field",
            Sensor::lidar(92, 16, -0.4, 0.1).and_then(|it| it.with_range(0.0, 30.0)),
            0.5,
        ),
    ];
    if !sensors.iter().any(|(work, ..)| wanted(work)) {
        return;
    }
    let field = maps::terrain(SIDE, SPACING);
    let (mesh, ground) = (maps::surface(&field), Shape::from(field));
    // Only Embree runs here. obvhs misses half of a height scanner's rays, which run exactly along an axis.
    let peers: Vec<_> = BUILDERS.iter().skip(2).flat_map(|(_, build)| build(&mesh)).collect();
    let mut ours = SimdCaster::new(&shapes::world_of(ground.clone())).unwrap();
    for (work, sensor, height) in sensors.into_iter().filter(|(work, ..)| wanted(work)) {
        let (sensor, rng) = (sensor.unwrap(), &mut Rng(1));
        let view = |_| {
            let yaw = Quat::from_axis_angle(Vec3::Z, rng.range(-3.0, 3.0)).unwrap();
            View::new(Pose::new(above(&ground, height, rng), yaw).unwrap())
        };
        let views: Vec<_> = (0..1024).map(view).collect();
        let rays: Vec<_> = views.iter().flat_map(|view| sensor.view_rays(view)).collect();
        let (mut ranges, mut answers) = (vec![0.0; rays.len()], vec![MISS; rays.len()]);
        for peer in &peers {
            let times = race(&mut [
                &mut || peer.closest(&rays, Some(sensor.width() as usize), &mut answers),
                &mut || ours.scan_views(&sensor, &views, Mask::ALL, &mut ranges).unwrap(),
            ]);
            let theirs: Vec<_> = answers.iter().map(|answer| answer.0).collect();
            check_distances(work, peer.name(), &theirs, &ranges, 2e-3);
            row(work, peer.name(), Unit::Rays(rays.len()), times[0], times[1]);
        }
    }
}

/// Feet and shins that touch the ground or are just above it. parry3d has no distance for a height
/// field, so it is asked for a contact within `RANGE`.
pub fn separation_rows() {
    const RANGE: f32 = 0.2;
    let kinds = [("balls", 0), ("capsules", 1), ("boxes", 2), ("hulls", 8)];
    let works = kinds.map(|(name, kind)| (format!("{name}, separation from a height field"), kind));
    if !works.iter().any(|(work, _)| wanted(work)) {
        return;
    }
    let field = maps::terrain(SIDE, SPACING);
    // parry3d's field is centred, and has Y up. Its X is our Y, and its Z our X.
    let heights = Array2::from_fn(SIDE, SIDE, |z, x| field.heights()[x * SIDE + z]);
    let mut theirs = ParryField::new(heights, [LENGTH, 1.0, LENGTH].into());
    theirs.cells_statuses_mut().data_mut().fill(HeightFieldCellStatus::ZIGZAG_SUBDIVISION);
    let turn = Quat::from_axis_angle(Vec3::splat(1.0), std::f32::consts::TAU / 3.0).unwrap();
    let place = parry_pose(Pose::new([0.5 * LENGTH, 0.5 * LENGTH, 0.0], turn).unwrap());
    let ground = Shape::from(field);
    for (work, kind) in works.into_iter().filter(|(work, _)| wanted(work)) {
        let rng = &mut Rng(2);
        let body = |_| {
            let pose =
                Pose::new(above(&ground, rng.range(0.05, 0.2), rng), rng.rotation()).unwrap();
            Body::new(shapes::convex(kind, rng.vector(0.03, 0.1), rng), pose)
        };
        let bodies: Vec<_> = (0..4000).map(body).collect();
        let peers: Vec<_> = bodies.iter().map(|body| parry_body(body).unwrap()).collect();
        let [mut expected, mut found] = [(); 2].map(|()| vec![0.0; bodies.len()]);
        let times = race(&mut [
            &mut || {
                for ((pose, shape), value) in peers.iter().zip(&mut expected) {
                    let contact =
                        parry3d::query::contact(&place, &theirs, pose, &**shape, RANGE).unwrap();
                    *value = contact.map_or(f32::INFINITY, |contact| contact.dist);
                }
            },
            &mut || {
                for (body, value) in bodies.iter().zip(&mut found) {
                    *value = ground.at(Pose::IDENTITY).separation(&body.posed()).value;
                }
            },
        ]);
        check_roughly(&work, &expected, &found, 1e-3);
        row(&work, "parry3d", Unit::Each(bodies.len()), times[0], times[1]);
    }
}
