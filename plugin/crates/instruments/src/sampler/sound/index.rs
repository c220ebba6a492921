//! A bank with its recordings, arranged so that a note finds its regions quickly.

use std::ops::Range;
use std::sync::Arc;

use consort_formats::bank::{Bank, Format, Region, Trigger, register};

use super::Sample;

/// The two halves of a stereo pair lie no further apart among a SoundFont's zones.
const PAIR_REACH: usize = 256;

/// A bank with its recordings.
pub struct Sound {
    /// Its regions, programs and problems.
    pub bank: Bank,
    /// One for each of its recordings.
    pub samples: Vec<Arc<Sample>>,
    /// By program: where each key's regions begin in the list, and that list. Those that controllers
    /// start come after key 127's.
    by_key: Vec<([u32; 130], Vec<u32>)>,
    /// For each region, one that differs only in its recording and its pan. One voice plays both, for
    /// much less than two would cost.
    pub(crate) twins: Vec<Option<u32>>,
    /// Whether any region starts when a note ends.
    pub(crate) has_releases: bool,
}

impl Sound {
    pub(super) fn new(bank: Bank, samples: Vec<Arc<Sample>>) -> Self {
        let (mut twins, mut is_second) =
            (vec![None; bank.regions.len()], vec![false; bank.regions.len()]);
        for program in bank.programs.iter().filter(|_| bank.format == Format::SoundFont) {
            for first in program.regions.clone() {
                let mut later = (first + 1..program.regions.end).take(if is_second[first] {
                    0
                } else {
                    PAIR_REACH
                });
                let is_twin = |other: usize| {
                    are_twins([first, other].map(|index| &bank.regions[index]), &samples)
                };
                if let Some(second) = later.find(|&other| !is_second[other] && is_twin(other)) {
                    (twins[first], is_second[second]) = (Some(second as u32), true);
                }
            }
        }
        Self {
            by_key: bank
                .programs
                .iter()
                .map(|program| by_key(&bank, program.regions.clone(), &is_second))
                .collect(),
            has_releases: bank.regions.iter().any(|region| region.trigger.is_at_the_end()),
            twins,
            bank,
            samples,
        }
    }

    /// How much memory its samples take.
    pub fn bytes(&self) -> u64 {
        self.samples.iter().map(|sample| sample.bytes()).sum()
    }

    /// The indices of the regions of a program that a key can start, or with `None` a controller.
    pub(crate) fn regions_on(&self, program: usize, key: Option<u8>) -> &[u32] {
        let ((starts, regions), key) = (&self.by_key[program], usize::from(key.unwrap_or(128)));
        &regions[starts[key] as usize..starts[key + 1] as usize]
    }
}

fn are_twins([one, other]: [&Region; 2], samples: &[Arc<Sample>]) -> bool {
    let is_same =
        |(index, (a, b)): (usize, (&f32, &f32))| a == b || index == usize::from(register::PAN);
    (&one.keys, &one.velocities) == (&other.keys, &other.velocities)
        && (&one.playback, &one.voicing, &one.wiring)
            == (&other.playback, &other.voicing, &other.wiring)
        && one.registers.iter().zip(&other.registers).enumerate().all(is_same)
        && samples[one.recording as usize].info == samples[other.recording as usize].info
        && samples[one.recording as usize].info.channels == 1
}

fn by_key(bank: &Bank, regions: Range<usize>, is_second: &[bool]) -> ([u32; 130], Vec<u32>) {
    let mut lists = vec![Vec::new(); 129];
    for index in regions.filter(|&index| !is_second[index]) {
        let region = &bank.regions[index];
        let keys =
            if region.trigger == Trigger::Controller { 128..=128 } else { region.keys.clone() };
        keys.for_each(|key| lists[usize::from(key)].push(index as u32));
    }
    let mut starts = [0; 130];
    for (key, list) in lists.iter().enumerate() {
        starts[key + 1] = starts[key] + list.len() as u32;
    }
    (starts, lists.concat())
}
