//! Sweeps.

use standoff_core::{Mesh, Pose, Quat, Shape, Solid, Vec3};
use standoff_tests::Rng;
use standoff_tests::shapes::{self, CONVEX_KINDS};

use crate::{assert_mixed, assert_near};

fn at(x: f32, y: f32, z: f32) -> Pose {
    Pose::at([x, y, z]).unwrap()
}

/// A square of `2 * cells²` triangles at y = 0.
fn tiled_floor(half: f32, cells: u32) -> Shape<'static> {
    let coordinate = |step: u32| half * (2.0 * step as f32 / cells as f32 - 1.0);
    let side = cells + 1;
    let vertices =
        (0..side * side).map(|i| Vec3::new(coordinate(i % side), 0.0, coordinate(i / side)));
    let corners = (0..cells * cells).map(|cell| cell / cells * side + cell % cells);
    Mesh::new(
        vertices.collect(),
        corners.flat_map(|i| [[i, i + 1, i + side + 1], [i, i + side + 1, i + side]]).collect(),
    )
    .unwrap()
    .into()
}

#[test]
fn a_ball_lands_in_the_right_place_on_floors_of_any_width() {
    let ball = Shape::from(Solid::sphere(0.5166).unwrap());
    for half in [5.0, 50.0, 500.0] {
        let slab = Shape::from(Solid::cuboid([half, 0.5, half]).unwrap());
        let disc = Shape::from(Solid::cylinder(half, 0.5).unwrap());
        for (floor, height) in [(&slab, -0.5), (&disc, -0.5), (&tiled_floor(half, 1), 0.0)] {
            for x in [0.0, 0.37, 0.8 * half] {
                let impact = ball
                    .at(at(x, 1.18, 0.1 * x))
                    .sweep([0.0, -2.0, 0.0], &floor.at(at(0.0, height, 0.0)))
                    .unwrap()
                    .unwrap();
                assert_near(impact.distance, 1.18 - 0.5166, 2e-4);
                assert_near((impact.point - Vec3::new(x, 0.0, 0.1 * x)).length(), 0.0, 1e-3);
                assert_near(impact.normal.y, -1.0, 1e-6);
            }
        }
    }
}

#[test]
fn the_path_is_clear_up_to_the_impact_and_touches_there() {
    let rng = &mut Rng(1);
    let (mut hits, mut cases) = (0, 0);
    for round in 0..700 {
        let (a, b) = (shapes::any(round, rng), shapes::any(round / shapes::KINDS, rng));
        let (start, fixed) = (rng.pose(4.0), b.at(rng.pose(0.5)));
        let motion = (rng.vector(-1.8, 1.8) - start.position()) * rng.range(0.5, 1.6);
        let gap = |share: f32| a.at(Pose::at(motion * share).unwrap() * start).separation(&fixed);
        if gap(0.0).value < 0.01 {
            continue;
        }
        let impact = a.at(start).sweep(motion, &fixed).unwrap();
        let end = impact.map_or(1.0, |impact| impact.fraction);
        assert!((0..=30).all(|step| gap(end * step as f32 / 30.0).value > -1e-4), "round {round}");
        if let Some(impact) = impact {
            assert_near(gap(end).value, 0.0, 2e-4);
            assert!(
                fixed.closest_point(impact.point).unwrap().distance < 1e-3
                    || format!("{b:?}").contains("Torus")
            );
            assert!(impact.normal.dot(motion) > 0.0);
        }
        (hits, cases) = (hits + usize::from(impact.is_some()), cases + 1);
    }
    assert_mixed(hits, cases);
}

#[test]
fn a_shape_in_contact_slides_and_leaves_but_does_not_sink() {
    let rng = &mut Rng(2);
    let slab = Shape::from(Solid::cuboid([20.0, 1.0, 20.0]).unwrap());
    let tiles = tiled_floor(20.0, 16);
    for kind in 0..6 * CONVEX_KINDS {
        let (shape, turn) =
            (shapes::convex(kind, rng.vector(0.4, 1.0), rng), Pose::from(rng.rotation()));
        let depth = [0.0, 0.01][kind / CONVEX_KINDS % 2];
        let resting =
            shape.at(at(0.3, -shape.at(turn).support(-Vec3::Y).unwrap().y - depth, 0.2) * turn);
        for floor in [slab.at(at(0.0, -1.0, 0.0)), tiles.at(Pose::IDENTITY)] {
            assert_eq!(resting.sweep([7.0, 0.0, 3.0], &floor), Ok(None), "{resting:?}");
            assert_eq!(resting.sweep([1.0, 1.0, 0.0], &floor), Ok(None));
            assert_near(
                resting.sweep([1.0, -1.0, 0.0], &floor).unwrap().unwrap().distance,
                0.0,
                1e-4,
            );
        }
    }
}

#[test]
fn a_sliding_shape_stops_at_a_wall_of_the_same_mesh() {
    let (room, ball) =
        (Shape::from(shapes::box_mesh(Vec3::splat(4.0))), Shape::from(Solid::sphere(1.0).unwrap()));
    let impact = ball
        .at(at(0.0, -3.0, 0.0))
        .sweep([9.0, 0.0, 0.0], &room.at(Pose::IDENTITY))
        .unwrap()
        .unwrap();
    assert_near(impact.distance, 3.0, 1e-5);
    assert_near(impact.normal.x, 1.0, 1e-6);
}

#[test]
fn a_needle_that_rounding_carries_through_another_keeps_its_normal() {
    let needle = |tip: Vec3| Shape::from(Mesh::new(vec![tip, -tip], vec![[0, 1, 1]]).unwrap());
    let long = needle(Vec3::new(866.99084, 0.0027035007, 698.2345));
    let short = needle(Vec3::new(0.0013628589, 0.06444125, 0.0016555822));
    let turn = |[x, y, z, w]: [f32; 4]| Quat::new(x, y, z, w).unwrap();
    let place = Vec3::new(-0.23277026, 0.28420454, 0.014682591);
    let long = long.at(turn([-0.6926681, 0.49573314, 0.2202817, 0.4753269]).into());
    let short = short.at(Pose::new(
        place,
        turn([0.15781026, -0.20001201, -0.92278165, 0.28907633]),
    )
    .unwrap());
    let impact = long.sweep(place * 2.0, &short).unwrap().unwrap();
    assert!((impact.normal - Vec3::new(0.6329, 0.6426, 0.4318)).length() < 1e-3, "{impact:?}");
}
