//! The effects, measured through the rack.

use consort_measure::{Spectrum, db, first_difference, peak, peak_above, rms};
use consort_rack::Catalog;
use consort_rack::core::dsp::{Random, SimdLevel};
use consort_rack::core::notes::Message;
use nice_assert_no_alloc::{assert_no_alloc, reset_violation_count, violation_count};

use crate::support::*;

const SINE: &str = "a.synth.osc1.wave=sine";
/// A burst of noise that lasts 3 ms.
const CLICK: &str = "a.synth.osc1.level=0 a.synth.noise=100 a.synth.env1.attack=0 a.synth.env1.decay=0.003 a.synth.env1.sustain=0";
const ALL_ON: &str =
    "drive.on=1 eq.on=1 eq.mid=6 chorus.on=1 compressor.on=1 a.delay=40 a.reverb=40";

fn gain_db(settings: &str, key: u8) -> f64 {
    let level = |settings: &str| rms(&left(settings, &[on(0, key)], RATE)[RATE / 2..]);
    db(level(&format!("{SINE} {settings}")) / level(SINE))
}

#[test]
fn dry_takes_every_effect_out() {
    let mut dry = patch(ALL_ON);
    dry.make_dry();
    let found = play_on(&mut rack(&dry, RATE), &[on(0, 60)], RATE).concat();
    assert_eq!(first_difference(&found, &play("", &[on(0, 60)], RATE).concat()), None);
}

#[test]
fn each_band_of_the_eq_has_its_gain_where_it_should() {
    for (settings, expected) in [
        ("eq.low=12 eq.low_freq=440", [12.0, 6.0, 0.0]),
        ("eq.mid=-9 eq.mid_freq=440 eq.mid_q=2", [0.0, -9.0, 0.0]),
        ("eq.high=-10 eq.high_freq=1000", [0.0, -0.47, -10.0]),
    ] {
        for (key, expected) in [33, 69, 117].into_iter().zip(expected) {
            assert_near(gain_db(&format!("eq.on=true {settings}"), key), expected, 0.1);
        }
    }
}

#[test]
fn the_drive_adds_odd_harmonics_at_about_one_loudness_and_none_when_mixed_out() {
    let third_db = |settings: &str| {
        let spectrum = steady(&format!("{SINE} drive.on=true {settings}"), &[on(0, 69)]);
        db(spectrum.amplitude(1320.0) / spectrum.amplitude(440.0))
    };
    assert!(
        third_db("drive.gain=30") > -13.0
            && third_db("drive.gain=0") < -45.0
            && third_db("drive.mix=0") < -120.0
    );
    for gain in [0, 18, 36] {
        assert_near(gain_db(&format!("drive.on=true drive.gain={gain}"), 69), 0.0, 4.0);
    }
}

#[test]
fn the_chorus_widens_and_detunes_at_about_one_loudness() {
    let [left, right] = play("chorus.on=true chorus.mix=50", &[on(0, 57)], 4 * RATE);
    let side: Vec<_> = left.iter().zip(&right).map(|(left, right)| left - right).collect();
    assert!(rms(&side) > 0.5 * rms(&left));
    assert_near(db(rms(&left) / rms(&crate::support::left("", &[on(0, 57)], RATE))), 0.0, 2.5);
    let spectrum = steady(&format!("{SINE} chorus.on=true chorus.mix=100"), &[on(0, 93)]);
    assert!(db(spectrum.band(1900.0, 20e3) / spectrum.band(1700.0, 1900.0)) < -70.0);
}

#[test]
fn the_compressor_follows_its_ratio_and_changes_no_bit_under_its_threshold() {
    let peak_db = db(0.18);
    let squeezed = gain_db(
        "compressor.on=true compressor.threshold=-30 compressor.ratio=4 compressor.makeup=2",
        69,
    );
    assert_near(squeezed, 2.0 - 0.75 * (peak_db + 30.0), 0.05);
    let under =
        left(&format!("{SINE} compressor.on=true compressor.threshold=-11"), &[on(0, 69)], RATE);
    assert_eq!(first_difference(&under, &left(SINE, &[on(0, 69)], RATE)), None);
    let bass = steady(
        &format!("{SINE} compressor.on=true compressor.threshold=-40 compressor.attack=0.001"),
        &[on(0, 33)],
    );
    assert!(db(bass.band(100.0, 20e3) / bass.amplitude(55.0)) < -60.0);
}

