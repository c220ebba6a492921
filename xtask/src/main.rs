//! `cargo xtask`: builds, tests, measures and installs Consort.

mod cross;
mod licences;
mod node;
mod package;
mod scripts;
mod setup;
mod targets;
mod web;
mod workspace;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::Result;
use clap::Parser;

use crate::setup::{Need, Python};
use crate::web::Page;
use crate::workspace::{Workspace, run};

/// Builds, tests, measures and installs Consort. Each task installs what it needs first.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Builds Consort.clap, Consort.vst3 and consort into target/bundled, and plays demo.wav
    /// through the CLAP.
    Bundle,
    /// Bundles, and runs the tests. Further arguments go to `cargo test`, and leave out the page's.
    Test(Rest),
    /// `consort render`, played through the bundled CLAP plugin.
    #[command(disable_help_flag = true)]
    Render(Rest),
    /// Bundles, and copies the plugins and the program into your own folders.
    Install,
    /// Bundles, and writes an archive for people with no compiler into target/package.
    Package,
    /// Builds the page that plays in a browser into target/page.
    Web,
    /// Renders every preset at each SIMD level, on ARM and in Chromium, and compares the bytes. Also
    /// type-checks for Windows and macOS.
    Cross {
        /// Takes a quarter of the presets, and only this CPU and Chromium.
        #[arg(long)]
        quick: bool,
    },
    /// Measures Consort against its peers. Further arguments choose workloads by name.
    Bench(Rest),
    /// Draws every view of the editor into target/screenshots, and the README's into docs.
    Screenshots,
    /// Fits the piano to the recorded notes in a folder's soft, medium and loud, and rewrites its curves.
    FitPiano { folder: PathBuf },
    /// Checks the formatting, lints, types and docs of all the source.
    Lint,
}

#[derive(clap::Args)]
struct Rest {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

fn main() -> ExitCode {
    perform(Task::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn perform(task: Task) -> Result<ExitCode> {
    let workspace = Workspace::find()?;
    let more_needs: &[Need] = match task {
        Task::Test(_) => setup::TO_TEST,
        Task::Bench(_) => setup::TO_BENCH,
        Task::Screenshots => setup::TO_DRAW,
        Task::Lint => setup::TO_LINT,
        Task::Cross { .. } => setup::TO_COMPARE,
        _ => &[],
    };
    setup::provide(setup::TO_BUILD.iter().chain(more_needs))?;
    if !matches!(task, Task::Lint | Task::Web | Task::Screenshots | Task::FitPiano { .. }) {
        workspace.bundle()?;
    }
    match task {
        Task::Bundle => {
            let demo = workspace.bundled().join("demo.wav");
            run(workspace.tool("clap-render").arg("-o").arg(&demo))?;
            eprintln!("Played the demo phrase through Consort.clap into '{}'", demo.display());
        }
        Task::Test(Rest { args }) => {
            let python = Python::with(&workspace, "tests/pedalboard/requirements.txt")?;
            run(&mut workspace.cargo_in_example(["build"])?)?;
            let mut test = workspace.cargo(["test", "--workspace", "--locked"]);
            test.env("CONSORT_GAME", workspace.target.join("debug/game"));
            test.envs(scripts::build(&workspace)?);
            run(test.env("CONSORT_PYTHON", python.interpreter()).args(&args))?;
            if args.is_empty() {
                run(&mut Page::build(&workspace)?.program("page.test.js")?)?;
            }
        }
        Task::Render(Rest { args }) => {
            let status = workspace.tool("clap-render").args(args).status()?;
            return Ok(ExitCode::from(status.code().unwrap_or(1) as u8));
        }
        Task::Install => run(Command::new(workspace.bundled().join("consort")).arg("install"))?,
        Task::Package => eprintln!("Wrote '{}'", package::write(&workspace)?.display()),
        Task::Web => eprintln!("Built the page in '{}'", Page::build(&workspace)?.folder.display()),
        Task::Cross { quick } => cross::compare(&workspace, quick)?,
        Task::Bench(Rest { args }) => {
            let python = Python::with(&workspace, "tests/bench/requirements.txt")?;
            let mut bench =
                workspace.cargo(["run", "--release", "--locked", "-p", "consort-bench", "--"]);
            bench.envs(scripts::build(&workspace)?);
            Page::build(&workspace)?.offer_to(&mut bench)?;
            run(bench.env("CONSORT_PYTHON", python.interpreter()).args(args))?;
        }
        Task::Screenshots => {
            let folder = workspace.target.join("screenshots");
            let mut draw =
                workspace.cargo(["run", "--locked", "-p", "consort-editor", "--all-features"]);
            draw.envs(scripts::build(&workspace)?);
            run(draw.args(["--example", "screenshots"]).arg(&folder))?;
            for (view, picture) in [
                ("synth", "editor"),
                ("sampler-audio", "sampler"),
                ("piano", "piano"),
                ("script", "script"),
                ("space", "space"),
                ("link", "link"),
            ] {
                let picture = workspace.root.join(format!("docs/{picture}.png"));
                std::fs::copy(folder.join(format!("{view}-usual.png")), picture)?;
            }
            eprintln!("Drew the views into '{}'", folder.display());
        }
        Task::FitPiano { folder } => {
            let curves = workspace.root.join("plugin/crates/instruments/src/piano/fitted.rs");
            let mut fit = workspace.cargo(["run", "--locked", "-p", "consort-piano-fit"]);
            run(fit.arg(std::path::absolute(folder)?).arg(curves))?;
        }
        Task::Lint => lint(&workspace)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn lint(workspace: &Workspace) -> Result<()> {
    run(&mut workspace.cargo(["fmt", "--all", "--check"]))?;
    run(workspace
        .cargo(["clippy", "--workspace", "--all-targets", "--all-features", "--locked"])
        .args(["--", "-D", "warnings"]))?;
    run(workspace
        .cargo(["doc", "--workspace", "--no-deps", "--lib", "--locked"])
        .env("RUSTDOCFLAGS", "-D warnings"))?;

    run(&mut workspace.cargo_in_example(["fmt", "--check"])?)?;
    run(&mut workspace.cargo_in_example(["clippy", "--all-targets", "--", "-D", "warnings"])?)?;

    scripts::lint(workspace)?;
    web::lint(workspace)?;
    let python = Python::with(workspace, "tests/requirements-lint.txt")?;
    let in_root = |program: &dyn AsRef<std::ffi::OsStr>, args: &[&str]| {
        run(Command::new(program).current_dir(&workspace.root).args(args))
    };
    let folder = "tests";
    in_root(&python.interpreter(), &["-m", "ruff", "format", "--check", "--no-cache", folder])?;
    in_root(&python.interpreter(), &["-m", "ruff", "check", "--no-cache", folder])?;
    in_root(
        &python.interpreter(),
        &["-m", "mypy", "--config-file", "tests/pyproject.toml", folder],
    )?;
    in_root(
        &"cppcheck",
        &["--quiet", "--error-exitcode=1", "--enable=warning,style,portability", folder],
    )?;
    in_root(&setup::actionlint(workspace)?, &[".github/workflows/build.yml"])?;
    in_root(&"shellcheck", &[".ci/run"])
}
