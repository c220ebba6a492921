//! When a recording plays, which part of it, and what ends it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{Source, Wiring};
use crate::audio::LoopKind;

/// One recording, and how it answers to the player.
#[derive(Clone, Debug)]
pub struct Region {
    /// It is empty if no key plays the region.
    pub keys: RangeInclusive<u8>,
    /// From 0 to 127.
    pub velocities: RangeInclusive<u8>,
    /// What starts it.
    pub trigger: Trigger,
    /// All that must hold besides.
    pub conditions: Box<[Condition]>,
    /// Among the bank's recordings.
    pub recording: u32,
    /// Which part of that plays.
    pub playback: Playback,
    /// How its voices get on with others.
    pub voicing: Voicing,
    /// Where each [`Register`](super::Register) stands before anything modulates it.
    pub registers: Box<[f32]>,
    /// What modulates them, and what reads them.
    pub wiring: Arc<Wiring>,
}

/// What starts a region.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Trigger {
    /// A key going down.
    #[default]
    Attack,
    /// A key going down while no other is.
    First,
    /// A key going down while another is.
    Legato,
    /// The end of a note, once neither its key nor a pedal holds it.
    Release {
        /// Whether the note must still be heard.
        needs_sound: bool,
    },
    /// A key coming up, whatever the pedals say.
    KeyUp,
    /// Only a controller: see [`Condition::Moves`].
    Controller,
}

impl Trigger {
    /// Whether it waits for a note to end.
    pub fn is_at_the_end(self) -> bool {
        matches!(self, Self::Release { .. } | Self::KeyUp)
    }
}

/// Something that must hold for a region to start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    /// A source is at least the first value, and below the second.
    Within(Source, f32, f32),
    /// The same for a controller, which starts the region by moving there. One of these is enough.
    Moves(u8, f32, f32),
    /// The last key switch lies from the first key to the second.
    Switch(u8, u8),
    /// A key is down, or up.
    Key(u8, bool),
    /// This was the last key before the present one.
    Previous(u8),
    /// Of each so many strokes on the region's keys, it is this one, from 0.
    Turn(u32, u32),
}

/// Whether a region loops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Looping {
    /// If its file marks a loop.
    #[default]
    AsMarked,
    /// Never.
    Off,
    /// Until its voice ends.
    On,
    /// Until its release.
    Held,
}

/// Which part of a recording plays, and at what pitch. What is `None` is as the recording has it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Playback {
    /// The key on which it keeps its pitch.
    pub root_key: Option<f32>,
    /// Frames a second.
    pub rate: Option<u32>,
    /// How many frames are passed over.
    pub offset: u32,
    /// The frame after the last.
    pub end: Option<u32>,
    /// Whether it loops.
    pub looping: Looping,
    /// The loop's first frame.
    pub loop_start: Option<u32>,
    /// The frame after the loop's last.
    pub loop_end: Option<u32>,
    /// Which way the loop runs.
    pub loop_kind: Option<LoopKind>,
    /// How often the loop is repeated, or 0 for ever.
    pub repeats: u32,
    /// For how long the loop's end blends into its start.
    pub crossfade_s: f32,
    /// Whether it plays from its end to its start.
    pub is_reversed: bool,
    /// Whether it plays on when its note ends.
    pub is_one_shot: bool,
    /// The key that every note counts as.
    pub fixed_key: Option<u8>,
    /// The velocity that every note counts as.
    pub fixed_velocity: Option<u8>,
}

/// How a voice ends when another cuts it off.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// With its usual release.
    Release,
    /// In so many seconds, along this shape.
    Within(f32, super::Shape),
}

/// The pedals that hold a region's voices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pedals {
    /// The controller that sustains.
    pub sustain: Option<u8>,
    /// Whether the sostenuto pedal counts.
    pub sostenuto: bool,
}

/// How a region's voices get on with others.
#[derive(Clone, Debug, PartialEq)]
pub struct Voicing {
    /// The group that it belongs to, or 0.
    pub group: i64,
    /// The group that cuts it off.
    pub off_by: Option<i64>,
    /// How it ends then, and when it passes a limit.
    pub ending: Ending,
    /// A set of regions, and the most voices that those have together.
    pub polyphony: Option<(i64, u32)>,
    /// The most voices that its group has on one key.
    pub note_polyphony: Option<u32>,
    /// Whether that limit spares voices that were struck harder than the new one.
    pub spares_louder: bool,
    /// What holds it.
    pub pedals: Pedals,
    /// Even a note of no length lasts this long.
    pub shortest_s: f32,
}

impl Voicing {
    pub(crate) const fn new(ending: Ending) -> Self {
        Self {
            group: 0,
            off_by: None,
            ending,
            polyphony: None,
            note_polyphony: None,
            spares_louder: true,
            pedals: Pedals { sustain: Some(consort_core::notes::cc::SUSTAIN), sostenuto: true },
            shortest_s: 0.0,
        }
    }
}
