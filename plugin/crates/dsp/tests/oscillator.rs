//! The spectra of the waves.

use std::f64::consts::PI;

use consort_dsp::lanes::{LANES, Lanes};
use consort_dsp::oscillator::{Controls, MidSide, Oscillators, Scratch, Unison, Wave, Wavetable};
use consort_dsp::{QUANTUM, Random, SimdLevel};
use consort_measure::{Spectrum, db, key_hz, peak, peak_above, rms};

const WAVES: [Wave; 5] = [Wave::Saw, Wave::Pulse, Wave::Triangle, Wave::Sine, Wave::Table];

fn saw_table() -> Wavetable {
    Wavetable::new(&[Wave::Saw.spectrum()])
}

/// One second of the mid and side channels. `shape` gives each quantum's pulse width and position.
fn render(
    wave: Wave,
    table: &Wavetable,
    voices: usize,
    hz: f64,
    rate: u32,
    shape: fn(usize) -> f32,
) -> [Vec<f32>; 2] {
    const LANE: usize = 5;
    let (unison, mut oscillators) = (Unison::new(voices), Oscillators::default());
    oscillators.start(LANE, &unison, 0, &mut Random::new(1));
    let mut channels = [Vec::new(), Vec::new()];
    for index in 0..rate as usize / QUANTUM {
        let controls = Controls {
            wave,
            table,
            unison: &unison,
            sample_rate: rate as f32,
            playing: 1 << LANE,
            steps: Lanes::splat((hz / f64::from(rate)) as f32),
            detune_octaves: Lanes::splat(0.02),
            pulse_widths: Lanes::splat(shape(index)),
            positions: Lanes::splat(shape(index)),
        };
        let mut out = [MidSide::default(); LANES];
        oscillators.render(SimdLevel::best(), &controls, &mut Scratch::default(), &mut out);
        for (channel, quantum) in channels.iter_mut().zip(out[LANE]) {
            channel.extend(quantum.0);
        }
    }
    channels
}

fn spectrum(wave: Wave, hz: f64, rate: u32) -> Spectrum {
    Spectrum::new(&render(wave, &saw_table(), 1, hz, rate, |_| 0.3)[0], rate)
}

#[test]
fn no_wave_has_an_audible_spur() {
    for wave in WAVES {
        for rate in [44_100, 48_000, 96_000] {
            for key in (24..=108).step_by(if wave == Wave::Table { 3 } else { 7 }) {
                let spur = spectrum(wave, key_hz(key), rate).worst_spur_db(key_hz(key), 20_000.0);
                let limit = if wave == Wave::Table { -95.0 } else { -100.0 };
                assert!(spur < limit, "{wave:?}, key {key}, {rate} Hz: {spur:.1} dB");
            }
        }
    }
}

#[test]
fn harmonics_follow_the_fourier_series_up_to_18_khz() {
    let ideal = |wave, n: f64| match wave {
        Wave::Saw | Wave::Table => 2.0 / (PI * n),
        Wave::Pulse => 4.0 / (PI * n) * libm::sin(PI * n * 0.3).abs(),
        Wave::Triangle => 8.0 / (PI * n * PI * n) * (n % 2.0),
        Wave::Sine => f64::from(n == 1.0),
    };
    for wave in WAVES {
        for rate in [44_100, 48_000] {
            let spectrum = spectrum(wave, 999.0, rate);
            for n in (1..=18).map(f64::from) {
                let (found, ideal) = (spectrum.amplitude(999.0 * n), ideal(wave, n));
                let close = db(found / ideal).abs() < 1.0 || (found - ideal).abs() < 1e-5;
                assert!(close, "{wave:?} at {rate} Hz, harmonic {n}: {found} for {ideal}");
            }
        }
    }
}

#[test]
fn a_stack_is_as_loud_as_one_voice_and_only_a_stack_is_stereo() {
    for wave in [Wave::Saw, Wave::Table] {
        let [single, side] = render(wave, &saw_table(), 1, 880.0, 48_000, |_| 0.5);
        assert_eq!(peak(&side), 0.0);
        for voices in [2, 7, 16] {
            let [mid, side] = render(wave, &saw_table(), voices, 880.0, 48_000, |_| 0.5);
            assert!(db(rms(&mid) / rms(&single)).abs() < 1.5, "{voices} voices");
            assert!(rms(&side) > 0.4 * rms(&mid), "{voices} voices");
        }
    }
}

#[test]
fn a_pulse_whose_width_leaps_stays_in_bounds() {
    for hz in [30.0, 440.0, 5000.0] {
        let [mid, _] =
            render(Wave::Pulse, &saw_table(), 1, hz, 48_000, |index| [0.03, 0.97][index / 20 % 2]);
        assert!(peak(&mid) < 2.6, "{hz} Hz: {}", peak(&mid));
    }
}

#[test]
fn a_pitch_above_half_the_sample_rate_is_silent() {
    for wave in WAVES {
        assert_eq!(peak(&render(wave, &saw_table(), 1, 5000.0, 8000, |_| 0.5)[0]), 0.0);
    }
}

/// Cycle `n` is harmonic `n + 1` alone.
fn harmonic_series(cycles: usize) -> Wavetable {
    let cycle = |n| (0..=n).map(|harmonic| (0.0, f64::from(harmonic == n))).collect();
    Wavetable::new(&(0..cycles).map(cycle).collect::<Vec<_>>())
}

#[test]
fn a_position_blends_its_two_neighbours() {
    let [mid, _] = render(Wave::Table, &harmonic_series(5), 1, 200.0, 48_000, |_| 0.3);
    let spectrum = Spectrum::new(&mid, 48_000);
    for (hz, amplitude) in [(200.0, 0.0), (400.0, 0.8), (600.0, 0.2), (800.0, 0.0)] {
        assert!((spectrum.amplitude(hz) - amplitude).abs() < 1e-4, "{hz} Hz");
    }
}

#[test]
fn a_sweep_is_smooth_and_even_a_leap_has_no_step() {
    let table = harmonic_series(8);
    let [slow, _] =
        render(Wave::Table, &table, 1, 100.0, 48_000, |index| (index as f32 / 750.0 - 1.0).abs());
    assert!(db(peak_above(&slow, 4000.0, 48e3)) < -65.0);
    let [leaps, _] =
        render(Wave::Table, &table, 1, 100.0, 48_000, |index| [0.05, 1.0, 0.4][index / 7 % 3]);
    assert!(leaps.windows(2).all(|pair| (pair[0] - pair[1]).abs() < 0.16));
}

#[test]
fn a_cycle_of_any_length_is_analysed_into_its_harmonics() {
    for len in [256, 600] {
        let angle = |at: usize| 2.0 * PI * at as f64 / len as f64;
        let cycle: Vec<_> = (0..len)
            .map(|at| (0.3 + libm::sin(angle(at)) - 0.5 * libm::cos(3.0 * angle(at))) as f32)
            .collect();
        let spectrum = Wavetable::analyse(&Wavetable::fft(), &cycle);
        for (found, expected) in
            spectrum.iter().zip([(0.0, 1.0), (0.0, 0.0), (-0.5, 0.0), (0.0, 0.0)])
        {
            assert!((found.0 - expected.0).abs() + (found.1 - expected.1).abs() < 1e-6);
        }
    }
}
