//! Progress and notes, which go to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use standoff_core::bulk::BulkError;
use standoff_import::Warning;

/// A bar that shows only on a terminal, and is gone once it is dropped.
pub fn bar(doing: &'static str, steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}% {eta}");
    ProgressBar::new(steps)
        .with_style(style.expect("the template is valid"))
        .with_message(doing)
        .with_finish(ProgressFinish::AndClear)
}

/// As [`bar`], for work whose length is unknown.
pub fn spinner(doing: &'static str) -> ProgressBar {
    let spinner =
        ProgressBar::new_spinner().with_message(doing).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}

/// How many rays hit, and the time spent in casting them.
#[derive(Default)]
pub struct Tally {
    pub rays: u64,
    pub hits: u64,
    time: Duration,
}

impl Tally {
    /// Times `cast`, which fills `results`, and counts those.
    pub fn cast<T>(
        &mut self,
        results: &mut [T],
        is_hit: impl Fn(&T) -> bool,
        cast: impl FnOnce(&mut [T]) -> Result<(), BulkError>,
    ) -> Result<(), BulkError> {
        let start = Instant::now();
        cast(results)?;
        self.time += start.elapsed();
        self.rays += results.len() as u64;
        self.hits += results.iter().filter(|result| is_hit(result)).count() as u64;
        Ok(())
    }

    pub fn report(&self, backend: &str) {
        let Self { rays, hits, time } = self;
        let speed = *rays as f64 / time.as_secs_f64().max(1e-9) / 1e6;
        note(format_args!(
            "{rays} rays, {hits} hits, cast in {time:.1?} at {speed:.1} Mrays/s ({backend})"
        ));
    }
}

pub fn warnings(warnings: &[Warning]) {
    warnings.iter().for_each(|warning| note(format_args!("warning: {warning}")));
}

/// One line. Unlike `eprintln!`, it does not panic when nobody is listening.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}
