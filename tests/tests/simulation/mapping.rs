//! Voxel maps that are filled from simulated sensors, against the scenes that those saw.

use standoff_core::robot::{Checker, Scope, Slot};
use standoff_core::{
    Body, Error, Mask, Occupancy, Pose, Scene, Sensing, Sensor, Shape, Solid, Space, Vec3,
    VoxelMap, World,
};
use standoff_tests::maps::{self, ShelfFrames, cell_centers, looking, scan};
use standoff_tests::{Rng, shapes};

const CELL: f32 = 0.05;

fn new_map() -> VoxelMap<'static> {
    VoxelMap::new([-1.0; 3], [1.0; 3], CELL).unwrap()
}

fn exact() -> Sensing<'static> {
    Sensing::new(0.0).unwrap()
}

fn states(map: &VoxelMap) -> Vec<Occupancy> {
    cell_centers(map).map(|center| map.occupancy(center)).collect()
}

fn share(map: &VoxelMap, state: Occupancy) -> f64 {
    let states = states(map);
    states.iter().filter(|&&it| it == state).count() as f64 / states.len() as f64
}

/// Balls and boxes in a room whose walls are outside the map.
fn clutter(rng: &mut Rng) -> World<'static> {
    let mut world = shapes::world_of(shapes::box_mesh(Vec3::splat(4.0)));
    for kind in [0, 2, 2, 0, 2, 2] {
        world
            .add(Body::new(shapes::convex(kind, rng.vector(0.08, 0.25), rng), rng.pose(0.8)))
            .unwrap();
    }
    world
}

/// Every free cell is clear of the scene, and its corners can be seen from `eye`.
fn assert_free_cells_were_seen(map: &VoxelMap, scene: &Scene, eye: Vec3) {
    let cube = Shape::from(Solid::cuboid([0.5 * CELL; 3]).unwrap());
    for center in cell_centers(map).filter(|&center| map.occupancy(center) == Occupancy::Free) {
        scene.overlaps(&cube.at(Pose::at(center).unwrap()), Mask::ALL, |_, _| {
            panic!("{center:?} is not empty")
        });
        assert_eq!(scene.line_pick(eye, center - eye, Mask::ALL), Ok(None), "{center:?} is hidden");
    }
}

#[test]
fn only_what_was_seen_to_be_empty_is_free_whatever_the_sensor() {
    let rng = &mut Rng(1);
    let camera = Sensor::camera_with_intrinsics(161, 119, [130.0, 140.0], [70.0, 65.0]).unwrap();
    let lidar = Sensor::lidar(400, 64, -0.5, 0.5).unwrap();
    for case in 0..12 {
        let (scene, mut map) = (clutter(rng), new_map());
        let eye = rng.direction() * [2.2, 1.3][case / 6];
        let (pose, sensor) = (
            looking(eye, rng.vector(-0.1, 0.1)),
            [camera, camera.with_depth().unwrap(), lidar][case % 3],
        );
        // Readings are too long by up to their stated error.
        let sensing = Sensing::new(0.02).unwrap().with_relative_error(0.01).unwrap();
        let mut readings = scan(&scene, &sensor, pose);
        readings.iter_mut().for_each(|it| *it += rng.range(0.0, 0.02 + 0.01 * *it));
        let points: Vec<_> =
            sensor.rays(pose).zip(&readings).map(|(ray, &range)| ray.at(range)).collect();
        if case % 6 == 3 {
            map.add_cloud(&points, eye, 1.0 / 130.0, &sensing).unwrap();
            let mut from_picture = new_map();
            from_picture.add_scan(&readings, &sensor, pose, &sensing).unwrap();
            assert!(share(&map, Occupancy::Free) > 0.6 * share(&from_picture, Occupancy::Free));
        } else {
            map.add_scan(&readings, &sensor, pose, &sensing).unwrap();
        }
        assert_free_cells_were_seen(&map, &scene, eye);
        assert!(share(&map, Occupancy::Free) > 0.03, "{case}: {}", share(&map, Occupancy::Free));
        let within: Vec<_> = points.iter().filter(|at| at.abs().max_element() < 0.99).collect();
        let marked = within.iter().filter(|&&&at| map.occupancy(at) == Occupancy::Occupied).count();
        assert!(
            sensor.measures_depth() || marked * 1000 >= within.len() * 999,
            "{marked} of {}",
            within.len()
        );
    }
}

