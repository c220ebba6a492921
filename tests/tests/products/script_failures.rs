//! Scripts that misbehave, and that come and go, in the bundled plugin and program.

use std::fs;
use std::time::{Duration, Instant};

use consort_hosts::{ClapHost, state_of};
#[cfg(target_os = "linux")]
use consort_measure::scripts::{constant, example};
use consort_measure::scripts::{module, on_a_note, with_knobs};
use consort_measure::{first_difference, peak};
use consort_rack::core::thread_cpu_time;
use consort_rack::{Cue, Performer};

use crate::support::*;

const BLOCK: usize = 256;
const HANG: &str = "(loop $ever (br $ever))";
/// As AssemblyScript does, after the first block.
const THROW: &str = "(if (f64.gt (local.get $start) (f64.const 0))
    (then (call $abort (i32.const 0) (i32.const 0) (i32.const 7) (i32.const 1))))";
const PIANO: &str = "b.processor = 'piano'\nb.reverb = 30\nc.processor = 'synth'\n";

/// A patch's lines for a module, which needn't start.
fn running(module: &[u8]) -> String {
    use base64::Engine;
    format!(
        "a.processor = 'script'\na.script.module = 'bad.wasm | copy {}'\n",
        base64::prelude::BASE64_STANDARD.encode(module)
    )
}

fn live(patch: &str) -> ClapHost {
    let mut host = ClapHost::bundled().unwrap();
    host.start(RATE, BLOCK).unwrap();
    host.load(&state_of(patch)).unwrap();
    host
}

/// The left channel of one block.
fn block(host: &mut ClapHost, key: Option<u8>) -> [f32; BLOCK] {
    let [mut left, mut right] = [[0.0; BLOCK]; 2];
    host.perform(
        [&mut left, &mut right],
        &mut key.map(|key| (0, Cue::Midi([0x90, key, 100]))).into_iter(),
    )
    .unwrap();
    left
}

/// Strikes a key in every tenth block. Returns the left channel, and the CPU time of each block.
fn phrase(host: &mut ClapHost) -> (Vec<f32>, Vec<Duration>) {
    let timed = |index: u8| {
        let before = thread_cpu_time();
        let left = block(host, index.is_multiple_of(10).then_some(50 + index / 5));
        let taken = thread_cpu_time() - before;
        // A failed script has the time to be restarted, and so fails again.
        std::thread::sleep(Duration::from_millis(1));
        (left, taken)
    };
    let (blocks, times): (Vec<_>, _) = (0..60).map(timed).unzip();
    (blocks.concat(), times)
}

