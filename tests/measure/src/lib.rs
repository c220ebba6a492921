//! Measures sound for the tests and benchmarks. It shares no code with what it measures.

pub mod fixtures;
mod ftz;
pub mod openal;
pub mod piano;
pub mod scripts;

use std::f64::consts::TAU;

pub use ftz::with_flush_to_zero;
use realfft::RealFftPlanner;

/// Decibels of an amplitude ratio.
pub fn db(ratio: f64) -> f64 {
    20.0 * ratio.max(1e-20).log10()
}

/// How many cents `hz` lies above `reference_hz`.
pub fn cents(hz: f64, reference_hz: f64) -> f64 {
    1200.0 * (hz / reference_hz).log2()
}

/// The equal-tempered frequency of a MIDI key.
pub fn key_hz(key: impl Into<f64>) -> f64 {
    440.0 * ((key.into() - 69.0) / 12.0).exp2()
}

/// The largest magnitude, or NaN if any sample is.
pub fn peak(samples: &[f32]) -> f64 {
    samples.iter().map(|sample| sample.abs()).max_by(f32::total_cmp).map_or(0.0, f64::from)
}

/// The root mean square.
pub fn rms(samples: &[f32]) -> f64 {
    (samples.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>() / samples.len() as f64).sqrt()
}

/// The first frame that isn't zero.
pub fn onset(samples: &[f32]) -> Option<usize> {
    samples.iter().position(|&sample| sample != 0.0)
}

/// Where two signals first differ in any bit, or in length.
pub fn first_difference(a: &[f32], b: &[f32]) -> Option<usize> {
    let differing = a.iter().zip(b).position(|(a, b)| a.to_bits() != b.to_bits());
    differing.or((a.len() != b.len()).then_some(a.len().min(b.len())))
}

/// The peak of what lies above `cutoff_hz`: the size of a click on a low note.
pub fn peak_above(samples: &[f32], cutoff_hz: f64, sample_rate: f64) -> f64 {
    lowpassed(samples, cutoff_hz / sample_rate)
        .map(|(all, low)| (all - low).abs())
        .fold(0.0, f64::max)
}

/// The peak of what lies below `cutoff_hz`: the size of a click on a high note.
pub fn peak_below(samples: &[f32], cutoff_hz: f64, sample_rate: f64) -> f64 {
    lowpassed(samples, cutoff_hz / sample_rate).map(|(_, low)| low.abs()).fold(0.0, f64::max)
}

/// Each sample but those at the ends, and its part below `cutoff` in cycles a sample.
fn lowpassed(samples: &[f32], cutoff: f64) -> impl Iterator<Item = (f64, f64)> {
    const HALF: usize = 256;
    let band = 2.0 * cutoff;
    let taps: Vec<f64> = (0..=2 * HALF)
        .map(|tap| {
            let angle = TAU / 2.0 * (tap as f64 - HALF as f64);
            let ideal = if tap == HALF { band } else { (angle * band).sin() / angle };
            ideal * window(tap as f64 / (2 * HALF) as f64)
        })
        .collect();
    samples.windows(taps.len()).map(move |span| {
        let low = span.iter().zip(&taps).map(|(&sample, tap)| f64::from(sample) * tap).sum();
        (span[HALF].into(), low)
    })
}

/// A Kaiser window of β = 18 from 0 to 1, whose side lobes lie below −135 dB.
fn window(position: f64) -> f64 {
    fn bessel_i0(x: f64) -> f64 {
        (1..40).rev().fold(1.0, |sum, k| 1.0 + sum * (x / (2.0 * f64::from(k))).powi(2))
    }
    bessel_i0(18.0 * (1.0 - (2.0 * position - 1.0).powi(2)).sqrt()) / bessel_i0(18.0)
}

/// Half the width of the window's main lobe, in bins.
const LOBE: usize = 7;

/// The spectrum of a steady sound.
pub struct Spectrum {
    /// Scaled so that a sine's lobe sums to its amplitude squared.
    powers: Vec<f64>,
    bin_hz: f64,
}

impl Spectrum {
    /// Analyses all of `samples`.
    pub fn new(samples: &[f32], sample_rate: impl Into<f64>) -> Self {
        let len = samples.len();
        let weights: Vec<f64> = (0..len).map(|at| window(at as f64 / len as f64)).collect();
        let scale = 4.0 / (len as f64 * weights.iter().map(|w| w * w).sum::<f64>());
        let mut input: Vec<f64> =
            samples.iter().zip(&weights).map(|(&x, w)| f64::from(x) * w).collect();
        let fft = RealFftPlanner::new().plan_fft_forward(len);
        let mut bins = fft.make_output_vec();
        fft.process(&mut input, &mut bins).expect("the planner sized the buffers");
        let powers = bins.iter().map(|bin| bin.norm_sqr() * scale).collect();
        Self { powers, bin_hz: sample_rate.into() / len as f64 }
    }

