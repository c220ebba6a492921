// What a script can ask of Consort besides its events and controls. `console.log` writes to its log.

import * as consort from "./consort";

/** Quarter notes a minute. */
export function tempo(): f64 {
  return consort.tempo();
}

/** The song's position on a frame, in quarter notes. */
export function beatAt(frame: f64): f64 {
  return consort.beat_at(frame);
}

/** After this block, `process` isn't called until an event comes, a knob moves or this frame is near. */
export function sleep(untilFrame: f64 = Infinity): void {
  consort.sleep_until(untilFrame);
}

/** Ends the script, with a reason for the user. */
export function fail(message: string): void {
  const bytes = String.UTF8.encode(message);
  consort.fail(changetype<usize>(bytes), bytes.byteLength);
}

/** Fills a buffer as long as the output with this block of the rack's input. */
export function readInput(out: StaticArray<f32>, frames: i32): void {
  assert(out.length >= 2 * frames, "the buffer is too short for the input");
  consort.input(changetype<usize>(out));
}

/** The length of the audio file that the user has picked, at the script's rate, or 0 if there is none. */
export function audioFrames(): f64 {
  return consort.audio_frames();
}

/** Fills `out` with left and right of that file, which is held whole in memory. All outside it is silent. */
export function readBlob(out: StaticArray<f32>, firstFrame: f64): void {
  consort.blob_read(changetype<usize>(out), firstFrame, out.length / 2);
}

/** As `readBlob`, for a file of any length that is read from front to back. False if the disk was late. */
export function readStream(out: StaticArray<f32>, firstFrame: f64): bool {
  return consort.stream_read(changetype<usize>(out), firstFrame, out.length / 2);
}
