//! Loaded, streamed and baked clips.

use std::sync::{Arc, Mutex};

use consort_measure::fixtures::{Wav, sine};
use consort_measure::{db, first_difference, onset, peak, peak_above, rms};
use consort_rack::core::dsp::Random;
use consort_rack::core::{Background, Chores, Pace};
use consort_rack::tracks::{Change, Clip, Play, TrackState};
use consort_rack::{Options, one_note};
use tempfile::NamedTempFile;

use super::Game;
use crate::support::{RATE, off, patch, play, strike};

fn file(wav: &Wav) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(file.path(), wav.bytes()).unwrap();
    file
}

#[test]
fn a_streamed_clip_has_the_bits_of_a_loaded_one_through_loops_seeks_and_pauses() {
    let mut random = Random::new(5);
    let samples = (0..400_000).map(|_| 0.3 * random.bipolar()).collect();
    let noise = file(&Wav {
        samples,
        channels: 2,
        rate: 44_100,
        is_float: false,
        marks: Some([60, 90_001, 170_000]),
    });
    let [loaded, streamed] = [Clip::load, Clip::stream].map(|open| {
        let (clip, mut game) = (open(noise.path()).unwrap(), Game::new());
        let tracks = [1.0, 3.3].map(|speed| {
            game.tracks.play(&clip, Play::default().times(2).speed(speed).skip(1.0)).unwrap()
        });
        game.tracks.seek(tracks[0], 3.0, Change::over(0.01).at(20_001)).unwrap();
        game.tracks.pause(tracks[1], Change::over(0.01).at(30_007)).unwrap();
        game.tracks.resume(tracks[1], Change::over(0.0).at(40_013)).unwrap();
        game.run(5 * RATE);
        assert_eq!((game.tracks.active(), game.tracks.starved(), clip.frames()), (0, 0, 200_000));
        (clip.samples().is_some(), game.heard.concat())
    });
    assert!(loaded.0 && !streamed.0 && rms(&loaded.1) > 0.1);
    assert_eq!(first_difference(&loaded.1, &streamed.1), None);
}

/// A disk that reads only when it is told to.
#[derive(Clone, Default)]
struct Disk(Arc<Mutex<Option<Chores>>>);

impl Background for Disk {
    fn adopt(&mut self, chores: Chores) {
        *self.0.lock().unwrap() = Some(chores);
    }

    fn wake(&mut self) {}
}

#[test]
fn a_stream_that_runs_dry_fades_and_goes_on_when_the_disk_does() {
    let (music, disk) = (file(&Wav::mono(sine(100.0, 48_000, 3 * RATE), 48_000)), Disk::default());
    let mut game = Game::with(Options::new(RATE as f32, Pace::live(256, RATE as f32)), 1);
    game.tracks = game.rack.tracks(1, disk.clone());
    let track = game.tracks.play(&Clip::stream(music.path()).unwrap(), Play::default()).unwrap();
    // One block, since a rack that is ahead of the wall clock would wait.
    game.run(RATE);
    let held_s = game.tracks.position(track).unwrap();
    assert_eq!((game.tracks.starved(), game.tracks.state(track)), (1, TrackState::Playing));
    disk.0.lock().unwrap().as_mut().unwrap()();
    game.run(RATE / 10);
    assert!(
        (0.4..0.52).contains(&held_s)
            && (game.tracks.position(track).unwrap() - held_s - 0.1).abs() < 0.001
    );
    let heard = &game.heard[0];
    assert!(onset(&heard[RATE * 6 / 10..RATE - 100]).is_none() && peak(&heard[RATE..]) > 0.49);
    assert!(db(peak_above(&heard[1000..], 3000.0, RATE as f64)) < -55.0);
}

#[test]
fn a_file_that_is_missing_or_goes_missing_is_reported() {
    let music = file(&Wav::mono(sine(100.0, 48_000, 3 * RATE), 48_000));
    let (clip, path, mut game) =
        (Clip::stream(music.path()).unwrap(), music.path().to_owned(), Game::new());
    drop(music);
    let why = Clip::load(&path).unwrap_err().to_string();
    assert!(why.contains(path.to_str().unwrap()) && why.contains("os error 2"), "{why}");
    game.tracks.play(&clip, Play::default()).unwrap();
    // A failure in progress may allocate.
    game.rack.render(&mut vec![0.0; 2 * RATE]);
    assert_eq!((game.tracks.active(), game.tracks.starved()), (0, 1));
    assert!(
        Clip::from_samples(48_000, &[&[0.0], &[]]).is_err()
            && Clip::from_samples(0, &[&[0.0]]).is_err()
    );
}

#[test]
fn an_empty_clip_ends_at_once_even_if_it_loops() {
    let mut game = Game::new();
    game.tracks.play(&super::mono(&[]), Play::default().endless()).unwrap();
    game.run(64);
    assert_eq!(game.tracks.active(), 0);
}

#[test]
fn a_baked_clip_is_the_render_of_its_patch_with_all_its_tail() {
    let settings = "a.processor=pluck a.reverb=30 a.pan=0.3";
    let clip = Clip::bake(&patch(settings), &one_note(57, 90, 0.25), RATE as u32).unwrap();
    let rendered = play(settings, &[strike(0, 57, 90), off(RATE / 4, 57)], 12 * RATE);
    assert!(clip.seconds() > 1.0);
    for (baked, rendered) in clip.samples().unwrap().iter().zip(&rendered) {
        let (sound, rest) = rendered.split_at(baked.len());
        assert_eq!((first_difference(baked, sound), onset(rest)), (None, None));
    }
    assert_eq!(
        Clip::bake_for(&patch(settings), &one_note(57, 90, 9.0), 22_050, 2.0).unwrap().frames(),
        44_100
    );
    let why = Clip::bake(
        &patch("a.processor=sampler a.sampler.file=/nowhere/hit.wav"),
        &one_note(57, 90, 0.1),
        48_000,
    );
    assert!(why.unwrap_err().to_string().contains("hit.wav"));
}
