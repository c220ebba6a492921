//! The piano's ten notes in Chromium's audio worklet, against the plugin.

use std::process::Command;
use std::{fs, str};

use anyhow::{Result, ensure};
use consort_measure::fixtures;
use consort_rack::core::dsp::SimdLevel;
use consort_rack::formats::midi::Song;

use crate::piano::{CHORD, VELOCITY};
use crate::timing::{BLOCK, BLOCK_NS, RATE, ROUNDS, performing, plugin, preset, race};

const STRIKES: usize = 10;
const SECONDS: usize = 2 * STRIKES;

/// Keys come up one tick before they are struck again.
fn midi_file() -> Vec<u8> {
    let all = |status, wait: &[u8]| {
        let keys = CHORD.iter().flat_map(|&key| [0, status, key, VELOCITY]);
        wait.iter().copied().chain(keys.skip(1)).collect::<Vec<_>>()
    };
    let strike = [all(0x90, &[1]), all(0x80, &[0x82, 0x7F])].concat();
    fixtures::midi_file(&strike.repeat(STRIKES))
}

pub fn run() -> Result<()> {
    let (mut dry, folder) = (preset("Grand Piano")?, tempfile::tempdir()?);
    dry.make_dry();
    fs::write(folder.path().join("dry.toml"), dry.to_string())?;
    fs::write(folder.path().join("chords.mid"), midi_file())?;
    let native = performing(plugin(&dry, SimdLevel::best())?, &Song::parse(&midi_file())?);
    let native = race(&mut [native], SECONDS * RATE as usize / BLOCK)[0].mean / BLOCK_NS;
    println!("| | Of a core | Times native |\n|---|---|---|");
    println!("| Consort.clap, {} | {:.2}% | 1 |", SimdLevel::best(), 100.0 * native);
    for level in ["simd128", "scalar"] {
        let mut node = Command::new("node");
        node.arg(consort_hosts::root().join("standalone/web/tests/play.js")).current_dir(&folder);
        let done = node
            .args([level, "chords.mid", &SECONDS.to_string(), "."])
            .args(["dry.toml"; ROUNDS])
            .output()?;
        ensure!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
        let seconds =
            str::from_utf8(&done.stdout)?.lines().flat_map(str::parse).fold(f64::MAX, f64::min);
        let share = seconds / SECONDS as f64;
        println!("| Chromium, {level} | {:.2}% | {:.1} |", 100.0 * share, share / native);
    }
    Ok(())
}
