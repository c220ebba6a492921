//! Band-limited classic waves in unison.
//!
//! Between their edges, saws, pulses and triangles are straight lines, and a sum of straight lines
//! is one line. So a whole stack is drawn as one line a quantum, plus a stored band-limited edge
//! wherever a voice has one. Unison costs by the edge, not by the frame.

mod edges;
mod unison;

use fearless_simd::{f32x16, prelude::*};

use self::edges::{DELAY_FRAMES, Edge};
pub use self::unison::{MAX_UNISON, Unison};
use crate::{Frames, QUANTUM, Quantum, Random, Real, math};

/// The classic waves. Each is free of DC and swings by 2.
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
}

const FRAMES: f32 = QUANTUM as f32;
/// In turns a frame. The band limit lets nothing through from here up.
const MAX_STEP: f32 = 0.56;
/// Where every wave rises through zero.
const START_TURNS: f32 = 0.5;

/// One voice's stack of up to [`MAX_UNISON`] oscillators.
#[derive(Clone, Debug, Default)]
pub struct Oscillator {
    /// What the last quantum's edges ring into this one, for mid and side.
    ringing: [Quantum; 2],
    phases: [f32; MAX_UNISON],
    /// A pulse is a saw less a second one, which lags by the pulse's width.
    lagging_phases: [f32; MAX_UNISON],
    /// For a note that is about to begin: on which frame of the quantum.
    start_offset: Option<u8>,
}

impl Oscillator {
    /// Begins a note `offset` frames into the next quantum. A single voice starts at zero, so that
    /// each note is alike. A stack starts scattered, or it would begin with a burst.
    pub fn start(&mut self, unison: &Unison, offset: usize, random: &mut Random) {
        self.ringing = [Quantum::SILENT; 2];
        self.phases = [START_TURNS; MAX_UNISON];
        if unison.is_stereo() {
            self.phases[..unison.count].fill_with(|| random.unit());
        }
        self.start_offset = Some(offset as u8);
    }

    /// Renders the mid and side channels of one quantum. `step` is the pitch in turns a frame,
    /// `detune_octaves` how far the outermost voices lie from it, and `pulse_width` the share of a
    /// cycle that a pulse spends high.
    #[inline(always)]
    pub fn render<S: Simd>(
        &mut self,
        simd: S,
        (wave, unison): (Wave, &Unison),
        step: f32,
        detune_octaves: f32,
        pulse_width: f32,
    ) -> [Frames<S>; 2] {
        let ratios = math::exp2(f32x16::load_array_ref(simd, &unison.spread) * detune_octaves);
        let steps = (ratios * step).within(1e-7, MAX_STEP);
        let mut phases = f32x16::load_array_ref(simd, &self.phases);
        let mut lagging = f32x16::load_array_ref(simd, &self.lagging_phases);
        if let Some(offset) = self.start_offset.take() {
            phases = math::wrap(phases - steps * f32::from(offset));
            lagging = math::wrap(phases + pulse_width);
        }

        let ringing = [self.ringing[0].load(simd), self.ringing[1].load(simd)];
        let mut sum = Sum { unison, now: ringing, next: [Frames::splat(simd, 0.0); 2] };
        match wave {
            _ if step >= MAX_STEP => {}
            Wave::Saw => sum.add_saws(phases, steps, 1.0),
            Wave::Pulse => {
                // The width moves by the lagging saw running fast or slow, but never backwards.
                let widening = phases.filled(pulse_width) - math::wrap(lagging - phases);
                let lagging_steps = steps * ((widening / (steps * FRAMES)).within(-0.5, 0.5) + 1.0);
                sum.add_saws(phases, steps, 1.0);
                sum.add_saws(lagging, lagging_steps, -1.0);
                math::wrap(lagging + lagging_steps * FRAMES).store_array(&mut self.lagging_phases);
            }
            Wave::Triangle => sum.add_triangles(phases, steps),
            Wave::Sine => sum.add_sines(phases, steps),
        }
        math::wrap(phases + steps * FRAMES).store_array(&mut self.phases);
        self.ringing[0].store(sum.next[0]);
        self.ringing[1].store(sum.next[1]);
        sum.now
    }
}

