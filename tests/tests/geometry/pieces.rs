//! Clouds, scaled meshes, compounds with trees, points, and budgets of work.

use standoff_core::{
    Budget, Cloud, Compound, Error, Mesh, Node, Part, Pose, Shape, Solid, Solver, Vec3,
};
use standoff_tests::reference::{self, wide};
use standoff_tests::{Rng, shapes};

use crate::{assert_mixed, assert_near};

/// Two shapes that should be the same give the same separations, closest points, rays and sweeps.
fn assert_alike(found: &Shape, expected: &Shape, rng: &mut Rng) -> usize {
    let (pose, mut hits) = (rng.pose(0.5), 0);
    let (found, expected) = (found.at(pose), expected.at(pose));
    for round in 0..10 {
        let other = shapes::any(rng.below(shapes::KINDS), rng);
        let other = other.at(rng.pose(3.0));
        let (new, old) = (found.separation(&other), expected.separation(&other));
        assert!(new.lower <= old.upper && old.lower <= new.upper, "{new:?} {old:?}");
        if old.lower > 0.0 {
            assert_near(new.value, old.value, 2e-4);
            let motion = (pose.position() - other.pose().position()) * 2.0;
            let [new, old] = [found, expected]
                .map(|shape| other.sweep(motion, &shape).unwrap().map_or(-1.0, |hit| hit.distance));
            assert_near(new, old, 0.02);
        }
        let point = rng.vector(-2.0, 2.0);
        let [new, old] = [found, expected].map(|shape| shape.closest_point(point).unwrap());
        assert_near(new.distance, old.distance, 1e-5);
        assert!(new.normal.dot(old.normal) > 0.99, "{round} {new:?} {old:?}");
        let ray = shapes::ray(3.0, 1.0, rng);
        let [new, old] = [found, expected].map(|shape| shape.cast(&ray));
        assert_eq!(
            new.map(|hit| (hit.inside, hit.triangle)),
            old.map(|hit| (hit.inside, hit.triangle))
        );
        if let Some((new, old)) = new.zip(old) {
            assert_near(new.distance, old.distance, 1e-4);
            assert!(new.normal.dot(old.normal) > 0.999);
            hits += 1;
        }
    }
    hits
}

#[test]
fn a_cloud_is_its_balls() {
    let rng = &mut Rng(1);
    let hits = (0..40).map(|_| {
        let cloud = shapes::cloud(rng);
        let ball = |&point: &Vec3| {
            Part::new(Solid::sphere(cloud.radius()).unwrap(), Pose::at(point).unwrap())
        };
        let balls: Vec<_> = cloud.points().iter().map(ball).collect();
        assert_alike(&cloud.clone().into(), &Compound::borrowed(&balls).unwrap().into(), rng)
    });
    assert_mixed(hits.sum(), 400);
}

#[test]
fn a_cloud_takes_any_points_in_the_storage_that_it_asks_for() {
    let layouts: [fn(f32) -> Vec3; 3] =
        [|_| Vec3::X, |i| Vec3::X * 1.3f32.powf(i), |i| Vec3::new(i % 2.0, i % 7.0, 0.0)];
    for (layout, count) in
        layouts.into_iter().flat_map(|layout| [0, 1, 8, 9, 64, 256].map(|count| (layout, count)))
    {
        let mut points: Vec<_> = (0..count).map(|index| layout(index as f32)).collect();
        let nearest =
            points.iter().map(|&point| (point + Vec3::Y).length()).fold(f32::MAX, f32::min);
        let mut storage = vec![Node::EMPTY; Cloud::nodes_needed(count)];
        assert!(
            size_of_val(&points[..]) + size_of_val(&storage[..]) + size_of::<Cloud>() < 8 << 10
        );
        let cloud = Shape::from(Cloud::borrowed(&mut points, 0.0, &mut storage).unwrap());
        assert_near(
            cloud.at(Pose::IDENTITY).closest_point(-Vec3::Y).unwrap().distance,
            nearest,
            1e-5,
        );
    }
    let mut storage = [Node::EMPTY];
    assert_eq!(
        Cloud::borrowed(&mut [Vec3::splat(f32::NAN)], 0.0, &mut storage).err(),
        Some(Error::NotFinite)
    );
    assert_eq!(
        Cloud::borrowed(&mut [Vec3::X; 9], 0.0, &mut storage).err(),
        Some(Error::StorageTooSmall { needed: 5 })
    );
}

