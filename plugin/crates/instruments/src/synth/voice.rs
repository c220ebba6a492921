//! One note's envelopes, LFO and gestures: all that moves once a quantum.

use consort_core::notes::{Channel, Command, Note, cc};
use consort_dsp::{
    Envelope, EnvelopeShape, Lfo, Oscillator, QUANTUM, Quantum, Smoother, Smoothing,
};

use super::knobs::SynthKnobs;

/// One saw peaks at −15 dBFS, which leaves room for a chord.
const VOICE_GAIN: f32 = 0.18;
const KEY_TRACK_CENTRE: f32 = 60.0;

/// What all voices share in one quantum.
pub struct Context<'a> {
    pub knobs: &'a SynthKnobs,
    pub shapes: [EnvelopeShape; 2],
    pub lfo_turns: f32,
    pub smoothing: Smoothing,
}

/// Where one voice stands at the end of a quantum.
pub struct Controls {
    pub key: f32,
    pub cutoff_semitones: f32,
    pub lfo: f32,
    /// The level envelope at both ends of the quantum, or `None` if it has a corner in between.
    pub level_line: Option<[f32; 2]>,
    pub gains: [f32; 2],
}

#[derive(Clone, Default)]
pub struct Voice {
    pub oscillators: [Oscillator; 2],
    /// The level envelope frame by frame, in a quantum in which it is no straight line.
    pub levels: Quantum,
    /// How many frames of this quantum the envelopes have been through.
    cursor: usize,
    envelopes: [Envelope; 2],
    lfo: Lfo,
    /// Bend, wheel, pressure, velocity, and left and right gain. `None` until the first quantum.
    gestures: Option<[Smoother; 6]>,
}

impl Voice {
    /// Forgets the last note.
    pub fn clear(&mut self, lfo_seed: u64) {
        (self.cursor, self.gestures) = (0, None);
        self.envelopes = Default::default();
        self.lfo = Lfo::new(lfo_seed);
    }

    /// Obeys a command `offset` frames into the quantum.
    pub fn obey(&mut self, command: Command, offset: usize, shapes: &[EnvelopeShape; 2]) {
        self.run_envelopes_to(offset, shapes);
        match command {
            Command::Start | Command::Restrike => {
                self.envelopes.iter_mut().for_each(Envelope::strike)
            }
            Command::Release => self.envelopes.iter_mut().for_each(Envelope::release),
            Command::Fade => self.envelopes[0].fade(),
            Command::Slide => {}
        }
    }

    fn run_envelopes_to(&mut self, offset: usize, shapes: &[EnvelopeShape; 2]) {
        if offset > self.cursor {
            self.envelopes[0].render(&mut self.levels[self.cursor..offset], &shapes[0]);
            self.envelopes[1].advance(offset - self.cursor, &shapes[1]);
            self.cursor = offset;
        }
    }

    /// Whether the quantum that it has just been through was its last.
    #[inline(always)]
    pub fn is_over(&self) -> bool {
        self.envelopes[0].is_idle() || self.envelopes[0].has_died_away()
    }

    /// Moves on to the end of the quantum.
    #[inline(always)]
    pub fn advance(&mut self, note: &Note, channel: &Channel, context: &Context<'_>) -> Controls {
        let Context { knobs, shapes, .. } = context;
        let [level, sweep] = &mut self.envelopes;
        let level_line =
            if self.cursor == 0 && level.frames_in_stage(QUANTUM, &shapes[0]) == QUANTUM {
                sweep.advance(QUANTUM, &shapes[1]);
                Some([level.level(), level.advance(QUANTUM, &shapes[0])])
            } else {
                self.run_envelopes_to(QUANTUM, shapes);
                self.cursor = 0;
                None
            };

        let targets = [
            channel.pitch_semitones(),
            channel.control(cc::MOD_WHEEL) * channel.wheel_depth(),
            channel.pressure().max(note.pressure),
            note.on.velocity,
            channel.gains()[0],
            channel.gains()[1],
        ];
        let smoothers = self.gestures.get_or_insert_with(|| targets.map(Smoother::at));
        let mut gestures = targets;
        for (gesture, smoother) in gestures.iter_mut().zip(smoothers) {
            *gesture = smoother.follow(*gesture, context.smoothing);
        }
        let [bend, wheel, pressure, velocity, left, right] = gestures;

        let lfo = self.lfo.advance(context.lfo_turns, knobs.lfo.shape);
        let touch = 1.0 + knobs.velocity * (velocity * velocity - 1.0);
        let gain = VOICE_GAIN * touch * (1.0 + 0.5 * knobs.lfo.level * (lfo - 1.0));
        let key = note.sounding_key() + bend;
        Controls {
            key: key + lfo * (knobs.lfo.pitch + wheel * knobs.wheel_vibrato),
            cutoff_semitones: knobs.key_track * (key - KEY_TRACK_CENTRE)
                + knobs.cutoff_env * self.envelopes[1].level()
                + knobs.cutoff_velocity * (velocity - 1.0)
                + knobs.cutoff_pressure * pressure
                + knobs.lfo.cutoff * lfo,
            lfo,
            level_line,
            gains: [gain * left, gain * right],
        }
    }
}
