//! The standard interpolator: eight taps, from a table with a row for each position between frames.

use std::sync::LazyLock;

use fearless_simd::{f32x4, f32x8, i16x8, prelude::*};

use super::{Sample, sinc};
use crate::{QUANTUM, Quantum, gather};

pub const TAPS: usize = 8;
/// Rounding to so many positions leaves spurs of −73 dB at 10 kHz, and the table fits in the cache.
pub const PHASES: usize = 1024;
/// Within four frames, places keep so much of their fraction. Masked, that is a row's offset in bytes.
const FRACTION_BITS: u32 = PHASES.ilog2() + 4;
/// A whole tap of 1. The taps' magnitudes sum to 1.6, so no sum of products overflows.
const UNITY: f64 = 16_384.0;
/// The rows are least-squares fits to an ideal delay, over bands from zero up to these cycles a
/// frame. The weights put the least error where recordings have the most power.
const BANDS: [(f64, f64); 2] = [(0.08, 100.0), (0.24, 1.0)];

#[repr(C, align(64))]
pub struct Taps {
    whole: [[i16; TAPS]; PHASES],
    real: [[f32; TAPS]; PHASES],
}

pub static SHARED: LazyLock<Box<Taps>> = LazyLock::new(|| {
    let mut taps = Box::new(Taps { whole: [[0; TAPS]; PHASES], real: [[0.0; TAPS]; PHASES] });
    let likeness =
        |lag: f64| BANDS.iter().map(|(to, weight)| weight * to * sinc(2.0 * to * lag)).sum();
    let lags: [f64; TAPS] = std::array::from_fn(|lag| likeness(lag as f64));
    for (phase, (whole, real)) in taps.whole.iter_mut().zip(&mut taps.real).enumerate() {
        let wanted = (TAPS / 2 - 1) as f64 + phase as f64 / PHASES as f64;
        let row = solve(
            std::array::from_fn(|tap| std::array::from_fn(|other| lags[tap.abs_diff(other)])),
            std::array::from_fn(|tap| likeness(tap as f64 - wanted)),
        );
        // Rounding the running sum keeps the gain at DC exactly 1.
        let (total, mut sum, mut rounded) = (row.iter().sum::<f64>(), 0.0, 0.0);
        for ((whole, real), tap) in whole.iter_mut().zip(real).zip(row) {
            sum += tap / total;
            let before = std::mem::replace(&mut rounded, libm::round(sum * UNITY));
            (*whole, *real) = ((rounded - before) as i16, ((rounded - before) / UNITY) as f32);
        }
    }
    taps
});

/// Gauss–Jordan elimination, which needs no pivoting for normal equations.
fn solve(mut matrix: [[f64; TAPS]; TAPS], mut sums: [f64; TAPS]) -> [f64; TAPS] {
    for pivot in 0..TAPS {
        let own = matrix[pivot];
        for row in (0..TAPS).filter(|&row| row != pivot) {
            let share = matrix[row][pivot] / own[pivot];
            matrix[row].iter_mut().zip(own).for_each(|(entry, own)| *entry -= share * own);
            sums[row] -= share * sums[pivot];
        }
    }
    std::array::from_fn(|row| sums[row] / matrix[row][row])
}

impl Taps {
    #[inline(always)]
    pub(super) fn read<S: Simd, T: Sample, const CHANNELS: usize>(
        &self,
        simd: S,
        windows: [&[T]; CHANNELS],
        (fraction, step): (u32, u64),
        out: &mut [Quantum; CHANNELS],
    ) {
        let last = u64::from(fraction) + (QUANTUM as u64 - 1) * step.min(super::MAX_STEP as u64);
        assert!(
            step <= super::MAX_STEP as u64
                && windows.iter().all(|window| (last >> 32) as usize + TAPS <= window.len())
        );
        let (table, mut position) = (T::table(self), u64::from(fraction));
        let short_step = (step >> (32 - FRACTION_BITS)) as u32;
        for first in (0..QUANTUM).step_by(4) {
            let mut place = (position >> (32 - FRACTION_BITS)) as u32;
            let mut sums = [[f32x4::splat(simd, 0.0); 4]; CHANNELS];
            for frame in 0..4 {
                let row = &table[(place >> (FRACTION_BITS - PHASES.ilog2())) as usize % PHASES];
                for (sums, window) in sums.iter_mut().zip(windows) {
                    // SAFETY: places are rounded down, so none passes `last`, whose taps lie in the
                    // window. Checking each would add a third to the time.
                    let samples =
                        unsafe { &*window.as_ptr().add((place >> FRACTION_BITS) as usize).cast() };
                    sums[frame] = T::weigh(simd, samples, row);
                }
                place = place.wrapping_add(short_step);
            }
            position = position.wrapping_add(4 * step);
            for (out, sums) in out.iter_mut().zip(sums) {
                T::total(sums).store_slice(&mut out[first..first + 4]);
            }
        }
    }
}

impl Sample for i16 {
    #[inline(always)]
    fn to_f32(self) -> f32 {
        f32::from(self) * (1.0 / 32_768.0)
    }

    #[inline(always)]
    fn from_f32(value: f32) -> Self {
        crate::math::nearest_i16(value * 32_768.0)
    }

    #[inline(always)]
    fn table(taps: &Taps) -> &[[Self; TAPS]; PHASES] {
        &taps.whole
    }

    #[inline(always)]
    fn weigh<S: Simd>(simd: S, samples: &[Self; TAPS], row: &[Self; TAPS]) -> f32x4<S> {
        let sums = i16x8::load_array_ref(simd, samples)
            .pairwise_dot_product(i16x8::load_array_ref(simd, row));
        f32x4::from_bits(sums.cast_unsigned())
    }

    #[inline(always)]
    fn total<S: Simd>(parts: [f32x4<S>; 4]) -> f32x4<S> {
        let sums: f32x4<S> = gather::row_sums::<S, i32>(parts).to_bits().cast_signed().to_float();
        sums * (1.0 / (32_768.0 * UNITY as f32))
    }
}

impl Sample for f32 {
    #[inline(always)]
    fn to_f32(self) -> f32 {
        self
    }

    #[inline(always)]
    fn from_f32(value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn table(taps: &Taps) -> &[[Self; TAPS]; PHASES] {
        &taps.real
    }

    #[inline(always)]
    fn weigh<S: Simd>(simd: S, samples: &[Self; TAPS], row: &[Self; TAPS]) -> f32x4<S> {
        let (early, late) =
            (f32x8::load_array_ref(simd, samples) * f32x8::load_array_ref(simd, row)).split();
        early + late
    }

    #[inline(always)]
    fn total<S: Simd>(parts: [f32x4<S>; 4]) -> f32x4<S> {
        gather::row_sums::<S, f32>(parts)
    }
}
