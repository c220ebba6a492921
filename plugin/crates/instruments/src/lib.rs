//! Consort's built-in instruments, one folder each.

pub mod input;
pub mod piano;
pub mod pluck;
pub mod recording;
mod routes;
pub mod sampler;
pub mod sfx;
mod source;
pub mod strings;
pub mod synth;
pub mod wind;

use consort_core::instrument::Kind;
pub use input::{Input, Link};
pub use piano::Piano;
pub use pluck::Pluck;
pub use routes::{Dials, Routed, Sources};
pub use sampler::Sampler;
pub use sfx::Sfx;
pub use source::Source;
pub use synth::Synth;
pub use wind::Wind;

/// +30 dBFS. A file, or many voices on one resonant peak, can pass the level at which a processor is
/// failed, and nothing that a user sets may do that.
const MAX_SAMPLE: f32 = 32.0;

/// Every built-in instrument. A line here gives one its host parameters, patch keys, reference page
/// and contract tests. Hosts automate the choice of processor by this order, so add at the end.
pub const ALL: &[Kind] = &[
    Kind::of::<Synth>(),
    Kind::of::<Sampler>(),
    Kind::of::<Piano>(),
    Kind::of::<Pluck>(),
    Kind::of::<Sfx>(),
    Kind::of::<Wind>(),
    Kind::of::<Input>(),
    Kind::of::<Link>(),
];
