//! The three qualities, and the packets that each makes.

mod decoder;
mod encoder;

use std::fmt;
use std::str::FromStr;

use consort_core::dsp::math;
pub use decoder::Decoder;
pub use encoder::Encoder;

/// Left and right.
pub type Frame = [f32; 2];

pub const MAX_PACKET_FRAMES: usize = OPUS_FRAMES;
const MAX_PAYLOAD: usize = 1024;
const OPUS_RATE: u32 = 48_000;
const OPUS_FRAMES: usize = 480;
const OPUS_BYTES: usize = 160;
const LOFI_FULL_SCALE: f32 = 127.0;
/// 6 dB over full scale: room for a hot mix, and none for a blast.
pub const CEILING: f32 = 2.0;

#[inline]
pub fn tame(sample: f32) -> f32 {
    math::tame(sample, CEILING)
}

/// How a member sends its sound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Quality {
    /// 8 kHz, 8 bits, mono.
    Lofi,
    /// Opus in stereo, at 128 kbit/s.
    #[default]
    Opus,
    /// Stereo floats at the sender's own rate.
    Pcm,
}

impl Quality {
    /// In the order of their numbers on the wire.
    pub const ALL: [Self; 3] = [Self::Lofi, Self::Opus, Self::Pcm];
}

impl fmt::Display for Quality {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["lofi", "opus", "pcm"][*self as usize])
    }
}

impl FromStr for Quality {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let named = Self::ALL.into_iter().find(|quality| quality.to_string() == name);
        named.ok_or("expected lofi, opus or pcm")
    }
}

/// What all of a sender's packets have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub quality: Quality,
    pub rate: u32,
    /// In each packet: a whole number of quanta.
    pub frames: usize,
}

impl Format {
    /// That of a sender at this rate, if Consort runs at it.
    pub fn new(quality: Quality, sample_rate: u32) -> Option<Self> {
        let (rate, frames) = match (quality, sample_rate) {
            _ if !consort_core::SAMPLE_RATES.contains(&sample_rate) => return None,
            (Quality::Lofi, _) => (8000, 160),
            (Quality::Opus, _) => (OPUS_RATE, OPUS_FRAMES),
            (Quality::Pcm, ..16_000) => (sample_rate, 32),
            (Quality::Pcm, ..32_000) => (sample_rate, 64),
            (Quality::Pcm, _) => (sample_rate, MAX_PAYLOAD / size_of::<Frame>()),
        };
        Some(Self { quality, rate, frames })
    }

    /// Every packet is this long, so that its size tells nothing of its sound.
    pub fn bytes(self) -> usize {
        match self.quality {
            Quality::Lofi => self.frames,
            Quality::Opus => OPUS_BYTES,
            Quality::Pcm => self.frames * size_of::<Frame>(),
        }
    }

    pub fn packet_s(self) -> f64 {
        self.frames as f64 / f64::from(self.rate)
    }

    /// Filling a packet, and the look-ahead of lofi's filter or of Opus.
    pub fn sending_delay_s(self) -> f64 {
        self.packet_s() + [0.004, 0.0025, 0.0][self.quality as usize]
    }
}

/// A packet's bytes, in a record that needs no allocation. The format says how many count.
#[derive(Clone)]
pub struct Payload([u8; MAX_PAYLOAD]);

impl Payload {
    pub fn new(bytes: &[u8]) -> Self {
        let mut payload = Self([0; MAX_PAYLOAD]);
        payload.0[..bytes.len()].copy_from_slice(bytes);
        payload
    }
}
