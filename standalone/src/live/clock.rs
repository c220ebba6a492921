//! Stamping live MIDI with frames. Each message is played one buffer after it was sent, rather than
//! whenever the next buffer happens to begin, so that a player's timing survives.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use consort_rack::Rack;
use consort_rack::core::notes::{Event, EventSender, Message};

/// A message that is handed over no later than this still lands on its frame.
const MARGIN_S: f64 = 0.001;
const WINDOW_S: f64 = 1.0;

/// Finds where another clock's zero lies on ours. News of its time can come late but never early, so
/// the earliest answer is the best. Old ones are forgotten, since clocks drift and devices stall.
pub struct Anchor {
    /// The earliest in this window of time, and in the last.
    zeros_s: [f64; 2],
    window: u64,
}

impl Default for Anchor {
    fn default() -> Self {
        Self { zeros_s: [f64::INFINITY; 2], window: 0 }
    }
}

impl Anchor {
    /// Takes the news that the other clock has reached `theirs_s`, and returns where its zero lies.
    pub fn follow(&mut self, theirs_s: f64, now_s: f64) -> f64 {
        let window = (now_s / WINDOW_S) as u64;
        match window - std::mem::replace(&mut self.window, window) {
            0 => {}
            1 => self.zeros_s = [f64::INFINITY, self.zeros_s[0]],
            _ => self.zeros_s = [f64::INFINITY; 2],
        }
        self.zeros_s[0] = self.zeros_s[0].min(now_s - theirs_s);
        self.zeros_s[0].min(self.zeros_s[1])
    }
}

/// The rack's clock against the wall's.
pub struct Clock {
    origin: Instant,
    sample_rate: f64,
    /// The bits of the time at which the rack's frame 0 was due.
    zero_s: AtomicU64,
    next_frame: AtomicU64,
    block_frames: AtomicU64,
}

impl Clock {
    pub fn new(sample_rate: u32) -> Self {
        let [zero_s, next_frame, block_frames] = Default::default();
        Self {
            origin: Instant::now(),
            sample_rate: sample_rate.into(),
            zero_s,
            next_frame,
            block_frames,
        }
    }

    pub fn now_s(&self) -> f64 {
        self.origin.elapsed().as_secs_f64()
    }

    /// Notes that a block begins. `anchor` is the audio thread's own.
    pub fn tick(&self, anchor: &mut Anchor, now_s: f64, first_frame: u64, frames: usize) {
        self.zero_s
            .store(anchor.follow(first_frame as f64 / self.sample_rate, now_s).to_bits(), Relaxed);
        self.next_frame.store(first_frame + frames as u64, Relaxed);
        self.block_frames.store(frames as u64, Relaxed);
    }

    fn frame_for(&self, sent_s: f64) -> u64 {
        let since_zero_s = sent_s + MARGIN_S - f64::from_bits(self.zero_s.load(Relaxed));
        let (block, margin) =
            (self.block_frames.load(Relaxed), (MARGIN_S * self.sample_rate) as u64);
        // When the audio stalls, the stamps mustn't run on without it.
        let latest = self.next_frame.load(Relaxed) + 2 * (block + margin);
        ((since_zero_s * self.sample_rate).round() as u64 + block).min(latest)
    }
}

/// A way into the rack for MIDI inputs.
pub struct Stamper {
    pub clock: Arc<Clock>,
    events: EventSender,
    last_frame: u64,
}

impl Stamper {
    pub fn new(rack: &mut Rack, clock: &Arc<Clock>) -> Self {
        Self { clock: Arc::clone(clock), events: rack.connect(), last_frame: 0 }
    }

    /// `sent_s` is by [`Clock::now_s`].
    pub fn send(&mut self, message: Message, sent_s: f64) {
        // Jitter must never put a note-off before its note-on.
        self.last_frame = self.last_frame.max(self.clock.frame_for(sent_s));
        self.events.send(Event { frame: self.last_frame, message });
    }
}

#[cfg(test)]
mod tests {
    use consort_rack::core::dsp::Random;

    use super::*;

    #[test]
    fn stamps_keep_their_distances_though_callbacks_and_messages_come_late() {
        let (clock, mut random) = (Clock::new(48_000), Random::new(1));
        let (mut audio, mut midi) = (Anchor::default(), Anchor::default());
        // Most come on time, and some up to 3 ms late.
        let mut lateness_s = || f64::from(random.bipolar().max(0.0)) * 0.003;
        for block in 0..2000 {
            let due_s = 7.0 + block as f64 * 256.0 / 48e3;
            clock.tick(&mut audio, due_s + lateness_s(), 256 * block, 256);
            let offset = block % 200;
            let sent_s = due_s + offset as f64 / 48e3;
            let zero_s = midi.follow(sent_s + 1234.5, sent_s + lateness_s());
            let frame = clock.frame_for(sent_s + 1234.5 + zero_s);
            assert!(block < 20 || frame == 256 * (block + 1) + 48 + offset, "block {block}");
        }
    }

    #[test]
    fn time_that_a_device_has_lost_adds_no_latency_for_long() {
        let (clock, mut audio) = (Clock::new(48_000), Anchor::default());
        let due_s = |block: u64| block as f64 * 256.0 / 48e3 + if block > 100 { 0.3 } else { 0.0 };
        for block in 0..500 {
            clock.tick(&mut audio, due_s(block), 256 * block, 256);
            assert!(clock.frame_for(due_s(block)) < 256 * (block + 4));
        }
        assert_eq!(clock.frame_for(due_s(499)), 256 * 500 + 48);
    }
}
