//! The rack's end of a wire.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use consort_core::{Activity, Wire};
use consort_dsp::simd::Simd;
use consort_effects::{OutputKnobs, OutputMode, OutputStage, Stereo};

/// What a rack sends over its wire.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sent {
    /// Its front left and right at the master's level, less its Link layers.
    #[default]
    Output,
    /// Its input, whether or not that is monitored.
    Input,
}

pub struct Outlet {
    wire: Box<dyn Wire>,
    pub sent: Sent,
    /// Once this is false, the wire is only listened to until it has faded.
    is_open: Arc<AtomicBool>,
    is_sounding: bool,
    limiter: OutputStage,
}

impl Outlet {
    pub fn new(
        wire: Box<dyn Wire>,
        sent: Sent,
        is_open: Arc<AtomicBool>,
        sample_rate: f32,
    ) -> Self {
        Self { wire, sent, is_open, is_sounding: false, limiter: OutputStage::new(sample_rate) }
    }

    #[inline]
    pub fn is_live(&self) -> bool {
        self.is_sounding || self.is_open.load(Relaxed)
    }

    pub fn receive(&mut self, heard: &mut Stereo) {
        self.is_sounding = self.wire.receive(heard) == Activity::Sounding;
    }

    /// The others get no blast, whatever this rack's own output stage lets through.
    #[inline(always)]
    pub fn send<S: Simd>(&mut self, simd: S, block: &mut Stereo) {
        self.limiter.process(simd, &OutputKnobs { mode: OutputMode::Limiter }, block);
        self.wire.send(block);
    }
}
