//! Drives Consort's built products from outside, as hosts and users do.

mod clap_host;
mod clap_window;

use std::path::{Path, PathBuf};

pub use clap_host::{ClapHost, ClapProcessor, state_of};
pub use clap_window::ClapWindow;

/// The root of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this package lies in the workspace")
}

/// One of the files that `cargo xtask bundle` makes.
pub fn bundled(name: &str) -> PathBuf {
    let folder = std::env::var_os("CONSORT_BUNDLED");
    let path = folder.map_or_else(|| root().join("target/bundled"), PathBuf::from).join(name);
    assert!(path.exists(), "{} is missing; `cargo xtask bundle` makes it", path.display());
    path
}

/// The folder of real songs in Debian's `openttd-openmsx`.
pub fn openmsx() -> &'static Path {
    Path::new("/usr/share/games/openttd/baseset/openmsx")
}
