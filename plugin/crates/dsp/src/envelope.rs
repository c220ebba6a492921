//! ADSR envelopes for eight voices, whose stages take exactly their times at any sample rate.

use fearless_simd::{f32x8, mask32x8, prelude::*};

use crate::lanes::{LANES, LaneQuantum, Lanes, set_bits};
use crate::{QUANTUM, Real, math};

/// A curve of 1 covers as much of its way early as a fall through this many octaves of level.
const CURVE_OCTAVES: f32 = 20.0;
/// Long enough not to click on a low note, short enough to pass for a cut.
const FADE_S: f32 = 0.008;

const IDLE: f32 = 0.0;
const ATTACK: f32 = 1.0;
const DECAY: f32 = 2.0;
const SUSTAIN: f32 = 3.0;
const RELEASE: f32 = 4.0;
const FADE: f32 = 5.0;

/// One stage's course.
#[derive(Clone, Copy)]
pub struct Slope<S: Simd> {
    /// How long it takes.
    pub seconds: f32x8<S>,
    /// From −1 to 1: 0 is straight, and above that it sets off fast and lands slowly.
    pub curve: f32x8<S>,
}

/// The settings of [`Envelopes`].
#[derive(Clone, Copy)]
pub struct Shape<S: Simd> {
    /// From the present level to 1.
    pub attack: Slope<S>,
    /// From 1 to the sustain level.
    pub decay: Slope<S>,
    /// From 0 to 1.
    pub sustain: f32x8<S>,
    /// From the present level to 0.
    pub release: Slope<S>,
    /// Frames a second.
    pub sample_rate: f32,
}

/// What happens to eight voices during one quantum, frame by frame.
#[derive(Clone, Debug, Default)]
pub struct Gates {
    /// A bit for each frame on which anything happens.
    frames: u32,
    /// By frame, a bit for each lane: struck, released, faded. They apply in this order.
    lanes: [[u8; 3]; QUANTUM],
}

impl Gates {
    /// Begins the attack.
    pub fn strike(&mut self, lane: usize, frame: usize) {
        // What came before on the same frame, or was stamped after it, is over.
        self.clear_from(lane, frame);
        self.set(0, lane, frame);
    }

    /// Begins the release.
    pub fn release(&mut self, lane: usize, frame: usize) {
        self.set(1, lane, frame);
    }

    /// Ends within milliseconds, without a click.
    pub fn fade(&mut self, lane: usize, frame: usize) {
        self.set(2, lane, frame);
    }

    /// Forgets all that concerns one lane.
    pub fn clear(&mut self, lane: usize) {
        self.clear_from(lane, 0);
    }

    fn clear_from(&mut self, lane: usize, first: usize) {
        for frame in set_bits(self.frames >> first << first) {
            self.lanes[frame].iter_mut().for_each(|lanes| *lanes &= !(1 << lane));
            if self.lanes[frame] == [0; 3] {
                self.frames &= !(1 << frame);
            }
        }
    }

    /// Whether nothing happens.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.frames == 0
    }

    /// Makes way for the next quantum.
    #[inline(always)]
    pub fn finish(&mut self) {
        set_bits(std::mem::take(&mut self.frames)).for_each(|frame| self.lanes[frame] = [0; 3]);
    }

    /// An ending that is stamped before its note's strike follows that strike all the same.
    fn set(&mut self, what: usize, lane: usize, frame: usize) {
        let struck = set_bits(self.frames).filter(|&at| self.lanes[at][0] >> lane & 1 == 1);
        let frame = struck.fold(frame, usize::max);
        self.frames |= 1 << frame;
        self.lanes[frame][what] |= 1 << lane;
    }
}

/// One envelope for each of eight voices. Each stage leaves from the present level, so none begins
/// with a jump.
#[derive(Clone, Debug, Default)]
pub struct Envelopes {
    stage: Lanes,
    /// From 0 to 1 through the stage.
    progress: Lanes,
    from: Lanes,
    level: Lanes,
}

impl Envelopes {
    /// Readies one lane for a new voice.
    pub fn clear(&mut self, lane: usize) {
        (self.stage[lane], self.level[lane]) = (IDLE, 0.0);
    }

    /// The present levels, from 0 to 1.
    #[inline(always)]
    pub fn levels(&self) -> Lanes {
        self.level
    }

    /// How far a lane has come: through the attack from 1 to 2, the decay to 3, where it is held,
    /// and the release from 4 to 5.
    pub fn place(&self, lane: usize) -> f32 {
        self.stage[lane] + self.progress[lane]
    }

