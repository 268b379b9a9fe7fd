//! Concave meshes as trees of pieces, against brute force in f64.

use glam::DVec3;
use standoff_core::internal::baking::{link_parts, seal};
use standoff_core::internal::hull_trees::{self, Draft};
use standoff_core::model::Model;
use standoff_core::robot::{Robot, Scope};
use standoff_core::{Budget, Pose, Quat, Shape, Solid, Solver, Vec3};
use standoff_import::robot::{RobotModel, RobotReader};
use standoff_tests::reference::{closest_on_triangle, wide};
use standoff_tests::{Rng, shapes};

use crate::reading::{mesh_link, obj};
use crate::{joint, link, random_pose, urdf, with_checker};

type Data = (Vec<Vec3>, Vec<[u32; 3]>);

/// The surface of some cubes of a grid, 2 cm a side, that are picked by `is_filled`.
fn cubes(side: i32, is_filled: impl Fn([i32; 3]) -> bool) -> Data {
    let filled = |at: [i32; 3]| at.iter().all(|c| (0..side).contains(c)) && is_filled(at);
    let (mut vertices, mut triangles) = (Vec::new(), Vec::new());
    let all =
        (0..side.pow(3)).map(|index| [index % side, index / side % side, index / side / side]);
    for at in all.filter(|&at| filled(at)) {
        for (axis, up) in (0..6).map(|face| (face / 2, face as i32 % 2)) {
            let shifted = |by: [i32; 3]| std::array::from_fn(|i| at[i] + by[(i + 3 - axis) % 3]);
            if !filled(shifted([2 * up - 1, 0, 0])) {
                let first = vertices.len() as u32;
                let corner =
                    |[u, v]: [i32; 2]| Vec3::from(shifted([up, u, v]).map(|c| 0.02 * c as f32));
                vertices.extend([[0, 0], [1, 0], [1, 1], [0, 1]].map(corner));
                let halves = if up == 1 { [[0, 1, 2], [0, 2, 3]] } else { [[0, 2, 1], [0, 3, 2]] };
                triangles.extend(halves.map(|half| half.map(|corner| first + corner)));
            }
        }
    }
    (vertices, triangles)
}

/// A thick block with a shut cavity, a hole right through it and a slot, so that cells have corners
/// deep inside it.
fn block() -> Data {
    cubes(9, |[x, y, z]| {
        !(x == 2 && y == 2
            || x == 6 && z > 3
            || (2..4).contains(&x) && (5..8).contains(&y) && (1..4).contains(&z))
    })
}

fn turned((vertices, triangles): Data, rotation: Quat) -> Data {
    (
        vertices.into_iter().map(|vertex| Pose::from(rotation).transform_point(vertex)).collect(),
        triangles,
    )
}

fn read(reader: RobotReader, data: &Data, text: &str) -> RobotModel {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("part.obj"), obj(data)).unwrap();
    let mirrored = data.0.iter().map(|&vertex| vertex * Vec3::new(1.0, -1.0, 1.0)).collect();
    let twin = (mirrored, data.1.iter().rev().map(|&[a, b, c]| [c, b, a]).collect());
    std::fs::write(folder.path().join("twin.obj"), obj(&twin)).unwrap();
    reader.read_str(text, folder.path()).unwrap()
}

/// The first link's only shape, as the model file has it, and its pose.
fn first_shape<'r>(robot: &Robot<'r>) -> (Shape<'r>, Pose) {
    let part = link_parts(robot, robot.links().next().unwrap().0).unwrap().remove(0);
    (part.shape().clone(), part.pose())
}

/// The distance from the triangles, and zero where they wind around the point.
fn true_distance((vertices, triangles): &Data, point: DVec3) -> f64 {
    let (mut least, mut angle) = (f64::MAX, 0.0);
    for triangle in triangles {
        let corners = triangle.map(|corner| wide(vertices[corner as usize]));
        least = least.min(closest_on_triangle(corners, point).distance(point));
        let [a, b, c] = corners.map(|corner| (corner - point).normalize());
        angle += 2.0 * a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a));
    }
    if angle.abs() > 0.9 * 4.0 * std::f64::consts::PI { 0.0 } else { least }
}

/// The most by which the fit is nearer to some points than the mesh is. It is never farther.
fn worst_loss(model: &RobotModel, data: &Data, rng: &mut Rng) -> f64 {
    let robot = model.model_file().robot().unwrap();
    let (shape, pose) = first_shape(&robot);
    let fitted =
        |point: Vec3| f64::from(shape.at(pose).closest_point(point).unwrap().distance.max(0.0));
    assert!(data.0.iter().all(|&vertex| fitted(vertex) < 1e-6));
    let (mut worst, mut inside) = (0f64, 0);
    for _ in 0..600 {
        let [a, b] = [(); 2].map(|()| data.0[rng.below(data.0.len())]);
        let point = a + (b - a) * rng.range(-0.2, 1.2) + rng.vector(-0.002, 0.002);
        let (truth, fitted) = (true_distance(data, wide(point)), fitted(point));
        assert!(fitted <= truth + 1e-6, "{fitted} against {truth} at {point:?}");
        (worst, inside) = (worst.max(truth - fitted), inside + usize::from(truth == 0.0));
    }
    assert!((150..560).contains(&inside), "{inside}");
    worst
}

