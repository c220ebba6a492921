//! A 110 Hz hum whose level the main thread sets through a snapshot. It writes `hum.wav`.
//!
//! `cargo run -p consort-core --example hum`

use consort_core::dsp::{
    Frames, QUANTUM, Quantum, SimdLevel, Smoother, Smoothing, math, vectorize,
};
use consort_core::{Activity, Engine, Failure, Inline, Pace, Processor, Reader, Setup, Snapshot};

struct Hum {
    simd: SimdLevel,
    wanted_gain: Reader<f32>,
    gain: Smoother,
    smoothing: Smoothing,
    phase_turns: f32,
    step_turns: f32,
}

impl Processor for Hum {
    type Arg = Snapshot<f32>;

    fn init(setup: &Setup, gain: Snapshot<f32>) -> Result<Self, Failure> {
        Ok(Self {
            simd: setup.simd,
            wanted_gain: gain.reader()?,
            gain: Smoother::at(0.0),
            smoothing: Smoothing::knob(setup.sample_rate),
            phase_turns: 0.0,
            step_turns: 110.0 / setup.sample_rate,
        })
    }

    fn process(&mut self, block: &mut [Quantum], _start_frame: u64) -> Result<Activity, Failure> {
        let from = self.gain.value();
        let to = self.gain.follow(*self.wanted_gain.latest(), self.smoothing);
        // All 32 frames at once, on whatever vectors this CPU has.
        vectorize!(self.simd, simd => {
            let phases = Frames::indices(simd) * self.step_turns + self.phase_turns;
            let hum = math::sin_turns(phases) * Frames::ramp(simd, from, to);
            for channel in block {
                channel.store(hum);
            }
        });
        self.phase_turns = math::wrap(self.phase_turns + QUANTUM as f32 * self.step_turns);
        Ok(Activity::Sounding)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    const RATE: u32 = 48_000;
    let setup = Setup::new(RATE as f32, 2);
    let (engine, mut output) = Engine::new(setup, Pace::Offline, Inline::default());
    let gain = Snapshot::new(0.0);
    let mut knob = gain.writer()?;
    let hum = engine.start::<Hum>(gain);

    let sample_format = hound::SampleFormat::Float;
    let spec =
        hound::WavSpec { channels: 2, sample_rate: RATE, bits_per_sample: 32, sample_format };
    let mut wav = hound::WavWriter::create("hum.wav", spec)?;
    let mut second = vec![0.0; 2 * RATE as usize];
    for gain in [0.05, 0.2, 0.0] {
        knob.publish(&gain);
        output.render(&mut second);
        second.iter().try_for_each(|&sample| wav.write_sample(sample))?;
    }
    wav.finalize()?;
    hum.failure().map_or(Ok(()), |failure| Err(failure.into()))
}
