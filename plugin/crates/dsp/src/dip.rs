//! Hiding a switch, such as a change of wave, in a short dip of the level.

use fearless_simd::Simd;

use crate::{Frames, QUANTUM, math};

const HALF_DIP_S: f32 = 0.006;

/// Holds a setting that can't change smoothly. When another is wanted, it fades out, switches in
/// the silence, and fades in.
#[derive(Clone, Copy, Debug)]
pub struct Dip<T> {
    setting: T,
    /// At the start and the end of this quantum: 1 at full level, 0 in the silence.
    heights: [f32; 2],
    step: f32,
}

impl<T: Copy + PartialEq> Dip<T> {
    /// At full level with `setting`.
    pub fn new(setting: T, sample_rate: f32) -> Self {
        Self::lasting(setting, HALF_DIP_S, sample_rate)
    }

    /// The same with fades that each take `fade_s`.
    pub fn lasting(setting: T, fade_s: f32, sample_rate: f32) -> Self {
        Self { setting, heights: [1.0; 2], step: QUANTUM as f32 / (fade_s * sample_rate) }
    }

    /// The setting to render with.
    #[inline(always)]
    pub fn setting(&self) -> T {
        self.setting
    }

    /// The gain on each frame of this quantum.
    #[inline(always)]
    pub fn gains<S: Simd>(&self, simd: S) -> Frames<S> {
        math::ease(Frames::ramp(simd, self.heights[0], self.heights[1]))
    }

    /// Whether this quantum is at full level throughout.
    #[inline(always)]
    pub fn is_level(&self) -> bool {
        self.heights == [1.0; 2]
    }

    /// Whether the last quantum ended in the silence.
    pub fn is_silent(&self) -> bool {
        self.heights[1] == 0.0
    }

    /// Switches at once, for when nothing sounds. Returns whether the setting changed.
    #[inline(always)]
    pub fn jump(&mut self, wanted: T) -> bool {
        self.heights = [1.0; 2];
        std::mem::replace(&mut self.setting, wanted) != wanted
    }

    /// Has the next quantum begin a fade in, after a switch that somebody else has hidden.
    pub fn fade_in(&mut self) {
        self.heights = [0.0; 2];
    }

    /// Moves on by one quantum. Returns whether the setting changed before this quantum.
    #[inline(always)]
    pub fn follow(&mut self, wanted: T) -> bool {
        let height = self.heights[1];
        let switches = wanted != self.setting && height == 0.0;
        if switches {
            self.setting = wanted;
        }
        let step = if wanted == self.setting { self.step } else { -self.step };
        self.heights = [height, (height + step).clamp(0.0, 1.0)];
        switches
    }
}
