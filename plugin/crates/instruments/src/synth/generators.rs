//! What eight voices feed their filters: the oscillators, coupled or not, the sub and the noise.

use consort_dsp::lanes::{self, LANES, LaneQuantum, Lanes, Ramp, set_bits};
use consort_dsp::oscillator::{self, Controls, Coupling, Fast, MidSide, Oscillators, Wave};
use consort_dsp::simd::{f32x8, prelude::*};
use consort_dsp::{
    Decimator, Frames, OVERSAMPLING, QUANTUM, Quantum, Random, Real, math, vectorize,
};

use super::Context;
use super::matrix::Matrix;

const SUB: usize = 2;
/// Full FM moves the phase by this many turns.
const FM_TURNS: f32 = 2.0;

/// Room to work in, shared by all banks.
#[derive(Default)]
pub struct Scratch {
    oscillator: oscillator::Scratch,
    stacks: [[MidSide; LANES]; 3],
    by_voice: [[Quantum; LANES]; 2],
    fast_by_voice: [[[Quantum; LANES]; OVERSAMPLING]; 2],
    fast: [LaneQuantum; OVERSAMPLING],
}

/// A value for each voice at both ends of a quantum.
#[derive(Clone, Copy, Default)]
struct Line([Lanes; 2]);

impl Line {
    #[inline(always)]
    fn to<S: Simd>(target: f32x8<S>, ramp: &mut Ramp) -> Self {
        Self([Lanes::of(ramp.aim(target)), Lanes::of(target)])
    }

    #[inline(always)]
    fn scale<S: Simd>(&self, simd: S, lane: usize, signal: Frames<S>) -> Frames<S> {
        let (from, to) = (self.0[0][lane], self.0[1][lane]);
        if from == to { signal * to } else { signal * Frames::ramp(simd, from, to) }
    }

    #[inline(always)]
    fn is_zero(&self, lane: usize) -> bool {
        self.0[0][lane] == 0.0 && self.0[1][lane] == 0.0
    }

    /// Its course through one of the parts of a quantum at the high rate.
    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, lane: usize, part: usize) -> Frames<S> {
        let (from, step) =
            (self.0[0][lane], (self.0[1][lane] - self.0[0][lane]) / OVERSAMPLING as f32);
        Frames::ramp(simd, from + step * part as f32, from + step * (part + 1) as f32)
    }
}

/// Where one quantum's controls take the generators.
#[derive(Default)]
pub struct Course {
    steps: [Lanes; 3],
    detune_octaves: [Lanes; 3],
    /// By oscillator, for mid and side.
    gains: [[Line; 2]; 3],
    noise: Line,
    fm_turns: Line,
    ring: Line,
}

#[derive(Clone, Default)]
pub struct Generators {
    oscillators: [Oscillators; 3],
    gains: [[Ramp; 2]; 3],
    /// Noise, FM and ring modulation.
    amounts: [Ramp; 3],
    noise_counters: [u32; LANES],
    decimators: [Decimator; 2],
}

impl Generators {
    /// Starts a lane's oscillators `offset` frames into the quantum.
    pub fn start(
        &mut self,
        lane: usize,
        offset: usize,
        context: &Context<'_>,
        random: &mut Random,
    ) {
        for (oscillators, unison) in self.oscillators.iter_mut().zip(context.unisons) {
            oscillators.start(lane, unison, offset, random);
        }
        self.noise_counters[lane] = random.bits() as u32;
        self.decimators.iter_mut().for_each(|decimator| decimator.clear(lane));
        self.gains
            .as_flattened_mut()
            .iter_mut()
            .chain(&mut self.amounts)
            .for_each(|ramp| ramp.clear(lane));
    }

