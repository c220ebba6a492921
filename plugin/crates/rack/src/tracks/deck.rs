//! The audio thread's end of a pool of tracks.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use consort_core::{Reader, Receiver, Stream};
use consort_dsp::simd::Simd;
use consort_dsp::{SimdLevel, vectorize};
use consort_effects::Stereo;
use consort_effects::space::{Filters, Head, Listener, Mode, Source, Stage, Viewpoint};
use consort_instruments::recording::Sample;

use super::TrackState;
use super::orders::{Command, Cue, Order, Shared};
use super::voice::{Studio, Voice};
use crate::rack::Scene;

pub struct Deck {
    voices: Box<[Voice]>,
    /// Those that have a clip, oldest first.
    active: Vec<u16>,
    studio: Studio,
    orders: Receiver<Order>,
    scene: Reader<Scene>,
    viewpoint: Viewpoint,
    mode: Mode,
    /// Whether any source, or the listener, may have moved since the voices were aimed.
    must_look: bool,
    listener_has_moved: bool,
}

impl Deck {
    pub(super) fn new(
        stage: Stage,
        (orders, scene, shared): (Receiver<Order>, Reader<Scene>, Arc<Shared>),
        sources: impl Iterator<Item = Reader<Option<Source>>>,
        stream: Stream<Sample>,
    ) -> Self {
        let voices: Box<[_]> =
            sources.enumerate().map(|(slot, source)| Voice::new(&stage, slot, source)).collect();
        let head = Head::new(stage.sample_rate, voices.len());
        Self {
            active: Vec::with_capacity(voices.len()),
            voices,
            studio: Studio { stage, stream, windows: Default::default(), head, shared },
            orders,
            scene,
            viewpoint: Listener::default().into(),
            mode: Mode::Pan,
            must_look: false,
            listener_has_moved: false,
        }
    }

    /// Takes the orders that have come, and returns the scene if that has changed.
    pub fn begin_block(&mut self, first_frame: u64) -> Option<Scene> {
        self.take_orders(first_frame);
        self.must_look = true;
        self.scene.changed().copied()
    }

    fn take_orders(&mut self, first_frame: u64) {
        for _ in 0..self.orders.waiting() {
            let Some(Order { slot, tape, cue }) = self.orders.receive() else { break };
            if let Some(tape) = tape {
                self.voices[slot].load(&self.studio.stage, tape, cue.command);
                self.active.push(slot as u16);
            }
            self.voices[slot]
                .expect(&self.studio, Cue { frame: cue.frame.max(first_frame), ..cue });
        }
    }

    pub fn hear_from(&mut self, viewpoint: Viewpoint, mode: Mode) {
        (self.viewpoint, self.mode, self.must_look, self.listener_has_moved) =
            (viewpoint, mode, true, true);
    }

    #[inline]
    pub fn is_busy(&self) -> bool {
        !self.active.is_empty() || self.studio.head.is_sounding()
    }

    /// Adds a quantum of all tracks to `out`, and returns whether any is heard.
    pub fn render(
        &mut self,
        level: SimdLevel,
        filters: &Filters,
        out: &mut [Stereo],
        now: u64,
    ) -> bool {
        if std::mem::take(&mut self.must_look) {
            let listener_has_moved = std::mem::take(&mut self.listener_has_moved);
            for &slot in &self.active {
                let hearing = (&self.viewpoint, self.mode, listener_has_moved);
                self.voices[usize::from(slot)].look(&self.studio.stage, hearing);
            }
        }
        let (is_heard, any_is_over) = vectorize!(level, simd => self.mix(simd, filters, out, now));
        if any_is_over {
            self.sweep();
        }
        is_heard
    }

    #[inline(always)]
    fn mix<S: Simd>(
        &mut self,
        simd: S,
        filters: &Filters,
        out: &mut [Stereo],
        now: u64,
    ) -> (bool, bool) {
        // Apart from the rendering, one voice's steering needn't wait for the last one's.
        for &slot in &self.active {
            self.voices[usize::from(slot)].emitter.steer(simd, &self.studio.stage, filters);
        }
        let (mut is_heard, mut any_is_over) = (false, false);
        for &slot in &self.active {
            let voice = &mut self.voices[usize::from(slot)];
            is_heard |= voice.render(simd, &mut self.studio, out, now);
            any_is_over |= voice.is_over();
        }
        is_heard |= self.studio.head.is_sounding();
        self.studio.head.render(simd, filters, &mut out[0]);
        (is_heard, any_is_over)
    }

    fn sweep(&mut self) {
        self.active.retain(|&slot| {
            let voice = &mut self.voices[usize::from(slot)];
            !voice.is_over() || {
                voice.unload(&mut self.studio);
                false
            }
        });
    }

    pub fn end_block(&mut self, next_frame: u64) {
        self.active.iter().for_each(|&slot| self.voices[usize::from(slot)].report(&self.studio));
        self.studio.shared.frame.store(next_frame, Relaxed);
        self.studio.stream.wake();
    }

    /// Fades all tracks, also those whose orders are on their way.
    pub fn stop_all(&mut self, frame: u64, frames: u64) {
        self.take_orders(frame);
        for &slot in &self.active {
            self.voices[usize::from(slot)].obey(Cue { frame, frames, command: Command::Stop });
        }
    }

    /// Ends all tracks at once, also those whose orders are on their way.
    pub fn clear(&mut self) {
        self.take_orders(0);
        self.active
            .drain(..)
            .for_each(|slot| self.voices[usize::from(slot)].unload(&mut self.studio));
        self.studio.head.clear();
        self.end_block(0);
    }
}

impl Drop for Deck {
    fn drop(&mut self) {
        self.studio.shared.gauges.iter().for_each(|gauge| gauge.show(TrackState::Over, 0));
    }
}
