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

/// By band: the filter's three coefficients, and the shares of its band and low outputs. Then the
/// gain of the whole.
type Design = ([[f32; 5]; 3], f32);

pub struct Eq {
    sample_rate: f32,
    designed: Option<(EqKnobs, Design)>,
    /// By band and integrator, with left and right as lanes.
    state: [[[f32; 4]; 2]; 3],
}

impl Eq {
    fn design(&self, knobs: &EqKnobs) -> Design {
        let band = |hz: f32, shift: f32, damping: f32, shares: [f32; 2]| {
            let [a, b, c] =
                Integrators::coefficients(prewarp(hz / self.sample_rate) * shift, damping);
            [a, b, c, shares[0], shares[1]]
        };
        // A high shelf is a low shelf of the opposite gain, with that gain added to the whole.
        let shelf = |hz: f32, db: f32| {
            let root = math::db_to_gain(0.5 * db);
            band(hz, 1.0 / root.sqrt(), SQRT_2, [SQRT_2 * (root - 1.0), root * root - 1.0])
        };
        let root = math::db_to_gain(0.5 * knobs.mid_db);
        let damping = 1.0 / (knobs.mid_q * root);
        let bell = band(knobs.mid_hz, 1.0, damping, [damping * (root * root - 1.0), 0.0]);
        (
            [shelf(knobs.low_hz, knobs.low_db), bell, shelf(knobs.high_hz, -knobs.high_db)],
            math::db_to_gain(knobs.high_db),
        )
    }

    #[inline(always)]
    fn filter<S: Simd, const MOVING: bool>(
        &mut self,
        simd: S,
        [from, to]: [Design; 2],
        [left, right]: &mut Stereo,
    ) {
        let mut bands = [Integrators([f32x4::splat(simd, 0.0); 2]); 3];
        for (band, kept) in bands.iter_mut().zip(self.state) {
            band.0 = [f32x4::load_array(simd, kept[0]), f32x4::load_array(simd, kept[1])];
        }
        for frame in 0..QUANTUM {
            let along = |from: f32, to: f32| {
                if MOVING { from + (to - from) * ((frame + 1) as f32 / QUANTUM as f32) } else { to }
            };
            let mut signal = f32x4::load_array(simd, [left[frame], right[frame], 0.0, 0.0]);
            for (index, band) in bands.iter_mut().enumerate() {
                let mut design = [signal; 5];
                for (at, value) in design.iter_mut().enumerate() {
                    *value = f32x4::splat(simd, along(from.0[index][at], to.0[index][at]));
                }
                let [bandpass, lowpass] = band.tick(signal, [design[0], design[1], design[2]]);
                signal = signal + bandpass * design[3] + lowpass * design[4];
            }
            signal *= along(from.1, to.1);
            (left[frame], right[frame]) = (signal[0], signal[1]);
        }
        for (band, kept) in bands.iter().zip(&mut self.state) {
            *kept = [math::flush(band.0[0]).to_array(), math::flush(band.0[1]).to_array()];
        }
    }
}

impl Effect for Eq {
    type Knobs = EqKnobs;

    fn new(sample_rate: f32) -> Self {
        Self { sample_rate, designed: None, state: Default::default() }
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
                self.filter::<S, false>(simd, [design; 2], block)
            }
            last => {
                let design = self.design(knobs);
                self.designed = Some((*knobs, design));
                self.filter::<S, true>(simd, [last.map_or(design, |last| last.1), design], block);
            }
        }
    }
}
