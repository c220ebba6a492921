//! All that the piano has from recordings: smooth curves over the keyboard or over frequency.

use consort_dsp::Real;

/// A quadratic B-spline with evenly spaced knots, from 0 to 1. Past its ends it is level.
#[derive(Clone, Copy, Debug)]
pub struct Spline<const N: usize>(pub [f32; N]);

impl<const N: usize> Spline<N> {
    /// Its value at a place.
    #[inline(always)]
    pub fn at<T: Real>(&self, Place(place): Place<T>) -> T {
        let ([least, most], knot) = (place.extremes(), place * (N - 2) as f32);
        let mut value = self.on_piece(Self::piece(least), knot);
        for piece in Self::piece(least) + 1..Self::piece(most) + 1 {
            value = knot.if_below(knot.filled(piece as f32), value, self.on_piece(piece, knot));
        }
        value
    }

    #[inline(always)]
    fn piece(place: f32) -> usize {
        ((place * (N - 2) as f32) as usize).min(N - 3)
    }

    #[inline(always)]
    fn on_piece<T: Real>(&self, piece: usize, knot: T) -> T {
        let (x, [a, b, c]) = (knot - piece as f32, [0, 1, 2].map(|at| self.0[piece + at]));
        x * (x * (0.5 * (a + c) - b) + (b - a)) + 0.5 * (a + b)
    }
}

/// Where a spline is read.
#[derive(Clone, Copy)]
pub struct Place<T = f32>(pub T);

impl Place {
    /// From key 21 to key 108.
    #[inline]
    pub fn of_key(key: f32) -> Self {
        Self(((key - 21.0) / 87.0).within(0.0, 1.0))
    }
}

impl<T: Real> Place<T> {
    /// From 25 Hz to 16 kHz, given the frequency's binary logarithm.
    #[inline(always)]
    pub fn of_octave(log2_hz: T) -> Self {
        Self(((log2_hz - 4.64) * (1.0 / 9.32)).within(0.0, 1.0))
    }
}

macro_rules! curves {
    ($($(#[$doc:meta])* $name:ident: $knots:literal,)*) => {
        /// One piano. Levels are in dB, and what is `log2` is a binary logarithm. A hammer's speed is
        /// counted in octaves below that of velocity 124.
        #[derive(Clone, Debug)]
        pub struct Curves {
            $($(#[$doc])* pub $name: Spline<$knots>,)*
        }

        impl Curves {
            /// Each curve's name and coefficients.
            pub fn each(&mut self) -> Vec<(&'static str, &mut [f32])> {
                vec![$((stringify!($name), &mut self.$name.0[..]),)*]
            }
        }
    };
}

curves! {
    /// By key: log2 of the inharmonicity coefficient.
    stiffness: 7,
    /// By key: how many cents the first partial lies above equal temperament.
    stretch: 5,
    /// By key: the level of the first partial, before the board.
    level: 8,
    /// By key: what an octave of speed adds to that.
    loudness: 4,
    /// By key: what each doubling of the partial number adds.
    tilt: 7,
    /// By key: what an octave of speed adds to that.
    tilt_speed: 5,
    /// By key: log2 of the frequency at which the hammer's force begins to fall.
    corner: 9,
    /// By key: the octaves by which an octave of speed raises that. Felt whose force grows as the
    /// power p of its compression gives (p − 1) / (p + 1).
    felt: 7,
    /// By key: what the square of the speed adds to that.
    felt_bend: 4,
    /// By key: log2 of the fall in dB an octave above the corner.
    steepness: 6,
    /// By key: what an octave of speed adds to that.
    steepness_speed: 4,
    /// By key: log2 of the hammer's place, as a share of the string.
    strike: 4,
    /// By key: the level of a partial with a node there. A hammer has a width, so it isn't silent.
    node: 4,
    /// By key: the level of the phantom partials against their neighbours.
    phantoms: 3,
    /// By frequency: what the board radiates.
    radiation: 24,
    /// By frequency: log2 of a string's own loss, in nepers a second.
    string_loss: 8,
    /// By key: what is added to that.
    string_loss_by_key: 6,
    /// By frequency: log2 of what strings that move together lose to the bridge.
    bridge_loss: 18,
    /// By key: what is added to that.
    bridge_loss_by_key: 7,
    /// By frequency: what an octave of speed adds to both losses. Wide swings lose more.
    loss_speed: 5,
    /// By key: the level of the motion along the board, which the bridge doesn't damp.
    aftersound: 6,
    /// By frequency: the power of the knock in each hertz.
    knock: 15,
    /// By key: what is added to that.
    knock_by_key: 5,
    /// By key: what each octave above 500 Hz adds.
    knock_tilt: 5,
    /// By frequency: what an octave of speed adds.
    knock_speed: 8,
    /// By key: what is added to that.
    knock_speed_by_key: 4,
    /// By frequency: what the square of the speed adds.
    knock_bend: 4,
    /// By frequency: log2 of the board's loss.
    board_loss: 8,
    /// By frequency: how far its modes' losses lie to either side of that. Those of the rim and the
    /// frame ring on after the board's own.
    board_spread: 6,
    /// By frequency: how much more of the knock a mode takes for each doubling of its loss.
    board_weight: 6,
    /// From the lowest of the key bed's modes to the highest: its level.
    thump: 7,
    /// By key: what is added to that.
    thump_by_key: 4,
    /// By key: what an octave of speed adds.
    thump_speed: 3,
}
