//! The `consort` program.

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use consort::{ReadingArgs, app, check, list, new, play, render};

/// An instrument host. With no command, it opens its window.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Plays a song and the MIDI inputs on an audio device.
    Play(play::Args),
    /// Renders a song to a WAV file.
    Render(render::Args),
    /// Prints a preset with the flags applied and their files embedded, to be saved as a new one.
    Patch(consort::PatchArgs),
    /// Lists the presets: name, category, description.
    Presets,
    /// Lists the parameters: key, default, range, what it does.
    Params {
        /// Prints the reference page instead.
        #[arg(long)]
        markdown: bool,
    },
    /// Lists the audio outputs and MIDI inputs: id, kind, description.
    Devices,
    /// Makes a project for a script of your own.
    New(new::Args),
    /// Says what a file holds, and what in it can't be played.
    Check {
        /// A MIDI file, a preset, a Scala file, or what `--load` takes.
        file: std::path::PathBuf,
        #[command(flatten)]
        reading: ReadingArgs,
    },
}

fn main() -> ExitCode {
    consort::run(|| match Cli::parse().command {
        None => app::run(),
        Some(Command::Play(args)) => play::run(&args),
        Some(Command::Render(args)) => render::run(&args, render::through_the_rack),
        Some(Command::Patch(args)) => list::patch(&args),
        Some(Command::New(args)) => new::run(&args),
        Some(Command::Presets) => list::presets(),
        Some(Command::Params { markdown: false }) => list::params(),
        Some(Command::Params { markdown: true }) => list::reference_page(),
        Some(Command::Devices) => list::devices(),
        Some(Command::Check { file, reading }) => check::run(&file, &reading),
    })
}
