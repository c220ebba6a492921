//! The samples that SFZ has built in.

use std::sync::Arc;

use consort_dsp::{Random, math};
use consort_formats::audio::Info;
use consort_formats::bank::{Origin, Wave};

use crate::recording::{Page, Sample};

/// Enough for the interpolator to be clean on the highest harmonic.
const FRAMES_A_HARMONIC: usize = 8;
const NOISE_FRAMES: usize = 1 << 17;

pub fn generate(origin: &Origin) -> Sample {
    let (samples, rate, root_key): (Vec<f32>, _, _) = match *origin {
        Origin::Wave(wave, harmonics) => {
            let frames = FRAMES_A_HARMONIC * usize::from(harmonics.max(4));
            let at = |frame: usize| {
                let sine = |harmonic: u16| {
                    math::sin_turns((frame * usize::from(harmonic) % frames) as f32 / frames as f32)
                };
                let weighted = |harmonic| {
                    if harmonics == 1 { sine(1) } else { weight(wave, harmonic) * sine(harmonic) }
                };
                math::flush((1..=harmonics).map(weighted).sum())
            };
            ((0..frames).map(at).collect(), 440 * frames as u32, Some(69.0))
        }
        Origin::Noise => {
            let mut random = Random::new(0);
            ((0..NOISE_FRAMES).map(|_| 0.5 * random.bipolar()).collect(), 48_000, None)
        }
        Origin::Silence | Origin::File(_) => (Vec::new(), 48_000, None),
    };
    let info = Info {
        format: "built in".to_owned(),
        rate,
        channels: 1,
        frames: samples.len() as u64,
        root_key,
        ..Info::default()
    };
    let samples: Arc<[f32]> = samples.into();
    Sample::in_memory(info, Page::Float([Arc::clone(&samples), samples]))
}

/// A harmonic's share of a wave from −1 to 1.
fn weight(wave: Wave, harmonic: u16) -> f32 {
    let inverse = std::f32::consts::FRAC_2_PI / f32::from(harmonic);
    match (wave, harmonic % 4) {
        (Wave::Saw, _) => inverse,
        (Wave::Square, 1 | 3) => 2.0 * inverse,
        (Wave::Triangle, 1) => 2.0 * inverse * inverse,
        (Wave::Triangle, 3) => -2.0 * inverse * inverse,
        _ => 0.0,
    }
}
