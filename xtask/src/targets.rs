//! Rust's library for other platforms.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::setup::{self, succeeds};
use crate::workspace::{Workspace, output};

pub const WASM: &str = "wasm32-unknown-unknown";
/// The oldest Rust that scripts are promised to build with.
const CONDA_PACKAGES: [&str; 2] = ["rust=1.96.0", "rust-std-wasm32-unknown-unknown=1.96.0"];

/// Has rustup add a target that is missing.
pub fn provide(target: &str) -> Result<()> {
    let libraries =
        output(Command::new("rustc").args(["--print", "target-libdir", "--target", target]))?;
    ensure!(
        Path::new(libraries.trim()).exists() || succeeds(&["rustup", "target", "add", target]),
        "this needs Rust's library for {target}; `rustup target add {target}` installs it"
    );
    Ok(())
}

/// A `PATH` on which `cargo` can build for WebAssembly.
pub fn path_for_wasm(workspace: &Workspace) -> Result<OsString> {
    let (path, own) =
        (env::var_os("PATH").unwrap_or_default(), workspace.target.join("wasm-toolchain"));
    if !own.join("bin/cargo").exists() {
        let Err(lack) = provide(WASM) else { return Ok(path) };
        setup::from_conda(&own, &CONDA_PACKAGES).map_err(|_| lack)?;
    }
    Ok(env::join_paths([own.join("bin")].into_iter().chain(env::split_paths(&path)))?)
}

/// `cargo build` for WebAssembly, and the folder that holds each profile's.
pub fn build_wasm(workspace: &Workspace, has_simd: bool) -> Result<(Command, std::path::PathBuf)> {
    let (mut cargo, built) = (
        Command::new("cargo"),
        workspace.target.join(if has_simd { "wasm" } else { "wasm-scalar" }),
    );
    cargo.current_dir(&workspace.root).env("PATH", path_for_wasm(workspace)?);
    cargo.env("CARGO_TARGET_DIR", &built).env_remove("RUSTC");
    cargo.env("RUSTFLAGS", if has_simd { "-C target-feature=+simd128" } else { "" });
    // conda-forge's compiler is older than the workspace asks for.
    cargo.args(["build", "--locked", "--ignore-rust-version", "--target", WASM]);
    Ok((cargo, built.join(WASM)))
}
