//! Events from other threads, waiting for their frames.

use std::collections::VecDeque;

use consort_core::Receiver;
use consort_core::notes::{Event, EventRing, EventSender};

/// Past this, events wait in their rings, in the order of their sending.
const CAPACITY: usize = 8192;

/// Sorts events by frame, so that one stamped far ahead holds up none that was sent after it.
#[derive(Default)]
pub struct Schedule {
    inputs: Vec<Receiver<Event>>,
    waiting: VecDeque<Event>,
}

impl Schedule {
    pub fn connect(&mut self) -> EventSender {
        let ring = EventRing::default();
        self.waiting.reserve(CAPACITY - self.waiting.len());
        self.inputs.push(ring.receiver().expect("a new ring's ends are free"));
        ring.sender().expect("a new ring's ends are free")
    }

    /// Takes in what has been sent. `now` stands in for stamps that have passed.
    pub fn collect(&mut self, now: u64) {
        for input in &mut self.inputs {
            let room = CAPACITY - self.waiting.len();
            for mut event in std::iter::from_fn(|| input.receive()).take(room) {
                event.frame = event.frame.max(now);
                let place = self.waiting.partition_point(|other| other.frame <= event.frame);
                self.waiting.insert(place, event);
            }
        }
    }

    /// The frame of the first event.
    pub fn next_frame(&self) -> Option<u64> {
        self.waiting.front().map(|event| event.frame)
    }

    pub fn pop(&mut self) -> Option<Event> {
        self.waiting.pop_front()
    }

    /// Forgets events whose stamps belong to a clock that has been turned back.
    pub fn clear(&mut self) {
        self.waiting.clear();
        for input in &mut self.inputs {
            (0..input.waiting()).for_each(|_| _ = input.receive());
        }
    }
}
