//! The time that all voices' LFOs share.

use consort_core::Transport;
use consort_core::notes::Event;
use consort_dsp::QUANTUM;

use super::knobs::{LFOS, LfoKnobs};

/// Follows the song, and where each free LFO stands. It needs no calls during sleep.
pub struct Clocks {
    sample_rate: f64,
    transport: Transport,
    /// The first frame of this quantum.
    frame: u64,
    /// For each LFO, its turns at an earlier frame and its turns a frame since.
    free: [(f64, u64, f64); LFOS],
    pub seed: u64,
}

impl Clocks {
    pub fn new(sample_rate: f32) -> Self {
        let transport = Transport::new(sample_rate);
        Self {
            sample_rate: sample_rate.into(),
            transport,
            frame: 0,
            free: Default::default(),
            seed: 0,
        }
    }

    pub fn apply(&mut self, event: &Event) {
        self.transport.apply(event);
    }

    pub fn begin_quantum(&mut self, frame: u64) {
        self.frame = frame;
    }

    /// Has the free LFOs go on from where they are at these knobs' rates.
    pub fn set_rates(&mut self, knobs: &[LfoKnobs; LFOS]) {
        for (index, knobs) in knobs.iter().enumerate() {
            let rate = f64::from(knobs.rate_hz.value) / self.sample_rate;
            if rate != self.free[index].2 {
                self.free[index] = (self.free_turns(index), self.frame, rate);
            }
        }
    }

    /// Has the free LFOs run as if since frame 0.
    pub fn reset(&mut self) {
        self.free = self.free.map(|(_, _, rate)| (0.0, 0, rate));
    }

    fn free_turns(&self, index: usize) -> f64 {
        let (turns, since, rate) = self.free[index];
        turns + self.frame.saturating_sub(since) as f64 * rate
    }

    /// Where an LFO stands at the start of this quantum, for a note that begins `offset` frames in.
    pub fn turns_for_note(&self, index: usize, knobs: &LfoKnobs, offset: usize) -> f64 {
        match knobs.free {
            true => self.free_turns(index),
            false => -(offset as f64) * self.synced_rate(knobs).unwrap_or(self.free[index].2),
        }
    }

    /// In turns a frame, if the LFO is synced.
    #[inline(always)]
    pub fn synced_rate(&self, knobs: &LfoKnobs) -> Option<f64> {
        (knobs.sync_beats > 0.0).then(|| self.transport.beats_a_frame() / knobs.sync_beats)
    }

    /// Where the song puts an LFO at the end of this quantum, if it is free and synced.
    #[inline(always)]
    pub fn song_turns(&self, knobs: &LfoKnobs) -> Option<f64> {
        let follows = knobs.free && knobs.sync_beats > 0.0;
        follows.then(|| self.transport.beat_at(self.frame + QUANTUM as u64) / knobs.sync_beats)
    }

    /// What numbers the cycles of a free LFO, and so chooses its random levels.
    #[inline(always)]
    pub fn shared_seed(&self, index: usize) -> u64 {
        self.seed.wrapping_add((index as u64) << 48)
    }
}
