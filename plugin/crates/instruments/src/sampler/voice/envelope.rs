//! One envelope on its way through its points. Each stage is a formula in time, so it can be read on
//! any frame, and costs nothing in between.

use consort_dsp::math;
use consort_formats::bank::{Ending, Envelope, Quantity, Scale, Shape};

use super::Registers;

pub const NEVER: u64 = u64::MAX;
const DB_AN_OCTAVE: f32 = 6.020_6;
/// No release is shorter, since it would click.
const SHORTEST_FALL_S: f32 = 0.006;

/// A register's number in seconds, Hz or as a level.
#[inline]
pub fn read(registers: &Registers, Quantity(register, scale): Quantity) -> f32 {
    const LEAST_TIMECENTS: f32 = -12_000.0;
    let value = registers[usize::from(register)];
    match scale {
        Scale::Plain => value,
        Scale::Percent => (0.01 * value).clamp(0.0, 1.0),
        Scale::Pause if value <= LEAST_TIMECENTS => 0.0,
        Scale::Timecents | Scale::Pause => {
            math::exp2(value.clamp(LEAST_TIMECENTS, 8000.0) / 1200.0)
        }
        Scale::Cents => math::key_to_hz(0.01 * value.min(4500.0)),
        Scale::CentibelsDown if value >= 1000.0 => 0.0,
        Scale::CentibelsDown => math::db_to_gain(-0.096 * value.max(0.0)),
        Scale::PermilleDown => (1.0 - 0.001 * value).clamp(0.0, 1.0),
    }
}

/// What an envelope's stages are made from.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub envelope: &'a Envelope,
    pub registers: &'a Registers,
    pub sample_rate: f32,
    /// The sampler's own attack, decay, sustain and release, for the envelope of the level.
    pub knobs: Option<[f32; 4]>,
}

