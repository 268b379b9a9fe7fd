//! The setpoint, and the stop that follows from it. It has no geometry in it.
//!
//! To stop, all speeds shrink together, as fast as the slowest joint allows. So a stop is a straight
//! line in joint space, or an arc for a differential base, and the rest of a stop is a stop again.
//!
//! A servo that lags is taken to follow a *trailing point*, which at each tick moves some of the way
//! towards the setpoint. That point never leaves the triangle of itself, the setpoint and the stop's end.

use bytemuck::{Pod, Zeroable};

use crate::math::{clamp, max, min, sin_cos};
use crate::robot::guard::Span;

/// A servo that lags has all but come to rest after this many times its lag.
const SETTLING: f32 = 3.0;

/// One joint's limits and state.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Axis {
    pub speed: f32,
    pub acceleration: f32,
    pub braking: f32,
    pub range: [f32; 2],
    pub error: f32,
    /// What rounding has taken from the position. With it, slow motion far from zero is not lost.
    pub residue: f32,
    /// From the setpoint to the trailing point.
    pub trail: f32,
}

#[derive(Debug)]
pub(super) struct Setpoint<'m> {
    pub axes: &'m mut [Axis],
    pub positions: &'m mut [f32],
    pub speeds: &'m mut [f32],
    /// The [braking time](Self::braking_time) of those speeds.
    pub time_to_rest: f32,
    pub period: f32,
    pub lag: f32,
    pub is_differential: bool,
}

/// How far rounding can put a position out.
#[inline(always)]
fn rounding(position: f32) -> f32 {
    2.0 * f32::EPSILON * position.abs()
}

