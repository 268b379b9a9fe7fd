//! Waits for the device on a thread of its own, so that no executor has to.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread;

use futures_channel::oneshot;
use standoff_core::bulk::BulkError;

use crate::error::{device_error, lost};

type Request = (wgpu::SubmissionIndex, oneshot::Sender<Result<(), BulkError>>);

/// The handle of the waiting thread, which ends when this is dropped.
pub(crate) struct Poller {
    requests: Option<mpsc::Sender<Request>>,
    thread: Option<thread::JoinHandle<()>>,
}

impl Poller {
    pub(crate) fn start(device: &wgpu::Device) -> Result<Self, BulkError> {
        // A browser polls its devices by itself, and has no threads.
        if cfg!(target_family = "wasm") {
            return Ok(Self { requests: None, thread: None });
        }
        let (requests, inbox) = mpsc::channel::<Request>();
        let device = device.clone();
        let serve = move || {
            for (submission, reply) in inbox {
                let wait =
                    wgpu::PollType::Wait { submission_index: Some(submission), timeout: None };
                // wgpu panics if the driver loses the device during a wait.
                let outcome = match catch_unwind(AssertUnwindSafe(|| device.poll(wait))) {
                    Ok(polled) => polled.map(drop).map_err(device_error),
                    Err(_) => Err(lost()),
                };
                // Nobody listens if the caller has dropped its future.
                reply.send(outcome).ok();
            }
        };
        let thread = thread::Builder::new().name("standoff-gpu".into()).spawn(serve);
        Ok(Self { requests: Some(requests), thread: Some(thread.map_err(device_error)?) })
    }

    /// Resolves once the submission has run.
    pub(crate) async fn wait(
        &self,
        submission: Option<wgpu::SubmissionIndex>,
    ) -> Result<(), BulkError> {
        let Some(requests) = &self.requests else { return Ok(()) };
        let (reply, outcome) = oneshot::channel();
        requests.send((submission.ok_or_else(lost)?, reply)).map_err(|_| lost())?;
        outcome.await.map_err(|_| lost())?
    }
}

impl Drop for Poller {
    /// Joins the thread, because drivers crash when a device is closed while the process exits.
    fn drop(&mut self) {
        self.requests = None;
        if let Some(thread) = self.thread.take_if(|it| it.thread().id() != thread::current().id()) {
            thread.join().ok();
        }
    }
}
