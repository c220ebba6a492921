//! An HRTF's responses at one sample rate, laid out for the kernel.

use consort_dsp::math;
use consort_dsp::resample::sinc;

use super::grid::{Blend, DIRECTIONS, NODES};
use super::{MAX_LAG_S, Node, RATE, TAPS, UNITY};

/// The most taps that the kernel works on at a time.
pub const GROUP: usize = 8;
/// A response is kept as its even taps, its odd ones, and the sums of the two.
pub const PARTS: usize = 3;
/// At another rate, each tap becomes a windowed sinc that reaches so many frames of the lower rate to
/// either side. All responses are that much later.
const REACH: f64 = 8.0;

/// An [`Hrtf`](super::Hrtf) at one sample rate.
pub struct Filters {
    /// By ear, part, group of taps, and node.
    groups: [[Vec<[[f32; GROUP]; NODES]>; PARTS]; 2],
    /// In frames.
    left_lags: [f32; NODES],
}

/// In frames of the rate that is kept.
fn reach(sample_rate: f64) -> f64 {
    if sample_rate == RATE { 0.0 } else { REACH * (RATE / sample_rate).max(1.0) }
}

impl Filters {
    pub(super) fn new(nodes: &[Node], sample_rate: f32) -> Self {
        let (rate, taps) = (f64::from(sample_rate), Self::taps_at(sample_rate));
        let (stride, reach) = (RATE / rate, reach(rate));
        // For each new tap, what it takes of the old ones.
        let weights = |tap: usize| {
            let weight = move |old: usize| {
                let apart = tap as f64 * stride - reach - old as f64;
                let window = 0.5 + 0.5 * libm::cos(std::f64::consts::PI * apart / reach.max(1.0));
                (apart.abs() < reach.max(1.0)).then(|| {
                    (old, sinc(apart / stride.max(1.0)) * window * stride.min(1.0) / UNITY)
                })
            };
            (0..TAPS).filter_map(weight).collect::<Vec<_>>()
        };
        let mut inside = [[0; TAPS]; 2];
        inside.iter_mut().for_each(|response| response[0] = UNITY as i16);

        let mut groups =
            [0; 2].map(|_| [0; PARTS].map(|_| vec![[[0.0; GROUP]; NODES]; taps / 2 / GROUP]));
        for (tap, weights) in (0..taps).map(weights).enumerate() {
            for (node, responses) in
                nodes.iter().map(|node| &node.responses).chain([&inside]).enumerate()
            {
                for (groups, response) in groups.iter_mut().zip(responses) {
                    let sum: f64 = weights
                        .iter()
                        .map(|&(old, weight)| weight * f64::from(response[old]))
                        .sum();
                    for part in [tap % 2, 2] {
                        let kept = &mut groups[part][tap / 2 / GROUP][node][tap / 2 % GROUP];
                        *kept = math::flush(*kept + sum as f32);
                    }
                }
            }
        }
        let lag_s = |node: usize| {
            if node < DIRECTIONS { 1e-6 * f32::from(nodes[node].left_lag_us) } else { 0.0 }
        };
        Self {
            groups,
            left_lags: std::array::from_fn(|node| {
                lag_s(node).clamp(-MAX_LAG_S, MAX_LAG_S) * sample_rate
            }),
        }
    }

    /// The length of any head's filters at a sample rate.
    pub(crate) fn taps_at(sample_rate: f32) -> usize {
        let rate = f64::from(sample_rate);
        (((TAPS as f64 + reach(rate)) * rate / RATE).ceil() as usize).next_multiple_of(2 * GROUP)
    }

    #[inline(always)]
    pub(crate) fn groups(&self, ear: usize, part: usize) -> &[[[f32; GROUP]; NODES]] {
        &self.groups[ear][part]
    }

    /// By how many frames the left ear hears a direction later than the right.
    #[inline(always)]
    pub(crate) fn left_lag(&self, blend: &Blend) -> f32 {
        let corners = blend.nodes.iter().zip(blend.weights);
        corners.map(|(&node, weight)| self.left_lags[usize::from(node)] * weight).sum()
    }
}
