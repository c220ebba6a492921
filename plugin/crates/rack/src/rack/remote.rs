//! Reaching a running rack from other threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use consort_core::instrument::Settings;
use consort_core::notes::{Event, EventSender};
use consort_core::{Reader, Writer};

use super::{Layers, Meters};
use crate::Patch;

/// Hands a running rack whole patches, from one other thread.
pub struct Loader {
    pub(super) layers: Layers,
    pub(super) writer: Writer<Settings>,
    pub(super) settings: Settings,
}

impl Loader {
    /// Changes to another sound in one step, at the bottom of a dip of 12 ms if anything sounds.
    /// Held notes go on with the new sound, and the effects' tails end.
    pub fn load(&mut self, patch: &Patch) {
        self.publish(patch, true);
    }

    /// Takes up an edited patch as if its knobs had been turned.
    pub fn edit(&mut self, patch: &Patch) {
        self.publish(patch, patch.settings().attachments != self.settings.attachments);
    }

    fn publish(&mut self, patch: &Patch, is_new: bool) {
        if is_new {
            self.layers.prepare(patch);
        }
        let generation = self.settings.generation + u64::from(is_new);
        self.settings = Settings { generation, ..patch.settings().clone() };
        self.writer.publish(&self.settings);
    }
}

/// Plays and watches a rack from one other thread.
pub struct Remote {
    pub(super) layers: Layers,
    pub(super) events: EventSender,
    pub(super) meters: Reader<Meters>,
    pub(super) frame: Arc<AtomicU64>,
}

impl Remote {
    /// Sends an event, to take effect on its frame.
    pub fn send(&mut self, event: Event) {
        self.events.send(event);
    }

    /// The first frame of the rack's next block. An event stamped with it or later, and sent before
    /// that block begins, lands exactly.
    pub fn frame(&self) -> u64 {
        self.frame.load(Ordering::Relaxed)
    }

    /// The rack's state after its last block.
    pub fn meters(&mut self) -> Meters {
        let meters = *self.meters.latest();
        Meters { dropped_notes: meters.dropped_notes + self.events.dropped_notes(), ..meters }
    }

    /// The layers' processors.
    pub fn layers(&self) -> &Layers {
        &self.layers
    }
}