/// The mid and side channels of this quantum and the next, as they are added up.
struct Sum<'a, S: Simd> {
    unison: &'a Unison,
    now: [Frames<S>; 2],
    next: [Frames<S>; 2],
}

impl<S: Simd> Sum<'_, S> {
    #[inline(always)]
    fn add_saws(&mut self, phases: f32x16<S>, steps: f32x16<S>, sign: f32) {
        self.add_lines((phases * 2.0 - 1.0) * sign, steps * (2.0 * sign));
        let ends = phases + steps * FRAMES;
        let periods = steps.filled(1.0) / steps;
        for voice in self.voices_past(ends, 1.0) {
            let mut end = ends[voice];
            while end >= 1.0 {
                end -= 1.0;
                self.add_edge(steps.simd, Edge::Step, voice, end * periods[voice], -2.0 * sign);
            }
        }
    }

    #[inline(always)]
    fn add_triangles(&mut self, phases: f32x16<S>, steps: f32x16<S>) {
        // Corners lie at a quarter and at three quarters of a turn.
        let from_trough = phases - 0.25;
        let from_nearest = from_trough - math::nearest(from_trough);
        let past_peak = phases.if_below(phases.filled(0.75), steps, steps * -1.0);
        let slopes = phases.if_below(phases.filled(0.25), steps * -1.0, past_peak) * 4.0;
        self.add_lines(from_nearest.abs() * 4.0 - 1.0, slopes);

        let ends = phases + steps * FRAMES;
        for voice in 0..self.unison.count {
            let (phase, end, step) = (phases[voice], ends[voice], steps[voice]);
            let mut corner =
                0.25 + 0.5 * f32::from(u8::from(phase >= 0.25) + u8::from(phase >= 0.75));
            let mut bend = -2.0 * slopes[voice];
            while corner <= end {
                self.add_edge(steps.simd, Edge::Corner, voice, (end - corner) / step, bend);
                (corner, bend) = (corner + 0.5, -bend);
            }
        }
    }

    #[inline(always)]
    fn add_sines(&mut self, phases: f32x16<S>, steps: f32x16<S>) {
        // A sine fades out just short of half the sample rate, where it would fold back.
        let levels = ((steps.filled(0.5) - steps) * 25.0).within(0.0, 1.0);
        for voice in 0..self.unison.count {
            let turns = Frames::indices(steps.simd) * steps[voice] + (phases[voice] - START_TURNS);
            let sine = math::sin_turns(turns);
            for (now, gains) in self.now.iter_mut().zip(&self.unison.gains) {
                *now += sine * (gains[voice] * levels[voice]);
            }
        }
    }

    /// The voices of the stack whose value has reached `bound`.
    #[inline(always)]
    fn voices_past(&self, values: f32x16<S>, bound: f32) -> impl Iterator<Item = usize> + use<S> {
        let mut left = values.simd_ge(bound).to_bitmask() & ((1 << self.unison.count) - 1);
        std::iter::from_fn(move || {
            let voice = (left != 0).then_some(left.trailing_zeros() as usize % MAX_UNISON);
            left &= left.wrapping_sub(1);
            voice
        })
    }

    /// Adds each voice's line, delayed as the band limit delays its edges.
    #[inline(always)]
    fn add_lines(&mut self, values: f32x16<S>, slopes: f32x16<S>) {
        let times = Frames::indices(values.simd) - DELAY_FRAMES;
        for (now, gains) in self.now.iter_mut().zip(&self.unison.gains) {
            let gains = f32x16::load_array_ref(values.simd, gains);
            *now += times * (slopes * gains).reduce_sum() + (values * gains).reduce_sum();
        }
    }

    #[inline(always)]
    fn add_edge(&mut self, simd: S, edge: Edge, voice: usize, age: f32, size: f32) {
        let [now, next] = edge.band_limited(simd, age);
        for channel in 0..2 {
            let gain = self.unison.gains[channel][voice] * size;
            self.now[channel] += now * gain;
            self.next[channel] += next * gain;
        }
    }
}
