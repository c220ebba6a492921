//! What the editor draws is what is heard.

use consort_effects::{DriveKnobs, EqKnobs};
use consort_instruments::synth::{SynthKnobs, gauges, wavetable};
use consort_measure::{db, key_hz, peak};
use consort_rack::core::dsp::filter::gain_at;
use consort_rack::core::params::{Knobs, Values};

use crate::support::*;

/// Quiet, so that the ladder doesn't give way.
const SINE: &str = "a.synth.osc1.wave=sine a.synth.osc1.level=1";

fn knobs<K: Knobs>(settings: &str, first_key: &str) -> K {
    let patch = patch(settings);
    K::read(&mut Values::new(&patch.values()[patch.catalog().index_of(first_key).unwrap()..]))
}

fn assert_heard(settings: &str, drawn: impl Fn(f32) -> f32) {
    for key in [45, 62, 69, 74, 88] {
        let [wet, dry] = [settings, ""]
            .map(|own| steady(&format!("{SINE} {own}"), &[on(0, key)]).amplitude(key_hz(key)));
        let error_db = db(wet / dry) - db(drawn(key_hz(key) as f32).into());
        assert!(error_db.abs() < 0.3, "{settings}, key {key}: {error_db}");
    }
}

#[test]
fn each_filters_curve() {
    for mode in ["lowpass", "highpass", "bandpass", "notch", "ladder", "comb"] {
        for slope in [12, 24] {
            let settings = format!(
                "a.synth.filter={mode} a.synth.slope={slope} a.synth.cutoff=480 a.synth.resonance=45"
            );
            let voice = knobs::<SynthKnobs>(&settings, "a.synth.osc1.wave").voice;
            assert_heard(&settings, |hz| {
                gain_at((voice.filter, voice.slope), [0.01, 0.45], hz / RATE as f32)
            });
        }
    }
}

#[test]
fn the_equalisers_and_the_drives_curves() {
    let settings =
        "eq.on=true eq.low=9 eq.mid=-12 eq.mid_freq=500 eq.mid_q=3 eq.high=6 eq.high_freq=1500";
    assert_heard(settings, |hz| knobs::<EqKnobs>(settings, "eq.on").gain_at(hz, RATE as f32));

    let settings = "a.synth.osc1.wave=sine drive.gain=24 drive.mix=70";
    let [wet, dry] = ["drive.on=true", ""]
        .map(|on_off| peak(&left(&format!("{settings} {on_off}"), &[on(0, 69)], RATE)[RATE / 2..]));
    assert_near(knobs::<DriveKnobs>(settings, "drive.on").curve(dry as f32).into(), wet, 0.002);
}

#[test]
fn a_tables_outline() {
    let patch = patch(
        "a.synth.osc1.wave=table a.synth.osc1.table=Fold a.synth.osc1.position=100 a.synth.env1.attack=0",
    );
    let [heard, _] = play_on(&mut rack(&patch, RATE), &[on(0, 45)], 2000);
    let table =
        wavetable(patch.attached(patch.catalog().attachment_index("a.synth.osc1.table").unwrap()))
            .unwrap();
    let drawn: Vec<_> = table.outline(table.cycles() - 1).collect();
    let period = RATE as f32 / 110.0;
    let likeness = |shift: usize| {
        let pairs = drawn.iter().enumerate().map(|(at, level)| {
            (level, heard[shift + (period * (2.0 + at as f32 / drawn.len() as f32)) as usize])
        });
        let [both, own, other] =
            pairs.fold([0.0; 3], |[ab, aa, bb], (a, b)| [ab + a * b, aa + a * a, bb + b * b]);
        both / (own * other).sqrt()
    };
    let best = (0..period as usize).map(likeness).fold(0.0, f32::max);
    assert!(best > 0.99, "{best}");
}

#[test]
fn the_gauges_follow_the_latest_note() {
    let settings = "a.synth.cutoff=1000 a.synth.key_track=100 a.synth.env1.attack=1 a.synth.lfo2.rate=1 \
                    a.synth.mod3.source=velocity a.synth.mod3.target=noise a.synth.mod3.amount=50 a.synth.mod3.via=lfo2";
    let mut rack = rack(&patch(settings), RATE);
    let mut remote = rack.remote();
    let cues: Vec<_> = (40..50).map(|key| strike(0, key, 30)).chain([on(RATE / 4, 72)]).collect();
    play_on(&mut rack, &cues, RATE / 2);
    let meters = remote.meters().layers[0].instrument;
    assert_eq!(meters.keys, 0x3FF << 40 | 1 << 72);
    for (gauge, expected) in [
        (gauges::CUTOFF_HZ, 2000.0),
        (gauges::ENVELOPE_PLACES, 1.25),
        (gauges::LFO_TURNS + 1, 0.25),
        (gauges::TARGET_VALUES + 2, 0.5),
    ] {
        assert_near(meters.gauges[gauge].into(), expected, 0.01 * expected);
    }
}
