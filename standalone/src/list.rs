//! `consort presets`, `params` and `devices`: one item a line, in columns parted by tabs.

use std::io::{self, Write};

use anyhow::Result;
use consort_rack::Catalog;

use crate::{play, sound};

/// Users' text stays in its column and on its line.
fn row<const N: usize>(columns: [&str; N]) -> io::Result<()> {
    writeln!(io::stdout(), "{}", columns.map(|text| text.replace(char::is_control, " ")).join("\t"))
}

/// Lists the user's presets and the factory's.
pub fn presets() -> Result<()> {
    let presets = sound::presets();
    for name in presets.names() {
        match presets.load(name) {
            Ok(loaded) => row([name, &loaded.patch.category, &loaded.patch.description])?,
            Err(error) => log::warn!("{error}"),
        }
    }
    Ok(())
}

/// Lists the parameters.
pub fn params() -> Result<()> {
    for param in Catalog::built_in().params() {
        row([&param.key, &param.format(param.default), &param.describe_range(), &param.help])?;
    }
    Ok(())
}

/// Prints the parameters' reference page.
pub fn reference_page() -> Result<()> {
    let catalog = Catalog::built_in();
    let mut out = io::stdout();
    writeln!(
        out,
        "# Parameters\n\n\
         Each key is a line in a [patch](patches.md), a `--set` flag and a host parameter. Layers B, C\n\
         and D have layer A's keys under `b.`, `c.` and `d.`, and their `processor` is `off` by default.\n\
         `consort params --markdown` prints this page."
    )?;
    let mut last_heading = "";
    for param in catalog.params() {
        let heading = match param.key.split('.').collect::<Vec<_>>()[..] {
            ["b" | "c" | "d", ..] => continue,
            ["a", _] => "Layer",
            ["a", key, ..] => catalog
                .kinds()
                .iter()
                .find(|kind| kind.key == key)
                .map_or("Layer", |kind| kind.name),
            _ => param.name.split(' ').next().unwrap_or_default(),
        };
        if std::mem::replace(&mut last_heading, heading) != heading {
            writeln!(
                out,
                "\n## {heading}\n\n| Key | Default | Range | What it does |\n|---|---|---|---|"
            )?;
        }
        let (default, range) = (param.format(param.default), param.describe_range());
        writeln!(out, "| `{}` | {default} | {range} | {} |", param.key, param.help)?;
    }
    Ok(())
}

/// Lists the audio outputs and the MIDI inputs.
pub fn devices() -> Result<()> {
    for (id, description) in play::audio_outputs() {
        row([&id, "audio output", &description])?;
    }
    for (name, system) in play::midi_inputs() {
        row([&name, "MIDI input", system])?;
    }
    Ok(())
}
