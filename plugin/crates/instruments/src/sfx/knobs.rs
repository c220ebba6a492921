//! The controls of a one-shot, and the course that they give it.

use consort_core::instrument::Variation::{self, Ratio, Travel};
use consort_core::knobs;
use consort_core::params::{Choice, Count, Curve, Dial, Group, Unit};
use consort_dsp::oscillator::Wave;
use consort_dsp::{Real, math};

pub const MAX_VOICES: usize = 16;
pub const MAX_LENGTH_S: f32 = 10.0;
pub const MAX_FLANGER_S: f32 = 0.02;
/// At these ends of their ranges, the lowpass, the highpass and the two crushers are out of the way.
pub const OPEN_HZ: f32 = 20_000.0;
pub const NO_HIGHPASS_HZ: f32 = 20.0;
pub const FULL_BITS: f32 = 16.0;
pub const FULL_RATE_HZ: f32 = 48_000.0;

/// What a tone plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// A wave that repeats.
    Periodic(Wave),
    /// Random steps, which come faster as the pitch rises.
    Noise,
}

const SINE: Tone = Tone::Periodic(Wave::Sine);
pub const TONES: &[(&str, Tone)] = &[
    ("sine", SINE),
    ("triangle", Tone::Periodic(Wave::Triangle)),
    ("saw", Tone::Periodic(Wave::Saw)),
    ("pulse", Tone::Periodic(Wave::Pulse)),
    ("noise", Tone::Noise),
];
const SCALES: &[(&str, bool)] = &[("octaves", false), ("hertz", true)];

/// Intervals stay, since they are what a chime or a coin is known by.
pub const VARIATIONS: &[(&str, Variation)] = &[
    ("pitch", Ratio(0.9)),
    ("sweep", Ratio(1.0)),
    ("sweep_curve", Travel(0.3)),
    ("vibrato", Ratio(1.5)),
    ("vibrato_rate", Ratio(1.0)),
    ("step1.at", Ratio(0.7)),
    ("tone2.level", Ratio(1.0)),
    ("noise", Ratio(1.0)),
    ("width", Travel(0.3)),
    ("length", Ratio(0.8)),
    ("attack", Ratio(1.0)),
    ("hold", Ratio(1.2)),
    ("decay", Ratio(0.8)),
    ("cutoff", Ratio(1.5)),
    ("cutoff_sweep", Ratio(0.7)),
    ("highpass", Ratio(1.5)),
    ("flanger_from", Ratio(1.5)),
    ("flanger_to", Ratio(1.5)),
    ("crush_rate", Ratio(1.0)),
];

const fn ratios(name: &'static str, unit: Unit, min: f32, max: f32, default: f32) -> Dial {
    Dial::linear(name, unit, min, max, default).curved(Curve::Exponential)
}

const fn sweep(name: &'static str) -> Dial {
    Dial::bipolar(name, Unit::Semitones, 96.0)
}

