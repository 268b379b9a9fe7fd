//! Where results go: standard output, or a file that is replaced only on success.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use same_file::Handle;
use standoff_core::{BodyHandle, Vec3};
use standoff_import::SceneFile;

use crate::draft::Draft;

/// The `-o` option.
#[derive(clap::Args, Debug)]
pub struct Output {
    /// Write to this file, whose ending picks the format
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Output {
    /// The same, but going to `file` in place of standard output.
    pub fn or_file(&self, file: &str) -> Self {
        Self { output: Some(self.output.clone().unwrap_or_else(|| file.into())) }
    }

    /// The output for one of several files: `scan.pcd` becomes `scan_000007.pcd`.
    pub fn numbered(&self, number: usize) -> Self {
        let numbered = |path: &Path| {
            let mut name = path.file_stem().unwrap_or_default().to_owned();
            name.push(format!("_{number:06}"));
            path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
        };
        Self { output: self.path().map(numbered) }
    }

    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref()
    }

    /// Which of `endings` the file has. With no file or no ending, it is the first.
    pub fn ending(&self, endings: &[&'static str]) -> Result<&'static str> {
        let Some((path, given)) = self.path().and_then(|path| Some((path, path.extension()?)))
        else {
            return Ok(endings[0]);
        };
        match endings.iter().find(|ending| given.eq_ignore_ascii_case(ending)) {
            Some(ending) => Ok(ending),
            None => bail!("{}: the output must end in .{}", path.display(), endings.join(" or .")),
        }
    }

    /// Refuses an output that is one of these files, under any name. `-` is standard input.
    pub fn spare(&self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
        // Opening a pipe could block, and only a plain file can be overwritten.
        let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok())?;
        let Some(path) = self.path().filter(|path| *path != "-") else { return Ok(()) };
        let Some(output) = handle(path) else { return Ok(()) };
        for input in inputs {
            let input = input.as_ref();
            let found = if input == "-" { Handle::stdin().ok() } else { handle(input) };
            if found.is_some_and(|found| found == output) {
                bail!("{}: the output is also an input: give it another name", path.display());
            }
        }
        Ok(())
    }

    /// Runs `work` on the output. If it fails, an existing file stays as it was.
    pub fn write<T>(&self, work: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
        let Some(path) = self.path().filter(|path| *path != "-") else {
            return buffered(Named(io::stdout().lock(), "standard output".as_ref()), work);
        };
        let cannot = || format!("{}: cannot write", path.display());
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            // A device or a pipe is written to, never replaced.
            return buffered(Named(File::create(path).with_context(cannot)?, path), work);
        }
        if existing.as_ref().is_some_and(|existing| existing.permissions().readonly()) {
            bail!("{}: it is read-only", cannot());
        }
        // A link keeps pointing at the file.
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let draft = Draft::new_in(folder_of(&target)).with_context(cannot)?;
        let result = buffered(Named(draft.file(), path), work)?;
        if let Some(existing) = existing {
            draft.file().set_permissions(existing.permissions()).with_context(cannot)?;
        }
        draft.replace(&target).with_context(cannot)?;
        Ok(result)
    }

    /// For a format whose header holds a count: `body` is kept on disk until it has given that.
    pub fn write_counted(
        &self,
        body: impl FnOnce(&mut dyn Write) -> Result<u64>,
        header: impl FnOnce(&mut dyn Write, u64) -> io::Result<()>,
    ) -> Result<()> {
        self.write(|out| {
            // The system's temporary folder may be in memory.
            let path = self.path().unwrap_or(Path::new(""));
            let mut spool =
                tempfile::tempfile_in(folder_of(path)).map_err(|error| blame(path, error))?;
            let count = buffered(Named(&spool, path), body)?;
            header(out, count)?;
            spool.rewind()?;
            io::copy(&mut spool, out)?;
            Ok(())
        })
    }
}

/// A writer whose errors name its file.
struct Named<'p, W>(W, &'p Path);

impl<W: Write> Write for Named<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map_err(|error| blame(self.1, error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().map_err(|error| blame(self.1, error))
    }
}

fn blame(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: cannot write: {error}", path.display()))
}

fn buffered<T>(out: impl Write, work: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let result = work(&mut out)?;
    out.flush()?;
    Ok(result)
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

/// A name as a CSV field that a spreadsheet will not take for a formula.
pub fn csv_text(name: &str) -> Cow<'_, str> {
    if name.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{name}").into()
    } else {
        name.into()
    }
}

/// What a body goes by: its name, or else its index.
#[derive(serde::Serialize)]
#[serde(untagged)]
pub enum Label<'a> {
    Name(Cow<'a, str>),
    Index(usize),
}

impl<'a> Label<'a> {
    pub fn of(scene: &'a SceneFile, body: BodyHandle) -> Self {
        scene.name(body).map_or(Self::Index(body.index()), |name| Self::Name(name.into()))
    }

    /// The bodies that go by `text`. It is an error if that is one's name and another's index.
    pub fn bodies(scene: &SceneFile, text: &str) -> Result<Vec<BodyHandle>> {
        let goes_by = |&body: &BodyHandle| match Label::of(scene, body) {
            Label::Name(name) => name == text,
            Label::Index(index) => text.parse() == Ok(index),
        };
        let found: Vec<_> = scene.world().bodies().map(|(body, _)| body).filter(goes_by).collect();
        if found.len() > 1 && found.iter().any(|&body| scene.name(body).is_none()) {
            bail!("{text:?} is ambiguous: it is one body's name and another's index, so rename it");
        }
        Ok(found)
    }

    pub fn for_csv(scene: &'a SceneFile, body: BodyHandle) -> Self {
        scene.name(body).map_or(Self::Index(body.index()), |name| Self::Name(csv_text(name)))
    }
}

impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => name.fmt(f),
            Self::Index(index) => index.fmt(f),
        }
    }
}

/// A CSV writer that has written its header. Flush it to learn of errors.
pub fn csv_writer<'a>(
    out: &'a mut dyn Write,
    header: &[&str],
) -> Result<csv::Writer<&'a mut dyn Write>> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    writer.write_record(header)?;
    Ok(writer)
}

/// The coordinates, with no negative zero.
pub fn tidy(vector: impl Into<Vec3>) -> [f32; 3] {
    (vector.into() + Vec3::ZERO).into()
}

/// Writes `value` as one line of JSON.
pub fn json_line(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}

/// Whether the reader of the output has gone away, as `head` does.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = match (error.downcast_ref().map(csv::Error::kind), error.downcast_ref()) {
        (Some(csv::ErrorKind::Io(cause)), _) | (_, Some(png::EncodingError::IoError(cause))) => {
            Some(cause)
        }
        _ => error.downcast_ref::<io::Error>(),
    };
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
