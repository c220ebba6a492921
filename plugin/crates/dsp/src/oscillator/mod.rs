//! Band-limited oscillators in unison, for eight voices at a time.

mod coupled;
mod edges;
mod lines;
mod unison;
mod wavetable;

use fearless_simd::{f32x16, prelude::*};

pub use self::coupled::{Coupling, Fast};
use self::lines::Crossings;
pub use self::unison::{MAX_UNISON, Unison};
use self::wavetable::{Level, Morph, Places};
pub use self::wavetable::{Spectrum, Wavetable};
use crate::lanes::{LANES, Lanes, set_bits};
use crate::{Frames, QUANTUM, Quantum, Random, Real, SimdLevel, math, vectorize};

/// What an oscillator plays. The classic waves are free of DC and swing by 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wave {
    /// All harmonics, falling 6 dB an octave.
    Saw,
    /// A square at half width.
    Pulse,
    /// Odd harmonics, falling 12 dB an octave.
    Triangle,
    /// The fundamental alone.
    Sine,
    /// A place in a [`Wavetable`].
    Table,
}

/// One voice's quantum. Left is mid − side, and right is mid + side.
pub type MidSide = [Quantum; 2];

/// In turns a frame. The band limit lets nothing through from here up.
const MAX_STEP: f32 = 0.56;
/// Where a saw, a sine and a table's cycle begin.
const START_TURNS: f32 = 0.5;

/// How eight voices' oscillators sound in one quantum.
pub struct Controls<'a> {
    /// What they play.
    pub wave: Wave,
    /// For [`Wave::Table`].
    pub table: &'a Wavetable,
    /// How each is stacked.
    pub unison: &'a Unison,
    /// Frames a second.
    pub sample_rate: f32,
    /// A bit for each lane that sounds. The others are left alone.
    pub playing: u8,
    /// The pitch, in turns a frame.
    pub steps: Lanes,
    /// How far the outermost voices of a stack lie from that.
    pub detune_octaves: Lanes,
    /// The share of a cycle that a pulse spends high.
    pub pulse_widths: Lanes,
    /// From 0 at a table's first cycle to 1 at its last.
    pub positions: Lanes,
}

impl Controls<'_> {
    /// How many harmonics a lane can have before any folds back below 20 kHz.
    #[inline(always)]
    fn max_harmonics(&self, lane: usize) -> f32 {
        let limit_hz = (self.sample_rate - 20e3).max(0.5 * self.sample_rate).min(30e3);
        // The sharpest voice of the stack decides. This bounds 2 to the power of the detune.
        let detune =
            if self.unison.is_stereo() { 1.0 + 0.72 * self.detune_octaves[lane] } else { 1.0 };
        limit_hz / (self.sample_rate * self.steps[lane] * detune)
    }
}

/// One voice's stack of up to [`MAX_UNISON`] oscillators.
#[derive(Clone, Debug, Default)]
struct Stack {
    /// What the last quantum's edges ring into this one.
    ringing: MidSide,
    phases: [f32; MAX_UNISON],
    lagging_phases: [f32; MAX_UNISON],
    /// Each oscillator's pitch over the note's, for `detune_octaves`.
    ratios: [f32; MAX_UNISON],
    detune_octaves: f32,
    pulse_width: f32,
    /// In cycles of the table.
    position: f32,
    /// What the last quantum read of the table.
    level: Option<Level>,
    /// Whether `lagging_phases` have been set for this note.
    lags: bool,
    /// For a note that is about to begin: on which frame of the quantum.
    start_offset: Option<u8>,
}

impl Stack {
    /// The phases at the start of this quantum, and the steps of a pitch of `step`.
    #[inline(always)]
    fn motion<S: Simd>(
        &mut self,
        simd: S,
        controls: &Controls<'_>,
        lane: usize,
        step: f32,
    ) -> (f32x16<S>, f32x16<S>) {
        if self.detune_octaves != controls.detune_octaves[lane] {
            self.detune_octaves = controls.detune_octaves[lane];
            let spread = f32x16::load_array_ref(simd, &controls.unison.spread);
            math::exp2(spread * self.detune_octaves).store_array(&mut self.ratios);
        }
        let steps = f32x16::load_array_ref(simd, &self.ratios) * step.clamp(1e-7, MAX_STEP);
        if let Some(offset) = self.start_offset.take() {
            let phases = f32x16::load_array_ref(simd, &self.phases);
            math::wrap(phases - steps * f32::from(offset)).store_array(&mut self.phases);
            self.pulse_width = controls.pulse_widths[lane];
            self.position = Self::position_in(controls, lane);
        }
        (f32x16::load_array_ref(simd, &self.phases), steps)
    }

    #[inline(always)]
    fn advance<S: Simd>(&mut self, phases: f32x16<S>, steps: f32x16<S>) {
        math::wrap(phases + steps * QUANTUM as f32).store_array(&mut self.phases);
    }

