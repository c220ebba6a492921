//! Stamping live MIDI with frames. Each message is played one buffer after it came, rather than
//! whenever the next buffer happens to begin, so that a player's timing survives.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use consort_rack::Rack;
use consort_rack::core::notes::{Event, EventSender, Message};

/// Where the rack's clock stood at the last audio callback.
pub struct Clock {
    origin: Instant,
    sample_rate: f64,
    ticked_at_nanos: AtomicU64,
    next_frame: AtomicU64,
    block_frames: AtomicU64,
}

impl Clock {
    pub fn new(sample_rate: u32) -> Self {
        let [ticked_at_nanos, next_frame, block_frames] = Default::default();
        Self {
            origin: Instant::now(),
            sample_rate: sample_rate.into(),
            ticked_at_nanos,
            next_frame,
            block_frames,
        }
    }

    pub fn tick(&self, first_frame: u64, frames: usize) {
        self.ticked_at_nanos.store(self.nanos(), Relaxed);
        self.next_frame.store(first_frame + frames as u64, Relaxed);
        self.block_frames.store(frames as u64, Relaxed);
    }

    fn nanos(&self) -> u64 {
        self.origin.elapsed().as_nanos() as u64
    }

    fn frame_for_now(&self) -> u64 {
        let since_s = self.nanos().saturating_sub(self.ticked_at_nanos.load(Relaxed)) as f64 * 1e-9;
        // When the audio stalls, the stamps mustn't run on without it.
        let into_block = ((since_s * self.sample_rate) as u64).min(self.block_frames.load(Relaxed));
        self.next_frame.load(Relaxed) + into_block
    }
}

/// One MIDI input's way into the rack.
pub struct Stamper {
    clock: Arc<Clock>,
    events: EventSender,
    last_frame: u64,
}

impl Stamper {
    pub fn new(rack: &mut Rack, clock: &Arc<Clock>) -> Self {
        Self { clock: Arc::clone(clock), events: rack.connect(), last_frame: 0 }
    }

    /// Sends a message that belongs `offset` frames from now.
    pub fn send(&mut self, bytes: &[u8], offset: u32) {
        if let Some(message) = Message::from_midi(bytes) {
            // Jitter must never put a note-off before its note-on.
            self.last_frame = self.last_frame.max(self.clock.frame_for_now() + u64::from(offset));
            self.events.send(Event { frame: self.last_frame, message });
        }
    }
}
