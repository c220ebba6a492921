//! The zones of presets and instruments, which are laid out alike.

use std::ops::RangeInclusive;

use crate::bank::Error;
use crate::file_part::Fields;

pub const GENERATORS: usize = 61;
/// The generators that say what a zone plays.
pub const INSTRUMENT: usize = 41;
pub const SAMPLE: usize = 53;
const KEYS: usize = 43;
const VELOCITIES: usize = 44;
/// Real zones have a few dozen at most.
const MAX_MODULATORS: usize = 128;

/// A modulator as the file has it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Written {
    pub source: u16,
    pub target: u16,
    pub amount: i16,
    pub via: u16,
    pub transform: u16,
}

impl Written {
    /// Puts it in a list, in place of one with the same sources and target.
    pub fn supersede(self, list: &mut Vec<Self>) {
        list.retain(|other| {
            (other.source, other.target, other.via) != (self.source, self.target, self.via)
        });
        list.push(self);
    }
}

/// A zone, with all that it takes over from the global one.
#[derive(Clone)]
pub struct Zone {
    /// The instrument or the sample.
    pub plays: usize,
    pub generators: [Option<i16>; GENERATORS],
    pub modulators: Vec<Written>,
}

impl Zone {
    /// The keys and velocities on which a preset's zone plays an instrument's.
    pub fn overlap(outer: &Self, inner: &Self) -> Option<[RangeInclusive<u8>; 2]> {
        let ranges = [KEYS, VELOCITIES].map(|generator| {
            let [a, b] = [outer, inner]
                .map(|zone| zone.generators[generator].map_or([0, 127], i16::to_le_bytes));
            a[0].max(b[0])..=a[1].min(b[1]).min(127)
        });
        ranges.iter().all(|range| !range.is_empty()).then_some(ranges)
    }
}

/// A preset or an instrument.
pub struct Owner {
    pub name: String,
    pub zones: Vec<Zone>,
}

/// Each header of `N` bytes has the index of its first bag at `bag_at`. Each table ends in a record
/// that only marks the end of the last real one.
pub fn read<const N: usize>(
    headers: &[u8],
    bag_at: usize,
    [bags, generators, modulators]: [&[u8]; 3],
    plays: usize,
) -> Result<Vec<Owner>, Error> {
    let headers = headers.as_chunks::<N>().0;
    let (bags, generators, modulators) =
        (bags.as_chunks::<4>().0, generators.as_chunks::<4>().0, modulators.as_chunks::<10>().0);
    let first_bags = starts(headers, bag_at, bags.len());
    let (first_generators, first_modulators) =
        (starts(bags, 0, generators.len()), starts(bags, 2, modulators.len()));
    if headers.len().max(bags.len()) > 1 << 17 {
        return Err(Error::TooLarge("131,072 presets, instruments or zones".to_owned()));
    }

    let owner = |(header, own): (&[u8; N], &[usize])| {
        let mut global = Zone { plays: 0, generators: [None; GENERATORS], modulators: Vec::new() };
        let mut zones = Vec::new();
        for bag in own[0]..own[1].min(bags.len().saturating_sub(1)) {
            let mut zone = global.clone();
            for record in &modulators[first_modulators[bag]..first_modulators[bag + 1]] {
                let [source, target, amount, via, transform] =
                    [0, 2, 4, 6, 8].map(|at| Fields::little(record).u16(at));
                Written { source, target, amount: amount.cast_signed(), via, transform }
                    .supersede(&mut zone.modulators);
                if zone.modulators.len() > MAX_MODULATORS {
                    return Err(Error::TooLarge(format!(
                        "{MAX_MODULATORS} modulators in one zone"
                    )));
                }
            }
            // What follows the generator that names the instrument or sample doesn't count.
            for &[a, b, low, high] in &generators[first_generators[bag]..first_generators[bag + 1]]
            {
                let number = usize::from(u16::from_le_bytes([a, b]));
                if number < GENERATORS && zone.generators[plays].is_none() {
                    zone.generators[number] = Some(i16::from_le_bytes([low, high]));
                }
            }
            match zone.generators[plays] {
                Some(index) => zones.push(Zone { plays: index.cast_unsigned().into(), ..zone }),
                None if bag == own[0] => global = zone,
                None => {}
            }
        }
        Ok(Owner { name: super::name(header), zones })
    };
    headers.iter().zip(first_bags.windows(2)).map(owner).collect()
}

/// The index that each record holds at `at`, kept in order and within `limit`. Very large banks let
/// the 16 bits wrap round.
fn starts<const N: usize>(records: &[[u8; N]], at: usize, limit: usize) -> Vec<usize> {
    let mut last = 0;
    let start = |record: &[u8; N]| {
        let ahead = usize::from(Fields::little(record).u16(at).wrapping_sub(last as u16));
        last += if last + ahead <= limit { ahead } else { 0 };
        last
    };
    records.iter().map(start).collect()
}
