//! What is inside a mesh of several shells, however each is wound.

use standoff_core::{Error, Mesh, Pose, Shape, Solid, Vec3};
use standoff_tests::{Rng, shapes};

use crate::assert_near;

/// Cubes on the X axis, each given as its centre, its half-width, and whether it is inside out.
fn cubes(cubes: &[(f32, f32, bool)]) -> Mesh<'static> {
    let (mut vertices, mut triangles) = (Vec::new(), Vec::new());
    for &(center, half, reversed) in cubes {
        let (cube, first) = (shapes::box_mesh(Vec3::splat(half)), vertices.len() as u32);
        vertices.extend(cube.vertices().iter().map(|&vertex| vertex + Vec3::X * center));
        let wound = |&[a, b, c]: &[u32; 3]| if reversed { [a, c, b] } else { [a, b, c] };
        triangles.extend(
            cube.triangles().iter().map(wound).map(|corners| corners.map(|index| first + index)),
        );
    }
    Mesh::new(vertices, triangles).unwrap()
}

#[track_caller]
fn assert_filled(mesh: Mesh, inside: &[f32], outside: &[f32], volume: f32) {
    let (solid, ball) =
        (Shape::from(mesh.into_solid().unwrap()), Shape::from(Solid::sphere(0.01).unwrap()));
    let lower = |&x: &f32| {
        solid.at(Pose::IDENTITY).separation(&ball.at(Pose::at([x, 0.02, 0.03]).unwrap())).lower
    };
    assert!(inside.iter().map(lower).all(|lower| lower < 0.0));
    assert!(outside.iter().map(lower).all(|lower| lower > 0.0));
    assert_near(solid.mass_properties(1.0).unwrap().volume, volume, 1e-3);
}

#[test]
fn inside_means_inside_any_shell() {
    assert_filled(cubes(&[(0.0, 1.0, false), (1.5, 1.0, true)]), &[0.0, 0.75, 2.0], &[3.0], 16.0);
    assert_filled(cubes(&[(0.0, 1.0, false), (5.0, 0.5, true)]), &[0.0, 5.0], &[3.0], 9.0);
    assert_filled(cubes(&[(0.0, 1.0, false), (0.0, 1.0, true)]), &[0.0], &[3.0], 8.0);
}

#[test]
fn a_shell_in_another_and_wound_against_it_is_a_cavity() {
    for reversed in [false, true] {
        assert_filled(cubes(&[(0.0, 2.0, reversed), (0.0, 1.0, !reversed)]), &[1.5], &[0.0], 56.0);
        let island = cubes(&[(0.0, 2.0, reversed), (0.0, 1.0, !reversed), (0.0, 0.5, reversed)]);
        assert_filled(island, &[1.5, 0.0], &[0.75], 57.0);
    }
}

#[test]
fn a_doubled_sheet_is_not_closed() {
    let corners = vec![Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::splat(1.0)];
    let sheet = Mesh::new(corners, vec![[0, 1, 2], [1, 3, 2], [0, 2, 1], [1, 2, 3]]).unwrap();
    assert_eq!(sheet.into_solid().err(), Some(Error::OpenMesh));
}

