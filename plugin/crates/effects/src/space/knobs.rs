//! The controls that place a layer, and the listener.

use consort_core::knobs;
use consort_core::params::{Choice, Curve, Dial, Unit};
use consort_dsp::math;

use super::{DistanceModel, Listener, Mode, Source, Vector};

const MODES: &[(&str, Mode)] =
    &[("off", Mode::Off), ("pan", Mode::Pan), ("binaural", Mode::Binaural)];

/// Evenly spaced, so that a straight line of automation is a steady speed.
const fn coordinate(name: &'static str) -> Dial {
    Dial::bipolar(name, Unit::Metres, 100.0)
}

const fn distance(name: &'static str, default: f32) -> Dial {
    Dial::linear(name, Unit::Metres, 0.01, 1000.0, default).curved(Curve::Exponential)
}

const HEADING: Dial = Dial::bipolar("Heading", Unit::Degrees, 180.0);
const TILT: Dial = Dial::bipolar("Tilt", Unit::Degrees, 90.0);

knobs! {
    /// Where a layer is, and how it carries.
    pub struct SpaceKnobs {
        /// `pan` places the layer for speakers, and `binaural` for headphones.
        "mode" => mode: Mode = Choice::new("Mode", MODES, Mode::Off),
        /// How far to the right it is.
        "x" => x: f32 = coordinate("X"),
        /// How far up it is.
        "y" => y: f32 = coordinate("Y"),
        /// How far back it is. In front of the listener is below zero.
        "z" => z: f32 = coordinate("Z"),
        /// How its level falls with distance. A clamped model holds that between the next two.
        "model" => model: DistanceModel = Choice::new("Model", DistanceModel::NAMES, DistanceModel::InverseClamped),
        /// The distance at which it has its own level.
        "reference" => reference_m: f32 = distance("Reference", 1.0),
        /// Past this a clamped model falls no further. A linear one with a rolloff of 1 is silent here.
        "max_distance" => max_distance_m: f32 = distance("Max Distance", 1000.0),
        /// How fast its level falls.
        "rolloff" => rolloff: f32 = Dial::linear("Rolloff", Unit::None, 0.0, 10.0, 1.0),
        /// The least gain that distance and cones can leave it.
        "min_gain" => min_gain: f32 = Dial::linear("Min Gain", Unit::None, 0.0, 1.0, 0.0),
        /// The most.
        "max_gain" => max_gain: f32 = Dial::linear("Max Gain", Unit::None, 0.0, 4.0, 1.0),
        /// Where its cones point, clockwise from −z as seen from above.
        "heading" => heading_deg: f32 = HEADING,
        /// How far up they point.
        "tilt" => tilt_deg: f32 = TILT,
        /// The whole angle within which it has its full level.
        "inner_cone" => inner_cone_deg: f32 = Dial::linear("Inner Cone", Unit::Degrees, 0.0, 360.0, 360.0),
        /// The whole angle outside which it has the outer gain.
        "outer_cone" => outer_cone_deg: f32 = Dial::linear("Outer Cone", Unit::Degrees, 0.0, 360.0, 360.0),
        /// Its gain outside the outer cone.
        "outer_gain" => outer_gain: f32 = Dial::linear("Outer Gain", Unit::None, 0.0, 1.0, 0.0),
        /// How much of its stereo image is kept. That narrows as it goes to one side.
        "width" => width: f32 = Dial::percent("Width", 100.0),
        /// At 100% its sound takes 2.9 ms for each metre, so that its pitch bends as it moves.
        "doppler" => doppler: f32 = Dial::linear("Doppler", Unit::Percent, 0.0, 200.0, 0.0),
    }
}

knobs! {
    /// Where the listener is.
    pub struct ListenerKnobs {
        /// How far to the right the listener is.
        "x" => x: f32 = coordinate("X"),
        /// How far up.
        "y" => y: f32 = coordinate("Y"),
        /// How far back.
        "z" => z: f32 = coordinate("Z"),
        /// Where the listener looks, clockwise from −z as seen from above.
        "heading" => heading_deg: f32 = HEADING,
        /// How far up the listener looks.
        "tilt" => tilt_deg: f32 = TILT,
    }
}

fn direction(heading_deg: f32, tilt_deg: f32) -> Vector {
    let sin_cos = |degrees: f32| [0.0, 0.25].map(|ahead| math::sin_turns(degrees / 360.0 + ahead));
    let ([right, ahead], [up, level]) = (sin_cos(heading_deg), sin_cos(tilt_deg));
    [right * level, up, -ahead * level]
}

impl SpaceKnobs {
    /// What they describe.
    pub fn source(&self) -> Source {
        let Self { model, reference_m, max_distance_m, rolloff, min_gain, max_gain, .. } = *self;
        let Self { inner_cone_deg, outer_cone_deg, outer_gain, width, doppler, .. } = *self;
        Source {
            facing: direction(self.heading_deg, self.tilt_deg),
            model,
            reference_m,
            max_distance_m,
            rolloff,
            min_gain,
            max_gain,
            inner_cone_deg,
            outer_cone_deg,
            outer_gain,
            width,
            doppler,
            ..Source::at([self.x, self.y, self.z])
        }
    }
}

impl ListenerKnobs {
    /// Who they describe.
    pub fn listener(&self) -> Listener {
        Listener {
            position: [self.x, self.y, self.z],
            forward: direction(self.heading_deg, self.tilt_deg),
            up: direction(self.heading_deg, self.tilt_deg + 90.0),
            ..Listener::default()
        }
    }
}
