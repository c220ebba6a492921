//! The one-shots, held to their formulas.

use std::f64::consts::TAU;

use consort_measure::{Spectrum, cents, db, first_difference, onset, peak, peak_above, rms};
use consort_rack::core::notes::{Message, Target};
use consort_rack::{Category, Patch};

use crate::support::*;

/// What a sine at full level and velocity peaks at.
const GAIN: f64 = 0.631;
/// A steady second of the first tone.
const STEADY: &str = "a.processor=sfx a.sfx.length=1 a.sfx.decay=0 master.output.mode=off";

/// The empty patch with [`STEADY`] and settings of the instrument's own.
fn steady_with(settings: &str) -> Patch {
    let own: String = settings.split_whitespace().map(|pair| format!(" a.sfx.{pair}")).collect();
    patch(&format!("{STEADY}{own}"))
}

fn sound(settings: &str, cues: &[(usize, Cue)]) -> Vec<f32> {
    let [left, _] = play_on(&mut rack(&steady_with(settings), RATE), cues, RATE + RATE / 4);
    left
}

/// Of the stretch between two times.
fn spectrum(samples: &[f32], from_s: f64, to_s: f64) -> Spectrum {
    let [from, to] = [from_s, to_s].map(|seconds| (seconds * RATE as f64) as usize);
    Spectrum::new(&samples[from..to], RATE as f64)
}

fn hz_at(samples: &[f32], seconds: f64) -> f64 {
    spectrum(samples, seconds - 0.02, seconds + 0.02).strongest_hz()
}

fn length(samples: &[f32]) -> usize {
    samples.iter().rposition(|&sample| sample != 0.0).map_or(0, |last| last + 1)
}

fn envelope(seconds: f64, decay_per_s: f64) -> f64 {
    GAIN * libm::exp(-seconds * decay_per_s) * (seconds / 0.004).min(1.0)
}

/// A preset on C4, and each frame's time but for those of the closing fade. It must be alike on both
/// sides, and last exactly `length_s`.
fn shot(name: &str, rate: usize, length_s: f64) -> Vec<(f64, f64)> {
    let [left, right] = play_on(&mut rack(&preset(name), rate), &[on(0, 60), off(9, 60)], rate);
    assert_eq!(first_difference(&left, &right), None, "{name} at {rate} Hz");
    assert_near(length(&left) as f64, length_s * rate as f64, 0.501);
    let timed = (0..).zip(left).map(|(frame, x)| (f64::from(frame) / rate as f64, f64::from(x)));
    timed.take_while(|(seconds, _)| *seconds < length_s - 0.002).collect()
}

const RATES: [usize; 5] = [8000, 22_050, 44_100, 48_000, 192_000];

#[test]
fn jump_and_rune_follow_their_formulas_sample_by_sample_at_any_rate() {
    let jump: fn(f64) -> f64 = |t| libm::sin(TAU * t * (380.0 + 300.0 * t / 0.16));
    let rune: fn(f64) -> f64 =
        |t| 0.7 * libm::sin(TAU * 880.0 * t) + 0.3 * libm::sin(TAU * 1320.0 * t);
    for (name, length_s, decay, wave) in [("Jump", 0.16, 18.0, jump), ("Rune", 0.22, 12.0, rune)] {
        for rate in RATES {
            let error = |&(t, found): &(f64, f64)| (found - wave(t) * envelope(t, decay)).abs();
            let worst = db(shot(name, rate, length_s).iter().map(error).fold(0.0, f64::max) / GAIN);
            println!("{name} at {rate} Hz is within {worst:.1} dB");
            assert!(worst < -60.0, "{name} at {rate} Hz: {worst:.1} dB");
        }
    }
}

#[test]
fn hit_is_its_low_tone_and_even_white_noise_under_one_envelope() {
    for rate in RATES {
        let noise = |&(t, found): &(f64, f64)| {
            ((found / envelope(t, 8.0) - 0.6 * libm::sin(TAU * 90.0 * t)) / 0.4) as f32
        };
        let noise: Vec<f32> = shot("Hit", rate, 0.35)[1..].iter().map(noise).collect();
        assert_near(peak(&noise), 1.0, 0.005);
        for half in noise.chunks(noise.len().div_ceil(2)) {
            assert_near(rms(half), 1.0 / 3_f64.sqrt(), 0.025);
        }
        let spectrum = Spectrum::new(&noise, rate as f64);
        assert_near(db(spectrum.band(0.0, 2000.0) / spectrum.band(2000.0, 4000.0)), 0.0, 1.5);
    }
}

