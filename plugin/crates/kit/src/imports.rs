//! The functions that Consort offers a module. Those that are unsafe read or write through an address.

use consort_core::notes::Record;
use consort_core::script::{Controls, Interleaved};

#[cfg_attr(target_arch = "wasm32", link(wasm_import_module = "consort"))]
unsafe extern "C" {
    pub safe fn require(version: u32);
    pub fn knob(
        name: *const u8,
        name_len: usize,
        unit: *const u8,
        unit_len: usize,
        min: f32,
        max: f32,
        default: f32,
        shape: u32,
    ) -> u32;
    pub fn knob_describe(
        index: u32,
        key: *const u8,
        key_len: usize,
        help: *const u8,
        help_len: usize,
    );
    pub fn meter(name: *const u8, name_len: usize, min: f32, max: f32) -> u32;

    pub safe fn event_receive(record: &mut Record) -> u32;
    pub safe fn knobs_sequence() -> u32;
    pub safe fn knobs_latest(controls: &mut Controls);

    pub safe fn input(frames: &mut Interleaved);
    pub safe fn audio_frames() -> f64;
    pub fn blob_read(out: *mut [f32; 2], first_frame: f64, frames: usize);
    pub fn stream_read(out: *mut [f32; 2], first_frame: f64, frames: usize) -> u32;

    pub safe fn meter_set(index: u32, value: f32);
    pub safe fn voices(count: usize);
    pub safe fn sleep_until(frame: f64);
    pub fn log_line(line: *const u8, len: usize);
    pub fn fail(message: *const u8, len: usize) -> !;
}
