//! The factory wavetables, as formulas. `x` runs from 0 to 1 through a table, `t` from 0 to 1
//! through a cycle, and `n` counts harmonics from 1.

use std::f64::consts::{PI, TAU};

use consort_dsp::Random;
use consort_dsp::fft::Fft;
use consort_dsp::oscillator::{Spectrum, Wave, Wavetable};
use libm::{cos, exp, exp2, floor, log2, pow, round, sin, tanh};

/// Every cycle has a saw's power, so that morphing changes the colour and not the level.
const SAW_POWER: f64 = 2.0 / 3.0;
const SAMPLES: usize = 4096;

enum Formula {
    /// The sample at `x` and `t`.
    Wave(fn(f64, f64) -> f64),
    /// The amplitude of a sine at `x` and `n`.
    Harmonics(fn(f64, f64) -> f64),
    Classic,
}

pub struct Recipe {
    pub name: &'static str,
    cycles: usize,
    formula: Formula,
}

const fn wave(name: &'static str, cycles: usize, formula: fn(f64, f64) -> f64) -> Recipe {
    Recipe { name, cycles, formula: Formula::Wave(formula) }
}

const fn harmonics(name: &'static str, cycles: usize, formula: fn(f64, f64) -> f64) -> Recipe {
    Recipe { name, cycles, formula: Formula::Harmonics(formula) }
}

pub const RECIPES: &[Recipe] = &[
    // Sine, triangle, saw and square.
    Recipe { name: "Classic", cycles: 4, formula: Formula::Classic },
    // A square that narrows to a spike.
    wave("Pulse", 24, |x, t| f64::from((t - 0.25).abs() < 0.25 - 0.23 * x)),
    // A saw, hard-synced up through three octaves.
    wave("Sync", 32, |x, t| fract(t * exp2(3.0 * x))),
    // A sine in a wavefolder.
    wave("Fold", 24, |x, t| sin((0.3 + 9.0 * x) * sin(TAU * t) + 0.6 * x)),
    // Two-operator FM at 1:1, from round to brassy.
    wave("Brass FM", 20, |x, t| sin(TAU * t + 6.0 * x * sin(TAU * t))),
    // FM at 1:7, with gaps between its partials.
    wave("Glass", 16, |x, t| sin(TAU * t + 3.5 * x * sin(7.0 * TAU * t))),
    // A tine's bark and ping over a round tone.
    wave("Tine", 12, |x, t| {
        sin(TAU * t + 1.8 * x * sin(TAU * t)) + 0.22 * x * x * sin(14.0 * TAU * t)
    }),
    // Three operators into a clipper.
    wave("Growl", 24, |x, t| {
        let throat = sin(2.0 * TAU * t + 3.0 * x * sin(3.0 * TAU * t));
        tanh((1.0 + 3.0 * x) * sin(TAU * t + (0.4 + 2.8 * x) * throat))
    }),
    // A windowed burst that climbs like a resonant filter.
    wave("Burst", 32, |x, t| (1.0 - t) * (1.0 - cos(TAU * t * (1.0 + 15.0 * x * x)))),
    // A sine held for ever fewer steps.
    wave("Crush", 12, |x, t| {
        let steps = round(exp2(6.0 - 4.0 * x));
        sin(TAU * (floor(t * steps) + 0.5) / steps)
    }),
    // A, E, I, O and U, as sung on C3.
    harmonics("Vowels", 17, vowels),
    // An organ with more and more drawbars out.
    harmonics("Drawbars", 9, |x, n| {
        let order =
            [1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 10.0, 12.0, 16.0].iter().position(|&bar| bar == n);
        order.map_or(0.0, |bar| f64::from(bar as f64 <= round(8.0 * x)) / pow(n, 0.35))
    }),
    // One overtone after another above the fundamental.
    harmonics("Overtones", 15, |x, n| {
        f64::from(n == 1.0) + 0.8 * f64::from(n == 2.0 + round(14.0 * x))
    }),
    // A saw through a resonant lowpass that opens.
    harmonics("Resonant", 32, |x, n| {
        let ratio = n / exp2(0.5 + 5.0 * x);
        1.0 / (n * libm::hypot(1.0 - ratio * ratio, ratio / 5.0))
    }),
    // A saw through ever more notches.
    harmonics("Phaser", 20, |x, n| cos(PI * (0.2 + 1.3 * x) * log2(n)) / n),
    // A clarinet's odd harmonics, turning into an oboe's nasal ones.
    harmonics("Reed", 10, |x, n| {
        let evens = if n % 2.0 == 0.0 { x } else { 1.0 };
        evens * exp(-n / 14.0) * (1.0 + 4.0 * x * bump(n, 4.5, 2.0)) / n
    }),
    // A string plucked ever nearer its bridge.
    harmonics("String", 12, |x, n| {
        sin(PI * n * (0.42 - 0.37 * x)) / pow(n, 2.0 - 0.7 * x) * exp(-n / 120.0)
    }),
    // Only the prime harmonics, which ring like metal.
    harmonics("Primes", 10, |x, n| {
        let is_prime =
            (2..n as u32).take_while(|d| d * d <= n as u32).all(|d| !(n as u32).is_multiple_of(d));
        f64::from(is_prime) * exp(-n / (2.0 + 60.0 * x * x)) / pow(n, 0.6)
    }),
    // Unrelated random spectra, for motion.
    harmonics("Scatter", 8, |x, n| {
        let chance = f64::from(Random::new((7e3 * x + 1e6 * n) as u64).unit());
        (if n == 1.0 { 0.7 } else { 2.0 * chance * chance * chance }) / n * exp(-n / 80.0)
    }),
];

