//! The last stage before the output: it keeps the level under a ceiling, with no latency.

use consort_core::knobs;
use consort_core::params::Choice;
use consort_dsp::simd::Simd;
use consort_dsp::{QUANTUM, Quantum, Real, math};

/// −0.1 dBFS.
const CEILING: f32 = 0.988;
/// Longer than half a cycle of the lowest note, so that the gain doesn't ride the wave.
const HOLD_S: f32 = 0.03;
const RELEASE_HALF_LIFE_S: f32 = 0.06;
/// A peak this close to the ceiling renews the hold.
const NEARLY: f32 = 0.97;

/// What happens to a signal that passes the ceiling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputMode {
    /// It is turned down at once, and comes back slowly.
    Limiter,
    /// It is cut off.
    Clip,
    /// Nothing.
    Off,
}

const MODES: &[(&str, OutputMode)] =
    &[("limiter", OutputMode::Limiter), ("clip", OutputMode::Clip), ("off", OutputMode::Off)];

knobs! {
    /// The output stage's controls.
    pub struct OutputKnobs {
        /// What happens above −0.1 dBFS. Below that, no mode changes a bit.
        "mode" => mode: OutputMode = Choice::new("Mode", MODES, OutputMode::Limiter),

    }
}

/// A limiter or clipper, with one gain for all channels.
pub struct OutputStage {
    /// How far the gain is below 1.
    reduction: f32,
    hold_left: u32,
    hold_frames: u32,
    release: f32,
}

impl OutputStage {
    /// A stage at rest.
    pub fn new(sample_rate: f32) -> Self {
        Self {
            reduction: 0.0,
            hold_left: 0,
            hold_frames: (HOLD_S * sample_rate) as u32,
            release: math::exp2(-1.0 / (RELEASE_HALF_LIFE_S * sample_rate)),
        }
    }

    /// Comes to rest. In a silence nobody hears that.
    pub fn reset(&mut self) {
        self.reduction = 0.0;
    }

    /// Whether it would change a quantum with this peak, as a limiter.
    #[inline]
    pub fn would_limit(&self, peak: f32) -> bool {
        peak > CEILING || self.reduction > 0.0
    }

    /// Treats one quantum of pairs of channels in place, and returns whether it came in above the ceiling.
    #[inline(always)]
    pub fn process<S: Simd>(
        &mut self,
        simd: S,
        knobs: &OutputKnobs,
        block: &mut [Quantum],
    ) -> bool {
        // Out of the limiter's mode nothing turns the gain down, but it still comes back slowly.
        let limit = if knobs.mode == OutputMode::Limiter { CEILING } else { f32::INFINITY };
        let mut peak = 0.0;
        for pair in block.as_chunks().0 {
            peak = crate::unit::peak(simd, pair).max(peak);
        }
        if peak > limit || self.reduction > 0.0 {
            self.limit(limit, block);
        }
        if peak > CEILING && knobs.mode != OutputMode::Off {
            for channel in block {
                channel.store(channel.load(simd).within(-CEILING, CEILING));
            }
        }
        peak > CEILING
    }

    fn limit(&mut self, ceiling: f32, block: &mut [Quantum]) {
        for frame in 0..QUANTUM {
            match self.hold_left.checked_sub(1) {
                Some(left) => self.hold_left = left,
                None => self.reduction *= self.release,
            }
            let peak = block.iter().fold(0.0, |peak, channel| channel[frame].abs().max(peak));
            let reached = peak * (1.0 - self.reduction);
            if reached > ceiling {
                self.reduction = 1.0 - ceiling / peak;
            }
            if reached > ceiling * NEARLY {
                self.hold_left = self.hold_frames;
            }
            block.iter_mut().for_each(|channel| channel[frame] *= 1.0 - self.reduction);
        }
        if self.reduction < 1e-5 {
            self.reset();
        }
    }
}

#[cfg(test)]
mod tests {
    use consort_dsp::{SimdLevel, vectorize};
    use consort_measure::{Spectrum, first_difference, peak};

    use super::*;

    /// A 50 Hz sine with an amplitude for each second, before and after the stage.
    fn treat(mode: OutputMode, amplitudes: &[f32]) -> [Vec<f32>; 2] {
        let sine = |n: usize| amplitudes[n / 48_000] * math::sin_turns((n % 960) as f32 / 960.0);
        let dry: Vec<f32> = (0..amplitudes.len() * 48_000).map(sine).collect();
        let (mut stage, knobs) = (OutputStage::new(48e3), OutputKnobs { mode });
        let wet = dry.as_chunks().0.iter().flat_map(|samples| {
            let mut block = [Quantum(*samples); 2];
            vectorize!(SimdLevel::best(), simd => stage.process(simd, &knobs, &mut block));
            block[0].0
        });
        [wet.collect(), dry]
    }

    #[test]
    fn no_mode_changes_a_bit_under_the_ceiling() {
        for mode in [OutputMode::Limiter, OutputMode::Clip, OutputMode::Off] {
            let [wet, dry] = treat(mode, &[0.987]);
            assert_eq!(first_difference(&wet, &dry), None);
        }
    }

    #[test]
    fn the_limiter_holds_a_loud_bass_note_without_distorting_it_and_then_lets_go() {
        let [wet, dry] = treat(OutputMode::Limiter, &[30.0, 0.5, 0.5, 0.5]);
        assert_eq!(peak(&wet), CEILING.into());
        let spectrum = Spectrum::new(&wet[2000..48_000], 48_000);
        assert!(spectrum.amplitude(50.0) > 0.98 && spectrum.band(80.0, 24e3) < 1e-4);
        assert_eq!(first_difference(&wet[120_000..], &dry[120_000..]), None);
    }

    #[test]
    fn clip_cuts_and_off_does_not() {
        assert_eq!(peak(&treat(OutputMode::Clip, &[4.0])[0]), CEILING.into());
        assert!(peak(&treat(OutputMode::Off, &[4.0])[0]) > 3.99);
    }
}