impl Setpoint<'_> {
    /// How long the slowest joint takes to lose these speeds.
    #[inline(never)]
    pub fn braking_time(&self, speeds: &[f32]) -> f32 {
        let times = self.axes.iter().zip(speeds).map(|(axis, speed)| speed.abs() / axis.braking);
        times.fold(0.0, max)
    }

    /// How many times its speed a joint travels, in a tick at that speed and the stop that follows.
    pub fn stop_time(&self, braking_time: f32) -> f32 {
        if !(braking_time > self.period) {
            return self.period;
        }
        // The speed falls by the same step in each of this many later ticks.
        let ticks = (braking_time / self.period) as u32 as f32;
        self.period * (ticks + 1.0) * (1.0 - 0.5 * ticks * self.period / braking_time)
    }

    /// The speeds of the next tick of the present stop.
    pub fn brake(&self, speeds: &mut [f32]) {
        let kept = max(1.0 - self.period / self.time_to_rest, 0.0);
        speeds.iter_mut().zip(&*self.speeds).for_each(|(next, now)| *next = now * kept);
    }

    /// The lowest and the highest speed that a joint can have in the next tick.
    #[inline(always)]
    pub fn reachable(&self, axis: &Axis, speed: f32) -> [f32; 2] {
        let gain = axis.acceleration * self.period;
        let loss = min(axis.braking * self.period, speed.abs() + gain);
        match speed {
            _ if speed > 0.0 => [speed - loss, speed + gain],
            _ if speed < 0.0 => [speed - gain, speed + loss],
            _ => [-gain, gain],
        }
    }

    /// The speeds of the next tick on the straight way to `goal`.
    pub fn ramp(&self, goal: &[f32], speeds: &mut [f32]) {
        let mut share = 1.0;
        for ((axis, &now), &goal) in self.axes.iter().zip(&*self.speeds).zip(goal) {
            let [low, high] = self.reachable(axis, now);
            if !(low..=high).contains(&goal) {
                share = min((clamp(goal, low, high) - now) / (goal - now), share);
            }
        }
        for ((next, now), &goal) in speeds.iter_mut().zip(&*self.speeds).zip(goal) {
            *next = if share < 1.0 { now + (goal - now) * share } else { goal };
        }
    }

    /// The speeds of the next tick that are a share of `goal`, if the joints can reach any.
    pub fn ramp_along(&self, goal: &[f32], speeds: &mut [f32]) -> bool {
        let (mut least, mut most) = (0.0, f32::MAX);
        for ((axis, &now), &goal) in self.axes.iter().zip(&*self.speeds).zip(goal) {
            let [low, high] =
                self.reachable(axis, now).map(|it| clamp(it, -axis.speed, axis.speed));
            if goal != 0.0 {
                let [a, b] = [low / goal, high / goal];
                (least, most) = (max(min(a, b), least), min(max(a, b), most));
            } else if !(low..=high).contains(&0.0) {
                return false;
            }
        }
        let share = clamp(1.0, least, most);
        speeds.iter_mut().zip(goal).for_each(|(next, goal)| *next = goal * share);
        least <= most
    }

    /// For a differential base that keeps these speeds for `time`: the direction of its chord, and the
    /// chord's length for each unit of its forward speed.
    pub fn chord(&self, speeds: &[f32], time: f32) -> Option<([f32; 2], f32)> {
        let (&[_, _, heading, ..], &[_, _, turning, ..], true) =
            (&*self.positions, speeds, self.is_differential)
        else {
            return None;
        };
        let half = 0.5 * turning * time;
        let (sin, cos) = sin_cos(heading + half);
        Some(([cos, sin], time * if half == 0.0 { 1.0 } else { sin_cos(half).0 / half }))
    }

    /// Fills `spans` with a tick at these speeds and the stop that follows. Returns how long that may take.
    #[inline(never)]
    pub fn stop(&self, speeds: &[f32], spans: &mut [Span]) -> f32 {
        let braking_time = self.braking_time(speeds);
        let time = self.stop_time(braking_time);
        // Each tick of the stop rounds the speeds once more.
        let drift = f32::EPSILON * (4.0 + braking_time / self.period);
        // For now `half` is the travel.
        for ((span, &speed), &now) in spans.iter_mut().zip(speeds).zip(&*self.speeds) {
            let (half, moves) = (speed * time, (speed != 0.0 || now != 0.0).into());
            *span = Span { centre: 0.0, half, width: drift * half.abs(), heading: speed, moves };
        }
        if let (Some((way, length)), [x, y, turn, ..]) = (self.chord(speeds, time), &mut *spans) {
            // An arc leaves its chord by no more than its length times its angle, over 8.
            let arc = Span { width: x.width + 0.125 * (x.half * turn.half).abs(), ..*x };
            [*x, *y] = way.map(|part| Span {
                half: arc.heading * length * part,
                heading: arc.heading * part,
                ..arc
            });
        }
        // The line runs from the trailing point to the end, and is thick enough to hold the setpoint.
        let (mut along, mut squared) = (0.0, f32::MIN_POSITIVE);
        for (span, axis) in spans.iter().zip(&*self.axes) {
            let line = span.half - axis.trail;
            (along, squared) = (along - axis.trail * line, squared + line * line);
        }
        let share = clamp(along / squared, 0.0, 1.0);
        for ((span, axis), &position) in spans.iter_mut().zip(&*self.axes).zip(&*self.positions) {
            let line = span.half - axis.trail;
            let aside = -axis.trail - share * line;
            span.centre = position + (axis.trail + 0.5 * (line + aside));
            span.half = 0.5 * line;
            span.width += 0.5 * aside.abs() + axis.error + 2.0 * rounding(position);
        }
        self.period + braking_time + SETTLING * self.lag
    }

    /// Whether the stop from these speeds, which is in `spans`, takes no joint out of its range or farther out.
    pub fn is_in_range(&self, speeds: &[f32], spans: &[Span]) -> bool {
        let time = self.stop_time(self.braking_time(speeds));
        self.axes.iter().zip(spans).zip(&*self.positions).all(|((axis, span), position)| {
            let end = position + span.heading * time;
            !(span.heading < 0.0 && end < axis.range[0]
                || span.heading > 0.0 && end > axis.range[1])
        })
    }

    /// Moves on by one tick at these speeds.
    pub fn advance(&mut self, speeds: &[f32]) {
        let chord = self.chord(speeds, self.period);
        let states = self.axes.iter_mut().zip(&mut *self.positions).zip(&mut *self.speeds);
        for (joint, (((axis, position), now), &speed)) in states.zip(speeds).enumerate() {
            let step = match (chord, speeds.first()) {
                (Some(([x, y], length)), Some(forward)) if joint < 2 => {
                    forward * length * if joint == 0 { x } else { y }
                }
                _ => speed * self.period,
            };
            let old = *position;
            if step != 0.0 {
                *position += step + axis.residue;
                axis.residue = (step + axis.residue) - (*position - old);
            }
            (axis.trail, *now) = (axis.trail - (*position - old), speed);
        }
        self.time_to_rest = self.braking_time(speeds);
    }

    /// Moves the trailing point as near to the measured positions as the lag allows. Gives a joint that
    /// is then too far from it.
    pub fn follow(&mut self, measured: &[f32]) -> Option<usize> {
        let (mut along, mut squared) = (0.0, f32::MIN_POSITIVE);
        for ((axis, position), measured) in self.axes.iter().zip(&*self.positions).zip(measured) {
            (along, squared) =
                (along + axis.trail * (measured - position), squared + axis.trail * axis.trail);
        }
        let kept = clamp(along / squared, 0.0, self.lag / (self.lag + self.period));
        let mut stray = None;
        let states = self.axes.iter_mut().zip(&*self.positions).zip(measured);
        for (joint, ((axis, &position), measured)) in states.enumerate() {
            axis.trail *= kept;
            if !((measured - position - axis.trail).abs() <= axis.error + rounding(position)) {
                stray = stray.or(Some(joint));
            }
            // Numbers too small to be normal are slow on some CPUs.
            if axis.trail.abs() < f32::EPSILON * f32::EPSILON {
                axis.trail = 0.0;
            }
        }
        stray
    }
}
