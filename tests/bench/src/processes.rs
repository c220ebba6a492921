//! Timing whole processes.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::timing::ROUNDS;

#[derive(Clone, Copy)]
pub struct Process {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub mib: f64,
}

/// Runs each command in turn, five times over, and keeps its best figures.
pub fn race_processes<const N: usize>(commands: [Vec<&str>; N]) -> Result<[Process; N]> {
    let mut best = [Process { seconds: f64::MAX, cpu_seconds: f64::MAX, mib: f64::MAX }; N];
    for _ in 0..ROUNDS {
        for (command, best) in commands.iter().zip(&mut best) {
            let started = Instant::now();
            let output = Command::new("time").args(["-f", "%U %S %M"]).args(command).output()?;
            best.seconds = best.seconds.min(started.elapsed().as_secs_f64());
            let said = String::from_utf8(output.stderr)?;
            ensure!(output.status.success(), "{command:?}: {said}");
            let figures = said.lines().last().context("`time` says nothing")?.split(' ');
            let figures = figures.map(str::parse).collect::<Result<Vec<f64>, _>>()?;
            best.cpu_seconds = best.cpu_seconds.min(figures[0] + figures[1]);
            best.mib = best.mib.min(figures[2] / 1024.0);
        }
    }
    Ok(best)
}

pub fn text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("{} is not UTF-8", path.display()))
}
