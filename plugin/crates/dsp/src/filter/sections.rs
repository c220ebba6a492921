//! Second-order sections for voices whose filters differ. Any eight run side by side, whatever
//! their kinds, so lanes stay full and a voice without a filter takes none.

use fearless_simd::{f32x8, prelude::*};

use super::Integrators;
use crate::lanes::{self, LANES, LaneQuantum, Lanes};
use crate::{QUANTUM, Quantum, math};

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

/// Up to [`LANES`] signals, each with its own sections.
pub struct Batch {
    /// What [`run`](Self::run) filters in place.
    pub signals: [Quantum; LANES],
    /// By stage and lane.
    sections: [[Section; LANES]; MAX_SECTIONS],
    depths: [usize; LANES],
    frames: LaneQuantum,
}

impl Default for Batch {
    fn default() -> Self {
        Self {
            signals: Default::default(),
            sections: Default::default(),
            depths: [0; LANES],
            frames: [Lanes::default(); QUANTUM],
        }
    }
}

impl Batch {
    /// Gives a lane its next section.
    #[inline(always)]
    pub fn push(&mut self, lane: usize, section: &Section) {
        self.sections[self.depths[lane]][lane] = *section;
        self.depths[lane] += 1;
    }

    /// Brings a section that has been pushed up to date, after the run.
    #[inline(always)]
    pub fn update(&self, lane: usize, stage: usize, section: &mut Section) {
        section.now = self.sections[stage][lane].now;
    }

    /// Filters the signals. `is_moving` may be false if every section has landed.
    #[inline(always)]
    pub fn run<S: Simd>(&mut self, simd: S, is_moving: bool) {
        let depths = std::mem::take(&mut self.depths);
        lanes::interleave(simd, &self.signals, &mut self.frames);
        for (stage, sections) in
            self.sections[..depths.into_iter().fold(0, usize::max)].iter_mut().enumerate()
        {
            let [mut now, mut rise] = [[f32x8::splat(simd, 0.0); LANES]; 2];
            for (lane, section) in sections.iter_mut().enumerate() {
                if depths[lane] <= stage {
                    *section = Section::new(Tuning::OPEN);
                }
                now[lane] = f32x8::load_array_ref(simd, &section.now);
                rise[lane] = f32x8::load_array_ref(simd, &section.rise);
            }
            let now = match is_moving {
                true => {
                    filter(lanes::transpose(now), Some(lanes::transpose(rise)), &mut self.frames)
                }
                false => filter(lanes::transpose(now), None, &mut self.frames),
            };
            for (section, now) in sections.iter_mut().zip(lanes::transpose(now)) {
                now.store_array(&mut section.now);
            }
        }
        lanes::deinterleave(simd, &self.frames, &mut self.signals);
    }
}

/// [`Integrators::tick`], arranged so that each frame waits for only three operations of the last.
#[inline(always)]
fn filter<S: Simd>(
    mut now: [f32x8<S>; LANES],
    rise: Option<[f32x8<S>; LANES]>,
    frames: &mut LaneQuantum,
) -> [f32x8<S>; LANES] {
    for frame in frames {
        if let Some(rise) = rise {
            for at in 2..LANES {
                now[at] += rise[at];
            }
        }
        let [band, low, leak, to_band, to_low, of_input, of_band, of_low] = now;
        let input = frame.load(band.simd);
        let error = input - low;
        now[0] = (band - leak * band) + to_band * error;
        now[1] = (low + to_band * band) + to_low * error;
        frame.store(of_input * input + of_band * (band + now[0]) + of_low * (low + now[1]));
    }
    (now[0], now[1]) = (math::flush(now[0]), math::flush(now[1]));
    now
}