    /// A bit for each lane that has ended. One that has decayed to a sustain of zero counts too,
    /// unless that sustain may yet rise.
    #[inline(always)]
    pub fn silent<S: Simd>(&self, simd: S, sustain_may_rise: bool) -> u8 {
        let mut silent = self.stage.load(simd).simd_eq(IDLE);
        if !sustain_may_rise {
            silent |= self.resting(simd) & self.from.load(simd).simd_eq(0.0);
        }
        (silent & self.level.load(simd).simd_eq(0.0)).to_bitmask() as u8
    }

    #[inline(always)]
    fn resting<S: Simd>(&self, simd: S) -> mask32x8<S> {
        let stage = self.stage.load(simd);
        stage.simd_eq(IDLE) | stage.simd_eq(SUSTAIN)
    }

    /// Moves on by one quantum. An envelope that is heard as a level gets `levels`: it writes each
    /// frame's there, in straight lines between its corners, and it alone obeys fades.
    #[inline(always)]
    pub fn advance<S: Simd>(
        &mut self,
        shape: &Shape<S>,
        gates: &Gates,
        mut levels: Option<&mut LaneQuantum>,
    ) {
        let simd = shape.sustain.simd;
        let mut frame = 0;
        while frame < QUANTUM {
            if gates.frames >> frame & 1 == 1 {
                let [struck, released, faded] = gates.lanes[frame];
                self.enter(struck, ATTACK);
                self.enter(released, RELEASE);
                self.enter(if levels.is_some() { faded } else { 0 }, FADE);
            }
            let to_next_gate = (u64::from(gates.frames) | 1 << QUANTUM) >> (frame + 1);
            let mut level = self.level.load(simd);
            let frames = self.step(shape, 1 + to_next_gate.trailing_zeros() as usize);
            if let Some(levels) = &mut levels {
                let rise = (self.level.load(simd) - level) * (1.0 / frames as f32);
                for out in &mut levels[frame..frame + frames] {
                    level += rise;
                    out.store(level);
                }
                // Sums stray, and the last level of all must be zero.
                levels[frame + frames - 1] = self.level;
            }
            frame += frames;
        }
    }

    #[inline(always)]
    fn enter(&mut self, lanes: u8, stage: f32) {
        for lane in set_bits(lanes).map(|lane| lane % LANES) {
            let level = self.level[lane];
            self.stage[lane] = if stage != ATTACK && level == 0.0 { IDLE } else { stage };
            (self.progress[lane], self.from[lane]) = (0.0, level);
        }
    }

    /// Moves on by `frames`, or to the first end of a stage if that is sooner. Returns how far.
    #[inline(always)]
    fn step<S: Simd>(&mut self, shape: &Shape<S>, frames: usize) -> usize {
        let simd = shape.sustain.simd;
        let (zero, one) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 1.0));
        let (stage, resting) = (self.stage.load(simd), self.resting(simd));
        let (attacking, decaying) = (stage.simd_eq(ATTACK), stage.simd_eq(DECAY));
        let to =
            attacking.select(one, (decaying | stage.simd_eq(SUSTAIN)).select(shape.sustain, zero));
        if resting.all_true() {
            self.level.store(to);
            return frames;
        }

        let fading = stage.simd_eq(FADE);
        let ending = fading.select(one * FADE_S, shape.release.seconds);
        let seconds =
            attacking.select(shape.attack.seconds, decaying.select(shape.decay.seconds, ending));
        let length = (seconds * shape.sample_rate).max(1.0);
        let progress = self.progress.load(simd);
        let left = resting.select(one * QUANTUM as f32, (one - progress) * length);
        let ends_early = left.simd_lt(frames as f32).any_true();
        let frames = if ends_early { frames.min(left.reduce_min() as usize + 1) } else { frames };
        let progress = resting.select(zero, progress + one * frames as f32 / length);

        let curve = attacking
            .select(shape.attack.curve, decaying.select(shape.decay.curve, shape.release.curve));
        let remaining = fading.select(math::ease(one - progress), stage_remaining(progress, curve));
        let ended = !resting & (progress.simd_ge(1.0) | left.simd_le(frames as f32));
        let level = (resting | ended).select(to, to + (self.from.load(simd) - to) * remaining);
        self.level.store(level);
        self.stage.store(ended.select((attacking | decaying).select(stage + 1.0, zero), stage));
        self.progress.store(ended.select(zero, progress));
        self.from.store(ended.select(level, self.from.load(simd)));
        frames
    }
}

/// How much of its way a stage has left: it falls exponentially from 1, lowered and stretched so as
/// to land on 0.
#[inline(always)]
pub fn stage_remaining<T: Real>(progress: T, curve: T) -> T {
    // A curve of exactly zero would be 0 / 0, and this one is as good as straight.
    let octaves = curve.magnitude().within(0.001, 1.0).signed_like(curve) * -CURVE_OCTAVES;
    let floor = math::exp2(octaves);
    ((math::exp2(octaves * progress) - floor) / (floor.filled(1.0) - floor)).within(0.0, 1.0)
}
