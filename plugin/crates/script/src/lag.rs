//! Catching a script that keeps within the hard limit, and yet can't keep up.

use std::time::{Duration, Instant};

use consort_core::{Failure, thread_cpu_time};
use consort_dsp::QUANTUM;

const LIMIT: Duration = Duration::from_secs(1);
/// A suspect is watched for this much sound at least, since its work may come in bursts.
const LEAST_WATCH: Duration = Duration::from_millis(100);

/// One quantum in so many is timed by the wall. A prime falls in turn on each phase of a script's own cycle.
const SAMPLED_EVERY: u32 = 7;

/// The thread's CPU clock costs a system call, so it is read only once a quantum has been late.
pub struct Lag {
    quantum: Duration,
    until_sample: u32,
    /// Since then: the CPU time taken, and the sound made.
    watched: Option<(Duration, Duration)>,
}

impl Lag {
    pub fn new(sample_rate: f32) -> Self {
        Self {
            quantum: Duration::from_secs_f32(QUANTUM as f32 / sample_rate),
            until_sample: 1,
            watched: None,
        }
    }

    /// Times the work of one quantum.
    #[inline]
    pub fn time<T>(&mut self, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
        let Some((taken, made)) = &mut self.watched else {
            self.until_sample = self.until_sample.checked_sub(1).unwrap_or(SAMPLED_EVERY - 1);
            if self.until_sample != 0 {
                return work();
            }
            let started = Instant::now();
            let outcome = work();
            self.watched = (started.elapsed() > self.quantum).then(Default::default);
            return outcome;
        };
        let before = thread_cpu_time();
        let outcome = work();
        *taken += thread_cpu_time().saturating_sub(before);
        *made += self.quantum;
        if *made >= LEAST_WATCH.max(*taken) {
            self.watched = None;
        } else if *taken >= LIMIT {
            return Err(Failure::Reported("it was slower than real time for a second".to_owned()));
        }
        outcome
    }
}
