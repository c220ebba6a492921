//! Filtering what comes from each direction, for both ears.
//!
//! Sources are mixed to the directions of a grid, and only those are filtered. That is the same as giving
//! each source a blend of their filters, which can then change on every frame. The cost stops growing once
//! all directions are in use.

use consort_dsp::simd::{Simd, f32x16, prelude::*};
use consort_dsp::{Frames, QUANTUM, math};

use super::Filters;
use super::hrtf::{Blend, GROUP, NODES};
use crate::Stereo;

const HALF: usize = QUANTUM / 2;
const UNUSED: u16 = u16::MAX;
/// Zeros part each row of products from the next, so that a vector can hang over either end.
const ROW: usize = QUANTUM + HALF;

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Half([f32; HALF]);

/// Takes sound from many directions, and gives what reaches the ears.
pub struct Head {
    /// The nodes that have been fed in this quantum, and each node's place among them.
    nodes: Vec<u16>,
    places: Box<[u16; NODES]>,
    /// By ear, half of the quantum, and place.
    feeds: [[Box<[Half]>; 2]; 2],
    /// For each tap, the sum over the nodes of that tap times the feed.
    products: Box<[f32]>,
    /// By ear: what has been worked out of this quantum and of the next ones.
    ahead: [Box<[Half]>; 2],
    /// How many of those quanta hold sound.
    ringing: usize,
}

impl Head {
    /// With room for so many emitters.
    pub fn new(sample_rate: f32, emitters: usize) -> Self {
        let (taps, room) = (Filters::taps_at(sample_rate), NODES.min(2 * Blend::NODES * emitters));
        let halves = |count: usize| vec![Half::default(); count].into_boxed_slice();
        Self {
            nodes: Vec::with_capacity(room),
            places: Box::new([UNUSED; NODES]),
            feeds: [0; 2].map(|_| [0; 2].map(|_| halves(room))),
            products: vec![0.0; HALF + taps * ROW].into(),
            ahead: [0; 2].map(|_| halves(2 + 2 * taps.div_ceil(QUANTUM))),
            ringing: 0,
        }
    }

    /// Whether it has sound to give.
    #[inline]
    pub fn is_sounding(&self) -> bool {
        self.ringing > 0 || !self.nodes.is_empty()
    }

    /// Forgets the sound that it has.
    pub fn clear(&mut self) {
        if std::mem::take(&mut self.ringing) > 0 {
            self.ahead.iter_mut().for_each(|ahead| ahead.fill(Half::default()));
        }
    }

    /// Takes a quantum for each ear, from a direction that moves from the first blend to the second.
    #[inline(always)]
    pub(super) fn feed<S: Simd>(&mut self, sounds: [Frames<S>; 2], [from, to]: [&Blend; 2]) {
        for corner in 0..Blend::NODES {
            let (leaves, arrives) = (from.weights[corner], to.weights[corner]);
            if from.nodes[corner] == to.nodes[corner] {
                self.feed_node(to.nodes[corner], sounds, [leaves, arrives]);
            } else {
                self.feed_node(from.nodes[corner], sounds, [leaves, 0.0]);
                self.feed_node(to.nodes[corner], sounds, [0.0, arrives]);
            }
        }
    }

    #[inline(always)]
    fn feed_node<S: Simd>(&mut self, node: u16, sounds: [Frames<S>; 2], [from, to]: [f32; 2]) {
        if from + to == 0.0 {
            return;
        }
        let (simd, place) = (sounds[0].simd(), &mut self.places[usize::from(node)]);
        if *place == UNUSED {
            *place = self.nodes.len() as u16;
            self.nodes.push(node);
            self.feeds
                .as_flattened_mut()
                .iter_mut()
                .for_each(|feeds| feeds[usize::from(*place)] = Half::default());
        }
        let weights = Frames::ramp(simd, from, to);
        for (feeds, sound) in self.feeds.iter_mut().zip(sounds) {
            for (feeds, half) in feeds.iter_mut().zip((sound * weights).halves()) {
                let Half(feed) = &mut feeds[usize::from(*place)];
                (f32x16::load_array_ref(simd, feed) + half).store_array(feed);
            }
        }
    }

