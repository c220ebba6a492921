//! Another member, which has shown that it has the key and is no recording.

use std::time::Duration;

use crate::allowance::Allowance;
use crate::codec::Format;
use crate::keys::{Envelope, SenderId, SenderKey};
use crate::{Figures, Member};

/// A member that answers no ping for so long is forgotten.
const LIFE: Duration = Duration::from_secs(5);
/// Long enough for what is buffered to play out and fade.
const FAREWELL: Duration = Duration::from_millis(500);
/// How far out of order a message may come: over a second at the highest rate.
const WINDOW: usize = 2048;
const PONGS_PER_S: f64 = 20.0;

pub struct Peer {
    pub id: SenderId,
    pub key: SenderKey,
    pub number: u32,
    pub expires: Duration,
    pub pongs: Allowance,
    round_trip_ms: f32,
    has_left: bool,
    /// No message under this counter is taken. It begins after the proof.
    oldest: u64,
    seen: Box<[u64; WINDOW]>,
    audio: Option<(Format, Allowance)>,
}

impl Peer {
    /// `proof` holds its answer to a ping of `round_trip` ago.
    pub fn new(
        (proof, key): (&Envelope, SenderKey),
        number: u32,
        now: Duration,
        round_trip: Duration,
    ) -> Self {
        Self {
            id: proof.sender,
            key,
            number,
            expires: now + LIFE,
            pongs: Allowance::new(PONGS_PER_S, PONGS_PER_S),
            round_trip_ms: 1e3 * round_trip.as_secs_f32(),
            has_left: false,
            oldest: proof.counter.saturating_add(1),
            seen: Box::new([0; WINDOW]),
            audio: None,
        }
    }

    /// Whether an authentic message is new, which it then is no longer.
    pub fn is_first_time(&mut self, counter: u64) -> bool {
        let seen = &mut self.seen[(counter % WINDOW as u64) as usize];
        if counter < self.oldest || *seen == counter {
            return false;
        }
        *seen = counter;
        self.oldest = self.oldest.max(counter.saturating_sub(WINDOW as u64 - 1));
        true
    }

    pub fn has_answered(&mut self, now: Duration, round_trip: Duration) {
        self.round_trip_ms += 0.25 * (1e3 * round_trip.as_secs_f32() - self.round_trip_ms);
        if !self.has_left {
            self.expires = now + LIFE;
        }
    }

    pub fn leave(&mut self, now: Duration) {
        (self.has_left, self.expires) = (true, self.expires.min(now + FAREWELL));
    }

    /// A member keeps to one format and to about its pace, which bounds the audio thread's work.
    pub fn may_play(&mut self, now: Duration, format: Format) -> bool {
        let per_second = 1.0 / format.packet_s();
        let first = (format, Allowance::new(1.5 * per_second, per_second / 2.0));
        let (agreed, allowance) = self.audio.get_or_insert(first);
        *agreed == format && allowance.spend(now)
    }

    pub fn describe(&self, figures: Figures) -> Member {
        let quality = self.audio.map(|(format, _)| format.quality);
        Member { number: self.number, quality, round_trip_ms: self.round_trip_ms, figures }
    }
}
