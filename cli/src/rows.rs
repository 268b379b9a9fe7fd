//! Rows of numbers from a CSV file or an NPY array, a batch at a time.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use indicatif::ProgressBar;

use crate::table::Table;
use crate::{npy, report};

pub enum Rows {
    Csv(Table),
    Npy(npy::Rows, PathBuf, ProgressBar),
}

impl Rows {
    /// Opens a CSV file with the columns `names`, or an array with one of `widths`.
    pub fn open(path: &Path, names: &[&str], widths: &[usize]) -> Result<Self> {
        if !path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npy")) {
            return Table::open(path, names).map(Self::Csv);
        }
        let rows = npy::Rows::open(path, widths).with_context(|| path.display().to_string())?;
        let bar = report::bar("reading", rows.count());
        Ok(Self::Npy(rows, path.to_owned(), bar))
    }

    /// The number of rows, if that is known beforehand.
    pub fn count(&self) -> Option<u64> {
        match self {
            Self::Csv(_) => None,
            Self::Npy(rows, ..) => Some(rows.count()),
        }
    }

    /// What `convert` makes of up to `most` more rows; none at the end. An error names its row.
    pub fn next_batch<T>(
        &mut self,
        most: usize,
        mut convert: impl FnMut(&[f64]) -> Result<T, standoff_core::Error>,
    ) -> Result<Vec<T>> {
        let mut batch = Vec::new();
        match self {
            Self::Csv(table) => {
                while batch.len() < most
                    && let Some(row) = table.next_row()?
                {
                    batch.push(convert(row).map_err(|error| table.fault(error))?);
                }
            }
            Self::Npy(rows, path, bar) => {
                let block = rows.next_block(most);
                let block =
                    block.with_context(|| format!("{}: the rows end too soon", path.display()))?;
                for (row, index) in block.chunks(rows.width()).zip(bar.position()..) {
                    batch.push(
                        convert(row).with_context(|| format!("{}: row {index}", path.display()))?,
                    );
                }
                bar.inc(batch.len() as u64);
            }
        }
        Ok(batch)
    }
}
