//! One layer: which notes it takes, what plays them, and where that sits in the mix.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use consort_core::instrument::{Kind, MACROS, Settings};
use consort_core::notes::{Channels, Event, Message, NoteOn, Situation};
use consort_core::params::{Count, Dial, Group, Knobs, Switch, Unit, Values};
use consort_core::{Attached, Patience, Runner, Setup, knobs};
use consort_dsp::simd::Simd;
use consort_dsp::{Frames, QUANTUM, Random, SimdLevel, Smoother, Smoothing, vectorize};
use consort_effects::space::{Layout, Mode, Source, SpaceKnobs, Stage, Viewpoint};
use consort_effects::{Bus, Sends, Stereo};

use super::fader::{Fader, LEVEL, scale};
use super::master::Master;
use super::meters::LayerMeters;
use super::place::{NEVER, Place};
use super::placement::Placement;
use crate::catalog::LayerIndices;

knobs! {
    /// The controls that a layer has whatever it runs.
    pub struct StripKnobs {
        /// The layer's level. The bottom of the range is silence.
        "level" => level_db: f32 = LEVEL,
        /// From left to right, at constant power.
        "pan" => pan: f32 = Dial::bipolar("Pan", Unit::None, 1.0),
        /// Silences the layer.
        "mute" => muted: bool = Switch::new("Mute", false),
        /// Silences the layers that aren't soloed too.
        "solo" => solo: bool = Switch::new("Solo", false),
        /// Shifts the notes that follow.
        "transpose" => transpose: i32 = Count::new("Transpose", Unit::Semitones, -48, 48, 0),
        /// The lowest key that the layer plays, before transposition.
        "key_low" => key_low: i32 = Count::new("Lowest Key", Unit::Key, 0, 127, 0),
        /// The highest key that the layer plays, before transposition.
        "key_high" => key_high: i32 = Count::new("Highest Key", Unit::Key, 0, 127, 127),
        /// The softest velocity that the layer plays, before the velocity curve.
        "velocity_low" => velocity_low: i32 = Count::new("Lowest Velocity", Unit::None, 1, 127, 1),
        /// The hardest velocity that the layer plays, before the velocity curve.
        "velocity_high" => velocity_high: i32 = Count::new("Highest Velocity", Unit::None, 1, 127, 127),
        /// The MIDI channel that the layer plays, or 0 for all. An MPE master stands for its zone.
        "channel" => channel: i32 = Count::new("Channel", Unit::None, 0, 16, 0),
        /// How much of the layer goes to the delay, after its level and pan.
        "delay" => delay: f32 = Dial::percent("Delay", 0.0),
        /// How much of the layer goes to the reverb, after its level and pan.
        "reverb" => reverb: f32 = Dial::percent("Reverb", 0.0),
        /// Where it is.
        "space" => space: SpaceKnobs = Group::new("Space"),
    }
}

impl StripKnobs {
    fn takes(&self, note: &NoteOn, channels: &Channels) -> bool {
        let velocity = ((note.velocity * 127.0 + 0.5) as i32).max(1);
        (self.key_low..=self.key_high).contains(&note.key.into())
            && (self.velocity_low..=self.velocity_high).contains(&velocity)
            && (self.channel == 0 || channels.governs(self.channel as u8 - 1, note.channel))
    }
}

/// Left and right, and then what an instrument sends to the reverb and the chorus itself.
pub type Rendered = [Stereo; 2];

pub struct Layer {
    indices: LayerIndices,
    strip: StripKnobs,
    pub places: Box<[Place]>,
    selected: Option<usize>,
    placement: Placement,
    fader: Fader,
    sends: [Smoother; 2],
    smoothing: Smoothing,
    /// Makes this layer's randomness differ from the others'.
    salt: u64,
    simd: SimdLevel,
    /// Unless it is told something, it has nothing to do before this frame.
    idle_until: u64,
    tail_s: f32,
    /// Whether what it has rendered last may hold sound from the wire.
    pub has_guest: bool,
}

