//! The Link layer's page, with a relay on loopback.

use std::fs;

use crate::relay::Meeting;
use crate::*;

#[test]
fn a_room_is_joined_heard_kept_across_presets_and_left_and_its_passphrase_is_saved_nowhere() {
    let (mut meeting, mut rig) = (Meeting::new(), Rig::new(saw("")));
    rig.click("Layer B");
    rig.click("Add Link");
    assert!(rig.says("Nothing connects until you join"));
    rig.click("Join");
    assert!(rig.says("A room's name has 1 to 128 bytes"));

    meeting.join(&mut rig);
    let hears_the_guest = |rig: &mut Rig, meeting: &mut Meeting| {
        let heard = meeting.play(rig, 0.4);
        Spectrum::new(&heard[RATE / 5..], RATE as f64).band(900.0, 1100.0) > 0.1
    };
    assert!((0..20).any(|_| hears_the_guest(&mut rig, &mut meeting)));
    rig.settle();
    assert!(rig.says("Linked") && rig.says("On air") && rig.says(" ms"));

    rig.click("Next preset");
    assert_ne!(rig.patch().name, "Init Saw");
    assert!((0..20).any(|_| hears_the_guest(&mut rig, &mut meeting)));
    let settings = fs::read_to_string(rig.path("settings/editor.toml")).unwrap();
    let patch = rig.patch().to_string();
    assert!(settings.contains(Meeting::ROOM) && !patch.contains(Meeting::ROOM));
    assert!(!(settings + &patch).contains(Meeting::PASSPHRASE));

    rig.click("Layer D");
    rig.click("Leave");
    meeting.play(&mut rig, 0.5);
    assert!(!hears_the_guest(&mut rig, &mut meeting) && !rig.says("On air"));
}
