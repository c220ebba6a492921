//! How long the audio thread may wait for something that is still on its way.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use super::Pace;
use crate::Failure;

const POLL: Duration = Duration::from_micros(50);

/// Lets a render that nobody is listening to wait, so that it is complete. Live, it waits only for
/// as long as its owner [`allow`](Self::allow)s. Clones share that allowance.
#[derive(Clone)]
pub struct Patience {
    pace: Pace,
    /// Only a live render has one, since a script has no clock to read.
    epoch: Option<Instant>,
    /// Since the epoch.
    deadline_ns: Arc<AtomicU64>,
}

impl Patience {
    /// The longest wait.
    pub const LIMIT: Duration = Duration::from_secs(10);

    /// With no allowance, unless `pace` is offline.
    pub fn new(pace: Pace) -> Self {
        Self {
            pace,
            epoch: (pace != Pace::Offline).then(Instant::now),
            deadline_ns: Arc::default(),
        }
    }

    /// Whether the render has no deadline.
    pub fn is_offline(&self) -> bool {
        self.pace == Pace::Offline
    }

    /// What it was made for.
    pub fn pace(&self) -> Pace {
        self.pace
    }

    /// Sets the moment until which a live render may wait, if any.
    pub fn allow(&self, deadline: Option<Instant>) {
        let since =
            deadline.zip(self.epoch).map_or(Duration::ZERO, |(deadline, epoch)| deadline - epoch);
        self.deadline_ns.store(since.as_nanos() as u64, Relaxed);
    }

    /// Returns whether `has_come` became true in time. Offline, the time running out is a failure.
    pub fn wait(&self, mut has_come: impl FnMut() -> bool) -> Result<bool, Failure> {
        let mut deadline = None;
        while !has_come() {
            let now = Instant::now();
            let deadline = *deadline.get_or_insert_with(|| match self.epoch {
                None => now + Self::LIMIT,
                Some(epoch) => epoch + Duration::from_nanos(self.deadline_ns.load(Relaxed)),
            });
            if now >= deadline {
                return if self.is_offline() {
                    Err(Failure::Stalled(Self::LIMIT))
                } else {
                    Ok(false)
                };
            }
            thread::sleep(POLL);
        }
        Ok(true)
    }
}
