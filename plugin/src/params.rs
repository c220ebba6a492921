//! The patch, as the host, the editor and the rack share it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use consort_editor::Change;
use consort_rack::core::{Patience, Readiness, lock};
use consort_rack::{Catalog, DEFAULT_PRESET, LAYERS, Loader, Patch, Presets, Rack, Remote};
use nice_plug::context::gui::GuiContext;
use nice_plug::params::InternalParamMut;
use nice_plug::prelude::*;

use crate::changes::Changes;
use crate::host_param::{HostParam, Wording, plain_of, value_of};
use crate::outbox::{Outbox, REVISION_KEY};
use crate::state;

struct Kept {
    /// Its values are brought up to date whenever it is needed.
    patch: Patch,
    loader: Option<Loader>,
}

/// One host parameter for each of the catalog's, and the rest of the patch.
pub struct HostParams {
    catalog: Arc<Catalog>,
    pub params: Box<[HostParam]>,
    changes: Arc<Changes>,
    wording: Wording,
    outbox: Outbox,
    /// Those that learned MIDI controllers have moved, of which the host hears while a window is open.
    controlled: Changes,
    has_restored: AtomicBool,
    kept: Mutex<Kept>,
    pub remote: Mutex<Option<Remote>>,
}

impl Default for HostParams {
    fn default() -> Self {
        let catalog = consort_script::catalog();
        let presets = Presets::factory(catalog.clone());
        let patch = presets.load(DEFAULT_PRESET).expect("the default preset is built in").patch;
        let changes = Arc::new(Changes::new(patch.values().len()));
        let wording = Wording::new(&patch);
        let values = patch.values().iter().enumerate();
        Self {
            params: values
                .map(|(index, &value)| {
                    HostParam::new(&catalog.params()[index], index, value, &wording, &changes)
                })
                .collect(),
            outbox: Outbox::new(patch.values().len()),
            controlled: Changes::new(patch.values().len()),
            has_restored: AtomicBool::new(false),
            kept: Mutex::new(Kept { patch, loader: None }),
            remote: Mutex::new(None),
            catalog,
            changes,
            wording,
        }
    }
}

impl HostParams {
    fn plain(&self, index: usize) -> f32 {
        self.outbox.kept(index).unwrap_or_else(|| self.params[index].unmodulated())
    }

    fn set_plain(&self, index: usize, plain: f32) {
        self.outbox.outdate(index, plain);
        self.params[index].set(plain);
        self.changes.mark(index);
    }

    /// Sets a parameter without a word to the host, and returns its plain value.
    pub fn set(&self, index: usize, value: f32) -> f32 {
        let plain = plain_of(&self.catalog.params()[index], value);
        self.set_plain(index, plain);
        plain
    }

    fn settle(&self) {
        self.outbox.settle(|index, plain| {
            self.params[index].set(plain);
            self.changes.mark(index);
        });
    }

    fn update(&self, patch: &mut Patch) {
        for (index, param) in self.catalog.params().iter().enumerate() {
            patch.set_value(index, value_of(param, self.plain(index)).into());
        }
    }

    /// The patch as it stands, without the host's modulation.
    pub fn patch(&self) -> Patch {
        let mut kept = lock(&self.kept);
        self.update(&mut kept.patch);
        kept.patch.clone()
    }

    /// Has `build` make a rack of the patch, and connects that in place of any earlier one.
    pub fn build_rack(&self, build: impl FnOnce(&Patch) -> Rack) -> Rack {
        let mut kept = lock(&self.kept);
        self.update(&mut kept.patch);
        let mut rack = build(&kept.patch);
        kept.loader = Some(rack.loader());
        let remote = rack.remote();
        remote.set_watching(false);
        *lock(&self.remote) = Some(remote);
        self.changes.mark_all();
        rack
    }

    /// Gives the rack the values that have changed.
    pub fn hand_over(&self, rack: &mut Rack) {
        self.settle();
        self.changes.take(|index| {
            let plain = self.outbox.kept(index).unwrap_or_else(|| self.params[index].modulated());
            rack.set(index, value_of(&self.catalog.params()[index], plain));
        });
    }

