//! All that the player has done and that regions can answer to: notes, controllers, programs and key
//! switches.

use consort_core::notes::{
    Allocator, CHANNELS, Channel, Dimension, Message, Note, NoteOn, Polyphony, Target, cc,
};
use consort_dsp::Random;
use consort_formats::bank::{
    Bank, CONTROLLERS, Condition, DRUM_BANK, Format, Pedals, Region, Source,
};

use super::knobs::{KNOBS, MAX_VOICES, SamplerKnobs};

/// Notes that sound or fade at once. Each may have many voices.
pub const NOTES: usize = MAX_VOICES + 64;
const DRUM_CHANNEL: u8 = 9;
/// The banks by which General MIDI 2 and XG choose drums, and by which the first chooses melody.
const DRUM_BANKS: [u16; 2] = [120, 127];
const MELODY_BANK: u16 = 121;

/// What started a voice.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stroke {
    /// Its note's place in the allocator, for as long as that is its own.
    pub note: Option<u16>,
    /// Counts strokes.
    pub number: u64,
    pub channel: u8,
    /// The key that chooses regions, and the one that a region makes of it.
    pub key: u8,
    pub sounding_key: u8,
    pub detune: f32,
    pub velocity: f32,
    pub previous_key: Option<u8>,
    pub seed: u64,
    pub random: f32,
    pub frame: u64,
    pub held_s: f32,
    /// The pressure on a key that has started it.
    pub pressure: f32,
    pub program: u32,
}

/// One channel's choice of sound.
#[derive(Clone, Copy, Default)]
struct Part {
    /// The bank and the number that a program change has chosen.
    chosen: Option<(u16, u8)>,
    plays_drums: Option<bool>,
    /// The number of its last program change, for regions that ask.
    number: u8,
}

pub struct Player {
    pub allocator: Allocator,
    controls: Box<[[f32; CONTROLLERS]; CHANNELS]>,
    /// Where the file and the knobs put the controllers.
    defaults: Box<[f32; CONTROLLERS]>,
    /// The last pressure that was sent for each key, which outlasts its note.
    key_pressures: Box<[[f32; 128]; CHANNELS]>,
    knobs: [i32; KNOBS],
    parts: [Part; CHANNELS],
    pub switch: Option<u8>,
    previous_key: Option<u8>,
    /// How often each key has been struck, and each controller has started a region.
    turns: [[u32; 128]; 2],
    strokes: u64,
    random: Random,
    bpm: f32,
}

impl Default for Player {
    fn default() -> Self {
        let mut allocator = Allocator::new(NOTES).keeping_strokes();
        // With one more, it is the choir that decides what a note past the last voice does.
        allocator.set_polyphony(Polyphony::Poly(MAX_VOICES + 1));
        Self {
            allocator,
            controls: Box::new([[0.0; CONTROLLERS]; CHANNELS]),
            defaults: Box::new([0.0; CONTROLLERS]),
            key_pressures: Box::new([[0.0; 128]; CHANNELS]),
            knobs: [-1; KNOBS],
            parts: Default::default(),
            switch: None,
            previous_key: None,
            turns: [[0; 128]; 2],
            strokes: 0,
            random: Random::new(0),
            bpm: consort_core::Transport::DEFAULT_BPM as f32,
        }
    }
}

impl Player {
    /// Starts afresh with a bank. Programs, and controllers that have been moved, stay.
    pub fn begin(&mut self, bank: Option<&Bank>, knobs: &SamplerKnobs, seed: u64) {
        (self.switch, self.previous_key) = (bank.and_then(|bank| bank.default_switch), None);
        (self.turns, self.strokes, self.random) = ([[0; 128]; 2], 0, Random::new(seed));
        (0..)
            .zip(&mut *self.defaults)
            .for_each(|(number, value)| *value = Channel::resting(number));
        if let Some(bank) = bank {
            for control in &bank.controls {
                let default = &mut self.defaults[usize::from(control.number)];
                *default = control.value.unwrap_or(*default);
            }
            self.knobs = [-1; KNOBS];
            self.follow_knobs(bank, knobs);
        }
        (0..CHANNELS as u8).for_each(|channel| self.restore(channel));
    }

