//! One module taking another's place.

use consort_measure::first_difference;
use consort_measure::scripts::{constant, module, on_a_note, with_knobs};
use consort_rack::core::Inline;

use crate::*;

#[test]
fn a_new_module_is_crossfaded_in_30_ms_and_other_layers_dont_notice() {
    let render = |is_reloaded: bool| {
        let mut bench = Bench::new(&constant(0.5));
        for (key, value) in [("a.pan", "-1"), ("b.processor", "pluck"), ("b.pan", "1")] {
            bench.patch.set(key, value).unwrap();
        }
        let mut rack = bench.rack();
        let mut loader = rack.loader();
        play(&mut rack, &[(0, Message::note_on(0, 60, 1.0))], 4768);
        if is_reloaded {
            bench.load(&constant(-0.5)).unwrap();
            loader.edit(&bench.patch);
        }
        play_with(&mut rack, None, &[], 4800)
    };
    let ([before, other], [fading, other_too]) = (render(false), render(true));
    assert_eq!(first_difference(&other, &other_too), None);
    assert!(fading.windows(2).all(|pair| (0.0..0.0016).contains(&(pair[0] - pair[1]))));
    assert_eq!([fading[0], fading[32 + 1440 + 32]], [before[0], -before[0]]);
    assert!(fading[32 + 720].abs() < 0.01);
}

#[test]
fn held_keys_and_controllers_go_on_in_the_new_module() {
    let mut bench = Bench::new(&constant(0.0));
    let mut rack = bench.rack();
    let mut loader = rack.loader();
    let wheel = Message::Control { channel: 0, number: 1, value: 32 };
    let played = [
        Message::note_on(0, 60, 0.25),
        Message::note_on(0, 62, 1.0),
        Message::note_off(0, 62),
        wheel,
    ];
    play(&mut rack, &played.map(|message| (0, message)), 100);
    // The sum of the values of all note-ons and controllers.
    let sum = "(loop $next (if (call $event_receive (i32.const 256)) (then
        (if (i32.eq (i32.and (i32.load (i32.const 272)) (i32.const 11)) (i32.const 1)) (then
          (global.set $state (f32.add (global.get $state) (f32.demote_f64 (f64.load (i32.const 264)))))))
        (br $next))))
        (call $fill (f32.div (global.get $state) (f32.const 64)))";
    bench.load(&module("", "", sum)).unwrap();
    loader.edit(&bench.patch);
    assert_eq!(64.0 * last_sample(&mut rack), 32.25);
}

#[test]
fn values_and_learned_controllers_follow_their_knobs_names_and_untouched_ones_their_defaults() {
    let mut bench = Bench::new(&with_knobs(
        &[("Cutoff", "Hz", "20 2000 100 1"), ("Depth", "", "0 1 0.5 0")],
        0,
        1e-3,
    ));
    bench.patch.set("a.script.cutoff", "800").unwrap();
    bench.patch.set("midi.cc20", "a.script.cutoff").unwrap();
    let mut rack = bench.rack();
    let mut loader = rack.loader();
    assert_eq!(last_sample(&mut rack), 0.8);

    let knobs =
        [("Depth", "", "0 1 0.25 0"), ("New", "", "0 9 3 3"), ("Cutoff", "Hz", "0 1000 100 0")];
    bench.load(&with_knobs(&knobs, 2, 1e-3)).unwrap();
    loader.edit(&bench.patch);
    assert!(play(&mut rack, &[], 4800).iter().all(|sample| *sample == 0.8));
    let values =
        ["cutoff", "depth", "new"].map(|key| bench.patch.get(&format!("a.script.{key}")).unwrap());
    assert_eq!(values, [800.0, 0.25, 3.0]);
    play(&mut rack, &[(0, Message::Control { channel: 0, number: 20, value: 127 })], 64);
    assert_eq!(last_sample(&mut rack), 1.0);
}

#[test]
fn a_mended_module_brings_a_failed_layer_back() {
    let mut bench = Bench::new(&on_a_note("unreachable"));
    let mut rack = Rack::new(&bench.patch, Options::new(48e3, Pace::Offline), Inline::default());
    let (mut loader, [left, right]) = (rack.loader(), &mut [[0.0; 256]; 2]);
    rack.process([left, right], [(0, Message::note_on(0, 60, 1.0))]);
    assert!(rack.layers().first_failure().is_some());
    bench.load(&constant(0.5)).unwrap();
    loader.edit(&bench.patch);
    rack.process([left, right], []);
    assert_eq!((left[255], rack.layers().failure(0)), (0.5, None));
}

#[test]
fn reloads_quicker_than_the_crossfade_end_on_the_last() {
    let mut bench = Bench::new(&constant(0.0));
    let mut rack = bench.rack();
    let (mut loader, mut heard) = (rack.loader(), play(&mut rack, &[], 100));
    for step in 1..=20 {
        bench.load(&constant(step as f32 / 32.0)).unwrap();
        loader.edit(&bench.patch);
        heard.append(&mut play_with(&mut rack, None, &[], 200)[0]);
    }
    assert!(heard.windows(2).all(|pair| (0.0..0.001).contains(&(pair[1] - pair[0]))));
    assert_eq!(last_sample(&mut rack), 0.625);
}
