//! A plucked string on a wooden body. Its partials are modes in hertz and seconds, so its pitch and
//! its decay don't depend on the sample rate.

mod body;
mod knobs;

use consort_core::instrument::Variation::{self, Ratio, Travel};
use consort_dsp::modal::Mode;
use consort_dsp::{Real, SimdLevel, math};

pub use self::knobs::PluckKnobs;
use crate::strings::formulas::{CENTS_A_NEPER, lowpass, quirks_of, stiff_hz};
use crate::strings::{Contact, Knock, Manner, Noise, Strings, Stroke, Voicing};

/// The plucked string.
pub type Pluck = Strings<PluckKnobs>;

const MAX_PARTIALS: usize = 192;
/// So many of them also move along the top.
const ALONG_PARTIALS: usize = 32;
/// That motion's share of the amplitude, and of the loss to the bridge.
const ALONG: [f32; 2] = [0.25, 0.6];
const HIGHEST_HZ: f32 = 18_000.0;
/// The amplitude of the hardest pluck.
const LOUDEST: f32 = 0.22;
/// 60 dB.
const NEPERS: f32 = 6.907_755;

impl PluckKnobs {
    /// How far a stroke pulls the string, and the frequency above which the pick rounds its kink.
    fn pick(&self, stroke: Stroke) -> (f32, f32) {
        let force = 1.0 + self.velocity * (stroke.velocity - 1.0);
        let octaves = 5.5 * self.hardness + 2.0 * (force - 1.0) - stroke.soft;
        let corner_hz = 500.0 * math::exp2(octaves + (stroke.pitch - 60.0) / 36.0);
        (LOUDEST * force * force, corner_hz)
    }
}

crate::routes::dials!(PluckKnobs);

impl Voicing for PluckKnobs {
    const KEY: &'static str = "pluck";
    const NAME: &'static str = "Pluck";
    const VARIATIONS: &'static [(&'static str, Variation)] = &[
        ("position", Travel(0.3)),
        ("hardness", Travel(0.3)),
        ("noise", Ratio(1.0)),
        ("decay", Ratio(1.0)),
        ("damping", Travel(0.2)),
        ("size", Travel(0.2)),
    ];
    const COURSE_MODES: usize = MAX_PARTIALS + ALONG_PARTIALS;
    const BODY_MODES: usize = body::MODES;

    fn tail_s(&self) -> f32 {
        2.0 * (self.release_s + NEPERS / body::LEAST_LOSS)
    }

    fn manner(&self) -> Manner {
        Manner {
            haste: 1.0,
            grip: 1.0 / self.release_s,
            width: self.width,
            sympathy: 0.0,
            vibrato: self.vibrato,
        }
    }

    fn build(&self) -> [f32; 2] {
        [self.body, self.size]
    }

    fn course(&self, _: SimdLevel, stroke: Stroke, mut push: impl FnMut(Mode)) -> Contact {
        let (first_hz, (amplitude, corner_hz)) = (math::key_to_hz(stroke.pitch), self.pick(stroke));
        let octaves = ((stroke.pitch - 60.0) / 12.0).within(-4.0, 5.0);
        let first_loss = NEPERS / self.decay_s * math::exp2(0.45 * octaves);
        // Air and the string's own friction take more of each higher partial.
        let friction = 0.02 * (math::exp2(11.0 * self.damping) - 1.0) * math::exp2(-0.4 * octaves);
        let friction = |hz: f32| friction * (hz / 1000.0) * (1.0 + hz / 2000.0);
        let stiffness = 0.004 * self.stiffness * self.stiffness * self.stiffness;
        // The force on the bridge is a pulse as wide as the pick is far from it. This keeps its power.
        let amplitude = amplitude / (lowpass(first_hz, corner_hz) * 2.2 * self.position.sqrt());
        let (mut quirks, pan) = (quirks_of(stroke.pitch), 0.07 * octaves);
        for number in 1..=MAX_PARTIALS {
            let order = number as f32;
            let hz = stiff_hz(first_hz, stiffness, order);
            if hz > HIGHEST_HZ {
                break;
            }
            let swing = math::sin_turns(0.5 * self.position * order) / order;
            let mode = Mode {
                hz,
                loss: first_loss + friction(hz) - friction(first_hz),
                damper: NEPERS * (1.0 + hz / 4000.0),
                gains: math::pan_gains(pan + 0.45 * quirks.bipolar() * (1.0 - 1.0 / order)),
                coupling: 0.0,
                amplitude: amplitude * swing * lowpass(hz, corner_hz),
                // A body delays each short wave by its own time, which also keeps chords from peaking.
                phase: 0.5 * quirks.bipolar() * hz / (hz + 400.0),
            };
            if number > ALONG_PARTIALS {
                push(mode);
                continue;
            }
            // The two lie on either side of the pitch, by their weights. Unless they beat, they are one.
            let (apart_hz, [share, loss_share]) = (hz * self.beating_cents / CENTS_A_NEPER, ALONG);
            let spared = first_loss * (1.0 - loss_share) * self.beating_cents.within(0.0, 1.0);
            push(Mode {
                hz: hz - share * apart_hz,
                amplitude: mode.amplitude * (1.0 - share),
                ..mode
            });
            push(Mode {
                hz: hz + (1.0 - share) * apart_hz,
                loss: mode.loss - spared,
                gains: math::pan_gains(pan + 0.6 * quirks.bipolar()),
                amplitude: mode.amplitude * share,
                ..mode
            });
        }
        // The pick stops the string before it lets go.
        Contact { seconds: (1.5 / corner_hz).within(0.0, 0.004), stops: 1.0 }
    }

    fn body(&self, push: impl FnMut(Mode)) {
        body::modes(self, push);
    }

    fn noise<T: Real>(&self, noise: Noise) -> Option<Knock<impl Fn(T) -> T>> {
        body::noise(self, noise)
    }
}