#[test]
fn it_is_the_same_sound_on_whichever_frame_it_starts_and_whenever_its_key_comes_up() {
    let settings = "length=0.2 attack=0 sweep=-20 tone1.wave=pulse noise=30 cutoff=3000 flanger=50 crush_rate=9000";
    let first = sound(settings, &[on(0, 60)]);
    assert_eq!((onset(&first), length(&first)), (Some(0), 9600));
    for (start, held) in [(1, 0), (31, 1), (32, 500), (1013, 20_000)] {
        let later = sound(settings, &[on(start, 60), off(start + held, 60)]);
        assert_eq!(onset(&later), Some(start));
        assert_eq!(first_difference(&later[start..][..20_000], &first[..20_000]), None, "{start}");
    }
}

#[test]
fn a_sound_keeps_the_knobs_that_it_was_struck_with() {
    let turns = [set(2000, "a.sfx.length", "10 ms"), set(2000, "a.sfx.tone1.wave", "saw")];
    let turned = sound("", &[on(0, 60), turns[0], turns[1]]);
    assert_eq!(first_difference(&turned, &sound("", &[on(0, 60)])), None);
}

#[test]
fn neither_its_end_nor_a_choke_nor_a_theft_clicks() {
    let choke = (20_007, Cue::Say(Message::Choke(Target::default())));
    for cues in [&[on(0, 60)][..], &[on(0, 60), choke], &[on(0, 60), on(20_007, 62)]] {
        let samples = sound("pitch=90.25 attack=0.05 voices=1", cues);
        let click = db(peak_above(&samples[1000..], 4000.0, RATE as f64) / GAIN);
        assert!(click < -60.0, "{click:.1} dB after {cues:?}");
    }
    assert!(length(&sound("", &[on(0, 60), choke])) < 20_007 + RATE / 200);
}

#[test]
fn pitch_follows_the_key_and_the_bend_as_far_as_it_is_told_to() {
    for (settings, key, semitones) in
        [("", 72, 12.0), ("", 41, -19.0), ("key_track=50", 72, 6.0), ("key_track=0", 90, 0.0)]
    {
        let hz = spectrum(&sound(settings, &[on(0, key)]), 0.1, 0.9).strongest_hz();
        assert_near(cents(hz, 440.0), 100.0 * semitones, 0.1);
    }
    let bent = sound("", &[on(0, 60), midi(RATE / 2, [0xE0, 0, 0])]);
    assert_near(cents(hz_at(&bent, 0.8), hz_at(&bent, 0.3)), -200.0, 0.5);
}

#[test]
fn sweeps_steps_repeats_and_vibrato_put_the_pitch_where_they_say() {
    for (settings, course) in [
        ("sweep=24", &[(0.25, 6.0), (0.75, 18.0)][..]),
        ("sweep=12 sweep_scale=hertz", &[(0.5, 7.02)]),
        ("sweep=-10 sweep_curve=50", &[(0.5, -8.0)]),
        (
            "step1.pitch=4 step2.pitch=3 step3.pitch=-12",
            &[(0.2, 0.0), (0.3, 4.0), (0.6, 7.0), (0.9, -5.0)],
        ),
        (
            "sweep=4 step2.pitch=7 repeats=2",
            &[(0.125, 1.0), (0.375, 10.0), (0.625, 1.0), (0.875, 10.0)],
        ),
        ("vibrato=3 vibrato_rate=1", &[(0.25, 3.0), (0.75, -3.0)]),
    ] {
        for wave in ["sine", "saw"] {
            let samples = sound(&format!("{settings} tone1.wave={wave}"), &[on(0, 60)]);
            for &(seconds, semitones) in course {
                assert_near(cents(hz_at(&samples, seconds), 440.0), 100.0 * semitones, 2.0);
            }
        }
    }
}

#[test]
fn hold_punch_decay_and_fade_shape_the_level() {
    let samples = sound("pitch=4000 hold=0.4 punch=50 decay=5 fade=0.2", &[on(0, 60)]);
    let after_the_hold = |seconds: f64| 0.5 * libm::exp(-5.0 * (seconds - 0.4));
    for (seconds, level) in
        [(0.2, 0.75), (0.6, after_the_hold(0.6)), (0.9, 0.5 * after_the_hold(0.9))]
    {
        let found = spectrum(&samples, seconds - 0.005, seconds + 0.005).amplitude(4000.0);
        assert_near(db(found / GAIN), db(level), 0.05);
    }
}

