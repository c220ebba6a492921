//! Wavetables: cycles to morph between, each stored at every half octave of bandwidth.

use std::f64::consts::{PI, TAU};

use fearless_simd::{f32x8, f32x16, i32x16, prelude::*};

use super::{MAX_UNISON, MidSide};

use crate::fft::{Complex, Fft};
use crate::{Frames, QUANTUM, Quantum, gather};

/// The harmonics that each level holds. Half an octave apart, one of them always fills the band up
/// to 20 kHz at 48 kHz, with nothing that folds back below that.
const HARMONICS: [usize; 19] =
    [1023, 724, 512, 362, 256, 181, 128, 90, 64, 45, 32, 22, 16, 11, 8, 6, 4, 3, 2];
/// One more level holds the fundamental alone.
const LEVELS: usize = HARMONICS.len() + 1;
const MAX_LEN: usize = 8192;
/// A read takes four neighbours, so each level ends with a copy of its start.
const GUARD: usize = 4;

const fn harmonics(level: usize) -> usize {
    if level < HARMONICS.len() { HARMONICS[level] } else { 1 }
}

/// A cubic B-spline's images of a harmonic fall with the fourth power of the samples to its cycle.
/// These lengths keep a saw's under −95 dB.
const fn length(level: usize) -> usize {
    (5 * harmonics(level) + 100).next_power_of_two()
}

/// Where each level starts within a cycle's samples, and where the last ends.
const STARTS: [usize; LEVELS + 1] = {
    let (mut starts, mut level) = ([0; LEVELS + 1], 0);
    while level < LEVELS {
        starts[level + 1] = starts[level] + length(level) + GUARD;
        level += 1;
    }
    starts
};

/// Which level of a table is read. A greater one holds fewer harmonics, and the last none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Level(u8);

impl Level {
    /// The fullest with no more than `max_harmonics`.
    #[inline(always)]
    pub fn holding(max_harmonics: f32) -> Self {
        let too_full = HARMONICS.iter().filter(|&&count| count as f32 > max_harmonics).count();
        Self(too_full as u8 + u8::from(max_harmonics < 1.0))
    }
}

/// One cycle as its harmonics, from the fundamental up: the amplitudes of a cosine and a sine.
pub type Spectrum = Vec<Complex>;

/// Cycles to morph between, ready to play at any pitch.
#[derive(Debug)]
pub struct Wavetable {
    samples: Vec<f32>,
    /// For each cycle, see [`Self::steepness`].
    steepness: Vec<f32>,
}

impl Wavetable {
    /// Stands in for the table of oscillators that only play the classic waves.
    pub const NONE: &Self = &Self { samples: Vec::new(), steepness: Vec::new() };

    /// The most harmonics that a cycle keeps.
    pub const MAX_HARMONICS: usize = HARMONICS[0];

    /// The harmonics with which a cycle modulates the phase of a bright wave. Each further one
    /// would cost that wave some of its own, to stay clear of aliasing.
    pub const MODULATING_HARMONICS: usize = 8;

    /// The harmonics of one cycle of any length. Its DC is left out.
    pub fn analyse(fft: &Fft, cycle: &[f32]) -> Spectrum {
        let len = cycle.len();
        let harmonics = 1..=((len - 1) / 2).min(Self::MAX_HARMONICS);
        let bins: Vec<Complex> = if len.is_power_of_two() {
            let mut bins: Vec<_> = cycle.iter().map(|&sample| (f64::from(sample), 0.0)).collect();
            fft.forward(&mut bins);
            bins[harmonics].to_vec()
        } else {
            let turn: Vec<_> =
                (0..len).map(|k| libm::sincos(-TAU * k as f64 / len as f64)).collect();
            let bin = |harmonic: usize| {
                cycle.iter().enumerate().fold((0.0, 0.0), |sum, (at, &sample)| {
                    let (sin, cos) = turn[harmonic * at % len];
                    (sum.0 + cos * f64::from(sample), sum.1 + sin * f64::from(sample))
                })
            };
            harmonics.map(bin).collect()
        };
        bins.iter().map(|bin| (2.0 * bin.0 / len as f64, -2.0 * bin.1 / len as f64)).collect()
    }

    /// A transform for [`analyse`](Self::analyse), for cycles of up to 8,192 samples.
    pub fn fft() -> Fft {
        Fft::new(MAX_LEN)
    }

