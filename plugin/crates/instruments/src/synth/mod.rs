//! A subtractive and wavetable synth: two unison oscillators, a sub and noise, drive and a filter,
//! moved by three envelopes, four LFOs and sixteen routings.

mod bank;
mod clocks;
pub mod gauges;
mod generators;
mod knobs;
mod matrix;
mod modulators;
mod plan;
mod tables;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use consort_core::instrument::{Instrument, Meters, Ports, Settings, Variation};
use consort_core::notes::{Allocator, Command, Event, Message, Polyphony};
use consort_core::params::Smoothed;
use consort_core::{
    Activity, Attached, Attachment, Failure, Processor, Reader, Receiver, Setup, Writer,
};
use consort_dsp::lanes::{self, LANES, LaneQuantum, set_bits};
use consort_dsp::oscillator::{Oscillators, Unison, Wavetable};
use consort_dsp::{Dip, Quantum, Random, Real, SimdLevel, Smoothing, vectorize};

use self::bank::{Bank, Scratch};
use self::clocks::Clocks;
use self::knobs::MAX_VOICES;
pub use self::knobs::{
    ENVELOPES, EnvelopeKnobs, LFOS, LfoKnobs, OscillatorKnobs, ROUTES, RouteKnobs, SynthKnobs,
    VoiceKnobs,
};
use self::matrix::Matrix;

use self::plan::{Plan, Wiring};
pub use self::tables::wavetable;
use crate::{MAX_SAMPLE, Source};

/// Each note that is stolen fades in a voice of its own.
const VOICE_SLOTS: usize = 2 * MAX_VOICES;

/// The synth.
pub struct Synth {
    events: Receiver<Event>,
    settings: Reader<Settings>,
    meters: Writer<Meters>,
    watched: Arc<AtomicBool>,
    /// The voice of the latest note, which the gauges follow.
    newest_voice: usize,
    sound: Sound,
    generation: u64,
    matrix: Matrix,
    random: Random,
    allocator: Allocator,
    last_notes: LastNotes,
    banks: Box<[Bank]>,
    scratch: Box<Scratch>,
}

/// Where new notes glide from.
#[derive(Default)]
struct LastNotes {
    /// The latest note's frame and pitch.
    latest: Option<(u64, f32)>,
    /// The pitch of the last note before that frame.
    earlier: Option<f32>,
}

impl LastNotes {
    /// Notes a note, and returns where it comes from. Those of a chord don't come from each other.
    fn follow(&mut self, frame: u64, pitch: f32) -> Option<f32> {
        if let Some((_, last)) = self.latest.replace((frame, pitch)).filter(|last| last.0 != frame)
        {
            self.earlier = Some(last);
        }
        self.earlier
    }
}

/// The patch as all voices play it at present.
struct Sound {
    setup: Setup,
    knobs: Smoothed<SynthKnobs>,
    plan: Plan,
    wiring: Dip<Wiring>,
    unisons: [Unison; 3],
    tables: Vec<Attached>,
    clocks: Clocks,
    smoothings: [Smoothing; 2],
}

/// What the banks see of the [`Sound`].
struct Context<'a> {
    simd: SimdLevel,
    sample_rate: f32,
    knobs: &'a VoiceKnobs,
    plan: &'a Plan,
    wiring: Wiring,
    dip: &'a Dip<Wiring>,
    unisons: &'a [Unison; 3],
    tables: [&'a Wavetable; 2],
    clocks: &'a Clocks,
    gesture_smoothing: Smoothing,
}

impl Sound {
    fn context(&self) -> Context<'_> {
        Context {
            simd: self.setup.simd,
            sample_rate: self.setup.sample_rate,
            knobs: &self.knobs.voice,
            plan: &self.plan,
            wiring: self.wiring.setting(),
            dip: &self.wiring,
            unisons: &self.unisons,
            tables: [0, 1].map(|index| {
                wavetable(&self.tables[index]).expect("the rack prepares attachments first")
            }),
            clocks: &self.clocks,
            gesture_smoothing: self.smoothings[1],
        }
    }
}

