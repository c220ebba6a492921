//! What can be wrong with a MIDI file.

/// Why a file can't be played.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("the file is empty")]
    Empty,
    #[error("the file is larger than the limit of {} MiB for a song", super::MAX_BYTES >> 20)]
    TooLarge,
    #[error("this is not a MIDI file: it doesn't begin with `MThd`")]
    NotMidi,
    #[error("this RMID file is cut short, or has no song in it")]
    NoRmidData,
    #[error("the MIDI header is cut short")]
    ShortHeader,
    #[error("this is a MIDI file of type {0}, and only types 0, 1 and 2 exist")]
    UnknownType(u16),
    #[error("the header's time division is zero, so the notes have no timing")]
    ZeroDivision,
    #[error("the header gives {0} SMPTE frames a second, and not 24, 25, 29 or 30")]
    UnknownFrameRate(u8),
    #[error("the file is cut short in track {track}; copy or export it again")]
    CutShort { track: usize },
    #[error("the header declares {declared} tracks but the file has {found}; it may be cut short")]
    MissingTracks { declared: usize, found: usize },
    #[error("the file is damaged at byte {at}: a chunk should begin there, and none does")]
    NoChunk { at: usize },
    #[error("track {track} is damaged at byte {at} of the file: {damage}")]
    Track { track: usize, at: usize, damage: Damage },
}

/// What is wrong inside a track.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum Damage {
    #[error("it ends in the middle of an event")]
    CutEvent,
    #[error("a time or length runs past four bytes")]
    LongNumber,
    #[error("data comes with no status byte before it")]
    NoStatus,
    #[error("status {0:#04X} stands where a data byte should")]
    StatusAsData(u8),
    #[error("status {0:#04X} isn't allowed in a file")]
    SystemStatus(u8),
    #[error("a tempo is zero, or not three bytes long")]
    BadTempo,
    #[error("events follow its end marker")]
    EventsAfterEnd,
}
