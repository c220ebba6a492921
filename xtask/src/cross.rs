//! The same song and sounds on each platform that this machine can run, compared byte by byte.

use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use anyhow::{Result, ensure};

use crate::web::Page;
use crate::workspace::{Workspace, output, run};
use crate::{setup, targets};

/// It has bends, pedals, controllers and drums from its first bar.
const SONG: &str = "/usr/share/games/openttd/baseset/openmsx/tttheme2.mid";
const BANK: &str = "/usr/share/sounds/sf2/TimGM6mb.sf2";
const BINAURAL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/headphones.toml");
const SECONDS: usize = 4;
const BYTES: usize = SECONDS * 48_000 * size_of::<[f32; 2]>();
/// The quick form takes every so manyth preset.
const QUICK_STEP: usize = 4;
const ARM: &str = "aarch64-unknown-linux-gnu";
const ONLY_CHECKED: [&str; 2] = ["x86_64-pc-windows-gnu", "aarch64-apple-darwin"];

struct Comparison<'a> {
    workspace: &'a Workspace,
    /// Presets' names, and files.
    sounds: Vec<&'a str>,
    /// Each sound's, on the first platform.
    expected: Vec<Vec<u8>>,
    differences: usize,
}

pub fn compare(workspace: &Workspace, is_quick: bool) -> Result<()> {
    let listed = output(consort(workspace).arg("presets"))?;
    let presets = listed.lines().filter_map(|line| line.split('\t').next());
    let sounds =
        presets.step_by(if is_quick { QUICK_STEP } else { 1 }).chain([BANK, BINAURAL]).collect();
    let mut all = Comparison { workspace, sounds, expected: Vec::new(), differences: 0 };
    for level in ["scalar", "sse", "avx2", "avx512", "neon"] {
        all.native(level)?;
    }
    let page = Page::build(workspace)?;
    for level in ["simd128", "scalar"] {
        all.browser(&page, level)?;
    }
    if !is_quick {
        all.arm()?;
        ONLY_CHECKED.into_iter().try_for_each(|target| check(workspace, target))?;
    }
    ensure!(
        all.differences == 0,
        "{} renders differ; all are in {}",
        all.differences,
        workspace.target.join("cross").display()
    );
    Ok(())
}

/// With none of the user's presets.
fn consort(workspace: &Workspace) -> Command {
    let mut consort = Command::new(workspace.bundled().join("consort"));
    consort.env("HOME", &workspace.target).env_remove("XDG_DATA_HOME");
    consort
}

impl Comparison<'_> {
    fn native(&mut self, level: &str) -> Result<()> {
        let workspace = self.workspace;
        let tried = consort(workspace).args(["render", "--simd", level]).output()?;
        if String::from_utf8(tried.stderr)?.contains("this CPU has no SIMD level") {
            return Ok(());
        }
        self.render_each(&format!("{}-{level}", std::env::consts::ARCH), |sound, file| {
            let mut render = consort(workspace);
            render.args(["render", SONG, if sound == BANK { "--load" } else { "--preset" }, sound]);
            output(
                render
                    .args(["--simd", level, "--duration", &format!("{SECONDS}s"), "-o"])
                    .arg(file),
            )
            .map(drop)
        })
    }

    fn browser(&mut self, page: &Page, level: &str) -> Result<()> {
        let platform = format!("chromium-{level}");
        let (folder, mut play) =
            (self.workspace.fresh_folder(&format!("cross/{platform}"))?, page.program("play.js")?);
        output(play.args([level, SONG, &SECONDS.to_string()]).arg(&folder).args(&self.sounds))?;
        self.judge(&platform, |number| folder.join(format!("{number}.f32")))
    }

    fn arm(&mut self) -> Result<()> {
        setup::provide(setup::TO_EMULATE.iter())?;
        targets::provide(ARM)?;
        let mut build = self.workspace.cargo(["build", "--release", "--locked", "--target", ARM]);
        build.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
        run(build.args(["-p", "consort-web", "--example", "bounce"]))?;
        let program = self.workspace.target.join(ARM).join("release/examples/bounce");
        self.render_each("qemu-neon", |sound, file| {
            let mut qemu = Command::new("qemu-aarch64");
            qemu.args(["-L", "/usr/aarch64-linux-gnu"]).arg(&program);
            let state = output(qemu.args([SONG, sound, &SECONDS.to_string()]).arg(file))?;
            ensure!(state.contains(r#""simd":"neon""#), "it didn't use NEON: {state}");
            Ok(())
        })
    }

    /// On all cores.
    fn render_each(
        &mut self,
        platform: &str,
        render: impl Fn(&str, &Path) -> Result<()> + Sync,
    ) -> Result<()> {
        let (folder, next) =
            (self.workspace.fresh_folder(&format!("cross/{platform}"))?, AtomicUsize::new(0));
        let file = |number| folder.join(format!("{number}.wav"));
        let work = || loop {
            let number = next.fetch_add(1, Relaxed);
            let Some(sound) = self.sounds.get(number) else { return anyhow::Ok(()) };
            render(sound, &file(number))?;
        };
        thread::scope(|scope| {
            let cores = thread::available_parallelism().map_or(1, NonZero::get);
            let threads: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("it doesn't panic"))
        })?;
        self.judge(platform, file)
    }

    /// Each file ends in its samples.
    fn judge(&mut self, platform: &str, file: impl Fn(usize) -> PathBuf) -> Result<()> {
        let before = self.differences;
        for (number, sound) in self.sounds.iter().enumerate() {
            let mut bytes = fs::read(file(number))?;
            ensure!(bytes.len() >= BYTES, "{sound} is cut short on {platform}");
            let bytes = bytes.split_off(bytes.len() - BYTES);
            let Some(expected) = self.expected.get(number) else {
                ensure!(bytes.iter().any(|&byte| byte != 0), "{sound} is silent");
                self.expected.push(bytes);
                continue;
            };
            if let Some(at) =
                bytes.iter().zip(expected).position(|(found, expected)| found != expected)
            {
                println!(
                    "{platform}: {sound} ({number}) differs from frame {}",
                    at / size_of::<[f32; 2]>()
                );
                self.differences += 1;
            }
        }
        println!(
            "{platform}: {} sounds, of which {} differ",
            self.sounds.len(),
            self.differences - before
        );
        Ok(())
    }
}

/// Only Rust is checked, so the C of Lua and wasmtime, which needs that system's headers, is passed over.
fn check(workspace: &Workspace, target: &str) -> Result<()> {
    targets::provide(target)?;
    let mut check =
        workspace.cargo(["check", "--workspace", "--all-targets", "--locked", "--target", target]);
    run(check.envs(["CC", "CXX", "AR"].map(|tool| (format!("{tool}_{target}"), "true"))))?;
    println!("{target}: the workspace type-checks");
    Ok(())
}
