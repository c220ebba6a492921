//! `consort render`: a song to a WAV file.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use clap::value_parser;
use consort_rack::core::{Inline, Pace};
use consort_rack::space::Layout;
use consort_rack::{Bounce, Options, Patch, Performer, Rack, Score};
use indicatif::{ProgressBar, ProgressStyle};

use crate::input::Listening;
use crate::{SoundArgs, Usage, files, variations, wav};

/// A render that is over sooner shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

/// Renders a song to a WAV file.
#[derive(clap::Parser, Clone, Debug)]
pub struct Args {
    /// What is played.
    #[command(flatten)]
    pub sound: SoundArgs,
    /// The file to write. An older one is replaced only by a render that succeeds.
    #[arg(short, long, value_name = "OUT.wav")]
    pub output: PathBuf,
    /// The sample rate, from 8000 to 192000.
    #[arg(long, value_name = "HZ", default_value_t = 48_000, value_parser = crate::sound::rates())]
    pub rate: u32,
    /// 1 mixes both sides. 4, 6 and 8 are quad, 5.1 and 7.1, in which layers can be placed.
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u16).range(1..=8))]
    pub channels: u16,
    /// Bits a sample. 16 and 24 are dithered, and 32 is float.
    #[arg(long, value_name = "BITS", default_value = "32")]
    bits: wav::Depth,
    /// Writes so many takes, each with a seed of its own and all equally loud, as OUT_01.wav and so on.
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=9999))]
    variations: Option<u16>,
    /// How many frames are asked for at a time. It never changes the samples.
    #[arg(long, value_name = "FRAMES", default_value_t = 512, value_parser = value_parser!(u32).range(1..=1 << 20))]
    pub block: u32,
}

impl Args {
    /// The speakers that the channels stand for.
    pub fn layout(&self) -> Layout {
        self.format().layout()
    }

    fn format(&self) -> wav::Format {
        wav::Format { sample_rate: self.rate, channels: self.channels, depth: self.bits }
    }
}

/// Makes what a render is played through.
pub type Stage = fn(&Patch, &Args) -> Result<Box<dyn Performer>>;

/// The [`Stage`] of `consort render`.
pub fn through_the_rack(patch: &Patch, args: &Args) -> Result<Box<dyn Performer>> {
    let options = Options::new(args.rate as f32, Pace::Offline)
        .with_simd(args.sound.simd)
        .with_layout(args.layout());
    Ok(Box::new(Rack::new(patch, options, Inline::default())))
}

/// Runs the command.
pub fn run(args: &Args, stage: Stage) -> Result<()> {
    let mut sound = args.sound.clone();
    let mutation = args.variations.and_then(|_| sound.patch.take_mutation());
    let patch = sound.patch()?;
    let song = sound.song(&patch)?;
    let paths = args.variations.map(|count| variations::paths(&args.output, count)).transpose()?;
    for path in paths.as_deref().unwrap_or(std::slice::from_ref(&args.output)) {
        check_output(path, &patch, args.sound.inputs())?;
    }
    let bounce = Bounce {
        score: Score::new(&song, args.rate),
        sample_rate: args.rate,
        block_frames: args.block as usize,
        frames: args.sound.frames(args.rate),
    };
    let format = args.format();
    let (shortest, longest) = bounce.length_bounds();
    format.check_length(longest)?;

    let job = Job { args, stage, bounce, format };
    if let Some(paths) = paths {
        variations::write(&job, (&patch, mutation), &paths)?;
    } else {
        let (mut progress, mut is_silent) = (Progress::new(shortest, args.rate), true);
        job.write(&patch, &args.output, |channels, sink| {
            progress.advance(channels[0].len());
            is_silent =
                is_silent && channels.iter().copied().flatten().all(|sample| *sample == 0.0);
            Ok(sink.write(channels)?)
        })?
        .commit()?;
        if is_silent {
            let has_nothing = song.events.is_empty() && args.sound.input.is_none();
            let hint = if has_nothing {
                "; `--note`, a song or an `--input` gives it something to play"
            } else {
                ""
            };
            log::warn!("{} is silent{hint}", args.output.display());
        }
    }
    files::warn_of_lost_notes(&patch);
    Ok(())
}

/// All that a render needs but its patch.
pub(crate) struct Job<'a> {
    pub args: &'a Args,
    stage: Stage,
    bounce: Bounce,
    format: wav::Format,
}

impl Job<'_> {
    /// Hands `take` the sound in pieces.
    pub fn play(&self, patch: &Patch, mut take: impl FnMut(&[&[f32]]) -> Result<()>) -> Result<()> {
        let mut performer = (self.stage)(patch, self.args)?;
        if let Some(path) = &self.args.sound.input {
            performer = Box::new(Listening::new(performer, path, self.args.rate)?);
        }
        self.bounce
            .clone()
            .run(&mut *performer, |channels| Ok(take(channels)?))
            .map_err(|error| anyhow!(error))
    }

    /// Has `pass` put each piece into a file.
    pub fn write<'a>(
        &self,
        patch: &Patch,
        path: &'a Path,
        mut pass: impl FnMut(&[&[f32]], &mut wav::Sink<'_>) -> Result<()>,
    ) -> Result<wav::Draft<'a>> {
        wav::write(path, (self.format, patch.seed()), |sink| {
            self.play(patch, |channels| pass(channels, sink))
        })
    }
}

pub(crate) fn check_output<'a>(
    path: &Path,
    patch: &Patch,
    inputs: impl Iterator<Item = &'a Path>,
) -> Result<(), Usage> {
    const NOT_WAV: [&str; 10] =
        ["flac", "mp3", "ogg", "opus", "m4a", "aac", "aif", "aiff", "mid", "toml"];
    let (output, name) = (path.canonicalize().ok(), path.display());
    let extension = path.extension().unwrap_or_default();
    let is_an_input = || {
        let mut inputs = inputs.map(Path::to_owned).chain(files::paths(patch));
        inputs.any(|input| input.canonicalize().ok() == output)
    };
    if output.is_some() && is_an_input() {
        Err(Usage(format!("{name} is an input of this render; choose another output")))
    } else if path.as_os_str() == "-"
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