#[test]
fn a_scaled_mesh_is_the_mesh_of_its_scaled_vertices() {
    let rng = &mut Rng(2);
    let hits = (0..40).map(|round| {
        let (mesh, scale) = (shapes::blob(5, Vec3::splat(0.8), 0.2), shapes::scale(rng));
        let vertices = mesh.vertices().iter().map(|&vertex| vertex * scale).collect();
        let mut copy = Mesh::new(vertices, mesh.triangles().to_vec()).unwrap();
        let mut shared = mesh.clone().scaled(scale).unwrap();
        assert!(std::ptr::eq(shared.vertices(), mesh.vertices()));
        if round % 2 == 0 {
            (copy, shared) = (copy.into_solid().unwrap(), shared.into_solid().unwrap());
        }
        let (copy, shared) = (Shape::from(copy), Shape::from(shared));
        let [new, old] = [&shared, &copy].map(|shape| shape.mass_properties(1.0).unwrap());
        assert_near(new.volume, old.volume, 1e-5);
        assert_near(new.inertia[0][0], old.inertia[0][0], 1e-4);
        assert_alike(&shared, &copy, rng)
    });
    assert_mixed(hits.sum(), 400);
    assert_eq!(
        shapes::box_mesh(Vec3::splat(1.0)).scaled([1.0, 0.0, 1.0]).err(),
        Some(Error::BadScale)
    );
}

#[test]
fn a_compounds_tree_changes_no_answer_and_hits_name_the_part() {
    let rng = &mut Rng(3);
    let small = |kind| Part::new(shapes::convex(kind, rng.vector(0.05, 0.3), rng), rng.pose(1.0));
    let parts: Vec<_> = (0..60).map(small).collect();
    let tree = Shape::from(Compound::new(parts.clone()).unwrap());
    let plain = Shape::from(Compound::borrowed(&parts).unwrap());
    assert_mixed((0..20).map(|_| assert_alike(&tree, &plain, rng)).sum(), 200);
    for _ in 0..200 {
        let ray = shapes::ray(3.0, 1.0, rng);
        let alone = |index: usize| parts[index].shape().at(parts[index].pose());
        if let Some(hit) = tree.at(Pose::IDENTITY).cast(&ray) {
            assert_near(
                alone(hit.part.unwrap().index()).cast(&ray).unwrap().distance,
                hit.distance,
                1e-4,
            );
        }
        let near = tree.at(Pose::IDENTITY).closest_point(ray.origin()).unwrap();
        assert_near(
            alone(near.part.unwrap().index()).closest_point(ray.origin()).unwrap().distance,
            near.distance,
            1e-4,
        );
    }
}

#[test]
fn the_closest_point_of_a_mesh_is_on_the_triangle_that_it_names() {
    let rng = &mut Rng(4);
    for mesh in [shapes::soup(50, 0.3, rng), shapes::blob(8, Vec3::new(1.0, 0.01, 0.5), 0.2)] {
        let shape = Shape::from(mesh.clone());
        for point in (0..300).map(|_| rng.vector(-1.5, 1.5)) {
            let distance = |index| {
                let corners = mesh.triangle(index).unwrap().corners().map(wide);
                reference::closest_on_triangle(corners, wide(point)).distance(wide(point))
            };
            let least = (0..mesh.triangles().len() as u32).map(distance).fold(f64::MAX, f64::min);
            let found = shape.at(Pose::IDENTITY).closest_point(point).unwrap();
            assert_near(found.distance, least, 2e-6);
            assert_near(distance(found.triangle.unwrap()), least, 2e-6);
            assert_near((found.point - point).length(), least, 2e-6);
        }
    }
}

