//! Packets in the order of their numbers, each at most once.

use crate::Figures;
use crate::codec::Payload;

pub const SLOTS: usize = 512;

pub struct Order {
    numbers: [Option<i64>; SLOTS],
    payloads: Box<[Payload]>,
    /// Whose turn it is. Moving it back makes a gap, and replays nothing.
    pub next: i64,
    last_taken: i64,
    /// The lowest and highest numbers that have come.
    range: Option<(i64, i64)>,
    received: u64,
    late: u64,
}

impl Order {
    pub fn new() -> Self {
        Self {
            numbers: [None; SLOTS],
            payloads: vec![Payload::new(&[]); SLOTS].into(),
            next: 0,
            last_taken: -1,
            range: None,
            received: 0,
            late: 0,
        }
    }

    pub fn reset(&mut self) {
        self.numbers.fill(None);
        (self.next, self.last_taken, self.range, self.received, self.late) = (0, -1, None, 0, 0);
    }

    /// Whether the packet is new. A late one is kept too, since its turn may come again.
    pub fn insert(&mut self, number: i64, payload: &Payload) -> bool {
        let slot = slot(number);
        if self.numbers[slot] >= Some(number) {
            return false;
        }
        self.numbers[slot] = Some(number);
        self.payloads[slot].clone_from(payload);
        let (lowest, highest) = self.range.unwrap_or((number, number));
        self.range = Some((lowest.min(number), highest.max(number)));
        self.received += 1;
        self.late += u64::from(number < self.next);
        true
    }

    /// The packet whose turn it is, if it is there. The turn passes either way.
    pub fn take(&mut self) -> Option<&Payload> {
        let number = self.next;
        self.next += 1;
        (number > self.last_taken && self.numbers[slot(number)] == Some(number)).then(|| {
            self.last_taken = number;
            &self.payloads[slot(number)]
        })
    }

    pub fn figures(&self) -> Figures {
        let sent = self.range.map_or(0, |(lowest, highest)| highest.abs_diff(lowest) + 1);
        let Self { received, late, .. } = *self;
        Figures { received, lost: sent - received, late, ..Figures::default() }
    }
}

fn slot(number: i64) -> usize {
    number.rem_euclid(SLOTS as i64) as usize
}
