//! SIMD kernels and small DSP values. This crate knows nothing of notes or files.
//!
//! Everything here gives the same bits on every CPU. A kernel is written once, over vectors of a
//! fixed width, with no fused multiply-add and no platform math, and [`vectorize!`] runs it at a
//! [`SimdLevel`]. Whatever a kernel calls must be `#[inline(always)]`: a helper that is compiled on
//! its own loses the wider instructions and runs several times slower.

mod delay_line;
mod dip;
mod drive;
mod envelope;
pub mod fft;
pub mod filter;
mod gather;
pub mod lanes;
mod level;
mod lfo;
pub mod math;
pub mod modal;
pub mod oscillator;
mod oversample;
mod prefetch;
mod quantum;
mod random;
mod real;
pub mod resample;
mod smoother;

pub use delay_line::DelayLine;
pub use dip::Dip;
pub use drive::{StereoDrive, VoiceDrive};
pub use envelope::{Envelopes, Gates, Shape, Slope, stage_remaining};
pub use fearless_simd as simd;
pub use level::SimdLevel;
pub use lfo::{LfoShape, Lfos};
pub use oversample::{Decimator, OVERSAMPLING};
pub use prefetch::prefetch;
pub use quantum::{Frames, QUANTUM, Quantum};
pub use random::Random;
pub use real::Real;
pub use smoother::{Smoother, Smoothers, Smoothing};
