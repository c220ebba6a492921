//! One mode, and what a few will sound like.

use fearless_simd::{Simd, f32x8};

use crate::math;

/// One decaying sine, or one in each lane of a vector.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mode<T = f32> {
    /// Its frequency.
    pub hz: T,
    /// In nepers a second.
    pub loss: T,
    /// What a damper in full contact adds to that.
    pub damper: T,
    /// Left and right.
    pub gains: [T; 2],
    /// What each second of a sound that drives it at its own frequency adds to it.
    pub coupling: T,
    /// What the next blow adds to it.
    pub amplitude: T,
    /// The phase of that, in turns of a cosine.
    pub phase: T,
}

impl<S: Simd> Mode<f32x8<S>> {
    /// The one in a lane.
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Mode {
        Mode {
            hz: self.hz[lane],
            loss: self.loss[lane],
            damper: self.damper[lane],
            gains: [self.gains[0][lane], self.gains[1][lane]],
            coupling: self.coupling[lane],
            amplitude: self.amplitude[lane],
            phase: self.phase[lane],
        }
    }
}

/// The runs of modes that lie close enough to be heard as one partial that beats.
pub fn partials(modes: &[Mode]) -> impl Iterator<Item = &[Mode]> {
    modes.chunk_by(|a, b| (a.hz - b.hz).abs() < 0.5 + 0.002 * a.hz)
}

/// The mean square of such a partial, left and right together, some time after a blow.
pub fn power(partial: &[Mode], seconds: f32) -> f32 {
    let mut sums = [[0.0; 2]; 2];
    for mode in partial {
        let size = mode.amplitude * math::exp2(-std::f32::consts::LOG2_E * mode.loss * seconds);
        let turns = (mode.hz - partial[0].hz) * seconds + mode.phase;
        let parts = [turns + 0.25, turns].map(|turns| math::flush(size * math::sin_turns(turns)));
        for (sum, gain) in sums.iter_mut().zip(mode.gains) {
            *sum = [sum[0] + gain * parts[0], sum[1] + gain * parts[1]];
        }
    }
    0.5 * sums.as_flattened().iter().map(|part| part * part).sum::<f32>()
}
