//! Modules that don't compile or start. Each says why, and leaves the last good one in its place.

use consort_measure::scripts::{constant, crowded, from_text, module, with_knobs};
use consort_rack::core::dsp::Random;

use crate::*;

#[test]
fn each_is_refused_with_its_reason() {
    let knob = |numbers| with_knobs(&[("Tone", "a", numbers)], 0, 1.0);
    let exporting = |init: &str, pages| {
        from_text(&format!(
            r#"(module (memory (export "memory") {pages}) (func (export "init") {init}) (func (export "process") (param i32 f64)))"#
        ))
    };
    let cases = [
        (Vec::new(), "it is empty"),
        (b"(module)".to_vec(), "no binary WebAssembly module"),
        (b"\x7fELF\x02\x01\x01\0".to_vec(), "no binary WebAssembly module"),
        ([constant(0.0), vec![0; 8 << 20]].concat(), "limit of 8 MiB"),
        (crowded()[..300].to_vec(), "it doesn't compile: unexpected end"),
        (
            exporting("", 1),
            "it doesn't export `init(sample_rate: f64, max_frames: i32, channels: i32) -> i32`",
        ),
        (
            exporting("(param f64 i32 i32) (result i32) (i32.const 65300)", 1),
            "the address 65300 for 256 bytes",
        ),
        (exporting("", 4000), "more memory than the limit of 128 MiB"),
        (module("(table 9000000 funcref)", "", ""), "a table past the limit"),
        (
            module(r#"(import "wasi_snapshot_preview1" "fd_write" (func))"#, "", ""),
            "`wasi_snapshot_preview1.fd_write`",
        ),
        (module(r#"(import "consort" "tempo" (func (result i32)))"#, "", ""), "consort::tempo"),
        (module("", "(call $require (i32.const 2))", ""), "needs version 2 of the script ABI"),
        (module("", "(call $fail 'no such scale')", ""), "can't run test.wasm: no such scale"),
        (module("", "(call $log_line (i32.const -1) (i32.const 9))", ""), "outside its memory"),
        (module("", "(loop $ever (br $ever))", ""), "stopped after 2 s in `init`"),
        (
            module("(func $hang (loop $ever (br $ever))) (start $hang)", "", ""),
            "stopped after 2 s in `init`",
        ),
        (
            module("", "", "(drop (i32.div_u (local.get $frames) (local.get $count)))"),
            "it trapped: integer divide by zero",
        ),
        (
            module(
                "",
                "",
                "(drop (f32x4.relaxed_madd (v128.const i64x2 0 0) (v128.const i64x2 0 0) (v128.const i64x2 0 0)))",
            ),
            "relaxed SIMD",
        ),
        (
            module("", "", "(drop (call $meter 'Late' (f32.const 0) (f32.const 1)))"),
            "outside `init`",
        ),
        (with_knobs(&[("Tone", "", "0 1 0 0"); 17], 0, 1.0), "past the limit of 16 knobs"),
        (knob("1 1 1 0"), "goes from 1 to 1"),
        (knob("0 nan 0 0"), "goes from 0 to NaN"),
        (knob("0 1 2 0"), "the default 2"),
        (knob("0 1 0 1"), "must begin above 0"),
        (knob("0 1 0 5"), "needs 2 to 128 different choices"),
        (knob("0 1 0 6"), "no shape 6"),
    ];
    let mut bench = Bench::new(&constant(0.5));
    let good = bench.patch.clone();
    for (module, reason) in cases {
        let why = bench.load(&module).expect_err(reason).to_string();
        assert!(why.contains(reason), "{why}");
        assert!(bench.patch == good);
    }
}

#[test]
fn a_damaged_module_never_panics() {
    let (whole, mut random) = (
        with_knobs(&[("Wave", "a|b", "0 1 1 5"), ("Tone", "Hz", "1 9 3 1")], 1, 0.1),
        Random::new(7),
    );
    let (mut bench, mut refused) = (Bench::empty(), 0);
    for _ in 0..100 {
        let mut damaged = whole.clone();
        damaged[8 + random.below(whole.len() - 8)] = random.bits() as u8;
        if let Err(why) = bench.load(&damaged) {
            assert!(!why.to_string().contains("panicked"), "{why}");
            refused += 1;
        }
    }
    assert!((1..100).contains(&refused));
}
