//! Turns the bytes of the files that musicians bring into values.

pub mod midi;
