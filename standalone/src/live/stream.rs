//! The output's callback.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use consort_rack::buffers::Capture;
use consort_rack::core::notes::Message;
use consort_rack::core::{Inbox, Sender, Transport};
use consort_rack::{Cue, Rack, Score};
use cpal::traits::DeviceTrait;
use cpal::{Error, FromSample, SizedSample, Stream};

use super::clock::{Anchor, Clock};
use super::device::Opening;

use super::Signals;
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
    songs: Inbox<Score>,
    microphone: Box<Option<Capture>>,
    microphones: Inbox<Option<Capture>>,
    heard: [Vec<f32>; 2],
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
        (songs, microphones): (Inbox<Score>, Inbox<Option<Capture>>),
        signals: Arc<Signals>,
    ) -> Self {
        Self {
            rack,
            score: Box::new(score),
            lead: (0, 0),
            songs,
            microphone: Box::default(),
            microphones,
            heard: [vec![0.0; MAX_PIECE], vec![0.0; MAX_PIECE]],
            clock: (clock, Anchor::default()),
            tape: signals.tape.sender().expect("a new ring's ends are free"),
            signals,
            stereo: [vec![0.0; MAX_PIECE], vec![0.0; MAX_PIECE]],
        }
    }

    fn listen(&mut self, frames: usize) {
        self.microphones.take_over(&mut self.microphone);
        self.rack.set_monitoring(self.signals.is_monitoring.load(Relaxed));
        let Some(microphone) = &mut *self.microphone else { return };
        microphone.read(self.heard.each_mut().map(|channel| &mut channel[..frames]));
        for (channel, peak) in self.heard.iter().zip(&self.signals.input_peaks) {
            // As integers, magnitudes keep their order.
            peak.fetch_max(
                channel[..frames].iter().map(|sample| sample.abs().to_bits()).max().unwrap_or(0),
                Relaxed,
            );
        }
    }

    fn render(&mut self, frames: usize) {
        if self.songs.take_over(&mut self.score) {
            self.signals.song_frame.store(0, Relaxed);
            self.signals.songs_begun.fetch_add(1, Relaxed);
            self.rack.hush();
            self.lead = (2, (Rack::HUSH_S * self.signals.sample_rate as f32) as usize);
        }
        self.listen(frames);
        let input = self
            .microphone
            .is_some()
            .then(|| self.heard.each_ref().map(|channel| &channel[..frames]));
        let out = &mut self.stereo.each_mut().map(|channel| &mut channel[..frames]);
        if self.lead == (0, 0) {
            self.rack.process_with(
                input,
                out,
                self.score.next_block(frames).filter_map(Cue::for_the_rack),
            );
        } else {
            self.lead = match self.lead {
                (blocks, 0) => (blocks - 1, 0),
                (blocks, left) => (blocks, left.saturating_sub(frames)),
            };
            let start = [Message::Tempo(Transport::DEFAULT_BPM), Message::Locate(0.0)];
            self.rack.process_with(input, out, start.map(|message| (frames, message)));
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
    output: &Opening,
    mut player: Player,
    on_error: impl FnMut(Error) + Send + 'static,
) -> Result<Stream, Error> {
    let channels = usize::from(output.config.channels);
    with_samples!(output.format, T => {
        output.device.build_output_stream(output.config, move |out: &mut [T], _| player.fill(out, channels), on_error, None)
    })
}
