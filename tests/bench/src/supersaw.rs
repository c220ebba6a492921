//! Sixteen held notes of two stacks of seven saws, a 24 dB lowpass, two envelopes and an LFO. Also
//! the same with moving wavetables, and with all the effects.

use anyhow::Result;
use consort_measure::{Spectrum, key_hz};
use consort_rack::Patch;
use consort_rack::core::dsp::SimdLevel;

use crate::peers;
use crate::timing::{
    BLOCK, Contender, RATE, holding, plugin, preset, race, record, with, with_all_effects,
};

const MOVING_TABLES: &str = "a.synth.osc1.wave=table a.synth.osc1.table=Sync a.synth.osc1.position=50 \
    a.synth.osc2.wave=table a.synth.osc2.table=Vowels a.synth.osc2.position=50 \
    a.synth.mod15.source=lfo2 a.synth.mod15.target=osc1.position a.synth.mod15.amount=48 \
    a.synth.mod16.source=lfo2 a.synth.mod16.target=osc2.position a.synth.mod16.amount=-48";

pub fn run() -> Result<()> {
    let keys: Vec<u8> = (48..=78).step_by(2).collect();
    let mut supersaw = preset("Supersaw 14")?;
    supersaw.make_dry();
    let workloads = [
        ("Supersaw", supersaw.clone()),
        ("Wavetable", with(supersaw.clone(), MOVING_TABLES)?),
        ("Supersaw and all effects", with_all_effects(supersaw)?),
    ];
    let mut contenders = peers::faust(&keys)?;
    let faust_builds = contenders.len();
    contenders.push(peers::fundsp(&keys));
    for (name, patch) in &workloads {
        for level in SimdLevel::available() {
            let render = holding(plugin(patch, level)?, &keys);
            contenders.push(Contender { name: format!("{name}, {level}"), render });
        }
    }
    let costs = race(&mut contenders, 2000);

    let voice_frames = (keys.len() * BLOCK) as f64;
    let faust = costs[..faust_builds].iter().map(|cost| cost.mean).fold(f64::MAX, f64::min);
    println!(
        "| | ns a voice a frame | 99.9th percentile | Times as fast as Faust |\n|---|---|---|---|"
    );
    let vital = peers::vital(&keys)?;
    println!("| Vital, one note at a time | {vital:.1} | | {:.2} |", faust / voice_frames / vital);
    for (Contender { name, .. }, cost) in contenders.iter().zip(&costs) {
        let (mean, p999) = (cost.mean / voice_frames, cost.p999 / voice_frames);
        println!("| {name} | {mean:.2} | {p999:.2} | {:.2} |", faust / cost.mean);
    }
    let levels = SimdLevel::available().count();
    let (dry, wet) = (costs[costs.len() - 1 - 2 * levels].mean, costs[costs.len() - 1].mean);
    let (each_frame, share) = ((wet - dry) / BLOCK as f64, 100.0 * (wet - dry) / dry);
    println!("\nAll effects: {each_frame:.1} ns a frame, {share:.0}% of the Supersaw workload.");
    report_quality()
}

fn spectrum(patch: &Patch, key: u8) -> Result<Spectrum> {
    Ok(Spectrum::new(&record(holding(plugin(patch, SimdLevel::best())?, &[key])), RATE))
}

fn report_quality() -> Result<()> {
    println!("\n| Init Saw with | Keys | Worst spur below 20 kHz |\n|---|---|---|");
    let tuned = "a.synth.osc1.wave=sine a.synth.osc2.wave=sine a.synth.osc2.pitch=12";
    for (name, settings, keys) in [
        ("nothing more", "", (96..=108).step_by(12)),
        (
            "a saw table",
            "a.synth.osc1.wave=table a.synth.osc1.position=66.667",
            (36..=108).step_by(1),
        ),
        (
            "sync, 19.5 semitones up",
            "a.synth.sync=1 a.synth.osc1.level=0 a.synth.osc2.level=100 a.synth.osc2.pitch=19.5",
            (48..=96).step_by(6),
        ),
        ("sines at 1:2 and 40% FM", &format!("{tuned} a.synth.fm=40"), (48..=96).step_by(6)),
        ("saws at 1:1 and 10% FM", "a.synth.fm=10", (48..=96).step_by(6)),
        ("50% voice drive", "a.synth.drive=50", (48..=96).step_by(6)),
        ("the drive effect at 24 dB", "drive.on=1 drive.gain=24", (48..=96).step_by(6)),
    ] {
        let (patch, keys) = (with(preset("Init Saw")?, settings)?, keys.collect::<Vec<u8>>());
        let mut worst = f64::MIN;
        for &key in &keys {
            worst = worst.max(spectrum(&patch, key)?.worst_spur_db(key_hz(key), 20e3));
        }
        println!("| {name} | {} to {} | {worst:.1} dB |", keys[0], keys[keys.len() - 1]);
    }
    for key in [96, 108] {
        let error = spectrum(&preset("Init Saw")?, key)?.worst_saw_error_db(key_hz(key), 18e3);
        println!(
            "\nOn key {key} the plain saw's harmonics up to 18 kHz are within {error:.3} dB of ideal."
        );
    }
    Ok(())
}
