//! Runs a user's WebAssembly module in a layer, and keeps its failures from the song.
//!
//! A [`ScriptFile`] holds a module, compiled once. A workshop builds players of it off the audio
//! thread, each in a sandbox of its own, and the [`Script`] instrument plays one and crossfades to the
//! next. A module speaks either Consort's ABI or Faust's.
//!
//! ```
//! use consort_rack::Patch;
//!
//! let mut patch = Patch::new(consort_script::catalog());
//! let module = patch.catalog().attachment_index("a.script.module").unwrap();
//! assert!(patch.choose_file(module, "missing.wasm".as_ref()).is_err());
//! ```

mod abi;
mod audio_file;
mod faust;
mod instrument;
mod interface;
mod lag;
mod player;
mod program;
mod runtime;
mod sandbox;
mod script_file;
mod workshop;

use std::sync::{Arc, Mutex, Weak};

use consort_core::instrument::Kind;
use consort_core::lock;
use consort_rack::Catalog;

pub use audio_file::AudioFile;
pub use instrument::Script;
pub use interface::{Interface, Meter};
pub use script_file::{EXTENSIONS, ScriptFile};

/// The catalog of Consort's own instruments, and scripts.
pub fn catalog() -> Arc<Catalog> {
    static SHARED: Mutex<Weak<Catalog>> = Mutex::new(Weak::new());
    shared(&SHARED, || {
        Catalog::new(&[consort_rack::instruments::ALL, &[Kind::of::<Script>()]].concat())
    })
}

/// What all in the process share for as long as any holds it. A static would outlive the last
/// instance of a plugin, and leak when the host unloads that.
fn shared<T>(home: &Mutex<Weak<T>>, make: impl FnOnce() -> Arc<T>) -> Arc<T> {
    let mut home = lock(home);
    home.upgrade().unwrap_or_else(|| {
        let made = make();
        *home = Arc::downgrade(&made);
        made
    })
}
