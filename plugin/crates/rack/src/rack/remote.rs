//! Reaching a running rack from other threads.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use consort_core::instrument::Settings;
use consort_core::notes::{Event, EventSender};
use consort_core::{Outbox, Reader, Receiver, Wire, Writer};
use consort_effects::Stereo;
use consort_effects::space::OutOfRange;

use super::outlet::{Outlet, Sent};
use super::watch::{LISTENING, NOT_LEARNING, Signals};
use super::{Layers, Meters};
use crate::tracks::check_volume;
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
    /// Held notes go on if their layer keeps its instrument, notes that come meanwhile wait for the new
    /// sound, and the effects' tails end.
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
    pub(super) outlets: Outbox<Option<Outlet>>,
    pub(super) connection: Option<Connection>,
}

/// What keeps a wire going. Dropping it tells the rack.
pub(super) struct Connection(Box<dyn Any + Send>, Arc<AtomicBool>);

impl Drop for Connection {
    fn drop(&mut self) {
        self.1.store(false, Relaxed);
    }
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

    /// Has all that the rack plays glide to a gain from 0 to 16, as a player's own volume does. It is no part
    /// of the patch, so it outlasts a preset.
    pub fn set_volume(&self, gain: f32) -> Result<(), OutOfRange> {
        check_volume(gain).map(|()| self.signals.volume.store(gain.to_bits(), Relaxed))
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

    /// Has the rack's Link layers play what comes over a wire, in place of any earlier one. Nothing but
    /// silence is sent while it has no such layer. `connection` is kept for as long as the wire is in use.
    pub fn connect(&mut self, (connection, wire): (impl Any + Send, impl Wire), sent: Sent) {
        let is_open = Arc::new(AtomicBool::new(true));
        self.outlets.send(Some(Outlet::new(
            Box::new(wire),
            sent,
            Arc::clone(&is_open),
            self.sample_rate,
        )));
        self.connection = Some(Connection(Box::new(connection), is_open));
    }

    /// What [`connect`](Self::connect) has been given to keep, if that is a `T`.
    pub fn connection<T: Any>(&self) -> Option<&T> {
        self.connection.as_ref()?.0.downcast_ref()
    }

    /// Drops that. The rack lets go of the wire once it has fallen silent.
    pub fn disconnect(&mut self) {
        self.connection = None;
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
