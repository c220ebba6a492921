// Knobs and meters. Make them with the processor or in its `init`.

import { knob, knob_describe, knobs_latest, knobs_sequence, meter, meter_set } from "./consort";

const SNAPSHOT: usize = memory.data(104, 8);
const MACROS_OFFSET: usize = 64;
const SEED_OFFSET: usize = 96;

let sequence: i32 = -1;
let hasMoved: bool = false;

export function updateControls(): void {
  const latest = knobs_sequence();
  hasMoved = latest != sequence;
  sequence = latest;
  if (hasMoved) knobs_latest(SNAPSHOT);
}

/** Whether a knob, a macro or the seed has changed since the last block. It is true in the first. */
export function knobsHaveMoved(): bool {
  return hasMoved;
}

/** One of the rack's eight macros, from 0 to 1. The first has index 0. */
export function macro(index: i32): f32 {
  return load<f32>(SNAPSHOT + MACROS_OFFSET + 4 * (index & 7));
}

/** The patch's seed, for all randomness. It is 0 in `init`. */
export function seed(): u64 {
  return load<u64>(SNAPSHOT + SEED_OFFSET);
}

/** How a knob's values lie along its travel. */
export enum Shape {
  Linear,
  /** Equal ratios, for frequencies. */
  Exponential,
  /** Fine at the low end, for times. */
  Cubic,
  Whole,
  /** 0 or 1. */
  Switch,
  /** The unit is the choices, as in "sine|saw", and the value is the index of one. */
  Choice,
}

/** A control that the editor shows and a DAW can automate. A script may have 16. */
export class Knob {
  private index: i32;

  constructor(name: string, unit: string, min: f32, max: f32, initial: f32, shape: Shape = Shape.Linear) {
    const nameBytes = String.UTF8.encode(name);
    const unitBytes = String.UTF8.encode(unit);
    this.index = knob(
      changetype<usize>(nameBytes), nameBytes.byteLength,
      changetype<usize>(unitBytes), unitBytes.byteLength,
      min, max, initial, shape,
    );
    knobs_latest(SNAPSHOT);
  }

  /** Gives it a sentence for its tooltip. */
  help(text: string): Knob {
    const bytes = String.UTF8.encode(text);
    knob_describe(this.index, 0, 0, changetype<usize>(bytes), bytes.byteLength);
    return this;
  }

  /** Where it stands, in its own unit. It moves in steps, one a block. */
  get value(): f32 {
    return load<f32>(SNAPSHOT + 4 * this.index);
  }
}

/** A bar in the editor. A script may have 16. */
export class Meter {
  private index: i32;

  constructor(name: string, min: f32, max: f32) {
    const bytes = String.UTF8.encode(name);
    this.index = meter(changetype<usize>(bytes), bytes.byteLength, min, max);
  }

  show(value: f32): void {
    meter_set(this.index, value);
  }
}
