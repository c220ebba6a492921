//! A value that ramps between two frames of the rack's clock.

use consort_dsp::Frames;
use consort_dsp::simd::Simd;

#[derive(Clone, Copy, Debug, Default)]
pub struct Line {
    /// It has this value from this frame on.
    pub to: f32,
    pub end: u64,
    /// What each frame adds until then.
    slope: f64,
}

impl Line {
    pub fn level(value: f32) -> Self {
        Self { to: value, end: 0, slope: 0.0 }
    }

    /// Sets off from where it is on a frame, and arrives so many later.
    pub fn ramp(&mut self, to: f32, start: u64, frames: u64) {
        let slope = f64::from(to - self.at(start)) / frames.max(1) as f64;
        *self = Self { to, end: start.saturating_add(frames), slope };
    }

    #[inline(always)]
    pub fn at(&self, frame: u64) -> f32 {
        (f64::from(self.to) - self.slope * self.end.saturating_sub(frame) as f64) as f32
    }

    /// Its values from a frame on, which hold until its end.
    #[inline(always)]
    pub fn from<S: Simd>(&self, simd: S, frame: u64) -> Frames<S> {
        let slope = if frame < self.end { self.slope as f32 } else { 0.0 };
        Frames::indices(simd) * slope + self.at(frame)
    }
}
