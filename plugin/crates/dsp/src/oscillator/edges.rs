//! What band-limiting adds to a plain wave after each of its edges. The build script designs it.

use fearless_simd::prelude::*;

use crate::{Frames, QUANTUM, math};

include!(concat!(env!("OUT_DIR"), "/edges.rs"));

/// A row is a quantum of zeros and a quantum of taps.
const ROW: usize = 2 * QUANTUM;

#[repr(align(64))]
struct Table([f32; (PHASES + 1) * ROW + QUANTUM]);

/// A break in a wave that is otherwise a straight line.
#[derive(Clone, Copy, PartialEq)]
pub enum Edge {
    /// The value jumps by 1.
    Step,
    /// The slope jumps by 1 a frame.
    Corner,
}

impl Edge {
    /// What an edge adds to this quantum and to the next, when it lies `age` frames before this
    /// quantum's end. Only the ringing goes to the next, whose line starts from the new phase.
    #[inline(always)]
    pub fn band_limited<S: Simd>(self, simd: S, age: f32) -> [Frames<S>; 2] {
        const LAST: usize = QUANTUM * PHASES - 1;
        let position = age * PHASES as f32;
        let rounded = math::floor(position).min(LAST as f32);
        // Adding 2²³ leaves the whole number in the low bits, sooner than a cast would.
        let whole = (rounded + (1 << 23) as f32).to_bits() as usize & LAST;
        let blend = position - rounded;
        let (frames, phase) = (whole / PHASES, whole % PHASES);

        // The zeros round each row stand for the frames before the edge and after its ringing.
        let table = if self == Self::Step { &STEP } else { &CORNER };
        let rows = &table.0[phase * ROW + frames..][..2 * ROW];
        let ringing = [interpolate(simd, rows, blend), interpolate(simd, &rows[QUANTUM..], blend)];

        let after = Frames::from_slice(simd, &AFTER[frames..]);
        let plain = match self {
            Self::Step => after,
            Self::Corner => after * (Frames::indices(simd) + (age - QUANTUM as f32 - DELAY_FRAMES)),
        };
        [plain + ringing[0], ringing[1]]
    }
}

#[inline(always)]
fn interpolate<S: Simd>(simd: S, rows: &[f32], blend: f32) -> Frames<S> {
    let earlier = Frames::from_slice(simd, rows);
    earlier + (Frames::from_slice(simd, &rows[ROW..]) - earlier) * blend
}

/// Read from `n` on, it is 1 on the last `n` frames of a quantum.
static AFTER: [f32; 2 * QUANTUM] = {
    let (mut after, mut frame) = ([0.0; 2 * QUANTUM], QUANTUM);
    while frame < 2 * QUANTUM {
        after[frame] = 1.0;
        frame += 1;
    }
    after
};
