//! A new file that takes the output's place on success, and is removed on failure or interruption.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

/// The name of the draft that exists now. Dropping it removes the file. It is shared with the
/// thread that waits for signals, and the lock keeps a signal from falling between two steps.
static CURRENT: Mutex<Option<TempPath>> = Mutex::new(None);

fn current() -> MutexGuard<'static, Option<TempPath>> {
    CURRENT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The command has one output, so there is one draft at most.
pub struct Draft(File);

impl Draft {
    /// The file gets the usual permissions, and not the private ones of a temporary file.
    pub fn new_in(folder: &Path) -> io::Result<Self> {
        #[cfg(unix)]
        remove_on_signal()?;
        let mut current = current();
        let made = tempfile::Builder::new()
            .prefix(".standoff")
            .make_in(folder, |path| File::create_new(path))?;
        let (file, path) = made.into_parts();
        *current = Some(path);
        Ok(Self(file))
    }

    pub fn file(&self) -> &File {
        &self.0
    }

    pub fn replace(self, target: &Path) -> io::Result<()> {
        let mut current = current();
        Ok(current.take().ok_or(io::ErrorKind::Interrupted)?.persist(target)?)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        *current() = None;
    }
}

/// On Ctrl-C or SIGTERM, removes the draft and then ends as the signal would have.
#[cfg(unix)]
fn remove_on_signal() -> io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    let wait = move || {
        for signal in signals.forever() {
            let mut current = current();
            *current = None;
            // For these two signals it does not return.
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().spawn(wait).map(drop)
}
