//! What every function returns.

use standoff_core::Error;

/// The outcome of a call. Later releases may add errors.
pub type Status = i32;

/// Something is within the margin, a motion is blocked, the speed is limited, or a ray hits.
pub const STANDOFF_NOT_CLEAR: Status = 0;
/// A query has proven that all is clear.
pub const STANDOFF_CLEAR: Status = 1;
/// A call that is not such a query has succeeded.
pub const STANDOFF_OK: Status = 2;
/// Not clear yet: the work ran out, and more may prove it.
pub const STANDOFF_OUT_OF_WORK: Status = 3;
/// Not clear: a pair is within its margin. The robot may move as asked, since that takes it no nearer.
pub const STANDOFF_BACKING_OUT: Status = 4;

/// A pointer is null.
pub const STANDOFF_ERROR_NULL: Status = -1;
/// A pointer is not aligned for what it points at.
pub const STANDOFF_ERROR_MISALIGNED: Status = -2;
/// Storage is too short.
pub const STANDOFF_ERROR_STORAGE: Status = -3;
/// A count is not the robot's number of joints.
pub const STANDOFF_ERROR_COUNT: Status = -4;
/// A handle was never opened, is of another kind, or is in use by this same call.
pub const STANDOFF_ERROR_HANDLE: Status = -5;
/// A number is NaN, infinite or out of range.
pub const STANDOFF_ERROR_NUMBER: Status = -6;
/// An item or a kind of shape does not exist, or has been removed.
pub const STANDOFF_ERROR_ITEM: Status = -7;
/// A scope has no room for more.
pub const STANDOFF_ERROR_FULL: Status = -8;
/// The bytes are not a model of the right kind, or are damaged.
pub const STANDOFF_ERROR_MODEL: Status = -9;
/// The model is of a later version than this library reads.
pub const STANDOFF_ERROR_NEWER_MODEL: Status = -10;
/// A handle's storage has been overwritten.
pub const STANDOFF_ERROR_CORRUPT: Status = -11;
/// A governor brakes, and its verdict says why.
pub const STANDOFF_ERROR_FAULT: Status = -12;

/// One of the errors above.
pub struct Failure(pub Status);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(match error {
            Error::Misaligned => STANDOFF_ERROR_MISALIGNED,
            Error::StorageTooSmall { .. } => STANDOFF_ERROR_STORAGE,
            Error::JointCount { .. } | Error::ValueCount { .. } => STANDOFF_ERROR_COUNT,
            Error::BadIndex | Error::StaleHandle => STANDOFF_ERROR_ITEM,
            Error::Full | Error::TooMany { .. } => STANDOFF_ERROR_FULL,
            Error::NotAModel | Error::DamagedModel => STANDOFF_ERROR_MODEL,
            Error::NewerModel { .. } => STANDOFF_ERROR_NEWER_MODEL,
            Error::Corrupt => STANDOFF_ERROR_CORRUPT,
            _ => STANDOFF_ERROR_NUMBER,
        })
    }
}

/// Runs the body of a function, in which `?` can then be used.
#[inline(always)]
pub fn run(body: impl FnOnce() -> Result<Status, Failure>) -> Status {
    body().unwrap_or_else(|failure| failure.0)
}
