//! `--note`: one note in place of a song.

use std::str::FromStr;

use consort_instruments::Sfx;
use consort_rack::core::instrument::Instrument;
use consort_rack::core::params::Unit;
use consort_rack::formats::midi::Song;
use consort_rack::{LAYERS, Patch, one_note};

use crate::sound::seconds;

#[derive(Clone, Copy, Debug)]
pub struct Note {
    pub key: u8,
    pub velocity: u8,
    pub held_s: Option<f64>,
}

impl Default for Note {
    fn default() -> Self {
        Self { key: 60, velocity: 127, held_s: None }
    }
}

impl FromStr for Note {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let whole = |text, unit: Unit, least: f64| {
            let is_usable = |number: &f64| (least..128.0).contains(number) && number.fract() == 0.0;
            Some(unit.parse(text).filter(is_usable)? as u8)
        };
        let mut parts = text.splitn(3, ',');
        let key = parts.next().and_then(|key| whole(key, Unit::Key, 0.0));
        let velocity = parts
            .next()
            .map_or(Some(Self::default().velocity), |velocity| whole(velocity, Unit::None, 1.0));
        Ok(Self {
            key: key.ok_or("expected a key from 0 to 127, or a name such as C4")?,
            velocity: velocity.ok_or("expected a velocity from 1 to 127")?,
            held_s: parts.next().map(seconds).transpose()?,
        })
    }
}

impl Note {
    pub fn song(self, patch: &Patch) -> Song {
        let usual_s = if plays_one_shots(patch) { 0.0 } else { 1.0 };
        one_note(self.key, self.velocity, self.held_s.unwrap_or(usual_s))
    }
}

/// Whether all its layers play sounds that have their own lengths.
pub fn plays_one_shots(patch: &Patch) -> bool {
    let mut kinds = (0..LAYERS).filter_map(|layer| patch.kind(layer)).peekable();
    kinds.peek().is_some() && kinds.all(|kind| kind.key == Sfx::KEY)
}
