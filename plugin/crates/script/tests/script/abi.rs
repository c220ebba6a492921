//! What each import and export does.

use consort_measure::scripts::{constant, crowded, from_text, module};
use consort_measure::{first_difference, peak};
use consort_rack::core::Status;

use crate::*;

const COUNT: &str = "(global.set $state (f32.add (global.get $state) (f32.const 0.0009765625)))";

#[test]
fn the_least_module_is_given_its_format_its_frame_and_a_zeroed_buffer() {
    let module = from_text(
        r#"(module (memory (export "memory") 1)
          (global $format (mut f32) (f32.const 0))
          (func (export "init") (param f64 i32 i32) (result i32)
            (global.set $format (f32.div (f32.convert_i32_u (i32.mul (local.get 1) (local.get 2))) (f32.demote_f64 (local.get 0))))
            (i32.const 4001))
          (func (export "process") (param i32 f64)
            (f32.store (i32.const 4001) (f32.add (f32.load (i32.const 4001)) (global.get $format)))
            (f32.store (i32.const 4013) (f32.div (f32.demote_f64 (local.get 1)) (f32.const 1024)))))"#,
    );
    let [left, right] = play_with(&mut Bench::new(&module).rack(), None, &[], 160);
    for frame in 0..128 {
        assert_eq!(left[32 + frame], if frame % 32 == 0 { 64.0 / 48_000.0 } else { 0.0 });
        assert_eq!(
            right[32 + frame],
            if frame % 32 == 1 { (frame - 1) as f32 / 1024.0 } else { 0.0 }
        );
    }
}

#[test]
fn a_record_has_the_documented_layout() {
    // On its own frame: the velocity on the left, and on the right the key, channel and transposition.
    let process = "(loop $next (if (call $event_receive (i32.const 256)) (then
        (if (i32.eq (i32.load (i32.const 272)) (i32.const 1)) (then
          (local.set $count (i32.shl (i32.trunc_f64_u (f64.sub (f64.load (i32.const 256)) (local.get $start))) (i32.const 3)))
          (f32.store (local.get $count) (f32.demote_f64 (f64.load (i32.const 264))))
          (f32.store offset=4 (local.get $count) (f32.div (f32.convert_i32_s (i32.add (i32.load (i32.const 280))
            (i32.add (i32.mul (i32.load (i32.const 276)) (i32.const 100)) (i32.load (i32.const 288))))) (f32.const 1024)))))
        (br $next))))";
    let mut bench = Bench::new(&module("", "", process));
    bench.patch.set("a.transpose", "-5").unwrap();
    let [left, right] =
        play_with(&mut bench.rack(), None, &[(77, Message::note_on(3, 64, 0.5))], 200);
    assert_eq!((left[32 + 77], 1024.0 * right[32 + 77]), (0.5, 359.0));
    assert_eq!(left.iter().filter(|sample| **sample != 0.0).count(), 1);
}

#[test]
fn events_wait_in_the_ring_until_they_are_taken() {
    let process = "(call $fill (f32.div (f32.convert_i32_u (call $event_count)) (f32.const 64)))";
    let notes = [40, 41, 100].map(|frame| (frame, Message::note_on(0, frame as u8, 1.0)));
    let left = play(&mut Bench::new(&module("", "", process)).rack(), &notes, 160);
    assert_eq!([32, 64, 96, 128].map(|frame| 64.0 * (left[frame] - left[0])), [2.0, 2.0, 3.0, 3.0]);
}

#[test]
fn the_transport_follows_the_tempo_and_jumps() {
    let process = "(f32.store (i32.const 0) (f32.demote_f64 (f64.div (call $beat_at (local.get $start)) (f64.const 16))))
        (f32.store (i32.const 8) (f32.demote_f64 (f64.div (call $tempo) (f64.const 256))))";
    let song = [(24_000, Message::Tempo(60.0)), (48_000, Message::Locate(8.0))];
    let left = play(&mut Bench::new(&module("", "", process)).rack(), &song, 72_032);
    let found = [12_000, 36_000, 72_000].map(|frame| (16.0 * left[frame], 256.0 * left[frame + 1]));
    assert_eq!(found, [(0.5, 120.0), (1.25, 60.0), (8.5, 60.0)]);
}