    /// Builds a table of at least one cycle. This takes a fraction of a millisecond a cycle.
    pub fn new(spectra: &[Spectrum]) -> Self {
        let fft = Self::fft();
        // A read may look at any place up to the greatest length, so the end is padded.
        let mut samples = vec![0.0; spectra.len() * STARTS[LEVELS] + MAX_LEN + GUARD];
        for level in 0..LEVELS {
            let len = length(level);
            let weight = |harmonic: usize| {
                // The spline dulls each harmonic by sinc⁴, which is undone here. Odd harmonics are
                // negated because oscillators start half a turn in.
                let angle = PI * harmonic as f64 / len as f64;
                let boost = angle / libm::sin(angle);
                boost
                    * boost
                    * boost
                    * boost
                    * len as f64
                    * if harmonic % 2 == 1 { -1.0 } else { 1.0 }
            };
            let weights: Vec<f64> = (1..=harmonics(level)).map(weight).collect();
            for (spectrum, cycle) in spectra.iter().zip(samples.chunks_mut(STARTS[LEVELS])) {
                let mut bins = vec![(0.0, 0.0); len];
                for ((bin, (cos, sin)), weight) in bins[1..].iter_mut().zip(spectrum).zip(&weights)
                {
                    *bin = (cos * weight, -sin * weight);
                }
                fft.inverse(&mut bins);
                // The first tap lies one before the phase. The spline's sixth is folded in here.
                for (at, sample) in cycle[STARTS[level]..STARTS[level + 1]].iter_mut().enumerate() {
                    *sample = crate::math::flush((bins[(at + len - 1) % len].0 / 6.0) as f32);
                }
            }
        }
        let steepness = spectra.iter().map(|spectrum| {
            let harmonics = spectrum.iter().take(Self::MODULATING_HARMONICS).zip(1..);
            harmonics.map(|(&(cos, sin), n)| f64::from(n) * libm::hypot(cos, sin)).sum::<f64>()
                as f32
        });
        Self { samples, steepness: steepness.collect() }
    }

    /// How many cycles it has.
    pub fn cycles(&self) -> usize {
        self.steepness.len()
    }

    /// One cycle in 512 points, close enough for a picture.
    pub fn outline(&self, cycle: usize) -> impl Iterator<Item = f32> {
        let level = usize::from(Level::holding(64.0).0);
        let points = &self.samples[cycle * STARTS[LEVELS] + STARTS[level]..][1..=length(level)];
        let (second_half, first_half) = points.split_at(points.len() / 2);
        first_half.iter().chain(second_half).map(|point| 6.0 * point)
    }

    /// At most how many times as steep as a sine a morph's modulating harmonics are.
    #[inline(always)]
    pub fn steepness(&self, morph: Morph) -> f32 {
        let [first, second] =
            morph.cycles.map(|cycle| self.steepness[cycle.min(self.cycles() - 1)]);
        first + (second - first) * morph.shares[1]
    }

    /// Prepares to read a level, or gives `None` if it is silent.
    #[inline(always)]
    pub fn reader(&self, level: Level, morph: Morph) -> Option<Reader<'_>> {
        let level = usize::from(level.0);
        let len = (STARTS.get(level + 1)? - STARTS[level] - GUARD) as i32;
        let window = |cycle: usize| {
            let start = cycle.min(self.cycles() - 1) * STARTS[LEVELS] + STARTS[level];
            self.samples[start..].first_chunk().expect("the end is padded")
        };
        Some(Reader { cycles: morph.cycles.map(window), len, morph })
    }
}

/// A quantum's way through a table: a crossfade between two of its cycles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Morph {
    cycles: [usize; 2],
    /// The second cycle's share, before the first frame and on the last.
    shares: [f32; 2],
}

impl Morph {
    /// One cycle alone.
    pub const fn at(cycle: usize) -> Self {
        Self { cycles: [cycle; 2], shares: [0.0; 2] }
    }

    /// Moves `position`, counted in cycles, as far towards `target` as two cycles allow. So the
    /// sound never jumps: a slow sweep pauses for part of a quantum on each cycle, and a fast one
    /// fades from cycle to cycle past those between.
    #[inline(always)]
    pub fn towards(position: &mut f32, target: f32) -> Self {
        let (from, below) = (*position, *position as usize);
        let on_a_cycle = from == below as f32;
        if on_a_cycle && (target - from).abs() > 1.0 {
            let nearest = (target + 0.5) as usize;
            *position = nearest as f32;
            return Self { cycles: [below, nearest], shares: [0.0, 1.0] };
        } else if on_a_cycle && target == from {
            return Self::at(below);
        }
        let first = below - usize::from(on_a_cycle && target < from);
        *position = target.clamp(first as f32, first as f32 + 1.0);
        Self { cycles: [first, first + 1], shares: [from, *position].map(|at| at - first as f32) }
    }

