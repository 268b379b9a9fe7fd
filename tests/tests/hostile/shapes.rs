//! Building one shape, and queries of one or two.

use standoff_core::{Aabb, Compound, Hull, Mesh, Node, Pose, Shape, Solid, Solver, Support, Vec3};

use crate::numbers::{cases, no_nan};
use crate::probe::Probe;

#[test]
fn separations_keep_their_promises() {
    cases(20_000, |it| it.probe().check_separation(&it.probe()));
}

#[test]
fn shapes_in_one_place_are_never_apart() {
    cases(10_000, |it| {
        let a = it.probe();
        a.check_separation(&a);
        a.check_separation(&it.probe_at(a.pose.position()));
    });
}

#[test]
fn a_stale_cache_or_a_bad_margin_proves_no_gap() {
    let mut solver = Solver::new();
    cases(5000, |it| {
        let (a, far) = (it.probe(), it.probe());
        let b = it.probe_at(a.pose.position());
        solver.separation(&a.posed(), &far.posed());
        assert!(solver.is_within(&a.posed(), &b.posed(), it.number().abs()), "{a:?} {b:?}");
        assert!(
            [f32::NAN, f32::INFINITY].map(|margin| a.posed().is_within(&far.posed(), margin))
                == [true; 2]
        );
    });
}

fn assert_box_holds(probe: &Probe) {
    let aabb = probe.posed().aabb();
    assert_eq!(Aabb::new(aabb.min(), aabb.max()), Ok(aabb), "{probe:?}");
    for point in probe.held(Vec3::ZERO) {
        let point = Vec3::from(point.as_vec3().to_array());
        assert!(!point.is_finite() || aabb.closest_point(point) == point, "{aabb:?} {probe:?}");
    }
}

#[test]
fn boxes_hold_their_shapes() {
    cases(20_000, |it| assert_box_holds(&it.probe()));
}

#[test]
fn no_answer_about_one_shape_is_nan() {
    cases(20_000, |it| {
        let (probe, point, ray) = (it.probe(), it.vector(), it.ray());
        let posed = probe.posed();
        no_nan(posed.support(point), (&probe, point));
        assert_eq!(no_nan(posed.closest_point(point), (&probe, point)).is_ok(), point.is_finite());
        let hit = no_nan(posed.cast(&ray), (&probe, ray));
        assert_eq!(hit.is_some(), posed.any_hit(&ray), "{probe:?} {ray:?}");
        assert!(hit.is_none_or(|hit| (ray.near()..=ray.reach()).contains(&hit.distance)));
    });
}

#[test]
fn a_mass_is_positive_and_finite_or_refused() {
    cases(20_000, |it| {
        let (probe, density) = (it.probe(), it.number());
        if let Ok(found) = no_nan(probe.shape.mass_properties(density), (&probe, density)) {
            assert!(
                found.mass > 0.0 && !format!("{found:?}").contains("inf"),
                "{found:?} {probe:?}"
            );
        }
        no_nan(probe.shape.at_center_of_mass(probe.pose).ok(), &probe);
        if let Shape::Solid(solid) = probe.shape {
            no_nan((solid.volume(), solid.center_of_mass(), solid.bounding_radius()), solid);
            no_nan(solid.principal_inertia(density).ok(), (solid, density));
        }
    });
}

#[test]
fn a_sweep_does_not_pass_through_a_shape() {
    let mut apart = 0;
    cases(20_000, |it| {
        let (moving, fixed) = (it.probe_at(Vec3::ZERO), it.probe());
        let (a, b) = (moving.posed(), fixed.posed());
        no_nan(a.sweep(it.vector(), &b).ok(), (&moving, &fixed));
        // Half-way along, the two local origins meet. A shape that starts in contact may pass.
        let (motion, start) = (fixed.pose.position() * 2.0, a.separation(&b));
        let Ok(impact) = no_nan(a.sweep(motion, &b), (&moving, &fixed)) else { return };
        if start.lower > 0.01 * motion.length() {
            apart += 1;
            let stopped = impact.is_some_and(|impact| impact.fraction <= 0.5001);
            assert!(stopped, "{impact:?} {start:?}\n{moving:?}\n{fixed:?}");
        }
    });
    assert!(apart > 2000, "{apart}");
}

