//! The piano's controls. At their defaults it is the grand that it has been fitted to.

use consort_core::knobs;
use consort_core::params::{Curve, Dial, Unit};

const fn amount(name: &'static str) -> Dial {
    Dial::linear(name, Unit::Percent, 0.0, 200.0, 100.0)
}

const fn length(name: &'static str, min: f32, max: f32) -> Dial {
    Dial::linear(name, Unit::Percent, min, max, 100.0).curved(Curve::Exponential)
}

knobs! {
    /// The piano's controls.
    pub struct PianoKnobs {
        /// How hard the hammers' felt is. Harder is brighter.
        "hardness" => hardness: f32 = Dial::bipolar("Hardness", Unit::Percent, 100.0),
        /// How much quieter soft playing is than loud. The tone follows the touch all the same.
        "dynamics" => dynamics: f32 = amount("Dynamics"),
        /// Where the hammers strike: towards the end of the string is thinner, and further in is hollower.
        "strike" => strike: f32 = Dial::bipolar("Strike Point", Unit::Percent, 100.0),
        /// How far apart the strings of a key are tuned.
        "unison" => unison_cents: f32 = Dial::linear("Unison Detune", Unit::Cents, 0.0, 30.0, 0.7).curved(Curve::Cubic),
        /// How much the octaves are widened. At 0, first partials are in equal temperament.
        "stretch" => stretch: f32 = amount("Stretch"),
        /// From an upright to a concert grand. Longer strings are purer, and a larger board has more bass.
        "size" => size: f32 = Dial::bipolar("Size", Unit::Percent, 100.0),
        /// How long held notes ring.
        "decay" => decay: f32 = length("Decay", 25.0, 200.0),
        /// How long the dampers take to stop them.
        "release" => release: f32 = length("Release", 25.0, 400.0),
        /// How strongly strings whose dampers are up ring in sympathy.
        "resonance" => resonance: f32 = amount("Resonance"),
        /// The knock of key and hammer on the soundboard.
        "knock" => knock: f32 = amount("Knock"),
        /// The noise of keys coming up, of dampers and of the sustain pedal.
        "noises" => noises: f32 = amount("Damper Noise"),
        /// The stereo image, with the bass on the left. 0 is mono.
        "width" => width: f32 = amount("Width"),
    }
}
