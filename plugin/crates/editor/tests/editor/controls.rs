//! Knobs and their kin, and undo.

use consort_measure::db;
use consort_rack::core::lock;
use egui::{Event, Key, Modifiers, MouseWheelUnit, PointerButton, vec2};

use crate::rig::Told;
use crate::*;

const CUTOFF: &str = "A Synth Cutoff";

fn position(rig: &Rig, key: &str) -> f32 {
    consort_script::catalog().params()[index(key)].position(rig.get(key))
}

/// What the host has been told since the last call, with each run of settings as one.
fn gestures(rig: &Rig) -> Vec<Told> {
    let mut told = std::mem::take(&mut *lock(&rig.told));
    told.dedup();
    told
}

fn one_gesture(key: &str) -> [Told; 3] {
    [Told::Begin, Told::Set, Told::End].map(|told| told(index(key)))
}

#[test]
fn dragging_the_cutoff_down_dulls_the_sound_in_one_gesture_that_can_be_undone() {
    let mut rig = Rig::new(saw(""));
    let bright = rig.spectrum().amplitude(2200.0);
    rig.drag(CUTOFF, vec2(0.0, 100.0));
    // Half way from 24 kHz to 20 Hz.
    assert!((rig.get("a.synth.cutoff") - 692.8).abs() < 0.5);
    let fall_db = db(rig.spectrum().amplitude(2200.0) / bright);
    assert!((fall_db - 4.0 * db(692.8 / 2200.0)).abs() < 0.5, "{fall_db}");
    assert_eq!(gestures(&rig), one_gesture("a.synth.cutoff"));

    let turned = rig.patch();
    rig.click("Undo");
    rig.assert_sounds_like(&saw(""));
    assert_eq!(gestures(&rig), one_gesture("a.synth.cutoff"));
    rig.key(Modifiers::COMMAND, Key::Y);
    rig.assert_sounds_like(&turned);
}

#[test]
fn undo_leaves_what_the_host_has_moved_since() {
    let mut rig = Rig::new(saw(""));
    rig.drag(CUTOFF, vec2(0.0, 100.0));
    rig.host.set(index("a.level"), -9.0);
    rig.key(Modifiers::COMMAND, Key::Z);
    assert_eq!(rig.patch(), saw("a.level=-9"));

    rig.click_with("Master Macro 5", PointerButton::Secondary);
    rig.click("Rename…");
    rig.type_over("Größe");
    rig.key(Modifiers::NONE, Key::Enter);
    assert_eq!(rig.patch().macro_names[4], "Größe");
    rig.host.set(index("a.level"), -20.0);
    rig.key(Modifiers::COMMAND, Key::Z);
    assert_eq!(rig.patch(), saw("a.level=-20"));
}

#[test]
fn shift_makes_a_drag_ten_times_as_fine() {
    let mut rig = Rig::new(saw(""));
    rig.window.event(Event::ModifiersChanged(Modifiers::SHIFT));
    rig.drag(CUTOFF, vec2(0.0, 100.0));
    assert!((position(&rig, "a.synth.cutoff") - 0.95).abs() < 1e-4);
}

#[test]
fn a_run_of_the_wheel_is_one_gesture_and_whole_numbers_move_by_one() {
    let mut rig = Rig::new(saw(""));
    for (name, key, notch, value) in [
        ("A Synth Noise", "a.synth.noise", 1.0, 6.0),
        ("A Synth Osc 1 Unison", "a.synth.osc1.unison", 1.0, 4.0),
    ] {
        rig.node(name).hover();
        for _ in 0..3 {
            rig.window.event(Event::MouseWheel {
                unit: MouseWheelUnit::Line,
                delta: vec2(0.0, notch),
                modifiers: Modifiers::NONE,
                phase: egui::TouchPhase::Move,
                source: egui::MouseWheelSource::Unknown,
            });
            rig.settle();
        }
        rig.pause();
        assert_eq!((rig.get(key), gestures(&rig)), (value, one_gesture(key).into()));
    }
}

#[test]
fn a_double_click_brings_back_the_default() {
    let mut rig = Rig::new(saw("a.synth.resonance=70"));
    let at = rig.centre("A Synth Resonance");
    [true, false, true, false].into_iter().for_each(|is_down| rig.press(at, is_down));
    assert_eq!(rig.patch(), saw(""));
}

