//! Finding files that have moved, or whose names another system has spelt differently.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use consort_core::lock;
use unicode_normalization::UnicodeNormalization;

/// The file in the user's settings folder that lists [`Move`]s, one a line.
pub const MOVES_FILE: &str = "moved-folders.txt";

static MOVES: Mutex<Vec<Move>> = Mutex::new(Vec::new());

/// What lay under one path now lies under another. Its text is the two, parted by a tab.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Move {
    from: PathBuf,
    to: PathBuf,
}

impl Move {
    /// The move that explains why a file that was at `old` is at `new`.
    pub fn of(old: &Path, new: &Path) -> Self {
        let (mut from, mut to) = (with_slashes(old), new.to_owned());
        let name = |path: &Path| path.file_name().map(|name| folded(&name.to_string_lossy()));
        // The tops of the disks are left out, or everything would seem to have moved.
        while name(&from) == name(&to) && [&from, &to].iter().all(|path| path.iter().count() > 2) {
            from.pop();
            to.pop();
        }
        Self { from, to }
    }

    /// Lets patches use the network share that a file lies on.
    pub fn trusting(file: &Path) -> Option<Self> {
        let share: PathBuf = file.components().take(if cfg!(windows) { 2 } else { 3 }).collect();
        is_on_a_network(file).then(|| Self { from: share.clone(), to: share })
    }

    /// Has every search in this process allow for it.
    pub fn remember(&self) {
        let mut moves = lock(&MOVES);
        moves.retain(|known| known != self);
        moves.push(self.clone());
    }
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\t{}", self.from.display(), self.to.display())
    }
}

/// Notes that the user has chosen this file.
pub fn trust(file: &Path) {
    Move::trusting(file).iter().for_each(Move::remember);
}

/// Merely looking at such a path sends a Windows user's credentials to the server that it names.
fn is_on_a_network(path: &Path) -> bool {
    let text = path.to_string_lossy().replace('\\', "/");
    let is_a_disk = text.starts_with("//?/") && text.get(5..6) == Some(":");
    (text.starts_with("//") && !is_a_disk) || text.starts_with("/??/")
}

/// A path from Windows, as this system can take it apart.
pub fn with_slashes(path: &Path) -> PathBuf {
    if cfg!(windows) { path.to_owned() } else { path.to_string_lossy().replace('\\', "/").into() }
}

/// Names that Windows or macOS would take for the same come out equal.
pub fn folded(name: &str) -> String {
    name.to_lowercase().nfc().collect()
}

/// Why a file wasn't found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("it is missing")]
    Missing,
    #[error("several files differ from that name only in letter case")]
    Ambiguous,
    #[error("it lies on a network share, which is opened only once you have chosen a file there")]
    Network,
    #[error(
        "it is missing, and its path has a control character, as `\\t` gives in double quotes; write `/`"
    )]
    Escaped,
}

/// Looks for files, and keeps the folders that it has listed.
pub struct Finder {
    /// The latest first.
    moves: Vec<Move>,
    listings: HashMap<PathBuf, HashMap<String, Vec<OsString>>>,
}

impl Default for Finder {
    fn default() -> Self {
        let settings = directories::ProjectDirs::from("", "", "Consort");
        let saved = settings.and_then(|folders| {
            std::fs::read_to_string(folders.config_dir().join(MOVES_FILE)).ok()
        });
        let saved =
            saved.iter().flat_map(|text| text.lines()).filter_map(|line| line.split_once('\t'));
        let saved = saved.map(|(from, to)| Move { from: from.into(), to: to.into() });
        Self { moves: saved.chain(lock(&MOVES).clone()).rev().collect(), listings: HashMap::new() }
    }
}

impl Finder {
    /// The file or folder at `path`, in any letter case, or where a known move has taken it.
    pub fn find(&mut self, path: &Path) -> Result<PathBuf, Error> {
        let outcome = self.as_spelt(path);
        if outcome.is_ok() {
            return outcome;
        }
        let path = with_slashes(path);
        let moved = |Move { from, to }: &Move| {
            Some(to.iter().chain(path.strip_prefix(from).ok()?).collect())
        };
        let places: Vec<PathBuf> = self.moves.iter().filter_map(moved).collect();
        let mut places = [path].into_iter().chain(places);
        places.find_map(|place| self.as_spelt(&place).ok()).map_or(outcome, Ok)
    }

    /// As [`find`](Self::find), and failing that under the places where a project that has moved with
    /// its files may lie. Hosts don't say where that is. A file must have its `size` there, and a
    /// folder its parent's name.
    pub fn search(&mut self, path: &Path, size: Option<u64>) -> Result<PathBuf, Error> {
        let outcome = self.find(path);
        let Err(error) = outcome else { return outcome };
        let opened = std::env::args_os().skip(1).filter_map(|argument| {
            let project = std::path::absolute(argument).ok().filter(|path| path.exists())?;
            Some(if project.is_dir() { project } else { project.parent()?.to_owned() })
        });
        let home = directories::BaseDirs::new().map(|folders| folders.home_dir().to_owned());
        let roots: Vec<_> = opened.chain(std::env::current_dir()).chain(home).collect();
        let path = with_slashes(path);
        let parts: Vec<_> =
            path.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let tails = (0..parts.len().saturating_sub(usize::from(size.is_none())))
            .map(|first| &parts[first..]);
        let mut places = tails
            .flat_map(|tail| roots.iter().map(move |root| root.join(PathBuf::from_iter(tail))));
        let fits = |place: &PathBuf| {
            place.metadata().is_ok_and(|found| size.is_none_or(|size| size == found.len()))
        };
        places.find(fits).ok_or(error)
    }

    fn as_spelt(&mut self, path: &Path) -> Result<PathBuf, Error> {
        if is_on_a_network(path)
            && !self
                .moves
                .iter()
                .any(|known| is_on_a_network(&known.to) && path.starts_with(&known.to))
        {
            return Err(Error::Network);
        } else if crate::memory::bytes_at(path).is_some() || path.exists() {
            return Ok(path.to_owned());
        }
        let mut found = PathBuf::new();
        for part in path.components() {
            if found.join(part).exists() || !matches!(part, Component::Normal(_)) {
                found.push(part);
                continue;
            }
            let listing = self.listings.entry(found.clone()).or_insert_with(|| list(&found));
            match listing.get(&folded(&part.as_os_str().to_string_lossy())).map(Vec::as_slice) {
                Some([name]) => found.push(name),
                Some(_) => return Err(Error::Ambiguous),
                None if path.to_string_lossy().contains(char::is_control) => {
                    return Err(Error::Escaped);
                }
                None => return Err(Error::Missing),
            }
        }
        if found.exists() { Ok(found) } else { Err(Error::Missing) }
    }
}

fn list(folder: &Path) -> HashMap<String, Vec<OsString>> {
    let mut names = HashMap::<_, Vec<_>>::new();
    for name in
        folder.join(".").read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name())
    {
        names.entry(folded(&name.to_string_lossy())).or_default().push(name);
    }
    names
}
