//! Filters for eight voices side by side. Their coefficients ramp on every frame, and each is
//! stable under any modulation.

mod comb;
mod ladder;
mod sections;
mod svf;

use fearless_simd::{f32x8, prelude::*};

use self::comb::Comb;
use self::ladder::Ladder;
pub use self::sections::{BATCH, Batch, MAX_SECTIONS, Section, Sections, Tuning};
use self::svf::Svf;
pub use self::svf::{Integrators, Response};
use crate::lanes::{self, LANES, LaneQuantum, Lanes};
use crate::{Quantum, Real, SimdLevel, math, vectorize};

/// The kinds of filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilterMode {
    /// A state-variable filter.
    Svf(Response),
    /// A transistor ladder's lowpass, which sings at its cutoff near full resonance.
    Ladder,
    /// Peaks at each multiple of the cutoff.
    Comb,
}

/// How steeply a filter falls. A comb has no slope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilterSlope {
    /// 12 dB an octave.
    Db12,
    /// 24 dB an octave.
    Db24,
}

/// The tangent that tunes a trapezoidal integrator to a cutoff in cycles a frame.
#[inline(always)]
pub fn prewarp<T: Real>(cutoff: T) -> T {
    // The tangent has its pole at a half.
    math::tan_turns(cutoff.within(1e-5, 0.49) * 0.5)
}

/// The gain with which a quiet sine comes out of a filter, for a picture. Frequencies are in cycles
/// a frame.
pub fn gain_at(
    (mode, slope): (FilterMode, FilterSlope),
    [cutoff, resonance]: [f32; 2],
    frequency: f32,
) -> f32 {
    let ratio = prewarp(frequency) / prewarp(cutoff);
    match mode {
        FilterMode::Svf(response) => svf::gain_at(response, slope, resonance, ratio),
        FilterMode::Ladder => ladder::gain_at(slope, resonance, ratio),
        FilterMode::Comb => comb::gain_at(resonance, frequency / cutoff),
    }
}

/// The filters of eight mono or stereo voices.
#[derive(Clone, Debug)]
pub struct Filters {
    svf: Svf,
    ladder: Ladder,
    comb: Comb,
    means: [Lanes; 2],
    dc_rate: f32,
}

impl Filters {
    /// Filters whose comb reaches down to 20 Hz at this rate.
    pub fn new(sample_rate: f32) -> Self {
        Self {
            svf: Svf::default(),
            ladder: Ladder::default(),
            comb: Comb::new(sample_rate),
            means: Default::default(),
            dc_rate: math::dc_rate(sample_rate),
        }
    }

    /// Readies one lane for a new voice.
    pub fn clear(&mut self, lane: usize) {
        self.svf.clear(lane);
        self.ladder.clear(lane);
        self.comb.clear(lane);
        self.means.iter_mut().for_each(|mean| mean[lane] = 0.0);
    }

    /// Filters one or two channels in place. `cutoff` is in cycles a frame, and `resonance` runs
    /// from 0 to 1. Returns the gain to apply afterwards, so that turning up the resonance changes
    /// the colour more than the loudness.
    pub fn process(
        &mut self,
        level: SimdLevel,
        kind: (FilterMode, FilterSlope),
        [cutoff, resonance]: [Lanes; 2],
        channels: &mut [LaneQuantum],
    ) -> Lanes {
        match channels {
            [mono] => vectorize!(level, simd => {
                self.run(kind, cutoff.load(simd), resonance.load(simd), std::array::from_mut(mono))
            }),
            _ => vectorize!(level, simd => {
                let stereo: &mut [_; 2] = channels.try_into().expect("a voice has one or two channels");
                self.run(kind, cutoff.load(simd), resonance.load(simd), stereo)
            }),
        }
    }

    /// As [`process`](Self::process), for mono voices that each have a quantum of their own.
    pub fn process_voices(
        &mut self,
        level: SimdLevel,
        kind: (FilterMode, FilterSlope),
        tuning: [Lanes; 2],
        voices: &mut [Quantum; LANES],
    ) -> Lanes {
        let mut frames = [LaneQuantum::default()];
        vectorize!(level, simd => lanes::interleave(simd, voices, &mut frames[0]));
        let trim = self.process(level, kind, tuning, &mut frames);
        vectorize!(level, simd => lanes::deinterleave(simd, &frames[0], voices));
        trim
    }

    #[inline(always)]
    fn run<S: Simd, const CHANNELS: usize>(
        &mut self,
        (mode, slope): (FilterMode, FilterSlope),
        cutoff: f32x8<S>,
        resonance: f32x8<S>,
        channels: &mut [LaneQuantum; CHANNELS],
    ) -> Lanes {
        let trim = match mode {
            FilterMode::Svf(response) => {
                return Lanes::of(self.svf.process(response, slope, cutoff, resonance, channels));
            }
            FilterMode::Ladder => self.ladder.process(slope, cutoff, resonance, channels),
            FilterMode::Comb => self.comb.process(cutoff, resonance, channels),
        };
        // The ladder makes a little DC from a lopsided wave, and the comb has a peak there.
        for (channel, kept) in channels.iter_mut().zip(&mut self.means) {
            let mut mean = kept.load(trim.simd);
            for frame in channel {
                frame.store(math::without_dc(frame.load(trim.simd), &mut mean, self.dc_rate));
            }
            kept.store(math::flush(mean));
        }
        Lanes::of(trim)
    }
}
