//! Following a control without zipper noise, one step a quantum.

use crate::{QUANTUM, math};

/// How fast a [`Smoother`] follows.
#[derive(Clone, Copy, Debug)]
pub struct Smoothing(f32);

impl Smoothing {
    /// For knobs: a jump is half followed in 16 ms, and leaves no click.
    pub fn knob(sample_rate: f32) -> Self {
        Self::new(0.006, sample_rate)
    }

    /// For what a player's hands do: quick, yet slow enough to hide MIDI's 7-bit steps.
    pub fn gesture(sample_rate: f32) -> Self {
        Self::new(0.0016, sample_rate)
    }

    fn new(time_constant_s: f32, sample_rate: f32) -> Self {
        let quanta = time_constant_s * sample_rate / QUANTUM as f32;
        Self(1.0 - math::exp2(-std::f32::consts::LOG2_E / quanta))
    }
}

/// Three one-pole filters in series. Unlike one alone it sets off gently, with no corner to be heard
/// as a tick. It arrives exactly, and then costs one comparison.
#[derive(Clone, Copy, Debug, Default)]
pub struct Smoother {
    target: f32,
    /// Each pole's distance from the target. Distances shrink to nothing where values would stall.
    behind: [f32; 3],
}

impl Smoother {
    /// At rest on `value`.
    #[inline(always)]
    pub fn at(value: f32) -> Self {
        Self { target: value, behind: [0.0; 3] }
    }

    /// The present value.
    #[inline(always)]
    pub fn value(&self) -> f32 {
        self.target + self.behind[2]
    }

    /// Whether it has arrived.
    #[inline(always)]
    pub fn is_settled(&self) -> bool {
        self.behind == [0.0; 3]
    }

    /// Moves one quantum towards `target`, and returns the new value.
    #[inline(always)]
    pub fn follow(&mut self, target: f32, Smoothing(rate): Smoothing) -> f32 {
        const ARRIVED: f32 = 1e-5;
        if target == self.target && self.is_settled() {
            return target;
        }
        let moved = target - self.target;
        let first = (self.behind[0] - moved) * (1.0 - rate);
        let second = (self.behind[1] - moved) * (1.0 - rate) + first * rate;
        let third = (self.behind[2] - moved) * (1.0 - rate) + second * rate;
        let arrived = first.abs() + second.abs() + third.abs() < ARRIVED;
        *self = Self { target, behind: if arrived { [0.0; 3] } else { [first, second, third] } };
        self.value()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jump_is_followed_without_overshoot_and_arrives_exactly() {
        for rate in [8_000.0, 48_000.0, 192_000.0] {
            let (mut smoother, mut last) = (Smoother::at(0.0), 0.0);
            for _ in 0..(0.12 * rate) as usize / QUANTUM {
                let value = smoother.follow(0.7, Smoothing::knob(rate));
                assert!((last..=0.7).contains(&value));
                last = value;
            }
            assert!(smoother.is_settled() && last == 0.7, "{rate} Hz");
        }
    }
}
