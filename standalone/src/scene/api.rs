//! What a script can ask of the rack, but for its tracks.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use consort_rack::buffers::{Frame, Microphone, PlaybackBuffer};
use consort_rack::core::WorkerThread;
use consort_rack::core::notes::{Event, Message};
use consort_rack::core::params::{Range, Unit};
use consort_rack::formats::find::Finder;
use consort_rack::tracks::Tracks;
use consort_rack::{Loader, Patch, Rack, Remote};
use mlua::{AppDataRefMut, FromLuaMulti, IntoLua, IntoLuaMulti, Lua, Table, Value};

use super::Args;
use crate::render::check_output;
use crate::{PatchArgs, ReadingArgs, files, patch};

const MAX_MESSAGES: usize = 1024;

/// The script's ends of the rack.
pub struct Stage {
    /// The first frame of the stretch that the script is seeing to.
    pub frame: u64,
    /// Where its relative paths set out from.
    pub folder: PathBuf,
    pub remote: Remote,
    pub tracks: Tracks,
    /// How many clips and tracks it has made.
    pub made: u64,
    patch: Patch,
    /// Whether that has changed since the rack was told, and if so whether it is another sound.
    change: Option<bool>,
    loader: Loader,
    microphone: Microphone,
    playback: PlaybackBuffer,
    dropped_notes: u64,
    /// How many this call of a hook has sent.
    messages: usize,
    pub flags: PatchArgs,
    /// Whether the patch is one that nobody has asked for.
    is_default: bool,
    output: Option<PathBuf>,
}

impl Stage {
    pub fn new(patch: &Patch, rack: &mut Rack, folder: &Path, args: &Args) -> Self {
        let remote = rack.remote();
        remote.set_watching(false);
        Self {
            frame: 0,
            folder: folder.to_owned(),
            remote,
            tracks: rack.tracks(Tracks::DEFAULT, WorkerThread::default()),
            made: 0,
            patch: patch.clone(),
            change: None,
            loader: rack.loader(),
            microphone: rack.microphone(),
            playback: rack.playback_buffer(),
            dropped_notes: 0,
            messages: 0,
            flags: args.patch.clone(),
            is_default: args.patch.is_default(),
            output: args.outlet.output.clone(),
        }
    }

    pub fn sample_rate(&self) -> u32 {
        self.remote.sample_rate() as u32
    }

    /// Hands the rack all the changes of one call in one step.
    pub fn deliver(&mut self) {
        self.messages = 0;
        match self.change.take() {
            Some(true) => self.loader.load(&self.patch),
            Some(false) => self.loader.edit(&self.patch),
            None => {}
        }
    }

    fn note_change(&mut self, is_new: bool, has_files: bool) -> Result<()> {
        (self.change, self.is_default) = (self.change.max(Some(is_new)), false);
        if has_files {
            files::load(&self.patch, self.flags.allow_missing)?;
            self.spare(&self.patch, None)?;
        }
        Ok(())
    }

    /// As on the command line, another instrument doesn't take over the default preset's level and reverb.
    fn leave_the_default(&mut self) {
        if self.is_default {
            (self.patch, self.change) =
                (self.flags.overrule(patch::empty(String::new())), Some(true));
        }
    }

    /// Fails if the run's output would replace this file, or one of the patch's.
    pub fn spare(&self, patch: &Patch, file: Option<&Path>) -> Result<()> {
        Ok(self
            .output
            .iter()
            .try_for_each(|output| check_output(output, patch, file.into_iter()))?)
    }

    /// A file that the script reads.
    pub fn input(&self, path: &Path) -> Result<PathBuf> {
        let found = locate(&self.folder, path)?;
        self.spare(&self.patch, Some(&found))?;
        Ok(found)
    }

