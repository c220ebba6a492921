//! The plucked string's controls.

use consort_core::knobs;
use consort_core::params::{Curve, Dial, Unit};

knobs! {
    /// The plucked string's controls.
    pub struct PluckKnobs {
        /// Where the string is plucked, from the bridge. 50% is its middle, where even partials are missing.
        "position" => position: f32 = Dial::linear("Pick Position", Unit::Percent, 2.0, 50.0, 17.0),
        /// From a fingertip to a quill.
        "hardness" => hardness: f32 = Dial::percent("Pick Hardness", 55.0),
        /// How much velocity changes the level and the brightness.
        "velocity" => velocity: f32 = Dial::percent("Velocity", 70.0),
        /// The click of the pick on the body.
        "noise" => noise: f32 = Dial::percent("Pick Noise", 30.0),
        /// How long the first partial of a held C4 takes to fall by 60 dB. Lower strings ring longer.
        "decay" => decay_s: f32 = Dial::linear("Decay", Unit::Seconds, 0.1, 20.0, 4.0).curved(Curve::Exponential),
        /// How much sooner the high partials die.
        "damping" => damping: f32 = Dial::percent("Damping", 45.0),
        /// Raises the high partials, as in a thick metal string. The first stays in tune.
        "stiffness" => stiffness: f32 = Dial::percent("Stiffness", 0.0),
        /// Detunes the string's motion along the top from that across it, so that the two beat.
        "beating" => beating_cents: f32 = Dial::linear("Beating", Unit::Cents, 0.0, 20.0, 0.0).curved(Curve::Cubic),
        /// How long a string takes to fall by 60 dB once its key and the pedal are up.
        "release" => release_s: f32 = Dial::linear("Release", Unit::Seconds, 0.03, 12.0, 0.2).curved(Curve::Exponential),
        /// How far the mod wheel's vibrato bends the strings either way.
        "vibrato" => vibrato: f32 = Dial::linear("Wheel Vibrato", Unit::Semitones, 0.0, 2.0, 0.3),
        /// How much the body colours the strings and rings after them.
        "body" => body: f32 = Dial::percent("Body", 40.0),
        /// From a ukulele, through a guitar at 0, to a double bass.
        "size" => size: f32 = Dial::bipolar("Body Size", Unit::Percent, 100.0),
        /// The stereo image. 0 is mono.
        "width" => width: f32 = Dial::linear("Width", Unit::Percent, 0.0, 200.0, 100.0),
    }
}
