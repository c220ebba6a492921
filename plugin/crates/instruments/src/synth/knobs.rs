//! The synth's controls.

use consort_core::knobs;
use consort_core::notes::Polyphony;
use consort_core::params::{Choice, Count, Dial, Group, Unit};
use consort_dsp::{EnvelopeShape, FilterMode, FilterSlope, LfoShape, MAX_UNISON, Wave};

pub const MAX_VOICES: usize = 64;

const WAVES: &[(&str, Wave)] = &[
    ("saw", Wave::Saw),
    ("pulse", Wave::Pulse),
    ("triangle", Wave::Triangle),
    ("sine", Wave::Sine),
];
const FILTER_MODES: &[(&str, FilterMode)] = &[
    ("lowpass", FilterMode::Lowpass),
    ("highpass", FilterMode::Highpass),
    ("bandpass", FilterMode::Bandpass),
    ("notch", FilterMode::Notch),
];
const SLOPES: &[(&str, FilterSlope)] = &[("12", FilterSlope::Db12), ("24", FilterSlope::Db24)];
const LFO_SHAPES: &[(&str, LfoShape)] = &[
    ("sine", LfoShape::Sine),
    ("triangle", LfoShape::Triangle),
    ("saw", LfoShape::Saw),
    ("ramp", LfoShape::Ramp),
    ("square", LfoShape::Square),
    ("random", LfoShape::Random),
];
const PLAY_MODES: &[(&str, Polyphony)] = &[
    ("poly", Polyphony::Poly(MAX_VOICES)),
    ("mono", Polyphony::Mono),
    ("legato", Polyphony::Legato),
];

knobs! {
    /// The synth's controls.
    pub struct SynthKnobs {
        /// The oscillators.
        "osc" => oscillators: [OscillatorKnobs; 2] =
            Group::new("Osc").with_defaults(&[("osc2.level", 0.0)]).numbered(),
        /// What the filter lets through.
        "filter" => filter: FilterMode = Choice::new("Filter", FILTER_MODES, FilterMode::Lowpass),
        /// How steeply the filter falls, in dB an octave.
        "slope" => slope: FilterSlope = Choice::new("Slope", SLOPES, FilterSlope::Db24),
        /// Where the filter turns. At the top of the range a lowpass is fully open.
        "cutoff" => cutoff_hz: f32 = Dial::hz("Cutoff", 20.0, 24_000.0, 24_000.0),
        /// How much the filter rings at its cutoff.
        "resonance" => resonance: f32 = Dial::percent("Resonance", 0.0),
        /// How far the cutoff follows the keys, from C4.
        "key_track" => key_track: f32 = Dial::percent("Key Track", 0.0),
        /// How far the second envelope moves the cutoff.
        "cutoff_env" => cutoff_env: f32 = Dial::bipolar("Cutoff Env", Unit::Semitones, 96.0),
        /// How far the softest touch lowers the cutoff.
        "cutoff_velocity" => cutoff_velocity: f32 =
            Dial::linear("Cutoff Velocity", Unit::Semitones, 0.0, 72.0, 0.0),
        /// How far full pressure, on a key or its channel, moves the cutoff.
        "cutoff_pressure" => cutoff_pressure: f32 =
            Dial::linear("Cutoff Pressure", Unit::Semitones, -72.0, 72.0, 12.0),
        /// The first envelope shapes the level, and the second the cutoff.
        "env" => envelopes: [EnvelopeKnobs; 2] = Group::new("Env")
            .with_defaults(&[("env2.sustain", 0.0), ("env2.release", 0.5)])
            .numbered(),
        /// The low-frequency oscillator.
        "lfo1" => lfo: LfoKnobs = Group::new("LFO 1"),
        /// How much the level depends on the touch.
        "velocity" => velocity: f32 = Dial::percent("Velocity", 80.0),
        /// How much vibrato the mod wheel adds.
        "wheel_vibrato" => wheel_vibrato: f32 =
            Dial::linear("Wheel Vibrato", Unit::Semitones, 0.0, 12.0, 0.5),
        /// Chords, one note at a time, or one note with no new attack where notes overlap.
        "mode" => mode: Polyphony = Choice::new("Mode", PLAY_MODES, Polyphony::Poly(MAX_VOICES)),
        /// The most notes that sound at once.
        "voices" => voices: i32 =
            Count::new("Voices", Unit::None, 1, MAX_VOICES as i32, MAX_VOICES as i32),
    }
}