impl Instrument for Synth {
    const KEY: &'static str = "synth";
    const NAME: &'static str = "Synth";
    const ATTACHMENTS: &'static [Attachment] = &tables::ATTACHMENTS;
    const VARIATIONS: &'static [(&'static str, Variation)] = knobs::VARIATIONS;

    type Knobs = SynthKnobs;

    fn tail_s(knobs: &SynthKnobs) -> f32 {
        knobs.longest_release_s()
    }
}

impl Processor for Synth {
    type Arg = Ports;

    fn init(setup: &Setup, ports: Ports) -> Result<Self, Failure> {
        let (rate, mut settings) = (setup.sample_rate, ports.settings.reader()?);
        Oscillators::prepare();
        let (knobs, matrix) = (Smoothed::<SynthKnobs>::new(rate), Matrix::new());
        let plan = Plan::new(&knobs.voice, &matrix);
        let sound = Sound {
            setup: *setup,
            knobs,
            plan,
            wiring: Dip::new(plan.wiring, rate),
            unisons: plan.wiring.oscillators.map(|(_, count)| Unison::new(count)),
            tables: settings.latest().attachments.clone(),
            clocks: Clocks::new(rate),
            smoothings: [Smoothing::knob(rate), Smoothing::gesture(rate)],
        };
        Ok(Self {
            events: ports.events.receiver()?,
            settings,
            meters: ports.meters.writer()?,
            watched: ports.watched,
            newest_voice: 0,
            sound,
            generation: 0,
            matrix,
            random: Random::new(0),
            allocator: Allocator::new(VOICE_SLOTS),
            last_notes: LastNotes::default(),
            banks: (0..VOICE_SLOTS / LANES).map(|_| Bank::new(rate)).collect(),
            scratch: Box::default(),
        })
    }

    fn process(&mut self, block: &mut [Quantum], start_frame: u64) -> Result<Activity, Failure> {
        self.sound.clocks.begin_quantum(start_frame);
        self.follow_settings();
        if self.events.waiting() > 0 {
            while let Some(event) = self.events.receive() {
                self.play(&event, event.offset_from(start_frame));
            }
            for voice in 0..self.allocator.end() {
                if let Some(expression) = self.allocator.expression(voice) {
                    self.banks[voice / LANES].modulators.express(voice % LANES, expression);
                }
            }
        }
        let mut meters = self.watched.load(Ordering::Relaxed).then(Meters::default);
        let is_sounding = self.allocator.end() > 0 && self.render(block, meters.as_mut());
        if let Some(meters) = &mut meters {
            meters.keys = self.allocator.keys();
            self.meters.publish(meters);
        }
        Ok(if is_sounding { Activity::Sounding } else { Activity::Asleep })
    }
}

impl Synth {
    fn follow_settings(&mut self) {
        let (mut moved, mut is_new_patch) = (false, false);
        if let Some(settings) = self.settings.changed() {
            moved = true;
            is_new_patch =
                std::mem::replace(&mut self.generation, settings.generation) != settings.generation;
            self.sound.knobs.aim(&settings.values);
            self.sound.tables.clone_from(&settings.attachments);
            self.matrix.macro_targets = settings.macros;
            self.allocator.set_polyphony(self.sound.knobs.polyphony());
            if std::mem::replace(&mut self.sound.clocks.seed, settings.seed) != settings.seed {
                self.random = Random::new(settings.seed);
            }
        }
        if is_new_patch || self.allocator.end() == 0 {
            self.settle(moved, is_new_patch);
            if self.allocator.end() == 0 {
                return;
            }
            self.sound.wiring.fade_in();
        }
        if self.sound.knobs.advance() || moved {
            self.take_up_knobs();
        }
        self.matrix.follow_macros(Some(self.sound.smoothings[0]));
        if self.sound.wiring.follow(self.sound.plan.wiring.following(self.sound.wiring.setting())) {
            self.rewire();
        }
    }

    /// In a silence there is nothing to be smooth for.
    fn settle(&mut self, moved: bool, is_new_patch: bool) {
        if self.sound.knobs.settle() || moved {
            self.take_up_knobs();
        }
        self.matrix.follow_macros(None);
        if self.sound.wiring.jump(self.sound.plan.wiring) || is_new_patch {
            self.rewire();
        }
    }

    fn take_up_knobs(&mut self) {
        let Sound { knobs, plan, clocks, .. } = &mut self.sound;
        self.matrix.compile(knobs);
        *plan = Plan::new(&knobs.voice, &self.matrix);
        clocks.set_rates(&knobs.voice.lfos);
    }

