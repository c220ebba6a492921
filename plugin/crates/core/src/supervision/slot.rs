//! The place of one processor, through all its restarts.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use consort_dsp::Quantum;
use crossbeam_utils::atomic::AtomicCell;

use super::contain;
use super::watchdog::Tally;
use crate::{Activity, Failure, Processor, Setup};

const MAX_RESTARTS: usize = 3;
const RESTART_WINDOW_S: f64 = 60.0;

/// What a processor is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    /// It isn't wanted.
    #[default]
    Stopped,
    /// It is being built, or rebuilt after a failure.
    Starting,
    /// It wrote its last block.
    Sounding,
    /// It is ready, and silent.
    Asleep,
    /// It is out of the mix until somebody restarts it.
    Failed,
}

/// Whoever holds the tenant writes this, and the keeper does while there is none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Presence {
    Vacant,
    Sounding,
    Asleep,
    /// It failed or was stopped, and the keeper has yet to drop it.
    Leaving,
    Failed,
}

pub(super) type Process =
    Box<dyn FnMut(&mut [Quantum], u64) -> Result<Activity, Failure> + Send + 'static>;

/// A built processor, with what the audio thread notes about it.
pub(super) struct Tenant {
    pub process: Process,
    pub tally: Tally,
    /// Falls from 1 to 0 once the processor isn't wanted.
    pub gain: f32,
    pub failure: Option<Failure>,
    /// When it failed, in seconds of audio, if it may be restarted.
    pub restartable_at_s: Option<f64>,
}

/// The part of a slot that the audio thread never touches.
struct Keeper {
    build: Box<dyn FnMut() -> Result<Process, Failure> + Send>,
    occupied: bool,
    restarts_s: Vec<f64>,
}

pub(super) struct Shared {
    name: String,
    wanted: AtomicBool,
    pardoned: AtomicBool,
    pub presence: AtomicCell<Presence>,
    /// The tenant between blocks. The audio thread takes it out to run it.
    pub seat: AtomicCell<Option<Box<Tenant>>>,
    /// The tenant on its way to being dropped.
    pub spent: AtomicCell<Option<Box<Tenant>>>,
    keeper: Mutex<Keeper>,
    failure: Mutex<Option<Failure>>,
}

/// The place of one processor. Clones are the same place. Most users want an
/// [`Engine`](crate::Engine); this is for hosts that mix processors in their own way.
#[derive(Clone)]
pub struct Slot(pub(super) Arc<Shared>);

impl Slot {
    /// A stopped slot for a `P`. `name` stands in the log when it fails.
    pub fn new<P: Processor>(name: impl Into<String>, setup: Setup, arg: P::Arg) -> Self {
        let build = Box::new(move || {
            let mut processor = P::init(&setup, arg.clone())?;
            let process = move |block: &mut [Quantum], frame| processor.process(block, frame);
            Ok(Box::new(process) as Process)
        });
        Self(Arc::new(Shared {
            name: name.into(),
            wanted: AtomicBool::new(false),
            pardoned: AtomicBool::new(false),
            presence: AtomicCell::new(Presence::Vacant),
            seat: AtomicCell::new(None),
            spent: AtomicCell::new(None),
            keeper: Mutex::new(Keeper { build, occupied: false, restarts_s: Vec::new() }),
            failure: Mutex::new(None),
        }))
    }

    /// The name that it was given.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What the processor is doing. This never waits.
    pub fn status(&self) -> Status {
        match self.0.presence.load() {
            Presence::Sounding => Status::Sounding,
            Presence::Asleep => Status::Asleep,
            _ if !self.is_wanted() => Status::Stopped,
            Presence::Failed if !self.0.pardoned.load(Ordering::Acquire) => Status::Failed,
            Presence::Vacant | Presence::Leaving | Presence::Failed => Status::Starting,
        }
    }