#[test]
fn no_wave_aliases_until_a_crusher_asks_for_it() {
    let spur_db = |settings: &str| {
        let samples = sound(&format!("pitch=3111 {settings}"), &[on(0, 60)]);
        spectrum(&samples, 0.1, 0.9).worst_spur_db(3111.0, 20_000.0)
    };
    for wave in ["sine", "triangle", "saw", "pulse"] {
        let spur = spur_db(&format!("tone1.wave={wave} width=20"));
        println!("the {wave}'s worst spur is at {spur:.1} dB");
        assert!(spur < -90.0, "{wave}: {spur:.1} dB");
    }
    assert!(spur_db("crush_rate=8000") > -10.0);
    // Past half the rate a tone is gone, rather than folded back.
    for wave in ["sine", "saw"] {
        let samples = sound(&format!("pitch=10000 sweep=48 tone1.wave={wave}"), &[on(0, 60)]);
        assert_eq!(peak(&samples[RATE / 2..]), 0.0);
    }
}

#[test]
fn the_crushers_hold_samples_and_round_them() {
    let held = sound("pitch=101 crush_rate=6000", &[on(0, 60)]);
    let runs = held[4800..43_200].chunk_by(|a, b| a == b);
    assert!(runs.clone().all(|run| run.len() == 8) && runs.count() == 4800);
    let mut levels = sound("tone1.level=99 crush_bits=3", &[on(0, 60)])[4800..43_200].to_vec();
    levels.sort_by(f32::total_cmp);
    levels.dedup();
    assert_eq!(levels.len(), 8);
}

#[test]
fn a_pulse_widens_and_a_noise_tone_follows_the_key() {
    let samples = sound("tone1.wave=pulse width=10 width_sweep=80", &[on(0, 60)]);
    let second_harmonic_db = |seconds: f64| {
        let spectrum = spectrum(&samples, seconds - 0.02, seconds + 0.02);
        db(spectrum.amplitude(880.0) / spectrum.amplitude(440.0))
    };
    assert_near(second_harmonic_db(0.1875), -3.0, 0.3);
    assert!(second_harmonic_db(0.5) < -30.0);

    for (key, steps) in [(48, 800.0), (72, 3200.0)] {
        let noise = sound("tone1.wave=noise pitch=100", &[on(0, key)]);
        let runs = noise[4800..28_800].chunk_by(|a, b| a == b).count();
        assert_near(2.0 * runs as f64, steps, 4.0);
    }
}

#[test]
fn the_filters_and_the_flanger_sweep_over_the_length() {
    let gain_db = |settings: &str, seconds: f64| {
        let samples = sound(&format!("pitch=1000 {settings}"), &[on(0, 60)]);
        db(spectrum(&samples, seconds - 0.005, seconds + 0.005).amplitude(1000.0) / GAIN)
    };
    for filter in ["cutoff=4000 cutoff_sweep=-48", "highpass=250 highpass_sweep=48"] {
        for (seconds, expected) in [(0.05, 0.0), (0.5, -3.0), (0.75, -12.3)] {
            assert_near(gain_db(filter, seconds), expected, 0.2);
        }
    }
    assert!(gain_db("cutoff=1000 resonance=80", 0.5) > 12.0);
    // The copy cancels the tone at a delay of half a cycle, and doubles it at a whole one.
    let flanger = "flanger=100 flanger_from=0.00025 flanger_to=0.00125";
    assert!(gain_db(flanger, 0.25) < -40.0 && gain_db(flanger, 0.75) > -0.1);
}

#[test]
fn the_guard_drops_a_key_that_comes_again_too_soon_and_no_other() {
    let hit = |settings: &str, cues: &[(usize, Cue)]| {
        play_on(&mut rack(&with(preset("Rune"), settings), RATE), cues, RATE / 2).concat()
    };
    let once = hit("", &[on(5, 60)]);
    let is_dropped =
        |settings, second| first_difference(&hit(settings, &[on(5, 60), second]), &once).is_none();
    assert!(is_dropped("", on(5, 60)) && is_dropped("", on(5 + 1439, 60)));
    assert!(!is_dropped("", on(5 + 1440, 60)) && !is_dropped("", on(5, 61)));
    assert!(
        is_dropped("a.sfx.guard=0.4", on(19_000, 60)) && !is_dropped("a.sfx.guard=0", on(5, 60))
    );
    // What is dropped doesn't prolong the guard.
    let flood: Vec<_> = (0..10).map(|index| on(480 * index, 60)).collect();
    let admitted = [0, 3, 6, 9].map(|index| flood[index]);
    assert_eq!(first_difference(&hit("", &flood), &hit("", &admitted)), None);
}

