//! Instruments of strings on a body. Each key has its own strings, which every stroke of it excites,
//! so no note is ever stolen. A [`Voicing`] says what the strings and the body are.

mod course;
mod damper;
pub(crate) mod formulas;
mod resonators;
mod voicing;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use consort_core::instrument::{Instrument, Meters, Ports, Settings, Variation};
use consort_core::notes::{Allocator, Command, Event, Message, cc};
use consort_core::params::{Knobs, Values};
use consort_core::{Activity, Failure, Processor, Reader, Receiver, Setup, Writer};
use consort_dsp::lanes::set_keys;
use consort_dsp::modal::{Bands, Scratch, Synthesis};
use consort_dsp::{
    Frames, QUANTUM, Quantum, Random, Real, SimdLevel, Smoother, Smoothing, math, vectorize,
};

use self::course::Course;
use self::resonators::Resonators;
pub use self::voicing::{Contact, Knock, Manner, Noise, Stroke, Voicing};
use crate::MAX_SAMPLE;
use crate::routes::{ROUTES, Routed, Sources};

/// The places of the gauges in the meters.
pub mod gauges {
    /// The pitch of the last stroke, and its velocity from 0 to 1.
    pub const PITCH: usize = 0;
    #[expect(missing_docs, reason = "it goes with the last")]
    pub const VELOCITY: usize = 1;
    /// The soft, sostenuto and sustain pedals, from 0 to 1.
    pub const PEDALS: std::ops::Range<usize> = 2..5;
    pub use crate::synth::gauges::TARGET_VALUES;
}

/// A mode ends below this amplitude, −108 dB.
pub const AUDIBLE: f32 = 4e-6;
/// The loss that chokes a note: 70 dB in 8 ms.
const HUSH_PER_S: f32 = 1000.0;
/// Quiet modes are looked for once in so many quanta.
const PRUNING_QUANTA: usize = 16;
const KEYS: usize = 128;
/// Each key's last stroke keeps its note, beside those that are held.
const NOTES: usize = 4 * KEYS;

/// What the parts see of the instrument.
struct Stage {
    simd: SimdLevel,
    quantum_s: f32,
    smoothing: Smoothing,
    manner: Manner,
}

/// An instrument of strings.
pub struct Strings<V> {
    events: Receiver<Event>,
    settings: Reader<Settings>,
    meters: Writer<Meters>,
    watched: Arc<AtomicBool>,
    knobs: Routed<V>,
    /// The sources of the last stroke, the knobs as those have them, and the routings' targets.
    sources: Sources,
    voicing: V,
    targets: [f32; ROUTES],
    stage: Stage,
    seed: u64,
    random: Random,
    allocator: Allocator,
    /// By note: whether nothing but the sustain pedal can hold it any more.
    is_let_go: [bool; NOTES],
    /// By the key that is played, with a bit for each that moves.
    courses: Box<[Course]>,
    moving: u128,
    /// The key and the channel of the last stroke.
    latest: (usize, u8),
    resonators: Resonators,
    scratch: Scratch,
    bands: Bands,
    synthesis: Box<Synthesis>,
    width: Smoother,
}

impl<V: Voicing> Instrument for Strings<V> {
    const KEY: &'static str = V::KEY;
    const NAME: &'static str = V::NAME;
    const VARIATIONS: &'static [(&'static str, Variation)] = V::VARIATIONS;

    type Knobs = Routed<V>;

    fn tail_s(knobs: &Routed<V>) -> f32 {
        knobs.at_most().tail_s()
    }
}

impl<V: Voicing> Processor for Strings<V> {
    type Arg = Ports;

    fn init(setup: &Setup, ports: Ports) -> Result<Self, Failure> {
        let (rate, mut settings) = (setup.sample_rate, ports.settings.reader()?);
        let Settings { values, seed, macros, .. } = settings.latest();
        let (knobs, seed) = (Routed::<V>::read(&mut Values::new(values)), *seed);
        let sources = Sources { macros: *macros, ..Sources::default() };
        let ((voicing, targets), mut resonators) =
            (knobs.for_note(&sources), Resonators::new::<V>(rate));
        let stage = Stage {
            simd: setup.simd,
            quantum_s: QUANTUM as f32 / rate,
            smoothing: Smoothing::gesture(rate),
            manner: voicing.manner(),
        };
        resonators.make(&voicing, &stage);
        Ok(Self {
            events: ports.events.receiver()?,
            settings,
            meters: ports.meters.writer()?,
            watched: ports.watched,
            knobs,
            sources,
            voicing,
            targets,
            stage,
            seed,
            random: Random::new(seed),
            allocator: Allocator::new(NOTES),
            is_let_go: [false; NOTES],
            courses: (0..KEYS).map(|_| Course::new(V::COURSE_MODES, rate)).collect(),
            moving: 0,
            latest: (0, 0),
            scratch: Scratch::new(V::COURSE_MODES.max(resonators.most_modes::<V>())),
            resonators,
            bands: Bands::default(),
            synthesis: Box::default(),
            width: Smoother::default(),
        })
    }

