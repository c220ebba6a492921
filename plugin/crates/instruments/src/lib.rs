//! Consort's built-in instruments, one folder each.

pub mod sampler;
pub mod synth;

use consort_core::instrument::Kind;
pub use sampler::Sampler;
pub use synth::Synth;

/// Every built-in instrument. A line here gives one its host parameters, patch keys, reference page
/// and contract tests. Hosts automate the choice of processor by this order, so add at the end.
pub const ALL: &[Kind] = &[Kind::of::<Synth>(), Kind::of::<Sampler>()];
