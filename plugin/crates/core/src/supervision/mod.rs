//! Running processors so that none can take the others down.
//!
//! A [`Slot`] is the place of one processor through all its restarts. The audio thread uses it
//! through a [`Runner`]. Building, dropping and logging are [`Chores`], which a [`Background`] runs.

mod background;
mod handle;
mod patience;
mod runner;
mod slot;
mod watchdog;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use background::{Background, Chores, Inline, WorkerThread};
pub use handle::Handle;
pub use patience::Patience;
pub use runner::{Runner, check_peak};
pub use slot::{Slot, Status, lock};
pub use watchdog::{Pace, thread_cpu_time};

use crate::Failure;

/// Runs code that mustn't take others down, turning a panic into a failure.
#[inline]
pub fn contain<T>(hook: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(hook))
        .unwrap_or_else(|payload| Err(Failure::Panicked(panic_message(&*payload).to_owned())))
}

/// The text of a caught panic.
fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message")
}
