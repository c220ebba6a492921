//! The presets as the browser lists them, and the reading and writing of files for the patch.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use consort_rack::core::Readiness;
use consort_rack::{Catalog, Loaded, Patch, PresetSource, Presets};

use crate::words;
use crate::{Errands, store};

/// With the extension, this fits every file system even where each letter takes four bytes.
pub const MAX_NAME_CHARS: usize = 60;
/// For this long, the last sound plays on while a file loads.
const LOADING_PATIENCE: Duration = Duration::from_millis(500);
pub const NO_CATEGORY: &str = "Other";

#[derive(Clone)]
pub struct Entry {
    pub source: PresetSource,
    pub category: String,
    pub description: String,
    /// All that a search looks at, in lower case.
    words: String,
}

impl Entry {
    pub fn is_users(&self) -> bool {
        matches!(self.source, PresetSource::User(_))
    }
}

/// Which presets are listed.
#[derive(Clone, Default, PartialEq)]
pub enum Shelf {
    #[default]
    All,
    Favourites,
    Users,
    Category(String),
}

impl Shelf {
    pub fn holds(&self, entry: &Entry, favourites: &BTreeSet<String>) -> bool {
        match self {
            Self::All => true,
            Self::Favourites => favourites.contains(entry.source.name()),
            Self::Users => entry.is_users(),
            Self::Category(category) => entry.category == *category,
        }
    }
}

/// The outcome of an errand.
pub enum Done {
    Listed(Vec<Entry>),
    Loaded(PresetSource, Loaded),
    /// A patch whose attachment with this index has been chosen.
    Attached(usize, Patch),
    Saved(PathBuf, Patch),
    NameTaken,
    Failed(String),
}

pub struct Library {
    catalog: Arc<Catalog>,
    pub folder: PathBuf,
    /// By category and name.
    pub entries: Vec<Entry>,
    pub shelf: Shelf,
    pub search: String,
    /// The preset that was last asked for. Stepping goes on from it, also past one that fails.
    pub cursor: Option<PresetSource>,
    pub errands: Errands<Done>,
    /// Apart from the others, so that a long list keeps nothing waiting.
    pub listing: Errands<Done>,
}

impl Library {
    pub fn new(catalog: Arc<Catalog>, folder: PathBuf) -> Self {
        Self {
            catalog,
            folder,
            entries: Vec::new(),
            shelf: Shelf::All,
            search: String::new(),
            cursor: None,
            errands: Errands::default(),
            listing: Errands::default(),
        }
    }

    pub fn rescan(&mut self) {
        let (catalog, folder) = (Arc::clone(&self.catalog), self.folder.clone());
        self.listing.run(move || {
            let presets = Presets::factory(catalog).with_folder(&folder);
            let describe = |source: &PresetSource| {
                // One that can't be read is listed, and says why when it is chosen.
                let (category, description) = match presets.load_from(source) {
                    Ok(Loaded { patch, .. }) => (patch.category, patch.description),
                    Err(_) => (String::new(), "This file can't be read.".to_owned()),
                };
                let category = if category.is_empty() { NO_CATEGORY.to_owned() } else { category };
                let words = format!("{} {category} {description}", source.name()).to_lowercase();
                Entry { source: source.clone(), category, description, words }
            };
            let mut entries: Vec<_> = presets.sources().iter().map(describe).collect();
            entries.sort_by_cached_key(|entry| {
                (entry.category.to_lowercase(), entry.source.name().to_lowercase())
            });
            // One shelf holds a category however it is spelt.
            for at in 1..entries.len() {
                if same_name(&entries[at].category, &entries[at - 1].category) {
                    entries[at].category = entries[at - 1].category.clone();
                }
            }
            Done::Listed(entries)
        });
    }

    /// Those on the shelf that have every word of the search.
    pub fn listed(&self, favourites: &BTreeSet<String>) -> Vec<&Entry> {
        let search = self.search.to_lowercase();
        let is_listed = |entry: &&Entry| {
            self.shelf.holds(entry, favourites)
                && search.split_whitespace().all(|word| entry.words.contains(word))
        };
        self.entries.iter().filter(is_listed).collect()
    }

    /// Where among `entries` the preset stands that was last asked for, or else one of this name.
    pub fn place_among(&self, entries: &[&Entry], name: &str) -> Option<usize> {
        entries.iter().position(|entry| match &self.cursor {
            Some(cursor) => entry.source == *cursor,
            None => entry.source.name() == name,
        })
    }

