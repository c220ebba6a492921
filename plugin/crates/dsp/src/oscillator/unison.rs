//! Where the voices of a unison stack sit in pitch and between the speakers.

use crate::Real;

/// The most voices that one oscillator stacks.
pub const MAX_UNISON: usize = 16;

/// The layout of a unison stack. Lanes past its count have no gain.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub struct Unison {
    /// Each voice's share of the detune, from −1 to 1.
    pub(super) spread: [f32; MAX_UNISON],
    /// Each voice's gain in the mid and in the side channel.
    pub(super) gains: [[f32; MAX_UNISON]; 2],
    pub(super) count: usize,
    side_power: f32,
}

impl Unison {
    /// A stack of `count` voices, as loud together as one alone.
    pub fn new(count: usize) -> Self {
        let count = count.clamp(1, MAX_UNISON);
        let (mut spread, mut gains) = ([0.0; MAX_UNISON], [[0.0; MAX_UNISON]; 2]);
        let gain = 1.0 / (count as f32).sqrt();
        for voice in 0..count {
            let place = (2.0 * voice as f32 - (count - 1) as f32) / (count - 1).max(1) as f32;
            // Even spacing would make all neighbours beat at one rate, like a flanger.
            spread[voice] = place * (0.6 + 0.4 * place.abs());
            // Every other pair swaps sides, so that neither speaker sounds sharp or flat.
            let swapped = voice.min(count - 1 - voice) % 2 == 1;
            gains[0][voice] = gain;
            gains[1][voice] = gain * if swapped { -place } else { place };
        }
        Self { spread, gains, count, side_power: gains[1].iter().map(|gain| gain * gain).sum() }
    }

    /// Whether the stack has a side channel.
    #[inline(always)]
    pub fn is_stereo(&self) -> bool {
        self.count > 1
    }

    /// Gains for mid and side that keep the loudness at any `width` from 0 to 1.
    #[inline(always)]
    pub fn width_gains<T: Real>(&self, width: T) -> [T; 2] {
        let mid = width.filled(1.0) / (width * width * self.side_power + 1.0).root();
        [mid, mid * width]
    }
}
