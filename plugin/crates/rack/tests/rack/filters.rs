//! The voice's filters.

use consort_measure::{Spectrum, cents, db, key_hz, peak};

use crate::support::*;

const SINE: &str = "a.synth.osc1.wave=sine";

fn gain_db(settings: &str, key: u8) -> f64 {
    let [wet, dry] = [&format!("{SINE} {settings}"), SINE]
        .map(|s| steady(s, &[on(0, key)]).amplitude(key_hz(key)));
    db(wet / dry)
}

#[test]
fn each_filter_has_the_response_of_its_prototype() {
    for (mode, slope, expected_db) in [
        ("lowpass", 12, [0.0, -3.0, -24.1]),
        ("lowpass", 24, [0.0, -3.0, -48.2]),
        ("highpass", 12, [-24.1, -3.0, 0.0]),
        ("highpass", 24, [-48.2, -3.0, 0.0]),
        ("bandpass", 12, [-9.05, 0.0, -9.05]),
        ("bandpass", 24, [-21.1, 0.0, -21.1]),
        ("ladder", 12, [-0.53, -6.02, -24.6]),
        ("ladder", 24, [-1.05, -12.04, -49.2]),
    ] {
        for (key, expected) in [33, 57, 81].into_iter().zip(expected_db) {
            let filter = format!("a.synth.filter={mode} a.synth.slope={slope} a.synth.cutoff=220");
            assert_near(gain_db(&filter, key), expected, 0.15);
        }
    }
    assert!(gain_db("a.synth.filter=notch a.synth.cutoff=880", 81) < -80.0);
}

#[test]
fn resonance_raises_the_cutoff_by_six_decibels_for_each_fifth_of_its_knob() {
    for resonance in [20, 60] {
        let settings =
            format!("a.synth.slope=12 a.synth.cutoff=1760 a.synth.resonance={resonance}");
        assert_near(
            gain_db(&settings, 93) - gain_db(&settings, 33),
            -3.01 + 0.301 * f64::from(resonance),
            0.05,
        );
    }
}

#[test]
fn the_comb_peaks_on_multiples_of_its_cutoff() {
    // With a feedback of a half, the peaks stand at 1 / (1 − ½) and the dips at 1 / (1 + ½).
    let [half, whole, one_and_a_half, double] =
        [45, 57, 64, 69].map(|key| gain_db("a.synth.filter=comb a.synth.cutoff=220", key));
    assert_near(whole - half, 9.54, 0.02);
    assert_near(double - one_and_a_half, 9.54, 0.02);
}

#[test]
fn the_ladder_sings_in_tune_and_at_one_level_at_every_rate() {
    let singing = patch(
        "a.synth.osc1.level=0 a.synth.filter=ladder a.synth.resonance=100 a.synth.cutoff=261.63 a.synth.key_track=100",
    );
    for rate in [8000, 44_100, 48_000, 96_000, 192_000] {
        for key in [36, 60, 84, 96, 108].into_iter().filter(|&key| key_hz(key) < 0.3 * rate as f64)
        {
            let [left, _] = play_on(&mut rack(&singing, rate), &[on(0, key)], 2 * rate);
            let spectrum = Spectrum::new(&left[rate..], rate as f64);
            assert_near(cents(spectrum.strongest_hz(), key_hz(key)), 0.0, 1.0);
            assert_near(db(spectrum.amplitude(key_hz(key))), -14.0, 2.0);
        }
    }
    let below = left(
        "a.synth.osc1.level=0 a.synth.filter=ladder a.synth.resonance=88 a.synth.cutoff=500",
        &[on(0, 60)],
        1000,
    );
    assert_eq!(peak(&below), 0.0);
}

#[test]
fn every_filter_stays_stable_under_the_fastest_modulation_at_every_rate() {
    let shaken = "a.synth.cutoff=700 a.synth.resonance=100 a.synth.noise=50 master.output.mode=off \
        a.synth.lfo1.rate=50 a.synth.lfo1.shape=square a.synth.lfo2.rate=47 a.synth.lfo2.shape=random \
        a.synth.mod1.source=lfo1 a.synth.mod1.target=cutoff a.synth.mod1.amount=100 \
        a.synth.mod2.source=lfo2 a.synth.mod2.target=cutoff a.synth.mod2.amount=100 \
        a.synth.mod3.source=lfo2 a.synth.mod3.target=resonance a.synth.mod3.amount=100";
    for mode in ["lowpass", "highpass", "bandpass", "notch", "ladder", "comb"] {
        for (rate, slope) in [(8000, 24), (8000, 12), (44_100, 24), (48_000, 12), (192_000, 24)] {
            let settings = format!("{shaken} a.synth.filter={mode} a.synth.slope={slope}");
            let [left, _] = play_on(&mut rack(&patch(&settings), rate), &[on(0, 50)], 2 * rate);
            assert!(
                (0.01..6.0).contains(&peak(&left)),
                "{mode} {slope} at {rate} Hz: {}",
                peak(&left)
            );
        }
    }
}