    /// A knob that has been turned sets its controller on every channel.
    pub fn follow_knobs(&mut self, bank: &Bank, knobs: &SamplerKnobs) {
        for (((control, _), knob), last) in bank.labelled().zip(&knobs.knobs).zip(&mut self.knobs) {
            if std::mem::replace(last, knob.value) != knob.value {
                let usual = Channel::resting(control.number);
                let value = if knob.value < 0 {
                    control.value.unwrap_or(usual)
                } else {
                    knob.value as f32 / 127.0
                };
                self.defaults[usize::from(control.number)] = value;
                self.controls
                    .iter_mut()
                    .for_each(|controls| controls[usize::from(control.number)] = value);
            }
        }
    }

    /// Puts a channel's controllers where MIDI has moved them, or else at their defaults.
    fn restore(&mut self, number: u8) {
        let (channels, controls) =
            (self.allocator.channels(), &mut self.controls[usize::from(number)]);
        *controls = *self.defaults;
        self.key_pressures[usize::from(number)].fill(0.0);
        for speaker in
            channels.master_of(number).into_iter().chain([number]).map(|speaker| &channels[speaker])
        {
            for moved in (0..128).filter(|&control| speaker.has_moved(control)) {
                controls[usize::from(moved)] = speaker.control(moved);
            }
        }
    }

    /// Has every channel but those for drums play the sampler's own program.
    pub fn forget_programs(&mut self, knobs: &SamplerKnobs) {
        for channel in 0..CHANNELS as u8 {
            if !self.plays_drums(channel, knobs) {
                self.parts[usize::from(channel)].chosen = None;
            }
        }
    }

    /// Follows a message that the allocator has had. Returns a bit for each channel that it concerns.
    pub fn follow(&mut self, message: &Message) -> u16 {
        let channels = self.allocator.channels();
        let governed = |speaker| {
            (0..CHANNELS as u8)
                .filter(|&channel| channels.governs(speaker, channel))
                .fold(0_u16, |all, channel| all | 1 << channel)
        };
        let concerned = match *message {
            Message::Control { channel, .. }
            | Message::Bend { channel, .. }
            | Message::Pressure { channel, .. }
            | Message::Program { channel, .. }
            | Message::Drums { channel, .. } => governed(channel),
            Message::Express(target, ..) => target.channel.map_or(u16::MAX, governed),
            Message::ReleaseAll | Message::SystemReset | Message::Reset => u16::MAX,
            _ => 0,
        };
        for channel in consort_dsp::lanes::set_bits(concerned) {
            let part = &mut self.parts[channel];
            match *message {
                Message::Control { number: cc::RESET_CONTROLLERS, .. }
                | Message::ReleaseAll
                | Message::Reset => self.restore(channel as u8),
                Message::Control { number, value, .. } => {
                    self.controls[channel][usize::from(number)] = f32::from(value) / 127.0
                }
                Message::Express(Target { key: Some(key), .. }, Dimension::Pressure, value) => {
                    self.key_pressures[channel][usize::from(key) % 128] = value
                }
                Message::Program { number, .. } => {
                    let bank = (127.0 * self.controls[channel][usize::from(cc::BANK)] + 0.5) as u16;
                    (part.chosen, part.number) = (Some((bank, number)), number);
                }
                Message::Drums { on, .. } => (part.plays_drums, part.chosen) = (Some(on), None),
                Message::SystemReset => {
                    *part = Part::default();
                    self.restore(channel as u8);
                }
                _ => {}
            }
        }
        match *message {
            Message::Tempo(bpm) => self.bpm = bpm as f32,
            Message::Reset => self.bpm = consort_core::Transport::DEFAULT_BPM as f32,
            _ => {}
        }
        concerned
    }

    fn plays_drums(&self, channel: u8, knobs: &SamplerKnobs) -> bool {
        let is_usual = channel == DRUM_CHANNEL
            && knobs.drums
            && self.allocator.channels().master_of(channel).is_none();
        self.parts[usize::from(channel)].plays_drums.unwrap_or(is_usual)
    }

