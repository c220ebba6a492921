//! Real songs on a real SoundFont: through the plugin, and as a whole process.

use anyhow::Result;
use consort_hosts::{bundled, openmsx};
use consort_rack::core::dsp::SimdLevel;
use consort_rack::formats::midi::Song;
use consort_rack::{Cue, Score};

use crate::processes::{Process, race_processes, text};
use crate::samples::{playing, rustysynth, send};
use crate::timing::{BLOCK, BLOCK_NS, Contender, RATE, performing, plugin, race, repeating};

pub const BANK: &str = "/usr/share/sounds/sf2/FluidR3_GM.sf2";

fn in_process(song: &Song) -> Result<[Contender; 2]> {
    let ours = performing(plugin(&playing(BANK.as_ref())?, SimdLevel::best())?, song);
    let mut synthesizer = rustysynth(BANK.as_ref())?;
    let theirs = repeating("rustysynth", song, move |[left, right], score| {
        for (_, cue) in score.next_block(BLOCK) {
            if let Cue::Midi(bytes) = cue {
                send(&mut synthesizer, bytes);
            }
        }
        synthesizer.render(left, right);
    });
    Ok([ours, theirs])
}

pub fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (consort, out) = (bundled("consort"), folder.path().join("out.wav"));
    let (consort, out) = (text(&consort)?, text(&out)?);
    for name in ["keep_on_rolling", "tttheme2"] {
        let path = openmsx().join(name).with_extension("mid");
        let song = Song::parse(&std::fs::read(&path)?)?;
        println!(
            "| {name} | Times real time | 99.9th percentile block, of its deadline |\n|---|---|---|"
        );
        let mut contenders = in_process(&song)?;
        let costs = race(&mut contenders, Score::new(&song, RATE).end_frame() as usize / BLOCK + 1);
        for (Contender { name, .. }, cost) in contenders.iter().zip(&costs) {
            let (speed, worst) = (BLOCK_NS / cost.mean, 100.0 * cost.p999 / BLOCK_NS);
            println!("| {name} | {speed:.1} | {worst:.1}% |");
        }

        let fluidsynth = "fluidsynth -niq -R0 -C0 -r 48000 -O float -F".split(' ');
        let [ours, theirs, loading] = race_processes([
            vec![consort, "render", text(&path)?, "--load", BANK, "--dry", "-o", out],
            fluidsynth.clone().chain([out, BANK, text(&path)?]).collect(),
            vec!["fluidsynth", "-niq", "-a", "file", "-o", "audio.file.name=/dev/null", BANK],
        ])?;
        let fluid_speed = song.length_s / (theirs.cpu_seconds - loading.cpu_seconds);
        println!("| FluidSynth, less its loading | {fluid_speed:.1} | |\n");
        for (name, Process { seconds, mib, .. }) in
            [("`consort render`", ours), ("FluidSynth", theirs)]
        {
            println!("{name} as a whole process: {seconds:.2} s and {mib:.0} MiB.");
        }
        println!(
            "Consort is {:.2} times as fast as rustysynth, {:.2} times as fast as FluidSynth, and {:.2} times as a whole process.\n",
            costs[1].mean / costs[0].mean,
            BLOCK_NS / costs[0].mean / fluid_speed,
            theirs.seconds / ours.seconds,
        );
    }
    Ok(())
}
