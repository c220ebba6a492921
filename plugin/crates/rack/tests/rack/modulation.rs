//! Routings, envelopes, LFOs and glide.

use consort_measure::{Spectrum, cents, db, first_difference, key_hz, peak};
use consort_rack::Catalog;
use consort_rack::core::notes::Message;
use consort_rack::core::params::Range;

use crate::support::*;

const SINE: &str = "a.synth.osc1.wave=sine a.synth.velocity=0 a.synth.wheel_vibrato=0";

fn route(number: usize, source: &str, target: &str, amount: f64) -> String {
    let key = format!("a.synth.mod{number}");
    format!(" {key}.source={source} {key}.target={target} {key}.amount={amount} ")
}

/// A high sine's level, as a share of full, for each millisecond.
fn contour(settings: &str, cues: &[(usize, Cue)], milliseconds: usize) -> Vec<f64> {
    let samples = left(
        &format!("{SINE} a.synth.pitch=48 a.synth.env1.attack=0 {settings}"),
        cues,
        48 * milliseconds,
    );
    samples.chunks(48).map(|chunk| peak(chunk) / 0.18).collect()
}

fn tempo(frame: usize, bpm: f64) -> (usize, Cue) {
    (frame, Cue::Say(Message::Tempo(bpm)))
}

/// The milliseconds at which a contour rises through a half.
fn rises(contour: &[f64]) -> Vec<usize> {
    (1..contour.len()).filter(|&at| contour[at - 1] < 0.5 && contour[at] >= 0.5).collect()
}

#[track_caller]
fn assert_times(found: &[usize], expected: &[usize]) {
    let close = found.len() == expected.len()
        && found.iter().zip(expected).all(|(a, b)| a.abs_diff(*b) <= 1);
    assert!(close, "{found:?} for {expected:?}");
}

#[test]
fn each_source_moves_the_pitch_by_its_share() {
    let quick = "a.synth.env2.decay=0.01 a.synth.env2.sustain=30 a.synth.env3.decay=0.01 a.synth.env3.sustain=70";
    let cues = [
        midi(0, [0xB0, 1, 127]),
        midi(0, [0xB0, 74, 32]),
        midi(0, [0xD0, 96, 0]),
        strike(0, 72, 64),
    ];
    for (source, settings, share) in [
        ("env1", "", 1.0),
        ("env2", quick, 0.3),
        ("env3", quick, 0.7),
        ("lfo4", "a.synth.lfo4.shape=square a.synth.lfo4.rate=0.01 a.synth.lfo4.phase=50", -1.0),
        ("velocity", "", 64.0 / 127.0),
        ("key", "", 0.2),
        ("pressure", "", 96.0 / 127.0),
        ("timbre", "", 32.0 / 127.0),
        ("wheel", "", 1.0),
        ("macro8", "master.macro8=40", 0.4),
        ("macro1", "master.macro1=50 a.synth.mod16.via=key", 0.1),
    ] {
        let settings = format!("{SINE} {settings}") + &route(16, source, "pitch", 12.5);
        assert_near(
            cents(steady(&settings, &cues).strongest_hz(), key_hz(72)),
            1200.0 * share,
            0.1,
        );
    }
}

#[test]
fn sixteen_routings_add_up_and_stop_at_the_knobs_end() {
    for (amount, expected) in [(0.25, 384.0), (20.0, 4800.0)] {
        let routes: String =
            (1..=16).map(|number| route(number, "velocity", "pitch", amount)).collect();
        assert_near(
            cents(steady(&format!("{SINE} {routes}"), &[on(0, 48)]).strongest_hz(), key_hz(48)),
            expected,
            0.1,
        );
    }
}

#[test]
fn each_note_draws_its_own_random_value() {
    let settings = SINE.to_owned() + &route(1, "random", "pitch", 10.0);
    let notes =
        (0..8).flat_map(|n| [on(n * RATE, 69), off(n * RATE + RATE / 2, 69)]).collect::<Vec<_>>();
    let samples = left(&settings, &notes, 8 * RATE);
    let mut found: Vec<_> = samples
        .chunks(RATE)
        .map(|note| cents(Spectrum::new(&note[..RATE / 2], 48e3).strongest_hz(), 440.0) as i32)
        .collect();
    found.sort();
    found.dedup();
    assert!(
        found.len() == 8 && (-960..0).contains(&found[0]) && (0..960).contains(&found[7]),
        "{found:?}"
    );
}