#[test]
fn a_cloud_from_a_camera_that_looks_straight_down_frees_what_is_below_it() {
    let (scene, mut map, eye) = (clutter(&mut Rng(2)), new_map(), Vec3::new(0.0, 0.0, 2.5));
    let (camera, pose) = (Sensor::camera(160, 160, 1.2).unwrap(), looking(eye, [1e-3, 0.0, 0.0]));
    let mut points: Vec<_> = camera
        .rays(pose)
        .zip(scan(&scene, &camera, pose))
        .map(|(ray, range)| ray.at(range))
        .collect();
    points.extend([Vec3::splat(f32::NAN), Vec3::splat(f32::INFINITY), eye]);
    map.add_cloud(&points, eye, 0.009, &exact()).unwrap();
    assert_free_cells_were_seen(&map, &scene, eye);
    assert_eq!(map.occupancy([0.01, 0.01, 0.99]), Occupancy::Free);
    assert!(share(&map, Occupancy::Free) > 0.5);
}

#[test]
fn no_reading_frees_nothing_and_infinity_frees_what_is_within_reach() {
    let pose = Pose::at([-1.0, 0.0, 0.0]).unwrap();
    for sensor in [Sensor::camera(64, 48, 1.0).unwrap(), Sensor::lidar(256, 32, -0.4, 0.4).unwrap()]
    {
        let (sensor, mut map) = (sensor.with_range(0.4, 1.5).unwrap(), new_map());
        for nothing in [0.0, f32::NAN, f32::NEG_INFINITY] {
            map.add_scan(&vec![nothing; sensor.ray_count()], &sensor, pose, &exact()).unwrap();
        }
        for nothing in [0, u16::MAX] {
            map.add_scan(&vec![nothing; sensor.ray_count()], &sensor, pose, &exact()).unwrap();
        }
        assert_eq!(share(&map, Occupancy::Unknown), 1.0);
        let mut readings = vec![f32::INFINITY; sensor.ray_count()];
        let lost = (sensor.width() / 2 + 5, sensor.height() / 2 + 5);
        readings[(lost.1 * sensor.width() + lost.0) as usize] = f32::NAN;
        map.add_scan(&readings, &sensor, pose, &exact()).unwrap();
        let along =
            [-0.63, -0.4, 0.3, 0.52].map(|x| map.occupancy([x, 0.06, 0.06]) == Occupancy::Free);
        assert_eq!(along, [false, true, true, false]);
        assert_eq!(
            map.occupancy(sensor.ray(pose, lost.0, lost.1).unwrap().at(1.0)),
            Occupancy::Unknown
        );
        assert_eq!(share(&map, Occupancy::Occupied), 0.0);
    }
}

#[test]
fn a_thing_that_has_gone_is_cleared_and_an_earlier_shape_stays_as_it_was() {
    let (camera, pose) = (
        Sensor::camera(160, 120, 1.0).unwrap().with_depth().unwrap(),
        looking([-2.0, 0.0, 0.0], Vec3::ZERO),
    );
    let (ball, mut map) = (shapes::world_of(Solid::sphere(0.22).unwrap()), new_map());
    let millimetres =
        |depth: f32| if depth.is_finite() { (1e3 * depth).round() as u16 } else { 5000 };
    let picture: Vec<_> = scan(&ball, &camera, pose).into_iter().map(millimetres).collect();
    map.add_depth(&picture, &camera, pose, &Sensing::new(1e-3).unwrap()).unwrap();
    let along = |map: &VoxelMap| [-0.4, -0.22, 0.0].map(|x| map.occupancy([x, 0.01, 0.01]));
    assert_eq!(along(&map), [Occupancy::Free, Occupancy::Occupied, Occupancy::Unknown]);
    let earlier = Shape::from(map.shared_shape(Space::Free));
    map.add_depth(&vec![5.0; picture.len()], &camera, pose, &exact()).unwrap();
    assert_eq!((along(&map), share(&map, Occupancy::Occupied)), ([Occupancy::Free; 3], 0.0));
    assert!(earlier.at(Pose::IDENTITY).closest_point([-0.22, 0.01, 0.01]).unwrap().distance < 0.0);
}

