//! From one device's clock to another's.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use consort_core::{Receiver, Ring, Sender};
use consort_dsp::QUANTUM;
use consort_dsp::resample::Converter;

use super::repeater::Repeater;
use super::{Frame, tamed};

const CAPACITY_S: f64 = 1.0;
/// Beside one of the writer's blocks, the ring keeps this much for callbacks that come late, and for the
/// error that a drift leaves.
const MARGIN_S: f64 = 0.005;
/// The ring's lowest fill is looked at this often. It rises and falls with each block of either device.
const LOOK_S: f64 = 0.5;
/// An error in that is taken out with this time constant.
const FOLLOW_S: f64 = 8.0;
/// So much more than is wanted comes of a stall, and is dropped.
const STALE_S: f64 = 0.05;

/// The end that a capture device's callback has.
pub struct CaptureWriter {
    frames: Sender<Frame>,
    largest_block: Arc<AtomicUsize>,
}

impl CaptureWriter {
    /// Takes one of the device's blocks. What finds no room is dropped.
    pub fn write(&mut self, frames: impl ExactSizeIterator<Item = Frame>) {
        self.largest_block.fetch_max(frames.len(), Relaxed);
        frames.for_each(|frame| _ = self.frames.send(tamed(frame)));
    }
}

/// Gives a capture device's sound at another device's rate. It reads a little faster or slower as their
/// clocks drift, so that its latency stays put. Neither end allocates or waits.
pub struct Capture {
    frames: Receiver<Frame>,
    largest_block: Arc<AtomicUsize>,
    /// The writer's, and the reader's.
    rates: [u32; 2],
    converter: Converter,
    /// Since the last look: the fewest frames that a block has left in the ring, and how many have been read.
    look: (usize, usize),
    is_flowing: bool,
    repeater: Repeater,
    /// The quantum in hand, and how much of that is spent.
    ready: ([Frame; QUANTUM], usize),
    gaps: u64,
}

impl Capture {
    /// The two ends of a ring between devices with these rates.
    pub fn new(capture_rate: u32, sample_rate: u32) -> (CaptureWriter, Self) {
        let ((sender, frames), largest_block) =
            (Ring::ends((CAPACITY_S * f64::from(capture_rate)) as usize), Arc::default());
        let capture = Self {
            frames,
            largest_block: Arc::clone(&largest_block),
            rates: [capture_rate, sample_rate],
            converter: Converter::new(0),
            look: (usize::MAX, 0),
            is_flowing: false,
            repeater: Repeater::new(sample_rate as f32),
            ready: ([[0.0; 2]; QUANTUM], QUANTUM),
            gaps: 0,
        };
        (CaptureWriter { frames: sender, largest_block }, capture)
    }

    /// How often it has run dry or jumped ahead. It covers each such gap with its last moments, fading.
    pub fn gaps(&self) -> u64 {
        self.gaps
    }

    /// Fills a left and a right channel of one length. Call it once for each of the device's blocks.
    pub fn read(&mut self, [left, right]: [&mut [f32]; 2]) {
        let [from_hz, to_hz] = self.rates.map(f64::from);
        let wanted = self.largest_block.load(Relaxed) + (MARGIN_S * from_hz) as usize;
        let spare = self
            .frames
            .waiting()
            .checked_sub(wanted + (left.len() as f64 * from_hz / to_hz) as usize);
        if let Some(spare) =
            spare.filter(|&spare| !self.is_flowing || spare > wanted + (STALE_S * from_hz) as usize)
        {
            self.begin(spare);
        }
        for (left, right) in left.iter_mut().zip(right) {
            if self.ready.1 == QUANTUM {
                self.refill();
            }
            [*left, *right] = self.ready.0[self.ready.1];
            self.ready.1 += 1;
        }

        self.look = (self.look.0.min(self.frames.waiting()), self.look.1 + left.len());
        if self.look.1 as f64 >= LOOK_S * to_hz {
            let share = (self.look.0 as f64 - wanted as f64) / (FOLLOW_S * from_hz);
            let trim = libm::round(share * Converter::TRIMS_IN_ONE as f64) as i64;
            self.converter.trim = trim.clamp(-Converter::MAX_TRIM, Converter::MAX_TRIM);
            self.look = (usize::MAX, 0);
        }
    }

    /// Sets out afresh, after so many frames that are too old.
    fn begin(&mut self, stale: usize) {
        self.gaps += u64::from(self.is_flowing);
        (0..stale).for_each(|_| _ = self.frames.receive());
        self.converter.restart(self.rates[0], self.rates[1]);
        (self.is_flowing, self.look) = (true, (usize::MAX, 0));
        self.repeater.break_off();
    }

    fn refill(&mut self) {
        self.ready.1 = 0;
        let lacking = (-self.converter.spare_frames()).max(0) as usize;
        if self.is_flowing && lacking > self.frames.waiting() {
            (self.is_flowing, self.gaps) = (false, self.gaps + 1);
        }
        if !self.is_flowing {
            return self.ready.0.fill_with(|| self.repeater.cover());
        }
        self.converter.push((0..lacking).filter_map(|_| self.frames.receive()));
        let [left, right] = self.converter.read();
        self.ready.0 = std::array::from_fn(|at| self.repeater.pass([left[at], right[at]]));
    }
}
