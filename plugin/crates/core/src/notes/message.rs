//! What a player, a host or a file can say to an instrument.

/// MIDI's channels, numbered from 0 here.
pub const CHANNELS: usize = 16;

/// The numbers of the MIDI controllers that have a fixed meaning here.
#[expect(missing_docs, reason = "these are MIDI's own names")]
pub mod cc {
    pub const BANK: u8 = 0;
    pub const MOD_WHEEL: u8 = 1;
    pub const DATA_ENTRY: u8 = 6;
    pub const VOLUME: u8 = 7;
    pub const PAN: u8 = 10;
    pub const EXPRESSION: u8 = 11;
    pub const DATA_ENTRY_FINE: u8 = 38;
    pub const SUSTAIN: u8 = 64;
    pub const SOSTENUTO: u8 = 66;
    pub const SOFT: u8 = 67;
    pub const TIMBRE: u8 = 74;
    pub const REVERB: u8 = 91;
    pub const CHORUS: u8 = 93;
    pub const DATA_INCREMENT: u8 = 96;
    pub const DATA_DECREMENT: u8 = 97;
    pub const NRPN_LOW: u8 = 98;
    pub const NRPN_HIGH: u8 = 99;
    pub const RPN_LOW: u8 = 100;
    pub const RPN_HIGH: u8 = 101;
    pub const ALL_SOUND_OFF: u8 = 120;
    pub const RESET_CONTROLLERS: u8 = 121;
    pub const ALL_NOTES_OFF: u8 = 123;
}

/// A message, stamped with its frame on the engine's clock. A frame that has passed means at once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    /// When it takes effect.
    pub frame: u64,
    /// What it says.
    pub message: Message,
}

impl Event {
    /// Its frame's place in the quantum that begins at `start_frame`.
    #[inline]
    pub fn offset_from(&self, start_frame: u64) -> usize {
        self.frame.saturating_sub(start_frame).min(consort_dsp::QUANTUM as u64 - 1) as usize
    }
}

/// One thing said to an instrument.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Message {
    /// A key goes down.
    NoteOn(NoteOn),
    /// Keys come up.
    NoteOff(Target),
    /// Notes end within milliseconds, whatever the pedals say.
    Choke(Target),
    /// One dimension of single notes takes a value.
    Express(Target, Dimension, f32),
    /// A MIDI controller moves.
    Control {
        /// From 0 to 15.
        channel: u8,
        /// See [`cc`].
        number: u8,
        /// From 0 to 127.
        value: u8,
    },
    /// The pitch wheel moves.
    Bend {
        /// From 0 to 15.
        channel: u8,
        /// From −8192 to 8191.
        value: i16,
    },
    /// Pressure on the whole channel.
    Pressure {
        /// From 0 to 15.
        channel: u8,
        /// From 0 to 127.
        value: u8,
    },
    /// A channel changes its sound, within the bank that CC 0 has chosen.
    Program {
        /// From 0 to 15.
        channel: u8,
        /// From 0 to 127.
        number: u8,
    },
    /// A channel becomes one for drums, or stops being one.
    Drums {
        /// From 0 to 15.
        channel: u8,
        /// Whether it plays drums.
        on: bool,
    },
    /// A General MIDI, GS or XG reset: keys come up, and controllers and programs are as at first.
    SystemReset,
    /// The tempo changes, to so many quarter notes a minute.
    Tempo(f64),
    /// The song jumps to a position, in quarter notes.
    Locate(f64),
    /// Every key, pedal and wheel is let go. It stands in for what a flood has lost.
    ReleaseAll,
    /// Voices, tails, controllers, the song and randomness go back to the start, at once.
    /// Programs, bend ranges and MPE zones stay.
    Reset,
}

/// What a host or a keyboard can set for a single note.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    /// From 0 to 1.
    Pressure,
    /// In semitones, up to 120 either way.
    Tuning,
    /// From 0 to 1.
    Timbre,
    /// From 0 to 1. It acts as the mod wheel does.
    Vibrato,
    /// A gain, from 0 to 4.
    Volume,
    /// From 0 to 1. It acts as the expression controller does.
    Dynamics,
    /// From −1 to 1.
    Pan,
}

/// A key going down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NoteOn {
    /// From 0 to 15.
    pub channel: u8,
    /// The key that was played, by which later messages find the note.
    pub key: u8,
    /// Semitones from that key to the one that sounds.
    pub transpose: i8,
    /// Semitones from that one's equal-tempered pitch to its pitch in the patch's tuning.
    pub detune: f32,
    /// From 0 to 1.
    pub velocity: f32,
    /// The host's name for the note, which lets notes on one key overlap.
    pub id: Option<u32>,
}

impl NoteOn {
    /// A key going down, untransposed and with no id.
    pub fn new(channel: u8, key: u8, velocity: f32) -> Self {
        Self { channel, key, transpose: 0, detune: 0.0, velocity, id: None }
    }

    /// The pitch that sounds, as an equal-tempered MIDI key with a fraction.
    #[inline]
    pub fn pitch(&self) -> f32 {
        f32::from(self.key) + f32::from(self.transpose) + self.detune
    }
}

/// The notes that a message is for. `None` matches any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Target {
    /// From 0 to 15.
    pub channel: Option<u8>,
    /// The key that was played.
    pub key: Option<u8>,
    /// The host's name for the note.
    pub id: Option<u32>,
}

impl Target {
    /// Every note on a channel.
    pub fn channel(channel: u8) -> Self {
        Self { channel: Some(channel), ..Self::default() }
    }

