//! Consort's processor model: render sound on the audio thread without ever making it wait.
//!
//! A [`Processor`] allocates what it needs in `init` and fills blocks in `process`. It hears from
//! other threads through a [`Snapshot`] (the latest value), a [`Ring`] (records in order), a
//! [`Blob`] (large read-only data) or a [`Stream`] (data read ahead). An [`Engine`] starts any number
//! of them, each with a [`Handle`], and its [`Output`] mixes them. One that panics, emits garbage or
//! overruns fails alone.
//!
//! ```
//! use consort_core::dsp::{Quantum, math};
//! use consort_core::{Activity, Engine, Failure, Inline, Pace, Processor, Setup};
//!
//! struct Tone {
//!     phase_turns: f32,
//!     step_turns: f32,
//! }
//!
//! impl Processor for Tone {
//!     type Arg = f32;
//!
//!     fn init(setup: &Setup, hz: f32) -> Result<Self, Failure> {
//!         Ok(Self { phase_turns: 0.0, step_turns: hz / setup.sample_rate })
//!     }
//!
//!     fn process(&mut self, block: &mut [Quantum], _frame: u64) -> Result<Activity, Failure> {
//!         for sample in block[0].iter_mut() {
//!             *sample = 0.1 * math::sin_turns(self.phase_turns);
//!             self.phase_turns = math::wrap(self.phase_turns + self.step_turns);
//!         }
//!         Ok(Activity::Sounding)
//!     }
//! }
//!
//! let (engine, mut output) = Engine::new(Setup::new(48_000.0, 1), Pace::Offline, Inline::default());
//! let tone = engine.start::<Tone>(12_000.0);
//! let mut samples = [0.0; 100];
//! output.render(&mut samples);
//! assert!((samples[1] - 0.1).abs() < 1e-6);
//! assert_eq!(tone.failure(), None);
//! ```
//!
//! A processor that plays notes in a layer of the rack is an [`instrument::Instrument`]. It declares
//! its controls with [`knobs!`] and leaves pedals, bends and stealing to a [`notes::Allocator`].

mod attachment;
mod engine;
mod file_link;
pub mod instrument;
pub mod notes;
pub mod params;
mod processor;
mod quanta;
pub mod script;
mod shared;
mod supervision;
mod transport;
mod wire;

pub use attachment::{Attached, Attachment, Readiness, Resource, Storage};
pub use consort_dsp as dsp;
pub use engine::{Engine, Output};
pub use file_link::FileLink;
pub use processor::{Activity, Failure, Processor, Setup};
pub use quanta::Quanta;
pub use shared::{
    Blob, CURSOR_PAGES, EndTaken, Inbox, Outbox, Paged, Reader, Receiver, Ring, Sender, Snapshot,
    Stream, Writer, handover,
};
pub use supervision::{
    Background, Chores, Handle, Inline, Pace, Patience, Runner, Slot, Status, WorkerThread,
    check_peak, contain, lock, thread_cpu_time,
};
pub use transport::{NOTE_LENGTHS, Transport};
pub use wire::Wire;

/// The sample rates that Consort is made for.
pub const SAMPLE_RATES: std::ops::RangeInclusive<u32> = 8_000..=192_000;
