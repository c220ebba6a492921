//! Low-frequency oscillators for eight voices, which take one step a quantum.

use fearless_simd::{f32x8, prelude::*};

use crate::lanes::{LANES, Lanes};
use crate::{Random, Real, SimdLevel, math, vectorize};

/// The course of an LFO through one cycle, between −1 and 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LfoShape {
    /// Rises first.
    Sine,
    /// Rises first.
    Triangle,
    /// Falls.
    Saw,
    /// Rises.
    Ramp,
    /// High first.
    Square,
    /// A new random level each cycle.
    Random,
    /// Wanders smoothly from one random level to the next.
    Drift,
}

impl LfoShape {
    /// Its level after so many turns, for a picture.
    pub fn level(self, turns: f32) -> f32 {
        let mut lfos = Lfos::default();
        lfos.place_all(turns.into(), 0);
        vectorize!(SimdLevel::best(), simd => lfos.values(self, f32x8::splat(simd, 0.0))[0])
    }
}

/// One LFO for each of eight voices.
#[derive(Clone, Debug, Default)]
pub struct Lfos {
    phase_turns: Lanes,
    /// Random levels are a hash of this count, so they too follow from the position alone.
    cycle: [u64; LANES],
}

impl Lfos {
    /// Puts one lane `turns` after the start of a cycle that has the number `seed`.
    #[inline(always)]
    pub fn place(&mut self, lane: usize, turns: f64, seed: u64) {
        let whole = libm::floor(turns);
        self.phase_turns[lane] = (turns - whole) as f32;
        self.cycle[lane] = seed.wrapping_add_signed(whole as i64);
    }

    /// The turns and the seed that would [`place`](Self::place) a lane where this one is.
    pub fn place_of(&self, lane: usize) -> (f64, u64) {
        (self.phase_turns[lane].into(), self.cycle[lane])
    }

    /// As [`place`](Self::place), for every lane.
    #[inline(always)]
    pub fn place_all(&mut self, turns: f64, seed: u64) {
        self.place(0, turns, seed);
        (self.phase_turns, self.cycle) =
            (Lanes::splat(self.phase_turns[0]), [self.cycle[0]; LANES]);
    }

    /// Moves on by `turns`, which are not negative.
    #[inline(always)]
    pub fn advance<S: Simd>(&mut self, turns: f32x8<S>) {
        let phase = self.phase_turns.load(turns.simd) + turns;
        let whole = math::floor(phase);
        self.phase_turns.store(phase - whole);
        if whole.simd_gt(0.0).any_true() {
            for (cycle, whole) in self.cycle.iter_mut().zip(whole.to_array()) {
                *cycle = cycle.wrapping_add(whole as u64);
            }
        }
    }

    /// The values `offset_turns`, from 0 to 1, ahead of the present phases.
    #[inline(always)]
    pub fn values<S: Simd>(&self, shape: LfoShape, offset_turns: f32x8<S>) -> f32x8<S> {
        let ahead = self.phase_turns.load(offset_turns.simd) + offset_turns;
        let phase = math::wrap(ahead);
        match shape {
            LfoShape::Sine => math::sin_turns(phase),
            LfoShape::Triangle => (math::wrap(phase + 0.25) - 0.5).abs() * -4.0 + 1.0,
            LfoShape::Saw => phase * -2.0 + 1.0,
            LfoShape::Ramp => phase * 2.0 - 1.0,
            LfoShape::Square => {
                phase.if_below(phase.filled(0.5), phase.filled(1.0), phase.filled(-1.0))
            }
            LfoShape::Random => self.random_levels(ahead),
            LfoShape::Drift => {
                let (from, to) = (self.random_levels(ahead), self.random_levels(ahead + 1.0));
                from + (to - from) * math::ease(phase)
            }
        }
    }

    #[inline(always)]
    fn random_levels<S: Simd>(&self, turns: f32x8<S>) -> f32x8<S> {
        let mut levels = turns.to_array();
        for (level, cycle) in levels.iter_mut().zip(self.cycle) {
            *level = Random::new(cycle.wrapping_add(u64::from(*level as u8))).bipolar();
        }
        f32x8::load_array(turns.simd, levels)
    }
}