    fn process(&mut self, block: &mut [Quantum], start_frame: u64) -> Result<Activity, Failure> {
        if let Some(settings) = self.settings.changed() {
            self.knobs = Routed::read(&mut Values::new(&settings.values));
            self.sources.macros = settings.macros;
            if std::mem::replace(&mut self.seed, settings.seed) != settings.seed {
                self.random = Random::new(self.seed);
            }
            self.follow_routes();
        }
        let mut was_silent = self.is_silent();
        // What a frame's events lead to is worked out once, since a chord's or a pedal's may be many.
        let mut next = self.events.receive();
        while let Some(event) = next {
            let offset = event.offset_from(start_frame);
            was_silent |= event.message == Message::Reset;
            self.play(&event, offset);
            next = self.events.receive();
            if next.is_none_or(|next| next.offset_from(start_frame) != offset) {
                self.follow_notes(offset);
                self.resonators.take_knocks(&self.stage);
            }
        }
        let is_sounding = !self.is_silent();
        if is_sounding {
            self.render(block, was_silent, start_frame as usize / QUANTUM);
        }
        if self.watched.load(Relaxed) {
            self.meters.publish(&self.report());
        }
        Ok(if is_sounding { Activity::Sounding } else { Activity::Asleep })
    }
}

impl<V: Voicing> Strings<V> {
    fn is_silent(&self) -> bool {
        self.moving == 0 && self.resonators.is_silent() && self.synthesis.is_silent()
    }

    fn follow_routes(&mut self) {
        (self.voicing, self.targets) = self.knobs.for_note(&self.sources);
        self.stage.manner = self.voicing.manner();
    }

    fn play(&mut self, event: &Event, offset: usize) {
        let (mut struck, mut chokes) = (None, false);
        self.allocator.handle(event, |note, command, played| {
            let course = &mut self.courses[usize::from(played.on.key) % KEYS];
            self.is_let_go[note] = matches!(command, Command::Release | Command::Fade);
            if command == Command::Fade && course.note == Some(note) {
                (course.is_choked, chokes) = (true, true);
            } else if !self.is_let_go[note] {
                struck = Some(note);
            }
        });
        if event.message == Message::Reset {
            self.courses.iter_mut().for_each(Course::silence);
            self.resonators.reset();
            self.synthesis.clear();
            (self.moving, self.latest, self.random) = (0, (0, 0), Random::new(self.seed));
            self.sources = Sources { macros: self.sources.macros, ..Sources::default() };
            self.follow_routes();
        }
        chokes |= matches!(event.message, Message::Control { number: cc::ALL_SOUND_OFF, .. });
        if chokes && set_keys(self.moving).all(|key| self.courses[key].is_choked) {
            self.resonators.is_choked = true;
        }
        if let Some(note) = struck {
            self.strike(note, offset);
        }
    }

    fn strike(&mut self, note: usize, offset: usize) {
        let (channels, played) = (self.allocator.channels(), self.allocator.note(note));
        let (on, expression) = (played.on, played.expression(channels));
        let stroke = Stroke {
            pitch: on.pitch().within(-12.0, 140.0),
            velocity: on.velocity,
            soft: channels.depth(on.channel, cc::SOFT),
        };
        let (Stroke { pitch, velocity, .. }, random) = (stroke, self.random.bipolar());
        self.sources = Sources { pitch, velocity, random, expression, ..self.sources };
        self.follow_routes();
        // The allocator may have taken the note's place from another key.
        self.courses.iter_mut().for_each(|course| _ = course.note.take_if(|older| *older == note));
        let key = usize::from(on.key) % KEYS;
        self.courses[key].strike((&self.voicing, &self.stage), (stroke, expression), offset);
        self.courses[key].note = Some(note);
        (self.moving, self.latest) = (self.moving | 1 << key, (key, on.channel));
        self.resonators.follow_pitch(stroke.pitch);
        self.resonators.is_choked = false;
        self.knock(Noise::Stroke(stroke), expression.gains, offset);
    }

    fn knock(&mut self, noise: Noise, [left, right]: [f32; 2], offset: usize) {
        let noise = (noise, math::flush(0.5 * (left + right)));
        self.resonators.knock((&self.voicing, &self.stage), noise, offset, &mut self.random);
    }

