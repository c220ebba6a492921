//! A sounding note, and all that a player does to it.

use consort_dsp::math;

use super::{Channels, Dimension, NoteOn, cc};

/// How a note is being played: its own expression, its channel's and its MPE zone's, together.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Expression {
    /// Bend and tuning, to be added to [`NoteOn::pitch`].
    pub semitones: f32,
    /// From 0 to 1.
    pub pressure: f32,
    /// From 0 to 1: CC 74, or a host's brightness.
    pub timbre: f32,
    /// From 0 to 1: the mod wheel, or a host's vibrato.
    pub wheel: f32,
    /// How much deeper than usual the song wants the wheel's vibrato.
    pub wheel_depth: f32,
    /// Left and right.
    pub gains: [f32; 2],
}

/// The note that a voice plays.
#[derive(Clone, Copy, Debug)]
pub struct Note {
    /// How it was struck.
    pub on: NoteOn,
    /// By [`Dimension`].
    own: [f32; 7],
    /// In MPE, how its channel stood when its key came up. The channel is another note's by now.
    parting: Option<Expression>,
}

impl Note {
    /// A note as it is struck.
    pub fn new(on: NoteOn) -> Self {
        let mut own = [0.0; 7];
        (own[Dimension::Volume as usize], own[Dimension::Dynamics as usize]) = (1.0, 1.0);
        Self { on, own, parting: None }
    }

    /// One of the note's own dimensions, without its channel's.
    #[inline]
    pub fn own(&self, dimension: Dimension) -> f32 {
        self.own[dimension as usize]
    }

    /// Left and right gains from its own volume, dynamics and pan.
    pub fn own_gains(&self) -> [f32; 2] {
        let dynamics = self.own(Dimension::Dynamics);
        let level = self.own(Dimension::Volume) * dynamics * dynamics;
        math::pan_gains(self.own(Dimension::Pan)).map(|gain| gain * level)
    }

    pub(super) fn express(&mut self, dimension: Dimension, value: f32) {
        self.own[dimension as usize] = value;
    }

    pub(super) fn part(&mut self, channels: &Channels) {
        if channels.master_of(self.on.channel).is_some() {
            self.parting = Some(Expression::of(channels, self.on.channel));
        }
    }

    /// How it is being played.
    pub fn expression(&self, channels: &Channels) -> Expression {
        let own = |dimension| self.own(dimension);
        let own = Expression {
            semitones: own(Dimension::Tuning),
            pressure: own(Dimension::Pressure),
            timbre: own(Dimension::Timbre),
            wheel: own(Dimension::Vibrato),
            wheel_depth: 0.0,
            gains: self.own_gains(),
        };
        let both =
            own.and(self.parting.unwrap_or_else(|| Expression::of(channels, self.on.channel)));
        channels
            .master_of(self.on.channel)
            .map_or(both, |master| both.and(Expression::of(channels, master)))
    }
}

impl Expression {
    fn of(channels: &Channels, number: u8) -> Self {
        let channel = &channels[number];
        Self {
            semitones: channel.pitch_semitones(),
            pressure: channel.pressure(),
            timbre: channel.control(cc::TIMBRE),
            wheel: channel.control(cc::MOD_WHEEL),
            wheel_depth: channel.wheel_depth(),
            gains: channel.gains(),
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            semitones: self.semitones + other.semitones,
            pressure: self.pressure.max(other.pressure),
            timbre: self.timbre.max(other.timbre),
            wheel: self.wheel.max(other.wheel),
            wheel_depth: self.wheel_depth.max(other.wheel_depth),
            gains: [0, 1].map(|side| self.gains[side] * other.gains[side]),
        }
    }
}
