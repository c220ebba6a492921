//! Second-order sections for voices whose filters differ. Any sixteen run side by side, whatever
//! their kinds, so lanes stay full and a voice without a filter takes none.

use fearless_simd::{f32x8, prelude::*};

use super::Integrators;
use crate::lanes::{self, LANES, LaneQuantum};
use crate::{QUANTUM, Quantum, gather, math};

/// The most sections that one signal passes through.
pub const MAX_SECTIONS: usize = 10;

/// The settings of a [`Section`]: a state-variable filter, and a blend of its outputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning([f32; 6]);

impl Tuning {
    /// Lets everything through.
    pub const OPEN: Self = Self([0.0, 0.0, 0.0, 1.0, 0.0, 0.0]);

    /// The same filter, with only its input heard.
    pub fn bypassed(self) -> Self {
        Self([self.0[0], self.0[1], self.0[2], 1.0, 0.0, 0.0])
    }

    /// For a [`prewarp`](super::prewarp)ed cutoff, a damping of one over Q, and the shares of the
    /// input, the bandpass and the lowpass.
    #[inline]
    pub fn new(g: f32, damping: f32, [input, band, low]: [f32; 3]) -> Self {
        let [leak, to_band, to_low] = Integrators::coefficients(g, damping);
        Self([2.0 * leak, 2.0 * to_band, 2.0 * to_low, input, 0.5 * band, 0.5 * low])
    }
}

/// One section of one channel.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub struct Section {
    /// The two integrators, and then the tuning.
    now: [f32; LANES],
    /// What is added to those on each frame.
    rise: [f32; LANES],
}

impl Section {
    /// At rest.
    pub fn new(Tuning([a, b, c, d, e, f]): Tuning) -> Self {
        Self { now: [0.0, 0.0, a, b, c, d, e, f], rise: [0.0; LANES] }
    }

    /// Sets off towards a tuning, covering `share` of the way on each frame.
    #[inline]
    pub fn aim(&mut self, tuning: Tuning, share: f32) {
        for ((rise, now), target) in self.rise[2..].iter_mut().zip(&self.now[2..]).zip(tuning.0) {
            *rise = (target - now) * share;
        }
    }

    /// Takes a tuning at once, and stays there.
    #[inline]
    pub fn land(&mut self, tuning: Tuning) {
        self.now[2..].copy_from_slice(&tuning.0);
        self.rise = [0.0; LANES];
    }
}

/// How many signals a [`Batch`] takes: two vectors, since one alone would leave each frame waiting for
/// the last.
pub const BATCH: usize = 2 * LANES;

/// The sections of one or two channels, stage by stage.
pub type Sections = [[Section; 2]; MAX_SECTIONS];

/// Up to [`BATCH`] signals, each with its own sections.
#[derive(Default)]
pub struct Batch {
    /// What [`run`](Self::run) filters in place.
    pub signals: [Quantum; BATCH],
    /// By stage and lane.
    sections: [[Section; BATCH]; MAX_SECTIONS],
    depths: [u8; BATCH],
    frames: [LaneQuantum; 2],
}

/// The sections of eight lanes, value by value.
type Values<S> = [f32x8<S>; LANES];

impl Batch {
    /// Gives a lane the first `depth` sections of a channel, which are at least one.
    #[inline(always)]
    pub fn fill(&mut self, lane: usize, sections: &Sections, (channel, depth): (usize, u8)) {
        (self.depths[lane], self.sections[0][lane]) = (depth, sections[0][channel]);
        if depth > 1 {
            self.copy_deeper(lane, sections, channel);
        }
    }

    #[inline(never)]
    fn copy_deeper(&mut self, lane: usize, sections: &Sections, channel: usize) {
        let stages = self.sections[..self.depths[lane].into()].iter_mut().zip(sections);
        for (stage, section) in stages.skip(1) {
            stage[lane] = section[channel];
        }
    }

    /// Brings those sections up to date, after the run.
    #[inline(always)]
    pub fn update(&self, lane: usize, sections: &mut Sections, channel: usize) {
        sections[0][channel].now = self.sections[0][lane].now;
        if self.depths[lane] > 1 {
            self.update_deeper(lane, sections, channel);
        }
    }

    #[inline(never)]
    fn update_deeper(&self, lane: usize, sections: &mut Sections, channel: usize) {
        let stages = self.sections[..self.depths[lane].into()].iter().zip(sections);
        for (stage, section) in stages.skip(1) {
            section[channel].now = stage[lane].now;
        }
    }

