//! Eight voices, rendered together: oscillators across frames, and all else across voices.

use consort_dsp::filter::Filters;
use consort_dsp::lanes::{LaneQuantum, Lanes, Ramp};
use consort_dsp::simd::{f32x8, mask32x8, prelude::*};
use consort_dsp::{QUANTUM, Random, Real, VoiceDrive, math, vectorize};

use super::Context;
use super::generators::{self, Course, Generators};
use super::matrix::Matrix;
use super::modulators::Modulators;

/// One saw peaks at −15 dBFS, which leaves room for a chord.
const VOICE_GAIN: f32 = 0.18;

/// Room to work in, shared by all banks.
#[derive(Default)]
pub struct Scratch {
    generators: generators::Scratch,
    course: Course,
    signal: [LaneQuantum; 2],
    levels: LaneQuantum,
    /// That of the bank that was rendered last, in cycles a frame.
    pub cutoff: Lanes,
}

pub struct Bank {
    /// A bit for each lane that sounds.
    pub playing: u8,
    pub modulators: Modulators,
    generators: Generators,
    drives: [VoiceDrive; 2],
    filters: Filters,
    gains: [Ramp; 2],
}

impl Bank {
    pub fn new(sample_rate: f32) -> Self {
        Self {
            playing: 0,
            modulators: Modulators::default(),
            generators: Generators::default(),
            drives: Default::default(),
            filters: Filters::new(sample_rate),
            gains: Default::default(),
        }
    }

    /// Starts a lane's sound afresh, `offset` frames into the quantum. Its modulators go on.
    pub fn restart_sound(
        &mut self,
        lane: usize,
        offset: usize,
        context: &Context<'_>,
        random: &mut Random,
    ) {
        self.generators.start(lane, offset, context, random);
        self.drives.iter_mut().for_each(|drive| drive.clear(lane));
        self.filters.clear(lane);
        self.gains.iter_mut().for_each(|gain| gain.clear(lane));
    }

    /// Adds one quantum to `mix`. Returns a bit for each lane that it was the last of.
    pub fn render(
        &mut self,
        context: &Context<'_>,
        matrix: &mut Matrix,
        scratch: &mut Scratch,
        mix: &mut [LaneQuantum; 2],
    ) -> u8 {
        let (silent, cutoff) = vectorize!(context.simd, simd => {
            let silent = self.modulators.advance(simd, context, matrix, &mut scratch.levels);
            self.generators.steer(self.pitch(simd, context, matrix), context, matrix, &mut scratch.course);
            (silent, Lanes::of(self.cutoff(simd, context, matrix)))
        });
        let signal = &mut scratch.signal[..context.wiring.channels()];
        self.generators.render(
            self.playing,
            (context, matrix, &scratch.course),
            &mut scratch.generators,
            signal,
        );
        if context.wiring.driven {
            for (drive, channel) in self.drives.iter_mut().zip(signal.iter_mut()) {
                drive.process(
                    context.simd,
                    context.sample_rate,
                    matrix[context.knobs.drive],
                    channel,
                );
            }
        }
        scratch.cutoff = cutoff;
        let tuning = [cutoff, matrix[context.knobs.resonance]];
        let trim = self.filters.process(context.simd, context.wiring.filter, tuning, signal);
        vectorize!(context.simd, simd => {
            let gains = self.gains(trim.load(simd), context, matrix);
            self.amplify(gains, signal, &scratch.levels, mix);
        });
        silent & self.playing
    }

    #[inline(always)]
    fn pitch<S: Simd>(
        &self,
        simd: S,
        Context { knobs, .. }: &Context<'_>,
        matrix: &Matrix,
    ) -> f32x8<S> {
        let own = &self.modulators;
        let vibrato = own.sources.lfos[0].load(simd)
            * own.vibrato.load(simd)
            * matrix[knobs.wheel_vibrato].load(simd);
        own.pitch.load(simd) + own.bend.load(simd) + matrix[knobs.pitch].load(simd) + vibrato
    }

    /// In cycles a frame.
    #[inline(always)]
    fn cutoff<S: Simd>(&self, simd: S, context: &Context<'_>, matrix: &Matrix) -> f32x8<S> {
        let (knobs, sources) = (context.knobs, &self.modulators.sources);
        let semitones = matrix[knobs.key_track].load(simd) * self.modulators.key_offset(simd)
            + matrix[knobs.cutoff_env].load(simd) * sources.envelopes[1].load(simd)
            + matrix[knobs.cutoff_velocity].load(simd) * (sources.velocity.load(simd) - 1.0);
        math::exp2(semitones * (1.0 / 12.0))
            * matrix[knobs.cutoff_hz].load(simd)
            * (1.0 / context.sample_rate)
    }

    #[inline(always)]
    fn gains<S: Simd>(
        &self,
        trim: f32x8<S>,
        Context { knobs, .. }: &Context<'_>,
        matrix: &Matrix,
    ) -> [f32x8<S>; 2] {
        let simd = trim.simd;
        let velocity = self.modulators.sources.velocity.load(simd);
        let touch = matrix[knobs.velocity].load(simd) * (velocity * velocity - 1.0) + 1.0;
        let gain = touch * matrix[knobs.level].load(simd) * trim * VOICE_GAIN;
        let gain = mask32x8::from_bitmask(simd, self.playing.into()).select(gain, gain.filled(0.0));
        let [left, right] = math::pan_gains(matrix[knobs.pan].load(simd).within(-1.0, 1.0));
        [
            left * gain * self.modulators.gains[0].load(simd),
            right * gain * self.modulators.gains[1].load(simd),
        ]
    }

    #[inline(always)]
    fn amplify<S: Simd>(
        &mut self,
        gains: [f32x8<S>; 2],
        signal: &[LaneQuantum],
        levels: &LaneQuantum,
        mix: &mut [LaneQuantum; 2],
    ) {
        let simd = gains[0].simd;
        for (side, (mix, ramp)) in mix.iter_mut().zip(&mut self.gains).enumerate() {
            let (mut gain, step) = ramp.line(gains[side], QUANTUM);
            for ((sum, sample), level) in
                mix.iter_mut().zip(&signal[side % signal.len()]).zip(levels)
            {
                gain += step;
                sum.store(sum.load(simd) + sample.load(simd) * (level.load(simd) * gain));
            }
        }
    }

    /// Silences a lane at once.
    pub fn stop(&mut self, lane: usize) {
        self.playing &= !(1 << lane);
        self.modulators.stop(lane);
    }
}