    /// Every note on one key of a channel.
    pub fn key(channel: u8, key: u8) -> Self {
        Self { channel: Some(channel), key: Some(key), id: None }
    }

    /// The note that this key begins.
    pub fn note(on: &NoteOn) -> Self {
        Self { id: on.id, ..Self::key(on.channel, on.key) }
    }

    /// Whether it means this note.
    pub fn matches(&self, note: &NoteOn) -> bool {
        let same_id = match (self.id, note.id) {
            (Some(wanted), Some(id)) => wanted == id,
            // Some hosts name a note only as it ends. The key then has to find it.
            (Some(_), None) => self.key.is_some(),
            (None, _) => true,
        };
        same_id
            && self.channel.is_none_or(|channel| channel == note.channel)
            && self.key.is_none_or(|key| key == note.key)
    }
}

impl Message {
    /// A key going down, with a velocity from 0 to 1.
    pub fn note_on(channel: u8, key: u8, velocity: f32) -> Self {
        Self::NoteOn(NoteOn::new(channel, key, velocity))
    }

    /// A key coming up.
    pub fn note_off(channel: u8, key: u8) -> Self {
        Self::NoteOff(Target::key(channel, key))
    }

    /// Reads one MIDI 1.0 message. Those that no instrument uses give `None`.
    pub fn from_midi(bytes: &[u8]) -> Option<Self> {
        let (status, data) = bytes.split_first()?;
        let channel = status & 0x0F;
        Some(match (status >> 4, data) {
            (0x8, &[key, _, ..]) | (0x9, &[key, 0, ..]) => Self::note_off(channel, key),
            (0x9, &[key, velocity, ..]) => Self::note_on(channel, key, f32::from(velocity) / 127.0),
            (0xA, &[key, value, ..]) => Self::Express(
                Target::key(channel, key),
                Dimension::Pressure,
                f32::from(value) / 127.0,
            ),
            (0xB, &[number, value, ..]) => Self::Control { channel, number, value },
            (0xC, &[number, ..]) => Self::Program { channel, number },
            (0xD, &[value, ..]) => Self::Pressure { channel, value },
            (0xE, &[low, high, ..]) => {
                Self::Bend { channel, value: (i16::from(high) << 7 | i16::from(low)) - 8192 }
            }
            (0xF, _) if channel == 0 => return Self::from_system_exclusive(data),
            _ => return None,
        })
    }

    fn from_system_exclusive(data: &[u8]) -> Option<Self> {
        match *data {
            // General MIDI 1 or 2 on, Roland's GS reset and mode set, and Yamaha's XG on.
            [0x7E, _, 0x09, 0x01 | 0x03, ..]
            | [0x41, _, 0x42, 0x12, 0x00 | 0x40, 0x00, 0x7F, ..]
            | [0x43, _, 0x4C, 0x00, 0x00, 0x7E, ..] => Some(Self::SystemReset),
            // GS's "use for rhythm part", which counts channel 10 first.
            [0x41, _, 0x42, 0x12, 0x40, part @ 0x10..=0x1F, 0x15, map, ..] => {
                let channel = match part & 0x0F {
                    0 => 9,
                    early @ 1..=9 => early - 1,
                    late => late,
                };
                Some(Self::Drums { channel, on: map != 0 })
            }
            _ => None,
        }
    }

    /// The message with its values in range, or `None` if it names no channel, key or controller.
    /// Hosts differ in the last bit of a velocity that they make from MIDI's, so those are snapped
    /// to a grid that holds MIDI's own.
    pub fn sanitized(mut self) -> Option<Self> {
        const STEPS: f32 = 127.0 * 128.0;
        // The cast turns NaN into zero.
        let snap = |share: f32| f32::from((share.clamp(0.0, 1.0) * STEPS + 0.5) as u16) / STEPS;
        let (channel, number) = match &mut self {
            Self::NoteOn(note) => {
                note.velocity = snap(note.velocity);
                note.detune =
                    if note.detune.is_nan() { 0.0 } else { note.detune.clamp(-256.0, 256.0) };
                (note.channel, note.key)
            }
            Self::Express(_, _, value) if value.is_nan() => return None,
            Self::Tempo(value) | Self::Locate(value) if !value.is_finite() => return None,
            Self::Express(_, dimension, value) => {
                *value = match dimension {
                    Dimension::Tuning => value.clamp(-120.0, 120.0),
                    Dimension::Volume => 4.0 * snap(*value / 4.0),
                    Dimension::Pan => value.clamp(-1.0, 1.0),
                    _ => snap(*value),
                };
                (0, 0)
            }
            Self::Tempo(bpm) => {
                *bpm = bpm.clamp(1.0, 2000.0);
                (0, 0)
            }
            Self::Locate(beat) => {
                *beat = beat.clamp(-1e9, 1e9);
                (0, 0)
            }
            Self::Control { channel, number, value } => {
                *value = (*value).min(127);
                (*channel, *number)
            }
            Self::Pressure { channel, value } => {
                *value = (*value).min(127);
                (*channel, 0)
            }
            Self::Bend { channel, value } => {
                *value = (*value).clamp(-8192, 8191);
                (*channel, 0)
            }
            Self::Program { channel, number } => (*channel, *number),
            Self::Drums { channel, .. } => (*channel, 0),
            Self::NoteOff(_)
            | Self::Choke(_)
            | Self::ReleaseAll
            | Self::SystemReset
            | Self::Reset => (0, 0),
        };
        (usize::from(channel) < CHANNELS && number < 128).then_some(self)
    }
}
