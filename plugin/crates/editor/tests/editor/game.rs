//! The pages of the one-shots and the wind.

use consort_measure::rms;
use consort_rack::Category;
use egui::{Shape, vec2};

use crate::*;

/// What the rack plays by itself after a click, from its onset.
fn heard_after(rig: &mut Rig, button: &str) -> Vec<f32> {
    rig.rack.reset();
    rig.play(&[], 100);
    rig.click(button);
    let samples = rig.play(&[], 3 * RATE);
    samples.into_iter().skip_while(|&sample| sample == 0.0).collect()
}

#[track_caller]
fn assert_is_c4_of(heard: &[f32], patch: &Patch) {
    let expected = render(&mut offline_rack(patch), &[Message::note_on(0, 60, 1.0)], 3 * RATE);
    let expected = &expected[consort_measure::onset(&expected).unwrap()..];
    assert!(peak(heard) > 0.1);
    assert_eq!(first_difference(&heard[..2 * RATE], &expected[..2 * RATE]), None, "{patch}");
}

#[test]
fn each_button_makes_a_new_sound_and_plays_it_in_one_step_of_undo() {
    let mut rig = Rig::new(preset("Jump"));
    let names = Category::ALL.map(|category| category.to_string());
    let mut earlier = Vec::new();
    for name in names.iter().map(String::as_str).chain(["Coin", "Coin", "Mutate", "Mutate"]) {
        earlier.push(rig.patch());
        let heard = heard_after(&mut rig, name);
        assert!(!earlier.contains(&rig.patch()), "{name}");
        assert_is_c4_of(&heard, &rig.patch());
    }
    for patch in earlier.into_iter().rev() {
        rig.click("Undo");
        assert_eq!(rig.patch(), patch);
    }
    assert_is_c4_of(&heard_after(&mut rig, "Play"), &preset("Jump"));
    assert_eq!(rig.patch(), preset("Jump"));
}

#[test]
fn the_buttons_change_only_the_layer_that_is_shown() {
    let mut rig = Rig::new(saw("b.processor=sfx"));
    rig.click("Layer B");
    rig.click("Laser");
    rig.click("Mutate");
    let (patch, before) = (rig.patch(), saw("b.processor=sfx"));
    let moved = (0..patch.values().len()).filter(|&at| patch.values()[at] != before.values()[at]);
    assert!(moved.map(|at| &patch.params()[at].key).all(|key| key.starts_with("b.sfx.")));
    assert!(rig.get("b.sfx.sweep") < -12.0);
}

fn writes(rig: &Rig, text: &str) -> bool {
    let mut shapes = rig.window.output().shapes.iter();
    shapes.any(|clipped| matches!(&clipped.shape, Shape::Text(shape) if shape.galley.text().contains(text)))
}

#[test]
fn the_pictures_caption_gives_the_peak_that_the_rack_plays() {
    let mut rig = Rig::new(preset("Laser"));
    for _ in 0..2 {
        let peak_db = consort_measure::db(peak(&heard_after(&mut rig, "Play")));
        let number = ((-10.0 * peak_db).round() / 10.0).to_string();
        assert!(writes(&rig, &format!("peak −{number} dB")), "{number}");
        rig.drag("A SFX Gain", vec2(0.0, 20.0));
    }
}

#[test]
fn the_intensity_is_dragged_to_raise_the_wind_and_to_put_it_to_sleep() {
    let mut rig = Rig::new(saw("a.processor=wind"));
    assert!(peak(&rig.play(&[], RATE)) == 0.0 && writes(&rig, "Asleep"));
    rig.drag("A Wind Intensity", vec2(500.0, 0.0));
    let level = rig.get("a.wind.intensity") / 100.0;
    assert!(level > 0.5 && rms(&rig.play(&[], RATE)) > 0.02);
    assert!(!writes(&rig, "Asleep") && writes(&rig, "The rumble is at 1"));
    rig.drag("A Wind Intensity", vec2(-600.0, 0.0));
    assert!(peak(&rig.play(&[], RATE)[RATE * 3 / 4..]) == 0.0 && writes(&rig, "Asleep"));
}
