//! `consort render`: a song to a WAV file.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use clap::value_parser;
use consort_rack::core::{Inline, Pace};
use consort_rack::{Bounce, Options, Patch, Performer, Rack, Score};
use indicatif::{ProgressBar, ProgressStyle};

use crate::input::{self, Listening};
use crate::{SoundArgs, Usage, files, wav};

/// A render that is over sooner shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

/// Renders a song to a WAV file of 32-bit floats.
#[derive(clap::Parser, Clone, Debug)]
pub struct Args {
    /// What is played.
    #[command(flatten)]
    pub sound: SoundArgs,
    /// The file to write. An older one is replaced only by a render that succeeds.
    #[arg(short, long, value_name = "OUT.wav")]
    pub output: PathBuf,
    /// The sample rate, from 8000 to 192000.
    #[arg(long, value_name = "HZ", default_value_t = 48_000, value_parser = value_parser!(u32).range(8000..=192_000))]
    pub rate: u32,
    /// 1 mixes both sides. Channels past 2 are silent.
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u16).range(1..=8))]
    pub channels: u16,
    /// How many frames are asked for at a time. It never changes the samples.
    #[arg(long, value_name = "FRAMES", default_value_t = 512, value_parser = value_parser!(u32).range(1..=1 << 20))]
    pub block: u32,
}

/// Makes what a render is played through.
pub type Stage = fn(&Patch, &Args) -> Result<Box<dyn Performer>>;

/// The [`Stage`] of `consort render`.
pub fn through_the_rack(patch: &Patch, args: &Args) -> Result<Box<dyn Performer>> {
    let options = Options::new(args.rate as f32, Pace::Offline).with_simd(args.sound.simd);
    Ok(Box::new(Rack::new(patch, options, Inline::default())))
}

/// Runs the command.
pub fn run(args: &Args, stage: Stage) -> Result<()> {
    let (patch, mut song) = (args.sound.patch()?, args.sound.song()?);
    if let Some(path) = &args.sound.input {
        song.length_s = song.length_s.max(input::length_s(path)?);
    }
    check_output(args, &patch)?;
    let bounce = Bounce {
        score: Score::new(&song, args.rate),
        sample_rate: args.rate,
        block_frames: args.block as usize,
        frames: args.sound.frames(args.rate),
    };
    let format = wav::Format { sample_rate: args.rate, channels: args.channels };
    let (shortest, longest) = bounce.length_bounds();
    if longest > format.max_frames() {
        let [wanted, most] =
            [longest, format.max_frames()].map(|frames| frames / u64::from(args.rate));
        bail!(
            "the render could last {wanted} s, and a WAV file in this format holds {most} s; shorten it with --duration"
        );
    }

    let mut performer = stage(&patch, args)?;
    if let Some(path) = &args.sound.input {
        performer = Box::new(Listening::new(performer, path, args.rate)?);
    }
    let mut progress = Progress::new(shortest, args.rate);
    wav::write(&args.output, format, |sink| {
        let rendered = bounce.run(&mut *performer, |channels| {
            progress.advance(channels[0].len());
            Ok(sink.write(channels)?)
        });
        rendered.map_err(|error| anyhow!(error))
    })
    .with_context(|| format!("can't write {}", args.output.display()))
}

fn check_output(args: &Args, patch: &Patch) -> Result<(), Usage> {
    const NOT_WAV: [&str; 10] =
        ["flac", "mp3", "ogg", "opus", "m4a", "aac", "aif", "aiff", "mid", "toml"];
    let (output, name) = (args.output.canonicalize().ok(), args.output.display());
    let extension = args.output.extension().unwrap_or_default();
    let samples = files::paths(patch);
    let mut inputs = args.sound.inputs().chain(samples.iter().map(PathBuf::as_path));
    if output.is_some() && inputs.any(|input| input.canonicalize().ok() == output) {
        Err(Usage(format!("{name} is an input of this render; choose another output")))
    } else if args.output.as_os_str() == "-"
        || NOT_WAV.iter().any(|other| extension.eq_ignore_ascii_case(other))
    {
        Err(Usage(format!("the output is a WAV file, which {name} isn't the name of")))
    } else {
        Ok(())
    }
}

/// A bar on a terminal. Elsewhere, such as in a log, a line for each tenth of a long render.
struct Progress {
    bar: ProgressBar,
    started: Instant,
    frames: u64,
    total: u64,
    sample_rate: u64,
    tenths_told: u64,
}

impl Progress {
    fn new(total: u64, sample_rate: u32) -> Self {
        let style = ProgressStyle::with_template("rendering {wide_bar} {percent}%, {eta} left");
        let bar = ProgressBar::new(total).with_style(style.expect("the template is well formed"));
        Self {
            bar,
            started: Instant::now(),
            frames: 0,
            total,
            sample_rate: sample_rate.into(),
            tenths_told: 0,
        }
    }

    fn advance(&mut self, frames: usize) {
        let second_before = self.frames / self.sample_rate;
        self.frames += frames as u64;
        if self.frames / self.sample_rate == second_before || self.started.elapsed() < PATIENCE {
            return;
        }
        self.bar.set_position(self.frames.min(self.total));
        let tenths = (10 * self.frames / self.total.max(1)).min(10);
        if self.bar.is_hidden()
            && self.started.elapsed() > 4 * PATIENCE
            && tenths > self.tenths_told
        {
            self.tenths_told = tenths;
            eprintln!("rendering: {}%", 10 * tenths);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
