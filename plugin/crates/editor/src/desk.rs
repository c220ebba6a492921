//! All that the views share, and what happens between frames.

use std::path::{Path, PathBuf};

use consort_instruments::sampler::RAW_EXTENSIONS;
use consort_rack::core::notes::{Event, Message};
use consort_rack::core::{Attachment, FileLink, Storage};
use consort_rack::formats::has_extension;
use consort_rack::{AttachmentKey, LAYER_KEYS, LAYERS, Loaded, Patch, PresetSource};
use egui::Color32;

use crate::call::Call;
use crate::library::{Done, Library};
use crate::monitor::Monitor;
use crate::origin::Origin;
use crate::preferences::Remembered;
use crate::routing::Routing;
use crate::sound::Sound;
use crate::views::{FileChooser, Notice, RawForm, SaveForm, Severity};
use crate::widgets::entry::Entry;
use crate::{Change, Folders, Host, Reloader, relink, theme};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Page {
    Instrument,
    Matrix,
    Layers,
    Space,
    Effects,
    Master,
}

/// What a file is wanted for.
#[derive(Clone, Copy)]
pub enum Purpose {
    Preset,
    Attachment(usize),
    /// To show where the missing files of a linked attachment have gone.
    Relink(usize),
}

pub struct Desk {
    pub sound: Sound,
    pub monitor: Monitor,
    pub routing: Routing,
    pub library: Library,
    pub reloader: Reloader,
    pub preferences: Remembered,
    pub origin: Origin,
    pub call: Call,
    pub layer: usize,
    pub page: Page,
    pub is_browsing: bool,
    /// The colour of the controls that are being drawn.
    pub accent: Color32,
    /// The parameter that waits for a MIDI controller.
    learning: Option<usize>,
    pub entry: Option<Entry>,
    pub notice: Option<Notice>,
    pub save_form: Option<SaveForm>,
    pub raw_form: Option<RawForm>,
    pub chooser: FileChooser,
    /// Whether a view has asked, in this frame, for a picture that is still being made.
    pub awaits_a_picture: bool,
    settings_folder: PathBuf,
}

impl Desk {
    pub fn new(host: Box<dyn Host>, reloader: Reloader, folders: &Folders) -> Self {
        let sound = Sound::new(host);
        Self {
            monitor: Monitor::default(),
            routing: Routing::default(),
            library: Library::new(sound.catalog(), folders.presets.clone()),
            reloader,
            preferences: Remembered::new(folders),
            origin: Origin::unknown(sound.patch()),
            call: Call::default(),
            layer: 0,
            page: Page::Instrument,
            is_browsing: false,
            accent: theme::RACK,
            learning: None,
            entry: None,
            notice: None,
            save_form: None,
            raw_form: None,
            awaits_a_picture: false,
            settings_folder: folders.settings.clone(),
            chooser: FileChooser::default(),
            sound,
        }
    }

    /// Takes in all that has happened since the last frame.
    pub fn catch_up(&mut self) {
        self.awaits_a_picture = false;
        if self.reloader.has_reloaded() {
            // Each step would bring back the script that it was made with.
            self.sound.forget_steps();
        }
        // Undo, too, can bring back another sound.
        if self.sound.refresh() || !self.origin.is_of(self.sound.patch()) {
            (self.origin, self.library.cursor) = (Origin::unknown(self.sound.patch()), None);
        }
        if self.sound.remote(|remote| self.monitor.follow(remote)).is_none() {
            self.monitor = Monitor::default();
        }
        while let Some(done) = self.library.listing.poll().or_else(|| self.library.errands.poll()) {
            self.take(done);
        }
        if let Some(Err(why)) = self.preferences.errands.poll() {
            self.tell(Severity::Error, why);
        }
        if let Some(index) = self.learning
            && let Some(number) = self.sound.remote(|remote| remote.listen()).flatten()
        {
            self.assign_controller(index, Some(number));
            self.learn(None);
        }
        self.call.follow(&self.sound);
        self.routing = Routing::of(&self.sound, &self.monitor, self.layer);
    }

