//! One recording being played forward, with a loop, and nothing else done to it.

use std::ops::Range;
use std::sync::Arc;

use consort_core::{Failure, Stream};
use consort_dsp::Quantum;
use consort_dsp::resample::{MAX_STEP, Quality, Resampler};
use consort_dsp::simd::Simd;

use super::playhead::{Frames, Playhead};
use super::route::{FOR_EVER, Route};
use super::{Sample, Windows};

/// A recording with a place in it. Only dropping it can free memory.
#[repr(C)]
pub struct Tape {
    is_short: bool,
    is_stereo: bool,
    quality: Quality,
    playhead: Playhead,
    sample: Arc<Sample>,
}

impl Tape {
    /// At the recording's start. `looped` is repeated so many times, or for ever.
    pub fn new(
        sample: Arc<Sample>,
        looped: Range<u64>,
        repeats: Option<u32>,
        quality: Quality,
    ) -> Self {
        let end = sample.info.frames as i64;
        let looped = (looped.start as i64).min(end)..(looped.end as i64).min(end);
        let route = match repeats.map_or(FOR_EVER, i64::from).min(FOR_EVER) {
            repeats if repeats == 0 || looped.is_empty() => Route { end, ..Route::default() },
            repeats => Route { end, looped, repeats, ..Route::default() },
        };
        let whole = sample.page(0).filter(|_| !sample.streams()).cloned();
        let (is_short, is_stereo) = (sample.is_short(), sample.channels() == 2);
        Self { is_short, is_stereo, quality, playhead: Playhead::new(route, 0, whole), sample }
    }

    /// What it plays.
    pub fn sample(&self) -> &Arc<Sample> {
        &self.sample
    }

    /// Whether [`read`](Self::read) fills both channels, or only the first.
    #[inline(always)]
    pub fn is_stereo(&self) -> bool {
        self.is_stereo
    }

    /// The recording's frame that is read next.
    pub fn frame(&self) -> u64 {
        self.playhead.frame().map_or(self.sample.info.frames, |frame| frame as u64)
    }

    /// Goes to a frame. The loop keeps the repeats that are left, unless that frame lies after it.
    pub fn seek(&mut self, frame: u64) {
        self.playhead.seek(frame.min(self.sample.info.frames) as i64);
    }

    /// Plays on past the loop's end, when it next comes there.
    pub fn leave_loop(&mut self) {
        self.playhead.leave_loop(self.quality);
    }

    /// Sets how far it moves with each frame of the output, as the resampler counts that.
    #[inline(always)]
    pub fn set_step(&mut self, step: i64) {
        self.playhead.step = step.clamp(1, MAX_STEP);
    }

    /// Orders what it will soon need from the disk. Returns whether it has the next quantum, and so many
    /// frames more.
    pub fn fetch(
        &mut self,
        stream: (&mut Stream<Sample>, usize),
        sample_rate: f32,
        spare_frames: f32,
    ) -> Result<bool, Failure> {
        self.playhead.fetch(stream, &self.sample, self.quality, (sample_rate, spare_frames))
    }

    /// Renders the quantum from its place on, and stays there.
    #[inline(always)]
    pub fn read<S: Simd>(
        &mut self,
        simd: S,
        (resampler, windows): (Resampler, &mut Windows),
        (stream, cursor): (&Stream<Sample>, usize),
        out: &mut [Quantum; 2],
    ) {
        let samples = std::slice::from_ref(&self.sample);
        let reach = || Frames { samples, recordings: &[0; 2], stream, cursor };
        let (filters, playhead) = ((resampler, self.quality), &mut self.playhead);
        let mono = std::array::from_mut;
        match (self.is_short, self.is_stereo) {
            (true, false) => {
                playhead.read(simd, filters, reach, &mut windows.short, mono(&mut out[0]))
            }
            (true, true) => playhead.read(simd, filters, reach, &mut windows.short, out),
            (false, false) => {
                playhead.read(simd, filters, reach, &mut windows.float, mono(&mut out[0]))
            }
            (false, true) => playhead.read(simd, filters, reach, &mut windows.float, out),
        }
    }

    /// Moves on by so many frames of the output. Returns whether any sound is left.
    #[inline(always)]
    pub fn advance(&mut self, frames: usize) -> bool {
        self.playhead.position += frames as i64 * self.playhead.step;
        !self.playhead.is_past_its_run() || {
            self.playhead.rewind();
            !self.playhead.is_over(self.quality)
        }
    }
}
