//! How fast the two sides of a pair can approach each other along a straight path in joint space.
//!
//! *Time* here is the path's parameter. There are two bounds.
//!
//! - In any direction, a point moves no faster than the sum over its joints of the joint's speed times
//!   the point's greatest distance from it (Schwarzer, Saha and Latombe, "Exact Collision Checking of
//!   Robot Paths", 2004).
//! - Two convex pieces are apart for as long as their shadows on one direction n are. Let each point
//!   go on with the velocity that it has now: the shadows' gap is then exact from two support points.
//!   The true path bends away from that by at most half the acceleration times the time squared.
//!
//! The second shows that sliding along a wall, or turning about n, closes no gap. Both sides are
//! measured in the frame that carries them both, so the joints above it do not count.

use super::items::Carried;
use super::kinematics::Posture;
use super::model::Frame;
use crate::math::{Vec3, max, min, sqrt};
use crate::shape::{Convex, Piece};
use crate::volume::ROUNDING;

/// A pair counts as *not closing* if it closes by no more than this share of how far it can move. It
/// is about ten times what rounding can do to a direction in a long chain.
const GRAZING: f32 = 2e-4;

/// Joints that turn by no more than this in all, in radians, tilt one another's axes apart by at most
/// e times the angle that they began with. `SPREAD_GROWTH` is that, rounded up.
const MOST_TURN: f32 = 0.5;
const SPREAD_GROWTH: f32 = 3.0;

/// A stride that would close the gap is cut to a quarter, up to this many times.
const CUTS: u32 = 4;

/// The most support points of each piece that one stride takes.
pub(super) const MOST_SUPPORTS: u32 = CUTS + 2;

/// How one frame's joint moves along the path.
#[derive(Clone, Copy)]
pub(super) struct JointMotion {
    /// The frame's own speed, signed.
    pub rate: f32,
    /// For a frame that slides, the farthest that it gets from its rest.
    pub slid: f32,
}

/// How one side moves at this instant, in the frame that carries both.
#[derive(Clone, Copy)]
struct Twist {
    /// The velocity of the point at the base's origin.
    linear: Vec3,
    angular: Vec3,
    /// Bounds that hold along the whole path.
    speed: f32,
    acceleration: f32,
    /// The axis of the turning joint that is nearest to the common frame, and so stays as it is.
    axis: Vec3,
    /// The sum of the angles between the axes of neighbouring joints that turn.
    spread: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Approach {
    twists: [Twist; 2],
    /// No point of one side moves faster than this relative to the other, anywhere on the path.
    pub speed: f32,
    /// The same at this instant.
    present_speed: f32,
    /// No stride by the second bound is longer than this.
    longest: f32,
    /// The share of a velocity that rounding may have changed it by.
    rounding: f32,
}

/// Walks both sides up to the frame that carries them both. `visit` gets which side, the index of the
/// frame, its joint's signed speed, and the side's greatest distance from that frame's origin.
#[inline(always)]
pub(super) fn walk_to_common_frame(
    frames: &[Frame],
    mut sides: [Carried; 2],
    motion: impl Fn(&Frame) -> Option<JointMotion>,
    mut visit: impl FnMut(bool, u32, &Frame, f32, f32) -> Option<()>,
) -> Option<u32> {
    // A parent has a lower index than its children. So moving the side with the higher index up to its
    // parent, again and again, ends at the frame that carries both.
    while sides[0].frame != sides[1].frame {
        let second = sides[1].frame > sides[0].frame;
        let side = &mut sides[usize::from(second)];
        let frame = frames.get(side.frame as usize - 1)?;
        let JointMotion { rate, slid } = motion(frame)?;
        visit(second, side.frame, frame, rate, side.radius)?;
        *side = Carried {
            frame: frame.parent.into(),
            radius: side.radius + frame.rest.origin.length() + slid,
        };
    }
    Some(sides[0].frame)
}

impl Approach {
    pub fn new(
        posture: &Posture,
        sides: [Carried; 2],
        motion: &dyn Fn(&Frame) -> Option<JointMotion>,
    ) -> Option<Self> {
        let zero = Vec3::ZERO;
        let still = Twist {
            linear: zero,
            angular: zero,
            speed: 0.0,
            acceleration: 0.0,
            axis: zero,
            spread: 0.0,
        };
        let (mut twists, mut turning) = ([still; 2], 0.0);
        walk_to_common_frame(
            posture.robot.frames,
            sides,
            motion,
            |second, index, frame, rate, lever| {
                let (twist, placed) =
                    (&mut twists[usize::from(second)], &posture.slots.get(index as usize)?.frame);
                let (axis, size) = (placed.axes[2], rate.abs());
                if frame.slides() {
                    twist.linear += axis * rate;
                    twist.speed += size;
                } else if size > 0.0 {
                    twist.linear += placed.origin.cross(axis) * rate;
                    twist.angular += axis * rate;
                    // The joint bends its own motion once, and that of each joint below it twice.
                    twist.acceleration += size * (size * lever + 2.0 * twist.speed);
                    twist.speed += size * lever;
                    twist.spread += sqrt(twist.axis.cross(axis).length_squared());
                    (twist.axis, turning) = (axis, turning + size);
                }
                Some(())
            },
        )?;
        let mut present_speed = 0.0;
        for (twist, side) in twists.iter().zip(sides) {
            let origin = posture.slots.get(side.frame as usize)?.frame.origin;
            present_speed += (twist.linear + twist.angular.cross(origin)).length()
                + twist.angular.length() * side.radius;
        }
        let rounding = 2.0 * ROUNDING * (1.0 + posture.tilt);
        let speed = (twists[0].speed + twists[1].speed) * (1.0 + rounding);
        // A velocity is a difference of terms as large as the turning times the whole robot.
        let lost = ROUNDING * turning * posture.magnitude / posture.tilt;
        let longest =
            if twists[0].spread + twists[1].spread > 0.0 { MOST_TURN / turning } else { f32::MAX };
        let rounding = if speed > 0.0 { rounding + lost / speed } else { 0.0 };
        Some(Self {
            twists,
            speed,
            present_speed: present_speed + rounding * speed,
            longest,
            rounding,
        })
    }

