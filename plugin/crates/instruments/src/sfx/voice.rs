//! One one-shot, as vectors across frames. It counts its own quanta from its first frame, and the mix
//! moves those into place, so that it is the same sound on whichever frame it starts.

use consort_core::notes::Expression;
use consort_dsp::oscillator::Wave;
use consort_dsp::simd::Simd;
use consort_dsp::{DelayLine, Frames, QUANTUM, Quantum, Random, Real, Smoother, Smoothing, math};

use super::knobs::{
    FULL_BITS, FULL_RATE_HZ, MAX_FLANGER_S, NO_HIGHPASS_HZ, OPEN_HZ, SfxKnobs, Tone, interval,
};

const FRAMES: f32 = QUANTUM as f32;
/// −4 dBFS.
const VOICE_GAIN: f32 = 0.631;
/// How long a sound takes to end when it is stolen or choked.
const CUT_S: f32 = 0.004;
/// How many random steps a noise tone takes in a cycle of its pitch.
const NOISE_STEPS_A_CYCLE: f32 = 16.0;
/// White noise has no more values a second than this, or a high rate would spend it above hearing.
const WHITE_HZ: f32 = 48_000.0;

/// Left and right of this quantum and the next, into which the voices' own quanta reach.
pub type Mix = [[f32; 2 * QUANTUM]; 2];

/// How a one-shot is struck.
#[derive(Clone, Copy)]
pub struct Stroke {
    pub knobs: SfxKnobs,
    /// As an equal-tempered key with a fraction.
    pub pitch: f32,
    pub velocity: f32,
    pub expression: Expression,
    /// Its first frame's place in the quantum.
    pub offset: usize,
}

/// A place in a cycle, or between two random steps, and the number of the step.
#[derive(Clone, Copy, Default)]
struct Phase {
    turns: f32,
    counter: u32,
}

impl Phase {
    /// A quantum of steps from `from` turns a frame to `to`. The shared oscillators hold their pitch
    /// through a quantum, and nothing in a sine would mask the sidebands of a fast sweep's stairs.
    #[inline(always)]
    fn sine<S: Simd>(&mut self, simd: S, [from, to]: [f32; 2]) -> Frames<S> {
        let (frames, from, to) = (Frames::indices(simd), from.min(0.5), to.min(0.5));
        let sine =
            math::sin_turns(frames * (frames * ((to - from) * (0.5 / FRAMES)) + from) + self.turns);
        self.turns = math::wrap(self.turns + (from + to) * (0.5 * FRAMES));
        // It fades out just short of half the sample rate, where it would fold back.
        sine * (Frames::ramp(simd, 0.5 - from, 0.5 - to) * 25.0).within(0.0, 1.0)
    }

    /// Where each frame lies, at `step` a frame and at most 1.
    #[inline(always)]
    fn places<S: Simd>(&mut self, simd: S, step: f32) -> Frames<S> {
        let (places, end) = (Frames::indices(simd) * step + self.turns, self.turns + step * FRAMES);
        self.counter = self.counter.wrapping_add(end as u32);
        self.turns = math::wrap(end);
        places
    }

    #[inline(always)]
    fn noise<S: Simd>(&mut self, simd: S, step: f32) -> Frames<S> {
        let counter = self.counter;
        self.places(simd, step.min(1.0)).noise_at(counter)
    }
}

pub struct Voice {
    pub stroke: Stroke,
    sample_rate: f32,
    /// In frames: how much has been rendered, the whole length, and where a cut ends.
    age: f32,
    length: f32,
    cut_end: f32,
    /// What the key multiplies frequencies by.
    transposition: f32,
    gain: f32,
    /// The first tone's turns a frame, at the start and the end of this quantum.
    steps: [f32; 2],
    tones: [Phase; 2],
    white: Phase,
    flanger: DelayLine,
    /// The rate crusher's clock, and the sample that it holds.
    converter: (Phase, f32),
    bend: Smoother,
    sides: [Smoother; 2],
    smoothing: Smoothing,
}

