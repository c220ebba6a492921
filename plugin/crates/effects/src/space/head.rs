//! Filtering what comes from each direction, for both ears.
//!
//! Sources are mixed to the directions of a grid, and only those are filtered. That is the same as giving
//! each source a blend of their filters, which can then change on every frame. The cost stops growing once
//! all directions are in use.
//!
//! Even and odd frames go through even and odd taps. By Karatsuba's trick, that takes three half-length filters
//! in place of four.

use consort_dsp::simd::{Simd, f32x16, prelude::*};
use consort_dsp::{Frames, QUANTUM, math};

use super::Filters;
use super::hrtf::{Blend, GROUP, NODES, PARTS};
use crate::Stereo;

const HALF: usize = QUANTUM / 2;
const UNUSED: u16 = u16::MAX;
/// Zeros part each row of products from the next, so that a vector can hang over either end.
const ROW: usize = 2 * HALF;

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Half([f32; HALF]);

/// Takes sound from many directions, and gives what reaches the ears.
pub struct Head {
    /// The nodes that have been fed in this quantum, and each node's place among them.
    nodes: Vec<u16>,
    places: Box<[u16; NODES]>,
    /// By ear, part and place. Until they are rendered, the first two parts are the halves of the quantum.
    feeds: [[Box<[Half]>; PARTS]; 2],
    /// For each tap, the sum over the nodes of that tap times the feed.
    products: Box<[f32]>,
    /// By ear and part: what has been worked out of this quantum and of the next ones.
    ahead: [[Box<[Half]>; PARTS]; 2],
    /// By ear: the odd part's last value, which belongs to the next quantum.
    carried: [f32; 2],
    /// How many of those quanta hold sound.
    ringing: usize,
}

impl Head {
    /// With room for so many emitters.
    pub fn new(sample_rate: f32, emitters: usize) -> Self {
        let (taps, room) =
            (Filters::taps_at(sample_rate) / 2, NODES.min(2 * Blend::NODES * emitters));
        let halves = |count: usize| vec![Half::default(); count].into_boxed_slice();
        Self {
            nodes: Vec::with_capacity(room),
            places: Box::new([UNUSED; NODES]),
            feeds: [0; 2].map(|_| [0; PARTS].map(|_| halves(room))),
            products: vec![0.0; HALF + taps * ROW].into(),
            ahead: [0; 2].map(|_| [0; PARTS].map(|_| halves(1 + taps.div_ceil(HALF)))),
            carried: [0.0; 2],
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
            self.ahead.iter_mut().flatten().for_each(|ahead| ahead.fill(Half::default()));
            self.carried = [0.0; 2];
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
            for feeds in self.feeds.iter_mut().flat_map(|parts| &mut parts[..2]) {
                feeds[usize::from(*place)] = Half::default();
            }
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
                self.part_feeds(simd, ear);
                for part in 0..PARTS {
                    // As many sums as fit in the registers. Each is added up in the same order whatever that is.
                    match S::f32s::LEN {
                        16 => self.multiply::<S, 8>(simd, filters, ear, part),
                        8 => self.multiply::<S, 4>(simd, filters, ear, part),
                        _ => self.multiply::<S, 2>(simd, filters, ear, part),
                    }
                    self.overlap(simd, ear, part);
                }
            }
            self.nodes.drain(..).for_each(|node| self.places[usize::from(node)] = UNUSED);
            self.ringing = self.ahead[0][0].len();
        }
        if self.ringing > 0 {
            self.ringing -= 1;
            for (ear, out) in out.iter_mut().enumerate() {
                for (heard, out) in
                    self.join_parts(simd, ear).into_iter().zip(out.as_chunks_mut().0)
                {
                    (f32x16::load_array_ref(simd, out) + math::flush(heard)).store_array(out);
                }
            }
        }
    }

    /// Turns the halves of each feed into its even frames, its odd ones, and their sums.
    #[inline(always)]
    fn part_feeds<S: Simd>(&mut self, simd: S, ear: usize) {
        let [evens, odds, sums] = &mut self.feeds[ear];
        for ((Half(first), Half(second)), Half(sum)) in
            evens.iter_mut().zip(odds).zip(&mut sums[..self.nodes.len()])
        {
            let (even, odd) = f32x16::load_array_ref(simd, first)
                .deinterleave(f32x16::load_array_ref(simd, second));
            even.store_array(first);
            odd.store_array(second);
            (even + odd).store_array(sum);
        }
    }

    /// Takes the halves of the next quantum from what lies ahead.
    #[inline(always)]
    fn join_parts<S: Simd>(&mut self, simd: S, ear: usize) -> [f32x16<S>; 2] {
        let [evens, odds, sums] = self.ahead[ear].each_mut().map(|ahead| {
            let Half(now) = std::mem::take(&mut ahead[0]);
            ahead.rotate_left(1);
            now
        });
        let mut late = [std::mem::replace(&mut self.carried[ear], odds[HALF - 1]); HALF];
        late[1..].copy_from_slice(&odds[..HALF - 1]);
        let evens = f32x16::load_array_ref(simd, &evens);
        let crossed =
            f32x16::load_array_ref(simd, &sums) - evens - f32x16::load_array_ref(simd, &odds);
        (evens + f32x16::load_array_ref(simd, &late)).interleave(crossed).into()
    }

    /// Summing over the nodes before the taps are shifted needs no node's past, and no unaligned load.
    #[inline(always)]
    fn multiply<S: Simd, const TAPS: usize>(
        &mut self,
        simd: S,
        filters: &Filters,
        ear: usize,
        part: usize,
    ) {
        let (feeds, groups) = (&self.feeds[ear][part], filters.groups(ear, part));
        for (block, rows) in self.products[HALF..].chunks_exact_mut(TAPS * ROW).enumerate() {
            let (group, stretch) = (&groups[block * TAPS / GROUP], block % (GROUP / TAPS));
            let mut sums = [f32x16::splat(simd, 0.0); TAPS];
            for (&node, Half(feed)) in self.nodes.iter().zip(feeds) {
                let taps: &[f32; TAPS] = &group[usize::from(node)].as_chunks().0[stretch];
                let feed = f32x16::load_array_ref(simd, feed);
                for (sum, &tap) in sums.iter_mut().zip(taps) {
                    *sum += feed * tap;
                }
            }
            for (row, sum) in sums.into_iter().enumerate() {
                sum.store_slice(&mut rows[row * ROW..][..HALF]);
            }
        }
    }

    /// Adds each tap's products to the values ahead, as late as that tap is.
    #[inline(always)]
    fn overlap<S: Simd>(&mut self, simd: S, ear: usize, part: usize) {
        let taps = self.products.len() / ROW;
        for (first, Half(ahead)) in (0_usize..).step_by(HALF).zip(&mut self.ahead[ear][part]) {
            let mut sum = f32x16::load_array_ref(simd, ahead);
            for tap in first.saturating_sub(HALF - 1)..taps.min(first + HALF) {
                sum += f32x16::from_slice(
                    simd,
                    &self.products[HALF + tap * ROW + first - tap..][..HALF],
                );
            }
            sum.store_array(ahead);
        }
    }
}
