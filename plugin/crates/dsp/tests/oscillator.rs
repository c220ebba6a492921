//! The spectra of the classic waves.

use std::f64::consts::PI;

use consort_dsp::{Oscillator, QUANTUM, Quantum, Random, SimdLevel, Unison, Wave, vectorize};
use consort_measure::{Spectrum, db, key_hz, peak, rms};

/// One second of the mid and side channels, with the pulse width given for each quantum.
fn render(wave: Wave, voices: usize, hz: f64, rate: u32, width: fn(usize) -> f32) -> [Vec<f32>; 2] {
    let (unison, mut oscillator) = (Unison::new(voices), Oscillator::default());
    oscillator.start(&unison, 0, &mut Random::new(1));
    let step = (hz / f64::from(rate)) as f32;
    let mut channels = [Vec::new(), Vec::new()];
    for index in 0..rate as usize / QUANTUM {
        let mut out = [Quantum::SILENT; 2];
        vectorize!(SimdLevel::best(), simd => {
            let [mid, side] = oscillator.render(simd, (wave, &unison), step, 0.02, width(index));
            out[0].store(mid);
            out[1].store(side);
        });
        for (channel, quantum) in channels.iter_mut().zip(out) {
            channel.extend(quantum.0);
        }
    }
    channels
}

fn spectrum(wave: Wave, hz: f64, rate: u32) -> Spectrum {
    Spectrum::new(&render(wave, 1, hz, rate, |_| 0.3)[0], rate)
}

#[test]
fn no_wave_has_a_spur_above_minus_100_db() {
    for wave in [Wave::Saw, Wave::Pulse, Wave::Triangle, Wave::Sine] {
        for rate in [44_100, 48_000, 96_000] {
            for key in (24..=108).step_by(7) {
                let spur = spectrum(wave, key_hz(key), rate).worst_spur_db(key_hz(key), 20_000.0);
                assert!(spur < -100.0, "{wave:?}, key {key}, {rate} Hz: {spur:.1} dB");
            }
        }
    }
}

#[test]
fn harmonics_follow_the_fourier_series_up_to_18_khz() {
    let ideal = |wave, n: f64| match wave {
        Wave::Saw => 2.0 / (PI * n),
        Wave::Pulse => 4.0 / (PI * n) * libm::sin(PI * n * 0.3).abs(),
        Wave::Triangle => 8.0 / (PI * n * PI * n) * (n % 2.0),
        Wave::Sine => f64::from(n == 1.0),
    };
    for wave in [Wave::Saw, Wave::Pulse, Wave::Triangle, Wave::Sine] {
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
    let [single, side] = render(Wave::Saw, 1, 880.0, 48_000, |_| 0.5);
    assert_eq!(peak(&side), 0.0);
    for voices in [2, 7, 16] {
        let [mid, side] = render(Wave::Saw, voices, 880.0, 48_000, |_| 0.5);
        assert!(db(rms(&mid) / rms(&single)).abs() < 1.5, "{voices} voices");
        assert!(rms(&side) > 0.4 * rms(&mid), "{voices} voices");
    }
}

#[test]
fn a_pulse_whose_width_leaps_stays_in_bounds() {
    for hz in [30.0, 440.0, 5000.0] {
        let [mid, _] = render(Wave::Pulse, 1, hz, 48_000, |index| [0.03, 0.97][index / 20 % 2]);
        assert!(peak(&mid) < 2.6, "{hz} Hz: {}", peak(&mid));
    }
}

#[test]
fn a_pitch_above_half_the_sample_rate_is_silent() {
    for wave in [Wave::Saw, Wave::Pulse, Wave::Triangle, Wave::Sine] {
        assert_eq!(peak(&render(wave, 1, 5000.0, 8000, |_| 0.5)[0]), 0.0);
    }
}
