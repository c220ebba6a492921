//! The one model that SoundFonts, SFZ files, audio files and folders of them are read into: regions,
//! each of which plays a recording when its conditions hold.

mod kit;
mod problem;
mod region;
mod sharing;
mod wiring;

use std::io;
use std::path::Path;

pub use self::problem::{Place, Problem, ProblemKind, Problems};
pub use self::region::{Condition, Ending, Looping, Pedals, Playback, Region, Trigger, Voicing};
pub(crate) use self::sharing::Sharing;
pub use self::wiring::{
    Curve, Envelope, Filter, FilterKind, Input, Lfo, LfoWave, MAX_ENVELOPES, MAX_LFOS,
    MAX_SMOOTHED, Modulator, Mover, Point, Quantity, Register, Scale, Shape, Source, Wire, Wiring,
    register,
};
use crate::audio::{self, Raw};
use crate::file_part::FilePart;
use crate::find::Finder;
use crate::{sfz, soundfont};

/// The most regions of one file. Large libraries have tens of thousands.
pub const MAX_REGIONS: usize = 250_000;
/// How many controllers there are. Those past MIDI's 128 are moved by knobs.
pub const CONTROLLERS: usize = 512;
/// The controller that stands for the pressure on a key.
pub const KEY_PRESSURE: u8 = 130;
/// The bank in which a SoundFont keeps its drum kits.
pub const DRUM_BANK: u16 = 128;

/// Why a file is no instrument at all.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error(transparent)]
    Audio(#[from] audio::Error),
    #[error("it is damaged: {0}")]
    Damaged(String),
    #[error("it has more than the limit of {0}")]
    TooLarge(String),
    #[error("{0}: it passes the limit of {1}")]
    PastLimit(Place, String),
    #[error("it holds no audio files")]
    EmptyFolder,
    #[error("it is {0}, which Consort doesn't read")]
    Foreign(&'static str),
}

/// What kind of file a [`Bank`] has come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One recording.
    Audio,
    /// A folder of them, one a key.
    Kit,
    /// SF2 or SF3.
    SoundFont,
    /// SFZ.
    Sfz,
}

/// An instrument, or many.
#[derive(Debug)]
pub struct Bank {
    /// What it was read from.
    pub format: Format,
    /// What its regions play.
    pub recordings: Vec<Recording>,
    /// Those of all programs.
    pub regions: Vec<Region>,
    /// In order of bank and number. Only a SoundFont has more than one.
    pub programs: Vec<Program>,
    /// What [`Input`]s refer to.
    pub curves: Vec<Curve>,
    /// The controllers that it labels or sets, in order.
    pub controls: Vec<Control>,
    /// The keys that choose among its regions, in order, each with any label.
    pub switches: Vec<(u8, String)>,
    /// The switch that is chosen at first.
    pub default_switch: Option<u8>,
    /// The gain of every voice, which leaves room for many to sound together.
    pub gain: f32,
    /// What was repaired or left out.
    pub problems: Problems,
}

/// One sound that regions play.
#[derive(Clone, Debug)]
pub struct Recording {
    /// What the file calls it.
    pub name: String,
    /// Where it comes from.
    pub origin: Origin,
    /// Where it is first named.
    pub place: Place,
}

/// Where a [`Recording`] comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// A file, or part of one.
    File(audio::Source),
    /// One cycle of a wave, with harmonics up to this one.
    Wave(Wave, u16),
    /// White noise.
    Noise,
    /// Nothing to be heard.
    Silence,
}

/// The waves that need no file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "these are the waves' own names")]
pub enum Wave {
    Saw,
    Square,
    Triangle,
}

/// One of a bank's instruments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    /// What it is called.
    pub name: String,
    /// The bank that selects it.
    pub bank: u16,
    /// The program change that selects it, from 0.
    pub number: u8,
    /// Among the bank's regions.
    pub regions: std::ops::Range<usize>,
}

/// A controller that an instrument names or sets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Control {
    /// Below [`CONTROLLERS`].
    pub number: u16,
    /// Its name, if it is meant for the player.
    pub label: Option<String>,
    /// Where it starts, from 0 to 1.
    pub value: Option<f32>,
}

impl Bank {
    /// Reads an instrument file, an audio file or a folder, but none of its sound. `raw` is the type
    /// of a file that has no header.
    pub fn open(path: &Path, raw: Option<Raw>, finder: &mut Finder) -> Result<Self, Error> {
        if path.is_dir() {
            return kit::of_folder(path);
        }
        let head = FilePart::whole(path)?.head(12)?;
        match head.get(8..) {
            _ if raw.is_some() => kit::of_file(audio::Source { raw, ..audio::Source::file(path) }),
            Some(b"sfbk") => soundfont::read(path),
            Some(b"DLS ") => Err(Error::Foreign("a DLS or GIG bank")),
            _ if crate::has_extension(path, &["sfz"]) => sfz::read(path, finder),
            _ if crate::has_extension(path, &["sf2", "sf3"]) => Err(Error::Damaged(
                "it doesn't begin as a SoundFont does; if it is an archive, unpack it".to_owned(),
            )),
            _ => kit::of_file(audio::Source::file(path)),
        }
    }

    pub(crate) fn new(format: Format, gain: f32) -> Self {
        Self {
            format,
            recordings: Vec::new(),
            regions: Vec::new(),
            programs: Vec::new(),
            curves: Vec::new(),
            controls: Vec::new(),
            switches: Vec::new(),
            default_switch: None,
            gain,
            problems: Problems::default(),
        }
    }

    pub(crate) fn add(&mut self, region: Region) -> Result<(), Error> {
        self.regions.push(region);
        match self.regions.len() {
            ..=MAX_REGIONS => Ok(()),
            _ => Err(Error::TooLarge(format!("{MAX_REGIONS} regions"))),
        }
    }

    /// The program that General MIDI plays for a bank and a number: the same number in the first bank
    /// if that is missing, and then the first program of its kind.
    pub fn program(&self, bank: u16, number: u8) -> usize {
        let home = if bank == DRUM_BANK { DRUM_BANK } else { 0 };
        let place = |wanted| {
            self.programs.binary_search_by_key(&wanted, |program| (program.bank, program.number))
        };
        let first = place((home, 0))
            .unwrap_or_else(|next| if next < self.programs.len() { next } else { 0 });
        place((bank, number)).or_else(|_| place((home, number))).unwrap_or(first)
    }

    /// The controllers that are meant for the player.
    pub fn labelled(&self) -> impl Iterator<Item = (&Control, &str)> {
        self.controls.iter().filter_map(|control| Some((control, control.label.as_deref()?)))
    }
}
