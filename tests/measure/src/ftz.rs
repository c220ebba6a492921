//! The floating-point mode that many hosts run their audio threads in.

use std::arch::asm;

/// Runs `work` on a thread of its own, on which subnormal numbers are read and written as zero.
pub fn with_flush_to_zero<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let flushing = || {
        // SAFETY: this changes only how this thread rounds subnormals. Rust doesn't promise to
        // cope with that, but hosts do it all the same, and their doing so is what is tested.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            asm!("ldmxcsr [{}]", in(reg) &0x9FC0_u32);
            #[cfg(target_arch = "aarch64")]
            asm!("msr fpcr, {}", in(reg) 1_u64 << 24);
        }
        assert_eq!((std::hint::black_box(f32::MIN_POSITIVE) / 2.0).to_bits(), 0);
        work()
    };
    std::thread::scope(|scope| scope.spawn(flushing).join()).expect("the work doesn't panic")
}
