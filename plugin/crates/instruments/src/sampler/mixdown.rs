//! The voice kernel. Each voice is resampled across its frames; those with filters are then gathered
//! sixteen channels at a time, and filtered side by side; and each is added to the outputs.

use consort_core::Stream;
use consort_dsp::filter::{BATCH, Batch};
use consort_dsp::resample::Resampler;
use consort_dsp::simd::Simd;
use consort_dsp::{QUANTUM, Quantum, prefetch};

use super::Stage;
use super::sound::Sample;
use super::voice::{Life, Reach, Voice, Windows};

pub struct Mixdown {
    resampler: Resampler,
    windows: Windows,
    unfiltered: [Quantum; 2],
    batch: Batch,
    /// The voices in the batch, how many those are, and how many lanes they take.
    batched: [u16; BATCH],
    count: usize,
    lanes: usize,
    is_moving: bool,
}

impl Default for Mixdown {
    fn default() -> Self {
        let (windows, unfiltered, batch, batched) = Default::default();
        Self {
            resampler: Resampler::shared(),
            windows,
            unfiltered,
            batch,
            batched,
            count: 0,
            lanes: 0,
            is_moving: false,
        }
    }
}

impl Mixdown {
    /// Adds a quantum of the `active` voices to `out`. Returns whether any of them is over.
    #[inline(always)]
    pub fn render<S: Simd>(
        &mut self,
        simd: S,
        (stage, stream): (&Stage<'_>, &Stream<Sample>),
        (voices, mut active): (&mut [Voice], &[u16]),
        now: u64,
        out: &mut [Quantum; 4],
    ) -> bool {
        let mut any_is_over = false;
        while let [slot, later @ ..] = active {
            let slot = *slot;
            if let Some(next) = later.get(1) {
                prefetch(voices.as_ptr().wrapping_add(usize::from(*next)), Voice::BUSY_LINES);
            }
            let voice = &mut voices[usize::from(slot)];
            let (channels, is_filtered) =
                (usize::from(voice.channels), voice.depth > 0 && !voice.is_mute);
            let has_room = !is_filtered || self.lanes + channels <= BATCH;
            if has_room && voice.life != Life::Over && voice.start < now + QUANTUM as u64 {
                let signals = match (voice.is_mute, is_filtered) {
                    (true, _) => &mut [],
                    (_, true) => &mut self.batch.signals[self.lanes..][..channels],
                    (_, false) => &mut self.unfiltered[..channels],
                };
                if !voice.is_mute {
                    let (samples, recordings) = (&*stage.sound.samples, &voice.recordings);
                    let reach =
                        Reach { samples, recordings, stream, cursor: 2 * usize::from(slot) };
                    let (filters, Windows { short, float }) =
                        ((self.resampler, stage.knobs.quality), &mut self.windows);
                    match (voice.is_short, signals.first_chunk_mut::<2>()) {
                        (true, Some(stereo)) => {
                            voice.playhead.read(simd, filters, reach, short, stereo)
                        }
                        (false, Some(stereo)) => {
                            voice.playhead.read(simd, filters, reach, float, stereo)
                        }
                        (true, None) => voice.playhead.read(
                            simd,
                            filters,
                            reach,
                            short,
                            std::array::from_mut(&mut signals[0]),
                        ),
                        (false, None) => voice.playhead.read(
                            simd,
                            filters,
                            reach,
                            float,
                            std::array::from_mut(&mut signals[0]),
                        ),
                    }
                }
                if is_filtered {
                    if voice.start > now {
                        signals
                            .iter_mut()
                            .for_each(|signal| signal[..(voice.start - now) as usize].fill(0.0));
                    }
                    for channel in 0..channels {
                        self.batch.fill(
                            self.lanes + channel,
                            voice.sections[..voice.depth.into()].iter().map(|pair| &pair[channel]),
                        );
                    }
                    self.batched[self.count] = slot;
                    (self.count, self.lanes) = (self.count + 1, self.lanes + channels);
                    self.is_moving |= voice.sections_move;
                } else {
                    voice.mix(simd, stage, now, signals, out);
                }
            }
            any_is_over |= voice.life == Life::Over;
            if has_room {
                active = later;
            }
            if self.count > 0 && (!has_room || self.lanes == BATCH || active.is_empty()) {
                any_is_over |= self.filter(simd, stage, voices, now, out);
            }
        }
        any_is_over
    }

    #[inline(always)]
    fn filter<S: Simd>(
        &mut self,
        simd: S,
        stage: &Stage<'_>,
        voices: &mut [Voice],
        now: u64,
        out: &mut [Quantum; 4],
    ) -> bool {
        self.batch.run(simd, std::mem::take(&mut self.is_moving));
        let (mut lane, mut any_is_over) = (0, false);
        for &slot in &self.batched[..self.count] {
            let voice = &mut voices[usize::from(slot)];
            let channels = usize::from(voice.channels);
            for channel in 0..channels {
                self.batch.update(
                    lane + channel,
                    voice.sections[..voice.depth.into()].iter_mut().map(|pair| &mut pair[channel]),
                );
            }
            voice.mix(simd, stage, now, &self.batch.signals[lane..][..channels], out);
            any_is_over |= voice.life == Life::Over;
            lane += channels;
        }
        (self.count, self.lanes) = (0, 0);
        any_is_over
    }
}
