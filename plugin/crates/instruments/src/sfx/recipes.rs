//! Drawing a fresh one-shot of a familiar kind.

use std::fmt;
use std::str::FromStr;

use consort_dsp::{Random, math};

use super::knobs::TONES;

/// The knobs that say how one-shots are played, rather than how they sound. A fresh sound leaves them.
pub const PLAYING_KEYS: [&str; 4] = ["velocity", "key_track", "guard", "voices"];

/// A kind of game sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Category {
    /// A bright note that steps up.
    Coin,
    /// A fast fall from a high pitch.
    Laser,
    /// Noise that darkens as it dies.
    Explosion,
    /// A rising run.
    PowerUp,
    /// A short fall with noise in it.
    Hit,
    /// A short rise.
    Jump,
    /// A low, soft thump.
    Land,
    /// One short note, for a menu.
    Blip,
    /// Two tones that ring.
    Chime,
    /// A pattern that repeats at full level.
    Alarm,
    /// Noise that swells and passes.
    Whoosh,
    /// Anything.
    Random,
}

impl Category {
    /// All of them.
    pub const ALL: [Self; 12] = {
        use Category::*;
        [Coin, Laser, Explosion, PowerUp, Hit, Jump, Land, Blip, Chime, Alarm, Whoosh, Random]
    };

    /// What it is called on the command line.
    pub fn name(self) -> &'static str {
        self.recipe().0
    }

    /// The keys and values of a sound of this kind. All other knobs are at their defaults.
    pub fn draw(self, seed: u32) -> Vec<(&'static str, f32)> {
        let random = Random::new(u64::from(seed) | (1 + self as u64) << 32);
        let mut draft = Draft { random, values: Vec::new() };
        self.recipe().1(&mut draft);
        draft.values
    }

    fn recipe(self) -> (&'static str, fn(&mut Draft)) {
        match self {
            Self::Coin => ("coin", coin),
            Self::Laser => ("laser", laser),
            Self::Explosion => ("explosion", explosion),
            Self::PowerUp => ("power-up", power_up),
            Self::Hit => ("hit", hit),
            Self::Jump => ("jump", jump),
            Self::Land => ("land", land),
            Self::Blip => ("blip", blip),
            Self::Chime => ("chime", chime),
            Self::Alarm => ("alarm", alarm),
            Self::Whoosh => ("whoosh", whoosh),
            Self::Random => ("random", anything),
        }
    }
}

/// Its name with a capital, as a title.
impl fmt::Display for Category {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (first, rest) = self.name().split_at(1);
        write!(f, "{}{rest}", first.to_uppercase())
    }
}

/// Reads a name in any letter case, with or without its hyphen.
impl FromStr for Category {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let letters = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
        Self::ALL.into_iter().find(|own| letters(own.name()) == letters(typed)).ok_or_else(|| {
            format!(
                "there is no category `{typed}`; there are {}",
                Self::ALL.map(Self::name).join(", ")
            )
        })
    }
}

/// A sound as it is drawn. Values are in the patch's units, and each setter returns its own.
struct Draft {
    random: Random,
    values: Vec<(&'static str, f32)>,
}

impl Draft {
    fn set(&mut self, key: &'static str, value: f32) -> f32 {
        self.values.push((key, value));
        value
    }

    fn between(&mut self, key: &'static str, low: f32, high: f32) -> f32 {
        let value = low + (high - low) * self.random.unit();
        self.set(key, value)
    }

    /// Evenly in octaves, for frequencies and times.
    fn around(&mut self, key: &'static str, low: f32, high: f32) -> f32 {
        let value = low * math::exp2(libm::log2f(high / low) * self.random.unit());
        self.set(key, value)
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random.below(options.len())]
    }

    fn one_of(&mut self, key: &'static str, options: &[f32]) -> f32 {
        let value = self.pick(options);
        self.set(key, value)
    }

    fn chance(&mut self, share: f32) -> bool {
        self.random.unit() < share
    }

