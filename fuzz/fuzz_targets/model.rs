//! Any words, with the checksum made right, are refused or can be queried.

#![no_main]

use libfuzzer_sys::fuzz_target;
use standoff_core::internal::baking::seal;
use standoff_core::robot::{Checker, Scope, Slot};
use standoff_core::{Mask, Pose, Ray, Shape, Solid};
use standoff_import::{ModelFile, SceneReader};

fuzz_target!(|bytes: &[u8]| {
    let mut words: Vec<_> =
        bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
    seal(&mut words);
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let Ok(file) = ModelFile::from_bytes(&bytes) else { return };
    if let Some(scene) = file.model().scene() {
        let ray = Ray::new([-9.0, 0.1, 0.2], [1.0, 0.0, 0.0], f32::INFINITY).unwrap();
        assert!(scene.cast(&ray, Mask::ALL).is_none_or(|hit| hit.distance >= 0.0));
        let ball = Shape::from(Solid::sphere(0.5).unwrap());
        let nearest = scene.nearest(&ball.at(Pose::IDENTITY), Mask::ALL);
        assert!(nearest.is_none_or(|nearest| nearest.result.lower <= nearest.result.upper));
        _ = SceneReader::new(".").copy_model(&file);
    }
    if let Some(robot) = file.model().robot() {
        let (mut storage, joints) =
            (vec![Slot::EMPTY; robot.slots_needed()], vec![0.3; robot.joint_count()]);
        let found =
            Checker::new(&robot, &mut storage).unwrap().clearance(&joints, &Scope::itself());
        assert!(
            !found.is_ok_and(|found| found.is_some_and(|found| found.separation.lower.is_nan()))
        );
        _ = file.posed_robot(&joints);
    }
});
