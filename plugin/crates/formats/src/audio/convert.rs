//! A recording in stereo, at another sample rate.

use consort_core::dsp::resample::{FRAME, MAX_STEP, Quality, Resampler};
use consort_core::dsp::{QUANTUM, Quantum, SimdLevel, vectorize};

use super::{Decoder, Error, Source};

/// How many frames are worked out from one read of the file.
const PIECE_FRAMES: usize = 16_384;

/// Reads any frames of a recording, as left and right at a rate of the caller's choice. They are the
/// same however they are asked for.
pub struct Converter {
    decoder: Decoder,
    step: i64,
}

impl Converter {
    /// Reads the header.
    pub fn open(source: &Source, sample_rate: f32) -> Result<Self, Error> {
        let decoder = Decoder::open(source)?;
        let rate = decoder.info().rate;
        match (f64::from(rate) / f64::from(sample_rate) * FRAME as f64).round() as i64 {
            step @ 1..=MAX_STEP => Ok(Self { decoder, step }),
            _ => Err(Error::Unsupported(format!("{rate} Hz is over 64 times {sample_rate} Hz"))),
        }
    }

    /// Its length at the new rate.
    pub fn frames(&self) -> u64 {
        (self.decoder.info().frames * FRAME as u64 + self.step as u64 / 2) / self.step as u64
    }

    /// So many frames from `first` on, which is a multiple of [`QUANTUM`]. It stops at the end.
    pub fn read(&mut self, first: u64, count: usize) -> Result<Vec<[f32; 2]>, Error> {
        let count = self.frames().saturating_sub(first).min(count as u64) as usize;
        let mut frames = vec![[0.0; 2]; count];
        let (resampler, step) = (Resampler::shared(), self.step);
        let span = |frame: usize| {
            Resampler::span(Quality::Best, (first as i64 + frame as i64) * step, step)
        };
        for (done, piece) in (0..).step_by(PIECE_FRAMES).zip(frames.chunks_mut(PIECE_FRAMES)) {
            let origin = span(done).start;
            let sides = self.sides(origin, span(done + piece.len()).end)?;
            for (frame, out) in (done..).step_by(QUANTUM).zip(piece.chunks_mut(QUANTUM)) {
                let (span, mut read) = (span(frame), [Quantum::SILENT; 2]);
                let windows = sides.each_ref().map(|side| {
                    &side[(span.start - origin) as usize..(span.end - origin) as usize]
                });
                let how = (Quality::Best, (first as i64 + frame as i64) * step, step);
                vectorize!(SimdLevel::best(), simd => resampler.read(simd, how, windows, &mut read));
                out.iter_mut().enumerate().for_each(|(at, out)| *out = [read[0][at], read[1][at]]);
            }
        }
        Ok(frames)
    }

    /// The recording's own frames, with silence before the first.
    fn sides(&mut self, start: i64, end: i64) -> Result<[Vec<f32>; 2], Error> {
        let width = self.decoder.info().channels;
        let mut samples = vec![0.0; (end - start) as usize * width];
        self.decoder.read(start.max(0) as u64, &mut samples[(-start).max(0) as usize * width..])?;
        let of = |frame: &[f32], side| if width == 1 { frame[0] } else { fold_down(frame, side) };
        Ok([0, 1].map(|side| samples.chunks(width).map(|frame| of(frame, side)).collect()))
    }
}

/// One side of a frame of two channels or more, in the usual order of WAV and FLAC. As in ITU-R
/// BS.775, the centre and the surrounds come in 3 dB down, and the bass effects channel not at all.
pub fn fold_down(frame: &[f32], side: usize) -> f32 {
    let (centre, surrounds) = match frame.len() {
        3 | 5 => (frame[2], &frame[3..]),
        6 | 8 => (frame[2], &frame[4..]),
        7 => (frame[2] + frame[4] * std::f32::consts::FRAC_1_SQRT_2, &frame[5..]),
        _ => (0.0, &frame[2..]),
    };
    frame[side]
        + (centre + surrounds.iter().skip(side).step_by(2).sum::<f32>())
            * std::f32::consts::FRAC_1_SQRT_2
}
