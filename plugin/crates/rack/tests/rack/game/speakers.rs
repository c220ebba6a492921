//! Panning, in stereo and surround.

use consort_measure::fixtures::sine;
use consort_measure::{Spectrum, db};
use consort_rack::space::{Layout, Listener, Source};
use consort_rack::tracks::{Clip, Play};

use super::{Game, bearing, offline, response, tone};
use crate::support::{RATE, assert_near, patch};

/// Each channel's angle, in WAV's order.
const LAYOUTS: [(Layout, &[Option<f32>]); 4] = [
    (Layout::Stereo, &[Some(-90.0), Some(90.0)]),
    (Layout::Quad, &[Some(-45.0), Some(45.0), Some(-135.0), Some(135.0)]),
    (Layout::Surround51, &[Some(-30.0), Some(30.0), Some(0.0), None, Some(-110.0), Some(110.0)]),
    (
        Layout::Surround71,
        &[
            Some(-30.0),
            Some(30.0),
            Some(0.0),
            None,
            Some(-150.0),
            Some(150.0),
            Some(-90.0),
            Some(90.0),
        ],
    ),
];

fn gains(layout: Layout, place: [f32; 3]) -> Vec<f64> {
    let channels =
        response(&patch("master.output.mode=off"), offline(RATE).with_layout(layout), false, place);
    channels.iter().map(|channel| channel[0].into()).collect()
}

#[test]
fn a_source_at_a_speaker_is_in_that_one_alone() {
    for (layout, angles) in LAYOUTS {
        for (own, angle) in
            angles.iter().enumerate().filter_map(|(own, angle)| Some((own, (*angle)?)))
        {
            for (channel, gain) in gains(layout, bearing(angle, 0.0)).into_iter().enumerate() {
                assert_near(gain, if channel == own { 2_f64.sqrt() } else { 0.0 }, 1e-4);
            }
        }
    }
}

#[test]
fn power_is_constant_and_the_speakers_vectors_point_at_the_source() {
    for (layout, angles) in LAYOUTS {
        for (azimuth, elevation) in
            (-180..180).step_by(13).map(|angle| (angle as f32, (angle % 3 * 35) as f32))
        {
            let gains = gains(layout, bearing(azimuth, elevation));
            assert_near(gains.iter().map(|gain| gain * gain).sum(), 2.0, 1e-4);
            let along = |axis: usize| {
                angles
                    .iter()
                    .zip(&gains)
                    .map(|(angle, gain)| f64::from(bearing(angle.unwrap_or(0.0), 0.0)[axis]) * gain)
                    .sum::<f64>()
            };
            if layout != Layout::Stereo && elevation == 0.0 {
                assert_near(
                    libm::atan2(along(0), -along(2)).to_degrees().abs(),
                    azimuth.abs().into(),
                    0.01,
                );
            }
            assert!(angles.iter().zip(&gains).all(|(angle, &gain)| angle.is_some() || gain == 0.0));
        }
    }
}

#[test]
fn a_source_at_the_listener_is_in_all_speakers_alike_and_leaves_gradually() {
    for (layout, angles) in LAYOUTS {
        let even = (2.0 / angles.iter().flatten().count() as f64).sqrt();
        for (place, tolerance) in [([0.0; 3], 1e-6), ([0.005, 0.0, 0.0], 0.05)] {
            gains(layout, place)
                .iter()
                .filter(|gain| **gain != 0.0)
                .for_each(|&gain| assert_near(gain, even, tolerance));
        }
    }
}

#[test]
fn directions_are_the_listeners_own() {
    let (mut game, position) = (Game::new(), [5.0, 1.0, 5.0]);
    // Looking along +x while lying on the left ear, so that the right ear points up.
    game.tracks
        .set_listener(Listener {
            position,
            forward: [3.0, 0.0, 0.0],
            up: [1.0, 0.0, -1.0],
            ..Listener::default()
        })
        .unwrap();
    game.tracks.play(&tone(1e3), Play::default().from(Source::at([5.0, 3.0, 5.0]))).unwrap();
    game.tracks
        .play(
            &tone(3e3),
            Play::default().from(Source { is_relative: true, ..Source::at([-1.0, 0.0, 0.0]) }),
        )
        .unwrap();
    let spectra: Vec<_> =
        game.finish(RATE / 4).iter().map(|side| Spectrum::new(side, RATE as f64)).collect();
    for (side, hz, gain) in [(0, 1e3, 0.0), (1, 1e3, 0.5), (0, 3e3, 1.0), (1, 3e3, 0.0)] {
        assert_near(spectra[side].amplitude(hz), gain * 0.5 * 2_f64.sqrt(), 1e-3);
    }
}

#[test]
fn a_stereo_source_keeps_its_image_ahead_and_both_its_sides_anywhere() {
    let clip = Clip::from_samples(
        RATE as u32,
        &[&sine(500.0, RATE as u32, RATE), &sine(2e3, RATE as u32, RATE)],
    )
    .unwrap();
    let half = 0.5_f64.sqrt();
    for (source, wanted) in [
        (Source::at([0.0, 0.0, -2.0]), [[0.5, 0.0], [0.0, 0.5]]),
        (Source { width: 0.0, ..Source::at([0.0, 0.0, -1.0]) }, [[0.5; 2]; 2]),
        (Source::at([1.0, 0.0, 0.0]), [[0.0; 2], [half; 2]]),
    ] {
        let mut game = Game::new();
        game.tracks.play(&clip, Play::default().from(source)).unwrap();
        for (side, wanted) in game.finish(RATE / 4).iter().zip(wanted) {
            for (hz, gain) in [500.0, 2e3].into_iter().zip(wanted) {
                assert_near(Spectrum::new(side, RATE as f64).amplitude(hz), 0.5 * gain, 1e-3);
            }
        }
    }
}

#[test]
fn a_source_that_is_moved_60_times_a_second_makes_no_zipper_noise() {
    for (layout, is_binaural) in
        [(Layout::Stereo, false), (Layout::Stereo, true), (Layout::Surround51, false)]
    {
        let mut game = Game::with(offline(RATE).with_layout(layout), 1);
        game.tracks.set_binaural(is_binaural);
        let track = game.tracks.play(&tone(1e3), Play::default().endless()).unwrap();
        for picture in (0..150).map(|picture| picture as f32) {
            let place =
                bearing(3.0 * picture, 0.4 * picture).map(|part| part * (1.0 + 0.02 * picture));
            game.tracks.place(track, Source::at(place)).unwrap();
            game.run(RATE / 60);
        }
        let spectrum = Spectrum::new(&game.heard[1][RATE / 2..], RATE as f64);
        let noise = spectrum.band(20.0, 850.0).max(spectrum.band(1150.0, 2e4));
        let noise_db = db(noise / spectrum.band(850.0, 1150.0));
        println!("{layout:?}, {is_binaural}: {noise_db:.1} dB");
        assert!(noise_db < -70.0, "{layout:?}, {is_binaural}: {noise_db}");
    }
}