    fn send(&mut self, [status, first, second]: [u8; 3], (frame, channel): Stamp) -> Result<()> {
        let channel = whole("a channel", channel.unwrap_or(1.0), [1, 16])? - 1;
        let message = Message::from_midi(&[status | channel, first, second])
            .expect("it is a channel message");
        self.remote.send(Event { frame: self.stamp(frame)?, message });
        self.messages += 1;
        let dropped = self.remote.meters().dropped_notes;
        ensure!(
            std::mem::replace(&mut self.dropped_notes, dropped) == dropped
                && self.messages <= MAX_MESSAGES,
            "over 1,024 messages have been sent at once; send them as their time nears"
        );
        Ok(())
    }

    /// A frame that a script has worked out, or else the present one.
    pub fn stamp(&self, frame: Option<f64>) -> Result<u64> {
        ensure!(frame.is_none_or(|frame| frame >= 0.0), "a frame is a number from 0");
        Ok(frame.map_or(self.frame, |frame| frame.round() as u64))
    }
}

/// Finds a file as presets do: with either kind of slash, and in any letter case.
pub fn locate(folder: &Path, path: &Path) -> Result<PathBuf> {
    ensure!(
        path.to_str().is_some(),
        "the path {} isn't UTF-8; save the script as that",
        path.display()
    );
    let path = folder.join(path);
    Finder::default().find(&path).with_context(|| format!("can't read {}", path.display()))
}

/// To Lua, `0,5` is two numbers.
fn refuse_decimal_comma(surplus: Option<Value>) -> Result<()> {
    ensure!(
        !surplus.is_some_and(|value| value.is_integer()),
        "there is a number too many; write 0.5, not 0,5"
    );
    Ok(())
}

/// A message's frame and channel.
type Stamp = (Option<f64>, Option<f64>);

pub fn stage(lua: &Lua) -> AppDataRefMut<'_, Stage> {
    lua.app_data_mut().expect("a script has its stage")
}

/// Adds a function that works on the stage.
pub fn define<A: FromLuaMulti, R: IntoLuaMulti>(
    (lua, table): (&Lua, &Table),
    name: &str,
    work: impl Fn(&mut Stage, A) -> Result<R> + 'static,
) -> mlua::Result<()> {
    let call = move |lua: &Lua, arguments| {
        // A table's metamethod can call back while one of these reads it.
        let mut stage = lua.try_app_data_mut::<Stage>().map_err(|_| {
            anyhow!("one of Consort's functions can't be called from within another")
        })?;
        work(stage.as_mut().expect("a script has its stage"), arguments)
            .map_err(|why| mlua::Error::runtime(format!("{why:#}")))
    };
    table.set(name, lua.create_function(call)?)
}

pub fn whole(what: &str, number: f64, [least, most]: [u8; 2]) -> Result<u8> {
    ensure!(
        (least.into()..=most.into()).contains(&number) && number.fract() == 0.0,
        "{what} is a whole number from {least} to {most}, and not {number}"
    );
    Ok(number as u8)
}

/// A fraction is rounded, unless it looks like a share of the whole.
pub fn velocity(number: f64) -> Result<u8> {
    whole("a velocity", if number < 1.0 { number } else { number.round() }, [1, 127])
}

/// A key's number, or its name.
pub fn key(text: &str) -> Result<u8> {
    whole(
        "a key",
        Unit::Key.parse(text).ok_or_else(|| anyhow!("`{text}` is no key; 60 and \"C4\" are"))?,
        [0, 127],
    )
}

/// A left side, and a right one if that differs.
pub fn sides((left, right): (Vec<f32>, Option<Vec<f32>>)) -> Result<[Vec<f32>; 2]> {
    let right = right.unwrap_or_else(|| left.clone());
    ensure!(
        left.len() == right.len(),
        "the left has {} samples, and the right {}",
        left.len(),
        right.len()
    );
    Ok([left, right])
}

/// A parameter's value, in the form that `set` takes.
enum Setting {
    Number(f64),
    Switch(bool),
    Name(String),
}