    /// How far the sides can move relative to each other in `time`.
    pub fn distance_in(&self, time: f32) -> f32 {
        time * min(self.present_speed + 0.5 * self.acceleration() * time, self.speed)
    }

    /// A time in which they cannot move farther than `distance`.
    pub fn time_for(&self, distance: f32) -> f32 {
        let (distance, speed) = (max(distance, 0.0), self.present_speed);
        if !(self.speed > 0.0) {
            return f32::MAX;
        }
        let gaining =
            2.0 * distance / (speed + sqrt(speed * speed + 2.0 * self.acceleration() * distance));
        min(max(gaining * (1.0 - ROUNDING), distance / self.speed), f32::MAX)
    }

    /// A time up to `wanted` in which the gap of two pieces along `normal` shrinks by no more than `room`.
    pub fn stride(&self, pieces: [&Piece; 2], normal: Vec3, room: f32, wanted: f32) -> f32 {
        let mut stride = self.time_for(room);
        let mut trial = min(wanted, self.longest);
        if stride < trial {
            let shadows = Shadows::new(self, pieces, normal);
            for _ in 0..2 {
                // The loss is convex in time and starts at zero, so it lies below its chord.
                let loss = shadows.loss(trial);
                stride = max(if loss <= room { trial } else { trial * (room / loss) }, stride);
                if !(stride < 0.5 * trial) {
                    break;
                }
                // Where the path's bending is most of the loss, this is about the right time.
                trial = sqrt(stride * trial);
            }
        }
        min(stride, wanted)
    }

    /// A time up to `wanted` in which two pieces are not closing along `normal`, and do not graze by
    /// more than `room` either. It may be zero.
    pub fn stride_not_closing(
        &self,
        pieces: [&Piece; 2],
        normal: Vec3,
        room: f32,
        wanted: f32,
    ) -> f32 {
        let (shadows, mut trial) = (Shadows::new(self, pieces, normal), min(wanted, self.longest));
        for _ in 0..=CUTS {
            if shadows.loss(trial) <= min((GRAZING + self.rounding) * self.speed * trial, room) {
                return trial;
            }
            trial *= 0.25;
        }
        0.0
    }

    fn acceleration(&self) -> f32 {
        self.twists[0].acceleration + self.twists[1].acceleration
    }
}

/// The shadows of two pieces on the direction from the first to the second.
struct Shadows<'s> {
    sides: [Shadow<'s>; 2],
    /// How fast the gap shrinks because the pieces' origins move, rounding included.
    closing: f32,
    /// Half the acceleration along the direction.
    bending: f32,
}

/// All in the piece's own frame.
struct Shadow<'s> {
    core: Convex<'s>,
    /// The direction towards the other piece, and how fast that turns.
    towards: Vec3,
    turning: Vec3,
    /// The point that leads now.
    foremost: Vec3,
}

impl<'s> Shadows<'s> {
    #[inline(never)]
    fn new(approach: &Approach, pieces: [&Piece<'s>; 2], normal: Vec3) -> Self {
        let (mut closing, mut bending) = (approach.rounding * approach.speed, 0.0);
        let mut side = |piece: &Piece<'s>, twist: &Twist, towards: Vec3| {
            // Along d, the point p moves at d·(v + ω × p), which is d·v + p·(d × ω).
            let turning = towards.cross(twist.angular);
            closing += towards.dot(twist.linear) + piece.frame.origin.dot(turning);
            // Turning about an axis accelerates a point only across that axis.
            let across =
                sqrt(towards.cross(twist.axis).length_squared()) + SPREAD_GROWTH * twist.spread;
            bending += 0.5 * twist.acceleration * min(across + approach.rounding, 1.0);
            let (core, towards) =
                (Convex { radius: 0.0, ..piece.convex }, piece.frame.local_vector(towards));
            let foremost =
                if turning == Vec3::ZERO { Vec3::ZERO } else { core.outer_support(towards) };
            Shadow { core, towards, turning: piece.frame.local_vector(turning), foremost }
        };
        let sides = [
            side(pieces[0], &approach.twists[0], normal),
            side(pieces[1], &approach.twists[1], -normal),
        ];
        Self { sides, closing, bending }
    }

    /// No less than what the gap has shrunk by after `time`.
    #[inline(never)]
    fn loss(&self, time: f32) -> f32 {
        let mut loss = time * (self.closing + time * self.bending);
        for side in self.sides.iter().filter(|side| side.turning != Vec3::ZERO) {
            let Some(direction) = (side.towards + side.turning * time).try_normalize() else {
                return f32::INFINITY;
            };
            let leading = side.core.outer_support(direction);
            // The point that will lead is no farther ahead now than the one that leads now.
            loss += min(side.towards.dot(leading - side.foremost), 0.0)
                + time * side.turning.dot(leading);
        }
        if loss.is_nan() { f32::INFINITY } else { loss }
    }
}
