//! The trait that all that makes sound implements.

use std::time::Duration;

use consort_dsp::{QUANTUM, Quantum, SimdLevel};

use crate::EndTaken;

/// Renders sound, one block at a time.
pub trait Processor: Sized + Send + 'static {
    /// What it starts with: usually a struct of rings, snapshots and blobs. Those clone as handles
    /// to the same object, so a restarted processor is joined to the same threads as the first.
    type Arg: Clone + Send + 'static;

    /// Allocates all that the processor will need. It runs off the audio thread.
    fn init(setup: &Setup, arg: Self::Arg) -> Result<Self, Failure>;

    /// Fills `block`, which arrives zeroed, with one quantum for each channel. `start_frame` is its
    /// first frame on the engine's clock. This runs on the audio thread: it must not allocate,
    /// free, lock, log or do I/O.
    fn process(&mut self, block: &mut [Quantum], start_frame: u64) -> Result<Activity, Failure>;
}

/// The format that a processor renders in.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Setup {
    /// Frames a second.
    pub sample_rate: f32,
    /// The frames in a block. It is [`QUANTUM`] whatever the host asks for, which is why the
    /// host's block size can't change the samples.
    pub max_frames: usize,
    /// The channels in a block.
    pub channels: usize,
    /// The level to pass to [`consort_dsp::vectorize!`].
    pub simd: SimdLevel,
}

impl Setup {
    /// A format at this CPU's best SIMD level.
    ///
    /// # Panics
    /// If there is no channel, or the rate isn't a positive number.
    pub fn new(sample_rate: f32, channels: usize) -> Self {
        assert!(channels > 0, "a block needs at least one channel");
        assert!(sample_rate.is_finite() && sample_rate > 0.0, "a sample rate is a positive number");
        Self { sample_rate, max_frames: QUANTUM, channels, simd: SimdLevel::best() }
    }

    /// The same format at another SIMD level.
    pub fn with_simd(self, simd: SimdLevel) -> Self {
        Self { simd, ..self }
    }
}

/// What a processor did with a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// It wrote the block.
    Sounding,
    /// It left the block silent, and has nothing to do until a record or a new value comes. An
    /// [`Engine`](crate::Engine) goes on calling it, so it should return at once. The rack, which
    /// knows what it has sent, doesn't call it at all.
    Asleep,
    /// As `Asleep`, but with an event of its own due on this frame.
    AsleepUntil(u64),
}

/// Why a processor left the mix.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// It returned this reason itself.
    #[error("{0}")]
    Reported(String),
    /// It panicked with this message.
    #[error("it panicked: {0}")]
    Panicked(String),
    /// It wrote NaN or an infinity.
    #[error("it wrote a sample that is not a finite number")]
    NotFinite,
    /// It wrote a sample above +40 dBFS.
    #[error("it wrote a sample above +40 dBFS")]
    TooLoud,
    /// It used more CPU time on one host block than this limit.
    #[error("it took more than the limit of {} ms for one block", .0.as_millis() as u64)]
    Overran(Duration),
    /// An offline render waited this long for it.
    #[error("it wasn't ready after {} s", .0.as_secs())]
    Stalled(Duration),
}

impl From<EndTaken> for Failure {
    fn from(error: EndTaken) -> Self {
        Self::Reported(error.to_string())
    }
}
