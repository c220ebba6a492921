//! What a patch uses, worked out when a knob moves, so that what it doesn't use costs nothing.

use consort_dsp::filter::{FilterMode, FilterSlope};
use consort_dsp::oscillator::Wave;

use super::knobs::{ENVELOPES, LFOS, VoiceKnobs};
use super::matrix::Matrix;
use crate::Source;

/// The settings that can't change under a sounding note without a click.
#[derive(Clone, Copy, PartialEq)]
pub struct Wiring {
    /// Wave and unison of oscillators 1 and 2, and of the sub oscillator.
    pub oscillators: [(Wave, usize); 3],
    pub sync: bool,
    /// Whether oscillators 1 and 2 run at the high rate, as sync, FM and ring modulation need.
    pub coupled: bool,
    pub driven: bool,
    pub filter: (FilterMode, FilterSlope),
}

impl Wiring {
    pub fn channels(&self) -> usize {
        1 + usize::from(self.oscillators.iter().any(|(_, unison)| *unison > 1))
    }

    /// This wiring under notes that `sounding` plays. The high rate stays until they end, so that
    /// a knob which passes through zero makes no dip.
    pub fn following(self, sounding: Self) -> Self {
        Self {
            coupled: self.coupled || sounding.coupled,
            driven: self.driven || sounding.driven,
            ..self
        }
    }
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub wiring: Wiring,
    /// Oscillators 1 and 2, and the sub oscillator.
    pub oscillators: [bool; 3],
    pub noise: bool,
    pub envelopes: [bool; ENVELOPES],
    pub lfos: [bool; LFOS],
    pub lags: [bool; LFOS],
}

impl Plan {
    pub fn new(knobs: &VoiceKnobs, matrix: &Matrix) -> Self {
        let [first, second] = knobs.oscillators;
        let mut envelopes = std::array::from_fn(|index| matrix.uses(Source::Envelope(index)));
        envelopes[1] |= matrix.is_live(knobs.cutoff_env);
        let mut lfos = std::array::from_fn(|index| matrix.uses(Source::Lfo(index)));
        lfos[0] |= matrix.is_live(knobs.wheel_vibrato);
        Self {
            wiring: Wiring {
                oscillators: [
                    (first.wave, first.unison as usize),
                    (second.wave, second.unison as usize),
                    (knobs.sub_wave, 1),
                ],
                sync: knobs.sync,
                coupled: knobs.sync || matrix.is_live(knobs.fm) || matrix.is_live(knobs.ring),
                driven: matrix.is_live(knobs.drive),
                filter: (knobs.filter, knobs.slope),
            },
            oscillators: [first.level, second.level, knobs.sub_level]
                .map(|level| matrix.is_live(level)),
            noise: matrix.is_live(knobs.noise),
            envelopes,
            lfos,
            lags: knobs.lfos.map(|lfo| matrix.is_live(lfo.lag_s)),
        }
    }
}
