//! A delay line that is written and read a quantum at a time.

use fearless_simd::{f32x8, prelude::*};

use crate::{Frames, QUANTUM, Quantum, gather};

/// Past the end lies a copy of the start, so that no read has to wrap.
const GUARD: usize = 2 * QUANTUM;

/// One channel's past. Delays count back from the quantum that will be written next, so the
/// shortest is [`QUANTUM`].
#[derive(Clone, Debug)]
pub struct DelayLine {
    samples: Box<[f32]>,
    mask: usize,
    /// How many frames have been written since it was cleared.
    written: usize,
}

impl DelayLine {
    /// A silent line for delays of up to `max_delay` frames.
    pub fn new(max_delay: usize) -> Self {
        let len = (max_delay + QUANTUM).next_power_of_two().max(GUARD);
        Self { samples: vec![0.0; len + GUARD].into(), mask: len - 1, written: 0 }
    }

    /// Silences it, in no more time than it took to write.
    pub fn clear(&mut self) {
        self.samples[..self.written.min(self.mask + 1)].fill(0.0);
        self.samples[self.mask + 1..].fill(0.0);
        self.written = 0;
    }

    /// Appends a quantum.
    #[inline(always)]
    pub fn write<S: Simd>(&mut self, frames: Frames<S>) {
        let at = self.written & self.mask;
        frames.store_slice(&mut self.samples[at..]);
        if at < GUARD {
            frames.store_slice(&mut self.samples[self.mask + 1 + at..]);
        }
        // It never comes back to zero, which `clear` would take for a clean line.
        self.written = (self.written + QUANTUM) - (self.written & ((self.mask + 1) << 1)) / 2;
    }

    /// The quantum that lies `delay` frames back.
    #[inline(always)]
    pub fn read<S: Simd>(&self, simd: S, delay: usize) -> Frames<S> {
        Frames::from_slice(simd, &self.samples[self.written.wrapping_sub(delay) & self.mask..])
    }

    /// The quanta that lie `spacing` frames less, exactly and `spacing` frames more than `delay`
    /// back. `spacing` is at most 16.
    #[inline(always)]
    pub fn read_around<S: Simd>(&self, simd: S, delay: usize, spacing: usize) -> [Frames<S>; 3] {
        let span = &self.samples[self.written.wrapping_sub(delay + spacing) & self.mask..];
        [
            Frames::from_slice(simd, &span[2 * spacing..]),
            Frames::from_slice(simd, &span[spacing..]),
            Frames::from_slice(simd, span),
        ]
    }

    /// As [`read`](Self::read) with a fractional delay that moves in a line, and stays at least two
    /// frames above the shortest. It interpolates with a Catmull-Rom spline.
    #[inline(always)]
    pub fn read_moving<S: Simd>(&self, simd: S, from: f32, to: f32) -> Frames<S> {
        let (wholes, fractions) = Frames::ramp(simd, from, to).split_whole();
        // The fraction counts back from the third tap.
        let place = |frame: usize| {
            (self.written + frame).wrapping_sub(wholes[frame] as usize + 2) & self.mask
        };
        let mut out = Quantum::SILENT;
        out.store(fractions);
        for (first, out) in (0..).step_by(8).zip(out.as_chunks_mut::<8>().0) {
            let mut taps = [f32x8::splat(simd, 0.0); 4];
            if wholes[first] == wholes[first + 7] {
                // A slow sweep seldom crosses a frame, and until it does the taps lie in a row.
                let span = &self.samples[place(first)..][..11];
                for (back, tap) in taps.iter_mut().enumerate() {
                    *tap = f32x8::from_slice(simd, &span[back..back + 8]);
                }
            } else {
                for (frame, row) in (first..).zip(&mut taps) {
                    *row = gather::rows(simd, &self.samples, [place(frame), place(frame + 4)]);
                }
                taps = gather::taps(taps);
            }
            let ([d, c, b, a], x) = (taps, f32x8::load_array_ref(simd, out));
            let cubic = (b - c) * 3.0 + (d - a);
            (b + ((cubic * x + ((a + c) - (b + b) - cubic)) * x + (c - a)) * (x * 0.5))
                .store_array(out);
        }
        out.load(simd)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{SimdLevel, vectorize};

    #[test]
    fn whole_and_fractional_delays_read_the_past_across_every_wrap() {
        vectorize!(SimdLevel::best(), simd => {
            let (mut line, mut found) = (DelayLine::new(90), Quantum::SILENT);
            for start in (0..2000).step_by(QUANTUM) {
                let now = Frames::indices(simd) + start as f32;
                let ends = if start % 3 == 0 { (34.0, 88.3) } else { (50.9, 51.2) };
                let delays = Frames::ramp(simd, ends.0, ends.1);
                found.store(line.read(simd, 77) - (now - 77.0));
                assert!(start < 100 || found == Quantum::SILENT);
                assert!(start < 100 || (line.read_moving(simd, ends.0, ends.1) - (now - delays)).peak() < 1e-3);
                line.write(now);
            }
            line.clear();
            assert!(line.samples.iter().all(|&sample| sample == 0.0));
        });
    }
}
