//! From opcodes to a region's conditions, playback and voicing.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use super::movers::RANGE_DB;
use super::settings::Settings;
use super::wiring::controller;
use crate::audio::{self, LoopKind};
use crate::bank::{
    Condition, Ending, KEY_PRESSURE, Looping, Origin, Pedals, Playback, Region, Shape, Source,
    Trigger, Voicing, Wave, Wiring,
};

/// How long a voice takes to be cut off, unless `off_time` says otherwise.
const FAST_OFF_S: f32 = 0.006;

pub fn new(settings: &Settings<'_>, registers: Box<[f32]>, wiring: Arc<Wiring>) -> Region {
    let range = |low, high| -> RangeInclusive<u8> {
        match (settings.or(low, 0.0).max(0.0) as u8, settings.or(high, 127.0)) {
            (low, high @ 0.0..) => low..=high.min(127.0) as u8,
            _ => RangeInclusive::new(1, 0),
        }
    };
    let conditions = conditions(settings);
    let is_moved = conditions.iter().any(|condition| matches!(condition, Condition::Moves(..)));
    let trigger = match settings.word("trigger") {
        _ if is_moved => Trigger::Controller,
        "first" => Trigger::First,
        "legato" => Trigger::Legato,
        "release" => Trigger::Release { needs_sound: settings.word("rt_dead") != "on" },
        "release_key" => Trigger::KeyUp,
        _ => Trigger::Attack,
    };
    let mut playback = playback(settings);
    let is_keyless = |condition: &Condition| matches!(condition, Condition::Moves(number, ..) if *number != KEY_PRESSURE);
    if conditions.iter().any(is_keyless) {
        // No key has been struck, so the sample keeps its pitch.
        let key = playback.root_key.map_or(60, |key| key as u8);
        (playback.fixed_key, playback.root_key) = (Some(key), Some(key.into()));
    }
    Region {
        keys: range("lokey", "hikey"),
        velocities: range("lovel", "hivel"),
        trigger,
        conditions: conditions.into(),
        recording: 0,
        playback,
        voicing: voicing(settings),
        registers,
        wiring,
    }
}

fn conditions(settings: &Settings<'_>) -> Vec<Condition> {
    // Whole steps of the file's own, so that a value between two belongs to the lower.
    let bounds = |low: &str, high: &str, step: f32| {
        let (low, high) = (settings.number(low), settings.number(high));
        low.or(high)?;
        Some((
            low.map_or(f32::MIN, |low| (low as f32 - 0.01) * step),
            high.map_or(f32::MAX, |high| (high as f32 + 0.99) * step),
        ))
    };
    let within = |source, bounds: Option<(f32, f32)>| {
        bounds.map(|(low, high)| Condition::Within(source, low, high))
    };
    let mut conditions = Vec::new();
    for (name, source, step) in [
        ("chan", Source::Channel, 1.0),
        ("prog", Source::Program, 1.0),
        ("bend", Source::Bend, 1.0 / 8192.0),
        ("chanaft", Source::ChannelPressure, 1.0 / 127.0),
        ("polyaft", Source::KeyPressure, 1.0 / 127.0),
    ] {
        conditions.extend(within(source, bounds(&format!("lo{name}"), &format!("hi{name}"), step)));
    }
    for (low, high, source) in
        [("lorand", "hirand", Source::Random), ("lobpm", "hibpm", Source::Tempo)]
    {
        let bounds = (settings.or(low, f32::MIN), settings.or(high, f32::MAX));
        conditions.extend(within(source, (bounds != (f32::MIN, f32::MAX)).then_some(bounds)));
    }
    let numbers = |low, high| &settings.numbers_after(low) | &settings.numbers_after(high);
    for number in numbers("locc", "hicc") {
        let step = if matches!(number, 140 | 141) { 1.0 } else { 1.0 / 127.0 };
        conditions.extend(within(
            controller(number),
            bounds(&format!("locc{number}"), &format!("hicc{number}"), step),
        ));
    }
    for number in numbers("lohdcc", "hihdcc") {
        let high = settings.or(&format!("hihdcc{number}"), 1e9).next_up();
        conditions.push(Condition::Within(
            controller(number),
            settings.or(&format!("lohdcc{number}"), -1e9),
            high,
        ));
    }
    for number in numbers("on_locc", "on_hicc") {
        let bounds = bounds(&format!("on_locc{number}"), &format!("on_hicc{number}"), 1.0 / 127.0);
        conditions.extend(
            bounds
                .filter(|bounds| bounds.1 > 0.0)
                .map(|(low, high)| Condition::Moves(number as u8, low, high)),
        );
    }

    conditions
        .extend(switch_range(settings).map(|keys| Condition::Switch(*keys.start(), *keys.end())));
    conditions.extend(settings.key("sw_down").map(|key| Condition::Key(key, true)));
    conditions.extend(settings.key("sw_up").map(|key| Condition::Key(key, false)));
    conditions.extend(settings.key("sw_previous").map(Condition::Previous));
    let [length, position] =
        ["seq_length", "seq_position"].map(|name| settings.or(name, 1.0).max(1.0) as u32);
    conditions.extend((length.max(position) > 1).then_some(Condition::Turn(length, position - 1)));
    conditions
}

fn switch_range(settings: &Settings<'_>) -> Option<RangeInclusive<u8>> {
    let [low, high] =
        ["sw_lolast", "sw_hilast"].map(|name| settings.key(name).or(settings.key("sw_last")));
    Some(low.or(high)?..=high.or(low)?)
}

