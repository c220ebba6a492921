//! Loading a script, calling its hooks, and saying where it has gone wrong.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use consort_rack::core::Pace;
use consort_rack::formats::find::trust;
use consort_rack::{Patch, Rack};
use mlua::chunk::ChunkMode;
use mlua::{Function, IntoLuaMulti, Lua, LuaOptions, StdLib, Table};

use super::api::{self, Stage};
use super::{Args, clips, orderly};
use crate::sound::read;

const MAX_MEMORY: usize = 1 << 30;
const MAX_SOURCE_BYTES: usize = 16 << 20;
const TRACEBACK: &str = "stack traceback:";

/// How mlua speaks of our types, and how a script's writer would.
const RUSTS_NAMES: [(&str, &str); 4] = [
    ("userdata of type 'Made<Clip>'", "a clip"),
    ("userdata of type 'Made<Track>'", "a track"),
    ("[f32; 3]", "three numbers, such as { 4, 0, -2 }"),
    ("[f64; 2]", "two numbers, such as { 0.1, 0.5 }"),
];

pub struct Script {
    lua: Lua,
    name: String,
}

impl Script {
    /// Connects a script to a rack that plays `patch`, runs its file, and calls `init`.
    pub fn start(args: &Args, patch: &Patch, rack: &mut Rack, pace: Pace) -> Result<Self> {
        let path = &args.scene;
        let source = read_source(path)?;
        trust(path);
        anyhow::ensure!(!source.is_empty(), "{} is empty", path.display());
        // With no clock and no files of its own, a script does the same on each run.
        let libraries = StdLib::COROUTINE
            | StdLib::MATH
            | StdLib::PACKAGE
            | StdLib::STRING
            | StdLib::TABLE
            | StdLib::UTF8;
        let lua = Lua::new_with(libraries, LuaOptions::default()).context("can't start Lua")?;
        let (folder, name) = (
            path.parent().unwrap_or(Path::new("")),
            path.file_name().unwrap_or_default().to_string_lossy(),
        );
        lua.set_app_data(Stage::new(patch, rack, folder, args));
        let script = Self { lua, name: name.into_owned() };
        script.attempt(|lua| {
            lua.set_memory_limit(MAX_MEMORY)?;
            let consort = lua.create_table()?;
            api::install(lua, &consort)?;
            clips::install(lua, &consort)?;
            orderly::install(lua, patch.seed(), pace == Pace::Offline)?;
            lua.globals().set("consort", consort)?;
            ["dofile", "loadfile"]
                .into_iter()
                .try_for_each(|name| lua.globals().raw_remove(name))?;
            find_modules_beside(lua, folder.to_owned())?;
            chunk(lua, &source, &script.name)?.call::<()>(())
        })?;
        script.call("init", ())?;
        Ok(script)
    }

    /// The first frame that the next call of `advance` covers.
    pub fn frame(&self) -> u64 {
        api::stage(&self.lua).frame
    }

    /// How far the rack has come.
    pub fn frames_played(&self) -> u64 {
        api::stage(&self.lua).remote.frame()
    }

    /// Offline, a stream runs dry only if its file can't be read.
    pub fn has_lost_a_stream(&self) -> bool {
        api::stage(&self.lua).tracks.starved() > 0
    }

    /// Has it see to so many more frames.
    pub fn advance(&mut self, frames: u64) -> Result<()> {
        let seconds = frames as f64 / f64::from(api::stage(&self.lua).sample_rate());
        self.call("advance", seconds)?;
        api::stage(&self.lua).frame += frames;
        Ok(())
    }

    fn call(&self, hook: &str, arguments: impl IntoLuaMulti) -> Result<()> {
        let found = self.lua.globals().raw_get::<Option<Function>>(hook);
        let found = found.map_err(|_| anyhow!("{}: `{hook}` must be a function", self.name))?;
        self.attempt(|_| found.map_or(Ok(()), |hook| hook.call(arguments)))?;
        api::stage(&self.lua).deliver();
        Ok(())
    }

    fn attempt(&self, work: impl FnOnce(&Lua) -> mlua::Result<()>) -> Result<()> {
        work(&self.lua).map_err(|error| anyhow!(self.explain(&error)))
    }

    /// As `file:line: cause`. Lua puts the first two before its own messages, but not before ours.
    fn explain(&self, mut error: &mlua::Error) -> String {
        let mut traceback = "";
        while let mlua::Error::CallbackError { cause, traceback: own } = error {
            (error, traceback) = (cause, own);
        }
        let text = match error {
            // Lua shows a byte that is no ASCII by its number.
            mlua::Error::SyntaxError { message, .. } if message.contains("near '<\\") => {
                format!(
                    "{message}, which may be a curly quote, a no-break space or an accent in a name"
                )
            }
            mlua::Error::SyntaxError { message, .. } | mlua::Error::RuntimeError(message) => {
                message.clone()
            }
            mlua::Error::MemoryError(_) => {
                format!("it has passed the limit of {} GiB of memory", MAX_MEMORY >> 30)
            }
            other => format!("{other:#}"),
        };
        let text = RUSTS_NAMES.iter().fold(text, |text, (theirs, ours)| text.replace(theirs, ours));
        let (cause, traceback) = text.split_once(TRACEBACK).unwrap_or((&text, traceback));
        match place(cause) {
            Some(_) => cause.trim_end().to_owned(),
            None => format!(
                "{}: {}",
                traceback.lines().find_map(place).unwrap_or(&self.name),
                cause.trim_end()
            ),
        }
    }
}

fn read_source(path: &Path) -> Result<Vec<u8>> {
    let source = read(path)?;
    anyhow::ensure!(
        source.len() <= MAX_SOURCE_BYTES,
        "{} is larger than the limit of 16 MiB",
        path.display()
    );
    Ok(source)
}

/// The `file:line` that a line of Lua's begins with.
fn place(line: &str) -> Option<&str> {
    let place = line.trim_start().split_once(": ")?.0;
    place.rsplit_once(':')?.1.parse::<u32>().is_ok().then_some(place)
}

/// As Lua's own reader does, it passes over a byte-order mark and a first line for the shell.
fn chunk(lua: &Lua, source: &[u8], name: &str) -> mlua::Result<Function> {
    if source.starts_with(b"\xFF\xFE") || source.starts_with(b"\xFE\xFF") {
        return Err(mlua::Error::runtime(format!("{name}:1: it is in UTF-16; save it as UTF-8")));
    }
    let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
    let source = [if source.starts_with(b"#") { &b"--"[..] } else { &[] }, source].concat();
    lua.load(source).set_name(format!("@{name}")).set_mode(ChunkMode::Text).into_function()
}

/// Has `require` look in the script's folder, and nowhere else. Lua's own search would take a `?` or a `;`
/// in that folder's name for its own signs.
fn find_modules_beside(lua: &Lua, folder: PathBuf) -> mlua::Result<()> {
    let search = lua.create_function(move |lua, module: String| {
        let name = format!("{}.lua", module.replace('.', "/"));
        let source = api::locate(&folder, name.as_ref()).and_then(|path| read_source(&path));
        let source = source.map_err(|why| mlua::Error::runtime(format!("{why:#}")))?;
        chunk(lua, &source, &name)
    })?;
    lua.globals().get::<Table>("package")?.set("searchers", [search])
}
