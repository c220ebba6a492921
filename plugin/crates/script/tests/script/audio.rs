//! The audio file, as a blob and as a stream.

use consort_measure::fixtures::{Wav, sine};
use consort_measure::scripts::module;
use consort_measure::{Spectrum, cents, db, first_difference, peak};
use consort_rack::core::Readiness;

use crate::*;

/// Plays the file from frame `offset` on.
fn player(import: &str, offset: i64, wav: &Wav) -> Bench {
    let read = format!(
        "(call ${import} (i32.const 0) (f64.add (local.get $start) (f64.const {offset})) (local.get $frames))"
    );
    let mut bench = Bench::new(&module(
        "",
        "",
        &if import == "blob_read" { read } else { format!("(drop {read})") },
    ));
    bench.choose("a.script.audio", "sound.wav", &wav.bytes()).unwrap();
    bench
}

fn floats(samples: Vec<f32>, channels: u16, rate: u32) -> Wav {
    Wav { samples, channels, rate, is_float: true, marks: None }
}

#[test]
fn a_file_at_the_racks_rate_arrives_unchanged_with_silence_round_it() {
    let samples: Vec<f32> = (1..=200_000).map(|at| at as f32 / 4e5).collect();
    for import in ["blob_read", "stream_read"] {
        let bench = player(import, -45, &floats(samples.clone(), 2, 48_000));
        let sides = play_with(&mut bench.rack(), None, &[], 101_000);
        for (side, found) in sides.iter().enumerate() {
            let own: Vec<f32> = samples.iter().skip(side).step_by(2).copied().collect();
            assert_eq!(first_difference(&found[77..100_077], &own), None, "{import}");
            assert_eq!(peak(&found[..77]) + peak(&found[100_077..]), 0.0);
        }
    }
}

#[test]
fn a_file_at_another_rate_keeps_its_pitch_and_length_and_a_stream_equals_a_blob() {
    for rate in [8000, 44_100, 192_000] {
        let wav = floats(sine(3000.0, rate, 2 * rate as usize), 1, rate);
        let [blob, stream] = ["blob_read", "stream_read"]
            .map(|import| play(&mut player(import, 0, &wav).rack(), &[], 100_000));
        assert_eq!(first_difference(&blob, &stream), None);
        assert_eq!(blob.iter().rposition(|sample| *sample != 0.0), Some(95_999), "{rate}");
        let spectrum = Spectrum::new(&blob[1000..90_000], 48_000);
        assert!(cents(spectrum.strongest_hz(), 3000.0).abs() < 0.01);
        assert!(db(spectrum.amplitude(3000.0) / peak(&wav.samples)).abs() < 0.05, "{rate}");
        assert!(spectrum.worst_spur_db(3000.0, 20_000.0) < -100.0, "{rate}");
    }
}

#[test]
fn reads_far_outside_the_file_and_reads_of_no_file_are_silent() {
    for import in ["blob_read", "stream_read"] {
        for offset in [i64::MIN, i64::MAX, 1 << 40] {
            let bench = player(import, offset, &floats(vec![0.5; 90_000], 1, 48_000));
            assert_eq!(peak(&play(&mut bench.rack(), &[], 100)), 0.0);
        }
        let mut bench = player(import, 0, &floats(vec![0.5; 100], 1, 48_000));
        bench.patch.set("a.script.audio", "").unwrap();
        assert_eq!(peak(&play(&mut bench.rack(), &[], 100)), 0.0);
    }
}

#[test]
fn a_missing_file_is_named_and_kept() {
    let bench = player("blob_read", 0, &floats(vec![0.5; 100], 1, 48_000));
    std::fs::remove_file(bench.path("sound.wav")).unwrap();
    let text = bench.patch.to_string();
    let opened = Patch::parse(consort_script::catalog(), &text).unwrap().patch;
    assert!(
        matches!(opened.readiness(0), Readiness::Failed(why) if why.contains("sound.wav: it is missing"))
    );
    assert_eq!(opened.to_string(), text);
}
