//! Opening inputs.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use encoding_rs_io::DecodeReaderBytes;
use standoff_import::{ModelFile, SceneFile, SceneReader};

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
    /// Fill each closed mesh, so that what is wholly inside it overlaps it
    #[arg(long)]
    solid: bool,
    /// Read a .pcd or .ply file as a cloud, with a ball of this radius at each point
    #[arg(long, value_name = "R", allow_hyphen_values = true, value_parser = crate::values::distance)]
    point_radius: Option<f32>,
}

impl SceneOptions {
    /// Reads the scene and prints its warnings. It fails if `output` is one of the scene's files.
    /// A model file's own origin becomes the origin, if none was given.
    pub fn read(&mut self, path: &Path, output: &Output) -> Result<SceneFile> {
        if !self.origin.is_given() && ModelFile::is_named_like_one(path) {
            self.origin = self.origin.or(ModelFile::read(path)?.origin());
        }
        let reader = SceneReader::new("").with_origin(self.origin.point());
        let reader = self.point_radius.into_iter().fold(reader, SceneReader::with_point_radius);
        let mut reader = if self.split { reader.splitting() } else { reader };
        let mut scene = {
            let _spinner = report::spinner("loading");
            reader.read(path)?
        };
        output.spare(reader.files())?;
        report::warnings(reader.warnings());
        if self.solid {
            fill(&mut scene, path)?;
        }
        Ok(scene)
    }
}

/// Fills the closed meshes of the scene that was read from `path`, and prints the warnings.
pub fn fill(scene: &mut SceneFile, path: &Path) -> Result<()> {
    for warning in scene.fill()? {
        report::note(format_args!("warning: {}: {warning}", path.display()));
    }
    Ok(())
}