impl IntoLua for Setting {
    fn into_lua(self, lua: &Lua) -> mlua::Result<Value> {
        match self {
            Self::Number(number) => number.into_lua(lua),
            Self::Switch(is_on) => is_on.into_lua(lua),
            Self::Name(name) => name.into_lua(lua),
        }
    }
}

pub fn install(lua: &Lua, consort: &Table) -> mlua::Result<()> {
    let place = (lua, consort);
    consort.set("sample_rate", stage(lua).sample_rate())?;
    define(place, "frame", |stage, ()| Ok(stage.frame))?;

    define(place, "read_microphone", |stage, most: Option<usize>| {
        let frames = stage.microphone.read().take(most.unwrap_or(usize::MAX));
        Ok(frames.map(|[left, right]: Frame| (left, right)).unzip::<_, _, Vec<_>, Vec<_>>())
    })?;
    define(place, "write_playback", |stage, given| {
        let [left, right] = sides(given)?;
        Ok(stage.playback.write(left.into_iter().zip(right).map(Frame::from)))
    })?;
    define(place, "clear_playback", |stage, ()| {
        stage.playback.clear();
        Ok(())
    })?;
    define(place, "playback_position", |stage, ()| {
        Ok((stage.playback.position(), stage.playback.waiting()))
    })?;
    define(place, "set_volume", |stage, (gain, surplus)| {
        refuse_decimal_comma(surplus)?;
        Ok(stage.remote.set_volume(gain)?)
    })?;

    define(
        place,
        "note_on",
        |stage, (name, strength, frame, channel): (String, Option<f64>, _, _)| {
            stage.send([0x90, key(&name)?, velocity(strength.unwrap_or(100.0))?], (frame, channel))
        },
    )?;
    define(place, "note_off", |stage, (name, frame, channel): (String, _, _)| {
        stage.send([0x80, key(&name)?, 64], (frame, channel))
    })?;
    define(place, "control", |stage, (number, value, frame, channel): (f64, f64, _, _)| {
        stage.send(
            [
                0xB0,
                whole("a controller", number, [0, 127])?,
                whole("a controller's value", value.round(), [0, 127])?,
            ],
            (frame, channel),
        )
    })?;

    define(place, "set", |stage, (key, value, surplus): (String, Value, Option<Value>)| {
        refuse_decimal_comma(surplus.filter(|_| value.is_integer()))?;
        let (value, is_attached) =
            (value.to_string()?, stage.patch.catalog().attachment_index(&key).is_some());
        if is_attached {
            stage.spare(&stage.patch, Some(&stage.folder.join(&value)))?;
        }
        if key == patch::FIRST_PROCESSOR {
            // A call that fails changes nothing.
            stage.patch.clone().set(&key, &value)?;
            stage.leave_the_default();
        }
        patch::set(&mut stage.patch, (&key, &value), &stage.folder)?;
        stage.note_change(false, is_attached)
    })?;
    define(place, "get", |stage, key: String| {
        if let Some(index) = stage.patch.catalog().attachment_index(&key) {
            return Ok(Setting::Name(stage.patch.attachment_text(index).to_owned()));
        }
        let index =
            stage.patch.index_of(&key).ok_or_else(|| anyhow!("there is no parameter `{key}`"))?;
        let (param, value) = (&stage.patch.params()[index], stage.patch.shown(index));
        Ok(match param.range {
            Range::Choice(_) => Setting::Name(param.format(value)),
            Range::Switch => Setting::Switch(value != 0.0),
            // By way of its digits, so that 0.1 is 0.1.
            _ => Setting::Number(value.to_string().parse()?),
        })
    })?;
    define(place, "preset", |stage, name: PathBuf| {
        stage.patch = stage.flags.overrule(patch::preset(&name, &stage.folder)?);
        stage.note_change(true, true)
    })?;
    define(place, "load", |stage, path: PathBuf| {
        let path = stage.input(&path)?;
        stage.leave_the_default();
        ReadingArgs::default().load(&mut stage.patch, &path)?;
        stage.note_change(true, true)
    })
}
