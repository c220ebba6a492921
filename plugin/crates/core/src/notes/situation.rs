//! What a processor that joins in the middle of a song has missed.

use super::{Channels, Event, HeldKeys, Message};
use crate::Transport;

/// Where the controllers, the keys and the song stand.
pub struct Situation {
    /// The controllers.
    pub channels: Channels,
    /// The keys that are down.
    pub held_keys: HeldKeys,
    /// The tempo and position.
    pub transport: Transport,
}

impl Situation {
    /// Before any event.
    pub fn new(sample_rate: f32) -> Self {
        let transport = Transport::new(sample_rate);
        Self { channels: Channels::default(), held_keys: HeldKeys::default(), transport }
    }

    /// Takes note of an event.
    pub fn apply(&mut self, event: &Event) {
        self.held_keys.apply(&event.message, &self.channels);
        self.channels.apply(&event.message);
        self.transport.apply(event);
    }

    /// Says what resets a processor and brings it here, but for the keys. Programs outlast a reset, so
    /// only one that `is_new` is told of them.
    pub fn replay(&self, is_new: bool, mut send: impl FnMut(Event)) {
        let mut say = |message| send(Event { frame: 0, message });
        if is_new {
            self.channels.replay_programs(&mut say);
        }
        say(Message::Reset);
        self.channels.replay(say);
        self.transport.replay().into_iter().for_each(send);
    }
}
