//! Building and linting the example scripts, and installing the compilers for that.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, bail};

use crate::setup::succeeds;
use crate::workspace::{Workspace, run};

const TARGET: &str = "wasm32-unknown-unknown";
/// The oldest Rust that scripts are promised to build with.
const CONDA_PACKAGES: [&str; 2] = ["rust=1.96.0", "rust-std-wasm32-unknown-unknown=1.96.0"];
const ASSEMBLYSCRIPT: &str = "plugin/assemblyscript";

/// A warning that only applies to a module's own entry file.
const EXPORTED_CLASS: &str = "235";

/// A `PATH` on which `cargo` can build for WebAssembly.
fn path_for_wasm(workspace: &Workspace) -> Result<OsString> {
    let (path, own) =
        (env::var_os("PATH").unwrap_or_default(), workspace.target.join("wasm-toolchain"));
    let libraries = Command::new("rustc")
        .args(["--print", "target-libdir", "--target", TARGET])
        .output()?
        .stdout;
    if !own.join("bin/cargo").exists() {
        if Path::new(String::from_utf8(libraries)?.trim()).exists()
            || succeeds(&["rustup", "target", "add", TARGET])
        {
            return Ok(path);
        } else if !succeeds(&["micromamba", "--version"]) {
            bail!(
                "scripts need Rust's library for {TARGET}; `rustup target add {TARGET}` installs it"
            );
        }
        let mut install = Command::new("micromamba");
        run(install
            .args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"])
            .arg(&own)
            .args(CONDA_PACKAGES))?;
    }
    Ok(env::join_paths([own.join("bin")].into_iter().chain(env::split_paths(&path)))?)
}

/// One of the programs that the kit's package.json names.
fn node_tool(workspace: &Workspace, name: &str) -> Result<Command> {
    let (folder, suffix) =
        (workspace.root.join(ASSEMBLYSCRIPT), if cfg!(windows) { ".cmd" } else { "" });
    let (wanted, receipt) =
        (fs::read(folder.join("package.json"))?, folder.join("node_modules/.installed"));
    if fs::read(&receipt).ok().as_ref() != Some(&wanted) {
        let mut npm = Command::new(format!("npm{suffix}"));
        run(npm.current_dir(&folder).args([
            "install",
            "--no-package-lock",
            "--no-audit",
            "--no-fund",
            "--loglevel=error",
        ]))?;
        fs::write(receipt, wanted)?;
    }
    let mut tool = Command::new(folder.join(format!("node_modules/.bin/{name}{suffix}")));
    tool.current_dir(folder);
    Ok(tool)
}

fn examples(workspace: &Workspace, kit: &str) -> Result<Vec<PathBuf>> {
    fs::read_dir(workspace.root.join(kit).join("examples"))?
        .map(|entry| Ok(entry?.path()))
        .collect()
}

/// Builds each example into target/scripts, with SIMD and without. Returns the variables by which tests
/// find those, and the compiler.
pub fn build(workspace: &Workspace) -> Result<[(&'static str, OsString); 2]> {
    let (path, out) = (path_for_wasm(workspace)?, workspace.target.join("scripts"));
    fs::create_dir_all(&out)?;
    for (suffix, has_simd) in [("", true), ("-scalar", false)] {
        let module = |source: &Path| {
            out.join(format!("{}{suffix}.wasm", source.file_stem().unwrap_or_default().display()))
        };
        let (mut cargo, built) =
            (Command::new("cargo"), workspace.target.join(format!("wasm{suffix}")));
        cargo
            .current_dir(&workspace.root)
            .env("PATH", &path)
            .env("CARGO_TARGET_DIR", &built)
            .env_remove("RUSTC");
        cargo.env("RUSTFLAGS", if has_simd { "-C target-feature=+simd128" } else { "" });
        run(cargo.args([
            "build",
            "--locked",
            "-p",
            "consort-kit",
            "--examples",
            "--profile",
            "script",
            "--target",
            TARGET,
        ]))?;
        for source in examples(workspace, "plugin/crates/kit")? {
            let name = source.with_extension("wasm");
            fs::copy(
                built
                    .join(TARGET)
                    .join("script/examples")
                    .join(name.file_name().unwrap_or_default()),
                module(&source),
            )?;
        }
        for source in examples(workspace, ASSEMBLYSCRIPT)? {
            let flags: &[&str] = if has_simd { &[] } else { &["--disable", "simd"] };
            run(node_tool(workspace, "asc")?
                .arg(&source)
                .args(flags)
                .arg("-o")
                .arg(module(&source)))?;
        }
    }
    Ok([("CONSORT_SCRIPTS", out.into()), ("CONSORT_WASM_PATH", path)])
}

/// AssemblyScript's compiler is its type checker.
pub fn lint(workspace: &Workspace) -> Result<()> {
    run(node_tool(workspace, "eslint")?.args(["--max-warnings", "0", "."]))?;
    run(node_tool(workspace, "asc")?.args([
        "kit/index.ts",
        "--noEmit",
        "--disableWarning",
        EXPORTED_CLASS,
    ]))?;
    examples(workspace, ASSEMBLYSCRIPT)?
        .iter()
        .try_for_each(|source| run(node_tool(workspace, "asc")?.arg(source).arg("--noEmit")))
}