impl Voice {
    /// One that has yet to be [struck](Self::strike).
    pub fn new(stroke: Stroke, sample_rate: f32) -> Self {
        Self {
            stroke,
            sample_rate,
            age: 0.0,
            length: 0.0,
            cut_end: 0.0,
            transposition: 1.0,
            gain: 0.0,
            steps: [0.0; 2],
            tones: Default::default(),
            white: Phase::default(),
            flanger: DelayLine::new((MAX_FLANGER_S * sample_rate) as usize + 2 * QUANTUM),
            converter: Default::default(),
            bend: Smoother::default(),
            sides: Default::default(),
            smoothing: Smoothing::gesture(sample_rate),
        }
    }

    pub fn strike(&mut self, stroke: Stroke, random: &mut Random) {
        let Stroke { knobs, pitch, velocity, expression, .. } = &stroke;
        (self.age, self.cut_end) = (0.0, f32::INFINITY);
        self.length = math::nearest(knobs.length_s * self.sample_rate);
        self.transposition = interval((pitch - 60.0) * knobs.key_track);
        let touch = 1.0 + knobs.velocity * (velocity * velocity - 1.0);
        self.gain = VOICE_GAIN * touch * math::db_to_gain(knobs.gain_db);
        let mut phase = || Phase { turns: 0.0, counter: random.bits() as u32 };
        (self.tones, self.white) = ([phase(), phase()], phase());
        self.flanger.clear();
        self.converter = Default::default();
        self.bend = Smoother::at(expression.semitones);
        self.sides = expression.gains.map(Smoother::at);
        self.stroke = stroke;
        self.steps = [self.step_at(0.0); 2];
    }

    /// Ends it within milliseconds.
    pub fn cut(&mut self) {
        self.cut_end = self.cut_end.min(self.age + CUT_S * self.sample_rate);
    }

    pub fn is_cut(&self) -> bool {
        self.cut_end.is_finite()
    }

    pub fn age_s(&self) -> f32 {
        self.age / self.sample_rate
    }

    pub fn has_ended(&self) -> bool {
        self.age >= self.length.min(self.cut_end)
    }

    #[inline(always)]
    fn step_at(&self, frame: f32) -> f32 {
        let hz = self.stroke.knobs.hz_at(frame / self.sample_rate) * self.transposition;
        (hz * interval(self.bend.value()) / self.sample_rate).within(1e-7, 16.0)
    }

    /// How much of the length has passed by the end of this quantum.
    #[inline(always)]
    fn progress(&self) -> f32 {
        ((self.age + FRAMES) / self.length).min(1.0)
    }

    /// Begins a quantum.
    #[inline(always)]
    pub fn steer(&mut self) {
        self.bend.follow(self.stroke.expression.semitones, self.smoothing);
        self.steps = [self.steps[1], self.step_at(self.age + FRAMES)];
    }

    #[inline(always)]
    fn steps_of(&self, tone: usize) -> [f32; 2] {
        let ratio = [1.0, self.stroke.knobs.ratio][tone];
        [self.steps[0] * ratio, self.steps[1] * ratio]
    }

    /// If a tone has edges, which the shared oscillators draw: its wave, turns a frame and pulse width.
    pub fn edged(&self, tone: usize) -> Option<(Wave, f32, f32)> {
        let (knobs, [from, to]) = (&self.stroke.knobs, self.steps_of(tone));
        match knobs.tones[tone].wave {
            Tone::Periodic(wave) if wave != Wave::Sine && knobs.tones[tone].level > 0.0 => {
                let width = knobs.width + knobs.width_sweep * self.progress();
                Some((wave, 0.5 * (from + to), width.within(0.03, 0.97)))
            }
            _ => None,
        }
    }

    /// Mixes the tones and the noise. `edged` holds those tones that [have edges](Self::edged).
    #[inline(always)]
    pub fn generate<S: Simd>(&mut self, simd: S, edged: [&Quantum; 2]) -> Frames<S> {
        let (mut sum, white_step) = (Frames::splat(simd, 0.0), WHITE_HZ / self.sample_rate);
        for (index, edged) in edged.into_iter().enumerate() {
            let (tone, steps) = (self.stroke.knobs.tones[index], self.steps_of(index));
            if tone.level > 0.0 {
                let wave = match tone.wave {
                    Tone::Periodic(Wave::Sine) => self.tones[index].sine(simd, steps),
                    Tone::Periodic(_) => edged.load(simd),
                    Tone::Noise => self.tones[index]
                        .noise(simd, (steps[0] * NOISE_STEPS_A_CYCLE).min(white_step)),
                };
                sum += wave * tone.level;
            }
        }
        if self.stroke.knobs.noise > 0.0 {
            sum += self.white.noise(simd, white_step) * self.stroke.knobs.noise;
        }
        sum
    }

