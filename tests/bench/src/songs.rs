//! Real songs, which nothing here is tuned to: through the plugin, and as a whole process.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use consort_hosts::{bundled, openmsx};
use consort_rack::Score;
use consort_rack::core::dsp::SimdLevel;
use consort_rack::formats::midi::Song;

use crate::timing::{BLOCK, BLOCK_NS, RATE, ROUNDS, performing, plugin, preset, race};

pub fn run() -> Result<()> {
    println!(
        "| Song | Preset | Consort.clap, times real time | 99.9th percentile block, of its deadline | `consort render`, times real time |"
    );
    println!("|---|---|---|---|---|");
    for name in ["keep_on_rolling", "tttheme2"] {
        let path = openmsx().join(name).with_extension("mid");
        let song = Song::parse(&std::fs::read(&path)?)?;
        for sound in ["First Light", "Supersaw 14"] {
            let host = plugin(&preset(sound)?, SimdLevel::best())?;
            let blocks = Score::new(&song, RATE).end_frame() as usize / BLOCK + 1;
            let cost = race(&mut [performing(host, &song)], blocks)[0];

            let folder = tempfile::tempdir()?;
            let mut command = Command::new(bundled("consort"));
            command
                .arg("render")
                .arg(&path)
                .args(["--preset", sound, "-o"])
                .arg(folder.path().join("out.wav"));
            let mut best = Duration::MAX;
            for _ in 0..ROUNDS {
                let started = Instant::now();
                ensure!(command.output()?.status.success(), "{command:?} failed");
                best = best.min(started.elapsed());
            }
            let (speed, worst) = (BLOCK_NS / cost.mean, 100.0 * cost.p999 / BLOCK_NS);
            println!(
                "| {name} | {sound} | {speed:.0} | {worst:.1}% | {:.0} |",
                song.length_s / best.as_secs_f64()
            );
        }
    }
    Ok(())
}
