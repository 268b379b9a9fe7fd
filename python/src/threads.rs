//! Runs long work without the GIL, so that Ctrl-C is answered and a fork does not hang.
//!
//! No lock in this crate is held without the GIL. Python forks while it has the GIL, so a child never
//! inherits a lock that is taken.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Signals are looked at about this often.
const PATIENCE: Duration = Duration::from_millis(60);

struct Threads {
    /// Zero for one on each core.
    count: usize,
    /// With the process that its threads run in.
    pool: Option<(u32, Arc<ThreadPool>)>,
}

static THREADS: Mutex<Threads> = Mutex::new(Threads { count: 0, pool: None });

pub fn lock<'m, T>(_: Python, mutex: &'m Mutex<T>) -> MutexGuard<'m, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Threads {
    /// A child of a fork has the pool but not its threads, and would wait for them to end.
    fn forget_inherited(&mut self) {
        std::mem::forget(self.pool.take_if(|pool| pool.0 != std::process::id()));
    }
}

#[pyfunction]
pub fn set_threads(py: Python, count: usize) {
    let mut threads = lock(py, &THREADS);
    threads.forget_inherited();
    *threads = Threads { count, pool: None };
}

fn pool(py: Python) -> PyResult<Arc<ThreadPool>> {
    let mut threads = lock(py, &THREADS);
    threads.forget_inherited();
    if let Some((_, pool)) = &threads.pool {
        return Ok(pool.clone());
    }
    let pool = ThreadPoolBuilder::new()
        .num_threads(threads.count)
        .build()
        .map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
    Ok(threads.pool.insert((std::process::id(), Arc::new(pool))).1.clone())
}

/// Runs work that is not long enough to be worth interrupting.
pub fn detached<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let pool = pool(py)?;
    Ok(py.detach(|| pool.install(work)))
}

/// Runs `work` on consecutive ranges of `count` items. They start `first` long, and grow while they are quick.
pub fn in_chunks(
    py: Python,
    count: usize,
    first: usize,
    mut work: impl FnMut(Range<usize>) -> PyResult<()> + Send,
) -> PyResult<()> {
    let (mut start, mut len) = (0, first.max(1));
    while start < count {
        let (began, end) = (Instant::now(), count.min(start.saturating_add(len)));
        detached(py, || work(start..end))??;
        py.check_signals()?;
        (start, len) =
            (end, if began.elapsed() < PATIENCE / 4 { len.saturating_mul(4) } else { len });
    }
    Ok(())
}

/// Runs work that cannot be cut up. After Ctrl-C it ends in the background, and its result is dropped.
pub fn abandonable<T: Send + 'static>(
    py: Python,
    work: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    let (pool, (sender, mut receiver)) = (pool(py)?, mpsc::channel());
    std::thread::Builder::new().spawn(move || sender.send(pool.install(work)))?;
    loop {
        let waiting = &mut receiver;
        match py.detach(move || waiting.recv_timeout(PATIENCE)) {
            Ok(result) => return Ok(result),
            Err(mpsc::RecvTimeoutError::Timeout) => py.check_signals()?,
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("standoff failed internally"));
            }
        }
    }
}
