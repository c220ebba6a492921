//! The layers' strips and the master.

use consort_measure::{cents, db, first_difference, key_hz, onset, peak, peak_above, rms};
use consort_rack::{Bounce, Rack, Score, demo_song};

use crate::support::*;

const SINE: &str = "a.synth.osc1.wave=sine";

fn level_db(settings: &str, cues: &[(usize, Cue)]) -> [f64; 2] {
    let reference = rms(&left(SINE, &[on(0, 69)], RATE)[RATE / 2..]);
    play(&format!("{SINE} {settings}"), cues, RATE)
        .map(|side| db(rms(&side[RATE / 2..]) / reference))
}

#[test]
fn levels_add_in_decibels_and_pan_keeps_the_power() {
    assert_near(level_db("a.level=-6 master.level=2.5", &[on(0, 69)])[1], -3.5, 0.001);
    let [left, right] = level_db("a.pan=-1", &[on(0, 69)]);
    assert_near(left, 3.01, 0.01);
    assert!(right < -300.0);
    for silent in ["master.mute=true", "a.level=-72", "a.processor=off"] {
        assert_eq!(peak(&play(silent, &[on(0, 69)], 1000).concat()), 0.0);
    }
}

#[test]
fn a_songs_volume_and_expression_follow_general_midi() {
    let cues = [midi(0, [0xB0, 7, 50]), midi(0, [0xB0, 11, 64]), midi(0, [0xB1, 7, 0]), on(0, 69)];
    assert_near(level_db("", &cues)[0], -12.04 - 11.9, 0.05);
}

#[test]
fn the_velocity_curve_bends_the_touch_and_leaves_the_top() {
    let at = |curve, velocity| {
        level_db(
            &format!("a.synth.velocity=100 master.velocity_curve={curve}"),
            &[strike(0, 69, velocity)],
        )[0]
    };
    assert_near(at(0, 64), -11.9, 0.05);
    assert_near(at(100, 64), -11.9 / 3.0, 0.05);
    assert_near(at(-100, 64), -11.9 * 3.0, 0.05);
    assert_near(at(-100, 127), 0.0, 0.001);
}

#[test]
fn a_layer_takes_only_its_keys_velocities_and_channel() {
    let zone = "a.key_low=C3 a.key_high=60 a.velocity_low=30 a.velocity_high=90 a.channel=10 a.transpose=12";
    for (bytes, sounds) in [
        ([0x99, 48, 30], true),
        ([0x99, 60, 90], true),
        ([0x99, 47, 60], false),
        ([0x99, 61, 60], false),
        ([0x99, 50, 29], false),
        ([0x99, 50, 91], false),
        ([0x98, 50, 60], false),
    ] {
        assert_eq!(peak(&left(zone, &[midi(0, bytes)], 500)) > 0.0, sounds, "{bytes:?}");
    }
    assert_near(cents(steady(zone, &[midi(0, [0x99, 57, 60])]).strongest_hz(), 440.0), 0.0, 0.1);
}

#[test]
fn moving_a_zone_under_a_held_key_leaves_nothing_stuck() {
    let moves =
        [set(100, "a.transpose", "5"), set(100, "a.key_low", "100"), set(100, "a.channel", "2")];
    let cues = [&[on(0, 60)], &moves[..], &[off(1000, 60)]].concat();
    assert_eq!(peak(&left("", &cues, RATE)[RATE / 4..]), 0.0);
}

#[test]
fn four_layers_sound_together_each_with_its_own_randomness() {
    let four = "b.processor=synth c.processor=synth d.processor=synth b.transpose=4 c.transpose=7 d.transpose=10";
    let spectrum = steady(four, &[on(0, 60)]);
    for key in [60, 64, 67, 70] {
        assert_near(db(spectrum.amplitude(key_hz(key)) / spectrum.amplitude(key_hz(60))), 0.0, 0.1);
    }
    let in_a = left("a.synth.osc1.unison=5", &[on(0, 60)], 500);
    assert_ne!(
        in_a,
        left("a.processor=off b.processor=synth b.synth.osc1.unison=5", &[on(0, 60)], 500)
    );
}

