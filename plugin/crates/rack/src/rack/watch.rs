//! The audio thread's end of a [`Remote`]. While that doesn't watch, it gathers nothing.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64};
use std::time::Instant;

use consort_core::{Inbox, Ring, Sender, Snapshot, Writer, handover};
use consort_effects::Stereo;

use super::mixer::Mixer;
use super::outlet::Outlet;
use super::{Meters, Rack, Remote};

/// Enough for a display that looks 30 times a second, at 192 kHz.
const SHOWN_QUANTA: usize = 256;
/// The load is the mean over about this long.
const LOAD_MEMORY_S: f32 = 0.5;

/// [`Signals::learning`] holds one of these, or the number of the controller that was heard.
pub const NOT_LEARNING: u8 = 255;
pub const LISTENING: u8 = 254;

/// What the two ends tell each other.
pub struct Signals {
    pub watched: Arc<AtomicBool>,
    pub frame: AtomicU64,
    pub wants_hush: AtomicBool,
    pub learning: AtomicU8,
    /// The bits of a gain.
    pub volume: AtomicU32,
}

pub struct Watch {
    signals: Arc<Signals>,
    meters: Writer<Meters>,
    output: Sender<Stereo>,
    outlets: Inbox<Option<Outlet>>,
    sample_rate: f32,
    /// When this block began, if it is watched.
    began: Option<Instant>,
    pub has_news: bool,
}

impl Watch {
    pub fn new(rack: &mut Rack) -> (Self, Remote) {
        let (meters, output) = (Snapshot::ends(Meters::default()), Ring::ends(SHOWN_QUANTA));
        let signals = Arc::new(Signals {
            watched: Arc::clone(&rack.mixer.watched),
            frame: AtomicU64::new(rack.frame()),
            wants_hush: AtomicBool::new(false),
            learning: AtomicU8::new(NOT_LEARNING),
            volume: AtomicU32::new(1_f32.to_bits()),
        });
        let (outlets, outlet_inbox) = handover();
        let remote = Remote {
            outlets,
            connection: None,
            layers: rack.layers().clone(),
            sample_rate: rack.sample_rate,
            events: rack.connect(),
            meters: meters.1,
            output: output.1,
            signals: Arc::clone(&signals),
        };
        remote.set_watching(true);
        let watch = Self {
            signals,
            meters: meters.0,
            output: output.0,
            outlets: outlet_inbox,
            sample_rate: rack.sample_rate,
            began: None,
            has_news: false,
        };
        (watch, remote)
    }

    /// Returns whether a hush is wanted.
    pub fn begin_block(&mut self, mixer: &mut Mixer) -> bool {
        mixer.master.set_volume(f32::from_bits(self.signals.volume.load(Relaxed)));
        self.outlets.take_over(&mut mixer.outlet);
        self.has_news = false;
        self.began = self.signals.watched.load(Relaxed).then(Instant::now);
        if self.began.is_some() != mixer.meters.is_some() {
            mixer.meters = self.began.map(|_| Meters::default());
        }
        self.signals.wants_hush.load(Relaxed) && self.signals.wants_hush.swap(false, Relaxed)
    }

    /// Returns whether a controller is being learned. Until it has been, it mustn't have its usual
    /// effect: the volume controller would leave its channel turned down for good.
    pub fn learns(&mut self, number: u8) -> bool {
        let heard = self.signals.learning.compare_exchange(LISTENING, number, Relaxed, Relaxed);
        self.has_news |= heard.is_ok();
        heard != Err(NOT_LEARNING)
    }

    pub fn note_change(&mut self) {
        self.has_news |= self.began.is_some();
    }

    #[inline]
    pub fn show(&mut self, quantum: &Stereo) {
        if self.began.is_some() {
            // A display that has fallen behind misses some.
            let _ = self.output.send(*quantum);
        }
    }

    pub fn end_block(&mut self, mixer: &mut Mixer, first_frame: u64, frames: usize) {
        if let (Some(began), Some(meters)) = (self.began, mixer.report()) {
            let (spent_s, block_s) =
                (began.elapsed().as_secs_f32(), frames as f32 / self.sample_rate);
            let load = (meters.load * LOAD_MEMORY_S + spent_s) / (LOAD_MEMORY_S + block_s);
            meters.load = if meters.asleep { 0.0 } else { load };
            self.has_news |= self.meters.publish(meters);
        }
        self.signals.frame.store(first_frame + frames as u64, Relaxed);
    }
}
