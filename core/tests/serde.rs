//! The feature `serde`. Stored values must keep opening, so the forms here never change.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use standoff_core::{
    Aabb, Capsule, Error, Interval, Layers, Mask, Obb, Pose, Quat, Ray, Segment, Solid, Sphere,
    Triangle, Vec3,
};

#[track_caller]
fn comes_back<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T) {
    let text = serde_json::to_string(&value).unwrap();
    assert_eq!(serde_json::from_str::<T>(&text).unwrap(), value, "{text}");
}

#[track_caller]
fn stored<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T, form: Value) {
    assert_eq!(serde_json::to_value(&value).unwrap(), form);
    comes_back(value);
}

#[track_caller]
fn refused<T: DeserializeOwned + Debug>(form: Value, cause: impl ToString) {
    let error = serde_json::from_value::<T>(form).unwrap_err().to_string();
    assert!(error.contains(&cause.to_string()), "{error}");
}

#[test]
fn every_type_has_its_form() -> Result<(), Error> {
    let (o, p, x) = ([0.0; 3], [1.0, 2.0, 3.0], [1.0, 0.0, 0.0]);
    stored(Vec3::from(p), json!(p));
    stored(Pose::at(p)?, json!({"position": p, "rotation": [0.0, 0.0, 0.0, 1.0]}));
    stored(Interval::new(1.0, 2.0)?, json!({"min": 1.0, "max": 2.0}));
    stored(Aabb::new(o, p)?, json!({"min": o, "max": p}));
    stored(Sphere::new(p, 0.5)?, json!({"center": p, "radius": 0.5}));
    stored(Segment::new(o, p)?, json!({"start": o, "end": p}));
    stored(Capsule::new(o, p, 0.5)?, json!({"segment": {"start": o, "end": p}, "radius": 0.5}));
    stored(
        Obb::from_pose(Pose::IDENTITY, p)?,
        json!({"center": o, "axes": [x, [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]], "half_extents": p}),
    );
    stored(Triangle::new(o, p, x)?, json!({"corners": [o, p, x]}));
    stored(
        Ray::new(p, x, 9.0)?.with_near(1.0)?,
        json!({"origin": p, "direction": x, "near": 1.0, "reach": 9.0}),
    );
    stored(Layers::from_bits(5), json!(5));
    stored(Mask::from_bits(6), json!(6));

    let round = json!({"radius": 1.0, "half_height": 2.0});
    stored(Solid::sphere(1.0)?, json!({"sphere": {"radius": 1.0}}));
    stored(Solid::capsule(1.0, 2.0)?, json!({"capsule": round}));
    stored(Solid::cylinder(1.0, 2.0)?, json!({"cylinder": round}));
    stored(Solid::cone(1.0, 2.0)?, json!({"cone": round}));
    stored(Solid::cuboid(p)?, json!({"box": {"half_extents": p}}));
    stored(Solid::ellipsoid(p)?, json!({"ellipsoid": {"radii": p}}));
    stored(
        Solid::wedge(1.0, 2.0, 3.0)?,
        json!({"wedge": {"width": 1.0, "height": 2.0, "depth": 3.0}}),
    );
    stored(Solid::torus(2.0, 1.0)?, json!({"torus": {"major_radius": 2.0, "minor_radius": 1.0}}));
    Ok(())
}

#[test]
fn normalised_values_come_back_bit_for_bit() -> Result<(), Error> {
    for step in 1..20_000 {
        let [x, y, z, w] = [1.0, 2.3, 3.7, 5.1].map(|rate| (rate * step as f32).sin());
        let pose = Pose::new([x, y, z], Quat::new(x, y, z, w)?)?;
        comes_back(pose);
        comes_back(pose * pose);
        comes_back(Ray::new([w; 3], [x, y, z], f32::INFINITY)?);
        comes_back(Obb::from_pose(pose, [1.0; 3])?);
    }
    Ok(())
}

#[test]
fn what_a_constructor_refuses_is_not_read() {
    let (o, x, huge) = ([0, 0, 0], [1, 0, 0], [1e39, 0.0, 0.0]);
    refused::<Quat>(json!([0, 0, 0, 0]), Error::ZeroRotation);
    refused::<Pose>(json!({"position": huge, "rotation": [0, 0, 0, 1]}), Error::NotFinite);
    refused::<Interval>(json!({"min": 1, "max": 0}), Error::NegativeSize);
    refused::<Aabb>(json!({"min": x, "max": o}), Error::NegativeSize);
    refused::<Sphere>(json!({"center": o, "radius": -1}), Error::NegativeSize);
    refused::<Segment>(json!({"start": o, "end": huge}), Error::NotFinite);
    refused::<Capsule>(
        json!({"segment": {"start": o, "end": x}, "radius": -1}),
        Error::NegativeSize,
    );
    refused::<Obb>(json!({"center": o, "axes": [x, x, x], "half_extents": x}), Error::SkewAxes);
    refused::<Triangle>(json!({"corners": [o, x, huge]}), Error::NotFinite);
    refused::<Ray>(
        json!({"origin": o, "direction": o, "near": 0, "reach": 1}),
        Error::ZeroDirection,
    );
    refused::<Ray>(
        json!({"origin": o, "direction": x, "near": 2, "reach": 1}),
        Error::NegativeSize,
    );
    refused::<Solid>(json!({"sphere": {"radius": 0}}), Error::Degenerate);
    refused::<Solid>(json!({"torus": {"major_radius": 1, "minor_radius": 2}}), Error::NoHole);
}

#[test]
fn an_unknown_key_is_named() {
    refused::<Sphere>(json!({"center": [0, 0, 0], "radius": 1, "margin": 1}), "`margin`");
    refused::<Solid>(json!({"sphere": {"radius": 1, "margin": 1}}), "`margin`");
}