    fn wave(&mut self, key: &'static str, names: &[&str]) {
        let name = self.pick(names);
        let place = TONES.iter().position(|tone| tone.0 == name).expect("recipes name real waves");
        self.set(key, place as f32);
        if name == "pulse" {
            self.one_of("width", &[50.0, 50.0, 35.0, 25.0, 12.5]);
        }
    }

    /// Draws a length, holds the level for up to a share of it, and has the decay take 25 to 40 dB.
    fn envelope(&mut self, shortest_s: f32, longest_s: f32, most_held: f32) {
        let length_s = self.around("length", shortest_s, longest_s);
        let hold_s = self.between("hold", 0.3 * most_held * length_s, most_held * length_s);
        self.between("decay", 2.9 / (length_s - hold_s), 4.6 / (length_s - hold_s));
        self.set("attack", 0.001);
        self.set("fade", 0.2 * length_s);
    }

    fn second_tone(&mut self, waves: &[&str], ratios: &[f32]) {
        self.wave("tone2.wave", waves);
        self.one_of("tone2.ratio", ratios);
        self.between("tone2.level", 20.0, 60.0);
    }

    fn vibrato(&mut self, most_semitones: f32) {
        self.between("vibrato", 0.25 * most_semitones, most_semitones);
        self.around("vibrato_rate", 9.0, 35.0);
    }

    fn flanger(&mut self) {
        self.between("flanger", 50.0, 100.0);
        self.around("flanger_from", 0.0002, 0.004);
        self.around("flanger_to", 0.0005, 0.012);
    }

    fn crush(&mut self) {
        self.one_of("crush_bits", &[4.0, 5.0, 6.0, 8.0]);
        self.around("crush_rate", 5000.0, 16_000.0);
    }

    /// Does something in this share of all sounds.
    fn sometimes(&mut self, share: f32, add: impl FnOnce(&mut Self)) {
        if self.chance(share) {
            add(self);
        }
    }
}

const CHIP_WAVES: &[&str] = &["pulse", "pulse", "saw", "triangle"];
const ALL_WAVES: &[&str] = &["pulse", "saw", "triangle", "sine"];

fn coin(draft: &mut Draft) {
    draft.wave("tone1.wave", &["pulse", "pulse", "triangle", "sine"]);
    draft.around("pitch", 700.0, 1600.0);
    draft.envelope(0.2, 0.5, 0.3);
    draft.between("punch", 10.0, 50.0);
    draft.one_of("step1.pitch", &[4.0, 5.0, 5.0, 7.0, 12.0]);
    let at = draft.between("step1.at", 12.0, 24.0);
    draft.sometimes(0.3, |draft| {
        draft.one_of("step2.pitch", &[3.0, 5.0, 7.0]);
        draft.set("step2.at", 2.0 * at);
    });
    draft.sometimes(0.3, |draft| draft.second_tone(&["sine"], &[2.0, 3.0]));
}

fn laser(draft: &mut Draft) {
    draft.wave("tone1.wave", ALL_WAVES);
    draft.around("pitch", 900.0, 3600.0);
    draft.between("sweep", -48.0, -22.0);
    draft.between("sweep_curve", -10.0, 45.0);
    draft.between("width_sweep", -20.0, 40.0);
    draft.envelope(0.12, 0.4, 0.45);
    draft.sometimes(0.3, |draft| draft.second_tone(&["saw", "sine"], &[0.5, 1.02, 1.41]));
    draft.sometimes(0.25, |draft| draft.vibrato(2.0));
    draft.sometimes(0.35, Draft::flanger);
    draft.sometimes(0.4, |draft| _ = draft.around("highpass", 120.0, 500.0));
}

