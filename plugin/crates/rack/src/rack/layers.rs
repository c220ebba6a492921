//! The part of a rack that is looked after off the audio thread.

use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex};

use consort_core::instrument::Herald;
use consort_core::{Attached, Failure, Slot, Status, lock};
use consort_dsp::lanes::set_bits;
use consort_effects::EFFECTS;

use super::layer::Layer;
use super::placement;
use crate::{LAYERS, Patch};

/// The processors of a rack's layers. Clones reach the same ones. Not for a live audio thread.
#[derive(Clone)]
pub struct Layers(Arc<Shared>);

struct Shared {
    sample_rate: f32,
    slots: [Vec<Slot>; LAYERS],
    heralds: [Vec<Herald>; LAYERS],
    /// Every attachment that the audio thread may hold, so that it is never the last to.
    attachments: Mutex<Vec<Attached>>,
    /// Those of the present patch.
    held: Mutex<Vec<Attached>>,
    /// A bit for each effect whose failure has yet to be logged.
    failed_effects: AtomicU8,
}

impl Drop for Shared {
    fn drop(&mut self) {
        lock(&self.held).iter().for_each(|attached| attached.0.release());
    }
}

impl Layers {
    pub(super) fn new(layers: &[Layer; LAYERS], sample_rate: f32) -> Self {
        let places = layers.each_ref().map(|layer| layer.places.iter());
        Self(Arc::new(Shared {
            sample_rate,
            slots: places.clone().map(|places| places.map(|place| place.slot.clone()).collect()),
            heralds: places.map(|places| places.map(|place| place.herald.clone()).collect()),
            attachments: Mutex::default(),
            held: Mutex::default(),
            failed_effects: AtomicU8::new(0),
        }))
    }

    /// Builds all that `patch` needs on this thread, so that it is ready on the very frame on which
    /// the rack takes it up. A processor that has failed is left until then, or it would fail again.
    pub(super) fn prepare(&self, patch: &Patch) {
        let mut kept = lock(&self.0.attachments);
        kept.retain(|attached| Arc::strong_count(&attached.0) > 1);
        let attachments = patch.settings().attachments.clone();
        attachments.iter().for_each(|attached| attached.0.hold());
        patch.prepare();
        placement::filters(patch.attached(patch.catalog().hrtf), self.0.sample_rate);
        let older = std::mem::replace(&mut *lock(&self.0.held), attachments);
        older.iter().for_each(|attached| attached.0.release());
        for attached in &patch.settings().attachments {
            if !kept.contains(attached) {
                kept.push(attached.clone());
            }
        }
        drop(kept);
        for (layer, indices) in patch.catalog().layers.iter().enumerate() {
            let Some(kind) = indices.selected(patch.values()) else { continue };
            let slot = &self.0.slots[layer][kind];
            slot.want(true);
            if slot.status() != Status::Failed {
                slot.restart();
            }
            let attachments = &patch.settings().attachments[indices.attachments[kind].clone()];
            self.0.heralds[layer][kind].announce(attachments);
        }
    }

    /// Why a layer's processor last failed. Layer A is 0.
    pub fn failure(&self, layer: usize) -> Option<Failure> {
        self.0.slots[layer].iter().find_map(Slot::failure)
    }

    /// The name and the reason of a processor that has failed for good.
    pub fn first_failure(&self) -> Option<(&str, Failure)> {
        let mut out = self.0.slots.iter().flatten().filter(|slot| slot.status() == Status::Failed);
        out.find_map(|slot| Some((slot.name(), slot.failure()?)))
    }

    /// Builds a layer's failed processor again, on this thread.
    pub fn restart(&self, layer: usize) {
        self.0.slots[layer].iter().for_each(Slot::restart);
    }

    /// This one is for the audio thread.
    pub(super) fn note_failed_effects(&self, effects: u8) {
        self.0.failed_effects.fetch_or(effects, Ordering::Relaxed);
    }

    pub(super) fn tend(&self) {
        self.0.slots.iter().flatten().for_each(|slot| _ = slot.tend());
        for effect in set_bits(self.0.failed_effects.swap(0, Ordering::Relaxed)) {
            log::error!("the {} failed and is bypassed", EFFECTS[effect].key);
        }
    }
}
