//! The method: 48 kHz, stereo, blocks of 128, one thread, CPU time, best of five.

use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;
use consort_hosts::{ClapHost, state_of};
use consort_rack::core::dsp::SimdLevel;
use consort_rack::formats::midi::Song;
use consort_rack::{Cue, Patch, Performer, Presets, Score};

pub const RATE: u32 = 48_000;
pub const BLOCK: usize = 128;
pub const ROUNDS: usize = 5;
/// How long one block lasts.
pub const BLOCK_NS: f64 = 1e9 * BLOCK as f64 / RATE as f64;

pub type Stereo = [[f32; BLOCK]; 2];
/// Renders the next block.
pub type Render = Box<dyn FnMut(&mut Stereo)>;

pub struct Contender {
    pub name: String,
    pub render: Render,
}

/// Nanoseconds a block.
#[derive(Clone, Copy)]
pub struct Cost {
    pub mean: f64,
    pub p999: f64,
}

/// Times `blocks` blocks of each contender in turn, five times over, so that a busy spell on the
/// machine falls on all alike.
pub fn race(contenders: &mut [Contender], blocks: usize) -> Vec<Cost> {
    let mut best = vec![Cost { mean: f64::MAX, p999: f64::MAX }; contenders.len()];
    let mut out = [[0.0; BLOCK]; 2];
    for _ in 0..ROUNDS {
        for (contender, best) in contenders.iter_mut().zip(&mut best) {
            let started = cpu_time::ThreadTime::now();
            (0..blocks).for_each(|_| (contender.render)(black_box(&mut out)));
            best.mean = best.mean.min(started.elapsed().as_nanos() as f64 / blocks as f64);

            // Single blocks are timed apart, since reading the clock would add to the mean.
            let time_one = |_| {
                let started = Instant::now();
                (contender.render)(black_box(&mut out));
                started.elapsed()
            };
            let mut times: Vec<_> = (0..blocks).map(time_one).collect();
            times.sort();
            best.p999 = best.p999.min(times[blocks * 999 / 1000].as_nanos() as f64);
        }
    }
    best
}

pub fn preset(name: &str) -> Result<Patch> {
    Ok(Presets::factory(consort_script::catalog()).load(name)?.patch)
}

/// The bundled plugin, started live with a patch.
pub fn plugin(patch: &Patch, level: SimdLevel) -> Result<ClapHost> {
    // SAFETY: the only other threads are the plugins' parked workers, which read no variables.
    unsafe { std::env::set_var("CONSORT_SIMD", level.to_string()) };
    let mut host = ClapHost::bundled()?;
    host.load(&state_of(&patch.to_string()))?;
    host.start(RATE, BLOCK)?;
    Ok(host)
}

/// Plays `keys` in the first block, and holds them.
pub fn holding(host: ClapHost, keys: &[u8]) -> Render {
    sending(host, keys.iter().map(|&key| [0x90, key, 100]))
}

/// Sends MIDI messages in the first block.
pub fn sending(mut host: ClapHost, messages: impl Iterator<Item = [u8; 3]>) -> Render {
    let mut notes: Vec<_> = messages.map(|bytes| (0, Cue::Midi(bytes))).collect();
    Box::new(move |[left, right]| {
        host.perform([left, right], &mut notes.drain(..)).expect("the plugin plays");
    })
}

/// One second of the left channel, after a second to settle.
pub fn record(mut render: Render) -> Vec<f32> {
    let mut out = [[0.0; BLOCK]; 2];
    let next_block = |_| {
        render(&mut out);
        out[0]
    };
    (0..750).flat_map(next_block).skip(RATE as usize).collect()
}

/// The patch with `key=value` settings, parted by spaces.
pub fn with(mut patch: Patch, settings: &str) -> Result<Patch> {
    for (key, value) in settings.split_whitespace().filter_map(|setting| setting.split_once('=')) {
        patch.set(key, value)?;
    }
    Ok(patch)
}

/// The patch with every effect switched in and working.
pub fn with_all_effects(patch: Patch) -> Result<Patch> {
    let settings = "drive.on=1 eq.on=1 eq.low=3 eq.mid=-4 eq.high=2 chorus.on=1 a.delay=30 a.reverb=30 \
        compressor.on=1 compressor.threshold=-30";
    with(patch, settings)
}

/// Plays a song over and over, a block at a time.
pub fn repeating(
    name: &str,
    song: &Song,
    mut play: impl FnMut(&mut Stereo, &mut Score) + 'static,
) -> Contender {
    let whole = Score::new(song, RATE);
    let mut score = whole.clone();
    let render = move |out: &mut Stereo| {
        if score.frame() > score.end_frame() {
            score.clone_from(&whole);
        }
        play(out, &mut score);
    };
    Contender { name: name.to_owned(), render: Box::new(render) }
}

/// The plugin, repeating a song.
pub fn performing(mut host: ClapHost, song: &Song) -> Contender {
    repeating("Consort.clap", song, move |[left, right], score| {
        host.perform([left, right], &mut score.next_block(BLOCK)).expect("the plugin plays");
    })
}
