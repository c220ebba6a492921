//! The wind's controls.

use consort_core::instrument::Variation::{self, Ratio, Travel};
use consort_core::knobs;
use consort_core::params::{Curve, Dial, Unit};

/// The intensity stays, since it belongs to the game.
pub const VARIATIONS: &[(&str, Variation)] = &[
    ("rumble", Travel(0.3)),
    ("air", Travel(0.3)),
    ("hiss", Ratio(1.5)),
    ("whistle", Ratio(1.5)),
    ("tone", Ratio(1.2)),
    ("resonance", Travel(0.3)),
    ("gusts", Ratio(0.7)),
    ("gust_rate", Ratio(1.5)),
];

knobs! {
    /// The wind's controls.
    pub struct WindKnobs {
        /// How hard it blows, with no note. Level and pitch glide after it, and at zero it sleeps.
        "intensity" => intensity: f32 = Dial::percent("Intensity", 0.0),
        /// How long it takes from nothing to full, or back, at a steady pace.
        "glide" => glide_s: f32 = Dial::linear("Glide", Unit::Seconds, 0.02, 20.0, 1.0 / 1.5).curved(Curve::Exponential),
        /// The level of the rumble.
        "rumble" => rumble: f32 = Dial::percent("Rumble", 55.0),
        /// The rumble's pitch in the lightest wind.
        "low" => low_hz: f32 = Dial::hz("Low Pitch", 20.0, 500.0, 70.0),
        /// The rumble's pitch at full intensity.
        "high" => high_hz: f32 = Dial::hz("High Pitch", 20.0, 500.0, 130.0),
        /// Turns the rumble from a pure tone into buffeting.
        "roughness" => roughness: f32 = Dial::percent("Roughness", 80.0),
        /// The level of the broad rush of air.
        "air" => air: f32 = Dial::percent("Air", 50.0),
        /// The level of the hiss that the strongest gusts raise, as in leaves or sand.
        "hiss" => hiss: f32 = Dial::percent("Hiss", 25.0),
        /// The level of three whistles, which come and go.
        "whistle" => whistle: f32 = Dial::percent("Whistle", 55.0),
        /// The pitch of the middle whistle in a steady wind at full intensity. The air and the hiss follow it.
        "tone" => tone_hz: f32 = Dial::hz("Tone", 150.0, 4000.0, 800.0),
        /// How narrow the whistles are.
        "resonance" => resonance: f32 = Dial::percent("Resonance", 92.0),
        /// How far gusts and lulls take the wind's speed from its mean.
        "gusts" => gusts: f32 = Dial::percent("Gusts", 60.0),
        /// How often they come.
        "gust_rate" => gust_hz: f32 = Dial::hz("Gust Rate", 0.03, 5.0, 0.5),
        /// The stereo image. 0 is mono.
        "width" => width: f32 = Dial::percent("Width", 80.0),
    }
}

crate::routes::dials!(WindKnobs);
