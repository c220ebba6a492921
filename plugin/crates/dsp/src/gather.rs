//! Reading four neighbouring samples from a different place for each of eight frames. No gather
//! instruction is as fast as eight short loads and a transposition.

use fearless_simd::{f32x4, f32x8, prelude::*};

/// The four samples at the first place in its lower half, and at the second in its upper.
#[inline(always)]
pub fn rows<S: Simd>(simd: S, samples: &[f32], [low, high]: [usize; 2]) -> f32x8<S> {
    f32x4::from_slice(simd, &samples[low..low + 4])
        .combine(f32x4::from_slice(simd, &samples[high..high + 4]))
}

/// From the [`rows`] of frames 0 and 4, 1 and 5, 2 and 6, and 3 and 7, to one vector for each of the four neighbours.
#[inline(always)]
pub fn taps<S: Simd>([a, b, c, d]: [f32x8<S>; 4]) -> [f32x8<S>; 4] {
    let (ac, bd) = (zip_halves(a, c), zip_halves(b, d));
    let (early, late) = (zip_halves(ac.0, bd.0), zip_halves(ac.1, bd.1));
    [early.0, early.1, late.0, late.1]
}

/// From the same rows to the sum of each frame's four.
#[inline(always)]
pub fn row_sums<S: Simd>([a, b, c, d]: [f32x8<S>; 4]) -> f32x8<S> {
    let (ac, bd) = (zip_halves(a, c), zip_halves(b, d));
    let (even, odd) = zip_halves(ac.0 + ac.1, bd.0 + bd.1);
    even + odd
}

/// Interleaves within each half. The compiler sees that the moves across halves cancel.
#[inline(always)]
fn zip_halves<S: Simd>(a: f32x8<S>, b: f32x8<S>) -> (f32x8<S>, f32x8<S>) {
    let (low, high) = a.interleave(b);
    let (low, high) = (low.split(), high.split());
    (low.0.combine(high.0), low.1.combine(high.1))
}