#[test]
fn a_value_is_typed_with_its_unit_and_a_wrong_one_changes_nothing() {
    let mut rig = Rig::new(saw("a.synth.cutoff=1234.5"));
    let type_in = |rig: &mut Rig, text: Option<&str>| {
        rig.node(CUTOFF).focus();
        rig.key(Modifiers::NONE, Key::Enter);
        text.inspect(|text| rig.type_over(text));
        rig.key(Modifiers::NONE, Key::Enter);
        rig.get("a.synth.cutoff")
    };
    assert_eq!(type_in(&mut rig, None), 1234.5);
    assert_eq!(type_in(&mut rig, Some("2.5 kHz")), 2500.0);
    assert!(rig.node(CUTOFF).is_focused());
    assert_eq!(type_in(&mut rig, Some("3 dB")), 2500.0);
    assert!(rig.says("It takes 20 to 24000 Hz."));
    rig.type_over("99");
    rig.key(Modifiers::NONE, Key::Escape);
    assert!(rig.get("a.synth.cutoff") == 2500.0 && !rig.says("It takes"));
}

#[test]
fn the_keyboard_and_a_screen_reader_move_a_knob_and_choose_from_a_menu() {
    let mut rig = Rig::new(saw(""));
    rig.node("A Synth Noise").focus();
    rig.settle();
    for (key, value) in [
        (Key::ArrowUp, 1.0),
        (Key::PageUp, 11.0),
        (Key::ArrowLeft, 10.0),
        (Key::End, 100.0),
        (Key::Delete, 0.0),
    ] {
        rig.key(Modifiers::NONE, key);
        assert_eq!(rig.get("a.synth.noise"), value, "{key:?}");
    }
    rig.node("A Synth Noise").set_value_accesskit(40.0);
    rig.settle();
    rig.node("A Synth Noise").increment_accesskit();
    rig.settle();
    assert_eq!(rig.node("A Synth Noise").value().as_deref(), Some("41%"));

    rig.node("A Synth Filter").focus();
    rig.key(Modifiers::NONE, Key::Enter);
    [Key::Tab, Key::Tab, Key::Enter].into_iter().for_each(|key| rig.key(Modifiers::NONE, key));
    assert_eq!(rig.node("A Synth Filter").value().as_deref(), Some("Highpass"));
    assert!(rig.node("A Synth Filter").is_focused() && !rig.says("Bandpass"));
}

#[test]
fn an_envelopes_knee_sets_decay_and_sustain_in_one_step() {
    let before = saw("a.synth.env1.decay=0.2");
    let mut rig = Rig::new(before.clone());
    let (full, height) =
        (rig.spectrum().amplitude(220.0), rig.centre("Env 1 end").y - rig.centre("Env 1 peak").y);
    rig.drag("Env 1 knee", vec2(-4.0, 0.75 * height));
    assert!(rig.get("a.synth.env1.decay") < 0.1);
    assert!((rig.spectrum().amplitude(220.0) / full - 0.25).abs() < 0.01);
    rig.click("Undo");
    assert_eq!(rig.patch(), before);
}

#[test]
fn a_learned_controller_moves_its_knob_and_nothing_else_and_outlasts_the_preset() {
    let mut rig = Rig::new(saw(""));
    let volume = |value| [Message::Control { channel: 0, number: 7, value }];
    let level = rig.spectrum().amplitude(220.0);
    rig.click_with(CUTOFF, PointerButton::Secondary);
    rig.click("MIDI learn");
    assert!(rig.says("Move a MIDI controller for A Synth Cutoff."));
    // As when the host changes the sample rate.
    rig.rack = rig.host.build(offline_rack);
    rig.settle();
    rig.play(&volume(3), 64);
    rig.settle();
    rig.play(&volume(100), 64);
    let heard = rig.play(&[Message::note_on(0, 57, 0.8)], RATE / 2);
    let heard = Spectrum::new(&heard[RATE / 4..], RATE as f64);
    assert!((position(&rig, "a.synth.cutoff") - 100.0 / 127.0).abs() < 1e-4);
    assert!(db(heard.amplitude(220.0) / level).abs() < 0.01);
    assert!(db(heard.amplitude(11_000.0) / level) < -55.0);

    rig.click("Next preset");
    assert_eq!(rig.patch().controllers.target(7), Some(index("a.synth.cutoff")));
    rig.click("Master page");
    rig.click("Forget controller 7");
    assert_eq!(rig.patch().controllers.target(7), None);
}
