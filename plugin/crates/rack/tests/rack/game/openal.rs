//! Gain and Doppler's effect, held to OpenAL Soft's loopback device.
#![cfg(target_os = "linux")]

use consort_measure::fixtures::sine;
use consort_measure::openal::{OpenAl, Output, al};
use consort_measure::{Spectrum, cents, db};
use consort_rack::core::dsp::Random;
use consort_rack::space::{DistanceModel, Listener, Source};
use consort_rack::tracks::Play;

use super::{Game, tone};
use crate::support::RATE;

const HZ: f64 = 1000.0;
const SETTLING: usize = 2048;
const FRAMES: usize = SETTLING + 8192;
/// In the order of OpenAL's.
const MODELS: [DistanceModel; 7] = {
    use DistanceModel::*;
    [None, Inverse, InverseClamped, Linear, LinearClamped, Exponent, ExponentClamped]
};

fn scene(seed: u64) -> (Listener, Source) {
    let mut random = Random::new(seed);
    let mut between = |low: f32, high: f32| low + (high - low) * random.unit();
    let reach_m = [0.1, 2.0, 10.0, 60.0][seed as usize / 7 % 4];
    let mut vector = |reach: f32| [0; 3].map(|_| between(-reach, reach));
    let (position, velocity, forward, up) =
        (vector(reach_m), vector(40.0), vector(3.0), vector(1.0));
    // OpenAL Soft takes `up` to be at right angles already.
    let along = (0..3).map(|axis| up[axis] * forward[axis]).sum::<f32>()
        / forward.iter().map(|part| part * part).sum::<f32>();
    let up = [0, 1, 2].map(|axis| up[axis] - along * forward[axis]);
    let source = Source {
        position: vector(reach_m),
        velocity: vector(50.0),
        facing: if seed.is_multiple_of(5) { [0.0; 3] } else { vector(2.0) },
        is_relative: seed.is_multiple_of(11),
        model: MODELS[seed as usize % 7],
        reference_m: between(0.1, 8.0),
        max_distance_m: between(2.0, 120.0),
        rolloff: between(0.0, 2.5),
        gain: between(0.2, 1.5),
        min_gain: between(-0.2, 0.1).max(0.0),
        max_gain: between(0.4, 1.5).min(1.0),
        inner_cone_deg: between(0.0, 300.0),
        outer_cone_deg: between(100.0, 400.0).min(360.0),
        outer_gain: between(0.0, 1.0),
        doppler: between(0.0, 1.5).min(1.0),
        ..Source::default()
    };
    (Listener { position, velocity, forward, up, speed_of_sound: between(300.0, 400.0) }, source)
}

/// The frequency, and the amplitude that each channel has on average.
fn measure(channels: &[Vec<f32>]) -> (f64, f64) {
    let spectra: Vec<_> =
        channels.iter().map(|channel| Spectrum::new(&channel[SETTLING..], RATE as f64)).collect();
    let tones =
        spectra.iter().map(|spectrum| (spectrum.strongest_hz(), spectrum.band(200.0, 5000.0)));
    let power = tones.clone().map(|(_, amplitude)| amplitude * amplitude).sum::<f64>()
        / channels.len() as f64;
    (tones.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0, power.sqrt())
}

fn theirs(device: &mut OpenAl, (listener, source): (Listener, Source)) -> (f64, f64) {
    let (Listener { forward: [a, b, c], up: [d, e, f], .. }, mut heard) =
        (listener, vec![0.0; FRAMES]);
    device.change(|set| {
        let model = MODELS.iter().position(|model| *model == source.model).unwrap();
        set.world(al::DISTANCE_MODELS[model], listener.speed_of_sound);
        set.listener(al::POSITION, listener.position);
        set.listener(al::VELOCITY, listener.velocity);
        set.listener(al::ORIENTATION, [a, b, c, d, e, f]);
        for (name, vector) in [
            (al::POSITION, source.position),
            (al::VELOCITY, source.velocity),
            (al::DIRECTION, source.facing),
        ] {
            set.source(0, name, vector);
        }
        for (name, value) in [
            (al::REFERENCE_DISTANCE, source.reference_m),
            (al::MAX_DISTANCE, source.max_distance_m),
            (al::ROLLOFF_FACTOR, source.rolloff),
            (al::GAIN, source.gain),
            (al::MIN_GAIN, source.min_gain),
            (al::MAX_GAIN, source.max_gain),
            (al::CONE_INNER_ANGLE, source.inner_cone_deg),
            (al::CONE_OUTER_ANGLE, source.outer_cone_deg),
            (al::CONE_OUTER_GAIN, source.outer_gain),
            (al::DOPPLER_FACTOR, source.doppler),
        ] {
            set.source(0, name, [value]);
        }
        set.relative(0, source.is_relative);
        set.play(0);
    });
    device.render(&mut heard);
    measure(&[heard])
}

#[test]
fn gain_and_doppler_agree_with_openal_soft_over_500_scenes() {
    let mut device =
        OpenAl::new(Output::Mono, RATE as u32, (&sine(HZ, RATE as u32, RATE), RATE as u32), 1)
            .unwrap();
    let (full, clip) = (theirs(&mut device, Default::default()).1 / 0.5, tone(HZ));
    let (mut worst_db, mut worst_cents, mut silent) = (0.0_f64, 0.0_f64, 0);
    for seed in 0..500 {
        let ((listener, mut source), mut game) = (scene(seed), Game::with(super::offline(RATE), 1));
        // The specification leaves open what an inner cone wider than the outer does. In 1.19 it wins, as here.
        if !device.version().contains("1.19") {
            source.outer_cone_deg = source.outer_cone_deg.max(source.inner_cone_deg);
        }
        game.tracks.set_listener(listener).unwrap();
        game.tracks.play(&clip, Play::default().endless().from(source)).unwrap();
        let ((hz, level), (their_hz, their_level)) =
            (measure(&game.finish(FRAMES)), theirs(&mut device, (listener, source)));
        // OpenAL Soft doesn't mix what is under −100 dB.
        if their_level == 0.0 {
            assert!(db(level / 0.5) < -100.0, "{seed}: {source:?}");
            silent += 1;
            continue;
        }
        let (level_db, pitch_cents) =
            (db(level * full / their_level).abs(), cents(hz, their_hz).abs());
        assert!(
            level_db < 0.1 && pitch_cents < 1.0,
            "{seed}: {level_db} dB, {pitch_cents} cents: {source:?}"
        );
        (worst_db, worst_cents) = (worst_db.max(level_db), worst_cents.max(pitch_cents));
    }
    println!(
        "at worst {worst_db:.4} dB and {worst_cents:.3} cents; {silent} scenes are silent in both"
    );
    assert!(silent < 50);
}
