//! `consort render`, played through the bundled CLAP plugin. `cargo xtask render` runs it.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use consort::render::{self, Args};
use consort_hosts::{ClapHost, state_of};
use consort_rack::space::Layout;
use consort_rack::{Patch, Performer};

fn main() -> ExitCode {
    let args = Args::parse_from(
        ["cargo xtask render".into()].into_iter().chain(std::env::args_os().skip(1)),
    );
    // SAFETY: no other thread has been started.
    unsafe { std::env::set_var("CONSORT_SIMD", args.sound.simd.to_string()) };
    consort::run(|| render::run(&args, through_the_plugin))
}

fn through_the_plugin(patch: &Patch, args: &Args) -> Result<Box<dyn Performer>> {
    ensure!(
        args.layout() == Layout::Stereo,
        "the plugin is stereo; `consort render` plays more speakers"
    );
    let mut host = ClapHost::bundled()?;
    host.load(&state_of(&patch.to_string()))?;
    host.set_offline()?;
    host.start(args.rate, args.block as usize)?;
    Ok(Box::new(host))
}
