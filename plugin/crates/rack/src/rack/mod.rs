//! The rack as a host sees it: blocks of any size, cut into quanta on the rack's own clock.

mod fader;
mod layer;
mod master;
mod meters;
mod mixer;
mod patience;
mod place;
mod remote;
mod schedule;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use consort_core::instrument::Settings;
use consort_core::notes::{Event, EventSender, Message};
use consort_core::{Background, Pace, Quanta, Reader, Snapshot, Writer};
use consort_dsp::simd::Simd;
use consort_dsp::{QUANTUM, Quantum, SimdLevel};

pub(crate) use self::layer::StripKnobs;
pub(crate) use self::master::MasterKnobs;
pub use self::meters::{LayerMeters, Meters};
use self::mixer::Mixer;
pub use self::remote::{Layers, Remote};
use self::schedule::Schedule;
use crate::{Catalog, Patch};

/// How a rack runs.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Frames a second.
    pub sample_rate: f32,
    /// Live or offline.
    pub pace: Pace,
    /// The instruction set. It changes the speed, and never the samples.
    pub simd: SimdLevel,
}

impl Options {
    /// At this CPU's best SIMD level.
    pub fn new(sample_rate: f32, pace: Pace) -> Self {
        Self { sample_rate, pace, simd: SimdLevel::best() }
    }

    /// The same at another SIMD level.
    pub fn with_simd(self, simd: SimdLevel) -> Self {
        Self { simd, ..self }
    }
}

/// Four layers of instruments, mixed to stereo. Make it, connect it and drop it off the audio
/// thread. Its other methods never allocate or lock.
pub struct Rack {
    catalog: Arc<Catalog>,
    sample_rate: f32,
    settings: Settings,
    /// Spans the indices of the values that the mixer has yet to take up.
    changed: Option<Range<usize>>,
    quanta: Quanta,
    schedule: Schedule,
    mixer: Mixer,
    remote: Option<RemoteEnds>,
}

struct RemoteEnds {
    settings: Reader<Settings>,
    meters: Writer<Meters>,
    frame: Arc<AtomicU64>,
}

impl Rack {
    /// By how many frames the output lags the events: one quantum, since a quantum can only be
    /// rendered once all its events are known.
    pub const LATENCY: usize = QUANTUM;

    /// A rack that is ready to play `patch`. `background` rebuilds its processors from then on.
    pub fn new(patch: &Patch, options: Options, background: impl Background) -> Self {
        let mut rack = Self {
            catalog: Arc::clone(patch.catalog()),
            sample_rate: options.sample_rate,
            settings: patch.settings().clone(),
            changed: Some(0..patch.values().len()),
            quanta: Quanta::new(2),
            schedule: Schedule::default(),
            mixer: Mixer::new(patch, options, background),
            remote: None,
        };
        rack.take_up_changes();
        rack
    }

    /// Gives another thread control of the rack, in place of any earlier remote.
    pub fn remote(&mut self) -> Remote {
        const FREE: &str = "a new snapshot's ends are free";
        let (settings, meters) =
            (Snapshot::new(self.settings.clone()), Snapshot::new(Meters::default()));
        let frame = Arc::new(AtomicU64::new(self.frame()));
        let mut reader = settings.reader().expect(FREE);
        reader.changed();
        self.mixer.meters = Some(Meters::default());
        self.remote = Some(RemoteEnds {
            settings: reader,
            meters: meters.writer().expect(FREE),
            frame: frame.clone(),
        });
        Remote {
            layers: self.layers().clone(),
            events: self.connect(),
            settings: settings.writer().expect(FREE),
            meters: meters.reader().expect(FREE),
            frame,
        }
    }

    /// Gives one more thread, such as a MIDI input's, a way to send events.
    pub fn connect(&mut self) -> EventSender {
        self.schedule.connect()
    }

    /// The layers' processors.
    pub fn layers(&self) -> &Layers {
        &self.mixer.processors
    }

