//! Browsing, saving and loading presets.

use std::fs;

use consort_editor::Preferences;
use consort_rack::Presets;
use egui::{Key, Modifiers, vec2};

use crate::*;

fn save_as(rig: &mut Rig, name: &str) {
    rig.key(Modifiers::COMMAND, Key::S);
    rig.type_over(name);
    rig.key(Modifiers::NONE, Key::Enter);
}

#[test]
fn stepping_reaches_every_preset_and_each_sounds_as_its_file_does() {
    let (mut rig, mut seen) = (Rig::new(saw("")), Vec::new());
    let presets = Presets::factory(consort_script::catalog());
    for _ in presets.names() {
        rig.click("Next preset");
        let name = rig.patch().name;
        assert_eq!(rig.patch(), preset(&name));
        rig.assert_sounds_like(&preset(&name));
        seen.push(name);
    }
    rig.click("Previous preset");
    assert_eq!(rig.patch().name, seen[seen.len() - 2]);
    seen.sort_by_key(|name| format!("{name}.toml"));
    assert_eq!(seen, presets.names().collect::<Vec<_>>());
}

#[test]
fn a_saved_preset_is_found_in_another_window_and_sounds_the_same() {
    let mut rig = Rig::new(preset("Tine Piano"));
    rig.drag("A Synth Cutoff", vec2(0.0, 50.0));
    assert!(rig.says("Tine Piano *"));
    save_as(&mut rig, " Dämmerung № 1.5 ");
    assert!(rig.says("Saved as") && !rig.says(" *"));
    let saved = rig.patch();
    assert_eq!(
        fs::read_to_string(rig.path("presets/Dämmerung № 1.5.toml")).unwrap(),
        saved.to_string()
    );

    let mut other = Rig::at_home(saw(""), rig.home.clone(), Preferences::size);
    other.key(Modifiers::COMMAND, Key::F);
    other.type_over("keys DÄMM");
    assert!(!other.says("Tine Piano"));
    other.click("Dämmerung № 1.5");
    other.assert_sounds_like(&saved);
    other.click("Undo");
    other.assert_sounds_like(&saw(""));
}

#[test]
fn a_name_that_is_taken_asks_first_and_one_that_is_a_path_is_refused() {
    let mut rig = Rig::new(saw(""));
    save_as(&mut rig, "Mine");
    let file = rig.path("presets/Mine.toml");
    let first = fs::read_to_string(&file).unwrap();
    rig.drag("A Synth Cutoff", vec2(0.0, 50.0));
    save_as(&mut rig, "MINE");
    assert!(
        rig.says("You have a preset of this name") && fs::read_to_string(&file).unwrap() == first
    );
    rig.click("Replace");
    assert_eq!(fs::read_to_string(&file).unwrap(), rig.patch().to_string());

    for (name, why) in
        [("../up", "can't hold /"), (" ", "needs a name"), (".hid", "a dot"), ("Com1.x", "Windows")]
    {
        save_as(&mut rig, name);
        assert!(rig.says(why), "{name}");
        rig.click("Close");
    }
    assert_eq!(rig.path("presets").read_dir().unwrap().count(), 1);
}

#[test]
fn a_save_that_fails_says_why_and_keeps_what_was_typed() {
    let mut rig = Rig::new(saw(""));
    fs::write(rig.path("presets"), "in the way").unwrap();
    save_as(&mut rig, "Mine");
    assert!(rig.says("Can't write") && rig.patch() == saw(""));
    fs::remove_file(rig.path("presets")).unwrap();
    rig.click("Save");
    assert!(rig.path("presets/Mine.toml").exists());
}

#[test]
fn favourites_of_two_windows_add_up_and_stepping_keeps_to_them() {
    let mut rig = Rig::new(preset("Koto"));
    let mut other = Rig::at_home(preset("Talker"), rig.home.clone(), Preferences::size);
    rig.click("Favourite");
    other.click("Favourite");

    let mut later = Rig::at_home(saw(""), rig.home.clone(), Preferences::size);
    later.click("Presets");
    later.click("Show Favourites");
    for name in ["Talker", "Koto", "Talker"] {
        later.click("Next preset");
        assert_eq!(later.patch().name, name);
    }
}

#[test]
fn the_players_own_settings_outlast_a_preset_and_a_presets_do_not() {
    let mut rig = Rig::new(saw(""));
    let files = [
        ("own.scl", "Fifths\n1\n3/2"),
        ("odd.toml", "master.mpe = true\nmidi.cc1 = 'a.pan'"),
        ("plain.toml", "a.level = -3"),
    ];
    let open = |rig: &mut Rig, (name, text): (&str, &str)| {
        let path = rig.path(name);
        fs::write(&path, text).unwrap();
        rig.window.state_mut().open(&path);
        rig.settle();
    };
    rig.click("Master Mute");
    files.into_iter().for_each(|file| open(&mut rig, file));
    assert_eq!(["master.mute", "master.mpe", "a.level"].map(|key| rig.get(key)), [1.0, 0.0, -3.0]);
    assert!(
        rig.patch().to_string().contains("Fifths") && rig.patch().controllers.target(1).is_none()
    );

    save_as(&mut rig, "Mine");
    let saved = fs::read_to_string(rig.path("presets/Mine.toml")).unwrap();
    assert!(saved.contains("Fifths") && !saved.contains("mute") && !rig.says(" *"));
}