    /// One of several equal parts of it.
    #[inline(always)]
    pub fn part(self, part: usize, parts: usize) -> Self {
        let [from, to] = self.shares;
        let at = |part: usize| from + (to - from) * (part as f32 / parts as f32);
        Self { shares: [at(part), at(part + 1)], ..self }
    }
}

/// Where a quantum's frames lie in a level: the sample before each, and how far past it.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Places {
    samples: [i32; QUANTUM],
    fractions: Quantum,
}

/// Reads one level of a table through one quantum.
pub struct Reader<'a> {
    cycles: [&'a [f32; MAX_LEN + GUARD]; 2],
    len: i32,
    morph: Morph,
}

impl Reader<'_> {
    /// Finds phases that aren't negative.
    #[inline(always)]
    pub fn locate<S: Simd>(&self, phases: Frames<S>, places: &mut Places) {
        let simd = phases.simd();
        places.fractions.store(phases * self.len as f32);
        for (samples, fractions) in places
            .samples
            .as_chunks_mut::<16>()
            .0
            .iter_mut()
            .zip(places.fractions.as_chunks_mut().0)
        {
            let exact = f32x16::load_array_ref(simd, fractions);
            let whole: i32x16<S> = exact.to_int();
            (whole & (self.len - 1)).store_array(samples);
            (exact - whole.to_float::<f32x16<S>>()).store_array(fractions);
        }
    }

    /// Sums the oscillators at `stack`, each with its mid and its side gain.
    #[inline(always)]
    pub fn read<S: Simd>(
        &self,
        simd: S,
        stack: &[Places],
        gains: &[[f32; MAX_UNISON]; 2],
        out: &mut MidSide,
    ) {
        match self.morph.cycles[0] == self.morph.cycles[1] {
            true => self.sum::<S, false>(simd, stack, gains, out),
            false => self.sum::<S, true>(simd, stack, gains, out),
        }
    }

    /// Eight frames at a time, so that the sums and the morph stay in registers.
    #[inline(always)]
    fn sum<S: Simd, const MORPHS: bool>(
        &self,
        simd: S,
        stack: &[Places],
        gains: &[[f32; MAX_UNISON]; 2],
        out: &mut MidSide,
    ) {
        let [from, to] = self.morph.shares;
        let step = (to - from) / QUANTUM as f32;
        let frames = f32x8::load_array(simd, [1.0, 1.0, 1.0, 1.0, 5.0, 5.0, 5.0, 5.0]);
        for first in (0..QUANTUM / 8).map(|eight| 8 * eight) {
            let mut shares = [frames; 4];
            for (frame, share) in (first..).zip(&mut shares) {
                *share = (frames + frame as f32) * step + from;
            }
            let mut sums = [f32x8::splat(simd, 0.0); 2];
            for (voice, places) in (0..MAX_UNISON).zip(stack) {
                let mut rows = shares;
                for (frame, row) in rows.iter_mut().enumerate() {
                    // The constant mask spares the bounds checks.
                    let at = [first + frame, first + frame + 4]
                        .map(|frame| places.samples[frame] as usize % MAX_LEN);
                    *row = gather::rows(simd, self.cycles[0], at);
                    if MORPHS {
                        *row += (gather::rows(simd, self.cycles[1], at) - *row) * shares[frame];
                    }
                }
                // Six times the cubic B-spline.
                let ([a, b, c, d], x) = (
                    gather::taps(rows),
                    f32x8::from_slice(simd, &places.fractions[first..first + 8]),
                );
                let (rise, bend) = (c - b, (a - b) + (c - b));
                let thrice = (bend - rise * x) * x + (c - a);
                let sample = ((d - a) * (x * x) + thrice * 3.0) * x + (bend + b * 6.0);
                sums = [sums[0] + sample * gains[0][voice], sums[1] + sample * gains[1][voice]];
            }
            sums[0].store_slice(&mut out[0][first..first + 8]);
            sums[1].store_slice(&mut out[1][first..first + 8]);
        }
    }
}