#[test]
fn a_query_that_runs_out_of_work_never_proves_too_much() {
    let rng = &mut Rng(5);
    let world = shapes::every_kind(1.5, rng);
    let (mut cut_short, mut cases) = (0, 0);
    for ((_, a), (_, b)) in world.bodies().flat_map(|a| world.bodies().map(move |b| (a, b))) {
        let (a, b) = (a.posed(), b.posed());
        let full = a.separation(&b);
        for units in [0, 5_000, 20_000, 100_000, 1_000_000] {
            let solver = || Solver::new().with_budget(Budget::new(units));
            let found = solver().separation(&a, &b);
            assert!(
                found.lower <= full.upper && full.lower <= found.upper,
                "{units} {found:?} {full:?}"
            );
            assert!(solver().is_within(&a, &b, full.upper.max(0.0)));
            (cut_short, cases) =
                (cut_short + usize::from(found.lower < full.lower - 1e-3), cases + 1);
        }
    }
    assert_mixed(cut_short, cases);
}

/// Returns whether they are apart.
fn assert_nearest_triangles(meshes: [Mesh; 2], poses: [Pose; 2]) -> bool {
    let [of_a, of_b] = meshes.each_ref().map(|mesh| {
        (0..).map_while(|index| mesh.triangle(index)).map(|it| it.corners()).collect::<Vec<_>>()
    });
    let each = of_a.iter().flat_map(|a| of_b.iter().map(move |b| [a, b])).map(|corners| {
        let [a, b] = corners.map(|at| Shape::from(standoff_core::Hull::borrowed(at, &[]).unwrap()));
        a.at(poses[0]).separation(&b.at(poses[1])).value
    });
    let (least, [a, b]) = (each.fold(f32::MAX, f32::min), meshes.map(Shape::from));
    let found = a.at(poses[0]).separation(&b.at(poses[1]));
    assert!(
        (found.value - least).abs() < 1e-4 && found.lower <= least + 1e-6,
        "{found:?} against {least}"
    );
    least > 0.0
}

#[test]
fn two_meshes_are_as_far_apart_as_their_nearest_triangles() {
    let (rng, mut apart) = (&mut Rng(9), 0);
    for round in 0..200 {
        let meshes = [0, 1].map(|side| {
            let mesh = match (round >> side) % 2 {
                0 => shapes::soup(12, 0.5, rng),
                _ => shapes::blob(4, rng.vector(0.2, 1.0), 0.3),
            };
            mesh.scaled(shapes::scale(rng)).unwrap()
        });
        apart += usize::from(assert_nearest_triangles(meshes, [rng.pose(3.0), rng.pose(3.0)]));
    }
    assert!((100..195).contains(&apart), "{apart}");
}

#[test]
fn so_are_two_tubes_of_long_thin_triangles() {
    const SIDES: u32 = 40;
    let (rng, mut apart) = (&mut Rng(10), 0);
    for round in 0..60 {
        // Every third pair is one within the other, where their hulls say nothing.
        let is_nested = round % 3 == 0;
        let slant = if round % 2 == 0 { Pose::IDENTITY } else { rng.pose(0.0) };
        let meshes = [0.2, 0.1].map(|radius| {
            let vertices = (0..2 * SIDES).map(|corner| {
                let (sin, cos) =
                    (std::f32::consts::TAU * (corner / 2) as f32 / SIDES as f32).sin_cos();
                slant.transform_point(Vec3::new(
                    (corner % 2) as f32 - 0.5,
                    radius * cos,
                    radius * sin,
                ))
            });
            let triangles =
                (0..2 * SIDES).map(|first| [0, 1, 2].map(|step| (first + step) % (2 * SIDES)));
            let mesh = Mesh::new(vertices.collect(), triangles.collect()).unwrap();
            if is_nested { mesh } else { mesh.scaled(shapes::scale(rng)).unwrap() }
        });
        let first = rng.pose(0.3);
        let second = if is_nested {
            first * Pose::at(rng.vector(-0.08, 0.08)).unwrap()
        } else {
            rng.pose(0.3)
        };
        apart += usize::from(assert_nearest_triangles(meshes, [first, second]));
    }
    assert!((15..50).contains(&apart), "{apart}");
}
