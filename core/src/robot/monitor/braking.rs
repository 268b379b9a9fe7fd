//! Where the joints can get to, if every later command is zero. It has no geometry in it.
//!
//! Each joint has a *setpoint* that obeys the commands, up to the delay late. When it is faster than
//! its command, it slows at the joint's deceleration, or in step with the others that are slowing. The
//! joint itself trails that setpoint. For each way of each joint, this keeps a bound of the setpoint's
//! speed and of its position, and the measured positions are held to those bounds at every tick.
//!
//! The stop is a box, in which each joint may be anywhere between here and its own farthest point. So
//! it holds whether the drives keep to the path or each brakes as hard as it can.

use bytemuck::{Pod, Zeroable};

use crate::math::{max, min};
use crate::robot::guard::{BASE_COORDINATES, Span};

/// The commands that may still be in effect are kept as the largest of each of this many runs of ticks.
const RUNS: usize = 4;

/// A plan brakes this much more gently than the drives can, and allows for the delay this many times.
/// A robot that follows it late then never needs a sudden stop.
const GENTLY: f32 = 1.05;
const DELAYS: f32 = 3.0;

/// A servo that lags has all but come to rest after this many times its lag.
const SETTLING: f32 = 3.0;

/// A servo counts as settled once it could stop in this share of a period.
const SETTLED: f32 = 1e-3;

/// A measured position may be past its bound by this share of the tick's travel. A tick is never exactly
/// a period long.
const JITTER: f32 = 0.1;

/// One joint, moving one way. Positions grow along that way.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
struct Way {
    commands: [f32; RUNS],
    /// The setpoint is no faster than this.
    speed: f32,
    /// Nor is the joint: this follows `speed` down only at the pace of the lag.
    trailing_speed: f32,
    /// The setpoint is no farther than this beyond the measured position, errors included.
    ahead: f32,
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Drive {
    /// The time that it takes to lose one unit of speed.
    braking: f32,
    error: f32,
    following: f32,
    pub position: f32,
    /// The speed that it is known to have, signed; zero if the errors hide it.
    seen: f32,
    /// Forwards, and backwards.
    ways: [Way; 2],
    /// The commanded speed of this tick.
    pub wanted: f32,
}

impl Drive {
    pub fn new(deceleration: f32, error: f32, following: f32) -> Self {
        let way = Way { ahead: error + following, ..Way::default() };
        Self { braking: 1.0 / deceleration, error, following, ways: [way; 2], ..Self::default() }
    }

    /// How fast each way can be for one of the stops, with this share of the command.
    #[inline(always)]
    fn speeds(&self, stop: Stop, share: f32) -> [f32; 2] {
        let [forward, backward] =
            if stop == Stop::Planned { [0.0; 2] } else { self.ways.map(|way| way.speed) };
        [max(share * self.wanted, forward), max(-share * self.wanted, backward)]
    }
}

/// Which stop is meant.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stop {
    /// That of the command alone, with something to spare. It sets the pace of an approach.
    Planned,
    /// That of the motion which the robot really has. Only this one is needed for safety.
    Real,
    /// One that holds both.
    Either,
}

#[derive(Debug)]
pub(super) struct Drives<'m> {
    pub all: &'m mut [Drive],
    has_base: bool,
    period: f32,
    delay: f32,
    lag: f32,
    /// The ticks of one run, how many runs can be in effect, and how long the newest has lasted.
    run_ticks: u32,
    runs: usize,
    ticks: u32,
    /// Whether there has been a tick.
    is_started: bool,
}

impl<'m> Drives<'m> {
    pub fn new(all: &'m mut [Drive], has_base: bool, [period, delay, lag]: [f32; 3]) -> Self {
        // A delay of a whole number of periods may have been rounded up.
        let ticks = ((delay / period + 0.999) as u32).max(1);
        let (run_ticks, runs) = match ticks as usize {
            runs @ ..=RUNS => (1, runs),
            _ => ((ticks - 1).div_ceil(RUNS as u32 - 1), RUNS),
        };
        Self { all, has_base, period, delay, lag, run_ticks, runs, ticks: 0, is_started: false }
    }

    /// Takes in the measured positions, and the measured speeds if there are any. Says whether a joint
    /// has got farther than it could have.
    pub fn observe(&mut self, positions: impl Iterator<Item = f32>, speeds: &[f32]) -> bool {
        let (period, is_started, mut has_overrun) = (self.period, self.is_started, false);
        let (swerving, swerve) =
            self.swerve(Stop::Real, 0.0, self.delay + self.braking_time(Stop::Real, 0.0));
        let slowing = period / self.slowing_time();
        let fading = 1.0 - min(period / self.lag, 1.0);
        self.ticks += 1;
        let is_new_run = self.ticks >= self.run_ticks;
        self.ticks *= u32::from(!is_new_run);
        for (index, (drive, position)) in self.all.iter_mut().zip(positions).enumerate() {
            let step = if is_started { position - drive.position } else { 0.0 };
            let rounding = 2.0 * f32::EPSILON * position.abs();
            let seen = max(step.abs() - 2.0 * drive.error - rounding, 0.0).copysign(step) / period;
            let given = speeds.get(index).copied();
            (drive.position, drive.seen) = (position, given.unwrap_or(seen));
            let aside = if swerving.contains(&index) { swerve } else { 0.0 };
            for (way, sign) in drive.ways.iter_mut().zip([1.0, -1.0]) {
                let travel = (way.speed + aside) * period;
                let creep = SETTLED * period / drive.braking;
                let ahead = way.ahead + travel - sign * step;
                let trailing = self.lag * (way.trailing_speed + aside + creep) + rounding;
                way.ahead = min(ahead, drive.error + drive.following + trailing);
                // The joint itself is at least as far as its measured position less the error.
                if ahead < -drive.error {
                    has_overrun |=
                        ahead + drive.error + rounding + JITTER * travel + creep * period < 0.0;
                    way.ahead = drive.error;
                }
                if way.trailing_speed > 0.0 || given.is_some() {
                    // The commands of the tick that has passed have slowed the setpoint.
                    let commanded = way.commanded(self.runs);
                    way.speed = max(way.speed - (way.speed - commanded) * slowing, commanded);
                    way.speed = max(sign * given.unwrap_or_default(), way.speed);
                    let excess = (way.trailing_speed - way.speed) * fading;
                    let is_settled = excess < creep;
                    way.trailing_speed = way.speed + if is_settled { 0.0 } else { excess };
                    if is_new_run {
                        let [a, b, c, _] = way.commands;
                        way.commands = [0.0, a, b, c];
                    }
                }
            }
        }
        self.is_started = true;
        has_overrun
    }

