//! Makes one unbroken sound of packets with gaps and jumps between them.

use consort_core::dsp::math::ease;

use super::predict::continuation;
use crate::codec::{Format, Frame, MAX_PACKET_FRAMES, tame};

const MAX_REPEATS: usize = 3;
const SPLICE_S: f32 = 0.005;

pub struct Mender {
    last_good: Vec<Frame>,
    last_out: Vec<Frame>,
    out: Vec<Frame>,
    splice_frames: usize,
    repeats: usize,
    has_jumped: bool,
}

impl Mender {
    pub fn new() -> Self {
        let [last_good, last_out, out] = [(); 3].map(|()| Vec::with_capacity(MAX_PACKET_FRAMES));
        Self { last_good, last_out, out, splice_frames: 0, repeats: 0, has_jumped: false }
    }

    /// It starts as after a long gap, so that the first packet fades in.
    pub fn restart(&mut self, format: Format) {
        for frames in [&mut self.last_good, &mut self.last_out, &mut self.out] {
            frames.clear();
            frames.resize(format.frames, [0.0; 2]);
        }
        self.splice_frames = format.frames.min((SPLICE_S * format.rate as f32) as usize);
        self.repeats = MAX_REPEATS;
    }

    /// The next packet doesn't follow on from the last.
    pub fn jump(&mut self) {
        self.has_jumped = true;
    }

    /// The next packet's sound: what `fill` writes if it returns true, and otherwise a cover.
    pub fn next(&mut self, fill: impl FnOnce(&mut [Frame]) -> bool) -> &[Frame] {
        std::mem::swap(&mut self.out, &mut self.last_out);
        if fill(&mut self.out) {
            self.last_good.copy_from_slice(&self.out);
            if self.has_jumped || self.repeats > 0 {
                self.splice();
            }
            (self.repeats, self.has_jumped) = (0, false);
        } else if self.repeats < MAX_REPEATS {
            self.repeat();
            self.repeats += 1;
        } else {
            self.out.fill([0.0; 2]);
        }
        &self.out
    }

    /// The gain falls in one line through all the repeats.
    fn repeat(&mut self) {
        let (length, done) = (self.out.len(), self.repeats * self.out.len());
        for (frame, (out, good)) in self.out.iter_mut().zip(&self.last_good).enumerate() {
            let gain = 1.0 - (done + frame + 1) as f32 / (MAX_REPEATS * length) as f32;
            *out = good.map(|sample| sample * gain);
        }
        self.splice();
    }

    /// Fades over from how the last packet would have gone on. So a seam needs no look-ahead, and adds
    /// no delay.
    fn splice(&mut self) {
        for side in 0..2 {
            let old = continuation(self.last_out.iter().map(|frame| frame[side]));
            for (frame, (out, old)) in
                self.out[..self.splice_frames].iter_mut().zip(old).enumerate()
            {
                let share = ease((frame + 1) as f32 / self.splice_frames as f32);
                out[side] = tame(old + (out[side] - old) * share);
            }
        }
    }
}
