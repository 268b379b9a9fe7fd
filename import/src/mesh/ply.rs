//! PLY, binary in either byte order and ASCII.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use glam::DVec3;
use ply_rs_bw::parser::Parser;
use ply_rs_bw::ply::{
    ElementDef, Encoding, Header, Property, PropertyAccess, PropertyAccessResult, PropertyType,
};

use super::Assembly;
use super::surface::SurfaceBuilder;
use crate::ImportError;
use crate::error::at_most;
use crate::limits::{MAX_FILE_BYTES, MAX_LINE_BYTES, MAX_TRIANGLES};
use crate::text::{each_line, number, open};

/// The two names that programs give to a face's list of vertices.
const CORNER_LISTS: [&str; 2] = ["vertex_indices", "vertex_index"];

/// What matters in one row: a vertex's position, or a face's corners.
#[derive(Default)]
struct Row {
    position: DVec3,
    /// `None` if they are not all indices.
    corners: Option<Vec<u32>>,
}

impl PropertyAccess for Row {
    fn new() -> Self {
        Self::default()
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        if let Some(axis) = ["x", "y", "z"].iter().position(|axis| *axis == name) {
            self.position[axis] = match property {
                Property::Double(value) => value,
                Property::Int(value) => value.into(),
                Property::UInt(value) => value.into(),
                // The smaller types all fit in `f32`.
                other => other.to_f32_lossy().map_or(f64::NAN, f64::from),
            };
        } else if CORNER_LISTS.contains(&name) {
            self.corners = property.to_u32_list();
        }
        PropertyAccessResult::Set
    }
}

pub(super) fn read(path: &Path) -> Result<Assembly, ImportError> {
    let mut file = BufReader::new(open(path, MAX_FILE_BYTES)?.0);
    let (header, header_lines) = read_header(&mut file)?;
    check_elements(&header)?;
    // The element and the number of every row, in the file's order.
    let elements = header.elements.values().filter(|element| !element.properties.is_empty());
    let mut rows = elements.flat_map(|element| (0..element.count).map(move |i| (element, i)));

    let (mut positions, mut corners) = (Vec::new(), Vec::new());
    let mut surface = SurfaceBuilder::default();
    let mut add = |element: &ElementDef, row: Row| {
        if element.name == "vertex" {
            positions.push(row.position);
        } else if element.name == "face" {
            let missing = || ImportError::new("the face names a vertex that does not exist");
            corners.clear();
            for index in row.corners.ok_or_else(missing)? {
                corners.push(*positions.get(index as usize).ok_or_else(missing)?);
            }
            surface.polygon(&corners, &[])?;
        }
        Ok(())
    };
    let place = |element: &ElementDef, index| format!("{} {index}", element.name);
    let cut_short = || ImportError::new("the file is damaged or cut short");
    if header.encoding == Encoding::Ascii {
        each_line(file, header_lines + 1, |_, line| {
            if line.trim().is_empty() {
                return Ok(());
            }
            let (element, _) = rows.next().ok_or_else(more_rows)?;
            add(element, ascii_row(line, element)?)
        })?;
        if let Some((element, index)) = rows.next() {
            return Err(cut_short().at(place(element, index)));
        }
    } else {
        let parser = Parser::<Row>::new();
        for (element, index) in rows {
            let row = match header.encoding {
                Encoding::BinaryBigEndian => parser.read_big_endian_element(&mut file, element),
                _ => parser.read_little_endian_element(&mut file, element),
            };
            let added = row.map_err(|_| cut_short()).and_then(|row| add(element, row));
            added.map_err(|error| error.at(place(element, index)))?;
        }
        if !file.fill_buf()?.iter().all(|byte| *byte == 0 || byte.is_ascii_whitespace()) {
            return Err(more_rows());
        }
    }
    Ok(Assembly::default().with(None, surface.finish()))
}

fn more_rows() -> ImportError {
    ImportError::new("the file has more rows than its header counts")
}

/// The header, and its number of lines.
fn read_header(file: &mut impl BufRead) -> Result<(Header, usize), ImportError> {
    let (mut text, mut lines) = (String::new(), 0);
    for line in file.take(MAX_LINE_BYTES).split(b'\n') {
        // Comments may be in any encoding.
        text += encoding_rs::UTF_8.decode(&line?).0.trim();
        lines += 1;
        if text.ends_with("\nend_header") {
            break;
        }
        if !text.ends_with('\n') {
            text.push('\n');
        }
    }
    let header = Parser::<Row>::new().read_ply_header(&mut text.as_bytes()).map_err(|error| {
        let line = error.line().and_then(|line| text.lines().nth(line.checked_sub(1)?));
        ImportError::new(match line {
            Some(line) => format!("{:?} is not valid in a PLY header", format!("{line:.60}")),
            None => "a PLY header needs the lines `ply`, `format` and `end_header`".into(),
        })
    })?;
    Ok((header, lines))
}

fn check_elements(header: &Header) -> Result<(), ImportError> {
    let element = |name: &str| header.elements.get(name).filter(|element| element.count > 0);
    if element("tristrips").is_some() {
        return Err(ImportError::new("triangle strips are not read: export plain faces"));
    }
    let (Some(vertex), Some(face)) = (element("vertex"), element("face")) else {
        return Err(ImportError::new("the file holds no triangles: it is empty, or only points"));
    };
    if !["x", "y", "z"].iter().all(|axis| vertex.properties.contains_key(*axis)) {
        return Err(ImportError::new("a vertex needs the properties x, y and z").at("header"));
    }
    if !CORNER_LISTS.iter().any(|list| face.properties.contains_key(*list)) {
        return Err(ImportError::new("a face needs the list `vertex_indices`").at("header"));
    }
    at_most(vertex.count, 3 * MAX_TRIANGLES, "vertices")?;
    at_most(face.count, MAX_TRIANGLES, "triangles")
}

/// The library's own reader of text rows refuses the `nan` that exporters write in normals.
fn ascii_row(line: &str, element: &ElementDef) -> Result<Row, ImportError> {
    let (mut row, mut words) = (Row::default(), line.split_whitespace());
    let too_few = || ImportError::new(format!("the {} has too few numbers", element.name));
    let mut next = || words.next().ok_or_else(too_few);
    for (name, property) in &element.properties {
        match &property.data_type {
            PropertyType::List(..) => {
                let items = (0..number::<usize>(next()?)?).map(|_| next());
                let items = items.collect::<Result<Vec<_>, _>>()?;
                if CORNER_LISTS.contains(&name.as_str()) {
                    row.corners = items.into_iter().map(|item| item.parse().ok()).collect();
                }
            }
            PropertyType::Scalar(_) => {
                let word = next()?;
                if let "x" | "y" | "z" = name.as_str() {
                    row.set_property(name, Property::Double(number(word)?));
                }
            }
        }
    }
    Ok(row)
}