    /// Adds a quantum of all that it has been fed to `out`.
    #[inline(always)]
    pub fn render<S: Simd>(&mut self, simd: S, filters: &Filters, out: &mut Stereo) {
        if !self.nodes.is_empty() {
            for ear in 0..2 {
                // As many sums as fit in the registers. Each is added up in the same order whatever that is.
                match S::f32s::LEN {
                    16 => self.multiply::<S, 8, 2>(simd, filters, ear),
                    8 => self.multiply::<S, 4, 1>(simd, filters, ear),
                    _ => self.multiply::<S, 2, 1>(simd, filters, ear),
                }
                self.overlap(simd, filters.taps(), ear);
            }
            self.nodes.drain(..).for_each(|node| self.places[usize::from(node)] = UNUSED);
            self.ringing = self.ahead[0].len() / 2;
        }
        if self.ringing > 0 {
            self.ringing -= 1;
            for (ahead, out) in self.ahead.iter_mut().zip(out) {
                for (Half(ahead), out) in ahead.iter().zip(out.as_chunks_mut().0) {
                    let heard = math::flush(f32x16::load_array_ref(simd, ahead));
                    (f32x16::load_array_ref(simd, out) + heard).store_array(out);
                }
                ahead.copy_within(2.., 0);
                ahead.iter_mut().rev().take(2).for_each(|half| *half = Half::default());
            }
        }
    }

    /// Summing over the nodes before the taps are shifted needs no node's past, and no unaligned load.
    #[inline(always)]
    fn multiply<S: Simd, const TAPS: usize, const HALVES: usize>(
        &mut self,
        simd: S,
        filters: &Filters,
        ear: usize,
    ) {
        let (zeros, count) = (f32x16::splat(simd, 0.0), self.nodes.len());
        for (first_half, feeds) in self.feeds[ear].as_chunks::<HALVES>().0.iter().enumerate() {
            let feeds = feeds.each_ref().map(|feeds| &feeds[..count]);
            for (block, rows) in self.products[HALF..].chunks_exact_mut(TAPS * ROW).enumerate() {
                let (group, part) =
                    (&filters.groups(ear)[block * TAPS / GROUP], block % (GROUP / TAPS));
                let mut sums = [[zeros; TAPS]; HALVES];
                for (place, &node) in self.nodes.iter().enumerate() {
                    let taps: &[f32; TAPS] = &group[usize::from(node)].as_chunks().0[part];
                    for (sums, feeds) in sums.iter_mut().zip(feeds) {
                        let feed = f32x16::load_array_ref(simd, &feeds[place].0);
                        for (sum, &tap) in sums.iter_mut().zip(taps) {
                            *sum += feed * tap;
                        }
                    }
                }
                for (half, sums) in (first_half..).zip(sums) {
                    for (row, sum) in sums.into_iter().enumerate() {
                        sum.store_slice(&mut rows[row * ROW + half * HALF..][..HALF]);
                    }
                }
            }
        }
    }

    /// Adds each tap's products to the frames ahead, as late as that tap is.
    #[inline(always)]
    fn overlap<S: Simd>(&mut self, simd: S, taps: usize, ear: usize) {
        for (first, Half(ahead)) in (0_usize..).step_by(HALF).zip(&mut self.ahead[ear]) {
            let mut sum = f32x16::load_array_ref(simd, ahead);
            for tap in first.saturating_sub(QUANTUM - 1)..taps.min(first + HALF) {
                sum += f32x16::from_slice(
                    simd,
                    &self.products[HALF + tap * ROW + first - tap..][..HALF],
                );
            }
            sum.store_array(ahead);
        }
    }
}
