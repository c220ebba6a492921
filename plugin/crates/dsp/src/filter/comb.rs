//! A feedback comb. It reads between samples in a straight line, which can only lose energy
//! however fast the delay moves, and damps the highs as a string does.

use fearless_simd::{f32x8, i32x8, prelude::*};

use crate::lanes::{LANES, LaneQuantum, Lanes, Ramp};
use crate::{QUANTUM, Real, math};

const LOWEST_HZ: f32 = 20.0;
/// A moving delay shifts the pitch of each pass again, so a leap would end in a shriek. It moves by
/// at most this many frames a frame, and that speed changes by at most this much a quantum.
const MAX_SPEED: f32 = 0.2;
const MAX_ACCELERATION: f32 = 0.004;

#[derive(Clone, Debug)]
pub struct Comb {
    /// By frame, channel and lane. Plain floats come from the system as untouched zero pages, which
    /// take no memory until a comb is used.
    past: Box<[f32]>,
    mask: usize,
    now: usize,
    delay: Lanes,
    speed: Lanes,
    feedback: Ramp,
    /// How many frames each lane's voice has written. Older ones count as silence, which spares a
    /// new voice the clearing of them.
    age: Lanes,
}

impl Comb {
    pub fn new(sample_rate: f32) -> Self {
        let frames = ((sample_rate / LOWEST_HZ) as usize + 2).next_power_of_two();
        let past = vec![0.0; frames * 2 * LANES].into();
        Self {
            past,
            mask: frames - 1,
            now: 0,
            delay: Lanes::default(),
            speed: Lanes::default(),
            feedback: Ramp::default(),
            age: Lanes::default(),
        }
    }

    pub fn clear(&mut self, lane: usize) {
        self.speed[lane] = 0.0;
        self.feedback.clear(lane);
        self.age[lane] = 0.0;
    }

    #[inline(always)]
    pub fn process<S: Simd, const CHANNELS: usize>(
        &mut self,
        cutoff: f32x8<S>,
        resonance: f32x8<S>,
        channels: &mut [LaneQuantum; CHANNELS],
    ) -> f32x8<S> {
        let (simd, zero, longest) = (cutoff.simd, cutoff.filled(0.0), (self.mask - 1) as f32);
        let period = (cutoff.filled(1.0) / cutoff.max(1e-6)).within(2.0, longest);
        let mut age = self.age.load(simd);
        let mut delay = age.simd_eq(0.0).select(period, self.delay.load(simd));
        // The speed from which it can still stop in time.
        let quanta_away = (period - delay) * (1.0 / QUANTUM as f32);
        let safe = (quanta_away.abs() * MAX_ACCELERATION)
            .sqrt()
            .min(quanta_away.abs() * 0.5)
            .min(MAX_SPEED);
        let speed = self.speed.load(simd);
        let speed = speed
            + (safe.signed_like(quanta_away) - speed).within(-MAX_ACCELERATION, MAX_ACCELERATION);
        let end = (delay + speed * QUANTUM as f32).within(2.0, longest);
        let delay_step = (end - delay) * (1.0 / QUANTUM as f32);
        self.speed.store(math::flush(speed));
        self.delay.store(end);
        let loss = loss(resonance);
        let (mut feedback, feedback_step) = self.feedback.line(cutoff.filled(1.0) - loss, QUANTUM);

        for frame in 0..QUANTUM {
            (delay, feedback) = (delay + delay_step, feedback + feedback_step);
            let whole: i32x8<S> = delay.to_int();
            let nearer: f32x8<S> = whole.to_float();
            let weights = [(nearer + 1.0) - delay, delay - nearer];
            for (channel, samples) in channels.iter_mut().enumerate() {
                let mut echo = zero;
                for (back, weight) in weights.into_iter().enumerate() {
                    let mut taps = Lanes::default();
                    for lane in 0..LANES {
                        let at = self.now.wrapping_sub(whole[lane] as usize + back) & self.mask;
                        taps[lane] = self.past[(2 * at + channel) * LANES + lane];
                    }
                    echo +=
                        (nearer + back as f32).simd_le(age).select(taps.load(simd) * weight, zero);
                }
                let output = math::flush(samples[frame].load(simd) + echo * feedback);
                output.store_slice(&mut self.past[(2 * self.now + channel) * LANES..][..LANES]);
                samples[frame].store(output);
            }
            (self.now, age) = ((self.now + 1) & self.mask, age + 1.0);
        }
        self.age.store(age.min(longest + 1.0));
        trim(loss)
    }
}

/// What each pass loses.
#[inline(always)]
fn loss<T: Real>(resonance: T) -> T {
    math::exp2(resonance * -7.0 - 1.0)
}

/// Noise keeps its level, while a wave on the peaks is raised by up to 27 dB.
#[inline(always)]
fn trim<T: Real>(loss: T) -> T {
    (loss * (loss.filled(2.0) - loss)).root()
}

/// An undamped comb's gain at `ratio` times the cutoff.
pub fn gain_at(resonance: f32, ratio: f32) -> f32 {
    let (loss, sine) = (loss(resonance), math::sin_turns(math::wrap(0.5 * ratio)));
    trim(loss) / (loss * loss + 4.0 * (1.0 - loss) * sine * sine).sqrt()
}
