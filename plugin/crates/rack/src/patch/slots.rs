//! Controls that an attachment declares. Hosts can't be given new parameters, so an instrument has
//! fixed slots, which hold those controls' positions. Users see them by name and in real units.

use std::sync::Arc;

use consort_core::params::Param;

use super::read::as_typed;
use super::{Patch, Remark};

impl Patch {
    /// The parameters as users see them: the catalog's, with what is declared in place of its slot.
    pub fn params(&self) -> &Arc<[Param]> {
        &self.params
    }

    /// The index of the parameter with this key, whether it is the catalog's or declared.
    pub fn index_of(&self, key: &str) -> Option<usize> {
        let declared =
            || self.catalog.slots.iter().copied().find(|&slot| self.params[slot].key == key);
        self.catalog.index_of(key).or_else(declared)
    }

    pub(crate) fn knows(&self, key: &str) -> bool {
        self.catalog.knows(key) || self.index_of(key).is_some()
    }

    /// The control that has been declared for the slot with this index.
    pub fn declared(&self, index: usize) -> Option<&Param> {
        Some(&self.params[index])
            .filter(|param| self.catalog.params()[index].is_slot() && !param.is_slot())
    }

    /// The value of one of the [`params`](Self::params).
    pub fn shown(&self, index: usize) -> f32 {
        let held = self.values()[index];
        self.declared(index).map_or(held, |param| param.in_slot(held))
    }

    /// What [`values`](Self::values) holds for such a value.
    pub fn held_for(&self, index: usize, shown: f64) -> f32 {
        self.declared(index)
            .map_or_else(|| self.params[index].snap(shown), |param| param.to_slot(shown))
    }

    /// The indices of the slots that an attachment's controls take.
    pub fn slots_of(&self, attachment: usize) -> Vec<usize> {
        let prefix = &self.catalog.attachments()[attachment].prefix;
        self.catalog
            .slots
            .iter()
            .copied()
            .filter(|&slot| self.params[slot].key.starts_with(prefix))
            .collect()
    }

    /// Gives an attachment's controls their slots. One with the key of an earlier one keeps that one's
    /// MIDI controller, and its value unless that was the default.
    pub(super) fn fill_slots(&mut self, attachment: usize) {
        let (older, slots) = (self.clone(), self.slots_of(attachment));
        let (catalog, declared) = (&older.catalog, older.attached(attachment).0.params());
        let mut params = self.params.to_vec();
        for (place, &slot) in slots.iter().enumerate() {
            let own = &catalog.params()[slot];
            // Its name begins with the slot's, by which a host knows it.
            let under =
                |param: &Param| param.under(&catalog.attachments()[attachment].prefix, &own.name);
            params[slot] = declared.get(place).map_or_else(|| own.clone(), under);
        }
        self.params = params.into();

        for &slot in &slots {
            let param = &self.params[slot];
            let was = older
                .index_of(&param.key)
                .filter(|&at| older.shown(at) != older.params[at].default);
            let value = was.and_then(|at| param.parse(&older.params[at].format(older.shown(at))));
            self.settings.values[slot] = self.held_for(slot, value.unwrap_or(param.default.into()));
        }
        for (number, target) in
            older.controllers.iter().filter(|(_, at)| older.declared(*at).is_some())
        {
            self.controllers.assign(number, self.index_of(&older.params[target].key));
        }
        for slot in slots {
            self.take_up_foreign(&self.params[slot].key.clone());
        }
    }

    /// Sets a key that was unknown when the patch was read, if its value has been kept.
    pub(crate) fn take_up_foreign(&mut self, key: &str) -> Option<Remark> {
        let outcome = self.set(key, &as_typed(self.foreign.get(key)?));
        if outcome.is_ok() {
            self.foreign.remove(key);
        }
        outcome.unwrap_or_else(Some)
    }
}
