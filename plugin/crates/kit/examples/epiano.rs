//! An electric piano in FM: one pair of sines for the bar's bark, and another for the tine's ping.

use consort_kit::dsp::simd::Simd;
use consort_kit::dsp::{Frames, QUANTUM, Quantum, Real, SimdLevel, math, vectorize};
use consort_kit::instrument::{Instrument, Meters, Ports, Settings};
use consort_kit::notes::{Allocator, Command, Event, Expression, Note};
use consort_kit::params::{Dial, Smoothed, Unit};
use consort_kit::{Activity, Failure, Processor, Reader, Receiver, Setup, Writer, export, knobs};

/// Twice the polyphony, since a stolen note fades beside the new one.
const VOICES: usize = 64;
/// −90 dB.
const INAUDIBLE: f32 = 3e-5;
const ATTACK_S: f32 = 0.001;
const FADE_S: f32 = 0.01;
const PING_S: f32 = 0.5;
/// How far a note's volume and pan can move in a quantum.
const GLIDE: f32 = 0.05;
/// The tine's modulator lies this many harmonics up.
const PING_RATIO: f32 = 14.0;

knobs! {
    /// The piano's controls.
    pub struct PianoKnobs {
        /// How much a hard stroke growls.
        "bark" => bark: f32 = Dial::percent("Bark", 50.0),
        /// How much the tine rings at the start of a note.
        "ping" => ping: f32 = Dial::percent("Ping", 40.0),
        /// How long middle C takes to fall by 60 dB. Higher keys are quicker.
        "decay" => decay_s: f32 = Dial::seconds("Decay", 0.3, 20.0, 7.0),
        /// How long a note takes to fall by 60 dB once it is damped.
        "release" => release_s: f32 = Dial::seconds("Release", 0.02, 3.0, 0.2),
        /// How far the two pairs are tuned apart.
        "detune" => detune_cents: f32 = Dial::linear("Detune", Unit::Cents, 0.0, 20.0, 3.0),
        /// How far the sound swings from side to side.
        "tremolo" => tremolo: f32 = Dial::percent("Tremolo", 25.0),
        /// How fast it swings.
        "speed" => speed_hz: f32 = Dial::hz("Speed", 0.5, 12.0, 4.5),
    }
}

#[derive(Clone, Copy, Default)]
struct Voice {
    key: f32,
    velocity: f32,
    /// Frames since the stroke, which may lie inside this quantum, until the attack is over.
    age: f32,
    /// Of the bar and of the tine.
    phases_turns: [f32; 2],
    level: f32,
    ping_level: f32,
    /// What has ended it, if anything.
    ending: Option<Command>,
    gains: [f32; 2],
    tuning: Tuning,
}

/// What is worked out only when an event comes or a knob moves.
#[derive(Clone, Copy, Default)]
struct Tuning {
    steps_turns: [f32; 2],
    /// What is left of the level, and of the ping, after a quantum.
    falls: [f32; 2],
    /// Of the two modulators, in turns.
    depths: [f32; 2],
    attack_rate: f32,
    gains: [f32; 2],
}

/// Plays up to 32 notes.
pub struct ElectricPiano {
    events: Receiver<Event>,
    settings: Reader<Settings>,
    meters: Writer<Meters>,
    knobs: Smoothed<PianoKnobs>,
    allocator: Allocator,
    voices: [Voice; VOICES],
    simd: SimdLevel,
    sample_rate: f32,
    tremolo_turns: f32,
}

impl Instrument for ElectricPiano {
    const KEY: &'static str = "epiano";
    const NAME: &'static str = "Electric Piano";

    type Knobs = PianoKnobs;

    fn tail_s(knobs: &PianoKnobs) -> f32 {
        1.5 * knobs.release_s
    }
}

impl Processor for ElectricPiano {
    type Arg = Ports;

    fn init(setup: &Setup, ports: Ports) -> Result<Self, Failure> {
        Ok(Self {
            events: ports.events.receiver()?,
            settings: ports.settings.reader()?,
            meters: ports.meters.writer()?,
            knobs: Smoothed::new(setup.sample_rate),
            allocator: Allocator::new(VOICES),
            voices: [Voice::default(); VOICES],
            simd: setup.simd,
            sample_rate: setup.sample_rate,
            tremolo_turns: 0.0,
        })
    }

    fn process(&mut self, block: &mut [Quantum], start_frame: u64) -> Result<Activity, Failure> {
        if let Some(settings) = self.settings.changed() {
            self.knobs.aim(&settings.values);
        }
        if self.allocator.end() == 0 {
            self.knobs.settle();
            self.tremolo_turns = 0.0;
        }
        if self.knobs.advance() || self.events.waiting() > 0 {
            self.take_news(start_frame);
        }
        let is_silent = self.allocator.end() == 0;
        let meters = if is_silent {
            Meters::default()
        } else {
            vectorize!(self.simd, simd => self.render(simd, block))
        };
        self.meters.publish(&meters);
        Ok(if is_silent { Activity::Asleep } else { Activity::Sounding })
    }
}