    /// Sets the course for voices that sound at `pitch`, in keys.
    #[inline(always)]
    pub fn steer<S: Simd>(
        &mut self,
        pitch: f32x8<S>,
        context: &Context<'_>,
        matrix: &Matrix,
        course: &mut Course,
    ) {
        let (simd, knobs) = (pitch.simd, context.knobs);
        for index in (0..3).filter(|&index| {
            context.plan.oscillators[index] || (context.wiring.coupled && index != SUB)
        }) {
            let (offset, level, width) = match knobs.oscillators.get(index) {
                Some(own) => {
                    course.detune_octaves[index]
                        .store(matrix[own.detune_cents].load(simd) * (1.0 / 1200.0));
                    let offset =
                        matrix[own.semitones].load(simd) + matrix[own.cents].load(simd) * 0.01;
                    (offset, own.level, matrix[own.width].load(simd))
                }
                None => (
                    pitch.filled(12.0 * knobs.sub_octave as f32),
                    knobs.sub_level,
                    pitch.filled(0.0),
                ),
            };
            course.steps[index]
                .store(math::key_to_hz(pitch + offset) * (1.0 / context.sample_rate));
            for (side, gain) in context.unisons[index].width_gains(width).into_iter().enumerate() {
                course.gains[index][side] =
                    Line::to(gain * matrix[level].load(simd), &mut self.gains[index][side]);
            }
        }
        if context.plan.noise {
            // At a higher rate the same power would spread over more than can be heard.
            let level = matrix[knobs.noise].load(simd) * (context.sample_rate / 48e3).sqrt();
            course.noise = Line::to(level, &mut self.amounts[0]);
        }
        if context.wiring.coupled {
            course.fm_turns =
                Line::to(matrix[knobs.fm].load(simd) * FM_TURNS, &mut self.amounts[1]);
            course.ring = Line::to(matrix[knobs.ring].load(simd), &mut self.amounts[2]);
        }
    }