knobs! {
    /// The controls of a one-shot. It keeps those that it is struck with.
    pub struct SfxKnobs {
        /// The pitch that C4 begins at.
        "pitch" => pitch_hz: f32 = Dial::hz("Pitch", 20.0, 10_000.0, 440.0),
        /// How far the pitch moves by the end.
        "sweep" => sweep: f32 = sweep("Sweep"),
        /// Above zero the sweep sets off fast, and below zero it gathers speed.
        "sweep_curve" => sweep_curve: f32 = Dial::bipolar("Sweep Curve", Unit::Percent, 100.0),
        /// Whether the sweep is even in octaves or in hertz.
        "sweep_scale" => sweeps_in_hz: bool = Choice::new("Sweep Scale", SCALES, false),
        /// The jumps in pitch.
        "step" => steps: [StepKnobs; 3] =
            Group::new("Step").with_defaults(&[("step2.at", 50.0), ("step3.at", 75.0)]).numbered(),
        /// How many times the sweep and the steps play within the length.
        "repeats" => repeats: i32 = Count::new("Repeats", Unit::None, 1, 32, 1),
        /// How far the pitch swings either way.
        "vibrato" => vibrato: f32 = Dial::linear("Vibrato", Unit::Semitones, 0.0, 24.0, 0.0).curved(Curve::Cubic),
        /// How fast it swings.
        "vibrato_rate" => vibrato_hz: f32 = Dial::hz("Vibrato Rate", 0.5, 60.0, 12.0),
        /// The tones.
        "tone" => tones: [ToneKnobs; 2] = Group::new("Tone").with_defaults(&[("tone2.level", 0.0)]).numbered(),
        /// The second tone's frequency over the first's.
        "tone2.ratio" => ratio: f32 = ratios("Tone 2 Ratio", Unit::None, 0.125, 16.0, 1.5),
        /// The level of white noise.
        "noise" => noise: f32 = Dial::percent("Noise", 0.0),
        /// The share of each cycle that a pulse spends high.
        "width" => width: f32 = Dial::linear("Pulse Width", Unit::Percent, 3.0, 97.0, 50.0),
        /// How much that share grows by the end.
        "width_sweep" => width_sweep: f32 = Dial::bipolar("Width Sweep", Unit::Percent, 100.0),
        /// How long the sound lasts, whenever its key comes up.
        "length" => length_s: f32 = ratios("Length", Unit::Seconds, 0.005, MAX_LENGTH_S, 0.3),
        /// How long it takes to rise, in a straight line.
        "attack" => attack_s: f32 = Dial::seconds("Attack", 0.0, 5.0, 0.004),
        /// The time from its start to that of the decay.
        "hold" => hold_s: f32 = Dial::seconds("Hold", 0.0, 5.0, 0.0),
        /// How much louder the hold begins than it ends: up to three times.
        "punch" => punch: f32 = Dial::percent("Punch", 0.0),
        /// The rate of the exponential decay, in nepers a second. Each is 8.7 dB.
        "decay" => decay_per_s: f32 = Dial::linear("Decay", Unit::None, 0.0, 300.0, 12.0).curved(Curve::Cubic),
        /// How long the fade at the very end takes.
        "fade" => fade_s: f32 = ratios("Fade", Unit::Seconds, 0.001, MAX_LENGTH_S, 0.002),
        /// Where the lowpass turns. At the top, and with no sweep, it is off.
        "cutoff" => cutoff_hz: f32 = Dial::hz("Cutoff", 20.0, OPEN_HZ, OPEN_HZ),
        /// How far that moves by the end.
        "cutoff_sweep" => cutoff_sweep: f32 = sweep("Cutoff Sweep"),
        /// How much the lowpass rings at its cutoff.
        "resonance" => resonance: f32 = Dial::percent("Resonance", 0.0),
        /// Where the highpass turns. At the bottom, and with no sweep, it is off.
        "highpass" => highpass_hz: f32 = Dial::hz("Highpass", NO_HIGHPASS_HZ, 10_000.0, NO_HIGHPASS_HZ),
        /// How far that moves by the end.
        "highpass_sweep" => highpass_sweep: f32 = sweep("Highpass Sweep"),
        /// The level of a delayed copy, beside the sound itself.
        "flanger" => flanger: f32 = Dial::percent("Flanger", 0.0),
        /// The copy's delay at the start.
        "flanger_from" => flanger_from_s: f32 = ratios("Flanger From", Unit::Seconds, 0.0001, MAX_FLANGER_S, 0.0005),
        /// The copy's delay at the end.
        "flanger_to" => flanger_to_s: f32 = ratios("Flanger To", Unit::Seconds, 0.0001, MAX_FLANGER_S, 0.005),
        /// Rounds the wave to so many bits, before the envelope. The top is off.
        "crush_bits" => bits: f32 = ratios("Crush Bits", Unit::None, 2.0, FULL_BITS, FULL_BITS),
        /// Holds each sample as a converter of this rate would, aliases and all. The top is off.
        "crush_rate" => crush_hz: f32 = Dial::hz("Crush Rate", 500.0, FULL_RATE_HZ, FULL_RATE_HZ),
        /// At 0 dB, a sine at full level and velocity peaks at −4 dBFS.
        "gain" => gain_db: f32 = Dial::linear("Gain", Unit::Db, -36.0, 36.0, 0.0),
        /// How much the level depends on the touch.
        "velocity" => velocity: f32 = Dial::percent("Velocity", 40.0),
        /// How far the tones and the filters follow the keys, from C4.
        "key_track" => key_track: f32 = Dial::percent("Key Track", 100.0),
        /// A key that is struck again within this time of its last sound is ignored.
        "guard" => guard_s: f32 = Dial::seconds("Retrigger Guard", 0.0, 2.0, 0.03),
        /// The most sounds at once. With 1, each cuts off the last.
        "voices" => voices: i32 = Count::new("Voices", Unit::None, 1, MAX_VOICES as i32, MAX_VOICES as i32),
    }
}