#[test]
fn normals_on_a_surface_point_out_of_it() {
    let corners = vec![Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z];
    let tetrahedron = Mesh::new(corners, vec![[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]).unwrap();
    let solid = Shape::from(tetrahedron.into_solid().unwrap());
    assert_eq!(solid.at(Pose::IDENTITY).closest_point([0.05, 0.05, 0.0]).unwrap().normal, -Vec3::Z);

    let vertices =
        [-4.0, 0.0, 4.0].iter().flat_map(|&x| [-4.0, 4.0].map(|z| Vec3::new(x, 0.0, z))).collect();
    let floor =
        Shape::from(Mesh::new(vertices, vec![[0, 1, 3], [0, 3, 2], [2, 3, 5], [2, 5, 4]]).unwrap());
    let cube = Shape::from(Solid::cuboid([0.5; 3]).unwrap());
    let landing = cube
        .at(Pose::at([-1.5, 1.5, 0.0]).unwrap())
        .sweep([2.0, -2.0, 0.0], &floor.at(Pose::IDENTITY));
    assert!(landing.unwrap().unwrap().normal.y.abs() > 0.9999);
}

#[test]
fn triangles_may_be_repeated() {
    let (rng, parts) = (&mut Rng(3), cubes(&[(0.0, 1.0, false), (5.0, 0.5, false)]));
    for _ in 0..200 {
        let mut triangles = parts.triangles().to_vec();
        for _ in 0..=rng.below(4) {
            let [a, b, c] = triangles[rng.below(triangles.len())];
            triangles.push(if rng.below(2) == 0 { [a, b, c] } else { [c, b, a] });
        }
        let mesh = Mesh::new(parts.vertices().into(), triangles).unwrap();
        assert_filled(mesh, &[0.0, 5.0], &[3.0], 9.0);
    }
}

/// Boxes on a grid of whole numbers abut, overlap and share corners. The depth of a point is then its
/// distance from the nearest cell that is in none.
#[test]
fn depth_in_parts_that_abut_or_overlap_is_to_the_outside() {
    let (rng, mut buried) = (&mut Rng(5), 0);
    for round in 0..150 {
        let corner = |rng: &mut Rng| Vec3::from([0; 3].map(|_| rng.below(3) as f32));
        let boxes = Vec::from_iter((0..2 + round % 4).map(|_| corner(rng)));
        let boxes =
            Vec::from_iter(boxes.iter().map(|&low| (low, low + corner(rng) + Vec3::splat(1.0))));
        // The turn goes into the vertices, so that faces abut only to within rounding.
        let turn = if round % 2 == 0 { Pose::IDENTITY } else { rng.pose(1.0) };
        let (mut vertices, mut triangles) = (Vec::new(), Vec::new());
        for &(low, high) in &boxes {
            let (part, first) = (shapes::box_mesh((high - low) * 0.5), vertices.len() as u32);
            vertices.extend(
                part.vertices().iter().map(|&at| turn.transform_point(at + (low + high) * 0.5)),
            );
            triangles.extend(part.triangles().iter().map(|face| face.map(|index| first + index)));
        }
        let solid = Shape::from(Mesh::new(vertices, triangles).unwrap().into_solid().unwrap());
        let depth_in =
            |at: Vec3, &(low, high): &(Vec3, Vec3)| -(low - at).max(at - high).max_element();
        let cells =
            (0..343).map(|i| Vec3::from([i % 7, i / 7 % 7, i / 49].map(|at| at as f32 - 0.5)));
        let empty =
            Vec::from_iter(cells.filter(|&at| boxes.iter().all(|it| depth_in(at, it) < 0.0)));
        for point in (0..60).map(|_| rng.vector(0.5, 4.0)) {
            let deepest = boxes.iter().map(|it| depth_in(point, it)).fold(0.0, f32::max);
            if deepest > 0.0 {
                let to_cell =
                    |&at: &Vec3| ((at - point).abs() - Vec3::splat(0.5)).max(Vec3::ZERO).length();
                let right = empty.iter().map(to_cell).fold(f32::MAX, f32::min);
                let found = solid.at(Pose::IDENTITY).closest_point(turn.transform_point(point));
                let found = found.unwrap().distance;
                assert!(
                    (found + right).abs() < 1e-3,
                    "{found} for {right} at {point:?} in {boxes:?}, {round}"
                );
                buried += usize::from(right > deepest + 0.01);
            }
        }
    }
    assert!(buried > 200, "{buried}");
}

#[test]
fn a_ball_centred_on_a_face_is_pushed_outward() {
    let (rng, ball) = (&mut Rng(9), Shape::from(Solid::sphere(0.1).unwrap()));
    let solid = Shape::from(cubes(&[(0.0, 1.0, false)]).into_solid().unwrap());
    for round in 0..300 {
        let pose = if round % 2 == 0 { Pose::IDENTITY } else { rng.pose(2.0) };
        let out = [Vec3::X, Vec3::Y, Vec3::Z][round % 3] * [1.0, -1.0][rng.below(2)];
        let at = rng.vector(-0.8, 0.8) * (Vec3::splat(1.0) - out.abs()) + out;
        let found = solid.at(pose).separation(&ball.at(pose * Pose::at(at).unwrap()));
        assert!(found.normal.dot(pose.rotation().rotate(out)) > 0.999, "{found:?}");
        assert!(found.lower <= -0.1 && -0.1 <= found.upper && found.value > -0.1001, "{found:?}");
    }
}
