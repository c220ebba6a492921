//! Three wandering copies of each channel, a third of a cycle apart, as in a string ensemble.

use consort_core::params::{Dial, Switch};
use consort_core::{Transport, knobs};
use consort_dsp::simd::{f32x8, prelude::*};
use consort_dsp::{DelayLine, Frames, QUANTUM, math};

use crate::Stereo;
use crate::tap::Last;
use crate::unit::Effect;

/// Each copy's middle delay, left and then right. No two are alike, so that their combs don't add.
const DELAYS_S: [f32; 8] = [0.0113, 0.0157, 0.0211, 0.0, 0.0127, 0.0173, 0.0193, 0.0];
const PHASES_TURNS: [f32; 8] = [0.0, 1.0 / 3.0, 2.0 / 3.0, 0.0, 0.5, 5.0 / 6.0, 1.0 / 6.0, 0.0];
const MAX_SWING_S: f32 = 0.005;
const COPIES: usize = 3;

knobs! {
    pub struct ChorusKnobs {
        /// Thickens and widens the mix.
        "on" => on: bool = Switch::new("On", false),
        /// How fast the copies wander.
        "rate" => rate_hz: f32 = Dial::hz("Rate", 0.05, 8.0, 0.6),
        /// How far they wander: up to 5 ms either way.
        "depth" => depth: f32 = Dial::percent("Depth", 40.0),
        /// From the mix alone to the copies alone.
        "mix" => mix: f32 = Dial::percent("Mix", 40.0),
    }
}

/// On a send it is always on, and gives the copies alone.
pub struct Chorus<const IS_SENT_TO: bool> {
    sample_rate: f32,
    lines: [DelayLine; 2],
    phase_turns: f32,
    delays: Option<[f32; 8]>,
    gains: [Last; 2],
}

impl<const IS_SENT_TO: bool> Effect for Chorus<IS_SENT_TO> {
    type Knobs = ChorusKnobs;

    fn new(sample_rate: f32) -> Self {
        let line = DelayLine::new((0.03 * sample_rate) as usize + 2 * QUANTUM);
        Self {
            sample_rate,
            lines: [line.clone(), line],
            phase_turns: 0.0,
            delays: None,
            gains: Default::default(),
        }
    }

    fn clear(&mut self) {
        self.lines.iter_mut().for_each(DelayLine::clear);
        (self.phase_turns, self.delays, self.gains) = Default::default();
    }

    fn is_on(knobs: &ChorusKnobs) -> bool {
        knobs.on || IS_SENT_TO
    }

    fn tail_s(_: &ChorusKnobs, _: &Transport) -> f32 {
        0.04
    }

    #[inline(always)]
    fn process<S: Simd>(
        &mut self,
        simd: S,
        knobs: &ChorusKnobs,
        _: &Transport,
        block: &mut Stereo,
    ) {
        self.phase_turns =
            math::wrap(self.phase_turns + knobs.rate_hz * QUANTUM as f32 / self.sample_rate);
        let swings = math::sin_turns(f32x8::load_array(simd, PHASES_TURNS) + self.phase_turns);
        let delays_s = f32x8::load_array(simd, DELAYS_S) + swings * (knobs.depth * MAX_SWING_S);
        let to = (delays_s * self.sample_rate).max((QUANTUM + 3) as f32).to_array();
        let from = self.delays.replace(to).unwrap_or(to);

        let mix = if IS_SENT_TO { 1.0 } else { knobs.mix };
        // A quarter turn of sine and cosine keeps the power, and has no steep end as a root has.
        let dry_gain = self.gains[0].ramp(simd, math::sin_turns(0.25 * (1.0 - mix)));
        let wet_gain =
            self.gains[1].ramp(simd, math::sin_turns(0.25 * mix) / (COPIES as f32).sqrt());
        for (side, (channel, line)) in block.iter_mut().zip(&mut self.lines).enumerate() {
            let (dry, mut wet) = (channel.load(simd), Frames::splat(simd, 0.0));
            for copy in 4 * side..4 * side + COPIES {
                wet += line.read_moving(simd, from[copy], to[copy]);
            }
            line.write(dry);
            channel.store(dry * dry_gain + wet * wet_gain);
        }
    }
}