#[test]
fn pieces_hold_a_solid_and_close_in_as_flash_grows() {
    let rng = &mut Rng(1);
    // A stray sheet leaves the mesh open, and the shell beside it must still be filled.
    let mut with_sheet = shapes::blob_data(16, Vec3::new(0.1, 0.06, 0.08), 0.3);
    with_sheet.1.push([0, 1, 2].map(|corner| with_sheet.0.len() as u32 + corner));
    with_sheet.0.extend([Vec3::X, Vec3::Y, Vec3::X + Vec3::Y].map(|corner| corner * 0.2));
    // Flat faces can be followed exactly, and bumps only roughly.
    for (data, closest) in
        [(block(), 1e-4), (turned(block(), rng.rotation()), 1e-4), (with_sheet, 0.006)]
    {
        let losses = [800, 3000, 24_000].map(|flash| {
            let model =
                read(RobotReader::new().with_flash(flash), &data, &mesh_link("part.obj", "1 1 1"));
            assert!(model.baked_bytes() <= flash);
            worst_loss(&model, &data, rng)
        });
        assert!(losses[0] > 0.008 && losses[2] < closest, "{losses:?}");
    }
}

#[test]
fn no_piece_stands_farther_than_the_tolerance_even_in_a_cavity() {
    let rng = &mut Rng(2);
    for data in
        [turned(block(), rng.rotation()), shapes::blob_data(16, Vec3::new(0.1, 0.06, 0.08), 0.3)]
    {
        let losses = [0.008, 0.001].map(|tolerance| {
            let model = read(
                RobotReader::new().with_tolerance(tolerance),
                &data,
                &mesh_link("part.obj", "1 1 1"),
            );
            assert!(model.fits()[0].added_distance <= tolerance);
            worst_loss(&model, &data, rng)
        });
        assert!(losses[0] <= 0.008 && losses[1] <= 0.001, "{losses:?}");
    }
}

