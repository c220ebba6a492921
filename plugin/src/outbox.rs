//! Telling the host of all the values that a whole new patch has changed.
//!
//! The parameters have their new values at once. The host hears of them in batches, since nice-plug
//! drops what passes 2,048 events, and plays each back to us a little later. Each batch ends by
//! moving the revision, whose return says that all before it has come back.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use consort_rack::core::lock;
use nice_plug::context::gui::GuiContext;
use nice_plug::prelude::*;

pub const REVISION_KEY: &str = "revision";
const REVISIONS: i32 = 1000;
/// Each takes three events.
const BATCH: usize = 256;
/// A VST3 host plays nothing back while it bypasses the plugin.
const VST3_PATIENCE: Duration = Duration::from_secs(1);

/// What a place in [`Outbox::echoes`] holds unless it is a value.
const NO_ECHO: f32 = f32::NEG_INFINITY;
const TRUE_ECHO: f32 = f32::INFINITY;

#[derive(Default)]
struct Unsent {
    indices: BTreeSet<usize>,
    /// Something has changed, if only what is no parameter.
    is_due: bool,
    /// When the batch that is on its way was sent.
    sent_at: Option<Instant>,
}

pub struct Outbox {
    /// No part of the sound. Moving it is also the only way to have a project marked as changed.
    pub revision: IntParam,
    awaited: Arc<AtomicI32>,
    has_returned: Arc<AtomicBool>,
    is_in_flight: AtomicBool,
    /// For each parameter whose echo is on its way but out of date: the value that it is to keep.
    echoes: Box<[AtomicF32]>,
    unsent: Mutex<Unsent>,
}

impl Outbox {
    pub fn new(count: usize) -> Self {
        let (awaited, has_returned) =
            (Arc::new(AtomicI32::new(-1)), Arc::new(AtomicBool::new(false)));
        let (number, flag) = (Arc::clone(&awaited), Arc::clone(&has_returned));
        let on_change = move |revision| {
            if number.compare_exchange(revision, -1, SeqCst, SeqCst).is_ok() {
                flag.store(true, SeqCst);
            }
        };
        let revision =
            IntParam::new("Revision", 0, IntRange::Linear { min: 0, max: REVISIONS - 1 });
        Self {
            revision: revision.non_automatable().with_callback(Arc::new(on_change)),
            awaited,
            has_returned,
            is_in_flight: AtomicBool::new(false),
            echoes: (0..count).map(|_| AtomicF32::new(NO_ECHO)).collect(),
            unsent: Mutex::default(),
        }
    }

    /// Notes a change of the patch, and the parameters that it has moved.
    pub fn add(&self, indices: impl Iterator<Item = usize>) {
        let mut unsent = lock(&self.unsent);
        unsent.indices.extend(indices);
        unsent.is_due = true;
    }

    pub fn is_due(&self) -> bool {
        lock(&self.unsent).is_due
    }

    /// Keeps an echo that is on its way from undoing a newer value. Call it before setting that.
    pub fn outdate(&self, index: usize, plain: f32) {
        let _ = self.echoes[index]
            .fetch_update(SeqCst, SeqCst, |echo| (echo != NO_ECHO).then_some(plain));
    }

    /// The value that counts in place of the parameter's own, if there is one.
    pub fn kept(&self, index: usize) -> Option<f32> {
        Some(self.echoes[index].load(SeqCst)).filter(|plain| plain.is_finite())
    }

    /// Once a batch has come back, has `set` put right what it has undone. This never waits.
    pub fn settle(&self, set: impl Fn(usize, f32)) {
        if self.has_returned.load(SeqCst) && self.has_returned.swap(false, SeqCst) {
            for (index, echo) in self.echoes.iter().enumerate() {
                // This repeats if the value is outdated once more meanwhile.
                let _ = echo.fetch_update(SeqCst, SeqCst, |plain| {
                    if plain.is_finite() {
                        set(index, plain);
                    }
                    Some(NO_ECHO)
                });
            }
            self.is_in_flight.store(false, SeqCst);
        }
    }

    /// Has `tell` send the next batch, unless one is on its way.
    pub fn send(&self, host: &GuiContext, tell: impl Fn(usize)) {
        let mut unsent = lock(&self.unsent);
        if self.is_in_flight.load(SeqCst) {
            let is_overdue = unsent.sent_at.is_some_and(|at| at.elapsed() > VST3_PATIENCE);
            if is_overdue
                && host.plugin_api() == PluginApi::Vst3
                && self.awaited.swap(-1, SeqCst) >= 0
            {
                self.has_returned.store(true, SeqCst);
            }
            return;
        } else if !unsent.is_due {
            return;
        }
        let batch: Vec<_> = std::iter::from_fn(|| unsent.indices.pop_first()).take(BATCH).collect();
        (unsent.is_due, unsent.sent_at) = (!unsent.indices.is_empty(), Some(Instant::now()));
        drop(unsent);

        let (revision, setter) = ((self.revision.value() + 1) % REVISIONS, host.param_setter());
        self.is_in_flight.store(true, SeqCst);
        self.awaited.store(revision, SeqCst);
        for index in batch {
            self.echoes[index].store(TRUE_ECHO, SeqCst);
            tell(index);
        }
        setter.begin_set_parameter(&self.revision);
        setter.set_parameter(&self.revision, revision);
        setter.end_set_parameter(&self.revision);
    }
}
