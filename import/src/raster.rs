//! Heights or depths, row by row, from NPY and PNG files.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use npyz::{NpyFile, NpyHeader, Order};

use crate::ImportError;
use crate::error::at_most;
use crate::limits::{MAX_FILE_BYTES, MAX_RASTER_VALUES};
use crate::text::{ends_in, open};

/// The start of an NPY file, which must hold its header. A table's takes 128 bytes.
const MAX_HEADER_BYTES: u32 = 4096;

/// Deflate writes at most 1,032 bytes for one, and a byte may hold 8 pixels.
const MOST_EXPANSION: usize = 1032 * 8;

/// A table of numbers, such as a depth picture or the heights of terrain.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Raster {
    /// Row by row, from the top of a picture.
    pub values: Vec<f32>,
    /// The numbers in a row.
    pub columns: usize,
    /// Whether the file holds whole numbers, which count steps of some unit.
    pub is_whole: bool,
}

/// Reads a grey `.png` of 8 or 16 bits, or a `.npy` array. An array of several pictures gives one below another.
pub fn read_raster(path: impl AsRef<Path>) -> Result<Raster, ImportError> {
    let path = path.as_ref();
    let read = || match open(path, MAX_FILE_BYTES)? {
        (file, length) if ends_in(path, "png") => read_png(file, length as usize),
        (file, _) if ends_in(path, "npy") => read_npy(file),
        _ => Err(ImportError::new("unknown ending: heights and depths end in .npy or .png")),
    };
    read().map_err(|error| error.in_file(path))
}

fn read_png(file: File, length: usize) -> Result<Raster, ImportError> {
    let mut decoder = png::Decoder::new(BufReader::new(file));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(ImportError::new)?;
    let (color, bits) = reader.output_color_type();
    let (channels, size) = (color.samples(), bits as usize / 8);
    let columns = reader.info().width as usize;
    let count = columns.saturating_mul(reader.info().height as usize);
    at_most(count, MAX_RASTER_VALUES, "pixels")?;
    if count > length.saturating_mul(MOST_EXPANSION) {
        return Err(ImportError::new("the file is damaged or cut short"));
    }
    let mut bytes = vec![0; count * channels * size];
    reader.next_frame(&mut bytes).map_err(ImportError::new)?;
    // Editors often save a grey picture in colour.
    let pixels = bytes.chunks(channels * size);
    if channels >= 3 && !pixels.clone().all(|pixel| pixel[..2 * size] == pixel[size..3 * size]) {
        return Err(ImportError::new("the picture must be grey, and it has colours"));
    }
    let value =
        |pixel: &[u8]| pixel[..size].iter().fold(0.0, |sum, &byte| 256.0 * sum + f32::from(byte));
    Ok(Raster { values: pixels.map(value).collect(), columns, is_whole: true })
}

/// The header of an NPY file, read with little memory whatever it claims.
#[doc(hidden)]
pub fn npy_header(file: impl Read) -> Result<NpyHeader, ImportError> {
    let mut start = Vec::new();
    file.take(MAX_HEADER_BYTES.into()).read_to_end(&mut start)?;
    // `npyz` allocates what a header says it needs, which from version 2 on can be 4 GiB.
    if let [0x93, _, _, _, _, _, 2..=255, _, a, b, c, d, ..] = start[..]
        && u32::from_le_bytes([a, b, c, d]) >= MAX_HEADER_BYTES
    {
        return Err(ImportError::new("the header is too long"));
    }
    Ok(NpyHeader::from_reader(start.as_slice())?)
}

fn read_npy(mut file: File) -> Result<Raster, ImportError> {
    let header = npy_header(&mut file)?;
    let [pictures, rows, columns] = match *header.shape() {
        [rows, columns] => [1, rows, columns],
        [pictures, rows, columns] => [pictures, rows, columns],
        ref shape => {
            return Err(ImportError::new(format!(
                "the array must have rows and columns, and its shape is {shape:?}"
            )));
        }
    }
    .map(|side| usize::try_from(side).unwrap_or(usize::MAX));
    at_most(pictures.saturating_mul(rows).saturating_mul(columns), MAX_RASTER_VALUES, "numbers")?;
    file.rewind()?;
    let mut array = NpyFile::new(BufReader::new(file))?;
    macro_rules! read_as {
        ($($number:ty: $is_whole:literal),*) => {'found: {
            $(array = match array.try_data::<$number>() {
                Ok(numbers) => {
                    let values = numbers.map(|number| number.map(|it| it as f32));
                    break 'found (values.collect::<Result<Vec<_>, _>>(), $is_whole);
                }
                Err(array) => array,
            };)*
            let kind = array.dtype().descr();
            return Err(ImportError::new(format!("the array must hold floats or integers, not {kind}")));
        }};
    }
    let (values, is_whole) = read_as!(f32: false, f64: false, u8: true, u16: true, i16: true, u32: true, i32: true, i64: true);
    let mut values = values.map_err(|_| ImportError::new("the file is damaged or cut short"))?;
    if header.order() == Order::Fortran {
        let place = |at: usize| {
            at / (rows * columns) + pictures * (at / columns % rows + rows * (at % columns))
        };
        values = (0..values.len()).map(|at| values[place(at)]).collect();
    }
    Ok(Raster { values, columns, is_whole })
}
