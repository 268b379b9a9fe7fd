//! Forward kinematics. A posture says how far its own rounding can have moved each link.

use super::model::{Frame, Link, Robot};
use crate::math::{MAX_ANGLE, Transform, Vec3, combine, max, min, sin_cos};
use crate::volume::{Capsule, ROUNDING, Segment};
use crate::{Error, Pose};

/// How far one frame can be turned from true, in units of `ROUNDING`. Its stored matrix, the product
/// with its parent's, and the sine and cosine (`SIN_COS_ERROR`) add up to under 8 epsilons.
const TILT_PER_FRAME: f32 = 0.5;

/// The same for each radian of a joint's angle, which a mimic or an interpolation has rounded.
const TILT_PER_RADIAN: f32 = 0.125;

/// Storage for a [`Checker`](super::Checker): fill an array with [`Slot::EMPTY`].
//
// Slot i holds frame i, and the capsule of link i.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Slot {
    pub(super) frame: Transform,
    /// The middle of the capsule in the link's frame, and in the pose.
    local_middle: Vec3,
    pub(super) middle: Vec3,
    /// The radius of the ball about `middle` that holds the link.
    pub(super) ball: f32,
}

impl Slot {
    /// A slot not yet used.
    pub const EMPTY: Self = Self {
        frame: Transform::IDENTITY,
        local_middle: Vec3::ZERO,
        middle: Vec3::ZERO,
        ball: 0.0,
    };
}

/// What rounding scales with, worked out once.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    /// No point of a link is farther than this along the chain from the base, slides apart.
    pub radius: f32,
    /// The most frames in a chain, counting the base.
    pub depth: f32,
    /// How many frames at the root only slide the whole robot, as those of a mobile base do.
    pub root_slides: usize,
}

impl Extent {
    /// A posture's `tilt` and `magnitude`, given how far its joints have slid and turned in all.
    #[inline(always)]
    pub fn rounding(&self, slid: f32, turned: f32) -> (f32, f32) {
        let tilt = TILT_PER_FRAME * self.depth + TILT_PER_RADIAN * turned;
        (tilt, tilt * (self.radius + slid))
    }
}

impl Frame {
    #[inline(always)]
    pub(super) fn amount(&self, position: f32) -> f32 {
        self.multiplier * position + self.offset
    }
}

impl Link {
    /// No point of the link is farther than this from its frame's origin.
    pub(super) fn farthest(&self) -> f32 {
        max(self.axis[0].length(), self.axis[1].length()) + self.radius
    }

    #[inline(always)]
    pub(super) fn capsule_in(&self, frame: &Transform) -> Capsule {
        let [start, end] = self.axis;
        Capsule {
            segment: Segment {
                start: combine(&frame.axes, start) + frame.origin,
                end: combine(&frame.axes, end) + frame.origin,
            },
            radius: self.radius,
        }
    }
}

impl Robot<'_> {
    /// The frames from `frame` up to the base, which is left out.
    pub(super) fn chain(&self, frame: u16) -> impl Iterator<Item = &Frame> {
        let at = |frame: u16| self.frames.get(usize::from(frame).checked_sub(1)?);
        core::iter::successors(at(frame), move |frame| at(frame.parent))
    }

    /// Fills in what does not change from pose to pose.
    pub(super) fn prepare(&self, slots: &mut [Slot]) -> Extent {
        let mut extent = Extent { radius: 0.0, depth: 0.0, root_slides: self.root_slides() };
        for (link, slot) in self.links.iter().zip(slots) {
            let [start, end] = link.axis;
            slot.local_middle = start * 0.5 + end * 0.5;
            slot.ball = 0.5 * (end - start).length() + link.radius;
            let up = |(radius, depth): (f32, f32), frame: &Frame| {
                (radius + frame.rest.origin.length(), depth + 1.0)
            };
            let (radius, depth) = self.chain(link.frame as u16).fold((link.farthest(), 1.0), up);
            (extent.radius, extent.depth) = (max(radius, extent.radius), max(depth, extent.depth));
        }
        extent
    }

    fn root_slides(&self) -> usize {
        let in_a_row = (0..)
            .zip(self.frames)
            .take_while(|&(parent, frame)| frame.slides() && frame.parent == parent);
        let count = in_a_row.count();
        let parents = self.frames.iter().skip(count).map(|frame| usize::from(frame.parent));
        let shaped = self.links.iter().filter(|link| link.has_shapes());
        parents.chain(shaped.map(|link| link.frame as usize)).fold(count, usize::min)
    }
}

/// A robot in one pose, in the world's axes with positions measured from a point near it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Posture<'p> {
    pub robot: &'p Robot<'p>,
    pub slots: &'p [Slot],
    /// That point in the world: the base, or where the slides at the root have taken it.
    pub origin: Vec3,
    /// How far each frame can be turned from true, in units of `ROUNDING`.
    pub tilt: f32,
    /// How far each point of a link can be from true, in the same units.
    pub magnitude: f32,
}

