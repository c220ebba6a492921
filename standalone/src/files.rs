//! The files that a patch's samplers play: waiting for them, and saying what they hold.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use consort_instruments::sampler::{KNOBS, Sound, SoundFile};
use consort_rack::core::Readiness;
use consort_rack::formats::bank::{Format, Origin, ProblemKind};
use consort_rack::{LAYERS, Patch};
use indicatif::{ProgressBar, ProgressStyle};

/// A load that is over sooner shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(400);
/// `consort check` lists the rest.
const MISSING_NAMED: usize = 5;

fn files(patch: &Patch) -> impl Iterator<Item = &SoundFile> {
    patch.in_use().map(|(_, file)| file)
}

fn wait_for(patch: &Patch) -> Result<Vec<Arc<Sound>>> {
    let style = ProgressStyle::with_template("loading {wide_bar} {percent}%");
    let bar = ProgressBar::new(1000).with_style(style.expect("the template is well formed"));
    while !patch.load_files(PATIENCE) {
        if let Some(Readiness::Loading(share)) =
            (0..LAYERS).map(|layer| patch.readiness(layer)).find(Readiness::is_loading)
        {
            bar.set_position((1000.0 * share) as u64);
        }
    }
    bar.finish_and_clear();
    for layer in 0..LAYERS {
        if let Readiness::Failed(why) = patch.readiness(layer) {
            bail!(why);
        }
    }
    Ok(files(patch).filter_map(SoundFile::sound).collect())
}

/// Loads them, and refuses to go on without all their samples unless that is allowed.
pub fn load(patch: &Patch, allow_missing: bool) -> Result<()> {
    for sound in wait_for(patch)? {
        let problems = &sound.bank.problems;
        let (missing, remarks): (Vec<_>, Vec<_>) =
            problems.iter().partition(|problem| problem.kind != ProblemKind::Remark);
        missing.iter().take(MISSING_NAMED).for_each(|problem| log::warn!("{problem}"));
        match &*remarks {
            [] => {}
            [only] => log::warn!("{only}"),
            [first, rest @ ..] => log::warn!("{first}; `consort check` lists {} more", rest.len()),
        }
        ensure!(
            missing.is_empty() || allow_missing,
            "{}; `--allow-missing` plays the rest",
            lack(problems.missing())
        );
    }
    Ok(())
}

fn lack(count: usize) -> String {
    format!("{count} of the instrument's files can't be used")
}

/// Every file that their sound comes from.
pub fn paths(patch: &Patch) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for sound in files(patch).filter_map(SoundFile::sound) {
        paths.extend(sound.bank.recordings.iter().filter_map(
            |recording| match &recording.origin {
                Origin::File(source) => Some(source.path.clone()),
                _ => None,
            },
        ));
    }
    paths.extend(crate::scripts::paths(patch));
    paths.dedup();
    paths
}

/// Says so if the disk hasn't kept up, or the voices have run out.
pub fn warn_of_lost_notes(patch: &Patch) {
    if let count @ 1.. = files(patch).map(SoundFile::refused_notes).sum::<u64>() {
        log::warn!("{count} notes were refused because all the sampler's voices were in use");
    }
    if let count @ 1.. = files(patch).map(SoundFile::starved_voices).sum::<u64>() {
        log::warn!(
            "{count} voices faded because the disk didn't keep up; a larger `--memory` helps"
        );
    }
}

/// Lists what they hold and all their problems. It fails if a render would.
pub fn describe(patch: &Patch, out: &mut impl Write) -> Result<()> {
    for sound in wait_for(patch)? {
        let bank = &sound.bank;
        match bank.format {
            Format::Audio => describe_recording(&sound, out)?,
            format => {
                let name = if format == Format::Kit {
                    "kit"
                } else if format == Format::Sfz {
                    "SFZ instrument"
                } else {
                    "SoundFont"
                };
                writeln!(
                    out,
                    "{name}\nregions: {}\nsamples: {}",
                    bank.regions.len(),
                    sound.samples.len()
                )?;
            }
        }
        let streaming = sound.samples.iter().filter(|sample| sample.streams()).count();
        writeln!(
            out,
            "in memory: {:.1} MiB\nsamples that stream: {streaming}",
            sound.bytes() as f64 / f64::from(1 << 20)
        )?;
        for program in bank.programs.iter().filter(|_| bank.format == Format::SoundFont) {
            writeln!(out, "bank {} program {}: {}", program.bank, program.number, program.name)?;
        }
        for region in bank.regions.iter().filter(|_| bank.format == Format::Kit) {
            writeln!(
                out,
                "key {}: {}",
                region.keys.start(),
                bank.recordings[region.recording as usize].name.escape_debug()
            )?;
        }
        for (key, label) in &bank.switches {
            writeln!(out, "key switch {key}: {label}")?;
        }
        for (knob, (control, label)) in (1..).zip(bank.labelled()) {
            let knob = if knob <= KNOBS { format!(", knob{knob}") } else { String::new() };
            writeln!(out, "CC {}{knob}: {label}", control.number)?;
        }
        bank.problems.iter().try_for_each(|problem| writeln!(out, "{problem}"))?;
        if bank.problems.unlisted() > 0 {
            writeln!(out, "and {} more", bank.problems.unlisted())?;
        }
        ensure!(bank.problems.missing() == 0, lack(bank.problems.missing()));
    }
    Ok(())
}

fn describe_recording(sound: &Sound, out: &mut impl Write) -> std::io::Result<()> {
    let info = &sound.samples[0].info;
    writeln!(
        out,
        "audio file: {}\nrate: {} Hz\nchannels: {}",
        info.format, info.rate, info.channels
    )?;
    writeln!(
        out,
        "length: {:.3} s, {} frames",
        info.frames as f64 / f64::from(info.rate),
        info.frames
    )?;
    info.root_key.iter().try_for_each(|key| writeln!(out, "root key: {key:.2}"))?;
    info.looped.iter().try_for_each(|looped| {
        writeln!(out, "loop: frames {} to {}", looped.frames.start, looped.frames.end - 1)
    })
}
