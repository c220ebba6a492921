//! One instrument in one layer: its slot, and the rack's ends of its ports.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use consort_core::instrument::{Herald, Kind, Meters, Ports, Settings};
use consort_core::notes::{Event, EventSender, Situation};
use consort_core::{Activity, Patience, Reader, Runner, Setup, Slot, Status, Writer};
use consort_dsp::QUANTUM;
use consort_effects::Stereo;

use super::layer::Rendered;

pub const NEVER: u64 = u64::MAX;

/// Each layer has one for each kind of instrument. Only those in use hold a built processor.
pub struct Place {
    pub slot: Slot,
    pub meters: Reader<Meters>,
    pub sends: bool,
    pub is_guest: bool,
    pub herald: Herald,
    input: Option<Writer<Stereo>>,
    patience: Patience,
    events: EventSender,
    settings: Writer<Settings>,
    pub staged: Settings,
    /// Whether the present processor has been told where the controllers stand.
    briefed: bool,
    /// Whether it has yet to hear of the programs, which outlast a reset.
    is_new: bool,
    pub wake_frame: u64,
}

impl Place {
    pub fn new(
        kind: &Kind,
        layer_name: &str,
        setup: Setup,
        staged: Settings,
        (watched, patience): (&Arc<AtomicBool>, &Patience),
    ) -> Self {
        const FREE: &str = "a new port's ends are free";

        let ports = Ports::new(staged.clone(), Arc::clone(watched), patience.clone());
        let mut setup = setup;
        setup.channels = if kind.sends.is_empty() { 2 } else { 4 };
        Self {
            meters: ports.meters.reader().expect(FREE),
            events: ports.events.sender().expect(FREE),
            settings: ports.settings.writer().expect(FREE),
            herald: ports.herald.clone(),
            input: kind.listens.then(|| ports.input.writer().expect(FREE)),
            slot: (kind.slot)(format!("layer {layer_name} ({})", kind.key), setup, ports),
            staged,
            sends: !kind.sends.is_empty(),
            is_guest: kind.is_guest,
            patience: patience.clone(),
            briefed: false,
            is_new: true,
            wake_frame: NEVER,
        }
    }

    pub fn select(&mut self, selected: bool, runner: &mut Runner) {
        runner.want(&self.slot, selected);
        (self.briefed, self.is_new) = (false, true);
        self.wake();
    }

    pub fn configure(&mut self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.staged);
        if self.settings.publish(&self.staged) {
            self.wake();
        }
    }

    /// `situation` is as it stood before the event.
    pub fn send(&mut self, event: Event, situation: &Situation) {
        if self.brief(situation) {
            self.events.send(event);
            self.wake();
        }
    }

    /// Tells a new processor what it has missed, after a reset that voids what the last one left
    /// unread. Returns whether there is a processor, or soon will be.
    pub fn brief(&mut self, situation: &Situation) -> bool {
        if !self.briefed && !matches!(self.slot.status(), Status::Failed | Status::Stopped) {
            self.briefed = true;
            situation.replay(std::mem::take(&mut self.is_new), |event| self.events.send(event));
            self.wake();
        }
        self.briefed
    }

    /// `inputs` are the rack's own, and its wire's.
    #[inline]
    pub fn hear(&mut self, inputs: [&Stereo; 2]) {
        if self
            .input
            .as_mut()
            .is_some_and(|writer| writer.publish(inputs[usize::from(self.is_guest)]))
        {
            self.wake();
        }
    }

    /// Any processor that is here, also one that is fading out, starts afresh.
    pub fn reset(&mut self, situation: &Situation) {
        self.briefed = false;
        self.brief(situation);
    }

    fn wake(&mut self) {
        self.wake_frame = 0;
    }

    /// Whether it needs no look while it sleeps. Otherwise an input or a restart may wake it.
    pub fn can_be_left(&self) -> bool {
        self.briefed && self.input.is_none()
    }

    pub fn dropped_notes(&self) -> u64 {
        self.events.dropped_notes()
    }

    /// Whether it has anything to do in the quantum that begins at `start_frame`.
    #[inline]
    pub fn is_due(&self, start_frame: u64) -> bool {
        self.wake_frame < start_frame + QUANTUM as u64
    }

    /// Renders one quantum, and returns whether `block` holds sound.
    pub fn run(&mut self, runner: &mut Runner, block: &mut Rendered, start_frame: u64) -> bool {
        match self.patience.wait(|| self.slot.status() != Status::Starting) {
            Ok(true) => {}
            Ok(false) => return false,
            Err(_) => self.slot.abandon(Patience::LIMIT),
        }
        let (own, unused) = block.split_at_mut(1 + usize::from(self.sends));
        unused.fill(Default::default());
        let activity = runner.run(&self.slot, own.as_flattened_mut(), start_frame);
        self.briefed &= activity.is_some();
        self.is_new |= activity.is_none();
        self.wake_frame = match activity {
            Some(Activity::Sounding) => 0,
            Some(Activity::AsleepUntil(frame)) => frame,
            Some(Activity::Asleep) | None => NEVER,
        };
        activity == Some(Activity::Sounding)
    }
}
