//! The sampler's file: finding it, loading it in the background, and sharing its sound.

mod index;
mod load;
mod waves;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::thread::{self, JoinHandle};

use consort_core::{
    Attached, Attachment, Failure, FileLink, Patience, Readiness, Resource, Storage, contain, lock,
};
use consort_formats::audio::Raw;
use consort_formats::find::Move;

pub use self::index::Sound;
pub use self::load::DEFAULT_MEMORY_MIB;
pub use crate::recording::Sample;

/// The extensions of headerless PCM, whose type has to be stated.
pub const RAW_EXTENSIONS: [&str; 2] = ["raw", "pcm"];

pub const ATTACHMENTS: [Attachment; 1] = [Attachment {
    key: "file",
    name: "File",
    help: "What the sampler plays. The patch holds its path and size.",
    default: "",
    file: "a SoundFont, an SFZ or audio file, or a folder",
    extensions: &[
        "sf2",
        "sf3",
        "sfz",
        "wav",
        "wave",
        "bwf",
        "rf64",
        "aif",
        "aiff",
        "aifc",
        "flac",
        "ogg",
        "oga",
        "mp3",
        RAW_EXTENSIONS[0],
        RAW_EXTENSIONS[1],
    ],
    names: Vec::new,
    implies: &[],
    storage: Storage::Linked,
    open,
}];

/// Every file that has begun to load, so that one relink can mend them all.
static BEGUN: Mutex<Vec<Weak<SoundFile>>> = Mutex::new(Vec::new());

fn open(text: &str) -> Result<Attached, String> {
    let link = FileLink::parse(text);
    let raw = link.raw.as_deref().map(str::parse).transpose()?;
    let file = |this: &Weak<_>| SoundFile {
        link,
        raw,
        this: this.clone(),
        load: Mutex::default(),
        starved: AtomicU64::new(0),
        refused: AtomicU64::new(0),
        racks: Mutex::new(0),
        round: AtomicU64::new(0),
    };
    Ok(Attached(Arc::<SoundFile>::new_cyclic(file)))
}

/// What a sampler's `file` stands for.
pub struct SoundFile {
    link: FileLink,
    raw: Option<Raw>,
    this: Weak<Self>,
    load: Mutex<Option<Load>>,
    /// Counts the loads that have begun.
    round: AtomicU64,
    racks: Mutex<usize>,
    pub(super) starved: AtomicU64,
    pub(super) refused: AtomicU64,
}

