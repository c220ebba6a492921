//! All that happens in one quantum: events go to the layers, and their sound through the effects
//! to the master, where a game's tracks join it.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use consort_core::instrument::{Kind, Settings};
use consort_core::notes::{Channels, Event, Message, Situation};
use consort_core::{Attached, Background, Patience, Runner, Setup};
use consort_dsp::{Dip, SimdLevel, vectorize};
use consort_effects::space::{Layout, Listener, Stage, Viewpoint};
use consort_effects::{Bus, Chain, Sends, Stereo};

use super::fader::scale;
use super::intake::Intake;
use super::layer::{Layer, Rendered};
use super::lead::Lead;
use super::master::Master;
use super::meters::{Ballistics, Meters};
use super::outlet::{Outlet, Sent};
use super::placement::{self, Scene};
use super::{Layers, Options};
use crate::buffers::Playback;

use crate::tracks::{Deck, Tracks};
use crate::{Catalog, LAYERS, Patch};

/// Past this many, events go to the patch that is on its way out.
const HELD_BACK: usize = 1024;

pub struct Mixer {
    catalog: Arc<Catalog>,
    simd: SimdLevel,
    pub processors: Layers,
    runner: Runner,
    lead: Lead,
    pub situation: Situation,
    pub intake: Intake,
    layers: [Layer; LAYERS],
    /// For each pair of speakers. Only the first has anything on its sends.
    effects: Box<[Chain]>,
    pub master: Master,
    stage: Stage,
    hrtf: Attached,
    /// What a game says, and who hears by that or by the patch.
    scene: Scene,
    viewpoint: Viewpoint,
    pub deck: Option<Box<Deck>>,
    pub playback: Option<Box<Playback>>,
    pub outlet: Box<Option<Outlet>>,
    /// What has come over that for this quantum, and whether any layer plays it.
    from_wire: Stereo,
    has_guest: bool,
    /// Whether the layers or the effects were heard in the last quantum, and whether the tracks or the
    /// playback buffer were.
    patch_sounds: bool,
    tracks_sound: bool,
    /// The generation of the patch that sounds, and of the one that is to.
    patch: Dip<u64>,
    wanted_patch: u64,
    /// While a new patch waits for its silence, events wait with it, since they are meant for it.
    is_changing: bool,
    held_back: VecDeque<Event>,
    scratch: [Rendered; 2],
    /// By pair of speakers: the layers, and those among them that are guests.
    mixes: [Box<[Bus]>; 2],
    /// Nothing listens to the second, which is the guests'.
    sends: [Sends; 2],
    ballistics: Ballistics,
    /// `None` while nobody watches.
    pub meters: Option<Meters>,
    /// Tells the instruments whether somebody does.
    pub watched: Arc<AtomicBool>,
}

