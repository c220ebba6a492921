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

/// The sum of each of four rows.
#[inline(always)]
pub fn row_sums<S: Simd, T: Summed>([a, b, c, d]: [f32x4<S>; 4]) -> f32x4<S> {
    let (ac, bd) = (a.interleave(c), b.interleave(d));
    let (even, odd) = T::sum(ac.0, ac.1).interleave(T::sum(bd.0, bd.1));
    T::sum(even, odd)
}

/// What the bits of such rows stand for.
pub trait Summed {
    fn sum<S: Simd>(a: f32x4<S>, b: f32x4<S>) -> f32x4<S>;
}

impl Summed for f32 {
    #[inline(always)]
    fn sum<S: Simd>(a: f32x4<S>, b: f32x4<S>) -> f32x4<S> {
        a + b
    }
}

impl Summed for i32 {
    #[inline(always)]
    fn sum<S: Simd>(a: f32x4<S>, b: f32x4<S>) -> f32x4<S> {
        f32x4::from_bits(a.to_bits() + b.to_bits())
    }
}

/// Interleaves within each half.
#[inline(always)]
pub fn zip_halves<S: Simd>(a: f32x8<S>, b: f32x8<S>) -> (f32x8<S>, f32x8<S>) {
    // This is one instruction each, which the compiler doesn't reliably find.
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = a.simd.level().as_avx2() {
        let (low, high) = unpack(avx2, a.to_array(), b.to_array());
        return (f32x8::load_array(a.simd, low), f32x8::load_array(a.simd, high));
    }
    let (a, b) = (a.split(), b.split());
    let (low, high) = (a.0.interleave(b.0), a.1.interleave(b.1));
    (low.0.combine(high.0), low.1.combine(high.1))
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn unpack(avx2: Avx2, a: [f32; 8], b: [f32; 8]) -> ([f32; 8], [f32; 8]) {
        use std::arch::x86_64::{__m256, _mm256_unpackhi_ps, _mm256_unpacklo_ps};
        let (a, b): (__m256, __m256) =
            (f32x8::load_array(avx2, a).into(), f32x8::load_array(avx2, b).into());
        let low: f32x8<_> = _mm256_unpacklo_ps(a, b).simd_into(avx2);
        let high: f32x8<_> = _mm256_unpackhi_ps(a, b).simd_into(avx2);
        (low.to_array(), high.to_array())
    }
);