    #[inline(always)]
    fn position_in(controls: &Controls<'_>, lane: usize) -> f32 {
        controls.positions[lane] * controls.table.cycles().saturating_sub(1) as f32
    }

    #[inline(always)]
    fn morph(&mut self, controls: &Controls<'_>, lane: usize) -> Morph {
        Morph::towards(&mut self.position, Self::position_in(controls, lane))
    }

    /// The level to read now, and the last one. If they differ the quantum fades between them,
    /// since even a harmonic above hearing clicks when it is cut off.
    #[inline(always)]
    fn levels(&mut self, max_harmonics: f32) -> [Level; 2] {
        let level = Level::holding(max_harmonics);
        [level, self.level.replace(level).unwrap_or(level)]
    }
}

/// Room for [`Oscillators`] to work in.
#[derive(Default)]
pub struct Scratch {
    crossings: Crossings,
    places: [Places; MAX_UNISON],
    fading: MidSide,
}

/// One oscillator of each of eight voices.
#[derive(Clone, Debug, Default)]
pub struct Oscillators([Stack; LANES]);

impl Oscillators {
    /// Begins a note `offset` frames into the next quantum. A single oscillator starts at the same
    /// place each time, so that notes are alike. A stack starts scattered, or it would begin with a
    /// burst.
    pub fn start(&mut self, lane: usize, unison: &Unison, offset: usize, random: &mut Random) {
        let mut phases = [START_TURNS; MAX_UNISON];
        if unison.is_stereo() {
            phases[..unison.count].fill_with(|| random.unit());
        }
        let start_offset = Some(offset as u8);
        self.0[lane] = Stack { phases, start_offset, detune_octaves: f32::NAN, ..Stack::default() };
    }

    /// Renders one quantum of each lane that plays. The side is only written for a stack.
    pub fn render(
        &mut self,
        level: SimdLevel,
        controls: &Controls<'_>,
        scratch: &mut Scratch,
        out: &mut [MidSide; LANES],
    ) {
        match (controls.wave, controls.unison.is_stereo()) {
            (Wave::Sine, _) => vectorize!(level, simd => self.sines(simd, controls, out)),
            (Wave::Table, _) => {
                vectorize!(level, simd => self.tables(simd, controls, scratch, out))
            }
            (_, false) => {
                vectorize!(level, simd => self.draw::<_, 1>(simd, controls, &mut scratch.crossings, out))
            }
            (_, true) => {
                vectorize!(level, simd => self.draw::<_, 2>(simd, controls, &mut scratch.crossings, out))
            }
        }
    }

    #[inline(always)]
    fn sines<S: Simd>(&mut self, simd: S, controls: &Controls<'_>, out: &mut [MidSide; LANES]) {
        for lane in set_bits(controls.playing).map(|lane| lane % LANES) {
            let (phases, steps) = self.0[lane].motion(simd, controls, lane, controls.steps[lane]);
            self.0[lane].advance(phases, steps);
            // A sine fades out just short of half the sample rate, where it would fold back.
            let levels = ((steps.filled(0.5) - steps) * 25.0).within(0.0, 1.0);
            let mut sums = [Frames::splat(simd, 0.0); 2];
            for voice in 0..controls.unison.count {
                let sine = math::sin_turns(
                    Frames::indices(simd) * steps[voice] + (phases[voice] - START_TURNS),
                );
                for (sum, gains) in sums.iter_mut().zip(&controls.unison.gains) {
                    *sum += sine * (gains[voice] * levels[voice]);
                }
            }
            out[lane][0].store(sums[0]);
            out[lane][1].store(sums[1]);
        }
    }

    #[inline(always)]
    fn tables<S: Simd>(
        &mut self,
        simd: S,
        controls: &Controls<'_>,
        Scratch { places, fading, .. }: &mut Scratch,
        out: &mut [MidSide; LANES],
    ) {
        let places = &mut places[..controls.unison.count];
        for lane in set_bits(controls.playing).map(|lane| lane % LANES) {
            let stack = &mut self.0[lane];
            let (phases, steps) = stack.motion(simd, controls, lane, controls.steps[lane]);
            stack.advance(phases, steps);
            let morph = stack.morph(controls, lane);
            let [level, last_level] = stack.levels(controls.max_harmonics(lane));
            let reads = [(level, &mut out[lane]), (last_level, &mut *fading)];
            for (level, out) in reads.into_iter().take(1 + usize::from(level != last_level)) {
                let Some(reader) = controls.table.reader(level, morph) else {
                    *out = MidSide::default();
                    continue;
                };
                for (voice, places) in (0..MAX_UNISON).zip(&mut *places) {
                    reader.locate(Frames::indices(simd) * steps[voice] + phases[voice], places);
                }
                reader.read(simd, places, &controls.unison.gains, out);
            }
            if level != last_level {
                let share = math::ease(Frames::ramp(simd, 0.0, 1.0));
                for (new, old) in out[lane].iter_mut().zip(&*fading) {
                    new.store(old.load(simd) + (new.load(simd) - old.load(simd)) * share);
                }
            }
        }
    }
}