impl Plan<'_> {
    /// A point's time and level.
    fn point(&self, index: usize) -> [f32; 2] {
        let point = &self.envelope.points[index];
        let [time, level] =
            [point.time, point.level].map(|quantity| read(self.registers, quantity));
        match (self.knobs.filter(|_| self.envelope.is_standard), index) {
            (Some([attack, ..]), Envelope::ATTACK) => [time.max(attack), level],
            (Some([_, decay, sustain, _]), Envelope::DECAY) if sustain < 1.0 => {
                [decay, level * sustain]
            }
            (Some([.., release]), Envelope::RELEASE) => [time.max(release), level],
            _ => [time, level.clamp(-1.0, 1.0)],
        }
    }

    /// Whether it falls silent by itself.
    pub fn dies_away(&self) -> bool {
        self.point(self.envelope.sustain)[1] == 0.0
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Course {
    /// The level `t` frames into the stage is `base + slope × t + scale × 2^(rate × t)`.
    base: f32,
    slope: f32,
    scale: f32,
    rate: f32,
    start: u64,
    /// The frame of the next corner: the stage's end, or an ending that is due sooner.
    pub corner: u64,
    end: u64,
    /// Where the stage leads, and what its point said.
    target: f32,
    planned: [f32; 2],
    is_convex: bool,
    /// The point that follows the stage's.
    next: usize,
    is_released: bool,
    ending: Option<(u64, Ending)>,
}

impl Course {
    /// Silent until a frame.
    pub fn new(start: u64) -> Self {
        Self { start, end: start, corner: start, ..Self::default() }
    }

    #[inline(always)]
    pub fn is_flat(&self) -> bool {
        self.slope == 0.0 && self.scale == 0.0
    }

    /// What takes the level on by so many frames: a factor, and then a sum.
    pub fn stride(&self, frames: usize) -> [f64; 2] {
        let factor =
            if self.scale == 0.0 { 1.0 } else { libm::exp2(f64::from(self.rate) * frames as f64) };
        [factor, f64::from(self.base) * (1.0 - factor) + f64::from(self.slope) * frames as f64]
    }

    /// How many frames the stage lasts.
    pub fn stage_frames(&self) -> u64 {
        self.end - self.start
    }

    /// Whether it will never rise again.
    #[inline]
    pub fn is_dying(&self, envelope: &Envelope) -> bool {
        self.target == 0.0
            && (self.next >= envelope.points.len()
                || (envelope.is_standard && self.next > Envelope::DECAY && !envelope.is_dynamic))
    }

    /// The level on a frame before the next corner.
    #[inline(always)]
    pub fn level(&self, frame: u64) -> f32 {
        let t = frame.saturating_sub(self.start) as i64 as f32;
        let line = self.base + self.slope * t;
        if self.scale != 0.0 {
            line + self.scale * math::exp2(self.rate * t)
        } else if self.is_convex {
            (1.0 + 40.0 / 96.0 * libm::log10f(line.max(1e-3))).max(0.0)
        } else {
            line
        }
    }

    /// Has it end on a frame, unless it is to end sooner in the same way.
    pub fn end_at(&mut self, frame: u64, ending: Ending) {
        let frame = frame.max(self.start);
        if ending != Ending::Release || (self.ending.is_none() && !self.is_released) {
            (self.ending, self.corner) = (Some((frame, ending)), frame.min(self.end));
        }
    }

    /// Goes through all corners up to a frame.
    #[inline]
    pub fn advance(&mut self, plan: &Plan<'_>, frame: u64) {
        while self.corner <= frame {
            self.turn(plan);
        }
    }

    /// Goes through the next corner.
    pub fn turn(&mut self, plan: &Plan<'_>) {
        let (now, envelope) = (self.corner, plan.envelope);
        let level = if now == self.end { self.target } else { self.level(now) };
        match self.ending.take_if(|(frame, _)| *frame < self.end).map(|(_, ending)| ending) {
            Some(Ending::Within(seconds, shape)) => {
                (self.is_released, self.next) = (true, usize::MAX);
                self.enter(plan, now, level, [seconds, 0.0], shape);
            }
            released => {
                if released.is_some() {
                    (self.is_released, self.next) = (true, envelope.sustain + 1);
                }
                let waits = !self.is_released && self.next == envelope.sustain + 1;
                match envelope.points.get(self.next).filter(|_| !waits) {
                    Some(point) => {
                        self.enter(plan, now, level, plan.point(self.next), point.shape);
                        self.next += 1;
                    }
                    // A level that is left standing would sound for ever.
                    None if plan.knobs.is_some() && !waits && level != 0.0 => {
                        self.enter(plan, now, level, [SHORTEST_FALL_S, 0.0], Shape::Curved(0.0));
                    }
                    None => {
                        *self = Self {
                            base: level,
                            target: level,
                            slope: 0.0,
                            scale: 0.0,
                            is_convex: false,
                            start: now,
                            end: NEVER,
                            ..*self
                        }
                    }
                }
            }
        }
        self.corner = self.ending.map_or(self.end, |(frame, _)| frame.min(self.end));
    }

    /// Begins the present stage anew from where it stands, if its point has moved.
    pub fn follow(&mut self, plan: &Plan<'_>, now: u64) {
        let index = self.next.wrapping_sub(1);
        if index < plan.envelope.points.len()
            && (self.start..self.corner).contains(&now)
            && plan.point(index) != self.planned
        {
            self.enter(
                plan,
                now,
                self.level(now),
                plan.point(index),
                plan.envelope.points[index].shape,
            );
            self.corner = self.ending.map_or(self.end, |(frame, _)| frame.min(self.end));
        }
    }

    fn enter(
        &mut self,
        plan: &Plan<'_>,
        now: u64,
        from: f32,
        planned @ [seconds, to]: [f32; 2],
        shape: Shape,
    ) {
        let seconds = if self.is_released && plan.knobs.is_some() {
            seconds.max(SHORTEST_FALL_S)
        } else {
            seconds
        };
        let mut frames = seconds.clamp(0.0, 1000.0) * plan.sample_rate;
        (self.base, self.slope, self.scale, self.rate, self.is_convex) =
            (from, 0.0, 0.0, 0.0, false);
        match shape {
            _ if frames < 0.5 => {}
            Shape::Fall(db) => {
                let octaves = db / DB_AN_OCTAVE;
                let floor = to.max(math::exp2(-octaves));
                (self.base, self.scale, self.rate) = (0.0, from, -octaves / frames);
                frames = if from > floor { libm::log2f(floor / from) / self.rate } else { 0.0 };
            }
            Shape::Slope => {
                self.slope = (1.0 / frames).copysign(to - from);
                frames *= (to - from).abs();
            }
            Shape::Curved(curve) if curve.abs() > 0.01 && from != to => {
                let octaves = curve.clamp(-30.0, 30.0) * std::f32::consts::LOG2_E;
                self.scale = (to - from) / (math::exp2(octaves) - 1.0);
                (self.base, self.rate) = (from - self.scale, octaves / frames);
            }
            Shape::Curved(_) | Shape::Convex => {
                (self.slope, self.is_convex) = ((to - from) / frames, shape == Shape::Convex)
            }
        }
        (self.start, self.end, self.target, self.planned) =
            (now, now + (frames + 0.5) as u64, to, planned);
    }
}
