//! `consort render --variations`: takes of one sound that differ a little, and are equally loud.

use std::path::{Path, PathBuf};

use anyhow::Result;
use consort_rack::Patch;
use consort_rack::core::dsp::{Random, math};
use ebur128::{EbuR128, Mode};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;

use crate::Usage;
use crate::render::Job;
use crate::wav::Draft;

const USUAL_MUTATION: f32 = 0.25;
/// No take is made louder than the output stage would let it be.
const CEILING_DB: f64 = -0.11;
/// Loudness is measured in blocks of this length, which an effect may not fill.
const BLOCK_S: f32 = 0.4;
/// So many takes replace older ones all together or not at all. Each holds two of as few as 256 handles.
const BATCH: usize = 100;

/// `hit.wav` becomes `hit_01.wav` and so on.
pub fn paths(output: &Path, count: u16) -> Result<Vec<PathBuf>, Usage> {
    let is_a_file = !output.is_dir()
        && !output.to_string_lossy().ends_with(std::path::is_separator)
        && output != "-";
    let stem = output.file_stem().filter(|_| is_a_file).ok_or_else(|| {
        Usage(format!(
            "the takes are named after a file, such as {}",
            output.join("hit.wav").display()
        ))
    })?;
    let path = |take: u16| {
        let mut name = stem.to_owned();
        name.push(format!("_{take:0digits$}.", digits = count.ilog10().max(1) as usize + 1));
        name.push(output.extension().unwrap_or("wav".as_ref()));
        output.with_file_name(name)
    };
    Ok((1..=count).map(path).collect())
}

/// Each take is rendered twice: so memory doesn't grow with them, and none is written unless all can be
/// played.
pub fn write(
    job: &Job<'_>,
    (patch, mutation): (&Patch, Option<f32>),
    paths: &[PathBuf],
) -> Result<()> {
    let mut random = Random::new(patch.seed().into());
    let seeds: Vec<_> = paths.iter().map(|_| random.bits() as u32).collect();
    let take = |seed: u32| {
        let mut take = patch.clone();
        take.set_seed(seed);
        take.mutate(mutation.unwrap_or(USUAL_MUTATION), seed);
        take
    };
    let style = ProgressStyle::with_template("rendering {wide_bar} {percent}%, {eta} left")?;
    let bar = ProgressBar::new(2 * paths.len() as u64)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    let levels = seeds.par_iter().map(|&seed| measure(job, &take(seed)).inspect(|_| bar.inc(1)));
    let levels = levels.collect::<Result<Vec<_>>>()?;

    let heard = || levels.iter().flatten();
    let mean_lufs = heard().map(|level| level.lufs).sum::<f64>() / heard().count() as f64;
    let target_lufs =
        heard().map(|level| level.lufs + CEILING_DB - level.peak_db).fold(mean_lufs, f64::min);
    if let quiet @ 1.. = levels.len() - heard().count() {
        log::warn!("{quiet} of the takes are under −70 LUFS, and keep their levels");
    }
    let draft = |number: usize| {
        let (path, seed, level) = (&paths[number], seeds[number], &levels[number]);
        // The meter uses the platform's math. Rounded, its last bits don't reach the samples.
        let gain_db = level
            .as_ref()
            .map_or(0.0, |level| (100.0 * (target_lufs - level.lufs)).round() / 100.0);
        let gain = math::db_to_gain(gain_db as f32);
        job.write(&take(seed), path, |channels, sink| {
            let scaled: Vec<Vec<_>> = channels
                .iter()
                .map(|channel| channel.iter().map(|sample| sample * gain).collect())
                .collect();
            Ok(sink.write(&scaled.iter().map(Vec::as_slice).collect::<Vec<_>>())?)
        })
        .inspect(|_| bar.inc(1))
    };
    for first in (0..paths.len()).step_by(BATCH) {
        let drafts = (first..paths.len().min(first + BATCH)).into_par_iter().map(draft);
        drafts.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(Draft::commit)?;
    }
    Ok(())
}

struct Level {
    /// By ITU-R BS.1770.
    lufs: f64,
    peak_db: f64,
}

/// `None` if it is too quiet to have a loudness.
fn measure(job: &Job<'_>, patch: &Patch) -> Result<Option<Level>> {
    let (rate, channels) = (job.args.rate, job.args.layout().channels());
    let mut meter = EbuR128::new(channels as u32, rate, Mode::I | Mode::SAMPLE_PEAK)?;
    // Its own map leaves out the sides of 7.1.
    (6..channels as u32)
        .try_for_each(|side| meter.set_channel(side, ebur128::Channel::LeftSurround))?;
    job.play(patch, |channels| Ok(meter.add_frames_planar_f32(channels)?))?;
    meter.add_frames_f32(&vec![0.0; channels * (BLOCK_S * rate as f32) as usize])?;
    let peak =
        (0..channels as u32).flat_map(|channel| meter.sample_peak(channel)).fold(0.0, f64::max);
    let lufs = meter.loudness_global()?;
    Ok(lufs.is_finite().then_some(Level { lufs, peak_db: 20.0 * peak.log10() }))
}
