//! MIDI files as people have them, and damaged ones.

use consort_dsp::Random;
use consort_formats::midi::{Damage, Error, Song};

const END: &[u8] = &[0, 0xFF, 0x2F, 0];
/// Two notes of one beat each, at 96 ticks a beat.
const TWO_NOTES: &[u8] = &[0, 0x90, 60, 100, 96, 60, 0, 0, 62, 100, 96, 0x80, 62, 0];
const SIXTY_BPM: &[u8] = &[0xFF, 0x51, 3, 0x0F, 0x42, 0x40];

fn chunk(id: &[u8], body: &[u8]) -> Vec<u8> {
    [id, &(body.len() as u32).to_be_bytes(), body].concat()
}

fn file(format: u8, division: [u8; 2], tracks: &[&[u8]]) -> Vec<u8> {
    let mut bytes = chunk(b"MThd", &[0, format, 0, tracks.len() as u8, division[0], division[1]]);
    bytes.extend(tracks.iter().flat_map(|track| chunk(b"MTrk", &[track, END].concat())));
    bytes
}

fn plain() -> Vec<u8> {
    file(0, [0, 96], &[TWO_NOTES])
}

fn onsets(bytes: &[u8]) -> Vec<f64> {
    let song = Song::parse(bytes).unwrap();
    song.events.iter().filter(|event| event.is_note_on()).map(|event| event.seconds).collect()
}

#[test]
fn a_tempo_map_in_one_track_times_the_others() {
    let tempo = [&[48], SIXTY_BPM].concat();
    let bytes = file(1, [0, 96], &[TWO_NOTES, &tempo]);
    assert_eq!(onsets(&bytes), [0.0, 0.75]);
    let song = Song::parse(&bytes).unwrap();
    assert_eq!((song.length_s, song.tempos), (1.75, vec![(0.25, 60.0)]));
}

#[test]
fn the_tracks_of_type_2_follow_each_other_at_their_own_tempos() {
    let slow = [&[0], SIXTY_BPM, TWO_NOTES].concat();
    assert_eq!(onsets(&file(2, [0, 96], &[&slow, TWO_NOTES])), [0.0, 1.0, 2.0, 2.5]);
}

#[test]
fn smpte_time_ignores_the_tempo() {
    let slow = [&[0], SIXTY_BPM, TWO_NOTES].concat();
    assert_eq!(onsets(&file(0, [-25_i8 as u8, 40], &[&slow])), [0.0, 0.096]);
    assert!((onsets(&file(0, [-29_i8 as u8, 4], &[&slow]))[1] - 0.8008).abs() < 1e-12);
}

#[test]
fn running_status_lasts_across_lyrics_and_system_exclusive() {
    let track =
        [0, 0x90, 60, 100, 0, 0xFF, 5, 2, 0xE9, b'!', 96, 62, 100, 0, 0xF0, 1, 0xF7, 96, 64, 100];
    assert_eq!(onsets(&file(0, [0, 96], &[&track])), [0.0, 0.5, 1.0]);
}

#[test]
fn wrappers_padding_and_strangers_change_nothing() {
    let plain = plain();
    let (header, track) = plain.split_at(14);
    let riff = |id: &[u8], body: &[u8]| [id, &(body.len() as u32).to_le_bytes(), body].concat();
    let rmid = [b"RMID".as_slice(), &riff(b"DISP", b"odd"), &[0], &riff(b"data", &plain)].concat();
    for (name, bytes) in [
        ("RMID", riff(b"RIFF", &rmid)),
        ("unknown chunks", [header, &chunk(b"XFIH", b"abc"), track, &chunk(b"XFKM", b"")].concat()),
        ("a stray byte", [&plain[..], &[0x1A]].concat()),
        ("zero padding", [&plain[..], &[0; 100]].concat()),
        ("a longer header", [&chunk(b"MThd", &[0, 0, 0, 1, 0, 96, 9, 9]), track].concat()),
        ("no end marker", [header, &chunk(b"MTrk", TWO_NOTES)].concat()),
        ("two end markers", file(0, [0, 96], &[&[TWO_NOTES, END].concat()])),
        ("an undeclared track", [&file(1, [0, 96], &[&[]]), track].concat()),
    ] {
        assert_eq!(onsets(&bytes), [0.0, 0.5], "{name}");
    }
}

#[test]
fn damage_is_named_and_located() {
    let in_track = |at, damage| Error::Track { track: 1, at, damage };
    let one = |track: &[u8]| file(0, [0, 96], &[track]);
    let two = file(1, [0, 96], &[TWO_NOTES, TWO_NOTES]);
    for (bytes, error) in [
        (Vec::new(), Error::Empty),
        (b"<html>".to_vec(), Error::NotMidi),
        (file(3, [0, 96], &[]), Error::UnknownType(3)),
        (file(0, [0, 0], &[]), Error::ZeroDivision),
        (file(0, [-23_i8 as u8, 4], &[]), Error::UnknownFrameRate(23)),
        (two[..50].to_vec(), Error::CutShort { track: 2 }),
        (two[..40].to_vec(), Error::MissingTracks { declared: 2, found: 1 }),
        ([&two[..40], &[0, 0], &two[40..]].concat(), Error::NoChunk { at: 40 }),
        (one(&[0, 60, 100]), in_track(22, Damage::NoStatus)),
        (one(&[0, 0xC0, 1, 0, 0x90, 60, 0x90]), in_track(25, Damage::StatusAsData(0x90))),
        (one(&[0, 0xF4]), in_track(22, Damage::SystemStatus(0xF4))),
        (one(&[0x80; 5]), in_track(22, Damage::LongNumber)),
        (one(&[0, 0xF0, 99]), in_track(22, Damage::CutEvent)),
        (one(&[0, 0xFF, 0x51, 3, 0, 0, 0]), in_track(22, Damage::BadTempo)),
        (one(&[END, TWO_NOTES].concat()), in_track(22, Damage::EventsAfterEnd)),
    ] {
        assert_eq!(Song::parse(&bytes), Err(error));
    }
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let bytes = file(1, [0, 96], &[TWO_NOTES, TWO_NOTES]);
    for length in 0..bytes.len() {
        assert!(Song::parse(&bytes[..length]).is_err(), "{length} bytes");
    }
}

#[test]
fn whatever_survives_random_damage_is_in_order() {
    let mut random = Random::new(7);
    let tempo = [&[48], SIXTY_BPM].concat();
    for round in 0..50_000 {
        let mut bytes = file(round as u8 % 3, [0, 96], &[&tempo, TWO_NOTES]);
        for _ in 0..=random.below(3) {
            let at = random.below(bytes.len());
            bytes[at] = random.bits() as u8;
        }
        if let Ok(song) = Song::parse(&bytes) {
            let times = song.events.iter().map(|event| event.seconds).chain([song.length_s]);
            assert!(times.is_sorted() && song.length_s.is_finite());
        }
    }
}
