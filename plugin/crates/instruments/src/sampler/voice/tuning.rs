//! From a filter's settings to those of a section.

use consort_dsp::filter::{Tuning, prewarp};
use consort_dsp::math;
use consort_formats::bank::FilterKind;

/// The top of a SoundFont's cutoff, 13,500 cents, less a rounding error.
const SOUNDFONT_OPEN_HZ: f32 = 19_900.0;
/// Its bottom, 1,500 cents.
const SOUNDFONT_LOWEST_HZ: f32 = 19.4;
/// A two-pole filter is flat with a peak of this height.
pub const FLAT_DB: f32 = -3.0103;

/// A filter's kind, frequency, resonance and gain.
pub type Setting = (FilterKind, [f32; 3]);

/// Whether a filter does nothing, and can be left out until it does.
#[inline]
pub fn is_open((kind, [hz, resonance, gain_db]): Setting) -> bool {
    match kind {
        FilterKind::SoundFont => hz >= SOUNDFONT_OPEN_HZ && resonance <= 0.0,
        FilterKind::Band | FilterKind::Peak | FilterKind::LowShelf | FilterKind::HighShelf => {
            gain_db == 0.0
        }
        _ => false,
    }
}

/// The blends of a state-variable filter's outputs follow Simper, "Linear Trapezoidal Integrated
/// State Variable Filter" (2013). With a damping of 2 it has two real poles, and a zero cancels one.
pub fn tuning((kind, [hz, resonance, gain_db]): Setting, sample_rate: f32) -> Tuning {
    let cutoff = |hz: f32| (hz / sample_rate).clamp(1e-5, 0.45);
    if kind == FilterKind::SoundFont {
        let damping = math::db_to_gain(-(resonance.clamp(0.0, 96.0) + FLAT_DB));
        let g = prewarp(cutoff(hz.clamp(SOUNDFONT_LOWEST_HZ, SOUNDFONT_OPEN_HZ)));
        // The specification lowers the passband by half of the peak's height.
        return Tuning::new(
            g,
            damping,
            [0.0, 0.0, (damping * std::f32::consts::FRAC_1_SQRT_2).sqrt()],
        );
    }
    let (g, k) = (prewarp(cutoff(hz)), math::db_to_gain(-resonance.clamp(-20.0, 60.0)));
    let a = math::db_to_gain(0.5 * gain_db.clamp(-96.0, 48.0));
    let bell = |k: f32| (g, k / a, [1.0, k / a * (a * a - 1.0), 0.0]);
    let (g, damping, blend) = match kind {
        FilterKind::Lowpass | FilterKind::SoundFont => (g, k, [0.0, 0.0, 1.0]),
        FilterKind::Highpass => (g, k, [1.0, -k, -1.0]),
        FilterKind::Bandpass => (g, k, [0.0, k, 0.0]),
        FilterKind::Notch => (g, k, [1.0, -k, 0.0]),
        FilterKind::OnePoleLowpass => (g, 2.0, [0.0, 1.0, 1.0]),
        FilterKind::OnePoleHighpass => (g, 2.0, [1.0, -1.0, -1.0]),
        FilterKind::OnePoleBandpass => (g, 2.0, [0.0, 1.0, 0.0]),
        FilterKind::OnePoleNotch => (g, 2.0, [1.0, -2.0, 0.0]),
        FilterKind::OnePoleAllpass => (g, 2.0, [-1.0, 2.0, 2.0]),
        FilterKind::LowShelf => (g / a.sqrt(), k, [1.0, k * (a - 1.0), a * a - 1.0]),
        FilterKind::HighShelf => (g * a.sqrt(), k, [a * a, k * (1.0 - a) * a, 1.0 - a * a]),
        FilterKind::Peak => bell(k),
        FilterKind::Band => {
            // Bristow-Johnson's cookbook widens the band by as much as the bilinear transform narrows it.
            let widening = std::f32::consts::TAU * cutoff(hz) / math::sin_turns(cutoff(hz));
            let half = math::exp2(0.5 * (resonance * widening).clamp(0.001, 16.0));
            bell(half - 1.0 / half)
        }
    };
    Tuning::new(g, damping, blend)
}
