//! One-shots for games: two tones with a sweep and steps, and noise, through filters, a flanger and
//! crushers. Each plays to its end, whatever its key does.

mod bank;
mod knobs;
mod preview;
mod recipes;
mod voice;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use consort_core::instrument::{Instrument, Meters, Ports, Settings, Variation};
use consort_core::notes::{Allocator, Command, Event, Message, NoteOn, Polyphony};
use consort_core::params::{Knobs, Values};
use consort_core::{Activity, Failure, Processor, Reader, Receiver, Setup, Writer};
use consort_dsp::lanes::{LANES, set_bits};
use consort_dsp::{Frames, QUANTUM, Quantum, Random, Real, vectorize};

use self::bank::{Bank, Scratch};
use self::knobs::{MAX_LENGTH_S, MAX_VOICES};
pub use self::knobs::{SfxKnobs, StepKnobs, Tone, ToneKnobs};
pub use self::recipes::{Category, PLAYING_KEYS};
use self::voice::{Mix, Stroke};
use crate::MAX_SAMPLE;
use crate::routes::{ROUTES, Routed, Sources};

/// The places of the gauges in the meters.
pub mod gauges {
    /// How long the latest sound has played, or zero once it has ended.
    pub const AGE_S: usize = 0;
    pub use crate::synth::gauges::TARGET_VALUES;
}

/// Each sound that is stolen fades in a voice of its own.
const VOICE_SLOTS: usize = 2 * MAX_VOICES;
/// The rack takes up a new patch within this time. A sound that is younger was meant for that.
const PATCH_DELAY_S: f32 = 0.015;
const KEYS: usize = 128;

/// The instrument for one-shots.
pub struct Sfx {
    setup: Setup,
    events: Receiver<Event>,
    settings: Reader<Settings>,
    meters: Writer<Meters>,
    watched: Arc<AtomicBool>,
    knobs: Routed<SfxKnobs>,
    /// The sources of the latest sound, its voice, and its routings' targets.
    sources: Sources,
    newest_voice: usize,
    targets: [f32; ROUTES],
    seed: u64,
    generation: u64,
    random: Random,
    allocator: Allocator,
    /// By key, the frame on which its last sound began.
    struck_on: [Option<u64>; KEYS],
    banks: Box<[Bank]>,
    scratch: Box<Scratch>,
    mix: Mix,
    /// Whether the last quantum left anything in the mix for this one.
    overhangs: bool,
}

impl Instrument for Sfx {
    const KEY: &'static str = "sfx";
    const NAME: &'static str = "SFX";
    const VARIATIONS: &'static [(&'static str, Variation)] = knobs::VARIATIONS;

    type Knobs = Routed<SfxKnobs>;

    /// A sound keeps the length that it was struck with, so the knobs don't tell.
    fn tail_s(_: &Self::Knobs) -> f32 {
        MAX_LENGTH_S
    }
}

impl Processor for Sfx {
    type Arg = Ports;

    fn init(setup: &Setup, ports: Ports) -> Result<Self, Failure> {
        let mut settings = ports.settings.reader()?;
        let &Settings { ref values, seed, macros, generation, .. } = settings.latest();
        let knobs = Routed::<SfxKnobs>::read(&mut Values::new(values));
        let bank = |_| Bank::new(Stroke::plain(knobs.knobs), setup.sample_rate);
        Ok(Self {
            setup: *setup,
            events: ports.events.receiver()?,
            settings,
            meters: ports.meters.writer()?,
            watched: ports.watched,
            knobs,
            sources: Sources { macros, ..Sources::default() },
            newest_voice: 0,
            targets: [0.0; ROUTES],
            seed,
            generation,
            random: Random::new(seed),
            allocator: Allocator::new(VOICE_SLOTS),
            struck_on: [None; KEYS],
            banks: (0..VOICE_SLOTS / LANES).map(bank).collect(),
            scratch: Box::default(),
            mix: [[0.0; _]; 2],
            overhangs: false,
        })
    }

    fn process(&mut self, block: &mut [Quantum], start_frame: u64) -> Result<Activity, Failure> {
        self.follow_settings();
        while let Some(event) = self.events.receive() {
            self.play(&event, start_frame);
        }
        let is_sounding = self.overhangs || self.allocator.end() > 0;
        if is_sounding {
            self.render(block);
        }
        if self.watched.load(Relaxed) {
            self.meters.publish(&self.report());
        }
        Ok(if is_sounding { Activity::Sounding } else { Activity::Asleep })
    }
}

impl Sfx {
    fn follow_settings(&mut self) {
        let Some(settings) = self.settings.changed() else { return };
        self.knobs = Routed::read(&mut Values::new(&settings.values));
        self.sources.macros = settings.macros;
        if std::mem::replace(&mut self.seed, settings.seed) != settings.seed {
            self.random = Random::new(self.seed);
        }
        if std::mem::replace(&mut self.generation, settings.generation) != settings.generation {
            self.change_patch();
        }
    }

