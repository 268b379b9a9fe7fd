//! Finds the mesh files that a URDF names.

use std::cell::OnceCell;
use std::collections::{HashSet, VecDeque};
use std::env;
use std::path::{Path, PathBuf};

use crate::{ImportError, xml};

/// How ROS and Gazebo name a file inside a package or a model.
const SCHEMES: [&str; 2] = ["package://", "model://"];

/// The variables that list folders of packages or of models.
const SEARCH_PATHS: [&str; 3] = ["ROS_PACKAGE_PATH", "GZ_SIM_RESOURCE_PATH", "GAZEBO_MODEL_PATH"];

/// A folder with one of these files is a package, and so holds no others.
const MANIFESTS: [&str; 2] = ["package.xml", "manifest.xml"];

/// ROS does not look for packages in a folder with one of these files.
const IGNORE_MARKS: [&str; 3] = ["CATKIN_IGNORE", "COLCON_IGNORE", "rospack_nosubdirs"];

pub(super) struct Packages {
    folder: PathBuf,
    /// Each may be a package, or hold packages.
    roots: Vec<PathBuf>,
    /// Those of them that are searched to any depth, and the packages found there once that is needed.
    trees: Vec<PathBuf>,
    nested: OnceCell<Vec<PathBuf>>,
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
        let trees = given.iter().cloned().chain(listed("ROS_PACKAGE_PATH")).collect();
        Ok(Self { folder, roots, trees, nested: OnceCell::new() })
    }

    /// A name is a URL, but many files write a `%` in one as it stands, so that is tried too.
    pub fn resolve(&self, name: &str) -> Result<PathBuf, ImportError> {
        let decoded = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
        self.find(name)
            .or_else(|error| if decoded == name { Err(error) } else { self.find(&decoded) })
    }

    fn find(&self, name: &str) -> Result<PathBuf, ImportError> {
        let missing =
            |advice: String| ImportError::new(format!("the mesh {name:?} is missing: {advice}"));
        let plain = name.trim().replace('\\', "/");
        let Some(rest) = SCHEMES.iter().find_map(|scheme| plain.strip_prefix(scheme)) else {
            let path = self.folder.join(match plain.strip_prefix("file://") {
                Some(rest) if rest.starts_with("localhost/") => &rest["localhost".len()..],
                rest => rest.unwrap_or(&plain),
            });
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
        let nested =
            std::iter::once_with(|| self.nested.get_or_init(|| packages_below(&self.trees)));
        let nested = nested.flatten().filter(|folder| is_package(folder, package)).cloned();
        let mut paths = folders
            .flatten()
            .chain(nested)
            .map(|folder| folder.join(inside.trim_start_matches('/')));
        paths.find(|path| path.is_file()).ok_or_else(|| {
            missing(format!(
                "give the folder that holds the package {package:?} with --package-path, \
                 ROS_PACKAGE_PATH or AMENT_PREFIX_PATH"
            ))
        })
    }
}

/// The packages in and below some folders, the shallowest first.
fn packages_below(trees: &[PathBuf]) -> Vec<PathBuf> {
    let (mut waiting, mut packages) = (VecDeque::from(trees.to_vec()), Vec::new());
    // Links may lead in a circle.
    let mut seen = HashSet::new();
    while let Some(folder) = waiting.pop_front() {
        let has_any = |files: &[&str]| files.iter().any(|file| folder.join(file).exists());
        if !folder.canonicalize().is_ok_and(|real| seen.insert(real)) {
            continue;
        }
        if has_any(&MANIFESTS) {
            packages.push(folder);
        } else if !has_any(&IGNORE_MARKS) {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            let shown =
                entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
            let mut inner: Vec<_> =
                shown.map(|entry| entry.path()).filter(|it| it.is_dir()).collect();
            inner.sort();
            waiting.extend(inner);
        }
    }
    packages
}

/// A checkout's folder need not be named after its package, but its `package.xml` is.
fn is_package(folder: &Path, package: &str) -> bool {
    let declared = || {
        let text = xml::read(&folder.join("package.xml")).ok()?;
        Some(xml::parse(&text).ok()?.child("name")?.text.trim() == package)
    };
    folder.ends_with(package) || declared() == Some(true)
}
