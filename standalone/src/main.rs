//! The `consort` program.

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use consort::{ReadingArgs, app, check, install, link, list, new, play, relay, render, scene};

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
    /// Runs a Lua script that plays the rack, on an audio device or into a WAV file.
    Run(scene::Args),
    /// Joins a room over the network: sends a file, a microphone or the rack, and plays the others.
    Link(link::Args),
    /// Forwards the members of rooms to each other.
    Relay(relay::Args),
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
    /// Lists the audio outputs and inputs and the MIDI inputs: id, kind, description.
    Devices,
    /// Copies the plugins that lie beside this program, and the program, to your own folders.
    Install,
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
        Some(Command::Run(args)) => scene::run(&args),
        Some(Command::Link(args)) => link::run(&args),
        Some(Command::Relay(args)) => relay::run(&args),
        Some(Command::Patch(args)) => list::patch(&args),
        Some(Command::Install) => install::run(),
        Some(Command::New(args)) => new::run(&args),
        Some(Command::Presets) => list::presets(),
        Some(Command::Params { markdown: false }) => list::params(),
        Some(Command::Params { markdown: true }) => list::reference_page(),
        Some(Command::Devices) => list::devices(),
        Some(Command::Check { file, reading }) => check::run(&file, &reading),
    })
}
