//! The small files in which things are remembered from one day to the next.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use consort_rack::Presets;
use consort_rack::formats::read_file;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Where the user's files lie.
#[derive(Clone, Debug)]
pub struct Folders {
    /// For what is remembered.
    pub settings: PathBuf,
    /// For presets.
    pub presets: PathBuf,
}

impl Folders {
    /// Where this system keeps them. A user with no home gets the temporary folder.
    pub fn of_user() -> Self {
        let folders = directories::ProjectDirs::from("", "", "Consort");
        match folders.zip(Presets::user_folder()) {
            Some((folders, presets)) => Self { settings: folders.config_dir().into(), presets },
            None => Self::under(&std::env::temp_dir().join("consort")),
        }
    }

    /// Both inside one folder.
    pub fn under(folder: &Path) -> Self {
        Self { settings: folder.join("settings"), presets: folder.join("presets") }
    }
}

/// Reads a file that need not exist. One that `parse` refuses is moved aside, so that the next
/// write loses nothing, and the error says where to.
pub fn recall<T>(
    path: &Path,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<Option<T>, String> {
    let bytes = match read_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read.map_err(|error| format!("Can't read {}: {error}", path.display()))?,
    };
    let text = str::from_utf8(&bytes).map_err(|_| "it is not UTF-8 text".to_owned());
    text.and_then(parse).map(Some).map_err(|why| {
        let aside = path.with_extension("damaged");
        let kept = if fs::rename(path, &aside).is_ok() { &aside } else { path };
        format!("Can't use {}, which is kept as {}: {why}", path.display(), kept.display())
    })
}

/// As [`recall`], for settings in TOML.
pub fn read<T: DeserializeOwned + Default>(path: &Path) -> Result<T, String> {
    let parse = |text: &str| toml::from_str(text).map_err(|why| why.to_string().trim_end().into());
    Ok(recall(path, parse)?.unwrap_or_default())
}

/// Writes settings as TOML.
pub fn write(path: &Path, settings: &impl Serialize) -> Result<(), String> {
    write_text(path, &toml::to_string(settings).map_err(|why| why.to_string())?)
}

/// Writes a file, and its folder. An older file is replaced only by a whole new one.
pub fn write_text(path: &Path, text: &str) -> Result<(), String> {
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        // Through a link, it is the file behind it that is replaced.
        let mut file = AtomicWriteFile::open(path.canonicalize().as_deref().unwrap_or(path))?;
        file.write_all(text.as_bytes())?;
        file.commit()
    };
    write().map_err(|error| format!("Can't write {}: {error}", path.display()))
}
