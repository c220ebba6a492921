//! Where the speakers stand, and how much of a direction each gets.
//!
//! Until the output, channels go in pairs: front, back, centre and side. The centre is on both of its pair,
//! so that whatever treats stereo can treat any of them.

use consort_dsp::{Quantum, math};

use super::Vector;
use crate::Stereo;

/// The most pairs that a layout has.
pub const MAX_PAIRS: usize = 4;
const CENTRE: usize = 2;

/// A gain for the left and the right of each pair.
pub(super) type Shares = [[f32; 2]; MAX_PAIRS];

/// The speakers, in the order of a WAV file's channels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// Left and right, or headphones.
    #[default]
    Stereo,
    /// Front left and right at 45°, and back left and right at 135°.
    Quad,
    /// Left and right at 30°, centre, bass effects, and surrounds at 110°.
    Surround51,
    /// Left and right at 30°, centre, bass effects, backs at 150° and sides at 90°.
    Surround71,
}

/// A speaker on the right or at the centre: its pair, and the sine and cosine of its angle from the front.
type Speaker = (usize, [f32; 2]);

const HALF_ROOT: f32 = std::f32::consts::FRAC_1_SQRT_2;
const AHEAD: Speaker = (CENTRE, [0.0, 1.0]);
const FRONT: Speaker = (0, [0.5, 0.866_025_4]);

impl Layout {
    /// The layout that has so many channels.
    pub fn of_channels(channels: usize) -> Option<Self> {
        [Self::Stereo, Self::Quad, Self::Surround51, Self::Surround71]
            .into_iter()
            .find(|layout| layout.channels() == channels)
    }

    /// How many channels it has.
    pub fn channels(self) -> usize {
        2 * self.pairs()
    }

    /// How many pairs those are mixed in.
    #[inline]
    pub fn pairs(self) -> usize {
        self as usize + 1
    }

    /// The level at which a pair joins the front one in a stereo mix.
    pub fn fold_down(pair: usize) -> f32 {
        if pair == CENTRE { HALF_ROOT } else { 1.0 }
    }

    /// Puts pairs in the order of the layout's channels. Nothing is sent to the bass effects.
    #[inline]
    pub fn arrange(pairs: &mut [Stereo]) {
        if let Some([centre, twin]) = pairs.get_mut(CENTRE) {
            centre.iter_mut().zip(twin.iter()).for_each(|(one, twin)| *one = 0.5 * (*one + twin));
            *twin = Quantum::SILENT;
            pairs.swap(1, CENTRE);
        }
    }

    /// The right half of the ring, from front to back.
    fn half_ring(self) -> &'static [Speaker] {
        match self {
            Self::Stereo => &[],
            Self::Quad => &[(0, [HALF_ROOT, HALF_ROOT]), (1, [HALF_ROOT, -HALF_ROOT])],
            Self::Surround51 => &[AHEAD, FRONT, (1, [0.939_692_6, -0.342_020_14])],
            Self::Surround71 => &[AHEAD, FRONT, (3, [1.0, 0.0]), (1, [0.5, -0.866_025_4])],
        }
    }

    /// The gains of a stereo sound's middle and of its side. The middle's power is always that of two
    /// speakers at a gain of 1.
    #[inline(always)]
    pub(super) fn pan(self, direction: Vector) -> [Shares; 2] {
        if self != Self::Stereo {
            return self.surround(direction);
        }
        let ([left, right], none) = (math::pan_gains(direction[0]), [0.0; 2]);
        [[[left, right], none, none, none], [[left, -right], none, none, none]]
    }

    /// Vector-base panning between two neighbours (Pulkki, 1997). What lies above, below or inside the
    /// head goes to all speakers alike.
    fn surround(self, [x, _, z]: Vector) -> [Shares; 2] {
        let (ring, point, near) = (self.half_ring(), [x.abs(), -z], usize::from(x >= 0.0));
        let mirror = |(pair, [sin, cos]): Speaker| (1 - near, (pair, [-sin, cos]));
        let own = ring.iter().map(|&speaker| (near, speaker));
        let mut before = mirror(ring[usize::from(ring[0] == AHEAD)]);
        let (mut middle, turn) =
            (Shares::default(), |a: [f32; 2], b: [f32; 2]| a[1] * b[0] - a[0] * b[1]);
        let level = (x * x + z * z).sqrt().min(1.0);
        for after in own.chain([mirror(ring[ring.len() - 1])]) {
            let gains = [turn(point, after.1.1), turn(before.1.1, point)];
            let length = (gains[0] * gains[0] + gains[1] * gains[1]).sqrt();
            if gains[0] >= 0.0 && gains[1] >= 0.0 && length > 1e-9 {
                for ((side, (pair, _)), gain) in [before, after].into_iter().zip(gains) {
                    middle[pair][if pair == CENTRE { 0 } else { side }] = gain / length * level;
                }
                break;
            }
            before = after;
        }
        let speakers = &mut middle.as_flattened_mut()[..self.channels()];
        let everywhere = (1.0 - level) / (self.channels() as f32).sqrt();
        speakers.iter_mut().for_each(|gain| *gain += everywhere);
        middle[CENTRE][1] = 0.0;
        let scale =
            (2.0 / middle.as_flattened().iter().map(|gain| gain * gain).sum::<f32>()).sqrt();
        middle.as_flattened_mut().iter_mut().for_each(|gain| *gain *= scale);

        // One speaker has no width, so the centre leaves that to its neighbours.
        let (centre, mut side) = (middle[CENTRE][0], middle.map(|[left, right]| [left, -right]));
        side[0] = [side[0][0] + centre * HALF_ROOT, side[0][1] - centre * HALF_ROOT];
        (middle[CENTRE], side[CENTRE]) = ([centre; 2], [0.0; 2]);
        [middle, side]
    }
}
