//! A game's tracks, through the library: 256 moving sources against OpenAL Soft, and 32 plain ones against kira.

use std::f32::consts::TAU;

use anyhow::{Result, anyhow};
use consort_measure::fixtures::{Wav, sine};
use consort_measure::openal::{OpenAl, Output, al};
use consort_measure::{Spectrum, db, rms};
use consort_rack::core::dsp::{Random, SimdLevel};
use consort_rack::core::{Pace, WorkerThread};
use consort_rack::space::{Layout, Source};
use consort_rack::tracks::{Clip, Play, Tracks};
use consort_rack::{Catalog, Options, Patch, Rack};
use kira::backend::{Backend, Renderer};
use kira::sound::static_sound::StaticSoundData;
use kira::{AudioManager, AudioManagerSettings, Frame};

use crate::timing::{BLOCK, Contender, RATE, Render, race};

const CLIP_RATE: u32 = 44_100;
/// The blocks that a source takes to go once round the listener.
const LAP: usize = 750;

/// Each source's pitch, and where it is in each block of a lap. They fill the whole sphere, from 2 to 20 m.
struct Orbits {
    pitches: Vec<f32>,
    places: Vec<Vec<[f32; 3]>>,
}

impl Orbits {
    fn new(sources: usize) -> Self {
        let mut random = Random::new(3);
        let orbits: Vec<_> = (0..sources)
            .map(|_| (2.0 + 18.0 * random.unit(), random.bipolar(), random.unit()))
            .collect();
        let place = |block: usize, &(radius, up, phase): &(f32, f32, f32)| {
            let (sin, cos) = (TAU * (block as f32 / LAP as f32 + phase)).sin_cos();
            let level = (1.0 - up * up).sqrt();
            [level * sin, up, level * cos].map(|share| share * radius)
        };
        Self {
            pitches: (0..sources)
                .map(|source| 0.7 + 0.7 * (source as f32 + 0.3) / sources as f32)
                .collect(),
            places: (0..LAP)
                .map(|block| orbits.iter().map(|orbit| place(block, orbit)).collect())
                .collect(),
        }
    }
}

/// Through a file, so that it is kept in 16 bits as the peer's is.
fn clip(wav: &Wav) -> Result<Clip> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(file.path(), wav.bytes())?;
    Ok(Clip::load(file.path())?)
}

fn live_rack(level: SimdLevel, layout: Layout, count: usize) -> (Rack, Tracks) {
    let options = Options::new(RATE as f32, Pace::live(BLOCK, RATE as f32))
        .with_simd(level)
        .with_layout(layout);
    let mut rack = Rack::new(&Patch::new(Catalog::built_in()), options, WorkerThread::default());
    let tracks = rack.tracks(count, WorkerThread::default());
    (rack, tracks)
}

/// Quiet enough that our limiter rests, as the peers' are off.
const VOLUME: f32 = 0.05;

fn our_orbits(
    hz: f64,
    sources: usize,
    (level, layout): (SimdLevel, Layout),
    output: Output,
) -> Result<Render> {
    let (Orbits { pitches, places }, clip) =
        (Orbits::new(sources), clip(&Wav::mono(tone(hz), CLIP_RATE))?);
    let (mut rack, mut tracks) = live_rack(level, layout, sources);
    tracks.set_binaural(output == Output::Hrtf);
    let play = |&pitch| tracks.play(&clip, Play::default().endless().speed(pitch).volume(VOLUME));
    let (playing, mut block) = (pitches.iter().map(play).collect::<Result<Vec<_>, _>>()?, 0);
    let mut all = vec![0.0; BLOCK * layout.channels()];
    Ok(Box::new(move |out| {
        block = (block + 1) % LAP;
        for (&track, &place) in playing.iter().zip(&places[block]) {
            tracks.place(track, Source::at(place)).expect("it is a place");
        }
        rack.render(if layout == Layout::Stereo { out.as_flattened_mut() } else { &mut all });
    }))
}

fn their_orbits(hz: f64, sources: usize, output: Output) -> Result<(String, Render)> {
    let (Orbits { pitches, places }, mut block) = (Orbits::new(sources), 0);
    let mut device = OpenAl::new(output, RATE, (&tone(hz), CLIP_RATE), sources)?;
    device.change(|set| {
        for (source, &pitch) in pitches.iter().enumerate() {
            set.source(source, al::PITCH, [pitch]);
            set.source(source, al::GAIN, [VOLUME]);
            set.play(source);
        }
    });
    let name = format!("OpenAL {}", device.version());
    let render = Box::new(move |out: &mut [[f32; BLOCK]; 2]| {
        block = (block + 1) % LAP;
        device.change(|set| {
            places[block]
                .iter()
                .enumerate()
                .for_each(|(source, &place)| set.source(source, al::POSITION, place))
        });
        device.render(out.as_flattened_mut());
    });
    Ok((name, render))
}

fn tone(hz: f64) -> Vec<f32> {
    sine(hz, CLIP_RATE, 2 * CLIP_RATE as usize)
}

/// The first contender is the peer.
fn report(title: &str, mut contenders: Vec<Contender>, sources: usize) {
    let costs = race(&mut contenders, 1000);
    println!(
        "| {title} | ns a source a frame | 99.9th percentile | Times as fast |\n|---|---|---|---|"
    );
    for (Contender { name, .. }, cost) in contenders.iter().zip(&costs) {
        let [mean, p999] = [cost.mean, cost.p999].map(|ns| ns / (sources * BLOCK) as f64);
        println!("| {name} | {mean:.2} | {p999:.2} | {:.2} |", costs[0].mean / cost.mean);
    }
    println!();
}

