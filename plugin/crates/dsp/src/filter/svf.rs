//! The state-variable filter with trapezoidal integrators (Zavalishin, "The Art of VA Filter
//! Design"). No setting makes its state grow, and so no blend of two settings does.

use fearless_simd::{f32x8, prelude::*};

use super::{FilterSlope, prewarp};
use crate::lanes::{LaneQuantum, Lanes, Ramp};
use crate::{QUANTUM, Real, math};

/// The damping of a second-order Butterworth filter, and of a fourth-order one's two stages.
const FLAT_12: f32 = std::f32::consts::SQRT_2;
const FLAT_24: [f32; 2] = [1.847759, 0.76536685];
/// Full resonance divides the last stage's damping by two to this power.
const RESONANCE_OCTAVES: f32 = 5.0;

/// What a state-variable filter lets through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Response {
    /// What lies below the cutoff.
    Lowpass,
    /// What lies above the cutoff.
    Highpass,
    /// What lies round the cutoff.
    Bandpass,
    /// All but the cutoff.
    Notch,
}

/// The state of one second-order stage: its band and its low integrator.
#[derive(Clone, Copy, Debug, Default)]
pub struct Integrators<T>(pub [T; 2]);

impl<T: Real> Integrators<T> {
    /// The coefficients for a [`prewarp`]ed cutoff and a damping, which is one over Q.
    #[inline(always)]
    pub fn coefficients(g: T, damping: T) -> [T; 3] {
        let loss = g * (g + damping);
        let scale = g.filled(1.0) / (loss + 1.0);
        [loss * scale, g * scale, g * g * scale]
    }

    /// Takes one sample, and returns the bandpass and the lowpass.
    #[inline(always)]
    pub fn tick(&mut self, input: T, [leak, to_band, to_low]: [T; 3]) -> [T; 2] {
        let [band_sum, low_sum] = self.0;
        // Working with the integrators' rises keeps low cutoffs precise in `f32`.
        let error = input - low_sum;
        let band_rise = to_band * error - leak * band_sum;
        let low_rise = to_band * band_sum + to_low * error;
        let (band, low) = (band_sum + band_rise, low_sum + low_rise);
        self.0 = [band + band_rise, low + low_rise];
        [band, low]
    }
}

#[inline(always)]
fn trim<T: Real>(response: Response, narrowing: T) -> T {
    match response {
        Response::Lowpass | Response::Highpass => narrowing.root().root(),
        Response::Bandpass => narrowing.filled(1.0) / narrowing.root(),
        Response::Notch => narrowing.filled(1.0),
    }
}

/// The analogue prototype's gain at `ratio` times the cutoff.
pub fn gain_at(response: Response, slope: FilterSlope, resonance: f32, ratio: f32) -> f32 {
    let narrowing = math::exp2(resonance * -RESONANCE_OCTAVES);
    let stage = |damping: f32| {
        let (real, imaginary) = (1.0 - ratio * ratio, damping * ratio);
        let passed = match response {
            Response::Lowpass => 1.0,
            Response::Highpass => ratio * ratio,
            Response::Bandpass => imaginary,
            Response::Notch => real.abs(),
        };
        passed / libm::hypotf(real, imaginary)
    };
    trim(response, narrowing)
        * match slope {
            FilterSlope::Db12 => stage(narrowing * FLAT_12),
            FilterSlope::Db24 => stage(FLAT_24[0]) * stage(narrowing * FLAT_24[1]),
        }
}

#[derive(Clone, Debug, Default)]
pub struct Svf {
    /// By stage: the three coefficients and the damping.
    coefficients: [[Ramp; 4]; 2],
    /// By stage and channel.
    integrators: [[[Lanes; 2]; 2]; 2],
}

struct Stage<S: Simd> {
    now: [f32x8<S>; 4],
    step: [f32x8<S>; 4],
    integrators: [Integrators<f32x8<S>>; 2],
}

