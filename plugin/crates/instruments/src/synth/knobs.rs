//! The synth's controls.

use std::sync::LazyLock;

use consort_core::instrument::Variation::{self, Ratio, Travel};
use consort_core::notes::Polyphony;
use consort_core::params::{Choice, Control, Count, Dial, Group, Knobs, Switch, Unit};
use consort_core::{NOTE_LENGTHS, knobs};
use consort_dsp::LfoShape;
use consort_dsp::filter::{FilterMode, FilterSlope, Response};
use consort_dsp::oscillator::{MAX_UNISON, Wave};

use crate::Source;

pub const MAX_VOICES: usize = 64;
/// How many envelopes the synth has.
pub const ENVELOPES: usize = 3;
/// How many LFOs the synth has.
pub const LFOS: usize = 4;
/// How many routings the synth has.
pub const ROUTES: usize = 16;

const WAVES: &[(&str, Wave)] = &[
    ("saw", Wave::Saw),
    ("pulse", Wave::Pulse),
    ("triangle", Wave::Triangle),
    ("sine", Wave::Sine),
    ("table", Wave::Table),
];
const SUB_WAVES: &[(&str, Wave)] =
    &[("sine", Wave::Sine), ("triangle", Wave::Triangle), ("square", Wave::Pulse)];
const LOWPASS: FilterMode = FilterMode::Svf(Response::Lowpass);
const FILTER_MODES: &[(&str, FilterMode)] = &[
    ("lowpass", LOWPASS),
    ("highpass", FilterMode::Svf(Response::Highpass)),
    ("bandpass", FilterMode::Svf(Response::Bandpass)),
    ("notch", FilterMode::Svf(Response::Notch)),
    ("ladder", FilterMode::Ladder),
    ("comb", FilterMode::Comb),
];
const SLOPES: &[(&str, FilterSlope)] = &[("12", FilterSlope::Db12), ("24", FilterSlope::Db24)];
const LFO_SHAPES: &[(&str, LfoShape)] = &[
    ("sine", LfoShape::Sine),
    ("triangle", LfoShape::Triangle),
    ("saw", LfoShape::Saw),
    ("ramp", LfoShape::Ramp),
    ("square", LfoShape::Square),
    ("random", LfoShape::Random),
    ("drift", LfoShape::Drift),
];
const LFO_MODES: &[(&str, bool)] = &[("note", false), ("free", true)];
const PLAY_MODES: &[(&str, Polyphony)] = &[
    ("poly", Polyphony::Poly(MAX_VOICES)),
    ("mono", Polyphony::Mono),
    ("legato", Polyphony::Legato),
];

/// The timbre varies, and the notes stay in tune.
pub const VARIATIONS: &[(&str, Variation)] = &[
    ("osc1.pulse_width", Travel(0.3)),
    ("osc1.position", Travel(0.3)),
    ("osc1.detune", Ratio(1.0)),
    ("osc2.level", Ratio(1.0)),
    ("osc2.position", Travel(0.3)),
    ("fm", Ratio(1.0)),
    ("noise", Ratio(1.0)),
    ("drive", Ratio(1.0)),
    ("cutoff", Travel(0.2)),
    ("resonance", Ratio(0.5)),
    ("cutoff_env", Ratio(0.7)),
    ("env1.attack", Ratio(1.5)),
    ("env1.decay", Ratio(1.0)),
    ("env1.release", Ratio(1.0)),
    ("env2.decay", Ratio(1.5)),
];

/// Every continuous control of the voice, by key, with its index.
static TARGETS: LazyLock<Vec<(&str, Option<usize>)>> = LazyLock::new(|| {
    static KEYS: LazyLock<Vec<(usize, String)>> = LazyLock::new(|| {
        let params = VoiceKnobs::params().into_iter().enumerate();
        params
            .filter(|(_, param)| param.is_continuous())
            .map(|(index, param)| (index, param.key))
            .collect()
    });
    [("none", None)]
        .into_iter()
        .chain(KEYS.iter().map(|(index, key)| (&**key, Some(*index))))
        .collect()
});

knobs! {
    /// The synth's controls.
    pub struct SynthKnobs {
        /// These come first, so that a control's index is the same here as among themselves.
        "" => voice: VoiceKnobs = Group::new(""),
        /// Chords, one note at a time, or one note with no new attack where notes overlap.
        "mode" => mode: Polyphony = Choice::new("Mode", PLAY_MODES, Polyphony::Poly(MAX_VOICES)),
        /// The most notes that sound at once.
        "voices" => voices: i32 = Count::new("Voices", Unit::None, 1, MAX_VOICES as i32, MAX_VOICES as i32),
        /// The routings.
        "mod" => routes: [RouteKnobs; ROUTES] = Group::new("Mod").numbered(),
    }
}

