//! What the files of a patch's samplers hold.

use std::io::Write;

use anyhow::{Result, ensure};
use consort_instruments::sampler::{KNOBS, Sound};
use consort_rack::Patch;
use consort_rack::formats::bank::Format;

use crate::files::{lack, wait_for};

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
