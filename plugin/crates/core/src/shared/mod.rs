//! The objects that cross between threads. All but the stream and the handover clone as handles to the same object.
//! A thread claims the end that it needs, off the audio thread; using an end never waits.

mod blob;
mod end;
mod handover;
mod ring;
mod snapshot;
mod stream;

pub use blob::Blob;
pub use end::EndTaken;
pub use handover::{Inbox, Outbox, handover};
pub use ring::{Receiver, Ring, Sender};
pub use snapshot::{Reader, Snapshot, Writer};
pub use stream::{CURSOR_PAGES, Paged, Stream};
