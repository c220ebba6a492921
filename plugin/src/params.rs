//! The rack's parameters as the host sees them: linear ranges, under our own curves and text.

use std::collections::BTreeMap;

use std::sync::{Arc, Mutex};

use consort_rack::core::lock;
use consort_rack::{Catalog, DEFAULT_PRESET, Loader, Patch, Presets, Rack};
use nice_plug::params::InternalParamMut;
use nice_plug::prelude::*;

use crate::changes::Changes;
use crate::state;

enum HostParam {
    /// Holds the position, from 0 to 1.
    Continuous(FloatParam),
    /// Holds the value.
    Stepped(IntParam),
}

impl HostParam {
    fn new(catalog: &Arc<Catalog>, index: usize, default: f32, changes: &Arc<Changes>) -> Self {
        let param = &catalog.params()[index];
        let (shown, typed, changes) = (catalog.clone(), catalog.clone(), changes.clone());
        if param.is_continuous() {
            let range = FloatRange::Linear { min: 0.0, max: 1.0 };
            let show = move |at| shown.params()[index].format(shown.params()[index].value_at(at));
            let parse = move |text: &str| {
                let param = &typed.params()[index];
                Some(param.position(param.snap(param.parse(text)?)))
            };
            let host = FloatParam::new(&param.name, param.position(default), range)
                .with_value_to_string(Arc::new(show))
                .with_string_to_value(Arc::new(parse))
                .with_callback(Arc::new(move |_| changes.mark(index)));
            Self::Continuous(host)
        } else {
            let (min, max) = param.bounds();
            let range = IntRange::Linear { min: min as i32, max: max as i32 };
            let parse = move |text: &str| {
                Some(typed.params()[index].parse(text)?.clamp(min.into(), max.into()) as i32)
            };
            let host = IntParam::new(&param.name, default as i32, range)
                .with_value_to_string(Arc::new(move |value| {
                    shown.params()[index].format(value as f32)
                }))
                .with_string_to_value(Arc::new(parse))
                .with_callback(Arc::new(move |_| changes.mark(index)));
            Self::Stepped(if param.automatable { host } else { host.non_automatable() })
        }
    }
}

/// One host parameter for each of the catalog's, and the rest of the patch.
pub struct HostParams {
    catalog: Arc<Catalog>,
    params: Box<[HostParam]>,
    changes: Arc<Changes>,

    /// The patch that was last restored, for all of it that is no host parameter.
    restored: Mutex<Patch>,
    loader: Mutex<Option<Loader>>,
}

impl Default for HostParams {
    fn default() -> Self {
        let catalog = Catalog::built_in();
        let presets = Presets::factory(catalog.clone());
        let patch = presets.load(DEFAULT_PRESET).expect("the default preset is built in").patch;
        let changes = Arc::new(Changes::new(patch.values().len()));
        let values = patch.values().iter().enumerate();
        Self {
            params: values
                .map(|(index, &value)| HostParam::new(&catalog, index, value, &changes))
                .collect(),
            restored: Mutex::new(patch),
            loader: Mutex::new(None),
            catalog,
            changes,
        }
    }
}

impl HostParams {
    /// The patch as it stands, without the host's modulation.
    pub fn patch(&self) -> Patch {
        let mut patch = lock(&self.restored);
        for (index, (host, param)) in self.params.iter().zip(self.catalog.params()).enumerate() {
            let value = match host {
                HostParam::Continuous(host) => param.value_at(host.unmodulated_plain_value()),
                HostParam::Stepped(host) => host.unmodulated_plain_value() as f32,
            };
            patch.set_value(index, value.into());
        }
        patch.clone()
    }

    /// Has later restores go to a new rack, which was made from [`patch`](Self::patch).
    pub fn attach(&self, rack: &mut Rack) {
        *lock(&self.loader) = Some(rack.loader());
        self.changes.mark_all();
    }

    /// Gives the rack the values that have changed.
    pub fn hand_over(&self, rack: &mut Rack) {
        self.changes.take(|index| match &self.params[index] {
            HostParam::Continuous(host) => {
                rack.set(index, self.catalog.params()[index].value_at(host.value()))
            }
            HostParam::Stepped(host) => rack.set(index, host.value() as f32),
        });
    }

    /// The rack gets the whole patch first, so the parameters that follow one by one tell it nothing
    /// new. `saved` has the host's own exact positions, which it expects back where they agree.
    fn restore(&self, patch: Patch, saved: impl Fn(&str) -> Option<f32>) {
        let mut restored = lock(&self.restored);
        if let Some(loader) = &mut *lock(&self.loader) {
            loader.load(&patch);
        }
        for ((host, param), &value) in
            self.params.iter().zip(self.catalog.params()).zip(patch.values())
        {
            let agrees = |at: &f32| (0.0..=1.0).contains(at) && param.value_at(*at) == value;
            // SAFETY: nice-plug reserves these for its wrappers, so that no change is made behind
            // the host's back. The host has asked for this one, and the wrapper has it read all
            // values again afterwards.
            unsafe {
                match host {
                    HostParam::Continuous(host) => host._internal_set_plain_value(
                        saved(&param.key).filter(agrees).unwrap_or_else(|| param.position(value)),
                    ),
                    HostParam::Stepped(host) => host._internal_set_plain_value(value as i32),
                }
            };
        }
        // The host's modulation still applies, also to parameters that haven't moved.
        self.changes.mark_all();
        *restored = patch;
    }
}

// SAFETY: the pointers lead into `self.params`, which never moves or changes while `self` lives.
unsafe impl Params for HostParams {
    fn param_map(&self) -> Vec<(String, ParamPtr, String)> {
        let describe = |(host, param): (&HostParam, &consort_rack::core::params::Param)| {
            let pointer = match host {
                HostParam::Continuous(host) => host.as_ptr(),
                HostParam::Stepped(host) => host.as_ptr(),
            };
            let group = param.key.rsplit_once('.').map_or("", |(group, _)| group);
            (param.key.clone(), pointer, group.replace('.', "/"))
        };
        self.params.iter().zip(self.catalog.params()).map(describe).collect()
    }

    fn serialize_fields(&self) -> BTreeMap<String, String> {
        state::save(&self.patch())
    }

    fn deserialize_fields(&self, fields: &BTreeMap<String, String>) {
        if let Some(patch) = state::load(&self.catalog, fields) {
            self.restore(patch, |key| state::position(fields, key));
        }
    }
}
