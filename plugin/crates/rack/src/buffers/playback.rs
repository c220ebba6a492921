//! Sound that another thread writes, and the rack plays as it is.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use consort_core::{Receiver, Ring, Sender};
use consort_dsp::QUANTUM;
use consort_effects::Stereo;

use super::repeater::Repeater;
use super::{Frame, tamed};

/// What is cleared fades for just long enough not to click.
const CLEAR_FADE_S: f32 = 0.005;

/// Counts of frames, from the first that was written.
#[derive(Default)]
struct Counts {
    taken: AtomicU64,
    /// None before this is to be played.
    cleared: AtomicU64,
}

/// Plays the frames that it is given, at the rack's rate, beside its tracks. When they run out it repeats
/// their last moments, fading within 60 ms.
pub struct PlaybackBuffer {
    frames: Sender<Frame>,
    counts: Arc<Counts>,
    written: u64,
    capacity: usize,
}

impl PlaybackBuffer {
    /// How much can wait in it.
    pub const SECONDS: f32 = 4.0;

    pub(crate) fn new(sample_rate: f32) -> (Self, Playback) {
        let (capacity, counts) = ((Self::SECONDS * sample_rate) as usize, Arc::<Counts>::default());
        // What has been cleared keeps its room until the audio thread has passed over it.
        let (sender, frames) = Ring::ends(2 * capacity);
        let playback = Playback {
            frames,
            counts: Arc::clone(&counts),
            taken: 0,
            repeater: Repeater::new(sample_rate),
            sample_rate,
        };
        (Self { frames: sender, counts, written: 0, capacity }, playback)
    }

    /// Appends as many frames as fit, and returns how many that is.
    pub fn write(&mut self, frames: impl IntoIterator<Item = Frame>) -> usize {
        let room = (self.capacity - self.waiting()).min(self.frames.room());
        let count =
            frames.into_iter().take(room).map(|frame| self.frames.send(tamed(frame))).count();
        self.written += count as u64;
        count
    }

    /// Drops all that waits, and begins the count of [`position`](Self::position) anew.
    pub fn clear(&mut self) {
        self.counts.cleared.store(self.written, Release);
    }

    /// How many of its frames have been played.
    pub fn position(&self) -> u64 {
        self.counts.taken.load(Acquire).saturating_sub(self.counts.cleared.load(Acquire))
    }

    /// How many have yet to be.
    pub fn waiting(&self) -> usize {
        (self.written - self.counts.cleared.load(Acquire) - self.position()) as usize
    }
}

/// The audio thread's end.
pub struct Playback {
    frames: Receiver<Frame>,
    counts: Arc<Counts>,
    taken: u64,
    repeater: Repeater,
    sample_rate: f32,
}

impl Playback {
    pub fn is_busy(&self) -> bool {
        self.frames.waiting() > 0 || !self.repeater.is_silent()
    }

    pub fn clear(&mut self) {
        self.skip(self.frames.waiting() as u64);
        self.repeater.clear();
    }

    fn skip(&mut self, frames: u64) {
        self.taken += (0..frames).filter_map(|_| self.frames.receive()).count() as u64;
        self.counts.taken.store(self.taken, Release);
    }

    /// Adds a quantum to `out`.
    pub fn render(&mut self, [left, right]: &mut Stereo) {
        let stale = self.counts.cleared.load(Acquire).saturating_sub(self.taken);
        if stale > 0 {
            self.skip(stale);
            self.repeater.begin_gap(CLEAR_FADE_S * self.sample_rate);
        }
        for at in 0..QUANTUM {
            let frame = match self.frames.receive() {
                Some(frame) => {
                    self.taken += 1;
                    self.repeater.pass(frame)
                }
                None => self.repeater.cover(),
            };
            (left[at], right[at]) = (left[at] + frame[0], right[at] + frame[1]);
        }
        self.counts.taken.store(self.taken, Release);
    }
}
