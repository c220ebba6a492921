//! `consort play`: the rack on an audio device, played by a song and by the MIDI inputs.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use clap::value_parser;
use consort_editor::{Host, OwnRack, Reloader};
use consort_rack::core::{WorkerThread, lock};
use consort_rack::formats::midi::Song;
use consort_rack::{MAX_TAIL_S, Rack, Score};

use crate::live::device::{self, Output, Wishes};
use crate::live::{self, Live};
use crate::{SoundArgs, Usage};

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

/// Runs the command.
pub fn run(args: &Args) -> Result<()> {
    if args.sound.input.is_some() {
        bail!(Usage("`--input` is for `consort render`".into()));
    }
    let patch = args.sound.patch()?;
    let song = if args.keep_open && args.sound.song.is_none() {
        Song::default()
    } else {
        args.sound.song(&patch)?
    };
    device::quieten_drivers();
    let device = args.device.as_deref().map_or_else(device::usual, device::named)?;
    let id = device::id_of(&device);
    let wishes = Wishes { rate: args.rate, channels: args.channels, block: args.block };
    let output = Output::new(device, wishes).with_context(|| {
        format!("can't open {id}; `consort devices` lists the outputs, and `--device` chooses one")
    })?;
    let rate = output.config.sample_rate;
    let is_named = |wanted: &&String| {
        live::midi_inputs()
            .iter()
            .any(|(name, _)| name.to_lowercase().contains(&wanted.to_lowercase()))
    };
    if let Some(wanted) = args.midi.as_ref().filter(|wanted| !is_named(wanted)) {
        bail!(Usage(format!("there is no MIDI input `{wanted}`; `consort devices` lists them")));
    }

    live::report_only_this_threads_panics();
    let (host, options) =
        (OwnRack::new(patch.clone()), output.options().with_simd(args.sound.simd));
    let rack = host.build(|patch| Rack::new(patch, options, WorkerThread::default()));
    let mut remote = lock(host.remote()).take().expect("a rack has been built");
    let mut reloader = Reloader::new(host);
    reloader.follow(&patch);
    let score = if song.events.is_empty() { Score::default() } else { Score::new(&song, rate) };
    let song_end = (song.length_s * f64::from(rate)) as u64;

    let (stopper, stop) = mpsc::channel();
    ctrlc::set_handler(move || _ = stopper.send(()))?;
    let mut live = Live::start(&output, rack, score, args.midi.as_deref().unwrap_or_default())
        .with_context(|| format!("can't play on {id}"))?;
    let inputs = Some(live.inputs.names().join(", ")).filter(|names| !names.is_empty());
    let inputs = inputs.as_deref().unwrap_or("none connected");
    eprintln!("playing {:?} on {id} at {rate} Hz; MIDI: {inputs}; Ctrl-C stops", patch.name);

    while stop.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
        live.tend().map_err(|why| anyhow!("{id} has stopped: {why}"))?;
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
    let dropouts = live.signals.dropouts.load(Relaxed);
    drop(live);
    if dropouts > 0 {
        log::warn!("dropouts: {dropouts}; a larger buffer helps");
    }
    crate::files::warn_of_lost_notes(&patch);
    match remote.layers().first_failure() {
        Some((name, failure)) => bail!("{name} failed: {failure}"),
        None => Ok(()),
    }
}
