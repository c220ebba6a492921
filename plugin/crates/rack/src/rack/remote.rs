//! Reaching a running rack from other threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use consort_core::instrument::Settings;
use consort_core::notes::{Event, EventSender};
use consort_core::{Failure, Reader, Slot, Status, Writer};

use super::Meters;
use crate::{LAYERS, Patch};

/// The processors of a rack's layers. Clones reach the same ones. Not for a live audio thread.
#[derive(Clone)]
pub struct Layers(pub(super) Arc<[Vec<Slot>; LAYERS]>);

impl Layers {
    /// Builds the processors that `patch` needs on this thread, so that they are ready on the very
    /// frame on which the rack takes it up.
    pub fn prepare(&self, patch: &Patch) {
        for (slots, indices) in self.0.iter().zip(&patch.catalog().layers) {
            if let Some(kind) = indices.selected(patch.values()) {
                slots[kind].want(true);
                slots[kind].tend();
            }
        }
    }

    /// Why a layer's processor last failed. Layer A is 0.
    pub fn failure(&self, layer: usize) -> Option<Failure> {
        self.0[layer].iter().find_map(Slot::failure)
    }

    /// The name and the reason of a processor that has failed for good.
    pub fn first_failure(&self) -> Option<(&str, Failure)> {
        let slots = self.0.iter().flatten();
        let mut out = slots.filter(|slot| matches!(slot.status(), Status::Failed));
        out.find_map(|slot| Some((slot.name(), slot.failure()?)))
    }

    /// Builds a layer's failed processor again, on this thread.
    pub fn restart(&self, layer: usize) {
        self.0[layer].iter().for_each(Slot::restart);
    }

    pub(super) fn tend(&self) {
        self.0.iter().flatten().for_each(|slot| _ = slot.tend());
    }
}

/// Plays, changes and watches a rack from one other thread.
pub struct Remote {
    pub(super) layers: Layers,
    pub(super) events: EventSender,
    pub(super) settings: Writer<Settings>,
    pub(super) meters: Reader<Meters>,
    pub(super) frame: Arc<AtomicU64>,
}

impl Remote {
    /// Hands the rack a whole patch, which it takes up in one step at its next quantum.
    pub fn load(&mut self, patch: &Patch) {
        self.layers.prepare(patch);
        self.settings.publish(patch.settings());
    }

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
