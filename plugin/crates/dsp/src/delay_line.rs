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
    /// How many of the samples are in use, before the guard: a whole number of quanta.
    len: usize,
    /// Where the next quantum goes.
    now: usize,
    has_wrapped: bool,
}

impl DelayLine {
    /// A silent line for delays of up to `max_delay` frames.
    pub fn new(max_delay: usize) -> Self {
        let len = Self::len_for(max_delay);
        Self { samples: vec![0.0; len + GUARD].into(), len, now: 0, has_wrapped: false }
    }

    fn len_for(max_delay: usize) -> usize {
        max_delay.next_multiple_of(QUANTUM).max(GUARD)
    }

    /// Silences it, in no more time than it took to write.
    pub fn clear(&mut self) {
        self.samples[..if self.has_wrapped { self.len } else { self.now }].fill(0.0);
        self.samples[self.len..][..GUARD].fill(0.0);
        (self.now, self.has_wrapped) = (0, false);
    }

    /// Silences it, and has it use only as much memory as `max_delay` needs, to spare the caches.
    /// That is at most what it was made for.
    pub fn clear_for(&mut self, max_delay: usize) {
        self.clear();
        self.len = Self::len_for(max_delay).min(self.samples.len() - GUARD);
    }

    /// Appends a quantum.
    #[inline(always)]
    pub fn write<S: Simd>(&mut self, frames: Frames<S>) {
        frames.store_slice(&mut self.samples[self.now..]);
        if self.now < GUARD {
            frames.store_slice(&mut self.samples[self.len + self.now..]);
        }
        self.now += QUANTUM;
        if self.now == self.len {
            (self.now, self.has_wrapped) = (0, true);
        }
    }

    #[inline(always)]
    fn place(&self, delay: usize) -> usize {
        self.now.checked_sub(delay).unwrap_or(self.now + self.len - delay)
    }

    /// The quantum that lies `delay` frames back.
    #[inline(always)]
    pub fn read<S: Simd>(&self, simd: S, delay: usize) -> Frames<S> {
        Frames::from_slice(simd, &self.samples[self.place(delay)..])
    }

    /// The quanta that lie `spacing` frames less, exactly and `spacing` frames more than `delay`
    /// back. `spacing` is at most 16.
    #[inline(always)]
    pub fn read_around<S: Simd>(&self, simd: S, delay: usize, spacing: usize) -> [Frames<S>; 3] {
        let span = &self.samples[self.place(delay + spacing)..];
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
        let place = |frame: usize| self.place(wholes[frame] as usize + 2 - frame);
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
            let (mut line, mut found) = (DelayLine::new(91), Quantum::SILENT);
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
