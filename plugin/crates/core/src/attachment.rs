//! The parts of a patch that are no numbers: wavetables, tunings, sample files and the like.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::params::Param;

/// Declares a key of a patch whose value is text: a name, a small file, or the way to a large one.
#[derive(Clone, Copy)]
pub struct Attachment {
    /// Its key within its instrument.
    pub key: &'static str,
    /// What it is called in the editor.
    pub name: &'static str,
    /// What it does, in a sentence or two.
    pub help: &'static str,
    /// Its text where a patch leaves it out.
    pub default: &'static str,
    /// The kind of file that it takes, in words.
    pub file: &'static str,
    /// The extensions of such files, in lower case.
    pub extensions: &'static [&'static str],
    /// The names that it takes in place of a file.
    pub names: fn() -> Vec<&'static str>,
    /// Settings within its instrument that make it heard, for when a user chooses one.
    pub implies: &'static [(&'static str, &'static str)],
    /// How a file becomes the text that a patch holds.
    pub storage: Storage,
    /// Reads that text. Slow work is left to [`Resource::prepare`].
    pub open: fn(&str) -> Result<Attached, String>,
}

/// How a patch holds a file.
#[derive(Clone, Copy)]
pub enum Storage {
    /// As the text that this makes of its bytes.
    Embedded(fn(&[u8]) -> Result<String, String>),
    /// As a [`FileLink`](crate::FileLink) to it.
    Linked,
    /// As a link that carries a copy: the text that this makes of its bytes.
    Copied(fn(&[u8]) -> Result<String, String>),
}

/// How far a [`Resource`] has come.
#[derive(Clone, Debug, PartialEq)]
pub enum Readiness {
    /// It isn't yet known whether its file can be used.
    Opening,
    /// This share of it has been read.
    Loading(f32),
    /// It can be played.
    Ready,
    /// It can be played, but so many of the files that it names are missing or can't be read.
    Incomplete(usize),
    /// It can't be used, for this reason.
    Failed(String),
}

impl Readiness {
    /// Whether it is still on its way.
    pub fn is_loading(&self) -> bool {
        matches!(self, Self::Opening | Self::Loading(_))
    }
}

impl Attachment {
    /// What it takes, in words.
    pub fn takes(&self) -> String {
        match (self.names)().join(", ") {
            names if names.is_empty() => self.file.to_owned(),
            names => format!("{}, or {names}", self.file),
        }
    }
}

/// What an [`Attachment`]'s text stands for.
pub trait Resource: Any + Send + Sync {
    /// Does what is slow, or sets it going, off the audio thread and before the first use. It may be
    /// called again.
    fn prepare(&self) {}

    /// How far that has come. Not for the audio thread.
    fn readiness(&self) -> Readiness {
        Readiness::Ready
    }

    /// The controls that it declares, which take its instrument's [slots](Param::is_slot) in order.
    /// Not for the audio thread.
    fn params(&self) -> &[Param] {
        &[]
    }

    /// The user has just chosen its file, as opposed to a patch naming it.
    fn note_chosen(&self) {}

    /// A rack begins to use it.
    fn hold(&self) {}

    /// A rack has done with it. Once all have, it should free what `prepare` can bring back, since
    /// old patches linger, as in an editor's undo steps.
    fn release(&self) {}
}

/// A shared [`Resource`]. The rack keeps one alive until nothing else holds it, so the audio thread
/// may clone and drop these.
#[derive(Clone)]
pub struct Attached(pub Arc<dyn Resource>);

impl Attached {
    /// The resource, if it is a `T`.
    #[inline]
    pub fn get<T: Resource>(&self) -> Option<&T> {
        (&*self.0 as &dyn Any).downcast_ref()
    }
}

impl PartialEq for Attached {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Attached {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Attached")
    }
}
