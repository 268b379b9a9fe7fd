//! Finds the mesh files that a URDF names.

use std::env;
use std::path::{Path, PathBuf};

use crate::ImportError;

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
            .chain(listed("ROS_PACKAGE_PATH"))
            .chain(installed)
            .collect();
        Ok(Self { folder, roots })
    }

    pub fn resolve(&self, name: &str) -> Result<PathBuf, ImportError> {
        let Some((package, inside)) =
            name.strip_prefix("package://").and_then(|rest| rest.split_once('/'))
        else {
            let path = self.folder.join(name.strip_prefix("file://").unwrap_or(name));
            let missing = || {
                ImportError::new(format!(
                    "the collision mesh {name:?} is missing: put it at {}",
                    path.display()
                ))
            };
            return if path.is_file() { Ok(path) } else { Err(missing()) };
        };
        let folders = self.roots.iter().flat_map(|root| {
            [Some(root.join(package)), is_package(root, package).then(|| root.clone())]
        });
        folders.flatten().map(|folder| folder.join(inside.trim_start_matches('/'))).find(|path| path.is_file()).ok_or_else(|| {
            ImportError::new(format!(
                "the collision mesh {name:?} is missing: give the folder that holds the package {package:?} \
                 with --package-path, ROS_PACKAGE_PATH or AMENT_PREFIX_PATH"
            ))
        })
    }
}

/// A checkout's folder need not be named after its package, but its `package.xml` is.
fn is_package(folder: &Path, package: &str) -> bool {
    let declared = || {
        let text = crate::text::read_text(&folder.join("package.xml")).ok()?;
        let document = crate::text::parse_xml(&text).ok()?;
        let name = document.root_element().children().find(|node| node.has_tag_name("name"))?;
        Some(name.text()?.trim() == package)
    };
    folder.ends_with(package) || declared() == Some(true)
}
