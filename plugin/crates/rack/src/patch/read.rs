//! From text to a patch.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use consort_core::instrument::MACROS;
use toml::{Table, Value};

use super::{FORMAT, Patch, Remark};
use crate::Catalog;

/// Finding the nearest key takes a while, and a long list helps nobody.
const MAX_UNKNOWN_KEYS_NAMED: usize = 20;

/// A patch, and what had to be said about its text.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// Unknown keys and unusable values are kept in it, to be written back.
    pub patch: Patch,
    /// Empty for a clean text.
    pub remarks: Vec<Remark>,
}

/// Why a text is no patch at all.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum PatchError {
    #[error("it is larger than the limit of {} MiB for a patch", Patch::MAX_BYTES >> 20)]
    TooLarge,
    #[error("{}", .0.to_string().trim_end())]
    Syntax(#[from] toml::de::Error),
    #[error("it has no `format`, and no key like any of Consort's")]
    Foreign,
    #[error("`{}` is set twice", .0.escape_debug())]
    Twice(String),
    #[error("`{key}` must be {expected}")]
    BadField { key: &'static str, expected: &'static str },
}

impl Patch {
    /// The longest text that is read.
    pub const MAX_BYTES: usize = 64 << 20;

    /// Reads the text of a preset file. A missing key is at its default.
    pub fn parse(catalog: Arc<Catalog>, text: &str) -> Result<Loaded, PatchError> {
        if text.len() > Self::MAX_BYTES {
            return Err(PatchError::TooLarge);
        }
        let mut entries = BTreeMap::new();
        flatten("", text.parse()?, &mut entries)?;

        // `name` and `description` prove nothing, since so many other files have them.
        let group = |key: &str| key.split('.').next().unwrap_or_default().to_owned();
        let groups: BTreeSet<_> = catalog.params().iter().map(|param| group(&param.key)).collect();
        let is_ours = |key: &String| {
            groups.contains(&group(key))
                || catalog.knows(key)
                || ["format", "seed", "macros"].contains(&&**key)
        };
        let is_common = |key: &String| ["name", "category", "description"].contains(&&**key);
        if !entries.keys().any(is_ours) && !entries.keys().all(is_common) {
            return Err(PatchError::Foreign);
        }

        let mut patch = Self::new(catalog);
        let mut remarks = Vec::new();
        let format = |value: Value| value.as_integer().filter(|&format| format >= 1);
        patch.format =
            field(&mut entries, "format", "a whole number from 1", format)?.unwrap_or(FORMAT);
        if patch.format > FORMAT {
            remarks.push(Remark::NewerFormat(patch.format));
        }
        let seed = |value: Value| value.as_integer()?.try_into().ok();
        let seed = field(&mut entries, "seed", "a whole number from 0 to 4294967295", seed)?;
        patch.set_seed(seed.unwrap_or(0));
        for (key, text) in [
            ("name", &mut patch.name),
            ("category", &mut patch.category),
            ("description", &mut patch.description),
        ] {
            let as_text = |value: Value| value.as_str().map(str::to_owned);
            *text = field(&mut entries, key, "text in quotes", as_text)?.unwrap_or_default();
        }

        let names = |value: Value| {
            value.try_into::<Vec<String>>().ok().filter(|names| names.len() <= MACROS)
        };
        patch.macro_names =
            field(&mut entries, "macros", "a list of up to 8 names in quotes", names)?
                .unwrap_or_default();

        let mut unknown = 0;
        // Attachments come first, since they may declare keys.
        let (attachments, rest): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|(key, _)| patch.catalog.attachment_index(key).is_some());
        for (key, value) in attachments.into_iter().chain(rest) {
            let is_known = patch.knows(&key);
            unknown += usize::from(!is_known);
            let mut keep = true;
            if is_known || unknown <= MAX_UNKNOWN_KEYS_NAMED {
                let outcome = patch.set(&key, &as_typed(&value));
                // A newer version's range may be wider, so its value isn't ours to clamp for good.
                keep = outcome
                    .as_ref()
                    .map_or(true, |clamped| clamped.is_some() && patch.format > FORMAT);
                remarks.extend(outcome.unwrap_or_else(Some));
            }
            if keep {
                patch.foreign.insert(key, value);
            }
        }
        if unknown > MAX_UNKNOWN_KEYS_NAMED {
            remarks.push(Remark::MoreUnknownKeys(unknown - MAX_UNKNOWN_KEYS_NAMED));
        }
        Ok(Loaded { patch, remarks })
    }
}

pub(super) fn as_typed(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Sections, dotted keys and quoted keys all come to the same flat key.
fn flatten(
    prefix: &str,
    table: Table,
    flat: &mut BTreeMap<String, Value>,
) -> Result<(), PatchError> {
    for (name, value) in table {
        let key = format!("{prefix}{name}");
        match value {
            Value::Table(inner) => flatten(&(key + "."), inner, flat)?,
            _ if flat.contains_key(&key) => return Err(PatchError::Twice(key)),
            value => drop(flat.insert(key, value)),
        }
    }
    Ok(())
}

fn field<T>(
    entries: &mut BTreeMap<String, Value>,
    key: &'static str,
    expected: &'static str,
    read: impl FnOnce(Value) -> Option<T>,
) -> Result<Option<T>, PatchError> {
    entries
        .remove(key)
        .map(|value| read(value).ok_or(PatchError::BadField { key, expected }))
        .transpose()
}
