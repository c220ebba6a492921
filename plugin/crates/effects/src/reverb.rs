//! A feedback delay network of sixteen lines (Jot and Chaigne, 1991).
//!
//! The lines mix through a matrix that keeps energy, and each loses in proportion to its length, so
//! every mode dies at one rate and none rings on. Some lengths wander a little, which smears the
//! modes. No line is shorter than a quantum, so all of it runs across frames.

use consort_core::params::{Choice, Curve, Dial, Unit};
use consort_core::{Transport, knobs};
use consort_dsp::simd::{f32x16, i32x16, prelude::*};
use consort_dsp::{DelayLine, Dip, Frames, QUANTUM, Quantum, Real, math};

use crate::Stereo;
use crate::tap::{Last, Tap, Tone};
use crate::unit::Effect;

const LINES: usize = 16;
/// Each line's length over the longest. They share no simple ratios.
const LENGTHS: [f32; LINES] = [
    0.3109, 0.6421, 0.4283, 0.8647, 0.3613, 0.7393, 0.5051, 1.0, 0.3371, 0.6863, 0.4679, 0.9323,
    0.3917, 0.7993, 0.5507, 0.5939,
];
/// Allpasses that turn a click into a burst before it enters the lines, for left and right.
const DIFFUSERS_S: [[f32; 4]; 2] =
    [[0.00143, 0.00337, 0.00719, 0.01277], [0.00167, 0.00301, 0.00811, 0.01163]];
/// A bit for each line.
const SIGNS: u16 = 0b0110_1011_0001_1101;
const DIFFUSION: f32 = 0.65;
const WANDER_S: f32 = 0.00035;
/// Every third line wanders, which is enough to move every mode.
const WANDERS_S: [f32; LINES] = {
    let (mut wanders, mut line) = ([0.0; LINES], 0);
    while line < LINES {
        wanders[line] = WANDER_S;
        line += 3;
    }
    wanders
};
const MAX_PREDELAY_S: f32 = 0.25;
/// The longest line of each size.
const SIZES: &[(&str, f32)] = &[("room", 0.053), ("hall", 0.113), ("space", 0.211)];

knobs! {
    pub struct ReverbKnobs {
        /// How far apart the walls are. Changing it ends the tail.
        "size" => longest_s: f32 = Choice::new("Size", SIZES, SIZES[1].1),
        /// How long the tail takes to fall by 60 dB.
        "decay" => decay_s: f32 = Dial::seconds("Decay", 0.3, 20.0, 2.2).curved(Curve::Exponential),
        /// How much sooner the highs die. At 100%, 6 kHz lasts about half as long in a long tail.
        "damping" => damping: f32 = Dial::percent("Damping", 50.0),
        /// The time before the reverb begins.
        "predelay" => predelay_s: f32 = Dial::linear("Predelay", Unit::Seconds, 0.0, MAX_PREDELAY_S, 0.01),
        /// Keeps what lies below this out of the reverb.
        "low_cut" => low_cut_hz: f32 = Dial::hz("Low Cut", 20.0, 1000.0, 120.0),
        /// Keeps what lies above this out of the reverb.
        "high_cut" => high_cut_hz: f32 = Dial::hz("High Cut", 1000.0, 20_000.0, 9000.0),
    }
}

pub struct Reverb {
    sample_rate: f32,
    /// The three taps of each line lie this many frames apart, to damp alike at every rate.
    stride: usize,
    size: Option<Dip<f32>>,
    tone: Tone,
    predelays: [DelayLine; 2],
    tap: Tap,
    diffusers: [[DelayLine; 4]; 2],
    lines: [DelayLine; LINES],
    wander_turns: [f32; LINES],
    /// Each line's delay in frames, and its gain, at the end of the last quantum.
    last: Option<[[f32; LINES]; 2]>,
    output_gain: Last,
}

/// The frames that a line needs for a delay, with its outer taps and its least length.
fn room_for(seconds: f32, sample_rate: f32) -> usize {
    (seconds * sample_rate) as usize + 3 * QUANTUM
}

