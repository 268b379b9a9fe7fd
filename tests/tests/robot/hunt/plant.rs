//! Drives in f64, with delays, limits and lag.

use std::collections::VecDeque;

use standoff_tests::Rng;

/// How a drive's setpoint follows the commanded speeds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ramp {
    AtOnce,
    /// Each joint by itself, and some harder than they are sure to.
    Separate,
    /// All on a straight line towards the command, as fast as the slowest can.
    InStep,
}

/// A drive that takes speeds.
#[derive(Debug)]
pub struct SpeedDrive {
    pub ramp: Ramp,
    pub decelerations: Vec<f64>,
    /// For each joint, how much harder than that it brakes, and how hard it accelerates by comparison.
    strengths: Vec<[f64; 2]>,
    pub lag: f64,
    waiting: VecDeque<Vec<f64>>,
    setpoint_speeds: Vec<f64>,
    pub speeds: Vec<f64>,
}

impl SpeedDrive {
    /// Each command takes effect `late` ticks after it is given.
    pub fn new(ramp: Ramp, decelerations: Vec<f64>, late: usize, lag: f64, rng: &mut Rng) -> Self {
        let zero = vec![0.0; decelerations.len()];
        let mut either = |other: f64| [1.0, other][rng.below(2)];
        let strengths = zero.iter().map(|_| [either(3.0), either(0.4) * either(50.0)]).collect();
        let waiting = vec![zero.clone(); late].into();
        Self {
            ramp,
            decelerations,
            strengths,
            lag,
            waiting,
            setpoint_speeds: zero.clone(),
            speeds: zero,
        }
    }

    /// Takes a command, and gives the one that takes effect.
    pub fn command(&mut self, speeds: Vec<f64>) -> Vec<f64> {
        self.waiting.push_back(speeds);
        self.waiting.pop_front().unwrap()
    }

    pub fn pass(&mut self, command: &[f64], time: f64) {
        let changes = command.iter().zip(&self.setpoint_speeds).map(|(command, now)| command - now);
        let longest = changes
            .zip(&self.decelerations)
            .map(|(change, rate)| change.abs() / rate)
            .fold(time, f64::max);
        for (joint, now) in self.setpoint_speeds.iter_mut().enumerate() {
            let change = command[joint] - *now;
            let most = self.decelerations[joint]
                * self.strengths[joint][usize::from(change * *now >= 0.0)]
                * time;
            *now += match self.ramp {
                Ramp::AtOnce => change,
                Ramp::Separate => change.clamp(-most, most),
                Ramp::InStep => change * time / longest,
            };
            self.speeds[joint] += (*now - self.speeds[joint]) * (time / self.lag).min(1.0);
        }
    }
}
