//! The directions that have filters. They lie on rings round the axis through the ears, along each of
//! which the ears' differences in time and level hardly change.
//!
//! Angles are measured along the sides of a square, and not along a circle. That spaces the nodes nearly
//! as evenly, and finding them takes no arc tangent.

use crate::space::Vector;
use crate::space::geometry::unit;

/// How many nodes each ring has, from the left ear to the right. Each has some ahead, above, behind and
/// below.
const RINGS: [u16; 19] = [1, 4, 8, 12, 16, 20, 24, 24, 24, 24, 24, 24, 24, 20, 16, 12, 8, 4, 1];
const MIDDLE: f32 = (RINGS.len() / 2) as f32;
/// Each ring's first node, and then their number.
const FIRSTS: [u16; RINGS.len() + 1] = {
    let (mut firsts, mut ring) = ([0; RINGS.len() + 1], 0);
    while ring < RINGS.len() {
        firsts[ring + 1] = firsts[ring] + RINGS[ring];
        ring += 1;
    }
    firsts
};
pub const DIRECTIONS: usize = FIRSTS[RINGS.len()] as usize;
/// The last node is the inside of the head, whose filters do nothing.
pub const NODES: usize = DIRECTIONS + 1;
/// Rounding leaves weights below this on nodes that have no part, and each would cost its filters.
const SLIGHT: f32 = 1e-4;

/// Each node's unit vector.
pub fn directions() -> impl Iterator<Item = Vector> {
    RINGS.into_iter().enumerate().flat_map(|(ring, count)| {
        let x = ring as f32 / MIDDLE - 1.0;
        (0..count).map(move |node| {
            let round = 4.0 * f32::from(node) / f32::from(count);
            let ahead = (round - 2.0).abs() - 1.0;
            let [_, y, z] = unit([0.0, (1.0 - ahead.abs()).copysign(2.0 - round), -ahead]).0;
            unit([x, y * (1.0 - x.abs()), z * (1.0 - x.abs())]).0
        })
    })
}

/// A direction as weights, which sum to 1, of the nodes round it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Blend {
    pub nodes: [u16; Self::NODES],
    pub weights: [f32; Self::NODES],
}

impl Blend {
    pub const NODES: usize = 5;

    /// What a direction's length lacks of 1 goes to the inside of the head.
    #[inline(always)]
    pub fn of([x, y, z]: Vector) -> Self {
        let off_axis = y * y + z * z;
        let focus = (x * x + off_axis).sqrt();
        let focus = if focus > 1.0 - 10.0 * SLIGHT { 1.0 } else { focus };
        let across = MIDDLE + MIDDLE * x / (x.abs() + off_axis.sqrt() + f32::MIN_POSITIVE);
        let behind = z / (y.abs() + z.abs() + f32::MIN_POSITIVE);
        let round = if y >= 0.0 { 0.25 + 0.25 * behind } else { 0.75 - 0.25 * behind };

        let mut blend =
            Self { nodes: [DIRECTIONS as u16; Self::NODES], weights: [1.0 - focus; Self::NODES] };
        let first_ring = (across as i32).clamp(0, RINGS.len() as i32 - 2);
        let outer = across - first_ring as f32;
        for (side, share) in [1.0 - outer, outer].into_iter().enumerate() {
            let ring = first_ring as usize + side;
            let (count, place) = (i32::from(RINGS[ring]), round * f32::from(RINGS[ring]));
            let node = (place as i32).min(count - 1);
            let (next, later) = (if node + 1 == count { 0 } else { node + 1 }, place - node as f32);
            for (corner, (node, part)) in
                [(node, 1.0 - later), (next, later)].into_iter().enumerate()
            {
                let weight = focus * share * part;
                blend.nodes[2 * side + corner] = FIRSTS[ring] + node as u16;
                blend.weights[2 * side + corner] = if weight < SLIGHT { 0.0 } else { weight };
            }
        }
        blend
    }
}

#[cfg(test)]
mod tests {
    use consort_dsp::Random;

    use super::*;
    use crate::space::geometry::dot;

    #[test]
    fn any_direction_is_a_blend_of_nodes_whose_mean_lies_within_two_and_a_half_degrees() {
        let (nodes, mut random) = (directions().collect::<Vec<_>>(), Random::new(1));
        let others = (0..5000).map(|_| unit([0; 3].map(|_| random.bipolar())).0);
        for direction in nodes.iter().copied().chain(others) {
            let blend = Blend::of(direction);
            let corners = || blend.nodes.iter().zip(blend.weights).take(4);
            let mean = [0, 1, 2].map(|axis| {
                corners().map(|(&node, weight)| nodes[usize::from(node)][axis] * weight).sum()
            });
            assert!(
                dot(unit(mean).0, direction) > libm::cosf(2.5_f32.to_radians()),
                "{direction:?}"
            );
            assert!((blend.weights.iter().sum::<f32>() - 1.0).abs() < 1e-3);
        }
        assert_eq!(Blend::of([0.0; 3]).weights, [0.0, 0.0, 0.0, 0.0, 1.0]);
    }
}
