//! Scala's scales (`.scl`) and keyboard maps (`.kbm`).

/// The most degrees of a scale, or keys of a map. The Scala archive's largest has under a thousand.
pub const MAX_ENTRIES: usize = 10_000;

/// A Scala file is a few lines. The limit keeps a wrong file out of a patch.
const MAX_BYTES: usize = 1 << 20;
/// DOS's mark.
const END_OF_FILE: char = '\u{1A}';

/// A file's text. Only descriptions and comments can be anything but ASCII, so their letters don't matter.
pub fn text_of(file: &[u8]) -> Result<String, Error> {
    match file.len() {
        0 => Err(Error::Empty),
        1..=MAX_BYTES => Ok(encoding_rs::UTF_8.decode(file).0.into_owned()),
        _ => Err(Error::TooLarge),
    }
}

/// Why a text is no scale or map.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("it ends where {expected} should be")]
    CutShort { expected: &'static str },
    #[error("line {line} has `{}` where {expected} should be", found.escape_debug())]
    BadLine { line: usize, found: String, expected: &'static str },
    #[error("its reference key has no degree of the scale")]
    UnmappedReference,
    #[error("line {line} has several degrees; give each a line of its own")]
    SeveralDegrees { line: usize },
    #[error("the file is empty")]
    Empty,
    #[error("it is larger than the limit of 1 MiB for a tuning")]
    TooLarge,
}

/// The lines that are no comments, with their numbers.
struct Lines<'a>(Box<dyn Iterator<Item = (usize, &'a str)> + 'a>);

impl<'a> Lines<'a> {
    fn new(text: &'a str) -> Self {
        // Much of the Scala archive dates from Macs that ended lines with a carriage return alone.
        let text = text.trim_start_matches('\u{FEFF}').trim_end_matches(END_OF_FILE);
        let lines =
            text.lines().flat_map(|line| line.trim_matches('\r').split('\r')).map(str::trim);
        Self(Box::new((1..).zip(lines).filter(|(_, line)| !line.starts_with('!'))))
    }

    /// Reads the start of the next line that isn't blank. What follows on it is a remark.
    fn read<T>(
        &mut self,
        expected: &'static str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<T, Error> {
        let (line, text) =
            self.0.find(|(_, line)| !line.is_empty()).ok_or(Error::CutShort { expected })?;
        let joined = text.split('/').map(str::trim).collect::<Vec<_>>().join("/");
        let word = joined.split(|c: char| c.is_whitespace() || c == '!').next().unwrap_or_default();
        read(word).ok_or_else(|| Error::BadLine {
            line,
            found: word.chars().take(40).collect(),
            expected,
        })
    }

    fn whole(
        &mut self,
        expected: &'static str,
        range: std::ops::RangeInclusive<i32>,
    ) -> Result<i32, Error> {
        self.read(expected, |word| word.parse().ok().filter(|number| range.contains(number)))
    }
}

/// Pitches above a first one. The last is the period, at which they repeat.
#[derive(Clone, Debug, PartialEq)]
pub struct Scale {
    /// The file's own line about it.
    pub description: String,
    /// From the first degree to the period.
    pub cents: Vec<f64>,
}

impl Default for Scale {
    /// Equal temperament.
    fn default() -> Self {
        Self {
            description: String::new(),
            cents: (1..=12).map(|degree| 100.0 * f64::from(degree)).collect(),
        }
    }
}

impl Scale {
    /// Reads a `.scl` file's text.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut lines = Lines::new(text);
        let (_, description) =
            lines.0.next().ok_or(Error::CutShort { expected: "a description" })?;
        let count = lines.whole("a number of pitches from 1 to 10000", 1..=MAX_ENTRIES as i32)?;
        let pitch = |_| lines.read("a pitch such as 701.955 or 3/2", cents_of);
        Ok(Self {
            description: description.to_owned(),
            cents: (0..count).map(pitch).collect::<Result<_, _>>()?,
        })
    }

    fn cents_at(&self, degree: i64) -> f64 {
        let count = self.cents.len() as i64;
        let within =
            (degree.rem_euclid(count) as usize).checked_sub(1).map_or(0.0, |at| self.cents[at]);
        degree.div_euclid(count) as f64 * self.cents[self.cents.len() - 1] + within
    }
}

