//! How far one side of a pair can move relative to the other. Every proof of motion rests on this.
//!
//! One side is held still, and the *chain* of joints between the two moves the other. Let each joint
//! move by x, and take the joints one at a time, beginning with the one nearest to the still side. A
//! joint then meets everything beyond it just as it lay in the first pose, so its *lever*, the greatest
//! distance of the moving side from its axis, is the one measured in that pose. Hence, exactly:
//!
//! - No point moves farther than Σ lever·x (after Schwarzer, Saha and Latombe, "Exact Collision
//!   Checking of Robot Paths", 2004). The lever of a joint that slides is 1.
//! - Along a direction n, a point moves as its first velocity says, give or take the *bend*. Let t be
//!   the sine of the angle between n and a joint's axis. The joint's own arc leaves its tangent by at
//!   most t·lever·x²/2 along n, and it tilts the motion of all joints beyond it by at most t·x.
//!
//! So sliding along a wall, or turning about n, closes no gap.

use super::item::Carried;
use super::kinematics::Posture;
use super::model::{Frame, Robot};
use crate::math::{Vec3, sqrt};
use crate::shape::Piece;
use crate::volume::ROUNDING;

/// The joints between two frames.
#[derive(Clone, Copy, Debug)]
pub(super) struct Chain {
    /// The frame that moves, and the one that is held still.
    pub frames: [u32; 2],
    /// Whether the second side of the pair is the one that moves.
    pub is_reversed: bool,
    /// How many joints lie above each of the two, below the frame that carries both.
    lengths: [u32; 2],
    pub common: u32,
}

/// One joint of a chain in one pose.
#[derive(Clone, Copy)]
pub(super) struct Hinge {
    pub joint: u32,
    /// How far it turns or slides the moving side, for each unit of the joint's position.
    pub gearing: f32,
    pub axis: Vec3,
    /// A point of the axis; `None` if the joint slides.
    pub through: Option<Vec3>,
}

/// What one unit of a joint's position does to a ball on the moving side, seen along a direction n.
#[derive(Clone, Copy)]
pub(super) struct Effect {
    /// How far the ball's centre moves along n.
    pub closing: f32,
    /// A point at p from the centre moves `p·turning` farther.
    pub turning: Vec3,
    pub lever: Lever,
}

/// The sizes of an `Effect`, which bound all but its first-order part.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Lever {
    /// How far it can move any point of the ball.
    pub length: f32,
    /// The length of `turning`.
    pub tilt: f32,
    /// How far rounding may have put `closing` and `turning` out.
    pub rounding: f32,
}

/// The bounds of the module's comment, summed from the moving side towards the still one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sway {
    /// How far any point can move.
    pub distance: f32,
    /// How far it can leave its first velocity.
    pub bend: f32,
    /// How far rounding may have put that velocity out.
    pub rounding: f32,
}

impl Sway {
    /// Takes in the next joint, which moves by up to `amount`.
    #[inline(always)]
    pub fn add(&mut self, lever: &Lever, amount: f32) {
        let own = lever.length * amount;
        self.bend += lever.tilt * amount * (0.5 * own + self.distance);
        self.distance += own;
        self.rounding += lever.rounding * amount;
    }
}

impl Chain {
    /// The side that is farther out on the robot moves. An obstacle is always held still.
    pub fn new(robot: &Robot, [a, b]: [u32; 2]) -> Option<Self> {
        let frames = if b > a { [b, a] } else { [a, b] };
        let (mut tops, mut lengths) = (frames, [0; 2]);
        // A parent has a lower index than its children, so the higher of the two is never above the other.
        while tops[0] != tops[1] {
            let side = usize::from(tops[1] > tops[0]);
            tops[side] = robot.frames.get(tops[side] as usize - 1)?.parent.into();
            lengths[side] += 1;
        }
        Some(Self { frames, is_reversed: b > a, lengths, common: tops[0] })
    }

    pub fn len(&self) -> u32 {
        self.lengths[0] + self.lengths[1]
    }

    /// Visits the chain's frames from the moving side to the still one, with their indices and the sign
    /// of what their joints do to the moving side.
    #[inline(always)]
    pub fn each_frame(
        &self,
        robot: &Robot,
        mut visit: impl FnMut(u32, &Frame, f32) -> Option<()>,
    ) -> Option<()> {
        let frame = |index: u32| robot.frames.get((index as usize).checked_sub(1)?);
        let mut index = self.frames[0];
        for step in 0..self.len() {
            let is_past_the_top = step >= self.lengths[0];
            if is_past_the_top {
                index = self.frames[1];
                for _ in step + 1..self.len() {
                    index = frame(index)?.parent.into();
                }
            }
            visit(index, frame(index)?, if is_past_the_top { -1.0 } else { 1.0 })?;
            index = frame(index)?.parent.into();
        }
        Some(())
    }

