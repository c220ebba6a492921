//! Learning where missing files have gone from one of them.

use std::path::{Path, PathBuf};

use consort_instruments::sampler::SoundFile;
use consort_rack::core::Attached;
use consort_rack::formats::bank::ProblemKind;
use consort_rack::formats::find::{MOVES_FILE, Move, with_slashes};

use crate::store;

/// Older moves are forgotten.
const MAX_MOVES: usize = 200;

/// The instrument's own file if that hasn't loaded, and otherwise those that it lacks.
fn missing(attached: &Attached) -> Vec<PathBuf> {
    let Some(file) = attached.get::<SoundFile>() else { return Vec::new() };
    let Some(sound) = file.sound() else { return vec![with_slashes(&file.link().path)] };
    let paths = sound.bank.problems.iter().filter_map(|problem| match &problem.kind {
        ProblemKind::Missing(path) => Some(path.clone()),
        ProblemKind::Remark => None,
    });
    paths.collect()
}

/// What the file chooser asks for.
pub fn title(attached: &Attached) -> String {
    let first = missing(attached).into_iter().next().unwrap_or_default();
    format!("Find {}", first.file_name().unwrap_or_default().display())
}

/// Has every sampler look where `found` suggests, now and in later projects.
pub fn mend(attached: &Attached, found: &Path, settings_folder: &Path) -> Result<(), String> {
    let missing = missing(attached);
    let shared_names = |old: &&PathBuf| {
        old.iter()
            .rev()
            .zip(found.iter().rev())
            .take_while(|(old, new)| old.eq_ignore_ascii_case(new))
            .count()
    };
    let Some(old) = missing
        .iter()
        .rev()
        .max_by_key(shared_names)
        .filter(|old| missing.len() == 1 || shared_names(old) > 0)
    else {
        return Err(format!("{} is none of the missing files.", found.display()));
    };
    let moved = Move::of(old, found);
    SoundFile::relink_all(&moved);

    let path = settings_folder.join(MOVES_FILE);
    let older = store::recall(&path, |text| Ok(text.to_owned()))?.unwrap_or_default();
    let lines: Vec<_> = older.lines().map(str::to_owned).chain([moved.to_string()]).collect();
    store::write_text(&path, &(lines[lines.len().saturating_sub(MAX_MOVES)..].join("\n") + "\n"))
}
