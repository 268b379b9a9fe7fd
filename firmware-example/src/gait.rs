//! A Solo12 trots and a Talos walks on the spot, under a governor that keeps each clear of itself.

use standoff_core::robot::governor::{Governor, Limits, Settings, Word};
use standoff_core::robot::{Item, Robot, Scope};
use standoff_core::{Error, sin_cos};

use super::jog::{BUDGET, MARGIN, MOST_JOINTS, PERIOD};

/// The joints of one kind swing about an angle.
struct Swing {
    /// The end of their names.
    name: &'static str,
    middle: f32,
    amplitude: f32,
    /// In radians of the cycle.
    phase: f32,
}

const fn swing(name: &'static str, middle: f32, amplitude: f32, phase: f32) -> Swing {
    Swing { name, middle, amplitude, phase }
}

pub struct Gait {
    pub name: &'static str,
    /// In radians of the cycle a second.
    rate: f32,
    limits: Limits,
    swings: &'static [Swing],
    /// The joints whose names have one of these in them are half a cycle behind.
    behind: [&'static str; 2],
}

const GAITS: [Gait; 2] = [
    Gait {
        name: "trotting",
        rate: 12.6,
        limits: Limits::new().with_speed(10.0).with_acceleration(200.0),
        swings: &[swing("HFE", 0.8, 0.35, 0.0), swing("KFE", -1.6, 0.45, 1.57)],
        behind: ["FR", "HL"],
    },
    Gait {
        name: "walking",
        rate: 5.0,
        limits: Limits::new().with_speed(3.0).with_acceleration(30.0),
        swings: &[
            swing("leg_left_3_joint", -0.4, 0.35, 0.0),
            swing("leg_right_3_joint", -0.4, 0.35, 0.0),
            swing("leg_left_4_joint", 0.8, 0.4, 1.57),
            swing("leg_right_4_joint", 0.8, 0.4, 1.57),
            swing("leg_left_5_joint", -0.4, 0.2, 0.0),
            swing("leg_right_5_joint", -0.4, 0.2, 0.0),
            swing("arm_left_2_joint", 0.35, 0.0, 0.0),
            swing("arm_right_2_joint", -0.35, 0.0, 0.0),
            swing("arm_left_4_joint", -0.6, 0.3, 0.0),
            swing("arm_right_4_joint", -0.6, 0.3, 0.0),
        ],
        behind: ["leg_right", "arm_left"],
    },
];

const MOST_TIGHT_PAIRS: usize = 8;

/// A joint that has fallen behind its swing is sent after it, at this speed for each radian.
const GAIN: f32 = 20.0;

impl Gait {
    /// The gait that names this robot's joints.
    pub fn of(robot: &Robot) -> Option<&'static Self> {
        GAITS.iter().find(|gait| robot.joints().any(|(name, _)| gait.swing(name).is_some()))
    }

    fn swing(&self, joint: &str) -> Option<&Swing> {
        self.swings.iter().find(|swing| joint.ends_with(swing.name))
    }

    /// A joint's position and speed at a point of the cycle.
    fn at(&self, joint: &str, cycle: f32) -> (f32, f32) {
        let Some(swing) = self.swing(joint) else { return (0.0, 0.0) };
        let is_behind = self.behind.iter().any(|part| joint.contains(part));
        let amplitude = if is_behind { -swing.amplitude } else { swing.amplitude };
        let (sin, cos) = sin_cos(cycle + swing.phase);
        (swing.middle + amplitude * sin, amplitude * self.rate * cos)
    }

    /// Runs for some ticks, each of which `watch` runs. Returns the share of the swings' travel that was made.
    pub fn run(
        &self,
        robot: &Robot,
        ticks: u32,
        storage: &mut [Word],
        mut watch: impl FnMut(&mut dyn FnMut()),
    ) -> Result<f32, Error> {
        // Links that are built a few millimetres apart would take up the whole budget.
        let (count, mut tight) = (robot.joint_count(), [[Item::Unvisited; 2]; MOST_TIGHT_PAIRS]);
        let excused = tight.iter_mut().zip(robot.tight_pairs());
        let excused = excused.map(|(place, (pair, _))| *place = pair.map(Item::Link)).count();
        let (mut joints, mut wanted) = ([0.0; MOST_JOINTS], [0.0; MOST_JOINTS]);
        for (joint, (name, _)) in joints.iter_mut().zip(robot.joints()) {
            *joint = self.at(name, 0.0).0;
        }
        let (limits, scope) = ([self.limits], Scope::itself().excusing(&tight[..excused]));
        let settings = Settings::new(MARGIN, PERIOD, BUDGET, &limits);
        let mut governor = Governor::new(robot, &settings, &joints[..count], storage)?;
        let (mut asked, mut made) = (0.0, 0.0);
        for tick in 0..ticks {
            for ((wanted, joint), (name, _)) in wanted.iter_mut().zip(joints).zip(robot.joints()) {
                let (position, speed) = self.at(name, self.rate * PERIOD * tick as f32);
                (*wanted, asked) = (speed + GAIN * (position - joint), asked + speed.abs());
            }
            let before = joints;
            watch(&mut || {
                let step = governor.tick(&before[..count], &wanted[..count], PERIOD, &scope);
                joints[..count].copy_from_slice(step.positions);
            });
            made += joints.iter().zip(before).map(|(new, old)| (new - old).abs()).sum::<f32>();
        }
        Ok(made / (asked * PERIOD))
    }
}
