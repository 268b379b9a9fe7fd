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

use crate::math::{clamp, max, min};
use crate::robot::guard::Span;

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
    /// The largest of those.
    commanded: f32,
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
    position: f32,
    /// The speed that it is known to have, signed; zero if the errors hide it.
    seen: f32,
    /// For a base, the speed across the floor that its turning can add.
    swerve: f32,
    /// Forwards, and backwards.
    ways: [Way; 2],
    /// The measured position and the commanded speed of this tick.
    measured: f32,
    wanted: f32,
}

impl Drive {
    pub fn new(deceleration: f32, error: f32, following: f32) -> Self {
        let way = Way { ahead: error + following, ..Way::default() };
        Self { braking: 1.0 / deceleration, error, following, ways: [way; 2], ..Self::default() }
    }

    /// The position nearest to `last` that the joint may have after `time` at its present speed. A pose
    /// that followed the noise of the encoder would use up the proofs. At rest it lies in the last stop.
    #[inline(always)]
    pub fn near(&self, time: f32, last: f32) -> f32 {
        let [forward, backward] = &self.ways;
        let position = self.position + (forward.speed - backward.speed) * time;
        let low = position - min(backward.ahead, self.error);
        clamp(last, low, position + min(forward.ahead, self.error))
    }

    /// How fast each way can be for one of the stops, with this share of the command.
    #[inline(always)]
    fn speeds(&self, stop: Stop, share: f32) -> [f32; 2] {
        let [forward, backward] =
            if stop == Stop::Planned { [0.0; 2] } else { [self.ways[0].speed, self.ways[1].speed] };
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
    /// How long the slowest joint takes to lose the speed that it may have, and its wanted one.
    real_time: f32,
    wanted_time: f32,
    /// How long the setpoints that are faster than their commands take to slow down to them.
    slowing_time: f32,
    /// Whether a command to move may be in effect, and whether there has been a tick.
    is_commanded: bool,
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
        Self {
            all,
            has_base,
            period,
            delay,
            lag,
            run_ticks,
            runs,
            ticks: 0,
            real_time: 0.0,
            wanted_time: 0.0,
            slowing_time: period,
            is_commanded: false,
            is_started: false,
        }
    }

    /// Takes in the measured positions and the wanted speeds of the drives from `first` on.
    pub fn take_in(&mut self, first: usize, positions: &[f32], speeds: &[f32]) {
        let drives = self.all.get_mut(first..).unwrap_or_default();
        for ((drive, &position), &speed) in drives.iter_mut().zip(positions).zip(speeds) {
            (drive.measured, drive.wanted) = (position, speed);
        }
    }

    /// Moves on to those positions, given the measured speeds if there are any.
    /// Says whether a joint has got farther than it could have.
    #[inline(never)]
    pub fn observe(&mut self, speeds: &[f32]) -> bool {
        let (period, lag, mut has_overrun) = (self.period, self.lag, false);
        if let Some(swerve) = self.swerve(Stop::Real, 0.0, self.delay + self.real_time)
            && let [.., x, y, _, _] = self.all
        {
            (x.swerve, y.swerve) = (swerve, swerve);
        }
        // A servo that is stepped once in a period loses speed more slowly than any other with its lag.
        let (slowing, fading) = (period / self.slowing_time, lag / (lag + period));
        self.ticks += 1;
        let is_new_run = self.ticks >= self.run_ticks;
        self.ticks *= u32::from(!is_new_run);
        let (mut real_time, mut wanted_time, mut is_commanded) = (0.0, 0.0, false);
        for (index, drive) in self.all.iter_mut().enumerate() {
            let step = if self.is_started { drive.measured - drive.position } else { 0.0 };
            let rounding = 2.0 * f32::EPSILON * drive.measured.abs();
            let seen = max(step.abs() - 2.0 * drive.error - rounding, 0.0).copysign(step) / period;
            let given = speeds.get(index).copied();
            (drive.position, drive.seen) = (drive.measured, given.unwrap_or(seen));
            let aside = drive.swerve;
            let creep = SETTLED * period / drive.braking;
            let least_ahead = drive.error + drive.following + lag * (aside + creep) + rounding;
            let (mut step, mut given, mut fastest) = (step, given.unwrap_or(0.0), drive.seen.abs());
            for way in &mut drive.ways {
                let travel = (way.speed + aside) * period;
                let ahead = way.ahead + travel - step;
                way.ahead = min(ahead, least_ahead + lag * way.trailing_speed);
                // The joint itself is at least as far as its measured position less the error.
                if ahead < -drive.error {
                    has_overrun |=
                        ahead + drive.error + rounding + JITTER * travel + creep * period < 0.0;
                    way.ahead = drive.error;
                }
                if way.trailing_speed > 0.0 || given > 0.0 {
                    // The servo followed the setpoint's old speed through the tick that has passed.
                    let excess = (way.trailing_speed - way.speed) * fading;
                    let is_settled = way.speed == 0.0 && excess < creep;
                    let trailing_speed = if is_settled { 0.0 } else { way.speed + excess };
                    // The commands of that tick have slowed the setpoint.
                    let slowed = way.speed - (way.speed - way.commanded) * slowing;
                    way.speed = max(max(slowed, way.commanded), given);
                    way.trailing_speed = max(trailing_speed, way.speed);
                    if is_new_run {
                        way.begin_run(self.runs);
                    }
                    fastest = max(way.speed, fastest);
                    is_commanded |= way.commanded > 0.0;
                }
                (step, given) = (-step, -given);
            }
            real_time = max(fastest * drive.braking, real_time);
            wanted_time = max(drive.wanted.abs() * drive.braking, wanted_time);
        }
        (self.real_time, self.wanted_time) = (real_time, wanted_time);
        (self.is_commanded, self.is_started) = (is_commanded, true);
        has_overrun
    }