    /// Fills `out`: one channel, or left and right.
    pub fn render(
        &mut self,
        playing: u8,
        (context, matrix, course): (&Context<'_>, &Matrix, &Course),
        scratch: &mut Scratch,
        out: &mut [LaneQuantum],
    ) {
        let controls = |index: usize| {
            let own = context.knobs.oscillators.get(index);
            Controls {
                wave: context.wiring.oscillators[index].0,
                table: context.tables[index % 2],
                unison: &context.unisons[index],
                sample_rate: context.sample_rate,
                playing,
                steps: course.steps[index],
                detune_octaves: course.detune_octaves[index],
                pulse_widths: own.map_or(Lanes::splat(0.5), |own| matrix[own.pulse_width]),
                positions: own.map_or(Lanes::default(), |own| matrix[own.position]),
            }
        };
        let mut plain = 0_u8;
        for index in if context.wiring.coupled { SUB..3 } else { 0..3 } {
            if context.plan.oscillators[index] {
                plain |= 1 << index;
                self.oscillators[index].render(
                    context.simd,
                    &controls(index),
                    &mut scratch.oscillator,
                    &mut scratch.stacks[index],
                );
            }
        }
        vectorize!(context.simd, simd => self.mix(simd, (playing, plain), context, course, scratch, out));
        if context.wiring.coupled {
            let controls = [controls(0), controls(1)];
            vectorize!(context.simd, simd => self.add_coupled(simd, &controls, context, course, scratch, out));
        }
        // The filter hears the dip too, or a comb would echo the oscillators' new start.
        if !context.dip.is_level() {
            vectorize!(context.simd, simd => {
                let mut gains = Quantum::SILENT;
                gains.store(context.dip.gains(simd));
                for (frame, gain) in out.iter_mut().flat_map(|channel| channel.iter_mut().zip(gains.0)) {
                    frame.store(frame.load(simd) * gain);
                }
            });
        }
    }

    #[inline(always)]
    fn mix<S: Simd>(
        &mut self,
        simd: S,
        (playing, oscillators): (u8, u8),
        context: &Context<'_>,
        course: &Course,
        Scratch { stacks, by_voice: [lefts, rights], .. }: &mut Scratch,
        out: &mut [LaneQuantum],
    ) {
        for lane in 0..LANES {
            let (mut mid, mut side) = (Frames::splat(simd, 0.0), Frames::splat(simd, 0.0));
            if playing >> lane & 1 == 1 {
                for index in set_bits(oscillators).map(|index| index.min(SUB)) {
                    let (stack, gains) = (&stacks[index][lane], &course.gains[index]);
                    mid += gains[0].scale(simd, lane, stack[0].load(simd));
                    if context.unisons[index].is_stereo() {
                        side += gains[1].scale(simd, lane, stack[1].load(simd));
                    }
                }
                if context.plan.noise {
                    mid += course.noise.scale(
                        simd,
                        lane,
                        Frames::noise(simd, self.noise_counters[lane]),
                    );
                    self.noise_counters[lane] =
                        self.noise_counters[lane].wrapping_add(QUANTUM as u32);
                }
            }
            lefts[lane].store(mid - side);
            rights[lane].store(mid + side);
        }
        for (by_voice, out) in [lefts, rights].into_iter().zip(out) {
            lanes::interleave(simd, by_voice, out);
        }
    }

    #[inline(always)]
    fn add_coupled<S: Simd>(
        &mut self,
        simd: S,
        controls: &[Controls<'_>; 2],
        context: &Context<'_>,
        course: &Course,
        Scratch { fast_by_voice, fast, .. }: &mut Scratch,
        out: &mut [LaneQuantum],
    ) {
        let (mut first, mut second, mut phase) =
            ([Fast::default(); 2], [Fast::default(); 2], Fast::default());
        for lane in set_bits(!controls[0].playing) {
            fast_by_voice
                .as_flattened_mut()
                .iter_mut()
                .for_each(|voices| voices[lane] = Quantum::SILENT);
        }
        for lane in set_bits(controls[0].playing).map(|lane| lane % LANES) {
            let coupling = if context.wiring.sync {
                Coupling::Synced(course.steps[0][lane])
            } else {
                Coupling::Free
            };
            let modulates = !course.fm_turns.is_zero(lane);
            let both_bright = modulates && controls.iter().all(|own| own.wave != Wave::Sine);
            let (modulator, level) = (&mut self.oscillators[1], context.simd);
            let steepness = match both_bright {
                true => {
                    modulator.preview_modulating(level, &controls[1], lane, coupling, &mut first)
                }
                false => 1.0,
            };
            let is_heard = !course.gains[1][0].is_zero(lane) || !course.ring.is_zero(lane);
            let is_needed = is_heard || (modulates && !both_bright);
            modulator.render_coupled(
                level,
                &controls[1],
                lane,
                coupling,
                is_needed.then_some(&mut second),
            );

            let source = if both_bright { &first[0] } else { &second[0] };
            for (part, phase) in phase.iter_mut().enumerate() {
                phase.store(source[part].load(simd) * course.fm_turns.fast(simd, lane, part));
            }
            let deviation = std::f32::consts::TAU
                * steepness
                * course.fm_turns.0[1][lane]
                * course.steps[1][lane];
            let coupling = Coupling::Modulated { phase: &phase, deviation };
            self.oscillators[0].render_coupled(
                level,
                &controls[0],
                lane,
                coupling,
                Some(&mut first),
            );

            for part in 0..OVERSAMPLING {
                // The product of two waves has half the power of one.
                let product = second[0][part].load(simd) * std::f32::consts::SQRT_2;
                let ring = (product - 1.0) * course.ring.fast(simd, lane, part) + 1.0;
                let mut sums = [ring; 2];
                for (side, sum) in sums.iter_mut().enumerate() {
                    *sum = first[side][part].load(simd)
                        * ring
                        * course.gains[0][side].fast(simd, lane, part)
                        + second[side][part].load(simd)
                            * course.gains[1][side].fast(simd, lane, part);
                }
                fast_by_voice[0][part][lane].store(sums[0] - sums[1]);
                fast_by_voice[1][part][lane].store(sums[0] + sums[1]);
            }
        }
        for ((by_voice, decimator), out) in fast_by_voice.iter().zip(&mut self.decimators).zip(out)
        {
            for (by_voice, fast) in by_voice.iter().zip(fast.iter_mut()) {
                lanes::interleave(simd, by_voice, fast);
            }
            decimator.add_to(simd, context.sample_rate, fast, out);
        }
    }
}