impl Reverb {
    /// Silences the lines, and fits them to a size.
    fn clear_lines(&mut self, longest_s: f32) {
        self.diffusers
            .as_flattened_mut()
            .iter_mut()
            .chain(&mut self.predelays)
            .for_each(DelayLine::clear);
        for (line, length) in self.lines.iter_mut().zip(LENGTHS) {
            line.clear_for(room_for(length * longest_s + WANDER_S, self.sample_rate));
        }
        self.wander_turns = LENGTHS.map(|length| math::wrap(37.0 * length));
        (self.last, self.output_gain) = Default::default();
    }

    /// The input, delayed and diffused.
    #[inline(always)]
    fn diffuse<S: Simd>(&mut self, simd: S, side: usize, input: Frames<S>) -> Frames<S> {
        let mut signal = self.tap.read(simd, &self.predelays[side]);
        self.predelays[side].write(input);
        for (line, seconds) in self.diffusers[side].iter_mut().zip(DIFFUSERS_S[side]) {
            let delayed = line.read(simd, ((seconds * self.sample_rate) as usize).max(QUANTUM));
            let fed = math::flush(signal + delayed * DIFFUSION);
            line.write(fed);
            signal = delayed - fed * DIFFUSION;
        }
        signal
    }

    /// What comes out of each line in this quantum, after its losses.
    #[inline(always)]
    fn read_lines<S: Simd>(
        &mut self,
        simd: S,
        knobs: &ReverbKnobs,
        longest_s: f32,
        outputs: &mut [Quantum; LINES],
    ) {
        let lengths = f32x16::load_array(simd, LENGTHS);
        let turns = f32x16::load_array(simd, self.wander_turns)
            + (lengths * 0.9 + 0.1) * (QUANTUM as f32 / self.sample_rate);
        self.wander_turns = math::wrap(turns).to_array();
        let wander = math::sin_turns(turns) * f32x16::load_array(simd, WANDERS_S);
        let delays = ((lengths * longest_s + wander) * self.sample_rate)
            .max((QUANTUM + 2 * self.stride) as f32);
        let passes = lengths * (longest_s / knobs.decay_s);
        // The quarter makes the Hadamard matrix keep energy.
        let gains = math::db_to_gain(passes * -60.0) * 0.25;
        // Three taps with a variance of v lose v ω² / 2 of a partial at ω radians a tap.
        let omega = std::f32::consts::TAU * 6000.0 * self.stride as f32 / self.sample_rate;
        let variances = (passes * (knobs.damping * 13.8 / (omega * omega))).within(0.0, 0.5);

        let now = [delays.to_array(), gains.to_array()];
        let last = self.last.replace(now).unwrap_or(now);
        let centres = math::nearest(delays);
        // Lines that stand still are read on a whole frame.
        let scale = f32x16::load_array(simd, WANDERS_S) * (1.0 / (WANDER_S * self.stride as f32));
        let (from, to) =
            ((f32x16::load_array(simd, last[0]) - centres) * scale, (delays - centres) * scale);
        let centres: i32x16<S> = centres.to_int();
        let gains_rest = last[1] == now[1];
        for (index, (output, line)) in outputs.iter_mut().zip(&self.lines).enumerate() {
            let [newer, middle, older] =
                line.read_around(simd, centres[index] as usize, self.stride);
            let (gain, variance) = (gains[index], variances[index]);
            if WANDERS_S[index] == 0.0 && gains_rest {
                output.store(
                    middle * (gain * (1.0 - variance)) + (older + newer) * (0.5 * gain * variance),
                );
                continue;
            }
            let offset = Frames::ramp(simd, from[index], to[index]);
            let doubled = middle + middle;
            let doubled = doubled
                + (older - newer) * offset
                + ((older + newer) - doubled) * (offset * offset + variance);
            output.store(match gains_rest {
                true => doubled * (0.5 * gain),
                false => doubled * Frames::ramp(simd, 0.5 * last[1][index], 0.5 * gain),
            });
        }
    }
}

impl Effect for Reverb {
    type Knobs = ReverbKnobs;