fn explosion(draft: &mut Draft) {
    draft.wave("tone1.wave", &["noise"]);
    draft.around("pitch", 70.0, 500.0);
    draft.between("sweep", -28.0, -6.0);
    draft.envelope(0.5, 1.8, 0.2);
    draft.between("punch", 20.0, 70.0);
    draft.around("cutoff", 2500.0, 12_000.0);
    draft.between("cutoff_sweep", -54.0, -20.0);
    draft.set("highpass", 28.0);
    draft.sometimes(0.5, |draft| draft.second_tone(&["noise"], &[0.13, 0.2, 0.3]));
    draft.sometimes(0.2, |draft| _ = draft.one_of("repeats", &[2.0, 3.0, 5.0]));
    draft.sometimes(0.4, Draft::flanger);
    draft.sometimes(0.25, Draft::crush);
}

fn power_up(draft: &mut Draft) {
    draft.wave("tone1.wave", CHIP_WAVES);
    draft.around("pitch", 240.0, 620.0);
    draft.envelope(0.35, 0.9, 0.7);
    if draft.chance(0.55) {
        let chord =
            draft.pick(&[[4.0, 3.0, 5.0], [5.0, 2.0, 5.0], [7.0, 5.0, 7.0], [4.0, 3.0, 4.0]]);
        for (key, semitones) in ["step1.pitch", "step2.pitch", "step3.pitch"].into_iter().zip(chord)
        {
            draft.set(key, semitones);
        }
        draft.one_of("repeats", &[1.0, 2.0, 3.0]);
    } else {
        draft.between("sweep", 10.0, 26.0);
        draft.one_of("repeats", &[1.0, 1.0, 3.0, 4.0, 5.0]);
        draft.sometimes(0.5, |draft| draft.vibrato(2.0));
    }
    draft.sometimes(0.3, |draft| draft.second_tone(&["triangle", "sine"], &[0.5, 1.5, 2.0]));
}

fn hit(draft: &mut Draft) {
    draft.wave("tone1.wave", &["pulse", "saw", "sine", "noise"]);
    draft.around("pitch", 140.0, 700.0);
    draft.between("sweep", -30.0, -10.0);
    draft.between("sweep_curve", 0.0, 40.0);
    draft.between("noise", 20.0, 70.0);
    draft.envelope(0.1, 0.3, 0.2);
    draft.between("punch", 20.0, 70.0);
    draft.around("cutoff", 3000.0, 14_000.0);
    draft.between("cutoff_sweep", -36.0, 0.0);
    draft.sometimes(0.3, Draft::crush);
}

fn jump(draft: &mut Draft) {
    draft.wave("tone1.wave", &["pulse", "pulse", "triangle", "sine"]);
    draft.around("pitch", 190.0, 520.0);
    draft.between("sweep", 9.0, 24.0);
    draft.between("sweep_curve", -25.0, 30.0);
    draft.envelope(0.14, 0.34, 0.45);
    draft.sometimes(0.5, |draft| _ = draft.around("cutoff", 2000.0, 8000.0));
}

fn land(draft: &mut Draft) {
    draft.wave("tone1.wave", &["sine", "sine", "triangle"]);
    draft.around("pitch", 95.0, 190.0);
    draft.between("sweep", -17.0, -7.0);
    draft.between("sweep_curve", 20.0, 60.0);
    draft.between("noise", 35.0, 100.0);
    draft.envelope(0.09, 0.22, 0.12);
    draft.around("cutoff", 600.0, 2400.0);
    draft.between("cutoff_sweep", -32.0, -12.0);
}

fn blip(draft: &mut Draft) {
    draft.wave("tone1.wave", ALL_WAVES);
    draft.around("pitch", 400.0, 1800.0);
    draft.envelope(0.045, 0.13, 0.55);
    draft.sometimes(0.3, |draft| _ = draft.between("sweep", -4.0, 5.0));
    draft.sometimes(0.3, |draft| draft.second_tone(&["sine", "triangle"], &[1.5, 2.0]));
}

fn chime(draft: &mut Draft) {
    draft.wave("tone1.wave", &["sine", "sine", "triangle"]);
    draft.around("pitch", 600.0, 1700.0);
    // A fifth, octaves, and the partials of a bell and of a bar.
    draft.second_tone(&["sine"], &[1.5, 2.0, 2.4, 2.756, 4.0]);
    draft.envelope(0.3, 1.2, 0.05);
    draft.sometimes(0.4, |draft| {
        draft.one_of("step1.pitch", &[5.0, 7.0, 12.0]);
        draft.between("step1.at", 8.0, 16.0);
    });
    draft.sometimes(0.3, |draft| draft.vibrato(0.2));
}

