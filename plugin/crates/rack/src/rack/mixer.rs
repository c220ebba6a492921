//! All that happens in one quantum: events go to the layers, and their sound to the master.

use std::sync::Arc;

use consort_core::instrument::Settings;
use consort_core::notes::{Channels, Event, Message};
use consort_core::{Background, Runner, Setup};
use consort_dsp::{Quantum, SimdLevel, vectorize};

use super::layer::Layer;
use super::master::Master;
use super::meters::{Ballistics, Meters};
use super::patience::Patience;
use super::{Layers, Options};
use crate::{Catalog, LAYERS, Patch};

pub struct Mixer {
    catalog: Arc<Catalog>,
    simd: SimdLevel,
    pub processors: Layers,
    runner: Runner,
    patience: Patience,
    /// Kept here too, for the processors that join in the middle of a song.
    channels: Channels,
    layers: [Layer; LAYERS],
    master: Master,
    scratch: [[Quantum; 2]; 2],
    ballistics: Ballistics,
    /// `None` while nobody watches.
    pub meters: Option<Meters>,
}

impl Mixer {
    pub fn new(patch: &Patch, options: Options, background: impl Background) -> Self {
        let Options { sample_rate, pace, simd } = options;
        let (catalog, values) = (Arc::clone(patch.catalog()), patch.values());
        let setup = Setup::new(sample_rate, 2).with_simd(simd);
        let layers =
            catalog.layers.each_ref().map(|at| Layer::new(at, catalog.kinds(), setup, values));
        let processors = Layers(Arc::new(layers.each_ref().map(Layer::slots)));
        processors.prepare(patch);
        let tended = processors.clone();
        Self {
            simd,
            processors,
            runner: Runner::new(setup, pace, background, Box::new(move || tended.tend())),
            patience: Patience::new(pace, sample_rate),
            channels: Channels::default(),
            layers,
            master: Master::new(&values[catalog.master.clone()], sample_rate),
            scratch: Default::default(),
            ballistics: Ballistics::new(sample_rate),
            meters: None,
            catalog,
        }
    }

    pub fn begin_block(&mut self, frames: usize) {
        self.runner.begin_block(frames);
        self.patience.begin_block(frames);
    }

    /// Takes up the settings of the parts that hold any index in `changed`.
    pub fn configure(&mut self, settings: &Settings, changed: std::ops::Range<usize>) {
        let touches =
            |part: &std::ops::Range<usize>| part.start < changed.end && changed.start < part.end;
        if touches(&self.catalog.master) {
            self.master.configure(&settings.values[self.catalog.master.clone()]);
        }
        for (layer, indices) in self.layers.iter_mut().zip(&self.catalog.layers) {
            if touches(&indices.all()) {
                layer.configure(settings, self.catalog.kinds(), &mut self.runner);
            }
        }
    }

    pub fn send(&mut self, event: Event) {
        let Some(message) = event.message.sanitized() else { return };
        let velocity = match message {
            Message::NoteOn(note) => self.master.shape_velocity(note.velocity),
            _ => 0.0,
        };
        for layer in &mut self.layers {
            layer.send(Event { message, ..event }, velocity, &self.channels);
        }
        self.channels.apply(&message);
    }

    pub fn reset(&mut self) {
        self.channels.apply(&Message::Reset);
        self.layers.iter_mut().for_each(|layer| layer.reset(&self.channels));
        self.master.rest();
        self.patience.reset();
    }

    /// Fills `mix`, which arrives zeroed.
    pub fn render(&mut self, mix: &mut [Quantum; 2], start_frame: u64) {
        let mut sounding = false;
        for (index, layer) in self.layers.iter_mut().enumerate() {
            let supervision = (&mut self.runner, &mut self.patience);
            let peaks = self.meters.as_mut().map(|meters| &mut meters.layers[index].peaks);
            if layer.render(supervision, &self.channels, &mut self.scratch, start_frame) {
                sounding = true;
                vectorize!(self.simd, simd => {
                    super::mix(simd, &self.scratch[0], mix);
                    if let Some(peaks) = peaks {
                        self.ballistics.follow(simd, &self.scratch[0], peaks);
                    }
                });
            } else if let Some(peaks) = peaks {
                *peaks = [0.0; 2];
            }
        }
        if sounding {
            vectorize!(self.simd, simd => {
                self.master.process(simd, mix);
                if let Some(meters) = &mut self.meters {
                    self.ballistics.follow(simd, mix, &mut meters.peaks);
                }
            });
        } else {
            self.master.rest();
            self.meters.iter_mut().for_each(|meters| meters.peaks = [0.0; 2]);
        }
    }

    /// The meters, with what is only worth gathering once a block.
    pub fn report(&mut self) -> Option<&Meters> {
        let meters = self.meters.as_mut()?;
        meters.dropped_notes = self.layers.iter().map(Layer::dropped_notes).sum();
        for (layer, meters) in self.layers.iter_mut().zip(&mut meters.layers) {
            layer.report(meters);
        }
        Some(meters)
    }

    pub fn tail_s(&self) -> f32 {
        self.layers.iter().map(|layer| layer.tail_s).fold(0.0, f32::max)
    }
}