knobs! {
    /// One oscillator's controls.
    pub struct OscillatorKnobs {
        /// The oscillator's wave.
        "wave" => wave: Wave = Choice::new("Wave", WAVES, Wave::Saw),
        /// The oscillator's level. At zero it costs nothing.
        "level" => level: f32 = Dial::percent("Level", 100.0),
        /// Transposes the oscillator.
        "pitch" => semitones: i32 = Count::new("Pitch", Unit::Semitones, -48, 48, 0),
        /// Tunes the oscillator.
        "fine" => cents: f32 = Dial::bipolar("Fine", Unit::Cents, 100.0),
        /// The share of each cycle that the pulse wave spends high.
        "pulse_width" => pulse_width: f32 =
            Dial::linear("Pulse Width", Unit::Percent, 3.0, 97.0, 50.0),
        /// How many detuned copies play each note.
        "unison" => unison: i32 = Count::new("Unison", Unit::None, 1, MAX_UNISON as i32, 1),
        /// How far the outermost copies lie from the note.
        "detune" => detune_cents: f32 = Dial::linear("Detune", Unit::Cents, 0.0, 100.0, 15.0),
        /// How far the copies spread between the speakers.
        "width" => width: f32 = Dial::percent("Width", 80.0),
    }
}

knobs! {
    /// One envelope's controls.
    pub struct EnvelopeKnobs {
        /// The time from the key to the peak.
        "attack" => attack_s: f32 = Dial::seconds("Attack", 0.0, 20.0, 0.002),
        /// The time from the peak to the sustain level.
        "decay" => decay_s: f32 = Dial::seconds("Decay", 0.001, 20.0, 1.0),
        /// The level while the key is held.
        "sustain" => sustain: f32 = Dial::percent("Sustain", 100.0),
        /// The time from letting go to zero.
        "release" => release_s: f32 = Dial::seconds("Release", 0.001, 20.0, 0.1),
    }
}

knobs! {
    /// The low-frequency oscillator's controls.
    pub struct LfoKnobs {
        /// The LFO's course. It starts anew with each note.
        "shape" => shape: LfoShape = Choice::new("Shape", LFO_SHAPES, LfoShape::Sine),
        /// The LFO's speed.
        "rate" => rate_hz: f32 = Dial::hz("Rate", 0.01, 50.0, 5.5),
        /// How far the LFO moves the pitch.
        "pitch" => pitch: f32 = Dial::bipolar("Pitch", Unit::Semitones, 24.0),
        /// How far the LFO moves the cutoff.
        "cutoff" => cutoff: f32 = Dial::bipolar("Cutoff", Unit::Semitones, 72.0),
        /// How far the LFO moves the pulse width.
        "pulse_width" => pulse_width: f32 = Dial::bipolar("Pulse Width", Unit::Percent, 47.0),
        /// How deeply the LFO dips the level.
        "level" => level: f32 = Dial::percent("Level", 0.0),
    }
}

/// The settings that can't change under a sounding note without a click.
#[derive(Clone, Copy, PartialEq)]
pub struct Wiring {
    pub oscillators: [(Wave, usize); 2],
    pub filter: (FilterMode, FilterSlope),
}

impl SynthKnobs {
    #[inline(always)]
    pub(super) fn wiring(&self) -> Wiring {
        Wiring {
            oscillators: self.oscillators.map(|knobs| (knobs.wave, knobs.unison as usize)),
            filter: (self.filter, self.slope),
        }
    }

    pub(super) fn polyphony(&self) -> Polyphony {
        match self.mode {
            Polyphony::Poly(_) => Polyphony::Poly(self.voices as usize),
            mono => mono,
        }
    }

    #[inline(always)]
    pub(super) fn shapes(&self, sample_rate: f32) -> [EnvelopeShape; 2] {
        self.envelopes.map(|knobs| {
            let times_s = [knobs.attack_s, knobs.decay_s, knobs.release_s];
            EnvelopeShape::new(times_s, knobs.sustain, sample_rate)
        })
    }
}
