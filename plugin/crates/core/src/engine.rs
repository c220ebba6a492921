//! Any number of processors, mixed into one output.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use consort_dsp::{QUANTUM, Quantum, math, vectorize};

use crate::supervision::lock;
use crate::{
    Activity, Background, Handle, Pace, Processor, Quanta, Reader, Runner, Setup, Slot, Snapshot,
    Writer,
};

/// Starts processors. It can be cloned and used from any thread but the audio thread.
#[derive(Clone)]
pub struct Engine {
    setup: Setup,
    roster: Arc<Mutex<Roster>>,
    next_frame: Arc<AtomicU64>,
}

/// The slots in the order of their starting, which is the order of the mix.
struct Roster {
    slots: Vec<Slot>,
    published: Writer<Vec<Slot>>,
}

/// The audio thread's end of an [`Engine`].
pub struct Output {
    setup: Setup,
    runner: Runner,
    slots: Reader<Vec<Slot>>,
    quanta: Quanta,
    scratch: Box<[Quantum]>,
    next_frame: Arc<AtomicU64>,
}

impl Engine {
    /// An engine with no processors, and the output that plays them. Live, give it a
    /// [`WorkerThread`](crate::WorkerThread); offline, [`Inline`](crate::Inline) will do.
    pub fn new(setup: Setup, pace: Pace, background: impl Background) -> (Self, Output) {
        let (published, slots) = Snapshot::ends(Vec::new());
        let roster = Arc::new(Mutex::new(Roster { slots: Vec::new(), published }));
        let engine = Self { setup, roster: Arc::clone(&roster), next_frame: Arc::default() };

        let chores = Box::new(move || {
            // Unlocked, so that a slow `init` holds up no other start.
            let mut finished = lock(&roster).slots.clone();
            finished.retain(|slot| !slot.tend());
            lock(&roster).edit(|slots| slots.retain(|slot| !finished.contains(slot)));
        });
        let mut quanta = Quanta::new(setup.channels);
        // Rings hold their records ahead of time, so the engine needs no latency to see them.
        quanta.hand_out(QUANTUM);
        let output = Output {
            setup,
            runner: Runner::new(setup, pace, background, chores),
            slots,
            quanta,
            scratch: vec![Quantum::SILENT; setup.channels].into(),
            next_frame: Arc::clone(&engine.next_frame),
        };
        (engine, output)
    }

    /// Builds a `P` on this thread and adds it to the mix from the next quantum on. If `init`
    /// fails, the handle says why.
    pub fn start<P: Processor>(&self, arg: P::Arg) -> Handle {
        let slot = Slot::new::<P>(std::any::type_name::<P>(), self.setup, arg);
        slot.want(true);
        slot.tend();
        lock(&self.roster).edit(|slots| slots.push(slot.clone()));
        Handle(slot)
    }

    /// The first frame that hasn't been rendered, on the clock that `process` gets. Live, stamp
    /// records at least one device buffer later than this.
    pub fn frame(&self) -> u64 {
        self.next_frame.load(Ordering::Relaxed)
    }
}

impl Roster {
    fn edit(&mut self, change: impl FnOnce(&mut Vec<Slot>)) {
        change(&mut self.slots);
        self.published.publish(&self.slots);
    }
}

impl Output {
    /// Fills `out` with the next interleaved frames of the mix, which is not limited.
    ///
    /// # Panics
    /// If `out` doesn't hold whole frames.
    pub fn render(&mut self, out: &mut [f32]) {
        let Self { setup, runner, slots, quanta, scratch, .. } = self;
        assert!(out.len().is_multiple_of(setup.channels), "the block must hold whole frames");
        let mut frames = out.chunks_exact_mut(setup.channels);
        runner.begin_block(frames.len());
        while frames.len() > 0 {
            quanta.refill(|mix, start_frame| {
                for slot in slots.latest() {
                    if runner.run(slot, scratch, start_frame) == Some(Activity::Sounding) {
                        vectorize!(setup.simd, simd => {
                            for (sum, channel) in mix.iter_mut().zip(scratch.iter()) {
                                sum.mix(math::flush(channel.load(simd)));
                            }
                        });
                    }
                }
            });
            for (place, frame) in quanta.hand_out(frames.len()).zip(&mut frames) {
                for (sample, channel) in frame.iter_mut().zip(quanta.channels()) {
                    *sample = channel[place];
                }
            }
        }
        self.next_frame.store(self.quanta.next_frame(), Ordering::Relaxed);
    }
}
