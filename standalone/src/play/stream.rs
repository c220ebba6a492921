//! The audio callback.

use std::sync::Arc;

use consort_rack::{Cue, Rack, Score};
use cpal::traits::DeviceTrait;
use cpal::{Error, ErrorKind, FromSample, I24, SampleFormat, SizedSample, Stream, U24};

use super::clock::Clock;
use super::device::Output;
use crate::wav::channel_sample;

/// Larger buffers are rendered in pieces.
const MAX_PIECE: usize = 8192;
/// Just under 1, which would wrap round in a 24-bit format.
const FULL_SCALE: f32 = 1.0 - f32::EPSILON;

pub struct Player {
    rack: Rack,
    score: Score,
    clock: Arc<Clock>,
    stereo: [Vec<f32>; 2],
}

impl Player {
    pub fn new(rack: Rack, score: Score, clock: Arc<Clock>) -> Self {
        Self { rack, score, clock, stereo: [vec![0.0; MAX_PIECE], vec![0.0; MAX_PIECE]] }
    }

    fn fill<T: SizedSample + FromSample<f32>>(&mut self, out: &mut [T], channels: usize) {
        self.clock.tick(self.rack.frame(), out.len() / channels);
        for piece in out.chunks_mut(MAX_PIECE * channels) {
            let frames = piece.len() / channels;
            let [left, right] = self.stereo.each_mut().map(|channel| &mut channel[..frames]);
            let events = self.score.next_block(frames).filter_map(Cue::for_the_rack);
            self.rack.process([left, right], events);
            for ((frame, &left), &right) in
                piece.chunks_exact_mut(channels).zip(&*left).zip(&*right)
            {
                for (channel, out) in frame.iter_mut().enumerate() {
                    // Whatever the patch's output stage lets through, the device gets no more than this.
                    let sample = channel_sample(channel, channels, [left, right]);
                    *out = T::from_sample(sample.clamp(-FULL_SCALE, FULL_SCALE));
                }
            }
        }
    }
}

/// Opens the output in its own sample format.
pub fn open(
    output: &Output,
    mut player: Player,
    on_error: impl FnMut(Error) + Send + 'static,
) -> Result<Stream, Error> {
    let channels = usize::from(output.config.channels);
    macro_rules! open_as {
        ($($format:ident => $sample:ty),*) => {
            match output.format {
                $(SampleFormat::$format => output.device.build_output_stream(
                    output.config,
                    move |out: &mut [$sample], _| player.fill(out, channels),
                    on_error,
                    None,
                ),)*
                other => {
                    Err(Error::with_message(ErrorKind::UnsupportedConfig, format!("its samples are {other}")))
                }
            }
        };
    }
    open_as!(F32 => f32, F64 => f64, I8 => i8, I16 => i16, I24 => I24, I32 => i32, I64 => i64,
        U8 => u8, U16 => u16, U24 => U24, U32 => u32, U64 => u64)
}
