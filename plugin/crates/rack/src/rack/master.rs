//! What concerns all layers: the notes on the way in, and the level on the way out.

use consort_core::instrument::MACROS;
use consort_core::params::{Dial, Group, Knobs, Switch, Unit, Values};
use consort_core::{Attached, knobs};
use consort_dsp::Frames;
use consort_dsp::simd::Simd;
use consort_effects::space::ListenerKnobs;
use consort_effects::{OutputKnobs, OutputStage, Stereo};

use super::fader::{Fader, LEVEL};
use crate::tuning;

knobs! {
    /// The controls of the whole rack.
    pub struct MasterKnobs {
        /// The level of the mix, before the output stage. The bottom of the range is silence.
        "level" => level_db: f32 = LEVEL,
        /// Silences everything.
        "mute" => muted: bool = Switch::new("Mute", false),
        /// Above zero a light touch plays louder, and below zero it takes more force.
        "velocity_curve" => velocity_curve: f32 = Dial::bipolar("Velocity Curve", Unit::Percent, 100.0),
        /// Makes channels 2 to 16 an MPE zone under channel 1, for keyboards that don't say so.
        "mpe" => mpe: bool = Switch::new("MPE", false),
        /// The macros.
        "macro" => macros: [MacroKnobs; MACROS] = Group::new("Macro").numbered(),
        /// Who hears the layers that are placed.
        "listener" => listener: ListenerKnobs = Group::new("Listener"),
        /// The output stage.
        "output" => output: OutputKnobs = Group::new("Output"),
    }
}

knobs! {
    /// One macro.
    pub struct MacroKnobs {
        /// Moves whatever it is routed to, in every layer.
        "" => value: f32 = Dial::percent("", 0.0),
    }
}

/// What a velocity curve from −1 to 1 makes of a velocity: a power law, from the cube at one end of
/// the knob to the cube root at the other.
pub fn velocity_response(curve: f32, velocity: f32) -> f32 {
    if curve == 0.0 { velocity } else { libm::powf(velocity, libm::powf(3.0, -curve)) }
}

pub struct Master {
    pub knobs: MasterKnobs,
    tuning: Vec<Attached>,
    fader: Fader,
    output: OutputStage,
}

impl Master {
    /// `defaults` are the values of its knobs in an empty patch.
    pub fn new(defaults: &[f32], tuning: &[Attached], sample_rate: f32) -> Self {
        Self {
            knobs: MasterKnobs::read(&mut Values::new(defaults)),
            tuning: tuning.to_vec(),
            fader: Fader::new(sample_rate),
            output: OutputStage::new(sample_rate),
        }
    }

    pub fn configure(&mut self, values: &[f32], tuning: &[Attached]) {
        self.knobs = MasterKnobs::read(&mut Values::new(values));
        self.tuning.clone_from_slice(tuning);
        self.fader.aim(self.knobs.level_db, 0.0, self.knobs.muted);
    }

    /// A gain that is no part of the patch.
    pub fn set_volume(&mut self, gain: f32) {
        self.fader.trim = gain;
    }

    pub fn macros(&self) -> [f32; MACROS] {
        self.knobs.macros.map(|knobs| knobs.value)
    }

    pub fn shape_velocity(&self, velocity: f32) -> f32 {
        velocity_response(self.knobs.velocity_curve, velocity)
    }

    /// See [`tuning::detune`].
    pub fn detune(&self, key: i32) -> Option<f32> {
        tuning::detune(&self.tuning, key)
    }

    /// Notes a quantum of silence.
    pub fn rest(&mut self) {
        self.fader.rest();
        self.output.reset();
    }

    /// Moves on by a quantum, and returns the left and right gains of its level.
    #[inline(always)]
    pub fn gains<S: Simd>(&mut self, simd: S) -> [Frames<S>; 2] {
        self.fader.advance(simd)
    }

    /// Returns whether the mix passed the output stage's ceiling.
    #[inline(always)]
    pub fn limit<S: Simd>(&mut self, simd: S, pairs: &mut [Stereo]) -> bool {
        self.output.process(simd, &self.knobs.output, pairs.as_flattened_mut())
    }
}
