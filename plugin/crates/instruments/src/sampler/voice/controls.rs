//! A voice's registers, and the modulators, envelopes and LFOs that move them.

use consort_dsp::lanes::set_bits;
use consort_dsp::{QUANTUM, math};
use consort_formats::bank::{
    Curve, Ending, Input, MAX_ENVELOPES, MAX_LFOS, MAX_SMOOTHED, Mover, Region, Source, register,
};

use super::Registers;
use super::envelope::{Course, NEVER, Plan};
use super::lfo::Cycle;
use crate::sampler::player::Playing;

/// What moves is worked out at least every so many quanta, and followed in straight lines.
pub const LONGEST_SPAN: u64 = 16;
/// An LFO's cycle or an envelope's stage has at least so many of those lines.
const LINES: u64 = 24;

pub struct Controls {
    /// The region's registers with its modulators, and the same with its wires too.
    pub set: Registers,
    pub now: Registers,
    /// A bit for each wire with a depth, and for each envelope and LFO that such a wire leads from.
    wires: u64,
    envelopes: u32,
    lfos: u32,
    courses: [Course; MAX_ENVELOPES],
    cycles: [Cycle; MAX_LFOS],
    smoothed: [f32; MAX_SMOOTHED],
    /// The frame on which the smoothed modulators stood there, while any has yet to arrive.
    gliding_since: Option<u64>,
    pub start: u64,
}

impl Default for Controls {
    fn default() -> Self {
        let (courses, cycles, smoothed) = Default::default();
        Self {
            set: [0.0; 256],
            now: [0.0; 256],
            wires: 0,
            envelopes: 0,
            lfos: 0,
            courses,
            cycles,
            smoothed,
            gliding_since: None,
            start: 0,
        }
    }
}

impl Controls {
    pub fn begin(&mut self, region: &Region, start: u64) {
        self.courses[..region.wiring.envelopes.len()].fill(Course::new(start));
        self.cycles[..region.wiring.lfos.len()].fill(Cycle::default());
        self.start = start;
    }

    pub fn is_gliding(&self) -> bool {
        self.gliding_since.is_some()
    }

    /// Applies the modulators. `now` is `None` for a new voice, which has nothing to glide from.
    pub fn modulate(
        &mut self,
        region: &Region,
        curves: &[Curve],
        playing: &Playing<'_>,
        now: Option<(u64, f32)>,
    ) {
        let count = region.registers.len();
        self.set[..count].copy_from_slice(&region.registers);
        let since = self.gliding_since.take();
        let passed_s =
            now.map(|(now, rate)| since.map_or(QUANTUM as u64, |since| now - since) as f32 / rate);
        let mut smoothed = self.smoothed.iter_mut();
        for (index, modulator) in region.wiring.modulators.iter().enumerate() {
            let input = |Input(source, curve)| {
                let value = match source {
                    Source::Register(register) => self.set[usize::from(register)],
                    _ => playing.value(source, index),
                };
                curve.map_or(value, |curve| look_up(&curves[usize::from(curve)], value))
            };
            let mut value =
                modulator.amount * input(modulator.input) * modulator.via.map_or(1.0, input);
            if modulator.is_absolute {
                value = value.abs();
            }
            if modulator.step > 0.0 {
                value = libm::truncf(value / modulator.step * (1.0 + 1e-6)) * modulator.step;
            }
            if modulator.smoothing_s > 0.0
                && let Some(state) = smoothed.next()
            {
                let left = passed_s.map_or(0.0, |s| {
                    (*state - value)
                        * math::exp2(-std::f32::consts::LOG2_E * s / modulator.smoothing_s)
                });
                if left.abs() > 1e-4 * modulator.amount.abs() {
                    value += left;
                    self.gliding_since = now.map(|(now, _)| now);
                }
                *state = value;
            }
            let target = &mut self.set[usize::from(modulator.target)];
            let moved = if modulator.multiplies { *target * value } else { *target + value };
            // Bounded, so that no file's numbers can add up to an infinity.
            *target = if moved.is_nan() { 0.0 } else { math::flush(moved).clamp(-1e12, 1e12) };
        }

        (self.wires, self.envelopes, self.lfos) = (0, 0, 0);
        self.now[..count].copy_from_slice(&self.set[..count]);
        for (index, wire) in region.wiring.wires.iter().enumerate() {
            if self.set[usize::from(wire.depth)] != 0.0 || wire.target == register::AMPLITUDE {
                self.wires |= 1 << index;
                match wire.from {
                    Mover::Envelope(envelope) => self.envelopes |= 1 << envelope,
                    Mover::Lfo(lfo) => self.lfos |= 1 << lfo,
                }
            }
        }
    }

