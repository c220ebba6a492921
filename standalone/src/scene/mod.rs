//! `consort run`: a Lua script plays the rack, on a device or into a file.

mod api;
mod clips;
mod orderly;
mod script;

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use consort_rack::core::dsp::QUANTUM;
use consort_rack::core::{Pace, WorkerThread};
use consort_rack::{Patch, Rack, Score};

use self::script::Script;
use crate::PatchArgs;
use crate::live::Session;
use crate::outlet::{File, OutletArgs};

/// About how much each call of `advance` covers.
const TICK_S: f64 = 0.01;
/// Live, the script runs this far ahead of the device's next two blocks, so that a late call isn't heard.
const LEAD_S: f64 = 0.03;

/// Runs a Lua script that plays the rack.
#[derive(clap::Parser, Clone, Debug)]
pub struct Args {
    /// The script.
    #[arg(value_name = "SCENE.lua")]
    scene: PathBuf,
    #[command(flatten)]
    outlet: OutletArgs,
    /// The sound that it begins with.
    #[command(flatten)]
    patch: PatchArgs,
}

/// Runs the command.
pub fn run(args: &Args) -> Result<()> {
    let patch = args.patch.loaded()?;
    match args.outlet.file(&patch, args.patch.inputs().chain([&*args.scene]))? {
        Some(file) => write(args, &patch, &file),
        None => play(args, &patch),
    }
}

/// Whole quanta, so that all that a call asks for takes effect on its first frame.
fn tick_frames(sample_rate: u32) -> u64 {
    (TICK_S * f64::from(sample_rate) / QUANTUM as f64).round() as u64 * QUANTUM as u64
}

fn play(args: &Args, patch: &Patch) -> Result<()> {
    let output = args.outlet.devices.output()?;
    let (rate, mut rack) =
        (output.config.sample_rate, Rack::new(patch, output.options(), WorkerThread::default()));
    let (mut script, tick) =
        (Script::start(args, patch, &mut rack, output.options().pace)?, tick_frames(rate));
    let (lead, end) = (
        2 * u64::from(output.block_frames) + (LEAD_S * f64::from(rate)) as u64,
        args.outlet.frames(rate),
    );
    let mut catch_up = move || {
        let played = script.frames_played();
        while script.frame() < (played + lead).min(end.unwrap_or(u64::MAX)) {
            script.advance(tick)?;
        }
        anyhow::Ok(played)
    };
    catch_up()?;
    let (devices, name) = ((&args.outlet.devices, &output), args.scene.to_string_lossy());
    let mut live =
        Session::start(devices, (rack, Score::default()), args.outlet.input.as_deref(), &name)?;
    // Ctrl-C is left to end the process, so that it also ends a script that never returns.
    while catch_up()? < end.map_or(u64::MAX, |end| end + 3 * u64::from(output.block_frames)) {
        live.tend()?;
        thread::sleep(Duration::from_secs_f64(TICK_S / 2.0));
    }
    live.finish()
}

fn write(args: &Args, patch: &Patch, file: &File<'_>) -> Result<()> {
    let (mut rack, tick) = (file.rack(patch), tick_frames(file.format.sample_rate));
    let mut script = Script::start(args, patch, &mut rack, Pace::Offline)?;
    file.write(rack, tick as usize, |frame| {
        ensure!(!script.has_lost_a_stream(), "a clip that streams can't be read any more");
        if frame < file.frames { script.advance(tick) } else { Ok(()) }
    })
}
