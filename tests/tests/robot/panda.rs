//! The Franka Panda against its reference clearances.

use standoff_core::robot::Scope;
use standoff_import::robot::{RobotModel, RobotReader};
use standoff_tests::{Rng, data};

use crate::{random_pose, with_checker};

mod baked {
    include!("../../../firmware-example/panda/model.rs");
}

fn panda(reader: RobotReader, urdf: &str) -> RobotModel {
    let folder = data::path("example-robot-data/robots/panda_description");
    reader.with_srdf(folder.join("srdf/panda.srdf")).read(folder.join("urdf").join(urdf)).unwrap()
}

#[test]
#[ignore = "needs STANDOFF_DATA"]
fn clearance_is_never_above_the_reference_and_whole_hulls_are_near_it() {
    let new = RobotReader::new;
    let readers = [
        (new(), 2e-4),
        (new().exact(), 2e-4),
        (new().with_flash(8000), 0.02),
        (new().with_max_vertices(24), 0.08),
    ];
    for (reader, allowed) in readers {
        let model = panda(reader, "panda.urdf");
        with_checker(&model.robot(), |checker| {
            for row in data::csv_cases("panda-clearance.csv") {
                let (joints, expected): (Vec<_>, _) =
                    (row[..8].iter().map(|value| value.unwrap() as f32).collect(), row[8].unwrap());
                let found = f64::from(
                    checker.clearance(&joints, &Scope::itself()).unwrap().unwrap().separation.lower,
                );
                assert!(
                    found <= expected + 1e-5 && (expected == 0.0 || found >= expected - allowed),
                    "{found} against {expected}"
                );
            }
        });
    }
}

#[test]
#[ignore = "needs STANDOFF_DATA"]
fn the_wrong_wrist_pairs_are_suspect_and_the_primitives_read() {
    let model = panda(RobotReader::new(), "panda.urdf");
    let often = model.left_out().iter().filter(|pair| pair.is_suspect() && pair.touching > 0.01);
    assert!(
        often
            .map(|pair| pair.links.join("+"))
            .eq(["panda_link5+panda_link7", "panda_link5+panda_hand"])
    );
    assert_eq!(
        [model, panda(RobotReader::new(), "panda_collision.urdf")]
            .map(|model| model.robot().pairs().count()),
        [20, 20]
    );
}

#[test]
#[ignore = "needs STANDOFF_DATA"]
fn the_baked_model_gives_the_bits_of_the_one_that_is_read() {
    let model = panda(
        RobotReader::new()
            .enabling("panda_link5", "panda_hand")
            .enabling("panda_link5", "panda_link7"),
        "panda.urdf",
    );
    let rng = &mut Rng(1);
    for _ in 0..300 {
        let joints = random_pose(&baked::ROBOT, rng);
        let [read, baked] = [model.robot(), baked::ROBOT].map(|robot| {
            with_checker(&robot, |checker| checker.clearance(&joints, &Scope::itself()))
        });
        assert_eq!(read, baked);
    }
}