impl Layer {
    pub fn new(
        indices: &LayerIndices,
        kinds: &[Kind],
        (setup, stage): (Setup, Stage),
        patch: &Settings,
        shared: (&Arc<AtomicBool>, &Patience),
    ) -> Self {
        let place = |(index, kind)| {
            let values = patch.values[Range::clone(&indices.instruments[index])].to_vec();
            let attachments = patch.attachments[Range::clone(&indices.attachments[index])].to_vec();
            Place::new(
                kind,
                &indices.name,
                setup,
                Settings { values, attachments, ..Settings::default() },
                shared,
            )
        };
        Self {
            indices: indices.clone(),
            strip: StripKnobs::read(&mut Values::new(&patch.values[indices.strip.clone()])),
            places: kinds.iter().enumerate().map(place).collect(),
            selected: None,
            placement: Placement::new(stage),
            fader: Fader::new(setup.sample_rate),
            sends: Default::default(),
            smoothing: Smoothing::knob(setup.sample_rate),
            salt: indices.name.bytes().map(u64::from).sum::<u64>() << 32,
            simd: setup.simd,
            idle_until: 0,
            tail_s: 0.0,
            has_guest: false,
        }
    }

    pub fn configure(
        &mut self,
        (patch, macros): (&Settings, [f32; MACROS]),
        kinds: &[Kind],
        runner: &mut Runner,
    ) {
        self.idle_until = 0;
        self.strip = StripKnobs::read(&mut Values::new(&patch.values[self.indices.strip.clone()]));

        let selected = self.indices.selected(&patch.values);
        self.tail_s = 0.0;
        if let Some(kind) = selected {
            let values = &patch.values[self.indices.instruments[kind].clone()];
            let attachments = &patch.attachments[self.indices.attachments[kind].clone()];
            let place = &mut self.places[kind];
            let is_another_sound = place.staged.generation != patch.generation
                || place.staged.attachments != attachments;
            place.configure(|own| {
                own.values.copy_from_slice(values);
                own.attachments.clone_from_slice(attachments);
                own.seed = Random::new(patch.seed ^ self.salt).bits();
                (own.macros, own.generation) = (macros, patch.generation);
            });
            if is_another_sound {
                runner.pardon(&place.slot);
            }
            self.tail_s = (kinds[kind].tail_s)(values);
        }
        if std::mem::replace(&mut self.selected, selected) != selected {
            for (kind, place) in self.places.iter_mut().enumerate() {
                place.select(selected == Some(kind), runner);
            }
        }
    }

    /// Takes up where it is. `given` takes the place of its own knobs.
    pub fn aim_placement(&mut self, viewpoint: &Viewpoint, given: Option<(Mode, Source)>) {
        self.placement.aim(viewpoint, &self.strip.space, given);
        self.idle_until = 0;
    }

    pub fn tail_s(&self) -> f32 {
        self.tail_s + self.placement.tail_s
    }

    /// An empty layer's solo would only make a silence that is hard to explain.
    pub fn is_soloed(&self) -> bool {
        self.strip.solo && self.selected.is_some()
    }

    pub fn aim_fader(&mut self, any_is_soloed: bool) {
        let StripKnobs { level_db, pan, muted, solo, .. } = self.strip;
        self.fader.aim(level_db, pan, muted || (any_is_soloed && !solo));
    }

    /// Only note-ons are filtered. All else passes, so that moving a range leaves nothing stuck.
    pub fn send(&mut self, mut event: Event, master: &Master, situation: &Situation) {
        let Some(kind) = self.selected else { return };
        if let Message::NoteOn(note) = &mut event.message {
            note.transpose = note.transpose.saturating_add(self.strip.transpose as i8);
            let detune = master.detune(i32::from(note.key) + i32::from(note.transpose));
            let Some(detune) = detune.filter(|_| self.strip.takes(note, &situation.channels))
            else {
                return;
            };
            note.detune += detune;
            note.velocity = master.shape_velocity(note.velocity);
        }
        self.places[kind].send(event, situation);
        self.idle_until = 0;
    }

    pub fn reset(&mut self, situation: &Situation) {
        self.places.iter_mut().for_each(|place| place.reset(situation));
        self.idle_until = 0;
    }

    /// Notes a silence that has been made, after which nothing need glide.
    pub fn fall_silent(&mut self) {
        self.fader.rest();
        self.placement.clear();
        self.idle_until = 0;
    }

