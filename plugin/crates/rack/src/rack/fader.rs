//! A stereo gain that moves without clicks.

use consort_core::params::{Dial, Unit};
use consort_dsp::simd::Simd;
use consort_dsp::{Frames, Smoother, Smoothing, math};
use consort_effects::Stereo;

/// The bottom of a level's range, which stands for silence.
const SILENT_DB: f32 = -72.0;
pub const LEVEL: Dial = Dial::linear("Level", Unit::Db, SILENT_DB, 24.0, 0.0);

pub struct Fader {
    targets: [f32; 2],
    /// A further gain.
    pub trim: f32,
    gains: [Smoother; 2],
    smoothing: Smoothing,
    /// Whether the last quantum was heard. After a silence the gains needn't glide.
    heard: bool,
}

impl Fader {
    pub fn new(sample_rate: f32) -> Self {
        let smoothing = Smoothing::knob(sample_rate);
        Self { targets: [1.0; 2], trim: 1.0, gains: Default::default(), smoothing, heard: false }
    }

    pub fn aim(&mut self, level_db: f32, pan: f32, muted: bool) {
        let gain = if muted || level_db <= SILENT_DB { 0.0 } else { math::db_to_gain(level_db) };
        self.targets = math::pan_gains(pan).map(|side| side * gain);
    }

    /// Notes a quantum of silence.
    pub fn rest(&mut self) {
        self.heard = false;
    }

    pub fn is_resting(&self) -> bool {
        !self.heard
    }

    /// Moves on by a quantum, and returns the left and right gains for that.
    #[inline(always)]
    pub fn advance<S: Simd>(&mut self, simd: S) -> [Frames<S>; 2] {
        let targets = self.targets.map(|target| target * self.trim);
        if !std::mem::replace(&mut self.heard, true) {
            self.gains = targets.map(Smoother::at);
        }
        let mut ramps = [Frames::splat(simd, 0.0); 2];
        for ((ramp, gain), target) in ramps.iter_mut().zip(&mut self.gains).zip(targets) {
            *ramp = Frames::ramp(simd, gain.value(), gain.follow(target, self.smoothing));
        }
        ramps
    }
}

/// Multiplies each pair's left and right by their gains.
#[inline(always)]
pub fn scale<S: Simd>(pairs: &mut [Stereo], [left, right]: [Frames<S>; 2]) {
    for pair in pairs {
        pair[0].store(math::flush(pair[0].load(left.simd()) * left));
        pair[1].store(math::flush(pair[1].load(left.simd()) * right));
    }
}
