//! The keyboard, the meters and the panic button.

use consort_measure::{cents, key_hz};
use egui::{Event, Key, Modifiers, vec2};
use egui_kittest::kittest::NodeT;

use crate::*;

/// The key that sounds, if any does.
fn sounding(rig: &mut Rig) -> Option<i32> {
    rig.settle();
    let samples = &rig.play(&[], RATE / 2)[RATE / 4..];
    let key = || cents(Spectrum::new(samples, RATE as f64).strongest_hz(), key_hz(0)) / 100.0;
    (peak(samples) > 0.0).then(|| key().round() as i32)
}

#[test]
fn the_mouse_plays_the_key_under_it_and_slides_to_the_next() {
    let mut rig = Rig::new(saw("a.transpose=36"));
    let keys = rig.node("Keyboard").rect();
    let low_c = keys.left_bottom() + vec2(5.0, -5.0);
    rig.press(low_c, true);
    let first = sounding(&mut rig).unwrap();
    assert!(first % 12 == 0 && rig.says("Voices: 1"), "{first}");
    rig.window.hover_at(keys.left_top() + vec2(15.0, 5.0));
    assert_eq!(sounding(&mut rig), Some(first + 1));
    rig.press(low_c, false);
    assert_eq!(sounding(&mut rig), None);
    assert!(rig.says("Voices: 0") && rig.says("Asleep"));
}

#[test]
fn the_computers_keys_play_and_leave_nothing_stuck() {
    let mut rig = Rig::new(saw(""));
    rig.window.key_down(Key::H);
    assert_eq!(sounding(&mut rig), Some(69));
    rig.key(Modifiers::NONE, Key::Z);
    rig.window.key_up(Key::H);
    assert_eq!(sounding(&mut rig), None);

    let endings: [fn(&mut Rig); 4] = [
        |rig| rig.window.event(Event::Text("H".into())),
        |rig| rig.window.event(Event::WindowFocused(false)),
        |rig| rig.window.state_mut().close(),
        |rig| rig.key(Modifiers::COMMAND, Key::F),
    ];
    for end in endings {
        rig.window.key_up(Key::H);
        rig.window.key_down(Key::H);
        assert_eq!(sounding(&mut rig), Some(57));
        end(&mut rig);
        assert_eq!(sounding(&mut rig), None);
    }
    // The search field has the keys now.
    rig.window.key_down(Key::A);
    assert_eq!(sounding(&mut rig), None);
}

#[test]
fn panic_ends_pedalled_notes_and_the_reverb_and_the_clip_light_waits_for_a_click() {
    let mut rig = Rig::new(saw("a.level=24 a.reverb=100 reverb.decay=20"));
    let is_lit = |rig: &Rig| rig.node("Clip light").accesskit_node().toggled() == Some(true.into());
    let pedal = Message::Control { channel: 0, number: 64, value: 127 };
    assert!(!is_lit(&rig));
    rig.play(&[pedal, Message::note_on(0, 57, 1.0), Message::note_off(0, 57)], RATE / 2);
    rig.click("Panic");
    (0..12).for_each(|_| _ = rig.play(&[], 128));
    assert_eq!(peak(&rig.play(&[], RATE)), 0.0);
    assert!(is_lit(&rig));
    rig.click("Clip light");
    assert!(!is_lit(&rig));
}
