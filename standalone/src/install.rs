//! `consort install`: copying the products to where this user's hosts and shell look for them.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use directories::BaseDirs;

/// The user's own folder for a format, as its specification names that.
fn plugin_folder(dirs: &BaseDirs, format: &str) -> PathBuf {
    if cfg!(target_os = "macos") {
        dirs.home_dir().join("Library/Audio/Plug-Ins").join(format)
    } else if cfg!(windows) {
        dirs.data_local_dir().join("Programs").join("Common").join(format)
    } else {
        dirs.home_dir().join(format!(".{}", format.to_lowercase()))
    }
}

fn program_folder(dirs: &BaseDirs) -> PathBuf {
    match dirs.executable_dir() {
        Some(folder) => folder.to_owned(),
        None if cfg!(windows) => dirs.data_local_dir().join("Programs").join("Consort"),
        None => dirs.home_dir().join("Applications/Consort"),
    }
}

/// Runs the command.
pub fn run() -> Result<()> {
    let (program, dirs) =
        (env::current_exe()?, BaseDirs::new().context("there is no home folder")?);
    let plugin =
        |name, format| (program.with_file_name(name), plugin_folder(&dirs, format).join(name));
    let own = (program.clone(), program_folder(&dirs).join(format!("consort{EXE_SUFFIX}")));
    let products = [plugin("Consort.clap", "CLAP"), plugin("Consort.vst3", "VST3"), own];
    for (from, _) in &products {
        ensure!(
            from.exists(),
            "there is no {}; run the `consort` that lies beside the plugins",
            from.display()
        );
    }
    for (from, to) in &products {
        replace(from, to)?;
        eprintln!("installed {}", to.display());
    }
    Ok(())
}

/// Copies a file or a folder. Each file is renamed into place, since writing into a library that a
/// running host has loaded would crash that host.
fn replace(from: &Path, to: &Path) -> Result<()> {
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
        .inspect_err(|_| _ = fs::remove_file(&partial))
        .with_context(|| format!("can't write {}", to.display()))
}
