//! A hum with two knobs: about the least that a script in Rust can be.

use consort_kit::dsp::{Frames, QUANTUM, Quantum, SimdLevel, math, vectorize};
use consort_kit::instrument::{Instrument, Ports, Settings};
use consort_kit::params::{Dial, Smoothed, Unit};
use consort_kit::{Activity, Failure, Processor, Reader, Setup, export, knobs};

knobs! {
    /// The drone's controls.
    pub struct DroneKnobs {
        /// How high it hums.
        "pitch" => pitch_hz: f32 = Dial::hz("Pitch", 30.0, 1000.0, 110.0),
        /// How loud it hums.
        "level" => level_db: f32 = Dial::linear("Level", Unit::Db, -60.0, 0.0, -20.0),
    }
}

/// Sounds all the time.
pub struct Drone {
    settings: Reader<Settings>,
    knobs: Smoothed<DroneKnobs>,
    simd: SimdLevel,
    sample_rate: f32,
    phase_turns: f32,
    gain: f32,
}

impl Instrument for Drone {
    const KEY: &'static str = "drone";
    const NAME: &'static str = "Drone";

    type Knobs = DroneKnobs;

    fn tail_s(_: &DroneKnobs) -> f32 {
        f32::INFINITY
    }
}

impl Processor for Drone {
    type Arg = Ports;

    fn init(setup: &Setup, ports: Ports) -> Result<Self, Failure> {
        Ok(Self {
            settings: ports.settings.reader()?,
            knobs: Smoothed::new(setup.sample_rate),
            simd: setup.simd,
            sample_rate: setup.sample_rate,
            phase_turns: 0.0,
            gain: 0.0,
        })
    }

    fn process(&mut self, block: &mut [Quantum], _start_frame: u64) -> Result<Activity, Failure> {
        if let Some(settings) = self.settings.changed() {
            self.knobs.aim(&settings.values);
        }
        if self.gain == 0.0 {
            self.knobs.settle();
        }
        self.knobs.advance();
        let step_turns = self.knobs.pitch_hz / self.sample_rate;
        let from = std::mem::replace(&mut self.gain, math::db_to_gain(self.knobs.level_db));
        // All 32 frames at once, with SIMD or without.
        vectorize!(self.simd, simd => {
            let phases = Frames::indices(simd) * step_turns + self.phase_turns;
            let hum = math::sin_turns(phases) * Frames::ramp(simd, from, self.gain);
            for channel in block {
                channel.store(hum);
            }
        });
        self.phase_turns = math::wrap(self.phase_turns + QUANTUM as f32 * step_turns);
        Ok(Activity::Sounding)
    }
}

export!(Drone);