#[test]
fn routing_to_any_control_does_what_turning_its_knob_does() {
    // All of the voice is in use, so that each control has an effect.
    let mut busy = "a.synth.osc1.wave=table a.synth.osc1.unison=2 a.synth.osc2.wave=pulse a.synth.osc2.unison=2 a.synth.fm=5 \
        a.synth.ring=5 a.synth.drive=5 a.synth.cutoff=2000 a.synth.cutoff_env=9 a.synth.osc2.level=50 a.synth.glide=0.05"
        .to_owned();
    for (number, source) in (2..).zip(["env3", "lfo1", "lfo2", "lfo3", "lfo4"]) {
        busy += &route(number, source, "osc1.fine", 3.0);
    }
    let swapped = format!("{busy} a.synth.osc1.wave=pulse a.synth.osc2.wave=table");
    let cues = [midi(0, [0xB0, 1, 90]), strike(0, 50, 90), strike(512, 67, 90), off(4000, 50)];
    let catalog = Catalog::built_in();
    let Range::Choice(targets) =
        &catalog.params()[catalog.index_of("a.synth.mod1.target").unwrap()].range
    else {
        unreachable!()
    };
    assert!(targets.len() > 50);
    for target in &targets[1..] {
        let base = if ["osc1.pulse_width", "osc2.position"].contains(&&**target) {
            &swapped
        } else {
            &busy
        };
        let base = format!(
            "{base} a.synth.env1.sustain=60 a.synth.env1.decay=0.2 a.synth.env1.attack=0.02 master.macro1=100"
        );
        let (key, patch) = (format!("a.synth.{target}"), patch(&base));
        let param = &catalog.params()[catalog.index_of(&key).unwrap()];
        let position = param.position(patch.get(&key).unwrap());
        let travel = if position > 0.7 { -0.25 } else { 0.25 };
        let turned =
            left(&format!("{base} {key}={}", param.value_at(position + travel)), &cues, 8000);
        let routed = left(
            &(base.clone() + &route(1, "macro1", target, 100.0 * f64::from(travel))),
            &cues,
            8000,
        );
        let distance =
            |other: &[f32]| peak(&turned.iter().zip(other).map(|(a, b)| a - b).collect::<Vec<_>>());
        let (effect, error) = (distance(&left(&base, &cues, 8000)), distance(&routed));
        assert!(effect > 1e-5 && error < 0.1 * effect, "{target}: {error} of {effect}");
    }
}

#[test]
fn an_envelopes_curves_bend_its_stages_and_keep_their_times() {
    for (curve, halfway) in [(0, 0.5), (10, 2.0 / 3.0), (-10, 1.0 / 3.0), (50, 0.97)] {
        let shape = ["attack", "decay"]
            .map(|stage| format!("a.synth.env3.{stage}=0.2 a.synth.env3.{stage}_curve={curve} "))
            .concat();
        let levels = contour(
            &format!("{shape} a.synth.level=0 {}", route(1, "env3", "level", 100.0)),
            &[on(0, 60)],
            450,
        );
        assert_near(levels[99], halfway, 0.012);
        assert_near(levels[199], 1.0, 0.012);
        assert_near(levels[300], 1.0 - halfway, 0.012);
        assert_eq!(levels[402], 0.0);
    }
}

const GATED: &str = "a.synth.level=50 a.synth.lfo2.shape=square a.synth.lfo2.phase=50 \
    a.synth.mod1.source=lfo2 a.synth.mod1.target=level a.synth.mod1.amount=50";

#[test]
fn an_lfo_starts_with_its_note_or_runs_freely_through_sleep() {
    let late = [on(48 * 130, 60)];
    assert_times(
        &rises(&contour(&format!("{GATED} a.synth.lfo2.rate=5"), &late, 700)),
        &[230, 430, 630],
    );
    let free = contour(&format!("{GATED} a.synth.lfo2.rate=5 a.synth.lfo2.mode=free"), &late, 750);
    assert_times(&rises(&free), &[130, 300, 500, 700]);
}

#[test]
fn a_synced_lfo_follows_the_tempo_and_if_free_the_position() {
    let synced = format!("{GATED} a.synth.lfo2.sync=1/8");
    let cues = [on(48 * 10, 60), tempo(48 * 510, 60.0)];
    assert_times(&rises(&contour(&synced, &cues, 1400)), &[135, 385, 760, 1260]);

    let free = format!("{synced} a.synth.lfo2.mode=free");
    let cues =
        [on(48 * 10, 60), tempo(48 * 500, 60.0), (48 * 1100, Cue::Say(Message::Locate(-7.9)))];
    assert_times(&rises(&contour(&free, &cues, 1800)), &[125, 375, 750, 1250, 1750]);
}

#[test]
fn a_synced_lfo_and_delay_give_the_same_samples_at_any_block_size_across_a_tempo_change() {
    let patch = patch(&format!(
        "{GATED} a.synth.lfo2.sync=1/16t a.synth.lfo2.mode=free a.synth.lfo2.shape=drift a.delay=50"
    ));
    let cues = [on(5, 60), tempo(10_007, 133.3), tempo(30_011, 71.0)];
    let render = |block| {
        let mut out = [0; 2].map(|_| vec![0.0; RATE]);
        drive(&mut rack(&patch, RATE), &cues, block, &mut out);
        out.concat()
    };
    for block in [1, 37, 4096] {
        assert_eq!(first_difference(&render(block), &render(512)), None);
    }
}

