//! AIFF and AIFF-C files, with the root key and the loop of their instrument chunk.

use super::{Decoder, Encoding, Error, Loop, LoopKind, Packets, Pcm, Raw};
use crate::file_part::{Fields, FilePart, find};

const MAX_MARKER_BYTES: u64 = 1 << 20;

fn big(bytes: &[u8]) -> Fields<'_> {
    Fields { bytes, is_big_endian: true }
}

pub fn open(file: &FilePart) -> Result<Decoder, Error> {
    let is_compressed = match file.head(12)?.get(8..) {
        Some(b"AIFF") => false,
        Some(b"AIFC") => true,
        _ => return Err(Error::Unknown),
    };
    let chunks = file.chunks(12, |_, size| u32::from_be_bytes(size).into())?;
    let (Some(common), Some(sound)) = (find(&chunks, b"COMM"), find(&chunks, b"SSND")) else {
        return Err(Error::Damaged("it lacks its `COMM` or `SSND` chunk".to_owned()));
    };
    let common = common.body.head(22)?;
    let (format, bits) = (big(&common), big(&common).u16(6));
    // The rate is an 80-bit float.
    let rate = libm::scalbn(format.number(10, 8) as f64, i32::from(format.u16(8)) - 16_383 - 63);
    let data = sound.body.part(8 + big(&sound.body.head(4)?).number(0, 4)..u64::MAX);
    let plain = |encoding: Encoding, is_big_endian| {
        let raw = Raw {
            encoding,
            is_big_endian,
            rate: libm::round(rate) as u32,
            channels: format.u16(0).into(),
        };
        let bytes = format.number(2, 4) * (raw.channels * encoding.bytes()) as u64;
        Pcm::open(data.part(0..bytes), raw, None)
    };
    let method = common.get(18..).filter(|_| is_compressed).unwrap_or(b"NONE").to_ascii_lowercase();
    let mut decoder = match (&*method, bits.div_ceil(8)) {
        (b"none" | b"twos" | b"in24" | b"in32", bytes @ 1..=4) => {
            plain(Encoding::Signed(bytes as u8), true)
        }
        (b"sowt", bytes @ 1..=4) => plain(Encoding::Signed(bytes as u8), false),
        (b"raw ", 1) => plain(Encoding::Unsigned(1), true),
        (b"fl32", _) => plain(Encoding::Float(4), true),
        (b"fl64", _) => plain(Encoding::Float(8), true),
        (b"alaw", _) => plain(Encoding::ALaw, true),
        (b"ulaw", _) => plain(Encoding::MuLaw, true),
        (b"ima4", _) => Packets::open(file.clone())?,
        (other, _) => {
            return Err(Error::Unsupported(format!(
                "AIFF `{}` with {bits} bits",
                other.escape_ascii()
            )));
        }
    };
    let info = &mut decoder.info;
    (info.format, info.is_cut_short) =
        (format!("AIFF, {}", info.format), sound.body.len() < sound.size);

    if let Some(instrument) = find(&chunks, b"INST") {
        let instrument = instrument.body.head(14)?;
        if let [key @ 1..128, cents, ..] = *instrument {
            // The file says by how much playback is to be retuned.
            info.root_key = Some(f32::from(key) - f32::from(cents as i8) / 100.0);
        }
        let markers =
            find(&chunks, b"MARK").map(|chunk| chunk.body.head(MAX_MARKER_BYTES)).transpose()?;
        let [mode, start, end] = [8, 10, 12].map(|at| big(&instrument).u16(at));
        let [start, end] = [start, end].map(|id| marker(markers.as_deref()?.get(2..)?, id));
        let kind = if mode == 2 { LoopKind::Alternate } else { LoopKind::Forward };
        info.looped = start
            .zip(end)
            .filter(|_| mode > 0)
            .map(|(start, end)| Loop { frames: start..end, kind });
    }
    Ok(decoder)
}

/// Each marker is an id, a frame, and a counted name that is padded to an even length.
fn marker(mut markers: &[u8], id: u16) -> Option<u64> {
    loop {
        let name_bytes = usize::from(*markers.get(6)?);
        if big(markers).u16(0) == id {
            return Some(big(markers).number(2, 4));
        }
        markers = markers.get((7 + name_bytes).next_multiple_of(2)..)?;
    }
}
