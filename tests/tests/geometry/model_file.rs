//! A model file answers as what was baked does, and one that is damaged is refused.

use standoff_core::internal::baking::seal;
use standoff_core::model::Model;
use standoff_core::robot::{Checker, Scope, Slot};
use standoff_core::{Body, Error, Filter, Hull, Mask, Pose, Shape, Solid, Vec3};
use standoff_import::robot::RobotReader;
use standoff_import::{ModelFile, SceneFile, SceneReader};
use standoff_tests::{Rng, shapes};

use crate::{assert_mixed, assert_near};

fn named(bodies: impl Iterator<Item = Body<'static>>) -> SceneFile {
    let mut scene = SceneFile::new();
    for (index, body) in bodies.enumerate() {
        scene.add((index % 2 == 0).then(|| format!("körper {index}")).as_deref(), body).unwrap();
    }
    scene
}

fn every_kind(rng: &mut Rng) -> SceneFile {
    named(shapes::every_kind(3.0, rng).bodies().map(|(_, body)| body.clone()))
}

fn words_of(file: &ModelFile) -> Vec<u32> {
    bytemuck::cast_slice(file.bytes()).to_vec()
}

fn open(words: &[u32]) -> Result<Model<'_>, Error> {
    Model::open(bytemuck::cast_slice(words))
}

#[test]
fn a_baked_scene_answers_as_its_source_does() {
    let (rng, mut hits) = (&mut Rng(1), 0);
    for _ in 0..4 {
        let source = every_kind(rng);
        let file = source.bake().unwrap();
        let (world, baked) = (source.world(), file.model().scene().unwrap());
        let copy = SceneReader::new("").copy_model(&file).unwrap();
        assert_eq!(copy.bake().unwrap().bytes().len(), file.bytes().len());
        for (handle, body) in world.bodies() {
            assert_eq!(
                (baked.name(handle), copy.name(handle)),
                (source.name(handle), source.name(handle))
            );
            let volume = |body: &Body| body.shape().mass_properties(1.0).map(|mass| mass.volume);
            assert_eq!(volume(&baked.body(handle).unwrap()), volume(body));
        }
        for _ in 0..100 {
            let (ray, mask) = (shapes::ray(5.0, 3.0, rng), Mask::from_bits(rng.below(8) as u32));
            let expected = world.cast(&ray, mask);
            assert_eq!(
                (baked.cast(&ray, mask), copy.world().cast(&ray, mask)),
                (expected, expected)
            );
            hits += usize::from(expected.is_some());

            let probe = shapes::any(rng.below(shapes::KINDS), rng);
            let probe = probe.at(rng.pose(5.0));
            let (found, expected) = (
                baked.nearest(&probe, mask).unwrap().result,
                world.nearest(&probe, mask).unwrap().result,
            );
            assert!(found.lower <= expected.upper && expected.lower <= found.upper);
            if expected.lower > 0.0 {
                assert_near(found.value, expected.value, 2e-4);
            }
        }
    }
    assert_mixed(hits, 400);
}

#[test]
fn a_mesh_takes_at_most_36_bytes_a_triangle_and_is_stored_once() {
    let mesh = shapes::blob(20, Vec3::splat(1.0), 0.2).into_solid().unwrap();
    let bytes = |count: usize| {
        let body = |index| {
            Body::new(mesh.clone().scaled([1.0 + index as f32; 3]).unwrap(), Pose::IDENTITY)
        };
        named((0..count).map(body)).bake().unwrap().bytes().len()
    };
    let (empty, one_body) = (bytes(0), bytes(3) - bytes(2));
    assert!(one_body < 200 && bytes(1) - empty - one_body <= 36 * mesh.triangles().len());
}

#[test]
fn hulls_of_any_size_keep_their_faces() {
    let rng = &mut Rng(2);
    for count in [4, 17, 100, 2000] {
        let round: Vec<_> =
            (0..count).map(|_| rng.direction() * Vec3::new(1.0, 0.01, 30.0)).collect();
        let on_rim = |index: usize| {
            let (sin, cos) = (std::f32::consts::TAU * (index / 2) as f32 / count as f32).sin_cos();
            Vec3::new(cos + 5.0, sin, (index % 2) as f32)
        };
        for points in [round, (0..2 * count).map(on_rim).collect()] {
            let hull = Hull::new(&points).unwrap();
            let file = named([Body::new(hull.clone(), Pose::IDENTITY)].into_iter()).bake().unwrap();
            let (_, body) = file.model().scene().unwrap().bodies().next().unwrap();
            assert!(
                matches!(body.shape(), Shape::Hull(baked) if baked.triangles() == hull.triangles()),
                "{count}"
            );
        }
    }
}

