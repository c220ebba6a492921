//! The SFZ test suite of René Ceballos and Plogue, against what its files' comments say.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::PathBuf;

use consort_measure::{peak, rms};
use consort_rack::core::Readiness;

use super::script::check_all;
use super::{loaded, playing, problems};
use crate::support::corpus;
use crate::support::{RATE, off, on, play_on, rack};

fn files() -> Option<Vec<PathBuf>> {
    let mut paths = vec![corpus("sfz-tests")?];
    for _ in 0..3 {
        paths = paths
            .iter()
            .filter_map(|path| path.read_dir().ok())
            .flatten()
            .map(|entry| entry.unwrap().path())
            .collect();
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "sfz"));
    Some(paths)
}

#[test]
fn every_file_loads_and_plays_within_bounds() {
    let Some(files) = files() else { return };
    let mut understood = 0;
    for path in &files {
        let patch = playing(path, "");
        assert!(!matches!(loaded(&patch), Readiness::Failed(_)), "{}", path.display());
        understood += usize::from(problems(&patch).is_empty());
        let mut rack = rack(&patch, RATE);
        assert!(peak(&play_on(&mut rack, &[on(0, 60), off(4000, 60)], 6000).concat()) <= 32.0);
        assert_eq!(rack.layers().failure(0), None, "{}", path.display());
    }
    assert!(files.len() == 529 && understood >= 427, "{understood} of {}", files.len());
}

#[test]
fn files_behave_as_their_comments_say() {
    let Some(files) = files() else { return };
    let measured = RefCell::new(BTreeSet::new());
    let patch = |case: &str| {
        let (name, settings) = case.split_once(" | ").unwrap_or((case, ""));
        let is_named = |path: &&PathBuf| path.to_str().unwrap().replace('\\', "/").contains(name);
        let found: Vec<_> = files.iter().filter(is_named).collect();
        assert_eq!(found.len(), 1, "{name}");
        measured.borrow_mut().insert(found[0]);
        playing(found[0], settings)
    };
    let plain =
        rms(&play_on(&mut rack(&patch("syntax/00 "), RATE), &[on(0, 60)], RATE / 2)[0][RATE / 4..]);
    check_all(include_str!("sfz_corpus.txt"), plain, patch);
    assert_eq!(measured.borrow().len(), 423);
}
