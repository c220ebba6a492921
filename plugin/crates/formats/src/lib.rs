//! Turns the bytes of the files that musicians bring into values.

pub mod audio;
pub mod bank;
mod file_part;
pub mod find;
mod memory;
pub mod midi;
mod riff;
pub mod scala;
pub mod sfz;
pub mod sofa;
pub mod soundfont;
pub mod wavetable;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub use memory::MemoryFile;

/// A file's bytes, but at most one more than a song, table or text may have, so that a huge one is refused
/// quickly.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(midi::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Whether a file's name ends in one of these extensions, in any letter case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let own = path.extension().unwrap_or_default();
    extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension))
}
