//! MIDI controllers that have been learned: which parameter each one moves.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};

use consort_core::notes::cc;

/// Those from here on are channel modes.
const COUNT: usize = cc::ALL_SOUND_OFF as usize;
const KEY_PREFIX: &str = "midi.cc";

/// The parameter that each MIDI controller moves, in place of whatever else it would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Controllers([Option<u16>; COUNT]);

impl Default for Controllers {
    fn default() -> Self {
        Self([None; COUNT])
    }
}

impl Controllers {
    /// All but bank select, the pedals that hold notes, RPNs and the channel modes can be learned.
    pub fn can_learn(number: u8) -> bool {
        !matches!(
            number,
            0 | 32
                | cc::SUSTAIN
                | cc::SOSTENUTO
                | cc::DATA_ENTRY
                | cc::DATA_ENTRY_FINE
                | cc::DATA_INCREMENT..=cc::RPN_HIGH
                | cc::ALL_SOUND_OFF..
        )
    }

    /// The index of the parameter that a controller moves.
    pub fn target(&self, number: u8) -> Option<usize> {
        Some((*self.0.get(usize::from(number))?)?.into())
    }

    /// Each controller's number, with its parameter's index.
    pub fn iter(&self) -> impl Iterator<Item = (u8, usize)> {
        (0..COUNT as u8).filter_map(|number| Some((number, self.target(number)?)))
    }

    /// Has a controller that [can be learned](Self::can_learn) move a parameter, or nothing.
    pub fn assign(&mut self, number: u8, index: Option<usize>) {
        if Self::can_learn(number) {
            self.0[usize::from(number)] = index.map(|index| index as u16);
        }
    }

    /// A controller's key in a patch.
    pub(crate) fn key(number: u8) -> String {
        format!("{KEY_PREFIX}{number}")
    }

    pub(crate) fn number_of(key: &str) -> Option<u8> {
        let number = key.strip_prefix(KEY_PREFIX)?.parse().ok()?;
        (number < 128 && Self::key(number) == key).then_some(number)
    }
}

/// The values that controllers have given parameters, for whoever keeps the patch to take over.
pub struct Moves {
    any: AtomicBool,
    /// By controller: one more than the parameter's index, and the value's bits below that.
    latest: [AtomicU64; COUNT],
}

impl Default for Moves {
    fn default() -> Self {
        Self { any: AtomicBool::new(false), latest: [const { AtomicU64::new(0) }; COUNT] }
    }
}

impl Moves {
    pub(crate) fn note(&self, number: u8, index: usize, value: f32) {
        let record = (index as u64 + 1) << 32 | u64::from(value.to_bits());
        self.latest[usize::from(number)].store(record, SeqCst);
        self.any.store(true, SeqCst);
    }

    /// Calls `follow` with the index and the value of each parameter that has moved since the last
    /// call. It never waits.
    pub fn take(&self, mut follow: impl FnMut(usize, f32)) {
        if self.any.load(SeqCst) {
            self.any.store(false, SeqCst);
            for record in self.latest.iter().map(|latest| latest.swap(0, SeqCst)) {
                if let Some(index) = (record >> 32).checked_sub(1) {
                    follow(index as usize, f32::from_bits(record as u32));
                }
            }
        }
    }
}
