//! A granular player: each key sprays short grains of the layer's audio file, at its own pitch.

use consort_kit::dsp::{Frames, QUANTUM, Quantum, Random, Real, SimdLevel, math, vectorize};
use consort_kit::instrument::{Instrument, Meters, Ports, Settings};
use consort_kit::notes::{Allocator, Command, Event, Message};
use consort_kit::params::{Dial, Smoothed};
use consort_kit::{
    Activity, Failure, Processor, Reader, Receiver, Setup, Writer, export, host, knobs,
};

const VOICES: usize = 16;
const MAX_GRAINS: usize = 256;
/// The key that plays the file at its own pitch.
const ROOT_KEY: f32 = 60.0;
/// Three octaves up.
const MAX_SPEED: f32 = 8.0;
/// The most frames of the file that one quantum of a grain reads.
const MAX_SPAN: usize = MAX_SPEED as usize * QUANTUM + 5;

knobs! {
    /// The player's controls.
    pub struct GrainKnobs {
        /// Where in the file the grains come from.
        "position" => position: f32 = Dial::percent("Position", 25.0),
        /// How far from there they stray, as a share of the file.
        "spray" => spray: f32 = Dial::percent("Spray", 4.0),
        /// How long a grain lasts.
        "size" => size_s: f32 = Dial::seconds("Size", 0.01, 0.5, 0.12),
        /// How many grains a key begins in a second.
        "density" => density_hz: f32 = Dial::hz("Density", 2.0, 100.0, 25.0),
        /// How far they are scattered from left to right.
        "width" => width: f32 = Dial::percent("Width", 60.0),
    }
}

struct Grain {
    /// In frames of the file.
    position: f64,
    speed: f32,
    /// How far it has come, from 0 to 1, and how much further each frame takes it.
    progress: f32,
    pace: f32,
    gains: [f32; 2],
}

/// Plays up to eight keys.
pub struct Granular {
    events: Receiver<Event>,
    settings: Reader<Settings>,
    meters: Writer<Meters>,
    knobs: Smoothed<GrainKnobs>,
    allocator: Allocator,
    /// For each voice, the frames from the start of this quantum to its next grain.
    waits: [f32; VOICES],
    grains: Vec<Grain>,
    random: Random,
    file_frames: f64,
    simd: SimdLevel,
    sample_rate: f32,
}

impl Instrument for Granular {
    const KEY: &'static str = "granular";
    const NAME: &'static str = "Granular";

    type Knobs = GrainKnobs;

    fn tail_s(knobs: &GrainKnobs) -> f32 {
        knobs.size_s
    }
}

impl Processor for Granular {
    type Arg = Ports;

    fn init(setup: &Setup, ports: Ports) -> Result<Self, Failure> {
        let file_frames = host::audio_frames() as f64;
        if file_frames == 0.0 {
            host::log("pick an audio file for this script to play");
        }
        Ok(Self {
            events: ports.events.receiver()?,
            settings: ports.settings.reader()?,
            meters: ports.meters.writer()?,
            knobs: Smoothed::new(setup.sample_rate),
            allocator: Allocator::new(VOICES),
            waits: [0.0; VOICES],
            grains: Vec::with_capacity(MAX_GRAINS),
            random: Random::default(),
            file_frames,
            simd: setup.simd,
            sample_rate: setup.sample_rate,
        })
    }

    fn process(&mut self, block: &mut [Quantum], start_frame: u64) -> Result<Activity, Failure> {
        if let Some(settings) = self.settings.changed() {
            self.knobs.aim(&settings.values);
            // Only new grains read the knobs, so nothing need glide.
            self.knobs.settle();
        }
        while let Some(event) = self.events.receive() {
            self.take(&event, start_frame);
        }
        let voices = (0..self.allocator.end()).filter(|&voice| self.sow(voice)).count();
        let mut meters = Meters { voices, ..Meters::default() };
        meters.gauges[0] = self.grains.len() as f32;
        self.meters.publish(&meters);
        if voices == 0 && self.grains.is_empty() {
            return Ok(Activity::Asleep);
        }
        self.grains.retain_mut(|grain| grain.mix(self.simd, block));
        Ok(Activity::Sounding)
    }
}

