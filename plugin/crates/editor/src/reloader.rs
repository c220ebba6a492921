//! Taking up a script's file each time that it is saved.
//!
//! Files are polled. A system's own watcher would need a thread that can't be joined before a plugin is
//! unloaded, and misses files on shared drives and in folders that a clean build makes anew.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

use consort_rack::core::{Attached, lock};
use consort_rack::formats::read_file;
use consort_rack::{Patch, Remark};
use consort_script::ScriptFile;

use crate::{Change, Host};

const POLL: Duration = Duration::from_millis(15);
/// A file that doesn't load may be half written, so it has this many polls to settle before that is said.
const SETTLING_POLLS: u32 = 20;

/// Follows the scripts whose files the user has chosen, on a thread that starts with the first.
pub struct Reloader {
    host: Option<Box<dyn Host>>,
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Shared {
    /// Each with its attachment's index.
    followed: Mutex<Vec<(usize, Attached)>>,
    has_reloaded: AtomicBool,
    is_closing: AtomicBool,
}

/// What tells one save of a file from the next. It is `None` while the file is missing.
type Stamp = Option<(SystemTime, u64)>;

struct Watch {
    index: usize,
    attached: Attached,
    /// The save that was last tried, and if that failed, how many polls ago.
    tried: Option<Stamp>,
    failed_polls: Option<u32>,
}

fn followed(patch: &Patch) -> Vec<(usize, Attached)> {
    let followed = patch.in_use::<ScriptFile>().filter(|(_, file)| file.is_followed());
    followed.map(|(index, _)| (index, patch.attached(index).clone())).collect()
}

impl Reloader {
    /// One that changes the patch of `host`.
    pub fn new(host: impl Host + 'static) -> Self {
        Self { host: Some(Box::new(host)), shared: Arc::default(), thread: None }
    }

    /// Takes note of the scripts in the host's patch. Call it whenever a user may have chosen one.
    pub fn follow(&mut self, patch: &Patch) {
        let followed = followed(patch);
        if followed == std::mem::replace(&mut *lock(&self.shared.followed), followed.clone()) {
            return;
        } else if let Some(host) = self.host.take() {
            let shared = Arc::clone(&self.shared);
            self.thread = Some(thread::spawn(move || watch(host, &shared)));
        }
        self.thread.iter().for_each(|thread| thread.thread().unpark());
    }

    /// Whether a script has been taken up since the last call.
    pub fn has_reloaded(&self) -> bool {
        self.shared.has_reloaded.swap(false, SeqCst)
    }
}

impl Drop for Reloader {
    fn drop(&mut self) {
        self.shared.is_closing.store(true, SeqCst);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            let _ = thread.join();
        }
    }
}

fn watch(mut host: Box<dyn Host>, shared: &Shared) {
    let mut watches: Vec<Watch> = Vec::new();
    while !shared.is_closing.load(SeqCst) {
        let wanted = lock(&shared.followed).clone();
        watches.retain(|watch| wanted.iter().any(|(_, attached)| *attached == watch.attached));
        for (index, attached) in wanted {
            if watches.iter().all(|watch| watch.attached != attached) {
                watches.push(Watch { index, attached, tried: None, failed_polls: None });
            }
        }
        for watch in &mut watches {
            let Some(loaded) = watch.poll(&mut *host) else { continue };
            let mut patch = host.patch();
            // A DAW may have put in another patch while the window was closed.
            if followed(&patch).contains(&(watch.index, watch.attached.clone()))
                && patch.adopt(watch.index, &loaded).is_ok()
            {
                host.replace(&patch, Change::Edit);
                shared.has_reloaded.store(true, SeqCst);
                log::info!("reloaded {}", watch.file().name());
            }
            *lock(&shared.followed) = followed(&patch);
        }
        if watches.is_empty() { thread::park() } else { thread::park_timeout(POLL) }
    }
}

fn stamp(path: &Path) -> Stamp {
    let found = path.metadata().ok()?;
    Some((found.modified().ok()?, found.len()))
}

impl Watch {
    fn file(&self) -> &ScriptFile {
        self.attached.get().expect("only scripts are followed")
    }

    /// A patch that holds the file, if that is new and plays.
    fn poll(&mut self, host: &mut dyn Host) -> Option<Patch> {
        let path = self.file().path()?.to_owned();
        let stamp = stamp(&path);
        self.failed_polls = self.failed_polls.map(|polls| polls + 1);
        let is_new = self.tried.replace(stamp) != Some(stamp);
        if !is_new && self.failed_polls != Some(SETTLING_POLLS) {
            return None;
        }
        self.failed_polls = None;
        if read_file(&path).is_ok_and(|bytes| bytes == self.file().bytes()) {
            self.file().set_trouble(None);
            return None;
        }
        let mut loaded = Patch::new(Arc::clone(host.patch().catalog()));
        let Err(why) = loaded.choose_file(self.index, &path) else { return Some(loaded) };
        if is_new {
            self.failed_polls = Some(0);
        } else {
            let why = match (why, self.file().name()) {
                (_, name) if stamp.is_none() => format!("{name} is gone"),
                (Remark::Unreadable { why, .. }, name) => format!("can't load {name}: {why}"),
                (why, _) => why.to_string(),
            };
            log::warn!("{why}; the last good one goes on playing");
            self.file().set_trouble(Some(why));
        }
        None
    }
}