/// Adds the keys that choose for or against a region.
pub fn note_switches(
    settings: &Settings<'_>,
    region: &Region,
    switches: &mut BTreeMap<u8, String>,
    default: &mut Option<u8>,
) {
    let Some(own) = switch_range(settings) else { return };
    let range =
        settings.key("sw_lokey").zip(settings.key("sw_hikey")).map(|(low, high)| low..=high);
    // A range that takes in the region's own keys is there for `sw_previous`.
    let is_apart =
        |range: &RangeInclusive<u8>| range.clone().all(|key| !region.keys.contains(&key));
    for key in range.filter(is_apart).into_iter().flatten() {
        switches.entry(key).or_default();
    }
    for key in own {
        let label = switches.entry(key).or_default();
        if label.is_empty() {
            *label = settings.word("sw_label").replace(char::is_control, " ");
        }
    }
    *default = settings.key("sw_default").or(*default);
}

fn playback(settings: &Settings<'_>) -> Playback {
    let frame = |name, past: f64| settings.number(name).map(|frame| (frame + past) as u32);
    let (mode, plays) = (settings.word("loop_mode"), settings.or("count", 0.0) as u32);
    let mut playback = Playback {
        root_key: (settings.word("pitch_keycenter") != "sample")
            .then(|| settings.or("pitch_keycenter", 60.0)),
        offset: frame("offset", 0.0).unwrap_or(0),
        end: frame("end", 1.0),
        looping: match mode {
            "loop_continuous" => Looping::On,
            "loop_sustain" => Looping::Held,
            "" if settings.number("loop_count").is_some() => Looping::On,
            "" => Looping::AsMarked,
            _ => Looping::Off,
        },
        loop_start: frame("loop_start", 0.0),
        loop_end: frame("loop_end", 1.0).filter(|end| *end > 1),
        loop_kind: match settings.word("loop_type") {
            "forward" => Some(LoopKind::Forward),
            "backward" => Some(LoopKind::Backward),
            "alternate" => Some(LoopKind::Alternate),
            _ => None,
        },
        repeats: settings.or("loop_count", 0.0) as u32,
        crossfade_s: settings.or("loop_crossfade", 0.0),
        is_reversed: settings.word("direction") == "reverse",
        is_one_shot: mode == "one_shot" || plays > 0,
        ..Playback::default()
    };
    if plays > 0 {
        (playback.looping, playback.repeats) =
            (if plays > 1 { Looping::On } else { Looping::Off }, plays - 1);
        (playback.loop_start, playback.loop_end) =
            (Some(playback.offset), Some(playback.end.unwrap_or(u32::MAX)));
    }
    playback
}

fn voicing(settings: &Settings<'_>) -> Voicing {
    let whole = |name| settings.number(name).map(|number| number as i64);
    let limit = |name| {
        whole(name).filter(|limit| *limit > 0).map(|limit| limit.min(u32::MAX.into()) as u32)
    };
    let shape = settings
        .number("off_shape")
        .map_or(Shape::Fall(RANGE_DB), |shape| Shape::Curved(shape as f32));
    let ending = match settings.word("off_mode") {
        "normal" => Ending::Release,
        "fast" => Ending::Within(FAST_OFF_S, Shape::Fall(RANGE_DB)),
        _ => Ending::Within(settings.or("off_time", FAST_OFF_S), shape),
    };
    let group = whole("group").unwrap_or(0);
    // Outside a numbered group, the limit is for all that lies under its header.
    let set =
        if group == 0 { i64::MIN + settings.header_of("polyphony").unwrap_or(0) } else { group };
    Voicing {
        group,
        off_by: whole("off_by").filter(|group| *group != 0),
        polyphony: limit("polyphony").map(|limit| (set, limit)),
        note_polyphony: limit("note_polyphony"),
        spares_louder: settings.word("note_selfmask") != "off",
        pedals: Pedals {
            sustain: settings
                .key("sustain_cc")
                .or(Some(64))
                .filter(|_| settings.word("sustain_sw") != "off"),
            sostenuto: settings.word("sostenuto_sw") != "off",
        },
        ..Voicing::new(ending)
    }
}

/// The region with where its sound comes from. A built-in wave makes one for each octave, with as
/// many harmonics as fit there.
pub fn with_origins(mut region: Region, name: &str, path: &Path) -> Vec<(Origin, Region)> {
    let origin = match name {
        "*silence" => Origin::Silence,
        "*noise" => Origin::Noise,
        "*sine" => Origin::Wave(Wave::Saw, 1),
        "*saw" => Origin::Wave(Wave::Saw, 0),
        "*square" => Origin::Wave(Wave::Square, 0),
        "*tri" | "*triangle" => Origin::Wave(Wave::Triangle, 0),
        _ => return vec![(Origin::File(audio::Source::file(path)), region)],
    };
    if origin != Origin::Silence {
        (region.playback.looping, region.playback.root_key) = (Looping::On, None);
        (region.playback.loop_start, region.playback.loop_end) = (None, None);
    }
    let Origin::Wave(wave, 0) = origin else { return vec![(origin, region)] };
    let octave = |octave: u8| {
        let keys =
            (12 * octave).max(*region.keys.start())..=(12 * octave + 11).min(*region.keys.end());
        // Key 11 sounds at 15.4 Hz, and this keeps all under 20 kHz.
        let harmonics = (1280_u16 >> octave).clamp(1, 320);
        (Origin::Wave(wave, harmonics), Region { keys, ..region.clone() })
    };
    (0..11).map(octave).filter(|(_, region)| !region.keys.is_empty()).collect()
}
