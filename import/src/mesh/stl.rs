//! STL, binary and ASCII.

use std::cell::Cell;
use std::io::{self, Cursor, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;

use super::builder::Builder;
use crate::ImportError;
use crate::error::at_most;
use crate::limits::{MAX_FILE_BYTES, MAX_TRIANGLES};
use crate::text::{Lines, open};

/// A binary file has a free header, a count of triangles, and then the triangles.
const HEADER_BYTES: usize = 80;
const START_BYTES: usize = HEADER_BYTES + 4;
const TRIANGLE_BYTES: u64 = 50;

pub(super) fn read(path: &Path, mesh: &mut Builder) -> Result<(), ImportError> {
    let (mut file, length) = open(path, MAX_FILE_BYTES)?;
    let mut start = Vec::new();
    (&mut file).take(START_BYTES as u64 + TRIANGLE_BYTES).read_to_end(&mut start)?;
    let count = start.get(HEADER_BYTES..).and_then(<[u8]>::first_chunk).copied();
    let count = count.map(u32::from_le_bytes);
    let room = length.saturating_sub(START_BYTES as u64) / TRIANGLE_BYTES;
    // Binary headers often start with "solid" too, but a count or a triangle is never all text.
    match count.filter(|_| !is_text(&start)) {
        Some(count) if u64::from(count) > room => {
            let cause = format!("it claims {count} triangles, but the file has room for {room}");
            Err(ImportError::new(cause).at("header"))
        }
        Some(count) => {
            at_most(count as usize, MAX_TRIANGLES, "triangles")?;
            read_binary((&start[HEADER_BYTES..]).chain(file), mesh)
        }
        None => read_ascii(start.as_slice().chain(file), mesh),
    }
}

fn is_text(start: &[u8]) -> bool {
    let mut text = Vec::new();
    let decoded = encoding_rs_io::DecodeReaderBytes::new(start).read_to_end(&mut text);
    decoded.is_ok()
        && text.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
}

fn read_binary(body: impl Read, mesh: &mut Builder) -> Result<(), ImportError> {
    let mut file = Headed { header: Cursor::new(&[b'\n'; HEADER_BYTES]), body };
    for (index, triangle) in stl_io::create_stl_reader(&mut file)?.enumerate() {
        add(triangle, mesh).map_err(|error| error.at(format!("triangle {index}")))?;
    }
    Ok(())
}

fn read_ascii(text: impl Read, mesh: &mut Builder) -> Result<(), ImportError> {
    let line = Cell::new(0);
    let ended = Cell::new(false);
    let body = Lines::new(text, &line, |text, out| {
        out.extend([text, "\n"]);
        out.make_ascii_lowercase();
        if !text.is_empty() {
            ended.set(out.starts_with("endsolid"));
        }
        if out.starts_with("solid") {
            out.clear();
        } else if out.starts_with("facet") {
            // The normal is not used, and exporters write NaN there for a triangle with no area.
            out.replace_range(.., "facet normal 0 0 0\n");
        }
    });
    let mut file = Headed { header: Cursor::new(b"solid \n"), body };
    let mut triangles = stl_io::create_stl_reader(&mut file)?;
    // The parser stops at each `endsolid`, and another solid may follow.
    loop {
        match triangles.next() {
            None => {}
            Some(Err(error)) if error.kind() == ErrorKind::UnexpectedEof && ended.get() => {
                return Ok(());
            }
            Some(triangle) => {
                add(triangle, mesh).map_err(|error| error.at(format!("line {}", line.get())))?;
            }
        }
    }
}

fn add(triangle: io::Result<stl_io::Triangle>, mesh: &mut Builder) -> Result<(), ImportError> {
    mesh.triangle(triangle?.vertices.map(|vertex| vertex.0.into()))
}

/// A file under a header that tells `stl_io` its kind: it looks at the first line, then rewinds.
struct Headed<'a, R> {
    header: Cursor<&'a [u8]>,
    body: R,
}

impl<R: Read> Read for Headed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.header).chain(&mut self.body).read(buffer)
    }
}

impl<R> Seek for Headed<'_, R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.header.seek(to)
    }
}
