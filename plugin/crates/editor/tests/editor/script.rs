//! A script's page, and following its file.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use consort_editor::{Change, MIN_SIZE};
use consort_measure::scripts::{constant, crowded, with_knobs};
use egui::{Key, Modifiers, vec2};

use crate::window::{assert_texts_fit, rig_of_size};
use crate::*;

fn depth(scale: f32) -> Vec<u8> {
    with_knobs(&[("Depth", "%", "0 100 50 0")], 0, scale)
}

impl Rig {
    fn with_script(module: &[u8]) -> (Self, PathBuf) {
        let mut rig = rig_of_size(Patch::new(consort_script::catalog()), MIN_SIZE);
        let path = rig.path("mine.wasm");
        fs::write(&path, module).unwrap();
        rig.open(&path);
        (rig, path)
    }

    fn sample(&mut self) -> f32 {
        render(&mut self.rack, &[], RATE / 10)[RATE / 10 - 1]
    }

    #[track_caller]
    fn until(&mut self, mut has_happened: impl FnMut(&mut Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(30);
        while !has_happened(self) {
            assert!(Instant::now() < deadline, "it never happened");
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    fn until_it_says(&mut self, text: &str) {
        self.until(|rig| {
            rig.window.step();
            rig.says(text)
        });
    }
}

#[test]
fn a_scripts_knobs_are_turned_typed_reset_and_undone_in_their_own_units() {
    let (mut rig, _) = Rig::with_script(&depth(1.0 / 128.0));
    assert_eq!(128.0 * rig.sample(), 50.0);
    rig.drag("A Script Knob 1 Depth", vec2(0.0, -300.0));
    assert_eq!(128.0 * rig.sample(), 100.0);
    rig.node("A Script Knob 1 Depth").focus();
    rig.key(Modifiers::NONE, Key::Enter);
    rig.type_over("12.5");
    rig.key(Modifiers::NONE, Key::Enter);
    assert_eq!((rig.get("a.script.depth"), 128.0 * rig.sample()), (12.5, 12.5));
    rig.key(Modifiers::NONE, Key::Delete);
    assert_eq!(128.0 * rig.sample(), 50.0);
    rig.key(Modifiers::COMMAND, Key::Z);
    assert_eq!(128.0 * rig.sample(), 12.5);
}

#[test]
fn all_the_knobs_and_meters_that_a_script_may_have_fit_the_least_window() {
    let (mut rig, _) = Rig::with_script(&crowded());
    rig.play(&[], 4800);
    rig.until_it_says("a block");
    assert_texts_fit(&rig, "a crowded script");
    rig.click("A Script Knob 14 Wave 4");
    rig.click("Square");
    rig.click("A Script Knob 15 Hold 4");
    assert_eq!([rig.get("a.script.wave_4"), rig.get("a.script.hold_4")], [2.0, 0.0]);
}

#[test]
fn each_save_is_heard_also_with_the_window_closed_and_a_bad_one_only_says_why() {
    let (mut rig, path) = Rig::with_script(&depth(1.0 / 128.0));
    rig.drag("A Script Knob 1 Depth", vec2(0.0, -300.0));
    fs::write(&path, &depth(1.0)[..60]).unwrap();
    rig.until_it_says("it doesn't compile");
    assert_eq!(128.0 * rig.sample(), 100.0);
    fs::remove_file(&path).unwrap();
    rig.until_it_says("mine.wasm is gone");

    rig.window.state_mut().close();
    fs::write(rig.path("new.tmp"), depth(1.0 / 256.0)).unwrap();
    fs::rename(rig.path("new.tmp"), &path).unwrap();
    rig.until(|rig| 256.0 * rig.sample() == 100.0);
    fs::write(&path, depth(1.0 / 512.0)).unwrap();
    rig.until(|rig| 512.0 * rig.sample() == 100.0);
    rig.until_it_says("Each save");
}

#[test]
fn a_projects_own_copy_wins_until_the_user_reloads() {
    let (mut rig, path) = Rig::with_script(&constant(0.5));
    rig.window.state_mut().close();
    let reopened = Patch::parse(consort_script::catalog(), &rig.patch().to_string()).unwrap().patch;
    rig.host.replace(&reopened, Change::Load);
    fs::write(&path, constant(0.25)).unwrap();
    std::thread::sleep(Duration::from_millis(500));
    rig.until_it_says("own copy");
    assert_eq!(rig.sample(), 0.5);

    rig.click("Reload");
    assert_eq!(rig.sample(), 0.25);
    fs::write(&path, constant(0.125)).unwrap();
    rig.until(|rig| rig.sample() == 0.125);
}
