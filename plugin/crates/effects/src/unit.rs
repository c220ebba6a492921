//! What every effect has round it: gliding knobs, a fade in and out, sleep, and failure.

use std::panic::{AssertUnwindSafe, catch_unwind};

use consort_core::Transport;
use consort_core::params::{Knobs, Param, Smoothed};
use consort_dsp::simd::Simd;
use consort_dsp::{Frames, QUANTUM, SimdLevel, Smoother, Smoothing, math, vectorize};

use crate::Stereo;
use crate::chain::Bus;

/// −100 dB. A tail ends once it has stayed below this.
pub const INAUDIBLE: f32 = 1e-5;

pub trait Effect: Send + 'static {
    type Knobs: Knobs;

    fn new(sample_rate: f32) -> Self;

    /// Forgets all that it has heard. Its next quantum takes the knobs as they are, with no ramp.
    fn clear(&mut self);

    /// Whether it is switched in. An effect on a send always is.
    fn is_on(_knobs: &Self::Knobs) -> bool {
        true
    }

    /// The longest that it can be quiet with sound still to come.
    fn memory_s(_knobs: &Self::Knobs, _transport: &Transport) -> f32 {
        0.05
    }

    /// How long its output takes to become inaudible.
    fn tail_s(_knobs: &Self::Knobs, _transport: &Transport) -> f32 {
        0.4
    }

    fn process<S: Simd>(
        &mut self,
        simd: S,
        knobs: &Self::Knobs,
        transport: &Transport,
        block: &mut Stereo,
    );
}

/// A [`Unit`] of any effect.
pub trait AnyUnit: Send {
    /// Takes its values from the front of `values`.
    fn configure(&mut self, values: &mut &[f32]);

    fn clear(&mut self);

    /// Treats a bus in place. Returns false if the effect has failed just now.
    fn process(&mut self, transport: &Transport, bus: &mut Bus) -> bool;

    fn has_failed(&self) -> bool;

    /// Zero if it is switched out.
    fn tail_s(&self, transport: &Transport) -> f32;
}

pub struct Unit<E: Effect> {
    effect: E,
    knobs: Smoothed<E::Knobs>,
    /// Where the knobs are heading.
    targets: E::Knobs,
    simd: SimdLevel,
    sample_rate: f32,
    /// The share of the bus that goes through the effect. The rest goes round it, so that switching
    /// never cuts off what the effect hears or what it still has to say.
    share: Smoother,
    smoothing: Smoothing,
    /// `None` while it sleeps.
    quiet_frames: Option<u32>,
    bus_was_sounding: bool,
    failed: bool,
}

impl<E: Effect> Unit<E> {
    pub fn boxed(sample_rate: f32, simd: SimdLevel) -> Box<dyn AnyUnit> {
        let knobs = Smoothed::<E::Knobs>::new(sample_rate);
        Box::new(Self {
            effect: E::new(sample_rate),
            targets: *knobs,
            knobs,
            simd,
            sample_rate,
            share: Smoother::at(0.0),
            smoothing: Smoothing::knob(sample_rate),
            quiet_frames: None,
            bus_was_sounding: false,
            failed: false,
        })
    }

    pub fn params() -> Vec<Param> {
        E::Knobs::params()
    }

    /// Returns the peaks of what the effect heard and of what it said.
    #[inline(always)]
    fn run<S: Simd>(
        &mut self,
        simd: S,
        shares: [f32; 2],
        transport: &Transport,
        bus: &mut Bus,
    ) -> [f32; 2] {
        let dry = if bus.sounding { bus.block } else { Stereo::default() };
        let share =
            if shares == [1.0; 2] { None } else { Some(Frames::ramp(simd, shares[0], shares[1])) };
        let mut wet = dry;
        if let Some(share) = share {
            for channel in &mut wet {
                channel.store(math::flush(channel.load(simd) * share));
            }
        }
        let heard = peak(simd, &wet);
        if heard == 0.0 && self.quiet_frames.is_none() {
            return [0.0; 2];
        }
        self.effect.process(simd, &self.knobs, transport, &mut wet);
        let said = peak(simd, &wet);
        if said.is_finite() {
            for ((out, wet), dry) in bus.block.iter_mut().zip(&wet).zip(&dry) {
                out.store(math::flush(match share {
                    Some(share) => wet.load(simd) + dry.load(simd) * (share * -1.0 + 1.0),
                    None => wet.load(simd),
                }));
            }
            bus.sounding = true;
        }
        [heard, said]
    }