    /// The place among a bank's programs of the one that a channel plays.
    pub fn program(&self, bank: &Bank, channel: u8, knobs: &SamplerKnobs) -> usize {
        let has = |wanted| bank.programs.iter().any(|program| program.bank == wanted);
        match self.parts[usize::from(channel)].chosen {
            _ if bank.format != Format::SoundFont => 0,
            Some((MELODY_BANK, number)) if !has(MELODY_BANK) => bank.program(0, number),
            chosen if self.plays_drums(channel, knobs) && has(DRUM_BANK) => {
                bank.program(DRUM_BANK, chosen.map_or(0, |chosen| chosen.1))
            }
            Some((wanted, number)) if DRUM_BANKS.contains(&wanted) && !has(wanted) => {
                bank.program(DRUM_BANK, number)
            }
            Some((wanted, number)) => bank.program(wanted, number),
            None => bank.program(knobs.bank as u16, knobs.program as u8),
        }
    }

    /// A stroke of a key, or with no `note` of a controller, whose number then stands for the key.
    pub fn strike(
        &mut self,
        bank: &Bank,
        knobs: &SamplerKnobs,
        (note, on): (Option<u16>, NoteOn),
        frame: u64,
    ) -> Stroke {
        let (key, seed) =
            ((i32::from(on.key) + i32::from(on.transpose)).clamp(0, 127) as u8, self.random.bits());
        let mut previous_key = self.previous_key;
        if note.is_some() {
            previous_key = self.previous_key.replace(key);
            if bank.switches.iter().any(|switch| switch.0 == key) {
                self.switch = Some(key);
            }
        }
        self.strokes += 1;
        Stroke {
            note,
            number: self.strokes,
            channel: on.channel,
            key,
            sounding_key: key,
            detune: on.detune,
            velocity: on.velocity,
            previous_key,
            seed,
            random: Random::new(seed).unit(),
            frame,
            held_s: 0.0,
            pressure: 0.0,
            program: self.program(bank, on.channel, knobs) as u32,
        }
    }

    /// Counts a stroke for the round robins, once its regions have started.
    pub fn take_turn(&mut self, stroke: &Stroke) {
        let turns = &mut self.turns[usize::from(stroke.note.is_none())][usize::from(stroke.key)];
        *turns = turns.wrapping_add(1);
    }

    /// Whether a region's velocities and conditions allow it to start.
    pub fn allows(&self, region: &Region, stroke: &Stroke) -> bool {
        let velocity = ((127.0 * stroke.velocity + 0.5) as u8).max(1);
        if stroke.note.is_some() && !region.velocities.contains(&velocity) {
            return false;
        }
        let playing = self.playing(stroke);
        region.conditions.iter().all(|condition| match *condition {
            // A new note has no pressure of its own yet, so the last on its key chooses.
            Condition::Within(Source::KeyPressure, low, high) if stroke.note.is_some() => {
                let NoteOn { channel, key, .. } = playing.note.on;
                let last = self.key_pressures[usize::from(channel)][usize::from(key)];
                (low..high).contains(&last.max(playing.value(Source::KeyPressure, 0)))
            }
            Condition::Within(source, low, high) => (low..high).contains(&playing.value(source, 0)),
            Condition::Moves(..) => true,
            Condition::Switch(low, high) => {
                self.switch.is_some_and(|key| (low..=high).contains(&key))
            }
            Condition::Key(key, is_down) => {
                let shift = i32::from(playing.note.on.transpose);
                is_down
                    == u8::try_from(i32::from(key) - shift).is_ok_and(|key| {
                        key < 128 && self.allocator.held_keys().keys() >> key & 1 == 1
                    })
            }
            Condition::Previous(key) => stroke.previous_key == Some(key),
            Condition::Turn(length, turn) => {
                let keys = if stroke.note.is_some() {
                    region.keys.clone()
                } else {
                    stroke.key..=stroke.key
                };
                let turns = keys
                    .map(|key| self.turns[usize::from(stroke.note.is_none())][usize::from(key)])
                    .fold(0, u32::wrapping_add);
                // A note's own stroke has been counted by the time that it ends.
                turns.wrapping_sub(region.trigger.is_at_the_end().into()) % length == turn
            }
        })
    }

