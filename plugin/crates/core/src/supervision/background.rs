//! Ways to get work done off the audio thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

/// Does whatever is due: builds processors, drops spent ones and logs failures. Calling it when
/// nothing is due is cheap.
pub type Chores = Box<dyn FnMut() + Send>;

/// Runs [`Chores`]. Implement it to use a game's own job system, or to poll from its main loop.
pub trait Background: Send + 'static {
    /// Takes the chores. It is called once, before `wake`.
    fn adopt(&mut self, chores: Chores);

    /// Has the chores run soon. The audio thread calls it.
    fn wake(&mut self);
}

/// Runs the chores at once on the rendering thread: for offline renders, which may wait.
#[derive(Default)]
pub struct Inline(Option<Chores>);

impl Background for Inline {
    fn adopt(&mut self, chores: Chores) {
        self.0 = Some(chores);
    }

    fn wake(&mut self) {
        if let Some(chores) = &mut self.0 {
            chores();
        }
    }
}

/// Runs the chores on a thread of its own, which is parked while idle and joined on drop.
#[derive(Default)]
pub struct WorkerThread {
    thread: Option<JoinHandle<()>>,
    closing: Arc<AtomicBool>,
}

impl Background for WorkerThread {
    fn adopt(&mut self, mut chores: Chores) {
        let closing = Arc::clone(&self.closing);
        let work = move || {
            while !closing.load(Ordering::Acquire) {
                chores();
                thread::park();
            }
        };
        let thread = thread::Builder::new().name("consort-worker".into()).spawn(work);
        self.thread = thread.inspect_err(|error| log::error!("no worker thread: {error}")).ok();
    }

    fn wake(&mut self) {
        if let Some(thread) = &self.thread {
            thread.thread().unpark();
        }
    }
}

impl Drop for WorkerThread {
    fn drop(&mut self) {
        self.closing.store(true, Ordering::Release);
        self.wake();
        if self.thread.take().is_some_and(|thread| thread.join().is_err()) {
            log::error!("the worker thread panicked");
        }
    }
}
