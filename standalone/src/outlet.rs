//! The flags of the commands that play on a device, or else write a file.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use consort_rack::core::{Pace, WorkerThread};
use consort_rack::formats::midi::frame_at;
use consort_rack::{Bounce, Cue, Failed, Options, Patch, Performer, Rack, Score};

use crate::input::Listening;
use crate::live::DeviceArgs;
use crate::sound::seconds;
use crate::{Usage, render, wav};

#[derive(clap::Args, Clone, Debug)]
pub struct OutletArgs {
    /// Writes a WAV file in place of playing on a device, for `--duration`: at 48,000 Hz in stereo, unless told otherwise.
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
        self.duration.map(|seconds| frame_at(seconds, sample_rate))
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
    /// A rack to fill it with.
    pub fn rack(&self, patch: &Patch) -> Rack {
        let options = Options::new(self.format.sample_rate as f32, Pace::Offline);
        Rack::new(patch, options.with_layout(self.format.layout()), WorkerThread::default())
    }

    /// Has a rack fill it, so many frames at a time. `prepare` is called with the next frame before
    /// each block, and after the last.
    pub fn write(
        &self,
        rack: Rack,
        block_frames: usize,
        mut prepare: impl FnMut(u64) -> Result<()>,
    ) -> Result<()> {
        prepare(0)?;
        let sample_rate = self.format.sample_rate;
        let mut performer: Box<dyn Performer + '_> = Box::new(Prepared(rack, prepare));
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
        })?
        .commit()
    }
}

/// A rack, and what is done between its blocks.
struct Prepared<F>(Rack, F);

impl<F: FnMut(u64) -> Result<()>> Performer for Prepared<F> {
    fn latency(&self) -> usize {
        Rack::LATENCY
    }

    fn channels(&self) -> usize {
        self.0.channels()
    }

    fn perform_with(
        &mut self,
        input: Option<[&[f32]; 2]>,
        out: &mut [&mut [f32]],
        cues: &mut dyn Iterator<Item = (usize, Cue)>,
    ) -> Result<(), Failed> {
        self.0.perform_with(input, out, cues)?;
        Ok((self.1)(self.0.frame())?)
    }
}
