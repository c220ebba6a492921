//! SIMD kernels and small DSP values. This crate knows nothing of notes or files.
//!
//! Everything here gives the same bits on every CPU. A kernel is written once, over vectors of a
//! fixed width, with no fused multiply-add and no platform math, and [`vectorize!`] runs it at a
//! [`SimdLevel`]. Whatever a kernel calls must be `#[inline(always)]`: a helper that is compiled on
//! its own loses the wider instructions and runs several times slower.

mod dip;
mod envelope;
pub mod lanes;
mod level;
mod lfo;
pub mod math;
mod oscillator;
mod quantum;
mod random;
mod real;
mod smoother;
mod svf;

pub use dip::Dip;
pub use envelope::{Envelope, EnvelopeShape};
pub use fearless_simd as simd;
pub use level::SimdLevel;
pub use lfo::{Lfo, LfoShape};
pub use oscillator::{MAX_UNISON, Oscillator, Unison, Wave};
pub use quantum::{Frames, QUANTUM, Quantum};
pub use random::Random;
pub use real::Real;
pub use smoother::{Smoother, Smoothing};
pub use svf::{FilterMode, FilterSlope, SvfBank};
