//! `consort check`: what a file holds, and what in it can't be played.

mod samples;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use consort_rack::core::notes::{Channel, Message};
use consort_rack::core::{FileLink, Storage};
use consort_rack::formats::has_extension;
use consort_rack::formats::midi::{self, Song};
use consort_rack::formats::scala::{KeyMap, Scale, text_of};
use consort_rack::formats::wavetable::Cycles;
use consort_rack::{Loaded, Patch};

use crate::{ReadingArgs, patch, scripts, sound};

/// Runs the command. It fails if `render` would refuse the file.
pub fn run(path: &Path, reading: &ReadingArgs) -> Result<()> {
    let out = &mut io::stdout();
    let catalog = consort_script::catalog();
    let sampled = catalog
        .attachments()
        .iter()
        .filter(|key| !matches!(key.declared.storage, Storage::Embedded(_)));
    if path.is_dir()
        || reading.is_raw()
        || sampled.into_iter().any(|key| has_extension(path, key.declared.extensions))
    {
        return describe_instrument(path, reading, out);
    }
    let bytes = sound::read(path)?;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let cant_use = || format!("can't use {}", path.display());
    if midi::is_midi(&bytes) || ["mid", "midi", "kar", "rmi", "smf"].contains(&&*extension) {
        let song = Song::parse(&bytes).with_context(cant_use)?;
        Ok(describe_song(&song, out)?)
    } else if extension == "scl" {
        let scale = text_of(&bytes).and_then(|text| Scale::parse(&text)).with_context(cant_use)?;
        let cents: Vec<_> = scale.cents.iter().map(|cents| format!("{cents:.3}")).collect();
        Ok(writeln!(out, "scale {:?}\ncents: {}", scale.description, cents.join(", "))?)
    } else if extension == "kbm" {
        let map = text_of(&bytes).and_then(|text| KeyMap::parse(&text)).with_context(cant_use)?;
        let silent =
            listed((0..128).filter(|&key| map.pitch(&Scale::default(), key.into()).is_none()));
        Ok(writeln!(
            out,
            "keyboard map\nsilent keys: {}",
            if silent.is_empty() { "none" } else { &silent }
        )?)
    } else if ["lua", "rs", "ts", "dsp"].contains(&&*extension) {
        bail!(
            "{} is source code; `consort run` plays a Lua scene, and a script is checked as its built .wasm file",
            path.display()
        )
    } else if extension == "toml" || !bytes.contains(&0) {
        describe_patch(&patch::presets().load_file(path)?, out).with_context(cant_use)
    } else {
        describe_instrument(path, reading, out)
    }
}

fn describe_instrument(path: &Path, reading: &ReadingArgs, out: &mut impl Write) -> Result<()> {
    let mut patch = Patch::new(consort_script::catalog());
    reading.load(&mut patch, path)?;
    samples::describe(&patch, out)?;
    scripts::describe(&patch, out)?;
    if has_extension(path, &["wav"]) && !reading.is_raw() {
        match sound::read(path).map(|bytes| Cycles::from_wav(&bytes))? {
            Ok(table) => {
                let cycle_len = table.cycles().next().map_or(0, |cycle| cycle.len());
                writeln!(
                    out,
                    "as a wavetable\ncycles: {}\nsamples a cycle: {cycle_len}",
                    table.cycles().len()
                )?;
            }
            Err(why) => writeln!(out, "as a wavetable it can't be used: {why}")?,
        }
    }
    Ok(())
}

fn listed(numbers: impl Iterator<Item = u8>) -> String {
    BTreeSet::from_iter(numbers).iter().map(u8::to_string).collect::<Vec<_>>().join(", ")
}

fn describe_song(song: &Song, out: &mut impl Write) -> io::Result<()> {
    let notes = || song.events.iter().filter(|event| event.is_note_on()).map(|event| event.bytes);
    let of_kind = |kind: u8| song.events.iter().map(|e| e.bytes).filter(move |b| b[0] >> 4 == kind);
    writeln!(out, "MIDI file of type {}", song.format)?;
    writeln!(
        out,
        "tracks: {}\nlength: {:.2} s\nnotes: {}",
        song.tracks,
        song.length_s,
        notes().count()
    )?;
    let keys = || notes().map(|bytes| bytes[1]);
    if let (Some(lowest), Some(highest)) = (keys().min(), keys().max()) {
        writeln!(out, "keys: {lowest} to {highest}")?;
        writeln!(out, "channels: {}", listed(notes().map(|bytes| (bytes[0] & 0x0F) + 1)))?;
    }
    let unheard =
        listed(of_kind(0xB).map(|bytes| bytes[1]).filter(|&number| !Channel::heeds(number)));
    if !unheard.is_empty() {
        writeln!(out, "controllers that only a sampler can follow: {unheard}")?;
    }
    let known = song
        .short_system_exclusive
        .iter()
        .filter_map(|(_, bytes)| Message::from_midi(bytes))
        .count();
    for (what, count) in [
        ("program changes", of_kind(0xC).count()),
        ("resets and drum parts", known),
        ("ignored system-exclusive messages", song.system_exclusive - known),
    ] {
        if count > 0 {
            writeln!(out, "{what}: {count}")?;
        }
    }
    song.remarks.iter().try_for_each(|remark| writeln!(out, "note: {remark}"))
}

fn describe_patch(Loaded { patch, remarks }: &Loaded, out: &mut impl Write) -> Result<()> {
    writeln!(out, "preset {:?}", patch.name)?;
    for (index, param) in patch.params().iter().enumerate() {
        let value = patch.shown(index);
        if value != param.default || (param.key.ends_with(".processor") && value != 0.0) {
            writeln!(out, "{}: {}", param.key, param.format(value))?;
        }
    }
    for (index, attachment) in patch.catalog().attachments().iter().enumerate() {
        match patch.attachment_text(index) {
            text if text == attachment.declared.default => {}
            text if matches!(attachment.declared.storage, Storage::Copied(_)) => writeln!(
                out,
                "{}: {}, embedded",
                attachment.key,
                FileLink::parse(text).path.display()
            )?,
            text if text.contains([':', '\n', '\r'])
                && !matches!(attachment.declared.storage, Storage::Linked) =>
            {
                writeln!(out, "{}: embedded", attachment.key)?
            }
            name => writeln!(out, "{}: {name}", attachment.key)?,
        }
    }
    remarks.iter().try_for_each(|remark| writeln!(out, "note: {remark}"))?;
    match remarks.iter().find(|remark| remark.changes_the_sound()) {
        Some(remark) => bail!("{remark}"),
        None => samples::describe(patch, out).and_then(|()| scripts::describe(patch, out)),
    }
}
