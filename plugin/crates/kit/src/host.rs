//! What only a script can ask of Consort. Code that calls these links only for WebAssembly.

use crate::imports;

/// Adds a line to the layer's log, which the editor and the command line show.
pub fn log(line: &str) {
    // SAFETY: the host only reads the text.
    unsafe { imports::log_line(line.as_ptr(), line.len()) }
}

/// Ends the script, with a reason for the user.
pub fn fail(message: &str) -> ! {
    // SAFETY: the host only reads the text.
    unsafe { imports::fail(message.as_ptr(), message.len()) }
}

/// The length of the audio file that the user has picked, at the script's rate, or 0 if there is none.
/// It is known to a script that calls [`read_blob`] or [`read_stream`] anywhere.
pub fn audio_frames() -> u64 {
    imports::audio_frames() as u64
}

/// Fills `out` with left and right of that file, which is held whole in memory. All outside it is silent.
pub fn read_blob(first_frame: i64, out: &mut [[f32; 2]]) {
    // SAFETY: the host writes so many frames and no more.
    unsafe { imports::blob_read(out.as_mut_ptr(), first_frame as f64, out.len()) }
}

/// As [`read_blob`], for a file of any length that is read from front to back. Returns whether the
/// frames had come from the disk in time.
pub fn read_stream(first_frame: i64, out: &mut [[f32; 2]]) -> bool {
    // SAFETY: the host writes so many frames and no more.
    unsafe { imports::stream_read(out.as_mut_ptr(), first_frame as f64, out.len()) != 0 }
}
