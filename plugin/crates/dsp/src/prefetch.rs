//! Asking for memory before it is read. A processor's own guesses can't follow hundreds of voices.

/// Has the cache fetch so many lines from an address on. It never reads, so any address will do.
#[inline(always)]
pub fn prefetch<T>(_address: *const T, _lines: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in 0.._lines {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: all of x86-64 has the instruction, and it can't fault.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(_address.cast::<i8>().wrapping_add(64 * line)) };
    }
}
