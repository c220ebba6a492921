//! Faust's own examples as `faust -lang wasm` compiles them, against their C++ builds.

use std::path::Path;

use consort_hosts::root;
use consort_measure::{Spectrum, cents, db, key_hz, peak, rms};

use crate::script_examples::play;
use crate::support::*;

const EXAMPLES: &str = "/usr/share/faust/examples";
/// Each with its key, its velocity, and its first and last tick. A tick is 50 frames.
const NOTES: [(u8, u8, u32, u32); 3] = [(57, 100, 3, 500), (64, 70, 101, 700), (72, 127, 333, 801)];

fn succeed(desk: &Desk, program: &str, args: &[&str]) -> Vec<u8> {
    let output = desk.command(program).args(args).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn messages(notes: &[(u8, u8, u32, u32)]) -> Vec<(u32, [u8; 3])> {
    let both = |&(key, velocity, on, off): &(u8, u8, u32, u32)| {
        [(on, [0x90, key, velocity]), (off, [0x80, key, 0])]
    };
    let mut messages: Vec<_> = notes.iter().flat_map(both).collect();
    messages.sort_by_key(|message| message.0);
    messages
}

fn compile(desk: &Desk, source: &str) {
    std::fs::write(desk.path("own.dsp"), format!("import(\"stdfaust.lib\"); {source}")).unwrap();
    succeed(desk, "faust", &["-lang", "wasm", "own.dsp", "-o", "own.wasm"]);
}

#[test]
fn instruments_agree_with_their_native_builds() {
    let cases: [(&str, &[&str], &str, &str); 7] = [
        ("physicalModeling/guitarMIDI", &[], "pluckPosition", "0.4"),
        ("physicalModeling/marimbaMIDI", &[], "strikeSharpness", "0.7"),
        ("physicalModeling/clarinetMIDI", &[], "bellOpening", "0.6"),
        ("physicalModeling/djembeMIDI", &[], "outGain", "0.2"),
        ("physicalModeling/elecGuitarMIDI", &["-double"], "pluckPosition", "0.5"),
        ("physicalModeling/fluteMIDI", &["-double"], "outGain", "0.3"),
        ("bela/simpleSynth", &["-ftz", "2"], "waveform", "0.3"),
    ];
    let player = root().join("tests/faust/player.cpp");
    for (name, flags, slider, value) in cases {
        let (desk, source) = (Desk::new(), format!("{EXAMPLES}/{name}.dsp"));
        succeed(&desk, "faust", &[flags, &["-lang", "wasm", &source, "-o", "own.wasm"]].concat());
        succeed(&desk, "faust", &[flags, &[&source, "-o", "voice.h"]].concat());
        let real = if flags == ["-double"] { "-DFAUSTFLOAT=double" } else { "-DFAUSTFLOAT=float" };
        succeed(&desk, "g++", &["-O1", real, "-I.", player.to_str().unwrap(), "-o", "native"]);
        let notes = NOTES.iter().flat_map(|&(key, velocity, on, off)| {
            [key_hz(key), f64::from(velocity) / 127.0, 50.0 * f64::from(on), 50.0 * f64::from(off)]
        });
        let notes: Vec<_> = notes.map(|number| number.to_string()).collect();
        let args: Vec<_> =
            [slider, value].into_iter().chain(notes.iter().map(String::as_str)).collect();
        let native = succeed(&desk, desk.path("native").to_str().unwrap(), &args);
        let native: Vec<f32> =
            native.as_chunks().0.iter().map(|bytes| f32::from_ne_bytes(*bytes)).collect();

        let setting = format!("a.script.{}={value}", slider.to_lowercase());
        let ours = play(
            &desk,
            &["--load", "own.wasm", "--duration", "1s", "--set", &setting],
            &messages(&NOTES),
        );
        let difference: Vec<f32> =
            ours.iter().zip(&native).map(|(ours, native)| ours - native).collect();
        let error_db = db(rms(&difference) / rms(&native));
        println!(
            "{}: peak {:.2}, difference {error_db:.0} dB",
            Path::new(name).display(),
            peak(&native)
        );
        assert!(ours.len() == native.len() && peak(&native) > 0.01 && error_db < -60.0, "{name}");
    }
}

#[test]
fn notes_bend_are_stolen_past_the_declared_voices_and_end() {
    let desk = Desk::new();
    let sine = r#"declare options "[nvoices:2]"; process = os.osc(hslider("freq", 440, 20, 9000, 1)) * 0.2 * (button("gate") : si.smoo);"#;
    compile(&desk, sine);
    let mut played = messages(&[(60, 99, 0, 960), (67, 99, 50, 960), (76, 99, 100, 960)]);
    played.insert(3, (480, [0xE0, 0, 0]));
    let left = play(&desk, &["--load", "own.wasm"], &played);
    for (from, bend) in [(12_000, 0), (30_000, 2)] {
        let spectrum = Spectrum::new(&left[from..][..12_000], RATE);
        assert!(spectrum.amplitude(key_hz(60 - bend)) < 1e-4);
        assert!(
            [67, 76].iter().all(|key| cents(
                spectrum.hz_near(key_hz(key - bend)),
                key_hz(key - bend)
            )
            .abs()
                < 0.5)
        );
    }
    assert!((48_000..96_000).contains(&left.len()));
    let checked = desk.consort(&["check", "own.wasm"]).stdout;
    assert_eq!(checked, "Faust: own, 2 voices\n");
}

#[test]
fn a_note_of_no_length_still_strikes() {
    let desk = Desk::new();
    compile(&desk, r#"process = en.ar(0.001, 0.1, button("gate")) * 0.5;"#);
    let left = play(
        &desk,
        &["--load", "own.wasm"],
        &[(9, [0x99, 36, 99]), (9, [0x89, 36, 0]), (960, [0x99, 36, 99]), (960, [0x89, 36, 0])],
    );
    assert!(peak(&left[..24_000]) > 0.49 && peak(&left[48_000..]) > 0.49);
}

#[test]
fn one_with_no_gate_plays_all_the_time_and_sliders_past_16_are_named() {
    let desk = Desk::new();
    let sliders = r#"sum(i, 16, hslider("[2]tone %2i", 0, 0, 1, 0.1))"#;
    compile(
        &desk,
        &format!(
            r#"process = os.osc(hslider("[1]freq[unit:Hz][scale:log]", 440, 20, 9000, 0.1)) * (0.25 + {sliders}) : hbargraph("out", -1, 1);"#
        ),
    );
    let left = play(
        &desk,
        &["--load", "own.wasm", "--duration", "1s", "--set", "a.script.freq=1kHz"],
        &[],
    );
    assert!((Spectrum::new(&left, RATE).amplitude(1000.0) - 0.25).abs() < 1e-3);
    let checked = desk.consort(&["check", "own.wasm"]).stdout;
    for line in [
        "knob 1, a.script.freq: 440 Hz by default; 20 to 9000 Hz",
        "meter: out",
        "of no range: tone 15",
    ] {
        assert!(checked.contains(line), "{checked}");
    }
}
