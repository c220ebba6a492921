//! The knobs and meters that a script declares.

use consort_core::params::{Curve, Param, Range, Unit};
use consort_core::script::KNOBS;
use wasmtime::{Result, bail, ensure};

const MAX_NAME_CHARS: usize = 64;
const MAX_CHOICES: usize = 128;
/// Whole numbers are exact up to here.
const MAX_VALUE: f32 = (1 << 24) as f32;

/// What a script shows of itself.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// Its knobs, in the order of their slots.
    pub knobs: Vec<Param>,
    /// Its meters, in the order of their gauges.
    pub meters: Vec<Meter>,
    /// What it is, in a few words.
    pub summary: String,
    /// What of it can't be used.
    pub remarks: Vec<String>,
}

/// A number that a script reports as it plays.
#[derive(Clone, Debug)]
pub struct Meter {
    /// What it is called.
    pub name: String,
    /// The ends of its bar.
    pub bounds: (f32, f32),
}

/// How a knob's values lie along its travel.
#[derive(Clone, Copy)]
pub enum Shape {
    Curved(Curve),
    Whole,
    Switch,
    /// Its unit is the choices' names, parted by `|`.
    Choice,
}

pub struct Knob<'a> {
    pub name: &'a str,
    pub unit: &'a str,
    pub bounds: (f32, f32),
    pub default: f32,
    pub shape: Shape,
}

/// A script's text on one line, with nothing that a terminal would obey.
pub fn plain(text: &str, max_chars: usize) -> String {
    let shown = text.trim().chars().take(max_chars);
    shown.map(|letter| if letter.is_control() { ' ' } else { letter }).collect()
}

impl Interface {
    /// Returns its index.
    pub fn add_knob(
        &mut self,
        Knob { name, unit, bounds: (min, max), default, shape }: Knob<'_>,
    ) -> Result<usize> {
        let name = plain(name, MAX_NAME_CHARS);
        ensure!(self.knobs.len() < KNOBS, "its knob `{name}` is past the limit of {KNOBS} knobs");
        let range = match shape {
            Shape::Switch => Range::Switch,
            Shape::Choice => {
                let names = unit
                    .split('|')
                    .take(MAX_CHOICES + 1)
                    .map(|name| plain(name, MAX_NAME_CHARS).into());
                let names: Vec<std::borrow::Cow<'_, str>> = names.collect();
                let repeats = |at: usize| {
                    names[..at].iter().any(|name| name.eq_ignore_ascii_case(&names[at]))
                };
                ensure!(
                    (2..=MAX_CHOICES).contains(&names.len()) && !(0..names.len()).any(repeats),
                    "its knob `{name}` needs 2 to {MAX_CHOICES} different choices"
                );
                Range::Choice(names)
            }
            _ if !(-MAX_VALUE <= min && min < max && max <= MAX_VALUE) => {
                bail!(
                    "its knob `{name}` goes from {min} to {max}; a range rises, within ±{MAX_VALUE}"
                )
            }
            Shape::Curved(Curve::Exponential) if min <= 0.0 => {
                bail!("its knob `{name}` is exponential, so it must begin above 0")
            }
            Shape::Curved(curve) => Range::Continuous(min, max, curve),
            Shape::Whole => Range::Whole(min.floor() as i32, max.ceil() as i32),
        };
        let unit = if matches!(shape, Shape::Choice) {
            String::new()
        } else {
            plain(unit, MAX_NAME_CHARS)
        };
        let known = Unit::of_symbol(&unit);
        let label = if known.is_some() || unit.is_empty() {
            name.clone()
        } else {
            format!("{name} ({unit})")
        };
        let mut param = Param {
            key: self.free_key(&name, self.knobs.len()),
            name: label.clone(),
            label,
            help: "One of the script's knobs.".into(),
            unit: known.unwrap_or(Unit::None),
            range,
            default,
            automatable: true,
        };
        let (min, max) = param.bounds();
        ensure!(
            (min..=max).contains(&default),
            "its knob `{name}` has the default {default}, which is out of its range"
        );
        if !param.is_continuous() {
            param.default = param.snap(default.into());
        }
        self.knobs.push(param);
        Ok(self.knobs.len() - 1)
    }

    /// Gives a knob another key than its name's, or a help text. An empty one changes nothing.
    pub fn describe_knob(&mut self, index: usize, key: &str, help: &str) -> Result<()> {
        ensure!(index < self.knobs.len(), "it describes knob {index}, which it hasn't declared");
        if !key.is_empty() {
            self.knobs[index].key = self.free_key(key, index);
        }
        if !help.is_empty() {
            self.knobs[index].help = plain(help, 500);
        }
        Ok(())
    }

    /// Returns its index.
    pub fn add_meter(&mut self, name: &str, bounds: (f32, f32)) -> Result<usize> {
        let name = plain(name, MAX_NAME_CHARS);
        ensure!(
            self.meters.len() < KNOBS,
            "its meter `{name}` is past the limit of {KNOBS} meters"
        );
        ensure!(
            bounds.0 < bounds.1 && (bounds.1 - bounds.0).is_finite(),
            "its meter `{name}` needs a range that rises"
        );
        self.meters.push(Meter { name, bounds });
        Ok(self.meters.len() - 1)
    }

    /// A key that needs no quotes, and is neither another knob's nor one of the layer's own.
    fn free_key(&self, name: &str, index: usize) -> String {
        let name = plain(name, MAX_NAME_CHARS).to_ascii_lowercase();
        let words = name
            .split(|letter: char| !letter.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let stem = Some(words.collect::<Vec<_>>().join("_")).filter(|stem| !stem.is_empty());
        let stem = stem.unwrap_or_else(|| format!("knob_{}", index + 1));
        let is_free = |key: &String| {
            let is_slot =
                key.strip_prefix("knob").is_some_and(|number| number.parse::<u8>().is_ok());
            let mut others = self.knobs.iter().enumerate().filter(|(at, _)| *at != index);
            !is_slot
                && !["module", "audio"].contains(&&**key)
                && others.all(|(_, other)| other.key != *key)
        };
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        [stem.clone()].into_iter().chain(numbered).find(is_free).expect("there are few knobs")
    }
}
