//! The layers' strips, and an instrument that the editor has no page for.

use consort_rack::core::dsp::Quantum;
use consort_rack::core::instrument::{Instrument, Kind, Ports, Settings};
use consort_rack::core::notes::Event;
use consort_rack::core::params::Dial;
use consort_rack::core::{Activity, Failure, Processor, Reader, Receiver, Setup, knobs};
use egui::vec2;

use crate::*;

const BREAKING_KEY: u8 = 1;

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

#[test]
fn a_failed_layer_says_why_and_sounds_again_once_it_is_restarted() {
    let mut rig = Rig::new(Patch::new(Catalog::new(&[Kind::of::<Fragile>()])));
    rig.drag("A Fragile Height", vec2(0.0, -50.0));
    assert!((peak(&rig.note()) - 0.5).abs() < 1e-4);

    rig.play(&[Message::note_on(0, BREAKING_KEY, 1.0)], 256);
    assert_eq!(peak(&rig.note()), 0.0);
    assert!(rig.says("Layer A failed: a string has snapped"));
    rig.click("Restart layer A");
    assert!((peak(&rig.note()) - 0.5).abs() < 1e-4);
    assert!(rig.says("Playing") && !rig.says("snapped"));
}

#[test]
fn a_layer_is_added_soloed_muted_and_split() {
    let mut rig = Rig::new(saw("a.synth.osc1.wave=sine b.synth.osc1.wave=sine b.transpose=7"));
    let heard = |rig: &mut Rig| {
        let spectrum = rig.spectrum();
        [57, 64].map(|key| spectrum.amplitude(consort_measure::key_hz(key)) > 1e-3)
    };
    for (control, expected) in [
        ("Layer B", [true, false]),
        ("Add Synth", [true, true]),
        ("C Solo", [true, true]),
        ("B Solo", [false, true]),
        ("B Mute", [false, false]),
        ("B Solo", [true, false]),
        ("B Mute", [true, true]),
    ] {
        rig.click(control);
        assert_eq!(heard(&mut rig), expected, "{control}");
    }
    rig.drag("A Highest Key", vec2(-70.0, 0.0));
    assert_eq!(heard(&mut rig), [false, true]);
    rig.drag("A Lowest Key", vec2(60.0, 0.0));
    assert!(rig.get("a.key_low") > 57.0 && rig.get("a.key_low") == rig.get("a.key_high"));
}
