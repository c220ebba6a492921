//! One layer: which notes it takes, what plays them, and where that sits in the mix.

use consort_core::instrument::{Kind, Settings};
use consort_core::notes::{Channels, Event, Message, NoteOn};
use consort_core::params::{Count, Dial, Knobs, Unit, Values};
use consort_core::{Runner, Setup, Slot, knobs};
use consort_dsp::{Quantum, Random, SimdLevel, vectorize};

use super::fader::{Fader, LEVEL};
use super::meters::LayerMeters;
use super::patience::Patience;
use super::place::Place;
use crate::catalog::LayerIndices;

knobs! {
    /// The controls that a layer has whatever it runs.
    pub struct StripKnobs {
        /// The layer's level. The bottom of the range is silence.
        "level" => level_db: f32 = LEVEL,
        /// From left to right, at constant power.
        "pan" => pan: f32 = Dial::bipolar("Pan", Unit::None, 1.0),
        /// Shifts the notes that follow.
        "transpose" => transpose: i32 = Count::new("Transpose", Unit::Semitones, -48, 48, 0),
        /// The lowest key that the layer plays, before transposition.
        "key_low" => key_low: i32 = Count::new("Lowest Key", Unit::Key, 0, 127, 0),
        /// The highest key that the layer plays, before transposition.
        "key_high" => key_high: i32 = Count::new("Highest Key", Unit::Key, 0, 127, 127),
        /// The softest velocity that the layer plays, before the velocity curve.
        "velocity_low" => velocity_low: i32 = Count::new("Lowest Velocity", Unit::None, 1, 127, 1),
        /// The hardest velocity that the layer plays, before the velocity curve.
        "velocity_high" => velocity_high: i32 = Count::new("Highest Velocity", Unit::None, 1, 127, 127),
        /// The MIDI channel that the layer plays, or 0 for all.
        "channel" => channel: i32 = Count::new("Channel", Unit::None, 0, 16, 0),
    }
}

impl StripKnobs {
    fn takes(&self, note: &NoteOn) -> bool {
        let velocity = ((note.velocity * 127.0 + 0.5) as i32).max(1);
        (self.key_low..=self.key_high).contains(&note.key.into())
            && (self.velocity_low..=self.velocity_high).contains(&velocity)
            && (self.channel == 0 || self.channel == i32::from(note.channel) + 1)
    }
}

pub struct Layer {
    indices: LayerIndices,
    strip: StripKnobs,
    places: Box<[Place]>,
    selected: Option<usize>,
    fader: Fader,
    /// Makes this layer's randomness differ from the others'.
    salt: u64,
    simd: SimdLevel,
    pub tail_s: f32,
}

impl Layer {
    pub fn new(indices: &LayerIndices, kinds: &[Kind], setup: Setup, values: &[f32]) -> Self {
        let places = kinds.iter().zip(&indices.instruments);
        let place = |(kind, range): (_, &std::ops::Range<usize>)| {
            Place::new(kind, &indices.name, setup, &values[range.clone()])
        };
        Self {
            indices: indices.clone(),
            strip: StripKnobs::read(&mut Values::new(&values[indices.strip.clone()])),
            places: places.map(place).collect(),
            selected: None,
            fader: Fader::new(setup.sample_rate),
            salt: indices.name.bytes().map(u64::from).sum::<u64>() << 32,
            simd: setup.simd,
            tail_s: 0.0,
        }
    }

    pub fn slots(&self) -> Vec<Slot> {
        self.places.iter().map(|place| place.slot.clone()).collect()
    }

    pub fn configure(&mut self, patch: &Settings, kinds: &[Kind], runner: &mut Runner) {
        self.strip = StripKnobs::read(&mut Values::new(&patch.values[self.indices.strip.clone()]));
        self.fader.aim(self.strip.level_db, self.strip.pan, false);

        let selected = self.indices.selected(&patch.values);
        self.tail_s = 0.0;
        if let Some(kind) = selected {
            let values = &patch.values[self.indices.instruments[kind].clone()];
            self.places[kind].configure(values, Random::new(patch.seed ^ self.salt).bits());
            self.tail_s = (kinds[kind].tail_s)(values);
        }
        if std::mem::replace(&mut self.selected, selected) != selected {
            for (kind, place) in self.places.iter_mut().enumerate() {
                place.select(selected == Some(kind), runner);
            }
        }
    }

    /// Only note-ons are filtered. All else passes, so that moving a range leaves nothing stuck.
    pub fn send(&mut self, mut event: Event, shaped_velocity: f32, channels: &Channels) {
        let Some(kind) = self.selected else { return };
        if let Message::NoteOn(note) = &mut event.message {
            if !self.strip.takes(note) {
                return;
            }
            note.transpose = note.transpose.saturating_add(self.strip.transpose as i8);
            note.velocity = shaped_velocity;
        }
        self.places[kind].send(event, channels);
    }

    pub fn reset(&mut self, channels: &Channels) {
        self.fader.rest();
        for place in &mut self.places {
            place.reset(channels);
        }
    }

    /// Renders one quantum, and returns whether `out` holds sound.
    #[inline]
    pub fn render(
        &mut self,
        (runner, patience): (&mut Runner, &mut Patience),
        channels: &Channels,
        [out, spare]: &mut [[Quantum; 2]; 2],
        start_frame: u64,
    ) -> bool {
        if let Some(kind) = self.selected {
            self.places[kind].brief(channels);
        }
        let mut sounding = false;
        // Two places sound together only while one fades out for the other.
        for place in self.places.iter_mut().filter(|place| place.is_due(start_frame)) {
            if !sounding {
                sounding = place.run(runner, patience, out, start_frame);
            } else if place.run(runner, patience, spare, start_frame) {
                vectorize!(self.simd, simd => super::mix(simd, spare, out));
            }
        }
        match sounding {
            true => vectorize!(self.simd, simd => self.fader.apply(simd, out)),
            false => self.fader.rest(),
        }
        sounding
    }

    pub fn dropped_notes(&self) -> u64 {
        self.places.iter().map(Place::dropped_notes).sum()
    }

    pub fn report(&mut self, meters: &mut LayerMeters) {
        let place = self.selected.map(|kind| &mut self.places[kind]);
        meters.report(place.map(|place| (place.slot.status(), *place.meters.latest())));
    }
}