    fn take(&mut self, done: Done) {
        match done {
            Done::Listed(entries) => self.library.entries = entries,
            Done::Loaded(source, Loaded { patch, remarks }) => {
                let remarks: Vec<_> =
                    remarks.iter().map(|remark| format!("In {}, {remark}.", patch.name)).collect();
                self.notice = (!remarks.is_empty())
                    .then(|| Notice::new(Severity::Warning, remarks.join("\n")));
                self.take_up(patch, Some(source));
            }
            Done::Attached(index, other) => {
                let mut outcome = Ok(());
                self.sound.edit(|patch| {
                    let path = |patch: &Patch| FileLink::parse(patch.attachment_text(index)).path;
                    let is_another = path(patch) != path(&other);
                    outcome = patch.adopt(index, &other);
                    forget_the_last_file(patch, index, is_another);
                });
                // The copy that plays may be the same, but its file is now followed.
                self.sound.patch().attached(index).0.note_chosen();
                self.notice =
                    outcome.err().map(|why| Notice::new(Severity::Error, why.to_string()));
            }
            Done::Saved(path, saved) => {
                self.sound.edit(|patch| {
                    patch.name.clone_from(&saved.name);
                    patch.category.clone_from(&saved.category);
                    patch.description.clone_from(&saved.description);
                });
                self.tell(Severity::Info, format!("Saved as {}", path.display()));
                self.origin.note_saved(PresetSource::User(path), saved);
                (self.library.cursor, self.save_form) = (self.origin.source.clone(), None);
                self.library.rescan();
            }
            Done::NameTaken => self.save_form.iter_mut().for_each(SaveForm::ask_to_replace),
            Done::Failed(why) => match &mut self.save_form {
                Some(form) => form.refuse(why),
                None => self.tell(Severity::Error, why),
            },
        }
    }

    fn take_up(&mut self, mut preset: Patch, source: Option<PresetSource>) {
        if !self.call.carry_over(&mut preset, self.sound.patch()) {
            self.tell(
                Severity::Warning,
                "This preset uses all four layers, so you have left the room.".to_owned(),
            );
        }
        let patch = self.origin.load(source, preset, self.sound.patch());
        self.sound.replace(patch, Change::Load);
        if self.sound.kind(self.layer).is_none() {
            self.layer =
                (0..LAYER_KEYS.len()).find(|&at| self.sound.kind(at).is_some()).unwrap_or(0);
        }
    }

    pub fn is_busy(&self) -> bool {
        self.library.errands.is_busy()
            || self.library.listing.is_busy()
            || self.preferences.errands.is_busy()
            || self.chooser.is_busy()
            || self.call.is_dialling()
            || self.awaits_a_picture
            || (0..LAYERS).any(|layer| self.sound.patch().readiness(layer).is_loading())
    }

    pub fn tell(&mut self, severity: Severity, text: String) {
        self.notice = Some(Notice::new(severity, text));
    }

    pub fn play(&self, message: Message) {
        self.sound.remote(|remote| remote.send(Event { frame: 0, message }));
    }

    pub fn restart(&self, layer: usize) {
        // The remote isn't held while the processor is built.
        self.sound.remote(|remote| remote.layers().clone()).inspect(|layers| layers.restart(layer));
    }

    /// Changes to the empty patch.
    pub fn start_afresh(&mut self) {
        self.library.cursor = None;
        self.take_up(Patch::new(self.sound.catalog()), None);
    }

    /// What the sound is called in the browser, which goes by its file's name.
    pub fn preset_name(&self) -> &str {
        self.origin.source.as_ref().map_or(&self.sound.patch().name, PresetSource::name)
    }

    pub fn choose_file(&mut self, purpose: Purpose) {
        let catalog = self.sound.catalog();
        match purpose {
            Purpose::Preset => self.chooser.open(
                purpose,
                "Open a preset".into(),
                (&["toml"], false),
                self.library.folder.clone(),
            ),
            Purpose::Attachment(index) | Purpose::Relink(index) => {
                let attachment = &catalog.attachments()[index];
                let Attachment { file, extensions, .. } = attachment.declared;
                let folder = self.preferences.now.folder.as_deref().unwrap_or("~");
                let title = match purpose {
                    Purpose::Relink(_) => relink::title(self.sound.patch().attached(index)),
                    _ => format!("Open {file}"),
                };
                self.chooser.open(
                    purpose,
                    title,
                    (extensions, takes_folders(attachment)),
                    folder.into(),
                );
            }
        }
    }

    pub fn step_preset(&mut self, forwards: bool) {
        self.library.step(forwards, &self.sound.patch().name, &self.preferences.now.favourites);
    }

