//! Rows of numbers from CSV, with columns found by name.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Cursor, Read, Take};
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow};
use csv::ByteRecord;

/// Bytes in one row, so that a stray quote cannot pull a whole file into memory.
const MAX_ROW_BYTES: u64 = 1 << 20;

/// Lines above the header. A title takes a few, so a file with more is not a table.
const MAX_TITLE_LINES: usize = 64;

/// What spreadsheets put between fields.
const SEPARATORS: [u8; 3] = *b",;\t";

/// A CSV file with a header, read a row at a time. A title, other columns and blank rows are passed over.
pub struct Table {
    path: PathBuf,
    reader: csv::Reader<Take<Box<dyn Read>>>,
    separator: u8,
    row: ByteRecord,
    header: Vec<String>,
    /// The place in a row of each column that was asked for.
    columns: Vec<usize>,
    values: Vec<f64>,
}

impl Table {
    /// Opens a file, or standard input for `-`, that has all of `names` as columns.
    pub fn open(path: &Path, names: &[impl AsRef<str>]) -> Result<Self> {
        let mut table = Self::open_at_any_of(path, names)?;
        table.add_columns(names)?;
        Ok(table)
    }

    /// Opens a file whose header is the first line that has one of `names`. No column is asked for yet.
    pub fn open_at_any_of(path: &Path, names: &[impl AsRef<str>]) -> Result<Self> {
        let text = Box::new(crate::input::open_text(path)?.chain(&b"\n"[..]));
        let mut text = BufReader::new(LineFeeds { text, after_return: false });
        let (top, separator) =
            read_to_header(&mut text, names).with_context(|| path.display().to_string())?;
        let text: Box<dyn Read> = Box::new(Cursor::new(top).chain(text));
        let reader = csv_reader(text.take(0), separator);
        let (row, header, columns, values) = Default::default();
        let mut table =
            Self { path: path.to_owned(), reader, separator, row, header, columns, values };
        if !table.advance()? {
            return Err(anyhow!("{}: the file is empty: it needs a header row", path.display()));
        }
        table.refuse_swallowed_rows(1)?;
        table.header = titles(&table.row, names);
        Ok(table)
    }

    /// Whether the header has this name, in any letter case.
    pub fn has(&self, name: &str) -> bool {
        self.header.iter().any(|title| title.eq_ignore_ascii_case(name))
    }

    /// The names of the columns that have not been asked for.
    pub fn unread(&self) -> impl Iterator<Item = &str> {
        let places = (0..self.header.len()).filter(|column| !self.columns.contains(column));
        places.map(|column| &*self.header[column])
    }

    /// Prints a warning about the row that was read last.
    pub fn warn(&self, cause: impl Display) {
        crate::report::note(format_args!("warning: {}", self.fault(cause)));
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
        let advice = if self.header.len() == 1 && self.header[0].split(' ').any(|word| word == name)
        {
            "separate the columns with commas, not spaces".into()
        } else if !self.columns.is_empty() {
            "add it to the header and to each row".into()
        } else {
            let header = self.header.join(",");
            format!(
                "a row above the numbers must name the columns, and this reads \"{header:.200}\""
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
        self.refuse_swallowed_rows(self.columns.len())?;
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

    /// A quoted note may run over several lines. But if those hold as many `numbers` as a row, its
    /// quote is a stray one, such as a ditto mark, and they are rows.
    fn refuse_swallowed_rows(&self, numbers: usize) -> Result<()> {
        for field in self.row.iter().filter(|field| field.contains(&b'\n')) {
            let text = String::from_utf8_lossy(field);
            let cells = text.split(['\n', char::from(self.separator)]);
            if cells.filter(|cell| cell.trim().trim_matches('"').parse::<f64>().is_ok()).count()
                >= numbers
            {
                let (path, lines) = (self.path.display(), text.matches('\n').count() as u64);
                let line = self.reader.position().line().saturating_sub(lines + 1).max(1);
                return Err(anyhow!(
                    "{path}: near line {line}: a quote (\") opens a field that runs on over rows of numbers: remove it, or write it as \"\"\"\""
                ));
            }
        }
        Ok(())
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

fn csv_reader<R: Read>(text: R, separator: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text)
}

/// The names of the columns, if `row` is the header.
fn titles(row: &ByteRecord, names: &[impl AsRef<str>]) -> Vec<String> {
    let title = |field| String::from_utf8_lossy(field).trim().trim_matches('"').to_owned();
    let mut titles: Vec<_> = row.iter().map(title).collect();
    // `numpy.savetxt` writes the header as a comment.
    if let Some(first) = titles.first_mut()
        && !names.iter().any(|name| name.as_ref() == first)
    {
        *first = first.trim_start_matches(['#', ' ', '"']).to_owned();
    }
    titles
}

/// Reads up to the first line that has one of `names` as a field, and returns the lines read and that
/// line's separator. The lines above it come back blank, so that the rest keep their numbers. If a row
/// of numbers comes first there is no header, and all come back as they are.
fn read_to_header(text: &mut impl BufRead, names: &[impl AsRef<str>]) -> Result<(Vec<u8>, u8)> {
    let (mut top, mut row) = (Vec::new(), ByteRecord::new());
    let is_name =
        |title: &String| names.iter().any(|name| title.eq_ignore_ascii_case(name.as_ref()));
    let mut text = text.take(MAX_ROW_BYTES);
    for lines_above in 0..=MAX_TITLE_LINES {
        let start = top.len();
        text.read_until(b'\n', &mut top)?;
        let (line, mut is_numbers) = (&top[start..], false);
        for separator in SEPARATORS {
            csv_reader(line, separator).read_byte_record(&mut row)?;
            let titles = titles(&row, names);
            if titles.iter().any(is_name) {
                return Ok(([&vec![b'\n'; lines_above], line].concat(), separator));
            }
            is_numbers |=
                titles.iter().filter(|title| title.parse::<f64>().is_ok()).count() >= names.len();
        }
        if is_numbers {
            break;
        }
    }
    Ok((top, SEPARATORS[0]))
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
