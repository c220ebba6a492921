//! The files that a patch's samplers play: waiting for them, and warning of what is amiss.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use consort_instruments::sampler::{Sound, SoundFile};
use consort_rack::core::Readiness;
use consort_rack::formats::bank::{Origin, ProblemKind};
use consort_rack::{LAYERS, Patch};
use indicatif::{ProgressBar, ProgressStyle};

/// A load that is over sooner shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(400);
/// `consort check` lists the rest.
const MISSING_NAMED: usize = 5;

fn files(patch: &Patch) -> impl Iterator<Item = &SoundFile> {
    patch.in_use().map(|(_, file)| file)
}

pub fn wait_for(patch: &Patch) -> Result<Vec<Arc<Sound>>> {
    let style = ProgressStyle::with_template("loading {wide_bar} {percent}%");
    let bar = ProgressBar::new(1000).with_style(style.expect("the template is well formed"));
    while !patch.load_files(PATIENCE) {
        if let Some(Readiness::Loading(share)) =
            (0..LAYERS).map(|layer| patch.readiness(layer)).find(Readiness::is_loading)
        {
            bar.set_position((1000.0 * share) as u64);
        }
    }
    bar.finish_and_clear();
    for layer in 0..LAYERS {
        if let Readiness::Failed(why) = patch.readiness(layer) {
            bail!(why);
        }
    }
    Ok(files(patch).filter_map(SoundFile::sound).collect())
}

/// Loads them, and refuses to go on without all their samples unless that is allowed.
pub fn load(patch: &Patch, allow_missing: bool) -> Result<()> {
    for sound in wait_for(patch)? {
        let problems = &sound.bank.problems;
        let (missing, remarks): (Vec<_>, Vec<_>) =
            problems.iter().partition(|problem| problem.kind != ProblemKind::Remark);
        missing.iter().take(MISSING_NAMED).for_each(|problem| log::warn!("{problem}"));
        match &*remarks {
            [] => {}
            [only] => log::warn!("{only}"),
            [first, rest @ ..] => log::warn!("{first}; `consort check` lists {} more", rest.len()),
        }
        ensure!(
            missing.is_empty() || allow_missing,
            "{}; `--allow-missing` plays the rest",
            lack(problems.missing())
        );
    }
    Ok(())
}

pub fn lack(count: usize) -> String {
    format!("{count} of the instrument's files can't be used")
}

/// Every file that their sound comes from.
pub fn paths(patch: &Patch) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for sound in files(patch).filter_map(SoundFile::sound) {
        paths.extend(sound.bank.recordings.iter().filter_map(
            |recording| match &recording.origin {
                Origin::File(source) => Some(source.path.clone()),
                _ => None,
            },
        ));
    }
    paths.extend(crate::scripts::paths(patch));
    paths.dedup();
    paths
}

/// Says so if the disk hasn't kept up, or the voices have run out.
pub fn warn_of_lost_notes(patch: &Patch) {
    if let count @ 1.. = files(patch).map(SoundFile::refused_notes).sum::<u64>() {
        log::warn!("{count} notes were refused because all the sampler's voices were in use");
    }
    if let count @ 1.. = files(patch).map(SoundFile::starved_voices).sum::<u64>() {
        log::warn!(
            "{count} voices faded because the disk didn't keep up; a larger `--memory` helps"
        );
    }
}
