//! Copying the plugins to where hosts look for them.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use directories::BaseDirs;

/// Installs for this user alone, in the folders that the CLAP and VST3 specifications name.
pub fn plugins(bundled: &Path) -> Result<()> {
    let dirs = BaseDirs::new().context("there is no home folder")?;
    for (name, format) in [("Consort.clap", "CLAP"), ("Consort.vst3", "VST3")] {
        let folder = if cfg!(target_os = "macos") {
            dirs.home_dir().join("Library/Audio/Plug-Ins").join(format)
        } else if cfg!(windows) {
            dirs.data_local_dir().join("Programs/Common").join(format)
        } else {
            dirs.home_dir().join(format!(".{}", format.to_lowercase()))
        };
        replace(&bundled.join(name), &folder.join(name))?;
        eprintln!("Installed '{}'", folder.join(name).display());
    }
    Ok(())
}

/// Copies a file or a folder. Each file is renamed into place, since writing into a library that a
/// running host has loaded would crash that host.
pub fn replace(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        return from.read_dir()?.try_for_each(|entry| {
            let name = entry?.file_name();
            replace(&from.join(&name), &to.join(name))
        });
    }
    let partial = to.with_added_extension("partial");
    to.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::copy(from, &partial))
        .and_then(|_| fs::rename(&partial, to))
        .with_context(|| format!("can't write {}", to.display()))
}
