//! Four times the sample rate and back, by two half-band stages of allpass pairs (Valenzuela and
//! Constantinides, 1983). They delay by a few frames, where linear-phase filters would by thirty.

use fearless_simd::{f32x4, f32x16, f64x2, prelude::*};

use crate::lanes::{LANES, LaneQuantum};
use crate::{QUANTUM, Real, math};

/// How many times the sample rate the nonlinear stages run at.
pub const OVERSAMPLING: usize = 4;

/// Elliptic designs, by section and path. The first passes 0.454 of the sample rate, which is
/// 20 kHz at 44.1, and stops 78 dB. The second has more room, and stops 107 dB.
const FIRST: [[f32; 2]; 3] =
    [[0.06319328, 0.22495359], [0.42609766, 0.61830133], [0.78318554, 0.92799145]];
const SECOND: [[f32; 2]; 2] = [[0.0463483, 0.18335818], [0.41198653, 0.75779]];

/// A vector whose halves hold the same signals at two moments, the earlier first. In a filter, the
/// halves are its two paths.
pub(crate) trait Pair<S: Simd>: SimdFloat<S, Element = f32> + Real {
    /// By how many frames one stage runs ahead of the next. A narrow one waits on its own last
    /// sample, so the two share a loop; a wide one needs all the registers.
    const LEAD: usize;

    /// Each half in both places.
    fn doubled(self) -> [Self; 2];

    /// The sum of each one's halves.
    fn folded(earlier: Self, later: Self) -> Self;
}

impl<S: Simd> Pair<S> for f32x16<S> {
    const LEAD: usize = QUANTUM;

    #[inline(always)]
    fn doubled(self) -> [Self; 2] {
        let (low, high) = self.split();
        [low.combine(low), high.combine(high)]
    }

    #[inline(always)]
    fn folded(earlier: Self, later: Self) -> Self {
        let (earlier, later) = (earlier.split(), later.split());
        (earlier.0 + earlier.1).combine(later.0 + later.1)
    }
}

impl<S: Simd> Pair<S> for f32x4<S> {
    const LEAD: usize = 4;

    #[inline(always)]
    fn doubled(self) -> [Self; 2] {
        let halves = self.bitcast::<f64x2<S>>();
        [halves.zip_low(halves).bitcast(), halves.zip_high(halves).bitcast()]
    }

    #[inline(always)]
    fn folded(earlier: Self, later: Self) -> Self {
        let (low, high) = earlier.bitcast::<f64x2<S>>().interleave(later.bitcast::<f64x2<S>>());
        low.bitcast::<Self>() + high.bitcast::<Self>()
    }
}

/// Both paths of a stage. `NODES` is one more than its sections.
struct Halfband<V, const NODES: usize> {
    coefficients: [V; NODES],
    /// The last input, and each section's last output.
    nodes: [V; NODES],
}

impl<V: Real, const NODES: usize> Halfband<V, NODES> {
    #[inline(always)]
    fn paths(&mut self, mut signal: V) -> V {
        for node in 0..NODES - 1 {
            // In this order only two operations lie between one sample and the next.
            let coefficient = self.coefficients[node];
            let output =
                (signal * coefficient + self.nodes[node]) - self.nodes[node + 1] * coefficient;
            self.nodes[node] = std::mem::replace(&mut signal, output);
        }
        self.nodes[NODES - 1] = signal;
        signal
    }
}

/// Takes each frame of a quantum through two stages.
#[inline(always)]
fn in_series<S: Simd, V: Pair<S>>(
    simd: S,
    mut earlier: impl FnMut(usize) -> V,
    mut later: impl FnMut(usize, V),
) {
    let mut between = [V::splat(simd, 0.0); QUANTUM];
    for (frame, pair) in between[..V::LEAD].iter_mut().enumerate() {
        *pair = earlier(frame);
    }
    for frame in V::LEAD..QUANTUM {
        between[frame] = earlier(frame);
        later(frame - V::LEAD, between[frame - V::LEAD]);
    }
    for (frame, &pair) in between.iter().enumerate().skip(QUANTUM - V::LEAD) {
        later(frame, pair);
    }
}

/// The nodes of both stages, and one more for the DC blocker.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stages([[f32; 2 * LANES]; 8]);

impl Stages {
    pub fn clear(&mut self, lane: usize) {
        self.0.as_flattened_mut().chunks_mut(LANES).for_each(|lanes| lanes[lane] = 0.0);
    }

