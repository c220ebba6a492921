//! WAV files, also big-endian (RIFX) and past 4 GiB (RF64).

use super::{Decoder, Encoding, Error, Info, Loop, LoopKind, Packets, Pcm, Raw};
use crate::file_part::{Fields, FilePart, find};

const PCM: u16 = 0x01;
const MS_ADPCM: u16 = 0x02;
const FLOAT: u16 = 0x03;
const A_LAW: u16 = 0x06;
const MU_LAW: u16 = 0x07;
const IMA_ADPCM: u16 = 0x11;
const MP3: u16 = 0x55;
const EXTENSIBLE: u16 = 0xFFFE;
/// A program that writes to a pipe can't know the size, and puts one from here up.
const UNKNOWN_SIZES: u32 = 0x7FFF_F000;

pub fn open(file: &FilePart) -> Result<Decoder, Error> {
    let head = file.head(36)?;
    if head.get(8..12) != Some(b"WAVE") {
        return Err(Error::Unknown);
    }
    let is_big_endian = head.starts_with(b"RIFX");
    let header = Fields { bytes: &head, is_big_endian };
    let long_size = (head.get(12..16) == Some(b"ds64")).then(|| header.number(28, 8));
    let chunks = file.chunks(12, |id, digits| {
        match (id, Fields { bytes: &digits, is_big_endian }.u32(0)) {
            (b"data", u32::MAX) => long_size.unwrap_or(u32::MAX.into()),
            // A recorder that was cut off has left both sizes as they began.
            (b"data", 0) if header.u32(4) < 100 => UNKNOWN_SIZES.into(),
            (_, size) => size.into(),
        }
    })?;
    let chunk = |id: &[u8; 4]| {
        let lack = || format!("it has no `{}` chunk", id.trim_ascii_end().escape_ascii());
        find(&chunks, id).ok_or_else(|| Error::Damaged(lack()))
    };
    let (format, data) = (chunk(b"fmt ")?.body.head(40)?, chunk(b"data")?);
    let format = Fields { bytes: &format, is_big_endian };

    let (channels, bits) = (usize::from(format.u16(2)), format.u16(14));
    let is_extensible = format.u16(0) == EXTENSIBLE;
    let tag = if is_extensible { format.u32(24) as u16 } else { format.u16(0) };
    let bytes = (usize::from(format.u16(12)) / channels.max(1)).max(bits.div_ceil(8).into());
    let plain = |encoding| {
        Pcm::open(
            data.body.clone(),
            Raw { encoding, is_big_endian, rate: format.u32(4), channels },
            None,
        )
    };
    let mut decoder = match (tag, bytes) {
        (PCM, 1) => plain(Encoding::Unsigned(1)),
        // As ALSA records it. The extensible format has the bits at the top, but not all obey.
        (PCM, 4) if bits == 24 && !is_extensible => plain(Encoding::Low24),
        (PCM, 4) if is_extensible && format.u16(18) == 24 && lies_low(&data.body.head(4096)?) => {
            plain(Encoding::Low24)
        }
        (PCM, 2..=4) => plain(Encoding::Signed(bytes as u8)),
        (FLOAT, 4 | 8) => plain(Encoding::Float(bytes as u8)),
        (A_LAW, 1) => plain(Encoding::ALaw),
        (MU_LAW, 1) => plain(Encoding::MuLaw),
        (MS_ADPCM | IMA_ADPCM, _) => Packets::open(file.clone())?,
        (MP3, _) => Packets::open(data.body.clone())?,
        _ => return Err(Error::Unsupported(format!("WAV format {tag:#06x} with {bits} bits"))),
    };
    let info = &mut decoder.info;
    info.format = format!("WAV, {}", info.format);
    info.is_cut_short =
        data.body.len() < data.size && (data.size < UNKNOWN_SIZES.into() || long_size.is_some());
    if let Some(sampler) = find(&chunks, b"smpl") {
        read_sampler_chunk(Fields { bytes: &sampler.body.head(60)?, is_big_endian }, info);
    }
    Ok(decoder)
}

/// Takes the root key and the first loop from a `smpl` chunk.
pub fn read_sampler_chunk(chunk: Fields<'_>, info: &mut Info) {
    let (key, fraction) = (chunk.u32(12), chunk.u32(16) as f32 / u32::MAX as f32);
    // Programs that only mark a loop leave the key at zero.
    info.root_key = (1..128).contains(&key).then_some(key as f32 + fraction);
    info.looped = (chunk.u32(28) > 0).then(|| Loop {
        frames: chunk.number(44, 4)..chunk.number(48, 4) + 1,
        kind: match chunk.u32(40) {
            1 => LoopKind::Alternate,
            2 => LoopKind::Backward,
            _ => LoopKind::Forward,
        },
    });
}

/// Whether little-endian samples of four bytes use the lowest, and never the highest.
fn lies_low(data: &[u8]) -> bool {
    let samples = data.as_chunks::<4>().0;
    samples.iter().all(|bytes| bytes[3] == 0) && samples.iter().any(|bytes| bytes[0] != 0)
}
