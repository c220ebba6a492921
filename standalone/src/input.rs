//! `--input`: an audio file as the rack's input.

use std::collections::VecDeque;
use std::error::Error;
use std::path::Path;

use anyhow::{Context, Result};
use consort_rack::formats::audio::{Converter, Decoder, Source};
use consort_rack::{Cue, Performer};

const READ_FRAMES: usize = 1 << 15;

fn cant_use(path: &Path) -> String {
    format!("can't use {}", path.display())
}

pub fn length_s(path: &Path) -> Result<f64> {
    let decoder = Decoder::open(&Source::file(path)).with_context(|| cant_use(path))?;
    Ok(decoder.info().frames as f64 / f64::from(decoder.info().rate))
}

/// A performer that hears a file, and then silence.
pub struct Listening {
    performer: Box<dyn Performer>,
    file: Converter,
    frames_read: u64,
    unheard: VecDeque<[f32; 2]>,
    block: [Vec<f32>; 2],
}

impl Listening {
    pub fn new(performer: Box<dyn Performer>, path: &Path, sample_rate: u32) -> Result<Self> {
        let file = Converter::open(&Source::file(path), sample_rate as f32)
            .with_context(|| cant_use(path))?;
        Ok(Self {
            performer,
            file,
            frames_read: 0,
            unheard: VecDeque::new(),
            block: Default::default(),
        })
    }
}

impl Performer for Listening {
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
    ) -> Result<(), Box<dyn Error + Send + Sync>> {
        let frames = out[0].len();
        while self.unheard.len() < frames && self.frames_read < self.file.frames() {
            self.unheard.extend(
                self.file
                    .read(self.frames_read, READ_FRAMES)
                    .map_err(|why| format!("can't read the input: {why}"))?,
            );
            self.frames_read += READ_FRAMES as u64;
        }
        for (side, channel) in self.block.iter_mut().enumerate() {
            channel.clear();
            channel.extend(
                self.unheard
                    .iter()
                    .map(|frame| frame[side])
                    .chain(std::iter::repeat(0.0))
                    .take(frames),
            );
        }
        self.unheard.drain(..frames.min(self.unheard.len()));
        self.performer.perform_with(Some(self.block.each_ref().map(Vec::as_slice)), out, cues)
    }
}
