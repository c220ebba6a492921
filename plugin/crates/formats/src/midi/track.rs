//! The events of one track.

use super::{Damage, Error, ShortSystemExclusive};

const END_OF_TRACK: u8 = 0x2F;
const TEMPO: u8 = 0x51;

#[derive(Clone, Copy)]
pub enum Content {
    Channel([u8; 3]),
    Tempo { micros_a_beat: u32 },
    SystemExclusive(Option<ShortSystemExclusive>),
}

#[derive(Default)]
pub struct Track {
    pub events: Vec<(u64, Content)>,
    pub end_tick: u64,
}

impl Track {
    /// `number` and `start`, the body's place in the file, are for the error.
    pub fn parse(body: &[u8], number: usize, start: usize) -> Result<Self, Error> {
        let mut track = Self::default();
        let mut reader = Reader { rest: body, running_status: None };
        while !reader.rest.is_empty() {
            let at = start + body.len() - reader.rest.len();
            let located = |damage| Error::Track { track: number, at, damage };
            track.end_tick += u64::from(reader.number().map_err(located)?);
            if let Some(content) = reader.event().map_err(located)? {
                track.events.push((track.end_tick, content));
            }
        }
        Ok(track)
    }
}

struct Reader<'a> {
    rest: &'a [u8],
    /// The standard has meta and system-exclusive events cancel this. Real files count on it
    /// lasting, and a file that follows the standard reads the same either way.
    running_status: Option<u8>,
}

impl<'a> Reader<'a> {
    fn event(&mut self) -> Result<Option<Content>, Damage> {
        let status = match self.rest.first() {
            Some(..0x80) => self.running_status.ok_or(Damage::NoStatus)?,
            _ => self.byte()?,
        };
        match status {
            ..0xF0 => {
                self.running_status = Some(status);
                let first = self.data()?;
                let second = if matches!(status >> 4, 0xC | 0xD) { 0 } else { self.data()? };
                Ok(Some(Content::Channel([status, first, second])))
            }
            0xF0 | 0xF7 => {
                let (payload, mut bytes) =
                    (self.payload()?, [0xF7; size_of::<ShortSystemExclusive>()]);
                bytes[0] = status;
                let fits =
                    bytes.get_mut(1..=payload.len()).map(|room| room.copy_from_slice(payload));
                Ok(Some(Content::SystemExclusive(fits.filter(|()| status == 0xF0).map(|()| bytes))))
            }
            0xFF => self.meta(),
            _ => Err(Damage::SystemStatus(status)),
        }
    }

    fn meta(&mut self) -> Result<Option<Content>, Damage> {
        match (self.byte()?, self.payload()?) {
            (TEMPO, &[a, b, c]) if [a, b, c] != [0; 3] => {
                Ok(Some(Content::Tempo { micros_a_beat: u32::from_be_bytes([0, a, b, c]) }))
            }
            (TEMPO, _) => Err(Damage::BadTempo),
            (END_OF_TRACK, _) => {
                // Some programs pad a track with zeros, or mark its end twice.
                let is_padding = |byte| matches!(byte, &(0 | 0xFF | END_OF_TRACK));
                let padded = std::mem::take(&mut self.rest).iter().all(is_padding);
                if padded { Ok(None) } else { Err(Damage::EventsAfterEnd) }
            }
            _ => Ok(None),
        }
    }

    fn byte(&mut self) -> Result<u8, Damage> {
        self.rest.split_off_first().copied().ok_or(Damage::CutEvent)
    }

    fn data(&mut self) -> Result<u8, Damage> {
        match self.byte()? {
            data @ ..0x80 => Ok(data),
            status => Err(Damage::StatusAsData(status)),
        }
    }

    /// A variable-length number: seven bits a byte, the high bit set on all but the last.
    fn number(&mut self) -> Result<u32, Damage> {
        let mut number = 0;
        for _ in 0..4 {
            let byte = self.byte()?;
            number = number << 7 | u32::from(byte & 0x7F);
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Damage::LongNumber)
    }

    fn payload(&mut self) -> Result<&'a [u8], Damage> {
        let length = self.number()? as usize;
        self.rest.split_off(..length).ok_or(Damage::CutEvent)
    }
}
