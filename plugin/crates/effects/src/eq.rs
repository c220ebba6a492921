//! Two shelves and a bell, each a state-variable filter whose outputs are mixed (Simper, "Solving
//! the continuous SVF equations using trapezoidal integration").

use std::f32::consts::SQRT_2;

use consort_core::params::{Curve, Dial, Switch, Unit};
use consort_core::{Transport, knobs};
use consort_dsp::filter::{Integrators, prewarp};
use consort_dsp::simd::{f32x4, prelude::*};
use consort_dsp::{QUANTUM, math};

use crate::Stereo;
use crate::unit::Effect;

knobs! {
    /// The equaliser's controls.
    #[derive(PartialEq)]
    pub struct EqKnobs {
        /// Equalises the mix.
        "on" => on: bool = Switch::new("On", false),
        /// The low shelf's gain.
        "low" => low_db: f32 = Dial::bipolar("Low", Unit::Db, 18.0),
        /// Where the low shelf has half its gain.
        "low_freq" => low_hz: f32 = Dial::hz("Low Freq", 30.0, 1000.0, 150.0),
        /// The bell's gain.
        "mid" => mid_db: f32 = Dial::bipolar("Mid", Unit::Db, 18.0),
        /// The bell's centre.
        "mid_freq" => mid_hz: f32 = Dial::hz("Mid Freq", 80.0, 12_000.0, 1000.0),
        /// How narrow the bell is.
        "mid_q" => mid_q: f32 = Dial::linear("Mid Q", Unit::None, 0.3, 10.0, 0.8).curved(Curve::Exponential),
        /// The high shelf's gain.
        "high" => high_db: f32 = Dial::bipolar("High", Unit::Db, 18.0),
        /// Where the high shelf has half its gain.
        "high_freq" => high_hz: f32 = Dial::hz("High Freq", 1000.0, 16_000.0, 5000.0),
    }
}

/// One band: its input plus shares of a bandpass and a lowpass, all times a gain.
struct Prototype {
    /// The prewarped cutoff.
    g: f32,
    damping: f32,
    added: [f32; 2],
    gain: f32,
}

impl EqKnobs {
    fn prototypes(&self, sample_rate: f32) -> [Prototype; 3] {
        // A high shelf is a low shelf of the opposite gain, with that gain added to the whole.
        let shelf = |hz: f32, db: f32, gain: f32| {
            let root = math::db_to_gain(0.5 * db);
            let g = prewarp(hz / sample_rate) * (1.0 / root.sqrt());
            Prototype {
                g,
                damping: SQRT_2,
                added: [SQRT_2 * (root - 1.0), root * root - 1.0],
                gain,
            }
        };
        let root = math::db_to_gain(0.5 * self.mid_db);
        let (g, damping) = (prewarp(self.mid_hz / sample_rate), 1.0 / (self.mid_q * root));
        [
            shelf(self.low_hz, self.low_db, 1.0),
            Prototype { g, damping, added: [damping * (root * root - 1.0), 0.0], gain: 1.0 },
            shelf(self.high_hz, -self.high_db, math::db_to_gain(self.high_db)),
        ]
    }

    /// The gain of all three bands at a frequency.
    pub fn gain_at(&self, hz: f32, sample_rate: f32) -> f32 {
        let band = |Prototype { g, damping, added: [of_band, of_low], gain }| {
            let ratio = prewarp(hz / sample_rate) / g;
            let (real, imaginary) = (1.0 - ratio * ratio, damping * ratio);
            gain * libm::hypotf(real + of_low, imaginary + of_band * ratio)
                / libm::hypotf(real, imaginary)
        };
        self.prototypes(sample_rate).map(band).iter().product()
    }
}

/// One band in state-space form, on lanes that hold the band integrator's left and right and then
/// the low integrator's. The input reaches the output in two operations, so the bands overlap in
/// the CPU. These are the weights of: the state, the state with its halves swapped, and the input
/// in the state's rise; then the state and the input in the output.
type Band = [[f32; 4]; 5];
type Design = [Band; 3];

pub struct Eq {
    sample_rate: f32,
    designed: Option<(EqKnobs, Design)>,
    states: [[f32; 4]; 3],
}

impl Eq {
    fn design(&self, knobs: &EqKnobs) -> Design {
        knobs.prototypes(self.sample_rate).map(|prototype| {
            let Prototype { g, damping, added: [of_band, of_low], gain } = prototype;
            let [leak, to_band, to_low] = Integrators::coefficients(g, damping);
            let direct = 1.0 + of_band * to_band + of_low * to_low;
            let outputs = [
                of_band * (1.0 - leak) + of_low * to_band,
                of_low * (1.0 - to_low) - of_band * to_band,
            ];
            let weights = [
                ([-leak, -to_low], 2.0),
                ([-to_band, to_band], 2.0),
                ([to_band, to_low], 2.0),
                (outputs, gain),
                ([direct; 2], gain),
            ];
            weights.map(|([band, low], scale)| [band, band, low, low].map(|weight| weight * scale))
        })
    }

    #[inline(always)]
    fn filter<S: Simd, const MOVING: bool>(
        &mut self,
        simd: S,
        [from, to]: [&Design; 2],
        [left, right]: &mut Stereo,
    ) {
        let mut states = [f32x4::splat(simd, 0.0); 3];
        for (state, kept) in states.iter_mut().zip(self.states) {
            *state = f32x4::load_array(simd, kept);
        }
        for frame in 0..QUANTUM {
            let mut signal =
                f32x4::load_array(simd, [left[frame], right[frame], left[frame], right[frame]]);
            for (band, state) in states.iter_mut().enumerate() {
                let mut weights = [signal; 5];
                for (at, weight) in weights.iter_mut().enumerate() {
                    *weight = f32x4::load_array_ref(simd, &to[band][at]);
                    if MOVING {
                        let behind = f32x4::load_array_ref(simd, &from[band][at]) - *weight;
                        *weight += behind * ((QUANTUM - 1 - frame) as f32 / QUANTUM as f32);
                    }
                }
                let (heard, swapped) = (*state * weights[3], state.slide::<2>(*state));
                *state =
                    (*state + signal * weights[2]) + (*state * weights[0] + swapped * weights[1]);
                signal = signal * weights[4] + (heard + heard.slide::<2>(heard));
            }
            (left[frame], right[frame]) = (signal[0], signal[1]);
        }
        for (state, kept) in states.iter().zip(&mut self.states) {
            *kept = math::flush(*state).to_array();
        }
    }
}

impl Effect for Eq {
    type Knobs = EqKnobs;

    fn new(sample_rate: f32) -> Self {
        Self { sample_rate, designed: None, states: Default::default() }
    }

    fn clear(&mut self) {
        *self = Self::new(self.sample_rate);
    }

    fn is_on(knobs: &EqKnobs) -> bool {
        knobs.on
    }

    fn tail_s(knobs: &EqKnobs, _: &Transport) -> f32 {
        // A boosted bell rings longest.
        0.3 + 12.0 * knobs.mid_q / knobs.mid_hz
    }

    #[inline(always)]
    fn process<S: Simd>(&mut self, simd: S, knobs: &EqKnobs, _: &Transport, block: &mut Stereo) {
        match self.designed {
            Some((designed_for, design)) if designed_for == *knobs => {
                self.filter::<S, false>(simd, [&design; 2], block)
            }
            last => {
                let design = self.design(knobs);
                self.designed = Some((*knobs, design));
                self.filter::<S, true>(simd, [&last.map_or(design, |last| last.1), &design], block);
            }
        }
    }
}
