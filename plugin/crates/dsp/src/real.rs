//! One trait over `f32` and its vectors, so that a formula is written once for both.

use std::ops::{Add, Div, Mul, Sub};

use fearless_simd::{f32x4, f32x8, f32x16, prelude::*};

/// A number, or a vector of numbers, on which each operation rounds in the same way.
pub trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f32, Output = Self>
    + Sub<f32, Output = Self>
    + Mul<f32, Output = Self>
{
    /// `value` in every lane.
    fn filled(self, value: f32) -> Self;

    /// The absolute value.
    fn magnitude(self) -> Self;

    /// The square root, which is correctly rounded everywhere.
    fn root(self) -> Self;

    /// `below` where `self < bound`, and `otherwise` elsewhere.
    fn if_below(self, bound: Self, below: Self, otherwise: Self) -> Self;

    /// `self` with the sign of `sign`.
    fn signed_like(self, sign: Self) -> Self;

    /// Moves the low bits of the mantissa into the exponent.
    fn mantissa_as_exponent(self) -> Self;

    /// A positive value as a whole power of two, and a factor between √½ and √2.
    fn exponent_and_factor(self) -> [Self; 2];

    /// The least and the most of its lanes.
    fn extremes(self) -> [f32; 2];

    /// The same value. In WebAssembly all its lanes are worked out here, and not later. Compilers there
    /// follow each 128 bits through a whole formula before they begin the next, so that a long one
    /// leaves the CPU waiting for one result at a time.
    #[inline(always)]
    fn gathered(self) -> Self {
        self
    }

    /// Holds a value within bounds. NaN passes, the same at every level, unlike `min` and `max`.
    #[inline(always)]
    fn within(self, low: f32, high: f32) -> Self {
        let (low, high) = (self.filled(low), self.filled(high));
        let raised = self.if_below(low, low, self);
        high.if_below(raised, high, raised)
    }
}

const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// What numbers and vectors do alike to their bits.
macro_rules! bit_tricks {
    () => {
        #[inline(always)]
        fn mantissa_as_exponent(self) -> Self {
            Self::from_bits(self.to_bits() << MANTISSA_BITS)
        }

        #[inline(always)]
        fn exponent_and_factor(self) -> [Self; 2] {
            const ROOT_HALF: u32 = std::f32::consts::FRAC_1_SQRT_2.to_bits();
            // A whole number in the mantissa of this is added to it.
            const CARRIER: f32 = (1 << MANTISSA_BITS) as f32;
            let bits = self.to_bits() + (1.0_f32.to_bits() - ROOT_HALF);
            [
                Self::from_bits((bits >> MANTISSA_BITS) + CARRIER.to_bits()) - (CARRIER + 127.0),
                Self::from_bits((bits & ((1_u32 << MANTISSA_BITS) - 1)) + ROOT_HALF),
            ]
        }
    };
}

impl Real for f32 {
    #[inline(always)]
    fn filled(self, value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn if_below(self, bound: Self, below: Self, otherwise: Self) -> Self {
        if self < bound { below } else { otherwise }
    }

    #[inline(always)]
    fn signed_like(self, sign: Self) -> Self {
        self.copysign(sign)
    }

    #[inline(always)]
    fn extremes(self) -> [f32; 2] {
        [self; 2]
    }

    bit_tricks!();
}

macro_rules! real_vectors {
    ($($vector:ident),*) => {$(
        impl<S: Simd> Real for $vector<S> {
            #[inline(always)]
            fn filled(self, value: f32) -> Self {
                Self::splat(self.simd, value)
            }

            #[inline(always)]
            fn magnitude(self) -> Self {
                self.abs()
            }

            #[inline(always)]
            fn root(self) -> Self {
                self.sqrt()
            }

            #[inline(always)]
            fn if_below(self, bound: Self, below: Self, otherwise: Self) -> Self {
                self.simd_lt(bound).select(below, otherwise)
            }

            #[inline(always)]
            fn signed_like(self, sign: Self) -> Self {
                self.copysign(sign)
            }

            #[inline(always)]
            fn extremes(self) -> [f32; 2] {
                [self.reduce_min(), self.reduce_max()]
            }

            bit_tricks!();

            #[inline(always)]
            #[cfg(all(target_feature = "simd128", not(target_feature = "atomics")))]
            fn gathered(self) -> Self {
                let lanes = self.to_array();
                sink(lanes.get(..4));
                sink(lanes.get(4..8));
                sink(lanes.get(8..12));
                sink(lanes.get(12..));
                self
            }
        }
    )*};
}

real_vectors!(f32x4, f32x8, f32x16);

/// A store that no compiler can move or drop. Its address is fixed, so it needs no bounds check.
#[inline(always)]
#[cfg(all(target_feature = "simd128", not(target_feature = "atomics")))]
fn sink(lanes: Option<&[f32]>) {
    use std::arch::wasm32::{f32x4, v128};
    static mut SINK: v128 = f32x4(0.0, 0.0, 0.0, 0.0);
    if let Some(&[a, b, c, d]) = lanes {
        // SAFETY: there is only one thread, and nothing reads this.
        unsafe { (&raw mut SINK).write_volatile(f32x4(a, b, c, d)) };
    }
}
