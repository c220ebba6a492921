//! Reading a delay line at a time that may jump, and taming what comes back.

use consort_dsp::simd::{f32x4, prelude::*};
use consort_dsp::{DelayLine, Frames, QUANTUM, Quantum, math};

use crate::Stereo;

const CROSSFADE_S: f32 = 0.04;

/// Where a line is read. It crossfades to a new time, where sliding would bend the pitch.
pub struct Tap {
    /// The old and the new delay, in frames. `None` before the first quantum.
    delays: Option<[usize; 2]>,
    /// The new one's share at both ends of this quantum.
    shares: [f32; 2],
    step: f32,
}

impl Tap {
    pub fn new(sample_rate: f32) -> Self {
        Self { delays: None, shares: [1.0; 2], step: QUANTUM as f32 / (CROSSFADE_S * sample_rate) }
    }

    pub fn clear(&mut self) {
        (self.delays, self.shares) = (None, [1.0; 2]);
    }

    /// Moves on by one quantum. A crossfade ends before the next begins.
    #[inline(always)]
    pub fn follow(&mut self, wanted: usize) {
        let (delays, mut share) = (self.delays.get_or_insert([wanted; 2]), self.shares[1]);
        if share == 1.0 && delays[1] != wanted {
            (*delays, share) = ([delays[1], wanted], 0.0);
        }
        self.shares = [share, (share + self.step).min(1.0)];
    }

    #[inline(always)]
    pub fn read<S: Simd>(&self, simd: S, line: &DelayLine) -> Frames<S> {
        let [old, new] = self.delays.unwrap_or([QUANTUM; 2]);
        let new = line.read(simd, new);
        if self.shares[0] == 1.0 {
            return new;
        }
        let old = line.read(simd, old);
        old + (new - old) * math::ease(Frames::ramp(simd, self.shares[0], self.shares[1]))
    }
}

/// A stereo low cut and high cut of 6 dB an octave. The middle of their band passes whole, and
/// nothing gains.
#[derive(Default)]
pub struct Tone {
    /// A lowpass at the low cut and one at the high cut, with left and right in their first lanes.
    lowpasses: [[f32; 4]; 2],
    /// The rates of the two, and the gain into the second.
    factors: [Last; 3],
}

impl Tone {
    /// The cuts are in cycles a frame, low and high.
    #[inline(always)]
    pub fn process<S: Simd>(&mut self, simd: S, cuts: [f32; 2], [left, right]: &mut Stereo) {
        let [low, high] = cuts.map(math::one_pole);
        // This undoes the greatest gain that the two have in series.
        let gain = (high * (1.0 - low).sqrt() + low * (1.0 - high).sqrt()) / (1.0 - low);
        let mut ramps = [Quantum::SILENT; 4];
        let low = self.factors[0].ramp(simd, low);
        ramps[0].store(low);
        ramps[1].store(low * -1.0 + 1.0);
        ramps[2].store(self.factors[1].ramp(simd, 1.0 - high));
        ramps[3].store(self.factors[2].ramp(simd, gain));
        let [low_rates, low_kept, high_kept, gains] = ramps;
        let (mut low, mut high) = (
            f32x4::load_array(simd, self.lowpasses[0]),
            f32x4::load_array(simd, self.lowpasses[1]),
        );
        for frame in 0..QUANTUM {
            let sample = f32x4::load_array(simd, [left[frame], right[frame], 0.0, 0.0]);
            low = low * low_kept[frame] + sample * low_rates[frame];
            high = high * high_kept[frame] + (sample - low) * gains[frame];
            (left[frame], right[frame]) = (high[0], high[1]);
        }
        self.lowpasses = [math::flush(low).to_array(), math::flush(high).to_array()];
    }
}

/// The last value of a control, for a ramp to leave from.
#[derive(Clone, Copy, Default)]
pub struct Last(Option<f32>);

impl Last {
    /// Where it stood, and `now`.
    #[inline(always)]
    pub fn ends(&mut self, now: f32) -> [f32; 2] {
        [self.0.replace(now).unwrap_or(now), now]
    }

    #[inline(always)]
    pub fn ramp<S: Simd>(&mut self, simd: S, now: f32) -> Frames<S> {
        Frames::ramp(simd, self.ends(now)[0], now)
    }
}
