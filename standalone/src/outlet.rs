//! The flags of the commands that play on a device, or else write a file.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use consort_rack::{Bounce, Patch, Performer, Score};

use crate::input::Listening;
use crate::live::DeviceArgs;
use crate::sound::seconds;
use crate::{Usage, render, wav};

#[derive(clap::Args, Clone, Debug)]
pub struct OutletArgs {
    /// Writes a WAV file in place of playing on a device: at 48,000 Hz in stereo, unless told otherwise.
    #[arg(short, long, value_name = "OUT.wav", requires = "duration", conflicts_with_all = ["device", "microphone", "midi", "block"])]
    pub output: Option<PathBuf>,
    /// That file's bits a sample. 16 and 24 are dithered, and 32 is float.
    #[arg(long, value_name = "BITS", default_value = "32", requires = "output")]
    bits: wav::Depth,
    /// Exactly this long, such as 5s. On a device it otherwise goes on until it is stopped.
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    duration: Option<f64>,
    /// An audio file in place of a microphone.
    #[arg(long, value_name = "IN.wav", conflicts_with = "microphone")]
    pub input: Option<PathBuf>,
    #[command(flatten)]
    pub devices: DeviceArgs,
}

/// A file that has been found fit to be written.
pub struct File<'a> {
    args: &'a OutletArgs,
    path: &'a Path,
    pub format: wav::Format,
    pub frames: u64,
    seed: u32,
}

impl OutletArgs {
    pub fn frames(&self, sample_rate: u32) -> Option<u64> {
        self.duration.map(|seconds| (seconds * f64::from(sample_rate)).round() as u64)
    }

    /// `None` if a device is to be played. `inputs` are further files that are read.
    pub fn file<'a>(
        &'a self,
        patch: &Patch,
        inputs: impl Iterator<Item = &'a Path>,
    ) -> Result<Option<File<'a>>> {
        let Some(path) = &self.output else { return Ok(None) };
        let (sample_rate, channels) =
            (self.devices.rate.unwrap_or(48_000), self.devices.channels.unwrap_or(2));
        let (format, frames) = (
            wav::Format { sample_rate, channels, depth: self.bits },
            self.frames(sample_rate).unwrap_or(0),
        );
        if channels > 8 {
            bail!(Usage("a file has at most 8 channels".into()));
        }
        render::check_output(path, patch, inputs.chain(self.input.as_deref()))?;
        format.check_length(frames)?;
        Ok(Some(File { args: self, path, format, frames, seed: patch.seed() }))
    }
}

impl File<'_> {
    /// Has a performer fill it, so many frames at a time.
    pub fn write(&self, mut performer: Box<dyn Performer + '_>, block_frames: usize) -> Result<()> {
        let sample_rate = self.format.sample_rate;
        if let Some(input) = &self.args.input {
            performer = Box::new(Listening::new(performer, input, sample_rate)?);
        }
        let bounce = Bounce {
            score: Score::default(),
            sample_rate,
            block_frames,
            frames: Some(self.frames),
        };
        wav::write(self.path, (self.format, self.seed), |sink| {
            bounce
                .run(&mut *performer, |channels| Ok(sink.write(channels)?))
                .map_err(|why| anyhow!(why))
        })
        .with_context(|| format!("can't write {}", self.path.display()))
    }
}
