//! The voice kernel. Each voice is resampled across its frames; those with filters are then gathered
//! sixteen channels at a time, and filtered side by side; and each is added to the outputs.

use consort_core::{Failure, Stream};
use consort_dsp::filter::{BATCH, Batch};
use consort_dsp::resample::Resampler;
use consort_dsp::simd::Simd;
use consort_dsp::{QUANTUM, Quantum};

use super::Stage;
use super::fader::Fader;
use super::sound::Sample;
use super::voice::{Life, Voice};
use crate::recording::playhead::{Frames as Reach, Windows};

/// What a quantum has done to the voices.
#[derive(Default)]
pub struct Outcome {
    pub any_is_over: bool,
    /// How many have found their streams dry.
    pub starved: u64,
}

/// Channels that wait to be mixed, lane by lane.
#[derive(Default)]
struct Queue {
    lanes: usize,
    faders: [Fader; BATCH],
    curves: [Quantum; BATCH],
}

pub struct Mixdown {
    resampler: Resampler,
    windows: Windows,
    plain: [Quantum; BATCH],
    batch: Batch,
    /// The voice and the channel in each lane of the batch.
    owners: [(u16, bool); BATCH],
    is_moving: bool,
    /// For the plain signals, and for the batch.
    queues: [Queue; 2],
}

impl Default for Mixdown {
    fn default() -> Self {
        let (windows, plain, batch, owners, is_moving, queues) = Default::default();
        Self { resampler: Resampler::shared(), windows, plain, batch, owners, is_moving, queues }
    }
}

impl Mixdown {
    /// Adds a quantum of the `active` voices to `out`.
    #[inline(always)]
    pub fn render<S: Simd>(
        &mut self,
        simd: S,
        (stage, now): (&Stage<'_>, u64),
        stream: &mut Stream<Sample>,
        (voices, active): (&mut [Voice], &[u16]),
        out: &mut [Quantum; 4],
    ) -> Result<Outcome, Failure> {
        let mut outcome = Outcome::default();
        for (index, &slot) in active.iter().enumerate() {
            if let Some(&[next, later]) = active.get(index + 1..index + 3) {
                voices[usize::from(next)].playhead.prefetch();
                Voice::prefetch(voices.as_ptr().wrapping_add(later.into()));
            }
            let mut voice = &mut voices[usize::from(slot)];
            if voice.needs_care(now) {
                outcome.starved += u64::from(!voice.care(stage, (stream, cursor(slot)), now)?);
                if !voice.is_playing(now) {
                    outcome.any_is_over |= voice.life == Life::Over;
                    continue;
                }
            }
            let is_filtered = voice.depth > 0;
            if self.queues[usize::from(is_filtered)].lanes + usize::from(voice.channels) > BATCH {
                self.empty(simd, is_filtered, voices, out);
                voice = &mut voices[usize::from(slot)];
            }
            match (voice.is_mute, voice.channels) {
                (true, _) => voice.advance((stage, now), &mut [], &mut []),
                (_, 1) => self.enqueue::<S, 1>(simd, (stage, now), stream, (voice, slot)),
                (_, _) => self.enqueue::<S, 2>(simd, (stage, now), stream, (voice, slot)),
            }
            outcome.any_is_over |= voice.life == Life::Over;
        }
        for is_filtered in [false, true] {
            if self.queues[usize::from(is_filtered)].lanes > 0 {
                self.empty(simd, is_filtered, voices, out);
            }
        }
        Ok(outcome)
    }

    /// Resamples a voice into the next lanes of its queue, and moves it on.
    #[inline(always)]
    fn enqueue<S: Simd, const CHANNELS: usize>(
        &mut self,
        simd: S,
        (stage, now): (&Stage<'_>, u64),
        stream: &Stream<Sample>,
        (voice, slot): (&mut Voice, u16),
    ) {
        let queue = &mut self.queues[usize::from(voice.depth > 0)];
        let (lane, mut signals) = (queue.lanes, &mut self.plain);
        assert!(lane <= BATCH - CHANNELS, "room has been made");
        queue.lanes += CHANNELS;
        if voice.depth > 0 {
            for channel in 0..CHANNELS {
                self.batch.fill(lane + channel, &voice.sections, (channel, voice.depth));
                self.owners[lane + channel] = (slot, channel > 0);
            }
            self.is_moving |= voice.sections_move;
            signals = &mut self.batch.signals;
        }
        let (signals, recordings) = (from_lane::<_, CHANNELS>(signals, lane), &voice.recordings);
        let reach =
            || Reach { samples: &stage.sound.samples, recordings, stream, cursor: cursor(slot) };
        let (filters, windows) = ((self.resampler, stage.knobs.quality), &mut self.windows);
        match voice.is_short {
            true => voice.playhead.read(simd, filters, reach, &mut windows.short, signals),
            false => voice.playhead.read(simd, filters, reach, &mut windows.float, signals),
        }
        // Filters mustn't hear what lies before the first frame.
        if voice.start > now {
            for signal in signals {
                signal[..(voice.start - now) as usize % QUANTUM].fill(0.0);
            }
        }
        let faders = from_lane::<_, CHANNELS>(&mut queue.faders, lane);
        voice.advance((stage, now), faders, from_lane(&mut queue.curves, lane));
    }

    /// Filters and mixes the channels of a queue.
    #[inline(never)]
    fn empty<S: Simd>(
        &mut self,
        simd: S,
        is_filtered: bool,
        voices: &mut [Voice],
        [left, right, sends @ ..]: &mut [Quantum; 4],
    ) {
        let queue = &mut self.queues[usize::from(is_filtered)];
        let lanes = std::mem::take(&mut queue.lanes).min(BATCH);
        if is_filtered {
            let is_moving = std::mem::take(&mut self.is_moving);
            simd.vectorize(
                #[inline(always)]
                || {
                    self.batch.run(simd, lanes, is_moving);
                    for (lane, &(slot, is_right)) in self.owners[..lanes].iter().enumerate() {
                        let sections = &mut voices[usize::from(slot)].sections;
                        self.batch.update(lane, sections, is_right.into());
                    }
                },
            );
        }
        let signals = if is_filtered { &self.batch.signals } else { &self.plain };
        simd.vectorize(
            #[inline(always)]
            || {
                let mut sides = [left.load(simd), right.load(simd)];
                for ((signal, fader), curve) in
                    signals[..lanes].iter().zip(&queue.faders).zip(&queue.curves)
                {
                    fader.mix((signal.load(simd), curve), &mut sides, sends);
                }
                left.store(sides[0]);
                right.store(sides[1]);
            },
        );
    }
}

/// The first of a voice's two cursors in the stream.
#[inline(always)]
pub fn cursor(slot: u16) -> usize {
    2 * usize::from(slot)
}

#[inline(always)]
fn from_lane<T, const CHANNELS: usize>(row: &mut [T; BATCH], lane: usize) -> &mut [T; CHANNELS] {
    row[lane..].first_chunk_mut().expect("room has been made")
}
