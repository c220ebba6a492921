//! Wavetables in WAV files, and as the text that a patch embeds.

use std::fmt;
use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::riff;

/// The most cycles of a table, which is also Serum's limit.
pub const MAX_CYCLES: usize = 256;
/// The most samples of one cycle.
pub const MAX_CYCLE_LEN: usize = 8192;
/// The most samples of a whole table.
pub const MAX_SAMPLES: usize = MAX_CYCLES * LONG;

/// The cycle lengths of untagged tables: Serum's and Vital's, and WaveEdit's.
const LONG: usize = 2048;
const SHORT: usize = 256;
const WAVE_EDIT_SAMPLES: usize = 64 * SHORT;

/// Why a file or a text is no wavetable.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("it can't be read as a WAV file: {0}")]
    Wav(hound::Error),
    #[error("it is no WAV file, or it is cut short")]
    NoWav,
    #[error("it is silent, or has samples that aren't numbers")]
    NoSound,
    #[error(
        "its {0} samples are neither one cycle of 4 to {MAX_CYCLE_LEN} nor whole cycles of {LONG} or {SHORT}"
    )]
    NoCycles(usize),
    #[error("its {samples} samples are no whole number of cycles of {cycle_len}")]
    BadCycleLen { samples: usize, cycle_len: usize },
    #[error("it is larger than the limit of {MAX_CYCLES} cycles and {MAX_SAMPLES} samples")]
    TooLarge,
    #[error("its embedded data is damaged")]
    Damaged,
}

/// Cycles of one length, normalised together to 16 bits. Its text is that length, a colon, and the
/// little-endian samples in Base64.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cycles {
    cycle_len: usize,
    samples: Vec<i16>,
}

impl Cycles {
    /// Reads a WAV file. Serum's `clm` tag gives the length of a cycle, and otherwise the file's
    /// length and contents do. Channels are mixed.
    pub fn from_wav(file: &[u8]) -> Result<Self, Error> {
        if file.len() > crate::midi::MAX_BYTES {
            return Err(Error::TooLarge);
        }
        // hound forgets the byte that pads a chunk of odd length, so it only gets these two.
        let mut bare = file.get(..12).ok_or(Error::NoWav)?.to_vec();
        for id in [b"fmt ", b"data"] {
            let (start, body) = riff::find_chunk(file, id).ok_or(Error::NoWav)?;
            bare.extend(&file[start - 8..start + body.len()]);
        }
        let reader = hound::WavReader::new(&*bare).map_err(Error::Wav)?;
        if reader.duration() as usize > MAX_SAMPLES {
            return Err(Error::TooLarge);
        }
        let spec = reader.spec();
        let interleaved: Result<Vec<f64>, _> = match spec.sample_format {
            hound::SampleFormat::Float => {
                reader.into_samples::<f32>().map(|s| s.map(f64::from)).collect()
            }
            hound::SampleFormat::Int => {
                reader.into_samples::<i32>().map(|s| s.map(f64::from)).collect()
            }
        };
        let samples: Vec<f64> = interleaved
            .map_err(Error::Wav)?
            .chunks(spec.channels.into())
            .map(|frame| frame.iter().sum())
            .collect();
        let peak = samples.iter().map(|sample| sample.abs()).max_by(f64::total_cmp);
        let peak = peak.filter(|peak| peak.is_normal()).ok_or(Error::NoSound)?;

        let cycle_len = tagged_cycle_len(file).or_else(|| untagged_cycle_len(&samples));
        let cycle_len = cycle_len.ok_or(Error::NoCycles(samples.len()))?;
        Self::new(
            cycle_len,
            samples.iter().map(|sample| (sample / peak * 32_767.0).round() as i16).collect(),
        )
    }

    fn new(cycle_len: usize, samples: Vec<i16>) -> Result<Self, Error> {
        let whole = !samples.is_empty() && samples.len().is_multiple_of(cycle_len);
        if !(4..=MAX_CYCLE_LEN).contains(&cycle_len) || !whole {
            return Err(Error::BadCycleLen { samples: samples.len(), cycle_len });
        } else if samples.len() > MAX_SAMPLES.min(MAX_CYCLES * cycle_len) {
            return Err(Error::TooLarge);
        }
        Ok(Self { cycle_len, samples })
    }

    /// Each cycle, from −1 to 1.
    pub fn cycles(&self) -> impl ExactSizeIterator<Item = Vec<f32>> {
        let to_floats =
            |cycle: &[i16]| cycle.iter().map(|&sample| f32::from(sample) / 32_767.0).collect();
        self.samples.chunks(self.cycle_len).map(to_floats)
    }
}

/// The tag reads like `<!>2048 01000000 wavetable`.
fn tagged_cycle_len(file: &[u8]) -> Option<usize> {
    let tag = riff::find_chunk(file, b"clm ")?.1.strip_prefix(b"<!>")?;
    str::from_utf8(tag.split(|byte| !byte.is_ascii_digit()).next()?).ok()?.parse().ok()
}

