//! All that happens in one quantum: events go to the layers, and their sound through the effects
//! to the master.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use consort_core::instrument::Settings;
use consort_core::notes::{Channels, Event, Message, Situation};
use consort_core::{Background, Patience, Runner, Setup};
use consort_dsp::simd::Simd;
use consort_dsp::{Dip, Frames, SimdLevel, vectorize};
use consort_effects::{Bus, Chain, Sends, Stereo};

use super::layer::{Layer, Rendered};
use super::lead::Lead;
use super::master::Master;
use super::meters::{Ballistics, Meters};
use super::{Layers, Options};
use crate::catalog::LayerIndices;
use crate::{Catalog, LAYERS, Patch};

pub struct Mixer {
    catalog: Arc<Catalog>,
    simd: SimdLevel,
    pub processors: Layers,
    runner: Runner,
    lead: Lead,
    pub situation: Situation,
    /// What has come in during the quantum that is rendered next.
    pub input: Stereo,
    /// Whether any layer reads that.
    pub listens: bool,
    layers: [Layer; LAYERS],
    effects: Chain,
    master: Master,
    /// The generation of the patch that sounds, and of the one that is to.
    patch: Dip<u64>,
    wanted_patch: u64,
    scratch: [Rendered; 2],
    mix: Bus,
    sends: Sends,
    ballistics: Ballistics,
    /// `None` while nobody watches.
    pub meters: Option<Meters>,
    /// Tells the instruments whether somebody does.
    pub watched: Arc<AtomicBool>,
}

impl Mixer {
    pub fn new(patch: &Patch, options: Options, background: impl Background) -> Self {
        let Options { sample_rate, pace, simd } = options;
        let (catalog, settings) = (Arc::clone(patch.catalog()), patch.settings());
        let setup = Setup::new(sample_rate, 2).with_simd(simd);
        let (watched, patience) = (Arc::default(), Patience::new(pace));
        let layers = catalog
            .layers
            .each_ref()
            .map(|at| Layer::new(at, catalog.kinds(), setup, settings, (&watched, &patience)));
        let processors = Layers::new(&layers);
        processors.prepare(patch);
        let tended = processors.clone();
        let defaults: Vec<_> =
            catalog.params()[catalog.master.clone()].iter().map(|param| param.default).collect();
        Self {
            simd,
            processors,
            runner: Runner::new(setup, pace, background, Box::new(move || tended.tend())),
            lead: Lead::new(patience, sample_rate),
            situation: Situation::new(sample_rate),
            input: Stereo::default(),
            listens: false,
            layers,
            effects: Chain::new(sample_rate, simd),
            master: Master::new(
                &defaults,
                &settings.attachments[catalog.tuning.clone()],
                sample_rate,
            ),
            patch: Dip::new(settings.generation, sample_rate),
            wanted_patch: settings.generation,
            scratch: Default::default(),
            mix: Bus::default(),
            sends: Sends::default(),
            ballistics: Ballistics::new(sample_rate),
            meters: None,
            watched,
            catalog,
        }
    }

    pub fn begin_block(&mut self, frames: usize) {
        self.runner.begin_block(frames);
        self.lead.begin_block(frames);
    }

    /// Whether settings of this generation can be taken up now. A whole new patch waits for a
    /// silence, which the mixer then sets about making.
    pub fn is_ready_for(&mut self, generation: u64) -> bool {
        self.wanted_patch = generation;
        if generation == self.patch.setting() {
            return true;
        } else if !self.mix.sounding {
            self.patch.jump(generation);
        } else if !self.patch.is_silent() {
            return false;
        }
        self.fall_silent();
        true
    }

    fn fall_silent(&mut self) {
        self.layers.iter_mut().for_each(Layer::rest);
        self.effects.clear();
        self.master.rest();
    }

    /// Takes up the settings of the parts that hold any index in `changed`.
    pub fn configure(&mut self, settings: &Settings, changed: Range<usize>) {
        let touches = |part: &Range<usize>| part.start < changed.end && changed.start < part.end;
        let (old_macros, had_mpe) = (self.master.macros(), self.master.knobs.mpe);
        if touches(&self.catalog.master) {
            let tuning = &settings.attachments[self.catalog.tuning.clone()];
            self.master.configure(&settings.values[self.catalog.master.clone()], tuning);
        }
        if touches(&self.catalog.effects) {
            self.effects.configure(&settings.values[self.catalog.effects.clone()]);
        }
        let macros = self.master.macros();
        for (layer, indices) in self.layers.iter_mut().zip(&self.catalog.layers) {
            if macros != old_macros || touches(&indices.all()) {
                layer.configure((settings, macros), self.catalog.kinds(), &mut self.runner);
            }
        }
        let listens = |layer: &LayerIndices| {
            layer.selected(&settings.values).is_some_and(|kind| self.catalog.kinds()[kind].listens)
        };
        self.listens = self.catalog.layers.iter().any(listens);
        let any_is_soloed = self.layers.iter().any(Layer::is_soloed);
        self.layers.iter_mut().for_each(|layer| layer.aim_fader(any_is_soloed));
        if had_mpe != self.master.knobs.mpe {
            for message in Channels::zone_messages(0, if had_mpe { 0 } else { 15 }) {
                self.send(Event { frame: 0, message });
            }
        }
    }