    /// Whether a key or one of these pedals holds a stroke's note.
    pub fn holds(&self, stroke: &Stroke, pedals: Pedals) -> bool {
        stroke.note.map(usize::from).is_some_and(|note| {
            self.allocator.is_held(note)
                || (pedals.sostenuto && self.allocator.is_caught(note))
                || pedals.sustain.is_some_and(|pedal| {
                    self.controls[usize::from(stroke.channel)][usize::from(pedal)] >= 0.5
                })
        })
    }

    pub fn playing<'a>(&'a self, stroke: &'a Stroke) -> Playing<'a> {
        let unstruck = || Note::new(NoteOn::new(stroke.channel, stroke.key, stroke.velocity));
        Playing {
            player: self,
            stroke,
            note: stroke.note.map_or_else(unstruck, |note| *self.allocator.note(note.into())),
        }
    }
}

/// The player as one voice sees them.
pub struct Playing<'a> {
    player: &'a Player,
    stroke: &'a Stroke,
    note: Note,
}

impl Playing<'_> {
    /// `salt` tells one use of a voice's own randomness from another.
    #[inline]
    pub fn value(&self, source: Source, salt: usize) -> f32 {
        let Self { player, stroke, note } = self;
        let (channels, number) = (player.allocator.channels(), stroke.channel);
        let control = |control: u16| {
            player.controls[usize::from(number) % CHANNELS][usize::from(control) % CONTROLLERS]
        };
        let bend = || channels[self.bender()].bend();
        let step = || stroke.previous_key.map_or(0.0, |key| f32::from(stroke.key) - f32::from(key));
        match source {
            Source::Controller(1) => control(1).max(note.own(Dimension::Vibrato)),
            Source::Controller(74) => control(74).max(note.own(Dimension::Timbre)),
            Source::Controller(other) => control(other),
            Source::Velocity => stroke.velocity,
            Source::Key => f32::from(stroke.sounding_key) / 127.0,
            Source::KeysFrom(centre) => f32::from(stroke.sounding_key) - f32::from(centre),
            Source::KeyStep => step(),
            Source::KeyDistance => step().abs(),
            Source::Gate => f32::from(player.allocator.held_keys().latest().is_some()),
            Source::KeyPressure => note.own(Dimension::Pressure).max(stroke.pressure),
            Source::ChannelPressure => channels[number].pressure(),
            Source::Bend => bend(),
            Source::BendUp => bend().max(0.0),
            Source::BendDown => (-bend()).max(0.0),
            Source::BendPosition => {
                (64.0 + bend() * if bend() > 0.0 { 63.0 } else { 64.0 }) / 127.0
            }
            Source::BendRange => channels[self.bender()].bend_range() / 127.0,
            Source::Random => stroke.random,
            Source::BipolarRandom => Random::new(!stroke.seed).bipolar(),
            Source::OwnRandom => Random::new(stroke.seed ^ (salt as u64 + 1) << 32).unit(),
            Source::Alternate => f32::from(stroke.number % 2 == 0),
            Source::HeldSeconds => stroke.held_s,
            Source::Channel => f32::from(number + 1),
            Source::Program => player.parts[usize::from(number)].number.into(),
            Source::Tempo => player.bpm,
            Source::Register(_) => 0.0,
        }
    }

    /// The channel whose wheel a region's own bend follows. An MPE note's own bend is always added.
    fn bender(&self) -> u8 {
        self.player
            .allocator
            .channels()
            .master_of(self.stroke.channel)
            .unwrap_or(self.stroke.channel)
    }

    /// The semitones and the gains that no modulator sees to.
    pub fn expression(&self, bends_itself: bool) -> (f32, [f32; 2]) {
        let channels = self.player.allocator.channels();
        let wheel = &channels[self.bender()];
        let own = if bends_itself { wheel.bend() * wheel.bend_range() } else { 0.0 };
        (self.note.expression(channels).semitones - own, self.note.own_gains())
    }
}