fn failures() -> Vec<(Vec<u8>, &'static str)> {
    let grow = |pages| format!("(drop (memory.grow (i32.const {pages})))");
    vec![
        (on_a_note("unreachable"), "it trapped: wasm `unreachable`"),
        (
            on_a_note("(drop (i32.load (i32.const 65534)))"),
            "it trapped: out of bounds memory access",
        ),
        (on_a_note("(drop (i32.trunc_f32_s (f32.const nan)))"), "it trapped: invalid conversion"),
        (on_a_note("(call $fail 'I give up')"), "bad.wasm: I give up"),
        (
            module(r#"(import "env" "abort" (func $abort (param i32 i32 i32 i32)))"#, "", THROW),
            "an assertion failed at :7",
        ),
        (on_a_note(HANG), "as in an endless loop"),
        (module("", HANG, ""), "in `init`, as in an endless loop"),
        (on_a_note("(call $recurse)"), "its stack overflowed"),
        (on_a_note("(call $fill (f32.const nan))"), "not a finite number"),
        (on_a_note("(call $fill (f32.const 1000))"), "above +40 dBFS"),
        (on_a_note(&grow(1)), "more memory while playing"),
        (module("", &grow(3000), ""), "more memory than the limit of 128 MiB"),
    ]
}

#[test]
fn each_failure_leaves_the_other_layers_samples_unchanged_and_is_logged_with_its_reason() {
    if let Some(said) = said_in_own_process(|_| ()) {
        for (_, reason) in failures() {
            // Live, the hard limit ends a loop.
            let reason =
                if reason.starts_with("as in") { "more than the limit of 20 ms" } else { reason };
            assert!(
                said.lines()
                    .any(|line| line.contains("layer A (script) failed") && line.contains(reason)),
                "{reason}"
            );
        }
        return;
    }
    let (expected, _) = phrase(&mut live(&format!("a.processor = 'off'\n{PIANO}")));
    assert!(peak(&expected) > 0.05);
    for (module, reason) in failures() {
        let (found, _) = phrase(&mut live(&(running(&module) + PIANO)));
        assert_eq!(first_difference(&found, &expected), None, "{reason}");
    }
}

#[test]
fn live_an_endless_loop_is_ended_within_the_hard_limit_and_stays_out_after_three_restarts() {
    if !in_own_process(|_| ()) {
        return;
    }
    let mut host = live(&running(&on_a_note(HANG)));
    let times = (0..4).flat_map(|_| phrase(&mut host).1);
    let mut hangs: Vec<_> = times.filter(|time| *time > Duration::from_millis(10)).collect();
    hangs.sort();
    println!("the loops took {hangs:?}");
    // On a busy machine the thread that ends a loop may itself be late, though hardly each time.
    assert!(hangs.len() == 4 && hangs[0] <= Duration::from_millis(20));
}

#[test]
fn a_script_that_stays_slower_than_real_time_fails_but_not_offline() {
    // Each quantum counts for a millisecond or more, which is within the hard limit for blocks of one.
    let count = "(loop $next (global.set $state (f32.sqrt (f32.add (global.get $state) (f32.const 2))))
        (br_if $next (i32.lt_u (local.tee $count (i32.add (local.get $count) (i32.const 1))) (i32.const 400000))))
        (call $fill (f32.const 0.5))";
    let patch = running(&module("", "", count));
    for is_offline in [false, true] {
        let mut host = ClapHost::bundled().unwrap();
        host.load(&state_of(&patch)).unwrap();
        is_offline.then(|| host.set_offline().unwrap());
        host.start(RATE, 32).unwrap();
        let (started, [left, right]) = (thread_cpu_time(), &mut [[0.0; 32]; 2]);
        host.process([left, right]).unwrap();
        let mut sounds = || host.process([left, right]).is_ok() && left[0] == 0.5;
        while sounds() && thread_cpu_time() - started < Duration::from_secs(2) {}
        let lasted_s = (thread_cpu_time() - started).as_secs_f64();
        assert!(
            if is_offline { lasted_s >= 2.0 } else { (1.0..1.5).contains(&lasted_s) },
            "{lasted_s}"
        );
    }
}

#[test]
fn a_render_with_a_failing_script_exits_1_and_names_it() {
    let desk = Desk::new();
    for (module, reason) in
        failures().into_iter().chain([(module("", "", HANG), "as in an endless loop")])
    {
        fs::write(desk.path("bad.wasm"), module).unwrap();
        let started = Instant::now();
        let outcome = desk.consort(&["render", "--load", "bad.wasm", "-o", "out.wav"]);
        assert!(started.elapsed() < Duration::from_secs(10) && outcome.status == 1, "{reason}");
        assert!(
            outcome.stderr.contains("bad.wasm") && outcome.stderr.contains(reason),
            "{}",
            outcome.stderr
        );
        assert!(!desk.path("out.wav").exists());
    }
}

#[test]
fn a_knob_is_automated_shown_and_saved_in_its_own_unit() {
    let mut host =
        live(&running(&with_knobs(&[("Cutoff", "Hz", "20 1000 100 1")], 0, 1.0 / 1024.0)));
    assert_eq!(host.shown("a.script.knob1").unwrap(), "Cutoff: 100 Hz");
    host.automate(64, "a.script.knob1", "0.8 kHz").unwrap();
    let left = block(&mut host, None);
    assert_eq!([left[95], left[96]].map(|sample| 1024.0 * sample), [100.0, 800.0]);
    let saved = host.save().unwrap();
    assert!(String::from_utf8_lossy(&saved).contains("a.script.cutoff = 800"));

    let mut reopened = live("");
    reopened.load(&saved).unwrap();
    assert_eq!(1024.0 * block(&mut reopened, None)[32], 800.0);
    assert!(reopened.save().unwrap() == saved);
}

