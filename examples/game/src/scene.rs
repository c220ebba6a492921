//! A runner speeds up, jumps for coins, is overflown by a drone, and hits a wall.

use std::env;

use consort_rack::core::{Pace, WorkerThread};
use consort_rack::space::{Listener, Source};
use consort_rack::tracks::{Clip, Play, Refusal, Track, Tracks};
use consort_rack::{Catalog, Loader, Options, Patch, Presets, Rack, demo_song, one_note};
use tempfile::NamedTempFile;

use crate::Result;

pub const LENGTH_S: f32 = 10.0;
const CRASH_S: f32 = 8.0;
/// In metres a second.
const TOP_SPEED: f32 = 12.0;
const DRONE_SPEED: f32 = 30.0;

/// When each effect is due, its preset, and how fast it is played.
const SCRIPT: [(f32, &str, f32); 8] = [
    (1.0, "Jump", 1.0),
    (1.3, "Coin", 1.0),
    (1.6, "Land", 1.0),
    (2.5, "Jump", 1.0),
    (2.8, "Rune", 1.0),
    (3.0, "Rune", 1.12),
    (3.2, "Land", 1.0),
    (CRASH_S, "Hit", 1.0),
];

pub struct Scene {
    tracks: Tracks,
    /// The rack's own patch is the wind.
    wind: (Patch, Loader),
    effects: Vec<(f32, Clip, Play)>,
    music: Track,
    drone: Track,
    _own_music: NamedTempFile,
}

fn preset(name: &str) -> Result<Patch> {
    Ok(Presets::factory(Catalog::built_in()).load(name)?.patch)
}

impl Scene {
    /// The scene is for the game's thread, and the rack for the audio thread.
    pub fn new(sample_rate: u32, pace: Pace) -> Result<(Self, Rack)> {
        let mut wind = preset("Wind")?;
        wind.set("a.wind.intensity", "0")?;
        wind.set("a.level", "-13")?;
        let mut rack =
            Rack::new(&wind, Options::new(sample_rate as f32, pace), WorkerThread::default());
        let mut tracks = rack.tracks(Tracks::DEFAULT, WorkerThread::default());
        tracks.set_binaural(env::var_os("HEADPHONES").is_some());

        let bake = |name: &str, key, held_s| {
            Result::Ok(Clip::bake(&preset(name)?, &one_note(key, 127, held_s), sample_rate)?)
        };
        let effects = SCRIPT.iter().map(|&(at_s, name, speed)| {
            Ok((at_s, bake(name, 60, 0.0)?, Play::default().speed(speed)))
        });
        let effects = effects.collect::<Result<_>>()?;
        // Fifty-five cycles of A2 make a loop with no seam.
        let hum = Play::default().endless().loop_between(0.5..1.0).volume(2.0).from(drone(0.0));
        let drone = tracks.play(&bake("Init Saw", 45, 1.5)?, hum)?;

        let own_music = compose(sample_rate)?;
        let music = Clip::stream(env::var_os("MUSIC").unwrap_or(own_music.path().into()))?;
        let music = tracks.play(&music, Play::default().endless().volume(0.5).fade_in(1.0))?;
        Ok((
            Self {
                tracks,
                wind: (wind, rack.loader()),
                effects,
                music,
                drone,
                _own_music: own_music,
            },
            rack,
        ))
    }

    /// Call it once a picture.
    pub fn update(&mut self, now_s: f32) -> Result<()> {
        let run_s = now_s.min(CRASH_S);
        let (speed, has_crashed) = (TOP_SPEED * run_s / CRASH_S, now_s >= CRASH_S);
        let (position, velocity) = ([0.0, 0.0, -0.5 * speed * run_s], [0.0, 0.0, -speed]);
        self.tracks.set_listener(Listener { position, velocity, ..Listener::default() })?;
        self.tracks.place(self.drone, drone(now_s))?;

        let (wind, loader) = &mut self.wind;
        let intensity = if has_crashed { 0.0 } else { 100.0 * speed / TOP_SPEED };
        wind.set_value(
            wind.catalog().index_of("a.wind.intensity").ok_or("no wind")?,
            intensity.into(),
        );
        loader.edit(wind);

        for (at_s, clip, play) in self.effects.extract_if(.., |effect| effect.0 <= now_s) {
            match self.tracks.play(&clip, play) {
                // An effect that finds no track is better left out than late.
                Ok(_) | Err(Refusal::Full) => {}
                Err(why) => return Err(why.into()),
            }
            if at_s == CRASH_S {
                self.tracks.stop(self.music, 1.0)?;
                self.tracks.stop(self.drone, 0.5)?;
            }
        }
        Ok(())
    }
}

/// It crosses from left to right, just ahead of the runner, in the fifth second.
fn drone(now_s: f32) -> Source {
    let position = [DRONE_SPEED * (now_s - 5.0), 3.0, -23.0];
    Source { velocity: [DRONE_SPEED, 0.0, 0.0], reference_m: 12.0, ..Source::at(position) }
}

/// Stands in for the game's own file of music.
fn compose(sample_rate: u32) -> Result<NamedTempFile> {
    let (tune, path) =
        (Clip::bake(&preset("Grand Piano")?, &demo_song(), sample_rate)?, NamedTempFile::new()?);
    let ([left, right], mut file) =
        (tune.samples().ok_or("it is in memory")?, crate::wav(path.path(), sample_rate)?);
    left.into_iter()
        .zip(right)
        .flat_map(<[f32; 2]>::from)
        .try_for_each(|sample| file.write_sample(sample))?;
    file.finalize()?;
    Ok(path)
}
