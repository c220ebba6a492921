//! Hiding a switch, such as a change of wave, in a short dip of the level.

use crate::{QUANTUM, math};

const HALF_DIP_S: f32 = 0.006;

/// Holds a setting that can't change smoothly. When another is wanted, it fades out, switches in
/// the silence, and fades in.
#[derive(Clone, Copy, Debug)]
pub struct Dip<T> {
    setting: T,
    /// 1 at full level, 0 in the silence.
    height: f32,
    step: f32,
}

impl<T: Copy + PartialEq> Dip<T> {
    /// At full level with `setting`.
    pub fn new(setting: T, sample_rate: f32) -> Self {
        Self { setting, height: 1.0, step: QUANTUM as f32 / (HALF_DIP_S * sample_rate) }
    }

    /// The setting to render with.
    #[inline(always)]
    pub fn setting(&self) -> T {
        self.setting
    }

    /// The gain at the end of the last quantum.
    #[inline(always)]
    pub fn gain(&self) -> f32 {
        math::ease(self.height)
    }

    /// Switches at once, for when nothing sounds. Returns whether the setting changed.
    #[inline(always)]
    pub fn jump(&mut self, wanted: T) -> bool {
        self.height = 1.0;
        std::mem::replace(&mut self.setting, wanted) != wanted
    }

    /// Moves on by one quantum. Returns whether the setting changed before this quantum.
    #[inline(always)]
    pub fn follow(&mut self, wanted: T) -> bool {
        let switches = wanted != self.setting && self.height == 0.0;
        if switches {
            self.setting = wanted;
        }
        let step = if wanted == self.setting { self.step } else { -self.step };
        self.height = (self.height + step).clamp(0.0, 1.0);
        switches
    }
}
