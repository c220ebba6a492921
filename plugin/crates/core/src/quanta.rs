//! The frame clock: whole quanta in, blocks of any size out.

use std::ops::Range;

use consort_dsp::{QUANTUM, Quantum};

/// Holds the last quantum rendered, and hands it out in the pieces that a host asks for.
pub struct Quanta {
    channels: Box<[Quantum]>,
    handed_out: usize,
    next_frame: u64,
}

impl Quanta {
    /// Starts with a quantum of silence in hand, before frame 0.
    pub fn new(channels: usize) -> Self {
        Self { channels: vec![Quantum::SILENT; channels].into(), handed_out: 0, next_frame: 0 }
    }

    /// Goes back to how it started.
    pub fn reset(&mut self) {
        self.channels.fill(Quantum::SILENT);
        (self.handed_out, self.next_frame) = (0, 0);
    }

    /// The first frame of the quantum that will be rendered next.
    pub fn next_frame(&self) -> u64 {
        self.next_frame
    }

    /// How many frames of the quantum in hand have been handed out.
    pub fn handed_out(&self) -> usize {
        self.handed_out
    }

    /// The quantum in hand.
    pub fn channels(&self) -> &[Quantum] {
        &self.channels
    }

    /// Hands out up to `frames` more: their places in the quantum in hand.
    pub fn hand_out(&mut self, frames: usize) -> Range<usize> {
        let from = self.handed_out;
        self.handed_out = QUANTUM.min(from + frames);
        from..self.handed_out
    }

    /// If the quantum in hand is spent, has `render` fill the next, given zeroed channels and their
    /// first frame.
    #[inline]
    pub fn refill(&mut self, render: impl FnOnce(&mut [Quantum], u64)) {
        if self.handed_out == QUANTUM {
            self.channels.fill(Quantum::SILENT);
            render(&mut self.channels, self.next_frame);
            self.handed_out = 0;
            self.next_frame += QUANTUM as u64;
        }
    }
}
