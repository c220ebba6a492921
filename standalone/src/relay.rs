//! `consort relay`: where the members of rooms meet.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, Result};
use clap::value_parser;
use consort_link::RelayServer;

/// Forwards the members of rooms to each other. It can't hear them.
#[derive(clap::Parser, Clone, Debug)]
pub struct Args {
    /// Where it listens. Only this machine reaches the default; 0.0.0.0:7400 lets others in.
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:7400")]
    listen: String,
    /// The most members that it takes, in all its rooms.
    #[arg(long, value_name = "N", default_value_t = 1024, value_parser = value_parser!(u16).range(2..))]
    members: u16,
}

/// Runs the command, until it is stopped.
pub fn run(args: &Args) -> Result<()> {
    static STOP: AtomicBool = AtomicBool::new(false);
    let relay = RelayServer::bind(&args.listen, args.members.into())
        .with_context(|| format!("can't listen on {}", args.listen))?;
    ctrlc::set_handler(|| STOP.store(true, Relaxed))?;
    eprintln!("listening on {}; Ctrl-C stops", relay.address()?);
    relay.run(&STOP);
    Ok(())
}
