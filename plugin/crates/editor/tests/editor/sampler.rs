//! The sampler's page.

use std::fs;

use consort_measure::cents;
use consort_measure::fixtures::{SoundFont, Wav, Zone, sine};
use egui::{Key, Modifiers, vec2};

use crate::*;

impl Rig {
    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> std::path::PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// In the file chooser.
    fn go_to(&mut self, folder: &str) {
        self.click("Path");
        self.type_over(&self.path(folder).display().to_string());
        self.key(Modifiers::NONE, Key::Enter);
    }

    #[track_caller]
    fn assert_hz(&mut self, hz: f64) {
        self.await_files();
        let found = self.spectrum().strongest_hz();
        assert!(cents(found, hz).abs() < 1.0, "{found} Hz");
    }
}

/// At its own pitch on the key that the rig plays.
fn tone(hz: f64) -> Vec<u8> {
    Wav::mono(sine(hz, 44_100, 44_100), 44_100).looped(57).bytes()
}

#[test]
fn a_dropped_soundfont_plays_and_its_chosen_program_is_saved() {
    let mut rig = Rig::new(saw(""));
    let zone = |sample| vec![Zone { generators: vec![(58, 57), (53, sample)], ..Zone::default() }];
    let font = SoundFont {
        samples: [440.0, 660.0].map(|hz| sine(hz, 44_100, 44_100)).into(),
        presets: vec![(0, 0, zone(0)), (8, 5, zone(1))],
        is_deep: false,
    };
    rig.open(&rig.write("Two.sf2", font.bytes()));
    rig.assert_hz(440.0);
    rig.click("8:5 Preset 1");
    rig.assert_hz(660.0);
    rig.assert_sounds_like(
        &Patch::parse(consort_script::catalog(), &rig.patch().to_string()).unwrap().patch,
    );
    rig.click("Undo");
    rig.assert_hz(440.0);
}

#[test]
fn the_markers_of_the_waveform_move_the_start_and_the_loop() {
    let mut rig = Rig::new(saw("a.processor=sampler"));
    rig.open(&rig.write("Tone.wav", tone(440.0)));
    rig.click("A Sampler Loop");
    rig.click("Forward");
    rig.drag("Loop end marker", vec2(-100.0, 0.0));
    rig.drag("Start marker", vec2(60.0, 0.0));
    assert!((2.0..30.0).contains(&rig.get("a.sampler.start")));
    assert!((50.0..95.0).contains(&rig.get("a.sampler.loop_end")));
    rig.assert_hz(440.0);
}

#[test]
fn a_labelled_controller_is_a_knob() {
    let mut rig = Rig::new(saw(""));
    rig.write("Tone.wav", tone(440.0));
    let sfz = "<control> label_cc20=Lift <region> sample=Tone.wav key=57 pitch_oncc20=1200";
    rig.open(&rig.write("Tone.sfz", sfz));
    rig.assert_hz(440.0);
    assert!(rig.says("Lift"));
    rig.drag("A Sampler Knob 1", vec2(0.0, -400.0));
    rig.assert_hz(880.0);
}

#[test]
fn missing_samples_are_listed_and_one_relink_mends_them() {
    let mut rig = Rig::new(saw(""));
    rig.write("elsewhere/low.wav", tone(220.0));
    rig.write("elsewhere/high.wav", tone(660.0));
    let sfz = "<region> sample=old/low.wav key=40\n<region> sample=old/high.wav key=57";
    rig.open(&rig.write("library/Tone.sfz", sfz));
    assert!(rig.says("Tone.sfz, line 2") && rig.says("high.wav"));
    rig.click("Relink");
    rig.go_to("elsewhere");
    rig.click("low.wav");
    rig.assert_hz(660.0);
    assert!(!rig.says("line 2"));
}

#[test]
fn a_folder_and_headerless_pcm_are_opened_in_the_window() {
    let mut rig = Rig::new(saw("a.processor=sampler"));
    for key in 36..60 {
        rig.write(&format!("kit/{key}.wav"), tone(10.0 * f64::from(key)));
    }
    rig.click("Open an instrument");
    rig.go_to("kit");
    rig.click("Use this folder as a kit");
    rig.assert_hz(570.0);

    let floats: Vec<u8> =
        sine(880.0, 22_050, 22_050).into_iter().flat_map(f32::to_be_bytes).collect();
    rig.open(&rig.write("dump.raw", floats));
    rig.click("Type, rate and channels");
    rig.type_over("f32be, 22050, 1");
    rig.click("Load");
    rig.assert_hz(740.0);
}