    /// Takes over what learned MIDI controllers have done to the rack.
    pub fn follow(&self, rack: &Rack) {
        rack.moves().take(|index, value| {
            self.set(index, value);
            self.controlled.mark(index);
        });
    }

    /// Whether the host has restored a state since the last call.
    pub fn take_restored(&self) -> bool {
        self.has_restored.swap(false, Ordering::SeqCst)
    }

    /// The rack gets the whole patch first, so the parameters that follow one by one tell it nothing
    /// new. `saved` has the host's own exact positions, which it expects back where they agree.
    /// Returns the indices of those that have moved.
    fn take_up(
        &self,
        patch: Patch,
        change: Change,
        saved: impl Fn(usize) -> Option<f32>,
    ) -> Vec<usize> {
        let mut kept = lock(&self.kept);
        if let Some(loader) = &mut kept.loader {
            change.deliver(&patch, loader);
        }
        let mut moved = Vec::new();
        for (index, (param, &value)) in self.catalog.params().iter().zip(patch.values()).enumerate()
        {
            let value_at = |at: f32| {
                patch.declared(index).map_or_else(|| param.value_at(at), |knob| knob.in_slot(at))
            };
            let agrees = |at: &f32| {
                param.is_continuous()
                    && (0.0..=1.0).contains(at)
                    && value_at(*at) == patch.shown(index)
            };
            let plain = saved(index).filter(agrees).unwrap_or_else(|| plain_of(param, value));
            moved.extend((plain != self.plain(index)).then_some(index));
            // This marks all, since the host's modulation still applies to those that haven't moved.
            self.set_plain(index, plain);
        }
        self.wording.follow(&patch);
        kept.patch = patch;
        moved
    }

    /// Takes up a patch from the editor. The host is to hear of what moves, and of `untold`.
    pub fn replace(&self, patch: &Patch, change: Change, untold: Vec<usize>) {
        let moved = self.take_up(patch.clone(), change, |index| Some(self.plain(index)));
        self.outbox.add(moved.into_iter().chain(untold));
    }

    pub fn has_news_for_host(&self) -> bool {
        self.controlled.take(|index| self.outbox.add([index].into_iter()));
        self.outbox.is_due()
    }

    pub fn tell_host(&self, host: &GuiContext) {
        self.settle();
        self.outbox.send(host, |index| {
            let param = &self.params[index];
            param.begin_gesture(host);
            param.tell(host, self.plain(index));
            param.end_gesture(host);
        });
    }
}

// SAFETY: the pointers lead into `self`, whose parameters never move or change while it lives.
unsafe impl Params for HostParams {
    fn param_map(&self) -> Vec<(String, ParamPtr, String)> {
        let describe = |(host, param): (&HostParam, &consort_rack::core::params::Param)| {
            let group = param.key.rsplit_once('.').map_or("", |(group, _)| group);
            (param.key.clone(), host.pointer(), group.replace('.', "/"))
        };
        let revision = (REVISION_KEY.to_owned(), self.outbox.revision.as_ptr(), String::new());
        self.params.iter().zip(self.catalog.params()).map(describe).chain([revision]).collect()
    }

    fn serialize_fields(&self) -> BTreeMap<String, String> {
        state::save(&self.patch())
    }

    fn deserialize_fields(&self, fields: &BTreeMap<String, String>) {
        if let Some(patch) = state::load(&self.catalog, fields) {
            // A bounce may begin at once, and hosts don't reliably say that it is one.
            patch.load_files(Patience::LIMIT);
            for layer in 0..LAYERS {
                if let Readiness::Failed(why) = patch.readiness(layer) {
                    log::error!("{why}");
                }
            }
            self.take_up(patch, Change::Load, |at| {
                state::position(fields, &self.catalog.params()[at].key)
            });
            self.has_restored.store(true, Ordering::SeqCst);
            let revision = &self.outbox.revision;
            if let Some(saved) = state::position(fields, REVISION_KEY) {
                // SAFETY: as in `HostParam::set`.
                unsafe {
                    revision
                        ._internal_set_normalized_value(revision.preview_normalized(saved as i32))
                };
            }
        }
    }
}
