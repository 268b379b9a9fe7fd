//! `standoff bake`, and the forms that any model is written in.

use std::path::PathBuf;

use anyhow::Result;
use standoff_import::ModelFile;

use crate::input::SceneOptions;
use crate::output::Output;
use crate::report::note;

/// Rust comes first, so that it is what goes to standard output.
pub const ENDINGS: &[&str] = &["rs", "standoff", "h"];

#[derive(clap::Args, Debug)]
pub struct Bake {
    /// A mesh or a scene
    scene: PathBuf,
    #[command(flatten)]
    scene_options: SceneOptions,
    #[command(flatten)]
    output: Output,
}

impl Bake {
    pub fn run(mut self) -> Result<()> {
        self.output.ending(ENDINGS)?;
        write_model(&self.scene_options.read(&self.scene, &self.output)?.bake()?, &self.output)
    }
}

/// Writes the file itself, or Rust or C source that embeds it.
pub fn write_model(file: &ModelFile, output: &Output) -> Result<()> {
    let stem =
        output.path().and_then(|path| path.file_stem()).unwrap_or_default().to_string_lossy();
    let ending = output.ending(ENDINGS)?;
    output.write(|out| {
        Ok(match ending {
            "rs" => out.write_all(file.rust_source().as_bytes()),
            "h" => out.write_all(file.c_header(&stem).as_bytes()),
            _ => out.write_all(file.bytes()),
        }?)
    })?;
    note(format_args!("the model takes {} bytes of flash", file.bytes().len()));
    Ok(())
}
