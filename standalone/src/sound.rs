//! The flags that `render` and `play` share: what is played, and for how long.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::builder::RangedU64ValueParser;
use consort_rack::core::SAMPLE_RATES;
use consort_rack::core::dsp::SimdLevel;
use consort_rack::core::params::Unit;
use consort_rack::formats::midi::{Song, frame_at};
use consort_rack::formats::read_file;
use consort_rack::{Patch, demo_song};

use crate::note::{self, Note};
use crate::{PatchArgs, input};

pub const NOBODY_LISTENS: &str =
    "no processor here takes an audio input; `--set a.processor=input` plays it";

/// What is played, and with which sound.
#[derive(clap::Args, Clone, Debug)]
pub struct SoundArgs {
    /// A MIDI file. With no song, a one-shot is struck once, and any other sound plays a built-in phrase
    /// unless it has a duration or an input.
    #[arg(value_name = "SONG.mid")]
    pub song: Option<PathBuf>,
    /// Plays one note in place of a song: a key such as 60 or C4, and then perhaps its velocity and for how
    /// long it is held, as in C4,100,2s.
    #[arg(long, value_name = "KEY[,VELOCITY[,TIME]]", conflicts_with = "song")]
    note: Option<Note>,
    /// The sound.
    #[command(flatten)]
    pub patch: PatchArgs,
    /// Audio for the layers that play an input.
    #[arg(long, value_name = "IN.wav")]
    pub input: Option<PathBuf>,
    /// Exactly this long, such as 5s or 250ms. Otherwise the song and its tail of at most 30 s.
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    pub duration: Option<f64>,
    /// scalar, sse, avx2, avx512 or neon. All give the same samples; the default is the fastest.
    #[arg(long, value_name = "LEVEL", default_value_t = SimdLevel::best())]
    pub simd: SimdLevel,
}

pub fn rates() -> RangedU64ValueParser<u32> {
    RangedU64ValueParser::new()
        .range(u64::from(*SAMPLE_RATES.start())..=u64::from(*SAMPLE_RATES.end()))
}

pub fn seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = Unit::Seconds.parse(text).filter(|seconds| (0.0..1e9).contains(seconds));
    seconds.ok_or("expected a time such as 5s, 250ms or 2min")
}

impl SoundArgs {
    /// The patch to play, with its files loaded.
    pub fn patch(&self) -> Result<Patch> {
        let patch = self.patch.loaded()?;
        if let Some(file) = self.input.as_ref().filter(|_| !patch.listens()) {
            bail!("can't use {}: {NOBODY_LISTENS}", file.display());
        }
        Ok(patch)
    }

    /// The song or the note that was named. Failing that, a one-shot is struck once, and anything else plays
    /// the demo phrase if nothing says how long to play. It lasts as long as the input, if that is longer.
    pub fn song(&self, patch: &Patch) -> Result<Song> {
        let (song, input_s) =
            (self.named_song(patch)?, self.input.as_deref().map_or(Ok(0.0), input::length_s)?);
        Ok(Song { length_s: song.length_s.max(input_s), ..song })
    }

    fn named_song(&self, patch: &Patch) -> Result<Song> {
        let Some(path) = &self.song else {
            let usual = note::plays_one_shots(patch).then(Note::default);
            return Ok(match self.note.or(usual) {
                Some(note) => note.song(patch),
                None if self.duration.is_some() || self.input.is_some() => Song::default(),
                None => demo_song(),
            });
        };
        let song =
            Song::parse(&read(path)?).with_context(|| format!("can't play {}", path.display()))?;
        song.remarks.iter().for_each(|remark| log::warn!("{}: {remark}", path.display()));
        Ok(song)
    }

    /// The files that are read.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        [&self.song, &self.input]
            .into_iter()
            .filter_map(Option::as_deref)
            .chain(self.patch.inputs())
    }

    /// The duration in frames.
    pub fn frames(&self, sample_rate: u32) -> Option<u64> {
        self.duration.map(|seconds| frame_at(seconds, sample_rate))
    }
}

/// A file's bytes.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_file(path).with_context(|| format!("can't read {}", path.display()))
}
