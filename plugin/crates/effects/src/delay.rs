//! Echoes that follow the tempo, and darken as they repeat.

use consort_core::params::{Choice, Dial, Unit};
use consort_core::{NOTE_LENGTHS, Transport, knobs};
use consort_dsp::simd::Simd;
use consort_dsp::{DelayLine, QUANTUM, math};

use crate::Stereo;
use crate::tap::{Last, Tap, Tone};
use crate::unit::{Effect, INAUDIBLE};

const MAX_S: f32 = 4.0;

knobs! {
    /// The delay's controls.
    pub struct DelayKnobs {
        /// The time between echoes at the song's tempo. One over 4 s is halved until it fits.
        "sync" => sync_beats: f64 = Choice::new("Sync", NOTE_LENGTHS, 0.75),
        /// The time between echoes, unless it is synced.
        "time" => time_s: f32 = Dial::seconds("Time", 0.005, MAX_S, 0.35),
        /// Each echo's level against the last one's.
        "feedback" => feedback: f32 = Dial::linear("Feedback", Unit::Percent, 0.0, 95.0, 35.0),
        /// From echoes that stay where the sound is, to ones that go left and right in turn.
        "ping_pong" => ping_pong: f32 = Dial::percent("Ping-Pong", 70.0),
        /// Each echo loses what lies below this.
        "low_cut" => low_cut_hz: f32 = Dial::hz("Low Cut", 20.0, 1000.0, 150.0),
        /// Each echo loses what lies above this.
        "high_cut" => high_cut_hz: f32 = Dial::hz("High Cut", 1000.0, 20_000.0, 6000.0),
    }
}

impl DelayKnobs {
    /// The time between echoes.
    #[inline(always)]
    pub fn seconds(&self, bpm: f64) -> f64 {
        let mut seconds =
            if self.sync_beats > 0.0 { self.sync_beats * 60.0 / bpm } else { self.time_s.into() };
        while seconds > MAX_S.into() {
            seconds /= 2.0;
        }
        seconds
    }
}

pub struct Delay {
    sample_rate: f32,
    lines: [DelayLine; 2],
    tap: Tap,
    tone: Tone,
    feedback: Last,
    ping_pong: Last,
}

impl Effect for Delay {
    type Knobs = DelayKnobs;

    fn new(sample_rate: f32) -> Self {
        Self {
            sample_rate,
            lines: [(); 2].map(|()| DelayLine::new((MAX_S * sample_rate) as usize + 1)),
            tap: Tap::new(sample_rate),
            tone: Tone::default(),
            feedback: Last::default(),
            ping_pong: Last::default(),
        }
    }

    fn clear(&mut self) {
        self.lines.iter_mut().for_each(DelayLine::clear);
        self.tap.clear();
        (self.tone, self.feedback, self.ping_pong) = Default::default();
    }

    fn memory_s(knobs: &DelayKnobs, transport: &Transport) -> f32 {
        knobs.seconds(transport.bpm()) as f32 + 0.05
    }

    fn tail_s(knobs: &DelayKnobs, transport: &Transport) -> f32 {
        let repeats = libm::logf(INAUDIBLE) / libm::logf(knobs.feedback.max(1e-3));
        knobs.seconds(transport.bpm()) as f32 * (1.0 + repeats)
    }

    #[inline(always)]
    fn process<S: Simd>(
        &mut self,
        simd: S,
        knobs: &DelayKnobs,
        transport: &Transport,
        block: &mut Stereo,
    ) {
        let frames = (knobs.seconds(transport.bpm()) * f64::from(self.sample_rate) + 0.5) as usize;
        self.tap.follow(frames.max(QUANTUM));
        let (left, right) = (block[0].load(simd), block[1].load(simd));
        for (echo, line) in block.iter_mut().zip(&self.lines) {
            echo.store(self.tap.read(simd, line));
        }
        self.tone.process(
            simd,
            [knobs.low_cut_hz, knobs.high_cut_hz].map(|hz| hz / self.sample_rate),
            block,
        );

        // In ping-pong all enters on the left, and each echo feeds the other side.
        let (across, feedback) =
            (self.ping_pong.ramp(simd, knobs.ping_pong), self.feedback.ramp(simd, knobs.feedback));
        let (left_echo, right_echo) = (block[0].load(simd), block[1].load(simd));
        let swap = (right_echo - left_echo) * across;
        let both = (left + right) * std::f32::consts::FRAC_1_SQRT_2;
        self.lines[0]
            .write(math::flush(left + (both - left) * across + (left_echo + swap) * feedback));
        self.lines[1].write(math::flush(right - right * across + (right_echo - swap) * feedback));
    }
}
