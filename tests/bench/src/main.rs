//! Measures Consort against its peers, in one run. `cargo xtask bench [WORKLOAD]...` runs it.

mod asleep;
mod bare_vst3;
mod editor;
mod game;
mod general_midi;
mod hosting;
mod interfaces;
mod link;
mod peers;
mod piano;
mod presets;
mod processes;
mod samples;
mod scaling;
mod scripts;
mod songs;
mod supersaw;
mod timing;
mod web;

use anyhow::{Result, ensure};

type Workload = fn() -> Result<()>;

const WORKLOADS: &[(&str, Workload)] = &[
    // This comes first, since it times a library that hasn't been loaded.
    ("instances", hosting::run_instances),
    ("supersaw", supersaw::run),
    ("asleep", asleep::run),
    ("songs", songs::run),
    ("samples", samples::run),
    ("general-midi", general_midi::run),
    ("piano", piano::run),
    ("3d", game::run_3d),
    ("tracks", game::run_tracks),
    ("link", link::run),
    ("scripts", scripts::run),
    ("editor", editor::run),
    ("web", web::run),
    ("changes", hosting::run_changes),
    ("blocks", hosting::run_blocks),
    ("presets", presets::run),
    ("scaling", scaling::run),
];

fn main() -> Result<()> {
    let chosen: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<_> = WORKLOADS.iter().map(|(name, _)| *name).collect();
    for name in &chosen {
        ensure!(names.contains(&&**name), "no workload `{name}`; there are {}", names.join(", "));
    }
    for (name, run) in WORKLOADS {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
            println!("\n## {name}\n");
            run()?;
        }
    }
    Ok(())
}
