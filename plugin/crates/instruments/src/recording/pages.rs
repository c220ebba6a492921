//! Frames in memory, as the voices read them: one or two channels, each in one piece.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use consort_dsp::math;
use consort_dsp::resample::Sample;
use consort_formats::audio::{Decoder, Error, Info, fold_down};

/// The frames in a page of a sample that streams.
pub const PAGE_FRAMES: usize = 4096;
/// So many are decoded at a time.
const PIECE_SAMPLES: usize = 1 << 15;
/// +40 dBFS. Float files may hold anything.
const LOUDEST: f32 = 100.0;

/// Some frames of the left channel and of the right, which in mono are the same.
#[derive(Clone)]
pub enum Page {
    /// Of a recording that has no more than 16 bits.
    Short([Arc<[i16]>; 2]),
    /// Of any other.
    Float([Arc<[f32]>; 2]),
}

/// A type that pages hold.
pub trait Kept: Sample {
    /// One channel of a page, if that is of this type.
    fn of(page: &Page, channel: usize) -> &[Self];
}

impl Kept for i16 {
    #[inline(always)]
    fn of(page: &Page, channel: usize) -> &[Self] {
        if let Page::Short(channels) = page { &channels[channel] } else { &[] }
    }
}

impl Kept for f32 {
    #[inline(always)]
    fn of(page: &Page, channel: usize) -> &[Self] {
        if let Page::Float(channels) = page { &channels[channel] } else { &[] }
    }
}

pub fn channels(info: &Info) -> usize {
    info.channels.min(2)
}

/// A mix of many channels needs more than 16 bits.
pub fn is_short(info: &Info) -> bool {
    info.fits_16_bits && info.channels <= 2
}

pub fn bytes_a_frame(info: &Info) -> u64 {
    channels(info) as u64 * if is_short(info) { 2 } else { 4 }
}

pub fn tamed(sample: f32) -> f32 {
    if sample.is_nan() { 0.0 } else { math::flush(sample.clamp(-LOUDEST, LOUDEST)) }
}

/// Is told of each piece's bytes, and may end the reading.
pub type Count<'a> = &'a dyn Fn(u64) -> io::Result<()>;

impl Page {
    pub(super) fn read(
        decoder: &mut Decoder,
        info: &Info,
        frames: Range<u64>,
        count: Count<'_>,
    ) -> Result<Self, Error> {
        let is_same =
            (decoder.info().channels, decoder.info().frames) == (info.channels, info.frames);
        if !is_same {
            Err(Error::Damaged("it has changed since it was loaded".to_owned()))
        } else if is_short(info) {
            planes(decoder, info, frames, count, i16::from_f32).map(Self::Short)
        } else {
            planes(decoder, info, frames, count, tamed).map(Self::Float)
        }
    }

    /// The left of one page with the right of another.
    pub(crate) fn beside(&self, right: &Self) -> Self {
        match (self, right) {
            (Self::Short([left, _]), Self::Short([_, right])) => {
                Self::Short([left, right].map(Arc::clone))
            }
            (Self::Float([left, _]), Self::Float([_, right])) => {
                Self::Float([left, right].map(Arc::clone))
            }
            _ => self.clone(),
        }
    }

    pub(super) fn frames(&self) -> usize {
        i16::of(self, 0).len() + f32::of(self, 0).len()
    }

    /// The lowest and the highest sample in a range of frames.
    pub(super) fn extremes(&self, frames: Range<usize>) -> [f32; 2] {
        fn of<T: Kept>(
            channels: &[Arc<[T]>; 2],
            frames: Range<usize>,
            widen: impl Fn((T, T), &T) -> (T, T),
        ) -> [f32; 2] {
            let distinct = &channels[usize::from(Arc::ptr_eq(&channels[0], &channels[1]))..];
            let samples = distinct.iter().flat_map(|channel| {
                &channel[frames.start.min(channel.len())..frames.end.min(channel.len())]
            });
            let (low, high) = samples.fold(Default::default(), widen);
            [low.to_f32(), high.to_f32()]
        }
        match self {
            Self::Short(all) => of(all, frames, |(low, high), &one| (low.min(one), high.max(one))),
            Self::Float(all) => of(all, frames, |(low, high), &one| (low.min(one), high.max(one))),
        }
    }
}

fn planes<T: Sample>(
    decoder: &mut Decoder,
    info: &Info,
    frames: Range<u64>,
    count: Count<'_>,
    keep: impl Fn(f32) -> T,
) -> Result<[Arc<[T]>; 2], Error> {
    let (len, width) = ((frames.end - frames.start) as usize, info.channels);
    let mut planes: Vec<Arc<[T]>> =
        (0..channels(info)).map(|_| std::iter::repeat_n(T::default(), len).collect()).collect();
    let mut buffer = vec![0.0; (PIECE_SAMPLES / width).min(len) * width];
    for done in (0..len).step_by(PIECE_SAMPLES / width) {
        let piece = &mut buffer[..(len - done).min(PIECE_SAMPLES / width) * width];
        decoder.read(frames.start + done as u64, piece)?;
        for (side, plane) in planes.iter_mut().enumerate() {
            let plane = Arc::get_mut(plane).expect("nobody else has it yet")[done..].iter_mut();
            match width {
                1 => plane.zip(&*piece).for_each(|(out, sample)| *out = keep(*sample)),
                2 => plane
                    .zip(piece.as_chunks::<2>().0)
                    .for_each(|(out, frame)| *out = keep(frame[side])),
                _ => plane
                    .zip(piece.chunks(width))
                    .for_each(|(out, frame)| *out = keep(fold_down(frame, side))),
            }
        }
        count((piece.len() / width) as u64 * bytes_a_frame(info))?;
    }
    Ok([0, planes.len() - 1].map(|side| Arc::clone(&planes[side])))
}
