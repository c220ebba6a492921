//! SFZ instruments, with the extensions that real libraries use. What isn't understood is listed
//! among the bank's problems, and the rest plays.

mod movers;
mod opcode;
mod region;
mod settings;
mod text;
mod wiring;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use self::opcode::{Opcode, Role};
use self::settings::Settings;
use self::text::{Listener, Reader, Token};
pub use self::text::{MAX_BYTES, MAX_DEPTH, MAX_VALUE_BYTES};
use crate::audio::Source;
use crate::bank::{
    Bank, CONTROLLERS, Control, Error, Format, MAX_REGIONS, Origin, Place, Problems, Program,
    Recording, Sharing,
};
use crate::find::{Finder, with_slashes};

/// The level at which other players start, which libraries are balanced for.
const GAIN: f32 = 0.429;
/// Summed over all regions, with those that they inherit. Large libraries have two million.
const MAX_OPCODES: usize = 10_000_000;
/// Each of those that are written takes about 200 bytes while the file is read.
const MAX_TOKENS: usize = 2_500_000;
/// The headers whose opcodes a region takes, each in place of the one before.
const LEVELS: [&str; 4] = ["global", "master", "group", "region"];

#[derive(Clone, Copy, PartialEq)]
enum Section {
    /// Among the levels.
    Level(usize),
    Control,
    Curve,
    Ignored,
}

/// The opcodes under one header.
#[derive(Default)]
struct Level {
    /// Counts all headers.
    id: i64,
    opcodes: Vec<Opcode>,
    /// Its sample's whole path, its name and its place.
    sample: Option<(PathBuf, String, Place)>,
}

/// A region as it is written.
struct Draft {
    levels: [Rc<Level>; 4],
    place: Place,
}

/// Gathers a file's headers. Regions are made at the end, since they may use curves that follow them.
struct Parser<'a> {
    finder: &'a mut Finder,
    bank: Bank,
    folder: PathBuf,
    section: Section,
    levels: [Rc<Level>; 4],
    headers: i64,
    tokens: usize,
    drafts: Vec<Draft>,
    region_place: Option<Place>,
    opcodes: usize,
    default_path: String,
    /// From `note_offset` and `octave_offset`.
    key_shifts: [f64; 2],
    controls: BTreeMap<u16, Control>,
    /// Each curve's number, and its points.
    curves: Vec<(u16, BTreeMap<usize, f32>)>,
}

pub(crate) fn read(path: &Path, finder: &mut Finder) -> Result<Bank, Error> {
    let text = text::read_file(path)?;
    if text.contains('\0') {
        return Err(Error::Damaged("it isn't text; save it again as UTF-8".to_owned()));
    }
    parse(path, &text, finder)
}

/// Reads text as if it were the file at `path`.
pub(crate) fn read_text(path: &Path, text: &str) -> Result<Bank, Error> {
    parse(path, text, &mut Finder::default())
}

fn parse(path: &Path, text: &str, finder: &mut Finder) -> Result<Bank, Error> {
    let folder = path.with_file_name("");
    let mut parser = Parser {
        finder,
        bank: Bank::new(Format::Sfz, GAIN),
        folder: folder.clone(),
        section: Section::Level(0),
        levels: Default::default(),
        headers: 0,
        tokens: 0,
        drafts: Vec::new(),
        region_place: None,
        opcodes: 0,
        default_path: String::new(),
        key_shifts: [0.0; 2],
        controls: BTreeMap::new(),
        curves: Vec::new(),
    };
    Reader::new(&mut parser, &folder).read(Place::whole(path), text)?;
    parser.close_region()?;
    parser.finish(path)
}

impl Listener for Parser<'_> {
    fn take(&mut self, token: Token<'_>, place: &Place) -> Result<(), Error> {
        self.tokens += 1;
        if self.tokens > MAX_TOKENS {
            return Err(Error::TooLarge(format!("{MAX_TOKENS} opcodes and headers in its text")));
        }
        match token {
            Token::Header(name) => self.open(&name.to_lowercase(), place),
            Token::Opcode(name, value) => {
                if let Err(why) = self.set(&name.to_lowercase(), value, place) {
                    self.bank.problems.remark(place, why);
                }
                Ok(())
            }
        }
    }

    fn helpers(&mut self) -> (&mut Finder, &mut Problems) {
        (self.finder, &mut self.bank.problems)
    }
}

