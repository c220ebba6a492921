//! Every parameter of a rack, in one order.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use consort_core::instrument::Kind;
use consort_core::params::{self, Knobs, Param, Unit};

use consort_core::{Attached, Attachment};
use consort_effects::EFFECTS;

use crate::rack::{HRTF, MasterKnobs, StripKnobs};
use crate::{Controllers, tuning};

/// How many layers a rack has.
pub const LAYERS: usize = 4;
/// What each layer's keys begin with.
pub const LAYER_KEYS: [&str; LAYERS] = ["a", "b", "c", "d"];

/// The instruments that a rack's layers can run, and all the parameters that follow from them.
/// A parameter's index is its place in [`params`](Self::params).
pub struct Catalog {
    kinds: Vec<Kind>,
    pub(crate) params: Arc<[Param]>,
    indices: HashMap<String, usize>,
    /// The indices of the parameters that are slots.
    pub(crate) slots: Vec<usize>,
    attachments: Vec<AttachmentKey>,
    pub(crate) master: Range<usize>,
    pub(crate) effects: Range<usize>,
    /// Among the attachments.
    pub(crate) tuning: Range<usize>,
    pub(crate) hrtf: usize,
    pub(crate) layers: [LayerIndices; LAYERS],
}

/// An [`Attachment`] in its place in a patch.
pub struct AttachmentKey {
    /// Such as `a.synth.osc1.table`.
    pub key: String,
    /// What it is.
    pub declared: Attachment,
    /// The part of the key that is its instrument's.
    pub(crate) prefix: String,
    pub(crate) default: Attached,
    /// Whether its instrument crossfades to another by itself.
    pub(crate) crossfades: bool,
}

/// Where one layer's parameters lie.
#[derive(Clone)]
pub(crate) struct LayerIndices {
    pub name: String,
    processor: usize,
    pub strip: Range<usize>,
    /// By instrument.
    pub instruments: Vec<Range<usize>>,
    /// By instrument, among the attachments.
    pub attachments: Vec<Range<usize>>,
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
        let mut attachments = Vec::new();
        let mut attach = |declared: &[Attachment], prefix: &str, crossfades| {
            attachments.extend(declared.iter().map(|&declared| AttachmentKey {
                key: format!("{prefix}.{}", declared.key),
                declared,
                prefix: prefix.to_owned(),
                crossfades,
                default: (declared.open)(declared.default).expect("a default can be opened"),
            }));
            attachments.len() - declared.len()..attachments.len()
        };
        let master = add(MasterKnobs::params(), "master", "Master");
        let tuning = attach(&tuning::ATTACHMENTS, "master", false);
        let hrtf = attach(&[HRTF], "master", false).start;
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
            let instruments = instruments.collect();
            let attachments = kinds.iter().map(|kind| {
                attach(kind.attachments, &format!("{key}.{}", kind.key), kind.crossfades)
            });
            LayerIndices { processor, strip, instruments, attachments: attachments.collect(), name }
        });
        let effects =
            EFFECTS.each_ref().map(|effect| add((effect.params)(), effect.key, effect.name));
        let effects = effects[0].start..effects[EFFECTS.len() - 1].end;
        for param in &mut params {
            param.default = param.snap(param.default.into());
        }
        let indices: HashMap<_, _> =
            params.iter().enumerate().map(|(index, param)| (param.key.clone(), index)).collect();
        assert_eq!(indices.len(), params.len(), "two parameters have the same key");
        Arc::new(Self {
            kinds: kinds.to_vec(),
            slots: (0..params.len()).filter(|&index| params[index].is_slot()).collect(),
            params: params.into(),
            indices,
            attachments,
            master,
            effects,
            tuning,
            hrtf,
            layers,
        })
    }

    /// The instruments.
    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    /// The parameters.
    pub fn params(&self) -> &[Param] {
        &self.params
    }

    /// The keys whose values are names or embedded files.
    pub fn attachments(&self) -> &[AttachmentKey] {
        &self.attachments
    }

    /// The place of this key among the [`attachments`](Self::attachments).
    pub fn attachment_index(&self, key: &str) -> Option<usize> {
        self.attachments.iter().position(|attachment| attachment.key == key)
    }

    /// Whether a patch can have this key.
    pub fn knows(&self, key: &str) -> bool {
        self.index_of(key).or_else(|| self.attachment_index(key)).is_some()
            || Controllers::number_of(key).is_some()
    }

    /// The index of the parameter with this key.
    pub fn index_of(&self, key: &str) -> Option<usize> {
        self.indices.get(key).copied()
    }

    /// The indices of the parameters that switch an effect on, or send to one.
    pub fn ways_to_effects(&self) -> Vec<usize> {
        let own = self
            .kinds
            .iter()
            .flat_map(|kind| kind.sends.iter().map(|send| format!("{}.{send}", kind.key)));
        let sends = own.chain(["delay", "reverb"].map(String::from));
        let sends = sends.flat_map(|send| LAYER_KEYS.map(|layer| format!("{layer}.{send}")));
        let switches = EFFECTS.iter().map(|effect| format!("{}.on", effect.key));
        sends.chain(switches).filter_map(|key| self.index_of(&key)).collect()
    }
}

fn processor_choice(kinds: &[Kind], runs_the_first: bool) -> Param {
    Param {
        key: "processor".into(),
        name: "Processor".into(),
        label: "Processor".into(),
        help: "What the layer runs.".into(),
        unit: Unit::None,
        range: params::Range::Choice(
            ["off"].into_iter().chain(kinds.iter().map(|k| k.key)).map(Into::into).collect(),
        ),
        default: f32::from(u8::from(runs_the_first)),
        // A processor takes a moment to build, so a change couldn't land on its frame.
        automatable: false,
    }
}

/// The first of `names` that is most like `typed`. Shared pairs of letters find a name with a part
/// left out, as in `a.cutoff`, and the edit distance finds one with a slip of the finger. A whole word counts most.
pub(crate) fn nearest<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(64).collect();
    let unlikeness = |name: &&str| {
        let name = name.to_lowercase();
        let likeness = 2.0 * strsim::sorensen_dice(&typed, &name)
            + strsim::normalized_levenshtein(&typed, &name)
            + f64::from(u8::from(name.split(' ').any(|word| word == typed)));
        (-1e6 * likeness) as i64
    };
    names.min_by_key(unlikeness)
}
