//! Opening inputs.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use encoding_rs_io::DecodeReaderBytes;
use standoff_import::SceneFile;

/// The text of a file, or of standard input for `-`, with a bar that follows the reading.
pub fn open_text(path: &Path) -> Result<Box<dyn Read>> {
    if path == "-" {
        return Ok(Box::new(DecodeReaderBytes::new(io::stdin())));
    }
    let file = File::open(path).with_context(|| path.display().to_string())?;
    let bar = crate::report::bar("reading", file.metadata()?.len());
    Ok(Box::new(DecodeReaderBytes::new(bar.wrap_read(file))))
}

/// A mesh or scene file, with a spinner while it loads.
pub fn scene(path: &Path) -> Result<SceneFile> {
    let _spinner = crate::report::spinner("loading");
    Ok(standoff_import::read_scene(path)?)
}
