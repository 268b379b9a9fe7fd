//! Opening files within the size limits, and turning their bytes into text.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::ops::Range;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;

use crate::ImportError;
use crate::error::at_most;
use crate::limits::{MAX_DOCUMENT_BYTES, MAX_LINE_BYTES, MAX_XML_NESTING};

/// Opens a file of at most `limit` bytes, and gives its length.
pub(crate) fn open(path: &Path, limit: u64) -> Result<(File, u64), ImportError> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    if length > limit {
        return Err(too_long(limit));
    }
    Ok((file, length))
}

fn too_long(limit: u64) -> ImportError {
    ImportError::new(format!("the file is too large: the limit is {} GiB", limit >> 30))
}

/// A whole file as UTF-8, less its byte-order mark. Bytes that are not UTF-8 are left as they are.
pub(crate) fn read_document(path: &Path) -> Result<Vec<u8>, ImportError> {
    let (file, length) = open(path, MAX_DOCUMENT_BYTES)?;
    let mut bytes = Vec::with_capacity(length as usize);
    // A pipe has no length to check beforehand.
    DecodeReaderBytes::new(file).take(MAX_DOCUMENT_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_DOCUMENT_BYTES {
        return Err(too_long(MAX_DOCUMENT_BYTES));
    }
    Ok(bytes)
}

/// A whole file as text. The error names the file.
pub(crate) fn read_text(path: &Path) -> Result<String, ImportError> {
    let text = read_document(path).and_then(|bytes| {
        String::from_utf8(bytes)
            .map_err(|error| ImportError::new(format!("{error}: save the file as UTF-8")))
    });
    text.map_err(|error| error.in_file(path))
}

/// Hands a parser one edited line for each `read`, so that `number` is the line it is working on.
pub(crate) struct Lines<'a, R, Edit> {
    source: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    number: &'a Cell<usize>,
    edit: Edit,
    raw: Vec<u8>,
    edited: Cursor<String>,
}

impl<'a, R: Read, Edit: FnMut(&str, &mut String)> Lines<'a, R, Edit> {
    /// `edit` gets each line, trimmed, and writes what the parser should see of it.
    pub fn new(source: R, number: &'a Cell<usize>, edit: Edit) -> Self {
        let source = BufReader::new(DecodeReaderBytes::new(source));
        Self { source, number, edit, raw: Vec::new(), edited: Cursor::default() }
    }
}

impl<R: Read, Edit: FnMut(&str, &mut String)> Read for Lines<'_, R, Edit> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.edited.fill_buf()?.is_empty() {
            self.raw.clear();
            let length =
                (&mut self.source).take(MAX_LINE_BYTES).read_until(b'\n', &mut self.raw)?;
            if length == 0 {
                return Ok(0);
            }
            self.number.set(self.number.get() + 1);
            if length as u64 == MAX_LINE_BYTES {
                return Err(io::Error::other("the line is longer than 1 MiB"));
            }
            self.edited.set_position(0);
            self.edited.get_mut().clear();
            // Only names and comments can be in another encoding, and those are not used.
            (self.edit)(String::from_utf8_lossy(&self.raw).trim(), self.edited.get_mut());
        }
        self.edited.read(buffer)
    }
}

/// An XML document that is shallow enough for a parser that recurses, as that of URDF does.
pub(crate) fn parse_xml(text: &str) -> Result<roxmltree::Document<'_>, ImportError> {
    let document = roxmltree::Document::parse(text)
        .map_err(|error| ImportError::new(format!("this is not well-formed XML: {error}")))?;
    let mut open_until = Vec::new();
    for element in document.descendants().filter(roxmltree::Node::is_element) {
        let Range { start, end } = element.range();
        while open_until.pop_if(|end| *end <= start).is_some() {}
        open_until.push(end);
        at_most(open_until.len(), MAX_XML_NESTING, "levels of XML elements")
            .map_err(|error| error.at(format!("line {}", document.text_pos_at(start).row)))?;
    }
    Ok(document)
}
