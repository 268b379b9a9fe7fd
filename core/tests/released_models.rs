//! Model files and baked source of a release keep opening.
//!
//! `data/scene_v1.standoff` was baked from `data/scene_v1.json`, and the two `arm` files from
//! `samples/arm.urdf`. Once their version is released, they are never baked again.

use standoff_core::model::{Aligned, Model};
use standoff_core::robot::{Checker, Scope, Slot};
use standoff_core::{Mask, Ray};

mod arm {
    include!("data/arm_v2.rs");
}

static SCENE: &Aligned<[u8]> = &Aligned(*include_bytes!("data/scene_v1.standoff"));
static ARM: &Aligned<[u8]> = &Aligned(*include_bytes!("data/arm_v1.standoff"));

#[test]
fn a_scene_of_version_1_has_every_body() {
    let scene = Model::open(&SCENE.0).unwrap().scene().unwrap();
    let tops = [
        (Some("floor"), 0.0),
        (Some("hull"), 2.0),
        (Some("mesh"), 3.0),
        (Some("cloud"), 4.0),
        (None, 4.5),
    ];
    for (index, (name, top)) in tops.into_iter().enumerate() {
        let ray = Ray::new([3.0 * index as f32, 0.0, 9.0], [0.0, 0.0, -1.0], 20.0).unwrap();
        let hit = scene.cast(&ray, Mask::ALL).unwrap();
        assert_eq!((hit.body.index(), scene.name(hit.body)), (index, name));
        assert!((hit.point.z - top).abs() < 1e-5);
    }
}

#[test]
fn a_robot_of_version_1_and_its_source_give_the_same_clearance() {
    let [opened, compiled] =
        [Model::open(&ARM.0).unwrap().robot().unwrap(), arm::ROBOT].map(|robot| {
            let mut storage = [Slot::EMPTY; arm::SLOTS];
            let mut checker = Checker::new(&robot, &mut storage).unwrap();
            checker.clearance(&[0.3; arm::JOINTS], &Scope::itself()).unwrap().unwrap()
        });
    assert_eq!(opened, compiled);
    assert!((opened.separation.value - 0.1087).abs() < 1e-4, "{opened:?}");
}
