//! Consort's rack: four layers of instruments, mixed through effects. This is the crate that a game or
//! another host depends on.
//!
//! ```
//! use consort_rack::core::notes::Message;
//! use consort_rack::core::{Inline, Pace};
//! use consort_rack::{Catalog, Options, Presets, Rack};
//!
//! let mut patch = Presets::factory(Catalog::built_in()).load("Init Saw")?.patch;
//! patch.set("a.synth.cutoff", "800 Hz")?;
//! let mut rack = Rack::new(&patch, Options::new(48_000.0, Pace::Offline), Inline::default());
//!
//! let (mut left, mut right) = ([0.0; 256], [0.0; 256]);
//! rack.process([&mut left, &mut right], [(100, Message::note_on(0, 69, 0.8))]);
//! assert_eq!(left.iter().position(|&sample| sample != 0.0), Some(100 + Rack::LATENCY));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A game plays its clips through the rack's [`tracks`].

mod bounce;
pub mod buffers;
mod catalog;
mod controllers;
mod demo;
mod patch;
mod presets;
mod rack;
mod score;
pub mod tracks;
mod tuning;

pub use bounce::{Bounce, Failed, MAX_TAIL_S, Performer};
pub use catalog::{AttachmentKey, Catalog, LAYER_KEYS, LAYERS};
pub use consort_core as core;
pub use consort_effects::space;
pub use consort_formats as formats;
pub use consort_instruments as instruments;
pub use consort_instruments::sfx::Category;
pub use controllers::{Controllers, Moves};
pub use demo::{demo_song, one_note};
pub use patch::{FORMAT, Loaded, Patch, PatchError, Remark};
pub use presets::{DEFAULT_PRESET, PresetError, PresetSource, Presets};
pub use rack::{
    LayerMeters, Layers, Loader, Meters, Options, Rack, Remote, Sent, velocity_response,
};
pub use score::{Cue, Score};
