//! Sixteen held notes of two stacks of seven saws, a 24 dB lowpass, two envelopes and an LFO.

use anyhow::Result;
use consort_measure::{Spectrum, key_hz};
use consort_rack::core::dsp::SimdLevel;

use crate::peers;
use crate::timing::{BLOCK, Contender, RATE, holding, plugin, preset, race, record};

pub fn run() -> Result<()> {
    let keys: Vec<u8> = (48..=78).step_by(2).collect();
    let patch = preset("Supersaw 14")?;
    let mut contenders = peers::faust(&keys)?;
    let faust_builds = contenders.len();
    contenders.push(peers::fundsp(&keys));
    for level in SimdLevel::available() {
        let render = holding(plugin(&patch, level)?, &keys);
        contenders.push(Contender { name: format!("Consort.clap, {level}"), render });
    }
    let costs = race(&mut contenders, 2000);

    let voice_frames = (keys.len() * BLOCK) as f64;
    let faust = costs[..faust_builds].iter().map(|cost| cost.mean).fold(f64::MAX, f64::min);
    println!(
        "| | ns a voice a frame | 99.9th percentile | Times as fast as Faust |\n|---|---|---|---|"
    );
    let vital = peers::vital(&keys)?;
    println!("| Vital, no oversampling | {vital:.1} | | {:.2} |", faust / voice_frames / vital);
    for (Contender { name, .. }, cost) in contenders.iter().zip(costs) {
        let (mean, p999) = (cost.mean / voice_frames, cost.p999 / voice_frames);
        println!("| {name} | {mean:.2} | {p999:.2} | {:.2} |", faust / cost.mean);
    }

    println!(
        "\n| Init Saw | Worst spur below 20 kHz | Worst harmonic up to 18 kHz |\n|---|---|---|"
    );
    for key in [96, 108] {
        let samples = record(holding(plugin(&preset("Init Saw")?, SimdLevel::best())?, &[key]));
        let spectrum = Spectrum::new(&samples, RATE);
        let spur = spectrum.worst_spur_db(key_hz(key), 20e3);
        println!(
            "| Key {key} | {spur:.1} dB | {:.2} dB |",
            spectrum.worst_saw_error_db(key_hz(key), 18e3)
        );
    }
    Ok(())
}
