//! Standard MIDI files of types 0, 1 and 2, bare or in an RMID wrapper.
//!
//! A file plays whole or not at all: damage is an [`Error`] that says where it lies, and whatever
//! is harmlessly passed over is in [`Song::remarks`].

mod error;
mod timing;
mod track;

pub use self::error::{Damage, Error};
use self::timing::{Division, Timeline};
use self::track::{Content, Track};
use crate::riff::{find_chunk, split_chunk};

/// The largest file that is read. Real songs stay under a megabyte.
pub const MAX_BYTES: usize = 64 << 20;

/// A song, with its tracks merged and its tempo map applied.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Song {
    /// The channel messages, in order.
    pub events: Vec<TimedMessage>,
    /// Each change of tempo: its time in seconds, and quarter notes a minute.
    pub tempos: Vec<(f64, f64)>,
    /// When the last track ends.
    pub length_s: f64,
    /// The file's type: 0, 1 or 2.
    pub format: u16,
    /// How many tracks it has.
    pub tracks: usize,
    /// How many system-exclusive messages it has. They aren't among the events.
    pub system_exclusive: usize,
    /// The short ones among those, which include all resets, each with its time in seconds.
    pub short_system_exclusive: Vec<(f64, ShortSystemExclusive)>,
    /// What was odd about the file, but lost no music.
    pub remarks: Vec<String>,
}

/// A system-exclusive message from its F0 on, with the end mark F7 repeated to fill the rest.
pub type ShortSystemExclusive = [u8; 11];

/// One channel message of a [`Song`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimedMessage {
    /// From the start of the song.
    pub seconds: f64,
    /// Status and data. The last byte of a two-byte message is zero.
    pub bytes: [u8; 3],
}

impl TimedMessage {
    /// The frame nearest to its time.
    pub fn frame(&self, sample_rate: u32) -> u64 {
        frame_at(self.seconds, sample_rate)
    }

    /// Whether it puts a key down.
    pub fn is_note_on(&self) -> bool {
        self.bytes[0] >> 4 == 0x9 && self.bytes[2] > 0
    }
}

/// The frame nearest to a time.
pub fn frame_at(seconds: f64, sample_rate: u32) -> u64 {
    (seconds * f64::from(sample_rate)).round() as u64
}

/// Whether `bytes` begin as a MIDI file does.
pub fn is_midi(bytes: &[u8]) -> bool {
    bytes.starts_with(b"MThd") || is_rmid(bytes)
}

fn is_rmid(bytes: &[u8]) -> bool {
    bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"RMID")
}

impl Song {
    /// Reads a whole file.
    pub fn parse(file: &[u8]) -> Result<Self, Error> {
        if file.is_empty() {
            return Err(Error::Empty);
        } else if file.len() > MAX_BYTES {
            return Err(Error::TooLarge);
        }
        let (start, bytes) = if is_rmid(file) {
            find_chunk(file, b"data").ok_or(Error::NoRmidData)?
        } else {
            (0, file)
        };
        if !bytes.starts_with(b"MThd") {
            return Err(Error::NotMidi);
        }
        let (header, mut rest) =
            split_chunk(bytes, u32::from_be_bytes).ok_or(Error::ShortHeader)?;
        let &[format, declared, division, ..] = header.as_chunks().0 else {
            return Err(Error::ShortHeader);
        };
        let (format, declared) = (u16::from_be_bytes(format), u16::from_be_bytes(declared).into());
        if format > 2 {
            return Err(Error::UnknownType(format));
        }
        let division = Division::parse(division)?;

        let mut song = Self { format, ..Self::default() };
        let mut tracks = Vec::new();
        while !rest.is_empty() {
            let (number, at) = (tracks.len() + 1, start + bytes.len() - rest.len());
            match (rest.starts_with(b"MTrk"), split_chunk(rest, u32::from_be_bytes)) {
                (true, Some((body, after))) => {
                    tracks.push(Track::parse(body, number, at + 8)?);
                    rest = after;
                }
                (true, None) => return Err(Error::CutShort { track: number }),
                (false, Some((_, after))) if rest[..4].iter().all(u8::is_ascii_graphic) => {
                    rest = after
                }
                (false, _) if rest.windows(4).any(|id| id == b"MTrk") => {
                    return Err(Error::NoChunk { at });
                }
                (false, _) => {
                    song.remarks.push(format!("{} stray bytes at the end are ignored", rest.len()));
                    break;
                }
            }
        }
        if tracks.len() < declared {
            return Err(Error::MissingTracks { declared, found: tracks.len() });
        } else if tracks.len() > declared {
            song.remarks
                .push(format!("it declares {declared} tracks, and all {} play", tracks.len()));
        }

        // The tracks of type 2 are pieces that play one after another, each at its own tempo.
        let together = if format == 2 { 1 } else { tracks.len().max(1) };
        for piece in tracks.chunks(together) {
            song.append(piece, division);
        }
        song.tracks = tracks.len();
        Ok(song)
    }

    fn append(&mut self, tracks: &[Track], division: Division) {
        let mut merged: Vec<_> = tracks.iter().flat_map(|track| &track.events).collect();
        merged.sort_by_key(|(tick, _)| *tick);
        let mut timeline = Timeline::new(division, self.length_s);
        if !self.tempos.is_empty() {
            self.tempos.push((self.length_s, 120.0));
        }
        for &(tick, content) in merged {
            match content {
                Content::Channel(bytes) => {
                    self.events.push(TimedMessage { seconds: timeline.seconds_at(tick), bytes });
                }
                Content::Tempo { micros_a_beat } => {
                    timeline.set_tempo(tick, micros_a_beat);
                    self.tempos.push((timeline.seconds_at(tick), 60e6 / f64::from(micros_a_beat)));
                }
                Content::SystemExclusive(short) => {
                    self.system_exclusive += 1;
                    self.short_system_exclusive
                        .extend(short.map(|bytes| (timeline.seconds_at(tick), bytes)));
                }
            }
        }
        self.length_s = timeline.seconds_at(tracks.iter().map(|t| t.end_tick).max().unwrap_or(0));
    }
}