impl Granular {
    fn take(&mut self, event: &Event, start_frame: u64) {
        if event.message == Message::Reset {
            self.grains.clear();
            self.random = Random::new(self.settings.latest().seed);
        }
        let mut has_ended = [false; VOICES];
        self.allocator.handle(event, |voice, command, _| {
            has_ended[voice] = matches!(command, Command::Release | Command::Fade);
            self.waits[voice] = event.offset_from(start_frame) as f32;
        });
        // Its grains play out by themselves.
        (0..VOICES)
            .filter(|&voice| has_ended[voice])
            .for_each(|voice| self.allocator.finish(voice));
    }

    /// Begins the grains of a voice that are due in this quantum. Returns whether it has a note.
    fn sow(&mut self, voice: usize) -> bool {
        let Some(expression) = self.allocator.expression(voice) else { return false };
        let (on, knobs) = (self.allocator.note(voice).on, *self.knobs);
        let speed =
            math::exp2((on.pitch() + expression.semitones - ROOT_KEY) / 12.0).min(MAX_SPEED);
        // Grains that overlap add up in power.
        let level = 0.5 * on.velocity / (knobs.density_hz * knobs.size_s).max(1.0).sqrt();
        let (wait, pace) = (&mut self.waits[voice], 1.0 / (knobs.size_s * self.sample_rate));
        while *wait < QUANTUM as f32 {
            let place = (knobs.position + knobs.spray * self.random.bipolar()).within(0.0, 1.0);
            let pan = math::pan_gains(knobs.width * self.random.bipolar());
            if self.grains.len() < MAX_GRAINS {
                self.grains.push(Grain {
                    position: f64::from(place)
                        * (self.file_frames - f64::from(speed / pace)).max(0.0),
                    speed,
                    progress: -*wait * pace,
                    pace,
                    gains: [0, 1].map(|side| level * pan[side] * expression.gains[side]),
                });
            }
            *wait += self.sample_rate / knobs.density_hz * (0.75 + 0.5 * self.random.unit());
        }
        *wait -= QUANTUM as f32;
        true
    }
}

impl Grain {
    /// Adds one quantum to the block, and returns whether the grain goes on.
    fn mix(&mut self, simd: SimdLevel, block: &mut [Quantum]) -> bool {
        let mut file = [[0.0; 2]; MAX_SPAN];
        let span = (self.speed * QUANTUM as f32) as usize + 5;
        host::read_blob(self.position as i64 - 1, &mut file[..span]);
        vectorize!(simd, simd => {
            let frames = Frames::indices(simd);
            let (wholes, between) = (frames * self.speed + self.position.fract() as f32).split_whole();
            let window = math::sin_turns((frames * self.pace + self.progress).within(0.0, 1.0) * 0.5);
            for (side, channel) in block.iter_mut().enumerate() {
                let mut taps = [Quantum::SILENT; 4];
                for (frame, whole) in wholes.into_iter().enumerate() {
                    for (tap, read) in taps.iter_mut().zip(&file[whole as usize..][..4]) {
                        tap[frame] = read[side];
                    }
                }
                let [a, b, c, d] = [taps[0].load(simd), taps[1].load(simd), taps[2].load(simd), taps[3].load(simd)];
                // A Catmull-Rom spline from b to c.
                let bend = a * 2.0 - b * 5.0 + c * 4.0 - d + ((b - c) * 3.0 + d - a) * between;
                let sample = b + (c - a + bend * between) * between * 0.5;
                channel.mix(sample * window * window * self.gains[side]);
            }
        });
        self.position += f64::from(self.speed) * QUANTUM as f64;
        self.progress += self.pace * QUANTUM as f32;
        self.progress < 1.0
    }
}

export!(Granular, meters = [("Grains", 0.0, 64.0)]);
