//! A little game scene: `game` plays it on the default device, and `game OUT.wav` writes it to a file.
//! `HEADPHONES=1` makes it binaural, and `MUSIC=FILE` streams that file.

mod scene;

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, thread};

use consort_rack::core::Pace;
use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};

use crate::scene::{LENGTH_S, Scene};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PICTURES_A_SECOND: u32 = 60;

fn main() -> Result<()> {
    match env::args_os().nth(1) {
        Some(path) => write(path.as_ref()),
        None => play(),
    }
}

fn play() -> Result<()> {
    let device = cpal::default_host().default_output_device().ok_or("there is no audio output")?;
    let config = cpal::StreamConfig { channels: 2, ..device.default_output_config()?.config() };
    let pace = Pace::live(1024, config.sample_rate as f32);
    let (mut scene, mut rack) = Scene::new(config.sample_rate, pace)?;
    let render = move |out: &mut [f32], _: &_| rack.render(out);
    let stream = device.build_output_stream(config, render, |why| eprintln!("{why}"), None)?;
    stream.play()?;

    let started = Instant::now();
    while started.elapsed().as_secs_f32() < LENGTH_S {
        scene.update(started.elapsed().as_secs_f32())?;
        thread::sleep(Duration::from_secs(1) / PICTURES_A_SECOND);
    }
    Ok(())
}

fn write(path: &Path) -> Result<()> {
    const RATE: u32 = 48_000;
    let (mut scene, mut rack) = Scene::new(RATE, Pace::Offline)?;
    let (mut file, mut block) = (wav(path, RATE)?, [0.0; 2 * (RATE / PICTURES_A_SECOND) as usize]);
    for picture in 0..(LENGTH_S * PICTURES_A_SECOND as f32) as u32 {
        scene.update(picture as f32 / PICTURES_A_SECOND as f32)?;
        rack.render(&mut block);
        block.iter().try_for_each(|&sample| file.write_sample(sample))?;
    }
    Ok(file.finalize()?)
}

fn wav(
    path: &Path,
    sample_rate: u32,
) -> Result<hound::WavWriter<std::io::BufWriter<std::fs::File>>> {
    let sample_format = hound::SampleFormat::Float;
    Ok(hound::WavWriter::create(
        path,
        hound::WavSpec { channels: 2, sample_rate, bits_per_sample: 32, sample_format },
    )?)
}