knobs! {
    /// The controls of one voice. Each continuous one can be modulated.
    pub struct VoiceKnobs {
        /// The oscillators.
        "osc" => oscillators: [OscillatorKnobs; 2] =
            Group::new("Osc").with_defaults(&[("osc2.level", 0.0)]).numbered(),
        /// Has oscillator 2 start over with each cycle of oscillator 1.
        "sync" => sync: bool = Switch::new("Sync", false),
        /// How far oscillator 2, whatever its level, moves oscillator 1's phase: up to two cycles.
        "fm" => fm: Control = Dial::percent("FM", 0.0),
        /// How much of oscillator 1 is multiplied by oscillator 2, whatever that one's level.
        "ring" => ring: Control = Dial::percent("Ring", 0.0),
        /// The sub oscillator's level.
        "sub.level" => sub_level: Control = Dial::percent("Sub Level", 0.0),
        /// The sub oscillator's wave.
        "sub.wave" => sub_wave: Wave = Choice::new("Sub Wave", SUB_WAVES, Wave::Sine),
        /// How many octaves from the note the sub oscillator plays.
        "sub.octave" => sub_octave: i32 = Count::new("Sub Octave", Unit::None, -3, 0, -1),
        /// The level of white noise.
        "noise" => noise: Control = Dial::percent("Noise", 0.0),
        /// How hard the voice is saturated on its way into the filter.
        "drive" => drive: Control = Dial::percent("Drive", 0.0),
        /// The kind of filter. The ladder sings from a resonance of 91%, and the comb has a peak at
        /// each multiple of the cutoff.
        "filter" => filter: FilterMode = Choice::new("Filter", FILTER_MODES, LOWPASS),
        /// How steeply the filter falls, in dB an octave.
        "slope" => slope: FilterSlope = Choice::new("Slope", SLOPES, FilterSlope::Db24),
        /// Where the filter turns. At the top of the range a lowpass is fully open.
        "cutoff" => cutoff_hz: Control = Dial::hz("Cutoff", 20.0, 24_000.0, 24_000.0),
        /// How much the filter rings at its cutoff.
        "resonance" => resonance: Control = Dial::percent("Resonance", 0.0),
        /// How far the cutoff follows the keys, from C4.
        "key_track" => key_track: Control = Dial::percent("Key Track", 0.0),
        /// How far envelope 2 moves the cutoff.
        "cutoff_env" => cutoff_env: Control = Dial::bipolar("Cutoff Env", Unit::Semitones, 96.0),
        /// How far the softest touch lowers the cutoff.
        "cutoff_velocity" => cutoff_velocity: Control =
            Dial::linear("Cutoff Velocity", Unit::Semitones, 0.0, 72.0, 0.0),
        /// The voice's level, after envelope 1.
        "level" => level: Control = Dial::percent("Voice Level", 100.0),
        /// The voice's place from left to right.
        "pan" => pan: Control = Dial::bipolar("Voice Pan", Unit::None, 1.0),
        /// Moves all the oscillators.
        "pitch" => pitch: Control = Dial::bipolar("Pitch", Unit::Semitones, 48.0),
        /// How much the level depends on the touch.
        "velocity" => velocity: Control = Dial::percent("Velocity", 80.0),
        /// How much vibrato from LFO 1 the mod wheel adds.
        "wheel_vibrato" => wheel_vibrato: Control =
            Dial::linear("Wheel Vibrato", Unit::Semitones, 0.0, 12.0, 0.5),
        /// How long a note takes to come from the last one's pitch. In legato mode only notes that
        /// overlap glide.
        "glide" => glide_s: Control = Dial::seconds("Glide", 0.0, 10.0, 0.0),
        /// The envelopes.
        "env" => envelopes: [EnvelopeKnobs; ENVELOPES] = Group::new("Env")
            .with_defaults(&[("env2.sustain", 0.0), ("env2.release", 0.5), ("env3.sustain", 0.0), ("env3.release", 0.5)])
            .numbered(),
        /// The low-frequency oscillators.
        "lfo" => lfos: [LfoKnobs; LFOS] = Group::new("LFO").numbered(),
    }
}

