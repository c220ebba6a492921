//! A radix-2 FFT on `libm`. Library FFTs fuse multiplies or use the platform's sine, so the tables
//! made with them would differ from one build machine to the next.

use std::f64::consts::TAU;

/// A complex number: real part, imaginary part.
pub type Complex = (f64, f64);

/// Transforms `bins` in place. The length is a power of two.
pub fn forward(bins: &mut [Complex]) {
    let len = bins.len();
    for index in 0..len {
        let mirrored = index.reverse_bits() >> (usize::BITS - len.ilog2());
        if index < mirrored {
            bins.swap(index, mirrored);
        }
    }
    let twiddles: Vec<_> =
        (0..len / 2).map(|k| libm::sincos(-TAU * k as f64 / len as f64)).collect();
    for half in (0..len.ilog2()).map(|stage| 1 << stage) {
        for pair in bins.chunks_exact_mut(2 * half) {
            let (evens, odds) = pair.split_at_mut(half);
            let twiddles = twiddles.iter().step_by(len / (2 * half));
            for ((even, odd), (sin, cos)) in evens.iter_mut().zip(odds).zip(twiddles) {
                let turned = (odd.0 * cos - odd.1 * sin, odd.0 * sin + odd.1 * cos);
                *odd = (even.0 - turned.0, even.1 - turned.1);
                *even = (even.0 + turned.0, even.1 + turned.1);
            }
        }
    }
}

/// Undoes [`forward`].
pub fn inverse(bins: &mut [Complex]) {
    forward(bins);
    bins[1..].reverse();
    let scale = 1.0 / bins.len() as f64;
    for bin in bins {
        *bin = (bin.0 * scale, bin.1 * scale);
    }
}
