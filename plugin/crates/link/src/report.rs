//! How a link is doing, for people to read.

use std::fmt;

use crate::{Quality, ROOM_SEATS};

/// Where a member stands. It prints as a sentence for the user.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    /// It has just begun to ask for a seat.
    #[default]
    Connecting,
    /// The relay is silent. The member goes on asking, as it does when refused.
    NoAnswer,
    /// The room has no free seat.
    RoomFull,
    /// The relay has no free seat, or none for this host.
    RelayFull,
    /// It has a seat, and knows of nobody else.
    Alone,
    /// It is alone, and the relay says that others use this room's name with another passphrase.
    OtherPassphrase,
    /// It has a seat and company.
    Linked,
}

impl Status {
    /// Whether the relay has let the member in.
    pub fn is_seated(self) -> bool {
        matches!(self, Self::Alone | Self::OtherPassphrase | Self::Linked)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Connecting => "waiting for the relay",
            Self::NoAnswer => "the relay doesn't answer; check its address, and that it runs",
            Self::RoomFull => return write!(f, "the room is full: it holds {ROOM_SEATS} members"),
            Self::RelayFull => "the relay is full",
            Self::Alone => "in the room, and nobody else is",
            Self::OtherPassphrase => {
                "the others in this room have a different passphrase, so nobody is heard; check yours"
            }
            Self::Linked => "linked",
        })
    }
}

/// What the jitter buffer has seen of one member.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figures {
    /// The delay that packing, coding and buffering add to the network's own.
    pub buffer_ms: f32,
    /// Packets that came, not counting duplicates.
    pub received: u64,
    /// Packets that never came, although a later one did.
    pub lost: u64,
    /// Packets that came after their turn.
    pub late: u64,
    /// How often playing jumped ahead.
    pub jumps: u64,
}

impl Figures {
    /// The share of the packets that never came.
    pub fn lost_percent(&self) -> f32 {
        100.0 * self.lost as f32 / (self.received + self.lost).max(1) as f32
    }
}

/// Another member of the room. It prints as one line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Member {
    /// Counts from 1, in the order in which this member met them.
    pub number: u32,
    /// What it sends, once it has sent any audio.
    pub quality: Option<Quality>,
    /// To that member and back, through the relay.
    pub round_trip_ms: f32,
    /// How its audio fares.
    pub figures: Figures,
}

impl Member {
    /// From its sending end to this receiving end, if the way there is as long as the way back.
    pub fn latency_ms(&self) -> f32 {
        self.round_trip_ms / 2.0 + self.figures.buffer_ms
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Figures { received, lost, late, .. } = self.figures;
        write!(f, "member {}: ", self.number)?;
        let Some(quality) = self.quality else { return f.write_str("no audio yet") };
        let (latency_ms, sent) = (self.latency_ms(), received + lost);
        let lost_percent = self.figures.lost_percent();
        write!(f, "{quality}, latency {latency_ms:.1} ms, ")?;
        write!(f, "{sent} packets, {lost} lost ({lost_percent:.1}%), {late} late")
    }
}

/// All that there is to show.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// Where this member stands.
    pub status: Status,
    /// The others.
    pub members: Vec<Member>,
    /// Datagrams that were malformed, forged, repeated or over a rate, or whose sender had yet to
    /// show that it is live.
    pub dropped: u64,
}
