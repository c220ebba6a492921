//! A hollow wooden body: a few strong low modes, and many weak ones above them.

use std::f32::consts::PI;

use consort_dsp::modal::Mode;
use consort_dsp::{Random, Real, math};

use super::PluckKnobs;
use crate::strings::formulas::{gains_at, lowpass};
use crate::strings::{Knock, Noise};

pub const MODES: usize = 96;
/// A guitar's air resonance, top and back, and first cross and long dipoles, at usual
/// values: the frequency, the Q, and the gain at the peak.
const LOW_MODES: [[f32; 3]; 6] = [
    [101.0, 18.0, 1.5],
    [197.0, 22.0, 1.6],
    [243.0, 26.0, -0.6],
    [312.0, 30.0, 0.5],
    [405.0, 30.0, 1.1],
    [491.0, 34.0, -0.7],
];
/// The others begin here, and each lies so much above the last.
const HIGH_MODES: [f32; 2] = [545.0, 1.029];
const HIGH_Q: f32 = 45.0;
/// The least loss of any mode, in nepers a second.
pub const LEAST_LOSS: f32 = 0.5 * PI * LOW_MODES[0][0] / LOW_MODES[0][1];

pub fn modes(knobs: &PluckKnobs, mut push: impl FnMut(Mode)) {
    let (scale, mut quirks, mut centre_hz) =
        (math::exp2(-knobs.size), Random::new(0), HIGH_MODES[0]);
    for index in 0..MODES {
        let [hz, q, gain] = LOW_MODES.get(index).copied().unwrap_or_else(|| {
            centre_hz *= HIGH_MODES[1];
            [centre_hz * (1.0 + 0.012 * quirks.bipolar()), HIGH_Q, 1.1 * quirks.bipolar()]
        });
        let turns = 0.125 + 0.2 * quirks.bipolar() * hz / (hz + 600.0);
        let loss = PI * scale * hz / q;
        push(Mode {
            hz: scale * hz,
            loss,
            gains: gains_at(turns),
            coupling: knobs.body * gain * loss,
            amplitude: 1.0,
            phase: -0.25,
            ..Mode::default()
        });
    }
}

pub fn noise<T: Real>(knobs: &PluckKnobs, noise: Noise) -> Option<Knock<impl Fn(T) -> T>> {
    let (stroke, share) = match noise {
        Noise::Stroke(stroke) => (stroke, 0.12),
        Noise::Release { stroke, is_damped: true } => (stroke, 0.012),
        _ => return None,
    };
    let (amplitude, corner_hz) = knobs.pick(stroke);
    let amplitude = amplitude * share * knobs.noise * knobs.noise * 2.0;
    (amplitude > 0.0).then_some(Knock::new(
        amplitude,
        #[inline(always)]
        move |hz: T| lowpass(hz, corner_hz) * amplitude,
    ))
}
