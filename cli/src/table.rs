//! Rows of numbers from CSV, with columns found by name.

use std::fmt::Display;
use std::io::{self, Read, Take};
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow};
use csv::ByteRecord;

/// Bytes in one row, so that a stray quote cannot pull a whole file into memory.
const MAX_ROW_BYTES: u64 = 1 << 20;

/// A CSV file with a header, read a row at a time. Other columns and blank rows are passed over.
pub struct Table {
    path: PathBuf,
    reader: csv::Reader<Take<LineFeeds>>,
    row: ByteRecord,
    header: Vec<String>,
    /// The place in a row of each column that was asked for.
    columns: Vec<usize>,
    values: Vec<f64>,
}

impl Table {
    /// Opens a file, or standard input for `-`, that has all of `names` as columns.
    pub fn open(path: &Path, names: &[impl AsRef<str>]) -> Result<Self> {
        let text = Box::new(crate::input::open_text(path)?.chain(&b"\n"[..]));
        let text = LineFeeds { text, after_return: false }.take(0);
        let reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text);
        let (row, header, columns, values) = Default::default();
        let mut table = Self { path: path.to_owned(), reader, row, header, columns, values };
        if !table.advance()? {
            return Err(anyhow!("{}: the file is empty: it needs a header row", path.display()));
        }
        let name = |field| String::from_utf8_lossy(field).trim().trim_matches('"').to_owned();
        table.header = table.row.iter().map(name).collect();
        // `numpy.savetxt` writes the header as a comment.
        if !names.iter().any(|name| name.as_ref() == table.header[0]) {
            table.header[0] = table.header[0].trim_start_matches(['#', ' ', '"']).to_owned();
        }
        table.add_columns(names)?;
        Ok(table)
    }

    /// Whether the header has this name, in any letter case.
    pub fn has(&self, name: &str) -> bool {
        self.header.iter().any(|title| title.eq_ignore_ascii_case(name))
    }

    /// Asks for more columns, whose values follow the others.
    pub fn add_columns(&mut self, names: &[impl AsRef<str>]) -> Result<()> {
        for name in names.iter().map(AsRef::as_ref) {
            // Letter case counts only where it tells two columns apart.
            let exact = self.header.iter().any(|title| title == name);
            let is_it =
                |title: &str| if exact { title == name } else { title.eq_ignore_ascii_case(name) };
            let mut found = (0..self.header.len()).filter(|&column| is_it(&self.header[column]));
            match (found.next(), found.next()) {
                (Some(column), None) => self.columns.push(column),
                (Some(_), Some(_)) => {
                    return Err(self.fault(format!("two columns are named `{name}`")));
                }
                (None, _) => return Err(self.missing(name)),
            }
        }
        Ok(())
    }

    fn missing(&self, name: &str) -> Error {
        let has = |mark| self.header.iter().any(|title| title.contains(mark));
        let advice = if has(';') {
            "separate the columns with commas, not semicolons".into()
        } else if has('\t') {
            "separate the columns with commas, not tabs".into()
        } else if self.header.len() == 1 && self.header[0].split(' ').any(|word| word == name) {
            "separate the columns with commas, not spaces".into()
        } else if !self.columns.is_empty() {
            "add it to the header and to each row".into()
        } else {
            let header = self.header.join(",");
            format!(
                "the first row must be the header, with no title above it, and it reads \"{header:.200}\""
            )
        };
        self.fault(format!("there is no column `{name}`: {advice}"))
    }

    /// The next row's numbers, in the order in which their columns were asked for. Each is small
    /// enough for `f32`.
    pub fn next_row(&mut self) -> Result<Option<&[f64]>> {
        if !self.advance()? {
            return Ok(None);
        }
        if !self.row.iter().skip(self.header.len()).all(is_blank) {
            let cause =
                "the row has more fields than the header: write numbers as 1234.5, with no comma";
            return Err(self.fault(cause));
        }
        self.values.clear();
        for &column in &self.columns {
            let text = String::from_utf8_lossy(self.row.get(column).unwrap_or_default());
            match text.trim().parse::<f64>() {
                Ok(value) if (value as f32).is_finite() => self.values.push(value),
                _ => {
                    let name = &self.header[column];
                    return Err(self.fault(format!(
                        "column `{name}` needs a finite number such as -1.5, not {text:?}"
                    )));
                }
            }
        }
        Ok(Some(&self.values))
    }

    /// An error about the row that was read last.
    pub fn fault(&self, cause: impl Display) -> Error {
        let line = self.reader.position().line() - 1;
        anyhow!("{}: line {line}: {cause}", self.path.display())
    }

    /// Reads the next row that is not blank.
    fn advance(&mut self) -> Result<bool> {
        loop {
            self.reader.get_mut().set_limit(MAX_ROW_BYTES);
            let read = self.reader.read_byte_record(&mut self.row);
            let more = read.with_context(|| self.path.display().to_string())?;
            if self.reader.get_ref().limit() == 0 {
                return Err(self.fault("the row is longer than 1 MiB"));
            }
            if !more || !self.row.iter().all(is_blank) {
                return Ok(more);
            }
        }
    }
}

/// Ends every row in a line feed, as `csv` counts only those: CR becomes LF, and CR LF becomes LF CR.
struct LineFeeds {
    text: Box<dyn Read>,
    after_return: bool,
}

impl Read for LineFeeds {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(buffer)?;
        for byte in &mut buffer[..length] {
            match (std::mem::replace(&mut self.after_return, *byte == b'\r'), *byte) {
                (_, b'\r') => *byte = b'\n',
                (true, b'\n') => *byte = b'\r',
                _ => {}
            }
        }
        Ok(length)
    }
}

fn is_blank(field: &[u8]) -> bool {
    field.trim_ascii().is_empty()
}