/// One attempt at loading. Dropping it ends that.
struct Load {
    progress: Arc<Progress>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Progress {
    is_cancelled: AtomicBool,
    /// Grows for as long as anything is happening.
    steps: AtomicU64,
    /// The bytes that have been read, and how many will be. The second is zero while the file opens.
    bytes: [AtomicU64; 2],
    outcome: std::sync::OnceLock<Result<Arc<Sound>, String>>,
}

impl Drop for Load {
    fn drop(&mut self) {
        self.progress.is_cancelled.store(true, Relaxed);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl SoundFile {
    /// What the patch says of it.
    pub fn link(&self) -> &FileLink {
        &self.link
    }

    /// Its sound, once that has loaded. Not for the audio thread.
    pub fn sound(&self) -> Option<Arc<Sound>> {
        lock(&self.load).as_ref()?.progress.outcome.get()?.as_ref().ok().cloned()
    }

    /// How many voices have faded because the disk didn't keep up.
    pub fn starved_voices(&self) -> u64 {
        self.starved.load(Relaxed)
    }

    /// How many notes haven't been played because all voices were in use.
    pub fn refused_notes(&self) -> u64 {
        self.refused.load(Relaxed)
    }

    /// Reads the file again, as after it has been edited.
    pub fn reload(&self) {
        self.unload();
        self.prepare();
    }

    /// Has every sampler in the process that lacks a file look again, now that a move is known.
    pub fn relink_all(moved: &Move) {
        moved.remember();
        let files: Vec<_> = lock(&BEGUN).iter().filter_map(Weak::upgrade).collect();
        let lacks = |file: &&Arc<Self>| {
            matches!(file.readiness(), Readiness::Failed(_) | Readiness::Incomplete(_))
        };
        files.iter().filter(lacks).for_each(|file| file.reload());
    }

    fn unload(&self) {
        // The thread is waited for once the lock is free.
        let load = lock(&self.load).take();
        drop(load);
    }

    /// Changes whenever a load begins.
    pub(super) fn round(&self) -> u64 {
        self.round.load(Relaxed)
    }

    /// For the audio thread: the sound, if it is there within what patience allows. Offline, a file
    /// that can't be used is a failure, and so is a load that has stalled.
    pub(super) fn take(&self, patience: &Patience) -> Result<Option<Arc<Sound>>, Failure> {
        let (mut outcome, mut steps) = (None, None);
        while outcome.is_none() {
            let has_moved = patience.wait(|| {
                let Ok(load) = self.load.try_lock() else { return false };
                let progress = load.as_ref().map(|load| &load.progress);
                outcome = match progress.map(|progress| progress.outcome.get()) {
                    Some(Some(Ok(sound))) => Some(Ok(Some(Arc::clone(sound)))),
                    Some(Some(Err(why))) if patience.is_offline() => {
                        Some(Err(Failure::Reported(why.clone())))
                    }
                    Some(None) => None,
                    _ => Some(Ok(None)),
                };
                let now = progress.map(|progress| progress.steps.load(Relaxed));
                outcome.is_some()
                    || (patience.is_offline() && std::mem::replace(&mut steps, now) != now)
            })?;
            if !has_moved {
                break;
            }
        }
        outcome.unwrap_or(Ok(None))
    }
}

impl Resource for SoundFile {
    fn prepare(&self) {
        let mut load = lock(&self.load);
        if load.is_some() || self.link.path.as_os_str().is_empty() {
            return;
        }
        let (progress, link, raw) = (Arc::<Progress>::default(), self.link.clone(), self.raw);
        let shared = Arc::clone(&progress);
        let work = move || {
            let outcome = contain(|| load::load(&link, raw, &shared).map_err(Failure::Reported));
            let outcome = outcome
                .map(Arc::new)
                .map_err(|why| format!("can't load {}: {why}", link.path.display()));
            if !shared.is_cancelled.load(Relaxed) {
                let _ = shared.outcome.set(outcome);
            }
        };
        let thread = if cfg!(target_family = "wasm") {
            // A browser's worklet has no threads.
            work();
            None
        } else {
            let thread = thread::Builder::new().name("consort-loader".into()).spawn(work);
            thread
                .map_err(|why| progress.outcome.set(Err(format!("no thread can load it: {why}"))))
                .ok()
        };
        *load = Some(Load { progress, thread });
        drop(load);
        if self.round.fetch_add(1, Relaxed) == 0 {
            let mut begun = lock(&BEGUN);
            begun.retain(|file| file.strong_count() > 0);
            begun.push(self.this.clone());
        }
    }

    fn readiness(&self) -> Readiness {
        let Some(progress) = lock(&self.load).as_ref().map(|load| Arc::clone(&load.progress))
        else {
            return Readiness::Ready;
        };
        match (progress.outcome.get(), progress.bytes.each_ref().map(|bytes| bytes.load(Relaxed))) {
            (Some(Ok(sound)), _) if sound.bank.problems.missing() == 0 => Readiness::Ready,
            (Some(Ok(sound)), _) => Readiness::Incomplete(sound.bank.problems.missing()),
            (Some(Err(why)), _) => Readiness::Failed(why.clone()),
            (None, [_, 0]) => Readiness::Opening,
            (None, [done, all]) => Readiness::Loading((done as f32 / all as f32).min(1.0)),
        }
    }

    fn hold(&self) {
        *lock(&self.racks) += 1;
    }

    fn release(&self) {
        let mut racks = lock(&self.racks);
        *racks -= 1;
        if *racks == 0 {
            self.unload();
        }
    }
}
