//! A script's clips, tracks and places.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use consort_rack::LAYER_KEYS;
use consort_rack::space::{DistanceModel, Listener, Source};
use consort_rack::tracks::{Change, Clip, Play, Refusal, Track, Tracks};
use mlua::{AnyUserData, FromLua, Lua, Table, UserData, UserDataRef, Value};

use super::api::{self, Stage, define, key, sides};
use crate::note::Note;
use crate::patch;

/// Something that a script has made, and how many it had made before.
struct Made<T>(T, u64);

impl<T> UserData for Made<T> {}

type Ramp = fn(&mut Tracks, Track, f32, Change) -> Result<(), Refusal>;
type Fade = fn(&mut Tracks, Track, Change) -> Result<(), Refusal>;
type Playing = UserDataRef<Made<Track>>;

pub fn serial_number(data: &AnyUserData) -> Option<u64> {
    data.borrow::<Made<Track>>()
        .map(|track| track.1)
        .or_else(|_| data.borrow::<Made<Clip>>().map(|clip| clip.1))
        .ok()
}

impl Stage {
    fn number<T>(&mut self, made: T) -> Made<T> {
        self.made += 1;
        Made(made, self.made)
    }

    fn change(&self, seconds: Option<f64>, frame: Option<f64>) -> Result<Change> {
        Ok(Change::over(seconds.unwrap_or(0.0)).at(self.stamp(frame)?))
    }
}

/// A table of named values, none of which may go unread.
struct Fields {
    table: Table,
    names: Vec<&'static str>,
}

impl Fields {
    fn read<T>(table: Table, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut fields = Self { table, names: Vec::new() };
        let outcome = read(&mut fields)?;
        let given = fields
            .table
            .pairs::<String, Value>()
            .map(|pair| Ok(pair?.0))
            .collect::<Result<Vec<_>>>()?;
        match given.iter().filter(|name| !fields.names.contains(&name.as_str())).min() {
            Some(name) => {
                bail!("there is no field `{name}`; there are {}", fields.names.join(", "))
            }
            None => Ok(outcome),
        }
    }

    fn get<T: FromLua>(&mut self, name: &'static str) -> Result<Option<T>> {
        self.names.push(name);
        self.table.get(name).map_err(|why| anyhow!("`{name}` can't be used: {why}"))
    }

    fn or<T: FromLua>(&mut self, name: &'static str, usual: T) -> Result<T> {
        Ok(self.get(name)?.unwrap_or(usual))
    }
}

fn source(table: Table) -> Result<Source> {
    source_like(Source::default(), table)
}

fn source_like(usual: Source, table: Table) -> Result<Source> {
    Fields::read(table, |fields| {
        let named = |name: String| {
            let found = DistanceModel::NAMES.iter().find(|(own, _)| *own == name);
            let names =
                || DistanceModel::NAMES.iter().map(|model| model.0).collect::<Vec<_>>().join(", ");
            found
                .map(|found| found.1)
                .ok_or_else(|| anyhow!("there is no model `{name}`; there are {}", names()))
        };
        Ok(Source {
            position: fields.or("position", usual.position)?,
            velocity: fields.or("velocity", usual.velocity)?,
            facing: fields.or("facing", usual.facing)?,
            is_relative: fields.or("relative", usual.is_relative)?,
            model: fields.get("model")?.map_or(Ok(usual.model), named)?,
            reference_m: fields.or("reference", usual.reference_m)?,
            max_distance_m: fields.or("max_distance", usual.max_distance_m)?,
            rolloff: fields.or("rolloff", usual.rolloff)?,
            gain: fields.or("gain", usual.gain)?,
            min_gain: fields.or("min_gain", usual.min_gain)?,
            max_gain: fields.or("max_gain", usual.max_gain)?,
            inner_cone_deg: fields.or("inner_cone", usual.inner_cone_deg)?,
            outer_cone_deg: fields.or("outer_cone", usual.outer_cone_deg)?,
            outer_gain: fields.or("outer_gain", usual.outer_gain)?,
            width: fields.or("width", usual.width)?,
            doppler: fields.or("doppler", usual.doppler)?,
        })
    })
}

fn listener(table: Table) -> Result<Listener> {
    Fields::read(table, |fields| {
        let usual = Listener::default();
        Ok(Listener {
            position: fields.or("position", usual.position)?,
            velocity: fields.or("velocity", usual.velocity)?,
            forward: fields.or("forward", usual.forward)?,
            up: fields.or("up", usual.up)?,
            speed_of_sound: fields.or("speed_of_sound", usual.speed_of_sound)?,
        })
    })
}

fn how_to_play(stage: &Stage, table: Table) -> Result<Play> {
    Fields::read(table, |fields| {
        let volume = fields.or("volume", 1.0)?;
        let mut play =
            Play::default().volumes(fields.or("left", volume)?, fields.or("right", volume)?);
        play = play.speed(fields.or("speed", 1.0)?).times(fields.or("times", 1)?);
        play = play
            .skip(fields.or("skip", 0.0)?)
            .fade_in(fields.or("fade_in", 0.0)?)
            .at(stage.stamp(fields.get("frame")?)?);
        if fields.or("endless", false)? {
            play = play.endless();
        }
        if let Some([start, end]) = fields.get::<[f64; 2]>("loop")? {
            play = play.loop_between(start..end);
        }
        Ok(fields.get("source")?.map(source).transpose()?.into_iter().fold(play, Play::from))
    })
}

