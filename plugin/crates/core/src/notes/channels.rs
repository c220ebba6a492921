//! All 16 MIDI channels, and the MPE zones that tie them together.

use std::ops::Index;

use super::channel::{BEND_RANGE, MPE_ZONE};
use super::{CHANNELS, Channel, Message, cc};

/// The master channels of the lower and the upper zone.
const MASTERS: [u8; 2] = [0, CHANNELS as u8 - 1];
/// In MPE, a note's own channel bends by four octaves and the master by a tone.
const MEMBER_BEND_RANGE: u16 = 48 << 7;
const MASTER_BEND_RANGE: u16 = 2 << 7;

/// All 16 channels, indexed by their number from 0.
#[derive(Clone, Debug, Default)]
pub struct Channels {
    channels: [Channel; CHANNELS],
    /// How many member channels the lower and the upper zone have.
    members: [u8; 2],
}

impl Channels {
    /// The messages that give a master channel's zone so many members, or with 0 end it.
    pub fn zone_messages(master: u8, members: u8) -> [Message; 4] {
        [
            (cc::RPN_HIGH, 0),
            (cc::RPN_LOW, MPE_ZONE as u8),
            (cc::DATA_ENTRY, members),
            (cc::NRPN_LOW, 127),
        ]
        .map(|(number, value)| Message::Control { channel: master, number, value })
    }

    /// The master of the MPE zone that a channel is a member of.
    #[inline]
    pub fn master_of(&self, channel: u8) -> Option<u8> {
        let is_member =
            |zone: &usize| (1..=self.members[*zone]).contains(&channel.abs_diff(MASTERS[*zone]));
        (0..2).find(is_member).map(|zone| MASTERS[zone])
    }

    /// Whether what is said on channel `speaker` concerns the notes of `channel`.
    #[inline]
    pub fn governs(&self, speaker: u8, channel: u8) -> bool {
        speaker == channel || self.master_of(channel) == Some(speaker)
    }

    /// How far a pedal is down on a channel or on its master, from 0 to 1.
    pub fn depth(&self, channel: u8, pedal: u8) -> f32 {
        let master = self.master_of(channel).unwrap_or(channel);
        self[channel].control(pedal).max(self[master].control(pedal))
    }

    /// Whether that is more than half way.
    pub fn is_down(&self, channel: u8, pedal: u8) -> bool {
        self.depth(channel, pedal) > 0.5
    }

    /// Takes note of a message. Those that concern no channel change nothing.
    pub fn apply(&mut self, message: &Message) {
        match *message {
            Message::Control { channel, number, value } => {
                self.edit(channel, |channel| channel.set_control(number, value));
                match (number, self[channel].selected()) {
                    (cc::DATA_ENTRY, MPE_ZONE) => self.set_zone(channel, value),
                    (cc::DATA_ENTRY | cc::DATA_ENTRY_FINE, BEND_RANGE) => {
                        if let Some(master) = self.master_of(channel) {
                            self.set_members_bend_range(
                                master,
                                self[channel].registered[BEND_RANGE],
                            );
                        }
                    }
                    _ => {}
                }
            }
            Message::Bend { channel, value } => self.edit(channel, |channel| channel.bend = value),
            Message::Pressure { channel, value } => {
                self.edit(channel, |channel| channel.pressure = value)
            }
            Message::ReleaseAll => (0..CHANNELS as u8).for_each(|n| self.edit(n, Channel::let_go)),
            Message::Program { channel, number } => self.edit(channel, |channel| {
                channel.program = Some([(127.0 * channel.control(cc::BANK) + 0.5) as u8, number]);
            }),
            Message::Drums { channel, on } => {
                self.edit(channel, |channel| channel.drums = Some(on))
            }
            Message::SystemReset => {
                self.channels = Default::default();
                for master in MASTERS {
                    self.set_members_bend_range(master, MEMBER_BEND_RANGE);
                }
            }
            Message::Reset => {
                for channel in &mut self.channels {
                    let kept = std::mem::take(channel);
                    channel.registered[BEND_RANGE] = kept.registered[BEND_RANGE];
                    (channel.program, channel.drums) = (kept.program, kept.drums);
                    channel.derive();
                }
            }
            _ => {}
        }
    }

    fn set_zone(&mut self, master: u8, members: u8) {
        let Some(zone) = MASTERS.iter().position(|&channel| channel == master) else { return };
        // Channels that leave a zone are ordinary ones again, and the other zone gives way.
        self.set_members_bend_range(master, MASTER_BEND_RANGE);
        self.members[zone] = members.min(15);
        if members > 0 {
            self.members[1 - zone] = self.members[1 - zone].min(14_u8.saturating_sub(members));
            self.edit(master, |channel| channel.registered[BEND_RANGE] = MASTER_BEND_RANGE);
            self.set_members_bend_range(master, MEMBER_BEND_RANGE);
        }
    }

    fn set_members_bend_range(&mut self, master: u8, range: u16) {
        for channel in 0..CHANNELS as u8 {
            if self.master_of(channel) == Some(master) {
                self.edit(channel, |channel| channel.registered[BEND_RANGE] = range);
            }
        }
    }

    fn edit(&mut self, channel: u8, change: impl FnOnce(&mut Channel)) {
        let channel = &mut self.channels[usize::from(channel) % CHANNELS];
        change(channel);
        channel.derive();
    }

    /// Says which programs have been chosen, for an instrument that has just been built.
    pub fn replay_programs(&self, mut send: impl FnMut(Message)) {
        for (channel, state) in (0..).zip(&self.channels) {
            state.drums.inspect(|&on| send(Message::Drums { channel, on }));
            if let Some([value, number]) = state.program {
                send(Message::Control { channel, number: cc::BANK, value });
                send(Message::Program { channel, number });
            }
        }
    }

    /// Says what brings channels that have just been reset to where these stand, for an instrument
    /// that joins late.
    pub fn replay(&self, mut send: impl FnMut(Message)) {
        for (master, members) in MASTERS.into_iter().zip(self.members).filter(|zone| zone.1 > 0) {
            Self::zone_messages(master, members).into_iter().for_each(&mut send);
        }
        for (number, channel) in (0..).zip(&self.channels) {
            let is_member = self.master_of(number).is_some();
            channel.replay(
                number,
                if is_member { MEMBER_BEND_RANGE } else { MASTER_BEND_RANGE },
                &mut send,
            );
        }
    }
}

impl Index<u8> for Channels {
    type Output = Channel;

    #[inline]
    fn index(&self, channel: u8) -> &Channel {
        &self.channels[usize::from(channel) % CHANNELS]
    }
}