    /// For the lowpass and the highpass, if they are on: the cutoff in cycles a frame, and the resonance.
    pub fn filters(&self) -> [Option<(f32, f32)>; 2] {
        let knobs = &self.stroke.knobs;
        let tuning = |hz: f32, off_hz: f32, sweep: f32, resonance: f32| {
            (hz != off_hz || sweep != 0.0).then(|| {
                let hz = hz * self.transposition * interval(sweep * self.progress());
                (hz.min(OPEN_HZ) / self.sample_rate, resonance)
            })
        };
        [
            tuning(knobs.cutoff_hz, OPEN_HZ, knobs.cutoff_sweep, knobs.resonance),
            tuning(knobs.highpass_hz, NO_HIGHPASS_HZ, knobs.highpass_sweep, 0.0),
        ]
    }

    /// Takes the filtered sound through the flanger, the crushers and the envelope into `mix`, and
    /// ends the quantum.
    #[inline(always)]
    pub fn finish<S: Simd>(&mut self, mut sound: Frames<S>, mix: &mut Mix) {
        let simd = sound.simd();
        if self.stroke.knobs.flanger > 0.0 {
            sound = self.flange(sound);
        }
        if self.stroke.knobs.crush_hz < FULL_RATE_HZ.min(self.sample_rate) {
            sound = self.hold_samples(sound);
        }
        let Stroke { knobs, expression, offset, .. } = &self.stroke;
        if knobs.bits < FULL_BITS {
            // With no level at zero, the quietest wave still comes through.
            let levels = math::exp2(knobs.bits - 1.0);
            sound = (math::floor(sound * levels) + 0.5) * (1.0 / levels);
        }
        let (frames, frame_s) = (Frames::indices(simd) + self.age, 1.0 / self.sample_rate);
        let level = knobs.level_at(frames * frame_s, (frames - self.length) * -frame_s);
        let cut = ((frames - self.cut_end) * (-frame_s / CUT_S)).within(0.0, 1.0);
        sound = math::flush(sound * (math::flush(level) * math::ease(cut) * self.gain));
        for ((mix, side), target) in mix.iter_mut().zip(&mut self.sides).zip(expression.gains) {
            let gains = Frames::ramp(simd, side.value(), side.follow(target, self.smoothing));
            let span = &mut mix[*offset..];
            (Frames::from_slice(simd, span) + math::flush(sound * gains)).store_slice(span);
        }
        self.age += FRAMES;
    }

    #[inline(always)]
    fn flange<S: Simd>(&mut self, sound: Frames<S>) -> Frames<S> {
        let SfxKnobs { flanger, flanger_from_s, flanger_to_s, .. } = self.stroke.knobs;
        // This quantum is in the line already, and the line's spline needs two frames.
        let delay = |progress: f32| {
            let seconds = flanger_from_s + (flanger_to_s - flanger_from_s) * progress;
            FRAMES + (seconds * self.sample_rate).max(2.0)
        };
        let (from, to) = (delay(self.age / self.length), delay(self.progress()));
        self.flanger.write(sound);
        (sound + self.flanger.read_moving(sound.simd(), from, to) * flanger)
            * (1.0 / (1.0 + flanger))
    }

    #[inline(always)]
    fn hold_samples<S: Simd>(&mut self, sound: Frames<S>) -> Frames<S> {
        let (simd, step) = (sound.simd(), self.stroke.knobs.crush_hz / self.sample_rate);
        let (clock, held) = &mut self.converter;
        let mut samples = [*held; 1 + QUANTUM];
        sound.store_slice(&mut samples[1..]);
        // Each frame takes the sample of the first frame since the clock's last tick.
        let start = clock.turns;
        let ticks_ago = (math::floor(clock.places(simd, step)) - start) * (-1.0 / step);
        let (sources, _) = (math::floor(ticks_ago) * -1.0 + 1.0).within(0.0, FRAMES).split_whole();
        let mut out = Quantum::SILENT;
        for (out, source) in out.iter_mut().zip(sources) {
            *out = samples[source as usize];
        }
        *held = out[QUANTUM - 1];
        out.load(simd)
    }
}