crate::routes::dials!(SfxKnobs);

knobs! {
    /// One tone's controls.
    pub struct ToneKnobs {
        /// The tone's wave. Its `noise` follows the pitch.
        "wave" => wave: Tone = Choice::new("Wave", TONES, SINE),
        /// The tone's level.
        "level" => level: f32 = Dial::percent("Level", 100.0),
    }
}

knobs! {
    /// One jump in pitch.
    pub struct StepKnobs {
        /// How far the pitch jumps. Steps add up.
        "pitch" => semitones: f32 = Dial::bipolar("Pitch", Unit::Semitones, 36.0),
        /// When it jumps, as a share of the length or of one repeat.
        "at" => at: f32 = Dial::percent("At", 25.0),
    }
}

#[inline(always)]
pub fn interval(semitones: f32) -> f32 {
    math::exp2(semitones * (1.0 / 12.0))
}

impl SfxKnobs {
    /// The first tone's frequency on C4, so long after the start.
    #[inline(always)]
    pub fn hz_at(&self, seconds: f32) -> f32 {
        let runs = self.repeats as f32;
        let done = (seconds / self.length_s).min(1.0) * runs;
        let share = done - math::floor(done).min(runs - 1.0);
        // Schlick's bias, which is a straight line at 1.
        let bias = math::exp2(4.0 * self.sweep_curve);
        let swept = share * bias / (1.0 + (bias - 1.0) * share);
        let sweep = match self.sweeps_in_hz {
            true => 1.0 + (interval(self.sweep) - 1.0) * swept,
            false => interval(self.sweep * swept),
        };
        let mut semitones = self.vibrato * math::sin_turns(self.vibrato_hz * seconds);
        for step in &self.steps {
            semitones += if share >= step.at { step.semitones } else { 0.0 };
        }
        self.pitch_hz * sweep * interval(semitones)
    }

    /// The envelope, from 0 to 1, so long after the start and before the end.
    #[inline(always)]
    pub fn level_at<T: Real>(&self, seconds: T, left_s: T) -> T {
        // Lets a time of zero pass at once.
        const INSTANT_S: f32 = 1e-9;
        let begun = seconds + INSTANT_S;
        let attack = (begun * (1.0 / self.attack_s.max(INSTANT_S))).within(0.0, 1.0);
        let held = (begun * (1.0 / self.hold_s.max(INSTANT_S))).within(0.0, 1.0);
        let drop = if self.hold_s > 0.0 { 1.0 / (1.0 + 2.0 * self.punch) - 1.0 } else { 0.0 };
        let decaying_s = (seconds - self.hold_s).within(0.0, MAX_LENGTH_S);
        let decay = math::exp2(decaying_s * (self.decay_per_s * -std::f32::consts::LOG2_E));
        let fade = (left_s * (1.0 / self.fade_s.min(self.length_s))).within(0.0, 1.0);
        attack * (held * drop + 1.0) * decay * math::ease(fade)
    }
}
