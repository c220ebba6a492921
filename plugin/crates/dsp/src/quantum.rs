//! The 32 frames of one channel that are rendered at a time: in memory, and in registers.

use std::ops::{Add, AddAssign, Deref, DerefMut, Div, Mul, Sub};

use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};

use crate::Real;

/// How many frames are rendered at a time, whatever the host asks for.
pub const QUANTUM: usize = 32;

/// One channel's samples for one quantum.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub struct Quantum(pub [f32; QUANTUM]);

impl Quantum {
    /// All zeros.
    pub const SILENT: Self = Self([0.0; QUANTUM]);

    /// The samples as one vector.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Frames<S> {
        Frames::from_slice(simd, &self.0)
    }

    /// Replaces the samples.
    #[inline(always)]
    pub fn store<S: Simd>(&mut self, frames: Frames<S>) {
        frames.store_slice(&mut self.0);
    }

    /// Adds to the samples.
    #[inline(always)]
    pub fn mix<S: Simd>(&mut self, frames: Frames<S>) {
        self.store(self.load(frames.0.simd) + frames);
    }
}

impl Deref for Quantum {
    type Target = [f32; QUANTUM];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Quantum {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// A quantum as a vector, one frame a lane.
#[derive(Clone, Copy, Debug)]
pub struct Frames<S: Simd>(f32x16<S>, f32x16<S>);

impl<S: Simd> Frames<S> {
    /// The same value on every frame.
    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Self(f32x16::splat(simd, value), f32x16::splat(simd, value))
    }

    /// The first [`QUANTUM`] values of a slice.
    #[inline(always)]
    pub fn from_slice(simd: S, values: &[f32]) -> Self {
        let values = &values[..QUANTUM];
        Self(f32x16::from_slice(simd, &values[..16]), f32x16::from_slice(simd, &values[16..]))
    }

    /// Replaces the first [`QUANTUM`] values of a slice.
    #[inline(always)]
    pub fn store_slice(self, values: &mut [f32]) {
        let values = &mut values[..QUANTUM];
        self.0.store_slice(&mut values[..16]);
        self.1.store_slice(&mut values[16..]);
    }

    /// Rounds each frame, which lies between 0 and 2³¹, down. Gives the whole numbers, and the
    /// fractions that are left.
    #[inline(always)]
    pub fn split_whole(self) -> ([i32; QUANTUM], Self) {
        let (low, high): (i32x16<S>, i32x16<S>) = (self.0.to_int(), self.1.to_int());
        let mut wholes = [0; QUANTUM];
        low.store_slice(&mut wholes[..16]);
        high.store_slice(&mut wholes[16..]);
        (wholes, self - Self(low.to_float(), high.to_float()))
    }

    /// White noise from −1 to 1: a hash of the numbers from `counter` on (Wellons's lowbias32).
    #[inline(always)]
    pub fn noise(simd: S, counter: u32) -> Self {
        let numbers = u32x16::from_fn(simd, |lane| lane as u32) + counter;
        Self(hash(numbers), hash(numbers + 16))
    }

    /// The [`noise`](Self::noise) at each frame's place, from 0 to 2³¹, rounded down. Places that
    /// rise by less than 1 a frame hold each value for a while.
    #[inline(always)]
    pub fn noise_at(self, counter: u32) -> Self {
        let (low, high): (i32x16<S>, i32x16<S>) = (self.0.to_int(), self.1.to_int());
        Self(hash(low.cast_unsigned() + counter), hash(high.cast_unsigned() + counter))
    }

    /// Each frame's own number, from 0.
    #[inline(always)]
    pub fn indices(simd: S) -> Self {
        const INDICES: Quantum = {
            let (mut indices, mut frame) = (Quantum::SILENT, 0);
            while frame < QUANTUM {
                indices.0[frame] = frame as f32;
                frame += 1;
            }
            indices
        };
        INDICES.load(simd)
    }

    /// A line that leaves `from` and reaches `to` on the last frame.
    #[inline(always)]
    pub fn ramp(simd: S, from: f32, to: f32) -> Self {
        (Self::indices(simd) + 1.0) * ((to - from) / QUANTUM as f32) + from
    }

    /// Its earlier and its later frames.
    #[inline(always)]
    pub fn halves(self) -> [f32x16<S>; 2] {
        [self.0, self.1]
    }

    /// The instruction set that it lives in.
    #[inline(always)]
    pub fn simd(self) -> S {
        self.0.simd
    }

    /// The larger magnitude of each frame, or NaN if either is.
    #[inline(always)]
    pub fn louder(self, other: Self) -> Self {
        Self(louder(self.0, other.0), louder(self.1, other.1))
    }

    /// The largest magnitude, or NaN if any frame is NaN.
    #[inline(always)]
    pub fn peak(self) -> f32 {
        f32::from_bits(louder(self.0, self.1).to_bits().reduce_max())
    }
}

/// As integers, magnitudes keep their order and NaN lies above them all.
#[inline(always)]
fn louder<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
    f32x16::from_bits(a.abs().to_bits().max(b.abs().to_bits()))
}

#[inline(always)]
fn hash<S: Simd>(numbers: u32x16<S>) -> f32x16<S> {
    let mixed = (numbers ^ (numbers >> 16)) * 0x7FEB_352D;
    let mixed = (mixed ^ (mixed >> 15)) * 0x846C_A68B;
    (mixed ^ (mixed >> 16)).cast_signed().to_float::<f32x16<S>>() * (1.0 / (1_u32 << 31) as f32)
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<S: Simd> $operator for Frames<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0), self.1.$method(other.1))
            }
        }

        impl<S: Simd> $operator<f32> for Frames<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                Self(self.0.$method(other), self.1.$method(other))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd> AddAssign for Frames<S> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<S: Simd> Real for Frames<S> {
    #[inline(always)]
    fn filled(self, value: f32) -> Self {
        Self::splat(self.0.simd, value)
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        Self(self.0.magnitude(), self.1.magnitude())
    }

    #[inline(always)]
    fn root(self) -> Self {
        Self(self.0.root(), self.1.root())
    }

    #[inline(always)]
    fn if_below(self, bound: Self, below: Self, otherwise: Self) -> Self {
        Self(
            self.0.if_below(bound.0, below.0, otherwise.0),
            self.1.if_below(bound.1, below.1, otherwise.1),
        )
    }

    #[inline(always)]
    fn signed_like(self, sign: Self) -> Self {
        Self(self.0.signed_like(sign.0), self.1.signed_like(sign.1))
    }

    #[inline(always)]
    fn mantissa_as_exponent(self) -> Self {
        Self(self.0.mantissa_as_exponent(), self.1.mantissa_as_exponent())
    }

    #[inline(always)]
    fn exponent_and_factor(self) -> [Self; 2] {
        let ([a, b], [c, d]) = (self.0.exponent_and_factor(), self.1.exponent_and_factor());
        [Self(a, c), Self(b, d)]
    }

    #[inline(always)]
    fn extremes(self) -> [f32; 2] {
        let ([a, b], [c, d]) = (self.0.extremes(), self.1.extremes());
        [a.min(c), b.max(d)]
    }

    #[inline(always)]
    fn gathered(self) -> Self {
        Self(self.0.gathered(), self.1.gathered())
    }
}
