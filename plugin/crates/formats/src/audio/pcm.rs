//! Samples that are stored one by one.

use std::fmt;
use std::io::Read;
use std::str::FromStr;

use super::{Decoder, Error, Info, MAX_CHANNELS, MAX_RATE, Reader};
use crate::file_part::FilePart;

/// How one sample is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// In two's complement, in 1 to 4 bytes.
    Signed(u8),
    /// From zero up, in 1 to 4 bytes.
    Unsigned(u8),
    /// In IEEE's format of 4 or 8 bytes.
    Float(u8),
    /// Signed, in the lower three of four bytes.
    Low24,
    /// G.711's A-law.
    ALaw,
    /// G.711's µ-law.
    MuLaw,
}

impl Encoding {
    pub(super) fn bytes(self) -> usize {
        match self {
            Self::Signed(bytes) | Self::Unsigned(bytes) | Self::Float(bytes) => bytes.into(),
            Self::Low24 => 4,
            Self::ALaw | Self::MuLaw => 1,
        }
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signed(bytes) | Self::Unsigned(bytes) => write!(f, "{}-bit", 8 * bytes),
            Self::Float(bytes) => write!(f, "{}-bit float", 8 * bytes),
            Self::Low24 => f.write_str("24-bit"),
            Self::ALaw => f.write_str("A-law"),
            Self::MuLaw => f.write_str("µ-law"),
        }
    }
}

/// The type of headerless PCM. Its text is such as `s16le,44100,2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Raw {
    /// How a sample is written.
    pub encoding: Encoding,
    /// Whether its highest byte comes first.
    pub is_big_endian: bool,
    /// Frames a second.
    pub rate: u32,
    /// Samples a frame.
    pub channels: usize,
}

impl Raw {
    /// How its text is written, in words.
    pub const FORM: &str = "a type, a rate of at most 3072000 and at most 64 channels, such as s16le,44100,2; the types are \
        s8, u8, alaw, mulaw, and s16, u16, s24, u24, s32, u32, f32 and f64 with le or be";
}

impl FromStr for Raw {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let text = text.to_lowercase();
            let [name, rate, channels] = *text.split(',').map(str::trim).collect::<Vec<_>>() else {
                return None;
            };
            let ordered = name.strip_suffix("le").or(name.strip_suffix("be"));
            let encoding = match (name, ordered.and_then(|name| name.split_at_checked(1))) {
                ("s8", _) => Encoding::Signed(1),
                ("u8", _) => Encoding::Unsigned(1),
                ("alaw", _) => Encoding::ALaw,
                ("mulaw", _) => Encoding::MuLaw,
                (_, Some(("s", bits @ ("16" | "24" | "32")))) => {
                    Encoding::Signed(bits.parse::<u8>().ok()? / 8)
                }
                (_, Some(("u", bits @ ("16" | "24" | "32")))) => {
                    Encoding::Unsigned(bits.parse::<u8>().ok()? / 8)
                }
                (_, Some(("f", bits @ ("32" | "64")))) => {
                    Encoding::Float(bits.parse::<u8>().ok()? / 8)
                }
                _ => return None,
            };
            Some(Self {
                encoding,
                is_big_endian: name.ends_with("be"),
                rate: rate.parse().ok().filter(|rate| (1..=MAX_RATE).contains(rate))?,
                channels: channels
                    .parse()
                    .ok()
                    .filter(|count| (1..=MAX_CHANNELS).contains(count))?,
            })
        };
        parse().ok_or_else(|| format!("expected {}", Self::FORM))
    }
}

pub struct Pcm {
    data: FilePart,
    raw: Raw,
    low_bytes: Option<FilePart>,
    bytes: Vec<u8>,
}

impl Pcm {
    pub fn open(data: FilePart, raw: Raw, low_bytes: Option<FilePart>) -> Decoder {
        let info = Info {
            format: format!("{} PCM", raw.encoding),
            rate: raw.rate,
            channels: raw.channels,
            frames: data.len() / (raw.channels.max(1) * raw.encoding.bytes()) as u64,
            fits_16_bits: raw.encoding.bytes() <= 2 && low_bytes.is_none(),
            ..Info::default()
        };
        Decoder { info, reader: Reader::Pcm(Self { data, raw, low_bytes, bytes: Vec::new() }) }
    }

    pub fn read(&mut self, start: u64, out: &mut [f32]) -> Result<(), Error> {
        let (Raw { encoding, is_big_endian, channels, .. }, bytes) = (self.raw, &mut self.bytes);
        let first = start * channels as u64;
        bytes.resize(out.len() * encoding.bytes(), 0);
        self.data.part(first * encoding.bytes() as u64..u64::MAX).read_exact(bytes).map_err(
            |why| match why.kind() {
                std::io::ErrorKind::UnexpectedEof => {
                    Error::Damaged("it has become shorter since it was opened".to_owned())
                }
                _ => why.into(),
            },
        )?;
        if is_big_endian {
            bytes.chunks_exact_mut(encoding.bytes()).for_each(<[u8]>::reverse);
        }
        let sign = if matches!(encoding, Encoding::Unsigned(_)) { i32::MIN } else { 0 };
        let whole = |bytes| (i32::from_le_bytes(bytes) ^ sign) as f32 * (-1.0 / i32::MIN as f32);
        match (encoding, encoding.bytes()) {
            (Encoding::ALaw, _) => convert(bytes, out, |[code]| a_law(code)),
            (Encoding::MuLaw, _) => convert(bytes, out, |[code]| mu_law(code)),
            (Encoding::Float(_), 4) => convert(bytes, out, f32::from_le_bytes),
            (Encoding::Float(_), _) => {
                convert(bytes, out, |bytes| f64::from_le_bytes(bytes) as f32)
            }
            (Encoding::Low24, _) => convert(bytes, out, |[a, b, c, _]| whole([0, a, b, c])),
            (_, 1) => convert(bytes, out, |[a]| whole([0, 0, 0, a])),
            (_, 2) => convert(bytes, out, |pair| {
                whole((u32::from(u16::from_le_bytes(pair)) << 16).to_le_bytes())
            }),
            (_, 3) => convert(bytes, out, |[a, b, c]| whole([0, a, b, c])),
            _ => convert(bytes, out, whole),
        }
        if let Some(low_bytes) = &self.low_bytes {
            let low = low_bytes.part(first..u64::MAX).head(out.len() as u64)?;
            out.iter_mut().zip(low).for_each(|(sample, low)| *sample += whole([0, low, 0, 0]));
        }
        Ok(())
    }
}

fn convert<const N: usize>(bytes: &[u8], out: &mut [f32], decode: impl Fn([u8; N]) -> f32) {
    out.iter_mut().zip(bytes.as_chunks().0).for_each(|(out, bytes)| *out = decode(*bytes));
}

/// A sign, an exponent of three bits and a mantissa of four, with every other bit inverted.
fn a_law(code: u8) -> f32 {
    let (exponent, middle) = ((code ^ 0x55) >> 4 & 7, i32::from((code ^ 0x55) & 15) * 16 + 8);
    let magnitude = if exponent == 0 { middle } else { (middle + 256) << (exponent - 1) };
    (if code < 0x80 { -magnitude } else { magnitude }) as f32 / 32_768.0
}

/// The same with all bits inverted, and a bias that makes every segment alike.
fn mu_law(code: u8) -> f32 {
    const BIAS: i32 = 132;
    let magnitude = ((i32::from(!code & 15) * 8 + BIAS) << (!code >> 4 & 7)) - BIAS;
    (if code < 0x80 { -magnitude } else { magnitude }) as f32 / 32_768.0
}
