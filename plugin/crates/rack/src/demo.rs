//! What plays when there is no song.

use consort_core::notes::cc;
use consort_formats::midi::{Song, TimedMessage};

const BEAT_S: f64 = 60.0 / 96.0;
const BEATS: f64 = 16.0;

/// One chord a bar, rolled upwards in eighths under the pedal.
const CHORDS: [[u8; 4]; 4] =
    [[38, 50, 57, 64], [35, 47, 54, 62], [43, 50, 59, 66], [38, 45, 54, 61]];

/// Start and length in beats, key, velocity.
const MELODY: [(f64, f64, u8, u8); 12] = [
    (1.0, 0.5, 69, 78),
    (1.5, 0.5, 74, 88),
    (2.0, 1.5, 78, 104),
    (3.5, 0.5, 76, 80),
    (4.0, 2.0, 73, 92),
    (6.0, 1.0, 74, 76),
    (7.0, 1.0, 78, 90),
    (8.0, 1.5, 81, 116),
    (9.5, 0.5, 79, 84),
    (10.0, 1.0, 78, 88),
    (11.0, 1.0, 71, 72),
    (12.0, 4.0, 76, 94),
];

/// A song of one MIDI key, struck at once with a velocity from 1 to 127, and held for so many seconds.
pub fn one_note(key: u8, velocity: u8, held_s: f64) -> Song {
    let (key, length_s) = (key.min(127), held_s.max(0.0));
    let events = [(0.0, [0x90, key, velocity.clamp(1, 127)]), (length_s, [0x80, key, 64])];
    let events = events.map(|(seconds, bytes)| TimedMessage { seconds, bytes }).into();
    Song { events, length_s, tracks: 1, ..Song::default() }
}

/// The built-in demo phrase: four bars in D that use the range, the touch, the pedal and the wheel.
pub fn demo_song() -> Song {
    let mut events = Vec::new();
    let mut at = |beat: f64, bytes| events.push(TimedMessage { seconds: beat * BEAT_S, bytes });
    let mut notes = MELODY.to_vec();
    for (bar, chord) in (0..).map(|bar| f64::from(4 * bar)).zip(CHORDS) {
        at(bar + 0.125, [0xB0, cc::SUSTAIN, 127]);
        at(bar + 4.0, [0xB0, cc::SUSTAIN, 0]);
        notes.extend(
            (0..).zip(chord).map(|(n, key)| (bar + 0.5 * f64::from(n), 0.5, key, 84 - 7 * n)),
        );
    }
    for (beat, length, key, velocity) in notes {
        at(beat, [0x90, key, velocity]);
        at(beat + 0.95 * length, [0x80, key, 64]);
    }
    for step in 0..=16 {
        at(13.0 + f64::from(step) / 8.0, [0xB0, cc::MOD_WHEEL, 2 * step]);
    }
    events.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    Song {
        events,
        tempos: vec![(0.0, 60.0 / BEAT_S)],
        length_s: BEATS * BEAT_S,
        tracks: 1,
        ..Song::default()
    }
}
