//! Turns the bytes of the files that musicians bring into values.

pub mod midi;
mod riff;
pub mod scala;
pub mod wavetable;