    /// How long the setpoints that are faster than their commands take to slow down to them.
    fn slowing_time(&self) -> f32 {
        let mut longest = self.period;
        for drive in self.all.iter() {
            for way in drive.ways.iter().filter(|way| way.speed > 0.0) {
                longest = max((way.speed - way.commanded(self.runs)) * drive.braking, longest);
            }
        }
        longest
    }

    /// Records that the drives are sent this share of their wanted speeds.
    pub fn command(&mut self, share: f32) {
        for drive in self.all.iter_mut().filter(|drive| drive.wanted != 0.0) {
            let (way, speed) =
                (&mut drive.ways[usize::from(drive.wanted < 0.0)], share * drive.wanted.abs());
            way.commands[0] = max(speed, way.commands[0]);
            (way.speed, way.trailing_speed) =
                (max(speed, way.speed), max(speed, way.trailing_speed));
        }
    }

    /// How long the slowest joint takes to stop, once it brakes.
    #[inline(never)]
    pub fn braking_time(&self, stop: Stop, share: f32) -> f32 {
        self.all.iter().fold(0.0, |longest, drive| {
            let [forward, backward] = drive.speeds(stop, share);
            let seen = if stop == Stop::Planned { 0.0 } else { drive.seen.abs() };
            max(max(max(forward, backward), seen) * drive.braking, longest)
        })
    }

    /// The same for the speeds that the servos may still have.
    pub fn settling_time(&self) -> f32 {
        let of = |drive: &Drive| {
            max(drive.ways[0].trailing_speed, drive.ways[1].trailing_speed) * drive.braking
        };
        self.all.iter().map(of).fold(0.0, max)
    }

    /// A base that turns as it drives may stop on an arc. Gives its coordinates across the floor, and
    /// the speed that turning for `time` can add to each.
    fn swerve(&self, stop: Stop, share: f32, time: f32) -> (core::ops::Range<usize>, f32) {
        let Some([x, y, _, turn]) = self.all.last_chunk().filter(|_| self.has_base) else {
            return (0..0, 0.0);
        };
        let [x, y, turn] = [x, y, turn].map(|drive| {
            let [forward, backward] = drive.speeds(stop, share);
            max(forward, backward)
        });
        let first = self.all.len() - BASE_COORDINATES;
        (first..first + 2, (x + y) * min(turn * (time + self.lag), 1.0))
    }

    /// Fills `spans` with one of the stops, after this share of the command. Returns how long it may take.
    #[inline(never)]
    pub fn stop(&self, stop: Stop, share: f32, spans: &mut [Span]) -> f32 {
        let braking = self.braking_time(stop, share);
        let (delay, braking) = match stop {
            // A drive may change its speed only once in a period.
            Stop::Real => (self.delay + 0.5 * self.period, braking),
            _ => (DELAYS * self.delay, GENTLY * braking),
        };
        let (time, is_planned) = (delay + 0.5 * braking, stop == Stop::Planned);
        let (swerving, swerve) = self.swerve(stop, share, time);
        for (index, (drive, span)) in self.all.iter().zip(spans).enumerate() {
            let [forward, backward] = drive.speeds(stop, share);
            let seen = if is_planned { 0.0 } else { drive.seen * time };
            let high = max(
                drive.ways[0].ahead + forward * time,
                if seen > 0.0 { drive.error + seen } else { f32::MIN },
            );
            let low = max(
                drive.ways[1].ahead + backward * time,
                if seen < 0.0 { drive.error - seen } else { f32::MIN },
            );
            let aside = if swerving.contains(&index) { swerve * time } else { 0.0 };
            *span = Span {
                centre: drive.position + 0.5 * (high - low),
                half: 0.0,
                width: max(0.5 * (high + low), 0.0) + aside + f32::EPSILON * drive.position.abs(),
                heading: if is_planned { drive.wanted } else { 0.0 },
                moves: (forward + backward + aside > 0.0).into(),
            };
        }
        delay + braking + SETTLING * self.lag
    }

    /// Whether no setpoint can move any more.
    pub fn is_at_rest(&self) -> bool {
        self.braking_time(Stop::Real, 0.0) <= self.period
            && self
                .all
                .iter()
                .flat_map(|drive| &drive.ways)
                .all(|way| way.commanded(self.runs) == 0.0)
    }
}

impl Way {
    /// The largest command that may be in effect.
    #[inline(always)]
    fn commanded(&self, runs: usize) -> f32 {
        self.commands.iter().take(runs).fold(0.0, |most, &command| max(command, most))
    }
}
