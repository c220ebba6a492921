//! What the editor needs of the program that it runs in.

use std::sync::{Arc, Mutex};

use consort_rack::core::lock;
use consort_rack::{Loader, Moves, Patch, Rack, Remote};

/// How a whole patch takes the place of the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// As another sound: see [`Loader::load`].
    Load,
    /// As the same sound, edited: see [`Loader::edit`].
    Edit,
}

impl Change {
    /// Hands a rack the patch in this way.
    pub fn deliver(self, patch: &Patch, loader: &mut Loader) {
        match self {
            Self::Load => loader.load(patch),
            Self::Edit => loader.edit(patch),
        }
    }
}

/// The keeper of the patch, and of the rack that plays it.
pub trait Host: Send {
    /// The patch as it stands. It is asked for once a frame.
    fn patch(&mut self) -> Patch;

    /// Whether something else, such as a DAW, has put in a whole patch since the last call.
    fn has_restored(&mut self) -> bool {
        false
    }

    /// The user takes hold of a parameter.
    fn begin_gesture(&mut self, _index: usize) {}

    /// Sets a parameter that the user has hold of.
    fn set(&mut self, index: usize, value: f32);

    /// The user lets go of a parameter.
    fn end_gesture(&mut self, _index: usize) {}

    /// Changes the whole patch in one step.
    fn replace(&mut self, patch: &Patch, change: Change);

    /// The way to the rack, while there is one.
    fn remote(&self) -> &Mutex<Option<Remote>>;
}

/// A [`Host`] for a program that runs its own rack. Clones are the same host.
#[derive(Clone)]
pub struct OwnRack {
    kept: Arc<Mutex<Kept>>,
    remote: Arc<Mutex<Option<Remote>>>,
}

struct Kept {
    patch: Patch,
    rack: Option<(Loader, Arc<Moves>)>,
}

impl Kept {
    fn follow_controllers(&mut self) {
        if let Some((_, moves)) = &self.rack {
            moves.take(|index, value| self.patch.set_value(index, value.into()));
        }
    }

    fn change(&mut self, change: Change, edit: impl FnOnce(&mut Patch)) {
        self.follow_controllers();
        edit(&mut self.patch);
        if let Some((loader, _)) = &mut self.rack {
            change.deliver(&self.patch, loader);
        }
    }
}

impl OwnRack {
    /// A host that keeps `patch`, and has no rack yet.
    pub fn new(patch: Patch) -> Self {
        Self { kept: Arc::new(Mutex::new(Kept { patch, rack: None })), remote: Arc::default() }
    }

    /// Has `build` make a rack of the patch, and connects that in place of any earlier one.
    pub fn build(&self, build: impl FnOnce(&Patch) -> Rack) -> Rack {
        let mut kept = lock(&self.kept);
        kept.follow_controllers();
        let mut rack = build(&kept.patch);
        kept.rack = Some((rack.loader(), Arc::clone(rack.moves())));
        *lock(&self.remote) = Some(rack.remote());
        rack
    }

    /// Forgets a rack that has stopped.
    pub fn disconnect(&self) {
        let mut kept = lock(&self.kept);
        kept.follow_controllers();
        (kept.rack, *lock(&self.remote)) = (None, None);
    }
}

impl Host for OwnRack {
    fn patch(&mut self) -> Patch {
        let mut kept = lock(&self.kept);
        kept.follow_controllers();
        kept.patch.clone()
    }

    fn set(&mut self, index: usize, value: f32) {
        lock(&self.kept).change(Change::Edit, |patch| patch.set_value(index, value.into()));
    }

    fn replace(&mut self, patch: &Patch, change: Change) {
        lock(&self.kept).change(change, |kept| kept.clone_from(patch));
    }

    fn remote(&self) -> &Mutex<Option<Remote>> {
        &self.remote
    }
}
