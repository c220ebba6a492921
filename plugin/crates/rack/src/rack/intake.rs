//! The rack's input, on its way from a host's blocks to the layers' quanta.

use consort_core::Sender;
use consort_dsp::{Dip, SimdLevel, math, vectorize};
use consort_effects::Stereo;

use super::fader::scale;
use crate::buffers::Frame;

pub struct Intake {
    /// What has come in during the quantum that is rendered next.
    pub block: Stereo,
    has_come: bool,
    /// Whether any came in the last quantum.
    is_flowing: bool,
    /// Whether it goes over the wire.
    pub is_sent: bool,
    /// Whether any layer reads it, and whether those may.
    pub is_wanted: bool,
    pub is_monitored: bool,
    monitor: Dip<bool>,
    pub tap: Option<Sender<Frame>>,
}

impl Intake {
    pub fn new(sample_rate: f32) -> Self {
        Self {
            block: Stereo::default(),
            has_come: false,
            is_flowing: false,
            is_sent: false,
            is_wanted: false,
            is_monitored: true,
            monitor: Dip::new(true, sample_rate),
            tap: None,
        }
    }

    /// Takes frames for the next quantum, from a place in that on.
    #[inline]
    pub fn gather(&mut self, input: [&[f32]; 2], first: usize) {
        if !(self.is_wanted || self.is_sent || self.tap.is_some()) {
            return;
        }
        self.has_come = true;
        for (gathered, channel) in self.block.iter_mut().zip(input) {
            for (gathered, &sample) in gathered[first..].iter_mut().zip(channel) {
                *gathered = math::tame(sample, f32::MAX);
            }
        }
        if let Some(tap) = &mut self.tap {
            (first..first + input[0].len())
                .for_each(|at| _ = tap.send([self.block[0][at], self.block[1][at]]));
        }
    }

    /// Makes of the quantum what the layers may hear.
    #[inline]
    pub fn complete(&mut self, level: SimdLevel) {
        if !std::mem::replace(&mut self.is_flowing, self.has_come) {
            self.monitor.jump(self.is_monitored);
        }
        self.monitor.follow(self.is_monitored);
        if !self.monitor.setting() {
            self.block = Stereo::default();
        } else if !self.monitor.is_level() {
            vectorize!(level, simd => scale(std::slice::from_mut(&mut self.block), [self.monitor.gains(simd); 2]));
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        if std::mem::take(&mut self.has_come) {
            self.block = Stereo::default();
        }
    }
}
