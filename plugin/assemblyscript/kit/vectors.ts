// Work on frames `from` up to `to` of a block, four at a time where the module is built with SIMD. The
// scalar twin does what is left over, or all of it, with the same operations and so the same bits.

import { SINE_1, SINE_3, SINE_5, SINE_7, SINE_9, sinTurns } from "./math";

function counted(first: i32): v128 {
  return f32x4.add(f32x4.splat(f32(first)), f32x4(0, 1, 2, 3));
}

function sinTurns4(turns: v128): v128 {
  const centred = f32x4.sub(turns, f32x4.nearest(turns));
  const distance = f32x4.abs(centred);
  const folded = f32x4.pmin(distance, f32x4.sub(f32x4.splat(0.5), distance));
  const x = v128.or(folded, v128.xor(centred, distance));
  const x2 = f32x4.mul(x, x);
  let sum = f32x4.add(f32x4.mul(x2, f32x4.splat(SINE_9)), f32x4.splat(SINE_7));
  sum = f32x4.add(f32x4.mul(sum, x2), f32x4.splat(SINE_5));
  sum = f32x4.add(f32x4.mul(sum, x2), f32x4.splat(SINE_3));
  return f32x4.mul(x, f32x4.add(f32x4.mul(sum, x2), f32x4.splat(SINE_1)));
}

/** Writes a sine into a mono buffer, and returns its next phase. */
export function sines(mono: StaticArray<f32>, from: i32, to: i32, phaseTurns: f32, stepTurns: f32): f32 {
  assert(from >= 0 && to <= mono.length);
  let frame = from;
  if (ASC_FEATURE_SIMD) {
    for (; frame + 4 <= to; frame += 4) {
      const phases = f32x4.add(f32x4.mul(counted(frame - from), f32x4.splat(stepTurns)), f32x4.splat(phaseTurns));
      v128.store(changetype<usize>(mono) + 4 * frame, sinTurns4(phases));
    }
  }
  for (; frame < to; frame++) mono[frame] = sinTurns(f32(frame - from) * stepTurns + phaseTurns);
  const next = f32(to - from) * stepTurns + phaseTurns;
  return next - floor<f32>(next);
}

/** Multiplies a mono buffer by a gain that moves in a straight line. */
export function ramp(mono: StaticArray<f32>, from: i32, to: i32, firstGain: f32, lastGain: f32): void {
  assert(from >= 0 && to <= mono.length);
  const step = (lastGain - firstGain) / f32(to - from);
  let frame = from;
  if (ASC_FEATURE_SIMD) {
    for (; frame + 4 <= to; frame += 4) {
      const at = changetype<usize>(mono) + 4 * frame;
      const gains = f32x4.add(f32x4.mul(counted(frame - from + 1), f32x4.splat(step)), f32x4.splat(firstGain));
      v128.store(at, f32x4.mul(v128.load(at), gains));
    }
  }
  for (; frame < to; frame++) mono[frame] *= f32(frame - from + 1) * step + firstGain;
}

/** Adds a mono buffer to the stereo output, with a gain for each side. */
export function spread(mono: StaticArray<f32>, from: i32, to: i32, out: StaticArray<f32>, left: f32, right: f32): void {
  assert(from >= 0 && to <= mono.length && 2 * to <= out.length);
  let frame = from;
  if (ASC_FEATURE_SIMD) {
    const gains = f32x4(left, right, left, right);
    for (; frame + 4 <= to; frame += 4) {
      const samples = v128.load(changetype<usize>(mono) + 4 * frame);
      const at = changetype<usize>(out) + 8 * frame;
      v128.store(at, f32x4.add(v128.load(at), f32x4.mul(f32x4.shuffle(samples, samples, 0, 0, 1, 1), gains)));
      v128.store(at + 16, f32x4.add(v128.load(at + 16), f32x4.mul(f32x4.shuffle(samples, samples, 2, 2, 3, 3), gains)));
    }
  }
  for (; frame < to; frame++) {
    out[2 * frame] += mono[frame] * left;
    out[2 * frame + 1] += mono[frame] * right;
  }
}
