//! What a governor answers.

use core::fmt;

use crate::Error;
use crate::robot::item::Item;

/// One tick's answer. The setpoints are valid whatever the verdict is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step<'g> {
    /// Where each joint should be at the next tick.
    pub positions: &'g [f32],
    /// The speed at which it should get there.
    pub speeds: &'g [f32],
    /// Why they are what they are.
    pub verdict: Verdict,
}

/// What became of the command.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Verdict {
    /// In one word.
    pub status: Status,
    /// The pair that the status is about. There is none if a joint's own limit slows the robot.
    pub pair: Option<[Item; 2]>,
    /// A lower bound of that pair's gap, halfway along the stop, if one is known.
    pub gap: Option<f32>,
    /// How far the setpoint moved along the command, as a share of what was asked. A program that
    /// keeps to a path lets its own clock run at this pace.
    pub share: f32,
    /// False while the robot brakes along a stop that a change in the scope has put in doubt.
    pub is_stop_proven: bool,
}

/// The later of these comes first, if several are true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Status {
    /// The command is obeyed, as fast as the joints can accelerate.
    Free,
    /// It is slowed or stopped.
    Slowed,
    /// It has lost the part that closes a gap.
    Sliding,
    /// A proof is still being made, so waiting may help.
    CatchingUp,
    /// A pair is inside its margin. It may move along or away, and no nearer.
    InsideMargin,
    /// A pair overlaps by more than its margin allows. From a shallow overlap it may back out.
    Overlapping,
    /// The robot brakes.
    Fault(Fault),
}

/// Why a governor brakes, whatever it is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Fault {
    /// This joint is farther from its setpoint than its following error. It lasts until a reset.
    NotFollowing {
        /// The joint's place in a pose.
        joint: usize,
    },
    /// A tick came over half a period late. It lasts until a reset.
    Late,
    /// Something new lies in the way of the stop that is under way.
    StopVoided,
    /// What is known of an obstacle is too old.
    Stale,
    /// The scope's base has moved. A base that moves must be a joint of the robot.
    BaseMoved,
    /// The tick's input or its scope is not valid.
    Input(Error),
}

impl Status {
    /// Its name in the manual, in C and in Python.
    pub const fn name(&self) -> &'static str {
        match self {
            Self::Free => "free",
            Self::Slowed => "slowed",
            Self::Sliding => "sliding",
            Self::CatchingUp => "catching up",
            Self::InsideMargin => "inside margin",
            Self::Overlapping => "overlapping",
            Self::Fault(_) => "fault",
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFollowing { joint } => {
                write!(f, "joint {joint} is not following its setpoint")
            }
            Self::Late => f.write_str("a tick came late"),
            Self::StopVoided => f.write_str("something new lies in the way of the stop"),
            Self::Stale => f.write_str("what is known of an obstacle is too old"),
            Self::BaseMoved => f.write_str("the base has moved: make it a joint of the robot"),
            Self::Input(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for Fault {}