impl<'p> Posture<'p> {
    /// The pose that is `share` of the way between two sets of joint positions.
    pub fn new(
        robot: &'p Robot,
        extent: Extent,
        base: Pose,
        [from, to]: [&[f32]; 2],
        share: f32,
        slots: &'p mut [Slot],
    ) -> Result<Self, Error> {
        if from.len() != robot.joint_count() || to.len() != from.len() {
            return Err(Error::JointCount { expected: robot.joint_count() });
        }

        slots.first_mut().ok_or(Error::BadIndex)?.frame =
            Transform { axes: base.rotation.axes(), origin: Vec3::ZERO };
        let (mut slid, mut turned) = (0.0, 0.0);
        // The slides at the root go into the origin, so that a robot far from home keeps its digits.
        let (mut home, mut lost) = (base.position, 0.0);
        let tilt_at_rest = TILT_PER_FRAME * extent.depth;
        for (frame, index) in robot.frames.iter().zip(1..) {
            let joint = usize::from(frame.joint);
            let (Some(from), Some(to), Some(parent)) =
                (from.get(joint), to.get(joint), slots.get(usize::from(frame.parent)))
            else {
                return Err(Error::BadIndex);
            };
            let amount = frame.amount(from + (to - from) * share);
            // A position that is not finite always gives an amount that is not.
            if !amount.is_finite() {
                return Err(Error::NotFinite);
            }
            let largest = frame.multiplier.abs() * max(from.abs(), to.abs()) + frame.offset.abs();
            let (parent, [x, y, z]) = (parent.frame, frame.rest.axes);
            let [x, y, z] =
                [combine(&parent.axes, x), combine(&parent.axes, y), combine(&parent.axes, z)];
            let origin = combine(&parent.axes, frame.rest.origin) + parent.origin;
            slots.get_mut(index).ok_or(Error::BadIndex)?.frame = if index <= extent.root_slides {
                let (start, way) = (frame.amount(*from), frame.multiplier * (to - from));
                lost += shift(&mut home, z, start, start == *from, tilt_at_rest);
                slid += way.abs();
                Transform { axes: [x, y, z], origin: origin + z * (way * share) }
            } else if frame.slides() {
                slid += largest;
                Transform { axes: [x, y, z], origin: origin + z * amount }
            } else if largest <= MAX_ANGLE {
                turned += largest;
                let (sin, cos) = sin_cos(amount);
                Transform { axes: [x * cos + y * sin, y * cos - x * sin, z], origin }
            } else {
                return Err(Error::AngleTooLarge);
            };
        }
        if extent.root_slides > 0 {
            leave_behind(robot, extent.root_slides, from, slots);
        }
        for (index, link) in robot.links.iter().enumerate() {
            let Some(&Slot { frame, .. }) = slots.get(link.frame as usize) else {
                return Err(Error::BadIndex);
            };
            let Some(slot) = slots.get_mut(index) else { return Err(Error::BadIndex) };
            slot.middle = combine(&frame.axes, slot.local_middle) + frame.origin;
        }
        let (tilt, magnitude) = extent.rounding(slid, turned);
        let magnitude = crate::error::size(magnitude + lost)?;
        Ok(Self { robot, slots, origin: home.finite()?, tilt, magnitude })
    }

    /// A link, and where its frame is.
    #[inline]
    pub fn link(&self, link: u16) -> Result<(&'p Link, &'p Transform), Error> {
        let link = self.robot.links.get(usize::from(link)).ok_or(Error::BadIndex)?;
        Ok((link, &self.slots.get(link.frame as usize).ok_or(Error::BadIndex)?.frame))
    }
}

/// Moves `home` by `amount` along `axis`, and returns the magnitude of what rounding may have lost.
/// Nothing is lost by an exact amount along one of the world's axes, from a home at zero on that axis.
#[cold]
fn shift(home: &mut Vec3, axis: Vec3, amount: f32, is_exact: bool, tilt: f32) -> f32 {
    /// An axis that was turned in f64 is off by less than this.
    const ALIGNED: f32 = 1e-12;
    let is_aligned = axis.abs().max_element() == 1.0
        && axis.abs().map(|part| if part == 1.0 { 0.0 } else { part }).abs_sum() < ALIGNED;
    // One rounding is a sixteenth of `ROUNDING`, and a sum loses no more than its smaller term.
    let mut of_sum = (home.abs_sum() + amount.abs()) / 16.0;
    if is_aligned {
        of_sum = min((home.dot(axis).abs() + ALIGNED * amount.abs()) / ROUNDING, of_sum);
    }
    *home += axis * amount;
    of_sum + if is_aligned && is_exact { 0.0 } else { tilt * amount.abs() }
}

/// Puts the frames above the root's last slide back where they are. They carry no shapes.
#[cold]
fn leave_behind(robot: &Robot, slides: usize, positions: &[f32], slots: &mut [Slot]) {
    let mut behind = Vec3::ZERO;
    for (index, frame) in robot.frames.iter().enumerate().take(slides).rev() {
        let position = positions.get(usize::from(frame.joint)).copied().unwrap_or_default();
        if let Some([above, own]) = slots.get_mut(index..).and_then(<[_]>::first_chunk_mut) {
            behind += own.frame.axes[2] * frame.amount(position);
            above.frame.origin -= behind;
        }
    }
}