    pub fn is_favourite(&self, name: &str) -> bool {
        self.preferences.now.favourites.contains(name)
    }

    pub fn toggle_favourite(&mut self, name: String) {
        let was_one = self.is_favourite(&name);
        self.preferences.change(move |preferences| {
            let favourites = &mut preferences.favourites;
            let _ =
                if was_one { favourites.remove(&name) } else { favourites.insert(name.clone()) };
        });
    }

    pub fn set_zoom(&mut self, zoom: u16) {
        self.preferences.change(move |preferences| preferences.zoom = zoom);
    }

    pub fn learning(&self) -> Option<usize> {
        self.learning
    }

    pub fn learn(&mut self, index: Option<usize>) {
        self.learning = index;
        self.sound.remote(|remote| remote.stop_listening());
    }

    pub fn controller_of(&self, index: usize) -> Option<u8> {
        let mut learned = self.sound.patch().controllers.iter();
        learned.find_map(|(number, target)| (target == index).then_some(number))
    }

    pub fn assign_controller(&mut self, index: usize, number: Option<u8>) {
        let older = self.controller_of(index);
        self.sound.edit(|patch| {
            older.inspect(|older| patch.controllers.assign(*older, None));
            number.inspect(|number| patch.controllers.assign(*number, Some(index)));
        });
    }

    pub fn open_for(&mut self, purpose: Purpose, path: PathBuf) {
        match purpose {
            Purpose::Preset => self.library.load(PresetSource::User(path)),
            Purpose::Attachment(index) if has_extension(&path, &RAW_EXTENSIONS) => {
                self.raw_form = Some(RawForm::new(index, path))
            }
            Purpose::Attachment(index) => self.library.embed(index, path),
            Purpose::Relink(index) => {
                let (file, folder) =
                    (self.sound.patch().attached(index).clone(), self.settings_folder.clone());
                self.preferences.errands.run(move || relink::mend(&file, &path, &folder));
            }
        }
    }

    /// Opens a file as a preset, or else gives it to what takes it in the chosen layer or the master.
    /// Failing that, the layer changes to an instrument that does.
    pub fn open(&mut self, path: &Path) {
        let (catalog, layer) = (self.sound.catalog(), LAYER_KEYS[self.layer]);
        let instrument = self.sound.kind(self.layer).map(|kind| format!("{layer}.{}.", kind.key));
        let taker = |owner: &str, must_link: bool| {
            catalog.attachments().iter().position(|attachment| {
                let Attachment { storage, extensions, .. } = attachment.declared;
                let fits =
                    has_extension(path, extensions) || (takes_folders(attachment) && path.is_dir());
                attachment.key.starts_with(owner)
                    && fits
                    && !(must_link && matches!(storage, Storage::Embedded(_)))
            })
        };
        let present = instrument
            .as_deref()
            .into_iter()
            .chain(["master."])
            .find_map(|owner| taker(owner, false));
        let preset = has_extension(path, &["toml"]).then_some(Purpose::Preset);
        match preset
            .or(present.or_else(|| taker(&format!("{layer}."), true)).map(Purpose::Attachment))
        {
            Some(purpose) => self.open_for(purpose, path.to_owned()),
            None => {
                let why = "it is no preset, tuning, instrument, script or audio file";
                self.tell(Severity::Error, format!("Can't load {}: {why}", path.display()));
            }
        }
    }
}

/// Only the sampler makes anything of one.
fn takes_folders(attachment: &AttachmentKey) -> bool {
    attachment.key.ends_with(".sampler.file")
}

/// Returns the controls that only make sense for one linked file to their defaults.
fn forget_the_last_file(patch: &mut Patch, index: usize, is_another: bool) {
    const KEYS: [&str; 6] = ["bank", "program", "root", "start", "loop", "knob"];
    let catalog = patch.catalog().clone();
    if is_another && matches!(catalog.attachments()[index].declared.storage, Storage::Copied(_)) {
        for slot in patch.slots_of(index) {
            patch.set_value(slot, patch.held_for(slot, patch.params()[slot].default.into()).into());
        }
    }
    let Some(prefix) = catalog.attachments()[index].key.strip_suffix("file") else { return };
    for (index, param) in catalog.params().iter().enumerate() {
        if param
            .key
            .strip_prefix(prefix)
            .is_some_and(|key| KEYS.iter().any(|own| key.starts_with(own)))
        {
            patch.set_value(index, param.default.into());
        }
    }
}
