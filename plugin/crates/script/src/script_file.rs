//! A module as a patch holds it: a copy, and the path that it came from.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use consort_core::params::Param;
use consort_core::{Attached, Attachment, FileLink, Readiness, Resource, Storage, lock};

use crate::Interface;
use crate::program::{self, Compiled, Program};

/// Of the files that hold a module.
pub const EXTENSIONS: [&str; 1] = ["wasm"];
const KEPT_LINES: usize = 200;

pub const ATTACHMENT: Attachment = Attachment {
    key: "module",
    name: "Module",
    help: "What the layer runs. The patch holds its path and a copy of it.",
    default: "",
    file: "a WebAssembly module",
    extensions: &EXTENSIONS,
    names: Vec::new,
    implies: &[],
    storage: Storage::Copied(|bytes| program::check(bytes).map(|()| BASE64_STANDARD.encode(bytes))),
    open,
};

fn open(text: &str) -> Result<Attached, String> {
    let mut link = FileLink::parse(text);
    let bytes = link.copy.take().map(|copy| BASE64_STANDARD.decode(copy)).transpose();
    let program = bytes.map_err(|_| "its copy is damaged")?.map(Program::of);
    let (is_followed, trouble, log) = Default::default();
    Ok(Attached(Arc::new(ScriptFile { link, program, is_followed, trouble, log })))
}

/// What `a.script.module` stands for. None of its methods is for the audio thread.
pub struct ScriptFile {
    link: FileLink,
    program: Option<Arc<Program>>,
    is_followed: AtomicBool,
    trouble: Mutex<Option<String>>,
    log: Mutex<VecDeque<String>>,
}

impl ScriptFile {
    /// Where the module came from, unless the layer has none.
    pub fn path(&self) -> Option<&Path> {
        Some(&*self.link.path).filter(|path| !path.as_os_str().is_empty())
    }

    /// Its file's name.
    pub fn name(&self) -> String {
        crate::interface::plain(
            &self.link.path.file_name().unwrap_or("the script".as_ref()).to_string_lossy(),
            200,
        )
    }

    /// The copy that plays.
    pub fn bytes(&self) -> &[u8] {
        self.program.as_ref().map_or(&[], |program| &program.bytes)
    }

    /// Its knobs and meters, if it has started.
    pub fn interface(&self) -> Option<&Interface> {
        Some(&self.tried().ok()??.1)
    }

    pub(crate) fn tried(&self) -> Result<Option<&(Compiled, Interface)>, &str> {
        match &self.program {
            Some(program) => program.tried().map(Some),
            None if self.path().is_some() => {
                Err("it is missing or no module, and the patch has no copy of it")
            }
            None => Ok(None),
        }
    }

    /// Whether a new save of its file is to take its place. That holds once the user has chosen the
    /// file, and never for the copy that a project or a preset opens with.
    pub fn is_followed(&self) -> bool {
        self.is_followed.load(Relaxed)
    }

    /// Why the last save of its file hasn't taken its place.
    pub fn trouble(&self) -> Option<String> {
        lock(&self.trouble).clone()
    }

    /// Sets [`trouble`](Self::trouble).
    pub fn set_trouble(&self, trouble: Option<String>) {
        *lock(&self.trouble) = trouble;
    }

    /// The last lines that it has logged, oldest first.
    pub fn log(&self) -> Vec<String> {
        lock(&self.log).iter().cloned().collect()
    }

    pub(crate) fn add_to_log(&self, line: String) {
        log::info!(target: "consort_script::log", "{}: {line}", self.name());
        let mut log = lock(&self.log);
        if log.len() == KEPT_LINES {
            log.pop_front();
        }
        log.push_back(line);
    }
}

impl Resource for ScriptFile {
    fn prepare(&self) {
        let _ = self.tried();
    }

    fn readiness(&self) -> Readiness {
        self.tried().err().map_or(Readiness::Ready, |why| {
            Readiness::Failed(format!("can't run {}: {why}", self.name()))
        })
    }

    fn params(&self) -> &[Param] {
        self.interface().map_or(&[], |interface| &interface.knobs)
    }

    fn note_chosen(&self) {
        self.is_followed.store(true, Relaxed);
    }
}
