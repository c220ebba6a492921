//! A low-frequency oscillator that takes one step a quantum.

use crate::{Random, math};

/// The course of an [`Lfo`] through one cycle, between −1 and 1.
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
}

/// One voice's low-frequency oscillator.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lfo {
    phase_turns: f64,
    held: f32,
    random: Random,
}

impl Lfo {
    /// At the start of a cycle.
    pub fn new(seed: u64) -> Self {
        let mut random = Random::new(seed);
        Self { phase_turns: 0.0, held: random.bipolar(), random }
    }

    /// Moves on by `turns`, and returns the new value.
    #[inline(always)]
    pub fn advance(&mut self, turns: f32, shape: LfoShape) -> f32 {
        self.phase_turns += f64::from(turns);
        if self.phase_turns >= 1.0 {
            self.phase_turns -= f64::from(self.phase_turns as u32);
            self.held = self.random.bipolar();
        }
        let phase = self.phase_turns as f32;
        match shape {
            LfoShape::Sine => math::sin_turns(phase),
            LfoShape::Triangle => 1.0 - 4.0 * (math::wrap(phase + 0.25) - 0.5).abs(),
            LfoShape::Saw => 1.0 - 2.0 * phase,
            LfoShape::Ramp => 2.0 * phase - 1.0,
            LfoShape::Square => 1.0_f32.copysign(0.5 - phase),
            LfoShape::Random => self.held,
        }
    }
}
