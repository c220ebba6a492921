//! A song on the frame clock.

use consort_core::notes::{CHANNELS, Message, cc};
use consort_formats::midi::{ShortSystemExclusive, Song, TimedMessage, frame_at};

/// One thing that happens in a song.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cue {
    /// A channel message.
    Midi([u8; 3]),
    /// A system-exclusive message.
    SystemExclusive(ShortSystemExclusive),
    /// A new tempo, in quarter notes a minute.
    Tempo(f64),
}

impl Cue {
    /// A cue with its offset, as the rack takes it, if the rack has a use for it.
    pub fn for_the_rack((offset, cue): (usize, Self)) -> Option<(usize, Message)> {
        match cue {
            Self::Midi(bytes) => Some((offset, Message::from_midi(&bytes)?)),
            Self::SystemExclusive(bytes) => Some((offset, Message::from_midi(&bytes)?)),
            Self::Tempo(bpm) => Some((offset, Message::Tempo(bpm))),
        }
    }
}

/// The cues of a song at one sample rate, handed out block by block.
#[derive(Clone, Debug, Default)]
pub struct Score {
    events: Vec<(u64, Cue)>,
    end_frame: u64,
    played: usize,
    frame: u64,
}

impl Score {
    /// Places each message on its nearest frame. Keys and pedals that the song leaves down come up
    /// at its end, so that it has a tail and not a drone.
    pub fn new(song: &Song, sample_rate: u32) -> Self {
        let ending = (0..CHANNELS as u8).flat_map(|channel| {
            [cc::SUSTAIN, cc::SOSTENUTO, cc::ALL_NOTES_OFF].map(|number| TimedMessage {
                seconds: song.length_s,
                bytes: [0xB0 | channel, number, 0],
            })
        });
        let all = song.events.iter().copied().chain(ending);
        let tempos = song
            .tempos
            .iter()
            .map(|&(seconds, bpm)| (frame_at(seconds, sample_rate), Cue::Tempo(bpm)));
        // On one frame, a reset comes before the settings that other tracks make.
        let system = song
            .short_system_exclusive
            .iter()
            .map(|&(seconds, bytes)| (frame_at(seconds, sample_rate), Cue::SystemExclusive(bytes)));
        let mut events: Vec<_> = tempos
            .chain(system)
            .chain(all.map(|event| (event.frame(sample_rate), Cue::Midi(event.bytes))))
            .collect();
        events.sort_by_key(|(frame, _)| *frame);
        Self {
            end_frame: events.last().map_or(0, |(frame, _)| *frame),
            events,
            played: 0,
            frame: 0,
        }
    }

    /// The frame on which the song ends and its tail begins.
    pub fn end_frame(&self) -> u64 {
        self.end_frame
    }

    /// The first frame of the next block.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// The messages of the next `frames` frames, each with its offset among them.
    pub fn next_block(&mut self, frames: usize) -> impl Iterator<Item = (usize, Cue)> + '_ {
        let (start, rest) = (self.frame, &self.events[self.played..]);
        self.frame += frames as u64;
        let due = rest.iter().take_while(|(frame, _)| *frame < self.frame).count();
        self.played += due;
        rest[..due].iter().map(move |&(frame, cue)| ((frame - start) as usize, cue))
    }
}
