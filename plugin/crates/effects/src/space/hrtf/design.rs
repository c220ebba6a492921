//! From a SOFA file's measurements to the grid's responses.
//!
//! Each pair of responses is parted into two magnitudes and a difference in time, since those can be
//! blended without comb filtering (Kistler and Wightman, 1992). What all directions have in common is
//! taken out: that is the speaker, the microphone and the ear canal, and the listener has one of those.

use std::collections::HashMap;
use std::f64::consts::TAU;

use consort_dsp::fft::{Complex, Fft};
use consort_formats::sofa::Sofa;

use super::{MAX_LAG_S, Node, RATE, TAPS, UNITY, grid};

/// The length of the transforms at the kept rate.
const LEN: usize = 512;
const BINS: usize = LEN / 2 + 1;
/// So much of a response is used, from just before its onset. What follows is the room.
const DIRECT_S: f64 = 0.006;
/// The ears compare phases up to about 1.5 kHz. Some sets are noise there, so unless one lag clearly fits
/// them, they only correct that of a wider band's envelope.
const PHASE_BAND_HZ: [f64; 2] = [300.0, 1500.0];
const ENVELOPE_BAND_HZ: [f64; 2] = [500.0, 4000.0];
const CLEAR_FIT: f64 = 0.85;
const MAX_PHASE_SAY_US: i32 = 160;
const REACH_US: i32 = (1e6 * MAX_LAG_S) as i32;
/// The most lag that magnitudes alone make.
const FILTERS_REACH_US: i32 = 300;
/// Below the first a head casts no shadow, and the measurement has its full say from the second.
const BASS_HZ: [f64; 2] = [50.0, 250.0];
/// Below the bin of 1 kHz, it also loses its say as the set's speaker falls more than 6 dB under its level
/// there.
const MIDDLE_BIN: usize = 11;
/// The powers that a response is held between: −45 and +20 dB.
const POWERS: [f64; 2] = [3e-5, 100.0];
/// The taps over which a response is faded out.
const FADE_TAPS: usize = 16;
const NEIGHBOURS: usize = 3;

/// A measurement, or a blend of some.
#[derive(Clone)]
struct Parts {
    powers: [[f64; BINS]; 2],
    left_lag_s: f64,
}

/// `None` if the file holds no sound.
pub fn nodes(sofa: &Sofa) -> Option<Vec<Node>> {
    let len = ((4.0 * DIRECT_S * f64::from(sofa.sample_rate)) as usize).next_power_of_two();
    let (fft, mut known) = (Fft::new(len.max(LEN)), HashMap::new());
    let radius = |place: &[f64; 3]| place.iter().map(|part| part * part).sum::<f64>().sqrt();
    let mut radii: Vec<_> = sofa.places.iter().map(radius).collect();
    let usual = *radii.select_nth_unstable_by(sofa.places.len() / 2, f64::total_cmp).1;

    let blend = |direction: [f32; 3]| {
        // A neighbour on the same ring is the best, and one at another distance the last resort.
        let distance = |place: &[f64; 3]| {
            let [x, y, z] =
                [0, 1, 2].map(|axis| place[axis] / radius(place) - f64::from(direction[axis]));
            let off = (radius(place) - usual) / (radius(place) + usual);
            4.0 * x * x + y * y + z * z + off * off + 1e-6
        };
        let mut nearest: Vec<_> = sofa.places.iter().map(distance).zip(0..).collect();
        nearest.sort_by(|a, b| a.0.total_cmp(&b.0));
        nearest.truncate(NEIGHBOURS);
        let total: f64 = nearest.iter().map(|(distance, _)| 1.0 / distance).sum();
        let mut blend = Parts { powers: [[0.0; BINS]; 2], left_lag_s: 0.0 };
        for (distance, measurement) in nearest {
            let parts = known
                .entry(measurement)
                .or_insert_with(|| take_apart(sofa, measurement, (&fft, len)));
            let (weight, sums) = (1.0 / (distance * total), blend.powers.as_flattened_mut());
            sums.iter_mut()
                .zip(parts.powers.as_flattened())
                .for_each(|(sum, power)| *sum += weight * power);
            blend.left_lag_s += weight * parts.left_lag_s;
        }
        blend
    };
    let blends: Vec<_> = grid::directions().map(blend).collect();

    let ears = || blends.iter().flat_map(|blend| &blend.powers);
    let common: [f64; BINS] = std::array::from_fn(|bin| {
        ears().map(|powers| powers[bin]).sum::<f64>() / ears().count() as f64
    });
    let node = |blend: &Parts| {
        let responses = blend.powers.each_ref().map(|powers| response(powers, &common, &fft));
        let [left, right] = responses.map(|taps| {
            let mut bins: Vec<_> = taps.map(|tap| (tap.into(), 0.0)).into();
            bins.resize(LEN, (0.0, 0.0));
            fft.forward(&mut bins);
            phases(&bins)
        });
        // The filters make some of the lag themselves.
        let own_us = Apart::of(&left, &right, RATE).lag_us(0, FILTERS_REACH_US);
        Node {
            left_lag_us: (libm::round(1e6 * blend.left_lag_s) - f64::from(own_us)) as i16,
            responses,
        }
    };
    common.iter().any(|&power| power > 1e-30).then(|| blends.iter().map(node).collect())
}

