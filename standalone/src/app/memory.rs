//! What the app remembers: the audio device, and the patch as it stood.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use consort_editor::{Errands, Folders, store};
use consort_rack::{DEFAULT_PRESET, Patch, Presets};

use super::audio::Choice;

/// The most that a crash can lose.
const WRITING_PAUSE: Duration = Duration::from_millis(500);

pub struct Memory {
    choice_file: PathBuf,
    patch_file: PathBuf,
    written: Patch,
    written_at: Instant,
    errands: Errands<Result<(), String>>,
    /// What couldn't be read or written, for the user to be told.
    complaints: Vec<String>,
    last_failure: Option<String>,
}

impl Memory {
    pub fn recall(folders: &Folders) -> (Self, Choice, Patch) {
        let [choice_file, patch_file] =
            ["audio.toml", "last-patch.toml"].map(|name| folders.settings.join(name));
        let (choice, catalog) = (store::read(&choice_file), consort_script::catalog());
        let parse = |text: &str| Patch::parse(catalog.clone(), text).map_err(|why| why.to_string());
        let last = store::recall(&patch_file, parse);
        let complaints =
            [choice.as_ref().err(), last.as_ref().err()].into_iter().flatten().cloned().collect();
        let first = || {
            Presets::factory(catalog).load(DEFAULT_PRESET).expect("the default preset is built in")
        };
        let patch = last.ok().flatten().unwrap_or_else(first).patch;
        let (written, written_at, errands) = (patch.clone(), Instant::now(), Errands::default());
        let memory = Self {
            choice_file,
            patch_file,
            written,
            written_at,
            errands,
            complaints,
            last_failure: None,
        };
        (memory, choice.unwrap_or_default(), patch)
    }

    pub fn keep_choice(&mut self, choice: Choice) {
        let path = self.choice_file.clone();
        self.errands.run(move || store::write(&path, &choice));
    }

    /// Writes the patch if it has changed, but not too often. Returns when to call again, if at all.
    pub fn keep_patch(&mut self, patch: &Patch) -> Option<Duration> {
        if !self.errands.is_busy() && self.written_at.elapsed() >= WRITING_PAUSE {
            self.write_patch(patch, false);
        }
        (self.written != *patch || self.errands.is_busy()).then_some(WRITING_PAUSE / 2)
    }

    /// Writes the patch at once, if it has changed or a write has failed.
    pub fn close(&mut self, patch: &Patch) {
        self.write_patch(patch, self.last_failure.is_some());
    }

    fn write_patch(&mut self, patch: &Patch, is_needed: bool) {
        if is_needed || self.written != *patch {
            (self.written, self.written_at) = (patch.clone(), Instant::now());
            let (path, patch) = (self.patch_file.clone(), patch.clone());
            self.errands.run(move || store::write_text(&path, &patch.to_string()));
        }
    }

    pub fn take_complaints(&mut self) -> Option<String> {
        while let Some(outcome) = self.errands.poll() {
            // A full disk is reported once, and not at each turn of a knob.
            let failure = outcome.err();
            self.complaints.extend(failure.clone().filter(|_| failure != self.last_failure));
            self.last_failure = failure;
        }
        (!self.complaints.is_empty()).then(|| std::mem::take(&mut self.complaints).join("\n"))
    }
}
