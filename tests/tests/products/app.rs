//! The app, with a mouse on a screen and its sound through JACK.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use consort_hosts::bundled;
use consort_measure::{Spectrum, cents, key_hz, onset, peak};
use egui::{pos2, vec2};

use crate::jack_studio::{PERIOD, Studio, name_a_server};
use crate::screen::{self, Screen, place_of};
use crate::support::*;

/// The editor, and the app's bar below it.
const SIZE: [u32; 2] = [1200, 810];
const RECORD: egui::Pos2 = pos2(1160.0, 795.0);
const MICROPHONE: egui::Pos2 = pos2(170.0, 795.0);
const MONITOR: egui::Pos2 = pos2(240.0, 795.0);
const SINE: &str =
    "a.synth.osc1.wave = 'sine'\na.synth.env1.attack = 0\na.synth.env1.release = 0.001\n";

fn has_own_servers() -> bool {
    in_own_process(|test| {
        name_a_server(test);
        screen::provide(test)
    })
}

fn settings(name: &str) -> PathBuf {
    std::env::home_dir().unwrap().join(".config/consort").join(name)
}

/// It may use JACK alone, so that no test ever reaches a loudspeaker.
fn start(screen: &Screen) -> Running {
    fs::create_dir_all(settings("")).unwrap();
    fs::write(settings("audio.toml"), "system = 'JACK'").unwrap();
    let app = Running(Command::new(bundled("consort")).spawn().unwrap());
    eventually(|| screen.shows_editor_above(SIZE, 30).then_some(()));
    app
}

fn drop_preset(screen: &Screen, name: &str, text: &str) {
    let path = std::path::absolute(format!("{name}.toml")).unwrap();
    fs::write(&path, text).unwrap();
    screen.drop_file(&path);
    eventually(|| {
        fs::read_to_string(settings("last-patch.toml")).ok()?.contains(name).then_some(())
    });
}

fn key_of(samples: &[f32], rate: usize) -> Option<i32> {
    let key = cents(Spectrum::new(samples, rate as f64).strongest_hz(), key_hz(0)) / 100.0;
    (peak(samples) > 0.01 && (key - key.round()).abs() < 0.02).then_some(key.round() as i32)
}

/// Clicks C4, which lies halfway along the keyboard, and expects to hear `key`.
fn assert_plays(screen: &Screen, studio: &Studio, key: i32) {
    let keys = place_of(&["Keyboard"]);
    let middle_c = keys.left_bottom() + vec2(21.5 / 50.0 * keys.width(), -4.0);
    screen.press(middle_c, true);
    eventually(|| (key_of(&studio.listen(), studio.rate) == Some(key)).then_some(()));
    screen.press(middle_c, false);
    eventually(|| (peak(&studio.listen()) == 0.0).then_some(()));
}

#[test]
fn it_waits_for_a_device_plays_clicks_outlives_the_server_and_remembers_its_patch_after_a_crash() {
    if !has_own_servers() {
        return;
    }
    let screen = Screen::connect();
    let mut app = start(&screen);
    drop_preset(&screen, "Fifth", &format!("{SINE}a.transpose = 7"));
    for rate in [48_000, 44_100] {
        let studio = Studio::open(rate);
        studio.connect();
        assert_plays(&screen, &studio, 67);
    }
    app.0.kill().unwrap();
    app.0.wait().unwrap();

    let studio = Studio::open(48_000);
    let mut app = start(&screen);
    studio.connect();
    assert_plays(&screen, &studio, 67);
    app.signal("TERM");
    assert!(app.0.wait().unwrap().success());
}