    /// Records that the drives are sent this share of their wanted speeds.
    pub fn command(&mut self, share: f32) {
        let mut slowing_time = self.period;
        for drive in self.all.iter_mut() {
            let (way, speed) =
                (&mut drive.ways[usize::from(drive.wanted < 0.0)], share * drive.wanted.abs());
            way.commands[0] = max(speed, way.commands[0]);
            if speed > way.commanded {
                (way.commanded, way.speed) = (speed, max(speed, way.speed));
                way.trailing_speed = max(speed, way.trailing_speed);
            }
            let [forward, backward] = &drive.ways;
            let excess =
                max(forward.speed - forward.commanded, backward.speed - backward.commanded);
            slowing_time = max(excess * drive.braking, slowing_time);
        }
        (self.real_time, self.slowing_time) = (self.braking_time(Stop::Real, share), slowing_time);
    }

    /// How long the slowest joint takes to stop, once it brakes.
    pub fn braking_time(&self, stop: Stop, share: f32) -> f32 {
        max(share * self.wanted_time, if stop == Stop::Planned { 0.0 } else { self.real_time })
    }

    /// How long the present speeds take to cover half of their stop.
    pub fn halfway_time(&self) -> f32 {
        0.5 * self.delay + 0.25 * self.real_time
    }

    /// The same for the speeds that the servos may still have.
    pub fn settling_time(&self) -> f32 {
        let of = |drive: &Drive| {
            max(drive.ways[0].trailing_speed, drive.ways[1].trailing_speed) * drive.braking
        };
        self.all.iter().map(of).fold(0.0, max)
    }

    /// A base that turns as it drives may stop on an arc. Gives the speed that turning for `time` can add
    /// to its x and to its y, if there is a base.
    #[inline(always)]
    fn swerve(&self, stop: Stop, share: f32, time: f32) -> Option<f32> {
        let [x, y, _, turn] = self.all.last_chunk().filter(|_| self.has_base)?;
        let [x, y, turn] = [x, y, turn].map(|drive| {
            let [forward, backward] = drive.speeds(stop, share);
            max(forward, backward)
        });
        Some((x + y) * min(turn * (time + self.lag), 1.0))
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
        for (drive, span) in self.all.iter().zip(&mut *spans) {
            let [forward, backward] = drive.speeds(stop, share);
            let mut high = drive.ways[0].ahead + forward * time;
            let mut low = drive.ways[1].ahead + backward * time;
            if !is_planned && drive.seen > 0.0 {
                high = max(high, drive.error + drive.seen * time);
            } else if !is_planned && drive.seen < 0.0 {
                low = max(low, drive.error - drive.seen * time);
            }
            *span = Span {
                centre: drive.position + 0.5 * (high - low),
                half: 0.0,
                width: max(0.5 * (high + low), 0.0) + f32::EPSILON * drive.position.abs(),
                heading: if is_planned { drive.wanted } else { 0.0 },
                moves: (forward + backward > 0.0).into(),
            };
        }
        if let Some(swerve) = self.swerve(stop, share, time).filter(|&swerve| swerve > 0.0)
            && let [.., x, y, _, _] = spans
        {
            for span in [x, y] {
                (span.width, span.moves) = (span.width + swerve * time, 1);
            }
        }
        delay + braking + SETTLING * self.lag
    }

    /// Whether no setpoint can move any more.
    pub fn is_at_rest(&self) -> bool {
        self.real_time <= self.period && !self.is_commanded
    }
}

impl Way {
    /// Forgets the oldest run of commands, if `runs` of them can be in effect.
    #[inline(always)]
    fn begin_run(&mut self, runs: usize) {
        let [a, b, c, _] = self.commands;
        let kept = |run: usize, command: f32| if run < runs { command } else { 0.0 };
        let [a, b, c] = [kept(1, a), kept(2, b), kept(3, c)];
        (self.commands, self.commanded) = ([0.0, a, b, c], max(max(a, b), c));
    }
}
