//! Parameter values as people read and type them.

use super::{AUTO, Param, Range, Unit};

impl Unit {
    /// What follows a number in this unit.
    pub fn symbol(self) -> &'static str {
        self.spellings().first().map_or("", |(symbol, _)| symbol)
    }

    /// The unit that goes by this symbol, in any letter case.
    pub fn of_symbol(symbol: &str) -> Option<Self> {
        let spells = |unit: &Self| {
            let mut spellings = unit.spellings().iter();
            spellings.any(|(own, size)| *size == 1.0 && own.eq_ignore_ascii_case(symbol))
        };
        [Self::Db, Self::Hz, Self::Seconds, Self::Percent, Self::Semitones, Self::Cents]
            .into_iter()
            .chain([Self::Metres, Self::Degrees])
            .find(spells)
    }

    /// The symbols that may be typed, each with its size in this unit.
    fn spellings(self) -> &'static [(&'static str, f64)] {
        match self {
            Self::None | Self::Key => &[],
            Self::Db => &[("dB", 1.0)],
            Self::Hz => &[("Hz", 1.0), ("kHz", 1e3), ("k", 1e3)],
            Self::Seconds => &[("s", 1.0), ("ms", 1e-3), ("min", 60.0)],
            Self::Percent => &[("%", 1.0)],
            Self::Semitones => &[("st", 1.0), ("semitones", 1.0)],
            Self::Cents => &[("ct", 1.0), ("cents", 1.0)],
            Self::Metres => &[("m", 1.0), ("cm", 0.01), ("km", 1e3)],
            Self::Degrees => &[("deg", 1.0), ("°", 1.0)],
        }
    }

    /// Reads a number with or without a symbol: `800`, `1.2 kHz`, `250ms`.
    pub fn parse(self, text: &str) -> Option<f64> {
        // Text copied from a manual has a typographic minus.
        let text = text.trim().replace('−', "-").to_lowercase();
        let scaled = |(symbol, size): &(&str, f64)| {
            let number = text.strip_suffix(&symbol.to_lowercase())?.trim_end();
            Some(number.parse::<f64>().ok()? * size)
        };
        let number = self.spellings().iter().chain(&[("", 1.0)]).find_map(scaled);
        number
            .filter(|number| !number.is_nan())
            .or(Self::key_named(&text).filter(|_| self == Self::Key))
    }

    /// The MIDI key with a name in lower case, such as `c#4`.
    pub fn key_named(name: &str) -> Option<f64> {
        let mut letters = name.chars();
        let natural = "c.d.ef.g.a.b".find(letters.next().filter(char::is_ascii_alphabetic)?)?;
        let (accidental, octave) = match letters.as_str().split_at_checked(1)? {
            ("#", octave) => (1.0, octave),
            ("b", octave) => (-1.0, octave),
            _ => (0.0, letters.as_str()),
        };
        Some(12.0 * (f64::from(octave.parse::<i8>().ok()?) + 1.0) + natural as f64 + accidental)
    }
}

impl Param {
    /// A value with its unit, as a host shows it.
    pub fn format(&self, value: f32) -> String {
        match &self.range {
            Range::Choice(names) => names[value as usize].to_string(),
            Range::Switch => (value != 0.0).to_string(),
            Range::WholeOrAuto(_) if value < 0.0 => "auto".to_owned(),
            _ => format!("{value} {}", self.unit.symbol()).trim_end().to_owned(),
        }
    }

    /// Reads a typed value. The result isn't snapped, so it may lie out of range.
    pub fn parse(&self, text: &str) -> Option<f64> {
        let is = |name: &str| name.eq_ignore_ascii_case(text.trim());
        match &self.range {
            Range::Choice(names) => {
                names.iter().position(|name| is(name)).map(|index| index as f64)
            }
            Range::Switch => ["false", "true", "off", "on", "0", "1"]
                .into_iter()
                .position(is)
                .map(|index| (index % 2) as f64),
            Range::WholeOrAuto(_) if is("auto") => Some(AUTO.into()),
            Range::Whole(..) | Range::WholeOrAuto(_) => {
                self.unit.parse(text).filter(|value| *value == libm::trunc(*value))
            }
            Range::Continuous(..) => self.unit.parse(text),
        }
    }

    /// The values that it takes, in words.
    pub fn describe_range(&self) -> String {
        let (min, max) = self.bounds();
        match &self.range {
            Range::Choice(names) => names.join(", "),
            Range::Switch => "false, true".to_owned(),
            Range::WholeOrAuto(_) => format!("auto, or whole numbers from 0 to {max}"),
            Range::Whole(..) => format!("whole numbers from {min} to {}", self.format(max)),
            Range::Continuous(..) => format!("{min} to {}", self.format(max)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_with_or_without_their_units() {
        for (unit, text, value) in [
            (Unit::Hz, "800", 800.0),
            (Unit::Hz, " 1.5 kHz ", 1500.0),
            (Unit::Hz, "2K", 2000.0),
            (Unit::Seconds, "250ms", 0.25),
            (Unit::Db, "−6 db", -6.0),
            (Unit::Db, "-inf", f64::NEG_INFINITY),
            (Unit::Metres, "50 cm", 0.5),
            (Unit::Degrees, "-90°", -90.0),
            (Unit::Key, "C4", 60.0),
            (Unit::Key, "bb-1", 10.0),
            (Unit::Key, "F#2", 42.0),
        ] {
            assert_eq!(unit.parse(text), Some(value), "{text}");
        }
    }

    #[test]
    fn other_units_and_doubtful_numbers_are_refused() {
        for text in ["", "NaN", "1,5", "3 dB", "C4", "é"] {
            assert_eq!(Unit::Hz.parse(text), None, "{text}");
        }
    }
}