/// KiB of heap, and the numbers of mappings, threads and open files.
#[cfg(target_os = "linux")]
fn footprint() -> [usize; 4] {
    let count = |folder| fs::read_dir(folder).unwrap().count();
    // SAFETY: this only reads the allocator's counters.
    let heap = unsafe { libc::mallinfo2() };
    let mappings = fs::read_to_string("/proc/self/maps").unwrap().lines().count();
    [
        (heap.uordblks + heap.hblkhd) >> 10,
        mappings,
        count("/proc/self/task"),
        count("/proc/self/fd"),
    ]
}

#[cfg(target_os = "linux")]
#[track_caller]
fn assert_no_leak(before: [usize; 4]) {
    // A thread is listed for a moment after it has ended. The C library keeps some stacks and arenas.
    let has_settled = |after: &[usize; 4]| {
        let mut growth =
            after.iter().zip(before).map(|(after, before)| after.saturating_sub(before));
        [256, 20, 0, 0].into_iter().all(|allowed| growth.next() <= Some(allowed))
    };
    let after = eventually(|| Some(footprint()).filter(has_settled));
    println!("KiB of heap, mappings, threads and files: {before:?}, then {after:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn two_hundred_new_modules_during_playback_leak_nothing() {
    if !in_own_process(|_| ()) {
        return;
    }
    let mut host = live("");
    let mut change = |step: usize| {
        let value = step as f32 / 256.0;
        host.load(&state_of(&running(&constant(value)))).unwrap();
        eventually(|| {
            (0..8).map(|_| block(&mut host, Some(60))).last().filter(|left| left[0] == value)
        });
    };
    (1..=20).for_each(&mut change);
    let before = footprint();
    (21..=220).for_each(&mut change);
    assert_no_leak(before);
}

#[test]
#[cfg(target_os = "linux")]
fn fifty_loads_of_the_library_after_a_script_has_run_leak_nothing() {
    let Some(pluck) = example("pluck") else { return };
    if !in_own_process(|_| ()) {
        return;
    }
    let patch = running(&fs::read(pluck).unwrap());
    // The host opens the library for each instance, and closes it with that.
    let cycle = |_| {
        let play = || assert!(peak(&block(&mut live(&patch), Some(60))) > 0.01);
        std::thread::scope(|scope| scope.spawn(play).join()).unwrap();
    };
    (0..5).for_each(cycle);
    let before = footprint();
    (0..50).for_each(cycle);
    assert_no_leak(before);
}

#[test]
#[cfg(target_os = "linux")]
fn two_hundred_saves_during_playback_are_each_heard_and_leak_nothing() {
    use consort_editor::{OwnRack, Reloader};
    use consort_rack::core::{Pace, WorkerThread};
    use consort_rack::{Options, Patch, Rack};
    if !in_own_process(|_| ()) {
        return;
    }
    let (desk, mut patch) = (Desk::new(), Patch::new(consort_script::catalog()));
    fs::write(desk.path("mine.wasm"), constant(0.0)).unwrap();
    let index = patch.catalog().attachment_index("a.script.module").unwrap();
    patch.choose_file(index, &desk.path("mine.wasm")).unwrap();
    let (host, options) = (OwnRack::new(patch.clone()), Options::new(48e3, Pace::live(2048, 48e3)));
    let mut rack = host.build(|patch| Rack::new(patch, options, WorkerThread::default()));
    let mut reloader = Reloader::new(host);
    reloader.follow(&patch);
    let mut save = |step: usize| {
        let (value, [left, right]) = (step as f32 / 256.0, &mut [[0.0; 2048]; 2]);
        fs::write(desk.path("mine.wasm"), constant(value)).unwrap();
        eventually(|| {
            rack.process([left, right], []);
            (left[2047] == value).then_some(())
        });
    };
    (1..=20).for_each(&mut save);
    let before = footprint();
    (21..=220).for_each(&mut save);
    assert_no_leak(before);
}
