//! The pool, and what can be asked of a track.

use consort_measure::fixtures::sine;
use consort_measure::{Spectrum, cents, db, first_difference, onset, peak, peak_above};
use consort_rack::space::{Listener, Source};
use consort_rack::tracks::{Change, Clip, Play, Refusal, TrackState, Tracks};

use super::{Game, mono, offline, tone};
use crate::support::{RATE, assert_near, patch};

fn level() -> Clip {
    mono(&[0.5; 100])
}

/// Each sample tells its own frame.
fn counting(frames: usize) -> Vec<f32> {
    (1..=frames).map(|frame| frame as f32 / 65_536.0).collect()
}

fn frames(count: usize) -> Change {
    Change::over(count as f64 / RATE as f64)
}

#[test]
fn of_a_burst_of_100_clips_on_4_tracks_exactly_4_play_each_to_its_end() {
    let mut game = Game::with(offline(RATE), 4);
    let clips: Vec<_> =
        (0..100).map(|clip| vec![(1 << (clip % 8)) as f32 / 512.0; 1000 + 500 * clip]).collect();
    let outcomes: Vec<_> =
        clips.iter().map(|clip| game.tracks.play(&mono(clip), Play::default())).collect();
    assert!(outcomes[..4].iter().all(Result::is_ok) && outcomes[4..] == [Err(Refusal::Full); 96]);
    game.run(900);
    assert_eq!(
        (game.tracks.active(), game.tracks.play(&level(), Play::default())),
        (4, Err(Refusal::Full))
    );
    game.run(700);
    assert_eq!(game.tracks.active(), 2);

    // The old handle doesn't reach the clip that takes its place.
    let silent = game.tracks.play(&mono(&[0.0; 9000]), Play::default()).unwrap();
    game.tracks.stop(outcomes[0].unwrap(), 0.0).unwrap();
    game.run(2000);
    assert_eq!(
        [outcomes[0].unwrap(), silent].map(|track| game.tracks.state(track)),
        [TrackState::Over, TrackState::Playing]
    );
    let sum: Vec<f32> = (0..4000)
        .map(|frame| clips[..4].iter().filter_map(|clip| clip.get(frame)).sum::<f32>() + 0.0)
        .collect();
    assert_eq!(game.finish(4000), [sum.clone(), sum]);
}

#[test]
fn a_clip_starts_on_its_stamped_frame_and_plays_as_it_was_recorded() {
    let (left, right) = (counting(777), sine(997.0, RATE as u32, 777));
    for start in [0, 1, 31, 32, 1001] {
        let mut game = Game::new();
        let clip = Clip::from_samples(RATE as u32, &[&left, &right]).unwrap();
        let track = game.tracks.play(&clip, Play::default().at(start as u64)).unwrap();
        assert_eq!(game.tracks.state(track), TrackState::Waiting);
        for (heard, recorded) in game.finish(2000).iter().zip([&left, &right]) {
            assert_eq!(
                (&heard[start..start + 777], peak(&heard[..start]), peak(&heard[start + 777..])),
                (&recorded[..], 0.0, 0.0)
            );
        }
    }
}

#[test]
fn each_side_ramps_in_a_line_of_its_own_and_arrives_on_its_frame() {
    let mut game = Game::new();
    let track = game.tracks.play(&level(), Play::default().endless().volumes(1.0, 0.0)).unwrap();
    game.run(333);
    game.tracks.set_left_volume(track, 0.25, frames(1001)).unwrap();
    game.tracks.set_right_volume(track, 2.0, frames(7).at(500)).unwrap();
    game.tracks.set_right_volume(track, 0.5, frames(4000).at(505)).unwrap();
    let heard = game.finish(5000);
    let lines = [&[(333, 1.0), (1334, 0.25)][..], &[(500, 0.0), (505, 10.0 / 7.0), (4505, 0.5)]];
    for (heard, corners) in heard.iter().zip(lines) {
        for [(from, first), (to, last)] in corners.array_windows().copied() {
            for (frame, &sample) in heard.iter().enumerate().take(to).skip(from) {
                let gain = first + (last - first) * (frame - from) as f64 / (to - from) as f64;
                assert_near(sample.into(), 0.5 * gain, 1e-6);
            }
        }
        let (end, gain) = corners[corners.len() - 1];
        assert!(
            heard[end - 1] != heard[end]
                && heard[end..].iter().all(|&sample| sample == 0.5 * gain as f32)
        );
    }
}

#[test]
fn a_loop_is_played_as_often_as_asked_and_then_what_follows_it() {
    let (samples, second) = (counting(1000), |frame: u32| f64::from(frame) / RATE as f64);
    let middle = Play::default().loop_between(second(200)..second(650));
    for (play, leaves, parts) in [
        (Play::default().times(3), false, vec![0..1000, 0..1000, 0..1000]),
        (middle.clone().times(3).skip(second(50)), false, vec![50..650, 200..650, 200..1000]),
        (middle.endless(), true, vec![0..650, 200..650, 200..1000]),
    ] {
        let mut game = Game::new();
        let track = game.tracks.play(&mono(&samples), play).unwrap();
        game.run(1300);
        if leaves {
            game.tracks.leave_loop(track).unwrap();
        }
        game.run(2000);
        assert_eq!(game.tracks.active(), 0);
        let mut wanted: Vec<_> =
            parts.into_iter().flat_map(|part| samples[part].to_vec()).collect();
        wanted.resize(4000, 0.0);
        assert_eq!(first_difference(&game.finish(4000)[0], &wanted), None);
    }
}

