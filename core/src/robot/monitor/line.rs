//! The straight line in joint space that proofs are about.
//!
//! It starts at a measured pose and runs along the commanded speeds, so that *time* on it is the time
//! that the robot would take at those speeds. It is kept for as long as the command keeps its direction
//! and the robot stays near it. Noise in the measured pose then costs the proofs nothing from tick to
//! tick. Otherwise a new line is drawn, and each proof pays for how far apart the two are.

use bytemuck::{Pod, Zeroable};

use super::Settings;
use crate::Error;
use crate::math::max;
use crate::robot::Robot;
use crate::robot::approach::JointMotion;
use crate::robot::items::Carried;
use crate::robot::model::Frame;

/// A line is as long as this many stops and this many periods. It is drawn anew when half is used, so
/// that proofs always have room to run ahead.
const STOPS_PER_LINE: f32 = 8.0;
const PERIODS_PER_LINE: f32 = 1024.0;

/// Commanded speeds keep their direction if they differ from a multiple of the line's by no more than
/// this share, which is rounding.
const SAME_DIRECTION: f32 = 1e-5;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct JointState {
    pub deceleration: f32,
    pub error: f32,
    /// Its speed along the line.
    pub rate: f32,
    /// The largest size of its position on this line and the last, errors included.
    pub extent: f32,
}

pub(super) struct Joints<'m> {
    pub state: &'m mut [JointState],
    /// The positions at the line's two ends.
    pub ends: [&'m mut [f32]; 2],
}

impl Joints<'_> {
    pub fn motion(&self, frame: &Frame) -> Option<JointMotion> {
        let joint = self.state.get(usize::from(frame.joint))?;
        let slid = if frame.slides() {
            frame.multiplier.abs() * joint.extent + frame.offset.abs()
        } else {
            0.0
        };
        Some(JointMotion { rate: frame.multiplier * joint.rate, slid })
    }
}

/// Four ways in which the joints move, or the bounds of how far each moves a pair.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Movements {
    /// From the last line to this one's start.
    pub jump: f32,
    /// How fast the two lines part.
    pub parting: f32,
    /// Along this line.
    pub speed: f32,
    /// From the measured position to the true one.
    pub error: f32,
}

impl Movements {
    #[inline(always)]
    fn plus(self, other: Self, times: f32) -> Self {
        Self {
            jump: self.jump + other.jump * times,
            parting: self.parting + other.parting * times,
            speed: self.speed + other.speed * times,
            error: self.error + other.error * times,
        }
    }
}

/// Sums over the joints from the base to one frame, from which any pair's bounds follow at once.
///
/// Let D be the length of the chain up to a frame. A turn by a of the joint at frame j moves a point
/// of frame f by at most a (radius + D_f - D_j). Over a run of joints, that is (radius + D_f) Σ a less
/// Σ a D_j, and each Σ is a difference of these sums.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FrameSums {
    length: f32,
    /// Σ a.
    turns: Movements,
    /// Σ a D_j, less what the joints that slide move by.
    moments: Movements,
}

/// How far each movement can bring two sides together. `common` is the frame that carries both.
#[inline(never)]
pub(super) fn movements(
    sums: &[FrameSums],
    sides: &[Carried; 2],
    common: u32,
) -> Option<Movements> {
    let (above, mut all) = (sums.get(common as usize)?, Movements::default());
    for side in sides.iter().filter(|side| side.frame != common) {
        let own = sums.get(side.frame as usize)?;
        all = all
            .plus(own.turns.plus(above.turns, -1.0), side.radius + own.length)
            .plus(own.moments.plus(above.moments, -1.0), -1.0);
    }
    Some(all)
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    /// The time at its end.
    pub end: f32,
    /// The time of the point that the robot is at. It never goes back.
    pub now: f32,
    /// The commanded speeds, as a multiple of the line's.
    pub pace: f32,
    /// How far any pair can be, on the way to a stop, from where the line has it.
    pub wobble: f32,
    /// How much longer the joints that slide can make a chain.
    slid: f32,
}

/// How a new line relates to the last: its time t lies beside that one's `start + pace * t`.
pub(super) struct Turn {
    pub start: f32,
    pub pace: f32,
    pub end: f32,
}

/// How long the robot takes to stop from the full commanded speeds, once it brakes.
#[derive(Clone, Copy)]
pub(super) struct BrakingTime(pub f32);

impl Line {
    pub const NONE: Self = Self { end: 0.0, now: 0.0, pace: 0.0, wobble: 0.0, slid: 0.0 };

