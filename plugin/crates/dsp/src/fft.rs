//! A radix-2 FFT on `libm`, for making tables. Library FFTs fuse multiplies or use the platform's
//! sine, so what is made with them would differ from one machine to the next.

use std::f64::consts::TAU;

/// A complex number: real part, imaginary part.
pub type Complex = (f64, f64);

/// Transforms of any power-of-two length up to a greatest one.
pub struct Fft {
    /// Sine and cosine over half a turn.
    twiddles: Vec<(f64, f64)>,
}

impl Fft {
    /// `max_len` is a power of two.
    pub fn new(max_len: usize) -> Self {
        let twiddle = |k| libm::sincos(-TAU * k as f64 / max_len as f64);
        Self { twiddles: (0..max_len / 2).map(twiddle).collect() }
    }

    /// From samples to bins, in place.
    pub fn forward(&self, bins: &mut [Complex]) {
        let len = bins.len();
        for index in 0..len {
            let mirrored = index.reverse_bits() >> (usize::BITS - len.ilog2());
            if index < mirrored {
                bins.swap(index, mirrored);
            }
        }
        for half in (0..len.ilog2()).map(|stage| 1 << stage) {
            for pair in bins.chunks_exact_mut(2 * half) {
                let (evens, odds) = pair.split_at_mut(half);
                let twiddles = self.twiddles.iter().step_by(self.twiddles.len() / half);
                for ((even, odd), (sin, cos)) in evens.iter_mut().zip(odds).zip(twiddles) {
                    let turned = (odd.0 * cos - odd.1 * sin, odd.0 * sin + odd.1 * cos);
                    *odd = (even.0 - turned.0, even.1 - turned.1);
                    *even = (even.0 + turned.0, even.1 + turned.1);
                }
            }
        }
    }

    /// Undoes [`forward`](Self::forward).
    pub fn inverse(&self, bins: &mut [Complex]) {
        self.forward(bins);
        bins[1..].reverse();
        let scale = 1.0 / bins.len() as f64;
        for bin in bins {
            *bin = (bin.0 * scale, bin.1 * scale);
        }
    }
}
