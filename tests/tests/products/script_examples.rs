//! The example scripts, measured.

use std::fs;

use consort_measure::fixtures::{Wav, sine};
use consort_measure::scripts::{example, module};
use consort_measure::{Spectrum, cents, db, key_hz, onset, peak, rms};
use consort_rack::Patch;
use consort_rack::core::notes::Message;
use consort_rack::core::{Inline, Pace, Status};
use consort_rack::{Options, Rack};

use crate::support::*;

const SECOND: usize = RATE as usize;
pub const EXAMPLES: [&str; 6] = ["drone", "epiano", "granular", "hum", "pluck", "sequencer"];

/// The left channel of a dry render of MIDI messages, each with its time in 960ths of a second.
pub fn play(desk: &Desk, flags: &[&str], messages: &[(u32, [u8; 3])]) -> Vec<f32> {
    let (mut track, mut now) = (Vec::new(), 0);
    for (tick, bytes) in messages {
        let wait = tick - std::mem::replace(&mut now, *tick);
        track.extend([0x80 | (wait >> 7) as u8, wait as u8 & 0x7F].iter().chain(bytes));
    }
    track.extend([0, 0xFF, 0x2F, 0]);
    let header = b"MThd\0\0\0\x06\0\0\0\x01\x01\xE0MTrk";
    fs::write(
        desk.path("song.mid"),
        [header, &(track.len() as u32).to_be_bytes()[..], &track].concat(),
    )
    .unwrap();
    read_wav(&desk.render(&[&["song.mid", "--dry"], flags].concat())).1.swap_remove(0)
}

fn path(name: &str) -> Option<String> {
    Some(example(name)?.to_str()?.to_owned())
}

fn write_tone(desk: &Desk) {
    fs::write(desk.path("tone.wav"), Wav::mono(sine(440.0, 44_100, 88_200), 44_100).bytes())
        .unwrap();
}

#[test]
fn each_has_the_same_bytes_without_simd_at_any_block_size_and_through_the_plugin() {
    let (desk, song) = (Desk::new(), real_song());
    write_tone(&desk);
    for name in EXAMPLES {
        let Some((simd, scalar)) = path(name).zip(path(&format!("{name}-scalar"))) else { return };
        assert!(fs::read(&simd).unwrap() != fs::read(&scalar).unwrap() || name == "hum");
        let flags = [
            song.to_str().unwrap(),
            "--duration",
            "8s",
            "--set",
            "a.script.audio=tone.wav",
            "--load",
        ];
        let expected = desk.render(&[&flags[..], &[&simd]].concat());
        assert!(peak(&read_wav(&expected).1[0]) > 0.05, "{name}");
        assert!(
            desk.render(&[&flags[..], &[&scalar, "--block", "37"]].concat()) == expected,
            "{name}"
        );
        let mut xtask_render = desk.command(env!("CARGO_BIN_EXE_clap-render"));
        assert_eq!(outcome(xtask_render.args(flags).args([&simd, "-o", "clap.wav"])).status, 0);
        assert!(fs::read(desk.path("clap.wav")).unwrap() == expected, "{name} through the CLAP");
    }
}

#[test]
fn the_hums_have_their_knobs_pitch_and_level_at_any_rate() {
    let desk = Desk::new();
    for (name, rate) in [("hum", 8000), ("hum", 192_000), ("drone", 44_100)] {
        let Some(module) = path(name) else { return };
        let flags = [
            "--load",
            &module,
            "--duration",
            "1s",
            "--rate",
            &rate.to_string(),
            "--set",
            "a.script.pitch=330",
            "--set",
            "a.script.level=-12",
        ];
        let spectrum = Spectrum::new(&play(&desk, &flags, &[])[rate / 4..], rate as f64);
        assert!(
            cents(spectrum.strongest_hz(), 330.0).abs() < 0.1
                && (db(spectrum.amplitude(330.0)) + 12.0).abs() < 0.05,
            "{name}"
        );
        assert!(spectrum.worst_spur_db(330.0, 4000.0) < -90.0);
    }
}

