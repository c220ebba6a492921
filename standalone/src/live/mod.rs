//! A rack on an audio device, played by the MIDI inputs and by songs.

/// Runs `$open` with `$sample` as the type of a device's samples.
macro_rules! with_samples {
    ($format:expr, $sample:ident => $open:block) => {
        with_samples!($format, $sample => $open, F32 f32, F64 f64, I8 i8, I16 i16, I24 cpal::I24, I32 i32, I64 i64,
            U8 u8, U16 u16, U24 cpal::U24, U32 u32, U64 u64)
    };
    ($format:expr, $sample:ident => $open:block, $($name:ident $type:ty),*) => {
        match $format {
            $(cpal::SampleFormat::$name => {
                type $sample = $type;
                $open
            })*
            other => Err(cpal::Error::with_message(cpal::ErrorKind::UnsupportedConfig, format!("its samples are {other}"))),
        }
    };
}

mod args;
mod clock;
pub mod device;

#[cfg(target_os = "linux")]
mod jack_midi;
mod microphone;
mod midi;
mod session;
mod stream;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use consort_rack::buffers::Capture;
use consort_rack::core::{Outbox, Pace, Ring, handover};
use consort_rack::{Options, Rack, Score};
use cpal::traits::StreamTrait;
use cpal::{Device, ErrorKind, Stream};

pub use self::args::DeviceArgs;
use self::clock::Clock;
use self::device::Opening;

use self::microphone::Microphone;
use self::midi::Inputs;
pub use self::midi::midi_inputs;
pub use self::session::Session;
use self::stream::Player;

const RESCAN: Duration = Duration::from_millis(500);
/// How far the writing of a recording may fall behind.
const TAPE_S: usize = 8;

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
    /// Whether the layers hear the microphone, and the bits of its peaks. Whoever reads those clears them.
    pub is_monitoring: AtomicBool,
    pub input_peaks: [AtomicU32; 2],
}

/// Dropping it stops the sound.
pub struct Live {
    stream: Stream,
    pub inputs: Inputs,
    pub signals: Arc<Signals>,
    songs: Outbox<Score>,
    microphone: Option<Microphone>,
    microphones: Outbox<Option<Capture>>,
    scanned_at: Instant,
}

impl Opening {
    pub fn options(&self) -> Options {
        let rate = self.config.sample_rate as f32;
        Options::new(rate, Pace::live(self.block_frames as usize, rate))
    }
}

impl Live {
    /// Listens to the MIDI inputs with `midi` in their names.
    pub fn start(
        output: &Opening,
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
            is_monitoring: AtomicBool::new(false),
            input_peaks: Default::default(),
        });
        let ((songs, song_inbox), (microphones, microphone_inbox)) = (handover(), handover());
        let player =
            Player::new(rack, score, clock, (song_inbox, microphone_inbox), Arc::clone(&signals));
        let told = Arc::clone(&signals);
        let stream = stream::open(output, player, move |error| match error.kind() {
            ErrorKind::Xrun => _ = told.dropouts.fetch_add(1, Relaxed),
            ErrorKind::DeviceChanged | ErrorKind::RealtimeDenied => log::warn!("{error}"),
            _ => _ = told.loss.set(error.to_string()),
        })?;
        stream.play()?;
        Ok(Self {
            stream,
            inputs,
            signals,
            songs,
            microphone: None,
            microphones,
            scanned_at: Instant::now(),
        })
    }

    /// The size of the device's blocks now.
    pub fn block_frames(&self) -> Option<u32> {
        self.stream.buffer_size().ok()
    }

    /// Ends all sound, and then plays a song, which may be empty.
    pub fn play(&mut self, score: Score) {
        self.songs.send(score);
    }

    /// Has the rack take its input from a device, in place of any other.
    pub fn open_microphone(&mut self, device: Device) -> Result<(), cpal::Error> {
        self.close_microphone();
        let (microphone, capture) = Microphone::open(device, self.signals.sample_rate)?;
        self.microphone = Some(microphone);
        self.listen_to(capture);
        Ok(())
    }

    /// Has the rack take its input from a ring.
    pub fn listen_to(&mut self, capture: Capture) {
        self.microphones.send(Some(capture));
    }

    /// Its ring runs dry, and so fades.
    pub fn close_microphone(&mut self) {
        self.microphone = None;
    }

    /// Why the microphone has stopped.
    pub fn microphone_loss(&self) -> Option<&String> {
        self.microphone.as_ref()?.loss.get()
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
