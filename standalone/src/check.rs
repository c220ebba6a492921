//! `consort check`: what a file holds, and what in it can't be played.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use consort_rack::Loaded;
use consort_rack::core::notes::Channel;
use consort_rack::formats::midi::{self, Song};
use consort_rack::formats::scala::{KeyMap, Scale};
use consort_rack::formats::wavetable::Cycles;

use crate::sound;

/// Runs the command. It fails if `render` would refuse the file.
pub fn run(path: &Path) -> Result<()> {
    let bytes = sound::read(path)?;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let out = &mut io::stdout();
    let cant_use = || format!("can't use {}", path.display());
    if midi::is_midi(&bytes) || ["mid", "midi", "kar", "rmi", "smf"].contains(&&*extension) {
        let song = Song::parse(&bytes).with_context(cant_use)?;
        Ok(describe_song(&song, out)?)
    } else if extension == "scl" {
        let scale = Scale::parse(&String::from_utf8_lossy(&bytes)).with_context(cant_use)?;
        let cents: Vec<_> = scale.cents.iter().map(|cents| format!("{cents:.3}")).collect();
        Ok(writeln!(out, "scale {:?}\ncents: {}", scale.description, cents.join(", "))?)
    } else if extension == "kbm" {
        let map = KeyMap::parse(&String::from_utf8_lossy(&bytes)).with_context(cant_use)?;
        let silent =
            listed((0..128).filter(|&key| map.pitch(&Scale::default(), key.into()).is_none()));
        Ok(writeln!(
            out,
            "keyboard map\nsilent keys: {}",
            if silent.is_empty() { "none" } else { &silent }
        )?)
    } else if bytes.get(8..12) == Some(b"WAVE") {
        let table = Cycles::from_wav(&bytes).with_context(cant_use)?;
        let cycle_len = table.cycles().next().map_or(0, |cycle| cycle.len());
        Ok(writeln!(
            out,
            "wavetable\ncycles: {}\nsamples a cycle: {cycle_len}",
            table.cycles().len()
        )?)
    } else if extension == "toml" || !bytes.contains(&0) {
        describe_patch(&sound::presets().load_file(path)?, out).with_context(cant_use)
    } else {
        bail!("{} is no MIDI file, preset, wavetable or Scala file", path.display())
    }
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
        writeln!(out, "ignored controllers: {unheard}")?;
    }
    for (what, count) in [
        ("program changes", of_kind(0xC).count()),
        ("system-exclusive messages", song.system_exclusive),
    ] {
        if count > 0 {
            writeln!(out, "ignored {what}: {count}")?;
        }
    }
    song.remarks.iter().try_for_each(|remark| writeln!(out, "note: {remark}"))
}

fn describe_patch(Loaded { patch, remarks }: &Loaded, out: &mut impl Write) -> Result<()> {
    writeln!(out, "preset {:?}", patch.name)?;
    for (param, &value) in patch.catalog().params().iter().zip(patch.values()) {
        if value != param.default || (param.key.ends_with(".processor") && value != 0.0) {
            writeln!(out, "{}: {}", param.key, param.format(value))?;
        }
    }
    for (index, attachment) in patch.catalog().attachments().iter().enumerate() {
        match patch.attachment_text(index) {
            text if text == attachment.declared.default => {}
            text if text.contains([':', '\n', '\r']) => {
                writeln!(out, "{}: embedded", attachment.key)?
            }
            name => writeln!(out, "{}: {name}", attachment.key)?,
        }
    }
    remarks.iter().try_for_each(|remark| writeln!(out, "note: {remark}"))?;
    match remarks.iter().find(|remark| remark.changes_the_sound()) {
        Some(remark) => bail!("{remark}"),
        None => Ok(()),
    }
}