#[test]
fn sounds_of_different_knobs_add_up_as_if_each_were_alone() {
    let turns = |frame| {
        [("tone1.wave", "triangle"), ("cutoff", "900")]
            .map(|(key, text)| set(frame, &format!("a.sfx.{key}"), text))
    };
    let saw = sound("tone1.wave=saw", &[on(0, 60)]);
    let [wave, cutoff] = turns(64);
    let triangle = sound("tone1.wave=saw", &[wave, cutoff, on(1001, 67)]);
    let both = sound("tone1.wave=saw", &[on(0, 60), wave, cutoff, on(1001, 67)]);
    let sum: Vec<_> = saw.iter().zip(&triangle).map(|(a, b)| a + b).collect();
    assert!(sum == both);
}

#[test]
fn a_new_patch_ends_the_old_sounds_and_plays_the_note_that_came_with_it() {
    let mut rack = rack(&steady_with("pitch=200"), RATE);
    let mut loader = rack.loader();
    play_on(&mut rack, &[on(0, 60)], 4800);
    loader.load(&steady_with("pitch=1000"));
    let [left, _] = play_on(&mut rack, &[on(0, 72)], RATE / 2);
    assert!(spectrum(&left, 0.1, 0.5).worst_spur_db(2000.0, 20_000.0) < -100.0);
    assert_near(spectrum(&left, 0.1, 0.5).amplitude(2000.0), GAIN, 0.001);
}

/// Until its last sample that isn't zero.
fn c4(patch: &Patch) -> Vec<f32> {
    let frames = (patch.get("a.sfx.length").unwrap() * RATE as f32) as usize + 64;
    let patch = with(patch.clone(), "master.output.mode=off");
    let [mut left, _] = play_on(&mut rack(&patch, RATE), &[on(0, 60)], frames);
    left.truncate(length(&left));
    left
}

fn generated(category: Category, seed: u32) -> Patch {
    let mut fresh = patch("");
    fresh.generate(0, category, seed);
    fresh.set_seed(seed);
    fresh
}

#[test]
fn generated_sounds_and_their_mutations_are_never_faint_and_never_blast() {
    for category in Category::ALL {
        let (mut texts, mut quietest, mut loudest) = (Vec::new(), [0.0_f64; 2], [-99.0_f64; 2]);
        for seed in (0..100).chain([u32::MAX]) {
            let mut patch = generated(category, seed);
            assert_eq!(patch, generated(category, seed));
            texts.push(patch.values().to_vec());
            for stage in 0..2 {
                let samples = c4(&patch);
                quietest[stage] = quietest[stage].min(db(loudest_stretch(&samples)));
                loudest[stage] = loudest[stage].max(db(peak(&samples)));
                patch.mutate(0.25, seed);
            }
        }
        println!("{category}: RMS from {quietest:.1?} dB, peaks to {loudest:.1?} dB");
        assert!(
            quietest.iter().all(|db| *db > -24.0) && loudest.iter().all(|db| *db < 0.0),
            "{category}"
        );
        assert!(texts.windows(2).all(|pair| pair[0] != pair[1]));
    }
}

#[test]
fn a_long_run_of_mutations_keeps_the_loudness_and_silence_stays_as_it_is() {
    for name in ["Laser", "Explosion", "Whoosh"] {
        let mut patch = preset(name);
        (0..40).for_each(|seed| patch.mutate(0.25, seed));
        assert_near(
            db(loudest_stretch(&c4(&patch)) / loudest_stretch(&c4(&preset(name)))),
            0.0,
            4.0,
        );
    }
    let mut silent = steady_with("tone1.level=0 gain=-3");
    silent.mutate(1.0, 1);
    assert_eq!(silent.get("a.sfx.gain"), Some(-3.0));
}

