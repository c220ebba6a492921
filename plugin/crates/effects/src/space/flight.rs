//! The time that a sound takes to reach the listener. As that changes, its pitch does: this is Doppler's
//! effect for a source that can't be played at another speed.

use consort_dsp::resample::FRAME;
use consort_dsp::simd::Simd;
use consort_dsp::{DelayLine, Dip, QUANTUM, Quantum, Smoother, Smoothing, math};

use super::Stage;

/// Steps of automation would be heard as a warble behind anything quicker.
const SMOOTHING_S: f32 = 0.025;
const CHANNELS: usize = 4;

/// Delays up to four channels.
pub struct Flight {
    lines: [DelayLine; CHANNELS],
    is_on: Dip<bool>,
    /// In seconds, or `None` for no delay at all.
    target: Option<f32>,
    time_ms: Smoother,
    smoothing: Smoothing,
    /// In frames: how long the sound of each recent quantum takes. It is a ring.
    times: Box<[f32]>,
    /// How many quanta that has seen.
    quanta: usize,
    lag: i64,
    /// Since the last sound went in, if that may still be on its way.
    quiet_frames: Option<i64>,
}

impl Flight {
    /// The longest flight.
    pub const LONGEST_S: f32 = 1.0;

    /// One that is switched off.
    pub fn new(sample_rate: f32) -> Self {
        let frames = (Self::LONGEST_S * sample_rate) as usize + 1;
        Self {
            lines: std::array::from_fn(|_| DelayLine::for_lags(frames)),
            is_on: Dip::new(false, sample_rate),
            target: None,
            time_ms: Smoother::default(),
            smoothing: Smoothing::new(SMOOTHING_S, sample_rate),
            times: vec![0.0; frames / QUANTUM + 3].into(),
            quanta: 0,
            lag: 0,
            quiet_frames: None,
        }
    }

    /// Sets how long the sound that is made from now on takes.
    pub fn aim(&mut self, seconds: Option<f32>) {
        self.target = seconds.map(|seconds| seconds.min(Self::LONGEST_S));
    }

    /// Forgets its sound and its motion, and takes up its aim at once.
    pub fn clear(&mut self) {
        self.is_on.jump(self.target.is_some());
        self.restart();
    }

    fn restart(&mut self) {
        if std::mem::take(&mut self.quanta) > 0 {
            self.lines.iter_mut().for_each(DelayLine::clear);
        }
        (self.time_ms, self.quiet_frames) = (Smoother::at(1e3 * self.target.unwrap_or(0.0)), None);
    }

    /// Whether it does anything to a sound.
    pub fn is_on(&self) -> bool {
        self.target.is_some() || self.is_on.setting() || !self.is_on.is_level()
    }

    /// Whether it must be run also in a silence: for a sound on its way, or to know the source's speed
    /// when the next one begins.
    pub fn is_busy(&self) -> bool {
        let is_moving = |seconds| self.time_ms.value() != 1e3 * seconds;
        let is_switching = self.is_on.setting() != self.target.is_some() || !self.is_on.is_level();
        self.quiet_frames.is_some() || self.target.is_some_and(is_moving) || is_switching
    }

    /// Delays a quantum in place, and returns whether it holds sound then.
    #[inline(always)]
    pub fn process<S: Simd>(
        &mut self,
        simd: S,
        stage: &Stage,
        channels: &mut [Quantum],
        is_sounding: bool,
    ) -> bool {
        if self.is_on.follow(self.target.is_some()) {
            self.restart();
        }
        let gains = self.is_on.gains(simd);
        if !self.is_on.setting() {
            for channel in channels {
                channel.store(channel.load(simd) * gains);
            }
            return is_sounding;
        }
        let lags = self.advance(stage.sample_rate);
        for (channel, line) in channels.iter_mut().zip(&mut self.lines) {
            // Switched on, it fades in what it takes. Switched off, it fades out what it gives.
            let late = line.pass(math::flush(channel.load(simd) * gains), stage.resampler, lags);
            channel.store(late * gains);
        }
        let quiet = if is_sounding {
            Some(0)
        } else {
            self.quiet_frames.map(|frames| frames + QUANTUM as i64)
        };
        let was_heard = self.quiet_frames.is_some();
        self.quiet_frames = quiet.filter(|&frames| frames <= self.lag / FRAME + QUANTUM as i64);
        was_heard || is_sounding
    }

    /// What is heard now has taken the time that held when it was made. With the present one, a source
    /// would have the pitch of a moving listener.
    fn advance(&mut self, sample_rate: f32) -> [i64; 2] {
        let target_ms = self.target.map_or(self.time_ms.value(), |seconds| 1e3 * seconds);
        let (newest, len) = (self.quanta, self.times.len());
        self.times[newest % len] =
            self.time_ms.follow(target_ms, self.smoothing) * (1e-3 * sample_rate);
        self.quanta += 1;

        let time_at = |back: i64| f64::from(self.times[newest.saturating_sub(back as usize) % len]);
        let (back, between) =
            (self.lag / (QUANTUM as i64 * FRAME), self.lag % (QUANTUM as i64 * FRAME));
        let share = between as f64 / (QUANTUM as i64 * FRAME) as f64;
        let lag =
            ((time_at(back) + (time_at(back + 1) - time_at(back)) * share) * FRAME as f64) as i64;
        let from = if newest == 0 { lag } else { self.lag };
        self.lag = lag.clamp(from - DelayLine::MAX_CATCHING_UP, from + DelayLine::MAX_CATCHING_UP);
        [from, self.lag]
    }
}