fn fract(x: f64) -> f64 {
    x - floor(x)
}

fn bump(at: f64, centre: f64, width: f64) -> f64 {
    1.0 / (1.0 + (at - centre) * (at - centre) / (width * width))
}

fn vowels(x: f64, n: f64) -> f64 {
    // Men's first three formants in hertz (Peterson and Barney, 1952).
    const FORMANTS: [[f64; 3]; 5] = [
        [730.0, 1090.0, 2440.0],
        [530.0, 1840.0, 2480.0],
        [270.0, 2290.0, 3010.0],
        [570.0, 840.0, 2410.0],
        [300.0, 870.0, 2240.0],
    ];
    let (vowel, hz) = (((4.0 * x) as usize).min(3), 130.8 * n);
    let peak = |formant: usize| {
        let (from, to) = (FORMANTS[vowel][formant], FORMANTS[vowel + 1][formant]);
        let centre = from + (to - from) * (4.0 * x - vowel as f64);
        [1.0, 0.6, 0.25][formant] * bump(hz, centre, 80.0 + 30.0 * formant as f64)
    };
    // Signs that alternate in pairs split each pulse in two, which lowers the peaks.
    ((0..3).map(peak).sum::<f64>() + 0.25 / (n * n)) * if n % 4.0 < 2.0 { 1.0 } else { -1.0 }
}

impl Recipe {
    pub fn spectra(&self, fft: &Fft) -> Vec<Spectrum> {
        let spectrum = |cycle: usize| {
            let x = cycle as f64 / (self.cycles - 1) as f64;
            let mut spectrum = match self.formula {
                Formula::Classic => {
                    [Wave::Sine, Wave::Triangle, Wave::Saw, Wave::Pulse][cycle].spectrum()
                }
                Formula::Wave(wave) => {
                    let samples: Vec<_> =
                        (0..SAMPLES).map(|at| wave(x, at as f64 / SAMPLES as f64) as f32).collect();
                    Wavetable::analyse(fft, &samples)
                }
                Formula::Harmonics(amplitude) => {
                    (1..=Wavetable::MAX_HARMONICS).map(|n| (0.0, amplitude(x, n as f64))).collect()
                }
            };
            let scale =
                (SAW_POWER / spectrum.iter().map(|(a, b)| a * a + b * b).sum::<f64>()).sqrt();
            spectrum.iter_mut().for_each(|bin| *bin = (bin.0 * scale, bin.1 * scale));
            spectrum
        };
        (0..self.cycles).map(spectrum).collect()
    }
}
