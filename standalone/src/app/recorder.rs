//! Recording the output. The file is kept whole as it grows, so a crash loses only its last moment.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::live::Signals;
use crate::wav::{Depth, Format, Sink};

const PAUSE: Duration = Duration::from_millis(100);

/// Dropping it ends the recording, and waits for the file.
pub struct Recording {
    signals: Arc<Signals>,
    pub began: Instant,
    writer: Option<JoinHandle<Result<PathBuf>>>,
}

impl Recording {
    pub fn start(signals: Arc<Signals>) -> Self {
        // What the last recording has left behind is no part of this one.
        let mut tape = signals.tape.receiver();
        tape.iter_mut().for_each(|tape| while tape.receive().is_some() {});
        signals.unrecorded_frames.store(0, Relaxed);
        signals.is_recording.store(true, Relaxed);
        let own = Arc::clone(&signals);
        let write = move || {
            let folder = folder().context("there is no home folder")?;
            let (path, file) = new_take(&folder)
                .with_context(|| format!("can't write in {}", folder.display()))?;
            fill(&file, tape?, &own)
                .with_context(|| format!("{} ends early or has a gap", path.display()))?;
            Ok(path)
        };
        Self { signals, began: Instant::now(), writer: Some(thread::spawn(write)) }
    }

    pub fn stop(&self) {
        self.signals.is_recording.store(false, Relaxed);
    }

    pub fn is_stopping(&self) -> bool {
        !self.signals.is_recording.load(Relaxed)
    }

    /// The file, once it is finished.
    pub fn outcome(&mut self) -> Option<Result<PathBuf>> {
        self.writer.take_if(|writer| writer.is_finished())?.join().ok()
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        self.stop();
        self.writer.take().map(JoinHandle::join);
    }
}

fn folder() -> Option<PathBuf> {
    let user = directories::UserDirs::new()?;
    Some(user.audio_dir().unwrap_or(user.home_dir()).join("Consort"))
}

/// The file with the first number that is free.
fn new_take(folder: &Path) -> io::Result<(PathBuf, File)> {
    fs::create_dir_all(folder)?;
    let mut number = 0;
    loop {
        number += 1;
        let path = folder.join(format!("Take {number}.wav"));
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => return Ok((path, created?)),
        }
    }
}

fn fill(
    file: &File,
    mut tape: consort_rack::core::Receiver<[f32; 2]>,
    signals: &Signals,
) -> Result<()> {
    let format = Format { sample_rate: signals.sample_rate, channels: 2, depth: Depth::Float };
    let (mut sink, mut room, mut goes_on) =
        (Sink::new(file, format, 0)?, format.max_frames(), true);
    while goes_on {
        thread::sleep(PAUSE);
        goes_on = signals.is_recording.load(Relaxed);
        for [left, right] in (0..tape.waiting()).map_while(|_| tape.receive()) {
            room = room.checked_sub(1).context("it has reached WAV's limit of 4 GiB")?;
            sink.write(&[&[left], &[right]])?;
        }
        sink.flush()?;
    }
    let missing = signals.unrecorded_frames.load(Relaxed);
    ensure!(missing == 0, "the disk was too slow for {missing} frames");
    Ok(())
}
