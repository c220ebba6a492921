//! One running copy of a module, whichever language it speaks.

use consort_core::instrument::{Meters, Settings};
use consort_core::notes::{Event, EventSender, Message, Situation};
use consort_core::params::Param;
use consort_core::script::Controls;
use consort_core::{Failure, Patience, Transport, check_peak};
use consort_dsp::{QUANTUM, SimdLevel, vectorize};
use consort_effects::Stereo;

use crate::{AudioFile, Interface};

/// The wake frame of one that sleeps until it is told something.
pub const NEVER: u64 = u64::MAX;
pub const LINE_BYTES: usize = 240;

/// What a player is built for.
pub struct Commission<'a> {
    pub sample_rate: f32,
    pub patience: Patience,
    pub audio: Option<&'a AudioFile>,
}

/// A line of a script's log: UTF-8, and then zeros.
pub type Line = [u8; LINE_BYTES];

/// What a module has to say besides its sound.
#[derive(Default)]
pub struct Report {
    pub meters: Meters,
    /// It never grows: lines that find no room are only counted.
    pub lines: Vec<Line>,
    pub lost_lines: usize,
}

/// One quantum, as a [`Body`] is asked for it.
pub struct Call<'a> {
    pub start_frame: u64,
    pub transport: &'a Transport,
    pub input: &'a Stereo,
}

/// A module's instances, behind the ABI that they speak.
pub trait Body: Send {
    fn turn(&mut self, controls: &Controls);

    /// Replaces `out`, and returns the frame of the next quantum that it has to be asked for.
    fn render(&mut self, call: Call<'_>, out: &mut Stereo) -> Result<u64, Failure>;

    /// Whether an input wakes it.
    fn listens(&self) -> bool;

    fn report(&mut self) -> &mut Report;
}

pub struct Player {
    pub body: Box<dyn Body>,
    events: EventSender,
    knobs: Vec<Param>,
    /// The slots, when they were last turned into values.
    positions: Vec<f32>,
    controls: Controls,
    pub wake_frame: u64,
}

impl Player {
    pub fn new(body: Box<dyn Body>, events: EventSender, interface: &Interface) -> Self {
        let knobs = interface.knobs.clone();
        let (positions, controls) = (vec![f32::NAN; knobs.len()], Controls::at_defaults(&knobs));
        Self { body, events, knobs, positions, controls, wake_frame: 0 }
    }

    pub fn turn(&mut self, settings: &Settings) {
        let mut controls =
            Controls { seed: settings.seed, macros: settings.macros, ..self.controls };
        for (index, (knob, &position)) in self.knobs.iter().zip(&settings.values).enumerate() {
            if std::mem::replace(&mut self.positions[index], position) != position {
                controls.knobs[index] = knob.in_slot(position);
            }
        }
        if std::mem::replace(&mut self.controls, controls) != controls {
            self.body.turn(&controls);
            self.wake_frame = 0;
        }
    }

    pub fn send(&mut self, event: Event) {
        self.events.send(event);
        self.wake_frame = 0;
    }

    /// Brings it to where the song stands, and strikes the keys that are down.
    pub fn brief(&mut self, situation: &Situation, frame: u64) {
        situation.replay(true, |event| self.send(event));
        for on in situation.held_keys.iter() {
            self.send(Event { frame, message: Message::NoteOn(on) });
        }
    }

    /// Replaces `out` unless it sleeps. Returns whether that now holds sound.
    #[inline]
    pub fn render(
        &mut self,
        simd: SimdLevel,
        start_frame: u64,
        situation: &Situation,
        input: &Stereo,
        out: &mut Stereo,
    ) -> Result<bool, Failure> {
        let hears = || self.body.listens() && *input != Stereo::default();
        if self.wake_frame >= start_frame + QUANTUM as u64 && !hears() {
            return Ok(false);
        }
        self.wake_frame =
            self.body.render(Call { start_frame, transport: &situation.transport, input }, out)?;
        let peak = vectorize!(simd, simd => out[0].load(simd).louder(out[1].load(simd)).peak());
        check_peak(peak).map(|()| peak > 0.0)
    }
}
