//! The pages of the piano and the plucked string.

use consort_measure::db;
use egui::vec2;

use crate::routing::route;
use crate::*;

fn brightness(rig: &mut Rig) -> f64 {
    let spectrum = rig.spectrum();
    db(spectrum.band(2000.0, 20_000.0) / spectrum.band(20.0, 2000.0))
}

#[test]
fn the_pick_is_dragged_along_the_string_and_up_to_harden_it() {
    let mut rig = Rig::new(preset("Init Pluck"));
    let before = brightness(&mut rig);
    rig.drag("Pick", vec2(0.0, -25.0));
    assert!(brightness(&mut rig) > before + 2.0);
    rig.drag("Pick", vec2(600.0, 0.0));
    assert_eq!(rig.get("a.pluck.position"), 50.0);
    let spectrum = rig.spectrum();
    assert!(spectrum.amplitude(440.0) < 0.01 * spectrum.amplitude(660.0));
}

#[test]
fn a_macro_that_is_dropped_on_a_knob_of_the_piano_moves_it() {
    let mut rig = Rig::new(preset("Grand Piano"));
    let before = brightness(&mut rig);
    route(&mut rig, "Macro 5 source", "A Piano Hardness");
    rig.drag("Master Macro 5", vec2(0.0, -300.0));
    assert!(brightness(&mut rig) > before + 2.0);
    let mut expected = preset("Grand Piano");
    expected.set("a.piano.hardness", "50").unwrap();
    rig.assert_sounds_like(&expected);
}
