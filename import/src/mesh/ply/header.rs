//! A PLY file's header. The PLY libraries refuse what common programs write in one: 64-bit integers,
//! a property that is given twice, and names with brackets or spaces.

use std::io::{BufRead, Read};

use crate::ImportError;
use crate::limits::MAX_LINE_BYTES;

pub(super) struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
    pub lines: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Encoding {
    Ascii,
    LittleEndian,
    BigEndian,
}

pub(super) struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

pub(super) struct Property {
    pub name: String,
    /// For a list, the type of its length.
    pub length: Option<Number>,
    pub number: Number,
}

/// A type of number, with its size in bytes.
#[derive(Clone, Copy)]
pub(crate) enum Number {
    Signed(usize),
    Unsigned(usize),
    Float(usize),
}

impl Number {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "char" | "int8" => Self::Signed(1),
            "short" | "int16" => Self::Signed(2),
            "int" | "int32" => Self::Signed(4),
            "int64" => Self::Signed(8),
            "uchar" | "uint8" | "bool" => Self::Unsigned(1),
            "ushort" | "uint16" => Self::Unsigned(2),
            "uint" | "uint32" => Self::Unsigned(4),
            "uint64" => Self::Unsigned(8),
            "float" | "float32" => Self::Float(4),
            "double" | "float64" => Self::Float(8),
            _ => return None,
        })
    }

    pub fn read(self, file: &mut impl Read, encoding: Encoding) -> std::io::Result<f64> {
        let (Self::Signed(size) | Self::Unsigned(size) | Self::Float(size)) = self;
        let mut bytes = [0; 8];
        file.read_exact(&mut bytes[..size])?;
        if encoding == Encoding::BigEndian {
            bytes[..size].reverse();
        }
        let (bits, unused) = (u64::from_le_bytes(bytes), 64 - 8 * size);
        Ok(match self {
            Self::Signed(_) => ((bits << unused).cast_signed() >> unused) as f64,
            Self::Unsigned(_) => bits as f64,
            Self::Float(4) => f32::from_bits(bits as u32).into(),
            Self::Float(_) => f64::from_bits(bits),
        })
    }
}

impl Header {
    pub fn read(file: &mut impl BufRead) -> Result<Self, ImportError> {
        let (mut has_mark, mut encoding, mut elements) = (false, None, Vec::new());
        for (line, lines) in file.take(MAX_LINE_BYTES).split(b'\n').zip(1..) {
            // Comments may be in any encoding.
            let line = encoding_rs::UTF_8.decode(&line?).0.into_owned();
            let words: Vec<_> = line.split_whitespace().collect();
            let understood = match (&words[..], encoding) {
                ([], _) => Some(()),
                ([mark], _) if mark.eq_ignore_ascii_case("ply") => {
                    has_mark = true;
                    Some(())
                }
                _ if !has_mark => break,
                (["end_header"], Some(encoding)) => return Ok(Self { encoding, elements, lines }),
                (["end_header"], None) => break,
                (["comment" | "obj_info", ..], _) => Some(()),
                (["format", name, ..], _) => Encoding::named(name).map(|it| encoding = Some(it)),
                (words, _) => declare(words, &mut elements),
            };
            understood.ok_or_else(|| {
                ImportError::new(format!(
                    "{:?} is not valid in a PLY header",
                    format!("{:.60}", line.trim())
                ))
            })?;
        }
        Err(ImportError::new("a PLY header needs the lines `ply`, `format` and `end_header`"))
    }
}

impl Encoding {
    fn named(name: &str) -> Option<Self> {
        match name {
            "ascii" => Some(Self::Ascii),
            "binary_little_endian" => Some(Self::LittleEndian),
            "binary_big_endian" => Some(Self::BigEndian),
            _ => None,
        }
    }
}

/// Adds the element or the property that a line declares.
fn declare(words: &[&str], elements: &mut Vec<Element>) -> Option<()> {
    let (length, number, name) = match words {
        ["element", name, count] => {
            let (name, count) = (name.to_string(), count.parse().ok()?);
            elements.push(Element { name, count, properties: Vec::new() });
            return Some(());
        }
        ["property", "list", length, number, name @ ..] => {
            (Some(Number::named(length)?), number, name)
        }
        ["property", number, name @ ..] => (None, number, name),
        _ => return None,
    };
    let property = Property { name: name.join(" "), length, number: Number::named(number)? };
    elements.last_mut()?.properties.push(property);
    Some(())
}