    fn sleep(&mut self) {
        if self.quiet_frames.take().is_some() {
            self.effect.clear();
        }
    }
}

#[inline(always)]
pub fn peak<S: Simd>(simd: S, [left, right]: &Stereo) -> f32 {
    left.load(simd).louder(right.load(simd)).peak()
}

impl<E: Effect> AnyUnit for Unit<E> {
    fn configure(&mut self, values: &mut &[f32]) {
        let own = values.split_off(..self.knobs.values().len()).expect("each unit has its values");
        self.knobs.aim(own);
        self.targets = E::Knobs::read(&mut consort_core::params::Values::new(own));
    }

    fn clear(&mut self) {
        self.sleep();
        (self.bus_was_sounding, self.failed) = (false, false);
    }

    fn process(&mut self, transport: &Transport, bus: &mut Bus) -> bool {
        let wanted = f32::from(u8::from(E::is_on(&self.targets) && !self.failed));
        if !std::mem::replace(&mut self.bus_was_sounding, bus.sounding) {
            self.share = Smoother::at(wanted);
        }
        let shares = [self.share.value(), self.share.follow(wanted, self.smoothing)];
        match self.quiet_frames {
            None if !bus.sounding || shares == [0.0; 2] => return true,
            None => _ = self.knobs.settle(),
            Some(_) => _ = self.knobs.advance(),
        }

        let run = || vectorize!(self.simd, simd => self.run(simd, shares, transport, bus));
        let [heard, said] = catch_unwind(AssertUnwindSafe(run)).unwrap_or([f32::NAN; 2]);
        if !said.is_finite() {
            self.effect.clear();
            (self.failed, self.quiet_frames, self.share) = (true, None, Smoother::at(0.0));
            return false;
        } else if heard > 0.0 || said >= INAUDIBLE {
            self.quiet_frames = Some(0);
        } else if let Some(quiet_frames) = &mut self.quiet_frames {
            *quiet_frames += QUANTUM as u32;
            if *quiet_frames as f32 > E::memory_s(&self.knobs, transport) * self.sample_rate {
                self.sleep();
            }
        }
        true
    }

    fn has_failed(&self) -> bool {
        self.failed
    }

    fn tail_s(&self, transport: &Transport) -> f32 {
        let knobs = &self.targets;
        if E::is_on(knobs) {
            E::tail_s(knobs, transport) + E::memory_s(knobs, transport)
        } else {
            0.0
        }
    }
}

#[cfg(test)]
mod tests {
    use consort_core::params::Switch;
    use consort_dsp::Quantum;

    use super::*;

    consort_core::knobs! {
        struct FaultKnobs {
            /// Panics, in place of writing NaN.
            "panics" => panics: bool = Switch::new("Panics", false),
        }
    }

    struct Faulty;

    impl Effect for Faulty {
        type Knobs = FaultKnobs;

        fn new(_: f32) -> Self {
            Self
        }

        fn clear(&mut self) {}

        fn process<S: Simd>(
            &mut self,
            _: S,
            knobs: &FaultKnobs,
            _: &Transport,
            block: &mut Stereo,
        ) {
            assert!(!knobs.panics);
            block[1][7] = f32::NAN;
        }
    }

    #[test]
    fn a_failed_effect_is_reported_once_and_bypassed() {
        for panics in [0.0, 1.0] {
            let mut unit = Unit::<Faulty>::boxed(48e3, SimdLevel::best());
            unit.configure(&mut &[panics][..]);
            let mut bus = Bus { block: [Quantum([0.5; QUANTUM]); 2], sounding: true };
            assert_eq!(
                [(); 3].map(|()| unit.process(&Transport::new(48e3), &mut bus)),
                [false, true, true]
            );
            assert_eq!(bus.block, [Quantum([0.5; QUANTUM]); 2]);
        }
    }
}
