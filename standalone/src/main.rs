//! The `consort` program.

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use consort::{check, list, play, render};

/// An instrument host. With no command, it plays what comes in on MIDI until it is stopped.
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
    /// Says what a song or a preset holds, and what in it can't be played.
    Check {
        /// A MIDI file or a preset.
        file: std::path::PathBuf,
    },
}

fn main() -> ExitCode {
    consort::run(|| match Cli::parse().command {
        None => play::run(&play::Args::parse_from(["play", "--keep-open"])),
        Some(Command::Play(args)) => play::run(&args),
        Some(Command::Render(args)) => render::run(&args, render::through_the_rack),
        Some(Command::Presets) => list::presets(),
        Some(Command::Params { markdown: false }) => list::params(),
        Some(Command::Params { markdown: true }) => list::reference_page(),
        Some(Command::Devices) => list::devices(),
        Some(Command::Check { file }) => check::run(&file),
    })
}
