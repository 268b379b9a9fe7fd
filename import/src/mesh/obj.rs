//! Wavefront OBJ.

use std::cell::Cell;
use std::io::BufReader;
use std::iter::repeat_n;
use std::path::Path;

use standoff_core::Vec3;
use tobj::{LoadError, LoadOptions, Model};

use super::builder::Builder;
use crate::ImportError;
use crate::limits::MAX_FILE_BYTES;
use crate::text::{Lines, open};

/// `tobj` holds a face in 72 bytes until its group ends and in 12 after, so groups are kept short.
const FACES_IN_GROUP: usize = 1 << 16;

pub(super) fn read(path: &Path, mesh: &mut Builder) -> Result<(), ImportError> {
    let line = Cell::new(0);
    let mut faces = 0;
    let mut models = load(path, &line, || {
        faces += 1;
        Some(faces % FACES_IN_GROUP == 0)
    })?;
    if let Err(LoadError::FaceVertexOutOfBounds) = models {
        // Indices are checked when a group ends. To find the line, give each suspect its own group.
        let mut sound = faces.saturating_sub(FACES_IN_GROUP);
        models = load(path, &line, || {
            let suspect = sound == 0;
            sound = sound.saturating_sub(1);
            suspect.then_some(true)
        })?;
    }
    let at_line = |error| ImportError::new(explain(error)).at(format!("line {}", line.get()));
    let mut count = 0;
    let mut corners = Vec::new();
    for Model { mesh: group, .. } in models.map_err(at_line)? {
        let (positions, _) = group.positions.as_chunks::<3>();
        // A group of triangles alone lists no arities.
        let triangles = if group.face_arities.is_empty() { group.indices.len() / 3 } else { 0 };
        let mut points = group.indices.iter().map(|&i| Vec3::from(positions[i as usize]));
        for arity in group.face_arities.iter().copied().chain(repeat_n(3, triangles)) {
            count += 1;
            corners.clear();
            corners.extend(points.by_ref().take(arity as usize));
            mesh.polygon(&corners, &[]).map_err(|error| error.at(format!("face {count}")))?;
        }
    }
    Ok(())
}

/// Parses the vertices and faces alone. For each face, `ends_group` says whether a group ends
/// after it, or gives `None` to leave it out.
fn load(
    path: &Path,
    line: &Cell<usize>,
    mut ends_group: impl FnMut() -> Option<bool>,
) -> Result<Result<Vec<Model>, LoadError>, ImportError> {
    let (file, _) = open(path, MAX_FILE_BYTES)?;
    line.set(0);
    let mut statement = String::new();
    let lines = Lines::new(file, line, |text, out| {
        let text = text.split('#').next().unwrap_or_default();
        statement.push_str(text.trim_end_matches('\\'));
        statement.push(' ');
        if text.ends_with('\\') {
            return;
        }
        match statement.split_whitespace().next() {
            Some("v") => out.extend([&statement, "\n"]),
            Some("f") => match ends_group() {
                Some(true) => out.extend([&statement, "\ng\n"]),
                Some(false) => out.extend([&statement, "\n"]),
                None => {}
            },
            _ => {}
        }
        statement.clear();
    });
    let options = LoadOptions { ignore_lines: true, ignore_points: true, ..Default::default() };
    let no_materials = |_: &Path| Ok(Default::default());
    Ok(tobj::load_obj_buf(&mut BufReader::new(lines), &options, no_materials).map(|all| all.0))
}

fn explain(error: LoadError) -> String {
    match error {
        LoadError::PositionParseError => "a vertex needs three numbers".into(),
        LoadError::FaceParseError => "a face needs whole numbers".into(),
        LoadError::FaceVertexOutOfBounds => "the face names a vertex that does not exist".into(),
        LoadError::ReadError => "the line cannot be read, or is longer than 1 MiB".into(),
        other => other.to_string(),
    }
}
