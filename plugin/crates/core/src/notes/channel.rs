//! What the controllers of each MIDI channel stand at.

use consort_dsp::math;

use super::{Message, cc};

/// The registered parameters, by number. Each holds 14 bits: a coarse and a fine 7.
pub(super) const BEND_RANGE: usize = 0;
const FINE_TUNING: usize = 1;
const COARSE_TUNING: usize = 2;
const WHEEL_RANGE: usize = 5;
/// This one concerns a whole zone, and is kept with all the channels.
pub(super) const MPE_ZONE: usize = 6;
const CENTRE: u16 = 64 << 7;
const REGISTERED_DEFAULTS: [u16; 6] = [2 << 7, CENTRE, CENTRE, 0, 0, 64];

/// The controllers that instruments follow. Each has its default beside it.
const HELD_CONTROLS: [(u8, u8); 8] = [
    (cc::TIMBRE, 0),
    (cc::MOD_WHEEL, 0),
    (cc::VOLUME, 100),
    (cc::PAN, 64),
    (cc::EXPRESSION, 127),
    (cc::SUSTAIN, 0),
    (cc::SOSTENUTO, 0),
    (cc::SOFT, 0),
];
/// Selects no registered parameter.
const NULL_RPN: u8 = 127;

/// The controllers of one MIDI channel.
#[derive(Clone, Debug)]
pub struct Channel {
    controls: [u8; 128],
    pub(super) registered: [u16; REGISTERED_DEFAULTS.len()],
    pub(super) bend: i16,
    pub(super) pressure: u8,
    /// A bit for each controller that has been set.
    moved: u128,
    /// The last program change, with the bank that had been chosen for it.
    pub(super) program: Option<[u8; 2]>,
    pub(super) drums: Option<bool>,
    bend_range: f32,
    pitch_semitones: f32,
    gains: [f32; 2],
}

impl Default for Channel {
    fn default() -> Self {
        let mut controls = [0; 128];
        for (number, default) in HELD_CONTROLS {
            controls[usize::from(number)] = default;
        }
        controls[usize::from(cc::RPN_LOW)..=usize::from(cc::RPN_HIGH)].fill(NULL_RPN);
        let registered = REGISTERED_DEFAULTS;
        Self {
            controls,
            registered,
            bend: 0,
            pressure: 0,
            moved: 0,
            program: None,
            drums: None,
            bend_range: 2.0,
            pitch_semitones: 0.0,
            gains: [1.0; 2],
        }
    }
}

impl Channel {
    /// Whether the controller with this number has an effect that no file need give it.
    pub fn heeds(number: u8) -> bool {
        HELD_CONTROLS.iter().any(|(held, _)| *held == number) || Self::is_command(number)
    }

    /// Whether a controller does something once, rather than holding a value.
    fn is_command(number: u8) -> bool {
        matches!(number, cc::DATA_ENTRY | cc::DATA_ENTRY_FINE | cc::DATA_INCREMENT..=cc::RPN_HIGH | cc::ALL_SOUND_OFF..)
    }

    /// Where a controller stands until it is set, from 0 to 1.
    pub fn resting(number: u16) -> f32 {
        let held = HELD_CONTROLS.iter().find(|(held, _)| u16::from(*held) == number);
        held.map_or(0.0, |(_, value)| f32::from(*value) / 127.0)
    }

    /// Whether a controller has been set since it was last returned to rest.
    pub fn has_moved(&self, number: u8) -> bool {
        self.moved >> (number & 0x7F) & 1 == 1
    }

    /// The pitch wheel, from −1 to 1. It has one step fewer upwards, and both ends are reached.
    #[inline]
    pub fn bend(&self) -> f32 {
        f32::from(self.bend) / if self.bend > 0 { 8191.0 } else { 8192.0 }
    }

    /// How many semitones the wheel bends either way.
    #[inline]
    pub fn bend_range(&self) -> f32 {
        self.bend_range
    }

    /// A controller's value, from 0 to 1.
    #[inline]
    pub fn control(&self, number: u8) -> f32 {
        f32::from(self.controls[usize::from(number & 0x7F)]) * (1.0 / 127.0)
    }

    /// Whether a pedal is down.
    #[inline]
    pub fn is_down(&self, pedal: u8) -> bool {
        self.control(pedal) > 0.5
    }

    /// The channel's pressure, from 0 to 1.
    #[inline]
    pub fn pressure(&self) -> f32 {
        f32::from(self.pressure) * (1.0 / 127.0)
    }

    /// Bend and tuning together.
    #[inline]
    pub fn pitch_semitones(&self) -> f32 {
        self.pitch_semitones
    }

