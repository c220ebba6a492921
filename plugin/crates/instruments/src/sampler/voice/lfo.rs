//! One LFO of one voice.

use consort_dsp::{Random, math};
use consort_formats::bank::{Lfo, LfoWave};

use super::Registers;
use super::envelope::read;

/// Its turns since it started.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cycle {
    turns: f64,
    hz: f32,
    /// The voice's age at which it stood there.
    age_s: f32,
}

impl Cycle {
    fn turns_at(&self, delay_s: f32, age_s: f32) -> f64 {
        self.turns + f64::from(self.hz * (age_s - self.age_s.max(delay_s)).max(0.0))
    }

    /// Catches up with the voice's age at the rate that it had, and returns its new one.
    #[inline]
    pub fn advance(&mut self, lfo: &Lfo, registers: &Registers, age_s: f32) -> f32 {
        let turns = self.turns_at(read(registers, lfo.delay), age_s);
        *self = Self { turns, hz: read(registers, lfo.rate).clamp(-1000.0, 1000.0), age_s };
        self.hz.abs()
    }

    /// Its value a little later.
    #[inline]
    pub fn value(&self, lfo: &Lfo, registers: &Registers, age_s: f32, seed: u64) -> f32 {
        let (delay_s, fade_s) = (read(registers, lfo.delay), registers[usize::from(lfo.fade)]);
        let turns = self.turns_at(delay_s, age_s);
        if age_s < delay_s || (lfo.cycles > 0.0 && turns >= lfo.cycles.into()) {
            return 0.0;
        }
        let turns = turns + f64::from(registers[usize::from(lfo.phase)]);
        let phase = math::wrap((turns - turns as i64 as f64) as f32);
        let value = match lfo.wave {
            LfoWave::Triangle => 1.0 - 4.0 * (math::wrap(phase + 0.25) - 0.5).abs(),
            LfoWave::Sine => math::sin_turns(phase),
            LfoWave::Pulse(width) => 1_f32.copysign(width - phase),
            LfoWave::Ramp => 2.0 * phase - 1.0,
            LfoWave::Saw => 1.0 - 2.0 * phase,
            LfoWave::Random => Random::new(seed ^ (2.0 * turns) as i64 as u64).bipolar(),
        };
        if age_s < delay_s + fade_s { value * (age_s - delay_s) / fade_s } else { value }
    }
}
