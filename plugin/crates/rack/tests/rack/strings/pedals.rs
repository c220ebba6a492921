//! The piano's dampers and pedals.

use super::*;

const SYMPATHETIC: &str = "a.processor=piano a.piano.knock=0 a.piano.noises=0";

fn pedal(seconds: f64, number: u8, value: u8) -> (usize, Cue) {
    midi(at(seconds), [0xB0, number, value])
}

/// The level at 1 s of a key that is struck at the start and comes up at 0.2 s.
fn left_of(key: u8, pedalling: &[(usize, Cue)]) -> f64 {
    let mut cues = [pedalling, &[strike(1, key, 100), off(at(0.2), key)]].concat();
    cues.sort_by_key(|(frame, _)| *frame);
    level(&left(PIANO, &cues, at(1.2)), 1.0, 1.2)
}

fn held(key: u8) -> f64 {
    level(&left(PIANO, &[strike(1, key, 100)], at(1.2)), 1.0, 1.2)
}

#[test]
fn dampers_stop_all_keys_but_the_top_ones() {
    for key in [21, 48, 72, 88] {
        assert!(left_of(key, &[]) < held(key) - 25.0, "key {key}");
    }
    for key in [89, 100] {
        assert_eq!(left_of(key, &[]), held(key));
    }
}

#[test]
fn half_pedalling_lets_a_note_fade_ever_more_slowly() {
    let levels =
        [0, 45, 55, 64, 72, 80, 127].map(|value| left_of(48, &[pedal(0.0, 64, value)]) - held(48));
    assert!(levels.is_sorted_by(|less, more| less + 0.2 < *more), "{levels:.1?}");
    assert!((-25.0..-6.0).contains(&levels[3]) && levels[6] == 0.0, "{levels:.1?}");
}

#[test]
fn pedalling_again_catches_what_is_left() {
    let [soon, late] =
        [0.25, 0.35].map(|seconds| left_of(40, &[pedal(seconds, 64, 127)]) - held(40));
    assert!((-10.0..-2.0).contains(&soon) && late < soon - 6.0, "{soon} {late}");
    assert!(late > left_of(40, &[]) - held(40) + 15.0);
}

#[test]
fn sostenuto_holds_only_the_keys_that_are_down_as_it_is_pressed() {
    assert_eq!(left_of(48, &[pedal(0.1, 66, 127)]), held(48));
    assert_eq!(left_of(48, &[pedal(0.0, 66, 127)]), left_of(48, &[]));
    assert!(left_of(48, &[pedal(0.1, 66, 127), pedal(0.4, 66, 0)]) < held(48) - 25.0);
}

#[test]
fn the_soft_pedal_is_quieter_and_duller_by_degrees() {
    let [plain, half, soft] = [0, 64, 127].map(|value| {
        let samples = left(PIANO, &[pedal(0.0, 67, value), strike(0, 60, 90)], at(0.25));
        [level(&samples, 0.0, 0.25), brightness(&samples)]
    });
    for part in 0..2 {
        assert!(
            soft[part] < half[part] - 1.0 && half[part] < plain[part] - 1.0,
            "{soft:?} {plain:?}"
        );
    }
}

#[test]
fn a_key_that_is_held_silently_rings_with_the_partials_that_it_shares() {
    let after = |silent: u8, struck: u8| {
        let cues = [strike(0, silent, 1), strike(at(0.1), struck, 110), off(at(0.4), struck)];
        let samples = left(SYMPATHETIC, &cues, at(2.0));
        let hz = key_hz(struck);
        let first = |from_s, to_s| db(spectrum(&samples, from_s, to_s).band(0.9 * hz, 1.1 * hz));
        first(1.2, 2.0) - first(0.1, 0.4)
    };
    for (silent, struck) in [(48, 60), (48, 67), (36, 60)] {
        let (related, unrelated) = (after(silent, struck), after(silent + 1, struck));
        assert!((-45.0..-18.0).contains(&related), "{silent}, {struck}: {related}");
        assert!(related > unrelated + 12.0, "{silent}, {struck}: {related}, {unrelated}");
    }
}

#[test]
fn with_the_pedal_down_other_strings_ring_round_a_note() {
    let halo = |settings: &str, value| {
        let samples = left(settings, &[pedal(0.0, 64, value), strike(0, 84, 100)], at(1.5));
        db(spectrum(&samples, 0.7, 1.5).band(200.0, 950.0)) - level(&samples, 0.0, 0.2)
    };
    let whole = "a.processor=piano a.piano.noises=0";
    let (up, down) = (halo(whole, 0), halo(whole, 127));
    assert!(down > up + 10.0 && (-50.0..-25.0).contains(&down), "{up} {down}");
    assert!(halo(&format!("{whole} a.piano.resonance=200"), 127) > down + 9.0);
    assert!(halo(&format!("{whole} a.piano.resonance=0"), 127) < up + 1.0);
}

#[test]
fn a_key_struck_again_excites_the_same_strings() {
    let mut cues = vec![pedal(0.0, 64, 127)];
    for stroke in 0..40 {
        cues.extend([strike(4801 * stroke, 40, 100), off(4801 * stroke + 2000, 40)]);
    }
    let mut rack = rack(&patch(PIANO), RATE);
    let mut remote = rack.remote();
    let [samples, _] = play_on(&mut rack, &cues, at(4.0));
    assert_eq!(remote.meters().layers[0].instrument.voices, 1);
    assert_near(level(&samples, 3.0, 4.0), level(&samples, 0.0, 0.1), 3.0);

    // A soft stroke takes something from a loud one that rings.
    let again = left(PIANO, &[strike(0, 40, 127), strike(at(0.3), 40, 40)], at(0.6));
    let once = left(PIANO, &[strike(0, 40, 127)], at(0.6));
    assert_near(level(&again, 0.4, 0.6) - level(&once, 0.4, 0.6), -7.0, 3.0);
}

#[test]
fn dampers_and_the_pedal_make_their_own_quiet_noises() {
    let note = db(peak(&left(PIANO, &[strike(0, 60, 90)], at(0.3))));
    let cues = [pedal(0.0, 64, 127), pedal(0.5, 64, 0), strike(at(1.0), 60, 90), off(at(1.5), 60)];
    let [noisy, quiet] = [100, 0].map(|noises| {
        left(&format!("a.processor=piano a.piano.knock=0 a.piano.noises={noises}"), &cues, at(2.0))
    });
    let noise: Vec<_> = noisy.iter().zip(&quiet).map(|(a, b)| a - b).collect();
    assert_eq!(peak(&quiet[..at(1.0)]), 0.0);
    for from_s in [0.0, 0.5, 1.5] {
        let below = note - db(peak(&noise[at(from_s)..at(from_s + 0.2)]));
        assert!((28.0..55.0).contains(&below), "{from_s} s: {below}");
    }
}
