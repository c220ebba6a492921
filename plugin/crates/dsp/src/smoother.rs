//! Following a control without zipper noise, one step a quantum.

use fearless_simd::{f32x8, prelude::*};

use crate::lanes::Lanes;
use crate::{QUANTUM, Real, math};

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

    /// With this time constant for each of the three poles.
    pub fn new(time_constant_s: f32, sample_rate: f32) -> Self {
        let quanta = time_constant_s * sample_rate / QUANTUM as f32;
        Self(1.0 - math::exp2(-std::f32::consts::LOG2_E / quanta))
    }

    /// The poles' distances from a target that has just moved, one quantum on.
    #[inline(always)]
    fn step<T: Real>(self, behind: [T; 3], moved: T) -> [T; 3] {
        const ARRIVED: f32 = 1e-5;
        let Self(rate) = self;
        let first = (behind[0] - moved) * (1.0 - rate);
        let second = (behind[1] - moved) * (1.0 - rate) + first * rate;
        let third = (behind[2] - moved) * (1.0 - rate) + second * rate;
        let left = first.magnitude() + second.magnitude() + third.magnitude();
        let (near, none) = (moved.filled(ARRIVED), moved.filled(0.0));
        [
            left.if_below(near, none, first),
            left.if_below(near, none, second),
            left.if_below(near, none, third),
        ]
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
    pub fn follow(&mut self, target: f32, smoothing: Smoothing) -> f32 {
        if target == self.target && self.is_settled() {
            return target;
        }
        *self = Self { target, behind: smoothing.step(self.behind, target - self.target) };
        self.value()
    }
}

/// A [`Smoother`] in each lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Smoothers {
    targets: Lanes,
    behind: [Lanes; 3],
}

impl Smoothers {
    /// At rest on `values`.
    #[inline(always)]
    pub fn at(values: Lanes) -> Self {
        Self { targets: values, behind: Default::default() }
    }

    /// Moves one quantum towards `targets`. Returns the new values, and whether all have arrived.
    #[inline(always)]
    pub fn follow<S: Simd>(&mut self, targets: f32x8<S>, smoothing: Smoothing) -> (Lanes, bool) {
        let (simd, [a, b, c]) = (targets.simd, &self.behind);
        let moved = targets - self.targets.load(simd);
        let [a, b, c] = smoothing.step([a.load(simd), b.load(simd), c.load(simd)], moved);
        *self = Self {
            targets: Lanes::of(targets),
            behind: [Lanes::of(a), Lanes::of(b), Lanes::of(c)],
        };
        (Lanes::of(targets + c), (a.abs() + b.abs() + c.abs()).simd_eq(0.0).all_true())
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