#[test]
fn no_jump_of_a_control_clicks() {
    let jumps = [
        ("master.mute", "false", "true"),
        ("master.level", "-72", "0"),
        ("a.level", "0", "-40"),
        ("a.pan", "-1", "1"),
        ("a.processor", "synth", "off"),
        ("a.synth.osc1.level", "0", "100"),
        ("a.synth.osc1.unison", "1", "4"),
        ("a.synth.env1.sustain", "100", "0"),
        ("a.synth.cutoff", "24000", "20"),
        ("a.synth.cutoff", "20", "24000"),
        ("a.synth.resonance", "0", "100"),
        ("a.synth.filter", "lowpass", "highpass"),
        ("a.synth.slope", "24", "12"),
        ("a.synth.filter", "lowpass", "ladder"),
        ("a.synth.filter", "comb", "notch"),
        ("a.synth.level", "100", "0"),
        ("a.synth.pan", "1", "-1"),
        ("a.synth.sub.level", "0", "100"),
        ("a.synth.key_track", "0", "100"),
        ("a.synth.drive", "0", "20"),
        ("a.synth.velocity", "0", "100"),
    ];
    let mut faults = Vec::new();
    for (filter, (key, from, to)) in ["lowpass", "highpass", "bandpass", "ladder", "comb"]
        .into_iter()
        .flat_map(|f| jumps.map(|jump| (f, jump)))
    {
        let voice =
            format!("{SINE} a.synth.env1.decay=0.01 a.synth.filter={filter} a.synth.cutoff=250");
        let samples =
            left(&format!("{voice} {key}={from}"), &[on(0, 55), set(20_011, key, to)], 30_000);
        let click = db(peak_above(&samples[15_000..], 4000.0, RATE as f64) / peak(&samples));
        faults.extend(
            (click > -70.0).then(|| format!("{filter}: {key} from {from} to {to}: {click:.1} dB")),
        );
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_change_lands_on_the_first_quantum_that_begins_on_or_after_it() {
    let plain = left("", &[on(0, 60)], 1000);
    for (frame, expected) in [(320, 320), (321, 352), (351, 352)] {
        let turned = left("", &[on(0, 60), set(frame, "a.level", "-20")], 1000);
        assert_eq!(first_difference(&turned, &plain), Some(expected));
    }
}

#[test]
fn the_limiter_stops_a_blast_by_default() {
    let chord: Vec<_> = (30..94).map(|key| on(0, key)).collect();
    let loudest = peak(&play("a.level=24 master.level=24", &chord, RATE / 2).concat());
    assert!((0.98..1.0).contains(&loudest), "{loudest}");
}

#[test]
fn empty_blocks_carry_their_events() {
    let mut rack = rack(&patch(""), RATE);
    let Cue::Say(note) = on(0, 60).1 else { unreachable!() };
    rack.process([&mut [], &mut []], [(0, note)]);
    assert_eq!(onset(&play_on(&mut rack, &[], 100)[0]), Some(0));
}

#[test]
fn a_bounce_ends_with_its_tail_or_exactly_when_told() {
    let bounce = |settings, frames| {
        let mut song = demo_song();
        // It now ends with keys and the pedal down.
        song.events.retain(|event| event.seconds < 1.0);
        song.length_s = 1.0;
        let bounce =
            Bounce { score: Score::new(&song, 8000), sample_rate: 8000, block_frames: 37, frames };
        bounce.collect(&mut rack(&patch(settings), 8000)).unwrap()[0].len()
    };
    assert!(bounce("a.synth.env1.release=2", None).abs_diff(3 * 8000) <= Rack::LATENCY);
    assert_eq!(bounce("master.mute=true", None), 8000);
    assert_eq!(
        [bounce("", Some(0)), bounce("", Some(123)), bounce("", Some(99_999))],
        [0, 123, 99_999]
    );
}
