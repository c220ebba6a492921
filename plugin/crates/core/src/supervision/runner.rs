//! The audio thread's side of supervision.

use consort_dsp::{Frames, QUANTUM, Quantum, math, vectorize};

use super::slot::{Presence, Tenant};
use super::watchdog::Watchdog;
use super::{Background, Chores, Pace, Slot, Status, contain};
use crate::{Activity, Failure, Setup};

/// +40 dBFS.
const MAX_SAMPLE: f32 = 100.0;
const STOP_FADE_S: f32 = 0.01;

/// Runs the processors in [`Slot`]s, and evicts those that fail.
pub struct Runner {
    setup: Setup,
    watchdog: Watchdog,
    background: Box<dyn Background>,
    /// Restarts are counted on this clock, which no reset turns back.
    frames_played: u64,
}

impl Runner {
    /// `chores` must [`tend`](Slot::tend) each slot that this runner will run.
    pub fn new(setup: Setup, pace: Pace, mut background: impl Background, chores: Chores) -> Self {
        background.adopt(chores);
        let background = Box::new(background);
        Self { setup, watchdog: Watchdog::new(pace), background, frames_played: 0 }
    }

    /// Marks the start of a host block, over which the hard limit is counted.
    pub fn begin_block(&mut self, frames: usize) {
        self.watchdog.begin_block();
        self.frames_played += frames as u64;
    }

    /// Has the chores done.
    pub fn wake(&mut self) {
        self.background.wake();
    }

    /// As [`Slot::want`], and has the chores done.
    pub fn want(&mut self, slot: &Slot, wanted: bool) {
        if slot.want(wanted) {
            self.background.wake();
        }
    }

    /// Has a processor that has failed built again, with a fresh allowance of restarts.
    pub fn pardon(&mut self, slot: &Slot) {
        if matches!(slot.status(), Status::Failed | Status::Starting) {
            slot.pardon();
            self.background.wake();
        }
    }

    /// Renders one quantum of a slot into `block`, which is only meaningful after `Sounding`.
    /// Returns `None` if the slot holds no processor, or has just lost it.
    pub fn run(
        &mut self,
        slot: &Slot,
        block: &mut [Quantum],
        start_frame: u64,
    ) -> Option<Activity> {
        let mut tenant = slot.0.seat.take()?;
        let wanted = slot.is_wanted();
        match self.call(&mut tenant, wanted, block, start_frame) {
            Ok(activity) if wanted || (activity == Activity::Sounding && tenant.gain > 0.0) => {
                let sounding = activity == Activity::Sounding;
                slot.0.presence.store(if sounding { Presence::Sounding } else { Presence::Asleep });
                slot.0.seat.store(Some(tenant));
                return Some(activity);
            }
            Ok(_) => {}
            Err(failure) => {
                let now_s = self.frames_played as f64 / f64::from(self.setup.sample_rate);
                tenant.restartable_at_s = (self.watchdog.pace != Pace::Offline).then_some(now_s);
                tenant.failure = Some(failure);
            }
        }
        slot.0.presence.store(Presence::Leaving);
        slot.0.spent.store(Some(tenant));
        self.background.wake();
        None
    }

    fn call(
        &mut self,
        tenant: &mut Tenant,
        wanted: bool,
        block: &mut [Quantum],
        start_frame: u64,
    ) -> Result<Activity, Failure> {
        block.fill(Quantum::SILENT);
        let process = || contain(|| (tenant.process)(block, start_frame));
        let activity =
            self.watchdog.time(&mut tenant.tally, process).map_err(Failure::Overran)??;
        if activity != Activity::Sounding {
            return Ok(activity);
        }

        let step = QUANTUM as f32 / (STOP_FADE_S * self.setup.sample_rate);
        // After a reset, one that sounds by itself would rise again for the rest of its fade.
        let from = if wanted || start_frame > 0 { tenant.gain } else { 0.0 };
        tenant.gain = (from + if wanted { step } else { -step }).clamp(0.0, 1.0);
        vectorize!(self.setup.simd, simd => {
            for channel in block {
                check_peak(channel.load(simd).peak())?;
                if from < 1.0 || !wanted {
                    let fade = math::ease(Frames::ramp(simd, from, tenant.gain));
                    channel.store(channel.load(simd) * fade);
                }
            }
            Ok(activity)
        })
    }
}

/// Fails for the peak of a block that no sound has.
#[inline(always)]
pub fn check_peak(peak: f32) -> Result<(), Failure> {
    match peak {
        ..=MAX_SAMPLE => Ok(()),
        _ if peak.is_finite() => Err(Failure::TooLoud),
        _ => Err(Failure::NotFinite),
    }
}
