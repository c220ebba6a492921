//! The routings: from the knobs and eight voices' sources to those voices' controls.

use std::ops::Index;

use consort_core::instrument::MACROS;
use consort_core::params::{Control, Knobs, Param, Smoothed};
use consort_dsp::lanes::Lanes;
use consort_dsp::simd::{f32x8, prelude::*};
use consort_dsp::{Real, Smoother, Smoothing};

use super::knobs::{ENVELOPES, LFOS, ROUTES, RouteKnobs, SynthKnobs, VoiceKnobs};
use crate::Source;

/// The sources that each of eight voices has for itself.
#[derive(Clone, Default)]
pub struct Sources {
    pub envelopes: [Lanes; ENVELOPES],
    pub lfos: [Lanes; LFOS],
    pub velocity: Lanes,
    pub key: Lanes,
    pub pressure: Lanes,
    pub timbre: Lanes,
    pub wheel: Lanes,
    pub random: Lanes,
}

impl Sources {
    #[inline(always)]
    pub fn of(&self, source: Source) -> Option<&Lanes> {
        Some(match source {
            Source::None | Source::Macro(_) => return None,
            Source::Envelope(index) => &self.envelopes[index],
            Source::Lfo(index) => &self.lfos[index],
            Source::Velocity => &self.velocity,
            Source::Key => &self.key,
            Source::Pressure => &self.pressure,
            Source::Timbre => &self.timbre,
            Source::Wheel => &self.wheel,
            Source::Random => &self.random,
        })
    }
}

/// When in a quantum a control is worked out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    /// The envelopes' and LFOs' own controls, from where the sources stood a quantum ago.
    BeforeModulators,
    AfterModulators,
}

struct Target {
    index: usize,
    position: f32,
    octaves: f32,
    pass: Pass,
    /// Its routes are those before this one that earlier targets haven't taken.
    routes_end: usize,
}

/// Holds each control of the voice as eight values. Those that nothing is routed to are only
/// written when their knob moves.
pub struct Matrix {
    controls: Box<[Lanes]>,
    params: Vec<Param>,
    targets: Vec<Target>,
    routes: Vec<RouteKnobs>,
    pub macro_targets: [f32; MACROS],
    macros: [Smoother; MACROS],
}

impl Matrix {
    pub fn new() -> Self {
        let params = VoiceKnobs::params();
        Self {
            controls: vec![Lanes::default(); params.len()].into(),
            params,
            targets: Vec::with_capacity(ROUTES),
            routes: Vec::with_capacity(ROUTES),
            macro_targets: [0.0; MACROS],
            macros: Default::default(),
        }
    }

    /// Takes up the knobs as they stand.
    pub fn compile(&mut self, knobs: &Smoothed<SynthKnobs>) {
        let values = knobs.values();
        for ((control, param), value) in self.controls.iter_mut().zip(&self.params).zip(values) {
            *control = Lanes::splat(value * param.unit.scale());
        }
        self.targets.clear();
        self.routes.clear();
        let active = || {
            knobs.routes.iter().filter(|route| route.source != Source::None && route.amount != 0.0)
        };
        for index in active().filter_map(|route| route.target) {
            if !self.is_routed(index) {
                self.routes.extend(active().filter(|route| route.target == Some(index)));
                let param = &self.params[index];
                let is_a_modulators = index >= knobs.voice.glide_s.index;
                self.targets.push(Target {
                    index,
                    position: param.position(values[index]),
                    octaves: param.octaves(),
                    pass: if is_a_modulators {
                        Pass::BeforeModulators
                    } else {
                        Pass::AfterModulators
                    },
                    routes_end: self.routes.len(),
                });
            }
        }
    }

    /// Moves the macros on by one quantum, or with no smoothing to their targets.
    pub fn follow_macros(&mut self, smoothing: Option<Smoothing>) {
        for (smoother, &target) in self.macros.iter_mut().zip(&self.macro_targets) {
            match smoothing {
                Some(smoothing) => _ = smoother.follow(target, smoothing),
                None => *smoother = Smoother::at(target),
            }
        }
    }

    pub fn is_routed(&self, index: usize) -> bool {
        self.targets.iter().any(|target| target.index == index)
    }

    /// Whether a control can be anything but zero.
    pub fn is_live(&self, control: Control) -> bool {
        control.value != 0.0 || self.is_routed(control.index)
    }

    pub fn uses(&self, source: Source) -> bool {
        self.routes.iter().any(|route| route.source == source || route.via == source)
    }

    /// Works out one pass's routed controls for the voices whose sources these are.
    #[inline(always)]
    pub fn modulate<S: Simd>(&mut self, simd: S, pass: Pass, sources: &Sources) {
        let mut first_route = 0;
        for target in &self.targets {
            let routes = &self.routes
                [std::mem::replace(&mut first_route, target.routes_end)..target.routes_end];
            if target.pass == pass {
                let mut position = f32x8::splat(simd, target.position);
                for route in routes {
                    let source = self.source(simd, route.source, sources) * route.amount;
                    position += source * self.source(simd, route.via, sources);
                }
                let value =
                    self.params[target.index].modulated(target.octaves, position.within(0.0, 1.0));
                self.controls[target.index].store(value);
            }
        }
    }

    #[inline(always)]
    fn source<S: Simd>(&self, simd: S, source: Source, sources: &Sources) -> f32x8<S> {
        match (source, sources.of(source)) {
            (_, Some(lanes)) => lanes.load(simd),
            (Source::Macro(index), _) => f32x8::splat(simd, self.macros[index].value()),
            _ => f32x8::splat(simd, 1.0),
        }
    }

    /// One voice's value of the control with this index.
    pub fn value(&self, index: usize, lane: usize) -> f32 {
        self.controls[index][lane]
    }
}

impl Index<Control> for Matrix {
    type Output = Lanes;

    #[inline(always)]
    fn index(&self, control: Control) -> &Lanes {
        &self.controls[control.index]
    }
}
