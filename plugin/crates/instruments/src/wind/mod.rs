//! A wind that blows with no note. Its level and its pitch glide after one control.

mod blower;
mod knobs;
mod weather;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use consort_core::instrument::{Instrument, Meters, Ports, Settings, Variation};
use consort_core::notes::{CHANNELS, Channel, Event, Expression, Message, Situation, Target, cc};
use consort_core::params::{Knobs, Smoothed, Values};
use consort_core::{Activity, Failure, Processor, Reader, Receiver, Setup, Writer};
use consort_dsp::{QUANTUM, Quantum, Random};

pub use self::blower::BAND_FILTER;
use self::blower::Blower;
pub use self::knobs::WindKnobs;
pub use self::weather::{Band, Weather};
use crate::routes::{ROUTES, Routed, Sources};

/// The places of the gauges in the meters.
pub mod gauges {
    /// The [`Weather`](super::Weather)'s level.
    pub const LEVEL: usize = 0;
    /// Its drifts.
    pub const DRIFTS: std::ops::Range<usize> = 1..1 + consort_dsp::lanes::LANES;
    pub use crate::synth::gauges::TARGET_VALUES;
}

/// A choke of all notes is how the rack begins a hush, which a reset ends. The wind falls within the
/// first of these times, and stays down until that reset or for the second.
const HUSH_S: [f32; 2] = [0.005, 0.25];

/// The wind.
pub struct Wind {
    setup: Setup,
    events: Receiver<Event>,
    settings: Reader<Settings>,
    meters: Writer<Meters>,
    watched: Arc<AtomicBool>,
    situation: Situation,
    sources: Sources,
    /// The knobs with their routings applied, and the routings' targets.
    wanted: WindKnobs,
    targets: [f32; ROUTES],
    /// The same knobs on their way there.
    knobs: Smoothed<WindKnobs>,
    seed: u64,
    random: Random,
    hushed_until: u64,
    blower: Blower,
}

impl Instrument for Wind {
    const KEY: &'static str = "wind";
    const NAME: &'static str = "Wind";
    const VARIATIONS: &'static [(&'static str, Variation)] = knobs::VARIATIONS;

    type Knobs = Routed<WindKnobs>;

    fn tail_s(knobs: &Self::Knobs) -> f32 {
        let most = knobs.at_most();
        if most.intensity > 0.0 { f32::INFINITY } else { most.glide_s }
    }
}

impl Processor for Wind {
    type Arg = Ports;

    fn init(setup: &Setup, ports: Ports) -> Result<Self, Failure> {
        let (rate, mut settings) = (setup.sample_rate, ports.settings.reader()?);
        let knobs = Smoothed::<WindKnobs>::new(rate);
        let mut wind = Self {
            setup: *setup,
            events: ports.events.receiver()?,
            meters: ports.meters.writer()?,
            watched: ports.watched,
            situation: Situation::new(rate),
            sources: Sources::default(),
            wanted: *knobs,
            targets: [0.0; ROUTES],
            knobs,
            seed: settings.latest().seed,
            settings,
            random: Random::default(),
            hushed_until: 0,
            blower: Blower::new(rate),
        };
        wind.reset();
        wind.follow_routes();
        Ok(wind)
    }

    fn process(&mut self, block: &mut [Quantum], start_frame: u64) -> Result<Activity, Failure> {
        let mut has_news = self.settings.changed().is_some();
        while let Some(event) = self.events.receive() {
            self.take(&event, start_frame);
            has_news = true;
        }
        if has_news {
            self.follow_routes();
        }
        let (last, level) = (self.blower.weather.level, self.next_level(start_frame));
        if last == 0.0 {
            self.knobs.settle();
        }
        let is_sounding = last > 0.0 || level > 0.0;
        if is_sounding {
            self.knobs.advance();
            self.blower.render(self.setup.simd, &self.knobs, level, block);
        }
        if self.watched.load(Relaxed) {
            self.meters.publish(&if is_sounding { self.report() } else { Meters::default() });
        }
        Ok(match is_sounding {
            true => Activity::Sounding,
            false if self.wanted.intensity > 0.0 => Activity::AsleepUntil(self.hushed_until),
            false => Activity::Asleep,
        })
    }
}

impl Wind {
    fn reseed(&mut self) {
        self.seed = self.settings.latest().seed;
        self.random = Random::new(self.seed);
        self.blower.reset(self.random.bits());
    }

    fn reset(&mut self) {
        self.reseed();
        self.sources = Sources { pitch: 60.0, ..Sources::default() };
        self.hushed_until = 0;
    }

    fn take(&mut self, event: &Event, start_frame: u64) {
        self.situation.apply(event);
        match event.message {
            Message::NoteOn(on) => {
                (self.sources.pitch, self.sources.random) = (on.pitch(), self.random.bipolar());
            }
            Message::Choke(target) if target == Target::default() => {
                self.hushed_until = start_frame + (HUSH_S[1] * self.setup.sample_rate) as u64;
            }
            Message::Reset => self.reset(),
            _ => {}
        }
    }

    /// Notes start nothing, but routings can follow them: the velocity is that of the last key that is
    /// down. The wind has no channel of its own, so it takes the highest of each controller.
    fn follow_routes(&mut self) {
        // A new seed waits for a silence, since the gusts would jump.
        if self.settings.latest().seed != self.seed && self.blower.weather.level == 0.0 {
            self.reseed();
        }
        let Situation { channels, held_keys, .. } = &self.situation;
        let highest = |read: fn(&Channel) -> f32| {
            (0..CHANNELS as u8).map(|number| read(&channels[number])).fold(0.0, f32::max)
        };
        let settings = self.settings.latest();
        self.sources = Sources {
            velocity: held_keys.latest().map_or(0.0, |on| on.velocity),
            expression: Expression {
                pressure: highest(Channel::pressure),
                timbre: highest(|channel| channel.control(cc::TIMBRE)),
                wheel: highest(|channel| channel.control(cc::MOD_WHEEL)),
                ..Expression::default()
            },
            macros: settings.macros,
            ..self.sources
        };
        let routed = Routed::<WindKnobs>::read(&mut Values::new(&settings.values));
        (self.wanted, self.targets) = routed.for_note(&self.sources);
        self.knobs.aim(&routed.values_for(&self.sources));
    }

    /// Where the level stands at the end of this quantum.
    fn next_level(&self, start_frame: u64) -> f32 {
        let (target, glide_s) = match start_frame < self.hushed_until {
            true => (0.0, HUSH_S[0]),
            false => (self.wanted.intensity, self.wanted.glide_s),
        };
        let (level, step) =
            (self.blower.weather.level, QUANTUM as f32 / (glide_s * self.setup.sample_rate));
        target.clamp(level - step, level + step)
    }

    fn report(&self) -> Meters {
        let mut meters = Meters { voices: 1, ..Meters::default() };
        meters.gauges[gauges::LEVEL] = self.blower.weather.level;
        meters.gauges[gauges::DRIFTS].copy_from_slice(&self.blower.weather.drifts);
        meters.gauges[gauges::TARGET_VALUES..][..ROUTES].copy_from_slice(&self.targets);
        meters
    }
}
