//! All that moves once a quantum in eight voices: gestures, glide, envelopes and LFOs.

use consort_core::notes::{Command, Expression, Note};
use consort_dsp::lanes::{LANES, LaneQuantum, Lanes, set_bits};
use consort_dsp::simd::{f32x8, mask32x8, prelude::*};
use consort_dsp::{Envelopes, Gates, Lfos, QUANTUM, Random, Real, Shape, Slope, Smoother, math};

use super::Context;
use super::knobs::{ENVELOPES, EnvelopeKnobs, LFOS};
use super::matrix::{Matrix, Pass, Sources};

const GESTURES: usize = 8;
const BEND: usize = 4;
const KEY_CENTRE: f32 = 60.0;

#[derive(Clone, Default)]
pub struct Modulators {
    pub sources: Sources,
    /// Semitones of bend and tuning, the wheel's vibrato, and left and right gain.
    pub bend: Lanes,
    pub vibrato: Lanes,
    pub gains: [Lanes; 2],
    /// The note's pitch with its glide, at the end of the quantum.
    pub pitch: Lanes,
    note_pitch: Lanes,
    /// Semitones from the note to where the glide began, and how much of it is left.
    glide_from: Lanes,
    glide_left: Lanes,
    gestures: [[Smoother; GESTURES]; LANES],
    gesture_targets: [[f32; GESTURES]; LANES],
    /// A bit for each lane whose gestures are on their way, for each that begins this quantum, and
    /// for each that has just been given another note.
    moving: u8,
    fresh: u8,
    retuned: u8,
    gates: Gates,
    envelopes: [Envelopes; ENVELOPES],
    lfos: [Lfos; LFOS],
}

impl Modulators {
    /// Readies a lane for a note that begins `offset` frames into the quantum.
    pub fn clear(
        &mut self,
        lane: usize,
        offset: usize,
        context: &Context<'_>,
        random: &mut Random,
    ) {
        self.fresh |= 1 << lane;
        self.stop(lane);
        self.sources.random[lane] = random.bipolar();
        self.sources.envelopes.iter_mut().for_each(|source| source[lane] = 0.0);
        for (index, knobs) in context.knobs.lfos.iter().enumerate() {
            let seed = if knobs.free { context.clocks.shared_seed(index) } else { random.bits() };
            self.lfos[index].place(lane, context.clocks.turns_for_note(index, knobs, offset), seed);
            self.sources.lfos[index][lane] = 0.0;
        }
    }

    pub fn lfo_places(&self, lane: usize) -> [(f64, u64); LFOS] {
        self.lfos.each_ref().map(|lfos| lfos.place_of(lane))
    }

    pub fn envelope_places(&self, lane: usize) -> [f32; ENVELOPES] {
        self.envelopes.each_ref().map(|envelopes| envelopes.place(lane))
    }

    pub fn place_lfo(&mut self, index: usize, lane: usize, (turns, seed): (f64, u64)) {
        self.lfos[index].place(lane, turns, seed);
    }

    /// Ends a lane's envelopes, so that an idle lane has no say in where the others' lines break.
    pub fn stop(&mut self, lane: usize) {
        self.gates.clear(lane);
        self.envelopes.iter_mut().for_each(|envelope| envelope.clear(lane));
    }

    /// Obeys a command `offset` frames into the quantum. A new note glides from `glide_from`.
    pub fn obey(
        &mut self,
        lane: usize,
        (command, note): (Command, &Note),
        offset: usize,
        glide_from: Option<f32>,
    ) {
        match command {
            Command::Release => return self.gates.release(lane, offset),
            Command::Fade => return self.gates.fade(lane, offset),
            Command::Start | Command::Restrike => self.gates.strike(lane, offset),
            Command::Slide => {}
        }
        let pitch = note.on.pitch();
        self.glide_from[lane] = glide_from.map_or(0.0, |from| from - pitch);
        (self.note_pitch[lane], self.pitch[lane], self.glide_left[lane]) =
            (pitch, glide_from.unwrap_or(pitch), f32::from(glide_from.is_some()));
        self.retuned |= 1 << lane;
        self.sources.key[lane] = ((pitch - KEY_CENTRE) / 60.0).clamp(-1.0, 1.0);
        self.gesture_targets[lane][0] = note.on.velocity;
    }

    /// Notes how a lane's note is being played.
    pub fn express(&mut self, lane: usize, played: Expression) {
        let Expression { semitones, pressure, timbre, wheel, wheel_depth, gains: [left, right] } =
            played;
        let targets = &mut self.gesture_targets[lane];
        *targets =
            [targets[0], pressure, timbre, wheel, semitones, wheel * wheel_depth, left, right];
        if self.fresh >> lane & 1 == 1 {
            self.gestures[lane] = targets.map(Smoother::at);
        } else if self.retuned >> lane & 1 == 1 {
            // The last note's bend is no gesture on this one, but it is where a glide starts.
            let bend = std::mem::replace(&mut self.gestures[lane][BEND], Smoother::at(semitones));
            self.glide_from[lane] += bend.value() - semitones;
        }
        self.retuned &= !(1 << lane);
        self.moving |= 1 << lane;
    }