fn take_apart(sofa: &Sofa, measurement: usize, (fft, len): (&Fft, usize)) -> Parts {
    let rate = f64::from(sofa.sample_rate);
    let ears = [0, 1].map(|ear| sofa.response(measurement, ear));
    let samples =
        || ears[0].0.iter().zip(ears[1].0).map(|(left, right)| left.abs().max(right.abs()));
    let peak = samples().fold(0.0, f32::max);
    let onset = samples().position(|sample| sample >= 0.1 * peak).unwrap_or(0);
    let (start, frames) =
        (onset.saturating_sub((0.0005 * rate) as usize), (DIRECT_S * rate) as usize);

    let [left, right] = ears.map(|(response, _)| {
        let mut bins = vec![(0.0, 0.0); len];
        for (frame, (bin, &sample)) in
            bins.iter_mut().zip(&response[start..]).take(frames).enumerate()
        {
            bin.0 = f64::from(sample) * fade(frames - frame, frames / 3);
        }
        fft.forward(&mut bins);
        let powers: Vec<_> = bins.iter().map(|(re, im)| re * re + im * im).collect();
        let least = minimum_phase(&powers, fft);
        (powers, phases(&bins), least.into_iter().map(|(_, phase)| phase).collect::<Vec<_>>())
    });
    let (whole, least) = (Apart::of(&left.1, &right.1, rate), Apart::of(&left.2, &right.2, rate));
    let excess = Apart::of(&whole.phases, &least.phases, rate);
    let envelope = |&lag_us: &i32| {
        let (re, im) = excess.fit(ENVELOPE_BAND_HZ, lag_us);
        (1e12 * libm::hypot(re, im)) as i64
    };
    let rough = (-REACH_US..=REACH_US).step_by(40).max_by_key(envelope).unwrap_or(0);
    let free_us = whole.lag_us(0, REACH_US);
    let lag_us = match whole.fit(PHASE_BAND_HZ, free_us).0 {
        CLEAR_FIT.. => free_us,
        _ => whole.lag_us(rough + least.lag_us(0, FILTERS_REACH_US), MAX_PHASE_SAY_US),
    };

    // Past the top of what was measured, the level is held.
    let kept = |powers: &[f64]| {
        std::array::from_fn(|bin| {
            let place = (bin as f64 * RATE / LEN as f64 / rate).min(0.45) * len as f64;
            let (below, share) = (place as usize, place.fract());
            powers[below] + (powers[below + 1] - powers[below]) * share
        })
    };
    Parts {
        powers: [kept(&left.0), kept(&right.0)],
        left_lag_s: 1e-6 * f64::from(lag_us) + f64::from(ears[0].1 - ears[1].1) / rate,
    }
}