#[test]
fn echoes_come_on_the_beat_and_go_from_side_to_side() {
    let settings =
        format!("{CLICK} a.delay=100 delay.sync=1/8d delay.ping_pong=100 delay.feedback=50");
    let channels = play(&settings, &[(0, Cue::Say(Message::Tempo(100.0))), on(0, 60)], 2 * RATE);
    for echo in 1..=4 {
        let (at, [here, there]) = (echo * 21_600, [1, 0].map(|side| &channels[(echo + side) % 2]));
        assert!(
            peak(&here[at - 5000..at]) < 1e-6
                && here[at] != 0.0
                && peak(&here[at..at + 100]) > 1e-4,
            "echo {echo}"
        );
        assert!(peak(&there[at - 5000..at + 5000]) < 1e-6, "echo {echo}");
    }
}

#[test]
fn each_echo_falls_by_the_feedback() {
    let settings = "a.synth.env1.sustain=0 a.synth.env1.decay=0.1 a.delay=100 delay.sync=off delay.time=0.2 \
        delay.ping_pong=0 delay.feedback=50 delay.low_cut=20 delay.high_cut=20000";
    let samples = left(&format!("{SINE} {settings}"), &[on(0, 81)], RATE);
    let levels: Vec<_> = samples.chunks(9600).map(rms).collect();
    assert_near(db(levels[1] / levels[0]), 0.0, 0.1);
    assert_near(db(levels[3] / levels[2]), -6.02, 0.1);
}

