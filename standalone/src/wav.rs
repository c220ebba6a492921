//! Writing WAV files.

use std::fs::File;
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use atomic_write_file::AtomicWriteFile;
use consort_rack::core::dsp::Random;
use consort_rack::space::Layout;

/// A WAV file's sizes have 32 bits, and its header takes a little of that.
const MAX_DATA_BYTES: u64 = u32::MAX as u64 - 128;

/// Where the header of a file with more than two channels says which speakers they are for.
const SPEAKER_MASK_AT: u64 = 40;

/// How a sample is stored.
#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq)]
pub enum Depth {
    #[value(name = "16")]
    Bits16 = 16,
    #[value(name = "24")]
    Bits24 = 24,
    #[value(name = "32", alias = "float")]
    Float = 32,
}

#[derive(Clone, Copy)]
pub struct Format {
    pub sample_rate: u32,
    pub channels: u16,
    pub depth: Depth,
}

impl Format {
    pub fn max_frames(self) -> u64 {
        MAX_DATA_BYTES / (self.depth as u64 / 8 * u64::from(self.channels))
    }

    /// The speakers that its channels stand for.
    pub fn layout(self) -> Layout {
        Layout::of_channels(self.channels.into()).unwrap_or_default()
    }

    /// Refuses a render that could come to more frames than a file holds.
    pub fn check_length(self, frames: u64) -> Result<()> {
        let [wanted, most] =
            [frames, self.max_frames()].map(|frames| frames / u64::from(self.sample_rate));
        ensure!(
            frames <= self.max_frames(),
            "the render could last {wanted} s, and a WAV file in this format holds {most} s; shorten it with --duration"
        );
        Ok(())
    }

    /// hound names the first speakers of WAV's list, which quad and 7.1 are not.
    fn speaker_mask(self) -> Option<u32> {
        match self.channels {
            4 => Some(0x33),
            8 => Some(0x63F),
            _ => None,
        }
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

/// Takes sound for a file.
pub struct Sink<'a> {
    writer: hound::WavWriter<BufWriter<&'a File>>,
    depth: Depth,
    dither: Random,
    /// How many samples have passed the full scale of whole numbers.
    clipped: u64,
    has_failed: bool,
}

impl<'a> Sink<'a> {
    /// `seed` is that of the dither.
    pub fn new(file: &'a File, format: Format, seed: u32) -> Result<Self, hound::Error> {
        let Format { sample_rate, channels, depth } = format;
        let sample_format = if depth == Depth::Float {
            hound::SampleFormat::Float
        } else {
            hound::SampleFormat::Int
        };
        let spec =
            hound::WavSpec { channels, sample_rate, bits_per_sample: depth as u16, sample_format };
        let writer = hound::WavWriter::new(BufWriter::with_capacity(1 << 16, file), spec)?;
        Ok(Self { writer, depth, dither: Random::new(seed.into()), clipped: 0, has_failed: false })
    }

    /// Leaves the file whole, with all that has been written so far.
    pub fn flush(&mut self) -> Result<(), hound::Error> {
        self.writer.flush()
    }

    /// Takes stereo, or as many channels as the file has.
    pub fn write(&mut self, given: &[&[f32]]) -> Result<(), hound::Error> {
        self.write_frames(given).inspect_err(|_| self.has_failed = true)
    }

    fn write_frames(&mut self, given: &[&[f32]]) -> Result<(), hound::Error> {
        let channels = usize::from(self.writer.spec().channels);
        for frame in 0..given[0].len() {
            for channel in 0..channels {
                let sample = match given {
                    [left, right] => channel_sample(channel, channels, [left[frame], right[frame]]),
                    _ => given[channel][frame],
                };
                if self.depth == Depth::Float {
                    self.writer.write_sample(sample)?;
                } else {
                    let whole = self.quantize(sample);
                    self.writer.write_sample(whole)?;
                }
            }
        }
        Ok(())
    }

    /// With triangular dither, which leaves an error that doesn't follow the sound. Silence stays silent.
    fn quantize(&mut self, sample: f32) -> i32 {
        if sample == 0.0 {
            return 0;
        }
        self.clipped += u64::from(sample.abs() > 1.0);
        let (full, noise) =
            (f64::from(1 << (self.depth as u32 - 1)), self.dither.unit() - self.dither.unit());
        // Above zero, dropping the fraction rounds down.
        let raised = f64::from(sample) * full + f64::from(noise) + (full + 0.5);
        raised.clamp(0.0, 2.0 * full - 1.0) as i32 - full as i32
    }
}

/// A whole file that has yet to take its place. Dropped, it leaves nothing behind.
#[must_use]
pub struct Draft<'a>(&'a Path, Option<AtomicWriteFile>);

impl Draft<'_> {
    pub fn commit(self) -> Result<()> {
        self.1.map_or(Ok(()), AtomicWriteFile::commit).with_context(|| cant_write(self.0))
    }
}

fn cant_write(path: &Path) -> String {
    format!("can't write {}", path.display())
}

/// Has `fill` write the file, and leaves any older one as it is.
pub fn write<'a>(
    path: &'a Path,
    (format, seed): (Format, u32),
    fill: impl FnOnce(&mut Sink<'_>) -> Result<()>,
) -> Result<Draft<'a>> {
    let mut is_the_files_fault = true;
    let written = to_draft(path, |mut file| {
        let mut sink = Sink::new(file, format, seed)?;
        fill(&mut sink).inspect_err(|_| is_the_files_fault = sink.has_failed)?;
        if sink.clipped > 0 {
            log::warn!(
                "{} samples of {} are clipped; lower the level, or write floats",
                sink.clipped,
                path.display()
            );
        }
        sink.writer.finalize()?;
        if let Some(mask) = format.speaker_mask() {
            file.seek(SeekFrom::Start(SPEAKER_MASK_AT))?;
            file.write_all(&mask.to_le_bytes())?;
        }
        Ok(())
    });
    let draft = written.map(|file| Draft(path, file));
    if is_the_files_fault { draft.with_context(|| cant_write(path)) } else { draft }
}

fn to_draft(
    path: &Path,
    write_to: impl FnOnce(&File) -> Result<()>,
) -> Result<Option<AtomicWriteFile>> {
    // Through a link, it is the file behind it that is replaced.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    if path.is_dir() {
        bail!("it is a folder");
    } else if path.exists() && !path.is_file() {
        // A device such as /dev/null is written to, not replaced.
        let mut device = File::options().write(true).open(path)?;
        device.rewind().context("a WAV file can't be written to a pipe")?;
        return write_to(&device).map(|()| None);
    }
    let file = AtomicWriteFile::open(path)?;
    write_to(file.as_file())?;
    Ok(Some(file))
}