#[test]
fn each_category_has_its_character() {
    // By how many octaves the middle of the spectrum rises from the second tenth to the eighth.
    let rise = |samples: &[f32]| {
        let [early, late] = [1, 7].map(|tenth| {
            let spectrum = Spectrum::new(
                &samples[tenth * samples.len() / 10..][..samples.len() / 5],
                RATE as f64,
            );
            let half = spectrum.band(0.0, 24e3) / 2_f64.sqrt();
            (40..150)
                .map(|step| f64::from(step) / 10.0)
                .find(|&octave| spectrum.band(0.0, libm::exp2(octave)) > half)
        });
        late.unwrap() - early.unwrap()
    };
    for seed in 0..20 {
        // A flanger's notch can hide the fundamental.
        let of = |category| c4(&with(generated(category, seed), "a.sfx.flanger=0"));
        assert!(rise(&of(Category::Jump)) > 0.2 && rise(&of(Category::Laser)) < -0.5, "{seed}");
        assert!(of(Category::Blip).len() < RATE / 7 && of(Category::Explosion).len() >= RATE / 2);
        let land = Spectrum::new(&of(Category::Land), RATE as f64);
        assert!(land.band(0.0, 300.0) > 2.0 * land.band(300.0, 24e3), "{seed}");
    }
}

#[test]
fn generating_replaces_one_layers_sound_and_keeps_how_it_is_played() {
    let mut patch = with(preset("Explosion"), "a.level=-3 a.sfx.guard=0.5");
    patch.generate(2, Category::Coin, 7);
    assert_eq!(patch.get("a.sfx.length"), preset("Explosion").get("a.sfx.length"));
    assert_eq!(patch.get("c.sfx.pitch"), generated(Category::Coin, 7).get("a.sfx.pitch"));
    patch.generate(0, Category::Coin, 7);
    assert_eq!(["a.level", "a.sfx.guard"].map(|key| patch.get(key)), [Some(-3.0), Some(0.5)]);
    let alone = with(patch, "a.level=0 c.processor=off");
    assert_eq!(first_difference(&c4(&alone), &c4(&generated(Category::Coin, 7))), None);
}

#[test]
fn a_mutation_of_a_quarter_is_the_same_effect_at_another_pitch_and_length() {
    let mutated = |amount: f32, seed: u32| {
        let mut rune = preset("Rune");
        rune.mutate(amount, seed);
        rune
    };
    for amount in [0.0, -1.0, f32::NAN] {
        assert_eq!(mutated(amount, 1), preset("Rune"));
    }
    assert!(mutated(0.25, 1) == mutated(0.25, 1) && mutated(9.0, 1) == mutated(1.0, 1));
    let (mut semitones, mut stretches) = (Vec::new(), Vec::new());
    for seed in 0..40 {
        let samples = c4(&mutated(0.25, seed));
        let spectrum = Spectrum::new(&samples, RATE as f64);
        let hz = spectrum.strongest_hz();
        assert_near(db(spectrum.amplitude(1.5 * hz) / spectrum.amplitude(hz)), db(3.0 / 7.0), 3.0);
        semitones.push((cents(hz, 880.0) / 100.0) as f32);
        stretches.push((samples.len() as f64 / (0.22 * RATE as f64) - 1.0) as f32);
    }
    assert!(peak(&semitones) < 3.0 && rms(&semitones) > 1.0, "{semitones:?}");
    assert!(peak(&stretches) < 0.16 && rms(&stretches) > 0.05, "{stretches:?}");
}

#[test]
fn every_factory_preset_varies_in_each_of_its_layers_and_the_pitched_ones_stay_in_tune() {
    for original in factory() {
        let mut varied = original.clone();
        varied.mutate(0.25, 3);
        let render = |patch: &Patch| {
            play_on(&mut rack(patch, RATE), &[on(0, 60), off(9000, 60)], 12_000).concat()
        };
        assert!(render(&varied) != render(&original), "{}", original.name);
        for layer in ["a.", "b.", "c.", "d."] {
            let mut own = (0..)
                .zip(original.params().iter())
                .filter(|(_, param)| param.key.starts_with(layer));
            let has_moved =
                own.any(|(index, _)| varied.values()[index] != original.values()[index]);
            assert_eq!(
                has_moved,
                original.get(&format!("{layer}processor")) != Some(0.0),
                "{}",
                original.name
            );
        }
    }
    for name in ["Init Saw", "Init Pluck"] {
        let mut varied = preset(name);
        varied.mutate(1.0, 3);
        let [left, _] = play_on(&mut rack(&varied, RATE), &[on(0, 69)], RATE / 2);
        assert_near(cents(spectrum(&left, 0.1, 0.5).hz_near(440.0), 440.0), 0.0, 1.0);
    }
    let mut sampler = patch("a.processor=sampler");
    sampler.mutate(0.25, 3);
    let semitones = cents(sampler.get("a.sampler.speed").unwrap().into(), 1.0).abs() / 100.0;
    assert!(semitones > 0.0 && semitones < 1.0);
}
