//! The plucked string.

use consort_rack::core::Status;
use consort_rack::{Catalog, Presets};

use super::*;

const RATES: [usize; 3] = [44_100, 48_000, 96_000];

fn partial_db(samples: &[f32], hz: f64, from_s: f64) -> f64 {
    db(spectrum(samples, from_s, from_s + 0.25).amplitude(hz))
}

#[test]
fn it_is_within_a_cent_from_key_28_to_100_at_each_rate() {
    let presets = Presets::factory(Catalog::built_in());
    for (name, step) in [("Init Pluck", 1), ("Steel Guitar", 12), ("Harpsichord", 12)] {
        let mut patch = presets.load(name).unwrap().patch;
        patch.make_dry();
        for rate in RATES {
            let mut rack = rack(&patch, rate);
            for key in (28..=100).step_by(step) {
                rack.reset();
                let [samples, _] = play_on(&mut rack, &[strike(0, key, 100)], rate * 3 / 5);
                let found = Spectrum::new(&samples, rate as f64).hz_near(key_hz(key));
                assert!(cents(found, key_hz(key)).abs() < 1.0, "{name}, {key}, {rate}: {found}");
            }
        }
    }
}

#[test]
fn each_partial_has_the_same_level_and_decay_at_each_rate() {
    for key in [28, 52, 76, 100] {
        let levels = |rate: usize| {
            let mut rack = rack(&patch("a.processor=pluck a.pluck.noise=0"), rate);
            let [samples, _] = play_on(&mut rack, &[on(0, key)], rate * 9 / 10);
            let halves = [0, 4].map(|tenths| &samples[rate * tenths / 10..][..rate / 2]);
            halves.map(|half| {
                let spectrum = Spectrum::new(half, rate as f64);
                [1.0, 2.0, 3.0]
                    .map(|number| db(spectrum.amplitude(number * key_hz(key))).max(-90.0))
            })
        };
        let expected = levels(48_000);
        for rate in [44_100, 96_000, 192_000] {
            let ([early, late], [expected_early, expected_late]) = (levels(rate), expected);
            for partial in 0..3 {
                assert_near(early[partial], expected_early[partial], 1.0);
                if late[partial] > -90.0 {
                    let fall = expected_early[partial] - expected_late[partial];
                    assert_near(early[partial] - late[partial], fall, 0.1);
                }
            }
        }
    }
}

#[test]
fn decay_and_release_are_the_times_to_fall_by_60_db() {
    let settings = format!("{PLUCK} a.pluck.decay=2 a.pluck.release=3");
    let samples = left(&settings, &[on(0, 60), off(at(0.75), 60)], at(1.5));
    let fall = |from_s, to_s| {
        partial_db(&samples, key_hz(60), from_s) - partial_db(&samples, key_hz(60), to_s)
    };
    assert_near(fall(0.0, 0.5), 15.0, 0.2);
    assert_near(fall(0.8, 1.2), 12.0 + 8.0, 0.8);
}

#[test]
fn pick_string_and_body_shape_the_partials() {
    let with = |knobs: &str| left(&format!("{PLUCK} {knobs}"), &[on(0, 48)], at(1.0));
    let (hz, plain) = (key_hz(48), with(""));
    for (position, missing) in [(50, 2.0), (25, 4.0), (20, 5.0)] {
        let samples = with(&format!("a.pluck.position={position}"));
        let [gap, next] =
            [missing, missing + 1.0].map(|number| partial_db(&samples, number * hz, 0.0));
        assert!(gap < next - 60.0, "{position}%");
    }
    assert!(brightness(&with("a.pluck.hardness=20")) < brightness(&plain) - 10.0);
    let falls = |samples: &[f32]| {
        [1.0, 15.0].map(|n| partial_db(samples, n * hz, 0.0) - partial_db(samples, n * hz, 0.3))
    };
    let (damped, ringing) = (falls(&with("a.pluck.damping=70")), falls(&plain));
    assert!((damped[0] - ringing[0]).abs() < 0.1 && damped[1] > ringing[1] + 10.0);

    let stiff = spectrum(&with("a.pluck.stiffness=50"), 0.0, 0.5);
    let stretched = 10.0 * hz * (1.05_f64 / 1.0005).sqrt();
    assert_near(cents(stiff.hz_near(hz), hz), 0.0, 0.1);
    assert_near(cents(stiff.hz_near(stretched), stretched), 0.0, 0.1);
    assert!(stiff.amplitude(10.0 * hz) < 0.01 * stiff.amplitude(stretched));

    // The top's resonance lies on the G below middle C.
    let on_g = |body| {
        level(&left(&format!("{PLUCK} a.pluck.body={body}"), &[on(0, 55)], at(0.5)), 0.2, 0.5)
    };
    assert!(on_g(100) > on_g(0) + 3.0);
}

#[test]
fn it_has_no_spur_above_80_db() {
    for key in [64, 77, 90, 101] {
        let samples = left(
            &format!("{PLUCK} a.pluck.decay=20 a.pluck.damping=0 a.pluck.hardness=100"),
            &[on(0, key)],
            at(0.6),
        );
        let spur = spectrum(&samples, 0.1, 0.6).worst_spur_db(key_hz(key), 20_000.0);
        assert!(spur < -80.0, "key {key}: {spur}");
    }
}

#[test]
fn the_wheel_is_vibrato() {
    let samples =
        left(&format!("{PLUCK} a.pluck.vibrato=1"), &[midi(0, [0xB0, 1, 127]), on(0, 93)], at(0.2));
    let bend =
        |from_s: f64| cents(spectrum(&samples, from_s, from_s + 0.02).strongest_hz(), key_hz(93));
    assert_near(bend(0.043), 98.0, 5.0);
    assert_near(bend(0.137), -98.0, 5.0);
}

#[test]
fn it_sleeps_once_a_held_note_has_died_away() {
    let mut rack = rack(&patch("a.processor=pluck a.pluck.decay=0.3"), RATE);
    let mut remote = rack.remote();
    let [samples, _] = play_on(&mut rack, &[on(0, 60)], at(1.5));
    assert!(peak(&samples) > 0.05 && peak(&samples[at(1.4)..]) == 0.0);
    assert_eq!(remote.meters().layers[0].status, Status::Asleep);
    assert!(peak(&play_on(&mut rack, &[on(0, 64)], at(0.1))[0]) > 0.05);
}
