//! The piano against a recorded grand. The ranges are those that `cargo xtask fit-piano` prints.

use std::ops::RangeInclusive;
use std::path::Path;

use consort_measure::piano::{Note, loudness, median, power_db};
use consort_rack::formats::audio::{Decoder, Source};
use consort_rack::formats::midi::Song;
use consort_rack::{Catalog, Cue as Played, Presets, Score};

use super::*;

const WHOLE: &str = "a.processor=piano";

fn note(settings: &str, key: u8, velocity: u8, seconds: f64) -> Note {
    Note::new(key, play(settings, &[strike(0, key, velocity)], at(seconds)), RATE as f64)
}

#[track_caller]
fn assert_within(found: f64, range: RangeInclusive<f64>, key: u8) {
    assert!(range.contains(&found), "key {key}: {found} is not in {range:?}");
}

#[test]
fn strings_are_as_stiff_and_octaves_as_stretched_as_the_recordings() {
    // The least and the most of three neighbouring recordings, against the three round A4.
    let registers = [
        (24, 2.4e-4..=3.3e-4, -15.0..=-8.5),
        (36, 1.1e-4..=1.3e-4, -7.5..=-4.1),
        (48, 1.2e-4..=1.8e-4, -4.6..=-2.0),
        (60, 2.5e-4..=4.6e-4, -2.4..=-0.6),
        (72, 7.7e-4..=1.4e-3, -1.9..=3.4),
        (84, 2.1e-3..=3.6e-3, 1.4..=5.3),
        (96, 6.2e-3..=9.9e-3, 6.2..=22.1),
    ];
    for (key, stiffness, stretch) in registers {
        let note = note(WHOLE, key, 90, 2.1);
        assert_within(
            note.series().stiffness,
            0.85 * stiffness.start()..=1.15 * stiffness.end(),
            key,
        );
        assert_within(note.cents(), stretch.start() - 1.5..=stretch.end() + 1.5, key);
    }
    assert_near(note(WHOLE, 69, 90, 1.0).cents(), 0.0, 0.5);
    assert_near(note("a.processor=piano a.piano.stretch=0", 96, 90, 1.0).cents(), 0.0, 1.0);
}

#[test]
fn partials_fall_as_the_recordings_do_out_to_eight_seconds() {
    // By 1, 3 and 8 s: the least and the most of five neighbouring recordings. By 8 s, the treble's
    // have sunk into their own noise.
    let registers = [
        (27, [4.1..=5.4, 12.8..=17.6, 22.0..=35.7]),
        (39, [4.2..=21.9, 9.5..=26.0, 22.0..=32.6]),
        (51, [11.4..=21.9, 24.2..=33.3, 32.6..=47.7]),
        (63, [16.8..=24.4, 23.1..=37.5, 47.0..=60.4]),
        (75, [12.1..=23.2, 34.6..=40.4, 54.9..=f64::MAX]),
        (87, [17.1..=30.1, 40.4..=61.7, 57.9..=f64::MAX]),
    ];
    for (key, ranges) in registers {
        let falls =
            [key - 1, key, key + 1].map(|key| note(WHOLE, key, 90, 9.7).falls_db([1.0, 3.0, 8.0]));
        let falls = [0, 1, 2].map(|time| median(falls.map(|falls| falls[time])));

        for (fall, range) in falls.into_iter().zip(ranges) {
            assert_within(fall, range.start() - 2.0..=range.end() + 2.0, key);
        }
        assert!(
            !(50..70).contains(&key) || falls[0] > 2.0 * (falls[2] - falls[1]) / 5.0,
            "key {key} has one stage"
        );
    }
}

#[test]
fn unisons_beat_as_the_recordings_do_and_faster_when_detuned() {
    let beats = |settings: &str| {
        median((45..=78).step_by(3).flat_map(|key| note(settings, key, 90, 6.2).beats_cents()))
    };
    assert_within(beats(WHOLE), 0.41..=1.07, 0);
    assert_within(beats("a.processor=piano a.piano.unison=3"), 1.5..=4.5, 0);
}

#[test]
fn the_keyboard_is_as_even_as_the_recordings() {
    let level = |key| power_db(loudness(&note(WHOLE, key, 90, 0.3).table()));
    let levels: Vec<_> = (21..=108).map(level).collect();

    for (key, level) in (21..).zip(&levels) {
        // Against the recordings' mean from key 48 to 72.
        let range = if key <= 84 { -4.0..=3.0 } else { -14.5..=4.5 };
        assert_within(level - levels[27..52].iter().sum::<f64>() / 25.0, range, key);
    }
    assert!(levels.windows(2).all(|two| (two[1] - two[0]).abs() < 3.5));
}

#[test]
fn each_step_of_velocity_is_louder_and_brighter() {
    for key in [28, 60, 84] {
        let strokes = (20..=127).step_by(3).map(|velocity| {
            let samples = left(PIANO, &[strike(0, key, velocity)], at(0.25));
            [level(&samples, 0.0, 0.25), brightness(&samples).max(-60.0)]
        });
        let strokes: Vec<_> = strokes.collect();
        for (two, part) in strokes.windows(2).flat_map(|two| [(two, 0), (two, 1)]) {
            assert_within(two[1][part] - two[0][part], 0.0..=4.0, key);
        }
    }
    let faintest = left(WHOLE, &[strike(0, 60, 1)], at(0.25));
    assert!(db(peak(&faintest)) < -65.0);
}

