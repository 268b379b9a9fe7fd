//! What a reader has to report about the files that it has read.

use std::path::PathBuf;

use crate::Warning;

#[derive(Debug, Default)]
pub(super) struct Inputs {
    pub files: Vec<PathBuf>,
    pub warnings: Vec<Warning>,
    has_warned_of_rounding: bool,
}

impl Inputs {
    /// Keeps only the first such warning, since a scene far from zero has one for every body.
    pub fn warn_of_rounding(&mut self, warning: Option<Warning>) {
        if warning.is_some() && !std::mem::replace(&mut self.has_warned_of_rounding, true) {
            self.warnings.extend(warning);
        }
    }
}