fn phases(bins: &[Complex]) -> Vec<f64> {
    bins.iter().map(|&(re, im)| libm::atan2(im, re)).collect()
}

/// The left's phases less the right's, for each bin of a transform.
struct Apart {
    phases: Vec<f64>,
    rate: f64,
}

impl Apart {
    fn of(left: &[f64], right: &[f64], rate: f64) -> Self {
        Self { phases: left.iter().zip(right).map(|(left, right)| left - right).collect(), rate }
    }

    /// How well a lag explains them in a band: at best 1.
    fn fit(&self, band_hz: [f64; 2], lag_us: i32) -> Complex {
        let len = self.phases.len() as f64;
        let [low, high] = band_hz.map(|hz| ((hz / self.rate).min(0.45) * len) as usize);
        let share = 1.0 / (high - low + 1) as f64;
        (low..=high).fold((0.0, 0.0), |(re, im), bin| {
            let turn = TAU * bin as f64 / len * self.rate * 1e-6 * f64::from(lag_us);
            let (sin, cos) = libm::sincos(self.phases[bin] + turn);
            (re + share * cos, im + share * sin)
        })
    }

    /// The lag that is heard, of those near a guess.
    fn lag_us(&self, guess_us: i32, reach_us: i32) -> i32 {
        let near = (guess_us - reach_us..=guess_us + reach_us).step_by(4);
        near.max_by_key(|&lag_us| (1e12 * self.fit(PHASE_BAND_HZ, lag_us).0) as i64).unwrap_or(0)
    }
}

/// The taps of the quickest filter with these powers, less the common ones.
fn response(powers: &[f64; BINS], common: &[f64; BINS], fft: &Fft) -> [i16; TAPS] {
    let power = |bin: usize| {
        let bin = bin.min(LEN - bin);
        let say = (bin as f64 * RATE / LEN as f64 - BASS_HZ[0]) / (BASS_HZ[1] - BASS_HZ[0]);
        let say =
            if bin < MIDDLE_BIN { say.min(4.0 * common[bin] / common[MIDDLE_BIN]) } else { say };
        libm::pow(
            (powers[bin] / common[bin].max(1e-300)).clamp(POWERS[0], POWERS[1]),
            say.clamp(0.0, 1.0),
        )
    };
    let logs = minimum_phase(&(0..LEN).map(power).collect::<Vec<_>>(), fft);
    let bin = |(log, phase): Complex| {
        (libm::exp(log) * libm::cos(phase), libm::exp(log) * libm::sin(phase))
    };
    let mut bins: Vec<_> = logs.into_iter().map(bin).collect();
    fft.inverse(&mut bins);
    std::array::from_fn(|tap| libm::round(bins[tap].0 * fade(TAPS - tap, FADE_TAPS) * UNITY) as i16)
}

/// For each bin, the logarithm of the magnitude and the least phase that goes with it, by folding the
/// cepstrum.
fn minimum_phase(powers: &[f64], fft: &Fft) -> Vec<Complex> {
    let (len, floor) = (powers.len(), 1e-10 * powers.iter().copied().fold(1e-200, f64::max));
    let mut bins: Vec<_> =
        powers.iter().map(|power| (0.5 * libm::log(power.max(floor)), 0.0)).collect();
    fft.inverse(&mut bins);
    bins[1..len / 2].iter_mut().for_each(|bin| bin.0 *= 2.0);
    bins[len / 2 + 1..].fill((0.0, 0.0));
    fft.forward(&mut bins);
    bins
}

/// Falls smoothly to zero over the last `len` frames.
fn fade(frames_left: usize, len: usize) -> f64 {
    consort_dsp::math::ease((frames_left as f32 / len as f32).min(1.0)).into()
}
