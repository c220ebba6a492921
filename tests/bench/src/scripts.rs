//! One SIMD instrument as a script and as native code; and the time from a save to its sound.

#[path = "../../../plugin/crates/kit/examples/epiano.rs"]
mod epiano;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use consort_editor::{Host, OwnRack, Reloader};
use consort_measure::scripts::{constant, example};
use consort_measure::{first_difference, peak};
use consort_rack::core::dsp::SimdLevel;
use consort_rack::core::instrument::Kind;
use consort_rack::core::notes::Message;
use consort_rack::core::{Pace, WorkerThread};
use consort_rack::{Catalog, Options, Patch, Rack};

use crate::timing::{BLOCK, BLOCK_NS, Contender, RATE, ROUNDS, Render, race, record};

const EXAMPLES: [&str; 6] = ["hum", "pluck", "sequencer", "drone", "epiano", "granular"];
/// The notes are struck again after this many blocks: 2 s.
const EVERY_BLOCKS: usize = 750;

fn built(name: &str) -> Result<PathBuf> {
    example(name).context("`cargo xtask bench` builds the examples")
}

fn running(module: &Path) -> Result<Patch> {
    let mut patch = Patch::new(consort_script::catalog());
    patch.choose_file(
        patch.catalog().attachment_index("a.script.module").context("no scripts")?,
        module,
    )?;
    Ok(patch)
}

fn live(patch: &Patch, level: SimdLevel) -> Rack {
    let options = Options::new(RATE as f32, Pace::live(BLOCK, RATE as f32)).with_simd(level);
    Rack::new(patch, options, WorkerThread::default())
}

fn striking(patch: &Patch, level: SimdLevel, notes: u8) -> Render {
    let mut patch = patch.clone();
    patch.make_dry();
    let (mut rack, mut blocks) = (live(&patch, level), 0);
    Box::new(move |[left, right]| {
        let struck = 0..if blocks % EVERY_BLOCKS == 0 { notes } else { 0 };
        rack.process(
            [left, right],
            struck.map(|note| (0, Message::note_on(0, 48 + 2 * note, 0.5))),
        );
        blocks += 1;
    })
}

pub fn run() -> Result<()> {
    let native = Patch::new(Catalog::new(&[Kind::of::<epiano::ElectricPiano>()]));
    let (simd, scalar) = (running(&built("epiano")?)?, running(&built("epiano-scalar")?)?);
    let narrow = SimdLevel::available().nth(1).context("this CPU has no 128-bit level")?;
    let builds = [
        (format!("Native, {narrow}"), &native, narrow),
        (format!("Native, {}", SimdLevel::best()), &native, SimdLevel::best()),
        ("Script".to_owned(), &simd, narrow),
        ("Script without SIMD".to_owned(), &scalar, narrow),
    ];
    println!(
        "| Notes | | ns a voice a frame | In the 99.9th percentile block | Times native 128-bit code |\n|---|---|---|---|---|"
    );
    for notes in [16, 1] {
        let expected = record(striking(&native, narrow, notes));
        let mut contenders = Vec::new();
        for (name, patch, level) in &builds {
            let found = record(striking(patch, *level, notes));
            ensure!(
                peak(&found) > 0.0 && first_difference(&found, &expected).is_none(),
                "{name} has other samples"
            );
            contenders
                .push(Contender { name: name.clone(), render: striking(patch, *level, notes) });
        }
        let costs = race(&mut contenders, 4 * EVERY_BLOCKS);
        for (Contender { name, .. }, cost) in contenders.iter().zip(&costs) {
            let [mean, p999] =
                [cost.mean, cost.p999].map(|ns| ns / (BLOCK * usize::from(notes)) as f64);
            println!(
                "| {notes} | {name} | {mean:.1} | {p999:.1} | {:.2} |",
                cost.mean / costs[0].mean
            );
        }
    }
    println!(
        "\nAll have the same samples.\n\n| Example | KiB | Save to sound, median ms | Slowest |\n|---|---|---|---|"
    );
    drop((simd, scalar));
    EXAMPLES.into_iter().try_for_each(time_saves)
}

/// From the write of a file to the first block, played in real time, in which the crossfade to it is heard.
fn time_saves(name: &str) -> Result<()> {
    const STAND_IN: f32 = 0.5;
    let (folder, module) = (tempfile::tempdir()?, fs::read(built(name)?)?);
    let (path, mut times) = (folder.path().join("mine.wasm"), Vec::new());
    for _ in 0..ROUNDS {
        fs::write(&path, constant(STAND_IN))?;
        let mut host = OwnRack::new(running(&path)?);
        let (mut rack, mut reloader) =
            (host.build(|patch| live(patch, SimdLevel::best())), Reloader::new(host.clone()));
        reloader.follow(&host.patch());
        let mut play = || {
            let [left, right] = &mut [[0.0; BLOCK]; 2];
            std::thread::sleep(Duration::from_nanos(BLOCK_NS as u64));
            rack.process([left, right], []);
            left[BLOCK - 1]
        };
        (0..20 + times.len()).for_each(|_| _ = play());
        let saved = Instant::now();
        fs::write(&path, &module)?;
        while play() == STAND_IN {
            ensure!(saved.elapsed() < Duration::from_secs(10), "{name} is never heard");
        }
        times.push(saved.elapsed().as_millis());
    }
    times.sort();
    println!("| {name} | {} | {} | {} |", module.len() >> 10, times[ROUNDS / 2], times[ROUNDS - 1]);
    Ok(())
}
