//! From the text of an SFZ file, with its includes and macros, to headers and opcodes.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::bank::{Error, Place, Problems};
use crate::file_part::FilePart;
use crate::find::{Finder, with_slashes};

/// Of all text, counting each include and macro as often as it is used. Large libraries have 10 MiB.
pub const MAX_BYTES: usize = 64 << 20;
/// Includes within includes. Real libraries go four or five deep.
pub const MAX_DEPTH: usize = 32;
/// Of one name or value, with its macros expanded.
pub const MAX_VALUE_BYTES: usize = 4096;
const MAX_MACRO_NAME_BYTES: usize = 128;
/// What even an empty include counts for.
const INCLUDE_BYTES: usize = 128;

pub enum Token<'a> {
    Header(&'a str),
    Opcode(&'a str, &'a str),
}

/// What takes the tokens.
pub trait Listener {
    fn take(&mut self, token: Token<'_>, place: &Place) -> Result<(), Error>;

    fn helpers(&mut self) -> (&mut Finder, &mut Problems);
}

type Included = (Place, Rc<str>);

pub struct Reader<'a, L> {
    listener: &'a mut L,
    /// Includes set out from the first file's folder.
    folder: PathBuf,
    macros: HashMap<String, String>,
    longest_name: usize,
    files: HashMap<(PathBuf, PathBuf), Option<Included>>,
    bytes: usize,
    depth: usize,
}

/// A file's text, in UTF-8 unless a byte-order mark says otherwise.
pub fn read_file(path: &Path) -> Result<String, Error> {
    match FilePart::whole(path)? {
        file if file.len() > MAX_BYTES as u64 => {
            Err(Error::TooLarge(format!("{} MiB of text", MAX_BYTES >> 20)))
        }
        file => Ok(encoding_rs::UTF_8.decode(&file.head(u64::MAX)?).0.into_owned()),
    }
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || letter == '$'
}

/// The name of the opcode that `text` begins with, and what follows its `=`.
fn opcode(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_at(text.find(|letter| !is_in_name(letter))?);
    (!name.is_empty()).then_some((name, rest.trim_start().strip_prefix('=')?))
}

/// The name of the header that `text` begins with, and what follows it.
fn header(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('<')?.trim_start();
    let (name, rest) = text.split_at(text.find(|letter| !is_in_name(letter))?);
    Some((name, rest.trim_start().strip_prefix('>')?))
}

fn directive<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (word, rest) = text.split_at_checked(name.len())?;
    (word.eq_ignore_ascii_case(name) && !rest.starts_with(char::is_alphanumeric)).then_some(rest)
}

/// A value may hold spaces, so it lasts until something else begins. Returns it, and the rest.
fn value(text: &str) -> (&str, &str) {
    let mut follows_space = false;
    let end = text.char_indices().find(|&(at, letter)| {
        let (rest, begins_word) =
            (&text[at..], std::mem::replace(&mut follows_space, letter.is_whitespace()));
        match letter {
            '<' => header(rest).is_some(),
            '/' => rest.starts_with("//") || rest.starts_with("/*"),
            '#' => directive(rest, "#define").or(directive(rest, "#include")).is_some(),
            _ => begins_word && opcode(rest).is_some(),
        }
    });
    let (value, rest) = text.split_at(end.map_or(text.len(), |(at, _)| at));
    (value.trim(), rest)
}

impl<'a, L: Listener> Reader<'a, L> {
    pub fn new(listener: &'a mut L, folder: &Path) -> Self {
        let (macros, files) = Default::default();
        Self {
            listener,
            folder: folder.to_owned(),
            macros,
            longest_name: 0,
            files,
            bytes: 0,
            depth: 0,
        }
    }

    pub fn read(&mut self, mut place: Place, text: &str) -> Result<(), Error> {
        self.count(text.len() + INCLUDE_BYTES, &place)?;
        let mut comment = None;
        for line in text.lines().flat_map(|line| line.split('\r')) {
            place.line += 1;
            self.read_line(line, &mut comment, &place)?;
        }
        if let Some(line) = comment {
            self.remark(
                &Place { line, ..place },
                "a comment begins here and never ends".to_owned(),
            );
        }
        Ok(())
    }

    /// `comment` is the line on which an open block comment began.
    fn read_line(
        &mut self,
        mut rest: &str,
        comment: &mut Option<u32>,
        place: &Place,
    ) -> Result<(), Error> {
        loop {
            if comment.is_some() {
                let Some((_, after)) = rest.split_once("*/") else { return Ok(()) };
                (rest, *comment) = (after, None);
            }
            // Files that were joined have byte-order marks inside, and DOS ended its files with ^Z.
            rest = rest.trim_start_matches(|c: char| {
                c.is_whitespace() || matches!(c, '\u{FEFF}' | '\u{1A}')
            });
            if let Some(after) = rest.strip_prefix("/*") {
                (rest, *comment) = (after, Some(place.line));
            } else if rest.is_empty() || rest.starts_with('/') {
                return Ok(());
            } else {
                rest = self.read_token(rest, place)?;
            }
        }
    }

