//! What Consort does to the mix of its layers: drive, EQ and chorus on the whole of it, delay and
//! reverb on sends, then a compressor, and last the output stage. Before all that, [`space`] places
//! each sound round the listener.

mod chain;
mod chorus;
mod compressor;
mod delay;
mod drive;
mod eq;
mod output;
mod reverb;
pub mod space;
mod tap;
mod unit;

pub use chain::{Bus, Chain, EFFECTS, Entry, Sends};
pub use compressor::CompressorKnobs;
pub use delay::DelayKnobs;
pub use drive::DriveKnobs;
pub use eq::EqKnobs;
pub use output::{OutputKnobs, OutputMode, OutputStage};

/// One quantum of left and right.
pub type Stereo = [consort_dsp::Quantum; 2];
