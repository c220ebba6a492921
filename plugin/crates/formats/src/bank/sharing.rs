//! Keeps one copy of what many regions have in common.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use super::{Bank, Curve, Error, Wiring};

/// Regions that are wired alike mostly follow each other.
const RECENT_WIRINGS: usize = 32;
/// In all wirings together: about 150 MiB.
const MAX_PARTS: usize = 4_000_000;

#[derive(Default)]
pub struct Sharing {
    curves: HashMap<[u32; 128], u16>,
    recent: VecDeque<Arc<Wiring>>,
    parts: usize,
}

impl Sharing {
    /// The place among a bank's curves of the one with these values.
    pub fn curve(
        &mut self,
        bank: &mut Bank,
        value: impl FnMut(usize) -> f32,
    ) -> Result<u16, Error> {
        let curve: Curve = std::array::from_fn(value);
        let next = u16::try_from(bank.curves.len())
            .map_err(|_| Error::TooLarge("65,536 different curves".to_owned()))?;
        Ok(*self.curves.entry(curve.map(f32::to_bits)).or_insert_with(|| {
            bank.curves.push(curve);
            next
        }))
    }

    pub fn wiring(&mut self, mut wiring: Wiring) -> Result<Arc<Wiring>, Error> {
        if let Some(known) = self.recent.iter().find(|known| ***known == wiring) {
            return Ok(Arc::clone(known));
        }
        let points = wiring.envelopes.iter().map(|envelope| envelope.points.len()).sum::<usize>();
        self.parts += wiring.modulators.len() + wiring.wires.len() + points;
        if self.parts > MAX_PARTS {
            return Err(Error::TooLarge(format!("{MAX_PARTS} different modulations")));
        }
        wiring.modulators.shrink_to_fit();
        self.recent.truncate(RECENT_WIRINGS - 1);
        self.recent.push_front(Arc::new(wiring));
        Ok(Arc::clone(&self.recent[0]))
    }
}
