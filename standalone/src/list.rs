//! The commands that print. Lists have one item a line, in columns parted by tabs.

use std::io::{self, Write};

use anyhow::Result;
use consort_rack::core::params::Param;
use consort_rack::{AttachmentKey, Catalog};

use crate::live;
use crate::live::device::{self, Way};
use crate::{PatchArgs, patch};

/// Users' text stays in its column and on its line.
fn row<const N: usize>(columns: [&str; N]) -> io::Result<()> {
    writeln!(io::stdout(), "{}", columns.map(|text| text.replace(char::is_control, " ")).join("\t"))
}

/// Lists the user's presets and the factory's.
pub fn presets() -> Result<()> {
    let presets = patch::presets();
    for name in presets.names() {
        match presets.load(name) {
            Ok(loaded) => row([name, &loaded.patch.category, &loaded.patch.description])?,
            Err(error) => log::warn!("{error}"),
        }
    }
    Ok(())
}

/// Prints a patch.
pub fn patch(args: &PatchArgs) -> Result<()> {
    Ok(write!(io::stdout(), "{}", args.patch()?)?)
}

/// Each key with its default, its range and its help.
fn keys(catalog: &Catalog) -> Vec<[String; 4]> {
    let describe = |param: &Param| {
        [param.key.clone(), param.format(param.default), param.describe_range(), param.help.clone()]
    };
    let mut keys: Vec<_> = catalog.params().iter().map(describe).collect();
    for AttachmentKey { key, declared, .. } in catalog.attachments() {
        let group = key.rsplit_once('.').map_or("", |(group, _)| group);
        let place = keys
            .iter()
            .rposition(|[other, ..]| other.starts_with(group))
            .map_or(keys.len(), |last| last + 1);
        let default = if declared.default.is_empty() { "none" } else { declared.default };
        keys.insert(place, [key.clone(), default.into(), declared.takes(), declared.help.into()]);
    }
    keys
}

/// Lists the parameters.
pub fn params() -> Result<()> {
    Ok(keys(&consort_script::catalog())
        .iter()
        .try_for_each(|key| row(key.each_ref().map(String::as_str)))?)
}

/// Prints the parameters' reference page.
pub fn reference_page() -> Result<()> {
    let catalog = consort_script::catalog();
    let mut out = io::stdout();
    writeln!(
        out,
        "# Parameters\n\n\
         Each key is a line in a [patch](patches.md), a `--set` flag and, unless it takes a file, a\n\
         host parameter. Layers B, C\n\
         and D have layer A's keys under `b.`, `c.` and `d.`, and their `processor` is `off` by default.\n\
         Likewise there are 8 macros, and in the synth 2 oscillators, 3 envelopes, 4 LFOs and 16\n\
         routings, 8 routings in the piano and the pluck, and 16 knobs in a script; those after the first are\n\
         listed only where their default differs.\n\
         `consort params --markdown` prints this page, and `consort params` every key."
    )?;
    let (keys, mut last_heading) = (keys(&catalog), "");
    for [key, default, range, help] in &keys {
        // A numbered key that is just like the first of its kind needs no row of its own.
        let first = key.split('.').map(|part| match part.trim_end_matches(char::is_numeric) {
            stem if stem == part => part.to_owned(),
            stem => format!("{stem}1"),
        });
        let first = first.collect::<Vec<_>>().join(".");
        let is_repeat =
            first != *key && keys.iter().any(|other| other[0] == first && other[1] == *default);
        let heading = match key.split('.').collect::<Vec<_>>()[..] {
            _ if is_repeat => continue,
            ["b" | "c" | "d", ..] => continue,
            ["master", ..] => "Master",
            ["a", key, ..] => catalog
                .kinds()
                .iter()
                .find(|kind| kind.key == key)
                .map_or("Layer", |kind| kind.name),
            _ => "Effects",
        };
        if std::mem::replace(&mut last_heading, heading) != heading {
            writeln!(
                out,
                "\n## {heading}\n\n| Key | Default | Range | What it does |\n|---|---|---|---|"
            )?;
        }
        writeln!(out, "| `{key}` | {default} | {range} | {help} |")?;
    }
    Ok(())
}

/// Lists the audio outputs and the MIDI inputs.
pub fn devices() -> Result<()> {
    device::quieten_drivers();
    for way in [Way::Output, Way::Input] {
        for found in way.all() {
            row([&device::id_of(&found), way.name(), &device::name_of(&found)])?;
        }
    }
    for (name, system) in live::midi_inputs() {
        row([&name, "MIDI input", system])?;
    }
    Ok(())
}