impl Mixer {
    pub fn new(patch: &Patch, options: Options, background: impl Background) -> Self {
        let Options { sample_rate, pace, simd, layout } = options;
        let stage = Stage::new(layout, sample_rate);
        let (catalog, settings) = (Arc::clone(patch.catalog()), patch.settings());
        let setup = Setup::new(sample_rate, 2).with_simd(simd);
        let (watched, patience) = (Arc::default(), Patience::new(pace));
        let layers = catalog.layers.each_ref().map(|at| {
            Layer::new(at, catalog.kinds(), (setup, stage), settings, (&watched, &patience))
        });
        let processors = Layers::new(&layers, sample_rate);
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
            intake: Intake::new(sample_rate),
            layers,
            effects: (0..layout.pairs()).map(|_| Chain::new(sample_rate, simd)).collect(),
            stage,
            hrtf: settings.attachments[catalog.hrtf].clone(),
            scene: Scene::default(),
            viewpoint: Listener::default().into(),
            deck: None,
            playback: None,
            outlet: Box::default(),
            from_wire: Stereo::default(),
            has_guest: false,
            patch_sounds: false,
            tracks_sound: false,
            master: Master::new(
                &defaults,
                &settings.attachments[catalog.tuning.clone()],
                sample_rate,
            ),
            patch: Dip::new(settings.generation, sample_rate),
            wanted_patch: settings.generation,
            is_changing: false,
            held_back: VecDeque::with_capacity(HELD_BACK),
            scratch: Default::default(),
            mixes: [0; 2].map(|_| vec![Bus::default(); layout.pairs()].into()),
            sends: Default::default(),
            ballistics: Ballistics::new(sample_rate),
            meters: None,
            watched,
            catalog,
        }
    }

    pub fn open_tracks(
        &mut self,
        count: usize,
        first_frame: u64,
        background: impl Background,
    ) -> Tracks {
        let (tracks, deck) =
            Tracks::new(count, (self.stage, first_frame), self.lead.patience.clone(), background);
        self.deck = Some(Box::new(deck));
        tracks
    }

    /// Returns whether a game has moved anything but its tracks.
    pub fn begin_block(&mut self, first_frame: u64, frames: usize) -> bool {
        self.runner.begin_block(frames);
        self.lead.begin_block(frames);
        self.intake.is_sent =
            (*self.outlet).as_ref().is_some_and(|outlet| outlet.sent == Sent::Input);
        let Some(deck) = &mut self.deck else { return false };
        let scene = deck.begin_block(first_frame);
        if let Some(scene) = scene {
            self.scene = scene;
            self.aim_all();
        }
        scene.is_some()
    }

    fn aim_all(&mut self) {
        self.viewpoint =
            self.scene.listener.unwrap_or_else(|| self.master.knobs.listener.listener()).into();
        (0..LAYERS).for_each(|layer| self.aim(layer));
        self.deck.iter_mut().for_each(|deck| deck.hear_from(self.viewpoint, self.scene.mode()));
    }

    fn aim(&mut self, layer: usize) {
        let given = self.scene.layers[layer].map(|source| (self.scene.mode(), source));
        self.layers[layer].aim_placement(&self.viewpoint, given);
    }

    /// Whether settings of this generation can be taken up now. A whole new patch waits for a
    /// silence, which the mixer then sets about making.
    pub fn is_ready_for(&mut self, generation: u64) -> bool {
        (self.wanted_patch, self.is_changing) = (generation, false);
        if generation == self.patch.setting() {
            return true;
        } else if !self.patch_sounds {
            self.patch.jump(generation);
        } else if !self.patch.is_silent() {
            self.is_changing = true;
            return false;
        }
        self.fall_silent();
        true
    }

    fn fall_silent(&mut self) {
        self.layers.iter_mut().for_each(Layer::fall_silent);
        self.effects.iter_mut().for_each(Chain::clear);
        if !self.tracks_sound {
            self.master.rest();
        }
    }

    /// Takes up the settings of the parts that hold any index in `changed`.
    pub fn configure(&mut self, settings: &Settings, changed: Range<usize>) {
        let touches = |part: &Range<usize>| part.start < changed.end && changed.start < part.end;
        let (old_macros, had_mpe) = (self.master.macros(), self.master.knobs.mpe);
        if touches(&self.catalog.master) {
            let tuning = &settings.attachments[self.catalog.tuning.clone()];
            self.master.configure(&settings.values[self.catalog.master.clone()], tuning);
            self.hrtf.clone_from(&settings.attachments[self.catalog.hrtf]);
        }
        if touches(&self.catalog.effects) {
            let values = &settings.values[self.catalog.effects.clone()];
            self.effects.iter_mut().for_each(|chain| chain.configure(values));
        }
        let macros = self.master.macros();
        for (layer, indices) in self.layers.iter_mut().zip(&self.catalog.layers) {
            if macros != old_macros || touches(&indices.all()) {
                layer.configure((settings, macros), self.catalog.kinds(), &mut self.runner);
            }
        }
        if touches(&self.catalog.master) {
            self.aim_all();
        } else {
            for layer in 0..LAYERS {
                if touches(&self.catalog.layers[layer].strip) {
                    self.aim(layer);
                }
            }
        }
        let kinds = self.catalog.layers.iter().filter_map(|layer| layer.selected(&settings.values));
        let mut kinds = kinds.map(|kind| &self.catalog.kinds()[kind]);
        self.intake.is_wanted = kinds.clone().any(Kind::hears_the_input);
        self.has_guest = kinds.any(|kind| kind.is_guest);
        let any_is_soloed = self.layers.iter().any(Layer::is_soloed);
        self.layers.iter_mut().for_each(|layer| layer.aim_fader(any_is_soloed));
        if had_mpe != self.master.knobs.mpe {
            for message in Channels::zone_messages(0, if had_mpe { 0 } else { 15 }) {
                self.pass_on(Event { frame: 0, message });
            }
        }
        self.stop_holding_back();
    }

    pub fn send(&mut self, event: Event) {
        if self.is_changing && self.held_back.len() < HELD_BACK {
            return self.held_back.push_back(event);
        }
        self.stop_holding_back();
        self.pass_on(event);
    }

    fn stop_holding_back(&mut self) {
        while let Some(event) = self.held_back.pop_front() {
            self.pass_on(event);
        }
    }

    fn pass_on(&mut self, event: Event) {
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
        self.stop_holding_back();
        self.intake.clear();
        self.situation.apply(&Event { frame: 0, message: Message::Reset });
        (self.patch_sounds, self.tracks_sound) = (false, false);
        self.deck.iter_mut().for_each(|deck| deck.clear());
        self.playback.iter_mut().for_each(|playback| playback.clear());
        self.fall_silent();
        self.patch.jump(self.patch.setting());
        self.lead.reset();
    }

    pub fn restart_layers(&mut self) {
        self.layers.iter_mut().for_each(|layer| layer.reset(&self.situation));
    }

    /// Fills each pair of `out`, which arrives zeroed, and returns whether they hold sound.
    pub fn render(&mut self, out: &mut [Stereo], start_frame: u64) -> bool {
        let mut outlet = (*self.outlet).as_mut().filter(|outlet| outlet.is_live());
        outlet.iter_mut().for_each(|outlet| outlet.receive(&mut self.from_wire));
        let sent = outlet.map(|outlet| outlet.sent);
        let mut outgoing = (sent == Some(Sent::Input)).then_some(self.intake.block);

        self.intake.complete(self.simd);
        self.render_layers(start_frame);
        self.intake.clear();
        self.apply_effects(out);
        self.add_tracks(out, start_frame);
        let mut own = (sent == Some(Sent::Output)).then(|| out[0]);
        self.add_guests(out);

        let is_sounding = self.patch_sounds || self.tracks_sound;
        if is_sounding {
            vectorize!(self.simd, simd => {
                let gains = self.master.gains(simd);
                scale(out, gains);
                scale(own.as_mut_slice(), gains);
                let is_over = self.master.limit(simd, out);
                if let Some(meters) = &mut self.meters {
                    meters.overs += u64::from(is_over);
                    self.ballistics.follow(simd, &out[0], &mut meters.peaks);
                }
            });
            Layout::arrange(out);
        } else {
            self.master.rest();
            self.meters.iter_mut().for_each(|meters| meters.peaks = [0.0; 2]);
        }
        if let (Some(outlet), Some(block)) = (&mut *self.outlet, outgoing.as_mut().or(own.as_mut()))
        {
            // Without a Link layer, nothing would show the user that others listen.
            if !self.has_guest {
                *block = Stereo::default();
            }
            vectorize!(self.simd, simd => outlet.send(simd, block));
        }
        is_sounding
    }

    #[inline(always)]
    fn apply_effects(&mut self, out: &mut [Stereo]) {
        self.patch_sounds = false;
        for (pair, (chain, mix)) in self.effects.iter_mut().zip(&mut self.mixes[0]).enumerate() {
            let failed = chain.process(&self.situation.transport, mix, &mut self.sends[0]);
            if failed != 0 {
                self.processors.note_failed_effects(failed);
                self.runner.wake();
            }
            if std::mem::take(&mut mix.sounding) {
                (out[pair], self.patch_sounds) = (mix.block, true);
            }
        }
        if self.patch_sounds && !self.patch.is_level() {
            vectorize!(self.simd, simd => scale(out, [self.patch.gains(simd); 2]));
        }
    }

    #[inline(always)]
    fn add_tracks(&mut self, out: &mut [Stereo], start_frame: u64) {
        self.tracks_sound = self.deck.as_mut().filter(|deck| deck.is_busy()).is_some_and(|deck| {
            deck.render(
                self.simd,
                placement::filters(&self.hrtf, self.stage.sample_rate),
                out,
                start_frame,
            )
        });
        if let Some(playback) = self.playback.as_mut().filter(|playback| playback.is_busy()) {
            playback.render(&mut out[0]);
            self.tracks_sound = true;
        }
    }

    #[inline(always)]
    fn add_guests(&mut self, out: &mut [Stereo]) {
        for (guests, out) in self.mixes[1].iter_mut().zip(out).filter(|(bus, _)| bus.sounding) {
            vectorize!(self.simd, simd => {
                out[0].mix(guests.block[0].load(simd));
                out[1].mix(guests.block[1].load(simd));
            });
            (guests.sounding, self.patch_sounds) = (false, true);
            self.sends[1].iter_mut().for_each(|send| send.sounding = false);
        }
    }

    #[inline(always)]
    fn render_layers(&mut self, start_frame: u64) {
        self.patch.follow(self.wanted_patch);
        for (index, layer) in self.layers.iter_mut().enumerate() {
            let peaks = self.meters.as_mut().map(|meters| &mut meters.layers[index].peaks);
            let given = (&self.situation, [&self.intake.block, &self.from_wire], &self.hrtf);
            if layer.is_due(start_frame)
                && layer.render(&mut self.runner, given, &mut self.scratch, start_frame)
            {
                vectorize!(self.simd, simd => {
                    // The effects hear a new patch fade in too, or its onset would echo.
                    let dip = if self.patch.is_level() { None } else { Some(self.patch.gains(simd)) };
                    let whose = usize::from(layer.has_guest);
                    layer.mix_into(simd, (&mut self.scratch[0], dip), &mut self.mixes[whose], &mut self.sends[whose]);
                    if let Some(peaks) = peaks {
                        self.ballistics.follow(simd, &self.scratch[0][0], peaks);
                    }
                });
            } else if let Some(peaks) = peaks {
                *peaks = [0.0; 2];
            }
        }
    }

    /// Whether all is silent, and stays so until it is told something.
    pub fn is_idle(&self) -> bool {
        let has_tracks = self.deck.as_ref().is_some_and(|deck| deck.is_busy())
            || self.playback.as_ref().is_some_and(|playback| playback.is_busy());
        !(self.patch_sounds || self.tracks_sound || has_tracks)
            && self.layers.iter().all(Layer::is_idle)
    }

    /// The meters, with what is only worth gathering once a block.
    pub fn report(&mut self) -> Option<&mut Meters> {
        let meters = self.meters.as_mut()?;
        meters.asleep = !(self.patch_sounds || self.tracks_sound);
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
        let layers = self.layers.iter().map(Layer::tail_s).fold(0.0, f32::max);
        layers + self.effects[0].tail_s(&self.situation.transport, sends)
    }
}
