//! Finding presets: the factory's, which are built in, and the user's, which are files.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use consort_formats::find::folded;
use consort_formats::read_file;
use include_dir::{Dir, include_dir};

use crate::catalog::nearest;
use crate::{Catalog, Loaded, Patch, PatchError, Remark};

/// The sound that Consort starts with.
pub const DEFAULT_PRESET: &str = "Grand Piano";

static FACTORY: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../../presets");

/// Why a preset couldn't be loaded.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum PresetError {
    #[error("there is no preset or file `{name}`; the nearest preset is `{nearest}`")]
    Unknown { name: String, nearest: String },
    #[error("can't read {}: {error}", path.display())]
    Unreadable { path: PathBuf, error: io::Error },
    #[error("{} is not UTF-8 text, as a preset is; if it is one, save it again as UTF-8", path.display())]
    NotText { path: PathBuf },
    #[error("{} is empty", path.display())]
    Empty { path: PathBuf },
    #[error("{} is not a patch: {error}", path.display())]
    Invalid { path: PathBuf, error: PatchError },
}

/// The presets that can be chosen by name. A preset's name is that of its file, less `.toml`.
pub struct Presets {
    catalog: Arc<Catalog>,
    /// Sorted. Those of the user's come first, so that they win over the factory's.
    paths: Vec<PresetSource>,
}

/// Where a preset lies.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PresetSource {
    /// In a file.
    User(PathBuf),
    /// Inside the program.
    Factory(&'static Path),
}

impl PresetSource {
    /// The name by which it is chosen.
    pub fn name(&self) -> &str {
        let path = match self {
            Self::User(path) => path,
            Self::Factory(path) => *path,
        };
        path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
    }
}

impl Presets {
    /// The factory presets alone.
    pub fn factory(catalog: Arc<Catalog>) -> Self {
        let mut paths: Vec<_> =
            FACTORY.files().map(|file| PresetSource::Factory(file.path())).collect();
        paths.sort();
        Self { catalog, paths }
    }

    /// Adds the `.toml` files in a folder, which need not exist.
    pub fn with_folder(mut self, folder: &Path) -> Self {
        let files = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let is_preset =
            |path: &PathBuf| path.extension().is_some_and(|e| e.eq_ignore_ascii_case("toml"));
        self.paths.extend(files.filter(is_preset).map(PresetSource::User));
        self.paths.sort();
        self
    }

    /// Where this system keeps the user's presets.
    pub fn user_folder() -> Option<PathBuf> {
        Some(directories::ProjectDirs::from("", "", "Consort")?.data_dir().join("presets"))
    }

    /// Every name: the user's, then the factory's.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.paths.iter().map(PresetSource::name)
    }

    /// Loads a preset by its name, in any letter case.
    pub fn load(&self, name: &str) -> Result<Loaded, PresetError> {
        let wanted = folded(name);
        match self.paths.iter().find(|source| folded(source.name()) == wanted) {
            Some(source) => self.load_from(source),
            None => Err(PresetError::Unknown {
                name: name.to_owned(),
                nearest: nearest(name, self.names()).unwrap_or_default().to_owned(),
            }),
        }
    }

    /// Where each of the [`names`](Self::names) lies.
    pub fn sources(&self) -> &[PresetSource] {
        &self.paths
    }

    /// Loads one of the [`sources`](Self::sources).
    pub fn load_from(&self, source: &PresetSource) -> Result<Loaded, PresetError> {
        match source {
            PresetSource::User(path) => self.load_file(path),
            PresetSource::Factory(path) => {
                let text = FACTORY.get_file(path).and_then(|file| file.contents_utf8());
                self.parse(path, text.unwrap_or_default())
            }
        }
    }

    /// Loads a preset file from anywhere.
    pub fn load_file(&self, path: &Path) -> Result<Loaded, PresetError> {
        let bytes = read_file(path)
            .map_err(|error| PresetError::Unreadable { path: path.to_owned(), error })?;
        if bytes.len() > Patch::MAX_BYTES {
            return Err(PresetError::Invalid {
                path: path.to_owned(),
                error: PatchError::TooLarge,
            });
        }
        let text =
            String::from_utf8(bytes).map_err(|_| PresetError::NotText { path: path.to_owned() })?;
        // The empty text is a patch, but an empty file is far more often a failed copy.
        if text.is_empty() {
            Err(PresetError::Empty { path: path.to_owned() })
        } else {
            let mut loaded = self.parse(path, &text)?;
            let Loaded { patch, remarks } = &mut loaded;
            patch.resolve_links(path.parent().unwrap_or(path));
            // A file that has only now been found may declare keys.
            for remark in std::mem::take(remarks) {
                remarks.extend(match remark {
                    Remark::UnknownKey { key, .. } if patch.knows(&key) => {
                        patch.take_up_foreign(&key)
                    }
                    remark => Some(remark),
                });
            }
            Ok(loaded)
        }
    }

    fn parse(&self, path: &Path, text: &str) -> Result<Loaded, PresetError> {
        let mut loaded = Patch::parse(Arc::clone(&self.catalog), text)
            .map_err(|error| PresetError::Invalid { path: path.to_owned(), error })?;
        if loaded.patch.name.is_empty() {
            loaded.patch.name = path.file_stem().unwrap_or_default().to_string_lossy().into();
        }
        Ok(loaded)
    }
}
