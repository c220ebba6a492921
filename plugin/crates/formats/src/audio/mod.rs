//! Audio files behind one decoder: WAV, AIFF, FLAC, Ogg Vorbis, MP3 and headerless PCM, read whole
//! or in pieces.

mod aiff;
mod convert;
mod packets;
mod pcm;
mod wav;

use std::io;
use std::ops::Range;
use std::path::PathBuf;

pub use self::convert::{Converter, fold_down};
use self::packets::Packets;
use self::pcm::Pcm;
pub use self::pcm::{Encoding, Raw};
use crate::file_part::FilePart;

/// The extensions of the files that are read with no help, in lower case.
pub const EXTENSIONS: [&str; 11] =
    ["wav", "wave", "bwf", "rf64", "aif", "aiff", "aifc", "flac", "ogg", "oga", "mp3"];
/// The most frames of one recording: six hours at 48 kHz.
pub const MAX_FRAMES: u64 = 1 << 30;
/// The most channels of one recording.
pub const MAX_CHANNELS: usize = 64;
/// The highest sample rate.
pub const MAX_RATE: u32 = 3_072_000;

/// Why a file can't be decoded.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error("it is empty")]
    Empty,
    #[error(
        "it is no WAV, AIFF, FLAC, Ogg Vorbis or MP3 file; if it is headerless PCM, state its type"
    )]
    Unknown,
    #[error("its encoding can't be read ({0}); convert it to PCM WAV or FLAC")]
    Unsupported(String),
    #[error("it is damaged: {0}")]
    Damaged(String),
    #[error("it has {0} channels; the limits are 1 and {MAX_CHANNELS}")]
    Channels(usize),
    #[error("its sample rate is {0} Hz; the limits are 1 and {MAX_RATE}")]
    Rate(u32),
    #[error("it is longer than the limit of {MAX_FRAMES} frames")]
    TooLong,
}

/// Where a recording lies.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    /// Its file.
    pub path: PathBuf,
    /// Its place in that, if it isn't the whole.
    pub bytes: Option<Range<u64>>,
    /// Its type, if it has no header.
    pub raw: Option<Raw>,
    /// Where the bytes begin that extend a SoundFont's 16-bit samples to 24.
    pub low_bytes: Option<u64>,
}

impl Source {
    /// A whole file that describes itself.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), bytes: None, raw: None, low_bytes: None }
    }
}

/// Which way a loop runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LoopKind {
    /// From its start to its end.
    #[default]
    Forward,
    /// From its end to its start.
    Backward,
    /// To and fro.
    Alternate,
}

/// A loop that a file marks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    /// Its frames.
    pub frames: Range<u64>,
    /// Which way it runs.
    pub kind: LoopKind,
}

/// What a recording says of itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Info {
    /// Its format, in words.
    pub format: String,
    /// Frames a second.
    pub rate: u32,
    /// Samples a frame.
    pub channels: usize,
    /// Its length.
    pub frames: u64,
    /// Whether 16 bits hold each sample exactly.
    pub fits_16_bits: bool,
    /// Its pitch as a MIDI key, with a fraction.
    pub root_key: Option<f32>,
    /// Its first loop.
    pub looped: Option<Loop>,
    /// Whether the file ends before its header says that it does.
    pub is_cut_short: bool,
}

enum Reader {
    Pcm(Pcm),
    Packets(Box<Packets>),
}

/// Reads any frames of one recording.
pub struct Decoder {
    info: Info,
    reader: Reader,
}

impl Decoder {
    /// Reads the header. The contents decide the format, and not the name.
    pub fn open(source: &Source) -> Result<Self, Error> {
        let file = FilePart::whole(&source.path)?;
        let part = file.part(source.bytes.clone().unwrap_or(0..u64::MAX));
        let mut decoder = match source.raw {
            Some(raw) => Pcm::open(part, raw, source.low_bytes.map(|at| file.part(at..u64::MAX))),
            None => match &*part.head(4)? {
                [] => return Err(Error::Empty),
                b"RIFF" | b"RIFX" | b"RF64" | b"BW64" => wav::open(&part)?,
                b"FORM" => aiff::open(&part)?,
                _ => Packets::open(part)?,
            },
        };
        let info = &mut decoder.info;
        if !(1..=MAX_CHANNELS).contains(&info.channels) {
            return Err(Error::Channels(info.channels));
        } else if !(1..=MAX_RATE).contains(&info.rate) {
            return Err(Error::Rate(info.rate));
        } else if info.frames > MAX_FRAMES {
            return Err(Error::TooLong);
        }
        // Many editors mark the end of a loop one frame late.
        info.looped
            .iter_mut()
            .for_each(|looped| looped.frames.end = looped.frames.end.min(info.frames));
        info.looped.take_if(|looped| looped.frames.is_empty());
        Ok(decoder)
    }

    /// What the header says.
    pub fn info(&self) -> &Info {
        &self.info
    }

    /// Fills `out` with interleaved samples from frame `start` on, with a full scale of 1. Frames
    /// past the end are silent. Going on from the last read is the quickest.
    pub fn read(&mut self, start: u64, out: &mut [f32]) -> Result<(), Error> {
        let left = self.info.frames.saturating_sub(start) * self.info.channels as u64;
        let (sound, silence) = out.split_at_mut(left.min(out.len() as u64) as usize);
        silence.fill(0.0);
        match &mut self.reader {
            Reader::Pcm(pcm) => pcm.read(start, sound),
            Reader::Packets(packets) => packets.read(&self.info, start, sound),
        }
    }

    /// All its samples, interleaved.
    pub fn read_all(&mut self) -> Result<Vec<f32>, Error> {
        // The header's length isn't trusted with memory before the sound has borne it out.
        const PIECE: u64 = 1 << 16;
        let mut samples = Vec::new();
        for start in (0..self.info.frames).step_by(PIECE as usize) {
            let done = samples.len();
            samples.resize(
                done + PIECE.min(self.info.frames - start) as usize * self.info.channels,
                0.0,
            );
            self.read(start, &mut samples[done..])?;
        }
        Ok(samples)
    }
}
