//! Checks the robot in a model file.

use core::f32::consts::{PI, TAU};

use super::check::{Check, require};
use super::layout::{ColliderRecord, name};
use crate::budget::{Halt, Searched};
use crate::math::{Transform, Vec3, sin_cos};
use crate::robot::model::{Frame, Joint, Link, TightPair};
use crate::shape::{Core, Form, Pieces, Placed};
use crate::volume::{Capsule, ROUNDING};

/// The axes of a frame are of unit length and square to each other to within this. It is a few times
/// what rounding a true rotation to `f32` does, and within what the kinematics allows for.
const SKEW: f32 = 4.0 * f32::EPSILON;

/// A cylinder is held by a prism with this many sides. Baking fits capsules around the same prism.
const RIM_SIDES: u32 = 32;

pub(super) fn check_robot(check: &Check) -> Option<()> {
    let (record, robot) = (check.model.robot_record()?, check.model.robot()?);
    check.model.robot_name()?;
    check.claim::<[u16; 2]>(record.pairs)?;
    let tight_pairs = check.claim::<TightPair>(record.tight_pairs)?;
    require(tight_pairs.is_sorted_by(|a, b| a.links < b.links))?;
    for TightPair { links: [a, b], margin } in tight_pairs {
        require(
            a < b && usize::from(*b) < robot.links.len() && crate::error::size(*margin).is_ok(),
        )?;
    }
    for joint in check.claim::<Joint>(record.joints)? {
        name(robot.names, joint.name)?;
        require(!joint.limits[0].is_nan() && !joint.limits[1].is_nan())?;
    }
    for frame in check.claim::<Frame>(record.frames)? {
        require(is_rigid(&frame.rest) && frame.multiplier.is_finite() && frame.offset.is_finite())?;
    }
    let colliders = check.claim::<ColliderRecord>(record.colliders)?;
    let mut next_collider = 0;
    for link in check.claim::<Link>(record.links)? {
        name(robot.names, link.name)?;
        let capsule = Capsule::new(link.axis[0], link.axis[1], link.radius).ok()?;
        let [first, end] = link.colliders;
        require(is_rigid(&link.place) && core::mem::replace(&mut next_collider, end) == first)?;
        for collider in colliders.get(first.into()..end.into())? {
            let shape = check.shape(&collider.shape)?;
            require(is_rigid(&collider.place))?;
            let placed = Placed { shape: &shape, frame: collider.place, magnitude: 0.0 };
            placed.for_each_part(&mut |part| check_held(part, &capsule)).ok()?;
        }
    }
    super::rules::check(check.model, &robot)?;
    robot.validate().ok()
}

fn is_rigid(transform: &Transform) -> bool {
    let [x, y, z] = transform.axes;
    let errors = [x.dot(x) - 1.0, y.dot(y) - 1.0, z.dot(z) - 1.0, x.dot(y), y.dot(z), z.dot(x)];
    errors.iter().all(|error| error.abs() <= SKEW)
        && x.cross(y).dot(z) > 0.0
        && transform.origin.is_finite()
}

/// Fails unless the capsule holds the part. It does if it holds some balls whose hull holds the part.
fn check_held(part: &Placed, capsule: &Capsule) -> Searched {
    let axis = capsule.segment;
    let rounding = ROUNDING
        * (axis.start.abs_sum()
            + axis.end.abs_sum()
            + capsule.radius
            + part.frame.origin.abs_sum());
    let holds = |center: Vec3, radius: f32| {
        let center = part.frame.point(center);
        (center - axis.closest_point(center)).length() + radius <= capsule.radius + rounding
    };
    let held = match part.shape.form() {
        Form::Convex(convex) => match convex.core {
            Core::Hull(hull) => hull.vertices().iter().all(|&vertex| holds(vertex, 0.0)),
            Core::Cylinder => (0..2 * RIM_SIDES)
                .all(|corner| holds(on_prism(corner, convex.extent), convex.radius)),
            _ => (0..8).all(|corner| holds(on_box(corner, convex.extent), convex.radius)),
        },
        Form::Pieces(Pieces::Triangles(mesh)) => {
            mesh.vertices.iter().all(|&vertex| holds(vertex * mesh.scale, 0.0))
        }
        Form::Pieces(Pieces::Balls(cloud)) => {
            cloud.points().iter().all(|&point| holds(point, cloud.radius()))
        }
        Form::Pieces(Pieces::Hulls(tree)) => {
            tree.pieces().all(|piece| piece.vertices().all(|vertex| holds(vertex, piece.radius())))
        }
        Form::Pieces(Pieces::Grid(_)) | Form::Parts(_) => false,
    };
    if held { Ok(()) } else { Err(Halt::Corrupt) }
}

fn on_box(corner: u32, half: Vec3) -> Vec3 {
    half * Vec3::from([1, 2, 4].map(|bit| if corner & bit == 0 { -1.0 } else { 1.0 }))
}

fn on_prism(corner: u32, half: Vec3) -> Vec3 {
    let radius = half.x / sin_cos(PI / RIM_SIDES as f32).1;
    let (sin, cos) = sin_cos(TAU * (corner / 2) as f32 / RIM_SIDES as f32);
    Vec3::new(radius * cos, if corner.is_multiple_of(2) { -half.y } else { half.y }, radius * sin)
}
