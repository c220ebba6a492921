//! What a DAW project holds: the patch's text, beside nice-plug's own map of host positions.
//! The text decides. The positions only refine it, or stand in for a text that can't be read.

use std::collections::BTreeMap;
use std::sync::Arc;

use consort_rack::{Catalog, Patch};
use nice_plug::plugin::{ParamValue, PluginState};

use crate::host_param::value_of;

const PATCH: &str = "patch";
const POSITION: &str = "position of ";

type Fields = BTreeMap<String, String>;

pub fn save(patch: &Patch) -> Fields {
    Fields::from([(PATCH.to_owned(), patch.to_string())])
}

/// Moves the positions among the fields. nice-plug would otherwise set them one by one, unclamped,
/// while the audio thread plays each half-loaded sound.
pub fn hold_back_positions(state: &mut PluginState) {
    for (key, value) in std::mem::take(&mut state.params) {
        let text = match value {
            ParamValue::F32(position) => position.to_string(),
            ParamValue::I32(step) => step.to_string(),
            ParamValue::Bool(_) | ParamValue::String(_) => continue,
        };
        state.fields.insert(format!("{POSITION}{key}"), text);
    }
}

pub fn position(fields: &Fields, key: &str) -> Option<f32> {
    fields.get(&format!("{POSITION}{key}"))?.parse().ok()
}

/// The saved patch, or `None` if the state holds nothing of ours.
pub fn load(catalog: &Arc<Catalog>, fields: &Fields) -> Option<Patch> {
    match fields.get(PATCH).map(|text| Patch::parse(Arc::clone(catalog), text)) {
        Some(Ok(loaded)) => {
            loaded.remarks.iter().for_each(|remark| log::warn!("in the saved state, {remark}"));
            return Some(loaded.patch);
        }
        Some(Err(error)) => log::error!("the saved patch is damaged: {error}"),
        None => log::error!("the saved state has no patch"),
    }
    let mut patch = None;
    for (index, param) in catalog.params().iter().enumerate() {
        if let Some(saved) = position(fields, &param.key) {
            let value = value_of(param, saved);
            patch
                .get_or_insert_with(|| Patch::new(Arc::clone(catalog)))
                .set_value(index, value.into());
        }
    }
    patch
}
