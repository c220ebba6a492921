//! Cheap math for numbers and vectors alike. Phases are in turns: 1 is a whole cycle.

use crate::Real;

/// Adding this pushes the fraction of a number below 2²² out of the mantissa, which rounds it.
const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

/// Smaller values (−300 dB) become zero long before they could become subnormal, so that a host's
/// flush-to-zero mode changes nothing.
pub const TINY: f32 = 1e-15;

/// The nearest whole number, for values below 2²².
#[inline(always)]
pub fn nearest<T: Real>(x: T) -> T {
    (x + ROUNDER) - ROUNDER
}

/// The nearest 16-bit number. Unlike a cast, this vectorises.
#[inline(always)]
pub fn nearest_i16(x: f32) -> i16 {
    (x.within(-32_768.0, 32_767.0) + ROUNDER).to_bits() as i16
}

/// The largest whole number that isn't above `x`, for values below 2²².
#[inline(always)]
pub fn floor<T: Real>(x: T) -> T {
    let whole = nearest(x);
    x.if_below(whole, whole - 1.0, whole)
}

/// A phase brought into its first turn.
#[inline(always)]
pub fn wrap<T: Real>(turns: T) -> T {
    turns - floor(turns)
}

/// The sine of a phase in turns, within 3e-7.
#[inline(always)]
pub fn sin_turns<T: Real>(turns: T) -> T {
    let centred = (turns - nearest(turns)).gathered();
    let distance = centred.magnitude();
    let mirrored = turns.filled(0.5) - distance;
    sin_quarter(distance.if_below(mirrored, distance, mirrored).signed_like(centred).gathered())
}

/// A minimax fit, by relative error, for a quarter turn on either side of zero.
#[inline(always)]
fn sin_quarter<T: Real>(x: T) -> T {
    let x2 = x * x;
    x * ((((x2 * 39.710854 - 76.57498) * x2 + 81.602234) * x2 - 41.34168) * x2
        + std::f32::consts::TAU)
}

/// The tangent of a phase between zero and a quarter turn, within a relative 1e-6.
#[inline(always)]
pub fn tan_turns<T: Real>(turns: T) -> T {
    sin_quarter(turns) / sin_quarter(turns.filled(0.25) - turns)
}

/// Two to the power of `x`, within a relative 3e-7 and exact at whole numbers. `x` is held within
/// ±63, so that products of two results stay normal.
#[inline(always)]
#[expect(clippy::approx_constant, reason = "a fitted coefficient, which only lies near ln 2")]
pub fn exp2<T: Real>(x: T) -> T {
    const EXPONENT_BIAS: f32 = 127.0;
    let x = x.within(-63.0, 63.0);
    let biased = x + (ROUNDER + EXPONENT_BIAS);
    let f = x - (biased - (ROUNDER + EXPONENT_BIAS));
    // A minimax fit for ±0.5, by relative error.
    let fit = (((f * 0.0013264742 + 0.009671518) * f + 0.055507336) * f + 0.24022242) * f;
    ((fit + 0.693147) * f + 1.0) * biased.mantissa_as_exponent()
}

/// The binary logarithm of a positive number, within 2e-7 and the rounding of the result.
#[inline(always)]
pub fn log2<T: Real>(x: T) -> T {
    let [exponent, factor] = x.exponent_and_factor();
    // The series of 2 artanh s, which is ln((1 + s) / (1 − s)).
    let s = (factor - 1.0) / (factor + 1.0);
    let series = ((s * s * (1.0 / 7.0) + 1.0 / 5.0) * (s * s) + 1.0 / 3.0) * (s * s) + 1.0;
    exponent + s * series * (2.0 * std::f32::consts::LOG2_E)
}

/// The gain of a level in decibels.
#[inline(always)]
pub fn db_to_gain<T: Real>(db: T) -> T {
    exp2(db * (std::f32::consts::LOG2_10 / 20.0))
}

/// The frequency of a MIDI key, which may be fractional, with A4 at 440 Hz.
#[inline(always)]
pub fn key_to_hz<T: Real>(key: T) -> T {
    exp2((key - 69.0) * (1.0 / 12.0)) * 440.0
}

/// Zero for anything below [`TINY`]. Apply it to all state that decays.
#[inline(always)]
pub fn flush<T: Real>(x: T) -> T {
    x.magnitude().if_below(x.filled(TINY), x.filled(0.0), x)
}

