//! Small scripts in WebAssembly's text format, and the examples that `cargo xtask` builds.

use std::path::PathBuf;

/// Each with its types. A module gets those that it calls.
const IMPORTS: [(&str, &str); 19] = [
    ("require", "(param i32)"),
    ("knob", "(param i32 i32 i32 i32 f32 f32 f32 i32) (result i32)"),
    ("knob_describe", "(param i32 i32 i32 i32 i32)"),
    ("meter", "(param i32 i32 f32 f32) (result i32)"),
    ("event_count", "(result i32)"),
    ("event_receive", "(param i32) (result i32)"),
    ("knobs_sequence", "(result i32)"),
    ("knobs_latest", "(param i32)"),
    ("tempo", "(result f64)"),
    ("beat_at", "(param f64) (result f64)"),
    ("input", "(param i32)"),
    ("audio_frames", "(result f64)"),
    ("blob_read", "(param i32 f64 i32)"),
    ("stream_read", "(param i32 f64 i32) (result i32)"),
    ("meter_set", "(param i32 f32)"),
    ("voices", "(param i32)"),
    ("sleep_until", "(param f64)"),
    ("log_line", "(param i32 i32)"),
    ("fail", "(param i32 i32)"),
];

/// A module whose output lies at address 0, with more `fields` and the bodies of its two functions.
///
/// `'text'` in a body stands for the address and the length of that text. `$fill` gives every sample
/// one value, `$state` is a global to count in, and addresses from 256 to 1,023 are free.
pub fn module(fields: &str, init: &str, process: &str) -> Vec<u8> {
    let mut texts = String::new();
    let [init, process] = [init, process].map(|body| {
        let place = |(index, part): (usize, &str)| {
            if index % 2 == 0 {
                return part.to_owned();
            }
            texts += part;
            format!("(i32.const {}) (i32.const {})", 1024 + texts.len() - part.len(), part.len())
        };
        body.split('\'').enumerate().map(place).collect::<String>()
    });
    let all = [fields, &init, &process].concat().replace(')', " ");
    let import = |(name, types): &(&str, &str)| {
        format!("(import \"consort\" \"{name}\" (func ${name} {types}))")
    };
    let imports: String =
        IMPORTS.iter().filter(|(name, _)| all.contains(&format!("${name} "))).map(import).collect();
    let texts: String = texts.bytes().map(|byte| format!("\\{byte:02x}")).collect();
    let text = format!(
        r#"(module {imports} {fields}
          (memory (export "memory") 1)
          (data (i32.const 1024) "{texts}")
          (global $state (mut f32) (f32.const 0))
          (func $fill (param $value f32) (local $at i32)
            (loop $next
              (f32.store (local.get $at) (local.get $value))
              (br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 4))) (i32.const 256)))))
          (func (export "init") (param $rate f64) (param $max i32) (param $channels i32) (result i32) {init} (i32.const 0))
          (func (export "process") (param $frames i32) (param $start f64) (local $count i32) {process}))"#
    );
    from_text(&text)
}

/// Any module.
pub fn from_text(text: &str) -> Vec<u8> {
    wat::parse_str(text).unwrap_or_else(|why| panic!("{why}"))
}

/// One whose samples all have this value.
pub fn constant(value: f32) -> Vec<u8> {
    module("", "", &format!("(call $fill (f32.const {value}))"))
}

/// One that is silent, and runs `code` for each note-on. `$recurse` calls itself for ever.
pub fn on_a_note(code: &str) -> Vec<u8> {
    let process = format!(
        "(loop $next (if (call $event_receive (i32.const 256)) (then
           (if (i32.eq (i32.load (i32.const 272)) (i32.const 1)) (then {code}))
           (br $next))))"
    );
    module("(func $recurse (call $recurse) (call $recurse))", "", &process)
}

/// One with these knobs, each as a name, a unit and then `min max default shape`. Its samples are the
/// value of the knob with index `heard`, times `scale`.
pub fn with_knobs(knobs: &[(&str, &str, &str)], heard: usize, scale: f32) -> Vec<u8> {
    let process = format!(
        "(call $knobs_latest (i32.const 256)) (call $fill (f32.mul (f32.load (i32.const {})) (f32.const {scale})))",
        256 + 4 * heard
    );
    module("", &knobs.iter().map(declare).collect::<String>(), &process)
}

fn declare((name, unit, numbers): &(&str, &str, &str)) -> String {
    let types = ["f32", "f32", "f32", "i32"].into_iter().zip(numbers.split(' '));
    format!(
        "(drop (call $knob '{name}' '{unit}' {}))",
        types.map(|(kind, number)| format!("({kind}.const {number})")).collect::<String>()
    )
}

/// One with all the knobs and meters that a script may have, which logs a line for each block.
pub fn crowded() -> Vec<u8> {
    let kinds = [
        ("Cutoff", "Hz", "20 20000 800 1"),
        ("Wave", "sine|saw|square", "0 0 1 5"),
        ("Hold", "", "0 1 1 4"),
        ("Step", "st", "-1 12 -1 3"),
    ];
    let knob = |index: usize| {
        declare(&(
            &format!("{} {}", kinds[index % 4].0, index / 4 + 1),
            kinds[index % 4].1,
            kinds[index % 4].2,
        ))
    };
    let meter = |index| format!("(drop (call $meter 'Band {index}' (f32.const 0) (f32.const 16)))");
    let show = |index| format!("(call $meter_set (i32.const {index}) (f32.const {index}))");
    let process = (0..16).map(show).collect::<String>()
        + "(call $log_line 'a block') (call $fill (f32.const 0.1))";
    module("", &(0..16).map(|index| knob(index) + &meter(index)).collect::<String>(), &process)
}

/// The module of an example, unless the tests run without `cargo xtask`.
pub fn example(name: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("CONSORT_SCRIPTS");
    folder.is_none().then(|| eprintln!("skipped: CONSORT_SCRIPTS is unset"));
    Some(PathBuf::from(folder?).join(format!("{name}.wasm")))
}
