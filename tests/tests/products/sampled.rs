//! Sampled instruments on the command line and in the plugin.

use std::fs;
use std::path::Path;

use consort_hosts::{ClapHost, state_of};
use consort_measure::fixtures::{Wav, sine};
use consort_measure::{Spectrum, cents, peak};
use consort_rack::core::dsp::SimdLevel;
use consort_rack::{Cue, Performer};

use crate::support::*;

const BANK: &str = "/usr/share/sounds/sf2/TimGM6mb.sf2";

fn write_instrument(folder: &Path, regions: &str) {
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("tone.wav"), Wav::mono(sine(440.0, 44_100, 44_100), 44_100).bytes())
        .unwrap();
    fs::write(folder.join("tone.sfz"), regions).unwrap();
}

#[test]
fn a_general_midi_song_has_the_same_bytes_every_way_and_streamed() {
    let (desk, song) = (Desk::new(), real_song());
    let flags = [song.to_str().unwrap(), "--load", BANK, "--duration", "25s"];
    let expected = desk.render(&flags);
    assert!(peak(&read_wav(&expected).1[0]) > 0.05);
    let levels: Vec<_> = SimdLevel::available().map(|level| level.to_string()).collect();
    let others = [["--block", "1"], ["--block", "4096"], ["--memory", "1"]];
    for other in levels.iter().map(|level| ["--simd", level]).chain(others) {
        assert!(desk.render(&[&flags[..], &other].concat()) == expected, "{other:?}");
    }
    let mut xtask_render = desk.command(env!("CARGO_BIN_EXE_clap-render"));
    assert_eq!(outcome(xtask_render.args(flags).args(["-o", "clap.wav"])).status, 0);
    assert!(fs::read(desk.path("clap.wav")).unwrap() == expected, "through the CLAP");
}

#[test]
fn a_render_with_a_sample_missing_fails_unless_that_is_allowed() {
    let (desk, song) = (Desk::new(), real_song());
    write_instrument(&desk.path(""), "<region> sample=tone.wav wobble=3\n<region> sample=gone.wav");
    let flags = [song.to_str().unwrap(), "--load", "tone.sfz", "--duration", "5s"];
    let refused = desk.consort(&[&["render", "-o", "out.wav"], &flags[..]].concat());
    assert_eq!(refused.status, 1);
    assert!(refused.stderr.contains("gone.wav") && refused.stderr.contains("--allow-missing"));
    assert!(!desk.path("out.wav").exists());
    assert!(
        peak(&read_wav(&desk.render(&[&flags[..], &["--allow-missing"]].concat())).1[0]) > 0.05
    );

    let checked = desk.consort(&["check", "tone.sfz"]);
    assert_eq!(checked.status, 1);
    for (line, what) in [("tone.sfz:1", "wobble"), ("tone.sfz:2", "gone.wav")] {
        let is_told = checked.stdout.lines().any(|said| said.contains(line) && said.contains(what));
        assert!(is_told, "{}", checked.stdout);
    }
}

#[test]
fn a_preset_that_has_moved_with_its_samples_finds_them() {
    let (desk, song) = (Desk::new(), real_song());
    write_instrument(&desk.path("old/samples"), "<region> sample=tone.wav");
    let preset = "a.processor = 'sampler'\na.sampler.file = 'samples\\tone.sfz'";
    fs::write(desk.path("old/Tone.toml"), preset).unwrap();
    let render =
        |preset| desk.render(&[song.to_str().unwrap(), "--duration", "5s", "--preset", preset]);
    let expected = render("old/Tone.toml");
    assert!(peak(&read_wav(&expected).1[0]) > 0.05);
    fs::rename(desk.path("old"), desk.path("new")).unwrap();
    assert!(render("new/Tone.toml") == expected);
}

#[test]
fn a_bounce_straight_after_restoring_state_has_its_first_note() {
    for starts_first in [false, true] {
        let desk = Desk::new();
        write_instrument(&desk.path(""), "<region> sample=tone.wav");
        let file = desk.path("tone.sfz");
        let state =
            state_of(&format!("a.processor = 'sampler'\na.sampler.file = '{}'", file.display()));
        let mut host = ClapHost::bundled().unwrap();
        host.set_offline().unwrap();
        if starts_first {
            host.start(RATE, 8192).unwrap();
            host.load(&state).unwrap();
        } else {
            host.load(&state).unwrap();
            host.start(RATE, 8192).unwrap();
        }
        let (mut left, mut right) = (vec![0.0; 8192], vec![0.0; 8192]);
        let mut note = [(0, Cue::Midi([0x90, 60, 127]))].into_iter();
        host.perform([&mut left, &mut right], &mut note).unwrap();
        assert!(peak(&left[..400]) > 0.05, "{starts_first}");
        assert!(cents(Spectrum::new(&left, RATE).strongest_hz(), 440.0).abs() < 1.0);
    }
}