    /// The last patch's sounds end in the silence that the rack has made.
    fn change_patch(&mut self) {
        self.mix = [[0.0; _]; 2];
        for voice in (0..self.allocator.end()).rev() {
            let (bank, lane) = (&mut self.banks[voice / LANES], voice % LANES);
            let is_fresh = bank.voices[lane].age_s() < PATCH_DELAY_S && !bank.voices[lane].is_cut();
            if self.allocator.is_in_use(voice) && is_fresh {
                self.strike(voice, 0);
            } else {
                bank.playing &= !(1 << lane);
                self.allocator.finish(voice);
            }
        }
    }

    /// Whether the retrigger guard lets a note through. If so, its key is guarded anew.
    fn admits(&mut self, on: &NoteOn, frame: u64) -> bool {
        let guard = (self.knobs.knobs.guard_s * self.setup.sample_rate + 0.5) as u64;
        let last = &mut self.struck_on[usize::from(on.key) % KEYS];
        let is_due = last.is_none_or(|last| frame.abs_diff(last) >= guard);
        if is_due {
            *last = Some(frame);
        }
        is_due
    }

    fn play(&mut self, event: &Event, start_frame: u64) {
        let offset = event.offset_from(start_frame);
        if matches!(&event.message, Message::NoteOn(on) if !self.admits(on, start_frame + offset as u64))
        {
            return;
        }
        let mut struck = None;
        self.allocator.set_polyphony(Polyphony::Poly(self.knobs.knobs.voices as usize));
        self.allocator.handle(event, |voice, command, note| match command {
            Command::Release => {}
            Command::Fade => {
                self.banks[voice / LANES].voices[voice % LANES].cut();
                // Whoever chokes a sound and strikes its key again means it.
                if matches!(event.message, Message::Choke(_)) {
                    self.struck_on[usize::from(note.on.key) % KEYS] = None;
                }
            }
            Command::Start | Command::Restrike | Command::Slide => struck = Some(voice),
        });
        if let Some(voice) = struck {
            self.strike(voice, offset);
        } else if event.message == Message::Reset {
            self.banks.iter_mut().for_each(|bank| bank.playing = 0);
            (self.mix, self.overhangs) = ([[0.0; _]; 2], false);
            (self.struck_on, self.random) = ([None; KEYS], Random::new(self.seed));
        }
        for voice in 0..self.allocator.end() {
            if let Some(expression) = self.allocator.expression(voice) {
                self.banks[voice / LANES].voices[voice % LANES].stroke.expression = expression;
            }
        }
    }

    fn strike(&mut self, voice: usize, offset: usize) {
        let note = self.allocator.note(voice);
        let (pitch, velocity) = (note.on.pitch().within(-12.0, 140.0), note.on.velocity);
        let (expression, random) =
            (note.expression(self.allocator.channels()), self.random.bipolar());
        self.sources = Sources { pitch, velocity, random, expression, ..self.sources };
        let (knobs, targets) = self.knobs.for_note(&self.sources);
        (self.newest_voice, self.targets) = (voice, targets);
        let stroke = Stroke { knobs, pitch, velocity, expression, offset };
        self.banks[voice / LANES].strike(voice % LANES, stroke, &mut self.random);
    }

    fn render(&mut self, block: &mut [Quantum]) {
        self.overhangs = self.allocator.end() > 0;
        for (index, bank) in self.banks.iter_mut().enumerate().filter(|(_, bank)| bank.playing != 0)
        {
            let ended = bank.render(self.setup.simd, &mut self.scratch, &mut self.mix);
            set_bits(ended).for_each(|lane| self.allocator.finish(index * LANES + lane));
        }
        vectorize!(self.setup.simd, simd => {
            for (out, mix) in block.iter_mut().zip(&mut self.mix) {
                out.store(Frames::from_slice(simd, mix).within(-MAX_SAMPLE, MAX_SAMPLE));
                mix.copy_within(QUANTUM.., 0);
                mix[QUANTUM..].fill(0.0);
            }
        });
    }

    fn report(&self) -> Meters {
        let voices = self.banks.iter().map(|bank| bank.playing.count_ones() as usize).sum();
        let mut meters = Meters { voices, keys: self.allocator.keys(), ..Meters::default() };
        if self.allocator.is_in_use(self.newest_voice) {
            let newest = &self.banks[self.newest_voice / LANES].voices[self.newest_voice % LANES];
            meters.gauges[gauges::AGE_S] = newest.age_s();
        }
        if voices > 0 {
            meters.gauges[gauges::TARGET_VALUES..][..ROUTES].copy_from_slice(&self.targets);
        }
        meters
    }
}
