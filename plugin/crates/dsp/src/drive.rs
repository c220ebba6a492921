//! Saturation without audible aliasing.
//!
//! The curve is x / √(1 + x²), run at four times the sample rate and averaged over each step
//! (antiderivative anti-aliasing: Parker, Zavalishin and Le Bivic, 2016). For this curve the average
//! is (x₀ + x₁) / (√(1 + x₀²) + √(1 + x₁²)), which needs no special case where x₀ meets x₁.

use fearless_simd::{f32x4, f32x8, f32x16, prelude::*};

use crate::lanes::{LaneQuantum, Lanes, Ramp};
use crate::oversample::{OVERSAMPLING, Stages};
use crate::{Frames, QUANTUM, Quantum, Real, SimdLevel, math, vectorize};

const FAST_FRAMES: usize = OVERSAMPLING * QUANTUM;

/// The gain on small signals that leaves one of about `level` as loud as it was. It is ramped as
/// one: ramps of the gains before and after the curve would bulge in each quantum.
#[inline(always)]
fn makeup<T: Real>(gain: T, level: f32) -> T {
    (gain * gain * (level * level) + 1.0).root()
}

/// Saturates one channel of eight voices.
#[derive(Clone, Debug, Default)]
pub struct VoiceDrive {
    up: Stages,
    down: Stages,
    gain: Ramp,
    makeup: Ramp,
    last: Lanes,
}

impl VoiceDrive {
    /// Readies one lane for a new voice.
    pub fn clear(&mut self, lane: usize) {
        self.up.clear(lane);
        self.down.clear(lane);
        self.gain.clear(lane);
        self.makeup.clear(lane);
        self.last[lane] = 0.0;
    }

    /// Treats a quantum in place. `amount` runs from 0, which is clean, to 1.
    pub fn process(
        &mut self,
        level: SimdLevel,
        sample_rate: f32,
        amount: Lanes,
        signal: &mut LaneQuantum,
    ) {
        vectorize!(level, simd => self.run(sample_rate, amount.load(simd), signal));
    }

    #[inline(always)]
    fn run<S: Simd>(&mut self, sample_rate: f32, amount: f32x8<S>, signal: &mut LaneQuantum) {
        let simd = amount.simd;
        let target = amount * amount * 6.0 + amount * 2.0;
        let (mut gain, gain_step) = self.gain.line(target, QUANTUM);
        let (mut out_gain, out_step) = self.makeup.line(makeup(target, 0.6), QUANTUM);
        let mut fast = [Lanes::default(); FAST_FRAMES];
        let mut last = self.last.load(simd);
        let mut last_root = (last * gain * (last * gain) + 1.0).sqrt();
        self.up.up(
            simd,
            #[inline(always)]
            |frame| signal[frame].load(simd).combine(signal[frame].load(simd)),
            #[inline(always)]
            |frame, pairs: [f32x16<S>; 2]| {
                let ((a, b), (c, d)) = (pairs[0].split(), pairs[1].split());
                (gain, out_gain) = (gain + gain_step, out_gain + out_step);
                for (out, sample) in fast[OVERSAMPLING * frame..].iter_mut().zip([a, b, c, d]) {
                    let root = (sample * gain * (sample * gain) + 1.0).sqrt();
                    out.store((sample + last) / (root + last_root) * out_gain);
                    (last, last_root) = (sample, root);
                }
            },
        );
        self.last.store(math::flush(last));
        self.down.down(
            simd,
            sample_rate,
            #[inline(always)]
            |pair| fast[2 * pair].load(simd).combine(fast[2 * pair + 1].load(simd)),
            #[inline(always)]
            |frame, sample: f32x16<S>| signal[frame].store(sample.split().0),
        );
    }
}

/// Saturates a stereo signal. The filters run with left and right as lanes, and the curve across
/// samples.
#[derive(Clone, Debug, Default)]
pub struct StereoDrive {
    up: Stages,
    down: Stages,
    last: Lanes,
}

impl StereoDrive {
    /// What [`process`](Self::process) makes of a sample that stands still, for a picture.
    pub fn curve(sample: f32, (gain, mix, level): (f32, f32, f32)) -> f32 {
        let root = (sample * gain * (sample * gain) + 1.0).sqrt();
        sample * (mix * makeup(gain, level) / root + (1.0 - mix))
    }

    /// Treats a quantum in place. `gains`, which drive the curve, and `mixes`, the saturated share,
    /// are those at the quantum's start and end. A signal of about `level` keeps its loudness.
    #[inline(always)]
    pub fn process<S: Simd>(
        &mut self,
        simd: S,
        sample_rate: f32,
        (gains, mixes, level): ([f32; 2], [f32; 2], f32),
        [left, right]: &mut [Quantum; 2],
    ) {
        let mut fast = [Lanes::default(); QUANTUM];
        self.up.up(
            simd,
            #[inline(always)]
            |frame| f32x4::load_array(simd, [left[frame], right[frame], left[frame], right[frame]]),
            #[inline(always)]
            |frame, [earlier, later]: [f32x4<S>; 2]| fast[frame].store(earlier.combine(later)),
        );

        // A frame's four stereo samples fill a vector, so the one before each is two lanes down.
        let wets = [0, 1].map(|end| mixes[end] * makeup(gains[end], level));
        let mut ramps = [Quantum::SILENT; 3];
        for (ramp, [from, to]) in
            ramps.iter_mut().zip([gains, wets, mixes.map(|mix| 0.5 * (1.0 - mix))])
        {
            ramp.store(Frames::ramp(simd, from, to));
        }
        let mut last = self.last.load(simd);
        let mut last_roots = ((last * gains[0]) * (last * gains[0]) + 1.0).sqrt();
        for (frame, samples) in fast.iter_mut().enumerate() {
            let now = samples.load(simd);
            let roots = ((now * ramps[0][frame]) * (now * ramps[0][frame]) + 1.0).sqrt();
            // The dry share is averaged as the wet is, so that the two stay in phase.
            let gain = now.filled(ramps[1][frame]) / (roots + last_roots.slide::<6>(roots))
                + ramps[2][frame];
            samples.store((now + last.slide::<6>(now)) * gain);
            (last, last_roots) = (now, roots);
        }
        self.last.store(math::flush(last));

        self.down.down(
            simd,
            sample_rate,
            #[inline(always)]
            |pair| f32x4::from_slice(simd, &fast[pair / 2].0[4 * (pair % 2)..][..4]),
            #[inline(always)]
            |frame, sample: f32x4<S>| (left[frame], right[frame]) = (sample[0], sample[1]),
        );
    }
}
