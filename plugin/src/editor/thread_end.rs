//! Waiting for a window's thread. When a window is closed under X11, baseview may let go of its
//! thread without joining it, and a host may then quit or unload us while that still draws.

use std::cell::Cell;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, ThreadId};
use std::time::Duration;

/// A graphics driver that hangs isn't to hang the host.
const PATIENCE: Duration = Duration::from_secs(3);

/// Dropping it waits for the end of the thread that has been given its [`Tether`].
pub struct ThreadEnd(Receiver<()>);

pub struct Tether {
    line: Sender<()>,
    waiter: ThreadId,
}

pub fn watch() -> (ThreadEnd, Tether) {
    let (line, end) = mpsc::channel();
    (ThreadEnd(end), Tether { line, waiter: thread::current().id() })
}

impl Tether {
    /// On other systems a window runs on the waiter's own thread, and there is nothing to wait for.
    pub fn tie_to_this_thread(self) {
        thread_local!(static LINE: Cell<Option<Sender<()>>> = const { Cell::new(None) });
        if thread::current().id() != self.waiter {
            LINE.set(Some(self.line));
        }
    }
}

impl Drop for ThreadEnd {
    fn drop(&mut self) {
        let _ = self.0.recv_timeout(PATIENCE);
    }
}
