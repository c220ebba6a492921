//! Loading a script, calling its hooks, and saying where it has gone wrong.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use consort_rack::core::Pace;
use consort_rack::{Patch, Rack};
use mlua::chunk::ChunkMode;
use mlua::{Function, IntoLuaMulti, Lua, LuaOptions, StdLib, Table};

use super::api::{self, Stage};
use super::{clips, orderly};
use crate::sound::read;

const MAX_MEMORY: usize = 1 << 30;
const MAX_SOURCE_BYTES: usize = 16 << 20;
const TRACEBACK: &str = "stack traceback:";

pub struct Script {
    lua: Lua,
    name: String,
}

impl Script {
    /// Connects a script to a rack that plays `patch`, runs its file, and calls `init`.
    pub fn start(path: &Path, patch: &Patch, rack: &mut Rack, pace: Pace) -> Result<Self> {
        let source = read(path)?;
        anyhow::ensure!(
            source.len() <= MAX_SOURCE_BYTES,
            "{} is larger than the limit of 16 MiB",
            path.display()
        );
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
        lua.set_app_data(Stage::new(patch, rack, folder));
        let script = Self { lua, name: name.into_owned() };
        script.attempt(|lua| {
            lua.set_memory_limit(MAX_MEMORY)?;
            let consort = lua.create_table()?;
            api::install(lua, &consort)?;
            clips::install(lua, &consort)?;
            orderly::install(lua, patch.seed(), pace == Pace::Offline)?;
            lua.globals().set("consort", consort)?;
            find_modules_beside(lua)?;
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
            mlua::Error::SyntaxError { message, .. } | mlua::Error::RuntimeError(message) => {
                message.clone()
            }
            mlua::Error::MemoryError(_) => {
                format!("it has passed the limit of {} GiB of memory", MAX_MEMORY >> 30)
            }
            other => format!("{other:#}"),
        };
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
fn find_modules_beside(lua: &Lua) -> mlua::Result<()> {
    let search = lua.create_function(|lua, module: String| {
        let name = format!("{}.lua", module.replace('.', "/"));
        let source = read(&api::stage(lua).folder.join(&name))?;
        chunk(lua, &source, &name)
    })?;
    lua.globals().get::<Table>("package")?.set("searchers", [search])
}