/// Two seconds of the left channel of interleaved blocks, after a second to settle.
fn left(mut render: Render) -> Vec<f32> {
    let mut out = [[0.0; BLOCK]; 2];
    let blocks = (0..3 * RATE as usize / BLOCK).flat_map(|_| {
        render(&mut out);
        out
    });
    let left: Vec<_> = blocks.flatten().step_by(2).skip(RATE as usize).collect();
    assert!(rms(&left) > 1e-4, "it is silent");
    left
}

pub fn run_3d() -> Result<()> {
    for sources in [256, 16] {
        for (title, output) in [("panned", Output::Panned), ("HRTF", Output::Hrtf)] {
            let (name, render) = their_orbits(440.0, sources, output)?;
            let mut contenders = vec![Contender { name, render }];
            let mut setups: Vec<_> =
                SimdLevel::available().map(|level| (level, Layout::Stereo)).collect();
            setups.extend(
                (output == Output::Panned).then_some((SimdLevel::best(), Layout::Surround71)),
            );
            for (level, layout) in setups {
                let render = our_orbits(440.0, sources, (level, layout), output)?;
                contenders
                    .push(Contender { name: format!("Consort, {level}, {layout:?}"), render });
            }
            report(&format!("{sources} {title}"), contenders, sources);
        }
    }

    println!(
        "| One source circling in 2 s | All that lies over 100 Hz from its tone, at 1 kHz | At 10 kHz |\n|---|---|---|"
    );
    for (title, output) in [("panned", Output::Panned), ("HRTF", Output::Hrtf)] {
        for is_ours in [true, false] {
            let noise_db = |hz: f64| {
                let render = match is_ours {
                    true => our_orbits(hz, 1, (SimdLevel::best(), Layout::Stereo), output)?,
                    false => their_orbits(hz, 1, output)?.1,
                };
                let (spectrum, hz) =
                    (Spectrum::new(&left(render), RATE), hz * f64::from(Orbits::new(1).pitches[0]));
                let noise = spectrum.band(20.0, hz - 100.0).hypot(spectrum.band(hz + 100.0, 2e4));
                anyhow::Ok(db(noise / spectrum.band(hz - 100.0, hz + 100.0)))
            };
            let name = if is_ours { "Consort" } else { "OpenAL" };
            println!("| {name}, {title} | {:.1} dB | {:.1} dB |", noise_db(1e3)?, noise_db(1e4)?);
        }
    }
    Ok(())
}

/// Hands kira's renderer over, in place of giving it a device.
struct Captive(Option<Renderer>);

impl Backend for Captive {
    type Settings = ();
    type Error = ();

    fn setup((): (), _: usize) -> Result<(Self, u32), ()> {
        Ok((Self(None), RATE))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), ()> {
        self.0 = Some(renderer);
        Ok(())
    }
}

fn kira(wav: &Wav) -> Result<Render> {
    let settings =
        AudioManagerSettings::<Captive> { internal_buffer_size: BLOCK, ..Default::default() };
    let mut manager = AudioManager::new(settings).map_err(|()| anyhow!("kira doesn't start"))?;
    let frames = wav
        .samples
        .chunks(wav.channels.into())
        .map(|frame| Frame::new(frame[0], frame[frame.len() - 1]));
    let sound = StaticSoundData {
        sample_rate: wav.rate,
        frames: frames.collect(),
        settings: Default::default(),
        slice: None,
    };
    let sound = sound.loop_region(..).volume(db(VOLUME.into()) as f32);
    for track in 0..Tracks::DEFAULT {
        manager.play(sound.start_position(start_s(track)))?;
    }
    Ok(Box::new(move |out| {
        let renderer = manager.backend_mut().0.as_mut().expect("it has started");
        renderer.on_start_processing();
        renderer.process(out.as_flattened_mut(), 2);
    }))
}

fn start_s(track: usize) -> f64 {
    0.0617 * track as f64
}

pub fn run_tracks() -> Result<()> {
    for (title, channels, rate, is_float) in [
        ("Mono, 16 bits, 44.1 kHz", 1, CLIP_RATE, false),
        ("Stereo, 16 bits, 44.1 kHz", 2, CLIP_RATE, false),
        ("Stereo, float, 44.1 kHz", 2, CLIP_RATE, true),
        ("Stereo, 16 bits, 48 kHz", 2, RATE, false),
    ] {
        let samples =
            sine(440.0, rate * u32::from(channels), 2 * usize::from(channels) * rate as usize);
        let wav = Wav { samples, channels, rate, is_float, marks: None };
        let mut contenders = vec![Contender { name: "kira".into(), render: kira(&wav)? }];
        for level in SimdLevel::available() {
            let ((mut rack, mut tracks), clip) =
                (live_rack(level, Layout::Stereo, Tracks::DEFAULT), clip(&wav)?);
            for track in 0..Tracks::DEFAULT {
                tracks
                    .play(&clip, Play::default().endless().volume(VOLUME).skip(start_s(track)))?;
            }
            let render: Render = Box::new(move |out| rack.render(out.as_flattened_mut()));
            contenders.push(Contender { name: format!("Consort, {level}"), render });
        }
        report(title, contenders, Tracks::DEFAULT);
    }
    Ok(())
}
