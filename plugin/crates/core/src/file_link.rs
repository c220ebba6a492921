//! How a patch refers to a file.

use std::fmt;
use std::path::{Component, Path, PathBuf};

const SEPARATOR: &str = " | ";

/// A file's path, its size, and how to read it: `kit/snare.raw | 88200 bytes | raw s16le,44100,1`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileLink {
    /// Where it was last seen. It is empty if there is no file.
    pub path: PathBuf,
    /// Tells it from another of its name, when it has to be searched for.
    pub size: Option<u64>,
    /// The layout of a file that has no header.
    pub raw: Option<String>,
    /// How many MiB its sound may take in memory.
    pub memory_mib: Option<u32>,
    /// What the file held when it was chosen, as text with no spaces.
    pub copy: Option<String>,
}

impl FileLink {
    /// Reads a link. What doesn't look like one of the later parts belongs to the path.
    pub fn parse(mut text: &str) -> Self {
        let mut link = Self::default();
        while let Some((rest, part)) = text.rsplit_once(SEPARATOR) {
            match part.trim().split_once(' ') {
                Some(("raw", layout)) if !layout.contains('.') => {
                    link.raw = Some(layout.to_owned())
                }
                Some(("copy", copy)) if !copy.contains(['.', ' ']) => {
                    link.copy = Some(copy.to_owned())
                }
                Some((size, "bytes")) if size.parse::<u64>().is_ok() => {
                    link.size = size.parse().ok()
                }
                Some((mib, "MiB")) if mib.parse::<u32>().is_ok() => {
                    link.memory_mib = mib.parse().ok()
                }
                _ => break,
            }
            text = rest;
        }
        Self { path: text.into(), ..link }
    }

    /// A link to a file or folder as it is now. Its `path` may carry the later parts of a link.
    pub fn to(path: &Path) -> Result<Self, String> {
        let link = Self::parse(path.to_str().ok_or("its path isn't Unicode; rename it")?);
        let path = tidy(&std::path::absolute(&link.path).map_err(|why| why.to_string())?);
        let found = path.metadata().map_err(|why| why.to_string())?;
        Ok(Self { path, size: found.is_file().then_some(found.len()), ..link })
    }

    /// With a whole path, in place of one that sets out from `folder` or, with `~`, from `home`.
    pub fn resolved(self, folder: &Path, home: Option<&Path>) -> Self {
        let text = self.path.to_string_lossy();
        // Another system's whole path is kept for the search that follows.
        let is_foreign = text.starts_with(['\\', '/'])
            || text.get(1..3).is_some_and(|s| s == ":\\" || s == ":/");
        let path = match (self.path.strip_prefix("~"), home) {
            _ if text.is_empty() || is_foreign => return self,
            (Ok(rest), Some(home)) => home.join(rest),
            _ => folder.join(text.replace('\\', "/")),
        };
        Self { path: tidy(&path), ..self }
    }

    /// Undoes [`resolved`](Self::resolved) for a preset in `folder`, so that it can move with its
    /// files, or to another user's home.
    pub fn portable(self, folder: &Path, home: Option<&Path>) -> Self {
        let beside = folder.parent().filter(|parent| {
            parent.parent().is_some() && !home.is_some_and(|home| home.starts_with(parent))
        });
        let mut starts = [(Some(folder), "."), (beside, ".."), (home, "~")].into_iter();
        let found = starts.find_map(|(start, sign)| {
            let parts = self.path.strip_prefix(start?).ok()?.iter();
            Some(parts.fold(sign.to_owned(), |path, part| format!("{path}/{}", part.display())))
        });
        Self { path: found.map_or(self.path, PathBuf::from), ..self }
    }
}

/// Without `.`, and without each `..` that steps out of a real folder rather than a link to one.
fn tidy(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut tidy, part| {
        if part == Component::ParentDir && tidy.file_name().is_some() && !tidy.is_symlink() {
            tidy.pop();
        } else {
            tidy.push(part);
        }
        tidy
    })
}

impl fmt::Display for FileLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        self.size.iter().try_for_each(|size| write!(f, "{SEPARATOR}{size} bytes"))?;
        self.raw.iter().try_for_each(|layout| write!(f, "{SEPARATOR}raw {layout}"))?;
        self.memory_mib.iter().try_for_each(|mib| write!(f, "{SEPARATOR}{mib} MiB"))?;
        self.copy.iter().try_for_each(|copy| write!(f, "{SEPARATOR}copy {copy}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_survives_its_text_whatever_its_path_holds() {
        for text in [
            "",
            "/a | b.wav",
            "/a | copy of b.wasm | copy AGFzbQ==",
            "/x | raw meat.wav | 12 bytes",
            "/k.pcm | 4 bytes | raw u8,8000,1 | 64 MiB",
        ] {
            assert_eq!(FileLink::parse(text).to_string(), text);
        }
        assert_eq!(
            FileLink::parse("/x | raw meat.wav | 12 bytes").path,
            Path::new("/x | raw meat.wav")
        );
    }

    #[test]
    #[cfg(unix)]
    fn a_preset_refers_to_files_near_it_or_at_home_by_relative_paths() {
        let (folder, home) = (Path::new("/home/u/song/presets"), Some(Path::new("/home/u")));
        for (whole, portable) in [
            ("/home/u/song/presets/a.wav", "./a.wav"),
            ("/home/u/song/audio/a.wav", "../audio/a.wav"),
            ("/home/u/banks/a.sf2", "~/banks/a.sf2"),
            ("/usr/share/a.sf2", "/usr/share/a.sf2"),
            ("C:\\Banks\\a.sf2", "C:\\Banks\\a.sf2"),
        ] {
            assert_eq!(FileLink::parse(whole).portable(folder, home).to_string(), portable);
            assert_eq!(FileLink::parse(portable).resolved(folder, home).to_string(), whole);
        }
    }
}