    /// Moves on to the end of the quantum, and leaves `matrix` holding these voices' controls and
    /// `levels` envelope 1. Returns a bit for each lane that has fallen silent.
    #[inline(always)]
    pub fn advance<S: Simd>(
        &mut self,
        simd: S,
        context: &Context<'_>,
        matrix: &mut Matrix,
        levels: &mut LaneQuantum,
    ) -> u8 {
        if self.moving != 0 {
            self.follow_gestures(context);
        }
        matrix.modulate(simd, Pass::BeforeModulators, &self.sources);
        let quantum_s = QUANTUM as f32 / context.sample_rate;

        let glide_s = matrix[context.knobs.glide_s].load(simd).max(1e-6);
        let left =
            (self.glide_left.load(simd) - glide_s.filled(quantum_s) / glide_s).within(0.0, 1.0);
        self.glide_left.store(left);
        self.pitch.store(self.note_pitch.load(simd) + self.glide_from.load(simd) * left);

        let mut levels = Some(levels);
        for (index, envelope) in self.envelopes.iter_mut().enumerate() {
            // One that nothing uses still follows the keys, in case a knob brings it in.
            if levels.is_some() || context.plan.envelopes[index] || !self.gates.is_empty() {
                let shape =
                    shape(simd, &context.knobs.envelopes[index], matrix, context.sample_rate);
                envelope.advance(&shape, &self.gates, levels.take());
                self.sources.envelopes[index] = envelope.levels();
            }
        }
        self.gates.finish();

        let fresh = std::mem::take(&mut self.fresh);
        for index in (0..LFOS).filter(|&index| context.plan.lfos[index]) {
            let (lfos, knobs) = (&mut self.lfos[index], &context.knobs.lfos[index]);
            match (context.clocks.song_turns(knobs), context.clocks.synced_rate(knobs)) {
                (Some(turns), _) => lfos.place_all(turns, context.clocks.shared_seed(index)),
                (_, Some(rate)) => lfos.advance(f32x8::splat(simd, rate as f32 * QUANTUM as f32)),
                _ => lfos.advance(matrix[knobs.rate_hz].load(simd) * quantum_s),
            }
            let mut values = lfos.values(knobs.shape, matrix[knobs.phase].load(simd));
            if context.plan.lags[index] {
                let lag_s = matrix[knobs.lag_s].load(simd).max(1e-6);
                let kept = math::exp2(lag_s.filled(-std::f32::consts::LOG2_E * quantum_s) / lag_s);
                let behind = math::flush((self.sources.lfos[index].load(simd) - values) * kept);
                values = mask32x8::from_bitmask(simd, fresh.into()).select(values, values + behind);
            }
            self.sources.lfos[index].store(values);
        }
        matrix.modulate(simd, Pass::AfterModulators, &self.sources);
        self.envelopes[0].silent(simd, matrix.is_routed(context.knobs.envelopes[0].sustain.index))
    }

    fn follow_gestures(&mut self, context: &Context<'_>) {
        let Sources { velocity, pressure, timbre, wheel, .. } = &mut self.sources;
        let [left, right] = &mut self.gains;
        let mut outputs =
            [velocity, pressure, timbre, wheel, &mut self.bend, &mut self.vibrato, left, right];
        for lane in set_bits(self.moving) {
            let gestures = self.gestures[lane].iter_mut().zip(self.gesture_targets[lane]);
            for (output, (smoother, target)) in outputs.iter_mut().zip(gestures) {
                output[lane] = smoother.follow(target, context.gesture_smoothing);
            }
            if self.gestures[lane].iter().all(Smoother::is_settled) {
                self.moving &= !(1 << lane);
            }
        }
    }

    /// Semitones from C4, with glide and bend.
    #[inline(always)]
    pub fn key_offset<S: Simd>(&self, simd: S) -> f32x8<S> {
        self.pitch.load(simd) + self.bend.load(simd) - KEY_CENTRE
    }
}

#[inline(always)]
fn shape<S: Simd>(simd: S, knobs: &EnvelopeKnobs, matrix: &Matrix, sample_rate: f32) -> Shape<S> {
    Shape {
        attack: Slope {
            seconds: matrix[knobs.attack_s].load(simd),
            curve: matrix[knobs.attack_curve].load(simd),
        },
        decay: Slope {
            seconds: matrix[knobs.decay_s].load(simd),
            curve: matrix[knobs.decay_curve].load(simd),
        },
        sustain: matrix[knobs.sustain].load(simd),
        release: Slope {
            seconds: matrix[knobs.release_s].load(simd),
            curve: matrix[knobs.release_curve].load(simd),
        },
        sample_rate,
    }
}
