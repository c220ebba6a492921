//! Controls that glide to their new values.

use std::ops::Deref;

use consort_dsp::{Smoother, Smoothing};

use super::{Knobs, Param, Values};

/// A struct of controls whose continuous ones follow their targets along their own curves, one
/// step a quantum. While nothing moves it costs one comparison.
pub struct Smoothed<K> {
    knobs: K,
    params: Vec<Param>,
    values: Vec<f32>,
    targets: Vec<f32>,
    moving: Vec<Move>,
    smoothing: Smoothing,
}

struct Move {
    index: usize,
    position: Smoother,
    target_position: f32,
}

impl<K: Knobs> Smoothed<K> {
    /// At rest on the defaults.
    pub fn new(sample_rate: f32) -> Self {
        let params = K::params();
        let values: Vec<f32> = params.iter().map(|param| param.default).collect();
        Self {
            knobs: K::read(&mut Values::new(&values)),
            targets: values.clone(),
            moving: Vec::with_capacity(params.len()),
            smoothing: Smoothing::knob(sample_rate),
            params,
            values,
        }
    }

    /// Sets off towards new values. Stepped controls take theirs at once.
    pub fn aim(&mut self, targets: &[f32]) {
        for (index, (&target, param)) in targets.iter().zip(&self.params).enumerate() {
            if std::mem::replace(&mut self.targets[index], target) == target {
                continue;
            }
            if !param.is_continuous() {
                self.values[index] = target;
            } else if let Some(moving) = self.moving.iter_mut().find(|m| m.index == index) {
                moving.target_position = param.position(target);
            } else {
                let position = Smoother::at(param.position(self.values[index]));
                self.moving.push(Move { index, position, target_position: param.position(target) });
            }
        }
        self.read();
    }

    /// Moves on by one quantum, and returns whether anything moved.
    #[inline]
    pub fn advance(&mut self) -> bool {
        if self.moving.is_empty() {
            return false;
        }
        self.moving.retain_mut(|Move { index, position, target_position }| {
            let now = position.follow(*target_position, self.smoothing);
            self.values[*index] = if position.is_settled() {
                self.targets[*index]
            } else {
                self.params[*index].curve_at(now) as f32
            };
            !position.is_settled()
        });
        self.read();
        true
    }

    /// Arrives at once, for when nothing sounds. Returns whether anything moved.
    pub fn settle(&mut self) -> bool {
        let moves = !self.moving.is_empty();
        if moves {
            self.moving.clear();
            self.values.copy_from_slice(&self.targets);
            self.read();
        }
        moves
    }

    /// The present values, in real units.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    fn read(&mut self) {
        self.knobs = K::read(&mut Values::new(&self.values));
    }
}

impl<K> Deref for Smoothed<K> {
    type Target = K;

    fn deref(&self) -> &K {
        &self.knobs
    }
}