#[test]
fn the_bass_has_phantom_partials_that_grow_faster_than_the_real_ones() {
    let [soft, loud] = [70, 124].map(|velocity| note(PIANO, 45, velocity, 1.1).phantoms_db());
    assert_within(loud, -30.0..=-12.0, 45);
    assert_within(loud - soft, 4.0..=12.0, 45);
}

#[test]
fn the_knobs_do_what_they_say() {
    let with = |knob: &str, key, velocity| {
        play(
            &format!("{WHOLE} a.piano.{knob}"),
            &[strike(0, key, velocity), off(at(1.0), key)],
            at(1.4),
        )
    };
    let plain = |key, velocity| with("size=0", key, velocity);
    assert!(brightness(&with("hardness=100", 60, 80)[0]) > brightness(&plain(60, 80)[0]) + 6.0);
    let range =
        |knob| level(&with(knob, 60, 124)[0], 0.0, 0.3) - level(&with(knob, 60, 40)[0], 0.0, 0.3);
    assert!(range("dynamics=0").abs() < 3.0 && range("dynamics=200") > 32.0);
    assert_near(range("dynamics=100"), 18.5, 2.5);
    assert!(
        level(&with("decay=50", 60, 80)[0], 0.8, 1.0) < level(&plain(60, 80)[0], 0.8, 1.0) - 6.0
    );
    assert!(
        level(&with("release=400", 60, 80)[0], 1.1, 1.3)
            > level(&plain(60, 80)[0], 1.1, 1.3) + 10.0
    );
    let thud = |samples: &[f32]| db(spectrum(samples, 0.0, 0.1).band(40.0, 900.0));
    assert!(thud(&with("knock=0", 96, 80)[0]) < thud(&plain(96, 80)[0]) - 20.0);
    let stiffness = |knob| Note::new(28, with(knob, 28, 90), RATE as f64).series().stiffness;
    assert!(stiffness("size=-100") > 2.0 * stiffness("size=0"));

    let [left, right] = with("width=0", 30, 80);
    assert!(left == right);
    let to_the_left = |key| plain(key, 80).map(|side| level(&side, 0.0, 1.0));
    let ([bass_left, bass_right], [top_left, top_right]) = (to_the_left(28), to_the_left(100));
    assert!(bass_left > bass_right + 1.0 && top_left < top_right - 1.0);
}

#[test]
fn notes_are_within_5_db_of_the_recordings_also_on_keys_left_out_of_the_fit() {
    let Some(notes) = corpus("piano-notes") else { return };
    let recorded = |path: &Path, key| {
        let samples = Decoder::open(&Source::file(path)).unwrap().read_all().unwrap();
        Note::new(
            key,
            [0, 1].map(|side| samples[side..].iter().step_by(2).copied().collect()),
            44_100,
        )
    };
    for (dynamic, velocity) in [("soft", 40), ("medium", 90), ("loud", 124)] {
        let distance = |key: u8| {
            let path = notes.join(format!("{dynamic}/{key}.flac"));
            note(WHOLE, key, velocity, 2.1).distance(&recorded(&path, key))
        };
        let thirds =
            [21, 24, 27].map(|first| (first..=108).step_by(9).map(distance).sum::<f64>() / 10.0);
        println!("{dynamic}: {thirds:.2?}");
        assert!(thirds.iter().all(|third| *third <= 5.0), "{dynamic}: {thirds:.2?}");
    }
}

#[test]
fn a_ballade_plays_every_note_and_stays_under_full_scale_without_the_limiter() {
    let Some(ballade) = corpus("piano-performances/chopin-ballade-1.mid") else { return };
    let bytes = std::fs::read(ballade).unwrap();
    let mut score = Score::new(&Song::parse(&bytes).unwrap(), RATE as u32);
    let grand = Presets::factory(Catalog::built_in()).load("Grand Piano").unwrap().patch;
    let mut rack = rack(&with(grand, "master.output.mode=off"), RATE);
    let (mut remote, mut loudest, [mut left, mut right]) =
        (rack.remote(), 0.0_f64, [[0.0; 128]; 2]);
    let mut down = 0_u128;
    while score.frame() < score.end_frame() {
        let cues: Vec<_> = score.next_block(128).collect();
        let held_throughout = cues.iter().fold(down, |held, (_, cue)| match *cue {
            Played::Midi([status @ 0x80..0xA0, key, velocity]) => {
                down = down & !(1 << key) | u128::from(status >= 0x90 && velocity > 20) << key;
                held & !(1 << key)
            }
            _ => held,
        });
        rack.process([&mut left, &mut right], cues.into_iter().filter_map(Played::for_the_rack));
        assert_eq!(
            held_throughout & !remote.meters().layers[0].instrument.keys,
            0,
            "{}",
            score.frame()
        );
        loudest = loudest.max(peak(&left)).max(peak(&right));
    }
    assert_within(db(loudest), -9.0..=-0.5, 0);
}
