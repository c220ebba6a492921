//! A delay line that is written and read a quantum at a time.

use fearless_simd::{f32x8, prelude::*};

use crate::resample::{FRAME, Quality, Resampler};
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
    /// The frames that [`pass`](Self::pass) adds to each lag, since its interpolator looks ahead.
    pub const LEAST_LAG: usize = 4;
    /// By how much a lag can shrink in one quantum, so that what is read lies in a row.
    pub const MAX_CATCHING_UP: i64 = 24 * FRAME;

    /// A silent line for [`pass`](Self::pass) with lags of up to so many frames.
    pub fn for_lags(max_lag: usize) -> Self {
        Self::new(max_lag + QUANTUM + 2 * Self::LEAST_LAG + 1)
    }

    /// Appends a quantum, and reads it back late, through the standard resampler. The lag goes in a line
    /// from the first to the second, in [`FRAME`]s, and grows by less than a quantum.
    #[inline(always)]
    pub fn pass<S: Simd>(
        &mut self,
        frames: Frames<S>,
        resampler: Resampler,
        [from, to]: [i64; 2],
    ) -> Frames<S> {
        self.write(frames);
        let position = -from - (QUANTUM + Self::LEAST_LAG) as i64 * FRAME;
        let step = FRAME - (to - from) / QUANTUM as i64;
        let back = -Resampler::span(Quality::Standard, position, step).start;
        let (window, mut out) = (&self.samples[self.place(back as usize)..], [Quantum::SILENT]);
        resampler.read(frames.simd(), (Quality::Standard, position, step), [window], &mut out);
        out[0].load(frames.simd())
    }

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
    fn a_lag_that_moves_as_fast_as_it_may_reads_the_past() {
        vectorize!(SimdLevel::best(), simd => {
            let (mut line, mut lag) = (DelayLine::for_lags(72), 0);
            for (quantum, next) in [0, 24, 48, 72, 48, 24, 0].into_iter().cycle().take(70).enumerate() {
                let turns = |frames: Frames<_>| (frames + (quantum * QUANTUM) as f32) * 0.01;
                let lags = Frames::indices(simd) * ((next - lag) as f32 / QUANTUM as f32) + lag as f32;
                let sine = crate::math::sin_turns(turns(Frames::indices(simd)));
                let late = line.pass(sine, Resampler::shared(), [lag * FRAME, next * FRAME]);
                let wanted = turns(Frames::indices(simd) - lags - DelayLine::LEAST_LAG as f32);
                assert!(quantum < 3 || (late - crate::math::sin_turns(wanted)).peak() < 1e-3);
                lag = next;
            }
        });
    }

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
