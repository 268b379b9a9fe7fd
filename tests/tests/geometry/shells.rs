//! What is inside a mesh of several shells, however each is wound.

use standoff_core::{Error, Mesh, Pose, Shape, Solid, Vec3};
use standoff_tests::shapes;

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
