//! How far a host has run ahead of the wall clock.

use std::time::{Duration, Instant};

use consort_core::Patience;

/// A smaller lead may be no more than the jitter of a device's callbacks.
const LEAST_LEAD: Duration = Duration::from_millis(50);
/// A sound card's clock may run a little fast, which mustn't add up to a lead.
const COUNTED_SHARE: f32 = 0.99;

/// Hosts don't reliably say that they are bouncing. But one that is runs ahead of the wall clock,
/// and then half of its lead can be spent without anybody hearing a dropout.
pub struct Lead {
    pub patience: Patience,
    sample_rate: f32,
    /// When the audio that has been asked for so far would have finished playing.
    played_out: Option<Instant>,
}

impl Lead {
    pub fn new(patience: Patience, sample_rate: f32) -> Self {
        Self { patience, sample_rate, played_out: None }
    }

    pub fn begin_block(&mut self, frames: usize) {
        if self.patience.is_offline() {
            return;
        }
        let now = Instant::now();
        let lead = self.played_out.map_or(Duration::ZERO, |end| end.saturating_duration_since(now));
        self.patience.allow((lead > LEAST_LEAD).then(|| now + (lead / 2).min(Patience::LIMIT)));
        let nanos = frames as f32 * (1e9 * COUNTED_SHARE) / self.sample_rate;
        self.played_out = Some(now + lead + Duration::from_nanos(nanos as u64));
    }

    /// Forgets the lead: after a reset, a host that was bouncing may be playing.
    pub fn reset(&mut self) {
        self.played_out = None;
    }
}
