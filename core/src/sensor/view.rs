//! Where a sensor is during one scan, and what it may see.

use crate::math::{Pose, Quat, Transform, Vec3, clamp, sin_cos};
use crate::{BodyHandle, Environment, Filter, Mask};

/// One scan of a sensor: its pose, which may move, and the bodies that it sees. A [`Pose`] converts
/// into a view that stands still and sees every shared body.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct View {
    start: Pose,
    end: Pose,
    ignored: Option<BodyHandle>,
    environment: Option<Environment>,
}

impl View {
    /// A view that stands still at `pose`.
    pub const fn new(pose: Pose) -> Self {
        Self { start: pose, end: pose, ignored: None, environment: None }
    }

    /// Moves the sensor to `end` during its sweep: in a straight line, and turning the shorter way
    /// about one axis, both at a steady rate.
    pub const fn moving_to(self, end: Pose) -> Self {
        Self { end, ..self }
    }

    /// Leaves out one body, such as the one that carries the sensor.
    pub const fn ignoring(self, body: BodyHandle) -> Self {
        Self { ignored: Some(body), ..self }
    }

    /// Sees the bodies of `environment` as well as the shared ones.
    pub const fn in_environment(self, environment: Environment) -> Self {
        Self { environment: Some(environment), ..self }
    }

    /// The pose at the start of the sweep.
    pub const fn start(&self) -> Pose {
        self.start
    }

    /// The pose at the end of the sweep.
    pub const fn end(&self) -> Pose {
        self.end
    }

    /// The pose at a [time](crate::Sensor::time) of the sweep, which is held between 0 and 1.
    pub fn pose_at(&self, time: f32) -> Pose {
        let (sweep, time) = (Sweep::of(self), clamp(time, 0.0, 1.0));
        let turn = Quat::from_axis_angle(sweep.axis, sweep.angle * time).unwrap_or_default();
        Pose::saturating(sweep.origin(time), turn * self.start.rotation)
    }

    /// The body that is left out.
    pub const fn ignored(&self) -> Option<BodyHandle> {
        self.ignored
    }

    /// The environment.
    pub const fn environment(&self) -> Option<Environment> {
        self.environment
    }

    /// The filter with which a [`Scene`](crate::Scene)'s own queries see what this view does.
    pub fn filter(&self, mask: Mask) -> Filter<'static> {
        let filter = Filter::new(mask);
        let filter = self.ignored.map_or(filter, |body| filter.ignoring(body));
        self.environment.map_or(filter, |environment| filter.in_environment(environment))
    }
}

impl From<Pose> for View {
    fn from(pose: Pose) -> Self {
        Self::new(pose)
    }
}

/// A view's motion, prepared for its rays. Time runs from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    /// The sensor's frame at time 0.
    pub start: Transform,
    /// How far its origin has moved by time 1.
    pub shift: Vec3,
    /// The unit axis that it turns about, in the world.
    pub axis: Vec3,
    /// How far it has turned by time 1; at most half a turn.
    pub angle: f32,
}

impl Sweep {
    /// The sweep of a sensor that stands still.
    pub fn still(pose: Pose) -> Self {
        Self { start: pose.transform(), shift: Vec3::ZERO, axis: Vec3::Z, angle: 0.0 }
    }

    /// The sweep of a view.
    pub fn of(&View { start, end, .. }: &View) -> Self {
        let shift = Pose::saturating(end.position - start.position, end.rotation).position;
        let straight = Self { shift, ..Self::still(start) };
        if start.rotation == end.rotation {
            return straight;
        }
        let [x, y, z, w] = end.rotation.product(start.rotation.inverse()).to_array();
        // A quaternion and its negative are the same turn, and the one with w ≥ 0 is the shorter way.
        let vector = Vec3::new(x, y, z) * 1f32.copysign(w);
        let Some(axis) = vector.try_normalize() else { return straight };
        Self { axis, angle: 2.0 * acute_angle(vector.length(), w.abs()), ..straight }
    }

    /// Where the sensor is.
    #[inline]
    pub fn origin(&self, time: f32) -> Vec3 {
        self.start.origin + self.shift * time
    }

    /// A vector of the sensor's frame in the world, by Rodrigues' formula.
    #[inline]
    pub fn vector(&self, local: Vec3, time: f32) -> Vec3 {
        let vector = self.start.vector(local);
        if self.angle == 0.0 {
            return vector;
        }
        let ((sin, cos), across) = (sin_cos(self.angle * time), self.axis.cross(vector));
        vector + across * sin + self.axis.cross(across) * (1.0 - cos)
    }
}

/// The angle from 0 to π/2 that has this sine and cosine.
///
/// Each step adds the sine of what is still missing. That leaves a sixth of its cube, so the worst
/// error falls from 1.6 to 0.57, 0.03, 5e-6 and then below rounding.
fn acute_angle(sin: f32, cos: f32) -> f32 {
    const STEPS: u32 = 4;
    (0..STEPS).fold(0.0, |angle, _| {
        let (own_sin, own_cos) = sin_cos(angle);
        angle + (sin * own_cos - cos * own_sin)
    })
}
