//! The modulation routings of the chosen layer, as its knobs show and change them.

use std::ops::Range;

use consort_instruments::Synth;
use consort_instruments::synth::{ROUTES, Source, SynthKnobs, gauges};
use consort_rack::LAYER_KEYS;
use consort_rack::core::instrument::Instrument;
use consort_rack::core::params;
use egui::Color32;

use crate::monitor::Monitor;
use crate::sound::Sound;
use crate::theme;

/// Enough to be heard and seen at once.
const FIRST_AMOUNT: f32 = 25.0;
const PARTS: [&str; 4] = ["source", "target", "amount", "via"];

#[derive(Clone, Copy)]
pub struct Route {
    pub slot: usize,
    pub source: Source,
    via: Source,
    /// The indices of the parameter that it moves, and of its own amount.
    pub target: usize,
    pub amount: usize,
    /// The target's value for the latest note, while one sounds.
    pub live: Option<f32>,
}

/// Empty for an instrument that has no routings.
#[derive(Default)]
pub struct Routing {
    prefix: String,
    /// Spans the indices of the controls that can be routed to.
    targets: Range<usize>,
    routes: Vec<Route>,
    free_slot: Option<usize>,
}

impl Routing {
    pub fn of(sound: &Sound, monitor: &Monitor, layer: usize) -> Self {
        if sound.kind(layer).is_none_or(|kind| kind.key != Synth::KEY) {
            return Self::default();
        }
        let prefix = format!("{}.{}", LAYER_KEYS[layer], Synth::KEY);
        let (catalog, first) = (sound.catalog(), sound.index(&prefix, "osc1.wave"));
        let knobs: SynthKnobs = sound.knobs(first);
        let route = |slot: usize| {
            let route = knobs.routes[slot];
            let target = first + route.target.filter(|_| route.source != Source::None)?;
            let live = monitor.gauges(layer).map(|gauges| {
                gauges[gauges::TARGET_VALUES + slot] / catalog.params()[target].unit.scale()
            });
            let amount = sound.index(&prefix, &format!("mod{}.amount", slot + 1));
            Some(Route { slot, source: route.source, via: route.via, target, amount, live })
        };
        let is_free = |&slot: &usize| {
            knobs.routes[slot].source == Source::None || knobs.routes[slot].target.is_none()
        };
        Self {
            targets: first..sound.index(&prefix, "mode"),
            routes: (0..ROUTES).filter_map(route).collect(),
            free_slot: (0..ROUTES).find(is_free),
            prefix,
        }
    }

    pub fn is_available(&self) -> bool {
        !self.targets.is_empty()
    }

    pub fn takes(&self, sound: &Sound, index: usize) -> bool {
        self.targets.contains(&index) && sound.patch().catalog().params()[index].is_continuous()
    }

    pub fn to(&self, index: usize) -> impl Iterator<Item = Route> {
        self.routes.iter().copied().filter(move |route| route.target == index)
    }

    /// Those whose target or amount this is.
    pub fn touching(&self, index: usize) -> Vec<Route> {
        self.routes
            .iter()
            .copied()
            .filter(|route| index == route.target || index == route.amount)
            .collect()
    }

    pub fn count_from(&self, source: Source) -> usize {
        self.routes.iter().filter(|route| route.source == source || route.via == source).count()
    }

    /// A control's value as the latest note has it, or else as its knob stands.
    pub fn live_value(&self, sound: &Sound, index: usize) -> f32 {
        self.to(index).find_map(|route| route.live).unwrap_or(sound.value(index))
    }

    /// The indices of a slot's source, target, amount and via.
    pub fn parts(&self, sound: &Sound, slot: usize) -> [usize; 4] {
        PARTS.map(|part| sound.index(&self.prefix, &format!("mod{}.{part}", slot + 1)))
    }

    pub fn connect(&self, sound: &mut Sound, source: Source, index: usize) -> Result<(), String> {
        let catalog = sound.catalog();
        let param = &catalog.params()[index];
        if self.to(index).any(|route| route.source == source && route.via == Source::None) {
            let source = source_name(sound, source);
            return Err(format!(
                "{source} moves {} already. Drag the dot beside the knob.",
                param.label
            ));
        }
        let full = || format!("All {ROUTES} routings are in use. Clear one on the Matrix page.");
        let parts = self.parts(sound, self.free_slot.ok_or_else(full)?);
        let params::Range::Choice(targets) = &catalog.params()[parts[1]].range else {
            unreachable!("a routing's target is a choice")
        };
        let target = targets.iter().position(|key| *key == &param.key[self.prefix.len() + 1..]);
        // A knob near its top has more room below.
        let amount = if sound.position(index) > 0.75 { -FIRST_AMOUNT } else { FIRST_AMOUNT };
        let values = [source_place(source) as f32, target.unwrap_or(0) as f32, amount, 0.0];
        // The amount comes last, so that a routing that is half made does nothing.
        sound.set(parts[2], 0.0);
        [0, 1, 3, 2].into_iter().for_each(|part| sound.set(parts[part], values[part]));
        Ok(())
    }

    pub fn clear(&self, sound: &mut Sound, slot: usize) {
        let [source, target, amount, via] = self.parts(sound, slot);
        [amount, source, target, via].into_iter().for_each(|index| sound.set(index, 0.0));
    }
}

/// Among [`Source::NAMES`].
pub fn source_place(source: Source) -> usize {
    Source::NAMES.iter().position(|(_, named)| *named == source).unwrap_or(0)
}

pub fn source_name(sound: &Sound, source: Source) -> String {
    let own = match source {
        Source::Macro(index) => sound.patch().macro_names.get(index).filter(|n| !n.is_empty()),
        _ => None,
    };
    own.cloned().unwrap_or_else(|| crate::words::choice(Source::NAMES[source_place(source)].0))
}

pub fn source_colour(source: Source) -> Color32 {
    match source {
        Source::Envelope(_) => theme::ENVELOPE,
        Source::Lfo(_) => theme::LFO,
        Source::Macro(_) => theme::MACRO,
        _ => theme::PLAYING,
    }
}