/// A number with a point is in cents, and any other is a ratio.
fn cents_of(word: &str) -> Option<f64> {
    let cents = if word.contains('.') {
        word.parse().ok()?
    } else {
        let (above, below) = word.split_once('/').unwrap_or((word, "1"));
        let whole = |text: &str| {
            text.parse::<f64>().ok().filter(|_| text.bytes().all(|b| b.is_ascii_digit()))
        };
        1200.0 * libm::log2(whole(above)? / whole(below)?)
    };
    Some(cents).filter(|cents: &f64| cents.abs() < 1e6)
}

/// Which degree of a scale each key plays, and the frequency of one key.
#[derive(Clone, Debug, PartialEq)]
pub struct KeyMap {
    keys: std::ops::RangeInclusive<i32>,
    /// The key of the pattern's first entry.
    middle_key: i32,
    reference_key: i32,
    /// As an equal-tempered key with a fraction.
    reference_pitch: f64,
    /// The degree by which the pattern moves as it repeats, or 0 for the scale's period.
    period_degree: i32,
    /// Empty if each key plays the next degree.
    pattern: Vec<Option<i32>>,
}

impl Default for KeyMap {
    /// The scale starts on C4, at its usual pitch.
    fn default() -> Self {
        Self {
            keys: i32::MIN..=i32::MAX,
            middle_key: 60,
            reference_key: 60,
            reference_pitch: 60.0,
            period_degree: 0,
            pattern: Vec::new(),
        }
    }
}

impl KeyMap {
    /// Reads a `.kbm` file's text.
    pub fn parse(text: &str) -> Result<Self, Error> {
        const ANY: std::ops::RangeInclusive<i32> = -(MAX_ENTRIES as i32)..=MAX_ENTRIES as i32;
        let mut lines = Lines::new(text);
        let size = lines.whole("a size from 0 to 10000", 0..=MAX_ENTRIES as i32)?;
        let keys = lines.whole("the first key", ANY)?..=lines.whole("the last key", ANY)?;
        let (middle_key, reference_key) =
            (lines.whole("the middle key", ANY)?, lines.whole("the reference key", ANY)?);
        let frequency = |word: &str| word.parse::<f64>().ok().filter(|hz| (1e-3..1e6).contains(hz));
        let reference_pitch =
            69.0 + 12.0 * libm::log2(lines.read("a frequency", frequency)? / 440.0);
        let period_degree = lines.whole("the degree of the period", ANY)?;

        let degree = |word: &str| match word {
            "x" | "X" => Some(None),
            _ => word.parse().ok().filter(|degree| ANY.contains(degree)).map(Some),
        };
        // Scala would take all but the first for a remark, and leave the other keys silent.
        let rest: Vec<_> = lines.0.filter(|(_, line)| !line.is_empty()).collect();
        let is_a_row = |text: &str| {
            text.split_whitespace()
                .map(degree)
                .collect::<Option<Vec<_>>>()
                .is_some_and(|row| row.len() > 1)
        };
        if let Some(&(line, _)) =
            rest.iter().find(|(_, text)| rest.len() < size as usize && is_a_row(text))
        {
            return Err(Error::SeveralDegrees { line });
        }
        let mut lines = Lines(Box::new(rest.into_iter()));
        let entry = |_| match lines.read("a degree or `x`", degree) {
            // Keys at the end of the pattern may be left out, and are then silent.
            Err(Error::CutShort { .. }) => Ok(None),
            entry => entry,
        };
        let pattern = (0..size).map(entry).collect::<Result<_, _>>()?;
        let map = Self { keys, middle_key, reference_key, reference_pitch, period_degree, pattern };
        map.cents_at(&Scale::default(), reference_key).ok_or(Error::UnmappedReference)?;
        Ok(map)
    }

