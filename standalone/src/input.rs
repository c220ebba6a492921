//! `--input`: an audio file as the rack's input.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use consort_rack::formats::audio::{Converter, Decoder, Source};
use consort_rack::{Cue, Failed, Performer};

const READ_FRAMES: usize = 1 << 15;

fn cant_use(path: &Path) -> String {
    format!("can't use {}", path.display())
}

pub fn length_s(path: &Path) -> Result<f64> {
    let decoder = Decoder::open(&Source::file(path)).with_context(|| cant_use(path))?;
    Ok(decoder.info().frames as f64 / f64::from(decoder.info().rate))
}

/// A file's sound at some rate, and then silence.
pub struct Tape {
    path: PathBuf,
    file: Converter,
    frames_read: u64,
    unheard: VecDeque<[f32; 2]>,
}

impl Tape {
    pub fn open(path: &Path, sample_rate: u32) -> Result<Self> {
        let file = Converter::open(&Source::file(path), sample_rate as f32)
            .with_context(|| cant_use(path))?;
        Ok(Self { path: path.to_owned(), file, frames_read: 0, unheard: VecDeque::new() })
    }

    /// The next so many frames.
    pub fn take(&mut self, frames: usize) -> Result<impl ExactSizeIterator<Item = [f32; 2]>> {
        while self.unheard.len() < frames && self.frames_read < self.file.frames() {
            self.unheard.extend(
                self.file
                    .read(self.frames_read, READ_FRAMES)
                    .with_context(|| cant_use(&self.path))?,
            );
            self.frames_read += READ_FRAMES as u64;
        }
        self.unheard.resize(self.unheard.len().max(frames), [0.0; 2]);
        Ok(self.unheard.drain(..frames))
    }
}

/// A performer that hears a file.
pub struct Listening<'a> {
    performer: Box<dyn Performer + 'a>,
    tape: Tape,
}

impl<'a> Listening<'a> {
    pub fn new(performer: Box<dyn Performer + 'a>, path: &Path, sample_rate: u32) -> Result<Self> {
        Ok(Self { performer, tape: Tape::open(path, sample_rate)? })
    }
}

impl Performer for Listening<'_> {
    fn latency(&self) -> usize {
        self.performer.latency()
    }

    fn channels(&self) -> usize {
        self.performer.channels()
    }

    fn perform_with(
        &mut self,
        _: Option<[&[f32]; 2]>,
        out: &mut [&mut [f32]],
        cues: &mut dyn Iterator<Item = (usize, Cue)>,
    ) -> Result<(), Failed> {
        let (left, right): (Vec<_>, Vec<_>) =
            self.tape.take(out[0].len())?.map(<(f32, f32)>::from).unzip();
        self.performer.perform_with(Some([&left, &right]), out, cues)
    }
}
