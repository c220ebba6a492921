//! The commands of the `consort` program. `cargo xtask render` shares them, to take the same flags.

pub mod app;
pub mod check;
mod files;
mod input;
pub mod install;
pub mod link;
pub mod list;
mod live;
pub mod new;
mod note;
mod outlet;
mod patch;
pub mod play;
pub mod relay;
pub mod render;
pub mod scene;
mod scripts;
mod sound;
mod variations;
mod wav;

use std::io::{self, Write};
use std::process::ExitCode;

pub use patch::{PatchArgs, ReadingArgs};
pub use sound::SoundArgs;

/// A mistake on the command line, as opposed to a failure of what it asked for.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

/// Runs a command, and gives its exit status: 0 done, 1 failed, 2 wrong usage.
pub fn run(command: impl FnOnce() -> anyhow::Result<()>) -> ExitCode {
    env_logger::Builder::from_env(env_logger::Env::new().filter_or(
        "CONSORT_LOG",
        "consort=warn,consort_script=info,consort_editor::reloader=info",
    ))
    .format(|out, record| match record.level() {
        log::Level::Warn => writeln!(out, "warning: {}", record.args()),
        log::Level::Info => writeln!(out, "{}", record.args()),
        level => writeln!(out, "{}: {}", level.as_str().to_lowercase(), record.args()),
    })
    .init();
    match command() {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever reads a list, such as `head`, has seen enough.
        Err(error)
            if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}