pub fn install(lua: &Lua, consort: &Table) -> mlua::Result<()> {
    let place = (lua, consort);
    define(place, "load_clip", |stage, path: PathBuf| {
        Ok(stage.number(Clip::load(stage.input(&path)?)?))
    })?;
    define(place, "stream_clip", |stage, path: PathBuf| {
        Ok(stage.number(Clip::stream(stage.input(&path)?)?))
    })?;
    define(place, "make_clip", |stage, (left, right, rate): (_, _, Option<u32>)| {
        let [left, right] = sides((left, right))?;
        Ok(stage.number(Clip::from_samples(rate.unwrap_or(stage.sample_rate()), &[&left, &right])?))
    })?;
    define(place, "bake", |stage, (preset, name, velocity, held_s): (PathBuf, Option<String>, Option<f64>, Option<f64>)| {
        let (patch, velocity) = (stage.flags.overrule(patch::preset(&preset, &stage.folder)?), api::velocity(velocity.unwrap_or(127.0))?);
        ensure!(held_s.is_none_or(|seconds| seconds >= 0.0), "a note is held for 0 s or more");
        let note = Note { key: key(name.as_deref().unwrap_or("60"))?, velocity, held_s };
        let clip = Clip::bake(&patch, &note.song(&patch), stage.sample_rate())?;
        stage.spare(&patch, None)?;
        Ok(stage.number(clip))
    })?;
    define(place, "seconds", |_, clip: UserDataRef<Made<Clip>>| Ok(clip.0.seconds()))?;

    define(place, "play", |stage, (clip, how): (UserDataRef<Made<Clip>>, Option<Table>)| {
        let how = how.map_or(Ok(Play::default().at(stage.frame)), |how| how_to_play(stage, how))?;
        match stage.tracks.play(&clip.0, how) {
            Ok(track) => Ok((Some(stage.number(track)), None)),
            Err(why @ Refusal::Full) => Ok((None, Some(why.to_string()))),
            Err(why) => Err(why.into()),
        }
    })?;
    let ramps: [(_, Ramp); 4] = [
        ("set_track_volume", Tracks::set_volume),
        ("set_left_volume", Tracks::set_left_volume),
        ("set_right_volume", Tracks::set_right_volume),
        ("set_speed", Tracks::set_speed),
    ];
    for (name, ramp) in ramps {
        define(place, name, move |stage, (track, value, seconds, frame): (Playing, _, _, _)| {
            let change = stage.change(seconds, frame)?;
            Ok(ramp(&mut stage.tracks, track.0, value, change)?)
        })?;
    }
    let fades: [(_, Fade); 3] =
        [("pause", Tracks::pause), ("resume", Tracks::resume), ("stop", Tracks::stop)];
    for (name, fade) in fades {
        define(place, name, move |stage, (track, seconds, frame): (Playing, _, _)| {
            let change = stage.change(seconds, frame)?;
            Ok(fade(&mut stage.tracks, track.0, change)?)
        })?;
    }
    define(place, "seek", |stage, (track, to_s, seconds, frame): (Playing, _, _, _)| {
        let change = stage.change(seconds, frame)?;
        Ok(stage.tracks.seek(track.0, to_s, change)?)
    })?;
    define(place, "leave_loop", |stage, track: Playing| Ok(stage.tracks.leave_loop(track.0)?))?;
    define(place, "state", |stage, track: Playing| {
        Ok((
            format!("{:?}", stage.tracks.state(track.0)).to_lowercase(),
            stage.tracks.position(track.0),
        ))
    })?;
    define(place, "active_tracks", |stage, ()| Ok(stage.tracks.active()))?;

    define(place, "place", |stage, (track, given): (Playing, Option<Table>)| {
        Ok(stage.tracks.place(track.0, given.map(source).transpose()?)?)
    })?;
    define(place, "place_layer", |stage, (name, given): (String, Option<Table>)| {
        let layer = LAYER_KEYS.iter().position(|key| key.eq_ignore_ascii_case(&name));
        let layer =
            layer.ok_or_else(|| anyhow!("there is no layer `{name}`; there are a, b, c and d"))?;
        // A layer's Doppler effect makes its notes late.
        let source = |table| source_like(Source { doppler: 0.0, ..Source::default() }, table);
        Ok(stage.tracks.place_layer(layer, given.map(source).transpose()?)?)
    })?;
    define(place, "set_listener", |stage, given: Option<Table>| {
        Ok(stage.tracks.set_listener(given.map(listener).transpose()?)?)
    })?;
    define(place, "set_binaural", |stage, is_binaural| {
        stage.tracks.set_binaural(is_binaural);
        Ok(())
    })
}