#[test]
fn loops_are_seamless_and_in_tune_at_any_rate_and_speed() {
    for (rate, speed) in [(44_100, 1.0), (8_000, 0.37), (96_000, 1.93)] {
        let (clip, mut game) = (
            Clip::from_samples(rate, &[&sine(700.0, rate, rate as usize / 100)]).unwrap(),
            Game::new(),
        );
        game.tracks.play(&clip, Play::default().endless().speed(speed)).unwrap();
        let (spectrum, hz) =
            (Spectrum::new(&game.finish(RATE)[0][100..], RATE as f64), 700.0 * f64::from(speed));
        assert_near(cents(spectrum.strongest_hz(), hz), 0.0, 0.01);
        assert_near(spectrum.amplitude(hz), 0.5, 0.001);
        assert!(db(spectrum.strongest_but(hz) / 0.5) < -70.0, "{rate} Hz");
    }
}

#[test]
fn speed_ramps_to_its_new_pitch() {
    let mut game = Game::new();
    let track = game.tracks.play(&tone(1e3), Play::default().endless()).unwrap();
    game.tracks.set_speed(track, 2.0, 1.0).unwrap();
    let heard = game.finish(2 * RATE).remove(0);
    assert_near(Spectrum::new(&heard[23_500..24_500], RATE as f64).strongest_hz(), 1500.0, 2.0);
    assert_near(Spectrum::new(&heard[RATE..], RATE as f64).strongest_hz(), 2000.0, 0.01);
}

#[test]
fn pause_resume_seek_and_stop_fade_and_fall_on_their_frames() {
    let (samples, mut game) = (counting(40_000), Game::new());
    let track = game.tracks.play(&mono(&samples), Play::default()).unwrap();
    game.tracks.pause(track, frames(250).at(1000)).unwrap();
    game.run(2000);
    assert_eq!(
        (game.tracks.state(track), game.tracks.position(track)),
        (TrackState::Paused, Some(1250.0 / RATE as f64))
    );
    game.tracks.resume(track, frames(100).at(3003)).unwrap();
    game.tracks.seek(track, 0.5, frames(200).at(4001)).unwrap();
    game.tracks.stop(track, frames(333).at(5000)).unwrap();
    game.run(4000);
    assert_eq!((game.tracks.state(track), game.tracks.position(track)), (TrackState::Over, None));

    let rise = |frame: usize, from: usize, len: usize| {
        ((frame as f64 - from as f64) / len as f64).clamp(0.0, 1.0)
    };
    for (frame, &heard) in game.finish(6000)[0].iter().enumerate() {
        let (place, gain) = match frame {
            0..3003 => (frame, 1.0 - rise(frame, 1000, 250)),
            3003..4101 => {
                (frame - 3003 + 1250, rise(frame, 3003, 100) * (1.0 - rise(frame, 4001, 100)))
            }
            _ => (frame - 4101 + RATE / 2, rise(frame, 4101, 100) * (1.0 - rise(frame, 5000, 333))),
        };
        assert_near(heard.into(), f64::from(samples[place]) * gain, 1e-6);
        assert_eq!(heard == 0.0, gain == 0.0, "{frame}");
    }
}

#[test]
fn a_stop_ends_a_track_in_any_state_and_nothing_undoes_it() {
    let mut game = Game::new();
    let [waiting, paused, fading] = [9000, 0, 0]
        .map(|at| game.tracks.play(&level(), Play::default().endless().at(at)).unwrap());
    game.tracks.pause(paused, 0.0).unwrap();
    game.tracks.stop_all(frames(500)).unwrap();
    game.run(100);
    game.tracks
        .stop(fading, 10.0)
        .and(game.tracks.resume(fading, 0.0))
        .and(game.tracks.pause(fading, 0.0))
        .unwrap();
    assert_eq!([waiting, paused].map(|track| game.tracks.state(track)), [TrackState::Over; 2]);
    game.run(500);
    assert_eq!(game.tracks.active(), 0);
    assert_eq!(game.finish(10_000)[0].iter().rposition(|&sample| sample != 0.0), Some(499));
}

#[test]
fn the_mix_is_limited_unless_it_is_to_be_clipped() {
    let harmonics = |settings: &str| {
        let mut game = Game::playing(&patch(settings), offline(RATE), 8);
        (0..8).for_each(|_| _ = game.tracks.play(&tone(100.0), Play::default()).unwrap());
        let heard = game.finish(RATE / 2).remove(0);
        assert_near(peak(&heard), 0.988, 1e-6);
        db(Spectrum::new(&heard[1000..], RATE as f64).band(150.0, 2e4))
    };
    assert!(harmonics("") < -70.0 && harmonics("master.output.mode=clip") > -12.0);
}