#[test]
fn mirror_images_share_one_fit() {
    let (rng, fine) = (&mut Rng(3), RobotReader::new().with_tolerance(0.002));
    let data = turned(block(), rng.rotation());
    let mesh = |file: &str, scale: &str| {
        format!(r#"<geometry><mesh filename="{file}" scale="{scale}"/></geometry>"#)
    };
    let alone = read(fine.clone(), &data, &mesh_link("part.obj", "1 1 1")).baked_bytes();
    let elements = [
        link("first", &mesh("part.obj", "-1 1 1")),
        link("second", &mesh("twin.obj", "1 1 -1")),
        joint("j", "fixed", ["first", "second"], ""),
    ];
    let both = read(fine.clone(), &data, &urdf(&elements));
    assert!(alone > 2000 && both.baked_bytes() < alone + 200);
    let scaled =
        |factors: [f32; 3]| data.0.iter().map(|&vertex| vertex * Vec3::from(factors)).collect();
    assert!(worst_loss(&both, &(scaled([-1.0, 1.0, 1.0]), data.1.clone()), rng) <= 0.002);

    // Here the link that is tested has the twin, and the fit is made from the other link's file.
    let scene = both.scene(&[]).unwrap();
    let (_, second) = scene.world().bodies().nth(1).unwrap();
    let vertices: Vec<Vec3> = scaled([1.0, -1.0, -1.0]);
    assert!(
        vertices
            .iter()
            .all(|&vertex| second.posed().closest_point(vertex).unwrap().distance < 1e-6)
    );
}

/// Two blocks, one of which turns and slides around the other.
fn two_blocks(reader: RobotReader) -> RobotModel {
    let mesh = r#"<geometry><mesh filename="part.obj"/></geometry>"#;
    let elements = [
        link("a", mesh),
        r#"<link name="between"/>"#.into(),
        link("b", mesh),
        joint("turn", "revolute", ["a", "between"], r#"<axis xyz="1 2 3"/>"#),
        joint("roll", "revolute", ["between", "b"], r#"<origin xyz="0.13 0 0.1"/>"#),
    ];
    read(reader, &cubes(6, |[x, y, z]| x == 0 || z == 0 && y % 2 == 0), &urdf(&elements))
}

#[test]
fn a_fitted_robot_is_never_clearer_than_the_exact_one_and_counts_its_refusals() {
    let exact = two_blocks(RobotReader::new().exact());
    assert_eq!(exact.refusals(0.0).unwrap().refused, 0);
    let shares = [RobotReader::new().with_max_vertices(8), RobotReader::new()].map(|reader| {
        let (model, rng) = (two_blocks(reader), &mut Rng(4));
        let (mut free, mut refused) = (0, 0);
        for _ in 0..1000 {
            let joints = random_pose(&exact.robot(), rng);
            let [truth, fitted, stored] =
                [exact.robot(), model.robot(), model.model_file().robot().unwrap()].map(|robot| {
                    with_checker(&robot, |checker| checker.clearance(&joints, &Scope::itself()))
                        .unwrap()
                        .unwrap()
                        .separation
                });
            assert!(fitted == stored && fitted.lower <= truth.upper.max(0.0));
            let first = with_checker(&model.robot(), |checker| {
                checker.first_within(&joints, 0.0, &Scope::itself())
            });
            assert!(fitted.value.abs() < 1e-4 || first.unwrap().is_some() == (fitted.value < 0.0));
            free += usize::from(truth.lower > 0.0);
            refused += usize::from(truth.lower > 0.0 && fitted.lower <= 0.0);
        }
        let (told, share) = (model.refusals(0.0).unwrap(), refused as f64 / free as f64);
        assert!((300..950).contains(&free), "{free}");
        assert!((told.refused as f64 / told.free as f64 - share).abs() < 0.05, "{told:?} {share}");
        share
    });
    assert!(shares[0] > 0.08 && shares[1] < 0.005, "{shares:?}");
}

#[test]
fn covers_and_budgets_never_hide_a_piece() {
    let rng = &mut Rng(5);
    let model = read(
        RobotReader::new(),
        &shapes::blob_data(16, Vec3::splat(0.1), 0.3),
        &mesh_link("part.obj", "1 -1 1"),
    );
    let robot = model.robot();
    let (shape, _) = first_shape(&robot);
    let Shape::HullTree(tree) = &shape else { panic!("{shape:?}") };
    let pieces = hull_trees::pieces(tree);
    let mut cut_short = 0;
    for _ in 0..100 {
        let other = Shape::from(Solid::cuboid(rng.vector(0.005, 0.05).into()).unwrap());
        let (posed, other) = (shape.at(rng.pose(0.01)), other.at(rng.pose(0.2)));
        let each = pieces.iter().map(|(vertices, radius)| {
            let core = Shape::from(standoff_core::Hull::borrowed(vertices, &[]).unwrap());
            core.at(posed.pose()).separation(&other).value - radius
        });
        let (least, found) = (each.fold(f32::MAX, f32::min), posed.separation(&other));
        assert!((found.value - least).abs() < 2e-5, "{found:?} against {least}");
        let limited = Solver::new()
            .with_budget(Budget::new(rng.below(200_000) as u32))
            .separation(&posed, &other);
        assert!(limited.lower <= least + 1e-6);
        cut_short += usize::from(limited.lower < least - 1e-3);
    }
    assert!((20..90).contains(&cut_short), "{cut_short}");
}

#[test]
fn a_forged_tree_is_refused_or_hides_none_of_its_pieces() {
    let (model, rng) = (two_blocks(RobotReader::new().with_flash(2500)), &mut Rng(6));
    let ball = Shape::from(Solid::sphere(1e-4).unwrap());
    let mut opened = 0;
    for _ in 0..3000 {
        let mut words: Vec<u32> = bytemuck::cast_slice(model.model_file().bytes()).to_vec();
        let place = rng.below(words.len());
        words[place] =
            [words[place] ^ 1 << rng.below(32), words[rng.below(words.len())], 0][rng.below(3)];
        seal(&mut words);
        let Ok(Some(robot)) = Model::open(bytemuck::cast_slice(&words)).map(|model| model.robot())
        else {
            continue;
        };
        for part in robot.links().flat_map(|(link, _)| link_parts(&robot, link).unwrap()) {
            let Shape::HullTree(tree) = part.shape() else { continue };
            for vertex in hull_trees::pieces(tree).into_iter().flat_map(|piece| piece.0) {
                assert!(
                    part.shape()
                        .at(Pose::IDENTITY)
                        .is_within(&ball.at(Pose::at(vertex).unwrap()), 0.0)
                );
            }
        }
        opened += 1;
    }
    assert!((600..2400).contains(&opened), "{opened}");
}

#[test]
fn a_cover_that_is_too_small_is_not_stored() {
    let bakes = |radius: f32| {
        let draft =
            |is_piece, x: i16, radius| Draft { is_piece, vertices: vec![[x, 0, 0]], radius };
        let tree = hull_trees::build(
            &[draft(false, 0, radius), draft(true, -100, 0.1), draft(true, 100, 0.1)],
            0.01,
        );
        let mut scene = standoff_import::SceneFile::new();
        scene.add(None, standoff_core::Body::new(tree.unwrap(), Pose::IDENTITY)).unwrap();
        scene.bake().is_ok()
    };
    assert!(bakes(1.101) && !bakes(1.099));
}

#[test]
fn a_tolerance_is_reached_around_a_mesh_with_a_hole() {
    let (vertices, mut triangles) = turned(block(), Rng(7).rotation());
    triangles.drain(..40);
    let data = (vertices, triangles);
    let model =
        read(RobotReader::new().with_tolerance(0.002), &data, &mesh_link("part.obj", "1 1 1"));
    let (robot, rng) = (model.robot(), &mut Rng(8));
    let (shape, pose) = first_shape(&robot);
    for _ in 0..200 {
        let point = rng.direction() * 0.4;
        let fitted = f64::from(shape.at(pose).closest_point(point).unwrap().distance);
        assert!((-1e-6..0.002).contains(&(true_distance(&data, wide(point)) - fitted)));
    }
}
