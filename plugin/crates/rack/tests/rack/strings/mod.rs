//! The piano and the plucked string.

mod pedals;
mod piano;
mod pluck;

use consort_measure::{Spectrum, cents, db, key_hz, onset, peak, peak_above, rms};

use crate::support::*;

/// With nothing but the struck strings and the body.
const PIANO: &str = "a.processor=piano a.piano.knock=0 a.piano.noises=0 a.piano.resonance=0";
const PLUCK: &str = "a.processor=pluck a.pluck.noise=0 a.pluck.body=0";

fn at(seconds: f64) -> usize {
    (seconds * RATE as f64) as usize
}

/// The level in dB between two times.
fn level(samples: &[f32], from_s: f64, to_s: f64) -> f64 {
    db(rms(&samples[at(from_s)..at(to_s)]))
}

fn spectrum(samples: &[f32], from_s: f64, to_s: f64) -> Spectrum {
    Spectrum::new(&samples[at(from_s)..at(to_s)], RATE as f64)
}

/// How far what lies above 2 kHz is from what lies below, at the start.
fn brightness(samples: &[f32]) -> f64 {
    let spectrum = spectrum(samples, 0.0, 0.25);
    db(spectrum.band(2000.0, 20_000.0) / spectrum.band(20.0, 2000.0))
}

#[test]
fn a_later_stroke_is_the_same_sound_that_many_frames_later() {
    for settings in [PIANO, PLUCK] {
        let from = |frame: usize| {
            let samples = left(settings, &[strike(frame, 76, 100)], frame + 4800);
            assert!((frame..frame + 20).contains(&onset(&samples).unwrap()));
            samples[frame..].to_vec()
        };
        let first = from(0);
        let risen = first.iter().position(|sample| f64::from(sample.abs()) > 0.1 * peak(&first));
        assert!(risen.unwrap() < at(0.004), "{risen:?}");
        for frame in [1, 7, 16, 31, 1013] {
            let error: Vec<_> = from(frame).iter().zip(&first).map(|(a, b)| a - b).collect();
            assert!(db(rms(&error) / rms(&first)) < -40.0, "{settings}, {frame}");
        }
    }
}

#[test]
fn a_bend_reaches_a_ringing_string_without_clicks() {
    for settings in [PIANO, PLUCK] {
        let mut cues = vec![strike(0, 77, 30)];
        cues.extend((0..=63).map(|step| midi(at(0.3) + 200 * step, [0xE0, 127, 64 + step as u8])));
        // The first partial passes from one band of the synthesis to the next.
        let mellow = "a.pluck.hardness=0 a.pluck.position=50 a.piano.hardness=-100";
        let samples = left(&format!("{settings} {mellow}"), &cues, at(1.0));
        let pitch = |from_s, to_s| spectrum(&samples, from_s, to_s).strongest_hz();
        assert_near(cents(pitch(0.7, 1.0), pitch(0.05, 0.3)), 200.0, 1.0);
        let steps = samples[at(0.25)..at(0.65)].chunks(at(0.02)).map(|piece| db(rms(piece)));
        let steps: Vec<_> = steps.collect();
        // The piano's own board has peaks and dips for it to pass.
        let is_level = steps.windows(2).all(|two| (two[1] - two[0]).abs() < 1.0);
        assert!(is_level || settings == PIANO, "{steps:.1?}");
        let bent = &samples[at(0.25)..at(0.65)];
        assert!(db(peak_above(bent, 6000.0, RATE as f64) / peak(bent)) < -60.0, "{settings}");
    }
}

#[test]
fn routings_move_the_knobs_as_a_string_is_struck() {
    let routed = |source: &str| {
        format!(
            "{PLUCK} a.pluck.mod3.source={source} a.pluck.mod3.target=hardness a.pluck.mod3.amount=40"
        )
    };
    let play =
        |settings: &str, wheel| left(settings, &[midi(0, [0xB0, 1, wheel]), on(0, 60)], at(0.3));
    let still = "a.pluck.vibrato=0";
    let harder = play(&format!("{PLUCK} {still} a.pluck.hardness=95"), 0);
    assert!(play(&format!("{} {still}", routed("wheel")), 127) == harder);
    assert!(play(&format!("{} master.macro2=100", routed("macro2")), 0) == harder);
    assert!(play(&routed("macro2"), 0) == play(PLUCK, 0));
}

#[test]
fn each_channel_has_its_own_volume_pan_and_tuning() {
    let cues = [
        midi(0, [0xB1, 10, 127]),
        midi(0, [0xB0, 10, 0]),
        midi(0, [0xE1, 0, 96]),
        midi(0, [0x90, 60, 100]),
        midi(0, [0x91, 67, 100]),
        midi(at(0.5), [0xB0, 7, 50]),
    ];
    let [left, right] = play(PLUCK, &cues, at(1.0));
    let [alone, _] = play(PLUCK, &cues[..5], at(1.0));
    assert_near(cents(spectrum(&left, 0.0, 0.5).strongest_hz(), key_hz(60)), 0.0, 0.5);
    assert_near(cents(spectrum(&right, 0.0, 0.5).strongest_hz(), key_hz(68)), 0.0, 0.5);
    assert_near(level(&left, 0.6, 1.0) - level(&alone, 0.6, 1.0), -12.04, 0.1);
}

#[test]
fn all_sound_off_silences_the_body_too() {
    let cues = [midi(0, [0xB0, 64, 127]), on(0, 48), on(0, 96), midi(at(0.2), [0xB0, 120, 0])];
    let samples = left("a.processor=piano", &cues, at(0.4));
    assert!(level(&samples, 0.212, 0.22) < level(&samples, 0.19, 0.2) - 60.0);
    assert_eq!(peak(&samples[at(0.25)..]), 0.0);
}
