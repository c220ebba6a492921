//! The owner's view of a started processor.

use super::{Slot, Status};
use crate::Failure;

/// Tells how a started processor is doing. Dropping it fades the processor out and stops it.
#[must_use = "dropping the handle stops the processor"]
pub struct Handle(pub(crate) Slot);

impl Handle {
    /// What the processor is doing.
    pub fn status(&self) -> Status {
        self.0.status()
    }

    /// Why it last failed. This stays after an automatic restart, until [`restart`](Self::restart).
    pub fn failure(&self) -> Option<Failure> {
        self.0.failure()
    }

    /// Builds a failed processor again, on this thread.
    pub fn restart(&self) {
        self.0.restart();
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.0.want(false);
    }
}
