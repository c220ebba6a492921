//! What the voicings work out alike.

use std::f32::consts::SQRT_2;

use consort_dsp::{Random, Real, math};

/// A small detuning in cents, over this, is its share of the frequency.
pub const CENTS_A_NEPER: f32 = 1731.2;

/// A partial of a stiff string, by Fletcher's formula.
#[inline(always)]
pub fn stiff_hz<T: Real>(first_hz: f32, stiffness: f32, number: T) -> T {
    let stiffening = (number * stiffness * number + 1.0) / number.filled(1.0 + stiffness);
    number * first_hz * stiffening.root()
}

/// Left and right gains of constant power, from the left at 0 to the right at a quarter turn. Past
/// those, where [`math::pan_gains`] doesn't reach, the far side is out of phase.
#[inline(always)]
pub fn gains_at<T: Real>(turns: T) -> [T; 2] {
    [math::sin_turns(turns + 0.25) * SQRT_2, math::sin_turns(turns) * SQRT_2]
}

/// The gain of two one-pole filters in a row.
#[inline(always)]
pub fn lowpass<T: Real>(hz: T, corner_hz: f32) -> T {
    hz.filled(corner_hz * corner_hz) / (hz * hz + corner_hz * corner_hz)
}

/// No two keys are alike, but each is always the same.
pub fn quirks_of(pitch: f32) -> Random {
    Random::new((pitch + 100.5) as u64)
}