    /// The latest failure, also after an automatic restart. Not for the audio thread.
    pub fn failure(&self) -> Option<Failure> {
        lock(&self.0.failure).clone()
    }

    /// Asks for the processor to be built at the next [`tend`](Self::tend), or to be faded out and
    /// dropped. This never waits. Returns whether it changed anything.
    pub fn want(&self, wanted: bool) -> bool {
        let changed = self.0.wanted.swap(wanted, Ordering::AcqRel) != wanted;
        if changed && wanted {
            self.0.pardoned.store(true, Ordering::Release);
        }
        changed
    }

    pub(super) fn is_wanted(&self) -> bool {
        self.0.wanted.load(Ordering::Acquire)
    }

    /// Rebuilds a failed processor on this thread, with a fresh allowance of restarts.
    pub fn restart(&self) {
        self.pardon();
        self.tend();
    }

    pub(super) fn pardon(&self) {
        self.0.pardoned.store(true, Ordering::Release);
    }

    /// Stops waiting for a processor that is slow to start, and records that as its failure.
    /// Not for a live audio thread.
    pub fn abandon(&self, waited: Duration) {
        self.fail(Failure::Stalled(waited), false);
        self.0.pardoned.store(false, Ordering::Release);
    }

    /// Does this slot's chores, and returns whether it still holds a processor or wants one.
    /// Not for the audio thread.
    pub fn tend(&self) -> bool {
        let mut keeper = lock(&self.0.keeper);
        if let Some(mut tenant) = self.0.spent.take() {
            let (failure, restartable_at_s) = (tenant.failure.take(), tenant.restartable_at_s);
            let dropped = contain(|| {
                drop(tenant);
                Ok(())
            });
            keeper.occupied = false;
            match failure.or(dropped.err()) {
                Some(failure) => {
                    self.fail(failure, restartable_at_s.is_some_and(|at| keeper.may_restart(at)));
                }
                None => self.0.presence.store(Presence::Vacant),
            }
        }
        if self.0.pardoned.load(Ordering::Acquire) {
            keeper.restarts_s.clear();
            *lock(&self.0.failure) = None;
            let _ = self.0.presence.compare_exchange(Presence::Failed, Presence::Vacant);
            self.0.pardoned.store(false, Ordering::Release);
        }
        if self.is_wanted() && !keeper.occupied && self.0.presence.load() == Presence::Vacant {
            match contain(&mut keeper.build) {
                // It was abandoned while it was being built.
                Ok(_) if self.0.presence.load() == Presence::Failed => {}
                Ok(process) => {
                    keeper.occupied = true;
                    self.seat(process);
                }
                // The same argument would fail in the same way again.
                Err(failure) => self.fail(failure, false),
            }
        }
        keeper.occupied || self.is_wanted()
    }

    fn seat(&self, process: Process) {
        let tally = Tally::default();
        let tenant = Tenant { process, tally, gain: 1.0, failure: None, restartable_at_s: None };
        self.0.seat.store(Some(Box::new(tenant)));
        // The audio thread may have run it by now, and then it knows better.
        let _ = self.0.presence.compare_exchange(Presence::Vacant, Presence::Asleep);
    }

    fn fail(&self, failure: Failure, restarts: bool) {
        let outcome = if restarts { "and is restarted" } else { "and stays silent" };
        log::error!("{} failed {outcome}: {failure}", self.0.name);
        *lock(&self.0.failure) = Some(failure);
        self.0.presence.store(if restarts { Presence::Vacant } else { Presence::Failed });
    }
}

impl PartialEq for Slot {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Keeper {
    fn may_restart(&mut self, now_s: f64) -> bool {
        self.restarts_s.retain(|&at_s| now_s - at_s < RESTART_WINDOW_S);
        let allowed = self.restarts_s.len() < MAX_RESTARTS;
        if allowed {
            self.restarts_s.push(now_s);
        }
        allowed
    }
}

/// Locks a mutex whatever befell its last holder, since no panic may spread to a host.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
