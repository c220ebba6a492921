//! The synth, measured.

use consort_measure::{Spectrum, cents, db, key_hz, onset, peak, peak_above, rms};
use consort_rack::{Catalog, Presets};

use crate::support::*;

const SINE: &str = "a.synth.osc1.wave=sine";
const RATES: [usize; 5] = [8000, 44_100, 48_000, 96_000, 192_000];

#[test]
fn a_note_starts_on_its_frame() {
    let presets = Presets::factory(Catalog::built_in());
    for name in ["Init Saw", "Supersaw 14", "First Light"] {
        for (rate, frame) in
            RATES.into_iter().flat_map(|rate| [0, 1, 31, 32, 1013].map(|at| (rate, at)))
        {
            let mut rack = rack(&presets.load(name).unwrap().patch, rate);
            let [left, _] = play_on(&mut rack, &[on(frame, 69)], 1100);
            assert_eq!(onset(&left), Some(frame), "{name} at {rate} Hz");
        }
    }
}

#[test]
fn every_wave_is_in_tune_at_every_rate() {
    for wave in ["saw", "pulse", "triangle", "sine"] {
        for (rate, key) in RATES.into_iter().flat_map(|rate| [21, 69, 100].map(|key| (rate, key))) {
            let mut rack = rack(&patch(&format!("a.synth.osc1.wave={wave}")), rate);
            let [left, _] = play_on(&mut rack, &[on(0, key)], rate);
            assert_near(
                cents(Spectrum::new(&left, rate as f64).strongest_hz(), key_hz(key)),
                0.0,
                0.05,
            );
        }
    }
}

#[test]
fn the_plain_saw_is_clean_and_complete() {
    for (rate, key) in
        [44_100, 48_000, 96_000].into_iter().flat_map(|r| [60, 96, 108].map(|k| (r, k)))
    {
        let [left, _] = play_on(&mut rack(&patch(""), rate), &[on(0, key)], rate);
        let spectrum = Spectrum::new(&left[rate / 10..], rate as f64);
        assert!(spectrum.worst_spur_db(key_hz(key), 20e3) < -100.0, "key {key} at {rate} Hz");
        assert!(spectrum.worst_saw_error_db(key_hz(key), 18e3) < 1.0, "key {key} at {rate} Hz");
    }
}

#[test]
fn bend_tuning_and_the_oscillators_own_pitch_add_up() {
    let range_12 = [[0xB0, 101, 0], [0xB0, 100, 0], [0xB0, 6, 12], [0xE0, 0, 0x60], [0xE1, 0, 0]];
    let cues: Vec<_> =
        [on(0, 69)].into_iter().chain(range_12.map(|bytes| midi(500, bytes))).collect();
    let spectrum = steady("a.synth.osc1.pitch=-12 a.synth.osc1.fine=25", &cues);
    assert_near(cents(spectrum.strongest_hz(), 440.0), 600.0 - 1200.0 + 25.0, 0.2);
}

#[test]
fn keys_touch_and_the_envelope_move_the_cutoff_by_their_semitones() {
    // A notch shows exactly where the cutoff lies: each case brings it to the fourth harmonic.
    for (settings, velocity) in [
        ("a.synth.cutoff=1046.5 a.synth.key_track=100", 127),
        (
            "a.synth.cutoff=440 a.synth.cutoff_env=48 a.synth.env2.sustain=50 a.synth.env2.decay=0.01",
            127,
        ),
        ("a.synth.cutoff=3520 a.synth.cutoff_velocity=12.095", 1),
    ] {
        let cues = [strike(0, 69, velocity)];
        let spectrum = steady(&format!("a.synth.filter=notch {settings}"), &cues);
        assert!(db(spectrum.amplitude(1760.0) / spectrum.amplitude(440.0)) < -80.0, "{settings}");
    }
}

#[test]
fn envelope_stages_take_their_times_at_every_rate() {
    let shape = "a.synth.env1.attack=0.1 a.synth.env1.decay=0.2 a.synth.env1.sustain=25 a.synth.env1.release=0.3";
    for rate in RATES {
        let mut rack = rack(&patch(&format!("{SINE} {shape}")), rate);
        let [left, _] = play_on(&mut rack, &[on(0, 93), off(rate / 2, 93)], rate);
        let level =
            |seconds: f64| peak(&left[((seconds - 0.001) * rate as f64) as usize..][..rate / 500]);
        assert_near(level(0.1) / peak(&left), 1.0, 0.02);
        assert_near(level(0.3) / level(0.1), 0.25, 0.01);
        assert_near(db(level(0.65) / level(0.45)), -30.2, 0.6);
        let last = left.iter().rposition(|&sample| sample != 0.0).unwrap();
        assert_near(last as f64 / rate as f64, 0.8, 0.001);
    }
}

#[test]
fn sixty_four_notes_sound_at_once_and_one_more_steals() {
    let mut rack = rack(&patch(""), RATE);
    let mut remote = rack.remote();
    for (keys, voices) in [(0..64, 64), (64..128, 64)] {
        play_on(&mut rack, &keys.map(|key| on(0, key)).collect::<Vec<_>>(), 1000);
        assert_eq!(remote.meters().layers[0].instrument.voices, voices);
    }
}

#[test]
fn stealing_and_all_sound_off_fade_without_a_click() {
    let soft = format!("{SINE} a.synth.voices=1 a.synth.env1.attack=0.1");
    for cut in [strike(10_007, 20, 1), midi(10_007, [0xB0, 120, 0])] {
        let samples = left(&soft, &[on(0, 55), cut], 20_000);
        assert!(db(peak_above(&samples[6000..], 4000.0, RATE as f64) / peak(&samples)) < -65.0);
        let after = Spectrum::new(&samples[10_007 + RATE / 100..], RATE as f64);
        assert!(db(after.amplitude(key_hz(55)) / peak(&samples)) < -70.0);
    }
}

#[test]
fn legato_changes_the_pitch_with_no_new_attack_and_mono_strikes_again() {
    let plucked = format!("{SINE} a.synth.env1.decay=0.05 a.synth.env1.sustain=10");
    let cues = [on(0, 60), on(5000, 72), on(6000, 76), off(7000, 72), off(9000, 76)];
    for (mode, strikes_again) in [("legato", false), ("mono", true)] {
        let settings = format!("{plucked} a.synth.mode={mode}");
        let samples = left(&settings, &cues, 12_000);
        assert_eq!(peak(&samples[5000..]) > 0.5 * peak(&samples), strikes_again);
        assert_near(cents(steady(&settings, &cues).strongest_hz(), key_hz(60)), 0.0, 0.1);
    }
}

#[test]
fn unison_spreads_in_pitch_and_width_at_one_loudness() {
    let stack = format!("{SINE} a.synth.osc1.unison=3 a.synth.osc1.detune=100");
    let spectrum = steady(&format!("{stack} a.synth.osc1.width=0"), &[on(0, 81)]);
    for key in [80, 82] {
        assert_near(db(spectrum.amplitude(key_hz(key)) / spectrum.amplitude(880.0)), 0.0, 0.01);
    }
    let single = rms(&left(SINE, &[on(0, 81)], RATE));
    for width in [0, 50, 100] {
        let [left, right] =
            play(&format!("{stack} a.synth.osc1.width={width}"), &[on(0, 81)], RATE);
        assert_eq!(left == right, width == 0);
        assert_near(db(rms(&left) / single), 0.0, 0.1);
    }
}
