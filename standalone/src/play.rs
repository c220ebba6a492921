//! `consort play`: the rack on an audio device, played by a song and by the MIDI inputs.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Result, bail};
use consort_editor::{Host, OwnRack, Reloader};
use consort_rack::core::{WorkerThread, lock};
use consort_rack::formats::midi::Song;
use consort_rack::{MAX_TAIL_S, Rack, Score};

use crate::live::{DeviceArgs, Session};
use crate::sound::NOBODY_LISTENS;
use crate::{SoundArgs, Usage};

const POLL: Duration = Duration::from_millis(5);

/// Plays a song and the MIDI inputs on an audio device.
#[derive(clap::Parser, Clone, Debug)]
pub struct Args {
    #[command(flatten)]
    sound: SoundArgs,
    /// Goes on until it is stopped, for playing from a keyboard. No demo phrase plays.
    #[arg(long, conflicts_with = "duration")]
    keep_open: bool,
    #[command(flatten)]
    devices: DeviceArgs,
}

/// Runs the command.
pub fn run(args: &Args) -> Result<()> {
    let patch = args.sound.patch()?;
    let has_microphone = args.devices.microphone.is_some();
    if has_microphone && !patch.listens() {
        bail!(Usage(NOBODY_LISTENS.into()));
    }
    let is_endless = args.keep_open || (has_microphone && args.sound.song.is_none());
    let song = if is_endless && args.sound.song.is_none() {
        Song::default()
    } else {
        args.sound.song(&patch)?
    };
    let output = args.devices.output()?;
    let rate = output.config.sample_rate;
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
    let mut live = Session::start(
        (&args.devices, &output),
        (rack, score),
        args.sound.input.as_deref(),
        &patch.name,
    )?;

    while stop.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
        live.tend()?;
        // What has been rendered takes a few buffers more to be heard.
        let heard = remote.frame().saturating_sub(3 * u64::from(output.block_frames));
        let tail_is_over =
            remote.meters().asleep || heard > song_end + MAX_TAIL_S * u64::from(rate);
        if args
            .sound
            .frames(rate)
            .map_or(!is_endless && heard > song_end && tail_is_over, |end| heard > end)
        {
            break;
        }
    }
    crate::files::warn_of_lost_notes(&patch);
    live.finish()
}