impl ElectricPiano {
    /// The allocator sees to the pedals, to bends and MPE, and to stealing.
    #[inline(never)]
    fn take_news(&mut self, start_frame: u64) {
        while let Some(event) = self.events.receive() {
            self.allocator.handle(&event, |index, command, note| match command {
                Command::Release | Command::Fade => self.voices[index].ending = Some(command),
                _ => self.voices[index] = Voice::struck(note, event.offset_from(start_frame)),
            });
        }
        for (index, voice) in self.voices[..self.allocator.end()].iter_mut().enumerate() {
            voice.tune(
                &self.allocator.expression(index).unwrap_or_default(),
                &self.knobs,
                self.sample_rate,
            );
        }
    }

    /// Whatever a kernel calls is inlined, or it would lose the SIMD instructions.
    #[inline(always)]
    fn render<S: Simd>(&mut self, simd: S, block: &mut [Quantum]) -> Meters {
        let mut meters = Meters::default();
        for index in 0..self.allocator.end() {
            if self.allocator.is_in_use(index) {
                meters.voices += 1;
                if !self.voices[index].mix(simd, block) {
                    self.allocator.finish(index);
                }
            }
        }
        let step_turns = self.knobs.speed_hz / self.sample_rate;
        let swing = math::sin_turns(Frames::indices(simd) * step_turns + self.tremolo_turns);
        self.tremolo_turns = math::wrap(self.tremolo_turns + QUANTUM as f32 * step_turns);
        for ((channel, side), peak) in block.iter_mut().zip([1.0, -1.0]).zip(&mut meters.gauges) {
            channel.store(channel.load(simd) * (swing * (side * self.knobs.tremolo) + 1.0));
            *peak = channel.load(simd).peak();
        }
        meters
    }
}

impl Voice {
    fn struck(note: &Note, offset: usize) -> Self {
        let (key, velocity) = (note.on.pitch(), note.on.velocity);
        let level = 0.16 * velocity * (0.4 + 0.6 * velocity);
        Self { key, velocity, age: -(offset as f32), level, ping_level: 1.0, ..Self::default() }
    }

    fn tune(&mut self, expression: &Expression, knobs: &PianoKnobs, sample_rate: f32) {
        let height = math::exp2((self.key - 60.0) / 24.0);
        let decay_s = match self.ending {
            Some(Command::Fade) => FADE_S,
            Some(_) => knobs.release_s.min(knobs.decay_s / height),
            None => knobs.decay_s / height,
        };
        let fall =
            |seconds: f32| math::db_to_gain(-60.0 * QUANTUM as f32 / (seconds * sample_rate));
        let step = math::key_to_hz(self.key + expression.semitones) / sample_rate;
        // High keys get less bark, and no ping that would pass half the sample rate.
        let room = (8.0 * (0.5 - (PING_RATIO + 1.0) * step)).within(0.0, 1.0);
        self.tuning = Tuning {
            steps_turns: [step, step * math::exp2(knobs.detune_cents / 1200.0)],
            falls: [decay_s, PING_S / height].map(fall),
            depths: [5.0 * knobs.bark / height.max(1.0), 0.2 * knobs.ping * self.velocity * room],
            attack_rate: 1.0 / (ATTACK_S * sample_rate),
            gains: expression.gains,
        };
        if self.age <= 0.0 {
            self.phases_turns = self.tuning.steps_turns.map(|step| step * self.age);
            self.gains = expression.gains;
        }
    }

    /// Adds one quantum to the block, and returns whether the note goes on.
    #[inline(always)]
    fn mix<S: Simd>(&mut self, simd: S, block: &mut [Quantum]) -> bool {
        let Tuning { steps_turns, falls, depths, attack_rate, gains } = self.tuning;
        let (frames, level, ping_level) = (Frames::indices(simd), self.level, self.ping_level);
        (self.level, self.ping_level) = (level * falls[0], math::flush(ping_level * falls[1]));
        let envelope = Frames::ramp(simd, level, self.level);

        let bar = frames * steps_turns[0] + self.phases_turns[0];
        let mut sound = math::sin_turns(bar + math::sin_turns(bar) * envelope * depths[0]);
        let tine = frames * steps_turns[1] + self.phases_turns[1];
        let ping = Frames::ramp(simd, ping_level * depths[1], self.ping_level * depths[1]);
        sound = (sound + math::sin_turns(tine + math::sin_turns(tine * PING_RATIO) * ping) * 0.5)
            * envelope;
        if self.age * attack_rate < 1.0 {
            sound = sound * ((frames + self.age) * attack_rate).within(0.0, 1.0);
            self.age += QUANTUM as f32;
        }

        self.phases_turns[0] = math::wrap(self.phases_turns[0] + QUANTUM as f32 * steps_turns[0]);
        self.phases_turns[1] = math::wrap(self.phases_turns[1] + QUANTUM as f32 * steps_turns[1]);

        if self.gains == gains {
            block[0].mix(sound * gains[0]);
            block[1].mix(sound * gains[1]);
        } else {
            for ((channel, gain), wanted) in block.iter_mut().zip(&mut self.gains).zip(gains) {
                let from = std::mem::replace(gain, wanted.within(*gain - GLIDE, *gain + GLIDE));
                channel.mix(sound * Frames::ramp(simd, from, *gain));
            }
        }
        self.level > INAUDIBLE
    }
}

export!(ElectricPiano, meters = [("Left", 0.0, 1.0), ("Right", 0.0, 1.0)]);
