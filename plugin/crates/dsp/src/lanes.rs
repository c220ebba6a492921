//! Voices as lanes. A filter can't run across frames, since each depends on the last, so it runs
//! across eight voices instead. This module turns samples from one layout to the other.

use std::ops::{Index, IndexMut};

use fearless_simd::{f32x4, f32x8, prelude::*};

use crate::{QUANTUM, Quantum, gather};

/// How many voices run side by side.
pub const LANES: usize = 8;

/// One value for each of [`LANES`] voices.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(32))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    /// The same value for every voice.
    #[inline(always)]
    pub const fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    /// Whole numbers that count up from `first`.
    #[inline(always)]
    pub fn counting(first: usize) -> Self {
        Self(std::array::from_fn(|lane| (first + lane) as f32))
    }

    /// The values of a vector.
    #[inline(always)]
    pub fn of<S: Simd>(values: f32x8<S>) -> Self {
        Self(values.to_array())
    }

    /// The values as a vector.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x8<S> {
        f32x8::load_array_ref(simd, &self.0)
    }

    /// Replaces the values.
    #[inline(always)]
    pub fn store<S: Simd>(&mut self, values: f32x8<S>) {
        values.store_array(&mut self.0);
    }
}

impl Index<usize> for Lanes {
    type Output = f32;

    #[inline(always)]
    fn index(&self, lane: usize) -> &f32 {
        &self.0[lane]
    }
}

impl IndexMut<usize> for Lanes {
    #[inline(always)]
    fn index_mut(&mut self, lane: usize) -> &mut f32 {
        &mut self.0[lane]
    }
}

/// The places of the bits that are set, lowest first: the lanes of a mask.
#[inline(always)]
pub fn set_bits(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut left = mask.into();
    std::iter::from_fn(move || {
        let place = (left != 0).then_some(left.trailing_zeros() as usize);
        left &= left.wrapping_sub(1);
        place
    })
}

/// The same for a bit for each of 128 keys.
#[inline(always)]
pub fn set_keys(keys: u128) -> impl Iterator<Item = usize> {
    set_bits(keys as u64).chain(set_bits((keys >> 64) as u64).map(|key| key + 64))
}

/// A value for each voice that moves in a straight line through each quantum.
#[derive(Clone, Copy, Debug)]
pub struct Ramp(Lanes);

impl Default for Ramp {
    fn default() -> Self {
        Self(Lanes::splat(f32::NAN))
    }
}

impl Ramp {
    /// Has a lane begin at its next target, as a new voice should.
    #[inline(always)]
    pub fn clear(&mut self, lane: usize) {
        self.0[lane] = f32::NAN;
    }

    /// Sets off towards `target`, and returns where it leaves from.
    #[inline(always)]
    pub fn aim<S: Simd>(&mut self, target: f32x8<S>) -> f32x8<S> {
        let last = self.0.load(target.simd);
        self.0.store(target);
        last.is_nan().select(target, last)
    }

    /// As [`aim`](Self::aim), and also returns the step for each of `frames` frames.
    #[inline(always)]
    pub fn line<S: Simd>(&mut self, target: f32x8<S>, frames: usize) -> (f32x8<S>, f32x8<S>) {
        let from = self.aim(target);
        (from, (target - from) * (1.0 / frames as f32))
    }
}

/// A quantum of [`LANES`] voices, frame by frame.
pub type LaneQuantum = [Lanes; QUANTUM];

/// Puts each voice's quantum in its lane.
#[inline(always)]
pub fn interleave<S: Simd>(simd: S, voices: &[Quantum; LANES], out: &mut LaneQuantum) {
    for (tile, frames) in out.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        let mut rows = [f32x8::splat(simd, 0.0); 4];
        for (voice, row) in rows.iter_mut().enumerate() {
            *row = four(simd, &voices[voice][4 * tile..])
                .combine(four(simd, &voices[voice + 4][4 * tile..]));
        }
        for (frame, column) in frames.iter_mut().zip(gather::taps(rows)) {
            frame.store(column);
        }
    }
}

/// Undoes [`interleave`].
#[inline(always)]
pub fn deinterleave<S: Simd>(simd: S, frames: &LaneQuantum, voices: &mut [Quantum; LANES]) {
    for (tile, frames) in frames.as_chunks::<LANES>().0.iter().enumerate() {
        for (half, voices) in voices.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let mut rows = [f32x8::splat(simd, 0.0); 4];
            for (frame, row) in rows.iter_mut().enumerate() {
                *row = four(simd, &frames[frame].0[4 * half..])
                    .combine(four(simd, &frames[frame + 4].0[4 * half..]));
            }
            for (voice, column) in voices.iter_mut().zip(gather::taps(rows)) {
                column.store_slice(&mut voice[tile * LANES..][..LANES]);
            }
        }
    }
}

#[inline(always)]
fn four<S: Simd>(simd: S, values: &[f32]) -> f32x4<S> {
    f32x4::from_slice(simd, &values[..4])
}

/// Sums the voices of each frame.
#[inline(always)]
pub fn sum<S: Simd>(simd: S, voices: &LaneQuantum, out: &mut Quantum) {
    let tiles = voices.as_chunks::<LANES>().0;
    for (frames, sums) in tiles.iter().zip(out.as_chunks_mut::<LANES>().0) {
        let [a, b, c, d, e, f, g, h] = columns(simd, std::array::from_fn(|frame| &frames[frame].0));
        (((a + b) + (c + d)) + ((e + f) + (g + h))).store_array(sums);
    }
}

/// The sum of each vector's lanes.
#[inline(always)]
pub(crate) fn totals<S: Simd>(rows: [f32x8<S>; LANES]) -> f32x8<S> {
    let mut halved = [f32x4::splat(rows[0].simd, 0.0); LANES];
    for (halved, row) in halved.iter_mut().zip(rows) {
        let (low, high) = row.split();
        *halved = low + high;
    }
    let [a, b, c, d, e, f, g, h] = halved;
    gather::row_sums::<S, f32>([a, b, c, d]).combine(gather::row_sums::<S, f32>([e, f, g, h]))
}

/// The columns of an 8 × 8 tile, which is read as four tiles of 4 × 4.
#[inline(always)]
pub(crate) fn columns<S: Simd>(simd: S, rows: [&[f32; LANES]; LANES]) -> [f32x8<S>; LANES] {
    let [mut left, mut right] = [[f32x8::splat(simd, 0.0); 4]; 2];
    for row in 0..4 {
        let (upper, lower) = (rows[row], rows[row + 4]);
        left[row] = four(simd, upper).combine(four(simd, lower));
        right[row] = four(simd, &upper[4..]).combine(four(simd, &lower[4..]));
    }
    let ([a, b, c, d], [e, f, g, h]) = (gather::taps(left), gather::taps(right));
    [a, b, c, d, e, f, g, h]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{SimdLevel, vectorize};

    #[test]
    fn voices_go_to_their_lanes_and_sum_by_frame() {
        let voices = std::array::from_fn(|voice| {
            Quantum(std::array::from_fn(|frame| (100 * voice + frame) as f32))
        });
        for level in SimdLevel::available() {
            let (mut lanes, mut sums) = (LaneQuantum::default(), Quantum::SILENT);
            vectorize!(level, simd => {
                interleave(simd, &voices, &mut lanes);
                sum(simd, &lanes, &mut sums);
            });
            assert_eq!(lanes[21].0[5], 521.0);
            assert_eq!(sums.0, std::array::from_fn(|frame| (2800 + 8 * frame) as f32));
        }
    }
}
