//! The effects in their order.

use consort_core::Transport;
use consort_core::params::Param;
use consort_dsp::simd::Simd;
use consort_dsp::{Frames, SimdLevel, vectorize};

use crate::Stereo;
use crate::chorus::Chorus;
use crate::compressor::Compressor;
use crate::delay::Delay;
use crate::drive::Drive;
use crate::eq::Eq;
use crate::reverb::Reverb;
use crate::unit::{AnyUnit, Effect, Unit};

/// A quantum that may be silence, in which case its samples mean nothing.
#[derive(Clone, Copy, Default)]
pub struct Bus {
    /// Left and right.
    pub block: Stereo,
    /// Whether it holds sound.
    pub sounding: bool,
}

impl Bus {
    /// Adds a block, times a gain for each frame.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, block: &Stereo, gains: Frames<S>) {
        let was_sounding = std::mem::replace(&mut self.sounding, true);
        for (sum, channel) in self.block.iter_mut().zip(block) {
            let scaled = channel.load(simd) * gains;
            if was_sounding { sum.mix(scaled) } else { sum.store(scaled) }
        }
    }
}

/// What the layers send to the delay, to the reverb and to the chorus.
pub type Sends = [Bus; 3];

/// One effect's entry in [`EFFECTS`].
pub struct Entry {
    /// What its parameters' keys begin with.
    pub key: &'static str,
    /// What its parameters' names begin with.
    pub name: &'static str,
    /// Lists those parameters.
    pub params: fn() -> Vec<Param>,
    new: fn(f32, SimdLevel) -> Box<dyn AnyUnit>,
    /// Which send it is on, if it isn't on the mix.
    send: Option<usize>,
}

const fn entry<E: Effect>(key: &'static str, name: &'static str, send: Option<usize>) -> Entry {
    Entry { key, name, params: Unit::<E>::params, new: Unit::<E>::boxed, send }
}

/// The effects, in the order in which they act.
pub const EFFECTS: [Entry; 6] = [
    entry::<Drive>("drive", "Drive", None),
    entry::<Eq>("eq", "EQ", None),
    entry::<Chorus<false>>("chorus", "Chorus", None),
    entry::<Delay>("delay", "Delay", Some(0)),
    entry::<Reverb>("reverb", "Reverb", Some(1)),
    entry::<Compressor>("compressor", "Compressor", None),
];

/// The place of the chorus among the [`EFFECTS`].
const CHORUS: usize = 2;

/// All the effects. Each sleeps while it has nothing to do.
pub struct Chain {
    units: [Box<dyn AnyUnit>; EFFECTS.len()],
    /// A twin of the chorus, for the voices that send to one.
    sent_chorus: Box<dyn AnyUnit>,
    simd: SimdLevel,
    /// Whether the last quantum left sound on the mix. If not, every effect is asleep.
    awake: bool,
}

impl Chain {
    /// A chain at its defaults.
    pub fn new(sample_rate: f32, simd: SimdLevel) -> Self {
        Self {
            units: EFFECTS.each_ref().map(|entry| (entry.new)(sample_rate, simd)),
            sent_chorus: Unit::<Chorus<true>>::boxed(sample_rate, simd),
            simd,
            awake: false,
        }
    }

    /// Takes the values of all the effects' parameters, in order.
    pub fn configure(&mut self, mut values: &[f32]) {
        for (index, unit) in self.units.iter_mut().enumerate() {
            if index == CHORUS {
                self.sent_chorus.configure(&mut { values });
            }
            unit.configure(&mut values);
        }
    }

    /// Ends all tails, and gives failed effects another chance.
    pub fn clear(&mut self) {
        self.units.iter_mut().chain([&mut self.sent_chorus]).for_each(|unit| unit.clear());
    }

    /// Treats the mix in place, and uses up the sends. Returns a bit for each of [`EFFECTS`] that
    /// has failed just now: it is cleared, and bypassed from here on.
    #[inline]
    pub fn process(&mut self, transport: &Transport, mix: &mut Bus, sends: &mut Sends) -> u8 {
        if !self.awake && !mix.sounding {
            return 0;
        }
        let mut failed = 0;
        let units = self.units.iter_mut().zip(&EFFECTS).map(|(unit, entry)| (unit, entry.send));
        for (index, (unit, send)) in
            [(CHORUS, (&mut self.sent_chorus, Some(2)))].into_iter().chain(units.enumerate())
        {
            let Some(send) = send.map(|send| &mut sends[send]) else {
                failed |= u8::from(!unit.process(transport, mix)) << index;
                continue;
            };
            failed |= u8::from(!unit.process(transport, send)) << index;
            if std::mem::take(&mut send.sounding) && !unit.has_failed() {
                vectorize!(self.simd, simd => mix.add(simd, &send.block, Frames::splat(simd, 1.0)));
            }
        }
        self.awake = mix.sounding;
        failed
    }

    /// How long the effects can sound after their input ends, given which sends are in use.
    pub fn tail_s(&self, transport: &Transport, sends: [bool; 2]) -> f32 {
        let in_use = self
            .units
            .iter()
            .zip(&EFFECTS)
            .filter(|(_, entry)| entry.send.is_none_or(|send| sends[send]));
        let (inserts, longest_send) =
            in_use.fold((0.0, 0.0_f32), |(inserts, sends), (unit, entry)| match entry.send {
                None => (inserts + unit.tail_s(transport), sends),
                Some(_) => (inserts, sends.max(unit.tail_s(transport))),
            });
        inserts + longest_send
    }
}
