//! Opening inputs.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use encoding_rs_io::DecodeReaderBytes;
use standoff_import::{SceneFile, SceneReader};

use crate::origin::Origin;
use crate::output::Output;
use crate::report;

/// The text of a file, or of standard input for `-`, with a bar that follows the reading.
pub fn open_text(path: &Path) -> Result<Box<dyn Read>> {
    if path == "-" {
        return Ok(Box::new(DecodeReaderBytes::new(io::stdin())));
    }
    let file = File::open(path).with_context(|| path.display().to_string())?;
    let bar = report::bar("reading", file.metadata()?.len());
    Ok(Box::new(DecodeReaderBytes::new(bar.wrap_read(file))))
}

/// How to read a mesh file or a scene file.
#[derive(clap::Args, Debug)]
pub struct SceneOptions {
    #[command(flatten)]
    pub origin: Origin,
    /// Make each named node or object of a glTF, COLLADA or OBJ file a body of its own
    #[arg(long)]
    pub split: bool,
}

impl SceneOptions {
    /// Reads the scene and prints its warnings. It fails if `output` is one of the scene's files.
    pub fn read(&self, path: &Path, output: &Output) -> Result<SceneFile> {
        let reader = SceneReader::new("").with_origin(self.origin.point());
        let mut reader = if self.split { reader.splitting() } else { reader };
        let scene = {
            let _spinner = report::spinner("loading");
            reader.read(path)?
        };
        output.spare(reader.files())?;
        report::warnings(reader.warnings());
        Ok(scene)
    }
}