impl Parser<'_> {
    fn open(&mut self, header: &str, place: &Place) -> Result<(), Error> {
        self.close_region()?;
        self.headers += 1;
        self.section = match (header, LEVELS.iter().position(|level| *level == header)) {
            (_, Some(level)) => {
                self.levels[level..]
                    .fill_with(|| Rc::new(Level { id: self.headers, ..Level::default() }));
                self.region_place = (level == 3).then(|| place.clone());
                Section::Level(level)
            }
            ("control", _) => Section::Control,
            ("curve", _) => {
                // Without an index, curves follow the seven that every player has.
                self.curves.push(((7 + self.curves.len()) as u16, BTreeMap::new()));
                Section::Curve
            }
            _ => {
                self.bank
                    .problems
                    .remark(place, format!("`<{header}>` and its opcodes are ignored"));
                Section::Ignored
            }
        };
        Ok(())
    }

    fn count(&mut self, opcodes: usize) -> Result<(), Error> {
        self.opcodes += opcodes;
        match (self.opcodes, self.drafts.len()) {
            (..=MAX_OPCODES, ..=MAX_REGIONS) => Ok(()),
            (..=MAX_OPCODES, _) => Err(Error::TooLarge(format!("{MAX_REGIONS} regions"))),
            _ => Err(Error::TooLarge(format!("{MAX_OPCODES} opcodes in all its regions"))),
        }
    }

    fn close_region(&mut self) -> Result<(), Error> {
        let Some(place) = self.region_place.take() else { return Ok(()) };
        self.drafts.push(Draft { levels: self.levels.clone(), place });
        self.count(self.levels.iter().map(|level| level.opcodes.len()).sum())
    }

    fn set(&mut self, name: &str, value: &str, place: &Place) -> Result<(), String> {
        let level = match self.section {
            Section::Ignored => return Ok(()),
            Section::Level(level) if name != "default_path" => Rc::get_mut(&mut self.levels[level]),
            _ => return self.set_control(name, value),
        };
        let level = level.expect("no region has taken a header's opcodes before its end");
        let opcode = opcode::parse(name, value, self.key_shifts.iter().sum())?;
        let lost = opcode::lost_after_number(value)
            .filter(|_| matches!(opcode.value, opcode::Value::Number(_)));
        match &*opcode.target {
            "sample" => {
                let value = value.trim_matches('"');
                let name = if value.starts_with('*') {
                    value.to_lowercase()
                } else {
                    self.default_path.clone() + value
                };
                level.sample =
                    Some((self.folder.join(with_slashes(name.as_ref())), name, place.clone()));
            }
            "key" => level.opcodes.extend(
                ["lokey", "hikey", "pitch_keycenter"]
                    .map(|target| Opcode { target: target.to_owned(), ..opcode.clone() }),
            ),
            _ => level.opcodes.push(opcode),
        }
        lost.map_or(Ok(()), |lost| Err(format!("`{lost}` is ignored after the value of `{name}`; a space parts opcodes, and each has a `=`")))
    }

    /// For the opcodes of `<control>` and `<curve>`.
    fn set_control(&mut self, name: &str, value: &str) -> Result<(), String> {
        let (_, pattern, numbers) = opcode::split_numbers(name).unwrap_or_default();
        let index = numbers.first().copied().unwrap_or(0);
        let number = || {
            opcode::number(value).ok_or(format!("`{name}={value}` is ignored: it takes a number"))
        };
        let curve = self.curves.last_mut().filter(|_| self.section == Section::Curve);
        let is_controller = usize::from(index) < CONTROLLERS;
        let mut control = |change: &dyn Fn(&mut Control)| {
            change(
                self.controls
                    .entry(index)
                    .or_insert(Control { number: index, ..Control::default() }),
            )
        };
        match (&*pattern, curve) {
            ("default_path", _) => self.default_path = value.trim_matches('"').to_owned(),
            ("curve_index", Some(curve)) => curve.0 = number()? as u16,
            ("vN", Some(curve)) if index < 128 => {
                _ = curve.1.insert(index.into(), number()? as f32)
            }
            ("note_offset", None) => self.key_shifts[0] = number()?,
            ("octave_offset", None) => self.key_shifts[1] = 12.0 * number()?,
            ("label_ccN", None) if is_controller => {
                control(&|control| control.label = Some(value.replace(char::is_control, " ")))
            }
            ("set_ccN" | "set_hdccN" | "set_realccN", None) if is_controller => {
                let value = number()? / if pattern == "set_ccN" { 127.0 } else { 1.0 };
                control(&|control| control.value = Some(value.clamp(0.0, 1.0) as f32));
            }
            // These only advise a player's display or its use of memory.
            ("label_keyN" | "label_outputN", None) => {}
            (_, None) if name.starts_with("hint_") => {}
            _ => return Err(format!("unknown opcode `{name}` is ignored")),
        }
        Ok(())
    }

    fn finish(mut self, path: &Path) -> Result<Bank, Error> {
        let (mut sharing, drafts) = (Sharing::default(), std::mem::take(&mut self.drafts));
        let mut context =
            wiring::Context::new(&self.curves, &drafts, &mut sharing, &mut self.bank)?;
        let (mut recordings, mut switches) = (HashMap::new(), BTreeMap::new());
        for Draft { levels, place } in &drafts {
            let Some((path, name, named_at)) =
                levels.iter().rev().find_map(|level| level.sample.as_ref())
            else {
                self.bank.problems.remark(place, "a region without a sample is skipped".to_owned());
                continue;
            };
            let settings = Settings::of(levels);
            let (registers, wiring) =
                context.wire(&settings, &mut sharing, &mut self.bank, place)?;
            let region = region::new(&settings, registers, sharing.wiring(wiring)?);
            region::note_switches(&settings, &region, &mut switches, &mut self.bank.default_switch);
            for (origin, mut region) in region::with_origins(region, name, path) {
                let next = self.bank.recordings.len() as u32;
                region.recording = *recordings.entry(origin.clone()).or_insert(next);
                if region.recording == next {
                    let origin = self.locate(origin, name, named_at);
                    self.bank.recordings.push(Recording {
                        name: name.replace(char::is_control, " "),
                        origin,
                        place: named_at.clone(),
                    });
                }
                self.bank.add(region)?;
            }
        }
        let Self { mut bank, controls, .. } = self;
        if bank.regions.is_empty() {
            bank.problems.remark(
                &Place { file: Arc::from(path), line: 0 },
                "it has no regions, so nothing plays".to_owned(),
            );
        }
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
        bank.programs =
            vec![Program { name, regions: 0..bank.regions.len(), ..Program::default() }];
        (bank.controls, bank.switches) =
            (controls.into_values().collect(), switches.into_iter().collect());
        Ok(bank)
    }

    /// A region whose sample is missing is silent, and still cuts off others.
    fn locate(&mut self, origin: Origin, name: &str, place: &Place) -> Origin {
        let Origin::File(Source { path, .. }) = origin else { return origin };
        match self.finder.find(&path) {
            Ok(found) => Origin::File(Source::file(found)),
            Err(why) => {
                let advice = if name.contains('\u{FFFD}') {
                    "; its name isn't UTF-8, so save this file as UTF-8"
                } else {
                    ""
                };
                self.bank.problems.lack(
                    place,
                    path,
                    format!("can't use sample `{name}`: {why}{advice}"),
                );
                Origin::Silence
            }
        }
    }
}

impl Draft {
    fn uses(&self, controller: u16) -> bool {
        self.levels.iter().flat_map(|level| &level.opcodes).any(|opcode| {
            opcode.role == Role::On(controller)
                || (opcode.pattern.ends_with("ccN") && opcode.numbers.last() == Some(&controller))
        })
    }
}
