//! The keys that are physically down.

use super::{Channels, Message, NoteOn, Target, cc};

/// Past this many, the oldest is forgotten.
const CAPACITY: usize = 128;

/// The keys that are physically down, oldest first.
#[derive(Debug)]
pub struct HeldKeys(Vec<NoteOn>);

impl Default for HeldKeys {
    fn default() -> Self {
        Self(Vec::with_capacity(CAPACITY))
    }
}

impl HeldKeys {
    /// Takes note of a message.
    pub fn apply(&mut self, message: &Message, channels: &Channels) {
        match *message {
            Message::NoteOn(on) => {
                self.apply(&Message::NoteOff(Target::note(&on)), channels);
                if self.0.len() == CAPACITY {
                    self.0.remove(0);
                }
                self.0.push(on);
            }
            Message::NoteOff(target) | Message::Choke(target) => {
                self.0.retain(|held| !target.matches(held));
            }
            Message::Control {
                channel, number: cc::ALL_SOUND_OFF | cc::ALL_NOTES_OFF.., ..
            } => {
                self.0.retain(|held| !channels.governs(channel, held.channel));
            }
            Message::ReleaseAll | Message::SystemReset | Message::Reset => self.0.clear(),
            _ => {}
        }
    }

    /// Whether a key that `target` means is down.
    pub fn holds(&self, target: Target) -> bool {
        self.0.iter().any(|held| target.matches(held))
    }

    /// A bit for each key that is down, on any channel.
    pub fn keys(&self) -> u128 {
        self.0.iter().fold(0, |keys, held| keys | 1 << (held.key % 128))
    }

    /// The keys that are down, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = NoteOn> {
        self.0.iter().copied()
    }

    /// The key that went down last.
    pub fn latest(&self) -> Option<NoteOn> {
        self.0.last().copied()
    }

    /// What a note-off means. Where host and keyboard disagree about MPE, a note may end on another
    /// channel than it began on. Its id, or its key within the zone, finds it then.
    pub fn find(&self, target: Target, channels: &Channels) -> Target {
        let Some(channel) = target.channel.filter(|_| !self.holds(target)) else { return target };
        let zone = |channel| channels.master_of(channel).unwrap_or(channel);
        let is_meant = |held: &&NoteOn| {
            target.key == Some(held.key)
                && (zone(held.channel) == zone(channel)
                    || (held.id.is_some() && held.id == target.id))
        };
        self.0
            .iter()
            .find(is_meant)
            .map_or(target, |held| Target { channel: Some(held.channel), ..target })
    }
}
