//! Rings that carry sound between the audio thread and another.
//!
//! A [`Capture`] brings a microphone's device to the rack's. A [`Microphone`] hands on what the rack takes in,
//! and a [`PlaybackBuffer`] plays what it is given.
//!
//! ```
//! use consort_rack::core::{Inline, Pace};
//! use consort_rack::{Catalog, Options, Patch, Rack};
//!
//! let options = Options::new(48_000.0, Pace::Offline);
//! let mut rack = Rack::new(&Patch::new(Catalog::built_in()), options, Inline::default());
//! let mut buffer = rack.playback_buffer();
//! assert_eq!(buffer.write([[0.25, 0.5]; 100]), 100);
//!
//! let mut block = [0.0; 2 * 64];
//! rack.render(&mut block);
//! assert_eq!((&block[2 * Rack::LATENCY..][..2], buffer.position(), buffer.waiting()), (&[0.25, 0.5][..], 64, 36));
//! ```

mod capture;
mod playback;
mod repeater;

use consort_core::{Receiver, Ring, Sender};
use consort_dsp::math;

pub use self::capture::{Capture, CaptureWriter};
pub(crate) use self::playback::Playback;
pub use self::playback::PlaybackBuffer;

/// Left and right.
pub type Frame = [f32; 2];

/// What comes from outside may be anything. This is at most +30 dBFS.
fn tamed(frame: Frame) -> Frame {
    frame.map(|sample| math::tame(sample, 32.0))
}

/// What a rack takes in, for one other thread.
pub struct Microphone {
    frames: Receiver<Frame>,
    capacity: usize,
}

impl Microphone {
    /// How much can wait. If nobody reads for longer, what has waited is dropped.
    pub const SECONDS: f32 = 2.0;

    pub(crate) fn new(sample_rate: f32) -> (Self, Sender<Frame>) {
        let capacity = (Self::SECONDS * sample_rate) as usize;
        let (sender, frames) = Ring::ends(capacity);
        (Self { frames, capacity }, sender)
    }

    /// The frames that have come since the last call. Those that aren't taken stay.
    pub fn read(&mut self) -> impl Iterator<Item = Frame> {
        if self.frames.waiting() == self.capacity {
            (0..self.capacity).for_each(|_| _ = self.frames.receive());
        }
        (0..self.frames.waiting()).filter_map(|_| self.frames.receive())
    }
}