    /// Begins the envelopes' releases on a frame.
    pub fn release(&mut self, region: &Region, frame: u64) {
        self.courses[..region.wiring.envelopes.len()]
            .iter_mut()
            .for_each(|course| course.end_at(frame, Ending::Release));
    }

    /// Has the LFOs that have no depth take up their rates, so that they are in phase once they get one.
    pub fn keep_time(&mut self, region: &Region, now: u64, sample_rate: f32) {
        let age_s = self.age_s(now, sample_rate);
        for (index, lfo) in region.wiring.lfos.iter().enumerate() {
            if self.lfos >> index & 1 == 0 {
                self.cycles[index].advance(lfo, &self.now, age_s);
            }
        }
    }

    /// Brings the envelopes and LFOs up to a frame. Returns for how many quanta a straight line can
    /// follow them, or [`NEVER`] if they stand still, and the frame of their next corner.
    #[inline]
    pub fn catch_up(&mut self, region: &Region, now: u64, sample_rate: f32) -> (u64, u64) {
        let (mut span, mut corner) = (NEVER, NEVER);
        for index in set_bits(self.envelopes) {
            let (course, envelope) = (&mut self.courses[index], &region.wiring.envelopes[index]);
            let plan = Plan { envelope, registers: &self.set, sample_rate, knobs: None };
            // No line has led over this corner yet, and it may be a step to a flat stage.
            if course.corner <= now {
                span = span.min(1);
            }
            course.advance(&plan, now);
            if envelope.is_dynamic {
                course.follow(&plan, now);
            }
            corner = corner.min(course.corner);
            if !course.is_flat() {
                span = span.min(course.stage_frames() / (LINES * QUANTUM as u64));
            }
        }
        for index in set_bits(self.lfos) {
            let hz = self.cycles[index].advance(
                &region.wiring.lfos[index],
                &self.now,
                self.age_s(now, sample_rate),
            );
            span = span
                .min((sample_rate / (hz.max(0.1) * (LINES * QUANTUM as u64) as f32)) as u32 as u64);
        }
        (span, corner)
    }

    fn age_s(&self, frame: u64, sample_rate: f32) -> f32 {
        frame.saturating_sub(self.start) as i64 as f32 / sample_rate
    }

    /// Applies the wires as they will stand on a frame.
    #[inline]
    pub fn wire(&mut self, region: &Region, frame: u64, sample_rate: f32, seed: u64) {
        let wiring = &*region.wiring;
        let mut values = ([0.0; MAX_ENVELOPES], [0.0; MAX_LFOS]);
        for index in set_bits(self.envelopes) {
            let plan = Plan {
                envelope: &wiring.envelopes[index],
                registers: &self.set,
                sample_rate,
                knobs: None,
            };
            self.courses[index].advance(&plan, frame);
            values.0[index] = self.courses[index].level(frame);
        }
        for index in set_bits(self.lfos) {
            let seed = seed.rotate_left(index as u32 + 20);
            values.1[index] = self.cycles[index].value(
                &wiring.lfos[index],
                &self.set,
                self.age_s(frame, sample_rate),
                seed,
            );
        }
        for target in set_bits(self.wires).map(|index| usize::from(wiring.wires[index].target)) {
            self.now[target] = self.set[target];
        }
        for wire in set_bits(self.wires).map(|index| &wiring.wires[index]) {
            let (depth, target) =
                (self.set[usize::from(wire.depth)], &mut self.now[usize::from(wire.target)]);
            match (wire.from, wire.target) {
                (Mover::Envelope(index), register::AMPLITUDE) => {
                    *target *= (0.01 * depth).clamp(-4.0, 4.0) * values.0[usize::from(index)]
                }
                (Mover::Lfo(index), register::AMPLITUDE) => {
                    *target *= 1.0 + (0.01 * depth).clamp(-4.0, 4.0) * values.1[usize::from(index)]
                }
                (Mover::Envelope(index), _) => *target += depth * values.0[usize::from(index)],
                (Mover::Lfo(index), _) => *target += depth * values.1[usize::from(index)],
            }
        }
    }
}

#[inline]
fn look_up(curve: &Curve, value: f32) -> f32 {
    let place = (127.0 * value).clamp(0.0, 127.0);
    let (nearest, step) = (math::nearest(place), (place as usize).min(126));
    // MIDI's own steps are met exactly, whatever the rounding on the way.
    if (place - nearest).abs() < 1e-3 {
        curve[nearest as usize & 127]
    } else {
        curve[step] + (curve[step + 1] - curve[step]) * (place - step as f32)
    }
}