/// One length may fit several readings, and then the contents decide.
fn untagged_cycle_len(samples: &[f64]) -> Option<usize> {
    let len = samples.len();
    let may_be_one = (4..=MAX_CYCLE_LEN).contains(&len);
    if !len.is_multiple_of(SHORT) || len == SHORT {
        return may_be_one.then_some(len);
    }
    let mean = samples.iter().sum::<f64>() / len as f64;
    let samples: Vec<f64> = samples.iter().map(|sample| sample - mean).collect();
    let power = |samples: &[f64]| samples.iter().map(|x| x * x).sum::<f64>() / samples.len() as f64;
    // From −1 to 1: how much the samples resemble those `lag` later.
    let likeness = |lag: usize| {
        let products = samples.iter().zip(&samples[lag..]).map(|(a, b)| a * b);
        products.sum::<f64>() / (len - lag) as f64 / power(&samples)
    };
    // The means of short cycles are alike, whereas those of the parts of a longer one aren't.
    let means: Vec<f64> =
        samples.chunks(SHORT).map(|part| part.iter().sum::<f64>() / SHORT as f64).collect();
    let slow_share = power(&means) / power(&samples);

    // A cycle's halves tend to be opposites.
    Some(if may_be_one && likeness(len / 2) < -0.2 && slow_share > 0.1 {
        len
    } else if len <= LONG {
        if likeness(SHORT) > 0.5 && slow_share < 0.25 { SHORT } else { len }
    } else if !len.is_multiple_of(LONG) {
        SHORT
    } else {
        // In a table, each cycle tends to resemble its neighbour more than those further off.
        let repeats = likeness(SHORT) > likeness(LONG).max(0.5) && slow_share < 0.3;
        let is_short = repeats || slow_share < if len == WAVE_EDIT_SAMPLES { 0.125 } else { 0.02 };
        if is_short && len <= MAX_CYCLES * SHORT { SHORT } else { LONG }
    })
}

impl fmt::Display for Cycles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes: Vec<u8> = self.samples.iter().flat_map(|sample| sample.to_le_bytes()).collect();
        write!(f, "{}:{}", self.cycle_len, BASE64_STANDARD.encode(bytes))
    }
}

impl FromStr for Cycles {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (cycle_len, data) = text.trim().split_once(':').ok_or(Error::Damaged)?;
        let bytes = BASE64_STANDARD.decode(data).map_err(|_| Error::Damaged)?;
        let samples = bytes.as_chunks().0.iter().map(|pair| i16::from_le_bytes(*pair)).collect();
        Self::new(cycle_len.parse().map_err(|_| Error::Damaged)?, samples)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Saws that turn into squares, as a stereo 24-bit file.
    fn wav(cycle_len: usize, cycles: usize, tag: &[u8]) -> Vec<u8> {
        let sample_format = hound::SampleFormat::Int;
        let spec =
            hound::WavSpec { channels: 2, sample_rate: 44_100, bits_per_sample: 24, sample_format };
        let mut file = std::io::Cursor::new(Vec::new());
        let mut writer = hound::WavWriter::new(&mut file, spec).unwrap();
        for at in (0..cycle_len * cycles).flat_map(|at| [at; 2]) {
            let saw = (at % cycle_len) as f64 / cycle_len as f64 - 0.5;
            let square = 0.5_f64.copysign(saw) * (at / cycle_len) as f64 / cycles as f64;
            writer.write_sample((1e6 * (saw + square)) as i32).unwrap();
        }
        writer.finalize().unwrap();
        let mut file = file.into_inner();
        if !tag.is_empty() {
            file.splice(
                12..12,
                [b"clm ", &(tag.len() as u32).to_le_bytes()[..], tag, &[0][..tag.len() % 2]]
                    .concat(),
            );
        }
        file
    }

    #[test]
    fn the_cycles_are_found_with_or_without_a_tag_and_survive_embedding() {
        for (cycle_len, cycles, tag) in [
            (1024, 6, &b"<!>1024 01000000"[..]),
            (512, 3, b"<!>512 odd!"),
            (256, 8, b""),
            (256, 2, b""),
            (4096, 1, b""),
            (8192, 1, b""),
            (1024, 1, b""),
            (2048, 2, b""),
            (2048, 8, b""),
            (2048, 256, b""),
            (256, 64, b""),
            (256, 32, b""),
            (256, 33, b""),
            (2048, 1, b""),
            (600, 1, b""),
        ] {
            let table = Cycles::from_wav(&wav(cycle_len, cycles, tag)).unwrap();
            assert_eq!((table.cycle_len, table.cycles().len()), (cycle_len, cycles));
            assert_eq!(table.to_string().parse::<Cycles>().unwrap(), table);
        }
    }

    #[test]
    fn what_is_no_wavetable_is_refused() {
        let error = |file: &[u8]| Cycles::from_wav(file).unwrap_err();
        assert!(matches!(error(&wav(44_101, 1, b"")), Error::NoCycles(44_101)));
        assert!(matches!(error(&wav(2048, 257, b"")), Error::TooLarge));
        assert!(matches!(error(&wav(100, 3, b"<!>2048 ")), Error::BadCycleLen { .. }));
        assert!(matches!(error(&wav(2048, 2, b"")[..5000]), Error::NoWav));
        assert!(matches!(error(&wav(1, 0, b"")), Error::NoSound));
        assert!("0:AAAA".parse::<Cycles>().is_err());
    }
}
