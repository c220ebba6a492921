//! Plays the rack's input, or the other members of a room, through a gate.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use consort_core::instrument::{Instrument, Meters, Ports, Settings};
use consort_core::notes::{Event, Message};
use consort_core::params::{Choice, Dial, Smoothed, Unit};
use consort_core::{Activity, Failure, Processor, Reader, Receiver, Setup, Writer, knobs};
use consort_dsp::simd::Simd;
use consort_dsp::{Dip, Frames, QUANTUM, Quantum, Real, math, vectorize};

use crate::MAX_SAMPLE;

/// The places of the gauges in the meters.
pub mod gauges {
    /// The recent peak of the left and of the right, after the level and before the gate.
    pub const PEAKS: std::ops::Range<usize> = 0..2;
    /// How far the gate is open, from 0 to 1.
    pub const GATE: usize = 2;
}

/// The bottom of the gate's range, where it never closes.
pub const OPEN_DB: f32 = -90.0;
const ATTACK_S: f32 = 0.001;
/// Once open, the gate stays so down to half of its threshold, so that it doesn't chatter.
const HYSTERESIS: f32 = 0.5;
const PEAK_HALF_LIFE_S: f32 = 0.15;

/// How much of the input's left and right each side takes.
type Sides = [[f32; 2]; 2];

const CHANNELS: &[(&str, Sides)] = &[
    ("stereo", [[1.0, 0.0], [0.0, 1.0]]),
    ("left", [[1.0, 0.0]; 2]),
    ("right", [[0.0, 1.0]; 2]),
    ("mono", [[0.5; 2]; 2]),
];

knobs! {
    /// The input's controls.
    pub struct InputKnobs {
        /// What is played. `left` puts a microphone in an interface's first socket on both sides.
        "channels" => sides: Sides = Choice::new("Channels", CHANNELS, CHANNELS[0].1),
        /// Its level, before the gate.
        "gain" => gain_db: f32 = Dial::linear("Gain", Unit::Db, -48.0, 48.0, 0.0),
        /// The peak level that opens the gate. At the bottom it is always open.
        "gate" => gate_db: f32 = Dial::linear("Gate", Unit::Db, OPEN_DB, 0.0, OPEN_DB),
        /// For how long the gate stays open after the level has fallen 6 dB under that.
        "hold" => hold_s: f32 = Dial::seconds("Hold", 0.03, 2.0, 0.15),
        /// How long it then takes to close.
        "release" => release_s: f32 = Dial::seconds("Release", 0.005, 2.0, 0.1),
    }
}

/// Plays the rack's input.
pub type Input = Listener<false>;
/// Plays what comes over the rack's wire.
pub type Link = Listener<true>;

/// Either of those.
pub struct Listener<const IS_GUEST: bool> {
    setup: Setup,
    events: Receiver<Event>,
    settings: Reader<Settings>,
    input: Reader<[Quantum; 2]>,
    meters: Writer<Meters>,
    watched: Arc<AtomicBool>,
    knobs: Smoothed<InputKnobs>,
    sides: Dip<Sides>,
    /// What the last quantum ended on, or `None` after a silence.
    gain: Option<f32>,
    openness: f32,
    held_frames: f32,
    peaks: [f32; 2],
}

impl<const IS_GUEST: bool> Instrument for Listener<IS_GUEST> {
    const KEY: &'static str = if IS_GUEST { "link" } else { "input" };
    const NAME: &'static str = if IS_GUEST { "Link" } else { "Input" };
    const LISTENS: bool = true;
    const IS_GUEST: bool = IS_GUEST;

    type Knobs = InputKnobs;

    fn tail_s(_: &InputKnobs) -> f32 {
        0.0
    }
}

impl<const IS_GUEST: bool> Processor for Listener<IS_GUEST> {
    type Arg = Ports;

