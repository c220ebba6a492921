//! Reading a delay line at a time that may jump, and taming what comes back.

use consort_dsp::simd::Simd;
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

/// A stereo low cut and high cut of 6 dB an octave, which can only lose energy.
#[derive(Default)]
pub struct Tone {
    /// For left and right: a lowpass at the low cut, and one at the high cut.
    lowpasses: [[f32; 2]; 2],
    rates: [Last; 2],
}

impl Tone {
    /// The cuts are in cycles a frame, low and high. The band is the two lowpasses' difference.
    #[inline(always)]
    pub fn process<S: Simd>(&mut self, simd: S, cuts: [f32; 2], [left, right]: &mut Stereo) {
        let (mut rates, mut kept) = ([Quantum::SILENT; 2], [Quantum::SILENT; 2]);
        for cut in 0..2 {
            let ramp = self.rates[cut].ramp(simd, math::one_pole(cuts[cut]));
            rates[cut].store(ramp);
            kept[cut].store(ramp * -1.0 + 1.0);
        }
        let mut lowpasses = self.lowpasses;
        for frame in 0..QUANTUM {
            for (sample, lowpasses) in
                [&mut left[frame], &mut right[frame]].into_iter().zip(&mut lowpasses)
            {
                for cut in 0..2 {
                    lowpasses[cut] =
                        lowpasses[cut] * kept[cut][frame] + *sample * rates[cut][frame];
                }
                *sample = lowpasses[1] - lowpasses[0];
            }
        }
        self.lowpasses = lowpasses.map(|side| side.map(math::flush));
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
