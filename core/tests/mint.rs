//! The feature `mint`.

use standoff_core::{Error, Pose, Quat, Vec3};

#[test]
fn vectors_and_points_go_both_ways() {
    let ours = Vec3::new(1.0, -2.0, 3.0);
    let vector = mint::Vector3 { x: 1.0, y: -2.0, z: 3.0 };
    let point = mint::Point3 { x: 1.0, y: -2.0, z: 3.0 };
    assert_eq!((Vec3::from(vector), Vec3::from(point)), (ours, ours));
    assert_eq!((vector, point), (ours.into(), ours.into()));
    assert_eq!(Pose::at(point), Pose::at(ours));
}

#[test]
fn a_quaternion_keeps_its_scalar_apart_and_is_normalised() {
    let half_turn = mint::Quaternion { v: [0.0, 0.0, 2.0].into(), s: 0.0 };
    assert_eq!(Quat::try_from(half_turn).unwrap().rotate(Vec3::X), -Vec3::X);

    let ours = Quat::new(1.0, 2.0, 3.0, 4.0).unwrap();
    let theirs = mint::Quaternion::from(ours);
    assert_eq!([theirs.v.x, theirs.v.y, theirs.v.z, theirs.s], ours.to_array());
    assert_eq!(Quat::try_from(theirs), Ok(ours));
}

#[test]
fn what_is_not_geometry_is_refused() {
    let quat = |s| Quat::try_from(mint::Quaternion { v: [0.0; 3].into(), s });
    assert_eq!(quat(0.0), Err(Error::ZeroRotation));
    assert_eq!(quat(f32::NAN), Err(Error::NotFinite));
    assert_eq!(Pose::at(mint::Vector3::from([f32::INFINITY; 3])), Err(Error::NotFinite));
}
