//! Slow work, such as reading a file, done away from the window.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::thread::{self, JoinHandle};

type Job = Box<dyn FnOnce() + Send>;

/// Runs jobs in order on a thread that starts with the first. Dropping it waits for them, since no
/// thread may outlive a plugin's code.
pub struct Errands<T> {
    worker: Option<(Sender<Job>, JoinHandle<()>)>,
    awaited: VecDeque<Receiver<T>>,
}

impl<T> Default for Errands<T> {
    fn default() -> Self {
        Self { worker: None, awaited: VecDeque::new() }
    }
}

impl<T: Send + 'static> Errands<T> {
    /// Adds a job.
    pub fn run(&mut self, job: impl FnOnce() -> T + Send + 'static) {
        let (jobs, _) = self.worker.get_or_insert_with(|| {
            let (jobs, queue) = mpsc::channel::<Job>();
            let work = move || queue.iter().for_each(|job| _ = catch_unwind(AssertUnwindSafe(job)));
            (jobs, thread::spawn(work))
        });
        let (outcome, awaited) = mpsc::channel();
        let _ = jobs.send(Box::new(move || _ = outcome.send(job())));
        self.awaited.push_back(awaited);
    }

    /// The outcome of the oldest job, once that is done.
    pub fn poll(&mut self) -> Option<T> {
        let outcome = self.awaited.front()?.try_recv();
        if !matches!(outcome, Err(TryRecvError::Empty)) {
            self.awaited.pop_front();
        }
        outcome.ok()
    }

    /// Whether an outcome has yet to be polled.
    pub fn is_busy(&self) -> bool {
        !self.awaited.is_empty()
    }

    /// Lets the jobs finish, with nobody to take their outcomes.
    pub fn forget(&mut self) {
        self.awaited.clear();
    }
}

impl<T> Drop for Errands<T> {
    fn drop(&mut self) {
        if let Some((jobs, thread)) = self.worker.take() {
            drop(jobs);
            let _ = thread.join();
        }
    }
}
