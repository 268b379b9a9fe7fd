//! Opening files within the size limits, and turning their bytes into text and numbers.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::str::FromStr;

use encoding_rs_io::DecodeReaderBytes;

use crate::ImportError;
use crate::limits::{MAX_DOCUMENT_BYTES, MAX_LINE_BYTES};

/// Opens a file of at most `limit` bytes, and gives its length.
pub(crate) fn open(path: &Path, limit: u64) -> Result<(File, u64), ImportError> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    if length > limit {
        return Err(too_long(limit));
    }
    Ok((file, length))
}

pub(crate) fn ends_in(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

fn too_long(limit: u64) -> ImportError {
    ImportError::new(format!("the file is too large: the limit is {} GiB", limit >> 30))
}

/// The bytes of a file that is held in memory while it is read.
pub(crate) fn read_document(path: &Path) -> Result<Vec<u8>, ImportError> {
    let (file, length) = open(path, MAX_DOCUMENT_BYTES)?;
    let mut bytes = Vec::with_capacity(length as usize);
    // A pipe has no length to check beforehand.
    file.take(MAX_DOCUMENT_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_DOCUMENT_BYTES {
        return Err(too_long(MAX_DOCUMENT_BYTES));
    }
    Ok(bytes)
}

/// Bytes as text: UTF-8, or what their byte-order mark says.
pub(crate) fn decode(bytes: &[u8]) -> Result<std::borrow::Cow<'_, str>, ImportError> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (text, _, true) => {
            let line = text.split('\u{fffd}').next().unwrap_or_default().split('\n').count();
            Err(ImportError::new("this is not UTF-8: save the file as UTF-8").at_line(line))
        }
    }
}

/// One number. The error quotes it, and says so if it has a decimal comma.
pub(crate) fn number<T: FromStr>(word: &str) -> Result<T, ImportError> {
    word.parse().map_err(|_| {
        let shown: String = word.chars().take(40).collect();
        ImportError::new(if word.replace(',', ".").parse::<T>().is_ok() {
            format!("{shown:?} has a decimal comma: write it with a point")
        } else {
            format!("{shown:?} is not a valid number here")
        })
    })
}

/// A number, which may be NaN as Microsoft's C library prints it: `-nan(ind)` or `1.#QNAN`.
pub(crate) fn coordinate(word: &str) -> Result<f64, ImportError> {
    let is_nan =
        || ["nan(", "1.#"].iter().any(|start| word.trim_start_matches('-').starts_with(start));
    number(word).or_else(|error| if is_nan() { Ok(f64::NAN) } else { Err(error) })
}

/// The next three words as the coordinates of a vertex.
pub(crate) fn vertex<'w>(
    words: &mut impl Iterator<Item = &'w str>,
) -> Result<glam::DVec3, ImportError> {
    let mut next = || {
        coordinate(words.next().ok_or_else(|| ImportError::new("a vertex needs three numbers"))?)
    };
    Ok(glam::DVec3::new(next()?, next()?, next()?))
}

/// Calls `each` with the number and the text of every line, which may end in LF, CR LF or CR.
/// The first line has the number given, and an error gets its line as its place.
pub(crate) fn each_line(
    source: impl Read,
    mut number: usize,
    mut each: impl FnMut(usize, &str) -> Result<(), ImportError>,
) -> Result<(), ImportError> {
    let mut source = BufReader::with_capacity(1 << 16, DecodeReaderBytes::new(source));
    let (mut line, mut after_return) = (Vec::new(), false);
    loop {
        let buffer = source.fill_buf()?;
        if std::mem::take(&mut after_return) && buffer.first() == Some(&b'\n') {
            source.consume(1);
            continue;
        }
        let end = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
        line.extend_from_slice(&buffer[..end.unwrap_or(buffer.len())]);
        if line.len() as u64 >= MAX_LINE_BYTES {
            return Err(ImportError::new("the line is longer than 1 MiB").at_line(number));
        }
        if end.is_some() || buffer.is_empty() {
            // Only names and comments can be in another encoding, so damage to those is allowed.
            each(number, &String::from_utf8_lossy(&line)).map_err(|error| error.at_line(number))?;
            line.clear();
            number += 1;
        }
        if buffer.is_empty() {
            return Ok(());
        }
        after_return = end.is_some_and(|end| buffer[end] == b'\r');
        let used = end.map_or(buffer.len(), |end| end + 1);
        source.consume(used);
    }
}
