//! STL, binary and ASCII.

use std::io::{BufReader, Read};
use std::path::Path;

use glam::DVec3;

use super::Assembly;
use super::surface::SurfaceBuilder;
use crate::error::at_most;
use crate::limits::{MAX_CORNERS, MAX_FILE_BYTES, MAX_TRIANGLES};
use crate::text::{each_line, open, vertex};
use crate::{ImportError, Warning};

/// A binary file has a free header, a count of triangles, and then a record for each.
const HEADER_BYTES: usize = 80;
const START_BYTES: usize = HEADER_BYTES + 4;

/// A record holds a normal and three corners as `f32`, and two spare bytes.
const RECORD_BYTES: usize = 50;

pub(super) fn read(path: &Path) -> Result<Assembly, ImportError> {
    let (mut file, length) = open(path, MAX_FILE_BYTES)?;
    let mut start = Vec::new();
    (&mut file).take((START_BYTES + RECORD_BYTES) as u64).read_to_end(&mut start)?;
    let mut surface = SurfaceBuilder::default();
    let mut assembly = Assembly::default();
    // Binary headers often start with "solid" too, but a count or a record is never all text.
    if is_text(&start) && start.len() > START_BYTES {
        read_ascii(start.as_slice().chain(file), &mut surface)?;
    } else if let Some((count, first)) =
        start.get(HEADER_BYTES..).and_then(<[u8]>::split_first_chunk)
    {
        let count = u32::from_le_bytes(*count) as usize;
        let bytes = length.saturating_sub(START_BYTES as u64) as usize;
        assembly.warnings.extend(read_binary(first.chain(file), count, bytes, &mut surface)?);
    }
    // A file that is shorter than either has no room for a triangle, and so is empty.
    Ok(assembly.with(None, surface.finish()))
}

fn is_text(start: &[u8]) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(start);
    text.bytes().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
}

/// Reads the `bytes` of records that follow a header, which claims that there are `count`.
fn read_binary(
    records: impl Read,
    count: usize,
    bytes: usize,
    surface: &mut SurfaceBuilder,
) -> Result<Option<Warning>, ImportError> {
    let room = bytes / RECORD_BYTES;
    let mismatch = |outcome: &str| {
        let cause = format!("it claims {count} triangles, but the file has room for {room}");
        ImportError::new(cause + outcome).at("header")
    };
    if count > room {
        return Err(mismatch(""));
    }
    at_most(room, MAX_TRIANGLES, "triangles")?;
    let (mut records, mut record) = (BufReader::new(records), [0; RECORD_BYTES]);
    let mut has_more = false;
    for index in 0..room {
        records.read_exact(&mut record)?;
        if index >= count {
            // Some exporters pad the file with one byte repeated. Others never set the count.
            if record.iter().all(|&byte| byte == record[0]) {
                continue;
            }
            if !bytes.is_multiple_of(RECORD_BYTES) {
                return Err(mismatch(" and some bytes over: export it again"));
            }
            has_more = true;
        }
        let (numbers, _) = record.as_chunks::<4>();
        let number = |place: usize| f64::from(f32::from_le_bytes(numbers[place]));
        let corners = [3, 6, 9].map(|x| DVec3::new(number(x), number(x + 1), number(x + 2)));
        surface.triangle(corners).map_err(|error| error.at(format!("triangle {index}")))?;
    }
    Ok(has_more.then(|| Warning(mismatch(", which are all read"))))
}

fn read_ascii(text: impl Read, surface: &mut SurfaceBuilder) -> Result<(), ImportError> {
    let mut corners = Vec::new();
    // Whether the last thing read was the end of a solid. If not, the file may have been cut short.
    let mut ended = true;
    each_line(text, 1, |_, line| {
        // Some exporters end the file with a NUL, or with the end mark of DOS.
        let mut words = line.trim_end_matches(['\0', '\x1a']).split_whitespace();
        while let Some(word) = words.next() {
            let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
            let starts_with = |keyword: &str| {
                word.get(..keyword.len()).is_some_and(|start| start.eq_ignore_ascii_case(keyword))
            };
            if is("vertex") {
                corners.push(vertex(&mut words)?);
                at_most(corners.len(), MAX_CORNERS, "corners in one face")?;
                ended = false;
            } else if is("normal") {
                // It is not used, and exporters write NaN there for a triangle with no area.
                words.nth(2);
            } else if ["outer", "loop", "facet", "endloop", "endfacet"].into_iter().any(is) {
                end_facet(&mut corners, surface)?;
            } else if is("end") {
                ended = words.next().is_none_or(|what| what.eq_ignore_ascii_case("solid"));
                return end_facet(&mut corners, surface);
            } else if starts_with("solid") || starts_with("endsolid") {
                // The rest of the line is a name.
                ended = starts_with("endsolid");
                return end_facet(&mut corners, surface);
            } else if is("color") {
                break;
            } else {
                let shown: String = word.chars().take(40).collect();
                return Err(ImportError::new(format!(
                    "{shown:?} has no meaning here in an STL file"
                )));
            }
        }
        Ok(())
    })?;
    if ended {
        Ok(())
    } else {
        Err(ImportError::new("the file is cut short: it has no `endsolid`"))
    }
}

/// Adds the corners that have been read, if there are any, as one face.
fn end_facet(corners: &mut Vec<DVec3>, surface: &mut SurfaceBuilder) -> Result<(), ImportError> {
    if let 1 | 2 = corners.len() {
        return Err(ImportError::new("a facet needs three vertices"));
    }
    surface.polygon(corners, &[])?;
    corners.clear();
    Ok(())
}
