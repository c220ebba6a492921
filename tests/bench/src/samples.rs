//! 128 looping mono voices from 44.1 kHz, moved by up to 16 semitones, through a resonant lowpass.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use consort_measure::fixtures::{SoundFont, Zone, sine};
use consort_measure::{Spectrum, db, key_hz};
use consort_rack::Patch;
use consort_rack::core::dsp::SimdLevel;
use rustysynth::{Synthesizer, SynthesizerSettings};

use crate::timing::{BLOCK, Contender, RATE, Render, plugin, race, record, sending, with};

const VOICES: usize = 128;
const SAMPLE_RATE: u32 = 44_100;
/// A cutoff of 3.3 kHz and 6 dB of resonance, as SoundFont generators.
const LOWPASS: [(u16, i16); 2] = [(8, 10_400), (9, 60)];

/// A patch that plays a file with no effects.
pub fn playing(file: &Path) -> Result<Patch> {
    let mut patch = Patch::new(consort_script::catalog());
    let index = patch.catalog().attachment_index("a.sampler.file").expect("there is a sampler");
    patch.choose_file(index, file)?;
    patch.make_dry();
    Ok(patch)
}

/// At 256 voices, with no effects.
pub fn rustysynth(file: &Path) -> Result<Synthesizer> {
    let mut settings = SynthesizerSettings::new(RATE as i32);
    (settings.maximum_polyphony, settings.enable_reverb_and_chorus) = (256, false);
    let font = rustysynth::SoundFont::new(&mut File::open(file)?)?;
    Ok(Synthesizer::new(&Arc::new(font), &settings)?)
}

pub fn send(synthesizer: &mut Synthesizer, bytes: [u8; 3]) {
    let [status, first, second] = bytes.map(i32::from);
    synthesizer.process_midi_message(status & 0x0F, status & 0xF0, first, second);
}

fn write_font(path: &Path, hz: f64, generators: &[(u16, i16)]) -> Result<()> {
    let (looped, first_sample) = ((54, 1), (53, 0));
    let zone =
        Zone { generators: [generators, &[looped, first_sample]].concat(), ..Zone::default() };
    let samples = vec![sine(hz, SAMPLE_RATE, 2 * SAMPLE_RATE as usize)];
    let font = SoundFont { samples, presets: vec![(0, 0, vec![zone])], is_deep: false };
    Ok(fs::write(path, font.bytes())?)
}

fn theirs(file: &Path, notes: &[[u8; 3]]) -> Result<Render> {
    let mut synthesizer = rustysynth(file)?;
    notes.iter().for_each(|&note| send(&mut synthesizer, note));
    Ok(Box::new(move |[left, right]| synthesizer.render(left, right)))
}

fn ours(file: &Path, quality: &str, level: SimdLevel, notes: &[[u8; 3]]) -> Result<Render> {
    // Quiet enough that the limiter rests, as the peer has none.
    let settings = format!("a.sampler.quality={quality} a.level=-12");
    Ok(sending(plugin(&with(playing(file)?, &settings)?, level)?, notes.iter().copied()))
}

pub fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("held.sf2");
    write_font(&file, 440.0, &LOWPASS)?;
    let note = |voice: usize| [0x90 + (voice / 33) as u8, 44 + (voice % 33) as u8, 100];
    let notes: Vec<_> = (0..VOICES).map(note).collect();
    let mut contenders =
        vec![Contender { name: "rustysynth".into(), render: theirs(&file, &notes)? }];
    let levels = SimdLevel::available().map(|level| ("standard", level));
    for (quality, level) in levels.chain([("best", SimdLevel::best())]) {
        let render = ours(&file, quality, level, &notes)?;
        contenders.push(Contender { name: format!("Consort, {quality}, {level}"), render });
    }
    let costs = race(&mut contenders, 1000);
    println!("| | ns a voice a frame | 99.9th percentile | Times as fast as rustysynth |");
    println!("|---|---|---|---|");
    for (Contender { name, .. }, cost) in contenders.iter().zip(&costs) {
        let [mean, p999] = [cost.mean, cost.p999].map(|ns| ns / (VOICES * BLOCK) as f64);
        println!("| {name} | {mean:.2} | {p999:.2} | {:.2} |", costs[0].mean / cost.mean);
    }

    println!("\n| | Worst spur: 5 and 10 kHz, ±7 semitones | Response at 15 kHz |\n|---|---|---|");
    report_quality("rustysynth", folder.path(), theirs)?;
    for quality in ["standard", "best"] {
        let start = |file: &Path, notes: &[[u8; 3]]| ours(file, quality, SimdLevel::best(), notes);
        report_quality(&format!("Consort, {quality}"), folder.path(), start)?;
    }
    Ok(())
}

fn report_quality(
    name: &str,
    folder: &Path,
    start: impl Fn(&Path, &[[u8; 3]]) -> Result<Render>,
) -> Result<()> {
    let measure = |hz: f64, key: u8| {
        let file = folder.join(format!("{hz}.sf2"));
        write_font(&file, hz, &[])?;
        let spectrum = Spectrum::new(&record(start(&file, &[[0x90, key, 127]])?), RATE);
        let heard_hz = hz * key_hz(key) / key_hz(60);
        anyhow::Ok((spectrum.amplitude(heard_hz), spectrum.strongest_but(heard_hz)))
    };
    let mut worst = f64::MIN;
    for (hz, key) in [(5e3, 53), (5e3, 67), (10e3, 53), (10e3, 67)] {
        let (tone, spur) = measure(hz, key)?;
        worst = worst.max(db(spur / tone));
    }
    let response = db(measure(15e3, 60)?.0 / measure(500.0, 60)?.0);
    println!("| {name} | {worst:.1} dB | {response:+.2} dB |");
    Ok(())
}
