//! Installing what a task needs: Debian's packages, and Python's and conda-forge's in folders of our own.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::workspace::{Workspace, run};

/// A Debian package, and a command that succeeds if it, or anything as good, is there.
pub struct Need(&'static str, &'static [&'static str]);

/// A command that succeeds if a shared library can be loaded.
macro_rules! library {
    ($name:literal) => {
        &["sh", "-c", concat!("/sbin/ldconfig -p | grep -qF ", $name)]
    };
}

const VENV: Need = Need("python3-venv", &["python3", "-c", "import ensurepip"]);
const SONGS: Need =
    Need("openttd-openmsx", &["test", "-d", "/usr/share/games/openttd/baseset/openmsx"]);

const BANK: Need =
    Need("timgm6mb-soundfont", &["test", "-f", "/usr/share/sounds/sf2/TimGM6mb.sf2"]);

const OPENAL: Need = Need("libopenal1", library!("libopenal.so.1"));
const NPM: Need = Need("npm", &["npm", "--version"]);
const CHROMIUM: Need = Need("chromium", &["sh", "-c", "${CONSORT_CHROMIUM:-chromium} --version"]);
const FAUST: Need = Need("faust", &["faust", "--version"]);
const CXX: Need = Need("g++", &["g++", "--version"]);

/// vst3-host links to it.
const XCB: Need = Need("libxcb1-dev", &["pkg-config", "--exists", "xcb"]);

pub const TO_BUILD: &[Need] = &[
    Need("pkg-config", &["pkg-config", "--version"]),
    Need("libasound2-dev", &["pkg-config", "--exists", "alsa"]),
    Need("libjack-jackd2-dev", &["pkg-config", "--exists", "jack"]),
];
pub const TO_TEST: &[Need] = &[
    Need("jackd2", &["jackd", "--version"]),
    // They write and decode the audio files that ours are held against.
    Need("ffmpeg", &["ffmpeg", "-version"]),
    Need("sox", &["sox", "--version"]),
    BANK,
    SONGS,
    VENV,
    // Placement is held to it, and the built-in head to the measurements that it is made from.
    OPENAL,
    Need("libmysofa1", &["test", "-f", "/usr/share/libmysofa/MIT_KEMAR_normal_pinna.sofa"]),
    // Scripts in other languages, and the native builds that Faust's are held against.
    NPM,
    FAUST,
    CXX,
    CHROMIUM,
    // A screen, and what a window loads to draw on it and read its keyboard.
    Need("xvfb", &["Xvfb", "-help"]),
    Need("libgl1", library!("libGL.so.1")),
    Need("libegl1", library!("libEGL.so.1")),
    Need(
        "libgl1-mesa-dri",
        &["sh", "-c", "ls /usr/lib*/dri/swrast* /usr/lib/*/dri/swrast* | grep ."],
    ),
    Need("libx11-xcb1", library!("libX11-xcb.so.1")),
    Need("libxcursor1", library!("libXcursor.so.1")),
    Need("libxi6", library!("libXi.so.6")),
    Need("libxkbcommon-x11-0", library!("libxkbcommon-x11.so.0")),
    XCB,
    // pedalboard's wheel links to it.
    Need("libatomic1", library!("libatomic.so.1")),
];
pub const TO_BENCH: &[Need] = &[
    FAUST,
    CXX,
    NPM,
    CHROMIUM,
    OPENAL,
    XCB,
    Need("fluidsynth", &["fluidsynth", "--version"]),
    Need("fluid-soundfont-gm", &["test", "-f", "/usr/share/sounds/sf2/FluidR3_GM.sf2"]),
    Need("time", &["time", "--version"]),
    SONGS,
    VENV,
];
pub const TO_COMPARE: &[Need] = &[BANK, SONGS, NPM, CHROMIUM];
pub const TO_EMULATE: &[Need] = &[
    Need("qemu-user", &["qemu-aarch64", "--version"]),
    Need("gcc-aarch64-linux-gnu", &["aarch64-linux-gnu-gcc", "--version"]),
    Need("libc6-dev-arm64-cross", &["test", "-f", "/usr/aarch64-linux-gnu/lib/crt1.o"]),
];
pub const TO_DRAW: &[Need] = &[
    BANK,
    NPM,
    Need("libvulkan1", library!("libvulkan.so.1")),
    Need("mesa-vulkan-drivers", library!("libvulkan_lvp.so")),
];
pub const TO_LINT: &[Need] = &[
    Need("cppcheck", &["cppcheck", "--version"]),
    Need("shellcheck", &["shellcheck", "--version"]),
    NPM,
    VENV,
];

pub fn succeeds(command: &[&str]) -> bool {
    let mut probe = Command::new(command[0]);
    probe.args(&command[1..]).stdin(Stdio::null());
    probe.output().is_ok_and(|output| output.status.success())
}

/// Installs the packages that are missing, or fails with the one command that would.
pub fn provide<'a>(needs: impl Iterator<Item = &'a Need>) -> Result<()> {
    if !cfg!(target_os = "linux") {
        return Ok(());
    }
    let missing: Vec<_> = needs.filter(|need| !succeeds(need.1)).map(|need| need.0).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let missing = missing.join(" ");
    if !succeeds(&["apt-get", "--version"]) {
        bail!("install your distribution's equivalents of these Debian packages: {missing}");
    }
    let script = format!(
        "apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends {missing}"
    );
    let may_ask = || io::stdin().is_terminal() && succeeds(&["sudo", "--version"]);
    let shell: &[&str] = if succeeds(&["test", "-w", "/var/lib/dpkg"]) {
        &["sh", "-c"]
    } else if succeeds(&["sudo", "-n", "true"]) || may_ask() {
        &["sudo", "sh", "-c"]
    } else {
        &["false"]
    };
    eprintln!("This needs: {missing}");
    if run(Command::new(shell[0]).args(&shell[1..]).arg(&script).stdout(io::stderr())).is_err() {
        bail!("can't install them; run this, and then try again:\n\n    sudo sh -c '{script}'");
    }
    Ok(())
}

/// Installs conda-forge's packages in a folder, for what Debian lacks.
pub fn from_conda(folder: &Path, packages: &[&str]) -> Result<()> {
    let flags = ["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"];
    run(Command::new("micromamba").args(flags).arg(folder).args(packages))
}

/// The user's own, or else conda-forge's.
pub fn actionlint(workspace: &Workspace) -> Result<PathBuf> {
    let (own, program) = (workspace.target.join("actionlint"), Path::new("actionlint"));
    if succeeds(&["actionlint", "--version"]) {
        return Ok(program.to_owned());
    } else if !own.join("bin").join(program).exists() {
        from_conda(&own, &["actionlint"])
            .context("this needs actionlint, or micromamba to install it")?;
    }
    Ok(own.join("bin").join(program))
}

/// A Python environment inside the target folder.
pub struct Python(PathBuf);

impl Python {
    /// The environment, with the packages of a requirements file in it.
    pub fn with(workspace: &Workspace, requirements: &str) -> Result<Self> {
        let python = Self(workspace.target.join("python"));
        let wanted = fs::read(workspace.root.join(requirements))?;
        let receipt = python.0.join(requirements.replace('/', "-"));
        if fs::read(&receipt).ok().as_ref() != Some(&wanted) {
            let system = if cfg!(windows) { "python" } else { "python3" };
            run(Command::new(system).args(["-m", "venv"]).arg(&python.0))?;
            let mut pip = Command::new(python.interpreter());
            run(pip
                .args(["-m", "pip", "install", "--quiet", "-r"])
                .arg(workspace.root.join(requirements)))?;
            fs::write(receipt, wanted)?;
        }
        Ok(python)
    }

    pub fn interpreter(&self) -> PathBuf {
        self.0.join(Path::new(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" }))
    }
}
