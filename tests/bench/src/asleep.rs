//! Four layers and all effects, with nothing sounding, against a plugin that only writes zeros.

use anyhow::{Result, ensure};
use clack_host::prelude::PluginEntry;
use clack_plugin::prelude::*;
use consort_hosts::ClapHost;
use consort_rack::core::dsp::SimdLevel;
use consort_rack::{Cue, Performer};

use crate::timing::{
    BLOCK, BLOCK_NS, Contender, RATE, holding, plugin, preset, race, with_all_effects,
};

pub fn run() -> Result<()> {
    let mut patch = with_all_effects(preset(consort_rack::DEFAULT_PRESET)?)?;
    for layer in ["b", "c", "d"] {
        patch.set(&format!("{layer}.processor"), "synth")?;
    }
    // Each layer has played, so that this is sleep and not a rack that never woke.
    let mut ours = plugin(&patch, SimdLevel::best())?;
    let [left, right] = &mut [[0.0; BLOCK]; 2];
    let mut note = [(0, Cue::Midi([0x90, 60, 100])), (100, Cue::Midi([0x80, 60, 0]))].into_iter();
    for _ in 0..30 * RATE as usize / BLOCK {
        ours.perform([left, right], &mut note).map_err(anyhow::Error::from_boxed)?;
    }
    ensure!(left.iter().chain(&*right).all(|sample| sample.to_bits() == 0), "it isn't silent");

    let mut empty = ClapHost::new(&PluginEntry::load_from_clack::<SinglePluginEntry<Empty>>(c"")?)?;
    empty.start(RATE, BLOCK)?;
    let mut contenders = [("An empty plugin", empty), ("Consort.clap", ours)]
        .map(|(name, host)| Contender { name: name.into(), render: holding(host, &[]) });
    let costs = race(&mut contenders, 200_000);

    println!(
        "| | ns a block | 99.9th percentile | Share of a core, above the empty plugin |\n|---|---|---|---|"
    );
    for (Contender { name, .. }, cost) in contenders.iter().zip(&costs) {
        let share = 100.0 * (cost.mean - costs[0].mean) / BLOCK_NS;
        println!("| {name} | {:.0} | {:.0} | {share:.4}% |", cost.mean, cost.p999);
    }
    Ok(())
}

struct Empty;

impl Plugin for Empty {
    type AudioProcessor<'a> = Self;
    type Shared<'a> = ();
    type MainThread<'a> = ();
}

impl DefaultPluginFactory for Empty {
    fn get_descriptor() -> PluginDescriptor {
        PluginDescriptor::new("consort.empty", "Empty")
    }

    fn new_shared(_: HostSharedHandle<'_>) -> Result<(), PluginError> {
        Ok(())
    }

    fn new_main_thread<'a>(_: HostMainThreadHandle<'a>, (): &'a ()) -> Result<(), PluginError> {
        Ok(())
    }
}

impl<'a> PluginAudioProcessor<'a, (), ()> for Empty {
    fn activate(
        _: HostAudioProcessorHandle<'a>,
        (): &(),
        (): &'a (),
        _: PluginAudioConfiguration,
    ) -> Result<Self, PluginError> {
        Ok(Self)
    }

    fn process(
        &mut self,
        _: Process,
        mut audio: Audio,
        _: Events,
    ) -> Result<ProcessStatus, PluginError> {
        for mut port in audio.output_ports() {
            port.channels()?.into_f32().into_iter().flatten().for_each(|channel| channel.fill(0.0));
        }
        Ok(ProcessStatus::Continue)
    }
}