    /// Finds the robot on the line, or draws a new one. `radius` bounds every link's and attachment's
    /// distance from the base along the chain, slides apart.
    pub fn follow(
        &mut self,
        (robot, radius): (&Robot, f32),
        settings: &Settings,
        [positions, speeds]: [&[f32]; 2],
        most_wobble: f32,
        joints: &mut Joints,
        sums: &mut [FrameSums],
    ) -> Result<(BrakingTime, Option<Turn>), Error> {
        let (mut along, mut with_command, mut squared, mut braking) = (0.0, 0.0, 0.0, 0.0);
        for (((joint, start), position), speed) in
            joints.state.iter().zip(&*joints.ends[0]).zip(positions).zip(speeds)
        {
            along += (position - start) * joint.rate;
            with_command += speed * joint.rate;
            squared += joint.rate * joint.rate;
            braking = max(speed.abs() / joint.deceleration, braking);
        }
        let stop = settings.delay + 0.5 * braking;
        let on_line = |product: f32| {
            if squared > f32::MIN_POSITIVE && self.end > 0.0 { product / squared } else { 0.0 }
        };
        (self.now, self.pace) = (
            crate::math::clamp(on_line(along), self.now, self.end),
            max(on_line(with_command), 0.0),
        );

        // What each frame's joint is off the line by, in position and in speed.
        let off = |joints: &Joints, frame: &Frame| {
            let joint = usize::from(frame.joint);
            let (rate, start) = (joints.state.get(joint)?.rate, joints.ends[0].get(joint)?);
            let gearing = frame.multiplier.abs();
            let (position, speed) = (positions.get(joint)?, speeds.get(joint)?);
            Some(
                [position - start - rate * self.now, speed - rate * self.pace, *speed]
                    .map(|amount| gearing * amount.abs()),
            )
        };
        let (mut totals, longest) = ([0.0; 3], radius + self.slid);
        for (frame, sum) in robot.frames.iter().zip(sums.iter().skip(1)) {
            let lever = if frame.slides() { 1.0 } else { max(longest - sum.length, 0.0) };
            let amounts = off(joints, frame).ok_or(Error::BadIndex)?;
            totals.iter_mut().zip(amounts).for_each(|(total, amount)| *total += amount * lever);
        }
        let [aside, parting, speed] = totals;
        let wobble = aside + parting * stop;
        let has_room = self.now + self.pace * stop < 0.5 * self.end;
        if has_room && wobble <= most_wobble && parting <= SAME_DIRECTION * speed {
            self.wobble = wobble;
            return Ok((BrakingTime(braking), None));
        }

        let end = crate::error::size(STOPS_PER_LINE * stop + PERIODS_PER_LINE * settings.period)?;
        for (((joint, [start, last]), position), speed) in joints
            .state
            .iter_mut()
            .zip(joints.ends[0].iter().zip(&*joints.ends[1]).map(<[_; 2]>::from))
            .zip(positions)
            .zip(speeds)
        {
            let sizes = [*start, *last, *position, position + speed * end].map(f32::abs);
            joint.extent = sizes.into_iter().fold(0.0, max) + joint.error + max(most_wobble, 0.0);
        }
        let mut slid = 0.0;
        *sums.first_mut().ok_or(Error::BadIndex)? = FrameSums::default();
        for (frame, index) in robot.frames.iter().zip(1..) {
            let mut sum = || {
                let ([jump, parting, speed], motion) = (off(joints, frame)?, joints.motion(frame)?);
                let error =
                    frame.multiplier.abs() * joints.state.get(usize::from(frame.joint))?.error;
                let (own, above) = (
                    Movements { jump, parting, speed, error },
                    sums.get(usize::from(frame.parent))?,
                );
                let length = above.length + frame.rest.origin.length() + motion.slid;
                slid += motion.slid;
                *sums.get_mut(index)? = match frame.slides() {
                    true => FrameSums { length, moments: above.moments.plus(own, -1.0), ..*above },
                    false => FrameSums {
                        length,
                        turns: above.turns.plus(own, 1.0),
                        moments: above.moments.plus(own, length),
                    },
                };
                Some(())
            };
            sum().ok_or(Error::BadIndex)?;
        }
        let [starts, lasts] = &mut joints.ends;
        for ((((joint, start), last), &position), &speed) in
            joints.state.iter_mut().zip(&mut **starts).zip(&mut **lasts).zip(positions).zip(speeds)
        {
            (joint.rate, *start, *last) = (speed, position, position + speed * end);
        }
        let turn = Turn { start: self.now, pace: self.pace, end };
        *self = Self { end, now: 0.0, pace: 1.0, wobble: 0.0, slid };
        Ok((BrakingTime(braking), Some(turn)))
    }
}