/// The time to fall by 60 dB in a band, from a line fitted to its level over time.
fn decay_s(tail: &[f32], rate: usize, windows: usize, [low_hz, high_hz]: [f64; 2]) -> f64 {
    let len = tail.len() / windows;
    let spans = tail.windows(len).step_by(len / 4);
    let levels: Vec<_> =
        spans.map(|span| db(Spectrum::new(span, rate as f64).band(low_hz, high_hz))).collect();
    let middle = (levels.len() - 1) as f64 / 2.0;
    let moments = (0..)
        .map(f64::from)
        .zip(&levels)
        .map(|(at, level)| ((at - middle) * level, (at - middle) * (at - middle)));
    let (slope, spread) = moments.fold((0.0, 0.0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
    -60.0 * (len / 4) as f64 / rate as f64 / (slope / spread)
}

fn reverb_tail(settings: &str, rate: usize, decay: f64) -> Vec<f32> {
    let patch = patch(&format!(
        "{CLICK} a.level=24 master.output.mode=off a.reverb=100 reverb.decay={decay} {settings}"
    ));
    let frames = |seconds: f64| (seconds * rate as f64) as usize;
    play_on(&mut rack(&patch, rate), &[on(0, 60)], frames(0.15 + 0.7 * decay))[0]
        .split_off(frames(0.15))
}

#[test]
fn the_reverb_decays_as_its_knob_says_at_every_size_and_rate() {
    for (size, rate, decay) in [
        ("room", 48_000, 0.4),
        ("room", 44_100, 3.0),
        ("hall", 8000, 2.0),
        ("hall", 48_000, 1.0),
        ("hall", 192_000, 2.2),
        ("hall", 48_000, 20.0),
        ("space", 96_000, 6.0),
    ] {
        let tail = reverb_tail(&format!("reverb.size={size}"), rate, decay);
        assert_near(decay_s(&tail, rate, 6, [350.0, 1400.0]) / decay, 1.0, 0.15);
    }
}

#[test]
fn the_reverb_is_dense_with_no_mode_that_rings_on_and_damping_shortens_its_highs() {
    for size in ["room", "hall", "space"] {
        let tail = reverb_tail(&format!("reverb.size={size} reverb.damping=0"), RATE, 4.0);
        for low_hz in (100..4000).step_by(50).map(f64::from) {
            assert!(
                decay_s(&tail, RATE, 6, [low_hz, low_hz + 50.0]) < 1.2 * 4.0,
                "{size} at {low_hz} Hz"
            );
        }
        // In noise, 32% of the samples lie further out than the RMS, and in sparse echoes far fewer.
        let early = &tail[RATE / 10..][..2400];
        let share = early.iter().filter(|sample| f64::from(sample.abs()) > rms(early)).count()
            as f64
            / 2400.0;
        assert_near(share, 0.317, 0.03);
    }
    let damped = reverb_tail("reverb.damping=100", RATE, 3.0);
    assert_near(decay_s(&damped[..RATE], RATE, 6, [5500.0, 6500.0]), 1.5, 0.3);
}

#[test]
fn no_effect_clicks_when_it_is_switched_or_its_controls_jump() {
    let catalog = Catalog::built_in();
    let is_an_effects = |key: &str| {
        ["drive", "eq", "chorus", "delay", "reverb", "compressor", "a.delay", "a.reverb"]
            .iter()
            .any(|name| key.starts_with(name))
    };
    let mut faults = Vec::new();
    for param in catalog.params().iter().filter(|param| is_an_effects(&param.key)) {
        let (min, max) = param.bounds();
        for ends in [[min, max], [max, min]] {
            let [from, to] = ends.map(|value| param.format(value).replace(' ', ""));
            let on_key = match param.key.split_once('.').unwrap() {
                ("delay" | "reverb", _) | ("a", _) => {
                    "a.delay=50 a.reverb=50 delay.sync=off delay.time=0.05".to_owned()
                }
                (effect, _) => format!(
                    "{effect}.on=true drive.gain=6 eq.low=6 eq.mid=6 eq.high=6 compressor.threshold=-24"
                ),
            };
            let settings = format!(
                "{SINE} a.synth.env1.attack=0.1 a.level=-12 master.output.mode=off {on_key} {}={from}",
                param.key
            );
            let samples = left(&settings, &[on(0, 55), set(20_011, &param.key, &to)], 40_000);
            let above =
                |range: std::ops::Range<usize>| peak_above(&samples[range], 4000.0, RATE as f64);
            // Hard drive has overtones of its own up there, before or after.
            let steady = above(15_000..20_000).max(above(35_000..40_000));
            let click = db((above(19_000..35_000) - steady).max(0.0) / peak(&samples));
            faults.extend(
                (click > -70.0)
                    .then(|| format!("{} from {from} to {to}: {click:.1} dB", param.key)),
            );
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn at_any_settings_they_stay_finite_allocate_nothing_give_the_same_bits_and_fall_asleep() {
    let catalog = Catalog::built_in();
    let first = catalog.index_of("drive.on").unwrap();
    for seed in 0..12 {
        let (mut random, rate) =
            (Random::new(seed), [8000, 44_100, 48_000, 96_000][seed as usize % 4]);
        let mut turn = |frame| {
            let index = first + random.below(catalog.params().len() - first);
            (
                frame,
                Cue::Set(
                    index,
                    catalog.params()[index].value_at([0.0, 1.0, random.unit()][random.below(3)]),
                ),
            )
        };
        let mut cues: Vec<_> = (0..150).map(|step| turn(step / 3 * 211)).collect();
        let calm = [("delay.feedback", "30"), ("delay.sync", "1/16"), ("reverb.decay", "1")]
            .map(|(key, text)| set(11_000, key, text));
        cues.extend(calm.into_iter().chain([on(0, 40), on(700, 90), off(9000, 40), off(9000, 90)]));
        cues.sort_by_key(|(frame, _)| *frame);

        let render = |block, level| {
            let mut rack = rack_at(&patch(&format!("{ALL_ON} a.synth.osc1.unison=3")), rate, level);
            let (mut remote, mut out) = (rack.remote(), [0; 2].map(|_| vec![f32::NAN; 12_000]));
            reset_violation_count();
            assert_no_alloc(|| drive(&mut rack, &cues, block, &mut out));
            assert_eq!(violation_count(), 0);
            let tail = rack.tail_frames() as usize + rate / 2;
            let samples = [out, play_on(&mut rack, &[], tail)].concat().concat();
            assert!(peak(&samples) < 1.0 && remote.meters().asleep, "seed {seed}");
            samples
        };
        let expected = render(512, SimdLevel::best());
        for (level, block) in SimdLevel::available().zip([1, 37, 4096, 100]) {
            let found = consort_measure::with_flush_to_zero(|| render(block, level));
            assert_eq!(first_difference(&found, &expected), None, "seed {seed} at {level}");
        }
    }
}

#[test]
fn an_echo_keeps_the_middle_of_its_band_however_narrow_that_is() {
    for (low, high) in [(1000, 1000), (650, 1500), (100, 10_000)] {
        let settings = format!(
            "{SINE} a.delay=100 delay.sync=off delay.time=0.25 delay.feedback=95 delay.ping_pong=0 \
             a.synth.env1.attack=0.02 delay.low_cut={low} delay.high_cut={high}"
        );
        let samples = left(&settings, &[on(0, 83), off(4000, 83)], RATE);
        let echo = |number: usize| rms(&samples[number * RATE / 4..][..RATE / 4]);
        assert_near(echo(3) / echo(2), 0.945, 0.005);
    }
}