impl Svf {
    pub fn clear(&mut self, lane: usize) {
        self.coefficients.as_flattened_mut().iter_mut().for_each(|ramp| ramp.clear(lane));
        self.integrators
            .as_flattened_mut()
            .as_flattened_mut()
            .iter_mut()
            .for_each(|sum| sum[lane] = 0.0);
    }

    #[inline(always)]
    pub fn process<S: Simd, const CHANNELS: usize>(
        &mut self,
        response: Response,
        slope: FilterSlope,
        cutoff: f32x8<S>,
        resonance: f32x8<S>,
        channels: &mut [LaneQuantum; CHANNELS],
    ) -> f32x8<S> {
        let g = prewarp(cutoff);
        let narrowing = math::exp2(resonance * -RESONANCE_OCTAVES);
        match slope {
            FilterSlope::Db12 => {
                let stages = [self.stage(0, g, narrowing * FLAT_12)];
                self.run(response, stages, channels);
            }
            FilterSlope::Db24 => {
                let first = self.stage(0, g, g.filled(FLAT_24[0]));
                let stages = [first, self.stage(1, g, narrowing * FLAT_24[1])];
                self.run(response, stages, channels);
            }
        }
        trim(response, narrowing)
    }

    #[inline(always)]
    fn stage<S: Simd>(&mut self, index: usize, g: f32x8<S>, damping: f32x8<S>) -> Stage<S> {
        let [leak, to_band, to_low] = Integrators::coefficients(g, damping);
        let mut stage = Stage { now: [g; 4], step: [g; 4], integrators: [Integrators([g; 2]); 2] };
        for (at, target) in [leak, to_band, to_low, damping].into_iter().enumerate() {
            (stage.now[at], stage.step[at]) = self.coefficients[index][at].line(target, QUANTUM);
        }
        for (integrators, [band, low]) in stage.integrators.iter_mut().zip(&self.integrators[index])
        {
            integrators.0 = [band.load(g.simd), low.load(g.simd)];
        }
        stage
    }

    #[inline(always)]
    fn run<S: Simd, const STAGES: usize, const CHANNELS: usize>(
        &mut self,
        response: Response,
        mut stages: [Stage<S>; STAGES],
        channels: &mut [LaneQuantum; CHANNELS],
    ) {
        // Each arm is a loop of its own, with only the arithmetic that its response needs.
        match response {
            Response::Lowpass => filter(Response::Lowpass, &mut stages, channels),
            Response::Highpass => filter(Response::Highpass, &mut stages, channels),
            Response::Bandpass => filter(Response::Bandpass, &mut stages, channels),
            Response::Notch => filter(Response::Notch, &mut stages, channels),
        }
        for (stage, kept) in stages.iter().zip(&mut self.integrators) {
            for (Integrators([band, low]), kept) in stage.integrators.iter().zip(kept) {
                *kept = [Lanes::of(math::flush(*band)), Lanes::of(math::flush(*low))];
            }
        }
    }
}

#[inline(always)]
fn filter<S: Simd, const STAGES: usize, const CHANNELS: usize>(
    response: Response,
    stages: &mut [Stage<S>; STAGES],
    channels: &mut [LaneQuantum; CHANNELS],
) {
    let simd = stages[0].now[0].simd;
    for frame in 0..QUANTUM {
        for stage in stages.iter_mut() {
            for (now, step) in stage.now.iter_mut().zip(stage.step) {
                *now += step;
            }
        }
        for (channel, samples) in channels.iter_mut().enumerate() {
            let mut signal = samples[frame].load(simd);
            for stage in stages.iter_mut() {
                let [leak, to_band, to_low, damping] = stage.now;
                let [band, low] = stage.integrators[channel].tick(signal, [leak, to_band, to_low]);
                signal = match response {
                    Response::Lowpass => low,
                    Response::Highpass => signal - damping * band - low,
                    Response::Bandpass => damping * band,
                    Response::Notch => signal - damping * band,
                };
            }
            samples[frame].store(signal);
        }
    }
}
