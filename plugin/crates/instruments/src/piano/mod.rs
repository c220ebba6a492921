//! A grand piano, as the modes of its strings and its soundboard.

mod board;
mod curves;
mod fitted;
mod hammer;
mod knobs;
mod unison;

use consort_core::instrument::Variation::{self, Ratio, Travel};
use consort_dsp::modal::Mode;
use consort_dsp::{Real, SimdLevel, vectorize};

pub use self::curves::{Curves, Place, Spline};
pub use self::fitted::GRAND;
pub use self::knobs::PianoKnobs;
use self::unison::Unison;
use crate::strings::{Contact, Knock, Manner, Noise, Strings, Stroke, Voicing};

/// The piano.
pub type Piano = Strings<PianoKnobs>;

/// How much quieter it is than the recordings, which leaves room for the loudest chords.
pub const GAIN_DB: f32 = -2.0;
/// Strings above this key die soon enough without dampers.
const HIGHEST_DAMPED_KEY: f32 = 88.5;
/// From the loudest that a string gets to the end of what rings in sympathy with it, in nepers.
const RANGE: f32 = 16.0;

/// A piano with any curves, as the fitting tool needs.
#[derive(Clone, Copy)]
pub struct Model<'a> {
    /// What it is.
    pub curves: &'a Curves,
    /// How it is set.
    pub knobs: &'a PianoKnobs,
}

impl<'a> Model<'a> {
    /// See [`Voicing::course`].
    pub fn course(self, simd: SimdLevel, stroke: Stroke, push: impl FnMut(Mode)) -> Contact {
        let unison = Unison::new(self, stroke.pitch);
        vectorize!(simd, simd => unison.strike(simd, stroke, push))
    }

    /// See [`Voicing::body`].
    pub fn body(self, push: impl FnMut(Mode)) {
        board::modes(self, push);
    }

    /// See [`Voicing::noise`].
    pub fn noise<T: Real>(self, noise: Noise) -> Option<Knock<impl Fn(T) -> T + use<'a, T>>> {
        board::noise(self, noise)
    }
}

fn has_damper(pitch: f32) -> bool {
    pitch < HIGHEST_DAMPED_KEY
}

impl PianoKnobs {
    fn model(&self) -> Model<'_> {
        Model { curves: &GRAND, knobs: self }
    }
}

crate::routes::dials!(PianoKnobs);

impl Voicing for PianoKnobs {
    const KEY: &'static str = "piano";
    const NAME: &'static str = "Piano";
    const VARIATIONS: &'static [(&'static str, Variation)] = &[
        ("hardness", Travel(0.3)),
        ("strike", Travel(0.3)),
        ("unison", Ratio(1.5)),
        ("size", Travel(0.2)),
        ("decay", Ratio(0.5)),
        ("knock", Ratio(1.0)),
    ];
    const COURSE_MODES: usize = unison::MAX_MODES;
    const BODY_MODES: usize = board::MODES;
    const OPEN_PARTIALS: usize = 16;

    fn tail_s(&self) -> f32 {
        let open_s = (self.decay / unison::LEAST_OPEN_LOSS).max(1.0 / board::LEAST_LOSS);
        RANGE * open_s.max(self.release / unison::LEAST_DAMPER_LOSS)
    }

    fn manner(&self) -> Manner {
        Manner {
            haste: 1.0 / self.decay,
            grip: 1.0 / self.release,
            width: self.width,
            sympathy: self.resonance * self.resonance,
            vibrato: 0.0,
        }
    }

    fn build(&self) -> [f32; 2] {
        [self.size, self.stretch]
    }

    fn course(&self, simd: SimdLevel, stroke: Stroke, push: impl FnMut(Mode)) -> Contact {
        self.model().course(simd, stroke, push)
    }

    fn has_damper(pitch: f32) -> bool {
        has_damper(pitch)
    }

    fn open_string(&self, simd: SimdLevel, pitch: f32, count: usize, push: impl FnMut(Mode)) {
        let unison = Unison::new(self.model(), pitch);
        vectorize!(simd, simd => unison.open(simd, count, push));
    }

    fn body(&self, push: impl FnMut(Mode)) {
        self.model().body(push);
    }

    fn noise<T: Real>(&self, noise: Noise) -> Option<Knock<impl Fn(T) -> T>> {
        self.model().noise(noise)
    }
}
