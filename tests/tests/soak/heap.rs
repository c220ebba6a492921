//! Stands in for the C library's allocator, which is the one that a loaded plugin calls.

use std::cell::Cell;
use std::ffi::c_void;

thread_local!(static CALLS: Cell<u64> = const { Cell::new(0) });

macro_rules! counted {
    ($($name:ident($($argument:ident: $kind:ty),*) -> $result:ty = $real:ident;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $kind),*) -> $result {
            unsafe extern "C" {
                fn $real($($argument: $kind),*) -> $result;
            }
            CALLS.set(CALLS.get() + 1);
            // SAFETY: it is glibc's own name for the same function.
            unsafe { $real($($argument),*) }
        }
    )*};
}

counted! {
    malloc(bytes: usize) -> *mut c_void = __libc_malloc;
    calloc(count: usize, bytes: usize) -> *mut c_void = __libc_calloc;
    realloc(block: *mut c_void, bytes: usize) -> *mut c_void = __libc_realloc;
    memalign(alignment: usize, bytes: usize) -> *mut c_void = __libc_memalign;
    free(block: *mut c_void) -> () = __libc_free;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_memalign(
    place: &mut *mut c_void,
    alignment: usize,
    bytes: usize,
) -> i32 {
    // SAFETY: the two functions ask the same of an alignment.
    *place = unsafe { memalign(alignment, bytes) };
    if place.is_null() { libc::ENOMEM } else { 0 }
}

/// How often some work allocates or frees on this thread.
pub fn calls_in(work: impl FnOnce()) -> u64 {
    let before = CALLS.get();
    work();
    CALLS.get() - before
}

/// What the process holds.
#[derive(Clone, Copy, Debug)]
pub struct Holdings {
    pub heap_kib: usize,
    pub threads: usize,
    pub files: usize,
    pub mappings: usize,
}

impl Holdings {
    pub fn now() -> Self {
        // SAFETY: it only reads the allocator's figures.
        let heap = unsafe { libc::mallinfo2() };
        let count = |folder| std::fs::read_dir(folder).unwrap().count();
        Self {
            heap_kib: (heap.uordblks + heap.hblkhd) / 1024,
            threads: count("/proc/self/task"),
            files: count("/proc/self/fd"),
            mappings: std::fs::read_to_string("/proc/self/maps").unwrap().lines().count(),
        }
    }
}
