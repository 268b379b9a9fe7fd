//! Why a plan cannot begin.

use core::fmt;

use standoff_core::Error;
use standoff_core::robot::Item;

/// The start, or one of the goals by its place in their list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the enum says it")]
pub enum End {
    Start,
    Goal(usize),
}

/// Why there is nothing to search for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlanError {
    /// This pair is not proven outside its margin at this end.
    NotClear(End, [Item; 2]),
    /// This joint is outside its limits at this end.
    OutOfRange(End, usize),
    /// No goal was given.
    NoGoal,
    /// A pose is not valid.
    Input(Error),
}

impl From<Error> for PlanError {
    fn from(error: Error) -> Self {
        Self::Input(error)
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Start => f.write_str("the start"),
            Self::Goal(place) => write!(f, "goal {place}"),
        }
    }
}

impl fmt::Display for PlanError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotClear(end, [a, b]) => {
                write!(f, "{end} is not clear: {a:?} is within its margin of {b:?}")
            }
            Self::OutOfRange(end, joint) => write!(f, "{end} has joint {joint} outside its limits"),
            Self::NoGoal => f.write_str("no goal was given"),
            Self::Input(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for PlanError {}
