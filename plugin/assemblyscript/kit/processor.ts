// The two functions that a module exports, over a class of the script's own.

import { require } from "./consort";
import { updateControls } from "./controls";

const ABI_VERSION: i32 = 1;
// Memory can't grow after `init`, and the text of a log or an error needs some.
const SPARE_BYTES: usize = 1 << 20;

/** Renders sound, one block at a time. */
export abstract class Processor {
  /** Makes all that `process` will need. The knobs stand at their defaults until that is called. */
  abstract init(sampleRate: f64, maxFrames: i32, channels: i32): void;

  /** Fills `out`, which arrives zeroed, with left and right of each frame in turn. */
  abstract process(out: StaticArray<f32>, frames: i32, startFrame: f64): void;
}

let processor: Processor | null = null;
let output: StaticArray<f32> = new StaticArray<f32>(0);

/** Names the script's processor. Call it once, outside any function. */
export function play(own: Processor): void {
  processor = own;
}

export function init(sampleRate: f64, maxFrames: i32, channels: i32): usize {
  require(ABI_VERSION);
  const own = processor;
  if (own === null) throw new Error("the script hasn't called `play` with its processor");
  output = new StaticArray<f32>(maxFrames * channels);
  own.init(sampleRate, maxFrames, channels);
  heap.free(heap.alloc(SPARE_BYTES));
  return changetype<usize>(output);
}

export function process(frames: i32, startFrame: f64): void {
  updateControls();
  (processor as Processor).process(output, frames, startFrame);
}
