//! Stereo sound that is written at one rate and read at another.

use super::{FRAME, MAX_SPAN, Quality, Resampler};
use crate::{QUANTUM, Quantum, SimdLevel, vectorize};

/// Through the best filter, at a speed that can be trimmed to follow another clock.
pub struct Converter {
    resampler: Resampler,
    simd: SimdLevel,
    channels: [Vec<f32>; 2],
    position: i64,
    untrimmed_step: i64,
    /// How many frames before the position the filter may read.
    history: i64,
    /// Changes the speed by so many parts in [`TRIMS_IN_ONE`](Self::TRIMS_IN_ONE), and by at most
    /// [`MAX_TRIM`](Self::MAX_TRIM) either way.
    pub trim: i64,
}

impl Converter {
    /// It is a power of two, so that between equal rates the position comes back to a whole frame,
    /// where samples pass unchanged.
    pub const TRIMS_IN_ONE: i64 = 2048;
    /// 3.4 cents.
    pub const MAX_TRIM: i64 = 4;

    /// Nothing else allocates, as long as at most so many frames are pushed, and only while it isn't
    /// ready. [`restart`](Self::restart) it before its first use.
    pub fn new(max_pushed: usize) -> Self {
        Self {
            resampler: Resampler::shared(),
            simd: SimdLevel::best(),
            channels: [(); 2].map(|()| Vec::with_capacity(MAX_SPAN + max_pushed)),
            position: 0,
            untrimmed_step: FRAME,
            history: 0,
            trim: 0,
        }
    }

    /// Forgets its sound. The first rate is at most 63 times the second.
    pub fn restart(&mut self, from_hz: u32, to_hz: u32) {
        self.untrimmed_step = i64::from(from_hz) * FRAME / i64::from(to_hz);
        self.trim = Self::MAX_TRIM;
        self.history = -Resampler::span(Quality::Best, 0, self.step()).start;
        (self.position, self.trim) = (self.history * FRAME, 0);
        for channel in &mut self.channels {
            channel.clear();
            channel.resize(self.history as usize, 0.0);
        }
    }

    fn step(&self) -> i64 {
        self.untrimmed_step + self.untrimmed_step / Self::TRIMS_IN_ONE * self.trim
    }

    /// How many frames it holds beyond what the next quantum needs.
    pub fn spare_frames(&self) -> i64 {
        self.channels[0].len() as i64
            - Resampler::span(Quality::Best, self.position, self.step()).end
    }

    /// Whether it holds all that the next quantum needs.
    pub fn is_ready(&self) -> bool {
        self.spare_frames() >= 0
    }

    /// How far the filter reads ahead.
    pub fn delay_frames(&self) -> i64 {
        self.history
    }

    /// Whether the rates are equal, and it still has to interpolate.
    pub fn is_between_frames(&self) -> bool {
        self.untrimmed_step == FRAME && self.position % FRAME != 0
    }

    /// Appends frames of left and right.
    pub fn push(&mut self, frames: impl Iterator<Item = [f32; 2]>) {
        let spent = self.position / FRAME - self.history;
        self.position -= spent * FRAME;
        self.channels.iter_mut().for_each(|channel| drop(channel.drain(..spent as usize)));
        for frame in frames {
            self.channels.iter_mut().zip(frame).for_each(|(channel, sample)| channel.push(sample));
        }
    }

    /// The next quantum. It must be ready.
    pub fn read(&mut self) -> [Quantum; 2] {
        let (step, mut out) = (self.step(), [Quantum::SILENT; 2]);
        let span = Resampler::span(Quality::Best, self.position, step);
        let windows =
            self.channels.each_ref().map(|it| &it[span.start as usize..span.end as usize]);
        let place = (Quality::Best, self.position, step);
        vectorize!(self.simd, simd => self.resampler.read(simd, place, windows, &mut out));
        self.position += QUANTUM as i64 * step;
        out
    }
}
