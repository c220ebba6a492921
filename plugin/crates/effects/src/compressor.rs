//! A stereo compressor with a soft knee. It decides once a quantum, from that quantum's own peak.

use consort_core::params::{Curve, Dial, Switch, Unit};
use consort_core::{Transport, knobs};
use consort_dsp::simd::Simd;
use consort_dsp::{QUANTUM, math};

use crate::Stereo;
use crate::tap::Last;
use crate::unit::{Effect, peak};

const KNEE_DB: f32 = 6.0;
/// Half a cycle of a low note. The level is held that long, so that the gain doesn't ride the wave.
const HOLD_S: f32 = 0.012;

knobs! {
    /// The compressor's controls.
    pub struct CompressorKnobs {
        /// Evens out the level of the mix, echoes and reverb included.
        "on" => on: bool = Switch::new("On", false),
        /// The peak level above which it turns down.
        "threshold" => threshold_db: f32 = Dial::linear("Threshold", Unit::Db, -48.0, 0.0, -18.0),
        /// How many decibels over the threshold go in for each that comes out.
        "ratio" => ratio: f32 = Dial::linear("Ratio", Unit::None, 1.0, 20.0, 3.0).curved(Curve::Exponential),
        /// How soon it turns down.
        "attack" => attack_s: f32 = Dial::seconds("Attack", 0.001, 0.2, 0.01),
        /// How soon it comes back.
        "release" => release_s: f32 = Dial::seconds("Release", 0.02, 2.0, 0.15),
        /// The gain afterwards.
        "makeup" => makeup_db: f32 = Dial::linear("Makeup", Unit::Db, 0.0, 24.0, 0.0),
    }
}

#[derive(Default)]
pub struct Compressor {
    quantum_s: f32,
    /// The peaks of this span of `HOLD_S` and of the last, and how much of this one has passed.
    peaks: [f32; 2],
    held_s: f32,
    /// After the release, and after the attack too.
    reductions_db: [f32; 2],
    gain: Last,
}

impl CompressorKnobs {
    /// How far a steady peak level is turned down, before the makeup.
    pub fn reduction_db(&self, level_db: f32) -> f32 {
        let over_db = level_db - self.threshold_db;
        let into_knee = (over_db + 0.5 * KNEE_DB).clamp(0.0, KNEE_DB);
        let softened = into_knee * into_knee / (2.0 * KNEE_DB) + (over_db - 0.5 * KNEE_DB).max(0.0);
        softened * (1.0 - 1.0 / self.ratio)
    }
}

impl Effect for Compressor {
    type Knobs = CompressorKnobs;

    fn new(sample_rate: f32) -> Self {
        Self { quantum_s: QUANTUM as f32 / sample_rate, ..Self::default() }
    }

    fn clear(&mut self) {
        *self = Self { quantum_s: self.quantum_s, ..Self::default() };
    }

    fn is_on(knobs: &CompressorKnobs) -> bool {
        knobs.on
    }

    fn tail_s(_: &CompressorKnobs, _: &Transport) -> f32 {
        0.0
    }

    #[inline(always)]
    fn process<S: Simd>(
        &mut self,
        simd: S,
        knobs: &CompressorKnobs,
        _: &Transport,
        block: &mut Stereo,
    ) {
        self.held_s += self.quantum_s;
        if self.held_s > HOLD_S {
            (self.peaks, self.held_s) = ([0.0, self.peaks[0]], 0.0);
        }
        self.peaks[0] = self.peaks[0].max(peak(simd, block));
        let level = self.peaks[0].max(self.peaks[1]);

        // Under the knee, and once it has come back, there is no logarithm or time constant to take.
        let is_over = level > math::db_to_gain(knobs.threshold_db - 0.5 * KNEE_DB);
        if is_over || self.reductions_db != [0.0; 2] {
            let wanted = if is_over { knobs.reduction_db(20.0 * libm::log10f(level)) } else { 0.0 };
            let kept =
                |seconds: f32| math::exp2(-std::f32::consts::LOG2_E * self.quantum_s / seconds);
            let [released, attacked] = self.reductions_db;
            let released = wanted + (released - wanted).max(0.0) * kept(knobs.release_s);
            let attacked = released + (attacked - released) * kept(knobs.attack_s);
            self.reductions_db =
                if released + attacked < 1e-4 { [0.0; 2] } else { [released, attacked] };
        }
        let gain = self.gain.ramp(simd, math::db_to_gain(knobs.makeup_db - self.reductions_db[1]));
        for channel in block {
            channel.store(channel.load(simd) * gain);
        }
    }
}