knobs! {
    /// One oscillator's controls.
    pub struct OscillatorKnobs {
        /// The oscillator's wave.
        "wave" => wave: Wave = Choice::new("Wave", WAVES, Wave::Saw),
        /// The oscillator's level. At zero it costs nothing.
        "level" => level: Control = Dial::percent("Level", 100.0),
        /// Transposes the oscillator.
        "pitch" => semitones: Control = Dial::bipolar("Pitch", Unit::Semitones, 48.0),
        /// Tunes the oscillator.
        "fine" => cents: Control = Dial::bipolar("Fine", Unit::Cents, 100.0),
        /// The share of each cycle that the pulse wave spends high.
        "pulse_width" => pulse_width: Control = Dial::linear("Pulse Width", Unit::Percent, 3.0, 97.0, 50.0),
        /// The place in the wavetable, from its first cycle to its last.
        "position" => position: Control = Dial::percent("Position", 0.0),
        /// How many detuned copies play each note.
        "unison" => unison: i32 = Count::new("Unison", Unit::None, 1, MAX_UNISON as i32, 1),
        /// How far the outermost copies lie from the note.
        "detune" => detune_cents: Control = Dial::linear("Detune", Unit::Cents, 0.0, 100.0, 15.0),
        /// How far the copies spread between the speakers.
        "width" => width: Control = Dial::percent("Width", 80.0),
    }
}

const RELEASE: Dial = Dial::seconds("Release", 0.001, 20.0, 0.1);

const fn curve(name: &'static str, default: f32) -> Dial {
    Dial::linear(name, Unit::Percent, -100.0, 100.0, default)
}

knobs! {
    /// One envelope's controls.
    pub struct EnvelopeKnobs {
        /// The time from the key to the peak. Envelope 1 shapes the level.
        "attack" => attack_s: Control = Dial::seconds("Attack", 0.0, 20.0, 0.002),
        /// The time from the peak to the sustain level.
        "decay" => decay_s: Control = Dial::seconds("Decay", 0.001, 20.0, 1.0),
        /// The level while the key is held.
        "sustain" => sustain: Control = Dial::percent("Sustain", 100.0),
        /// The time from letting go to zero.
        "release" => release_s: Control = RELEASE,
        /// At 0 the attack is straight. Above, it sets off fast, and below, slowly.
        "attack_curve" => attack_curve: Control = curve("Attack Curve", 8.0),
        /// The same for the decay. At 50% it falls steadily in decibels, through 60 of them.
        "decay_curve" => decay_curve: Control = curve("Decay Curve", 50.0),
        /// The same for the release.
        "release_curve" => release_curve: Control = curve("Release Curve", 50.0),
    }
}

knobs! {
    /// One low-frequency oscillator's controls.
    pub struct LfoKnobs {
        /// The LFO's course.
        "shape" => shape: LfoShape = Choice::new("Shape", LFO_SHAPES, LfoShape::Sine),
        /// Whether it starts anew with each note, or runs freely and alike for all.
        "mode" => free: bool = Choice::new("Mode", LFO_MODES, false),
        /// The LFO's speed, unless it is synced.
        "rate" => rate_hz: Control = Dial::hz("Rate", 0.01, 50.0, 5.5),
        /// The length of a cycle at the song's tempo. A free LFO follows the song's position too.
        "sync" => sync_beats: f64 = Choice::new("Sync", NOTE_LENGTHS, 0.0),
        /// Where in its cycle it starts.
        "phase" => phase: Control = Dial::percent("Phase", 0.0),
        /// Rounds off its jumps.
        "lag" => lag_s: Control = Dial::seconds("Lag", 0.0, 1.0, 0.0),
    }
}

knobs! {
    /// One routing's controls.
    pub struct RouteKnobs {
        /// What moves the target.
        "source" => source: Source = Choice::new("Source", Source::NAMES, Source::None).unautomated(),
        /// The control that is moved, for each voice apart.
        "target" => target: Option<usize> = Choice::new("Target", &TARGETS, None).unautomated(),
        /// How far a source at full moves the target, as a share of its knob's travel.
        "amount" => amount: f32 = Dial::bipolar("Amount", Unit::Percent, 100.0),
        /// A second source that scales the amount.
        "via" => via: Source = Choice::new("Via", Source::NAMES, Source::None).unautomated(),
    }
}

impl SynthKnobs {
    /// The longest release that the routings can bring envelope 1 to.
    pub(super) fn longest_release_s(&self) -> f32 {
        let release = self.voice.envelopes[0].release_s;
        let routes = self
            .routes
            .iter()
            .filter(|route| route.source != Source::None && route.target == Some(release.index));
        RELEASE.raised(release.value, routes.map(|route| route.amount.abs()).sum())
    }

    pub(super) fn polyphony(&self) -> Polyphony {
        match self.mode {
            Polyphony::Poly(_) => Polyphony::Poly(self.voices as usize),
            mono => mono,
        }
    }
}
