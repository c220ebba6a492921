//! Designs the band-limited step and corner that the oscillators add at each edge of a wave.

#[path = "src/fft.rs"]
mod fft;

use std::f64::consts::PI;
use std::fmt::Write;
use std::path::Path;

const TAPS: usize = 32;
/// Linear interpolation between this many sub-frame positions errs by less than −110 dB.
const PHASES: usize = 128;
/// In cycles a frame. At 44.1 kHz this passes 18 kHz and stops all that would fold below 20 kHz.
const CUTOFF: f64 = 0.45;
const KAISER_BETA: f64 = 9.5;

fn main() {
    let impulse = minimum_phase(&windowed_sinc());
    let step = integral(&impulse);
    let height = step[TAPS * PHASES];
    let step: Vec<f64> = step.iter().map(|value| value / height).collect();
    let ramp = integral(&step);
    let delay_frames = TAPS as f64 - ramp[TAPS * PHASES];

    let source = format!(
        "const PHASES: usize = {PHASES};\n\
         /// How far the band-limiting filter delays a steady slope.\n\
         pub const DELAY_FRAMES: f32 = {:?};\n\
         static STEP: Table = {};\n\
         static CORNER: Table = {};\n",
        delay_frames as f32,
        table(|at| step[at] - 1.0),
        table(|at| ramp[at] - (at as f64 / PHASES as f64 - delay_frames)),
    );
    let out_dir = std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    std::fs::write(Path::new(&out_dir).join("edges.rs"), source).expect("OUT_DIR is writable");
    println!("cargo::rerun-if-changed=src/fft.rs");
}

/// One row of taps for each sub-frame position, with a row of zeros on either side of each.
fn table(residual: impl Fn(usize) -> f64) -> String {
    let zeros = "0.0,".repeat(TAPS);
    let mut text = format!("Table([{zeros}");
    for phase in 0..=PHASES {
        for tap in 0..TAPS {
            write!(text, "{:?},", residual(tap * PHASES + phase) as f32).expect("a string grows");
        }
        text += &zeros;
    }
    text + "])"
}

fn windowed_sinc() -> Vec<f64> {
    let half = (TAPS * PHASES / 2) as f64;
    (0..=TAPS * PHASES)
        .map(|at| {
            let from_centre = at as f64 - half;
            let angle = 2.0 * PI * CUTOFF * from_centre / PHASES as f64;
            let sinc = if angle == 0.0 { 1.0 } else { libm::sin(angle) / angle };
            let edge = from_centre / half;
            sinc * bessel_i0(KAISER_BETA * (1.0 - edge * edge).sqrt())
        })
        .collect()
}

fn bessel_i0(x: f64) -> f64 {
    let (mut sum, mut term) = (1.0, 1.0);
    for k in 1..50 {
        term *= x / (2.0 * f64::from(k));
        sum += term * term;
    }
    sum
}

/// The filter of the same magnitude response that acts soonest, by folding the real cepstrum.
/// It lets an oscillator run with no look-ahead.
fn minimum_phase(impulse: &[f64]) -> Vec<f64> {
    // The stop band's zeros make the cepstrum die slowly, so it needs much room not to wrap.
    const LEN: usize = 1 << 19;
    let fft = fft::Fft::new(LEN);
    let mut bins: Vec<_> = impulse.iter().map(|&tap| (tap, 0.0)).collect();
    bins.resize(LEN, (0.0, 0.0));
    fft.forward(&mut bins);
    let floor = bins[0].0 * 1e-9;
    for bin in &mut bins {
        *bin = (libm::log(libm::hypot(bin.0, bin.1).max(floor)), 0.0);
    }
    fft.inverse(&mut bins);
    for bin in &mut bins[1..LEN / 2] {
        bin.0 *= 2.0;
    }
    bins[LEN / 2 + 1..].fill((0.0, 0.0));
    fft.forward(&mut bins);
    for bin in &mut bins {
        let (magnitude, (sin, cos)) = (libm::exp(bin.0), libm::sincos(bin.1));
        *bin = (magnitude * cos, magnitude * sin);
    }
    fft.inverse(&mut bins);
    bins[..impulse.len()].iter().map(|bin| bin.0).collect()
}

/// The running integral over frames, by the trapezoidal rule.
fn integral(curve: &[f64]) -> Vec<f64> {
    let mut sum = 0.0;
    let areas = curve.windows(2).map(|pair| {
        sum += (pair[0] + pair[1]) / (2 * PHASES) as f64;
        sum
    });
    std::iter::once(0.0).chain(areas).collect()
}
