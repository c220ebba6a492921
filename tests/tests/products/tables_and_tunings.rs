//! Wavetables and Scala files that other people made.

use std::fs;
use std::path::{Path, PathBuf};

use consort_measure::{Spectrum, cents, db, key_hz, peak};
use consort_rack::core::notes::Message;
use consort_rack::core::{Inline, Pace};
use consort_rack::formats::scala::KeyMap;
use consort_rack::{Options, Patch, Rack};

use crate::support::*;

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let all = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    all.filter(|path| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension)))
        .collect()
}

fn embedding(settings: &str, files: &[(&str, &Path)]) -> Patch {
    let mut patch = Patch::parse(consort_script::catalog(), settings).unwrap().patch;
    for (key, path) in files {
        let index = patch.catalog().attachment_index(key).unwrap();
        patch.choose_file(index, path).unwrap_or_else(|why| panic!("{path:?}: {why}"));
    }
    patch
}

fn held(patch: &Patch, key: u8) -> Vec<f32> {
    let mut rack = Rack::new(patch, Options::new(RATE as f32, Pace::Offline), Inline::default());
    let (mut left, mut right) = (vec![0.0; 24_000], vec![0.0; 24_000]);
    rack.process([&mut left, &mut right], [(0, Message::note_on(0, key, 1.0))]);
    left.split_off(1000)
}

/// `None` for a silent key.
fn tuned_hz(scale: &Path, map: Option<&Path>, key: u8) -> Option<f64> {
    let files: Vec<_> = [("master.scale", scale)]
        .into_iter()
        .chain(map.map(|map| ("master.key_map", map)))
        .collect();
    let samples = held(&embedding("a.synth.osc1.wave = 'sine'", &files), key);
    (peak(&samples) > 0.0).then(|| Spectrum::new(&samples, RATE).strongest_hz())
}

/// The words of a Scala file's lines, read with none of the product's code.
fn words(path: &Path) -> Vec<String> {
    let text = String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
    let lines = text.lines().filter(|line| !line.starts_with('!'));
    lines.map(|line| line.split_whitespace().next().unwrap_or_default().to_owned()).collect()
}

#[test]
fn every_public_scale_sounds_each_of_its_degrees() {
    let Some(corpus) = optional("CONSORT_CORPUS") else { return };
    for path in files(&corpus.join("tuning"), "scl") {
        let words = words(&path);
        let degrees =
            words[2..][..words[1].parse().unwrap()].iter().map(|word| match word.split_once('/') {
                Some((above, below)) => cents(above.parse().unwrap(), below.parse().unwrap()),
                None => word.parse().unwrap(),
            });
        for (key, expected) in (61..).zip(degrees) {
            let found = cents(tuned_hz(&path, None, key).unwrap(), key_hz(60));
            assert!((found - expected).abs() < 0.02, "{path:?}, key {key}: {found} for {expected}");
        }
    }
}

#[test]
fn every_public_map_puts_its_frequency_on_its_key_and_lays_out_the_rest() {
    let Some(corpus) = optional("CONSORT_CORPUS") else { return };
    let file = |name: &str| corpus.join("tuning").join(name);
    for map in files(&file(""), "kbm") {
        if ["whitekeys-from-59", "whitekeysalt-from-59"]
            .iter()
            .any(|name| map.to_string_lossy().contains(name))
        {
            // These two leave their own reference key out.
            let refusal = KeyMap::parse(&fs::read_to_string(&map).unwrap()).unwrap_err();
            assert!(refusal.to_string().contains("reference key"), "{refusal}");
            continue;
        }
        let words = words(&map);

        let found = tuned_hz(&file("marvel12.scl"), Some(&map), words[4].parse().unwrap()).unwrap();
        assert!(cents(found, words[5].parse().unwrap()).abs() < 0.02, "{map:?}: {found} Hz");
    }
    for (scale, map, key, expected) in [
        ("31edo.scl", "31edo_meantone.kbm", 76, Some(440.0 * (18.0 / 31.0_f64).exp2())),
        ("31edo.scl", "31edo_meantone.kbm", 57, Some(220.0)),
        ("12-intune.scl", "mapping-n60-fifths.kbm", 63, Some(250.0 * (19.0 / 12.0_f64).exp2())),
        ("12-intune.scl", "shuffle-a440-constant.kbm", 61, Some(key_hz(62))),
        ("12-intune.scl", "mapping-whitekeys-c261.kbm", 61, None),
        ("12-intune.scl", "piano.kbm", 109, None),
    ] {
        let found = tuned_hz(&file(scale), Some(&file(map)), key);
        let is_right =
            found.zip(expected).map_or(found == expected, |(a, b)| cents(a, b).abs() < 0.02);
        assert!(is_right, "{map}, key {key}: {found:?} for {expected:?}");
    }
}

#[test]
fn wave_edit_tables_play_the_harmonics_of_their_cycles() {
    let Some(corpus) = optional("CONSORT_CORPUS") else { return };
    let tables = files(&corpus.join("wavetables"), "wav");
    assert!(tables.len() >= 3);
    for path in tables {
        let samples = hound::WavReader::open(&path).unwrap().into_samples::<i16>();
        let samples: Vec<_> = samples.map(|sample| f32::from(sample.unwrap())).collect();
        for (cycle, position) in [(0, 0), (63, 100)] {
            let stored = Spectrum::new(&samples[256 * cycle..][..256].repeat(64), 256 * 110);
            let patch = embedding(
                &format!("a.synth.osc1.position = {position}"),
                &[("a.synth.osc1.table", &path)],
            );
            let played = Spectrum::new(&held(&patch, 45), RATE);
            let shares = |spectrum: &Spectrum| {
                let levels: Vec<_> =
                    (1..100).map(|n| spectrum.amplitude(110.0 * f64::from(n))).collect();
                let loudest = levels.iter().copied().fold(0.0, f64::max);
                levels.into_iter().map(move |level| db(level / loudest).max(-60.0))
            };
            assert!(
                shares(&stored).zip(shares(&played)).all(|(a, b)| (a - b).abs() < 0.3),
                "{path:?}, cycle {cycle}"
            );
        }
    }
}

#[test]
fn a_printed_patch_holds_its_files_and_plays_without_them() {
    let desk = Desk::new();
    fs::write(
        desk.path("été.scl"),
        b"! \xE9t\xE9\r\nfive \"\"\" tones\r\n5\r\n9/8\r\n5/4\r\n3/2\r\n5/3\r\n2\r\n",
    )
    .unwrap();
    let flags = [
        "--preset",
        "First Light",
        "--set",
        "master.scale=été.scl",
        "--set",
        "a.synth.osc2.table=Glass",
    ];
    let expected = desk.render(&flags);
    assert!(expected != desk.render(&flags[..2]));
    fs::write(desk.path("mine.toml"), desk.consort(&[&["patch"], &flags[..]].concat()).stdout)
        .unwrap();
    assert!(desk.consort(&["check", "été.scl"]).stdout.contains("701.955"));
    fs::remove_file(desk.path("été.scl")).unwrap();
    assert!(desk.render(&["--preset", "mine.toml"]) == expected);
}
