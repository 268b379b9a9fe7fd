//! Any text is refused, or is a robot that can be baked and checked.

#![no_main]

use libfuzzer_sys::fuzz_target;
use standoff_core::robot::{Checker, Scope, Slot};
use standoff_import::robot::RobotReader;

fuzz_target!(|urdf: &str| {
    // A mesh would let the fuzzer open any file on the machine.
    if urdf.contains("mesh") {
        return;
    }
    let Ok(model) = RobotReader::new().read_str(urdf, ".") else { return };
    assert!(model.bake().contains("pub static ROBOT"));

    let (robot, scope) = (model.robot(), Scope::itself());
    let mut storage = vec![Slot::EMPTY; robot.slots_needed()];
    let mut checker = Checker::new(&robot, &mut storage).unwrap();
    let joints = vec![0.5; robot.joint_count()];
    if let Ok(Some(nearest)) = checker.clearance(&joints, &scope) {
        let found = nearest.separation;
        assert!(found.lower <= found.value && found.value <= found.upper, "{found:?}");
        let clear = checker.first_within(&joints, 0.0, &scope) == Ok(None);
        assert!(!clear || found.upper > 0.0, "{found:?}");
    }
});
