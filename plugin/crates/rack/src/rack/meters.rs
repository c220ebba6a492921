//! What the rack reports to whoever watches it.

use consort_core::{Status, instrument};
use consort_dsp::simd::Simd;
use consort_dsp::{QUANTUM, Quantum, math};

use crate::LAYERS;

/// Peaks fall slowly enough for a display that looks 30 times a second to see each one.
const PEAK_HALF_LIFE_S: f32 = 0.15;

/// The state of the rack after its last block. All levels are zero while it sleeps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Meters {
    /// From A to D.
    pub layers: [LayerMeters; LAYERS],
    /// The recent peak of the left and right outputs.
    pub peaks: [f32; 2],
    /// In how many quanta the mix has passed the output stage's ceiling.
    pub overs: u64,
    /// A bit for each key that is down.
    pub held_keys: u128,
    /// The recent share of real time that rendering has taken.
    pub load: f32,
    /// The song's tempo.
    pub bpm: f64,
    /// Whether all layers and effects are asleep.
    pub asleep: bool,
    /// How many note-ons floods have dropped on the way to the layers.
    pub dropped_notes: u64,
}

/// The state of one layer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LayerMeters {
    /// What its processor is doing.
    pub status: Status,
    /// What that reports while it sounds.
    pub instrument: instrument::Meters,
    /// Its recent left and right peak, after level and pan.
    pub peaks: [f32; 2],
}

impl LayerMeters {
    pub(super) fn report(&mut self, processor: Option<(Status, instrument::Meters)>) {
        let (status, meters) = processor.unwrap_or_default();
        self.status = status;
        self.instrument = if status == Status::Sounding { meters } else { Default::default() };
    }
}

/// Follows the peaks of a signal.
#[derive(Clone, Copy)]
pub(super) struct Ballistics {
    fall: f32,
}

impl Ballistics {
    pub fn new(sample_rate: f32) -> Self {
        Self { fall: math::exp2(-(QUANTUM as f32) / (PEAK_HALF_LIFE_S * sample_rate)) }
    }

    #[inline(always)]
    pub fn follow<S: Simd>(self, simd: S, block: &[Quantum; 2], peaks: &mut [f32; 2]) {
        for (peak, channel) in peaks.iter_mut().zip(block) {
            *peak = channel.load(simd).peak().max(math::flush(*peak * self.fall));
        }
    }
}
