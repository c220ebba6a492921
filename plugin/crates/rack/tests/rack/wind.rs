//! The wind, which needs no note.

use consort_measure::{Spectrum, db, first_difference, peak, peak_above, rms};
use consort_rack::Patch;
use consort_rack::core::Status;

use crate::support::*;

/// The rumble's tone alone, in still weather.
const TONE: &str = "a.processor=wind a.wind.roughness=0 a.wind.gusts=0 a.wind.air=0 a.wind.hiss=0 a.wind.whistle=0";

fn intensity(frame: usize, percent: &str) -> (usize, Cue) {
    set(frame, "a.wind.intensity", percent)
}

fn blow(patch: &Patch, rate: usize, seconds: usize) -> [Vec<f32>; 2] {
    play_on(&mut rack(patch, rate), &[], seconds * rate)
}

#[test]
fn level_and_pitch_glide_after_the_intensity_at_any_rate() {
    for rate in [8000, 48_000, 192_000] {
        let cues = [intensity(0, "100"), intensity(rate, "40")];
        let [left, _] = play_on(&mut rack(&patch(TONE), rate), &cues, 2 * rate);
        let tone_at = |seconds: f64| {
            let from = ((seconds - 0.1) * rate as f64) as usize;
            let spectrum = Spectrum::new(&left[from..][..rate / 5], rate as f64);
            (spectrum.strongest_hz(), spectrum.band(0.0, 1000.0))
        };
        let (_, full) = tone_at(0.85);
        for (seconds, level) in [(0.2, 0.3), (0.5, 0.75), (0.85, 1.0), (1.2, 0.7), (1.8, 0.4)] {
            let (hz, amplitude) = tone_at(seconds);
            assert_near(amplitude / full, level, 0.01);
            assert_near(hz, 70.0 + 60.0 * level, 0.6);
        }
    }
}

#[test]
fn at_zero_it_sleeps_in_exact_zeros_and_wakes_again() {
    assert_eq!(peak(&play("a.processor=wind", &[on(0, 60)], RATE).concat()), 0.0);
    let mut rack = rack(&preset("Wind"), RATE);
    let mut remote = rack.remote();
    assert_eq!(rack.tail_frames(), u32::MAX);
    let [left, _] = play_on(&mut rack, &[intensity(RATE, "0")], 2 * RATE);
    let end = left.iter().rposition(|&sample| sample != 0.0).unwrap();
    assert_near((end - RATE) as f64 / RATE as f64, 0.7 / 1.5, 0.002);
    assert!(end - RATE < rack.tail_frames() as usize && rack.tail_frames() < RATE as u32);
    assert!(remote.meters().asleep && remote.meters().layers[0].status == Status::Asleep);
    let [again, _] = play_on(&mut rack, &[intensity(0, "50")], RATE);
    assert!(db(rms(&again[RATE / 2..])) > -35.0);
}

#[test]
fn a_stronger_wind_is_louder_and_brighter_and_alike_at_any_rate() {
    let measure = |percent: u32, rate: usize| {
        let settings = format!("a.wind.intensity={percent} a.wind.gusts=0");
        let [left, _] = blow(&with(preset("Wind"), &settings), rate, 9);
        let spectrum = Spectrum::new(&left[rate..], rate as f64);
        (db(rms(&left[rate..])), db(spectrum.band(700.0, 3000.0) / spectrum.band(200.0, 700.0)))
    };
    let [light, fresh, full] = [25, 50, 100].map(|percent| measure(percent, RATE));
    assert_near(fresh.0 - light.0, 6.0, 0.5);
    assert_near(full.0 - fresh.0, 6.0, 0.5);
    assert!(fresh.1 > light.1 + 1.0 && full.1 > fresh.1 + 3.0, "{light:?} {fresh:?} {full:?}");
    for rate in [8000, 192_000] {
        assert_near(measure(100, rate).0, full.0, 1.0);
    }
}

#[test]
fn gusts_move_the_level_and_a_whistle_stands_at_the_tone() {
    let swing_db = |gusts: u32| {
        let [left, _] = blow(&with(preset("Wind"), &format!("a.wind.gusts={gusts}")), RATE, 31);
        let levels = left[RATE..].chunks(RATE / 2).map(|stretch| db(rms(stretch)));
        levels.clone().fold(f64::MIN, f64::max) - levels.fold(f64::MAX, f64::min)
    };
    assert!(swing_db(0) < 4.0 && swing_db(100) > 8.0, "{} {}", swing_db(0), swing_db(100));

    let whistles = "a.wind.intensity=100 a.wind.rumble=0 a.wind.whistle=100 a.wind.resonance=100 a.wind.tone=1000";
    let [left, _] = blow(&patch(&format!("{TONE} {whistles}")), RATE, 9);
    let spectrum = Spectrum::new(&left[RATE..], RATE as f64);
    assert!(db(spectrum.band(970.0, 1030.0) / spectrum.band(1170.0, 1230.0)) > 12.0);
}

