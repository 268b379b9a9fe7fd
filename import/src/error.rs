//! Why a file was refused, and what was doubtful in one that was read.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

/// Why a file was refused. It prints as `file: place: cause`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImportError {
    file: Option<PathBuf>,
    place: Option<String>,
    cause: String,
}

impl ImportError {
    /// An error that has no file or place yet.
    pub(crate) fn new(cause: impl Display) -> Self {
        Self { file: None, place: None, cause: cause.to_string() }
    }

    /// Adds a place around any that is known. An error from another file, such as a mesh that a
    /// scene names, becomes the cause as a whole.
    pub(crate) fn at(self, place: impl Display) -> Self {
        match (&self.file, &self.place) {
            (Some(_), _) => Self::new(self).at(place),
            (None, Some(inner)) => Self { place: Some(format!("{place}, {inner}")), ..self },
            (None, None) => Self { place: Some(place.to_string()), ..self },
        }
    }

    /// Adds a line's number around any place that is known.
    pub(crate) fn at_line(self, line: usize) -> Self {
        self.at(format_args!("line {line}"))
    }

    /// Names the file, unless one is named already.
    pub(crate) fn in_file(mut self, file: &Path) -> Self {
        self.file.get_or_insert_with(|| file.to_owned());
        self
    }

    /// The file that was being read; `None` for text that was handed over directly.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// Where in the file, for people to read: a line, a body or a link.
    pub fn place(&self) -> Option<&str> {
        self.place.as_deref()
    }

    /// What is wrong, for people to read.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl Display for ImportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{}: ", file.display())?;
        }
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.cause)
    }
}

impl std::error::Error for ImportError {}

impl From<std::io::Error> for ImportError {
    fn from(error: std::io::Error) -> Self {
        Self::new(error)
    }
}

impl From<standoff_core::Error> for ImportError {
    fn from(error: standoff_core::Error) -> Self {
        Self::new(error)
    }
}

/// Something in a file that was left out, moved or guessed at. It prints as `file: place: cause`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning(pub(crate) ImportError);

impl Warning {
    pub(crate) fn new(cause: impl Display) -> Self {
        Self(ImportError::new(cause))
    }

    /// Names the file, unless one is named already.
    pub(crate) fn in_file(self, file: &Path) -> Self {
        Self(self.0.in_file(file))
    }
}

impl Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Refuses more than `limit` of `what`.
pub(crate) fn at_most(count: usize, limit: usize, what: &str) -> Result<(), ImportError> {
    if count > limit {
        return Err(ImportError::new(format!("too many {what}: the limit is {limit}")));
    }
    Ok(())
}
