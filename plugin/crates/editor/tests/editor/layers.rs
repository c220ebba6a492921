//! The layers' strips.

use egui::vec2;

use crate::fragile::{self, BREAKING_KEY};
use crate::*;

#[test]
fn a_failed_layer_says_why_and_sounds_again_once_it_is_restarted() {
    let mut rig = Rig::new(fragile::patch());
    rig.drag("A Fragile Height", vec2(0.0, -50.0));
    assert!((peak(&rig.note()) - 0.5).abs() < 1e-4);

    rig.play(&[Message::note_on(0, BREAKING_KEY, 1.0)], 256);
    assert_eq!(peak(&rig.note()), 0.0);
    assert!(rig.says("Layer A failed: a string has snapped"));
    rig.click("Restart layer A");
    assert!((peak(&rig.note()) - 0.5).abs() < 1e-4);
    assert!(rig.says("Playing") && !rig.says("snapped"));
}

#[test]
fn a_layer_is_added_soloed_muted_and_split() {
    let mut rig = Rig::new(saw("a.synth.osc1.wave=sine b.synth.osc1.wave=sine b.transpose=7"));
    let heard = |rig: &mut Rig| {
        let spectrum = rig.spectrum();
        [57, 64].map(|key| spectrum.amplitude(consort_measure::key_hz(key)) > 1e-3)
    };
    for (control, expected) in [
        ("Layer B", [true, false]),
        ("Add Synth", [true, true]),
        ("C Solo", [true, true]),
        ("B Solo", [false, true]),
        ("B Mute", [false, false]),
        ("B Solo", [true, false]),
        ("B Mute", [true, true]),
    ] {
        rig.click(control);
        assert_eq!(heard(&mut rig), expected, "{control}");
    }
    rig.drag("A Highest Key", vec2(-70.0, 0.0));
    assert_eq!(heard(&mut rig), [false, true]);
    rig.drag("A Lowest Key", vec2(60.0, 0.0));
    assert!(rig.get("a.key_low") > 57.0 && rig.get("a.key_low") == rig.get("a.key_high"));
}
