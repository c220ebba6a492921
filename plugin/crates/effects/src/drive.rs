//! Saturation of the whole mix.

use consort_core::params::{Dial, Switch, Unit};
use consort_core::{Transport, knobs};
use consort_dsp::simd::Simd;
use consort_dsp::{StereoDrive, math};

use crate::Stereo;
use crate::tap::Last;
use crate::unit::Effect;

/// A signal of about this level is as loud after the drive as before.
const USUAL_LEVEL: f32 = 0.2;

knobs! {
    /// The drive's controls.
    pub struct DriveKnobs {
        /// Saturates the mix.
        "on" => on: bool = Switch::new("On", false),
        /// How hard it is driven. The loudness stays about the same.
        "gain" => gain_db: f32 = Dial::linear("Gain", Unit::Db, 0.0, 36.0, 15.0),
        /// The saturated share.
        "mix" => mix: f32 = Dial::percent("Mix", 100.0),
    }
}

impl DriveKnobs {
    /// What the drive makes of a sample.
    pub fn curve(&self, sample: f32) -> f32 {
        StereoDrive::curve(sample, (math::db_to_gain(self.gain_db), self.mix, USUAL_LEVEL))
    }
}

pub struct Drive {
    sample_rate: f32,
    drive: StereoDrive,
    gain: Last,
    mix: Last,
}

impl Effect for Drive {
    type Knobs = DriveKnobs;

    fn new(sample_rate: f32) -> Self {
        Self {
            sample_rate,
            drive: StereoDrive::default(),
            gain: Last::default(),
            mix: Last::default(),
        }
    }

    fn clear(&mut self) {
        *self = Self::new(self.sample_rate);
    }

    fn is_on(knobs: &DriveKnobs) -> bool {
        knobs.on
    }

    #[inline(always)]
    fn process<S: Simd>(&mut self, simd: S, knobs: &DriveKnobs, _: &Transport, block: &mut Stereo) {
        let course = (
            self.gain.ends(math::db_to_gain(knobs.gain_db)),
            self.mix.ends(knobs.mix),
            USUAL_LEVEL,
        );
        self.drive.process(simd, self.sample_rate, course, block);
    }
}
