//! Which host parameters have moved, so that a block in which none did scans nothing.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};

use consort_rack::core::dsp::lanes::set_bits;

/// Marked from any thread, and taken on the audio thread.
pub struct Changes {
    any: AtomicBool,
    /// One bit a parameter.
    marks: Box<[AtomicU64]>,
    count: usize,
}

impl Changes {
    pub fn new(count: usize) -> Self {
        let marks = (0..count.div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
        Self { any: AtomicBool::new(false), marks, count }
    }

    pub fn mark(&self, index: usize) {
        self.marks[index / 64].fetch_or(1 << (index % 64), SeqCst);
        self.any.store(true, SeqCst);
    }

    pub fn mark_all(&self) {
        (0..self.count).for_each(|index| self.mark(index));
    }

    /// Calls `read` with each marked index, and forgets the marks.
    pub fn take(&self, mut read: impl FnMut(usize)) {
        if self.any.load(SeqCst) {
            self.any.store(false, SeqCst);
            for (word, marks) in self.marks.iter().enumerate() {
                set_bits(marks.swap(0, SeqCst)).for_each(|bit| read(64 * word + bit));
            }
        }
    }
}
