// Cheap math. Phases are in turns: 1 is a whole cycle.

// A minimax fit of the sine for a quarter turn on either side of zero.
export const SINE_1: f32 = 6.2831855;
export const SINE_3: f32 = -41.34168;
export const SINE_5: f32 = 81.602234;
export const SINE_7: f32 = -76.57498;
export const SINE_9: f32 = 39.710854;

/** The sine of a phase in turns, within 3e-7. */
export function sinTurns(turns: f32): f32 {
  const centred = turns - nearest<f32>(turns);
  const x = copysign<f32>(min<f32>(abs<f32>(centred), 0.5 - abs<f32>(centred)), centred);
  const x2 = x * x;
  return x * ((((x2 * SINE_9 + SINE_7) * x2 + SINE_5) * x2 + SINE_3) * x2 + SINE_1);
}

/** Two to the power of `x`, which is held within ±63, within a relative 3e-7. */
export function exp2(x: f32): f32 {
  const held = min<f32>(max<f32>(x, -63), 63);
  const whole = nearest<f32>(held);
  const f = held - whole;
  const fit: f32 = ((((f * 0.0013264742 + 0.009671518) * f + 0.055507336) * f + 0.24022242) * f + 0.693147) * f + 1;
  return fit * reinterpret<f32>((i32(whole) + 127) << 23);
}

/** The frequency of a key, which may have a fraction. Key 69 is 440 Hz. */
export function keyToHz(key: f32): f32 {
  return 440 * exp2((key - 69) / 12);
}

export function dbToGain(db: f32): f32 {
  return exp2(db * 0.1660964);
}

/** The hyperbolic tangent, which bends a signal gently to within ±1. */
export function saturate(x: f32): f32 {
  return 1 - 2 / (exp2(x * 2.88539) + 1);
}

/** Noise that follows from its seed: a linear congruence with the constants of Knuth's MMIX. */
export class Random {
  constructor(public state: u64) {}

  /** From −1 up to 1. */
  next(): f32 {
    this.state = this.state * ((u64(0x5851f42d) << 32) | 0x4c957f2d) + ((u64(0x14057b7e) << 32) | 0xf767814f);
    return f32(i32(this.state >> 32)) / 2147483648;
  }
}