#[test]
fn it_finds_a_new_keyboard_keeps_its_timing_and_records_a_dropped_song() {
    if !has_own_servers() {
        return;
    }
    let (screen, studio) = (Screen::connect(), Studio::open(48_000));
    let mut app = start(&screen);
    studio.connect();
    drop_preset(&screen, "Sine", SINE);
    studio.plug_in();

    // Where in its period a note begins, less where it was sent.
    let delay = |frame: u32| {
        studio.press(frame, [0x90, 81, 127]);
        let period = || studio.heard.iter().take(PERIOD as usize).collect::<Vec<_>>();
        let began =
            std::iter::repeat_with(period).take(500).find_map(|period| onset(&period)).unwrap();
        studio.press(frame, [0x80, 81, 0]);
        while peak(&period()) > 0.0 {}
        (began as u32 + PERIOD - frame) % PERIOD
    };
    let mut delays: Vec<_> = (0..21).map(|step| delay(step * 47)).collect();
    delays.sort_unstable();
    println!("delays within a period: {delays:?}");
    // Stamps that were ignored would spread these over half a period.
    assert!(delays[15] - delays[5] < PERIOD / 10, "{delays:?}");

    // One note, key 72, of two seconds.
    let track = b"\0\x90\x48\x64\x83\x00\x80\x48\0\0\xFF\x2F\0";
    let song = std::path::absolute("song.mid").unwrap();
    fs::write(&song, [&b"MThd\0\0\0\x06\0\0\0\x01\0\x60MTrk\0\0\0\x0D"[..], track].concat())
        .unwrap();
    let take = Path::new("Consort/Take 1.wav");
    screen.click(RECORD);
    eventually(|| take.exists().then_some(()));
    screen.drop_file(&song);
    eventually(|| (peak(&studio.listen()) > 0.0).then_some(()));
    eventually(|| (peak(&studio.listen()) == 0.0).then_some(()));
    app.0.kill().unwrap();

    let (format, channels) = read_wav(&fs::read(take).unwrap());
    let note = &channels[0][onset(&channels[0]).unwrap()..];
    let frames = note.iter().rposition(|&sample| sample != 0.0).unwrap();
    assert_eq!((format.sample_rate, key_of(&note[..48_000], 48_000)), (48_000, Some(72)));
    assert!((96_000..96_100).contains(&frames), "{frames}");
}

#[test]
fn with_no_screen_it_says_what_needs_none() {
    let desk = Desk::new();
    fs::create_dir_all(desk.path(".config/consort")).unwrap();
    fs::write(desk.path(".config/consort/audio.toml"), "system = 'none'").unwrap();
    let outcome = outcome(
        desk.command(bundled("consort")).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY"),
    );
    assert!(
        outcome.status == 1 && outcome.stderr.contains("consort play --keep-open"),
        "{}",
        outcome.stderr
    );
}

#[test]
fn the_microphone_opens_at_a_click_and_is_heard_only_at_a_second() {
    if !has_own_servers() {
        return;
    }
    let (screen, studio) = (Screen::connect(), Studio::open(48_000));
    let app = start(&screen);
    studio.connect();
    drop_preset(&screen, "Voice", "a.processor = 'input'\nb.processor = 'link'");
    assert_eq!(peak(&studio.listen()), 0.0);
    assert_eq!((studio.microphones(), sockets_and_devices(app.0.id())), (0, 0));

    for _ in 0..2 {
        screen.click(MICROPHONE);
        studio.speak();
        assert_eq!(peak(&studio.listen()), 0.0);
        screen.click(MONITOR);
        eventually(|| (key_of(&studio.listen(), studio.rate) == Some(69)).then_some(()));
        screen.click(MICROPHONE);
        eventually(|| (studio.microphones() == 0 && peak(&studio.listen()) == 0.0).then_some(()));
    }
}

#[test]
fn killed_while_it_saves_it_leaves_a_whole_patch() {
    if !has_own_servers() {
        return;
    }
    let (screen, mut last) = (Screen::connect(), String::new());
    for round in 0..3 {
        let mut app = start(&screen);
        if round == 0 {
            drop_preset(&screen, "First", SINE);
            last = fs::read_to_string(settings("last-patch.toml")).unwrap();
        }
        // So much takes long enough to write for the file to be seen open.
        let (path, text) = (std::path::absolute("Large.toml").unwrap(), "x".repeat(20 << 20));
        fs::write(&path, format!("{SINE}seed = {}\nfuture.key = '{text}'", round + 1)).unwrap();
        screen.drop_file(&path);
        let is_writing = || {
            let open = fs::read_dir(format!("/proc/{}/fd", app.0.id())).unwrap();
            open.flat_map(|file| fs::read_link(file?.path()))
                .any(|file| file.parent() == Some(&settings("")))
        };
        let deadline = Instant::now() + Duration::from_secs(60);
        while !is_writing() {
            assert!(Instant::now() < deadline, "it never wrote");
        }
        app.0.kill().unwrap();
        app.0.wait().unwrap();
        let kept = fs::read_to_string(settings("last-patch.toml")).unwrap();
        assert!(kept == last || kept.contains(&text), "{} bytes are left", kept.len());
        fs::write(settings("last-patch.toml"), &last).unwrap();
    }
}
