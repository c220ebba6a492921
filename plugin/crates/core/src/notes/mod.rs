//! Notes and controllers: the records that carry them, and the one allocator that gives them voices.

mod allocator;
mod channel;
mod channels;
mod held_keys;
mod message;
mod note;
mod record;
mod ring;
mod situation;

pub use allocator::{Allocator, Command, Polyphony};
pub use channel::Channel;
pub use channels::Channels;
pub use held_keys::HeldKeys;
pub use message::{CHANNELS, Dimension, Event, Message, NoteOn, Target, cc};
pub use note::{Expression, Note};
pub use record::Record;
pub use ring::{EventRing, EventSender};
pub use situation::Situation;
