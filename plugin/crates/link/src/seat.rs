//! A member's side of getting a seat at the relay, and of keeping it.

use std::time::Duration;

use crate::Status;
use crate::wire::{Cookie, Datagram, Label, Verdict};

const RENEW_EVERY: Duration = Duration::from_millis(500);
/// Bounds the asking, whatever the relay answers.
const RETRY_AFTER: Duration = Duration::from_millis(20);
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Seat {
    label: Label,
    cookie: Cookie,
    verdict: Verdict,
    asked: Option<Duration>,
    decided: Duration,
    is_retrying: bool,
}

impl Seat {
    pub fn new(label: Label) -> Self {
        Self {
            label,
            cookie: Cookie::default(),
            verdict: Verdict::Retry,
            asked: None,
            decided: Duration::ZERO,
            is_retrying: false,
        }
    }

    /// A `Join`, if one is due. A relay that has restarted takes it for a new member's.
    pub fn request(&mut self, now: Duration) -> Option<Datagram<'static>> {
        let wait = if self.is_retrying { RETRY_AFTER } else { RENEW_EVERY };
        self.asked.is_none_or(|asked| now >= asked + wait).then(|| {
            (self.asked, self.is_retrying) = (Some(now), false);
            Datagram::Join(self.label, self.cookie)
        })
    }

    pub fn hear(&mut self, now: Duration, verdict: Verdict, cookie: Cookie) {
        (self.cookie, self.is_retrying) = (cookie, verdict == Verdict::Retry);
        if !self.is_retrying {
            (self.verdict, self.decided) = (verdict, now);
        }
    }

    pub fn status(&self, now: Duration, has_company: bool) -> Status {
        match self.verdict {
            _ if now > self.decided + PATIENCE => Status::NoAnswer,
            Verdict::Retry => Status::Connecting,
            Verdict::RoomFull => Status::RoomFull,
            Verdict::RelayFull => Status::RelayFull,
            _ if has_company => Status::Linked,
            Verdict::Seated => Status::Alone,
            Verdict::SeatedApart => Status::OtherPassphrase,
        }
    }
}
