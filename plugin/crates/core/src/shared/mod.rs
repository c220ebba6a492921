//! The three objects that cross between threads. Each clones as a handle to the same object.
//! A thread claims the end that it needs, off the audio thread; using an end never waits.

mod blob;
mod end;
mod ring;
mod snapshot;

pub use blob::Blob;
pub use end::EndTaken;
pub use ring::{Receiver, Ring, Sender};
pub use snapshot::{Reader, Snapshot, Writer};