fn alarm(draft: &mut Draft) {
    draft.wave("tone1.wave", CHIP_WAVES);
    draft.around("pitch", 420.0, 1100.0);
    draft.around("length", 0.7, 1.6);
    draft.set("decay", 0.0);
    draft.set("fade", 0.03);
    draft.one_of("repeats", &[2.0, 3.0, 4.0, 6.0]);
    if draft.chance(0.5) {
        draft.one_of("step1.pitch", &[-6.0, -5.0, -4.0, 3.0, 6.0]);
        draft.set("step1.at", 50.0);
    } else {
        draft.one_of("sweep", &[-9.0, -7.0, 5.0, 7.0, 12.0]);
        draft.between("sweep_curve", -20.0, 40.0);
    }
    draft.around("cutoff", 2500.0, 9000.0);
    draft.sometimes(0.3, |draft| draft.second_tone(&["saw", "pulse"], &[1.01, 1.19, 1.41]));
}

fn whoosh(draft: &mut Draft) {
    draft.set("tone1.level", 0.0);
    draft.set("noise", 100.0);
    let length_s = draft.around("length", 0.25, 0.8);
    let rise_s = draft.between("attack", 0.3 * length_s, 0.55 * length_s);
    draft.set("fade", length_s - rise_s);
    draft.set("decay", 0.0);
    let (cutoff_hz, sweep) = match draft.chance(0.5) {
        true => (draft.around("cutoff", 300.0, 800.0), draft.between("cutoff_sweep", 18.0, 40.0)),
        false => {
            (draft.around("cutoff", 2000.0, 5000.0), draft.between("cutoff_sweep", -40.0, -18.0))
        }
    };
    draft.between("resonance", 15.0, 55.0);
    draft.around("highpass", 0.2 * cutoff_hz, 0.5 * cutoff_hz);
    draft.set("highpass_sweep", sweep);
    draft.sometimes(0.4, Draft::flanger);
}

fn anything(draft: &mut Draft) {
    draft.wave("tone1.wave", &["pulse", "saw", "triangle", "sine", "noise"]);
    let pitch_hz = draft.around("pitch", 140.0, 2000.0);
    draft.envelope(0.1, 1.2, 0.6);
    draft.between("width_sweep", -40.0, 40.0);
    // Sweeps stay within hearing.
    let downwards = if pitch_hz < 500.0 { -18.0 } else { -40.0 };
    draft.sometimes(0.7, |draft| {
        draft.between("sweep", downwards, 24.0);
        draft.between("sweep_curve", -70.0, 70.0);
    });
    for key in ["step1.pitch", "step2.pitch", "step3.pitch"] {
        draft
            .sometimes(0.3, |draft| _ = draft.one_of(key, &[-7.0, -5.0, -1.0, 3.0, 4.0, 6.0, 7.0]));
    }
    draft.sometimes(0.4, |draft| _ = draft.one_of("repeats", &[2.0, 3.0, 5.0, 8.0, 13.0]));
    draft.sometimes(0.4, |draft| draft.vibrato(6.0));
    draft.sometimes(0.4, |draft| draft.second_tone(ALL_WAVES, &[0.5, 1.01, 1.26, 1.5, 2.756]));
    draft.sometimes(0.25, |draft| _ = draft.between("noise", 10.0, 60.0));
    draft.sometimes(0.4, |draft| {
        draft.around("cutoff", 2.0 * pitch_hz, 12_000.0);
        draft.between("cutoff_sweep", -24.0, 24.0);
        draft.between("resonance", 0.0, 60.0);
    });
    draft.sometimes(0.3, Draft::flanger);
    draft.sometimes(0.3, Draft::crush);
}
