//! Robots from URDF and SRDF files: fitted, checked on the desktop, and baked for firmware.
//!
//! ```
//! use standoff_core::robot::{Checker, Scope, Slot};
//! use standoff_import::robot::RobotReader;
//!
//! # let folder = tempfile::tempdir()?;
//! # let urdf = folder.path().join("arm.urdf");
//! # std::fs::write(&urdf, r#"<robot name="arm"><link name="base"/>
//! #   <link name="hand"><collision><geometry><sphere radius="0.1"/></geometry></collision></link>
//! #   <joint name="wrist" type="continuous"><parent link="base"/><child link="hand"/></joint>
//! # </robot>"#)?;
//! let model = RobotReader::new().read(urdf)?;
//! let robot = model.robot();
//! let mut storage = vec![Slot::EMPTY; robot.slots_needed()];
//! let mut checker = Checker::new(&robot, &mut storage)?;
//! let upright = vec![0.0; robot.joint_count()];
//! assert_eq!(checker.first_within(&upright, 0.01, &Scope::itself())?, None);
//!
//! // In a `build.rs`, write this to `OUT_DIR` and `include!` it.
//! assert!(model.bake().contains("pub static ROBOT"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod capsule;
mod colliders;
mod fit;
mod model;
mod package;
mod pairs;
mod report;
mod skeleton;
mod srdf;
mod tree;
mod urdf;

use std::path::{Path, PathBuf};

pub use model::RobotModel;
pub use report::{LeftOut, LinkFit, Reason};

use self::urdf::Urdf;
use crate::{ImportError, xml};

/// How to turn a URDF into a [`RobotModel`].
#[derive(Clone, Debug, Default)]
pub struct RobotReader {
    srdf: Option<PathBuf>,
    package_paths: Vec<PathBuf>,
    max_vertices: Option<usize>,
    use_visuals: bool,
    /// Two links, and whether to check them; later entries win.
    overrides: Vec<([String; 2], bool)>,
}

impl RobotReader {
    /// No SRDF, whole hulls, and no overrides.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the pairs to leave out from an SRDF, in place of working them out.
    pub fn with_srdf(self, srdf: impl Into<PathBuf>) -> Self {
        Self { srdf: Some(srdf.into()), ..self }
    }

    /// Adds a package's folder, or one that holds packages, to look in first for `package://` meshes.
    pub fn with_package_path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.package_paths.push(folder.into());
        self
    }

    /// Caps each hull's vertices, at 8 or more. A capped hull grows, so that it still holds its mesh.
    pub fn with_max_vertices(self, max_vertices: usize) -> Self {
        Self { max_vertices: Some(max_vertices), ..self }
    }

    /// Checks a link that has no collision shape by its visuals, in place of leaving it out.
    pub fn with_visuals(self) -> Self {
        Self { use_visuals: true, ..self }
    }

    /// Checks this pair of links, whatever the SRDF or the rules say.
    pub fn enabling(mut self, a: impl Into<String>, b: impl Into<String>) -> Self {
        self.overrides.push(([a.into(), b.into()], true));
        self
    }

    /// Leaves this pair of links out.
    pub fn disabling(mut self, a: impl Into<String>, b: impl Into<String>) -> Self {
        self.overrides.push(([a.into(), b.into()], false));
        self
    }

    /// Reads a URDF and its collision meshes.
    pub fn read(&self, urdf: impl AsRef<Path>) -> Result<RobotModel, ImportError> {
        let urdf = urdf.as_ref();
        let mut model = self
            .read_str(&xml::read(urdf)?, urdf.parent().unwrap_or(urdf))
            .map_err(|error| error.in_file(urdf))?;
        model.files.insert(0, urdf.into());
        model.warnings = model.warnings.drain(..).map(|warning| warning.in_file(urdf)).collect();
        Ok(model)
    }

    /// Reads the text of a URDF whose file would be in `folder`.
    pub fn read_str(
        &self,
        urdf: &str,
        folder: impl AsRef<Path>,
    ) -> Result<RobotModel, ImportError> {
        if self.max_vertices.is_some_and(|cap| cap < fit::FEWEST_VERTICES) {
            return Err(ImportError::new(format!(
                "a hull cannot be capped below {} vertices",
                fit::FEWEST_VERTICES
            )));
        }
        let urdf = Urdf::parse(urdf, self.use_visuals)?;
        let mut warnings = urdf.warnings.clone();
        let skeleton = skeleton::Skeleton::new(&urdf, &mut warnings)?;
        let srdf = self.srdf.as_deref().map(srdf::read).transpose()?;
        if let (Some(path), Some(rules)) = (&self.srdf, &srdf) {
            warnings.extend(srdf::unknown_links(rules, &urdf).map(|warning| warning.in_file(path)));
        }
        let packages = package::Packages::new(folder.as_ref(), &self.package_paths)?;
        let mut model =
            RobotModel::new(&urdf, skeleton, colliders::Fitter::new(packages, self.max_vertices))?;
        model.warnings.splice(..0, warnings);
        model.files.extend(self.srdf.clone());
        pairs::choose(&mut model, srdf.as_deref(), &self.overrides)?;
        model.seal()?;
        Ok(model)
    }
}
