//! Running the program, and reading what it writes.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Mutex;
use std::thread::sleep;
use std::time::{Duration, Instant};

use consort_hosts::{bundled, openmsx};
use consort_rack::formats::midi::Song;
use consort_rack::{Bounce, Score};
use tempfile::TempDir;

pub const RATE: u32 = 48_000;

/// A folder that stands for both the current one and the user's home.
pub struct Desk(TempDir);

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .env("HOME", self.0.path())
            .env_remove("XDG_DATA_HOME")
            .env_remove("XDG_CONFIG_HOME");
        command
    }

    pub fn consort(&self, args: &[&str]) -> Outcome {
        outcome(self.command(bundled("consort")).args(args))
    }

    /// The bytes of the file that `consort render` writes.
    pub fn render(&self, args: &[&str]) -> Vec<u8> {
        let outcome = self.consort(&[&["render", "-o", "out.wav"], args].concat());
        assert_eq!(outcome.status, 0, "{args:?}: {}", outcome.stderr);
        std::fs::read(self.path("out.wav")).unwrap()
    }
}

pub fn outcome(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome {
        status: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// A WAV file's format, and its samples by channel.
pub fn read_wav(bytes: &[u8]) -> (hound::WavSpec, Vec<Vec<f32>>) {
    let reader = hound::WavReader::new(bytes).unwrap();
    let spec = reader.spec();
    let samples: Vec<f32> = reader.into_samples().map(Result::unwrap).collect();
    let count = usize::from(spec.channels);
    (
        spec,
        (0..count)
            .map(|first| samples.iter().skip(first).step_by(count).copied().collect())
            .collect(),
    )
}

/// A real song with bends, pedals, controllers and tempo changes.
pub fn real_song() -> PathBuf {
    openmsx().join("tttheme2.mid")
}

pub fn read_song(path: &Path) -> Song {
    Song::parse(&std::fs::read(path).unwrap()).unwrap()
}

pub fn bounce(song: &Song, block_frames: usize, frames: Option<u64>) -> Bounce {
    Bounce { score: Score::new(song, RATE), sample_rate: RATE, block_frames, frames }
}

/// A folder or program that the environment names. Without it the test says that it skips.
pub fn optional(variable: &str) -> Option<PathBuf> {
    let path = std::env::var_os(variable).map(PathBuf::from);
    if path.is_none() {
        use std::io::Write;
        // Written directly, since the test runner hides what a passing test prints.
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        let _ = writeln!(std::io::stderr(), "skipped: {test} needs {variable}");
    }
    path
}

/// Ends its process with the test, however that ends.
pub struct Running(pub Child);

impl Running {
    pub fn signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.0.try_wait().unwrap().is_none() {
            self.signal("CONT");
            self.signal("TERM");
            self.0.wait().unwrap();
        }
    }
}

#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(30);
    loop {
        match attempt() {
            Some(found) => return found,
            None => assert!(Instant::now() < deadline, "it never happened"),
        }
        sleep(Duration::from_millis(10));
    }
}

/// Libraries find their servers and folders through the environment, which a test can't safely
/// change. So this runs the calling test again in a process of its own, whose command `prepare` sets
/// up, and returns false. In that process it returns true.
pub fn in_own_process<T>(prepare: impl FnOnce(&mut Command) -> T) -> bool {
    said_in_own_process(prepare).is_none()
}

/// The same, but returns all that the other process has printed, or in that process `None`.
pub fn said_in_own_process<T>(prepare: impl FnOnce(&mut Command) -> T) -> Option<String> {
    const INNER: &str = "CONSORT_INNER_TEST";
    if std::env::var_os(INNER).is_some() {
        return None;
    }
    // Each keeps two cores busy, and some must keep up with a server.
    static TURN: Mutex<()> = Mutex::new(());
    let (_turn, desk) = (consort_rack::core::lock(&TURN), Desk::new());
    let mut again = desk.command(std::env::current_exe().unwrap());
    again.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]).env(INNER, "1");
    let _servers = prepare(&mut again);
    let inner = again.output().unwrap();
    let said = [inner.stdout, inner.stderr]
        .map(|bytes| String::from_utf8_lossy(&bytes).replace("test result", "inner"))
        .concat();
    print!("{said}");
    assert!(inner.status.success() && said.contains("1 passed"), "{}", inner.status);
    Some(said)
}

/// How many network sockets and sound cards a process has open.
#[cfg(target_os = "linux")]
pub fn sockets_and_devices(process: u32) -> usize {
    let table = |name| std::fs::read_to_string(format!("/proc/{process}/net/{name}"));
    let tables: String = ["udp", "udp6", "tcp", "tcp6"].into_iter().flat_map(table).collect();
    let sockets: Vec<_> = tables
        .lines()
        .filter_map(|row| Some(format!("socket:[{}]", row.split_whitespace().nth(9)?)))
        .collect();
    let open = std::fs::read_dir(format!("/proc/{process}/fd")).unwrap();
    open.flat_map(|file| std::fs::read_link(file?.path()))
        .filter(|target| {
            target.starts_with("/dev/snd")
                || sockets.iter().any(|socket| target == Path::new(socket))
        })
        .count()
}
