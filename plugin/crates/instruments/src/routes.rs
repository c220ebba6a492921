//! Routings that move an instrument's knobs as a whole, for the instruments that have no envelopes or
//! LFOs. A string or a one-shot is set going once, so there they are read as it is struck.

use consort_core::instrument::MACROS;
use consort_core::knobs;
use consort_core::notes::Expression;
use consort_core::params::{Choice, Count, Dial, Knobs, Param, Range, Unit, Values};

use crate::Source;

pub const ROUTES: usize = 8;
const MAX_DIALS: usize = 48;

/// Knobs that can be [`Routed`].
pub trait Dials: Knobs {
    /// Its parameters, for the audio thread. The continuous ones are the routings' targets.
    fn dials() -> &'static [Param];
}

/// Implements [`Dials`] for a struct of controls.
macro_rules! dials {
    ($knobs:ty) => {
        impl $crate::routes::Dials for $knobs {
            fn dials() -> &'static [consort_core::params::Param] {
                static DIALS: std::sync::LazyLock<Vec<consort_core::params::Param>> =
                    std::sync::LazyLock::new(<$knobs as consort_core::params::Knobs>::params);
                &DIALS
            }
        }
    };
}
pub(crate) use dials;

/// The knobs that routings can move, each with its place among all.
fn targets<V: Dials>() -> impl Iterator<Item = (usize, &'static Param)> {
    V::dials().iter().enumerate().filter(|(_, dial)| dial.is_continuous())
}

/// Those of [`Source::NAMES`] that are neither envelopes nor LFOs.
const SOURCES: [(&str, Source); 7 + MACROS] = {
    let (mut sources, mut place) = ([Source::NAMES[0]; _], 1);
    while place < sources.len() {
        sources[place] = Source::NAMES[Source::NAMES.len() - sources.len() + place];
        place += 1;
    }
    sources
};

knobs! {
    /// One routing's controls.
    struct Route {
        /// What moves the target.
        "source" => source: Source = Choice::new("Source", &SOURCES, Source::None).unautomated(),
        /// The control that is moved.
        "target" => target: i32 = Count::new("Target", Unit::None, 0, 0, 0),
        /// How far a source at full moves the target, as a share of its knob's travel.
        "amount" => amount: f32 = Dial::bipolar("Amount", Unit::Percent, 100.0),
        /// A second source that scales the amount.
        "via" => via: Source = Choice::new("Via", &SOURCES, Source::None).unautomated(),
    }
}

/// Where the sources stand for one note.
#[derive(Clone, Copy, Default)]
pub struct Sources {
    /// The note's pitch, as a key.
    pub pitch: f32,
    /// From 0 to 1.
    pub velocity: f32,
    /// From −1 to 1.
    pub random: f32,
    /// Its pressure, timbre and wheel.
    pub expression: Expression,
    /// From 0 to 1.
    pub macros: [f32; MACROS],
}

impl Sources {
    fn of(&self, source: Source) -> f32 {
        match source {
            Source::None | Source::Envelope(_) | Source::Lfo(_) => 1.0,
            Source::Velocity => self.velocity,
            Source::Key => ((self.pitch - 60.0) / 60.0).clamp(-1.0, 1.0),
            Source::Pressure => self.expression.pressure,
            Source::Timbre => self.expression.timbre,
            Source::Wheel => self.expression.wheel,
            Source::Random => self.random,
            Source::Macro(index) => self.macros[index],
        }
    }
}

/// An instrument's knobs, and routings to them.
#[derive(Clone, Copy)]
pub struct Routed<V> {
    /// As the knobs stand.
    pub knobs: V,
    values: [f32; MAX_DIALS],
    routes: [Route; ROUTES],
}

impl<V: Dials> Knobs for Routed<V> {
    fn params() -> Vec<Param> {
        let mut route = Route::params();
        let targets = ["none"].into_iter().chain(targets::<V>().map(|(_, dial)| &*dial.key));
        (route[1].range, route[1].automatable) =
            (Range::Choice(targets.map(Into::into).collect()), false);
        let numbered = (1..=ROUTES).flat_map(|number| {
            route
                .iter()
                .map(move |param| param.under(&format!("mod{number}"), &format!("Mod {number}")))
        });
        V::dials().iter().cloned().chain(numbered).collect()
    }

    fn read(values: &mut Values<'_>) -> Self {
        let (mut own, count) = ([0.0; MAX_DIALS], V::dials().len());
        own[..count].copy_from_slice(&values.rest()[..count]);
        Self {
            knobs: V::read(values),
            values: own,
            routes: std::array::from_fn(|_| Route::read(values)),
        }
    }
}

impl<V: Dials> Routed<V> {
    fn moved(&self, travel: impl Fn(&Route) -> f32) -> [f32; MAX_DIALS] {
        let (mut travels, mut values) = ([0.0; MAX_DIALS + 1], self.values);
        for route in self.routes.iter().filter(|route| route.source != Source::None) {
            travels[route.target as usize] += travel(route);
        }
        for ((place, dial), &travel) in targets::<V>().zip(&travels[1..]) {
            if travel != 0.0 {
                values[place] = dial.value_at(dial.position(values[place]) + travel);
            }
        }
        values
    }

    /// The knobs' values as a note has them, in real units and followed by zeros.
    pub fn values_for(&self, sources: &Sources) -> [f32; MAX_DIALS] {
        self.moved(|route| route.amount * sources.of(route.source) * sources.of(route.via))
    }

    /// The knobs as a note has them, and the value of each routing's target.
    pub fn for_note(&self, sources: &Sources) -> (V, [f32; ROUTES]) {
        let values = self.values_for(sources);
        let target = |route: Route| {
            let moved = (route.target as usize).checked_sub(1).and_then(|n| targets::<V>().nth(n));
            moved.map_or(0.0, |(place, dial)| values[place] * dial.unit.scale())
        };
        (V::read(&mut Values::new(&values)), self.routes.map(target))
    }

    /// The knobs as high as the routings can turn them.
    pub(crate) fn at_most(&self) -> V {
        let swings = |route: &Route| route.source.is_bipolar() || route.via.is_bipolar();
        let most =
            |route: &Route| if swings(route) { route.amount.abs() } else { route.amount.max(0.0) };
        V::read(&mut Values::new(&self.moved(most)))
    }
}