#[test]
fn hulls_and_meshes_of_any_points_hold_them() {
    let mut hulls = 0;
    cases(4000, |it| {
        let count = it.rng.below(24);
        let mut points = it.points(count);
        points.extend_from_within(..count / 3);
        points.extend((it.rng.below(8) == 0).then(|| it.vector()));
        let triangles: Vec<_> =
            (0..count).map(|_| [(); 3].map(|()| it.rng.below(points.len()) as u32)).collect();
        let hull = Hull::new(&points);
        hulls += usize::from(hull.is_ok());
        let nodes = &mut vec![Node::EMPTY; Node::needed(count)];
        let shapes = [
            hull.map(Shape::from),
            Hull::borrowed(&points, &[]).map(Shape::from),
            Hull::borrowed(&points, &triangles).map(Shape::from),
            Mesh::borrowed(&points, &triangles, nodes).map(Shape::from),
        ];
        let speck = Shape::from(Solid::sphere(1e-45).unwrap());
        for shape in shapes.iter().flatten() {
            let posed = shape.at(Pose::IDENTITY);
            no_nan((posed.cast(&it.ray()), posed.aabb(), shape.mass_properties(1.0).ok()), shape);
            for &corner in triangles.iter().flatten().take(6) {
                let at = speck.at(Pose::at(points[corner as usize]).unwrap());
                assert!(posed.is_within(&at, 0.0), "{at:?} {shape:?}");
            }
        }
    });
    assert!(hulls > 1000, "{hulls}");
}

#[test]
fn an_empty_mesh_is_near_nothing() {
    assert!(Compound::new(Vec::new()).is_err() && Hull::borrowed(&[], &[]).is_err());
    let empty = Shape::from(Mesh::new(Vec::new(), Vec::new()).unwrap());
    cases(500, |it| {
        let (empty, other) = (empty.at(it.pose()), it.probe());
        assert!(no_nan(empty.separation(&other.posed()), &other).lower > 0.0);
        assert!(empty.cast(&it.ray()).is_none() && empty.support(Vec3::X).is_none());
        assert_eq!(other.posed().sweep(it.point(), &empty).ok().flatten(), None);
    });
}

struct Broken(f32);

impl Support for Broken {
    fn support(&self, direction: Vec3) -> Vec3 {
        direction * self.0
    }
}

#[test]
fn a_support_point_that_is_not_finite_proves_no_gap() {
    for broken in [Broken(f32::NAN), Broken(f32::INFINITY)] {
        let shape = Shape::Custom(&broken);
        cases(1000, |it| {
            let (posed, other) = (shape.at(it.pose()), it.probe());
            let found = no_nan(posed.separation(&other.posed()), &other);
            assert!(
                found.lower <= 0.0 && other.posed().is_within(&posed, 0.0),
                "{found:?} {other:?}"
            );
            let ray = it.ray();
            no_nan(
                (posed.aabb(), posed.cast(&ray), posed.sweep(it.point(), &other.posed()).ok()),
                &other,
            );
        });
    }
}

fn probe(kind: usize, half: [f32; 3], position: [f32; 3], rotation: [f32; 4]) -> Probe {
    let pose = Pose::new(position, rotation.try_into().unwrap()).unwrap();
    Probe::new(kind, half.into(), pose).unwrap()
}

const UPRIGHT: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

#[test]
fn a_gap_that_vanishes_beside_a_huge_shape_is_not_overstated() {
    let ring = probe(7, [5e19, 1e-45, 0.0], [0.0; 3], UPRIGHT);
    ring.check_separation(&probe(3, [1e-45; 3], [0.0, 2.134313e-21, 0.0], UPRIGHT));
}

#[test]
fn a_sweep_does_not_jump_a_shape_thinner_than_rounding() {
    let sliver = probe(10, [5e-21, 1e-30, 1e-30], [0.0; 3], UPRIGHT);
    let speck = probe(0, [1e-38; 3], [3.705812e-21, -5e-21, -0.5], UPRIGHT);
    let impact = sliver.posed().sweep(speck.pose.position() * 2.0, &speck.posed()).unwrap();
    assert!(impact.is_some_and(|impact| (impact.distance - 0.5).abs() < 1e-5), "{impact:?}");
}

#[test]
fn a_far_position_does_not_hide_the_rounding_of_parts() {
    let turn = [0.26848146, -0.396144, -0.69962215, 0.53058136];
    assert_box_holds(&probe(12, [7.958205e-11, 5e-43, 1e-45], [0.0, 1e38, 0.0], turn));
}
