//! Ten notes struck every two seconds; all 88 keys under the pedal; and a concert performance.

use std::path::Path;

use anyhow::Result;

use consort_measure::{db, peak};
use consort_rack::Score;
use consort_rack::core::dsp::SimdLevel;
use consort_rack::formats::midi::{Song, TimedMessage};

use crate::peers;
use crate::timing::{BLOCK, BLOCK_NS, Contender, RATE, performing, plugin, preset, race, with};

pub const CHORD: [u8; 10] = [36, 43, 48, 52, 55, 60, 64, 67, 72, 76];
pub const VELOCITY: u8 = 100;
const EVERY_S: f64 = 2.0;
const EVERY_BLOCKS: usize = EVERY_S as usize * RATE as usize / BLOCK;

/// Keys that come up just before they are struck again.
fn struck(keys: impl Iterator<Item = u8> + Clone, pedal: u8) -> Song {
    let at = |seconds: f64| move |bytes| TimedMessage { seconds, bytes };
    let down = keys.clone().map(|key| [0x90, key, VELOCITY]).chain([[0xB0, 64, pedal]]);
    let up = keys.map(|key| [0x80, key, 0]).map(at(EVERY_S - 0.005));
    Song { events: down.map(at(0.0)).chain(up).collect(), length_s: EVERY_S, ..Song::default() }
}

pub fn run() -> Result<()> {
    let mut dry = preset("Grand Piano")?;
    dry.make_dry();
    let mut contenders = peers::faust_piano(&CHORD, f32::from(VELOCITY) / 127.0, EVERY_BLOCKS)?;
    let peer_builds = contenders.len();
    let workloads =
        [("Ten notes", struck(CHORD.into_iter(), 0)), ("88 keys", struck(21..=108, 127))];
    for (name, song) in &workloads {
        for level in SimdLevel::available() {
            let name = format!("{name}, {level}");
            contenders.push(Contender { name, ..performing(plugin(&dry, level)?, song) });
        }
    }
    let costs = race(&mut contenders, 2 * EVERY_BLOCKS);
    let faust = costs[..peer_builds].iter().map(|cost| cost.mean).fold(f64::MAX, f64::min);
    println!("| | Of a core | 99.9th percentile block, of its deadline | Times as fast as Faust |");
    println!("|---|---|---|---|");
    for (Contender { name, .. }, cost) in contenders.iter().zip(&costs) {
        let [mean, p999] = [cost.mean, cost.p999].map(|ns| 100.0 * ns / BLOCK_NS);
        println!("| {name} | {mean:.2}% | {p999:.1}% | {:.2} |", faust / cost.mean);
    }
    match std::env::var_os("CONSORT_CORPUS") {
        Some(corpus) => report_ballade(corpus.as_ref()),
        None => {
            println!("\nWith CONSORT_CORPUS, this also plays Chopin's first ballade.");
            Ok(())
        }
    }
}

fn report_ballade(corpus: &Path) -> Result<()> {
    let song =
        Song::parse(&std::fs::read(corpus.join("piano-performances/chopin-ballade-1.mid"))?)?;
    let blocks = Score::new(&song, RATE).end_frame() as usize / BLOCK + 1;
    let unlimited = with(preset("Grand Piano")?, "master.output.mode=off")?;
    let mut playing = performing(plugin(&unlimited, SimdLevel::best())?, &song);
    let (mut out, mut loudest) = ([[0.0; BLOCK]; 2], 0.0_f64);
    for _ in 0..blocks {
        (playing.render)(&mut out);
        loudest = loudest.max(peak(out.as_flattened()));
    }
    let cost =
        race(&mut [performing(plugin(&preset("Grand Piano")?, SimdLevel::best())?, &song)], blocks)
            [0];
    println!(
        "\nThe ballade, with reverb: {:.0} times real time, {:.1}% in the 99.9th percentile block, and a peak of {:.1} dBFS without the limiter.",
        BLOCK_NS / cost.mean,
        100.0 * cost.p999 / BLOCK_NS,
        db(loudest),
    );
    Ok(())
}
