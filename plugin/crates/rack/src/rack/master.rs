//! What concerns all layers: the touch on the way in, and the level on the way out.

use consort_core::knobs;
use consort_core::params::{Dial, Group, Knobs, Switch, Unit, Values};
use consort_dsp::Quantum;
use consort_dsp::simd::Simd;
use consort_effects::{OutputKnobs, OutputStage};

use super::fader::{Fader, LEVEL};

knobs! {
    /// The controls of the whole rack.
    pub struct MasterKnobs {
        /// The level of the mix, before the output stage. The bottom of the range is silence.
        "level" => level_db: f32 = LEVEL,
        /// Silences everything.
        "mute" => muted: bool = Switch::new("Mute", false),
        /// Above zero a light touch plays louder, and below zero it takes more force.
        "velocity_curve" => velocity_curve: f32 = Dial::bipolar("Velocity Curve", Unit::Percent, 100.0),
        /// The output stage.
        "output" => output: OutputKnobs = Group::new("Output"),
    }
}

pub struct Master {
    knobs: MasterKnobs,
    fader: Fader,
    output: OutputStage,
}

impl Master {
    pub fn new(values: &[f32], sample_rate: f32) -> Self {
        let knobs = MasterKnobs::read(&mut Values::new(values));
        Self { knobs, fader: Fader::new(sample_rate), output: OutputStage::new(sample_rate) }
    }

    pub fn configure(&mut self, values: &[f32]) {
        self.knobs = MasterKnobs::read(&mut Values::new(values));
        self.fader.aim(self.knobs.level_db, 0.0, self.knobs.muted);
    }

    /// A power law, from the cube at one end of the knob to the cube root at the other.
    pub fn shape_velocity(&self, velocity: f32) -> f32 {
        match self.knobs.velocity_curve {
            0.0 => velocity,
            curve => libm::powf(velocity, libm::powf(3.0, -curve)),
        }
    }

    /// Notes a quantum of silence.
    pub fn rest(&mut self) {
        self.fader.rest();
        self.output.reset();
    }

    #[inline(always)]
    pub fn process<S: Simd>(&mut self, simd: S, mix: &mut [Quantum; 2]) {
        self.fader.apply(simd, mix);
        self.output.process(simd, &self.knobs.output, mix);
    }
}
