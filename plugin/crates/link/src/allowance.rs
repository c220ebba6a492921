//! A limit on how often something may happen: a token bucket.

use std::time::Duration;

#[derive(Clone, Copy)]
pub struct Allowance {
    per_second: f64,
    burst: f64,
    left: f64,
    at: Duration,
}

impl Allowance {
    pub fn new(per_second: f64, burst: f64) -> Self {
        Self { per_second, burst, left: burst, at: Duration::ZERO }
    }

    /// One that has yet to save up its burst.
    pub fn starting_with(self, left: f64, now: Duration) -> Self {
        Self { left, at: now, ..self }
    }

    /// Whether it may happen now, in which case it is counted.
    pub fn spend(&mut self, now: Duration) -> bool {
        let earned = now.saturating_sub(self.at).as_secs_f64() * self.per_second;
        (self.left, self.at) = (self.burst.min(self.left + earned), now);
        let is_allowed = self.left >= 1.0;
        self.left -= f64::from(u8::from(is_allowed));
        is_allowed
    }
}
