//! The errors that every part of this crate gives.

use std::fmt;

use standoff_core::bulk::BulkError;

pub(crate) fn device_error(cause: impl fmt::Display) -> BulkError {
    BulkError::Device(cause.to_string())
}

pub(crate) fn lost() -> BulkError {
    device_error("the device was lost or destroyed")
}
