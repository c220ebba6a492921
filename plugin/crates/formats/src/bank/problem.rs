//! What in an instrument can't be played as it is written.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A longer list helps nobody.
const MAX_LISTED: usize = 5000;

/// A file, and a line in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file.
    pub file: Arc<Path>,
    /// From 1, or 0 in a file that has no lines.
    pub line: u32,
}

impl Place {
    pub(crate) fn whole(file: &Path) -> Self {
        Self { file: file.into(), line: 0 }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        if self.line > 0 { write!(f, ":{}", self.line) } else { Ok(()) }
    }
}

/// How bad a [`Problem`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    /// This file can't be found or read, so some notes are silent.
    Missing(PathBuf),
    /// Something has been repaired or ignored.
    Remark,
}

/// One thing that is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// Where it first occurs.
    pub place: Place,
    /// How bad it is.
    pub kind: ProblemKind,
    /// What it is.
    pub text: String,
    /// How often it occurs.
    pub count: usize,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.text)?;
        if self.count > 1 { write!(f, " ({} times)", self.count) } else { Ok(()) }
    }
}

/// An instrument's problems, each listed once.
#[derive(Debug, Default)]
pub struct Problems {
    /// The missing files, and then the remarks.
    lists: [Vec<Problem>; 2],
    places: HashMap<String, usize>,
    missing: usize,
    unlisted: usize,
}

impl Problems {
    /// Notes something that has been repaired or ignored.
    pub fn remark(&mut self, place: &Place, text: String) {
        self.add(place, ProblemKind::Remark, text);
    }

    /// Notes a file that can't be used.
    pub fn lack(&mut self, place: &Place, file: PathBuf, text: String) {
        self.missing += 1;
        self.add(place, ProblemKind::Missing(file), text);
    }

    fn add(&mut self, place: &Place, kind: ProblemKind, text: String) {
        // A file's words mustn't be taken for commands by a terminal.
        let text: String =
            text.chars().take(400).map(|c| if c.is_control() { '\u{FFFD}' } else { c }).collect();
        let list = &mut self.lists[usize::from(kind == ProblemKind::Remark)];
        if let Some(known) = self.places.get(&text).and_then(|&at| list.get_mut(at)) {
            known.count += 1;
        } else if list.len() == MAX_LISTED {
            self.unlisted += 1;
        } else {
            self.places.insert(text.clone(), list.len());
            list.push(Problem { place: place.clone(), kind, text, count: 1 });
        }
    }

    /// The missing files, and then the remarks.
    pub fn iter(&self) -> impl Iterator<Item = &Problem> {
        self.lists.iter().flatten()
    }

    /// How many files can't be used.
    pub fn missing(&self) -> usize {
        self.missing
    }

    /// How many more there are than are listed.
    pub fn unlisted(&self) -> usize {
        self.unlisted
    }
}