    /// Returns the rest of the line.
    fn read_token<'t>(&mut self, text: &'t str, place: &Place) -> Result<&'t str, Error> {
        if let Some((name, rest)) = header(text) {
            let name = self.expand(name, place)?;
            self.listener.take(Token::Header(&name), place)?;
            Ok(rest)
        } else if let Some((name, rest)) = opcode(text) {
            let (value, rest) = value(rest);
            let (name, value) = (self.expand(name, place)?, self.expand(value, place)?);
            self.listener.take(Token::Opcode(&name, &value), place)?;
            Ok(rest)
        } else if let Some(rest) = directive(text, "#define") {
            self.define(rest.trim_start(), place)
        } else if let Some(rest) = directive(text, "#include") {
            let quoted = rest.trim_start().strip_prefix('"').and_then(|rest| rest.split_once('"'));
            let (name, rest) = quoted.unwrap_or_else(|| value(rest));
            let name = self.expand(name, place)?;
            self.include(&name, place)?;
            Ok(rest)
        } else {
            let first = text.chars().next().map_or(0, char::len_utf8);
            let rest = value(&text[first..]).1;
            let stray = text[..text.len() - rest.len()].trim_end();
            match self.expand(stray, place)? {
                // A macro may stand for whole opcodes.
                expanded if expanded != stray => {
                    self.nested(place, |reader| reader.read_line(&expanded, &mut None, place))?
                }
                _ => {
                    self.remark(place, format!("`{stray}` is no opcode or header, and is ignored"))
                }
            }
            Ok(rest)
        }
    }

    fn define<'t>(&mut self, text: &'t str, place: &Place) -> Result<&'t str, Error> {
        let (name, rest) =
            text.split_at(text.find(|letter| !is_in_name(letter)).unwrap_or(text.len()));
        let (value, rest) = match value(rest) {
            ("", rest) if opcode(rest).is_some() => {
                rest.split_at(rest.find("//").unwrap_or(rest.len()))
            }
            found => found,
        };
        if name.starts_with('$') && (2..=MAX_MACRO_NAME_BYTES).contains(&name.len()) {
            let value = self.expand(value.trim(), place)?.into_owned();
            self.longest_name = self.longest_name.max(name.len());
            self.macros.insert(name.to_owned(), value);
        } else {
            self.remark(
                place,
                "`#define` needs a name that begins with `$`, and is ignored".to_owned(),
            );
        }
        Ok(rest)
    }

    /// Of the macros whose names fit, the longest is meant.
    fn expand<'t>(&mut self, text: &'t str, place: &Place) -> Result<Cow<'t, str>, Error> {
        let (mut done, mut rest) = (String::new(), text);
        while let Some(at) = rest.find('$').filter(|_| done.len() + rest.len() <= MAX_VALUE_BYTES) {
            let letters = rest[at + 1..]
                .chars()
                .take(self.longest_name)
                .take_while(|&c| is_in_name(c) && c != '$');
            let mut names = (1..=letters.count()).rev().map(|length| &rest[at..=at + length]);
            let (name, value) = names
                .find_map(|name| Some((name, &**self.macros.get(name)?)))
                .unwrap_or(("$", "$"));
            done.extend([&rest[..at], value]);
            rest = &rest[at + name.len()..];
        }
        if done.len() + rest.len() > MAX_VALUE_BYTES {
            return Err(Error::PastLimit(
                place.clone(),
                format!("{MAX_VALUE_BYTES} bytes for one value"),
            ));
        }
        self.count(done.len(), place)?;
        Ok(if rest.len() == text.len() { text.into() } else { (done + rest).into() })
    }

    fn include(&mut self, name: &str, place: &Place) -> Result<(), Error> {
        let name = with_slashes(name.as_ref());
        // Some players look beside the including file instead, and some libraries are written for them.
        let paths = (self.folder.join(&name), place.file.with_file_name("").join(&name));
        if !self.files.contains_key(&paths) {
            let (finder, problems) = self.listener.helpers();
            let found = finder
                .find(&paths.0)
                .or_else(|_| finder.find(&paths.1))
                .map_err(|why| why.to_string());
            let file = found.and_then(|path| {
                Ok((Place::whole(&path), read_file(&path).map_err(|why| why.to_string())?.into()))
            });
            if let Err(why) = &file {
                problems.lack(
                    place,
                    paths.0.clone(),
                    format!("can't include `{}`: {why}", name.display()),
                );
            }
            self.files.insert(paths.clone(), file.ok());
        }
        match self.files[&paths].clone() {
            Some((start, text)) => self.nested(place, |reader| reader.read(start, &text)),
            None => self.count(32 * INCLUDE_BYTES, place),
        }
    }

    fn nested(
        &mut self,
        place: &Place,
        read: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.depth == MAX_DEPTH {
            let limit = format!(
                "{MAX_DEPTH} includes or macros within each other; one may be using itself"
            );
            return Err(Error::PastLimit(place.clone(), limit));
        }
        self.depth += 1;
        read(self)?;
        self.depth -= 1;
        Ok(())
    }

    fn count(&mut self, bytes: usize, place: &Place) -> Result<(), Error> {
        self.bytes += bytes;
        match self.bytes {
            ..=MAX_BYTES => Ok(()),
            _ => Err(Error::PastLimit(
                place.clone(),
                format!("{} MiB of text with its includes and macros", MAX_BYTES >> 20),
            )),
        }
    }

    fn remark(&mut self, place: &Place, text: String) {
        self.listener.helpers().1.remark(place, text);
    }
}
