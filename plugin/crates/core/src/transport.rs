//! The song's tempo and position.

use crate::notes::{Event, Message};

/// Counts beats in frames from the last jump or change of tempo, so that the position on a frame
/// doesn't depend on how a host cuts its blocks. It goes on counting while the host is stopped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transport {
    sample_rate: f64,
    bpm: f64,
    anchor_frame: u64,
    anchor_beat: f64,
}

impl Transport {
    /// The tempo until somebody says otherwise.
    pub const DEFAULT_BPM: f64 = 120.0;

    /// On beat 0 at frame 0, at the default tempo.
    pub fn new(sample_rate: f32) -> Self {
        Self {
            sample_rate: sample_rate.into(),
            bpm: Self::DEFAULT_BPM,
            anchor_frame: 0,
            anchor_beat: 0.0,
        }
    }

    /// Takes note of an event. Only tempos, jumps and resets change anything.
    pub fn apply(&mut self, &Event { frame, message }: &Event) {
        *self = match message {
            Message::Tempo(bpm) if bpm != self.bpm => {
                Self { bpm, anchor_frame: frame, anchor_beat: self.beat_at(frame), ..*self }
            }
            Message::Locate(beat) => Self { anchor_frame: frame, anchor_beat: beat, ..*self },
            Message::Reset => Self::new(self.sample_rate as f32),
            _ => return,
        };
    }

    /// Quarter notes a minute.
    #[inline]
    pub fn bpm(&self) -> f64 {
        self.bpm
    }

    /// Quarter notes a frame.
    #[inline]
    pub fn beats_a_frame(&self) -> f64 {
        self.bpm / (60.0 * self.sample_rate)
    }

    /// The position on a frame, in quarter notes.
    #[inline]
    pub fn beat_at(&self, frame: u64) -> f64 {
        self.anchor_beat
            + frame.wrapping_sub(self.anchor_frame).cast_signed() as f64 * self.beats_a_frame()
    }

    /// What brings a new transport to where this one stands.
    pub fn replay(&self) -> [Event; 2] {
        [Message::Tempo(self.bpm), Message::Locate(self.anchor_beat)]
            .map(|message| Event { frame: self.anchor_frame, message })
    }
}

/// The lengths that can follow the tempo, in quarter notes, for a [`Choice`](crate::params::Choice).
/// A `d` is dotted and a `t` a triplet. Zero means that the tempo isn't followed.
pub const NOTE_LENGTHS: &[(&str, f64)] = &[
    ("off", 0.0),
    ("8/1", 32.0),
    ("4/1", 16.0),
    ("2/1", 8.0),
    ("1/1", 4.0),
    ("1/2d", 3.0),
    ("1/2", 2.0),
    ("1/4d", 1.5),
    ("1/2t", 4.0 / 3.0),
    ("1/4", 1.0),
    ("1/8d", 0.75),
    ("1/4t", 2.0 / 3.0),
    ("1/8", 0.5),
    ("1/16d", 0.375),
    ("1/8t", 1.0 / 3.0),
    ("1/16", 0.25),
    ("1/16t", 1.0 / 6.0),
    ("1/32", 0.125),
];
