//! Mass properties and validation.

use glam::{DMat3, DVec3};
use standoff_core::{Compound, Error, Part, Pose, Shape, Solid, Vec3};
use standoff_tests::Rng;
use standoff_tests::reference::{self, wide};
use standoff_tests::shapes::{self, CONVEX_KINDS};

use crate::assert_near;

/// Volume, centre of mass and inertia at unit density, summed over evenly spread points.
fn integrate(parts: &[Part]) -> (f64, DVec3, DMat3) {
    const POINTS: u32 = 300_000;
    // Roberts's additive sequence, from the root of x⁴ = x + 1.
    let stride = DVec3::from([1, 2, 3].map(|power| 1.220_744_084_605_759_5_f64.powi(-power)));
    let mut samples = Vec::new();
    for part in parts {
        let aabb = part.shape().at(Pose::IDENTITY).aabb();
        let (low, size) = (wide(aabb.min()), wide(aabb.max() - aabb.min()));
        let points = (0..POINTS).map(|index| low + size * (stride * f64::from(index)).fract());
        let inside = points.filter(|&point| reference::implicit(part.shape(), point) < 0.0);
        let weight = size.element_product() / f64::from(POINTS);
        samples.extend(inside.map(|point| {
            (reference::rotation(part.pose()) * point + wide(part.pose().position()), weight)
        }));
    }
    let volume: f64 = samples.iter().map(|sample| sample.1).sum();
    let center = samples.iter().map(|(point, weight)| point * weight).sum::<DVec3>() / volume;
    let inertia = |&(point, weight): &(DVec3, f64)| {
        let r = point - center;
        (DMat3::IDENTITY * r.length_squared() - DMat3::from_cols(r * r.x, r * r.y, r * r.z))
            * weight
    };
    (volume, center, samples.iter().map(inertia).sum())
}

fn check(shape: &Shape, parts: &[Part]) {
    let (volume, center, inertia) = integrate(parts);
    let found = shape.mass_properties(2.0).unwrap();
    assert_near(found.volume, volume, 3e-3 * volume);
    assert_eq!(found.mass, 2.0 * found.volume);
    assert_near(wide(found.center_of_mass).distance(center), 0.0, 3e-3);
    for (found, expected) in found.inertia.as_flattened().iter().zip(inertia.to_cols_array()) {
        assert_near(*found, 2.0 * expected, 1e-2 * inertia.x_axis.x.max(inertia.y_axis.y));
    }
    // Climbing from many directions finds the farthest point.
    let (center, rng) = (wide(found.center_of_mass), &mut Rng(0));
    let mut farthest = 0f64;
    for part in parts.iter().cycle().take(600) {
        let step = |offset: DVec3, _| {
            reference::support(&part.shape().at(part.pose()), offset.normalize()) - center
        };
        farthest = farthest.max((0..100).fold(wide(rng.direction()), step).length());
    }
    assert_near(found.bounding_radius, farthest, 1e-4);
}

#[test]
fn every_formula_matches_numerical_integration() {
    let rng = &mut Rng(1);
    for kind in 0..CONVEX_KINDS {
        let shape = shapes::convex(kind, rng.vector(0.4, 1.5), rng);
        check(&shape, &[Part::new(shape.clone(), Pose::IDENTITY)]);
        if let Shape::Solid(solid) = shape {
            let found = shape.mass_properties(1.0).unwrap();
            assert_eq!(
                (solid.volume(), solid.center_of_mass(), solid.bounding_radius()),
                (found.volume, found.center_of_mass, found.bounding_radius)
            );
            assert_eq!(
                solid.principal_inertia(found.mass).unwrap().to_array(),
                [0, 1, 2].map(|axis| found.inertia[axis][axis])
            );
        }
        let parts = vec![
            Part::new(shape, rng.pose(1.0)),
            Part::new(Solid::cuboid([0.9, 0.8, 0.7]).unwrap(), rng.pose(0.2)),
        ];
        check(&Compound::new(parts.clone()).unwrap().into(), &parts);
    }
}

#[test]
fn three_stacked_cubes_and_a_mesh_weigh_as_one_box() {
    let cube =
        |y: f32| Part::new(Solid::cuboid([0.5; 3]).unwrap(), Pose::at([0.0, y, 0.0]).unwrap());
    let stack = [cube(-1.0), cube(0.0), cube(1.0)];
    for shape in [
        Compound::borrowed(&stack).unwrap().into(),
        Shape::from(shapes::box_mesh(Vec3::new(0.5, 1.5, 0.5))),
    ] {
        let found = shape.mass_properties(1.0).unwrap();
        assert_near(found.mass, 3.0, 1e-6);
        assert_near(found.bounding_radius, 11f64.sqrt() / 2.0, 1e-6);
        for (found, expected) in
            found.inertia.as_flattened().iter().zip([2.5, 0.0, 0.0, 0.0, 0.5, 0.0, 0.0, 0.0, 2.5])
        {
            assert_near(*found, expected, 1e-6);
        }
    }
}

#[test]
fn a_shape_can_be_placed_by_its_centre_of_mass() {
    let cone = Shape::from(Solid::cone(1.0, 2.0).unwrap());
    let placed = cone.at_center_of_mass(Pose::at([0.0, 10.0, 0.0]).unwrap()).unwrap();
    assert_eq!(placed.support(Vec3::Y), Some(Vec3::new(0.0, 13.0, 0.0)));
}

#[test]
fn each_fault_has_its_own_error() {
    assert_eq!(Solid::sphere(0.0), Err(Error::Degenerate));
    assert_eq!(Solid::wedge(1.0, -1.0, 1.0), Err(Error::Degenerate));
    assert_eq!(Solid::cone(1.0, f32::NAN), Err(Error::NotFinite));
    assert_eq!(Solid::torus(1.0, 1.0), Err(Error::NoHole));
    let mass = |radius, density| {
        Shape::from(Solid::sphere(radius).unwrap()).mass_properties(density).unwrap_err()
    };
    assert_eq!([0.0, -1.0, f32::NAN].map(|density| mass(1.0, density)), [Error::BadDensity; 3]);
    assert_eq!([mass(1e20, 1.0), mass(1e9, 1.0), mass(10.0, 1e38)], [Error::MassOverflow; 3]);
    assert_eq!([mass(1e-20, 1.0), mass(1e-9, 1.0), mass(0.01, 1e-37)], [Error::MassUnderflow; 3]);
    let inner =
        Compound::new(vec![Part::new(Solid::sphere(1.0).unwrap(), Pose::IDENTITY)]).unwrap();
    assert_eq!(
        Compound::new(vec![Part::new(inner, Pose::IDENTITY)]).unwrap_err(),
        Error::NestedCompound
    );
}
