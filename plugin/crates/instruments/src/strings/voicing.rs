//! What makes an instrument of strings a piano, say: its knobs, as modes.

use consort_core::instrument::Variation;
use consort_dsp::modal::Mode;
use consort_dsp::{Real, SimdLevel};

use crate::routes::Dials;

/// One stroke of a key.
#[derive(Clone, Copy, Debug)]
pub struct Stroke {
    /// As an equal-tempered key with a fraction.
    pub pitch: f32,
    /// From 0 to 1.
    pub velocity: f32,
    /// The soft pedal, from 0 to 1.
    pub soft: f32,
}

/// How a stroke meets its strings.
#[derive(Clone, Copy)]
pub struct Contact {
    /// How long the sound takes to build.
    pub seconds: f32,
    /// The share of their earlier motion that it stops.
    pub stops: f32,
}

/// What knocks on the body.
#[derive(Clone, Copy)]
pub enum Noise {
    /// A hammer or a pick.
    Stroke(Stroke),
    /// A key comes up.
    Release {
        /// How it was struck.
        stroke: Stroke,
        /// Whether its damper falls on the strings.
        is_damped: bool,
    },
    /// The sustain pedal lifts all dampers.
    PedalDown,
    /// It drops them.
    PedalUp,
}

/// What a noise multiplies the amplitudes of the body's modes by.
pub struct Knock<F> {
    /// For the first few, which every knock moves alike.
    pub first: f32,
    /// For the others and for open strings, given their frequencies.
    pub by_hz: F,
}

impl<F> Knock<F> {
    /// How many the first few are.
    pub const FIRST_MODES: usize = consort_dsp::lanes::LANES;

    /// A closure that is passed can be marked to be inlined, as one for vectors must be.
    pub(crate) fn new(first: f32, by_hz: F) -> Self {
        Self { first, by_hz }
    }
}

/// The knobs that also change the notes that are ringing.
#[derive(Clone, Copy, PartialEq)]
pub struct Manner {
    /// What the strings' losses are multiplied by.
    pub haste: f32,
    /// What the dampers' losses are.
    pub grip: f32,
    /// What the difference of left and right is.
    pub width: f32,
    /// The level of the strings that ring in sympathy.
    pub sympathy: f32,
    /// The vibrato of the mod wheel at full, in semitones.
    pub vibrato: f32,
}

/// The knobs of an instrument that [`Strings`](super::Strings) plays.
pub trait Voicing: Dials {
    /// See [`Instrument::KEY`](consort_core::instrument::Instrument::KEY).
    const KEY: &'static str;
    /// See [`Instrument::NAME`](consort_core::instrument::Instrument::NAME).
    const NAME: &'static str;
    /// See [`Instrument::VARIATIONS`](consort_core::instrument::Instrument::VARIATIONS).
    const VARIATIONS: &'static [(&'static str, Variation)];
    /// The most modes of one key.
    const COURSE_MODES: usize;
    /// The most modes of the body.
    const BODY_MODES: usize;
    /// How many partials of each string can ring in sympathy.
    const OPEN_PARTIALS: usize = 0;

    /// The longest that it sounds after the last key and pedal come up. No knob shortens that by rising.
    fn tail_s(&self) -> f32;

    /// How it rings.
    fn manner(&self) -> Manner;

    /// The knobs that the body and the open partials depend on.
    fn build(&self) -> [f32; 2];

    /// Lists the modes of a key's strings, in about the order of their pitches. Velocity must not
    /// change which they are.
    fn course(&self, simd: SimdLevel, stroke: Stroke, push: impl FnMut(Mode)) -> Contact;

    /// Whether the strings of this pitch have a damper.
    fn has_damper(_pitch: f32) -> bool {
        true
    }

    /// Lists the first partials of a string that nothing has struck.
    fn open_string(&self, _simd: SimdLevel, _pitch: f32, _count: usize, _push: impl FnMut(Mode)) {}

    /// Lists the modes of the body, in the order of their pitches.
    fn body(&self, push: impl FnMut(Mode));

    /// What a noise does. `None` is silence.
    fn noise<T: Real>(&self, noise: Noise) -> Option<Knock<impl Fn(T) -> T>>;
}
