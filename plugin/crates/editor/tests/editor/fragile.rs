//! An instrument that the editor has no page for, and that can be made to fail.

use consort_rack::core::dsp::Quantum;
use consort_rack::core::instrument::{Instrument, Kind, Ports, Settings};
use consort_rack::core::notes::{Event, Message};
use consort_rack::core::params::Dial;
use consort_rack::core::{Activity, Failure, Processor, Reader, Receiver, Setup, knobs};
use consort_rack::{Catalog, Patch};

pub const BREAKING_KEY: u8 = 1;

knobs! {
    pub struct FragileKnobs {
        /// The level that it holds.
        "height" => height: f32 = Dial::percent("Height", 25.0),
    }
}

/// Holds a level from its first note on, and fails on one key.
struct Fragile {
    events: Receiver<Event>,
    settings: Reader<Settings>,
    is_playing: bool,
}

impl Instrument for Fragile {
    const KEY: &'static str = "fragile";
    const NAME: &'static str = "Fragile";
    type Knobs = FragileKnobs;

    fn tail_s(_: &FragileKnobs) -> f32 {
        0.0
    }
}

impl Processor for Fragile {
    type Arg = Ports;

    fn init(_: &Setup, ports: Ports) -> Result<Self, Failure> {
        Ok(Self {
            events: ports.events.receiver()?,
            settings: ports.settings.reader()?,
            is_playing: false,
        })
    }

    fn process(&mut self, block: &mut [Quantum], _: u64) -> Result<Activity, Failure> {
        while let Some(event) = self.events.receive() {
            match event.message {
                Message::NoteOn(note) if note.key == BREAKING_KEY => {
                    return Err(Failure::Reported("a string has snapped".into()));
                }
                message => self.is_playing = matches!(message, Message::NoteOn(_)),
            }
        }
        if !self.is_playing {
            return Ok(Activity::Asleep);
        }
        block[0].fill(self.settings.latest().values[0] / 100.0);
        Ok(Activity::Sounding)
    }
}

/// Has it in layer A.
pub fn patch() -> Patch {
    Patch::new(Catalog::new(&[Kind::of::<Fragile>()]))
}