    /// Brings dampers and expression up to date, and lets go of the notes that nothing needs.
    fn follow_notes(&mut self, offset: usize) {
        let (mut keys_down, mut keys_clear, mut pitches_clear) = (0_u128, 0_u128, 0_u128);
        for note in (0..self.allocator.end()).rev() {
            if !self.allocator.is_in_use(note) {
                continue;
            }
            let on = self.allocator.note(note).on;
            let (key, is_down) = (usize::from(on.key) % KEYS, self.allocator.is_held(note));
            let course = &mut self.courses[key];
            keys_down |= u128::from(is_down) << key;
            if is_down || (self.allocator.is_caught(note) && !self.is_let_go[note]) {
                keys_clear |= 1 << key;
                pitches_clear |= 1 << (math::nearest(on.pitch().within(0.0, 127.0)) as u32);
            } else if course.note != Some(note) || course.is_silent() {
                course.note.take_if(|last| *last == note);
                self.allocator.finish(note);
            }
        }
        for key in set_keys(self.moving) {
            let course = &mut self.courses[key];
            let (channels, stroke) = (self.allocator.channels(), course.stroke);
            let mut pedal = 1.0;
            if let Some(note) = course.note.map(|note| self.allocator.note(note)) {
                course.expression = note.expression(channels);
                pedal = damper::under_pedal(channels, note.on.channel);
            }
            let is_clear = keys_clear >> key & 1 == 1 || !V::has_damper(stroke.pitch);
            course.damper.target = if is_clear { 0.0 } else { pedal };
            let is_down = keys_down >> key & 1 == 1;
            if std::mem::replace(&mut course.is_down, is_down) && !is_down && !course.is_choked {
                let (is_damped, gains) = (course.damper.target > 0.5, course.expression.gains);
                self.knock(Noise::Release { stroke, is_damped }, gains, offset);
            }
        }
        let latest = &self.courses[self.latest.0];
        if !latest.is_silent() && self.sources.expression != latest.expression {
            self.sources.expression = latest.expression;
            self.follow_routes();
        }
        let pedal = damper::under_any_pedal(self.allocator.channels());
        if let Some(noise) = self.resonators.aim_dampers::<V>(pitches_clear, pedal) {
            self.knock(noise, self.allocator.channels()[self.latest.1].gains(), offset);
        }
    }

    fn render(&mut self, block: &mut [Quantum], was_silent: bool, quantum: usize) {
        set_keys(self.moving).for_each(|key| self.courses[key].prepare(&self.stage));
        self.resonators.prepare(&self.voicing, &self.stage, was_silent, quantum);
        if was_silent {
            self.width = Smoother::at(self.stage.manner.width);
        }
        let from = self.width.value();
        let to = self.width.follow(self.stage.manner.width, self.stage.smoothing);
        let prunes = |turn: usize| (quantum % PRUNING_QUANTA) == turn % PRUNING_QUANTA;
        vectorize!(self.stage.simd, simd => {
            let (grip, is_driven) = (self.stage.manner.grip, self.moving != 0);
            for key in set_keys(self.moving) {
                self.courses[key].render(simd, (grip, prunes(key)), &mut self.scratch, &mut self.bands);
                self.moving ^= u128::from(self.courses[key].is_silent()) << key;
            }
            self.resonators.render(simd, (grip, is_driven, prunes(0)), &mut self.scratch, &mut self.bands);
            let [left, right] = self.synthesis.render(simd, &mut self.bands);
            let middle = (left + right) * 0.5;
            let side = (left - right) * Frames::ramp(simd, 0.5 * from, 0.5 * to);
            for (out, sound) in block.iter_mut().zip([middle + side, middle - side]) {
                out.store(math::flush(sound.within(-MAX_SAMPLE, MAX_SAMPLE)));
            }
        });
    }

    fn report(&self) -> Meters {
        let mut meters = Meters::default();
        if self.is_silent() {
            return meters;
        }
        let is_ringing = |&key: &usize| self.courses[key].damper.contact() < 1.0;
        meters.keys = set_keys(self.moving).filter(is_ringing).fold(0, |keys, key| keys | 1 << key);
        meters.voices = self.moving.count_ones() as usize;
        let (key, channel) = self.latest;
        let Stroke { pitch, velocity, .. } = self.courses[key].stroke;
        (meters.gauges[gauges::PITCH], meters.gauges[gauges::VELOCITY]) = (pitch, velocity);
        let pedals = [cc::SOFT, cc::SOSTENUTO, cc::SUSTAIN];
        let depths = pedals.map(|pedal| self.allocator.channels().depth(channel, pedal));
        meters.gauges[gauges::PEDALS].copy_from_slice(&depths);
        meters.gauges[gauges::TARGET_VALUES..][..ROUTES].copy_from_slice(&self.targets);
        meters
    }
}