    fn lobe(&self, hz: f64) -> std::ops::Range<usize> {
        let bin = (hz / self.bin_hz).round() as usize;
        bin.saturating_sub(LOBE).min(self.powers.len())..(bin + LOBE + 1).min(self.powers.len())
    }

    /// The amplitude of the sine at `hz`.
    pub fn amplitude(&self, hz: f64) -> f64 {
        self.powers[self.lobe(hz)].iter().sum::<f64>().sqrt()
    }

    /// The amplitude of one sine with the power of all that lies in a band.
    pub fn band(&self, low_hz: f64, high_hz: f64) -> f64 {
        let bins = self.powers.iter().enumerate();
        let inside =
            bins.filter(|(bin, _)| (low_hz..high_hz).contains(&(*bin as f64 * self.bin_hz)));
        inside.map(|(_, power)| power).sum::<f64>().sqrt()
    }

    /// The frequency of the strongest partial.
    pub fn strongest_hz(&self) -> f64 {
        self.strongest_among(0..self.powers.len())
    }

    /// The frequency of the partial that lies at about `hz`.
    pub fn hz_near(&self, hz: f64) -> f64 {
        self.strongest_among(self.lobe(hz))
    }

    fn strongest_among(&self, bins: std::ops::Range<usize>) -> f64 {
        let top = bins.max_by(|&a, &b| self.powers[a].total_cmp(&self.powers[b]));
        let lobe = self.lobe(top.unwrap_or(0) as f64 * self.bin_hz);
        let moment: f64 = lobe.clone().map(|bin| bin as f64 * self.powers[bin]).sum();
        moment / self.powers[lobe].iter().sum::<f64>() * self.bin_hz
    }

    /// The amplitude of the strongest partial other than the one at `hz`.
    pub fn strongest_but(&self, hz: f64) -> f64 {
        let mut rest = Self { powers: self.powers.clone(), bin_hz: self.bin_hz };
        rest.powers[self.lobe(hz)].fill(0.0);
        rest.amplitude(rest.strongest_hz())
    }

    /// The strongest partial below `limit_hz` that is no harmonic of `fundamental_hz`, in decibels
    /// from the strongest partial of all.
    pub fn worst_spur_db(&self, fundamental_hz: f64, limit_hz: f64) -> f64 {
        let mut rest = Self { powers: self.powers.clone(), bin_hz: self.bin_hz };
        for harmonic in 1..=(limit_hz / fundamental_hz) as u32 + 1 {
            rest.powers[self.lobe(f64::from(harmonic) * fundamental_hz)].fill(0.0);
        }
        rest.powers.truncate((limit_hz / self.bin_hz) as usize);
        db(rest.amplitude(rest.strongest_hz()) / self.amplitude(self.strongest_hz()))
    }

    /// How far the harmonics up to `limit_hz` lie from an ideal saw's, at worst, in decibels.
    pub fn worst_saw_error_db(&self, fundamental_hz: f64, limit_hz: f64) -> f64 {
        let fundamental = self.amplitude(fundamental_hz);
        (1..=(limit_hz / fundamental_hz) as u32)
            .map(f64::from)
            .map(|n| db(self.amplitude(n * fundamental_hz) * n / fundamental).abs())
            .fold(0.0, f64::max)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_mixture_is_measured_rightly() {
        let tone = |hz: f64, frame: usize| (TAU * hz * frame as f64 / 48_000.0).sin();
        let samples: Vec<f32> =
            (0..24_000).map(|n| (0.5 * tone(441.3, n) + 5e-6 * tone(7000.7, n)) as f32).collect();
        let spectrum = Spectrum::new(&samples, 48_000);
        assert!(cents(spectrum.strongest_hz(), 441.3).abs() < 0.001);
        assert!((spectrum.amplitude(441.3) - 0.5).abs() < 1e-5);
        assert!((spectrum.worst_spur_db(441.3, 20_000.0) + 100.0).abs() < 0.1);
        assert!((db(peak_above(&samples, 4000.0, 48_000.0)) + 106.0).abs() < 0.5);
    }
}