#[test]
fn a_damaged_cut_or_newer_file_is_refused() {
    let words = words_of(&every_kind(&mut Rng(3)).bake().unwrap());
    let bytes: &[u8] = bytemuck::cast_slice(&words);
    for end in (0..100).chain((100..bytes.len()).step_by(97)) {
        assert!(Model::open(&bytes[..end]).is_err());
    }
    for place in (0..40).chain((40..words.len()).step_by(41)) {
        let mut changed = words.clone();
        changed[place] ^= 1 << (place % 32);
        assert!(open(&changed).is_err(), "word {place}");
    }
    let mut changed = words.clone();
    changed[2] = 3;
    assert_eq!(open(&changed).err(), Some(Error::NewerModel { version: 3 }));
    assert_eq!(Model::open(b"solid cube").err(), Some(Error::NotAModel));

    let mut shifted = vec![0u32; words.len() + 1];
    bytemuck::cast_slice_mut(&mut shifted)[1..][..bytes.len()].copy_from_slice(bytes);
    assert_eq!(Model::open(&bytemuck::cast_slice(&shifted)[1..]).err(), Some(Error::Misaligned));
    assert_eq!(open(&[&words[..], &[!0; 9]].concat()).unwrap().bytes(), bytes);
}

/// A copy with one word changed and the checksum made right.
fn forged(words: &[u32], rng: &mut Rng) -> Vec<u32> {
    let mut forged = words.to_vec();
    let word = &mut forged[rng.below(words.len())];
    *word = match rng.below(5) {
        0 => *word ^ 1 << rng.below(32),
        1 => word.wrapping_add(1),
        2 => word.wrapping_sub(1 << (16 * rng.below(2))),
        3 => (f32::from_bits(*word) * rng.range(0.0, 2.0)).to_bits(),
        _ => words[rng.below(words.len())],
    };
    seal(&mut forged);
    forged
}

/// Points that a shape must hold, going by its own vertices and not by any tree, box or table.
fn own_points(shape: &Shape, pose: Pose) -> Vec<Vec3> {
    let local = match shape {
        Shape::Hull(hull) => hull.vertices().to_vec(),
        Shape::Mesh(mesh) => {
            (0..).map_while(|index| mesh.triangle(index)).map(|it| it.corners()[0]).collect()
        }
        Shape::Cloud(cloud) => cloud.points().to_vec(),
        Shape::BakedCompound(compound) => {
            compound.parts().flat_map(|part| own_points(part.shape(), part.pose())).collect()
        }
        _ => vec![Vec3::ZERO],
    };
    local.into_iter().map(|point| pose.position() + pose.rotation().rotate(point)).collect()
}

#[test]
fn a_forged_scene_is_refused_or_hides_nothing() {
    let rng = &mut Rng(4);
    let (cube, hull) =
        (shapes::box_mesh(Vec3::splat(1.0)), (0..24).map(|_| rng.direction()).collect::<Vec<_>>());
    let parts = vec![
        standoff_core::Part::new(cube.clone(), rng.pose(1.0)),
        standoff_core::Part::new(shapes::cloud(rng), rng.pose(1.0)),
    ];
    let kinds: [Shape; 3] = [
        Hull::new(&hull).unwrap().into(),
        cube.into_solid().unwrap().into(),
        standoff_core::Compound::new(parts).unwrap().into(),
    ];
    let words = words_of(
        &named(kinds.into_iter().map(|shape| Body::new(shape, rng.pose(4.0)))).bake().unwrap(),
    );
    let (ball, mut opened) = (Shape::from(Solid::sphere(1e-3).unwrap()), 0);
    for _ in 0..3000 {
        let forged = forged(&words, rng);
        let Ok(Some(scene)) = open(&forged).map(|model| model.scene()) else { continue };
        opened += 1;
        scene.cast(&shapes::ray(5.0, 3.0, rng), Mask::ALL);
        for (_, body) in scene.bodies() {
            let filter =
                body.environment().into_iter().fold(Filter::default(), Filter::in_environment);
            for point in own_points(body.shape(), body.pose()).into_iter().step_by(3) {
                let nearest = scene.nearest(&ball.at(Pose::at(point).unwrap()), filter);
                assert!(nearest.unwrap().result.lower <= 0.0);
            }
        }
    }
    assert_mixed(opened, 3000);
}

#[test]
fn a_forged_robot_is_refused_or_answers() {
    let model = RobotReader::new()
        .read(concat!(env!("CARGO_MANIFEST_DIR"), "/../samples/arm.urdf"))
        .unwrap();
    let (words, rng, mut opened) = (words_of(model.model_file()), &mut Rng(5), 0);
    for _ in 0..2000 {
        let forged = forged(&words, rng);
        let Ok(Some(robot)) = open(&forged).map(|model| model.robot()) else { continue };
        opened += 1;
        let mut storage = vec![Slot::EMPTY; robot.slots_needed()];
        let joints = vec![0.3; robot.joint_count()];
        let found =
            Checker::new(&robot, &mut storage).unwrap().clearance(&joints, &Scope::itself());
        assert!(
            !found.is_ok_and(|found| found.is_some_and(|found| found.separation.lower.is_nan()))
        );
    }
    assert_mixed(opened, 2000);
}
