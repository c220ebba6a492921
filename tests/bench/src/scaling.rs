//! The program on jobs of one size, and of ten times that.

use std::fmt::Write;
use std::fs;

use anyhow::Result;
use consort_hosts::bundled;
use consort_measure::fixtures::{Wav, midi_file, sine};
use consort_rack::core::dsp::Random;

use crate::processes::{race_processes, text};

const SCENE: &str = "local due = 0
function advance(seconds)
  due = due - seconds
  if due > 0 then return end
  local key = math.random(40, 90)
  consort.note_on(key)
  consort.note_off(key, consort.frame() + 9000)
  due = 0.25
end";

/// Four notes a second.
fn song(seconds: usize) -> Vec<u8> {
    let mut random = Random::new(1);
    let note = |_| {
        let key = 40 + random.below(50) as u8;
        [12, 0x90, key, 90, 36, 0x80, key, 0]
    };
    midi_file(&(0..4 * seconds).flat_map(note).collect::<Vec<_>>())
}

pub fn run() -> Result<()> {
    let (folder, consort) = (tempfile::tempdir()?, bundled("consort"));
    let sample = Wav::mono(sine(440.0, 44_100, 10_000), 44_100).bytes();
    for times in [1, 10] {
        let mut library = String::new();
        for region in 0..1000 * times {
            fs::write(folder.path().join(format!("{region}.wav")), &sample)?;
            writeln!(
                library,
                "<region> sample={region}.wav key={} lovel={1} hivel={1}",
                region % 128,
                region / 128 + 1
            )?;
        }
        fs::write(folder.path().join(format!("{times}.sfz")), library)?;
        fs::write(folder.path().join(format!("{times}.mid")), song(60 * times))?;
    }
    fs::write(folder.path().join("scene.lua"), SCENE)?;
    println!("| | Once | Ten times |\n|---|---|---|");
    for (job, arguments) in [
        ("Starting, and a note of 0.1 s", "render --note 60 --duration N00ms"),
        ("A song of a minute", "render N.mid"),
        ("A Lua scene of a minute", "run scene.lua --duration Nmin"),
        ("An SFZ of 1,000 files", "render --load N.sfz --note 60,1"),
    ] {
        let lines = ["1", "10"].map(|times| arguments.replace('N', times) + " -o /dev/null");
        let start = ["env", "-C", text(folder.path())?, text(&consort)?];
        let figures = race_processes(
            lines.each_ref().map(|line| start.into_iter().chain(line.split(' ')).collect()),
        )?;
        let [once, tenfold] =
            figures.map(|process| format!("{:.3} s, {:.0} MiB", process.seconds, process.mib));
        println!("| {job} | {once} | {tenfold} |");
    }
    Ok(())
}
