//! The archive for people who have no compiler.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::licences;
use crate::workspace::{Workspace, copy_all, run};

const PRODUCTS: [&str; 2] = ["consort-plugin", "consort"];
const MACS: [&str; 2] = ["aarch64-apple-darwin", "x86_64-apple-darwin"];

/// Replaces the bundled products with ones for both of Apple's CPUs.
fn make_universal(workspace: &Workspace) -> Result<()> {
    let mut build =
        workspace.cargo(["build", "--release", "--locked", "-p", PRODUCTS[0], "-p", PRODUCTS[1]]);
    for target in MACS {
        crate::targets::provide(target)?;
        build.args(["--target", target]);
    }
    run(&mut build)?;
    workspace.bundle_plugins(true)?;
    let programs = MACS.map(|target| workspace.target.join(target).join("release/consort"));
    run(Command::new("lipo")
        .arg("-create")
        .args(programs)
        .arg("-output")
        .arg(workspace.bundled().join("consort")))
}

/// Packs what has been bundled, and returns the archive's path.
pub fn write(workspace: &Workspace) -> Result<PathBuf> {
    let is_mac = cfg!(target_os = "macos");
    if is_mac {
        make_universal(workspace)?;
    }
    let name = format!(
        "consort-{}-{OS}-{}",
        env!("CARGO_PKG_VERSION"),
        if is_mac { "universal" } else { ARCH }
    );
    let staging = workspace.fresh_folder("staging")?;
    let top = staging.join(&name);
    for product in ["Consort.clap", "Consort.vst3", &format!("consort{EXE_SUFFIX}")] {
        copy_all(&workspace.bundled().join(product), &top.join(product))?;
    }
    for part in ["README.md", "CHANGELOG.md", "LICENSE-MIT", "LICENSE-APACHE", "docs"] {
        copy_all(&workspace.root.join(part), &top.join(part))?;
    }

    fs::write(top.join("LICENCES.txt"), licences::of(workspace, &PRODUCTS, "host-tuple")?)?;

    // The `tar` of Windows and macOS writes zip files too.
    let extension = if cfg!(target_os = "linux") { "tar.gz" } else { "zip" };
    let archive = workspace.fresh_folder("package")?.join(format!("{name}.{extension}"));
    run(Command::new("tar").current_dir(staging).arg("-acf").arg(&archive).arg(name))?;
    Ok(archive)
}
