//! Wavefront OBJ.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use glam::DVec3;

use super::surface::SurfaceBuilder;
use super::{Assembly, Objects};
use crate::error::at_most;
use crate::limits::{MAX_BODIES, MAX_FILE_BYTES, MAX_LINE_BYTES, MAX_TRIANGLES};
use crate::text::{each_line, number, open, vertex};
use crate::{ImportError, Warning};

/// The statements of the format that give no surface: looks, groups, lines, and the parts of a
/// free-form surface, whose `surf` is warned of.
const PASSED_OVER: &str = "vt vn vp vc l p o g s mg usemtl mtllib usemap maplib lod bevel c_interp d_interp \
    shadow_obj trace_obj ctech stech cstype deg bmat step curv curv2 parm trim hole scrv sp end con";

/// More unknown statements than this are not named: the file is then hardly an OBJ.
const MOST_NAMED: usize = 8;

/// The statements read so far. Faces are built last, since one may name a vertex that follows it.
#[derive(Default)]
struct Statements {
    positions: Vec<DVec3>,
    /// Indices of `positions`, face after face.
    corners: Vec<u32>,
    faces: Vec<Face>,
    triangles: usize,
    /// The number of each name, counted from 1. Object 0 has no name.
    names: HashMap<Arc<str>, u32>,
    object: u32,
    /// Whether an `o` has been seen, after which a `g` is only a group within an object.
    has_objects: bool,
    /// The first place of each kind of statement that is left out.
    left_out: BTreeMap<String, Warning>,
}

struct Face {
    corners: u32,
    object: u32,
    line: u32,
}

pub(super) fn read(path: &Path, objects: Objects) -> Result<Assembly, ImportError> {
    let (file, _) = open(path, MAX_FILE_BYTES)?;
    let (mut statements, mut statement) = (Statements::default(), String::new());
    each_line(file, 1, |line, text| {
        let text = without_comment(text).trim_end_matches(['\0', '\x1a']).trim();
        statement.push_str(text.trim_end_matches('\\'));
        at_most(statement.len(), MAX_LINE_BYTES as usize, "bytes in a continued line")?;
        // A backslash continues a list of numbers, but it may simply end a name or a Windows path.
        if text.ends_with('\\') && statement.starts_with(['v', 'f', 'l']) {
            statement.push(' ');
        } else {
            statements.add(&statement, line, objects)?;
            statement.clear();
        }
        Ok(())
    })?;
    if !statement.is_empty() {
        return Err(ImportError::new("the file ends in the middle of a continued line"));
    }
    statements.build()
}

/// A `#` starts a comment, except in Microsoft's `1.#QNAN`.
fn without_comment(line: &str) -> &str {
    let is_comment = |&(at, _): &(usize, &str)| {
        !(line[..at].ends_with("1.") && line[at + 1..].starts_with(['Q', 'S', 'I']))
    };
    line.match_indices('#').find(is_comment).map_or(line, |(at, _)| &line[..at])
}

impl Statements {
    fn add(&mut self, statement: &str, line: usize, objects: Objects) -> Result<(), ImportError> {
        let mut words = statement.split_whitespace();
        match words.next() {
            // trimesh writes this for an empty part, and does not count it.
            Some("v") if statement.trim() == "v" => {}
            // A weight or a colour may follow the position.
            Some("v") => self.positions.push(vertex(&mut words)?),
            Some("f") => self.add_face(words, line)?,
            Some(key @ ("o" | "g")) if objects == Objects::Apart => {
                self.has_objects |= key == "o";
                if key == "o" || !self.has_objects {
                    let next = self.names.len() + 1;
                    let name = statement.trim_start()[1..].trim();
                    self.object = *self.names.entry(name.into()).or_insert(next as u32);
                    at_most(self.names.len(), MAX_BODIES, "objects")?;
                }
            }
            Some("vt" | "vn") => {}
            Some(key)
                if !PASSED_OVER.split(' ').any(|known| known == key)
                    && self.left_out.len() < MOST_NAMED =>
            {
                let cause = match key {
                    "surf" => "free-form surfaces are left out: export them as polygons".into(),
                    _ => format!("the statement {:?} is not read", format!("{key:.40}")),
                };
                self.left_out
                    .entry(key.into())
                    .or_insert(Warning(ImportError::new(cause).at_line(line)));
            }
            _ => {}
        }
        Ok(())
    }

    fn add_face<'w>(
        &mut self,
        words: impl Iterator<Item = &'w str>,
        line: usize,
    ) -> Result<(), ImportError> {
        let start = self.corners.len();
        for word in words {
            // Indices count from 1, or back from the last vertex so far.
            let index: i64 = number(word.split('/').next().unwrap_or_default())?;
            let index = if index < 0 { self.positions.len() as i64 + index } else { index - 1 };
            self.corners.push(index.try_into().map_err(|_| no_such_vertex())?);
        }
        let corners = self.corners.len() - start;
        if corners < 3 {
            self.corners.truncate(start);
            return Ok(());
        }
        self.triangles += corners - 2;
        self.faces.push(Face { corners: corners as u32, object: self.object, line: line as u32 });
        at_most(self.triangles, MAX_TRIANGLES, "triangles")
    }

    fn build(self) -> Result<Assembly, ImportError> {
        let mut objects: Vec<(Option<Arc<str>>, SurfaceBuilder)> = Vec::new();
        objects.resize_with(self.names.len() + 1, Default::default);
        for (name, object) in self.names {
            objects[object as usize].0 = Some(name);
        }
        let (mut indices, mut corners) = (self.corners.iter(), Vec::new());
        for face in &self.faces {
            let at_line = |error: ImportError| error.at_line(face.line as usize);
            corners.clear();
            for &index in indices.by_ref().take(face.corners as usize) {
                let position = self.positions.get(index as usize);
                corners.push(*position.ok_or_else(|| at_line(no_such_vertex()))?);
            }
            objects[face.object as usize].1.polygon(&corners, &[]).map_err(at_line)?;
        }
        let empty =
            Assembly { warnings: self.left_out.into_values().collect(), ..Assembly::default() };
        Ok(objects.into_iter().fold(empty, |all, (name, surface)| all.with(name, surface.finish())))
    }
}

fn no_such_vertex() -> ImportError {
    ImportError::new("the face names a vertex that does not exist")
}