    pub fn send(&mut self, event: Event) {
        let channels = &self.situation.channels;
        let message = match event.message.sanitized() {
            // A layer can't do this, since it only sees the keys in its ranges.
            Some(Message::NoteOff(target)) => {
                Message::NoteOff(self.situation.held_keys.find(target, channels))
            }
            Some(message) => message,
            None => return,
        };
        let event = Event { message, ..event };
        for layer in &mut self.layers {
            layer.send(event, &self.master, &self.situation);
        }
        self.situation.apply(&event);
    }

    /// Turns the song back. Call [`restart_layers`](Self::restart_layers) next.
    pub fn reset(&mut self) {
        self.input = Stereo::default();
        self.situation.apply(&Event { frame: 0, message: Message::Reset });
        self.fall_silent();
        self.mix.sounding = false;
        self.patch.jump(self.patch.setting());
        self.lead.reset();
    }

    pub fn restart_layers(&mut self) {
        self.layers.iter_mut().for_each(|layer| layer.reset(&self.situation));
    }

    /// Fills `out`, which arrives zeroed, and returns whether it holds sound.
    pub fn render(&mut self, out: &mut Stereo, start_frame: u64) -> bool {
        self.patch.follow(self.wanted_patch);
        self.mix.sounding = false;
        for (index, layer) in self.layers.iter_mut().enumerate() {
            let peaks = self.meters.as_mut().map(|meters| &mut meters.layers[index].peaks);
            let given = (&self.situation, &self.input);
            if layer.is_due(start_frame)
                && layer.render(&mut self.runner, given, &mut self.scratch, start_frame)
            {
                vectorize!(self.simd, simd => {
                    let [block, sent] = &mut self.scratch[0];
                    // The effects hear a new patch fade in too, or its onset would echo.
                    dip(simd, &self.patch, block);
                    dip(simd, &self.patch, sent);
                    layer.fade_and_send(simd, block, sent, &mut self.sends);
                    self.mix.add(simd, block, Frames::splat(simd, 1.0));
                    if let Some(peaks) = peaks {
                        self.ballistics.follow(simd, block, peaks);
                    }
                });
            } else if let Some(peaks) = peaks {
                *peaks = [0.0; 2];
            }
        }

        let failed =
            self.effects.process(&self.situation.transport, &mut self.mix, &mut self.sends);
        if failed != 0 {
            self.processors.note_failed_effects(failed);
            self.runner.wake();
        }
        if self.mix.sounding {
            *out = self.mix.block;
            vectorize!(self.simd, simd => {
                dip(simd, &self.patch, out);
                let is_over = self.master.process(simd, out);
                if let Some(meters) = &mut self.meters {
                    meters.overs += u64::from(is_over);
                    self.ballistics.follow(simd, out, &mut meters.peaks);
                }
            });
        } else {
            self.master.rest();
            self.meters.iter_mut().for_each(|meters| meters.peaks = [0.0; 2]);
        }
        self.mix.sounding
    }

    /// The meters, with what is only worth gathering once a block.
    pub fn report(&mut self) -> Option<&mut Meters> {
        let meters = self.meters.as_mut()?;
        meters.asleep = !self.mix.sounding;
        (meters.held_keys, meters.bpm) =
            (self.situation.held_keys.keys(), self.situation.transport.bpm());
        meters.dropped_notes = self.layers.iter().map(Layer::dropped_notes).sum();
        for (layer, meters) in self.layers.iter_mut().zip(&mut meters.layers) {
            layer.report(meters);
        }
        Some(meters)
    }

    pub fn tail_s(&self) -> f32 {
        let sends = [0, 1].map(|send| self.layers.iter().any(|layer| layer.sends_to(send)));
        let layers = self.layers.iter().map(|layer| layer.tail_s).fold(0.0, f32::max);
        layers + self.effects.tail_s(&self.situation.transport, sends)
    }
}

#[inline(always)]
fn dip<S: Simd>(simd: S, dip: &Dip<u64>, block: &mut Stereo) {
    if !dip.is_level() {
        for channel in block {
            channel.store(channel.load(simd) * dip.gains(simd));
        }
    }
}
