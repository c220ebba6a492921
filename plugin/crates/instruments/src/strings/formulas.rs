//! What the voicings work out alike.

use consort_dsp::{Random, math};

/// A small detuning in cents, over this, is its share of the frequency.
pub const CENTS_A_NEPER: f32 = 1731.2;

/// A partial of a stiff string, by Fletcher's formula.
#[inline]
pub fn stiff_hz(first_hz: f32, stiffness: f32, number: f32) -> f32 {
    first_hz * number * ((1.0 + stiffness * number * number) / (1.0 + stiffness)).sqrt()
}

/// Left and right gains of constant power, from the left at 0 to the right at a quarter turn. Past
/// those, where [`math::pan_gains`] doesn't reach, the far side is out of phase.
#[inline]
pub fn gains_at(turns: f32) -> [f32; 2] {
    [turns + 0.25, turns].map(|turns| std::f32::consts::SQRT_2 * math::sin_turns(turns))
}

/// No two keys are alike, but each is always the same.
pub fn quirks_of(pitch: f32) -> Random {
    Random::new((pitch + 100.5) as u64)
}
