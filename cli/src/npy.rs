//! NumPy's NPY files.

use std::fs::File;
use std::io::{self, BufReader, Seek, Write};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use npyz::{AutoSerialize, NpyFile, NpyReader, Order, WriteOptions, WriterBuilder};
use standoff_import::npy_header;

/// Writes the header of an array in C order, whose numbers must follow in native byte order.
pub fn write_header<T: AutoSerialize>(out: &mut dyn Write, shape: &[u64]) -> io::Result<()> {
    let options = WriteOptions::new_header_only().dtype(T::default_dtype()).shape(shape);
    options.writer(out).write_header_only().map(drop)
}

/// A two-dimensional array of `f32` or `f64` in either order, read a block of rows at a time.
pub struct Rows {
    width: usize,
    numbers: Numbers,
    order: Order,
    count: u64,
    read: u64,
}

enum Numbers {
    Single(NpyReader<f32, BufReader<File>>),
    Double(NpyReader<f64, BufReader<File>>),
}

impl Rows {
    /// Opens an array whose rows have one of `widths`.
    pub fn open(path: &Path, widths: &[usize]) -> Result<Self> {
        let mut file = File::open(path)?;
        let length = file.metadata()?.len();
        let header = npy_header(&mut file)?;
        let (count, width) = match *header.shape() {
            [count, width] if widths.iter().any(|&own| own as u64 == width) => {
                (count, width as usize)
            }
            _ => {
                let shapes: Vec<_> = widths.iter().map(|width| format!("N×{width}")).collect();
                bail!(
                    "the array must be {}, and its shape is {:?}",
                    shapes.join(" or "),
                    header.shape()
                )
            }
        };
        let least_bytes = count.saturating_mul((width * size_of::<f32>()) as u64);
        ensure!(least_bytes <= length, "the header claims {count} rows, but the file is too short");
        file.rewind()?;
        let numbers = match NpyFile::new(BufReader::new(file))?.try_data().map_err(NpyFile::data) {
            Ok(single) => Numbers::Single(single),
            Err(Ok(double)) => Numbers::Double(double),
            Err(Err(_)) => {
                bail!("the array must be float32 or float64, not {}", header.dtype().descr())
            }
        };
        Ok(Self { width, numbers, order: header.order(), count, read: 0 })
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// Up to `most` more rows, one after another; none at the end.
    pub fn next_block(&mut self, most: usize) -> io::Result<Vec<f64>> {
        let rows = (self.count - self.read).min(most as u64);
        let mut block = vec![0.0; rows as usize * self.width];
        if self.order == Order::Fortran {
            for column in 0..self.width {
                let start = column as u64 * self.count + self.read;
                self.numbers.fill(start, block.iter_mut().skip(column).step_by(self.width))?;
            }
        } else {
            self.numbers.fill(self.read * self.width as u64, block.iter_mut())?;
        }
        self.read += rows;
        Ok(block)
    }
}

impl Numbers {
    fn fill<'a>(
        &mut self,
        start: u64,
        places: impl Iterator<Item = &'a mut f64>,
    ) -> io::Result<()> {
        for (place, index) in places.zip(start..) {
            *place = match self {
                Self::Single(numbers) => numbers.read_at(index)?.into(),
                Self::Double(numbers) => numbers.read_at(index)?,
            };
        }
        Ok(())
    }
}
