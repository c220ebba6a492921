//! Writing WAV files.

use std::fs::File;
use std::io::{BufWriter, Seek};
use std::path::Path;

use anyhow::{Context, Result, bail};
use atomic_write_file::AtomicWriteFile;

/// A WAV file's sizes have 32 bits, and its header takes a little of that.
const MAX_DATA_BYTES: u64 = u32::MAX as u64 - 128;

/// The format of a 32-bit float file.
#[derive(Clone, Copy)]
pub struct Format {
    pub sample_rate: u32,
    pub channels: u16,
}

impl Format {
    pub fn max_frames(self) -> u64 {
        MAX_DATA_BYTES / (4 * u64::from(self.channels))
    }
}

/// One channel of a device or file. A single one has both sides; past two, they are silent.
#[inline]
pub fn channel_sample(channel: usize, channels: usize, [left, right]: [f32; 2]) -> f32 {
    match (channel, channels) {
        (0, 1) => 0.5 * (left + right),
        (0, _) => left,
        (1, _) => right,
        _ => 0.0,
    }
}

/// Takes stereo sound for a file.
pub struct Sink<'a>(hound::WavWriter<BufWriter<&'a File>>);

impl<'a> Sink<'a> {
    pub fn new(
        file: &'a File,
        Format { sample_rate, channels }: Format,
    ) -> Result<Self, hound::Error> {
        let sample_format = hound::SampleFormat::Float;
        let spec = hound::WavSpec { channels, sample_rate, bits_per_sample: 32, sample_format };
        Ok(Self(hound::WavWriter::new(BufWriter::with_capacity(1 << 16, file), spec)?))
    }

    /// Leaves the file whole, with all that has been written so far.
    pub fn flush(&mut self) -> Result<(), hound::Error> {
        self.0.flush()
    }

    pub fn write(&mut self, [left, right]: [&[f32]; 2]) -> Result<(), hound::Error> {
        let channels = usize::from(self.0.spec().channels);
        for (&left, &right) in left.iter().zip(right) {
            for channel in 0..channels {
                self.0.write_sample(channel_sample(channel, channels, [left, right]))?;
            }
        }
        Ok(())
    }
}

/// Has `fill` write the file, which takes the place of an older one only if all goes well.
pub fn write(
    path: &Path,
    format: Format,
    fill: impl FnOnce(&mut Sink<'_>) -> Result<()>,
) -> Result<()> {
    let write_to = |file: &File| {
        let mut sink = Sink::new(file, format)?;
        fill(&mut sink)?;
        anyhow::Ok(sink.0.finalize()?)
    };
    // Through a link, it is the file behind it that is replaced.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    if path.is_dir() {
        bail!("it is a folder");
    } else if path.exists() && !path.is_file() {
        // A device such as /dev/null is written to, not replaced.
        let mut device = File::options().write(true).open(path)?;
        device.rewind().context("a WAV file can't be written to a pipe")?;
        return write_to(&device);
    }
    let file = AtomicWriteFile::open(path)?;
    write_to(file.as_file())?;
    Ok(file.commit()?)
}
