//! What passes between the game's thread and the audio thread.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

use consort_instruments::recording::Tape;

#[derive(Clone, Copy, Debug)]
pub enum Command {
    Begin {
        volumes: [f32; 2],
        speed: f32,
    },
    Volume {
        sides: [bool; 2],
        volume: f32,
    },
    Speed(f32),
    Pause,
    Resume,
    /// To a frame of the clip.
    Seek(u64),
    LeaveLoop,
    Stop,
}

/// A command, the frame on which it begins, and how many it takes.
#[derive(Clone, Copy, Debug)]
pub struct Cue {
    pub frame: u64,
    pub frames: u64,
    pub command: Command,
}

pub struct Order {
    pub slot: usize,
    /// What a track that begins is to play.
    pub tape: Option<Tape>,
    pub cue: Cue,
}

/// What a track is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TrackState {
    /// It has ended, and its place is free.
    #[default]
    Over,
    /// Its first frame has yet to come.
    Waiting,
    /// It plays, or fades.
    Playing,
    /// It has faded out, and holds its place in the clip.
    Paused,
}

pub struct Shared {
    pub frame: AtomicU64,
    pub starved: AtomicU64,
    pub gauges: Box<[Gauge]>,
}

/// One place in the pool. While it is over only the game's thread may show anything there, and otherwise
/// only the audio thread.
#[derive(Default)]
pub struct Gauge {
    state: AtomicU8,
    /// In the clip.
    pub frame: AtomicU64,
    /// How many of its orders have been carried out or dropped.
    pub obeyed: AtomicU32,
}

impl Gauge {
    #[inline]
    pub fn state(&self) -> TrackState {
        use TrackState::{Over, Paused, Playing, Waiting};
        [Over, Waiting, Playing, Paused][usize::from(self.state.load(Acquire))]
    }

    #[inline]
    pub fn show(&self, state: TrackState, frame: u64) {
        self.frame.store(frame, Relaxed);
        self.state.store(state as u8, Release);
    }

    pub fn note_obeyed(&self, orders: usize) {
        self.obeyed.fetch_add(orders as u32, Release);
    }
}
