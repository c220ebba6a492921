//! The real views, driven through egui_kittest, and the sound that comes of it.

mod controls;
mod files;
mod fragile;
mod game;
mod layers;
mod link;
mod playing;
mod presets;
mod relay;
mod rig;
mod routing;
mod sampler;
mod script;
mod space;
mod strings;
mod window;

use consort_editor::Host;
use consort_measure::{Spectrum, first_difference, peak};
use consort_rack::Patch;
use consort_rack::core::notes::Message;

use crate::rig::{RATE, Rig, offline_rack, preset, render};

fn index(key: &str) -> usize {
    consort_script::catalog().index_of(key).unwrap()
}

/// "Init Saw" with `key=value` settings, parted by spaces.
fn saw(settings: &str) -> Patch {
    let mut patch = preset("Init Saw");
    for (key, value) in settings.split_whitespace().map(|pair| pair.split_once('=').unwrap()) {
        assert_eq!(patch.set(key, value), Ok(None));
    }
    patch
}

impl Rig {
    fn patch(&self) -> Patch {
        self.host.clone().patch()
    }

    fn get(&self, key: &str) -> f32 {
        self.patch().get(key).unwrap()
    }

    /// Half a second of A3, from a reset.
    fn note(&mut self) -> Vec<f32> {
        self.rack.reset();
        let samples = self.play(&[Message::note_on(0, 57, 0.8)], RATE / 2);
        self.rack.reset();
        samples
    }

    /// Of the second half of [`note`](Self::note).
    fn spectrum(&mut self) -> Spectrum {
        Spectrum::new(&self.note()[RATE / 4..], RATE as f64)
    }

    /// Holds the sound to that of a new rack, as the command line would make of the patch.
    #[track_caller]
    fn assert_sounds_like(&mut self, patch: &Patch) {
        let expected = render(&mut offline_rack(patch), &[Message::note_on(0, 57, 0.8)], RATE / 2);
        assert!(peak(&expected) > 0.0, "{}", patch.name);
        assert_eq!(first_difference(&self.note(), &expected), None, "{}", patch.name);
    }

    /// Whether any text that is drawn holds this, as a picture's notes are.
    fn draws(&self, text: &str) -> bool {
        let holds =
            |shape: &_| matches!(shape, egui::Shape::Text(it) if it.galley.text().contains(text));
        self.window.output().shapes.iter().any(|clipped| holds(&clipped.shape))
    }

    /// Whether any text in the window holds this.
    fn says(&self, text: &str) -> bool {
        use egui_kittest::kittest::Queryable;
        self.window.query_all_by_label_contains(text).next().is_some()
    }
}