    /// The first frame of the next block.
    pub fn frame(&self) -> u64 {
        self.quanta.next_frame() + self.quanta.handed_out() as u64
    }

    /// For how many frames the output can last after the last key and pedal come up.
    pub fn tail_frames(&self) -> u32 {
        (self.mixer.tail_s() * self.sample_rate) as u32 + 2 * QUANTUM as u32
    }

    /// Sets the parameter with this index, from the first quantum that hasn't begun.
    pub fn set(&mut self, index: usize, value: f32) {
        let value = self.catalog.params()[index].snap(value.into());
        if std::mem::replace(&mut self.settings.values[index], value) != value {
            self.mark(index..index + 1);
        }
    }

    /// Sets the seed, from the first quantum that hasn't begun.
    pub fn set_seed(&mut self, seed: u32) {
        if std::mem::replace(&mut self.settings.seed, seed.into()) != seed.into() {
            self.mark(0..self.settings.values.len());
        }
    }

    fn mark(&mut self, indices: Range<usize>) {
        let earlier = self.changed.take().unwrap_or(indices.clone());
        self.changed = Some(earlier.start.min(indices.start)..earlier.end.max(indices.end));
    }

    /// Clears voices, pedals, tails, the clock and randomness. Bend ranges stay.
    pub fn reset(&mut self) {
        self.quanta.reset();
        self.schedule.clear();
        self.take_up_changes();
        self.mixer.reset();
    }

    /// Renders the next block into left and right channels of equal length, which may be zero.
    /// `events` come in order, each with its frame's offset in the block.
    pub fn process(
        &mut self,
        [left, right]: [&mut [f32]; 2],
        events: impl IntoIterator<Item = (usize, Message)>,
    ) {
        let (first_frame, frames) = (self.frame(), left.len());
        let stamp = |(offset, message): (usize, Message)| Event {
            frame: first_frame + offset.min(frames.saturating_sub(1)) as u64,
            message,
        };
        let mut events = events.into_iter().map(stamp).peekable();
        self.mixer.begin_block(frames);
        self.schedule.collect(first_frame);

        let mut done = 0;
        loop {
            if self.quanta.handed_out() == 0 {
                self.take_up_changes();
            }
            let piece = self.quanta.hand_out(frames - done);
            for (out, channel) in [&mut *left, &mut *right].into_iter().zip(self.quanta.channels())
            {
                out[done..][..piece.len()].copy_from_slice(&channel[piece.clone()]);
            }
            done += piece.len();

            // The host's events and those of other threads merge by frame.
            let end = first_frame + done.max(1) as u64;
            while let Some(event) = {
                let scheduled = self.schedule.next_frame().filter(|&frame| frame < end);
                let before = scheduled.map_or(end, |frame| frame + 1);
                events
                    .next_if(|event| event.frame < before)
                    .or_else(|| scheduled.and_then(|_| self.schedule.pop()))
            } {
                self.mixer.send(event);
            }
            self.quanta.refill(|mix, start_frame| {
                self.mixer.render(mix.try_into().expect("the rack is stereo"), start_frame);
            });
            if done == frames {
                break;
            }
        }

        if let (Some(remote), Some(meters)) = (&mut self.remote, self.mixer.report()) {
            remote.meters.publish(meters);
            remote.frame.store(first_frame + frames as u64, Ordering::Relaxed);
        }
    }

    fn take_up_changes(&mut self) {
        if let Some(settings) = self.remote.as_mut().and_then(|remote| remote.settings.changed()) {
            self.settings.clone_from(settings);
            self.changed = Some(0..settings.values.len());
        }
        if let Some(changed) = self.changed.take() {
            self.mixer.configure(&self.settings, changed);
        }
    }
}

#[inline(always)]
fn mix<S: Simd>(simd: S, from: &[Quantum; 2], into: &mut [Quantum; 2]) {
    for (sum, channel) in into.iter_mut().zip(from) {
        sum.mix(channel.load(simd));
    }
}
