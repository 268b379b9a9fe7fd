//! The reference data, which is not part of the project.

use std::path::PathBuf;

use serde_json::Value;
use standoff_core::{Body, Mesh};
use standoff_import::SceneReader;

/// A file under the folder that `STANDOFF_DATA` names.
pub fn path(name: &str) -> PathBuf {
    PathBuf::from(
        std::env::var_os("STANDOFF_DATA")
            .expect("set STANDOFF_DATA to the reference data's folder"),
    )
    .join(name)
}

/// A mesh from `meshes/`.
pub fn mesh(name: &str) -> Mesh<'static> {
    standoff_import::read_mesh(path("meshes").join(name)).unwrap().into_mesh().unwrap()
}

/// The lines of a JSON Lines file from `cases/`.
pub fn json_cases(name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(path("cases").join(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The rows of a CSV file from `cases/`, with `None` for a field that is not a number.
pub fn csv_cases(name: &str) -> Vec<Vec<Option<f64>>> {
    let text = std::fs::read_to_string(path("cases").join(name)).unwrap();
    text.lines()
        .skip(1)
        .map(|line| line.split(',').map(|field| field.parse().ok()).collect())
        .collect()
}

/// A body of a case.
pub fn body(json: &Value) -> Body<'static> {
    SceneReader::new(".").body(&json.to_string()).unwrap()
}
