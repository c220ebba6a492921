//! Reading recorded sound at another speed. Positions and steps count frames, with 32 bits of
//! fraction.

mod long;
mod short;

use std::ops::Range;

use fearless_simd::{f32x8, prelude::*};

use crate::{QUANTUM, Quantum};

/// One frame.
pub const FRAME: i64 = 1 << 32;
/// The longest step: six octaves up.
pub const MAX_STEP: i64 = 64 * FRAME;
/// The most frames that one quantum reads.
pub const MAX_SPAN: usize = (QUANTUM + long::TAPS + 1) * (MAX_STEP / FRAME) as usize;

/// How carefully the sound between the frames is worked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quality {
    /// Eight taps. Up to 10 kHz of a 44.1 kHz recording, spurs stay under −70 dB.
    Standard,
    /// 64 taps, which also remove what a raised pitch would push past half the sample rate.
    Best,
}

/// How a recording is kept. Full scale is 32,768 in an `i16` and 1 in an `f32`.
pub trait Sample: Copy + Default + Send + Sync + 'static {
    /// As a number whose full scale is 1.
    fn to_f32(self) -> f32;

    /// The nearest sample to such a number.
    fn from_f32(value: f32) -> Self;

    /// Weighs eight samples at each of two places, and leaves four partial sums for each.
    #[doc(hidden)]
    fn weigh<S: Simd>(simd: S, taps: &short::Taps, places: [(&[Self; 8], usize); 2]) -> f32x8<S>;

    /// What those sums are to be multiplied by.
    #[doc(hidden)]
    const SCALE: f32;
}

/// The filters, which all voices share.
#[derive(Clone, Copy)]
pub struct Resampler {
    short: &'static short::Taps,
    long: &'static long::Taps,
}

impl Resampler {
    /// The first call designs the filters, so make it off the audio thread.
    pub fn shared() -> Self {
        Self { short: &short::SHARED, long: &long::SHARED }
    }

    /// The frames that a quantum from `position` on reads.
    #[inline(always)]
    pub fn span(quality: Quality, position: i64, step: i64) -> Range<i64> {
        let [before, after] = Self::reach(quality, step);
        (position >> 32) - before..((position + (QUANTUM as i64 - 1) * step) >> 32) + after + 1
    }

    #[inline(always)]
    fn reach(quality: Quality, step: i64) -> [i64; 2] {
        let half = match quality {
            Quality::Standard => short::TAPS as i64 / 2,
            Quality::Best => (long::TAPS as i64 / 2 * step.max(FRAME) + FRAME - 1) >> 32,
        };
        [half - 1, half]
    }

    /// Renders one quantum. `window` holds the [`span`](Self::span), and `step` is above zero and at
    /// most [`MAX_STEP`].
    #[inline(always)]
    pub fn read<S: Simd, T: Sample>(
        self,
        simd: S,
        (quality, position, step): (Quality, i64, i64),
        window: &[T],
        out: &mut Quantum,
    ) {
        let (fraction, before) = (position as u32, Self::reach(quality, step)[0]);
        if (fraction, step) == (0, FRAME) {
            for (out, sample) in out.iter_mut().zip(&window[before as usize..][..QUANTUM]) {
                *out = sample.to_f32();
            }
        } else if quality == Quality::Standard {
            self.short.read(simd, window, fraction, step as u64, out);
        } else if step <= FRAME {
            self.long.gather(simd, window, fraction, step as u64, out);
        } else {
            self.long.scatter(simd, window, -(before << 32) - i64::from(fraction), step, out);
        }
    }
}

/// Asks for the memory that will be read next. A processor's own guesses can't follow hundreds of
/// voices.
#[inline(always)]
pub fn prefetch<T>(_window: &[T]) {
    #[cfg(target_arch = "x86_64")]
    for line in 1..=size_of::<T>() / 2 + 1 {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        let address = _window.as_ptr_range().end.cast::<i8>().wrapping_add(64 * line);
        // SAFETY: a prefetch reads nothing, so any address will do, and all of x86-64 has it.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address) };
    }
}

fn sinc(x: f64) -> f64 {
    let angle = std::f64::consts::PI * x;
    if x == 0.0 { 1.0 } else { libm::sin(angle) / angle }
}
