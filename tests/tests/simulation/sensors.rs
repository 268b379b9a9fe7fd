//! Each kind of sensor's rays, against closed forms in f64.

use std::f32::consts::PI;

use glam::{DQuat, DVec3};
use standoff_core::{Error, Pose, Quat, Ray, Sensor, Vec3, View};
use standoff_tests::Rng;
use standoff_tests::reference::{rotation, wide};

#[track_caller]
fn assert_ray(ray: Ray, origin: DVec3, along: DVec3) {
    let errors =
        [wide(ray.origin()).distance(origin), wide(ray.direction()).distance(along.normalize())];
    assert!(errors[0] < 2e-6 && errors[1] < 2e-6, "{ray:?} is not from {origin} along {along}");
}

fn pixels<'s>(sensor: &Sensor<'s>) -> impl Iterator<Item = (usize, usize, Ray)> + use<'s> {
    let width = sensor.width() as usize;
    sensor
        .rays(Pose::IDENTITY)
        .enumerate()
        .map(move |(pixel, ray)| (pixel % width, pixel / width, ray))
}

#[test]
fn a_camera_projects_each_ray_onto_its_pixel() {
    let camera = Sensor::camera_with_intrinsics(9, 7, [11.0, 13.0], [3.25, 4.5]).unwrap();
    for (u, v, ray) in pixels(&camera) {
        let (right, down) = ((u as f64 - 3.25) / 11.0, (v as f64 - 4.5) / 13.0);
        assert_ray(ray, DVec3::ZERO, DVec3::new(1.0, -right, -down));
    }
}

#[test]
fn a_lidar_follows_its_azimuths_and_offsets() {
    let (elevations, offsets) = ([0.3, -0.1, 0.0], [0.05, -0.02, 3.0]);
    let clockwise = Sensor::lidar_with_elevations(8, &elevations).unwrap();
    let ros = clockwise.with_azimuths(-2.0, 0.5).unwrap();
    for (lidar, first, step) in [(clockwise, PI - PI / 8.0, -PI / 4.0), (ros, -2.0, 0.5)] {
        for (column, row, ray) in pixels(&lidar.with_azimuth_offsets(&offsets).unwrap()) {
            let turn = DQuat::from_rotation_z((first + step * column as f32 + offsets[row]).into());
            assert_ray(
                ray,
                DVec3::ZERO,
                turn * DQuat::from_rotation_y((-elevations[row]).into()) * DVec3::X,
            );
        }
    }
}

#[test]
fn a_grid_is_a_map_and_a_table_keeps_its_order() {
    for (column, row, ray) in pixels(&Sensor::grid(3, 5, [0.5, 0.25]).unwrap()) {
        assert_ray(
            ray,
            DVec3::new(0.5 - 0.25 * row as f64, 0.5 - 0.5 * column as f64, 0.0),
            -DVec3::Z,
        );
    }
    let table = [Vec3::new(0.0, 0.0, 5.0), Vec3::new(-1.0, 2.0, 3.0)];
    for (column, _, ray) in pixels(&Sensor::from_directions(&table).unwrap()) {
        assert_ray(ray, DVec3::ZERO, wide(table[column]));
    }
}

#[test]
fn a_moving_sensor_fires_from_where_it_is() {
    let rng = &mut Rng(1);
    let camera = Sensor::camera(3, 8, 1.0).unwrap();
    let sensors = [
        (Sensor::lidar(8, 3, -0.3, 0.3).unwrap(), false),
        (Sensor::grid(8, 2, [0.1; 2]).unwrap(), false),
        (camera, true),
    ];
    for case in 0..300 {
        let start = rng.pose(1.0);
        let small =
            Quat::from_axis_angle(rng.direction(), 10f32.powf(rng.range(-7.0, 0.0))).unwrap();
        let turn = [start.rotation(), small * start.rotation(), rng.rotation()][case % 3];
        let end = Pose::new(rng.vector(-1.0, 1.0), turn).unwrap();
        let view = View::new(start).moving_to(end);
        let delta = rotation(end) * rotation(start).inverse();
        let delta = (if delta.w < 0.0 { -delta } else { delta }).to_scaled_axis();
        for (sensor, by_rows) in &sensors {
            for ((column, row, still), ray) in pixels(sensor).zip(sensor.view_rays(&view)) {
                let time = if *by_rows { row } else { column } as f64 / 8.0;
                let turn = DQuat::from_scaled_axis(delta * time) * rotation(start);
                let place = wide(start.position()).lerp(wide(end.position()), time);
                let pose = view.pose_at(sensor.time(column as u32, row as u32));
                assert!(
                    wide(pose.transform_point(Vec3::X)).distance(place + turn * DVec3::X) < 2e-6
                );
                assert_ray(
                    ray,
                    place + turn * wide(still.origin()),
                    turn * wide(still.direction()),
                );
            }
        }
        assert!(
            camera.rows(2..5).unwrap().view_rays(&view).eq(camera.view_rays(&view).skip(6).take(9))
        );
    }
}

#[test]
fn what_is_not_a_sensor_is_refused() {
    let (lidar, camera) =
        (Sensor::lidar(4, 2, 0.0, 0.1).unwrap(), Sensor::camera(4, 2, 1.0).unwrap());
    for bad in [f32::NAN, f32::INFINITY, 0.0, -1.0] {
        assert!(Sensor::camera_with_intrinsics(4, 4, [1.0, bad], [0.0; 2]).is_err());
        assert!(Sensor::grid(4, 4, [bad, 1.0]).is_err());
    }
    let refused = [
        Sensor::camera_with_intrinsics(4, 4, [1.0; 2], [f32::NAN, 0.0]),
        Sensor::from_directions(&[]),
        lidar.with_azimuth_offsets(&[0.0]),
        lidar.with_azimuth_offsets(&[0.0, f32::NAN]),
        lidar.with_azimuths(0.0, 90.0),
        lidar.with_depth(),
        camera.with_azimuths(0.0, 0.1),
    ];
    assert_eq!(refused, [Err(Error::BadSensor); 7]);
    assert_eq!(Sensor::from_directions(&[Vec3::ZERO]), Err(Error::ZeroDirection));
}
