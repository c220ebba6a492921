//! Which host parameters have moved, so that a block in which none did scans nothing.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

/// Marked from any thread, and taken on the audio thread.
pub struct Changes {
    any: AtomicBool,
    /// One bit a parameter.
    marks: Box<[AtomicU64]>,
    count: usize,
    /// Odd while a state is being restored.
    restores: AtomicU32,
}

impl Changes {
    pub fn new(count: usize) -> Self {
        let marks = (0..count.div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
        Self { any: AtomicBool::new(false), marks, count, restores: AtomicU32::new(0) }
    }

    pub fn mark(&self, index: usize) {
        self.marks[index / 64].fetch_or(1 << (index % 64), SeqCst);
        self.any.store(true, SeqCst);
    }

    pub fn mark_all(&self) {
        (0..self.count).for_each(|index| self.mark(index));
    }

    /// Makes all that `restore` changes reach the audio thread in one step.
    pub fn as_one(&self, restore: impl FnOnce()) {
        self.restores.fetch_add(1, SeqCst);
        restore();
        self.any.store(true, SeqCst);
        self.restores.fetch_add(1, SeqCst);
    }

    /// Calls `read` with each marked index, and then `finish`, whose result it returns. It returns
    /// `None` if nothing has changed, or if a restore got in between and all must be read again.
    pub fn take<T>(&self, mut read: impl FnMut(usize), finish: impl FnOnce() -> T) -> Option<T> {
        let restores = self.restores.load(SeqCst);
        if restores % 2 == 1 || !self.any.load(SeqCst) {
            return None;
        }
        self.any.store(false, SeqCst);
        for (word, marks) in self.marks.iter().enumerate() {
            let mut marks = marks.swap(0, SeqCst);
            while marks != 0 {
                read(64 * word + marks.trailing_zeros() as usize);
                marks &= marks - 1;
            }
        }
        let result = finish();
        let whole = self.restores.load(SeqCst) == restores;
        if !whole {
            self.mark_all();
        }
        whole.then_some(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(changes: &Changes) -> Option<Vec<usize>> {
        let mut indices = Vec::new();
        changes.take(|index| indices.push(index), || ()).map(|()| indices)
    }

    #[test]
    fn marks_are_taken_once_and_never_from_half_a_restore() {
        let changes = Changes::new(100);
        changes.as_one(|| {
            changes.mark(70);
            assert_eq!(marked(&changes), None);
            changes.mark(3);
        });
        assert_eq!([marked(&changes), marked(&changes)], [Some(vec![3, 70]), None]);

        changes.mark(5);
        assert_eq!(changes.take(|_| changes.as_one(|| ()), || ()), None);
        assert_eq!(marked(&changes), Some((0..100).collect()));
    }
}
