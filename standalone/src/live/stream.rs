//! The audio callback.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use consort_rack::core::notes::Message;
use consort_rack::core::{Receiver, Sender, Transport};
use consort_rack::{Cue, Rack, Score};
use cpal::traits::DeviceTrait;
use cpal::{Error, ErrorKind, FromSample, I24, SampleFormat, SizedSample, Stream, U24};

use super::clock::{Anchor, Clock};
use super::device::Output;
use super::{FREE, Signals};
use crate::wav::channel_sample;

/// Larger buffers are rendered in pieces.
const MAX_PIECE: usize = 8192;
/// Just under 1, which would wrap round in a 24-bit format.
const FULL_SCALE: f32 = 1.0 - f32::EPSILON;

pub struct Player {
    rack: Rack,
    score: Box<Score>,
    /// Blocks and frames until the score begins, while the last one's sound ends.
    lead: (u8, usize),
    /// New songs come through the first, and go to be freed through the second.
    songs: (Receiver<Box<Score>>, Sender<Box<Score>>),
    clock: (Arc<Clock>, Anchor),
    signals: Arc<Signals>,
    tape: Sender<[f32; 2]>,
    stereo: [Vec<f32>; 2],
}

impl Player {
    pub fn new(
        rack: Rack,
        score: Score,
        clock: Arc<Clock>,
        songs: (Receiver<Box<Score>>, Sender<Box<Score>>),
        signals: Arc<Signals>,
    ) -> Self {
        Self {
            rack,
            score: Box::new(score),
            lead: (0, 0),
            songs,
            clock: (clock, Anchor::default()),
            tape: signals.tape.sender().expect(FREE),
            signals,
            stereo: [vec![0.0; MAX_PIECE], vec![0.0; MAX_PIECE]],
        }
    }

    fn render(&mut self, frames: usize) {
        if let Some(score) = self.songs.0.receive() {
            let _ = self.songs.1.send(std::mem::replace(&mut self.score, score));
            self.signals.song_frame.store(0, Relaxed);
            self.signals.songs_begun.fetch_add(1, Relaxed);
            self.rack.hush();
            self.lead = (2, (Rack::HUSH_S * self.signals.sample_rate as f32) as usize);
        }
        let out = self.stereo.each_mut().map(|channel| &mut channel[..frames]);
        if self.lead == (0, 0) {
            self.rack.process(out, self.score.next_block(frames).filter_map(Cue::for_the_rack));
        } else {
            self.lead = match self.lead {
                (blocks, 0) => (blocks - 1, 0),
                (blocks, left) => (blocks, left.saturating_sub(frames)),
            };
            let start = [Message::Tempo(Transport::DEFAULT_BPM), Message::Locate(0.0)];
            self.rack.process(out, start.map(|message| (frames, message)));
        }
        self.signals.song_frame.store(self.score.frame(), Relaxed);
        if self.rack.has_news() {
            self.signals.has_news.store(true, Relaxed);
        }
        if self.signals.is_recording.load(Relaxed) {
            let [left, right] = &self.stereo;
            let unsent = (0..frames).filter(|&at| self.tape.send([left[at], right[at]]).is_err());
            self.signals.unrecorded_frames.fetch_add(unsent.count() as u64, Relaxed);
        }
    }

    fn fill<T: SizedSample + FromSample<f32>>(&mut self, out: &mut [T], channels: usize) {
        let (clock, anchor) = &mut self.clock;
        clock.tick(anchor, clock.now_s(), self.rack.frame(), out.len() / channels);
        for piece in out.chunks_mut(MAX_PIECE * channels) {
            self.render(piece.len() / channels);
            let [left, right] = &self.stereo;
            for ((frame, &left), &right) in piece.chunks_exact_mut(channels).zip(left).zip(right) {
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
