//! How a clip is to be played, and how a change is to be made.

use std::ops::Range;
use std::time::Duration;

use consort_dsp::resample::Quality;
use consort_effects::space::{OutOfRange, Source};

/// For how long a change goes on, and when it begins. A number of seconds or a `Duration` is one that
/// begins with the next block.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Change {
    pub(super) seconds: f64,
    pub(super) frame: Option<u64>,
}

impl Change {
    /// In a straight line over so many seconds. With none it is a step, which may click.
    pub fn over(seconds: f64) -> Self {
        Self { seconds, frame: None }
    }

    /// The same from a frame of [the rack's clock](super::Tracks::frame).
    pub fn at(self, frame: u64) -> Self {
        Self { frame: Some(frame), ..self }
    }
}

impl From<f64> for Change {
    fn from(seconds: f64) -> Self {
        Self::over(seconds)
    }
}

impl From<Duration> for Change {
    fn from(time: Duration) -> Self {
        Self::over(time.as_secs_f64())
    }
}

/// How a clip is played. By default that is once, from the next block on, as it was recorded.
#[derive(Clone, Debug, PartialEq)]
pub struct Play {
    pub(super) volumes: [f32; 2],
    pub(super) speed: f32,
    /// `None` is for ever.
    pub(super) times: Option<u32>,
    pub(super) looped_s: Option<Range<f64>>,
    pub(super) start_s: f64,
    pub(super) fade_in_s: f64,
    pub(super) frame: Option<u64>,
    pub(super) source: Option<Source>,
    pub(super) quality: Quality,
}

impl Default for Play {
    fn default() -> Self {
        Self {
            volumes: [1.0; 2],
            speed: 1.0,
            times: Some(1),
            looped_s: None,
            start_s: 0.0,
            fade_in_s: 0.0,
            frame: None,
            source: None,
            quality: Quality::Standard,
        }
    }
}

impl Play {
    /// With this gain on both sides, from 0 to 16.
    pub fn volume(self, volume: f32) -> Self {
        self.volumes(volume, volume)
    }

    /// With a gain for each side.
    pub fn volumes(self, left: f32, right: f32) -> Self {
        Self { volumes: [left, right], ..self }
    }

    /// So many times as fast and as high, from 0.001 to 64.
    pub fn speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }

    /// With so many passes through its loop. That is the one that its file marks, or else all of it.
    pub fn times(self, times: u32) -> Self {
        Self { times: Some(times), ..self }
    }

    /// Looping until it is stopped or let go.
    pub fn endless(self) -> Self {
        Self { times: None, ..self }
    }

    /// With these seconds of the clip as its loop.
    pub fn loop_between(self, seconds: Range<f64>) -> Self {
        Self { looped_s: Some(seconds), ..self }
    }

    /// Beginning so many seconds into the clip.
    pub fn skip(self, seconds: f64) -> Self {
        Self { start_s: seconds, ..self }
    }

    /// Fading in over so many seconds.
    pub fn fade_in(self, seconds: f64) -> Self {
        Self { fade_in_s: seconds, ..self }
    }

    /// Beginning on a frame of [the rack's clock](super::Tracks::frame). It holds its track until then.
    pub fn at(self, frame: u64) -> Self {
        Self { frame: Some(frame), ..self }
    }

    /// Heard from a place.
    pub fn from(self, source: Source) -> Self {
        Self { source: Some(source), ..self }
    }

    /// Through the sampler's best interpolator, which costs several times as much.
    pub fn best_quality(self) -> Self {
        Self { quality: Quality::Best, ..self }
    }

    pub(super) fn check(&self) -> Result<(), OutOfRange> {
        let Range { start, end } = self.looped_s.clone().unwrap_or(0.0..1.0);
        self.volumes.into_iter().try_for_each(check_volume)?;
        check_speed(self.speed)?;
        [self.start_s, self.fade_in_s, start, end].into_iter().try_for_each(check_seconds)?;
        self.source.iter().try_for_each(Source::check)?;
        OutOfRange::check([
            (self.times != Some(0), "a clip is played at least once"),
            (start < end, "a loop must end after it starts"),
        ])
    }
}

pub fn check_volume(volume: f32) -> Result<(), OutOfRange> {
    OutOfRange::check([((0.0..=16.0).contains(&volume), "a volume is a gain from 0 to 16")])
}

pub fn check_speed(speed: f32) -> Result<(), OutOfRange> {
    OutOfRange::check([((0.001..=64.0).contains(&speed), "a speed must lie from 0.001 to 64")])
}

pub fn check_seconds(seconds: f64) -> Result<(), OutOfRange> {
    OutOfRange::check([((0.0..=1e9).contains(&seconds), "a time must lie from 0 to 1e9 seconds")])
}
