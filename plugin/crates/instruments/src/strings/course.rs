//! The strings of one key.

use consort_core::notes::Expression;
use consort_dsp::modal::{Bands, Blow, ModeBank, Scratch};
use consort_dsp::simd::Simd;
use consort_dsp::{Smoother, math, vectorize};

use super::damper::Damper;
use super::{AUDIBLE, HUSH_PER_S, Stage, Stroke, Voicing};

const VIBRATO_HZ: f32 = 5.3;

pub struct Course {
    modes: ModeBank,
    pub stroke: Stroke,

    /// The allocator's voice for its last stroke.
    pub note: Option<usize>,
    pub is_down: bool,
    pub is_choked: bool,
    pub damper: Damper,
    pub expression: Expression,
    bend: Smoother,
    vibrato_turns: f32,
    gains: [Smoother; 2],
    /// The bend and the haste that the modes have been tuned for.
    tuned: [f32; 2],
}

impl Course {
    pub fn new(modes: usize, sample_rate: f32) -> Self {
        Self {
            modes: ModeBank::new(modes, sample_rate, false),
            stroke: Stroke { pitch: 0.0, velocity: 0.0, soft: 0.0 },
            note: None,
            is_down: false,
            is_choked: false,
            damper: Damper::default(),
            expression: Expression::default(),
            bend: Smoother::default(),
            vibrato_turns: 0.0,
            gains: Default::default(),
            tuned: [0.0; 2],
        }
    }

    pub fn is_silent(&self) -> bool {
        self.modes.is_silent()
    }

    pub fn silence(&mut self) {
        self.modes.silence();
        (self.note, self.is_down) = (None, false);
    }

    pub fn strike(
        &mut self,
        (voicing, stage): (&impl Voicing, &Stage),
        (stroke, expression): (Stroke, Expression),
        offset: usize,
    ) {
        if self.is_silent() {
            (self.bend, self.vibrato_turns) = (Smoother::at(expression.semitones), 0.0);
            self.gains = expression.gains.map(Smoother::at);
        }
        let is_same_string = stroke.pitch == self.stroke.pitch && !self.is_choked;
        (self.stroke, self.expression, self.is_choked) = (stroke, expression, false);
        // A key lifts its damper before the hammer arrives.
        self.damper = Damper::default();
        self.modes.redesign();
        let contact = voicing.course(stage.simd, stroke, |mode| self.modes.push(mode));
        let blow = Blow {
            offset,
            seconds: contact.seconds,
            stops: if is_same_string { contact.stops } else { 1.0 },
        };
        self.tune(stage);
        vectorize!(stage.simd, simd => self.modes.strike(simd, blow));
    }

    /// Takes up what has moved, ahead of a quantum.
    #[inline]
    pub fn prepare(&mut self, stage: &Stage) {
        self.damper.advance(stage.quantum_s);
        for (gain, target) in self.gains.iter_mut().zip(self.expression.gains) {
            gain.follow(target, stage.smoothing);
        }
        let Expression { semitones, wheel, wheel_depth, .. } = self.expression;
        self.vibrato_turns = math::wrap(self.vibrato_turns + VIBRATO_HZ * stage.quantum_s);
        let vibrato =
            stage.manner.vibrato * wheel * wheel_depth * math::sin_turns(self.vibrato_turns);
        let bend = self.bend.follow(semitones + vibrato, stage.smoothing);
        if self.tuned != [bend, stage.manner.haste] {
            self.tune(stage);
        }
    }

    #[inline(never)]
    fn tune(&mut self, stage: &Stage) {
        self.tuned = [self.bend.value(), stage.manner.haste];
        let ratio = math::exp2(self.tuned[0] / 12.0);
        vectorize!(stage.simd, simd => self.modes.tune(simd, ratio, self.tuned[1]));
    }

    #[inline(always)]
    pub fn render<S: Simd>(
        &mut self,
        simd: S,
        (grip, prunes): (f32, bool),
        scratch: &mut Scratch,
        out: &mut Bands,
    ) {
        let hush = if self.is_choked { HUSH_PER_S } else { 0.0 };
        let gains = [self.gains[0].value(), self.gains[1].value()];
        self.modes.render(
            simd,
            [grip * self.damper.contact(), hush],
            (None, scratch),
            (gains, out),
        );
        if prunes {
            self.modes.prune(simd, AUDIBLE);
        }
    }
}