    fn rewire(&mut self) {
        self.sound.unisons =
            self.sound.wiring.setting().oscillators.map(|(_, count)| Unison::new(count));
        let context = self.sound.context();
        for bank in &mut self.banks {
            set_bits(bank.playing)
                .for_each(|lane| bank.restart_sound(lane, 0, &context, &mut self.random));
        }
    }

    fn play(&mut self, event: &Event, offset: usize) {
        self.sound.clocks.apply(event);
        let context = self.sound.context();
        let only_overlaps_glide = self.sound.knobs.mode == Polyphony::Legato;
        self.allocator.handle(event, |voice, command, note| {
            let sounding = self.banks.iter().find_map(|bank| {
                set_bits(bank.playing).next().map(|lane| bank.modulators.lfo_places(lane))
            });
            let (bank, lane) = (&mut self.banks[voice / LANES], voice % LANES);
            let glide_from = match command {
                Command::Release | Command::Fade => None,
                Command::Start => {
                    bank.playing |= 1 << lane;
                    bank.modulators.clear(lane, offset, &context, &mut self.random);
                    // The shared clock knows nothing of routings, so there a note joins the others.
                    for (index, place) in sounding.into_iter().flatten().enumerate() {
                        let lfo = &context.knobs.lfos[index];
                        if lfo.free && self.matrix.is_routed(lfo.rate_hz.index) {
                            bank.modulators.place_lfo(index, lane, place);
                        }
                    }
                    bank.restart_sound(lane, offset, &context, &mut self.random);
                    self.last_notes.follow(event.frame, note.on.pitch())
                }
                Command::Restrike | Command::Slide => {
                    self.last_notes.follow(event.frame, note.on.pitch());
                    Some(bank.modulators.pitch[lane])
                }
            };
            if !matches!(command, Command::Release | Command::Fade) {
                self.newest_voice = voice;
            }
            let glides = command == Command::Slide || !only_overlaps_glide;
            bank.modulators.obey(lane, (command, note), offset, glide_from.filter(|_| glides));
        });
        if event.message == Message::Reset {
            for bank in &mut self.banks {
                set_bits(bank.playing).for_each(|lane| bank.stop(lane));
            }
            self.random = Random::new(self.sound.clocks.seed);
            self.last_notes = LastNotes::default();
            self.settle(false, false);
            self.sound.clocks.reset();
        }
    }

    /// Returns whether any voice sounds.
    fn render(&mut self, block: &mut [Quantum], mut meters: Option<&mut Meters>) -> bool {
        let (context, mut mix) = (self.sound.context(), [LaneQuantum::default(); 2]);
        let mut is_sounding = false;
        let banks = self.banks[..self.allocator.end().div_ceil(LANES)].iter_mut().enumerate();
        for (index, bank) in banks.filter(|(_, bank)| bank.playing != 0) {
            let ended = bank.render(&context, &mut self.matrix, &mut self.scratch, &mut mix);
            if let Some(meters) = &mut meters {
                meters.voices += bank.playing.count_ones() as usize;
                // Once the latest note has ended, the first voice stands in for it.
                let newest =
                    set_bits(bank.playing).find(|lane| index * LANES + lane == self.newest_voice);
                if let Some(lane) =
                    newest.or(set_bits(bank.playing).next().filter(|_| !is_sounding))
                {
                    let cutoff_hz = self.scratch.cutoff[lane] * context.sample_rate;
                    meters.gauges = gauges::read(
                        &bank.modulators,
                        &self.matrix,
                        (&self.sound.knobs, context.plan),
                        lane,
                        cutoff_hz,
                    );
                }
            }
            is_sounding = true;
            for lane in set_bits(ended) {
                bank.stop(lane);
                self.allocator.finish(index * LANES + lane);
            }
        }
        vectorize!(context.simd, simd => {
            let dip = self.sound.wiring.gains(simd);
            for (out, mix) in block.iter_mut().zip(&mix) {
                lanes::sum(simd, mix, out);
                out.store((out.load(simd) * dip).within(-MAX_SAMPLE, MAX_SAMPLE));
            }
        });
        is_sounding
    }
}
