//! Telling a processor that overran from a machine that was busy or suspended.

use std::time::{Duration, Instant};

/// Whether somebody is listening.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Blocks have a deadline, and failed processors are restarted.
    Live {
        /// The most CPU time that one processor may take for one host block.
        hard_limit: Duration,
    },
    /// There is no deadline, and a failure is final.
    Offline,
}

impl Pace {
    /// Live, with the usual hard limit: two host blocks, and never under 20 ms.
    pub fn live(block_frames: usize, sample_rate: f32) -> Self {
        let two_blocks = Duration::from_secs_f32(2.0 * block_frames as f32 / sample_rate);
        Self::Live { hard_limit: two_blocks.max(Duration::from_millis(20)) }
    }
}

/// The wall time that one processor has taken in one host block.
#[derive(Default)]
pub struct Tally {
    block: u64,
    wall: Duration,
}

/// The thread's CPU clock costs a system call, and the wall clock doesn't. So calls are timed on
/// the wall, and the CPU clock is read once a block, and again only for a suspect.
pub struct Watchdog {
    pub pace: Pace,
    block: u64,
    /// Both clocks before this block's first call. A host may use another thread for each block.
    checkpoint: Option<(Instant, Duration)>,
}

impl Watchdog {
    pub fn new(pace: Pace) -> Self {
        Self { pace, block: 0, checkpoint: None }
    }

    pub fn begin_block(&mut self) {
        self.block += 1;
        self.checkpoint = None;
    }

    /// Makes a call. The error is the limit, if the processor's calls in this block have passed it.
    #[inline]
    pub fn time<T>(&mut self, tally: &mut Tally, call: impl FnOnce() -> T) -> Result<T, Duration> {
        let Pace::Live { hard_limit } = self.pace else { return Ok(call()) };
        let started = Instant::now();
        let (wall_before, cpu_before) =
            *self.checkpoint.get_or_insert_with(|| (started, thread_cpu_time()));
        let result = call();
        if tally.block != self.block {
            *tally = Tally { block: self.block, wall: Duration::ZERO };
        }
        tally.wall += started.elapsed();
        if tally.wall > hard_limit {
            // All the wall time outside its calls may have been others' CPU time. What is left of
            // the thread's CPU time is certainly its own.
            let cpu = thread_cpu_time().saturating_sub(cpu_before);
            let others = wall_before.elapsed().saturating_sub(tally.wall);
            if cpu.saturating_sub(others) > hard_limit {
                return Err(hard_limit);
            }
        }
        Ok(result)
    }
}

/// The CPU time that this thread has used. It costs a system call.
pub fn thread_cpu_time() -> Duration {
    #[cfg(any(unix, windows))]
    if let Ok(time) = cpu_time::ThreadTime::try_now() {
        return time.as_duration();
    }
    // Without a CPU clock nobody can be convicted.
    Duration::ZERO
}
