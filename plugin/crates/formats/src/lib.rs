//! Turns the bytes of the files that musicians bring into values.

pub mod midi;
mod riff;
pub mod scala;
pub mod wavetable;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// A file's bytes, but at most one more than any format here allows, so that a huge one is refused
/// quickly.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(midi::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
