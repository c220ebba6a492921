//! The best interpolator: a windowed sinc of 64 taps, which a raised pitch stretches.

use std::sync::LazyLock;

use fearless_simd::{f32x4, f32x8, prelude::*};

use super::{Sample, sinc};
use crate::{Frames, QUANTUM, Quantum, gather};

pub const TAPS: usize = 64;
/// Linear interpolation between this many positions leaves spurs of −110 dB at most.
const PHASES: usize = 256;
/// Zeros before and after each row let any of its taps fall on any frame of a quantum.
const STRIDE: usize = QUANTUM + TAPS;
/// Of the exponential-of-semicircle window (Barnett, Magland and af Klinteberg, 2019). The filter
/// passes up to 0.44 cycles a frame and stops from 0.56.
const BETA: f64 = 12.0;

pub struct Taps(Vec<f32>);

pub static SHARED: LazyLock<Taps> = LazyLock::new(|| {
    let mut taps = vec![0.0; (PHASES + 1) * STRIDE + QUANTUM];
    for (phase, row) in taps.as_chunks_mut::<STRIDE>().0.iter_mut().enumerate() {
        for (tap, weight) in row[QUANTUM..].iter_mut().enumerate() {
            let frames = tap as f64 - (TAPS / 2 - 1) as f64 - phase as f64 / PHASES as f64;
            let edge = frames / (TAPS / 2) as f64;
            let window = libm::exp(BETA * ((1.0 - edge * edge).sqrt() - 1.0));
            *weight = crate::math::flush((sinc(frames) * window) as f32);
        }
    }
    Taps(taps)
});

impl Taps {
    /// The two padded rows round a position between frames, and how far it is towards the second.
    #[inline(always)]
    fn rows(&self, fraction: u32) -> (&[f32], f32) {
        let bits = 32 - PHASES.ilog2();
        let between = (fraction & ((1 << bits) - 1)) as f32 / (1 << bits) as f32;
        (&self.0[(fraction >> bits) as usize * STRIDE..][..2 * STRIDE + QUANTUM], between)
    }

    /// For steps of up to a frame: each output weighs the samples round it.
    #[inline(always)]
    pub fn gather<S: Simd, T: Sample>(
        &self,
        simd: S,
        window: &[T],
        fraction: u32,
        step: u64,
        out: &mut Quantum,
    ) {
        let mut samples = [0.0; QUANTUM + TAPS];
        samples.iter_mut().zip(window).for_each(|(real, sample)| *real = sample.to_f32());
        let mut position = u64::from(fraction);
        for frames in out.as_chunks_mut::<4>().0 {
            let mut sums = [f32x4::splat(simd, 0.0); 4];
            for partial in &mut sums {
                let (rows, between) = self.rows(position as u32);
                let samples = &samples[(position >> 32) as usize..][..TAPS];
                let mut dots = [f32x8::splat(simd, 0.0); 2];
                for (at, samples) in samples.as_chunks().0.iter().enumerate() {
                    for (row, dot) in dots.iter_mut().enumerate() {
                        let weights = &rows[row * STRIDE + QUANTUM + 8 * at..][..8];
                        *dot +=
                            f32x8::load_array_ref(simd, samples) * f32x8::from_slice(simd, weights);
                    }
                }
                let (early, late) = (dots[0] + (dots[1] - dots[0]) * between).split();
                *partial = early + late;
                position += step;
            }
            gather::row_sums::<S, f32>(sums).store_array(frames);
        }
    }

    /// For longer steps, the filter keeps its length in the output's frames. So each sample is spread
    /// over the outputs round it, and one table serves every step. `first` is where the window
    /// begins, from the first output.
    #[inline(always)]
    pub fn scatter<S: Simd, T: Sample>(
        &self,
        simd: S,
        window: &[T],
        first: i64,
        step: i64,
        out: &mut Quantum,
    ) {
        let pace = (u64::MAX / step as u64) as i64;
        let mut position = ((i128::from(first) * i128::from(pace)) >> 32) as i64;
        let mut sums = [Frames::splat(simd, 0.0); 2];
        for sample in window {
            let start = (QUANTUM + TAPS / 2 - 1) as i64 - (position >> 32);
            let (rows, between) = self.rows(position as u32);
            let start = start.clamp(0, STRIDE as i64) as usize;
            let late = sample.to_f32() * between;
            sums[0] += Frames::from_slice(simd, &rows[start..]) * (sample.to_f32() - late);
            sums[1] += Frames::from_slice(simd, &rows[start + STRIDE..]) * late;
            position += pace;
        }
        out.store((sums[0] + sums[1]) * (pace as f32 / super::FRAME as f32));
    }
}