    pub fn sends_to(&self, send: usize) -> bool {
        let shares = |kind: usize| {
            [self.strip.delay, self.strip.reverb + f32::from(self.places[kind].sends)]
        };
        self.selected.is_some_and(|kind| shares(kind)[send] > 0.0)
    }

    /// Applies the level and pan to what has been rendered, and adds it to the mix of each pair of
    /// speakers and to the sends. `block` is left with all of it in stereo.
    #[inline(always)]
    pub fn mix_into<S: Simd>(
        &mut self,
        simd: S,
        ([block, sent], dip): (&mut Rendered, Option<Frames<S>>),
        mixes: &mut [Bus],
        sends: &mut Sends,
    ) {
        let (targets, whole) = ([self.strip.delay, self.strip.reverb], Frames::splat(simd, 1.0));
        if self.fader.is_resting() {
            self.sends = targets.map(Smoother::at);
        }
        let mut gains = self.fader.advance(simd);
        if let Some(dip) = dip {
            gains = [gains[0] * dip, gains[1] * dip];
        }
        scale(std::slice::from_mut(block), gains);
        mixes[0].add(simd, block, whole);
        scale(self.placement.around(), gains);
        for (pair, around) in (1..).zip(self.placement.around()) {
            mixes[pair].add(simd, around, whole);
            for (channel, around) in block.iter_mut().zip(around) {
                channel.mix(around.load(simd) * Layout::fold_down(pair));
            }
        }
        for (bus, sent) in sends[1..].iter_mut().zip(sent) {
            if sent.load(simd).peak() > 0.0 {
                let mut sides = [[*sent; 2]];
                scale(&mut sides, gains);
                bus.add(simd, &sides[0], whole);
            }
        }
        for ((bus, send), target) in sends.iter_mut().zip(&mut self.sends).zip(targets) {
            let (from, to) = (send.value(), send.follow(target, self.smoothing));
            if from > 0.0 || to > 0.0 {
                bus.add(simd, block, Frames::ramp(simd, from, to));
            }
        }
    }

    /// Whether only an event or a change can wake it.
    pub fn is_idle(&self) -> bool {
        self.idle_until == NEVER
    }

    #[inline]
    pub fn is_due(&self, start_frame: u64) -> bool {
        self.idle_until < start_frame + QUANTUM as u64
    }

    /// Renders one quantum, and returns whether `out` holds sound.
    pub fn render(
        &mut self,
        runner: &mut Runner,
        (situation, inputs, hrtf): (&Situation, [&Stereo; 2], &Attached),
        [out, spare]: &mut [Rendered; 2],
        start_frame: u64,
    ) -> bool {
        if let Some(kind) = self.selected {
            self.places[kind].brief(situation);
            self.places[kind].hear(inputs);
        }
        let (mut sounding, mut has_guest) = (false, false);
        // Two places sound together only while one fades out for the other.
        for place in self.places.iter_mut().filter(|place| place.is_due(start_frame)) {
            place.hear(inputs);
            if !place.run(runner, if sounding { spare } else { out }, start_frame) {
                continue;
            }
            has_guest |= place.is_guest;
            if std::mem::replace(&mut sounding, true) {
                vectorize!(self.simd, simd => {
                    for (out, spare) in out.as_flattened_mut().iter_mut().zip(spare.as_flattened()) {
                        out.mix(spare.load(simd));
                    }
                });
            }
        }
        // What is still on its way through space is a guest's too.
        self.has_guest = has_guest || (self.has_guest && self.placement.is_busy());
        let sounding = self.placement.process((self.simd, hrtf), out, sounding);
        if !sounding {
            self.fader.rest();
            if !self.placement.is_busy()
                && self.selected.is_none_or(|kind| self.places[kind].can_be_left())
            {
                self.idle_until =
                    self.places.iter().map(|place| place.wake_frame).min().unwrap_or(0);
            }
        }
        sounding
    }

    pub fn dropped_notes(&self) -> u64 {
        self.places.iter().map(Place::dropped_notes).sum()
    }

    pub fn report(&mut self, meters: &mut LayerMeters) {
        let place = self.selected.map(|kind| &mut self.places[kind]);
        meters.report(place.map(|place| (place.slot.status(), *place.meters.latest())));
    }
}
