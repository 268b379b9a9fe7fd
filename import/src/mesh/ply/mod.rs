//! PLY, binary in either byte order and ASCII.

mod header;

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use glam::DVec3;

use self::header::{Element, Header, Property};
pub(crate) use self::header::{Encoding, Number};
use super::Assembly;
use super::surface::{SurfaceBuilder, strip_corners};
use crate::error::at_most;
use crate::limits::{MAX_FILE_BYTES, MAX_POINTS, MAX_TRIANGLES};
use crate::text::{coordinate, each_line, open};
use crate::{ImportError, Warning};

/// The two names that programs give to a face's list of vertices.
const CORNER_LISTS: [&str; 2] = ["vertex_indices", "vertex_index"];

/// Stands for the -1 that ends a strip.
const END_OF_STRIP: u32 = u32::MAX;

/// What the rows hold. Faces are built last, since they may come before their vertices.
#[derive(Default)]
struct Rows {
    positions: Vec<DVec3>,
    /// Indices of `positions`, face after face and then strip after strip.
    corners: [Vec<u32>; 2],
    face_sizes: Vec<u32>,
    /// The number of vertices that the header gives.
    vertex_count: usize,
}

/// Gives the next number of a row, if it is `needed`, or passes over it.
type Next<'n> = dyn FnMut(Number, bool) -> Result<f64, ImportError> + 'n;

pub(super) fn read(path: &Path) -> Result<Assembly, ImportError> {
    let (rows, warning) = read_rows(path, true)?;
    let empty = Assembly { warnings: Vec::from_iter(warning), ..Assembly::default() };
    Ok(empty.with(None, rows.into_surface()?.finish()))
}

/// The vertices, whether or not there are faces.
pub(crate) fn read_vertices(path: &Path) -> Result<(Vec<DVec3>, Option<Warning>), ImportError> {
    read_rows(path, false).map(|(rows, warning)| (rows.positions, warning))
}

fn read_rows(path: &Path, needs_faces: bool) -> Result<(Rows, Option<Warning>), ImportError> {
    let mut file = BufReader::new(open(path, MAX_FILE_BYTES)?.0);
    let header = Header::read(&mut file)?;
    let mut rows = Rows { vertex_count: check_elements(&header, needs_faces)?, ..Rows::default() };
    let warning = match header.encoding {
        Encoding::Ascii => rows.read_text(file, &header)?,
        _ => rows.read_binary(file, &header)?,
    };
    Ok((rows, warning))
}

/// The element and the number of every row, in the file's order.
fn each_row(header: &Header) -> impl Iterator<Item = (&Element, usize)> {
    let elements = header.elements.iter().filter(|element| !element.properties.is_empty());
    elements.flat_map(|element| (0..element.count).map(move |index| (element, index)))
}

fn cut_short() -> ImportError {
    ImportError::new("the file is damaged or cut short")
}

fn more_rows() -> ImportError {
    ImportError::new("the file has more rows than its header counts")
}

impl Rows {
    fn read_text(
        &mut self,
        file: impl Read,
        header: &Header,
    ) -> Result<Option<Warning>, ImportError> {
        let (mut rows, mut warning) = (each_row(header), None);
        each_line(file, header.lines + 1, |number, line| {
            let mut words = line.trim_end_matches(['\0', '\x1a']).split_whitespace().peekable();
            let Some(first) = words.peek() else { return Ok(()) };
            let left_over = match rows.next() {
                Some((element, _)) => {
                    let too_few =
                        || ImportError::new(format!("the {} has too few numbers", element.name));
                    self.add(element, &mut |_, needed| {
                        let word = words.next().ok_or_else(too_few)?;
                        if needed { coordinate(word) } else { Ok(0.0) }
                    })?;
                    words.next().map(|_| "the row has more numbers than the header names, and those left over are not read")
                }
                None if first.parse::<f64>().is_ok() => return Err(more_rows()),
                None => Some("the text after the last row is not read"),
            };
            if warning.is_none() {
                warning = left_over.map(|cause| Warning(ImportError::new(cause).at_line(number)));
            }
            Ok(())
        })?;
        match rows.next() {
            Some((element, index)) => Err(cut_short().at(format!("{} {index}", element.name))),
            None => Ok(warning),
        }
    }