#[test]
fn the_seed_chooses_the_weather_and_the_width_parts_the_sides() {
    let render = |seed, settings| {
        let mut wind = with(preset("Wind"), settings);
        wind.set_seed(seed);
        blow(&wind, RATE, 2)
    };
    let [left, right] = render(1, "");
    assert_eq!(first_difference(&left, &render(1, "")[0]), None);
    let apart_db = |other: &[f32]| {
        let difference: Vec<_> = left.iter().zip(other).map(|(a, b)| a - b).collect();
        db(rms(&difference) / rms(&left))
    };
    assert!(apart_db(&render(2, "")[0]) > -3.0 && apart_db(&right) > -10.0);
    let [left, right] = render(1, "a.wind.width=0");
    assert_eq!(first_difference(&left, &right), None);
}

#[test]
fn at_full_intensity_the_preset_stays_under_the_limiter() {
    for seed in 0..4 {
        let mut wind = with(preset("Wind"), "a.wind.intensity=100 master.output.mode=off");
        wind.set_seed(seed);
        let loudest = db(peak(&blow(&wind, RATE, 60).concat()));
        assert!(loudest < -1.0, "{loudest:.1} dB");
    }
}

#[test]
fn a_routing_lets_the_wheel_or_a_key_blow_it() {
    for (source, raise, lower) in
        [("wheel", [0xB3, 1, 127], [0xB3, 1, 0]), ("velocity", [0x90, 60, 127], [0x80, 60, 0])]
    {
        let routed = format!(
            "{TONE} a.wind.mod1.source={source} a.wind.mod1.target=intensity a.wind.mod1.amount=100"
        );
        let played = left(&routed, &[midi(0, raise), midi(RATE, lower)], 2 * RATE);
        let turned = left(TONE, &[intensity(0, "100"), intensity(RATE, "0")], 2 * RATE);
        assert!(peak(&turned) > 0.1 && first_difference(&played, &turned).is_none(), "{source}");
    }
}

#[test]
fn nothing_of_it_is_left_after_another_preset_and_a_reset() {
    let mut used = rack(&preset("Wind"), RATE);
    let mut loader = used.loader();
    play_on(&mut used, &[], RATE / 2);
    loader.load(&preset("Jump"));
    used.reset();
    let [found, expected] = [used, rack(&preset("Jump"), RATE)]
        .map(|mut rack| play_on(&mut rack, &[on(0, 60)], RATE / 4).concat());
    assert_eq!(first_difference(&found, &expected), None);
}

/// The size of the worst click in low sounds, against their peak.
fn click_db(samples: &[f32]) -> f64 {
    db(peak_above(samples, 4000.0, RATE as f64) / peak(samples))
}

#[test]
fn master_mute_silences_wind_one_shots_and_effects_without_a_click() {
    let all = format!(
        "{TONE} a.wind.intensity=100 a.reverb=50 b.processor=sfx b.sfx.pitch=200 b.sfx.length=3 \
         b.sfx.decay=0 b.sfx.attack=0.1 b.delay=50 b.reverb=50 b.level=-9 chorus.on=true"
    );
    let cues = [
        on(0, 60),
        set(RATE + 11, "master.mute", "true"),
        set(2 * RATE + 5, "master.mute", "false"),
    ];
    let unmuted = play(&all, &cues[..1], 5 * RATE / 2);
    for (side, unmuted) in play(&all, &cues, 5 * RATE / 2).iter().zip(&unmuted) {
        assert!(peak(&side[RATE - 2000..RATE]) > 0.1);
        assert!(db(peak(&side[RATE + RATE / 16..2 * RATE])) < -60.0);
        assert_eq!(peak(&side[RATE + RATE / 8..2 * RATE]), 0.0);
        let click = click_db(&side[RATE / 2..]);
        println!("the mute's click is at {click:.1} dB");
        assert!(click < -80.0, "{click:.1} dB");
        // All has gone on meanwhile.
        assert_eq!(first_difference(&side[9 * RATE / 4..], &unmuted[9 * RATE / 4..]), None);
    }
}

#[test]
fn a_hush_takes_it_down_without_a_click_and_it_rises_again() {
    let mut rack = rack(&patch(&format!("{TONE} a.wind.intensity=100")), RATE);
    let mut out = [0; 2].map(|_| vec![0.0; RATE + 13]);
    drive(&mut rack, &[], 512, &mut out);
    let before = out[0].clone();
    rack.hush();
    drive(&mut rack, &[], 512, &mut out);
    assert_eq!(peak(&out[0][400..500]), 0.0);
    assert_near(peak(&out[0][3 * RATE / 4..]), peak(&before), 0.001);
    let click = click_db(&[before, out[0].clone()].concat());
    assert!(click < -60.0, "{click:.1} dB");
}
