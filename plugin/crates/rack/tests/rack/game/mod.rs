//! What a game uses: tracks, clips and placement.

mod binaural;
mod clips;
mod layers;
mod openal;
mod speakers;
mod tracks;

use consort_measure::fixtures::sine;
use consort_rack::core::dsp::SimdLevel;
use consort_rack::core::{Pace, WorkerThread};
use consort_rack::space::{Layout, Source};
use consort_rack::tracks::{Change, Clip, Play, Tracks};
use consort_rack::{Options, Patch, Rack};

use crate::support::{RATE, patch, without_allocating};

/// A rack with no output stage, and its tracks.
struct Game {
    rack: Rack,
    tracks: Tracks,
    /// All that has been heard, by channel, with the latency removed.
    heard: Vec<Vec<f32>>,
}

fn offline(rate: usize) -> Options {
    Options::new(rate as f32, Pace::Offline)
}

impl Game {
    fn new() -> Self {
        Self::with(offline(RATE), Tracks::DEFAULT)
    }

    fn with(options: Options, count: usize) -> Self {
        Self::playing(&patch("master.output.mode=off"), options, count)
    }

    fn playing(patch: &Patch, options: Options, count: usize) -> Self {
        let mut rack = Rack::new(patch, options, WorkerThread::default());
        let tracks = rack.tracks(count, WorkerThread::default());
        Self { heard: vec![Vec::new(); rack.channels()], rack, tracks }
    }

    /// Renders one block, which may not allocate.
    fn run(&mut self, frames: usize) {
        let late = Rack::LATENCY.saturating_sub(self.rack.frame() as usize);
        let mut block = vec![f32::NAN; frames * self.heard.len()];
        without_allocating(|| self.rack.render(&mut block));
        for frame in block.chunks(self.heard.len()).skip(late) {
            self.heard.iter_mut().zip(frame).for_each(|(channel, sample)| channel.push(*sample));
        }
    }

    /// Renders until so many frames have been heard, and returns those.
    fn finish(mut self, frames: usize) -> Vec<Vec<f32>> {
        self.run((frames + Rack::LATENCY).saturating_sub(self.rack.frame() as usize));
        self.heard
    }
}

fn mono(samples: &[f32]) -> Clip {
    Clip::from_samples(RATE as u32, &[samples]).unwrap()
}

/// A second of a sine with an amplitude of 0.5.
fn tone(hz: f64) -> Clip {
    mono(&sine(hz, RATE as u32, RATE))
}

/// Clockwise from the front, and up.
fn bearing(azimuth_deg: f32, elevation_deg: f32) -> [f32; 3] {
    let ((right, ahead), (up, level)) =
        (libm::sincosf(azimuth_deg.to_radians()), libm::sincosf(elevation_deg.to_radians()));
    [right * level, up, -ahead * level]
}

/// What each channel makes of an impulse from a place.
fn response(patch: &Patch, options: Options, is_binaural: bool, place: [f32; 3]) -> Vec<Vec<f32>> {
    let (mut game, rate) = (Game::playing(patch, options, 1), options.sample_rate as u32);
    game.tracks.set_binaural(is_binaural);
    let impulse = Clip::from_samples(rate, &[&[1.0]]).unwrap();
    game.tracks.play(&impulse, Play::default().from(Source::at(place))).unwrap();
    game.finish(rate as usize / 100)
}

#[test]
fn a_busy_scene_has_the_same_bits_at_any_block_size_simd_level_and_flush_mode() {
    let scene = |level: SimdLevel, layout: Layout, block: usize| {
        let mut game = Game::with(offline(RATE).with_simd(level).with_layout(layout), 16);
        let wide =
            Clip::from_samples(22_050, &[&sine(300.0, 22_050, 9000), &sine(470.0, 22_050, 9000)])
                .unwrap();
        let play = |track: u8| {
            let play = Play::default()
                .times(3)
                .speed(0.6 + 0.1 * f32::from(track))
                .at(77 * u64::from(track))
                .fade_in(0.01);
            game.tracks
                .play(&if track.is_multiple_of(2) { wide.clone() } else { tone(900.0) }, play)
                .unwrap()
        };
        let playing: Vec<_> = (0..12).map(play).collect();
        for picture in 0..40 {
            game.tracks.set_binaural(picture % 20 > 6);
            for (turn, &track) in (0_u8..).zip(&playing[2..]) {
                let place =
                    bearing(f32::from(turn + 1) * 3.0 * picture as f32, 17.0 * f32::from(turn));
                let source = Source {
                    velocity: [f32::from(turn); 3],
                    ..Source::at(place.map(|part| part * 0.3 * f32::from(turn)))
                };
                game.tracks.place(track, (picture != 30).then_some(source)).unwrap();
            }
            match (picture % 5, playing[picture % playing.len()]) {
                (0, track) => game.tracks.set_left_volume(track, 0.2, 0.013),
                (1, track) => game.tracks.seek(track, 0.1, 0.007),
                (2, track) => game.tracks.set_speed(track, 1.7, 0.05),
                (3, track) => game.tracks.pause(track, 0.003).and(
                    game.tracks.resume(track, Change::over(0.002).at(game.tracks.frame() + 555)),
                ),
                (_, track) => game.tracks.stop(track, 0.2),
            }
            .unwrap();
            (0..801).step_by(block).for_each(|done| game.run(block.min(801 - done)));
        }
        game.heard.concat()
    };
    for layout in [Layout::Stereo, Layout::Surround71] {
        let usual = scene(SimdLevel::best(), layout, 801);
        assert!(consort_measure::rms(&usual) > 0.1);
        let others = SimdLevel::available()
            .zip([1, 32, 100, 7])
            .map(|(level, block)| scene(level, layout, block));
        for other in others
            .chain([consort_measure::with_flush_to_zero(|| scene(SimdLevel::best(), layout, 64))])
        {
            assert_eq!(consort_measure::first_difference(&usual, &other), None);
        }
    }
}