    /// Filters the signals of the first `lanes` lanes. `is_moving` may be false if every section has
    /// landed.
    #[inline(always)]
    pub fn run<S: Simd>(&mut self, simd: S, lanes: usize, is_moving: bool) {
        for lane in lanes..lanes.next_multiple_of(LANES) {
            // A lane that is empty needn't keep the others from the shorter loop.
            (self.depths[lane], self.sections[0][lane]) = (0, Section::default());
        }
        match lanes {
            ..=LANES => self.run_vectors::<S, 1>(simd, is_moving),
            _ => self.run_vectors::<S, 2>(simd, is_moving),
        }
    }

    #[inline(always)]
    fn run_vectors<S: Simd, const N: usize>(&mut self, simd: S, is_moving: bool) {
        let (depths, signals) = (&self.depths[..N * LANES], self.signals.as_chunks_mut().0);
        for (signals, frames) in signals.iter().zip(&mut self.frames[..N]) {
            lanes::interleave(simd, signals, frames);
        }
        let deepest = depths.iter().copied().fold(0, u8::max);
        for (stage, sections) in (0..deepest).zip(&mut self.sections) {
            if stage > 0 {
                for (section, _) in sections.iter_mut().zip(depths).filter(|lane| *lane.1 <= stage)
                {
                    *section = Section::new(Tuning::OPEN);
                }
            }
            let sections = &mut sections.as_chunks_mut::<LANES>().0[..N];
            let mut now = [[f32x8::splat(simd, 0.0); LANES]; N];
            let mut is_lowpass = true;
            for (now, sections) in now.iter_mut().zip(&*sections) {
                *now = lanes::columns(simd, sections.each_ref().map(|section| &section.now));
                is_lowpass &= has_only_lowpass(now);
            }
            // Each arm is a loop of its own, with only the arithmetic that it needs.
            if is_moving {
                let mut rise = now;
                for (rise, sections) in rise.iter_mut().zip(&*sections) {
                    *rise = lanes::columns(simd, sections.each_ref().map(|section| &section.rise));
                    is_lowpass &= has_only_lowpass(rise);
                }
                match is_lowpass {
                    true => filter::<S, N, true>(&mut now, Some(&rise), &mut self.frames),
                    false => filter::<S, N, false>(&mut now, Some(&rise), &mut self.frames),
                }
            } else if is_lowpass {
                filter::<S, N, true>(&mut now, None, &mut self.frames);
            } else {
                filter::<S, N, false>(&mut now, None, &mut self.frames);
            }
            for (sections, [a, b, c, d, e, f, g, h]) in sections.iter_mut().zip(now) {
                keep(sections, 0, [a, b, c, d]);
                if is_moving {
                    keep(sections, 4, [e, f, g, h]);
                }
            }
        }
        for (signals, frames) in signals.iter_mut().zip(&self.frames[..N]) {
            lanes::deinterleave(simd, frames, signals);
        }
    }
}

/// Puts four values of each lane back in its section, from the `first` on.
#[inline(always)]
fn keep<S: Simd>(sections: &mut [Section; LANES], first: usize, values: [f32x8<S>; 4]) {
    for (lane, rows) in gather::taps(values).into_iter().enumerate() {
        let (low, high) = rows.split();
        low.store_slice(&mut sections[lane].now[first..first + 4]);
        high.store_slice(&mut sections[lane + 4].now[first..first + 4]);
    }
}

#[inline(always)]
fn has_only_lowpass<S: Simd>(&[.., of_input, of_band, _]: &Values<S>) -> bool {
    (of_input.simd_eq(0.0) & of_band.simd_eq(0.0)).all_true()
}

/// [`Integrators::tick`], arranged so that each frame waits for only three operations of the last.
#[inline(always)]
fn filter<S: Simd, const N: usize, const IS_LOWPASS: bool>(
    kept: &mut [Values<S>; N],
    rise: Option<&[Values<S>; N]>,
    frames: &mut [LaneQuantum; 2],
) {
    let mut vectors = *kept;
    for frame in 0..QUANTUM {
        for (vector, (now, frames)) in vectors.iter_mut().zip(&mut *frames).enumerate() {
            for at in 2..LANES {
                if let Some(rise) = rise.filter(|_| !(IS_LOWPASS && matches!(at, 5 | 6))) {
                    now[at] += rise[vector][at];
                }
            }
            let [band, low, leak, to_band, to_low, of_input, of_band, of_low] = *now;
            let input = frames[frame].load(band.simd);
            let error = input - low;
            now[0] = (band - leak * band) + to_band * error;
            now[1] = (low + to_band * band) + to_low * error;
            let lowpass = of_low * (low + now[1]);
            frames[frame].store(if IS_LOWPASS {
                lowpass
            } else {
                of_input * input + of_band * (band + now[0]) + lowpass
            });
        }
    }
    for now in &mut vectors {
        (now[0], now[1]) = (math::flush(now[0]), math::flush(now[1]));
    }
    *kept = vectors;
}
