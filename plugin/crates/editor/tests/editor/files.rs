//! Files that are chosen or dropped.

use std::fs;

use consort_measure::cents;
use egui::{Key, Modifiers};

use crate::*;

/// One cycle of the third harmonic.
fn write_table(path: &std::path::Path) {
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: 44_100,
        bits_per_sample: 32,
        sample_format: hound::SampleFormat::Float,
    };
    let mut wav = hound::WavWriter::create(path, spec).unwrap();
    (0..600).for_each(|at| {
        wav.write_sample(libm::sinf(std::f32::consts::TAU * at as f32 / 200.0)).unwrap()
    });
}

#[test]
fn a_table_that_is_chosen_in_the_window_is_embedded_and_heard() {
    let mut rig = Rig::new(saw(""));
    fs::create_dir_all(rig.path("tables/my own")).unwrap();
    write_table(&rig.path("tables/my own/Third.WAV"));
    rig.click("A Synth Osc 1 Wave: Table");
    rig.click("Osc 1 Table");
    rig.click("Open a WAV file…");
    rig.click("Path");
    rig.type_over(&format!("\"{}\"", rig.path("tables").display()));
    rig.key(Modifiers::NONE, Key::Enter);
    rig.click("my own");
    rig.click("Third.WAV");
    assert!(cents(rig.spectrum().strongest_hz(), 660.0).abs() < 1.0);
    rig.assert_sounds_like(
        &Patch::parse(consort_script::catalog(), &rig.patch().to_string()).unwrap().patch,
    );

    rig.click("Osc 1 Table");
    rig.click("Vowels");
    rig.assert_sounds_like(&saw("a.synth.osc1.wave=table a.synth.osc1.table=Vowels"));
    rig.click("Undo");
    assert!(cents(rig.spectrum().strongest_hz(), 660.0).abs() < 1.0);
}

#[test]
fn a_dropped_scale_retunes_the_keys_until_it_is_cleared() {
    let mut rig = Rig::new(saw(""));
    let path = rig.path("whole.scl");
    fs::write(&path, "! whole.scl\r\nWhole tones\r\n1\r\n200.0\r\n").unwrap();
    rig.window.state_mut().open(&path);
    rig.click("Master page");
    // A3 lies three keys below C4, and so three whole tones.
    assert!(
        (cents(rig.spectrum().strongest_hz(), 220.0) + 300.0).abs() < 1.0
            && rig.says("Whole tones")
    );
    rig.click("Clear Scale");
    assert_eq!(rig.patch(), saw(""));
}

#[test]
fn a_failed_load_says_why_and_leaves_the_sound() {
    let mut rig = Rig::new(preset("Koto"));
    for (name, bytes, why) in [
        ("syntax.toml", &b"a.level = loud"[..], "line 1, column 11"),
        ("value.toml", b"a.synth.filter = 'wah'", "can't be `wah`"),
        ("other.toml", b"name = 'x'\n[server]\nport = 80", "no key like any"),
        ("empty.toml", b"", "is empty"),
        ("latin.toml", b"name = 'D\xe4mmerung'", "not UTF-8"),
        ("table.wav", b"RIFF", "`a.synth.osc1.table` can't be used"),
        ("scale.scl", b"Two\n2\n3/2\n", "`master.scale` can't be used"),
        ("notes.txt", b"", "no preset, tuning, instrument, script or audio file"),
    ] {
        let path = rig.path(name);
        fs::write(&path, bytes).unwrap();
        rig.window.state_mut().open(&path);
        rig.settle();
        assert!(rig.says(name.split('.').next().unwrap()) && rig.says(why), "{name}");
        rig.assert_sounds_like(&preset("Koto"));
        rig.click("Dismiss");
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_is_slow_to_come_holds_up_no_frame() {
    let mut rig = Rig::new(saw(""));
    let path = rig.path("slow.toml");
    assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
    rig.window.state_mut().open(&path);
    rig.window.run_steps(5);
    assert!(rig.window.state().is_busy());
    fs::write(&path, "a.level = -3").unwrap();
    rig.settle();
    assert_eq!(rig.get("a.level"), -3.0);
}