    fn init(setup: &Setup, ports: Ports) -> Result<Self, Failure> {
        Ok(Self {
            setup: *setup,
            events: ports.events.receiver()?,
            settings: ports.settings.reader()?,
            input: ports.input.reader()?,
            meters: ports.meters.writer()?,
            watched: ports.watched,
            knobs: Smoothed::new(setup.sample_rate),
            sides: Dip::new(CHANNELS[0].1, setup.sample_rate),
            gain: None,
            openness: 0.0,
            held_frames: 0.0,
            peaks: [0.0; 2],
        })
    }

    fn process(&mut self, block: &mut [Quantum], _: u64) -> Result<Activity, Failure> {
        if let Some(settings) = self.settings.changed() {
            self.knobs.aim(&settings.values);
        }
        while let Some(event) = self.events.receive() {
            if event.message == Message::Reset {
                self.rest();
            }
        }
        let input = *self.input.latest();
        // A gate that is open has yet to close, or the next noise would find it so.
        let is_gating = self.knobs.gate_db > OPEN_DB && self.openness > 0.0;
        let is_sounding = is_gating || input != [Quantum::SILENT; 2];
        match is_sounding {
            true => vectorize!(self.setup.simd, simd => self.render(simd, &input, block)),
            false => self.rest(),
        }
        if self.watched.load(Relaxed) {
            let mut meters = Meters::default();
            meters.gauges[gauges::PEAKS].copy_from_slice(&self.peaks);
            meters.gauges[gauges::GATE] = self.openness;
            self.meters.publish(&meters);
        }
        Ok(if is_sounding { Activity::Sounding } else { Activity::Asleep })
    }
}

impl<const IS_GUEST: bool> Listener<IS_GUEST> {
    fn rest(&mut self) {
        (self.gain, self.openness, self.held_frames, self.peaks) = (None, 0.0, 0.0, [0.0; 2]);
    }

    #[inline(always)]
    fn render<S: Simd>(&mut self, simd: S, [left, right]: &[Quantum; 2], block: &mut [Quantum]) {
        if self.gain.is_none() {
            self.knobs.settle();
            self.sides.jump(self.knobs.sides);
            self.openness = f32::from(self.knobs.gate_db <= OPEN_DB);
        }
        self.knobs.advance();
        self.sides.follow(self.knobs.sides);
        let gain = math::db_to_gain(self.knobs.gain_db);
        let gains = Frames::ramp(simd, self.gain.replace(gain).unwrap_or(gain), gain)
            * self.sides.gains(simd);
        let (mut loudest, fall) =
            (0.0, math::exp2(-(QUANTUM as f32) / (PEAK_HALF_LIFE_S * self.setup.sample_rate)));
        let inputs = [
            left.load(simd).within(-MAX_SAMPLE, MAX_SAMPLE),
            right.load(simd).within(-MAX_SAMPLE, MAX_SAMPLE),
        ];
        for ((out, shares), peak) in block.iter_mut().zip(self.sides.setting()).zip(&mut self.peaks)
        {
            let sound = ((inputs[0] * shares[0] + inputs[1] * shares[1]) * gains)
                .within(-MAX_SAMPLE, MAX_SAMPLE);
            (loudest, *peak) =
                (sound.peak().max(loudest), sound.peak().max(math::flush(*peak * fall)));
            out.store(sound);
        }
        let gate = math::ease(Frames::ramp(simd, self.openness, self.move_gate(loudest)));
        for out in block {
            out.store(math::flush(out.load(simd) * gate));
        }
    }

    /// Returns how far it is open at the end of a quantum with this peak.
    fn move_gate(&mut self, peak: f32) -> f32 {
        let (InputKnobs { gate_db, hold_s, release_s, .. }, rate) =
            (*self.knobs, self.setup.sample_rate);
        let threshold =
            math::db_to_gain(gate_db) * if self.held_frames > 0.0 { HYSTERESIS } else { 1.0 };
        let opens = gate_db <= OPEN_DB || peak >= threshold;
        self.held_frames =
            if opens { hold_s * rate } else { (self.held_frames - QUANTUM as f32).max(0.0) };
        let step =
            QUANTUM as f32 / rate / if self.held_frames > 0.0 { ATTACK_S } else { -release_s };
        self.openness = (self.openness + step).clamp(0.0, 1.0);
        self.openness
    }
}
