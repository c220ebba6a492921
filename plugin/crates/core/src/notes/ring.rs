//! A ring of events that a flood can't leave with a stuck note.

use super::{Event, Message};
use crate::{EndTaken, Receiver, Ring, Sender};

const CAPACITY: usize = 2048;
/// Note-ons leave this much room, so that their note-offs nearly always fit.
const ROOM_FOR_ENDINGS: usize = CAPACITY / 2;
/// The last two places are for a `ReleaseAll` and a `Reset`.
const ROOM_FOR_RESCUE: usize = 2;

/// A [`Ring`] of [`Event`]s with a policy for floods. See [`EventSender::send`].
#[derive(Clone)]
pub struct EventRing(Ring<Event>);

impl Default for EventRing {
    fn default() -> Self {
        Self(Ring::new(CAPACITY))
    }
}

impl EventRing {
    /// Claims the sending end.
    pub fn sender(&self) -> Result<EventSender, EndTaken> {
        Ok(EventSender { sender: self.0.sender()?, latest_frame: 0, dropped_notes: 0 })
    }

    /// Claims the receiving end.
    pub fn receiver(&self) -> Result<Receiver<Event>, EndTaken> {
        self.0.receiver()
    }
}

/// The sending end of an [`EventRing`].
pub struct EventSender {
    sender: Sender<Event>,
    latest_frame: u64,
    dropped_notes: u64,
}

impl EventSender {
    /// Sends an event, and never waits. With 1,024 events waiting, note-ons are dropped and
    /// counted. If the ring fills all the same, its last record is a [`Message::ReleaseAll`],
    /// which does the work of any note-off or pedal that is lost after it.
    pub fn send(&mut self, event: Event) {
        let event = match (event.message, self.sender.room()) {
            (Message::NoteOn(_), ..=ROOM_FOR_ENDINGS) => return self.dropped_notes += 1,
            (Message::Reset, _) => event,
            (_, ROOM_FOR_RESCUE) => {
                Event { frame: self.latest_frame, message: Message::ReleaseAll }
            }
            (_, ..ROOM_FOR_RESCUE) => return,
            _ => event,
        };
        let is_reset = event.message == Message::Reset;
        self.latest_frame = if is_reset { 0 } else { self.latest_frame.max(event.frame) };
        // Only a reset can find the ring full, and then the last record is a reset too.
        let _ = self.sender.send(event);
    }

    /// How many note-ons floods have dropped.
    pub fn dropped_notes(&self) -> u64 {
        self.dropped_notes
    }
}