    fn new(sample_rate: f32) -> Self {
        let line = |seconds: f32| DelayLine::new(room_for(seconds, sample_rate));
        Self {
            sample_rate,
            stride: ((sample_rate / 48e3 + 0.5) as usize).clamp(1, 16),
            size: None,
            tone: Tone::default(),
            predelays: [MAX_PREDELAY_S; 2].map(line),
            tap: Tap::new(sample_rate),
            diffusers: DIFFUSERS_S.map(|side| side.map(line)),
            lines: LENGTHS.map(|length| line(length * SIZES[2].1 + WANDER_S)),
            wander_turns: [0.0; LINES],
            last: None,
            output_gain: Last::default(),
        }
    }

    /// The lines are cleared as they are next fitted to a size.
    fn clear(&mut self) {
        self.tap.clear();
        (self.size, self.tone) = Default::default();
    }

    fn memory_s(knobs: &ReverbKnobs, _: &Transport) -> f32 {
        knobs.predelay_s + knobs.longest_s + 0.05
    }

    fn tail_s(knobs: &ReverbKnobs, _: &Transport) -> f32 {
        // 100 dB, and the diffusers' own ringing.
        knobs.decay_s * (100.0 / 60.0) + knobs.predelay_s + 0.4
    }

    #[inline(always)]
    fn process<S: Simd>(
        &mut self,
        simd: S,
        knobs: &ReverbKnobs,
        _: &Transport,
        block: &mut Stereo,
    ) {
        let mut size =
            self.size.unwrap_or_else(|| Dip::lasting(knobs.longest_s, 0.03, self.sample_rate));
        if size.follow(knobs.longest_s) || self.size.is_none() {
            self.clear_lines(size.setting());
        }
        self.size = Some(size);
        let dip = size.gains(simd);

        self.tone.process(
            simd,
            [knobs.low_cut_hz, knobs.high_cut_hz].map(|hz| hz / self.sample_rate),
            block,
        );
        self.tap.follow(((knobs.predelay_s * self.sample_rate) as usize).max(QUANTUM));
        let inputs = [
            self.diffuse(simd, 0, block[0].load(simd) * dip),
            self.diffuse(simd, 1, block[1].load(simd) * dip),
        ];

        let mut outputs = [Quantum::SILENT; LINES];
        self.read_lines(simd, knobs, size.setting(), &mut outputs);
        // The matrix is two rounds of four sums and differences.
        for group in outputs.as_chunks_mut::<4>().0 {
            let mixed = butterfly([
                group[0].load(simd),
                group[1].load(simd),
                group[2].load(simd),
                group[3].load(simd),
            ]);
            group.iter_mut().zip(mixed).for_each(
                #[inline(always)]
                |(output, mixed)| output.store(mixed),
            );
        }
        for first in 0..4 {
            let column = [
                outputs[first].load(simd),
                outputs[first + 4].load(simd),
                outputs[first + 8].load(simd),
                outputs[first + 12].load(simd),
            ];
            for (step, mixed) in butterfly(column).into_iter().enumerate() {
                // A shuffle and some signs keep the matrix from undoing itself on the next pass.
                // Nothing needs flushing: the reverb sleeps long before its tail is that small.
                let index = (13 * (first + 4 * step) + 9) % LINES;
                let input = inputs[index % 2];
                self.lines[index].write(if SIGNS >> index & 1 == 1 {
                    input - mixed
                } else {
                    mixed - input
                });
                if let Some(side) =
                    [(1, 0), (2, 3)].iter().position(|&place| place == (first, step))
                {
                    block[side].store(mixed);
                }
            }
        }

        // The tail's energy grows with the number of passes. Half of that is taken back, so that
        // the decay changes the length more than the level.
        let gain = 2.2 * (size.setting() / knobs.decay_s.sqrt()).sqrt();
        let gain = self.output_gain.ramp(simd, gain) * dip;
        for channel in block {
            channel.store(channel.load(simd) * gain);
        }
    }
}

#[inline(always)]
fn butterfly<T: Real>([a, b, c, d]: [T; 4]) -> [T; 4] {
    let (sums, differences) = ((a + b, c + d), (a - b, c - d));
    [sums.0 + sums.1, differences.0 + differences.1, sums.0 - sums.1, differences.0 - differences.1]
}
