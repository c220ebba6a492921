//! Reaching a running rack from other threads.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use consort_core::instrument::Settings;
use consort_core::notes::{Event, EventSender};
use consort_core::{Reader, Receiver, Writer};
use consort_effects::Stereo;

use super::watch::{LISTENING, NOT_LEARNING, Signals};
use super::{Layers, Meters};
use crate::{Controllers, Patch};

/// A patch on its way to the audio thread.
#[derive(Clone, PartialEq)]
pub(super) struct Delivery {
    /// Makes the same patch again a change, since the rack's values may have moved in between.
    pub number: u64,
    pub settings: Settings,
    pub controllers: Controllers,
}

/// Hands a running rack whole patches, from one other thread.
pub struct Loader {
    pub(super) layers: Layers,
    pub(super) writer: Writer<Delivery>,
    pub(super) delivery: Delivery,
}

impl Loader {
    /// Changes to another sound in one step, at the bottom of a dip of 12 ms if anything sounds.
    /// Held notes go on with the new sound, and the effects' tails end.
    pub fn load(&mut self, patch: &Patch) {
        self.layers.prepare(patch);
        self.publish(patch, true);
    }

    /// Takes up an edited patch as if its knobs had been turned.
    pub fn edit(&mut self, patch: &Patch) {
        let pairs = patch.settings().attachments.iter().zip(&self.delivery.settings.attachments);
        let changed = pairs.zip(patch.catalog().attachments()).filter(|((new, old), _)| new != old);
        let needs_silence = changed.map(|(_, key)| !key.crossfades).max();
        if needs_silence.is_some() {
            self.layers.prepare(patch);
        }
        self.publish(patch, needs_silence == Some(true));
    }

    fn publish(&mut self, patch: &Patch, is_new: bool) {
        let generation = self.delivery.settings.generation + u64::from(is_new);
        self.delivery = Delivery {
            number: self.delivery.number + 1,
            settings: Settings { generation, ..patch.settings().clone() },
            controllers: patch.controllers,
        };
        self.writer.publish(&self.delivery);
    }
}

/// Plays and watches a rack from one other thread.
pub struct Remote {
    pub(super) layers: Layers,
    pub(super) sample_rate: f32,
    pub(super) events: EventSender,
    pub(super) meters: Reader<Meters>,
    pub(super) output: Receiver<Stereo>,
    pub(super) signals: Arc<Signals>,
}

impl Remote {
    /// Sends an event, to take effect on its frame.
    pub fn send(&mut self, event: Event) {
        self.events.send(event);
    }

    /// The first frame of the rack's next block. An event stamped with it or later, and sent before
    /// that block begins, lands exactly.
    pub fn frame(&self) -> u64 {
        self.signals.frame.load(Relaxed)
    }

    /// The rack's frames a second.
    pub fn sample_rate(&self) -> f32 {
        self.sample_rate
    }

    /// Has the rack gather [`meters`](Self::meters) and [`output`](Self::output), as it does at
    /// first, or spare itself that.
    pub fn set_watching(&self, watching: bool) {
        self.signals.watched.store(watching, Relaxed);
    }

    /// The quanta that have sounded since the last call. At most 8,192 frames are kept.
    pub fn output(&mut self) -> impl Iterator<Item = Stereo> {
        (0..self.output.waiting()).filter_map(|_| self.output.receive())
    }

    /// Has the rack [`hush`](super::Rack::hush).
    pub fn hush(&self) {
        self.signals.wants_hush.store(true, Relaxed);
    }

    /// Listens for a MIDI controller to learn, and returns the first that has moved since the first
    /// call. Until [`stop_listening`](Self::stop_listening), those have no effect.
    pub fn listen(&self) -> Option<u8> {
        let heard =
            self.signals.learning.compare_exchange(NOT_LEARNING, LISTENING, Relaxed, Relaxed);
        heard.err().filter(|&number| number < LISTENING)
    }

    /// Undoes [`listen`](Self::listen).
    pub fn stop_listening(&self) {
        self.signals.learning.store(NOT_LEARNING, Relaxed);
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
