//! Values as the editor shows them, which is shorter than a host's text, and as users type them.

use consort_rack::core::params::{Param, Range, Unit};

const NOTE_NAMES: [&str; 12] = ["C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B"];

/// C4 is 60.
pub fn key_name(key: u8) -> String {
    format!("{}{}", NOTE_NAMES[usize::from(key % 12)], i32::from(key / 12) - 1)
}

/// A choice's name in a patch, such as `lfo2`, for reading: "LFO 2".
pub fn choice(name: &str) -> String {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    if !stem.starts_with(|c: char| c.is_ascii_lowercase()) {
        return name.to_owned();
    }
    let capitals = if matches!(stem, "lfo" | "sfx") { 3 } else { 1 };
    let (first, rest) = stem.split_at(capitals);
    format!("{}{rest} {}", first.to_uppercase(), &name[stem.len()..]).trim_end().replace('_', " ")
}

/// A reason from the rack, at the start of a sentence. One that begins with a file's name keeps its case.
pub fn sentence(why: &str) -> String {
    why.replacen("can't", "Can't", 1)
}

/// Three digits, with no zeros at the end of a fraction.
pub fn number(value: f32) -> String {
    let decimals = [100.0, 10.0].iter().take_while(|&&from| value.abs() < from).count();
    let scale = 10_f32.powi(decimals as i32);
    ((value * scale).round() / scale + 0.0).to_string().replace('-', "−")
}

pub fn seconds(seconds: f32) -> String {
    if seconds < 1.0 {
        format!("{} ms", number(1e3 * seconds))
    } else {
        format!("{} s", number(seconds))
    }
}

pub fn value(param: &Param, value: f32) -> String {
    let is_least = value == param.bounds().0;
    // A script's knob of the same name has no such meaning.
    let is_ours = |name: &str| param.key.ends_with(name) && !param.key.contains(".script.");
    match (&param.range, param.unit) {
        (Range::Choice(names), _) => choice(&names[value as usize]),
        (Range::Switch, _) => (if is_least { "Off" } else { "On" }).to_owned(),
        (Range::WholeOrAuto(_), _) if is_least => "Auto".to_owned(),
        (_, Unit::None) if is_least && is_ours(".channel") => "All".to_owned(),
        (_, Unit::Db) if is_least && is_ours(".level") => "−inf dB".to_owned(),
        (_, Unit::Db) if is_least && is_ours(".gate") => "Off".to_owned(),
        (_, Unit::Db) => format!("{} dB", number((10.0 * value).round() / 10.0)),
        (_, Unit::Key) => key_name(value as u8),
        (_, Unit::Hz) if value >= 1e3 => format!("{} kHz", number(value / 1e3)),
        (_, Unit::Seconds) => seconds(value),
        (_, Unit::Degrees) => format!("{}°", number((10.0 * value).round() / 10.0)),
        (_, Unit::Percent) => format!("{}%", number((10.0 * value).round() / 10.0)),
        (_, unit) => format!("{} {}", number(value), unit.symbol()).trim_end().to_owned(),
    }
}

/// Reads what was typed over the text of `shown`. A bare number over milliseconds is milliseconds.
pub fn parse(param: &Param, shown: f32, typed: &str) -> Option<f32> {
    if typed.trim().eq_ignore_ascii_case(&value(param, param.bounds().0)) {
        return Some(param.bounds().0);
    }
    let is_bare = Unit::None.parse(typed).is_some();
    let scale = if param.unit == Unit::Seconds && shown < 1.0 && is_bare { 1e-3 } else { 1.0 };
    Some(param.snap(param.parse(typed)? * scale))
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn what_a_knob_shows_can_be_typed_back() {
        let catalog = consort_script::catalog();
        let knobs =
            catalog.params().iter().filter(|param| !matches!(param.range, Range::Choice(_)));
        for param in knobs {
            for held in (0..=20).map(|step| param.value_at(step as f32 / 20.0)) {
                let text = value(param, held);
                let typed = parse(param, held, &text).unwrap_or(f32::NAN);
                assert!(
                    (typed - held).abs() <= 0.051_f32.max(0.0051 * held.abs()),
                    "{}: {text}",
                    param.key
                );
            }
        }
    }

    #[test]
    fn a_bare_time_is_in_the_unit_that_was_shown() {
        let catalog = consort_script::catalog();
        let attack = &catalog.params()[catalog.index_of("a.synth.env1.attack").unwrap()];
        for (shown, typed, seconds) in [(0.2, "15", 0.015), (2.0, "15", 15.0), (0.2, "2 s", 2.0)] {
            assert_eq!(parse(attack, shown, typed), Some(seconds));
        }
    }
}