#[test]
fn without_only_keeps_readings_from_marking_and_declared_cells_can_become_occupied() {
    let (camera, pose) = (
        Sensor::camera(160, 120, 1.0).unwrap().with_depth().unwrap(),
        looking([-2.0, 0.0, 0.0], Vec3::ZERO),
    );
    let robot = shapes::world_of(Solid::sphere(0.22).unwrap());
    let mut scene = robot.clone();
    scene
        .add(Body::new(Solid::sphere(0.05).unwrap(), Pose::at([0.0, 0.33, 0.0]).unwrap()))
        .unwrap();
    let (picture, [mut plain, mut filtered]) =
        (scan(&scene, &camera, pose), [new_map(), new_map()]);
    let sensing = exact().without(&robot, 1e-3).unwrap();
    plain.add_depth(&picture, &camera, pose, &exact()).unwrap();
    filtered.add_depth(&picture, &camera, pose, &sensing).unwrap();
    for (center, (plain, filtered)) in
        cell_centers(&plain).zip(states(&plain).into_iter().zip(states(&filtered)))
    {
        let is_own = plain == Occupancy::Occupied && center.y < 0.25;
        assert_eq!(filtered, if is_own { Occupancy::Unknown } else { plain });
    }

    let mut map = new_map();
    map.declare_free(&robot, 0.3).unwrap();
    for center in cell_centers(&map) {
        let farthest = (center.abs() + Vec3::splat(0.5 * CELL)).length() - 0.22;
        assert!(if map.occupancy(center) == Occupancy::Free {
            farthest <= 0.3
        } else {
            farthest > 0.28
        });
    }
    map.add_depth(&picture, &camera, pose, &sensing).unwrap();
    map.declare_free(&robot, 0.3).unwrap();
    assert_eq!(map.occupancy([-0.04, 0.33, 0.01]), Occupancy::Occupied);
}

#[test]
fn a_small_sensor_fills_borrowed_storage_and_bad_input_changes_nothing() {
    let (scene, mut storage) = (clutter(&mut Rng(3)), [u32::MAX; VoxelMap::words_needed([40; 3])]);
    let mut map = VoxelMap::borrowed([-1.0; 3], [1.0; 3], CELL, &mut storage).unwrap();
    let (sensor, pose) =
        (Sensor::camera(32, 32, 0.8).unwrap(), looking([-1.3, 0.9, 0.9], Vec3::ZERO));
    let mut readings = scan(&scene, &sensor, pose);
    map.add_scan(&readings, &sensor, pose, &exact()).unwrap();
    assert_free_cells_were_seen(&map, &scene, pose.position());
    assert!(share(&map, Occupancy::Free) > 0.05);

    let before = states(&map);
    readings.fill(9.0);
    assert_eq!(
        map.add_scan(&readings[1..], &sensor, pose, &exact()),
        Err(Error::ValueCount { expected: 1024 })
    );
    for other in [Sensor::lidar(32, 32, 0.0, 1.0).unwrap(), Sensor::grid(32, 32, [1.0; 2]).unwrap()]
    {
        assert_eq!(map.add_depth(&readings, &other, pose, &exact()), Err(Error::BadSensor));
    }
    readings[1023] = -1.0;
    assert_eq!(map.add_depth(&readings, &sensor, pose, &exact()), Err(Error::NegativeSize));
    assert_eq!(map.declare_free(&scene, f32::NAN), Err(Error::NotFinite));
    assert_eq!(map.add_cloud(&[Vec3::ZERO], Vec3::X, -1.0, &exact()), Err(Error::NegativeSize));
    assert_eq!(states(&map), before);
    map.reset();
    assert_eq!(share(&map, Occupancy::Unknown), 1.0);
}

#[test]
fn from_three_frames_no_pose_that_hits_the_shelf_passes_and_most_free_ones_do() {
    let frames = ShelfFrames::take();
    let mut map = frames.first_map();
    frames.add_to(&mut map);
    let (shelf, seen) = (maps::shelf(), shapes::world_of(map.shape(Space::Occupied)));
    let mut slots = vec![Slot::EMPTY; maps::panda().slots_needed()];
    let mut checker = Checker::new(maps::panda(), &mut slots).unwrap();
    let (poses, [mut hitting, mut free, mut passed]) = (maps::panda_poses(2000), [0; 3]);
    for pose in &poses {
        let mut is_clear =
            |scene| checker.first_within(pose, 0.0, &Scope::obstacles(scene)).unwrap().is_none();
        match (is_clear(&shelf), is_clear(&seen)) {
            (false, true) => panic!("{pose:?} hits the shelf"),
            (false, false) => hitting += 1,
            (true, is_clear) => (free, passed) = (free + 1, passed + usize::from(is_clear)),
        }
    }
    println!("{hitting} hit the shelf; {passed} of {free} free poses pass");
    assert!(hitting > 100 && passed * 100 >= free * 80);

    // A motion is proven no farther in the map than it is by the shelf itself.
    let mut whole = 0;
    for pose in &poses[..60] {
        let mut proven = |scene| {
            checker
                .check_motion(&ShelfFrames::READY, pose, 0.005, &Scope::obstacles(scene), 2000)
                .unwrap()
                .clear_until
        };
        let (in_map, in_truth) = (proven(&seen), proven(&shelf));
        assert!(in_map <= in_truth + 0.01, "{in_map} against {in_truth}");
        whole += usize::from(in_map == 1.0);
    }
    assert!((20..60).contains(&whole), "{whole}");
}
