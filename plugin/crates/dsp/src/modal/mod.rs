//! Sums of decaying sines, at one step of each for every sixteen frames.
//!
//! A mode is a complex number that turns and shrinks once a [`HOP`]. It is added to the band that its
//! frequency lies in, and [`Synthesis`] makes frames of the bands: each band's sum starts a grain,
//! which is a window times the band's centre frequency. The grains of a mode overlap to its own sine,
//! less the window's droop, which the mode's weights make up for. So no mode is worked out on
//! every frame.

mod bank;
mod mode;
mod synthesis;

use fearless_simd::{f32x8, prelude::*};

pub use self::bank::{Blow, ModeBank, Scratch};
pub use self::mode::{Mode, partials, power};
pub use self::synthesis::Synthesis;
use crate::lanes::Lanes;
use crate::{QUANTUM, Real, math};

/// The frames from one step of a mode to the next.
pub const HOP: usize = QUANTUM / 2;
/// Band `b` is centred on `b` cycles a quantum.
const BANDS: usize = QUANTUM / 2;
/// Modes from this many cycles a frame up are silent.
pub const HIGHEST: f32 = 0.45;

/// One quantum of two channels, band by band.
#[derive(Clone, Default)]
pub struct Bands {
    /// For each of the two hops: the left's real and imaginary parts, and then the right's.
    sums: [Lanes; BANDS],
    /// No band from here on holds anything.
    end: usize,
}

impl Bands {
    #[inline(always)]
    fn add<S: Simd>(&mut self, band: usize, sums: f32x8<S>) {
        let total = self.sums[band].load(sums.simd) + math::flush(sums);
        self.sums[band].store(total);
        self.end = self.end.max(band + 1);
    }
}

/// The octaves by which the window lowers a sine that lies so many bands from a band's centre. This
/// fit is within 0.004 dB up to 0.56.
#[inline(always)]
fn droop<T: Real>(offset: T) -> T {
    let square = offset * offset;
    (square * 0.7636 + 4.827) * square
}
