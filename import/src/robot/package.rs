//! Finds the mesh files that a URDF names.

use std::env;
use std::path::{Path, PathBuf};

use crate::{ImportError, xml};

/// How ROS and Gazebo name a file inside a package or a model.
const SCHEMES: [&str; 2] = ["package://", "model://"];

/// The variables that list folders of packages or of models.
const SEARCH_PATHS: [&str; 3] = ["ROS_PACKAGE_PATH", "GZ_SIM_RESOURCE_PATH", "GAZEBO_MODEL_PATH"];

pub(super) struct Packages {
    folder: PathBuf,
    /// Each may be a package, or hold packages.
    roots: Vec<PathBuf>,
}

impl Packages {
    pub fn new(folder: &Path, given: &[PathBuf]) -> Result<Self, ImportError> {
        let folder = std::fs::canonicalize(Path::new(".").join(folder))?;
        let listed = |name| {
            env::var_os(name).map_or_else(Vec::new, |list| env::split_paths(&list).collect())
        };
        let installed = listed("AMENT_PREFIX_PATH").into_iter().map(|prefix| prefix.join("share"));
        let above = folder.ancestors().map(Path::to_path_buf);
        let roots = given
            .iter()
            .cloned()
            .chain(above)
            .chain(SEARCH_PATHS.into_iter().flat_map(listed))
            .chain(installed)
            .collect();
        Ok(Self { folder, roots })
    }

    pub fn resolve(&self, name: &str) -> Result<PathBuf, ImportError> {
        let missing =
            |advice: String| ImportError::new(format!("the mesh {name:?} is missing: {advice}"));
        let plain = name.trim().replace('\\', "/");
        let Some(rest) = SCHEMES.iter().find_map(|scheme| plain.strip_prefix(scheme)) else {
            let path = self.folder.join(plain.strip_prefix("file://").unwrap_or(&plain));
            let advice = format!("put it at {}", path.display());
            return if path.is_file() { Ok(path) } else { Err(missing(advice)) };
        };
        let rest = rest.trim_start_matches('/');
        let Some((package, inside)) = rest.split_once('/') else {
            // Some exporters name no package, and put the file beside the URDF.
            let found = self.roots.iter().map(|root| root.join(rest)).find(|path| path.is_file());
            let advice = "put it beside the URDF, or give its folder with --package-path";
            return found.ok_or_else(|| missing(advice.into()));
        };
        let folders = self.roots.iter().flat_map(|root| {
            [Some(root.join(package)), is_package(root, package).then(|| root.clone())]
        });
        let mut paths = folders.flatten().map(|folder| folder.join(inside.trim_start_matches('/')));
        paths.find(|path| path.is_file()).ok_or_else(|| {
            missing(format!(
                "give the folder that holds the package {package:?} with --package-path, \
                 ROS_PACKAGE_PATH or AMENT_PREFIX_PATH"
            ))
        })
    }
}

/// A checkout's folder need not be named after its package, but its `package.xml` is.
fn is_package(folder: &Path, package: &str) -> bool {
    let declared = || {
        let text = xml::read(&folder.join("package.xml")).ok()?;
        Some(xml::parse(&text).ok()?.child("name")?.text.trim() == package)
    };
    folder.ends_with(package) || declared() == Some(true)
}
