//! A rack on an audio device, played by the MIDI inputs and by songs.

mod clock;
pub mod device;
#[cfg(target_os = "linux")]
mod jack_midi;
mod midi;
mod stream;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use consort_rack::core::{Pace, Receiver, Ring, Sender};
use consort_rack::{Options, Rack, Score};
use cpal::traits::StreamTrait;
use cpal::{ErrorKind, Stream};

use self::clock::Clock;
use self::device::Output;
use self::midi::Inputs;
pub use self::midi::midi_inputs;
use self::stream::Player;

const RESCAN: Duration = Duration::from_millis(500);
/// How far the writing of a recording may fall behind.
const TAPE_S: usize = 8;
const QUEUED_SONGS: usize = 8;
const FREE: &str = "a new ring's ends are free";

/// What the audio thread and the others tell each other.
pub struct Signals {
    pub sample_rate: u32,
    pub dropouts: AtomicU64,
    /// Why the device has stopped.
    pub loss: OnceLock<String>,
    /// See [`Rack::has_news`]. Whoever reads it clears it.
    pub has_news: AtomicBool,
    /// How many songs have begun, and how far the last has come.
    pub songs_begun: AtomicU64,
    pub song_frame: AtomicU64,
    /// The output while it is being recorded, and how many frames of that found no room.
    pub tape: Ring<[f32; 2]>,
    pub is_recording: AtomicBool,
    pub unrecorded_frames: AtomicU64,
}

/// Dropping it stops the sound.
pub struct Live {
    _stream: Stream,
    pub inputs: Inputs,
    pub signals: Arc<Signals>,
    songs: Sender<Box<Score>>,
    /// Those that the audio thread has done with.
    spent_songs: Receiver<Box<Score>>,
    scanned_at: Instant,
}

impl Output {
    pub fn options(&self) -> Options {
        let rate = self.config.sample_rate as f32;
        Options::new(rate, Pace::live(self.block_frames as usize, rate))
    }
}

impl Live {
    /// Listens to the MIDI inputs with `midi` in their names.
    pub fn start(
        output: &Output,
        mut rack: Rack,
        score: Score,
        midi: &str,
    ) -> Result<Self, cpal::Error> {
        let sample_rate = output.config.sample_rate;
        let clock = Arc::new(Clock::new(sample_rate));
        let mut inputs = Inputs::new(&mut rack, &clock, midi);
        // First, so that it is the MIDI port that has the program's plain name under JACK.
        inputs.rescan();
        let signals = Arc::new(Signals {
            sample_rate,
            dropouts: AtomicU64::new(0),
            loss: OnceLock::new(),
            has_news: AtomicBool::new(false),
            songs_begun: AtomicU64::new(0),
            song_frame: AtomicU64::new(0),
            tape: Ring::new(TAPE_S * sample_rate as usize),
            is_recording: AtomicBool::new(false),
            unrecorded_frames: AtomicU64::new(0),
        });
        let (songs, spent_songs) = (Ring::new(QUEUED_SONGS), Ring::new(2 * QUEUED_SONGS));
        let song_ends = (songs.receiver().expect(FREE), spent_songs.sender().expect(FREE));
        let player = Player::new(rack, score, clock, song_ends, Arc::clone(&signals));
        let told = Arc::clone(&signals);
        let stream = stream::open(output, player, move |error| match error.kind() {
            ErrorKind::Xrun => _ = told.dropouts.fetch_add(1, Relaxed),
            ErrorKind::DeviceChanged | ErrorKind::RealtimeDenied => log::warn!("{error}"),
            _ => _ = told.loss.set(error.to_string()),
        })?;
        stream.play()?;
        Ok(Self {
            _stream: stream,
            inputs,
            signals,
            songs: songs.sender().expect(FREE),
            spent_songs: spent_songs.receiver().expect(FREE),
            scanned_at: Instant::now(),
        })
    }

    /// Ends all sound, and then plays a song, which may be empty.
    pub fn play(&mut self, score: Score) {
        while self.spent_songs.receive().is_some() {}
        // Only a device that has stalled leaves no room.
        let _ = self.songs.send(Box::new(score));
    }

    /// Follows the MIDI inputs. Call it often. It fails once the device has stopped.
    pub fn tend(&mut self) -> Result<(), String> {
        if let Some(why) = self.signals.loss.get() {
            return Err(why.clone());
        } else if self.scanned_at.elapsed() > RESCAN {
            device::quieten_drivers();
            self.inputs.rescan();
            self.scanned_at = Instant::now();
        }
        Ok(())
    }
}

/// The usual hook would print a backtrace from the audio thread. The worker logs the failure.
pub fn report_only_this_threads_panics() {
    let (report, own) = (std::panic::take_hook(), std::thread::current().id());
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().id() == own {
            report(panic);
        }
    }));
}