    /// Loads the next or the previous of the listed presets, or of all if none is listed.
    pub fn step(&mut self, forwards: bool, name: &str, favourites: &BTreeSet<String>) {
        let mut entries = self.listed(favourites);
        if entries.is_empty() {
            entries = self.entries.iter().collect();
        }
        let next = match (self.place_among(&entries, name), forwards) {
            (Some(place), true) => entries.get(place + 1).or(entries.first()),
            (Some(place @ 1..), false) => entries.get(place - 1),
            (None, true) => entries.first(),
            (_, false) => entries.last(),
        };
        if let Some(source) = next.map(|entry| entry.source.clone()) {
            self.load(source);
        }
    }

    pub fn load(&mut self, source: PresetSource) {
        self.cursor = Some(source.clone());
        let presets = Presets::factory(Arc::clone(&self.catalog));
        self.errands.run(move || match presets.load_from(&source) {
            Ok(loaded) => match loaded.remarks.iter().find(|remark| remark.changes_the_sound()) {
                Some(remark) => Done::Failed(format!("Can't load {}: {remark}", source.name())),
                None => {
                    loaded.patch.prepare();
                    Done::Loaded(source, loaded)
                }
            },
            Err(error) => Done::Failed(format!("Can't load {}: {error}", source.name())),
        });
    }

    /// Chooses an attachment by one of its names.
    pub fn choose(&mut self, index: usize, name: &'static str) {
        self.attach(index, name.to_owned(), move |patch| Ok(patch.choose(index, name)?));
    }

    pub fn embed(&mut self, index: usize, path: PathBuf) {
        let name = path.display().to_string();
        self.attach(index, name, move |patch| Ok(patch.choose_file(index, &path)?));
    }

    fn attach(
        &mut self,
        index: usize,
        name: String,
        choose: impl FnOnce(&mut Patch) -> Result<(), Box<dyn std::error::Error>> + Send + 'static,
    ) {
        let mut patch = Patch::new(Arc::clone(&self.catalog));
        self.errands.run(move || match choose(&mut patch) {
            Ok(()) => {
                // A large file goes on loading once it is known to be an instrument.
                while !patch.load_files(LOADING_PATIENCE)
                    && patch.attached(index).0.readiness() == Readiness::Opening
                {}
                match patch.attached(index).0.readiness() {
                    Readiness::Failed(why) => Done::Failed(words::sentence(&why)),
                    _ => Done::Attached(index, patch),
                }
            }
            Err(why) => Done::Failed(format!("Can't load {name}: {why}")),
        });
    }

    /// Saves a patch under its own name, which has passed [`check_name`].
    pub fn save(&mut self, patch: Patch, may_replace: bool) {
        let (catalog, folder) = (Arc::clone(&self.catalog), self.folder.clone());
        self.errands.run(move || {
            // Presets are chosen by name in any letter case.
            let presets = Presets::factory(catalog).with_folder(&folder);
            let older = presets.sources().iter().find_map(|source| match source {
                PresetSource::User(path) if same_name(source.name(), &patch.name) => Some(path),
                _ => None,
            });
            let path = match older {
                Some(_) if !may_replace => return Done::NameTaken,
                Some(path) => path.clone(),
                None => folder.join(format!("{}.toml", patch.name)),
            };
            match store::write_text(&path, &patch.text_for(&folder)) {
                Ok(()) => Done::Saved(path, patch),
                Err(why) => Done::Failed(why),
            }
        });
    }
}

fn same_name(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}

/// A preset's name is its file's, and that must do on every system that it may be taken to.
pub fn check_name(name: &str) -> Result<(), String> {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_lowercase();
    let is_a_device = matches!(stem.as_str(), "con" | "prn" | "aux" | "nul")
        || matches!(stem.split_at_checked(3), Some(("com" | "lpt", n)) if n.len() == 1 && n.parse::<u8>().is_ok());
    match name.chars().find(|&c| c.is_control() || r#"/\:*?"<>|"#.contains(c)) {
        Some(c) if c.is_control() => Err("A name can't hold a control character.".to_owned()),
        Some(c) => Err(format!("A name can't hold {c}")),
        None if name.is_empty() => Err("A preset needs a name.".to_owned()),
        None if name.starts_with('.') => Err("A name can't begin with a dot.".to_owned()),
        None if is_a_device => Err(format!("Windows keeps the name {name} for itself.")),
        None if name.chars().count() > MAX_NAME_CHARS => {
            Err(format!("A name has at most {MAX_NAME_CHARS} letters."))
        }
        None => Ok(()),
    }
}
