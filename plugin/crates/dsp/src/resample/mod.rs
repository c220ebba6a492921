//! Reading recorded sound at another speed. Positions and steps count frames, with 32 bits of
//! fraction.

mod converter;
mod long;
mod short;

use std::ops::Range;

use fearless_simd::{f32x4, prelude::*};

pub use self::converter::Converter;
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

    /// The standard interpolator's rows.
    #[doc(hidden)]
    fn table(taps: &short::Taps) -> &[[Self; short::TAPS]; short::PHASES];

    /// The bits of four partial sums of samples times a row.
    #[doc(hidden)]
    fn weigh<S: Simd>(
        simd: S,
        samples: &[Self; short::TAPS],
        row: &[Self; short::TAPS],
    ) -> f32x4<S>;

    /// From those of four frames to the frames.
    #[doc(hidden)]
    fn total<S: Simd>(parts: [f32x4<S>; 4]) -> f32x4<S>;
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

    /// Renders one quantum of each channel. Each window holds the [`span`](Self::span), and `step` is
    /// above zero and at most [`MAX_STEP`].
    #[inline(always)]
    pub fn read<S: Simd, T: Sample, const CHANNELS: usize>(
        self,
        simd: S,
        (quality, position, step): (Quality, i64, i64),
        windows: [&[T]; CHANNELS],
        out: &mut [Quantum; CHANNELS],
    ) {
        let (fraction, is_as_recorded) = (position as u32, (position as u32, step) == (0, FRAME));
        if quality == Quality::Standard && !is_as_recorded {
            return self.short.read(simd, windows, (fraction, step as u64), out);
        }
        let before = Self::reach(quality, step)[0];
        for (window, out) in windows.into_iter().zip(out) {
            if is_as_recorded {
                // Read whole before any is written, or the compiler would convert them one by one.
                let samples: [T; QUANTUM] =
                    *window[before as usize..].first_chunk().expect("it holds the span");
                for (out, sample) in out.iter_mut().zip(samples) {
                    *out = sample.to_f32();
                }
            } else {
                self.read_best(simd, window, (fraction, step, before), out);
            }
        }
    }

    /// It is kept apart, so that the standard loop stays small.
    #[inline(never)]
    fn read_best<S: Simd, T: Sample>(
        self,
        simd: S,
        window: &[T],
        (fraction, step, before): (u32, i64, i64),
        out: &mut Quantum,
    ) {
        simd.vectorize(
            #[inline(always)]
            || match step <= FRAME {
                true => self.long.gather(simd, window, fraction, step as u64, out),
                false => self.long.scatter(
                    simd,
                    window,
                    -(before << 32) - i64::from(fraction),
                    step,
                    out,
                ),
            },
        );
    }
}

/// The ideal interpolator, `x` frames from its peak.
pub fn sinc(x: f64) -> f64 {
    let angle = std::f64::consts::PI * x;
    if x == 0.0 { 1.0 } else { libm::sin(angle) / angle }
}