    /// Left and right gains from volume, expression and pan. They are 1 until a song sets them.
    #[inline]
    pub fn gains(&self) -> [f32; 2] {
        self.gains
    }

    /// How much deeper than usual the song wants the mod wheel's vibrato.
    #[inline]
    pub fn wheel_depth(&self) -> f32 {
        f32::from(self.registered[WHEEL_RANGE]) / f32::from(REGISTERED_DEFAULTS[WHEEL_RANGE])
    }

    /// The number of the registered parameter that data is for.
    pub(super) fn selected(&self) -> usize {
        let byte = |number: u8| usize::from(self.controls[usize::from(number)]);
        byte(cc::RPN_HIGH) << 7 | byte(cc::RPN_LOW)
    }

    pub(super) fn set_control(&mut self, number: u8, value: u8) {
        self.controls[usize::from(number & 0x7F)] = value;
        self.moved |= 1 << (number & 0x7F);
        let [low, high] = [cc::RPN_LOW, cc::RPN_HIGH].map(usize::from);
        let selected = self.selected();
        // A nudge moves the coarse tuning by a semitone, since its fine half has no meaning.
        let nudge = if selected == COARSE_TUNING { 1 << 7 } else { 1 };
        match (number, self.registered.get_mut(selected)) {
            (cc::DATA_ENTRY, Some(data)) => *data = u16::from(value) << 7,
            (cc::DATA_ENTRY_FINE, Some(data)) => *data = *data & !0x7F | u16::from(value),
            (cc::DATA_INCREMENT, Some(data)) => *data = (*data + nudge).min(0x3FFF),
            (cc::DATA_DECREMENT, Some(data)) => *data = data.saturating_sub(nudge),
            // Data that follows belongs to somebody's own parameter, and not to ours.
            (cc::NRPN_LOW | cc::NRPN_HIGH, _) => self.controls[low..=high].fill(NULL_RPN),
            (cc::RESET_CONTROLLERS, _) => self.let_go(),
            _ => {}
        }
    }

    /// Returns what a player holds to rest. The mix, the tuning and the sound stay, as MIDI's RP-015 asks.
    pub(super) fn let_go(&mut self) {
        let held = std::mem::take(self);
        (self.registered, self.program, self.drums) = (held.registered, held.program, held.drums);
        for number in [cc::BANK, cc::VOLUME, cc::PAN, cc::REVERB, cc::CHORUS].map(usize::from) {
            self.controls[number] = held.controls[number];
            self.moved |= held.moved & 1 << number;
        }
    }

    pub(super) fn derive(&mut self) {
        let coarse = |number: usize| f32::from(self.registered[number] >> 7);
        self.bend_range =
            coarse(BEND_RANGE) + f32::from(self.registered[BEND_RANGE] & 0x7F) / 100.0;
        let fine = f32::from(self.registered[FINE_TUNING]) / f32::from(CENTRE) - 1.0;
        self.pitch_semitones =
            self.bend() * self.bend_range + fine + (coarse(COARSE_TUNING) - 64.0);

        // General MIDI's square law, with the default volume of 100 as unity.
        let [volume, expression, pan] =
            [cc::VOLUME, cc::EXPRESSION, cc::PAN].map(|n| f32::from(self.controls[usize::from(n)]));
        let level = (volume / 100.0) * (expression / 127.0);
        self.gains = math::pan_gains(((pan - 64.0) / 63.0).max(-1.0)).map(|g| g * level * level);
    }

    /// Says what brings a new channel, which bends by `bend_range`, to where this one stands.
    pub(super) fn replay(&self, channel: u8, bend_range: u16, send: &mut impl FnMut(Message)) {
        let mut control = |number, value| send(Message::Control { channel, number, value });
        let mut defaults = REGISTERED_DEFAULTS;
        defaults[BEND_RANGE] = bend_range;
        for (number, (&data, default)) in self.registered.iter().zip(defaults).enumerate() {
            if data != default {
                control(cc::RPN_HIGH, 0);
                control(cc::RPN_LOW, number as u8);
                control(cc::DATA_ENTRY, (data >> 7) as u8);
                control(cc::DATA_ENTRY_FINE, (data & 0x7F) as u8);
                control(cc::NRPN_LOW, NULL_RPN);
            }
        }
        for (number, &value) in (0..).zip(&self.controls) {
            let selects = matches!(number, cc::RPN_LOW | cc::RPN_HIGH) && value != NULL_RPN;
            if selects || (self.has_moved(number) && !Self::is_command(number)) {
                control(number, value);
            }
        }
        if self.bend != 0 {
            send(Message::Bend { channel, value: self.bend });
        }
        if self.pressure != 0 {
            send(Message::Pressure { channel, value: self.pressure });
        }
    }
}
