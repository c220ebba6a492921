//! Real songs, which nothing here is tuned to: through the plugin, and as a whole process.

use anyhow::Result;
use consort_hosts::{bundled, openmsx};
use consort_rack::Score;
use consort_rack::core::dsp::SimdLevel;
use consort_rack::formats::midi::Song;

use crate::processes::{race_processes, text};
use crate::timing::{BLOCK, BLOCK_NS, RATE, performing, plugin, preset, race};

pub fn run() -> Result<()> {
    println!(
        "| Song | Preset | Consort.clap, times real time | 99.9th percentile block, of its deadline | `consort render`, times real time |"
    );
    println!("|---|---|---|---|---|");
    for name in ["keep_on_rolling", "tttheme2"] {
        let path = openmsx().join(name).with_extension("mid");
        let song = Song::parse(&std::fs::read(&path)?)?;
        for sound in ["Grand Piano", "Supersaw 14"] {
            let host = plugin(&preset(sound)?, SimdLevel::best())?;
            let blocks = Score::new(&song, RATE).end_frame() as usize / BLOCK + 1;
            let cost = race(&mut [performing(host, &song)], blocks)[0];

            let folder = tempfile::tempdir()?;
            let (consort, out) = (bundled("consort"), folder.path().join("out.wav"));
            let [process] = race_processes([vec![
                text(&consort)?,
                "render",
                text(&path)?,
                "--preset",
                sound,
                "-o",
                text(&out)?,
            ]])?;
            let (speed, worst) = (BLOCK_NS / cost.mean, 100.0 * cost.p999 / BLOCK_NS);
            println!(
                "| {name} | {sound} | {speed:.0} | {worst:.1}% | {:.0} |",
                song.length_s / process.seconds
            );
        }
    }
    Ok(())
}
