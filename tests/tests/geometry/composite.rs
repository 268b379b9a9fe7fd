//! Separation of meshes and compounds.

use standoff_core::{Compound, Error, Hull, Mesh, Part, Pose, Shape, Solid, Vec3};
use standoff_tests::Rng;
use standoff_tests::reference::{self, wide};
use standoff_tests::shapes;

use crate::{assert_mixed, assert_near};

/// Every triangle and part as a convex shape of its own.
fn pieces<'s>(
    shape: &'s Shape,
    pose: Pose,
    corners: &mut Vec<([Vec3; 3], Pose)>,
    convex: &mut Vec<(Shape<'s>, Pose)>,
) {
    match shape {
        Shape::Compound(compound) => compound
            .parts()
            .iter()
            .for_each(|part| pieces(part.shape(), pose * part.pose(), corners, convex)),
        Shape::Mesh(mesh) => {
            corners.extend((0..).map_while(|index| Some((mesh.triangle(index)?.corners(), pose))))
        }
        _ => convex.push((shape.clone(), pose)),
    }
}

#[test]
fn the_separation_is_the_least_over_all_pieces() {
    let rng = &mut Rng(1);
    let mut overlapping = 0;
    for round in 0..108 {
        let both =
            [9 + round % 3, round / 3 % 12].map(|kind| (shapes::any(kind, rng), rng.pose(1.7)));
        let (mut corners, mut convex) = ([vec![], vec![]], [vec![], vec![]]);
        (0..2).for_each(|side| {
            pieces(&both[side].0, both[side].1, &mut corners[side], &mut convex[side])
        });
        for (convex, corners) in convex.iter_mut().zip(&corners) {
            convex.extend(
                corners
                    .iter()
                    .map(|(corners, pose)| (Hull::borrowed(corners, &[]).unwrap().into(), *pose)),
            );
        }
        let each = convex[0]
            .iter()
            .flat_map(|a| convex[1].iter().map(|b| a.0.at(a.1).separation(&b.0.at(b.1)).value));
        let expected = each.fold(f32::MAX, f32::min);
        let (a, b) = (both[0].0.at(both[0].1), both[1].0.at(both[1].1));
        for found in [a.separation(&b), b.separation(&a)] {
            assert_near(found.value, expected, 1e-4);
            assert!(
                found.lower <= found.value
                    && found.value <= found.upper
                    && found.lower > found.value - 1e-3
            );
        }
        assert!(a.is_within(&b, expected + 1e-3) && !a.is_within(&b, expected - 1e-3));
        overlapping += usize::from(expected < 0.0);
    }
    assert_mixed(overlapping, 108);
}

#[test]
fn a_ball_against_a_mesh_matches_the_nearest_triangle_in_f64() {
    let rng = &mut Rng(2);
    let mesh = shapes::soup(300, 0.2, rng);
    let (shape, ball) = (Shape::from(mesh.clone()), Shape::from(Solid::sphere(0.1).unwrap()));
    for _ in 0..300 {
        let (pose, center) = (rng.pose(1.0), rng.vector(-2.0, 2.0));
        let local = reference::local(pose, wide(center));
        let distances = (0..300).map(|index| {
            reference::closest_on_triangle(mesh.triangle(index).unwrap().corners().map(wide), local)
                .distance(local)
        });
        let expected = distances.fold(f64::MAX, f64::min) - f64::from(0.1f32);
        let found = shape.at(pose).separation(&ball.at(Pose::at(center).unwrap()));
        assert_near(found.value, expected, 1e-5);
        assert!((f64::from(found.lower)..=f64::from(found.upper)).contains(&expected));
    }
}

#[test]
fn only_a_solid_mesh_overlaps_what_is_inside() {
    let room = shapes::box_mesh(Vec3::splat(4.0));
    let (hollow, filled) = (Shape::from(room.clone()), Shape::from(room.into_solid().unwrap()));
    let (hollow, filled, place) =
        (hollow.at(Pose::IDENTITY), filled.at(Pose::IDENTITY), Pose::at([1.0, 0.0, 0.0]).unwrap());
    let ball = Shape::from(Solid::sphere(0.5).unwrap());
    assert_near(hollow.separation(&ball.at(place)).value, 2.5, 1e-5);
    let found = filled.separation(&ball.at(place));
    assert_near(found.value, -3.5, 1e-5);
    assert!(found.lower <= -3.5 && (-3.5..0.0).contains(&found.upper) && found.normal == Vec3::X);
    assert_near(filled.closest_point([1.0, 0.0, 0.0]).unwrap().distance, -3.0, 1e-5);

    // The first bit of this mesh is outside, and the second inside.
    let bits = [20.0, 0.0]
        .into_iter()
        .flat_map(|x| [Vec3::ZERO, Vec3::Y, Vec3::Z].map(|corner| corner + Vec3::X * x));
    let bits = Shape::from(Mesh::new(bits.collect(), vec![[0, 1, 2], [3, 4, 5]]).unwrap());
    let compound = Shape::from(
        Compound::new(vec![
            Part::new(ball.clone(), Pose::at([20.0, 0.0, 0.0]).unwrap()),
            Part::new(ball, Pose::IDENTITY),
        ])
        .unwrap(),
    );
    for shape in [bits, compound] {
        assert!(
            filled.is_within(&shape.at(place), 0.0)
                && shape.at(place).separation(&filled).upper < 0.0
        );
        assert!(!hollow.is_within(&shape.at(place), 0.0));
    }
}

#[test]
fn closedness_is_judged_by_positions() {
    let cube = shapes::box_mesh(Vec3::splat(1.0));
    let loose: Vec<_> = (0..12).flat_map(|index| cube.triangle(index).unwrap().corners()).collect();
    let mut triangles: Vec<_> = (0..12).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
    let mesh = |triangles: &[[u32; 3]]| Mesh::new(loose.clone(), triangles.to_vec()).unwrap();
    assert!(mesh(&triangles).into_solid().is_ok());
    assert_eq!(mesh(&triangles[1..]).into_solid().unwrap_err(), Error::OpenMesh);
    assert_eq!(Shape::from(mesh(&triangles[1..])).mass_properties(1.0), Err(Error::OpenMesh));

    triangles[3].reverse();
    let mixed = Shape::from(mesh(&triangles).into_solid().unwrap());
    assert_eq!(mixed.mass_properties(1.0), Err(Error::MixedWinding));
    assert_near(mixed.at(Pose::IDENTITY).closest_point(Vec3::ZERO).unwrap().distance, -1.0, 1e-6);
}
