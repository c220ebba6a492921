//! A pluck that takes stamped notes from a ring, reports its level, and sleeps between notes.
//! It writes `pluck.wav`.
//!
//! `cargo run -p consort-core --example pluck`

use consort_core::dsp::{Quantum, math};
use consort_core::{
    Activity, Engine, Failure, Inline, Pace, Processor, Receiver, Ring, Setup, Snapshot, Writer,
};

/// −100 dB.
const INAUDIBLE: f32 = 1e-5;
const HALF_LIFE_S: f32 = 0.03;

struct Strike {
    frame: u64,
    key: f32,
}

#[derive(Clone)]
struct Ports {
    strikes: Ring<Strike>,
    level: Snapshot<f32>,
}

struct Pluck {
    strikes: Receiver<Strike>,
    meter: Writer<f32>,
    sample_rate: f32,
    decay: f32,
    level: f32,
    phase_turns: f32,
    step_turns: f32,
}

impl Processor for Pluck {
    type Arg = Ports;

    fn init(setup: &Setup, ports: Ports) -> Result<Self, Failure> {
        Ok(Self {
            strikes: ports.strikes.receiver()?,
            meter: ports.level.writer()?,
            sample_rate: setup.sample_rate,
            decay: math::exp2(-1.0 / (HALF_LIFE_S * setup.sample_rate)),
            level: 0.0,
            phase_turns: 0.0,
            step_turns: 0.0,
        })
    }

    fn process(&mut self, block: &mut [Quantum], start_frame: u64) -> Result<Activity, Failure> {
        if self.level == 0.0 && self.strikes.waiting() == 0 {
            return Ok(Activity::Asleep);
        }
        for (frame, sample) in (start_frame..).zip(block[0].iter_mut()) {
            while let Some(strike) = self.strikes.receive_if(|strike| strike.frame <= frame) {
                self.step_turns = math::key_to_hz(strike.key) / self.sample_rate;
                (self.level, self.phase_turns) = (0.3, 0.0);
            }
            self.phase_turns = math::wrap(self.phase_turns + self.step_turns);
            self.level *= self.decay;
            *sample = self.level * math::sin_turns(self.phase_turns);
        }
        if self.level < INAUDIBLE {
            self.level = 0.0;
        }
        self.meter.publish(&self.level);
        Ok(Activity::Sounding)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    const RATE: u32 = 48_000;
    let setup = Setup::new(RATE as f32, 1);
    let (engine, mut output) = Engine::new(setup, Pace::Offline, Inline::default());
    let ports = Ports { strikes: Ring::new(256), level: Snapshot::new(0.0) };
    let (mut strikes, mut meter) = (ports.strikes.sender()?, ports.level.reader()?);
    let pluck = engine.start::<Pluck>(ports);

    let sample_format = hound::SampleFormat::Float;
    let spec =
        hound::WavSpec { channels: 1, sample_rate: RATE, bits_per_sample: 32, sample_format };
    let mut wav = hound::WavWriter::create("pluck.wav", spec)?;
    let mut quarter_second = vec![0.0; RATE as usize / 4];
    for key in [57.0, 64.0, 69.0] {
        strikes
            .send(Strike { frame: engine.frame() + 100, key })
            .map_err(|_| "the ring is full")?;
        for _ in 0..3 {
            output.render(&mut quarter_second);
            quarter_second.iter().try_for_each(|&sample| wav.write_sample(sample))?;
            println!("frame {:6}: {:?}, level {}", engine.frame(), pluck.status(), meter.latest());
        }
    }
    Ok(wav.finalize()?)
}