    fn read_binary(
        &mut self,
        mut file: impl BufRead,
        header: &Header,
    ) -> Result<Option<Warning>, ImportError> {
        let add = |rows: &mut Self, element: &Element, mut file: &mut dyn Read| {
            rows.add(element, &mut |number, _| {
                number.read(&mut file, header.encoding).map_err(|_| cut_short())
            })
        };
        for (element, index) in each_row(header) {
            add(self, element, &mut file)
                .map_err(|error| error.at(format!("{} {index}", element.name)))?;
        }
        let rest = file.fill_buf()?;
        if rest.iter().all(|byte| *byte == 0 || byte.is_ascii_whitespace()) {
            return Ok(None);
        }
        // If what follows reads as one more face, the header's count is too low.
        let mut trial = Self { vertex_count: self.vertex_count, ..Self::default() };
        let last = header.elements.iter().rfind(|element| element.count > 0);
        if last.is_some_and(|last| add(&mut trial, last, &mut &*rest).is_ok())
            && trial.corners[0].len() >= 3
        {
            return Err(more_rows());
        }
        let bytes = io::copy(&mut file, &mut io::sink())?;
        Ok(Some(Warning::new(format!("{bytes} bytes after the last row are not read"))))
    }

    fn add(&mut self, element: &Element, next: &mut Next) -> Result<(), ImportError> {
        let (mut position, is_vertex) = (DVec3::ZERO, element.name == "vertex");
        let kind = ["face", "tristrips"].iter().position(|name| *name == element.name);
        for Property { name, length, number } in &element.properties {
            let Some(length) = length else {
                match ["x", "y", "z"].iter().position(|axis| is_vertex && axis == name) {
                    Some(axis) => position[axis] = next(*number, true)?,
                    None => drop(next(*number, false)?),
                }
                continue;
            };
            let length = next(*length, true)?;
            if !(length >= 0.0 && length.fract() == 0.0) {
                return Err(ImportError::new(format!("a list cannot have {length} items")));
            }
            let kind = kind.filter(|_| CORNER_LISTS.contains(&name.as_str()));
            for _ in 0..length as u64 {
                let index = next(*number, kind.is_some())?;
                let Some(kind) = kind else { continue };
                let is_known =
                    index >= 0.0 && index.fract() == 0.0 && (index as usize) < self.vertex_count;
                if !is_known && (kind, index) != (1, -1.0) {
                    return Err(ImportError::new("the face names a vertex that does not exist"));
                }
                self.corners[kind].push(if is_known { index as u32 } else { END_OF_STRIP });
                at_most(self.corners[kind].len() / 3, MAX_TRIANGLES, "triangles")?;
            }
            match kind {
                Some(0) => self.face_sizes.push(length as u32),
                Some(_) => self.corners[1].push(END_OF_STRIP),
                None => {}
            }
        }
        self.positions.extend(is_vertex.then_some(position));
        Ok(())
    }

    fn into_surface(self) -> Result<SurfaceBuilder, ImportError> {
        let (mut surface, [faces, strips]) = (SurfaceBuilder::default(), &self.corners);
        let (mut indices, mut corners) = (faces.iter(), Vec::new());
        for (face, &size) in self.face_sizes.iter().enumerate() {
            corners.clear();
            corners
                .extend(indices.by_ref().take(size as usize).map(|&i| self.positions[i as usize]));
            surface.polygon(&corners, &[]).map_err(|error| error.at(format!("face {face}")))?;
        }
        for strip in strips.split(|&index| index == END_OF_STRIP) {
            for places in (0..strip.len().saturating_sub(2)).map(strip_corners) {
                surface.triangle(places.map(|place| self.positions[strip[place] as usize]))?;
            }
        }
        Ok(surface)
    }
}

/// Refuses a header that gives no surface, or gives one in two ways. It returns the number of vertices.
fn check_elements(header: &Header, needs_faces: bool) -> Result<usize, ImportError> {
    let all = |names: &'static [&str]| {
        header
            .elements
            .iter()
            .filter(|element| element.count > 0 && names.contains(&&*element.name))
    };
    let has_one = |element: &Element, names: &[&str], is_list: bool| {
        let named = element.properties.iter().filter(|it| names.contains(&&*it.name));
        named.map(|property| property.length.is_some()).eq([is_list])
    };
    let (vertices, faces) =
        (Vec::from_iter(all(&["vertex"])), Vec::from_iter(all(&["face", "tristrips"])));
    let in_header = |cause: &str| Err(ImportError::new(cause).at("header"));
    let vertex = match vertices[..] {
        [vertex] if !(needs_faces && faces.is_empty()) => vertex,
        [] if !needs_faces => return Ok(0),
        [] | [_] => {
            return Err(ImportError::new(
                "the file holds no triangles: it is empty, or only points, which need --point-radius",
            ));
        }
        _ => return in_header("the element `vertex` is given twice"),
    };
    if !["x", "y", "z"].iter().all(|axis| has_one(vertex, &[axis], false)) {
        return in_header("a vertex needs the properties x, y and z, once each");
    }
    for face in faces {
        if !has_one(face, &CORNER_LISTS, true) {
            return in_header("a face needs the list `vertex_indices`, once");
        }
        at_most(face.count, MAX_TRIANGLES, "triangles")?;
    }
    at_most(vertex.count, if needs_faces { 3 * MAX_TRIANGLES } else { MAX_POINTS }, "vertices")?;
    Ok(vertex.count)
}
