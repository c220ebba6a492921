//! A ladder of four trapezoidal one-poles, with its feedback solved without delay (Zavalishin), so
//! that it sings exactly at its cutoff.
//!
//! A transistor ladder's feedback gives way as the signal grows. Here it gives way with the
//! signal's mean square rather than with each sample. That bounds the resonance in the same way,
//! and neither aliases nor pulls the pitch.

use fearless_simd::{f32x8, prelude::*};

use super::{FilterSlope, prewarp};
use crate::lanes::{LaneQuantum, Lanes, Ramp};
use crate::{QUANTUM, Real, math};

/// It sings from a feedback of 4, which is a resonance of about 91%.
const MAX_FEEDBACK: f32 = 4.4;
/// With this much, it sings at about the level of one oscillator.
const GIVE: f32 = 0.8;
/// What a new voice starts with, since nothing here has the noise that starts a real ladder.
const NUDGE: f32 = 0.2;

#[derive(Clone, Debug, Default)]
pub struct Ladder {
    gain: Ramp,
    feedback: Ramp,
    /// By channel: the four poles, and the output's mean square.
    state: [[Lanes; 5]; 2],
    nudged: Lanes,
}

impl Ladder {
    pub fn clear(&mut self, lane: usize) {
        self.gain.clear(lane);
        self.feedback.clear(lane);
        self.state.as_flattened_mut().iter_mut().for_each(|state| state[lane] = 0.0);
        self.nudged[lane] = 0.0;
    }

    #[inline(always)]
    pub fn process<S: Simd, const CHANNELS: usize>(
        &mut self,
        slope: FilterSlope,
        cutoff: f32x8<S>,
        resonance: f32x8<S>,
        channels: &mut [LaneQuantum; CHANNELS],
    ) -> f32x8<S> {
        let (simd, g) = (cutoff.simd, prewarp(cutoff));
        let (mut gain, gain_step) = self.gain.line(g / (g + 1.0), QUANTUM);
        let target = resonance * MAX_FEEDBACK;
        let (mut feedback, feedback_step) = self.feedback.line(target, QUANTUM);

        // A note that sings from its start is nudged in full. Later, a click would be heard.
        let nudged = self.nudged.load(simd);
        let nudge = target.simd_gt(4.0).select(nudged * (1e-6 - NUDGE) + NUDGE, g.filled(0.0));
        self.nudged = Lanes::splat(1.0);
        let mut state = [[g; 5]; CHANNELS];
        for (state, kept) in state.iter_mut().zip(&self.state) {
            for (value, kept) in state.iter_mut().zip(kept) {
                *value = kept.load(simd);
            }
            // Only a silent ladder needs it, and one that sings stays a pure tone.
            state[0] += state[4].simd_lt(1e-6).select(nudge, g.filled(0.0));
        }

        for frame in 0..QUANTUM {
            (gain, feedback) = (gain + gain_step, feedback + feedback_step);
            let (hold, gain2) = (g.filled(1.0) - gain, gain * gain);
            for (samples, [a, b, c, d, power]) in channels.iter_mut().zip(&mut state) {
                // The output is gain⁴ times the ladder's input, plus this.
                let past = hold * ((*a * gain + *b) * gain2 + (*c * gain + *d));
                let give = *power * GIVE + 1.0;
                let input = (samples[frame].load(simd) * give - feedback * past)
                    / (give + feedback * (gain2 * gain2));
                let second = pole(b, pole(a, input, gain), gain);
                let fourth = pole(d, pole(c, second, gain), gain);
                *power += (fourth * fourth - *power) * (gain * 0.05);
                samples[frame].store(if slope == FilterSlope::Db12 { second } else { fourth });
            }
        }
        for (state, kept) in state.iter().zip(&mut self.state) {
            for (value, kept) in state.iter().zip(kept) {
                kept.store(math::flush(*value));
            }
        }
        trim(target)
    }
}

/// Feedback thins a ladder's bass by 1 + feedback. This gives back half of those decibels.
#[inline(always)]
fn trim<T: Real>(feedback: T) -> T {
    (feedback + 1.0).root()
}

/// The analogue prototype's gain at `ratio` times the cutoff.
pub fn gain_at(slope: FilterSlope, resonance: f32, ratio: f32) -> f32 {
    let feedback = resonance * MAX_FEEDBACK;
    // Two poles divide by this complex number, and four by its square.
    let (real, imaginary) = (1.0 - ratio * ratio, 2.0 * ratio);
    // Once it sings, the feedback has given way to 4.
    let looped = real * real - imaginary * imaginary + feedback.min(4.0);
    let early_tap = if slope == FilterSlope::Db12 { libm::hypotf(real, imaginary) } else { 1.0 };
    trim(feedback) * early_tap / libm::hypotf(looped, 2.0 * real * imaginary)
}

#[inline(always)]
fn pole<T: Real>(sum: &mut T, input: T, gain: T) -> T {
    let rise = (input - *sum) * gain;
    let output = *sum + rise;
    *sum = output + rise;
    output
}