#[test]
fn a_script_hears_the_input_whatever_the_block_size_and_that_wakes_it() {
    let bench = Bench::new(&module(
        "",
        "",
        "(call $input (i32.const 0)) (call $sleep_until (f64.const inf))",
    ));
    let left: Vec<f32> =
        (0..1000).map(|frame| if frame < 300 { 0.0 } else { frame as f32 / 1000.0 }).collect();
    let mut right = vec![0.25; 1000];
    right[..500].fill(0.0);
    right[600] = f32::NAN;
    for block in [1, 7, 1000] {
        let (mut rack, mut heard) = (bench.rack(), [Vec::new(), Vec::new()]);
        for (left, right) in left.chunks(block).zip(right.chunks(block)) {
            let out = play_with(&mut rack, Some([left, right]), &[], left.len());
            heard.iter_mut().zip(out).for_each(|(heard, out)| heard.extend(out));
        }
        assert_eq!(first_difference(&heard[0][32..], &left[..968]), None, "{block}");
        assert_eq!(heard[1][631..634], [0.25, 0.0, 0.25]);
    }
}

#[test]
fn a_sleeper_is_called_only_for_an_event_a_knob_or_its_own_frame() {
    let init =
        "(drop (call $knob 'Tone' '' (f32.const 0) (f32.const 1) (f32.const 0) (i32.const 0)))";
    let sleep = "(call $sleep_until (select (f64.const 1000) (f64.const inf) (f64.lt (local.get $start) (f64.const 900))))";
    let mut rack =
        Bench::new(&module("", init, &format!("{COUNT} (call $fill (global.get $state)) {sleep}")))
            .rack();
    let mut remote = rack.remote();
    let calls = |left: Vec<f32>| {
        (0..left.len()).step_by(32).filter(|&at| left[at] != 0.0).collect::<Vec<_>>()
    };
    assert_eq!(calls(play(&mut rack, &[(2000, Message::note_off(0, 60))], 4064)), [0, 992, 1984]);
    assert_eq!(remote.meters().layers[0].status, Status::Asleep);

    let knob = consort_script::catalog().index_of("a.script.knob1").unwrap();
    for (position, count) in [(0.5, 1), (0.5, 0)] {
        rack.set(knob, position);
        assert_eq!(calls(play(&mut rack, &[], 992)).len(), count);
    }
}

#[test]
fn meters_show_and_a_flood_of_lines_is_thinned_and_counted() {
    let bench = Bench::new(&crowded());
    let mut rack = bench.rack();
    let mut remote = rack.remote();
    play(&mut rack, &[], RATE * 3 / 4);
    assert_eq!(remote.meters().layers[0].instrument.gauges[13..17], [13.0, 14.0, 15.0, 0.0]);
    drop((rack, remote));
    let log = bench.file().log();
    assert!(
        (100..180).contains(&log.iter().filter(|line| *line == "a block").count()),
        "{}",
        log.len()
    );
    assert!(log.iter().any(|line| line.ends_with("more lines were left out)")));
}

#[test]
fn the_last_lines_before_a_failure_are_kept_as_plain_text() {
    let init = "(call $log_line 'ready')";
    let process = "(if (f64.gt (local.get $start) (f64.const 0)) (then (call $log_line 'né\u{1b}[2J') (call $fail 'out\nof tune')))";
    let bench = Bench::new(&module("", init, process));
    let mut rack = Rack::new(
        &bench.patch,
        Options::new(48e3, Pace::Offline),
        consort_rack::core::Inline::default(),
    );
    rack.process([&mut [0.0; 256], &mut [0.0; 256]], []);
    assert_eq!(rack.layers().failure(0).unwrap().to_string(), "test.wasm: out of tune");
    assert_eq!(bench.file().log(), ["ready", "né [2J"]);
}

#[test]
fn no_script_passes_6_dbfs_and_below_that_no_bit_changes() {
    assert_eq!(last_sample(&mut Bench::new(&constant(1.9)).rack()), 1.9);
    let blast = play(&mut Bench::new(&constant(-99.0)).rack(), &[], 1000);
    assert!((1.9..2.0).contains(&peak(&blast)));
}

#[test]
fn subnormals_are_zero_whatever_mode_the_host_is_in() {
    let process = "(global.set $state (f32.add (global.get $state) (f32.const 1e-40)))
        (call $fill (f32.add (f32.const 0.5) (f32.mul (global.get $state) (f32.const 1e36))))";
    assert_eq!(last_sample(&mut Bench::new(&module("", "", process)).rack()), 0.5);
}

#[test]
fn a_script_that_ignores_resets_still_starts_afresh() {
    let mut rack =
        Bench::new(&module("", "", &format!("{COUNT} (call $fill (global.get $state))"))).rack();
    let first = play(&mut rack, &[], 1000);
    assert!(first[999] > first[0]);
    for _ in 0..20 {
        assert_no_alloc(|| rack.reset());
        assert_eq!(first_difference(&play(&mut rack, &[], 1000), &first), None);
    }
}