    /// A key's pitch in a scale, as an equal-tempered key with a fraction. `None` if it is silent.
    pub fn pitch(&self, scale: &Scale, key: i32) -> Option<f64> {
        let cents = self.cents_at(scale, key)? - self.cents_at(scale, self.reference_key)?;
        self.keys.contains(&key).then(|| self.reference_pitch + cents / 100.0)
    }

    fn cents_at(&self, scale: &Scale, key: i32) -> Option<f64> {
        let (steps, size) = (i64::from(key - self.middle_key), self.pattern.len() as i64);
        if size == 0 {
            return Some(scale.cents_at(steps));
        }
        let period = if self.period_degree == 0 {
            scale.cents.len() as i64
        } else {
            self.period_degree.into()
        };
        let degree = self.pattern[steps.rem_euclid(size) as usize]?;
        Some(steps.div_euclid(size) as f64 * scale.cents_at(period) + scale.cents_at(degree.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const JUST: &str = "! just.scl\n!\nA pentatonic scale\n 5\n!\n 9/8\n 5/4\n 701.955\n 5/3\n 2\n";

    #[test]
    fn a_scale_reads_the_same_however_it_was_saved() {
        let expected = Scale::parse(JUST).unwrap();
        assert!((expected.cents[1] - 386.3137).abs() < 1e-4 && expected.cents[4] == 1200.0);
        for text in [
            JUST.replace('\n', "\r\n"),
            JUST.replace('\n', "\r"),
            format!("\u{FEFF}{JUST}\n\nnotes at the end"),
            JUST.replace("5/4", "5 / 4 major third\n").replace("701.955", "\t701.955! fifth"),
        ] {
            assert_eq!(Scale::parse(&text).as_ref(), Ok(&expected), "{text:?}");
        }
    }

    #[test]
    fn a_doubtful_pitch_is_refused_with_its_line() {
        for bad in ["701,955", "3/0", "-3/2", "fifth", "1e3"] {
            let error = Scale::parse(&JUST.replace("701.955", bad));
            assert!(matches!(error, Err(Error::BadLine { line: 8, .. })), "{bad}");
        }
        assert!(matches!(Scale::parse("short\n3\n100.0"), Err(Error::CutShort { .. })));
    }

    #[test]
    fn the_defaults_are_exactly_equal_temperament() {
        for key in -48..176 {
            assert_eq!(KeyMap::default().pitch(&Scale::default(), key), Some(f64::from(key)));
        }
    }

    #[test]
    fn a_map_skips_keys_repeats_and_holds_its_reference() {
        let map = KeyMap::parse("4\n50\n70\n60\n62\n440.0\n5\n0\nx\n3\n").unwrap();
        let pitch =
            |key| map.pitch(&Scale::parse(JUST).unwrap(), key).map(|pitch| (pitch * 100.0).round());
        assert_eq!(
            [60, 61, 62, 63, 66, 58, 72].map(pitch),
            [Some(6198.0), None, Some(6900.0), None, Some(8100.0), Some(5700.0), None]
        );
        assert_eq!(KeyMap::parse("2\n0\n127\n60\n61\n440\n1\n0\nx"), Err(Error::UnmappedReference));
    }

    #[test]
    fn any_mix_of_line_ends_and_utf_16_give_the_same_map_and_a_row_of_degrees_is_refused() {
        let clean = "! map\n3\n0\n127\n60\n60\n440\n3\n0\nx\n1\n";
        let wide: Vec<_> = "\u{FEFF}"
            .encode_utf16()
            .chain(clean.encode_utf16())
            .flat_map(u16::to_le_bytes)
            .collect();
        let mixed =
            clean.replacen('\n', "\r", 1).replace("0\nx", "0\rx").replace("440\n", "440\r\n");
        for text in [
            text_of(&wide).unwrap(),
            mixed,
            clean.replace('\n', "\n\r"),
            format!("{}\u{1A}", clean.trim_end()),
        ] {
            assert_eq!(KeyMap::parse(&text), Ok(KeyMap::parse(clean).unwrap()), "{text:?}");
        }
        assert_eq!(
            KeyMap::parse(&clean.replace("0\nx\n", "0 x ")),
            Err(Error::SeveralDegrees { line: 9 })
        );
    }
}
