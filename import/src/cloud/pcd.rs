//! The Point Cloud Library's files: ASCII, binary and compressed. As there, the viewpoint moves no point.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use glam::DVec3;

use crate::ImportError;
use crate::error::at_most;
use crate::limits::{MAX_FILE_BYTES, MAX_LINE_BYTES, MAX_POINTS};
use crate::mesh::ply::{Encoding, Number};
use crate::text::{coordinate, each_line, number, open};

/// LZF writes at most 264 bytes for 3.
const MOST_EXPANSION: usize = 88;

/// Where a coordinate is in a point's record.
#[derive(Clone, Copy)]
struct Field {
    number: Number,
    size: usize,
    /// The numbers, and the bytes, that come before it.
    word: usize,
    byte: usize,
}

struct Header {
    axes: [Field; 3],
    record_bytes: usize,
    points: usize,
    encoding: String,
    lines: usize,
}

pub(super) fn read(path: &Path) -> Result<Vec<DVec3>, ImportError> {
    let mut file = BufReader::new(open(path, MAX_FILE_BYTES)?.0);
    let header = Header::read(&mut file)?;
    let Header { record_bytes, points, .. } = header;
    let total = points.saturating_mul(record_bytes);
    match &*header.encoding {
        "ascii" => header.read_text(file),
        "binary" => {
            header.pick(&bytes(&mut file, total)?, |field, point| point * record_bytes + field.byte)
        }
        "binary_compressed" if points == 0 => Ok(Vec::new()),
        "binary_compressed" => {
            let mut size = || Number::Unsigned(4).read(&mut file, Encoding::LittleEndian);
            let [packed, unpacked] = [size(), size()].map(|size| size.unwrap_or(0.0) as usize);
            if unpacked != total || unpacked > packed.saturating_mul(MOST_EXPANSION) {
                return Err(cut_short());
            }
            let data =
                lzf::decompress(&bytes(&mut file, packed)?, total).map_err(|_| cut_short())?;
            // Each field of all the points comes before the next field.
            header.pick(&data, |field, point| points * field.byte + point * field.size)
        }
        other => Err(ImportError::new(format!(
            "DATA is {other:?}, and must be ascii, binary or binary_compressed"
        ))),
    }
}

fn cut_short() -> ImportError {
    ImportError::new("the file is damaged or cut short")
}

/// Memory grows with what the file holds, and not with what it claims.
fn bytes(file: &mut impl Read, count: usize) -> Result<Vec<u8>, ImportError> {
    let mut bytes = Vec::new();
    file.take(count as u64).read_to_end(&mut bytes)?;
    if bytes.len() == count { Ok(bytes) } else { Err(cut_short()) }
}

impl Header {
    fn read(file: &mut impl BufRead) -> Result<Self, ImportError> {
        let mut keys = HashMap::new();
        for (line, lines) in file.take(MAX_LINE_BYTES).split(b'\n').zip(1..) {
            let line = encoding_rs::UTF_8.decode(&line?).0.to_lowercase();
            let mut words = line.split_whitespace().map(String::from);
            let Some(key) = words.next() else { continue };
            if key == "data" {
                let encoding = words.next().unwrap_or_default();
                return Self::new(&keys, encoding, lines).map_err(|error| error.at("header"));
            }
            keys.insert(key, Vec::from_iter(words));
        }
        Err(ImportError::new("a PCD header needs the lines FIELDS, SIZE, TYPE, POINTS and DATA"))
    }

    fn new(
        keys: &HashMap<String, Vec<String>>,
        encoding: String,
        lines: usize,
    ) -> Result<Self, ImportError> {
        let word = |key: &str, place: usize| {
            let word = keys.get(key).and_then(|words| words.get(place));
            word.ok_or_else(|| {
                ImportError::new(format!("{} is missing or too short", key.to_uppercase()))
            })
        };
        let count = |key: &str, place: usize| {
            Ok::<_, ImportError>(number::<u32>(word(key, place)?)? as usize)
        };
        let (mut axes, mut words, mut bytes) = ([None; 3], 0, 0);
        for (place, name) in keys.get("fields").into_iter().flatten().enumerate() {
            let size = count("size", place)?;
            let repeats = if keys.contains_key("count") { count("count", place)? } else { 1 };
            let number = match (word("type", place)?.as_str(), size) {
                ("f", 4 | 8) => Number::Float(size),
                ("i", 1 | 2 | 4 | 8) => Number::Signed(size),
                ("u", 1 | 2 | 4 | 8) => Number::Unsigned(size),
                _ => {
                    return Err(ImportError::new(format!(
                        "the field {name:?} has no valid TYPE and SIZE"
                    )));
                }
            };
            if let Some(axis) = ["x", "y", "z"].iter().position(|axis| axis == name && repeats == 1)
            {
                axes[axis] = Some(Field { number, size, word: words, byte: bytes });
            }
            at_most(repeats, MAX_LINE_BYTES as usize, "numbers in a field")?;
            (words, bytes) = (words + repeats, bytes + size * repeats);
        }
        let [Some(x), Some(y), Some(z)] = axes else {
            return Err(ImportError::new("a point needs the FIELDS x, y and z"));
        };
        let points = match keys.contains_key("points") {
            true => count("points", 0)?,
            false => count("width", 0)?.saturating_mul(count("height", 0)?),
        };
        at_most(points, MAX_POINTS, "points")?;
        Ok(Self { axes: [x, y, z], record_bytes: bytes, points, encoding, lines })
    }

    fn read_text(&self, file: impl Read) -> Result<Vec<DVec3>, ImportError> {
        let mut points = Vec::new();
        each_line(file, self.lines + 1, |_, line| {
            if line.trim().is_empty() {
                return Ok(());
            } else if points.len() == self.points {
                return Err(ImportError::new("the file has more rows than its header counts"));
            }
            let [x, y, z] = self.axes.map(|field| {
                let word = line.split_whitespace().nth(field.word);
                coordinate(word.ok_or_else(|| ImportError::new("the point has too few numbers"))?)
            });
            points.push(DVec3::new(x?, y?, z?));
            Ok(())
        })?;
        if points.len() == self.points { Ok(points) } else { Err(cut_short()) }
    }

    /// `start` says where a field of a point is in `data`.
    fn pick(
        &self,
        data: &[u8],
        start: impl Fn(Field, usize) -> usize,
    ) -> Result<Vec<DVec3>, ImportError> {
        let point = |point| {
            let [x, y, z] = self.axes.map(|field| {
                let mut bytes = data.get(start(field, point)..).unwrap_or_default();
                field.number.read(&mut bytes, Encoding::LittleEndian).map_err(|_| cut_short())
            });
            Ok(DVec3::new(x?, y?, z?))
        };
        (0..self.points).map(point).collect()
    }
}
