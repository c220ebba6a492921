//! What a host does besides playing usual blocks, through each interface.

use std::time::Instant;

use anyhow::{Context, Result};
use clack_host::prelude::PluginEntry;
use consort_hosts::bundled;
use consort_measure::scripts::example;
use consort_rack::{DEFAULT_PRESET, Patch, Presets};

use crate::bare_vst3::BareVst3;
use crate::general_midi::BANK;
use crate::interfaces::{INTERFACES, Instance, Interface, Load};
use crate::samples::playing;
use crate::timing::{BLOCK, RATE, preset, with};

fn timed_ms<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let started = Instant::now();
    Ok((work()?, started.elapsed().as_secs_f64() * 1e3))
}

/// Less the pages of files, which all instances and processes share.
fn resident_mib() -> Result<f64> {
    let pages = std::fs::read_to_string("/proc/self/statm")?;
    let pages = pages.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    Ok((pages[1] - pages[2]) / 256.0)
}

fn sounding(interface: Interface, patch: &Patch) -> Result<Instance> {
    let mut instance = interface.start(patch, RATE, BLOCK)?;
    instance.play(&[[0x90, 60, 100]], &[])?;
    Ok(instance)
}

pub fn run_instances() -> Result<()> {
    let piano = preset(DEFAULT_PRESET)?;
    let empty = with(Patch::new(piano.catalog().clone()), "a.processor=off")?;
    let (_entry, scan_ms) = timed_ms(|| {
        // SAFETY: the library is our own plugin.
        let entry = unsafe { PluginEntry::load(bundled("Consort.clap")) }?;
        entry
            .get_plugin_factory()
            .and_then(|factory| factory.plugin_descriptor(0))
            .context("no plugin")?;
        Ok(entry)
    })?;
    let (bare, load_ms) = timed_ms(BareVst3::load)?;
    println!("Scanning the CLAP takes {scan_ms:.1} ms, and the VST3 {load_ms:.1} ms.\n");
    println!(
        "| Each takes, to its first block | The first | The next 10 | The next 100 |\n|---|---|---|---|"
    );
    report_starts(&format!("Vst3 with no host, {DEFAULT_PRESET}"), || bare.start())?;
    for interface in INTERFACES {
        for (name, patch) in [("empty", &empty), (DEFAULT_PRESET, &piano)] {
            report_starts(&format!("{interface:?}, {name}"), || sounding(interface, patch))?;
        }
    }
    Ok(())
}

fn report_starts<T>(name: &str, start: impl Fn() -> Result<T>) -> Result<()> {
    let mut kept = Vec::new();
    print!("| {name} |");
    for count in [1, 10, 100] {
        let before = resident_mib()?;
        let (made, ms) = timed_ms(|| (0..count).map(|_| start()).collect::<Result<Vec<_>>>())?;
        print!(
            " {:.1} ms, {:.1} MiB |",
            ms / f64::from(count),
            (resident_mib()? - before) / f64::from(count)
        );
        kept.push(made);
    }
    println!();
    drop(kept);
    // Otherwise the next row would take over this one's memory, and seem to need none.
    // SAFETY: it only hands free pages back to the system.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0)
    };
    Ok(())
}

pub fn run_changes() -> Result<()> {
    let presets = Presets::factory(consort_script::catalog());
    println!("| ms | Saving | Restoring, median | Restoring, slowest |\n|---|---|---|---|");
    for interface in INTERFACES {
        let (mut playing, mut saves, mut restores) =
            (sounding(interface, &preset(DEFAULT_PRESET)?)?, vec![], vec![]);
        for name in presets.names() {
            let mut source = interface.start(&preset(name)?, RATE, BLOCK)?;
            let (state, ms) = timed_ms(|| source.save())?;
            drop(source);
            saves.push(ms);
            restores.push((timed_ms(|| playing.restore(&state))?.1, name));
            (0..20).try_for_each(|_| playing.play(&[], &[]).map(drop))?;
        }
        saves.sort_by(f64::total_cmp);
        restores.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (middle, (slowest, name)) = (saves.len() / 2, restores[saves.len() - 1]);
        println!(
            "| {interface:?} | {:.1} | {:.1} | {slowest:.1} ({name}) |",
            saves[middle], restores[middle].0
        );
    }
    Ok(())
}

pub fn run_blocks() -> Result<()> {
    let mut script = Patch::new(consort_script::catalog());
    let module = script.catalog().attachment_index("a.script.module").context("no scripts")?;
    script.choose_file(module, &example("epiano").context("no examples")?)?;
    let sounds = [
        ("Grand Piano", preset("Grand Piano")?),
        ("Anthem", preset("Anthem")?),
        ("FluidR3", playing(BANK.as_ref())?),
        ("epiano", script),
        ("Explosion", preset("Explosion")?),
    ];
    println!(
        "| Mean and 99.9th percentile block, of the deadline | CLAP | VST3 | Library |\n|---|---|---|---|"
    );
    for (name, patch) in &sounds {
        let own = format!("a.{}.", patch.kind(0).context("no instrument")?.key);
        let params = patch.catalog().params().iter().enumerate();
        let knobs =
            params.filter(|(_, param)| param.key.starts_with(&own) && param.is_continuous());
        let (knobs, all_keys): (Vec<_>, Vec<_>) =
            (knobs.map(|(index, _)| index).take(16).collect(), (0..128).collect());
        for (how, load) in [
            ("128 frames", Load::USUAL),
            ("16 frames", Load { block: 16, ..Load::USUAL }),
            ("4096 frames", Load { block: 4096, ..Load::USUAL }),
            ("192 kHz", Load { rate: 192_000, ..Load::USUAL }),
            ("16 knobs moving", Load { automated: &knobs, ..Load::USUAL }),
            ("128 notes", Load { keys: &all_keys, ..Load::USUAL }),
        ] {
            print!("| {name}, {how} |");
            for interface in INTERFACES {
                let [mean, p999] = load.cost(interface, patch)?;
                print!(" {mean:.1}%, {p999:.0}% |");
            }
            println!();
        }
    }
    Ok(())
}