/// Makes a sample from outside safe to play and cheap to filter. Any usual one keeps its bits.
#[inline]
pub fn tame(sample: f32, ceiling: f32) -> f32 {
    if sample.is_finite() { flush(sample.clamp(-ceiling, ceiling)) } else { 0.0 }
}

/// How far a one-pole lowpass moves towards its input in each step, for a cutoff in cycles a step.
#[inline(always)]
pub fn one_pole<T: Real>(cutoff: T) -> T {
    cutoff.filled(1.0) - exp2(cutoff * (-std::f32::consts::TAU * std::f32::consts::LOG2_E))
}

/// Takes the DC out of one sample. `mean` is its state, and `rate` comes from [`dc_rate`].
#[inline(always)]
pub fn without_dc<T: Real>(sample: T, mean: &mut T, rate: f32) -> T {
    let rest = sample - *mean;
    *mean = *mean * (1.0 - rate) + sample * rate;
    rest
}

/// The rate that puts the corner of [`without_dc`] at 6 Hz.
#[inline(always)]
pub fn dc_rate(sample_rate: f32) -> f32 {
    std::f32::consts::TAU * 6.0 / sample_rate
}

/// An S-curve from 0 to 1 with a level start and end, for fades that don't click.
#[inline(always)]
pub fn ease<T: Real>(x: T) -> T {
    x * x * (x * -2.0 + 3.0)
}

/// Left and right gains of constant power for a pan from −1 to 1. Both are exactly 1 at the centre.
#[inline(always)]
pub fn pan_gains<T: Real>(pan: T) -> [T; 2] {
    let centre = pan.filled(sin_quarter(0.125));
    [sin_quarter(pan * -0.125 + 0.125) / centre, sin_quarter(pan * 0.125 + 0.125) / centre]
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use fearless_simd::{f32x16, prelude::*};

    use super::*;
    use crate::{SimdLevel, vectorize};

    fn sweep(from: f32, to: f32) -> impl Iterator<Item = f32> {
        (0..=100_000).map(move |step| from + (to - from) * step as f32 / 1e5)
    }

    #[test]
    fn sine_keeps_its_error_bound() {
        for x in sweep(-3.0, 3.0) {
            assert!((f64::from(sin_turns(x)) - libm::sin(TAU * f64::from(x))).abs() < 3e-7, "{x}");
        }
    }

    #[test]
    fn tangent_keeps_its_error_bound() {
        for x in sweep(1e-5, 0.249) {
            let ratio = f64::from(tan_turns(x)) / libm::tan(TAU * f64::from(x));
            assert!((ratio - 1.0).abs() < 1e-6, "{x}");
        }
    }

    #[test]
    fn exp2_keeps_its_error_bound_and_is_exact_at_octaves() {
        for x in sweep(-60.0, 60.0) {
            assert!((f64::from(exp2(x)) / libm::exp2(f64::from(x)) - 1.0).abs() < 3e-7, "{x}");
        }
        assert_eq!([exp2(-3.0), db_to_gain(0.0), key_to_hz(81.0)], [0.125, 1.0, 880.0]);
    }

    #[test]
    fn log2_keeps_its_error_bound_and_is_exact_at_octaves() {
        for x in sweep(-20.0, 20.0).map(exp2) {
            let exact = libm::log2(f64::from(x));
            assert!((f64::from(log2(x)) - exact).abs() < 2e-7 + 6e-8 * exact.abs(), "{x}");
        }
        assert_eq!([0.125, 1.0, 1024.0].map(log2), [-3.0, 0.0, 10.0]);
    }

    #[test]
    fn floor_rounds_down_on_both_sides_of_zero() {
        assert_eq!([-1.5, -1.0, 0.0, 0.5, 1.5, 2.0].map(floor), [-2.0, -1.0, 0.0, 0.0, 1.0, 2.0]);
    }

    #[test]
    fn vectors_give_the_bits_of_numbers_at_every_level() {
        fn formula<T: Real>(x: T) -> T {
            sin_turns(x)
                + log2(exp2(x)) * wrap(x)
                + flush(x * TINY).within(-1e-9, 2.0 * TINY) * 1e14
        }
        let inputs: Vec<f32> = sweep(-9.0, 9.0).collect();
        for level in SimdLevel::available() {
            for xs in inputs.as_chunks::<16>().0 {
                let vector =
                    vectorize!(level, simd => formula(f32x16::load_array(simd, *xs)).to_array());
                assert_eq!(vector.map(f32::to_bits), xs.map(|x| formula(x).to_bits()), "{level}");
            }
        }
    }
}
