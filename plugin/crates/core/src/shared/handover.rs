//! Giving the audio thread something that it mustn't free.

use super::{Receiver, Ring, Sender};

const QUEUED: usize = 8;

/// The end of a [`handover`] that makes things, and frees them.
pub struct Outbox<T> {
    new: Sender<Box<T>>,
    spent: Receiver<Box<T>>,
}

/// The audio thread's end of a [`handover`].
pub struct Inbox<T> {
    new: Receiver<Box<T>>,
    spent: Sender<Box<T>>,
}

/// A way to the audio thread for things that take each other's place, and a way back for the spent ones.
pub fn handover<T>() -> (Outbox<T>, Inbox<T>) {
    let ((to_audio, new), (to_maker, spent)) = (Ring::ends(QUEUED), Ring::ends(2 * QUEUED));
    (Outbox { new: to_audio, spent }, Inbox { new, spent: to_maker })
}

impl<T> Outbox<T> {
    /// Sends one, and frees those that have come back.
    pub fn send(&mut self, value: T) {
        while self.spent.receive().is_some() {}
        // Only a device that has stalled leaves no room.
        let _ = self.new.send(Box::new(value));
    }
}

impl<T> Inbox<T> {
    /// Puts the next one that has come in the place of `held`. Returns whether any has.
    pub fn take_over(&mut self, held: &mut Box<T>) -> bool {
        self.new.receive().map(|new| self.spent.send(std::mem::replace(held, new))).is_some()
    }
}
