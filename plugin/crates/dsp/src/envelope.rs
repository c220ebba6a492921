//! An ADSR envelope whose stages take exactly their time at any sample rate.

use crate::math;

/// Octaves of level that a decay or release falls through before it lands: 60 dB.
const FALL_OCTAVES: f32 = 10.0;
/// A slightly bowed attack, like a charging capacitor's.
const RISE_OCTAVES: f32 = 1.5;
/// Long enough not to click on a low note, short enough to pass for a cut.
const FADE_S: f32 = 0.008;

/// The settings of an [`Envelope`], in frames.
#[derive(Clone, Copy, Debug)]
pub struct EnvelopeShape {
    attack_frames: f32,
    decay_frames: f32,
    sustain: f32,
    release_frames: f32,
    fade_frames: f32,
}

impl EnvelopeShape {
    /// From attack, decay and release in seconds, and a sustain level from 0 to 1.
    #[inline(always)]
    pub fn new(times_s: [f32; 3], sustain: f32, sample_rate: f32) -> Self {
        let frames = |seconds: f32| (seconds * sample_rate).max(1.0);
        Self {
            attack_frames: frames(times_s[0]),
            decay_frames: frames(times_s[1]),
            sustain,
            release_frames: frames(times_s[2]),
            fade_frames: frames(FADE_S),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Stage {
    #[default]
    Idle,
    Attack,
    Decay,
    Sustain,
    Release,
    Fade,
}

/// One voice's envelope. Each stage leaves from the present level, so none begins with a jump.
#[derive(Clone, Copy, Debug, Default)]
pub struct Envelope {
    stage: Stage,
    /// From 0 to 1 through the stage. A long stage at a high rate takes steps too fine for `f32`.
    progress: f64,
    from: f32,
    level: f32,
}

impl Envelope {
    /// The present level, from 0 to 1.
    #[inline(always)]
    pub fn level(&self) -> f32 {
        self.level
    }

    /// Whether it has ended, or never began.
    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.stage == Stage::Idle
    }

    /// Whether it has decayed to a sustain of zero.
    #[inline(always)]
    pub fn has_died_away(&self) -> bool {
        self.stage == Stage::Sustain && self.level == 0.0
    }

    /// Begins the attack.
    pub fn strike(&mut self) {
        self.enter(Stage::Attack);
    }

    /// Begins the release.
    pub fn release(&mut self) {
        self.end_by(Stage::Release);
    }

    /// Ends within milliseconds, without a click.
    pub fn fade(&mut self) {
        self.end_by(Stage::Fade);
    }

    fn end_by(&mut self, stage: Stage) {
        self.enter(if self.level == 0.0 { Stage::Idle } else { stage });
    }

    #[inline(always)]
    fn enter(&mut self, stage: Stage) {
        *self = Self { stage, progress: 0.0, from: self.level, level: self.level };
    }

    #[inline(always)]
    fn stage_frames(&self, shape: &EnvelopeShape) -> Option<f64> {
        Some(f64::from(match self.stage {
            Stage::Idle | Stage::Sustain => return None,
            Stage::Attack => shape.attack_frames,
            Stage::Decay => shape.decay_frames,
            Stage::Release => shape.release_frames,
            Stage::Fade => shape.fade_frames,
        }))
    }

    /// How many of the next `frames` lie in the present stage: at least one.
    #[inline(always)]
    pub fn frames_in_stage(&self, frames: usize, shape: &EnvelopeShape) -> usize {
        match self.stage_frames(shape) {
            Some(length) => frames.min(((1.0 - self.progress) * length) as usize + 1),
            None => frames,
        }
    }

    /// Moves on by `frames`, and returns the new level.
    #[inline(always)]
    pub fn advance(&mut self, frames: usize, shape: &EnvelopeShape) -> f32 {
        let mut frames = frames as f64;
        while let Some(length) = self.stage_frames(shape) {
            let (to, next) = match self.stage {
                Stage::Attack => (1.0, Stage::Decay),
                Stage::Decay => (shape.sustain, Stage::Sustain),
                _ => (0.0, Stage::Idle),
            };
            self.progress += frames / length;
            if self.progress < 1.0 {
                self.level = to + (self.from - to) * self.remaining();
                return self.level;
            }
            frames = (self.progress - 1.0) * length;
            self.level = to;
            self.enter(next);
        }
        if self.stage == Stage::Sustain {
            self.level = shape.sustain;
        }
        self.level
    }

    /// The share of the stage's way that is still to go.
    #[inline(always)]
    fn remaining(&self) -> f32 {
        let progress = self.progress as f32;
        match self.stage {
            Stage::Fade => math::ease(1.0 - progress),
            Stage::Attack => exponential(progress, RISE_OCTAVES),
            _ => exponential(progress, FALL_OCTAVES),
        }
    }

    /// Writes the level of each of the next frames, in straight lines between stages' ends.
    #[inline]
    pub fn render(&mut self, mut levels: &mut [f32], shape: &EnvelopeShape) {
        while !levels.is_empty() {
            let (line, rest) = levels.split_at_mut(self.frames_in_stage(levels.len(), shape));
            let from = self.level;
            let step = (self.advance(line.len(), shape) - from) / line.len() as f32;
            for (frame, level) in line.iter_mut().enumerate() {
                *level = from + step * (frame + 1) as f32;
            }
            levels = rest;
        }
    }
}

/// Falls exponentially from 1, lowered and stretched so as to land on 0.
#[inline(always)]
fn exponential(progress: f32, octaves: f32) -> f32 {
    let floor = math::exp2(-octaves);
    (math::exp2(-octaves * progress) - floor) * (1.0 / (1.0 - floor))
}