#[test]
fn the_keyboards_start_on_their_frame_in_tune_follow_wheel_and_pedal_and_end() {
    let desk = Desk::new();
    // The piano's two pairs would beat, which bends the pitch that is measured.
    for (name, setting) in [("pluck", "a.script.decay=12"), ("epiano", "a.script.detune=0")] {
        let Some(module) = path(name) else { return };
        let flags = ["--load", &module, "--set", setting];
        for key in [40, 69, 88] {
            let messages = [
                (3, [0xB0, 64, 127]),
                (3, [0x90, key, 100]),
                (100, [0x80, key, 0]),
                (480, [0xE0, 0, 0]),
                (960, [0xB0, 64, 0]),
            ];
            let left = play(&desk, &flags, &messages);
            assert!((150..=151).contains(&onset(&left).unwrap()), "{name}");
            for (from, key) in [(SECOND / 10, key), (SECOND * 6 / 10, key - 2)] {
                let found =
                    Spectrum::new(&left[from..][..SECOND * 3 / 10], RATE).hz_near(key_hz(key));
                assert!(cents(found, key_hz(key)).abs() < 2.0, "{name} on key {key}: {found} Hz");
            }
            assert!((SECOND..SECOND * 3 / 2).contains(&left.len()), "{name}: {}", left.len());
            assert!(peak(&left[left.len() - 100..]) < 1e-4);
        }
    }
}

#[test]
fn the_sequencer_plays_its_steps_on_the_songs_sixteenths_and_sleeps_between() {
    let Some(module) = path("sequencer") else { return };
    let left = play(
        &Desk::new(),
        &["--load", &module, "--duration", "2s", "--set", "a.script.step_2=-5"],
        &[(0, [0x90, 69, 100])],
    );
    for (step, semitones) in [0, -5, 7, 10, 0, 3, 15, 5].into_iter().cycle().take(16).enumerate() {
        let own = &left[6000 * step..][..6000];
        assert!(
            cents(Spectrum::new(&own[..4000], RATE).strongest_hz(), key_hz(69 + semitones)).abs()
                < 2.0,
            "step {step}"
        );
        assert_eq!((onset(own), peak(&own[4300..])), (Some(1), 0.0), "step {step}");
    }

    let mut patch = Patch::new(consort_script::catalog());
    patch
        .choose_file(patch.catalog().attachment_index("a.script.module").unwrap(), module.as_ref())
        .unwrap();
    let mut rack = Rack::new(&patch, Options::new(48e3, Pace::Offline), Inline::default());
    let (mut remote, [left, right]) = (rack.remote(), &mut [[0.0; 5000]; 2]);
    rack.process([left, right], [(0, Message::Locate(101.5))]);
    assert!(cents(Spectrum::new(&left[..4000], RATE).strongest_hz(), key_hz(45 + 15)).abs() < 5.0);
    assert_eq!(remote.meters().layers[0].status, Status::Asleep);
}

#[test]
fn the_granular_player_transposes_its_file_and_its_seed_moves_the_grains() {
    let (Some(module), desk) = (path("granular"), Desk::new()) else { return };
    let note = [(0, [0x90, 67, 127]), (1920, [0x80, 67, 0])];
    let without = desk.consort(&["render", "--load", &module, "-o", "out.wav"]);
    assert_eq!(
        without.stderr.matches("granular.wasm: pick an audio file").count(),
        1,
        "{}",
        without.stderr
    );
    write_tone(&desk);
    let [one, other] = ["1", "2"].map(|seed| {
        play(&desk, &["--load", &module, "--set", "a.script.audio=tone.wav", "--seed", seed], &note)
    });
    let spectrum = Spectrum::new(&one, RATE);
    assert!(
        spectrum.band(630.0, 690.0)
            > 30.0 * spectrum.band(800.0, 20_000.0).max(spectrum.band(20.0, 550.0))
    );
    assert!(rms(&one) > 0.03 && one != other && one.len() < SECOND * 22 / 10);
}

#[test]
fn an_input_file_reaches_a_script_on_the_command_line_and_through_the_sidechain() {
    let desk = Desk::new();
    let wav = Wav {
        samples: sine(700.0, RATE, 100_000),
        channels: 2,
        rate: RATE,
        is_float: true,
        marks: None,
    };
    fs::write(desk.path("in.wav"), wav.bytes()).unwrap();
    fs::write(desk.path("thru.wasm"), module("", "", "(call $input (i32.const 0))")).unwrap();
    let flags = ["--load", "thru.wasm", "--input", "in.wav", "--dry"];
    let rendered = desk.render(&flags);
    let [found, expected] = [&rendered, &wav.bytes()].map(|bytes| read_wav(bytes).1.concat());
    assert!(
        found.len() == expected.len()
            && found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-14)
    );
    let mut xtask_render = desk.command(env!("CARGO_BIN_EXE_clap-render"));
    assert_eq!(outcome(xtask_render.args(flags).args(["-o", "clap.wav"])).status, 0);
    assert!(fs::read(desk.path("clap.wav")).unwrap() == rendered);
}
