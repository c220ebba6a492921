//! MPE and tunings, as they sound.

use consort_measure::{Spectrum, cents, key_hz, peak, peak_above};
use consort_rack::Patch;

use crate::support::*;

const SINE: &str = "a.synth.osc1.wave=sine";

fn tuned(settings: &str) -> Patch {
    let mut patch = patch(&format!("{SINE} {settings}"));
    patch.set("master.scale", "just pentatonic\n5\n9/8\n5/4\n3/2\n5/3\n2/1\n").unwrap();
    patch.set("master.key_map", "6\n0\n127\n60\n60\n200.0\n5\n0\n1\n2\nx\n3\n4\n").unwrap();
    patch
}

#[test]
fn under_mpe_each_note_bends_alone_and_the_masters_pedal_holds_them_all() {
    let cues = [
        midi(0, [0x91, 60, 100]),
        midi(0, [0x92, 72, 100]),
        midi(0, [0xE1, 0, 0x38]),
        midi(0, [0xE0, 0, 0x20]),
        midi(0, [0xB0, 64, 127]),
        midi(100, [0x81, 60, 0]),
        midi(100, [0x82, 72, 0]),
    ];
    let spectrum = steady(&format!("{SINE} master.mpe=true a.channel=1"), &cues);
    assert!(
        spectrum.amplitude(key_hz(60 - 6 - 1)) > 0.1 && spectrum.amplitude(key_hz(72 - 1)) > 0.1
    );
    assert_eq!(peak(&left(SINE, &cues, RATE)[RATE / 2..]), 0.0);
}

#[test]
fn a_tuning_sets_each_keys_pitch_silences_unmapped_keys_and_is_embedded() {
    let read_back =
        |patch: Patch| Patch::parse(patch.catalog().clone(), &patch.to_string()).unwrap().patch;
    for (settings, key, hz) in [
        ("", 60, 200.0),
        ("", 62, 250.0),
        ("", 64, 300.0),
        ("", 55, 112.5),
        ("a.transpose=7", 60, 450.0),
    ] {
        let [left, _] = play_on(&mut rack(&read_back(tuned(settings)), RATE), &[on(0, key)], RATE);
        assert_near(cents(Spectrum::new(&left, 48e3).strongest_hz(), hz), 0.0, 0.01);
    }
    assert_eq!(peak(&play_on(&mut rack(&tuned(""), RATE), &[on(0, 63)], 500)[0]), 0.0);
}

#[test]
fn a_bend_is_smooth_and_even_under_a_tuning() {
    let sweep = (0..64).map(|step| midi(2000 + 500 * step, [0xE0, 0, 64 + step as u8]));
    let cues: Vec<_> = [on(0, 62)].into_iter().chain(sweep).collect();
    let [left, _] = play_on(&mut rack(&tuned(""), RATE), &cues, 60_000);
    assert!(peak_above(&left[1000..], 4000.0, 48e3) < 1e-5 * peak(&left));
    assert_near(
        cents(Spectrum::new(&left[36_000..], 48e3).strongest_hz(), 250.0),
        200.0 * 63.0 / 64.0,
        0.1,
    );
}

#[test]
fn an_mpe_note_off_ends_its_own_note_alone_whatever_the_layers_take() {
    let settings = format!("{SINE} master.mpe=true a.velocity_high=80");
    let held = [midi(0, [0x91, 60, 60]), midi(100, [0x92, 60, 120]), midi(200, [0x82, 60, 0])];
    assert!(peak(&left(&settings, &held, RATE)[RATE / 2..]) > 0.01);
    let ended_elsewhere = [&held[..], &[off(300, 60)]].concat();
    assert_eq!(peak(&left(&settings, &ended_elsewhere, RATE)[RATE / 2..]), 0.0);
}
