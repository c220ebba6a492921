// The functions that Consort offers a module. This file's name is the name that they are imported from.

export declare function require(version: i32): void;
export declare function knob(
  name: usize, nameLen: i32, unit: usize, unitLen: i32, min: f32, max: f32, initial: f32, shape: i32,
): i32;
export declare function knob_describe(index: i32, key: usize, keyLen: i32, help: usize, helpLen: i32): void;
export declare function meter(name: usize, nameLen: i32, min: f32, max: f32): i32;

export declare function event_count(): i32;
export declare function event_receive(record: usize): bool;
export declare function knobs_sequence(): i32;
export declare function knobs_latest(snapshot: usize): void;
export declare function tempo(): f64;
export declare function beat_at(frame: f64): f64;

export declare function input(out: usize): void;
export declare function audio_frames(): f64;
export declare function blob_read(out: usize, firstFrame: f64, frames: i32): void;
export declare function stream_read(out: usize, firstFrame: f64, frames: i32): bool;

export declare function meter_set(index: i32, value: f32): void;
export declare function voices(count: i32): void;
export declare function sleep_until(frame: f64): void;
export declare function fail(message: usize, len: i32): void;
