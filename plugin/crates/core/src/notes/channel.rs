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

/// The controllers that [`Channel::replay`] restores. Each has its default beside it.
const HELD_CONTROLS: [(u8, u8); 7] = [
    (cc::TIMBRE, 0),
    (cc::MOD_WHEEL, 0),
    (cc::VOLUME, 100),
    (cc::PAN, 64),
    (cc::EXPRESSION, 127),
    (cc::SUSTAIN, 0),
    (cc::SOSTENUTO, 0),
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
        Self { controls, registered, bend: 0, pressure: 0, pitch_semitones: 0.0, gains: [1.0; 2] }
    }
}

impl Channel {
    /// Whether the controller with this number has an effect.
    pub fn heeds(number: u8) -> bool {
        HELD_CONTROLS.iter().any(|(held, _)| *held == number)
            || matches!(
                number,
                cc::DATA_ENTRY | cc::DATA_ENTRY_FINE | cc::DATA_INCREMENT..=cc::RPN_HIGH
            )
            || matches!(number, cc::ALL_SOUND_OFF | cc::RESET_CONTROLLERS | cc::ALL_NOTES_OFF..)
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

    /// Returns what a player holds to rest. The mix and the tuning stay, as MIDI's RP-015 asks.
    pub(super) fn let_go(&mut self) {
        let held = std::mem::take(self);
        self.registered = held.registered;
        for number in [cc::VOLUME, cc::PAN].map(usize::from) {
            self.controls[number] = held.controls[number];
        }
    }

    pub(super) fn derive(&mut self) {
        let coarse = |number: usize| f32::from(self.registered[number] >> 7);
        let range = coarse(BEND_RANGE) + f32::from(self.registered[BEND_RANGE] & 0x7F) / 100.0;
        // The wheel has one step fewer upwards, and both ends reach the whole range.
        let bend = f32::from(self.bend) / if self.bend > 0 { 8191.0 } else { 8192.0 };
        let fine = f32::from(self.registered[FINE_TUNING]) / f32::from(CENTRE) - 1.0;
        self.pitch_semitones = bend * range + fine + (coarse(COARSE_TUNING) - 64.0);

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
        let selection = [(cc::RPN_HIGH, NULL_RPN), (cc::RPN_LOW, NULL_RPN)];
        for (number, default) in HELD_CONTROLS.into_iter().chain(selection) {
            if self.controls[usize::from(number)] != default {
                control(number, self.controls[usize::from(number)]);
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
