//! The checkout, and building the products in it.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

/// Runs a command to its end, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let status = command.status().with_context(|| format!("can't run {program}"))?;
    ensure!(status.success(), "{program} failed ({status})");
    Ok(())
}

/// The same, and returns what it has printed.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("can't run {program}"))?;
    ensure!(output.status.success(), "{program} failed ({})", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

/// Copies a file or a folder.
pub fn copy_all(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        return from.read_dir()?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy_all(&from.join(&name), &to.join(name))
        });
    }
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    // A program that is running can be removed, but not written to.
    _ = fs::remove_file(to);
    fs::copy(from, to).map(drop).with_context(|| format!("can't write {}", to.display()))
}

pub struct Workspace {
    pub root: PathBuf,
    pub target: PathBuf,
}

impl Workspace {
    pub fn find() -> Result<Self> {
        let root =
            Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("xtask has no workspace")?;
        // This program is target/debug/xtask, wherever cargo has been told to put that.
        let program = env::current_exe()?;
        let target = program.ancestors().nth(2).context("xtask lies in no target folder")?;
        Ok(Self { root: root.to_owned(), target: target.to_owned() })
    }

    pub fn bundled(&self) -> PathBuf {
        self.target.join("bundled")
    }

    /// An empty folder inside the target folder.
    pub fn fresh_folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.target.join(name);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    pub fn cargo<const N: usize>(&self, args: [&str; N]) -> Command {
        let mut command = self.command(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        // What `cargo run` has set for xtask itself would have build scripts run again.
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
                command.env_remove(name);
            }
        }
        command.current_dir(&self.root).env("CARGO_TARGET_DIR", &self.target).args(args);
        command
    }

    /// Cargo in the game example, which is a workspace of its own, with the versions of our lock file.
    pub fn cargo_in_example<const N: usize>(&self, args: [&str; N]) -> Result<Command> {
        let (folder, mut cargo) = (self.root.join("examples/game"), self.cargo(args));
        fs::copy(self.root.join("Cargo.lock"), folder.join("Cargo.lock"))?;
        cargo.current_dir(folder);
        Ok(cargo)
    }

    /// A helper program that [`bundle`](Self::bundle) builds. It runs in the user's own folder.
    pub fn tool(&self, name: &str) -> Command {
        self.command(self.program(name))
    }

    /// A command that can find the bundled products.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("CONSORT_BUNDLED", self.bundled());
        command
    }

    fn program(&self, name: &str) -> PathBuf {
        self.target.join("release").join(format!("{name}{EXE_SUFFIX}"))
    }

    pub fn bundle(&self) -> Result<()> {
        let packages = ["consort-plugin", "consort", "consort-hosts"];
        let mut build = self.cargo(["build", "--release", "--locked"]);
        run(build.args(packages.iter().flat_map(|package| ["-p", package])))?;

        self.bundle_plugins(false)?;

        let program = self.bundled().join(format!("consort{EXE_SUFFIX}"));
        copy_all(&self.program("consort"), &program)?;
        eprintln!("Created the program at '{}'", program.display());
        Ok(())
    }

    /// A universal bundle is made of the builds for both of Apple's CPUs.
    pub fn bundle_plugins(&self, is_universal: bool) -> Result<()> {
        // The bundler reads bundler.toml from the current folder.
        let users_folder = env::current_dir()?;
        env::set_current_dir(&self.root)?;
        nice_plug_xtask::bundle(
            &self.target,
            "consort-plugin",
            &["--release".into()],
            is_universal,
        )?;
        Ok(env::set_current_dir(users_folder)?)
    }
}
