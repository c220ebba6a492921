//! What members say to each other, under seal.

use std::time::Duration;

use crate::codec::{Format, Quality};
use crate::keys::SenderId;
use crate::wire::{put, take};

/// Twenty years of the shortest packets. It keeps the sums on packet numbers in range.
const MAX_PACKET_NUMBER: i64 = 1 << 40;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Message<'a> {
    /// Asks who is there, at a time on the asker's clock.
    Ping(Duration),
    /// Repeats a ping, which shows that the answer is newer than that.
    Pong {
        to: SenderId,
        asked: Duration,
    },
    Audio {
        format: Format,
        number: i64,
        payload: &'a [u8],
    },
    Goodbye,
}

impl<'a> Message<'a> {
    pub fn parse(mut rest: &'a [u8]) -> Option<Self> {
        let time = |bytes| Duration::from_micros(u64::from_le_bytes(bytes));
        let message = match take(&mut rest)? {
            [0] => Self::Ping(time(take(&mut rest)?)),
            [1] => Self::Pong { to: take(&mut rest)?, asked: time(take(&mut rest)?) },
            [2] => {
                let [quality] = take(&mut rest)?;
                let quality = *Quality::ALL.get(usize::from(quality))?;
                let rate = u32::from_le_bytes(take(&mut rest)?);
                let format = Format::new(quality, rate).filter(|format| format.rate == rate)?;
                let number = i64::from_le_bytes(take(&mut rest)?);
                if !(0..MAX_PACKET_NUMBER).contains(&number) || rest.len() != format.bytes() {
                    return None;
                }
                Self::Audio { format, number, payload: std::mem::take(&mut rest) }
            }
            [3] => Self::Goodbye,
            _ => return None,
        };
        rest.is_empty().then_some(message)
    }

    /// Adds it to `out`.
    pub fn write(self, out: &mut Vec<u8>) {
        let micros = |time: Duration| (time.as_micros() as u64).to_le_bytes();
        match self {
            Self::Ping(now) => put(out, &[&[0], &micros(now)]),
            Self::Pong { to, asked } => put(out, &[&[1], &to, &micros(asked)]),
            Self::Audio { format, number, payload } => {
                let kind = [2, format.quality as u8];
                put(out, &[&kind, &format.rate.to_le_bytes(), &number.to_le_bytes(), payload]);
            }
            Self::Goodbye => out.push(3),
        }
    }
}
