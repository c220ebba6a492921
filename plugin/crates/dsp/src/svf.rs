//! A stereo state-variable filter for eight voices side by side, with trapezoidal integrators
//! (Zavalishin, "The Art of VA Filter Design"). Its coefficients ramp on every frame. No setting
//! makes its state grow, and so no blend of two settings does: it is stable under any modulation.

use fearless_simd::{f32x8, prelude::*};

use crate::lanes::{LaneQuantum, Lanes};
use crate::{QUANTUM, Real, math};

/// What a filter lets through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilterMode {
    /// What lies below the cutoff.
    Lowpass,
    /// What lies above the cutoff.
    Highpass,
    /// What lies round the cutoff.
    Bandpass,
    /// All but the cutoff.
    Notch,
}

/// How steeply a filter falls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilterSlope {
    /// 12 dB an octave: one stage.
    Db12,
    /// 24 dB an octave: two stages.
    Db24,
}

/// The damping of a second-order Butterworth filter, and of a fourth-order one's two stages.
const FLAT_12: f32 = std::f32::consts::SQRT_2;
const FLAT_24: [f32; 2] = [1.847759, 0.76536685];
/// Full resonance divides the last stage's damping by two to this power.
const RESONANCE_OCTAVES: f32 = 5.0;
/// In cycles a frame: the tangent that tunes the filter has its pole at a half.
const MAX_CUTOFF: f32 = 0.49;

/// The filters of eight voices.
#[derive(Clone, Debug, Default)]
pub struct SvfBank {
    /// By stage, as they stood at the end of the last quantum.
    coefficients: [[Lanes; 4]; 2],
    /// By stage and channel: the band and low integrators.
    integrators: [[[Lanes; 2]; 2]; 2],
    /// 1 for the lanes that have coefficients to ramp from.
    running: Lanes,
}

impl SvfBank {
    /// Readies one lane for a new voice.
    pub fn clear(&mut self, lane: usize) {
        self.running.0[lane] = 0.0;
        for integrator in self.integrators.as_flattened_mut().as_flattened_mut() {
            integrator.0[lane] = 0.0;
        }
    }

    /// The gain that offsets part of what a resonant peak adds or takes, so that turning up the
    /// resonance changes the colour more than the loudness.
    #[inline(always)]
    pub fn resonance_trim<T: Real>(mode: FilterMode, resonance: T) -> T {
        let share = match mode {
            FilterMode::Lowpass | FilterMode::Highpass => -0.25,
            FilterMode::Bandpass => 0.5,
            FilterMode::Notch => 0.0,
        };
        math::exp2(resonance * (share * RESONANCE_OCTAVES))
    }

    /// Filters both channels in place. `cutoff` is in cycles a frame, `resonance` from 0 to 1.
    #[inline(always)]
    pub fn process<S: Simd>(
        &mut self,
        (mode, slope): (FilterMode, FilterSlope),
        cutoff: f32x8<S>,
        resonance: f32x8<S>,
        channels: &mut [LaneQuantum; 2],
    ) {
        let g = math::tan_turns(cutoff.within(1e-5, MAX_CUTOFF) * 0.5);
        let narrowing = math::exp2(resonance * -RESONANCE_OCTAVES);
        match slope {
            FilterSlope::Db12 => {
                let mut stages = [self.stage(0, g, narrowing * FLAT_12)];
                self.run(mode, &mut stages, channels);
            }
            FilterSlope::Db24 => {
                let first = self.stage(0, g, g.filled(FLAT_24[0]));
                let mut stages = [first, self.stage(1, g, narrowing * FLAT_24[1])];
                self.run(mode, &mut stages, channels);
            }
        }
        self.running.0.fill(1.0);
    }

    #[inline(always)]
    fn stage<S: Simd>(&mut self, index: usize, g: f32x8<S>, damping: f32x8<S>) -> Stage<S> {
        let simd = g.simd;
        let loss = g * (g + damping);
        let scale = g.filled(1.0) / (loss + 1.0);
        let targets = [loss * scale, g * scale, g * g * scale, damping];
        let running = self.running.load(simd).simd_gt(0.0);
        let mut stage = Stage { now: targets, step: targets, integrators: [[g; 2]; 2] };
        for (at, kept) in self.coefficients[index].iter_mut().enumerate() {
            stage.now[at] = running.select(kept.load(simd), targets[at]);
            stage.step[at] = (targets[at] - stage.now[at]) * (1.0 / QUANTUM as f32);
            kept.store(targets[at]);
        }
        let kept = self.integrators[index].as_flattened();
        for (integrator, kept) in stage.integrators.as_flattened_mut().iter_mut().zip(kept) {
            *integrator = kept.load(simd);
        }
        stage
    }

    #[inline(always)]
    fn run<S: Simd, const STAGES: usize>(
        &mut self,
        mode: FilterMode,
        stages: &mut [Stage<S>; STAGES],
        channels: &mut [LaneQuantum; 2],
    ) {
        // Each arm is a loop of its own, with only the arithmetic that its mode needs.
        match mode {
            FilterMode::Lowpass => filter(FilterMode::Lowpass, stages, channels),
            FilterMode::Highpass => filter(FilterMode::Highpass, stages, channels),
            FilterMode::Bandpass => filter(FilterMode::Bandpass, stages, channels),
            FilterMode::Notch => filter(FilterMode::Notch, stages, channels),
        }
        for (stage, kept) in stages.iter().zip(&mut self.integrators) {
            let integrators = stage.integrators.as_flattened();
            for (integrator, kept) in integrators.iter().zip(kept.as_flattened_mut()) {
                kept.store(math::flush(*integrator));
            }
        }
    }
}

struct Stage<S: Simd> {
    now: [f32x8<S>; 4],
    step: [f32x8<S>; 4],
    integrators: [[f32x8<S>; 2]; 2],
}

#[inline(always)]
fn filter<S: Simd, const STAGES: usize>(
    mode: FilterMode,
    stages: &mut [Stage<S>; STAGES],
    [left, right]: &mut [LaneQuantum; 2],
) {
    let simd = stages[0].now[0].simd;
    for (left, right) in left.iter_mut().zip(right) {
        let mut signals = [left.load(simd), right.load(simd)];
        for stage in stages.iter_mut() {
            for (now, step) in stage.now.iter_mut().zip(stage.step) {
                *now += step;
            }
            let [leak, to_band, to_low, damping] = stage.now;
            for (signal, [band_sum, low_sum]) in signals.iter_mut().zip(&mut stage.integrators) {
                // Working with the integrators' rises keeps low cutoffs precise in `f32`.
                let error = *signal - *low_sum;
                let band_rise = to_band * error - leak * *band_sum;
                let low_rise = to_band * *band_sum + to_low * error;
                let (band, low) = (*band_sum + band_rise, *low_sum + low_rise);
                (*band_sum, *low_sum) = (band + band_rise, low + low_rise);
                *signal = match mode {
                    FilterMode::Lowpass => low,
                    FilterMode::Highpass => *signal - damping * band - low,
                    FilterMode::Bandpass => damping * band,
                    FilterMode::Notch => *signal - damping * band,
                };
            }
        }
        left.store(signals[0]);
        right.store(signals[1]);
    }
}
