//! Notes and controllers: the records that carry them, and the one allocator that gives them voices.

mod allocator;
mod channel;
mod message;
mod ring;

pub use allocator::{Allocator, Command, Note, Polyphony};
pub use channel::{Channel, Channels};
pub use message::{CHANNELS, Event, Message, NoteOn, Target, cc};
pub use ring::{EventRing, EventSender};
