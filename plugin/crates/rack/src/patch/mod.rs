//! A patch: all that makes one sound, and its TOML text.

mod files;
mod read;
mod remark;
mod slots;
mod vary;
mod write;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use consort_core::instrument::{Kind, Settings};
use consort_core::params::Param;

pub use self::read::{Loaded, PatchError};
pub use self::remark::Remark;

use crate::catalog::nearest;
use crate::{Catalog, Controllers, LAYER_KEYS};

/// The version of the patch format that is written.
pub const FORMAT: i64 = 1;

/// A value for each parameter of a [`Catalog`], and what describes the sound. Its `Display` is the
/// text of a preset file.
#[derive(Clone)]
pub struct Patch {
    /// What the sound is called.
    pub name: String,
    /// Where a preset browser files it.
    pub category: String,
    /// One line about it.
    pub description: String,
    /// What the macros do, from the first. Those past the end have no name.
    pub macro_names: Vec<String>,
    /// What MIDI controllers move.
    pub controllers: Controllers,
    catalog: Arc<Catalog>,
    /// The catalog's, with what attachments declare in place of their slots.
    params: Arc<[Param]>,
    settings: Settings,
    /// Each attachment's text.
    texts: Vec<Arc<str>>,
    format: i64,
    /// What this version can't use. It is written back as it came.
    foreign: BTreeMap<String, toml::Value>,
}

impl Patch {
    /// The empty patch: every parameter at its default.
    pub fn new(catalog: Arc<Catalog>) -> Self {
        let values = catalog.params().iter().map(|param| param.default).collect();
        let attachments = catalog.attachments().iter().map(|key| key.default.clone()).collect();
        Self {
            name: String::new(),
            category: String::new(),
            description: String::new(),
            macro_names: Vec::new(),
            controllers: Controllers::default(),
            texts: catalog.attachments().iter().map(|key| key.declared.default.into()).collect(),
            params: Arc::clone(&catalog.params),
            catalog,
            settings: Settings { values, attachments, ..Settings::default() },
            format: FORMAT,
            foreign: BTreeMap::new(),
        }
    }

    /// The catalog whose parameters it holds.
    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    /// The values by index, in real units. A slot's is a position: see [`shown`](Self::shown).
    pub fn values(&self) -> &[f32] {
        &self.settings.values
    }

    /// The value of the parameter with this key.
    pub fn get(&self, key: &str) -> Option<f32> {
        let held = self.catalog.index_of(key).map(|index| self.values()[index]);
        held.or_else(|| Some(self.shown(self.index_of(key)?)))
    }

    /// The instrument that a layer runs. Layer A is 0.
    pub fn kind(&self, layer: usize) -> Option<&Kind> {
        Some(&self.catalog.kinds()[self.catalog.layers[layer].selected(self.values())?])
    }

    /// The source of all the sound's randomness.
    pub fn seed(&self) -> u32 {
        self.settings.seed as u32
    }

    /// Changes the seed.
    pub fn set_seed(&mut self, seed: u32) {
        self.settings.seed = seed.into();
    }

    /// Sets a parameter by its index, to the nearest value that it can take.
    pub fn set_value(&mut self, index: usize, value: f64) {
        let param = &self.catalog.params()[index];
        let value = param.snap(value);
        if std::mem::replace(&mut self.settings.values[index], value) != value {
            self.foreign.remove(&param.key);
            self.foreign.remove(&self.params[index].key);
        }
    }

    /// Sets a key from typed text, such as `-6`, `1.2 kHz` or `saw`. A value out of range is
    /// clamped, and the `Ok` remark says so.
    pub fn set(&mut self, key: &str, text: &str) -> Result<Option<Remark>, Remark> {
        if let Some(index) = self.catalog.attachment_index(key) {
            return self.attach(index, text).map(|()| None);
        } else if let Some(number) = Controllers::number_of(key) {
            return self.assign(number, text.trim()).map(|()| None);
        }
        let index = self.index_of(key).ok_or_else(|| Remark::UnknownKey {
            key: key.to_owned(),
            nearest: self.nearest_key(key).to_owned(),
        })?;
        // A slot can be set by its own key too, as a position.
        let is_shown = self.params[index].key == key;
        let params = Arc::clone(if is_shown { &self.params } else { &self.catalog.params });
        let param = &params[index];
        let (key, given) = (key.to_owned(), text.trim().to_owned());
        let Some(value) = param.parse(text) else {
            return Err(Remark::Unusable { key, given, takes: param.describe_range() });
        };
        self.set_value(index, if is_shown { self.held_for(index, value).into() } else { value });
        let (min, max) = param.bounds();
        let used = param.format(param.snap(value));
        Ok((!(min..=max).contains(&(value as f32))).then_some(Remark::Clamped { key, given, used }))
    }

    fn assign(&mut self, number: u8, target: &str) -> Result<(), Remark> {
        let (index, can_learn) = (self.index_of(target), Controllers::can_learn(number));
        if target != "none" && !(can_learn && index.is_some()) {
            let takes = match can_learn {
                true => format!("none or a key, such as `{}`", self.nearest_key(target)),
                false => "only none, since that controller has a job of its own".to_owned(),
            };
            return Err(Remark::Unusable {
                key: Controllers::key(number),
                given: target.into(),
                takes,
            });
        }
        self.controllers.assign(number, index);
        self.foreign.remove(&Controllers::key(number));
        Ok(())
    }

    /// The key that somebody who typed `typed` most likely meant.
    fn nearest_key(&self, typed: &str) -> &str {
        let attachments = self.catalog.attachments().iter().map(|attachment| &*attachment.key);
        let keys = self.params.iter().map(|param| &*param.key).chain(attachments);
        let found = nearest(typed, keys).unwrap_or_default();
        self.namesake(found, typed).unwrap_or(found)
    }

    /// The knob of the same name in the instrument that the layer runs, unless `typed` names `key`'s own.
    fn namesake(&self, key: &str, typed: &str) -> Option<&str> {
        let [layer, kind, knob] = key.splitn(3, '.').collect::<Vec<_>>()[..] else { return None };
        let kinds = self.catalog.kinds();
        kinds.iter().find(|own| own.key == kind && !typed.contains(kind))?;
        let running = self.kind(LAYER_KEYS.iter().position(|own| *own == layer)?)?;
        let index = self.index_of(&format!("{layer}.{}.{knob}", running.key))?;
        Some(&self.params[index].key)
    }

    /// Takes the effects and the output stage out of the way.
    pub fn make_dry(&mut self) {
        for index in self.catalog.ways_to_effects() {
            self.set_value(index, 0.0);
        }
        self.set("master.output.mode", "off").expect("every catalog has the output stage");
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }
}

/// Equal patches have the same text.
impl PartialEq for Patch {
    fn eq(&self, other: &Self) -> bool {
        fn parts(patch: &Patch) -> impl PartialEq {
            let Patch { name, category, description, macro_names, controllers, .. } = patch;
            let sound = (patch.values(), patch.seed(), &patch.texts);
            (
                sound,
                name,
                category,
                description,
                macro_names,
                controllers,
                patch.format,
                &patch.foreign,
            )
        }
        parts(self) == parts(other)
    }
}

impl fmt::Debug for Patch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