    /// On the way down, the later sample takes the first path.
    #[inline(always)]
    fn load<S: Simd, V: Pair<S>, const NODES: usize>(
        &self,
        simd: S,
        first: usize,
        sections: &[[f32; 2]],
        down: bool,
    ) -> Halfband<V, NODES> {
        let mut stage = Halfband {
            coefficients: [V::splat(simd, 0.0); NODES],
            nodes: [V::splat(simd, 0.0); NODES],
        };
        for (node, kept) in stage.nodes.iter_mut().zip(&self.0[first..]) {
            *node = V::from_slice(simd, &kept[..V::LEN]);
        }
        for (coefficient, paths) in stage.coefficients.iter_mut().zip(sections) {
            *coefficient = V::from_fn(simd, |lane| paths[usize::from((lane < V::LEN / 2) == down)]);
        }
        stage
    }

    #[inline(always)]
    fn keep<S: Simd, V: Pair<S>>(&mut self, first: usize, nodes: &[V]) {
        for (node, kept) in nodes.iter().zip(&mut self.0[first..]) {
            math::flush(*node).store_slice(&mut kept[..V::LEN]);
        }
    }

    /// Raises a quantum to the high rate. `read` gives a frame in both halves, and `write` takes its
    /// four samples.
    #[inline(always)]
    pub fn up<S: Simd, V: Pair<S>>(
        &mut self,
        simd: S,
        read: impl Fn(usize) -> V,
        mut write: impl FnMut(usize, [V; 2]),
    ) {
        let (mut first, mut second) = (
            self.load::<S, V, 4>(simd, 0, &FIRST, false),
            self.load::<S, V, 3>(simd, 4, &SECOND, false),
        );
        in_series(
            simd,
            #[inline(always)]
            |frame| first.paths(read(frame)),
            #[inline(always)]
            |frame, pair: V| {
                let [earlier, later] = pair.doubled();
                write(frame, [second.paths(earlier), second.paths(later)]);
            },
        );
        self.keep(0, &first.nodes);
        self.keep(4, &second.nodes);
    }

    /// Brings a quantum back from the high rate, without its DC. `read` gives the pair of samples
    /// with a number, and `write` takes a frame in both halves.
    #[inline(always)]
    pub fn down<S: Simd, V: Pair<S>>(
        &mut self,
        simd: S,
        sample_rate: f32,
        read: impl Fn(usize) -> V,
        mut write: impl FnMut(usize, V),
    ) {
        let (mut first, mut second) = (
            self.load::<S, V, 4>(simd, 0, &FIRST, true),
            self.load::<S, V, 3>(simd, 4, &SECOND, true),
        );
        let (mut dc, dc_rate) =
            (V::from_slice(simd, &self.0[7][..V::LEN]), math::dc_rate(sample_rate));
        in_series(
            simd,
            #[inline(always)]
            |frame| V::folded(second.paths(read(2 * frame)), second.paths(read(2 * frame + 1))),
            #[inline(always)]
            |frame, pair| {
                let paths = first.paths(pair);
                // Each stage gives twice the mean of its paths.
                let sample = V::folded(paths, paths) * 0.25;
                // Saturation, sync and FM all make DC out of a wave that had none.
                write(frame, math::without_dc(sample, &mut dc, dc_rate));
            },
        );
        self.keep(0, &first.nodes);
        self.keep(4, &second.nodes);
        self.keep(7, &[dc]);
    }
}

/// Brings one channel of eight voices down from [`OVERSAMPLING`] times the sample rate.
#[derive(Clone, Debug, Default)]
pub struct Decimator(Stages);

impl Decimator {
    /// Readies one lane for a new voice.
    pub fn clear(&mut self, lane: usize) {
        self.0.clear(lane);
    }

    /// Adds one quantum of `fast` to `out`.
    #[inline(always)]
    pub fn add_to<S: Simd>(
        &mut self,
        simd: S,
        sample_rate: f32,
        fast: &[LaneQuantum; OVERSAMPLING],
        out: &mut LaneQuantum,
    ) {
        self.0.down(
            simd,
            sample_rate,
            #[inline(always)]
            |pair| {
                fast.as_flattened()[2 * pair]
                    .load(simd)
                    .combine(fast.as_flattened()[2 * pair + 1].load(simd))
            },
            #[inline(always)]
            |frame, sample: f32x16<S>| out[frame].store(out[frame].load(simd) + sample.split().0),
        );
    }
}
