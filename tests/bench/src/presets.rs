//! An eight-note chord on every factory preset.

use anyhow::Result;
use consort_rack::Presets;

use crate::interfaces::{Interface, Load};
use crate::timing::preset;

const SHOWN: usize = 8;

pub fn run() -> Result<()> {
    let presets = Presets::factory(consort_script::catalog());
    let cost = |name| Ok((name, Load::USUAL.cost(Interface::Clap, &preset(name)?)?));
    let mut costs = presets.names().map(cost).collect::<Result<Vec<_>>>()?;
    costs.sort_by(|a, b| b.1[1].total_cmp(&a.1[1]));
    println!(
        "| Rank | Preset | Of a core | 99.9th percentile block, of its deadline |\n|---|---|---|---|"
    );
    for rank in (0..SHOWN).chain([costs.len() / 2]) {
        let (name, [mean, p999]) = costs[rank];
        println!("| {} | {name} | {mean:.1}% | {p999:.1}% |", rank + 1);
    }
    Ok(())
}
