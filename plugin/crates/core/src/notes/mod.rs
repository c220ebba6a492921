//! Notes and controllers: the records that carry them, and the one allocator that gives them voices.

mod allocator;
mod channel;
mod channels;
mod message;
mod note;
mod ring;

pub use allocator::{Allocator, Command, Polyphony};
pub use channel::Channel;
pub use channels::Channels;
pub use message::{CHANNELS, Dimension, Event, Message, NoteOn, Target, cc};
pub use note::{Expression, Note};
pub use ring::{EventRing, EventSender};
