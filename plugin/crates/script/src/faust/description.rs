//! The JSON with which a Faust module describes itself.

use std::collections::BTreeMap;

use consort_core::params::Curve;
use consort_core::script::KNOBS;
use serde::Deserialize;
use wasmtime::{Result, bail, format_err};

use crate::Interface;
use crate::interface::{Knob, Shape, plain};

const DEFAULT_VOICES: usize = 16;
const MAX_VOICES: usize = 64;
const MAX_CHANNELS: usize = 64;

type Metadata = Vec<BTreeMap<String, String>>;

#[derive(Deserialize)]
struct Json {
    name: String,
    #[serde(default)]
    compile_options: String,
    size: u32,
    inputs: usize,
    outputs: usize,
    #[serde(default)]
    meta: Metadata,
    ui: Vec<Widget>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Widget {
    r#type: String,
    label: String,
    shortname: String,
    /// Its address in memory.
    index: u32,
    init: f32,
    min: f32,
    max: f32,
    step: f32,
    meta: Metadata,
    items: Vec<Widget>,
}

/// What a note sets, by Faust's convention for the widgets' names.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Gate,
    Hz,
    Key,
    Gain,
    Velocity,
}

/// Where a module keeps things.
pub struct Description {
    /// The bytes of its own state, after which the buffers go.
    pub size: u32,
    pub is_double: bool,
    pub inputs: usize,
    pub outputs: usize,
    /// `None` if it has no gate, and so plays all the time.
    pub polyphony: Option<usize>,
    pub roles: Vec<(Role, u32)>,
    pub knobs: Vec<u32>,
    pub meters: Vec<u32>,
}

fn find<'a>(metadata: &'a Metadata, key: &str) -> &'a str {
    metadata.iter().find_map(|entry| entry.get(key)).map_or("", |value| value.trim())
}

impl Widget {
    fn leaves<'a>(&'a self, found: &mut Vec<&'a Self>) {
        match self.r#type.ends_with("group") {
            true => self.items.iter().for_each(|item| item.leaves(found)),
            false => found.push(self),
        }
    }

    fn is_meter(&self) -> bool {
        self.r#type.ends_with("bargraph")
    }

    fn role(&self) -> Option<Role> {
        Some(match &*self.label {
            _ if self.is_meter() => return None,
            "gate" => Role::Gate,
            "freq" => Role::Hz,
            "key" => Role::Key,
            "gain" => Role::Gain,
            "vel" | "velocity" => Role::Velocity,
            _ => return None,
        })
    }

    fn knob<'a>(&'a self, name: &'a str) -> Knob<'a> {
        let is_whole = self.step == 1.0
            && [self.min, self.max, self.init].iter().all(|value| value.fract() == 0.0);
        let shape = match (&*self.r#type, find(&self.meta, "scale")) {
            ("button" | "checkbox", _) => Shape::Switch,
            (_, "log") if self.min > 0.0 => Shape::Curved(Curve::Exponential),
            _ if is_whole => Shape::Whole,
            _ => Shape::Curved(Curve::Linear),
        };
        // Faust lets a default lie outside its range.
        let bounds = (self.min.min(self.init), self.max.max(self.init));
        Knob { name, unit: find(&self.meta, "unit"), bounds, default: self.init, shape }
    }
}

/// The text lies at the start of the memory, until `init` writes over it.
pub fn read(memory: &[u8]) -> Result<(Description, Interface)> {
    let json = Json::deserialize(&mut serde_json::Deserializer::from_slice(memory));
    let json = json.map_err(|why| {
        format_err!("it looks like Faust's, but its description can't be read: {why}")
    })?;
    if !(1..=MAX_CHANNELS).contains(&json.outputs) || json.inputs > MAX_CHANNELS {
        bail!(
            "it has {} inputs and {} outputs; the limits are 0 and 1 to {MAX_CHANNELS}",
            json.inputs,
            json.outputs
        );
    }
    let mut widgets = Vec::new();
    json.ui.iter().for_each(|widget| widget.leaves(&mut widgets));
    let has_gate = widgets.iter().any(|widget| widget.role() == Some(Role::Gate));
    let wished = find(&json.meta, "options")
        .split_once("[nvoices:")
        .and_then(|(_, rest)| rest.split(']').next());
    let wished = wished
        .unwrap_or(find(&json.meta, "nvoices"))
        .trim()
        .parse()
        .ok()
        .filter(|&voices| voices > 0);
    let mut description = Description {
        size: json.size,
        is_double: json.compile_options.split(' ').any(|option| option == "-double"),
        inputs: json.inputs,
        outputs: json.outputs,
        polyphony: has_gate.then(|| wished.unwrap_or(DEFAULT_VOICES).min(MAX_VOICES)),
        roles: Vec::new(),
        knobs: Vec::new(),
        meters: Vec::new(),
    };
    let voices = description
        .polyphony
        .map_or("always sounding".to_owned(), |voices| format!("{voices} voices"));
    let mut interface = Interface {
        summary: format!("Faust: {}, {voices}", plain(&json.name, 64)),
        ..Interface::default()
    };

    let mut left_out = Vec::new();
    for widget in &widgets {
        let is_unique = widgets.iter().filter(|other| other.label == widget.label).count() == 1;
        let name = if is_unique || widget.shortname.is_empty() {
            &widget.label
        } else {
            &widget.shortname
        };
        if let Some(role) = widget.role().filter(|_| has_gate) {
            description.roles.push((role, widget.index));
        } else if widget.is_meter() {
            description.meters.extend(
                interface.add_meter(name, (widget.min, widget.max)).ok().map(|_| widget.index),
            );
        } else if find(&widget.meta, "hidden") != "1" {
            match interface.add_knob(widget.knob(name)) {
                Ok(index) => {
                    interface.describe_knob(index, "", find(&widget.meta, "tooltip"))?;
                    description.knobs.push(widget.index);
                }
                Err(_) => left_out.push(plain(name, 64)),
            }
        }
    }
    if !left_out.is_empty() {
        let left_out = plain(&left_out.join(", "), 1000);
        interface.remarks.push(format!("these sliders stay at their defaults, being past the {KNOBS} knobs or of no range: {left_out}"));
    }
    if json.outputs > 2 {
        interface
            .remarks
            .push(format!("only the first 2 of its {} outputs are heard", json.outputs));
    }
    Ok((description, interface))
}
