//! A command's time on a device.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use consort_rack::buffers::{Capture, CaptureWriter};
use consort_rack::{Layers, Rack, Score};

use super::device::{self, Opening, Way};
use super::{DeviceArgs, Live};
use crate::input::Tape;

/// A file is fed to the rack in blocks of this length, as a device would.
const FEED_S: f64 = 0.02;

pub struct Session {
    live: Live,
    id: String,
    layers: Layers,
    feed: Option<Feed>,
}

struct Feed {
    tape: Tape,
    writer: CaptureWriter,
    began: Instant,
    blocks: u32,
}

impl Session {
    /// Starts a rack, which may hear a file, and says so of the sound with this name.
    pub fn start(
        (args, output): (&DeviceArgs, &Opening),
        (rack, score): (Rack, Score),
        input: Option<&Path>,
        name: &str,
    ) -> Result<Self> {
        super::report_only_this_threads_panics();
        let (id, rate, layers) =
            (device::id_of(&output.device), output.config.sample_rate, rack.layers().clone());
        let tape = input.map(|path| Tape::open(path, rate)).transpose()?;
        let mut live = Live::start(output, rack, score, args.midi.as_deref().unwrap_or_default())
            .with_context(|| format!("can't play on {id}"))?;
        live.signals.is_monitoring.store(true, Relaxed);
        let inputs = Some(live.inputs.names().join(", ")).filter(|names| !names.is_empty());
        let mut inputs = inputs.unwrap_or_else(|| "none connected".to_owned());
        if let Some(wanted) = &args.microphone {
            let device = Way::Input.find(wanted.as_deref())?;
            let id = device::id_of(&device);
            live.open_microphone(device).with_context(|| format!("can't record from {id}"))?;
            inputs += &format!("; the microphone {id} is on");
        }
        let feed = tape.map(|tape| {
            let (writer, capture) = Capture::new(rate, rate);
            live.listen_to(capture);
            Feed { tape, writer, began: Instant::now(), blocks: 0 }
        });
        eprintln!("playing {name:?} on {id} at {rate} Hz; MIDI: {inputs}; Ctrl-C stops");
        Ok(Self { live, id, layers, feed })
    }

    /// Call it every few milliseconds. It fails once a device has stopped.
    pub fn tend(&mut self) -> Result<()> {
        self.live.tend().map_err(|why| anyhow!("{} has stopped: {why}", self.id))?;
        if let Some(Feed { tape, writer, began, blocks }) = &mut self.feed {
            let rate = f64::from(self.live.signals.sample_rate);
            let frames = (FEED_S * rate) as u32;
            while f64::from(*blocks) * f64::from(frames) <= began.elapsed().as_secs_f64() * rate {
                writer.write(tape.take(frames as usize)?);
                *blocks += 1;
            }
        }
        self.live
            .microphone_loss()
            .map_or(Ok(()), |why| Err(anyhow!("the microphone has stopped: {why}")))
    }

    /// Stops the sound. It fails if a layer has.
    pub fn finish(self) -> Result<()> {
        let dropouts = self.live.signals.dropouts.load(Relaxed);
        drop(self.live);
        if dropouts > 0 {
            log::warn!("dropouts: {dropouts}; a larger buffer helps");
        }
        self.layers
            .first_failure()
            .map_or(Ok(()), |(name, failure)| Err(anyhow!("{name} failed: {failure}")))
    }
}
