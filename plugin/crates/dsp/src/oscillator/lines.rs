//! Saws, pulses and triangles in unison.
//!
//! Between their edges these waves are straight lines, and a sum of straight lines is one line. So
//! a whole stack is drawn as one line a quantum, plus a stored band-limited edge wherever a voice
//! has one. Unison costs by the edge, not by the frame.

use fearless_simd::{f32x16, prelude::*};

use super::edges::{DELAY_FRAMES, Edge};
use super::{Controls, MAX_UNISON, MidSide, Oscillators, Wave};
use crate::lanes::{LANES, set_bits};
use crate::{Frames, QUANTUM, Quantum, Real, math};

const FRAMES: f32 = QUANTUM as f32;

/// For each oscillator of eight stacks, the edges that fall in this quantum. Finding them all
/// first, with no branch, leaves one loop whose end the CPU can't foresee in place of eight.
pub struct Crossings {
    /// How many edges lie before the quantum's end, and as a fraction how far past the last it is.
    counts: [[f32; MAX_UNISON]; LANES],
    /// Frames from one edge to the next.
    spacings: [[f32; MAX_UNISON]; LANES],
    /// The first edge's size.
    sizes: [[f32; MAX_UNISON]; LANES],
    /// A bit for each oscillator that has an edge.
    any: [u64; 2],
}

impl Default for Crossings {
    fn default() -> Self {
        let zeros = [[0.0; MAX_UNISON]; LANES];
        Self { counts: zeros, spacings: zeros, sizes: zeros, any: [0; 2] }
    }
}

/// A stack's plain wave through one quantum.
struct Lines<S: Simd> {
    values: f32x16<S>,
    slopes: f32x16<S>,
    /// Counts up by one from edge to edge: where it starts, and how far it goes in a frame.
    counters: f32x16<S>,
    rates: f32x16<S>,
    sizes: f32x16<S>,
}

impl<S: Simd> Lines<S> {
    #[inline(always)]
    fn saws(phases: f32x16<S>, steps: f32x16<S>, sign: f32) -> Self {
        let (values, slopes) = ((phases * 2.0 - 1.0) * sign, steps * (2.0 * sign));
        Self { values, slopes, counters: phases, rates: steps, sizes: steps.filled(-2.0 * sign) }
    }

    /// A triangle's phase is kept from its trough, so that its corners lie on the half turns.
    #[inline(always)]
    fn triangles(phases: f32x16<S>, steps: f32x16<S>) -> Self {
        let half = phases.filled(0.5);
        let slopes = phases.if_below(half, steps * 4.0, steps * -4.0);
        let counters = phases.if_below(half, phases, phases - 0.5) * 2.0;
        let values = (phases - 0.5).abs() * -4.0 + 1.0;
        Self { values, slopes, counters, rates: steps * 2.0, sizes: slopes * -2.0 }
    }
}

impl Oscillators {
    #[inline(always)]
    pub(super) fn draw<S: Simd, const CHANNELS: usize>(
        &mut self,
        simd: S,
        controls: &Controls<'_>,
        crossings: &mut Crossings,
        out: &mut [MidSide; LANES],
    ) {
        let is_triangle = controls.wave == Wave::Triangle;
        for lane in set_bits(controls.playing) {
            let stack = &mut self.0[lane % LANES];
            out[lane % LANES][..CHANNELS].copy_from_slice(&stack.ringing[..CHANNELS]);
            stack.ringing[..CHANNELS].fill(Quantum::SILENT);
        }
        // A pulse is a saw less a second one, which lags by the pulse's width.
        for lagging in [true, false].into_iter().skip(usize::from(controls.wave != Wave::Pulse)) {
            crossings.any = [0; 2];
            for lane in set_bits(controls.playing).map(|lane| lane % LANES) {
                let stack = &mut self.0[lane];
                let (phases, steps) = stack.motion(simd, controls, lane, controls.steps[lane]);
                let lines = if lagging {
                    let (phases, steps) = stack.lag(phases, steps, controls.pulse_widths[lane]);
                    Lines::saws(phases, steps, -1.0)
                } else if is_triangle {
                    stack.advance_in_halves(phases, steps);
                    Lines::triangles(phases, steps)
                } else {
                    stack.advance(phases, steps);
                    Lines::saws(phases, steps, 1.0)
                };
                if controls.steps[lane] < super::MAX_STEP {
                    add_lines::<S, CHANNELS>(&lines, controls, &mut out[lane]);
                    crossings.note(lane, &lines, controls.unison.count);
                }
            }
            match is_triangle {
                true => self.add_edges::<S, CHANNELS>(simd, Edge::Corner, controls, crossings, out),
                false => self.add_edges::<S, CHANNELS>(simd, Edge::Step, controls, crossings, out),
            }
        }
    }

