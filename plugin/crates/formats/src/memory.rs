//! Files that lie in memory, for a browser or a game that has no disk to offer.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use consort_core::lock;

pub(crate) type Bytes = Arc<Vec<u8>>;

static FILES: Mutex<BTreeMap<PathBuf, Bytes>> = Mutex::new(BTreeMap::new());

/// A SoundFont or an audio file that a sampler can open by its [`path`](Self::path), until this is dropped.
pub struct MemoryFile(PathBuf);

impl MemoryFile {
    /// No two have the same path, so one's samples are never taken for another's.
    pub fn new(name: &str, bytes: Vec<u8>) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let path = PathBuf::from(format!("memory:{}/{name}", MADE.fetch_add(1, Relaxed)));
        lock(&FILES).insert(path.clone(), Arc::new(bytes));
        Self(path)
    }

    /// It ends in the file's name.
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for MemoryFile {
    fn drop(&mut self) {
        lock(&FILES).remove(&self.0);
    }
}

pub(crate) fn bytes_at(path: &Path) -> Option<Bytes> {
    lock(&FILES).get(path).cloned()
}
