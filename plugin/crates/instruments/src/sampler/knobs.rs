//! The sampler's controls. At their defaults, a file plays as it is written.

use consort_core::knobs;
use consort_core::params::{Choice, Count, Curve, Dial, Group, Switch, Unit};
use consort_dsp::resample::Quality;
use consort_formats::audio::LoopKind;
use consort_formats::bank::{FilterKind, Looping};

pub const MAX_VOICES: usize = 512;
/// How many of an instrument's labelled controllers have knobs.
pub const KNOBS: usize = 48;
/// The top of the cutoff's range, where a lowpass is out of the way.
pub const OPEN_HZ: f32 = 20_000.0;

type LoopChoice = Option<(Looping, LoopKind)>;

const LOOPS: &[(&str, LoopChoice)] = &[
    ("auto", None),
    ("off", Some((Looping::Off, LoopKind::Forward))),
    ("forward", Some((Looping::On, LoopKind::Forward))),
    ("alternate", Some((Looping::On, LoopKind::Alternate))),
    ("held", Some((Looping::Held, LoopKind::Forward))),
];
const TRIGGERS: &[(&str, Option<bool>)] =
    &[("auto", None), ("gate", Some(false)), ("one-shot", Some(true))];
const WHEN_FULL: &[(&str, bool)] = &[("steal", false), ("refuse", true)];
const QUALITIES: &[(&str, Quality)] = &[("standard", Quality::Standard), ("best", Quality::Best)];
const FILTERS: &[(&str, FilterKind)] = &[
    ("lowpass", FilterKind::Lowpass),
    ("highpass", FilterKind::Highpass),
    ("bandpass", FilterKind::Bandpass),
    ("notch", FilterKind::Notch),
];

knobs! {
    /// The sampler's controls.
    pub struct SamplerKnobs {
        /// A SoundFont's bank for the program below. Its drum kits are in 128.
        "bank" => bank: i32 = Count::new("Bank", Unit::None, 0, 16_383, 0),
        /// The SoundFont's program, from 0, on every channel that has had no program change since.
        "program" => program: i32 = Count::new("Program", Unit::None, 0, 127, 0),
        /// Whether a SoundFont plays drums on channel 10, as General MIDI has it.
        "drums" => drums: bool = Switch::new("Drums on 10", true),
        /// The key on which a single audio file keeps its pitch. `auto` is the file's own, or else 60.
        "root" => root: i32 = Count::or_auto("Root Key", Unit::Key, 127),
        /// How fast samples play, and so their pitch.
        "speed" => speed: f32 = Dial::linear("Speed", Unit::None, 0.125, 8.0, 1.0).curved(Curve::Exponential),
        /// Fine tuning.
        "tune" => tune_cents: f32 = Dial::bipolar("Tune", Unit::Cents, 100.0),
        /// How far into its sample a note begins.
        "start" => start: f32 = Dial::percent("Start", 0.0),
        /// Plays samples from their ends.
        "reverse" => reverse: bool = Switch::new("Reverse", false),
        /// Whether a note ends with its key, or plays its whole sample. `auto` is as the file says.
        "trigger" => one_shot: Option<bool> = Choice::new("Trigger", TRIGGERS, None),
        /// `auto` loops as the file says. The others use the points below; `held` loops until the release.
        "loop" => looping: LoopChoice = Choice::new("Loop", LOOPS, None),
        /// Where the loop begins, unless that is `auto`.
        "loop_start" => loop_start: f32 = Dial::percent("Loop Start", 0.0),
        /// Where it ends.
        "loop_end" => loop_end: f32 = Dial::percent("Loop End", 100.0),
        /// How often a loop is repeated before the sample plays on. 0 is for ever, or as the file says.
        "loop_count" => repeats: i32 = Count::new("Loop Count", Unit::None, 0, 100, 0),
        /// For how long the end of a forward loop blends into its start.
        "crossfade" => crossfade_s: f32 = Dial::seconds("Crossfade", 0.0, 2.0, 0.0),
        /// The least time that a note takes to rise.
        "attack" => attack_s: f32 = Dial::seconds("Attack", 0.0, 10.0, 0.0),
        /// The time of its fall towards a sustain below 100%.
        "decay" => decay_s: f32 = Dial::seconds("Decay", 0.0, 30.0, 2.0),
        /// Below 100%, this and the decay take the place of the file's own.
        "sustain" => sustain: f32 = Dial::percent("Sustain", 100.0),
        /// The least time that a note takes to die away.
        "release" => release_s: f32 = Dial::seconds("Release", 0.0, 30.0, 0.0),
        /// How much velocity changes the level. A SoundFont has its own say.
        "velocity" => velocity: f32 = Dial::percent("Velocity", 100.0),
        /// A 12 dB filter for each voice, after the file's own.
        "filter" => filter: FilterKind = Choice::new("Filter", FILTERS, FilterKind::Lowpass),
        /// Its frequency. At the top, a lowpass without resonance does nothing.
        "cutoff" => cutoff_hz: f32 = Dial::hz("Cutoff", 20.0, OPEN_HZ, OPEN_HZ),
        /// The height of its peak.
        "resonance" => resonance_db: f32 = Dial::linear("Resonance", Unit::Db, 0.0, 24.0, 0.0),
        /// How far the cutoff follows the key, from C4.
        "key_track" => key_track: f32 = Dial::percent("Key Track", 0.0),
        /// How far the softest note lowers the cutoff.
        "cutoff_velocity" => cutoff_velocity: f32 = Dial::linear("Cutoff Velocity", Unit::Semitones, 0.0, 72.0, 0.0),
        /// Scales what a song or a file sends to the rack's reverb.
        "reverb" => reverb: f32 = Dial::linear("Reverb", Unit::Percent, 0.0, 400.0, 100.0),
        /// Scales what a song or a file sends to the chorus.
        "chorus" => chorus: f32 = Dial::linear("Chorus", Unit::Percent, 0.0, 400.0, 100.0),
        /// `best` keeps spurs under −100 dB and filters raised pitches, at several times the cost.
        "quality" => quality: Quality = Choice::new("Quality", QUALITIES, Quality::Standard),
        /// The most samples that sound at once.
        "voices" => voices: i32 = Count::new("Voices", Unit::None, 1, MAX_VOICES as i32, 256),
        /// With all of those in use, a new note takes the place of an older one, or isn't played.
        "when_full" => refuses: bool = Choice::new("When Full", WHEN_FULL, false),
        /// An SFZ instrument's labelled controllers.
        "knob" => knobs: [ControllerKnob; KNOBS] = Group::new("Knob").numbered(),
    }
}

knobs! {
    /// The knob of a labelled controller.
    pub struct ControllerKnob {
        /// Sets one of the controllers that an SFZ file labels, in the order of their numbers. `auto` is where the file sets it.
        "" => value: i32 = Count::or_auto("", Unit::None, 127),
    }
}
