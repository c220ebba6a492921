//! How long the rack may wait for a processor that is still being built.

use std::thread;
use std::time::{Duration, Instant};

use consort_core::{Pace, Slot, Status};

const OFFLINE_LIMIT: Duration = Duration::from_secs(10);
/// A smaller lead may be no more than the jitter of a device's callbacks.
const LEAST_LEAD: Duration = Duration::from_millis(50);
/// A sound card's clock may run a little fast, which mustn't add up to a lead.
const COUNTED_SHARE: f32 = 0.99;
const POLL: Duration = Duration::from_micros(100);

/// Hosts don't reliably say that they are bouncing. But one that is runs ahead of the wall clock,
/// and then half of its lead can be spent without anybody hearing a dropout.
pub struct Patience {
    offline: bool,
    sample_rate: f32,
    /// When the audio that has been asked for so far would have finished playing.
    played_out: Option<Instant>,
    deadline: Option<Instant>,
}

impl Patience {
    pub fn new(pace: Pace, sample_rate: f32) -> Self {
        Self { offline: pace == Pace::Offline, sample_rate, played_out: None, deadline: None }
    }

    pub fn begin_block(&mut self, frames: usize) {
        if self.offline {
            return;
        }
        let now = Instant::now();
        let lead = self.played_out.map_or(Duration::ZERO, |end| end.saturating_duration_since(now));
        self.deadline = (lead > LEAST_LEAD).then(|| now + (lead / 2).min(OFFLINE_LIMIT));
        let nanos = frames as f32 * (1e9 * COUNTED_SHARE) / self.sample_rate;
        self.played_out = Some(now + lead + Duration::from_nanos(nanos as u64));
    }

    /// Forgets the lead: after a reset, a host that was bouncing may be playing.
    pub fn reset(&mut self) {
        self.played_out = None;
    }

    /// Returns whether the slot is past starting.
    pub fn wait_for(&mut self, slot: &Slot) -> bool {
        let deadline =
            if self.offline { Some(Instant::now() + OFFLINE_LIMIT) } else { self.deadline };
        while slot.status() == Status::Starting {
            if deadline.is_some_and(|deadline| Instant::now() < deadline) {
                thread::sleep(POLL);
            } else if self.offline {
                slot.abandon(OFFLINE_LIMIT);
            } else {
                return false;
            }
        }
        true
    }
}