    #[inline(always)]
    fn add_edges<S: Simd, const CHANNELS: usize>(
        &mut self,
        simd: S,
        edge: Edge,
        controls: &Controls<'_>,
        crossings: &Crossings,
        out: &mut [MidSide; LANES],
    ) {
        for (half, &any) in crossings.any.iter().enumerate() {
            for bit in set_bits(any) {
                let (lane, voice) = ((4 * half + bit / MAX_UNISON) % LANES, bit % MAX_UNISON);
                let (mut count, mut size) =
                    (crossings.counts[lane][voice], crossings.sizes[lane][voice]);
                loop {
                    count -= 1.0;
                    let [now, next] =
                        edge.band_limited(simd, count * crossings.spacings[lane][voice]);
                    for (channel, out) in out[lane][..CHANNELS].iter_mut().enumerate() {
                        let gain = controls.unison.gains[channel][voice] * size;
                        out.mix(now * gain);
                        self.0[lane].ringing[channel].mix(next * gain);
                    }
                    if count < 1.0 {
                        break;
                    } else if edge == Edge::Corner {
                        size = -size;
                    }
                }
            }
        }
    }
}

impl Crossings {
    #[inline(always)]
    fn note<S: Simd>(&mut self, lane: usize, lines: &Lines<S>, voices: usize) {
        let counts = lines.counters + lines.rates * FRAMES;
        counts.store_array(&mut self.counts[lane]);
        (counts.filled(1.0) / lines.rates).store_array(&mut self.spacings[lane]);
        lines.sizes.store_array(&mut self.sizes[lane]);
        let any = counts.simd_ge(1.0).to_bitmask() & ((1 << voices) - 1);
        self.any[lane / 4] |= any << (lane % 4 * MAX_UNISON);
    }
}

/// Adds the stack's one line, delayed as the band limit delays its edges.
#[inline(always)]
fn add_lines<S: Simd, const CHANNELS: usize>(
    lines: &Lines<S>,
    controls: &Controls<'_>,
    out: &mut MidSide,
) {
    let simd = lines.values.simd;
    let times = Frames::indices(simd) - DELAY_FRAMES;
    for (out, gains) in out[..CHANNELS].iter_mut().zip(&controls.unison.gains) {
        let gains = f32x16::load_array_ref(simd, gains);
        out.mix(times * (lines.slopes * gains).reduce_sum() + (lines.values * gains).reduce_sum());
    }
}

impl super::Stack {
    /// The lagging saw's phases and steps. It follows a new width by running fast or slow.
    #[inline(always)]
    fn lag<S: Simd>(
        &mut self,
        phases: f32x16<S>,
        steps: f32x16<S>,
        width: f32,
    ) -> (f32x16<S>, f32x16<S>) {
        let lagging = match std::mem::replace(&mut self.lags, true) {
            true => f32x16::load_array_ref(phases.simd, &self.lagging_phases),
            false => math::wrap(phases + width),
        };
        let widening = phases.filled(width) - math::wrap(lagging - phases);
        let steps = steps * ((widening / (steps * FRAMES)).within(-0.5, 0.5) + 1.0);
        math::wrap(lagging + steps * FRAMES).store_array(&mut self.lagging_phases);
        (lagging, steps)
    }

    /// Advances by the very sums that count a triangle's corners. Rounded in any other way, a
    /// corner on the quantum's end could be counted twice, or not at all.
    #[inline(always)]
    fn advance_in_halves<S: Simd>(&mut self, phases: f32x16<S>, steps: f32x16<S>) {
        let second_half =
            phases.if_below(phases.filled(0.5), phases.filled(0.0), phases.filled(0.5));
        let counts = (phases - second_half) * 2.0 + steps * 2.0 * FRAMES;
        let whole = math::floor(counts);
        let within_half = ((counts - whole) * 0.5).min(0.5 - f32::EPSILON);
        (math::wrap(whole * 0.5 + second_half) + within_half).store_array(&mut self.phases);
    }
}