    /// Visits the joints in the same order.
    #[inline(always)]
    pub fn each_hinge(&self, posture: &Posture, mut visit: impl FnMut(&Hinge)) -> Option<()> {
        self.each_frame(posture.robot, |index, frame, sign| {
            let placed = &posture.slots.get(index as usize)?.frame;
            visit(&Hinge {
                joint: frame.joint.into(),
                gearing: sign * frame.multiplier,
                axis: placed.axes[2],
                through: (!frame.slides()).then_some(placed.origin),
            });
            Some(())
        })
    }

    /// The moving piece, the still one, and the direction from the first to the second, given a pair's.
    #[inline]
    pub fn facing<'p, 's>(
        &self,
        [a, b]: [&'p Piece<'s>; 2],
        normal: Vec3,
    ) -> ([&'p Piece<'s>; 2], Vec3) {
        if self.is_reversed { ([b, a], -normal) } else { ([a, b], normal) }
    }
}

/// A ball on the moving side.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ball {
    pub centre: Vec3,
    pub radius: f32,
    /// See [`Piece::magnitude`].
    pub magnitude: f32,
}

impl Ball {
    /// The ball round a piece's core. The piece's own radius looks the same however it turns.
    pub fn around(piece: &Piece) -> Self {
        let core = piece.convex.core_aabb();
        Self {
            centre: piece.frame.point(core.center()),
            radius: sqrt(core.half_extents().length_squared()),
            magnitude: piece.magnitude + piece.convex.extent.abs_sum(),
        }
    }
}

impl Hinge {
    /// `tilt` is the posture's.
    #[inline]
    pub fn effect(&self, ball: &Ball, towards: Vec3, tilt: f32) -> Effect {
        let (size, skew) = (self.gearing.abs(), ROUNDING * (1.0 + tilt));
        let Some(through) = self.through else {
            let lever = Lever { length: size, tilt: 0.0, rounding: size * skew };
            let closing = self.gearing * towards.dot(self.axis);
            return Effect { closing, turning: Vec3::ZERO, lever };
        };
        // Along n, the point p moves at n·(a × p), which is p·(n × a).
        let (arm, turning) = (ball.centre - through, towards.cross(self.axis) * self.gearing);
        let misplaced = 2.0 * ROUNDING * ball.magnitude;
        let length = sqrt(arm.cross(self.axis).length_squared()) + ball.radius + misplaced;
        let lever = Lever {
            length: size * length * (1.0 + skew),
            tilt: sqrt(turning.length_squared()) + size * skew,
            rounding: size * (misplaced + skew * ball.radius),
        };
        Effect { closing: arm.dot(turning), turning, lever }
    }
}

/// Sums over the joints from the world to one frame, from which a bound for any pair follows at once.
///
/// It holds in every pose with the same slides, since it takes each lever to be as long as the chain.
/// Let D be the length of the chain up to a frame. A turn by x at frame j then moves a point of frame f
/// by at most x (radius + D_f - D_j). Over a run of joints that is (radius + D_f) Σ x less Σ x D_j, and
/// each Σ is a difference of these sums.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Sums {
    /// Σ x.
    pub turns: f32,
    /// Σ x D_j, less what the joints that slide move by.
    pub moments: f32,
}

impl Sums {
    /// The sums of a frame whose joint moves by `amount`, and which is `length` along the chain.
    #[inline(always)]
    pub fn below(self, frame: &Frame, length: f32, amount: f32) -> Self {
        let amount = frame.multiplier.abs() * amount;
        match frame.slides() {
            true => Self { moments: self.moments - amount, ..self },
            false => Self { turns: self.turns + amount, moments: self.moments + amount * length },
        }
    }

    /// How far the joints from `above` down to here can move a point that is `length` along the chain.
    #[inline(always)]
    pub fn since(&self, above: &Self, length: f32) -> f32 {
        // The sums are far larger than their differences, so their rounding is counted in full.
        let rounding = ROUNDING * (self.turns * length + self.moments.abs());
        (self.turns - above.turns) * length - (self.moments - above.moments) + rounding
    }
}

/// How far two sides can move relative to each other on a straight path in joint space, whatever their pose.
#[inline]
pub(super) fn distance_along(
    robot: &Robot,
    mut sides: [Carried; 2],
    [from, to]: [&[f32]; 2],
) -> Option<f32> {
    let mut distance = 0.0;
    while sides[0].frame != sides[1].frame {
        let side = &mut sides[usize::from(sides[1].frame > sides[0].frame)];
        let frame = robot.frames.get(side.frame as usize - 1)?;
        let [from, to] = [*from.get(usize::from(frame.joint))?, *to.get(usize::from(frame.joint))?];
        let amount = (frame.multiplier * (to - from)).abs();
        if frame.slides() {
            distance += amount;
            side.radius += frame.amount(from).abs() + amount;
        } else {
            distance += amount * side.radius;
        }
        *side = Carried {
            frame: frame.parent.into(),
            radius: side.radius + frame.rest.origin.length(),
        };
    }
    Some(distance * (1.0 + ROUNDING * robot.frames.len() as f32))
}
