//! The sampler, playing files that these tests write and, where it is at hand, the public corpus.

mod contract;
mod controls;
mod loading;
mod script;
mod sfz;
mod sfz_corpus;
mod sfz_text;
mod soundfont;
mod soundfont_corpus;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use consort_instruments::sampler::{Sound, SoundFile};
use consort_measure::fixtures::{Wav, sine};
use consort_rack::Patch;
use consort_rack::core::Readiness;
use tempfile::TempDir;

pub use self::contract::with_file;
use crate::support::{patch, with};

/// A folder of files. It begins with `a.wav`, a looped second of 440 Hz, `once.wav`, the same with no
/// loop, and `two.wav`, with 440 Hz on the left and 660 on the right.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let (folder, tone) =
            (Self(tempfile::tempdir().unwrap()), Wav::mono(sine(440.0, 44_100, 44_100), 44_100));
        folder.write("once.wav", tone.bytes());
        let samples = tone
            .samples
            .iter()
            .zip(sine(660.0, 44_100, 44_100))
            .flat_map(|(left, right)| [*left, right])
            .collect();
        folder.write("two.wav", Wav { samples, channels: 2, ..tone.clone() }.looped(60).bytes());
        folder.write("a.wav", tone.looped(69).bytes());
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }
}

fn file_index(patch: &Patch) -> usize {
    patch.catalog().attachment_index("a.sampler.file").unwrap()
}

/// A dry patch that plays a file, with settings of the sampler's own keys.
fn playing(path: &Path, settings: &str) -> Patch {
    let mut patch = patch("");
    patch.choose_file(file_index(&patch), path).unwrap();
    patch.make_dry();
    settings
        .split_whitespace()
        .fold(patch, |patch, setting| with(patch, &format!("a.sampler.{setting}")))
}

fn loaded(patch: &Patch) -> Readiness {
    assert!(patch.load_files(Duration::from_secs(60)));
    patch.readiness(0)
}

fn file_of(patch: &Patch) -> &SoundFile {
    patch.attached(file_index(patch)).get().unwrap()
}

fn sound_of(patch: &Patch) -> Arc<Sound> {
    let readiness = loaded(patch);
    file_of(patch).sound().unwrap_or_else(|| panic!("{readiness:?}"))
}

fn problems(patch: &Patch) -> Vec<String> {
    sound_of(patch).bank.problems.iter().map(ToString::to_string).collect()
}
