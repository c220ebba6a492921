//! Sounds that tracks can play: loaded, streamed, baked or made by the game.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use consort_core::{Inline, Pace, Readiness};
use consort_effects::space::OutOfRange;
use consort_formats::audio::{self, MAX_RATE, Source};
use consort_formats::midi::Song;
use consort_instruments::recording::{Sample, Tape};

use super::play::check_seconds;
use super::{Play, frames};
use crate::{Bounce, LAYERS, Options, Patch, Rack, Score};

/// In stereo floats that is 1 GiB.
const MAX_BAKED_FRAMES: u64 = 1 << 27;

/// Why there is no clip.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ClipError {
    /// A file can't be decoded.
    #[error("can't load {}: {why}", path.display())]
    File {
        /// Which one.
        path: PathBuf,
        /// What is wrong with it.
        why: audio::Error,
    },
    /// A patch can't be rendered, for this reason.
    #[error("can't bake the patch: {0}")]
    Bake(String),
    /// A value makes no sense.
    #[error(transparent)]
    OutOfRange(#[from] OutOfRange),
}

/// A mono or stereo sound at any sample rate. Clones share it, and any number of tracks can play it at once.
#[derive(Clone)]
pub struct Clip(Arc<Sample>);

impl Clip {
    /// Decodes all of a WAV, AIFF, FLAC, Ogg Vorbis or MP3 file, if that takes at most 1 GiB.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ClipError> {
        Self::load_source(&Source::file(path.as_ref()))
    }

    /// Decodes the first half second of such a file. Each track reads the rest as it plays.
    pub fn stream(path: impl AsRef<Path>) -> Result<Self, ClipError> {
        Self::stream_source(&Source::file(path.as_ref()))
    }

    /// As [`load`](Self::load), also for headerless PCM or a part of an archive.
    pub fn load_source(source: &Source) -> Result<Self, ClipError> {
        Self::read(source, Sample::load)
    }

    /// As [`stream`](Self::stream), also for those.
    pub fn stream_source(source: &Source) -> Result<Self, ClipError> {
        Self::read(source, Sample::stream)
    }

    fn read(
        source: &Source,
        how: fn(&Source) -> Result<Sample, audio::Error>,
    ) -> Result<Self, ClipError> {
        // A game may change its folder while a clip streams.
        let whole = std::path::absolute(&source.path).map_err(audio::Error::from);
        let sample = whole.and_then(|path| how(&Source { path, ..source.clone() }));
        sample
            .map(Arc::new)
            .map(Self)
            .map_err(|why| ClipError::File { path: source.path.clone(), why })
    }

    /// Copies one channel, or a left and a right of the same length. Full scale is 1.
    pub fn from_samples(sample_rate: u32, channels: &[&[f32]]) -> Result<Self, ClipError> {
        let sides = match *channels {
            [mono] => [mono; 2],
            [left, right] if left.len() == right.len() => [left, right],
            _ => return Err(OutOfRange("a clip has one channel, or two of the same length").into()),
        };
        OutOfRange::check([
            (
                (1..=MAX_RATE).contains(&sample_rate),
                "a clip's sample rate must lie from 1 to 3,072,000 Hz",
            ),
            (sides[0].len() as u64 <= audio::MAX_FRAMES, "a clip has at most 2³⁰ frames"),
        ])?;
        Ok(Self(Arc::new(Sample::of_channels(sample_rate, sides))))
    }

    /// Renders a song on a patch, with its tail, just as `consort render` does. [`one_note`](crate::one_note)
    /// is the song for an effect. It is mono if its sides are the same.
    pub fn bake(patch: &Patch, song: &Song, sample_rate: u32) -> Result<Self, ClipError> {
        Self::bounce(patch, song, sample_rate, None)
    }

    /// The same for exactly so many seconds, as for a loop or for wind.
    pub fn bake_for(
        patch: &Patch,
        song: &Song,
        sample_rate: u32,
        seconds: f64,
    ) -> Result<Self, ClipError> {
        check_seconds(seconds)?;
        Self::bounce(patch, song, sample_rate, Some(frames(seconds, sample_rate.into())))
    }

    fn bounce(
        patch: &Patch,
        song: &Song,
        sample_rate: u32,
        frames: Option<u64>,
    ) -> Result<Self, ClipError> {
        let bounce = Bounce {
            score: Score::new(song, sample_rate),
            sample_rate,
            block_frames: 1024,
            frames,
        };
        OutOfRange::check([
            (
                consort_core::SAMPLE_RATES.contains(&sample_rate),
                "a patch is baked at 8,000 to 192,000 Hz",
            ),
            (
                bounce.length_bounds().1 <= MAX_BAKED_FRAMES,
                "it could take more than the limit of 1 GiB of memory",
            ),
        ])?;
        let mut rack =
            Rack::new(patch, Options::new(sample_rate as f32, Pace::Offline), Inline::default());
        let [left, right] =
            bounce.collect(&mut rack).map_err(|why| ClipError::Bake(why.to_string()))?;
        for layer in 0..LAYERS {
            if let Readiness::Incomplete(missing) = patch.readiness(layer) {
                return Err(ClipError::Bake(format!("{missing} of its samples are missing")));
            }
        }
        Self::from_samples(sample_rate, &[&left, &right])
    }

    /// Its frames a second.
    pub fn sample_rate(&self) -> u32 {
        self.0.info.rate
    }

    /// Its length in those.
    pub fn frames(&self) -> u64 {
        self.0.info.frames
    }

    /// Its length in seconds.
    pub fn seconds(&self) -> f64 {
        self.frames() as f64 / f64::from(self.sample_rate())
    }

    /// A copy of its left and right, unless it streams.
    pub fn samples(&self) -> Option<[Vec<f32>; 2]> {
        Some([self.0.channel(0)?, self.0.channel(1)?])
    }

    pub(super) fn tape(&self, play: &Play) -> Tape {
        let frame = |seconds| frames(seconds, self.sample_rate().into());
        let marked = self.0.info.looped.as_ref().map(|marked| marked.frames.clone());
        let looped = play.looped_s.as_ref().map(|seconds| frame(seconds.start)..frame(seconds.end));
        let (looped, repeats) =
            (looped.or(marked).unwrap_or(0..self.frames()), play.times.map(|times| times - 1));
        let mut tape = Tape::new(Arc::clone(&self.0), looped, repeats, play.quality);
        tape.seek(frame(play.start_s));
        tape
    }
}

impl fmt::Debug for Clip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Clip").field(&self.0.info).finish()
    }
}
