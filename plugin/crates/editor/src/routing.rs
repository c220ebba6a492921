//! The modulation routings of the chosen layer, as its knobs show and change them.

use consort_instruments::Source;
use consort_instruments::synth::gauges;
use consort_rack::LAYER_KEYS;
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
    /// The indices of each slot's source, target, amount and via.
    slots: Vec<[usize; 4]>,
    routes: Vec<Route>,
    free_slot: Option<usize>,
}

impl Routing {
    pub fn of(sound: &Sound, monitor: &Monitor, layer: usize) -> Self {
        let Some(kind) = sound.kind(layer) else { return Self::default() };
        let (prefix, catalog) = (format!("{}.{}", LAYER_KEYS[layer], kind.key), sound.catalog());
        let slot = |number: usize| {
            let key = format!("mod{number}");
            catalog.index_of(&format!("{prefix}.{key}.{}", PARTS[0]))?;
            Some(PARTS.map(|part| sound.index(&prefix, &format!("{key}.{part}"))))
        };
        let slots: Vec<_> = (1..).map_while(slot).collect();
        let is_free = |parts: &[usize; 4]| parts[..2].iter().any(|&part| sound.value(part) == 0.0);
        let route = |(slot, &[source, target, amount, via]): (usize, &[usize; 4])| {
            let target =
                sound.index(&prefix, &options(sound, target)[sound.value(target) as usize]);
            let live = monitor.gauges(layer).map(|gauges| {
                gauges[gauges::TARGET_VALUES + slot] / catalog.params()[target].unit.scale()
            });
            let [source, via] = [source, via].map(|part| chosen_source(sound, part));
            Route { slot, source, via, target, amount, live }
        };
        let routes =
            slots.iter().enumerate().filter(|(_, parts)| !is_free(parts)).map(route).collect();
        Self { routes, free_slot: slots.iter().position(is_free), slots, prefix }
    }

    pub fn is_available(&self) -> bool {
        !self.slots.is_empty()
    }

    pub fn slots(&self) -> usize {
        self.slots.len()
    }

    /// What this instrument's routings can follow.
    pub fn sources(&self, sound: &Sound) -> Vec<Source> {
        let names = self.slots.first().map_or(&[][..], |parts| &options(sound, parts[0])[1..]);
        names.iter().map(|name| named(name)).collect()
    }

    /// A control's place among the targets, if it is one.
    fn target_place(&self, sound: &Sound, index: usize) -> Option<usize> {
        let key = &sound.patch().catalog().params()[index].key;
        let key = key.strip_prefix(&self.prefix)?.strip_prefix('.')?;
        options(sound, self.slots.first()?[1]).iter().position(|target| *target == key)
    }

    pub fn takes(&self, sound: &Sound, index: usize) -> bool {
        self.target_place(sound, index).is_some()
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
    pub fn parts(&self, slot: usize) -> [usize; 4] {
        self.slots[slot]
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
        let full =
            || format!("All {} routings are in use. Clear one on the Matrix page.", self.slots());
        let parts = self.parts(self.free_slot.ok_or_else(full)?);
        let source = options(sound, parts[0]).iter().position(|name| named(name) == source);
        let target = self.target_place(sound, index);
        // A knob near its top has more room below.
        let amount = if sound.position(index) > 0.75 { -FIRST_AMOUNT } else { FIRST_AMOUNT };
        let values = [source.unwrap_or(0) as f32, target.unwrap_or(0) as f32, amount, 0.0];
        // The amount comes last, so that a routing that is half made does nothing.
        sound.set(parts[2], 0.0);
        [0, 1, 3, 2].into_iter().for_each(|part| sound.set(parts[part], values[part]));
        Ok(())
    }

    pub fn clear(&self, sound: &mut Sound, slot: usize) {
        let [source, target, amount, via] = self.parts(slot);
        [amount, source, target, via].into_iter().for_each(|index| sound.set(index, 0.0));
    }
}

fn options(sound: &Sound, index: usize) -> &[std::borrow::Cow<'static, str>] {
    match &sound.patch().catalog().params()[index].range {
        params::Range::Choice(names) => names,
        _ => unreachable!("a routing's sources and target are choices"),
    }
}

fn named(name: &str) -> Source {
    Source::NAMES.iter().find(|(own, _)| *own == name).map_or(Source::None, |(_, source)| *source)
}

/// What a routing's source or via stands at.
pub fn chosen_source(sound: &Sound, index: usize) -> Source {
    named(&options(sound, index)[sound.value(index) as usize])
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
