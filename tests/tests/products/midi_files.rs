//! MIDI files that other people made.

use std::path::Path;

use consort_hosts::openmsx;
use consort_measure::{Spectrum, cents, key_hz, peak};

use crate::support::*;

fn songs_in(folder: &Path) -> Vec<std::path::PathBuf> {
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "mid")).collect()
}

#[test]
fn every_openmsx_song_is_read_whole() {
    let songs = songs_in(openmsx());
    assert!(songs.len() >= 30);
    for path in songs {
        let song = read_song(&path);
        assert!(
            song.remarks.is_empty() && song.events.len() > 500 && song.length_s > 30.0,
            "{path:?}"
        );
    }
}

#[test]
fn every_public_test_file_plays_or_is_refused_by_name() {
    let Some(corpus) = optional("CONSORT_CORPUS") else { return };
    let desk = Desk::new();
    for path in
        [songs_in(&corpus.join("midi")), songs_in(&corpus.join("piano-performances"))].concat()
    {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let outcome =
            desk.consort(&["render", path.to_str().unwrap(), "--rate", "8000", "-o", "out.wav"]);
        let cause = match name {
            "test-empty-file" => "empty",
            "test-not-a-midi-file" => "not a MIDI file",
            _ => "",
        };
        assert_eq!(outcome.status, i32::from(!cause.is_empty()), "{name}: {}", outcome.stderr);
        assert!(outcome.stderr.contains(cause));
        if name.starts_with("test-silence") {
            let channels = read_wav(&std::fs::read(desk.path("out.wav")).unwrap()).1;
            assert_eq!((channels[0].len(), peak(&channels[0])), (5 * 8000, 0.0), "{name}");
        }
    }
}

#[test]
fn public_scales_sound_as_their_texts_say() {
    let Some(corpus) = optional("CONSORT_CORPUS") else { return };
    let c_major = [60.0, 62.0, 64.0, 65.0, 67.0, 69.0, 71.0, 72.0];
    let quarter_tones: Vec<f64> = (0..8).map(|step| 64.0 + f64::from(step) / 2.0).collect();
    for (name, keys) in [
        ("c-major-scale", &c_major[..]),
        ("running-status-metaevent", &c_major),
        ("vlq-2-byte", &c_major),
        ("vlq-3-byte", &c_major),
        ("2-tracks-type-2", &c_major),
        ("rpn-00-01-fine-tuning", &quarter_tones),
    ] {
        let path = corpus.join(format!("midi/test-{name}.mid"));
        let channels =
            read_wav(&Desk::new().render(&[path.to_str().unwrap(), "--preset", "Init Saw"])).1;
        let song = read_song(&path);
        for (note, &key) in song.events.iter().filter(|event| event.is_note_on()).zip(keys) {
            let held = &channels[0][note.frame(RATE) as usize + 6000..][..12_000];
            let error = cents(Spectrum::new(held, RATE).strongest_hz(), key_hz(key));
            assert!(error.abs() < 0.5, "{name}: key {key} is {error} cents off");
        }
    }
}
