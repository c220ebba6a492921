//! A layer that fails, fails alone.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use consort_measure::{first_difference, onset, peak};
use consort_rack::core::dsp::Quantum;
use consort_rack::core::instrument::{Instrument, Kind, Ports};
use consort_rack::core::notes::{Channels, Event, Message};
use consort_rack::core::{
    Activity, Failure, Inline, Pace, Processor, Receiver, Setup, Status, WorkerThread, knobs,
};
use consort_rack::{Bounce, Catalog, Options, Patch, Rack, Score, demo_song};

use crate::support::{Cue, RATE, midi, on, play_on, with};

const PANIC: u8 = 1;
const NAN: u8 = 2;
const OVERRUN: u8 = 3;
/// Writes the channel's bend in semitones on the note's frame.
const TELL_BEND: u8 = 4;
/// Writes a 1 a second after the note, and counts its calls meanwhile.
const ALARM: u8 = 5;
static CALLS_BEFORE_ALARM: AtomicUsize = AtomicUsize::new(0);

knobs! {
    pub struct NoKnobs {
        /// Does nothing.
        "idle" => _idle: bool = consort_rack::core::params::Switch::new("Idle", false),
    }
}

/// Silent until one of the keys above is played. It is slow to build.
struct Saboteur {
    events: Receiver<Event>,
    channels: Channels,
    alarm: Option<u64>,
}

impl Instrument for Saboteur {
    const KEY: &'static str = "saboteur";
    const NAME: &'static str = "Saboteur";
    type Knobs = NoKnobs;

    fn tail_s(_: &NoKnobs) -> f32 {
        1.0
    }
}

impl Processor for Saboteur {
    type Arg = Ports;

    fn init(_: &Setup, ports: Ports) -> Result<Self, Failure> {
        std::thread::sleep(Duration::from_millis(20));
        Ok(Self { events: ports.events.receiver()?, channels: Channels::default(), alarm: None })
    }

    fn process(&mut self, block: &mut [Quantum], start_frame: u64) -> Result<Activity, Failure> {
        while let Some(event) = self.events.receive() {
            self.channels.apply(&event.message);
            let Message::NoteOn(note) = event.message else { continue };
            let sample = &mut block[0][event.offset_from(start_frame)];
            match note.key {
                PANIC => panic!("sabotage"),
                NAN => *sample = f32::NAN,
                OVERRUN => {
                    let started = cpu_time::ThreadTime::now();
                    while started.elapsed() < Duration::from_millis(30) {}
                    *sample = 0.5;
                }
                TELL_BEND => *sample = self.channels[0].pitch_semitones(),
                ALARM => self.alarm = Some(event.frame + RATE as u64),
                _ => {}
            }
        }
        if let Some(alarm) = self.alarm {
            CALLS_BEFORE_ALARM.fetch_add(1, Ordering::Relaxed);
            let Some(sample) = block[0].get_mut((alarm - start_frame) as usize) else {
                return Ok(Activity::AsleepUntil(alarm));
            };
            (*sample, self.alarm) = (1.0, None);
        }
        Ok(if block[0] == Quantum::SILENT { Activity::Asleep } else { Activity::Sounding })
    }
}

fn catalog() -> Arc<Catalog> {
    Catalog::new(&[Catalog::built_in().kinds(), &[Kind::of::<Saboteur>()]].concat())
}

fn patch(settings: &str) -> Patch {
    with(Patch::new(catalog()), &format!("master.output.mode=off {settings}"))
}

fn live(settings: &str) -> Rack {
    let options = Options::new(RATE as f32, Pace::live(256, RATE as f32));
    Rack::new(&patch(settings), options, Inline::default())
}

#[test]
fn the_other_layers_play_on_unchanged() {
    let others = "a.synth.osc1.unison=5 c.processor=synth c.transpose=7";
    for (key, failure) in [
        (PANIC, Failure::Panicked("sabotage".into())),
        (NAN, Failure::NotFinite),
        (OVERRUN, Failure::Overran(Duration::from_millis(20))),
    ] {
        let cues = [on(0, 60), on(1000, key), on(3000, 64)];
        let mut rack = live(&format!("{others} b.processor=saboteur"));
        let found = play_on(&mut rack, &cues, 6000).concat();
        assert_eq!(
            first_difference(&found, &play_on(&mut live(others), &cues, 6000).concat()),
            None
        );
        assert_eq!(
            [0, 1, 2].map(|layer| rack.layers().failure(layer)),
            [None, Some(failure), None]
        );
    }
}

#[test]
fn a_layer_restarts_three_times_and_then_when_the_user_says() {
    let mut rack = live("a.processor=saboteur");
    let mut remote = rack.remote();
    for expected in [Status::Asleep, Status::Asleep, Status::Asleep, Status::Failed] {
        play_on(&mut rack, &[on(0, NAN)], 500);
        assert_eq!(remote.meters().layers[0].status, expected);
    }
    // What is played meanwhile mustn't burst out later, but the wheel's position must be known.
    let unheard = [midi(0, [0xE0, 0, 0]), on(10, TELL_BEND)];
    assert_eq!(peak(&play_on(&mut rack, &unheard, 500)[0]), 0.0);
    remote.layers().restart(0);
    let [left, _] = play_on(&mut rack, &[on(100, TELL_BEND)], 500);
    assert_eq!((onset(&left), left[100], rack.layers().failure(0)), (Some(100), -2.0, None));
}

#[test]
fn a_failure_ends_a_bounce_and_names_the_layer() {
    let options = Options::new(RATE as f32, Pace::Offline);
    let mut rack = Rack::new(&patch("d.processor=saboteur"), options, Inline::default());
    let mut song = demo_song();
    song.events[40].bytes = [0x90, PANIC, 100];
    let score = Score::new(&song, RATE as u32);
    let bounce = Bounce { score, sample_rate: RATE as u32, block_frames: 512, frames: None };
    let error = bounce.collect(&mut rack).unwrap_err().to_string();
    assert_eq!(error, "layer D (saboteur) failed: it panicked: sabotage");
}

#[test]
fn a_bounce_waits_for_a_processor_even_if_the_host_calls_it_live() {
    let (index, choice) =
        (catalog().index_of("b.processor").unwrap(), catalog().kinds().len() as f32);
    let at = 20 * RATE;
    let cues = [midi(0, [0xE0, 0, 0]), (at, Cue::Set(index, choice)), on(at, TELL_BEND)];
    for pace in [Pace::Offline, Pace::live(256, RATE as f32)] {
        let options = Options::new(RATE as f32, pace);
        let mut rack = Rack::new(&patch("a.processor=off"), options, WorkerThread::default());
        assert_eq!(onset(&play_on(&mut rack, &cues, at + 100)[0]), Some(at), "{pace:?}");
    }
}

#[test]
fn a_sleeper_is_left_alone_until_its_own_event_whatever_is_set_to_the_same_value() {
    let mut rack = live("a.processor=saboteur");
    let same = Cue::Set(catalog().index_of("a.saboteur.idle").unwrap(), 0.0);
    let [left, _] = play_on(&mut rack, &[on(77, ALARM), (5000, same)], 2 * RATE);
    assert_eq!((onset(&left), CALLS_BEFORE_ALARM.load(Ordering::Relaxed)), (Some(RATE + 77), 2));
}