#[test]
fn lag_rounds_an_lfos_jumps_by_its_time_constant() {
    let levels =
        contour(&format!("{GATED} a.synth.lfo2.rate=1 a.synth.lfo2.lag=0.05"), &[on(0, 60)], 600);
    assert_near(levels[549], 0.632, 0.015);
}

#[test]
fn glide_takes_its_time_and_in_legato_needs_an_overlap() {
    let pitch_at = |mode: &str, cues: &[(usize, Cue)], frame: usize| {
        let samples = left(
            &format!("{SINE} a.synth.glide=1 a.synth.env1.release=0.001 a.synth.mode={mode}"),
            cues,
            2 * RATE,
        );
        cents(Spectrum::new(&samples[frame - 1000..frame + 1000], 48e3).strongest_hz(), key_hz(81))
    };
    let (joined, apart) = ([on(0, 81), on(4800, 93)], [on(0, 81), off(2000, 81), on(4800, 93)]);
    for (mode, cues, halfway) in [
        ("legato", &joined[..], 600.0),
        ("legato", &apart, 1200.0),
        ("mono", &apart, 600.0),
        ("poly", &apart, 600.0),
    ] {
        assert_near(pitch_at(mode, cues, 4800 + RATE / 2), halfway, 2.0);
        assert_near(pitch_at(mode, cues, 6000 + RATE), 1200.0, 0.1);
    }
}

#[test]
fn the_lfo_and_the_wheel_make_sidebands_at_the_lfos_rate() {
    let sideband_db = |settings: &str, wheel| {
        let cues = [midi(0, [0xB0, 1, wheel]), on(0, 69)];
        let spectrum =
            steady(&format!("a.synth.osc1.wave=sine a.synth.lfo1.rate=40 {settings}"), &cues);
        db(spectrum.amplitude(480.0) / spectrum.amplitude(440.0))
    };
    assert!(sideband_db("", 0) < -120.0);
    assert_near(
        sideband_db(&("a.synth.level=50".to_owned() + &route(1, "lfo1", "level", 50.0)), 0),
        -6.02,
        0.1,
    );
    // Half a semitone swings 440 Hz by 12.7 Hz, an index of 0.318, where J1/J0 is 0.161.
    assert_near(sideband_db(&route(1, "lfo1", "pitch", 0.52), 0), db(0.161), 0.1);
    assert_near(sideband_db("", 127), db(0.161), 0.1);
}

#[test]
fn a_held_note_comes_back_when_its_sustain_does() {
    let voice = format!("{SINE} a.synth.env1.decay=0.01");
    let by_pressure = (
        format!("a.synth.env1.sustain=0 {}", route(1, "pressure", "env1.sustain", 100.0)),
        vec![on(0, 69), midi(24_000, [0xD0, 127, 0])],
    );
    let knob = |frame, to| set(frame, "a.synth.env1.sustain", to);
    let by_knob = (String::new(), vec![on(0, 69), knob(1000, "0"), knob(24_000, "100")]);
    for (settings, cues) in [by_pressure, by_knob] {
        let samples = left(&format!("{voice} {settings}"), &cues, RATE);
        assert_eq!(peak(&samples[23_000..24_000]), 0.0);
        assert!(peak(&samples[40_000..]) > 0.1);
    }
}

#[test]
fn a_chords_notes_do_not_glide_from_each_other() {
    let chord =
        |glide| left(&format!("{SINE} a.synth.glide={glide}"), &[on(0, 48), on(0, 72)], 9000);
    assert_eq!(first_difference(&chord(1), &chord(0)), None);
}

#[test]
fn an_mpe_glide_leaves_from_the_bent_pitch() {
    let settings = format!("{SINE} master.mpe=true a.synth.mode=legato a.synth.glide=10");
    let cues = [midi(0, [0xE1, 0, 0x50]), midi(0, [0x91, 60, 99]), midi(9000, [0x92, 74, 99])];
    let samples = left(&settings, &cues, 19_000);
    assert_near(cents(Spectrum::new(&samples[9000..], 48e3).strongest_hz(), key_hz(72)), 2.0, 1.0);
}

#[test]
fn a_free_lfo_keeps_notes_in_step_when_its_rate_is_routed() {
    let settings = format!(
        "{SINE} a.synth.level=0 a.synth.lfo2.mode=free a.synth.lfo2.shape=square a.synth.lfo2.rate=2 {} {}",
        route(1, "lfo2", "level", 100.0),
        route(2, "wheel", "lfo2.rate", 10.0),
    );
    let gaps = |cues: &[_]| {
        let samples = left(&settings, cues, 2 * RATE);
        samples[RATE..].chunks(32).map(|quantum| peak(quantum) == 0.0).collect::<Vec<_>>()
    };
    let cues = [midi(0, [0xB0, 1, 127]), on(0, 60), on(35_000, 67)];
    assert!(gaps(&cues).contains(&true));
    assert_eq!(gaps(&cues), gaps(&cues[..2]));
}