#[test]
fn mute_and_hush_silence_tracks_without_a_click_and_another_patch_leaves_them_alone() {
    type Act = fn(&mut Game);
    let heard_after = |act: Act| {
        let mut game = Game::playing(&patch(""), offline(RATE), 1);
        game.tracks.play(&tone(100.0), Play::default().endless()).unwrap();
        game.run(4921);
        act(&mut game);
        (0..100).for_each(|_| game.run(128));
        game.finish(RATE / 2).remove(0)
    };
    let mute: Act = |game| game.rack.set(patch("").catalog().index_of("master.mute").unwrap(), 1.0);
    for heard in [heard_after(mute), heard_after(|game| game.rack.hush())] {
        assert!(
            db(peak_above(&heard[1000..], 3000.0, RATE as f64)) < -55.0
                && onset(&heard[RATE / 3..]).is_none()
        );
    }
    let loaded = heard_after(|game| game.rack.loader().load(&patch("a.processor=pluck")));
    assert_eq!(first_difference(&loaded, &heard_after(|_| {})), None);
}

#[test]
fn a_reset_or_the_end_of_the_rack_frees_every_track() {
    let mut game = Game::with(offline(RATE), 2);
    game.tracks.play(&level(), Play::default().endless()).unwrap();
    game.run(100);
    game.tracks.play(&level(), Play::default().endless()).unwrap();
    game.rack.reset();
    assert_eq!((game.tracks.active(), game.tracks.frame()), (0, 0));
    game.tracks.play(&level(), Play::default().endless()).unwrap();
    drop(game.rack);
    assert_eq!(
        (game.tracks.active(), game.tracks.play(&level(), Play::default())),
        (0, Err(Refusal::Closed))
    );
}

#[test]
fn what_makes_no_sense_or_floods_a_track_is_refused_and_changes_nothing() {
    let mut game = Game::new();
    let (track, usual) =
        (game.tracks.play(&level(), Play::default().endless()).unwrap(), Play::default);
    let lost = Source::at([f32::NAN, 0.0, 0.0]);
    for (outcome, word) in [
        (game.tracks.play(&level(), usual().times(0)).map(drop), "at least once"),
        (game.tracks.play(&level(), usual().loop_between(2.0..1.0)).map(drop), "loop"),
        (game.tracks.play(&level(), usual().from(lost)).map(drop), "vectors"),
        (game.tracks.set_volume(track, f32::NAN, 0.0), "volume"),
        (game.tracks.set_speed(track, -1.0, 0.0), "speed"),
        (game.tracks.stop(track, f64::INFINITY), "time"),
        (game.tracks.place(track, Source { rolloff: -1.0, ..Source::default() }), "rolloff"),
        (game.tracks.place_layer(4, Source::default()), "layers"),
        (
            game.tracks.set_listener(Listener { up: [0.0, 0.0, 2.0], ..Listener::default() }),
            "directions",
        ),
    ] {
        assert!(outcome.unwrap_err().to_string().contains(word), "{word}");
    }
    game.run(64);
    let flood =
        (0..1000).map(|_| game.tracks.set_volume(track, 0.0, Change::over(0.0).at(u64::MAX)));
    assert_eq!(
        flood.filter(|outcome| *outcome != Err(Refusal::Backlog)).count(),
        Tracks::MAX_WAITING
    );
    game.tracks.stop(track, 0.0).unwrap();
    game.run(64);
    assert_eq!(game.tracks.active(), 0);
    assert_eq!(game.finish(128)[0], [[0.5; 64], [0.0; 64]].concat());
}

#[test]
fn a_track_that_is_paused_and_resumed_before_its_frame_still_waits_for_that() {
    let mut game = Game::new();
    let track = game.tracks.play(&level(), Play::default().at(1000)).unwrap();
    game.tracks.pause(track, 0.0).unwrap();
    game.run(200);
    game.tracks.resume(track, 0.0).unwrap();
    assert_eq!(onset(&game.finish(2000)[0]), Some(1000));
}

#[test]
fn a_hush_ends_a_track_that_has_only_just_been_ordered() {
    let mut game = Game::new();
    game.tracks.play(&level(), Play::default().endless()).unwrap();
    game.rack.hush();
    game.run(RATE / 10);
    assert_eq!(game.tracks.active(), 0);
}

#[test]
fn the_best_quality_has_far_weaker_spurs() {
    let spur_db = |play: Play| {
        let mut game = Game::new();
        game.tracks.play(&tone(10_000.0), play.speed(0.7)).unwrap();
        db(Spectrum::new(&game.finish(RATE)[0][1000..], RATE as f64).strongest_but(7000.0) / 0.5)
    };
    let (usual, best) = (spur_db(Play::default()), spur_db(Play::default().best_quality()));
    assert!(best < -100.0 && best < usual - 20.0, "{usual} and {best} dB");
}
