//! Modulation, routed by hand.

use consort_measure::cents;
use egui::{Key, Modifiers, PointerButton, vec2};

use crate::*;

const PITCH: &str = "A Synth Pitch";

pub fn route(rig: &mut Rig, source: &str, knob: &str) {
    let by = rig.centre(knob) - rig.centre(source);
    rig.drag(source, by);
}

fn semitones(rig: &mut Rig) -> f64 {
    cents(rig.spectrum().strongest_hz(), 220.0) / 100.0
}

#[test]
fn a_source_that_is_dropped_on_a_knob_moves_it_by_the_depth_of_its_dot() {
    let text = "macros = ['Tone']\nmaster.macro1 = 50\na.synth.osc1.wave = 'sine'";
    let plain = Patch::parse(consort_script::catalog(), text).unwrap().patch;
    let mut rig = Rig::new(plain.clone());
    route(&mut rig, "Macro 1 source", PITCH);
    // Half of a quarter of the knob's 96 semitones.
    assert!((semitones(&mut rig) - 12.0).abs() < 0.01);
    rig.drag("A Synth Mod 1 Amount", vec2(0.0, 100.0));
    assert!((semitones(&mut rig) + 12.0).abs() < 0.01);

    rig.click_with(PITCH, PointerButton::Secondary);
    rig.click("Remove Tone");
    assert_eq!(rig.patch(), plain);
    [-12.0, 12.0, 0.0].into_iter().for_each(|expected| {
        rig.click("Undo");
        assert!((semitones(&mut rig) - expected).abs() < 0.01);
    });
}

#[test]
fn the_keyboard_alone_makes_a_routing() {
    let mut rig = Rig::new(saw("a.synth.osc1.wave=sine"));
    rig.node(PITCH).focus();
    rig.key(Modifiers::NONE, Key::M);
    rig.node("Modulate with").focus();
    [Key::ArrowRight, Key::Enter].into_iter().for_each(|key| rig.key(Modifiers::NONE, key));
    assert!(rig.node(PITCH).is_focused());
    assert!((semitones(&mut rig) - 24.0).abs() < 0.01);
}

#[test]
fn a_routing_too_many_is_refused_and_takes_no_others_place() {
    let full: Vec<_> =
        (1..=16).map(|n| format!("a.synth.mod{n}.source=key a.synth.mod{n}.target=pan")).collect();
    let mut rig = Rig::new(saw(&full.join(" ")));
    route(&mut rig, "LFO 2", PITCH);
    assert!(rig.says("All 16 routings are in use"));
    assert_eq!(rig.patch(), saw(&full.join(" ")));
}
