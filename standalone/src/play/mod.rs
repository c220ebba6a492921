//! `consort play`: the rack on an audio device, played by a song and by the MIDI inputs.

mod clock;
mod device;
#[cfg(target_os = "linux")]
mod jack_midi;
mod midi;
mod stream;

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::value_parser;
use consort_rack::core::{Pace, WorkerThread};
use consort_rack::formats::midi::Song;
use consort_rack::{MAX_TAIL_S, Options, Rack, Score};
use cpal::ErrorKind;
use cpal::traits::StreamTrait;

use self::clock::Clock;
use self::device::Output;
pub use self::device::audio_outputs;
pub use self::midi::midi_inputs;
use crate::SoundArgs;

const POLL: Duration = Duration::from_millis(20);

/// Plays a song and the MIDI inputs on an audio device.
#[derive(clap::Parser, Clone, Debug)]
pub struct Args {
    #[command(flatten)]
    sound: SoundArgs,
    /// Goes on until it is stopped, for playing from a keyboard. No demo phrase plays.
    #[arg(long, conflicts_with = "duration")]
    keep_open: bool,
    /// An id from `consort devices`, or a part of one. The default is JACK if it runs, and
    /// otherwise the system's output.
    #[arg(long, value_name = "ID")]
    device: Option<String>,
    /// Listens only to the MIDI inputs with this in their names. The default is all.
    #[arg(long, value_name = "NAME")]
    midi: Option<String>,
    /// The sample rate. The default is the device's own.
    #[arg(long, value_name = "HZ", value_parser = value_parser!(u32).range(8000..=192_000))]
    rate: Option<u32>,
    /// How many of the device's channels to open. The default is the device's own choice.
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    channels: Option<u16>,
    /// The device's buffer size. The default is 256, or the nearest that the device has.
    #[arg(long, value_name = "FRAMES", value_parser = value_parser!(u32).range(1..=1 << 20))]
    block: Option<u32>,
}

/// What interrupts the wait for the song's end.
enum News {
    Stop,
    Stream(cpal::Error),
}

/// Runs the command.
pub fn run(args: &Args) -> Result<()> {
    let patch = args.sound.patch()?;
    let song = if args.keep_open && args.sound.song.is_none() {
        Song::default()
    } else {
        args.sound.song()?
    };
    let output = Output::find(args)?;
    let rate = output.config.sample_rate;

    // The usual hook would print a backtrace from the audio thread. The worker logs the failure.
    let report = std::panic::take_hook();
    let main = std::thread::current().id();
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().id() == main {
            report(panic);
        }
    }));

    let pace = Pace::live(output.block_frames as usize, rate as f32);
    let options = Options::new(rate as f32, pace).with_simd(args.sound.simd);
    let mut rack = Rack::new(&patch, options, WorkerThread::default());
    let mut remote = rack.remote();
    let clock = Arc::new(Clock::new(rate));
    let inputs = midi::Inputs::connect(&mut rack, &clock, args.midi.as_deref())?;
    let score = if song.events.is_empty() { Score::default() } else { Score::new(&song, rate) };
    let song_end = (song.length_s * f64::from(rate)) as u64;

    let (sender, news) = mpsc::sync_channel(64);
    let stopper = sender.clone();
    ctrlc::set_handler(move || _ = stopper.send(News::Stop))?;
    let on_error = move |error| _ = sender.try_send(News::Stream(error));
    let stream = stream::open(&output, stream::Player::new(rack, score, clock), on_error)
        .and_then(|stream| stream.play().map(|()| stream))
        .with_context(|| format!("can't play on {}", output.id))?;
    eprintln!(
        "playing {:?} on {} at {rate} Hz; MIDI: {inputs}; Ctrl-C stops",
        patch.name, output.id
    );

    let mut dropouts = 0;
    loop {
        match news.recv_timeout(POLL) {
            Ok(News::Stop) | Err(RecvTimeoutError::Disconnected) => break,
            Ok(News::Stream(error)) => match error.kind() {
                ErrorKind::Xrun => dropouts += 1,
                ErrorKind::DeviceChanged | ErrorKind::RealtimeDenied => log::warn!("{error}"),
                _ => bail!("{} has stopped: {error}", output.id),
            },
            Err(RecvTimeoutError::Timeout) => {}
        }
        // What has been rendered takes a few buffers more to be heard.
        let heard = remote.frame().saturating_sub(3 * u64::from(output.block_frames));
        let tail_is_over =
            remote.meters().asleep || heard > song_end + MAX_TAIL_S * u64::from(rate);
        if args
            .sound
            .frames(rate)
            .map_or(!args.keep_open && heard > song_end && tail_is_over, |end| heard > end)
        {
            break;
        }
    }
    drop(stream);
    if dropouts > 0 {
        log::warn!("dropouts: {dropouts}; a larger buffer helps");
    }
    match remote.layers().first_failure() {
        Some((name, failure)) => bail!("{name} failed: {failure}"),
        None => Ok(()),
    }
}
