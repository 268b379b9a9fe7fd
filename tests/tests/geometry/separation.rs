//! Separation of convex shapes.

use glam::DVec3;
use standoff_core::{Hull, Pose, Posed, Quat, Separation, Shape, Solid, Solver, Support, Vec3};
use standoff_tests::Rng;
use standoff_tests::reference::{self, wide};
use standoff_tests::shapes::{self, CONVEX_KINDS};

use crate::{assert_mixed, assert_near};

#[derive(Clone, Copy, Debug)]
enum Family {
    Random,
    Deep,
    Grazing,
    Aligned,
    AlmostAligned,
    Concentric,
    Thin,
    LargeAndSmall,
    Tiny,
    Huge,
    Far,
}

fn case(family: Family, seed: u64) -> [(Shape<'static>, Pose); 2] {
    use Family::*;
    let rng = &mut Rng(seed);
    let scale = match family {
        Tiny => 1e-6,
        Huge => 1e6,
        _ => 1.0,
    };
    let mut both = [0, 1].map(|side| {
        let mut half = rng.vector(0.2, 1.5) * scale;
        let mut pose = rng.pose(if matches!(family, Deep) { 0.1 } else { 1.6 * scale });
        match family {
            Aligned | AlmostAligned | Concentric => {
                let halves = |v: Vec3| Vec3::from(v.to_array().map(|c| (2.0 * c).ceil() / 2.0));
                let wobble = if matches!(family, AlmostAligned) {
                    10f32.powf(rng.range(-7.0, -3.0))
                } else {
                    0.0
                };
                let turn = [Vec3::ZERO, Vec3::X, Vec3::Z][rng.below(3)] + rng.direction() * wobble;
                let position =
                    if matches!(family, Concentric) { Vec3::ZERO } else { halves(pose.position()) };
                (half, pose) = (
                    halves(half),
                    Pose::new(position, Quat::new(turn.x, turn.y, turn.z, 1.0).unwrap()).unwrap(),
                );
            }
            Thin => {
                half = half * [Vec3::new(1.0, 0.004, 1.0), Vec3::new(0.01, 1.0, 0.01)][rng.below(2)]
            }
            LargeAndSmall if side == 0 => half = half * 100.0,
            Far => pose = Pose::at([4000.0, -3000.0, 2000.0]).unwrap() * pose,
            _ => {}
        }
        (shapes::convex(seed as usize / CONVEX_KINDS.pow(side), half, rng), pose)
    });
    if matches!(family, Grazing | Thin | LargeAndSmall) {
        let [(a, pose_a), (b, pose_b)] = &mut both;
        let normal = wide(rng.direction()).normalize();
        let gap = f64::from(10f32.powf(rng.range(-6.0, -1.0)) * rng.range(-1.0, 1.0));
        let shift = reference::support(&a.at(*pose_a), normal)
            - reference::support(&b.at(*pose_b), -normal)
            + normal * gap;
        *pose_b = Pose::at(shift.as_vec3().to_array()).unwrap() * *pose_b;
    }
    both
}

/// The worst error of the two points, in tolerances. Each must lie in its shape and on the plane that
/// touches the shape along the normal, and they must be as far apart as the value says.
pub fn witness_error(a: &Posed, b: &Posed, found: &Separation) -> f64 {
    let (on_a, on_b) = (wide(found.point_a), wide(found.point_b));
    let normal = wide(found.normal).normalize();
    let off_plane = |posed, point: DVec3, normal: DVec3| {
        (reference::support(posed, normal) - point).dot(normal).abs()
    };
    let errors = [
        off_plane(a, on_a, normal),
        off_plane(b, on_b, -normal),
        reference::outside_convex(a, on_a),
        reference::outside_convex(b, on_b),
        (on_a.distance(on_b) - f64::from(found.value).abs()).abs(),
    ];
    // Far from the origin, the points are also rounded to the grid of their coordinates.
    let rounding = 2.0 * f64::from(f32::EPSILON) * on_a.length();
    errors.into_iter().fold(0.0, f64::max) / (reference::tolerance(a, b) + rounding)
}

/// Returns whether the bounds are within ten tolerances of each other.
fn check(a: &Posed, b: &Posed) -> Result<bool, String> {
    let tolerance = reference::tolerance(a, b);
    let (lower, upper) = reference::separation(a, b, 0.02 * tolerance);
    let found = a.separation(b);
    let (value, gap) = (f64::from(found.value), reference::gap(a, b, wide(found.normal)));
    let tight = f64::from(found.upper - found.lower) <= 10.0 * tolerance;
    let witness = witness_error(a, b, &found);
    let holds = f64::from(found.lower) <= gap
        && f64::from(found.upper) >= lower
        && (lower - tolerance..=upper + tolerance).contains(&value)
        && (gap - value).abs() <= tolerance
        && (f64::from(b.separation(a).value) - value).abs() <= tolerance
        && witness <= 1.0;
    let sizes = (value - lower) / tolerance;
    if holds {
        Ok(tight)
    } else {
        Err(format!(
            "{sizes} tolerances from {lower}..{upper}, gap {gap}, points off by {witness}: {found:?}\n{a:?}\n{b:?}"
        ))
    }
}

fn check_family(family: Family) {
    let cases = std::env::var("STANDOFF_CASES").map_or(3 * 81, |cases| cases.parse().unwrap());
    let (mut tight, mut failures) = (0, Vec::new());
    for seed in 0..cases {
        let [(a, pose_a), (b, pose_b)] = case(family, seed);
        match check(&a.at(pose_a), &b.at(pose_b)) {
            Ok(is_tight) => tight += u64::from(is_tight),
            Err(why) => failures.push(format!("seed {seed}: {why}")),
        }
    }
    assert!(
        failures.is_empty(),
        "{} failures in {family:?}:\n{}",
        failures.len(),
        failures[..failures.len().min(3)].join("\n")
    );
    // A ring of equally deep directions needs more vertices than there is room for.
    assert!(
        tight * 100 >= cases * if matches!(family, Family::Concentric) { 80 } else { 95 },
        "{tight} of {cases} are tight"
    );
}

macro_rules! families {
    ($($name:ident: $family:ident,)*) => {$(
        #[test]
        fn $name() {
            check_family(Family::$family);
        }
    )*};
}

families! {
    random: Random,
    deep: Deep,
    grazing: Grazing,
    aligned: Aligned,
    almost_aligned: AlmostAligned,
    concentric: Concentric,
    thin: Thin,
    large_and_small: LargeAndSmall,
    tiny: Tiny,
    huge: Huge,
    far_from_the_origin: Far,
}

#[test]
fn bounds_hold_with_one_two_and_three_iterations() {
    let mut wider = 0;
    for (seed, family) in (0..900)
        .zip([Family::Random, Family::Grazing, Family::Deep, Family::Aligned].into_iter().cycle())
    {
        let [(a, pose_a), (b, pose_b)] = case(family, seed);
        let (a, b) = (a.at(pose_a), b.at(pose_b));
        let tolerance = reference::tolerance(&a, &b);
        let (lower, upper) = reference::separation(&a, &b, 0.02 * tolerance);
        for limit in 1..=3 {
            let mut solver = Solver::new().with_iteration_limit(limit);
            let found = solver.separation(&a, &b);
            assert!(
                f64::from(found.lower) <= upper && f64::from(found.upper) >= lower,
                "seed {seed}: {found:?}"
            );
            assert!(found.lower <= found.value && found.value <= found.upper);
            assert!(upper > 0.0 || solver.is_within(&a, &b, 0.0), "seed {seed}: a false clear");
            wider += usize::from(f64::from(found.upper - found.lower) > 10.0 * tolerance);
        }
    }
    assert!(wider > 900, "the limit must bite");
}

#[test]
fn the_margin_test_agrees_cold_and_warm() {
    let (mut within, mut solver) = (0, Solver::new());
    for seed in 0..2000 {
        let [(a, pose_a), (b, pose_b)] = case(Family::Random, seed);
        let (a, b, margin) = (a.at(pose_a), b.at(pose_b), Rng(seed).range(-0.3, 0.8));
        let value = a.separation(&b).value;
        for (margin, expected) in [(value + 1e-3, true), (value - 1e-3, false)] {
            assert_eq!(a.is_within(&b, margin), expected, "seed {seed}");
            assert_eq!(solver.is_within(&a, &b, margin), expected, "seed {seed}");
        }
        assert_near(solver.separation(&a, &b).value, value, 2e-4);
        within += usize::from(a.is_within(&b, margin));
    }
    assert_mixed(within, 2000);
}

#[test]
fn a_warm_start_proves_a_gap_in_one_iteration() {
    let plank = Shape::from(Solid::cuboid([5.0, 0.1, 1.0]).unwrap());
    let (a, b) = (plank.at(Pose::IDENTITY), plank.at(Pose::at([4.0, 0.5, 0.0]).unwrap()));
    let mut solver = Solver::new();
    assert!(solver.with_iteration_limit(1).is_within(&a, &b, 0.1));
    solver.separation(&a, &b);
    assert!(!solver.with_iteration_limit(1).is_within(&a, &b, 0.1));
}

#[test]
fn a_custom_shape_and_a_borrowed_hull_act_as_the_solid() {
    struct Cube;
    impl Support for Cube {
        fn support(&self, direction: Vec3) -> Vec3 {
            direction.to_array().map(f32::signum).into()
        }
    }
    let corners = shapes::box_mesh(Vec3::splat(1.0));
    let solid = Shape::from(Solid::cuboid([1.0; 3]).unwrap());
    let rng = &mut Rng(5);
    for twin in [Shape::Custom(&Cube), Hull::borrowed(corners.vertices(), &[]).unwrap().into()] {
        for kind in 0..200 {
            let (other, pose, place, ray) =
                (shapes::any(kind, rng), rng.pose(2.0), rng.pose(1.0), shapes::ray(4.0, 1.5, rng));
            assert_near(
                twin.at(place).separation(&other.at(pose)).value,
                solid.at(place).separation(&other.at(pose)).value,
                2e-4,
            );
            let (found, expected) = (twin.at(place).cast(&ray), solid.at(place).cast(&ray));
            assert_eq!(found.map(|hit| hit.inside), expected.map(|hit| hit.inside));
            assert_near(
                found.map_or(0.0, |hit| hit.distance),
                expected.map_or(0.0, |hit| hit.distance),
                1e-3,
            );
        }
    }
}

#[test]
fn support_points_and_boxes_are_tight() {
    let rng = &mut Rng(6);
    for kind in 0..900 {
        let (shape, pose, direction) =
            (shapes::convex(kind, rng.vector(0.2, 1.5), rng), rng.pose(5.0), rng.direction());
        let posed = shape.at(pose);
        let reach = |direction: Vec3| {
            reference::support(&posed, wide(direction).normalize()).dot(wide(direction))
        };
        assert_near(posed.support(direction * 7.0).unwrap().dot(direction), reach(direction), 1e-5);
        for axis in [Vec3::X, Vec3::Y, Vec3::Z] {
            for (side, direction) in [(posed.aabb().max(), axis), (posed.aabb().min(), -axis)] {
                assert!(
                    (0.0..2e-5).contains(&(f64::from(side.dot(direction)) - reach(direction))),
                    "{posed:?}"
                );
            }
        }
    }
}

#[test]
fn a_hull_holds_all_its_points_and_finds_the_farthest() {
    let rng = &mut Rng(7);
    let clouds: [fn(&mut Rng, usize) -> Vec3; 5] = [
        |rng, _| rng.direction(),
        |rng, _| rng.vector(-1.0, 1.0) * Vec3::new(1.0, 1e-5, 30.0),
        |rng, _| [(); 3].map(|()| rng.below(4) as f32).into(),
        |_, i| Vec3::new(((i / 2) as f32).cos(), (i % 2) as f32, ((i / 2) as f32).sin()),
        |rng, _| {
            Quat::new(1.0, 2.0, 3.0, 4.0)
                .unwrap()
                .rotate(rng.vector(-2.0, 2.0).max(Vec3::splat(-1.0)).min(Vec3::splat(1.0)))
        },
    ];
    for cloud in clouds {
        for count in [30, 300, 3000] {
            let points: Vec<_> = (0..count).map(|index| cloud(rng, index)).collect();
            let hull = Hull::new(&points).unwrap();
            assert_eq!(hull.triangles().len(), 2 * hull.vertices().len() - 4);
            assert!(Hull::borrowed(hull.vertices(), hull.triangles()).is_ok());
            let shape = Shape::from(hull);
            for round in 0..600 {
                let direction = if round % 2 == 0 {
                    rng.direction()
                } else {
                    [(); 3].map(|()| rng.below(3) as f32 - 1.0).into()
                };
                let Some(found) = shape.at(Pose::IDENTITY).support(direction) else { continue };
                assert_near(
                    found.dot(direction),
                    points.iter().map(|point| point.dot(direction)).fold(f32::MIN, f32::max),
                    1e-5,
                );
            }
        }
    }
    assert_eq!(
        Hull::new(&[Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::X + Vec3::Y]).unwrap_err(),
        standoff_core::Error::Degenerate
    );
}

#[test]
fn a_hull_keeps_corners_that_share_a_plane() {
    let rng = &mut Rng(9);
    for _ in 0..2000 {
        let points: Vec<_> = (0..4 + rng.below(8))
            .map(|_| Vec3::from([(); 3].map(|()| rng.below(3) as f32)))
            .collect();
        let Ok(hull) = Hull::new(&points) else { continue };
        assert!(
            points
                .iter()
                .all(|&point| reference::implicit(&hull.clone().into(), wide(point)) < 1e-9),
            "{points:?}"
        );
    }
}

#[test]
fn closest_points_lie_on_the_surface_and_see_the_hole() {
    let rng = &mut Rng(8);
    let mut inside = 0;
    for kind in 0..1800 {
        let (shape, pose) = (shapes::convex(kind, rng.vector(0.6, 1.5), rng), rng.pose(3.0));
        let point = pose.transform_point(rng.vector(-1.0, 1.0));
        let found = shape.at(pose).closest_point(point).unwrap();
        let implicit =
            |point: Vec3| reference::implicit(&shape, reference::local(pose, wide(point)));
        assert_near(implicit(found.point), 0.0, 3e-4);
        assert_near((point - found.point).length(), found.distance.abs(), 3e-4);
        assert!(implicit(point).abs() < 1e-4 || (implicit(point) < 0.0) == (found.distance < 0.0));
        // Nothing of the surface is nearer.
        for _ in 0..50 {
            let nearby = point + rng.direction() * (found.distance.abs() - 3e-4).max(0.0);
            assert_eq!(implicit(nearby) < 0.0, implicit(point) < 0.0, "{shape:?}");
        }
        inside += usize::from(found.distance < 0.0);
    }
    assert_mixed(inside, 1800);
}
