//! Every parameter of a rack, in one order.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use consort_core::instrument::Kind;
use consort_core::params::{self, Knobs, Param, Unit};

use crate::rack::{MasterKnobs, StripKnobs};

/// How many layers a rack has.
pub const LAYERS: usize = 4;
const LAYER_KEYS: [&str; LAYERS] = ["a", "b", "c", "d"];

/// The instruments that a rack's layers can run, and all the parameters that follow from them.
/// A parameter's index is its place in [`params`](Self::params).
pub struct Catalog {
    kinds: Vec<Kind>,
    params: Vec<Param>,
    indices: HashMap<String, usize>,
    pub(crate) master: Range<usize>,
    pub(crate) layers: [LayerIndices; LAYERS],
}

/// Where one layer's parameters lie.
#[derive(Clone)]
pub(crate) struct LayerIndices {
    pub name: String,
    processor: usize,
    pub strip: Range<usize>,
    /// By instrument.
    pub instruments: Vec<Range<usize>>,
}

impl LayerIndices {
    /// Which instrument the layer runs.
    pub fn selected(&self, values: &[f32]) -> Option<usize> {
        (values[self.processor] as usize).checked_sub(1)
    }

    pub fn all(&self) -> Range<usize> {
        self.processor..self.instruments.last().unwrap_or(&self.strip).end
    }
}

impl Catalog {
    /// The catalog of Consort's own instruments.
    pub fn built_in() -> Arc<Self> {
        static BUILT_IN: LazyLock<Arc<Catalog>> =
            LazyLock::new(|| Catalog::new(consort_instruments::ALL));
        Arc::clone(&BUILT_IN)
    }

    /// A catalog of any instruments. In an empty patch, layer A runs the first.
    pub fn new(kinds: &[Kind]) -> Arc<Self> {
        let mut params = Vec::new();
        let mut add = |group: Vec<Param>, key: &str, name: &str| {
            params.extend(group.iter().map(|param| param.under(key, name)));
            params.len() - group.len()..params.len()
        };
        let master = add(MasterKnobs::params(), "master", "Master");
        let layers = LAYER_KEYS.map(|key| {
            let name = key.to_uppercase();
            let choice = processor_choice(kinds, key == LAYER_KEYS[0]);
            let processor = add(vec![choice], key, &name).start;
            let strip = add(StripKnobs::params(), key, &name);
            let instruments = kinds.iter().map(|kind| {
                add(
                    (kind.params)(),
                    &format!("{key}.{}", kind.key),
                    &format!("{name} {}", kind.name),
                )
            });
            LayerIndices { processor, strip, instruments: instruments.collect(), name }
        });
        for param in &mut params {
            param.default = param.snap(param.default.into());
        }
        let indices: HashMap<_, _> =
            params.iter().enumerate().map(|(index, param)| (param.key.clone(), index)).collect();
        assert_eq!(indices.len(), params.len(), "two parameters have the same key");
        Arc::new(Self { kinds: kinds.to_vec(), params, indices, master, layers })
    }

    /// The instruments.
    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    /// The parameters.
    pub fn params(&self) -> &[Param] {
        &self.params
    }

    /// The index of the parameter with this key.
    pub fn index_of(&self, key: &str) -> Option<usize> {
        self.indices.get(key).copied()
    }

    /// The key that somebody who typed `typed` most likely meant.
    pub fn nearest_key(&self, typed: &str) -> &str {
        nearest(typed, self.params.iter().map(|param| param.key.as_str())).unwrap_or_default()
    }
}

fn processor_choice(kinds: &[Kind], runs_the_first: bool) -> Param {
    Param {
        key: "processor".into(),
        name: "Processor".into(),
        help: "What the layer runs.".into(),
        unit: Unit::None,
        range: params::Range::Choice(
            ["off"].into_iter().chain(kinds.iter().map(|k| k.key)).collect(),
        ),
        default: f32::from(u8::from(runs_the_first)),
    }
}

/// The first of `names` that is most like `typed`. Shared pairs of letters find a name with a part
/// left out, as in `a.cutoff`, and the edit distance finds one with a slip of the finger.
pub(crate) fn nearest<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(64).collect();
    let unlikeness = |name: &&str| {
        let name = name.to_lowercase();
        let likeness = 2.0 * strsim::sorensen_dice(&typed, &name)
            + strsim::normalized_levenshtein(&typed, &name);
        (-1e6 * likeness) as i64
    };
    names.min_by_key(unlikeness)
}
