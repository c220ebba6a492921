//! Scripts in a rack, under an allocation guard.

mod abi;
mod audio;
mod changing;
mod knobs;
mod refusals;

use std::path::PathBuf;

use consort_rack::core::notes::Message;
use consort_rack::core::{Pace, WorkerThread};
use consort_rack::{Options, Patch, Rack, Remark};
use consort_script::ScriptFile;
use nice_assert_no_alloc::{AllocDisabler, assert_no_alloc, violation_count};
use tempfile::TempDir;

#[global_allocator]
static ALLOCATOR: AllocDisabler = AllocDisabler;

const RATE: usize = 48_000;

/// A dry patch whose layer A runs a module, and the folder of its files.
struct Bench {
    patch: Patch,
    folder: TempDir,
}

impl Bench {
    fn empty() -> Self {
        let mut patch = Patch::new(consort_script::catalog());
        patch.make_dry();
        Self { patch, folder: tempfile::tempdir().unwrap() }
    }

    fn new(module: &[u8]) -> Self {
        let mut bench = Self::empty();
        bench.load(module).unwrap();
        bench
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn choose(&mut self, key: &str, name: &str, bytes: &[u8]) -> Result<(), Remark> {
        std::fs::write(self.path(name), bytes).unwrap();
        let (index, path) = (self.patch.catalog().attachment_index(key).unwrap(), self.path(name));
        self.patch.choose_file(index, &path)
    }

    fn load(&mut self, module: &[u8]) -> Result<(), Remark> {
        self.choose("a.script.module", "test.wasm", module)
    }

    fn file(&self) -> &ScriptFile {
        self.patch.attached(self.patch.attachments_of(0).start).get().unwrap()
    }

    fn rack(&self) -> Rack {
        Rack::new(&self.patch, Options::new(RATE as f32, Pace::Offline), WorkerThread::default())
    }
}

/// Both channels of the next frames, which lag the events by the rack's latency. Nothing may allocate.
fn play_with(
    rack: &mut Rack,
    input: Option<[&[f32]; 2]>,
    events: &[(usize, Message)],
    frames: usize,
) -> [Vec<f32>; 2] {
    let ([mut left, mut right], before) = ([0; 2].map(|_| vec![0.0; frames]), violation_count());
    assert_no_alloc(|| {
        rack.process_with(input, &mut [&mut left, &mut right], events.iter().copied())
    });
    assert_eq!(violation_count(), before, "{:?}", rack.layers().failure(0));
    [left, right]
}

/// The left channel from the start, with the latency removed.
fn play(rack: &mut Rack, events: &[(usize, Message)], frames: usize) -> Vec<f32> {
    let [mut left, _] = play_with(rack, None, events, frames + Rack::LATENCY);
    left.split_off(Rack::LATENCY)
}

fn last_sample(rack: &mut Rack) -> f32 {
    play(rack, &[], RATE / 10)[RATE / 10 - 1]
}
