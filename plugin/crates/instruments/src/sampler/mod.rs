//! A sampler for SoundFonts, SFZ instruments, audio files and folders of them.

mod choir;
mod fader;
pub mod gauges;
mod knobs;
mod mixdown;
mod player;
mod sound;
mod voice;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use consort_core::instrument::{Instrument, Meters, Ports, Settings, Variation};
use consort_core::notes::{CHANNELS, Command, Dimension, Event, Message, NoteOn, Target, cc};
use consort_core::params::Smoothed;
use consort_core::{
    Activity, Attached, Attachment, Failure, Patience, Processor, Reader, Receiver, Setup, Stream,
    WorkerThread, Writer,
};
use consort_dsp::{Quantum, Real, math, vectorize};
use consort_formats::bank::{KEY_PRESSURE, Region};

use self::choir::{Choir, SLOTS};
pub use self::knobs::{ControllerKnob, KNOBS, SamplerKnobs};
use self::mixdown::{Mixdown, Outcome};
use self::player::{Player, Stroke};
pub use self::sound::{DEFAULT_MEMORY_MIB, RAW_EXTENSIONS, Sample, Sound, SoundFile};
use self::voice::Life;
use crate::MAX_SAMPLE;

/// A file may ring for any time, and its knobs don't tell.
const TAIL_S: f32 = 30.0;

/// Gathering the meters costs as much as several voices, and no screen shows them more often.
const REPORT_FRAMES: u64 = 256;

/// The sampler.
pub struct Sampler {
    setup: Setup,
    events: Receiver<Event>,
    settings: Reader<Settings>,
    meters: Writer<Meters>,
    watched: Arc<AtomicBool>,
    patience: Patience,
    knobs: Smoothed<SamplerKnobs>,
    seed: u64,
    generation: u64,
    file: Attached,
    /// The file's sound, and the round of loading that has brought it.
    sound: Option<Arc<Sound>>,
    round: Option<u64>,
    player: Player,
    choir: Choir,
    mixdown: Box<Mixdown>,
    stream: Stream<Sample>,
}

/// What the voices see of the sampler.
struct Stage<'a> {
    sound: &'a Sound,
    player: &'a Player,
    knobs: &'a SamplerKnobs,
    sample_rate: f32,
}

impl<'a> Stage<'a> {
    #[inline(always)]
    fn region(&self, index: u32) -> &'a Region {
        &self.sound.bank.regions[index as usize]
    }
}

/// A [`Stage`] that borrows only its own fields.
macro_rules! stage {
    ($sampler:ident, $sound:ident) => {
        &Stage {
            sound: $sound,
            player: &$sampler.player,
            knobs: &$sampler.knobs,
            sample_rate: $sampler.setup.sample_rate,
        }
    };
}

impl Instrument for Sampler {
    const KEY: &'static str = "sampler";
    const NAME: &'static str = "Sampler";
    const SENDS: &'static [&'static str] = &["reverb", "chorus"];
    const ATTACHMENTS: &'static [Attachment] = &sound::ATTACHMENTS;
    const VARIATIONS: &'static [(&'static str, Variation)] =
        &[("speed", Variation::Ratio(0.33)), ("cutoff", Variation::Travel(0.2))];

    type Knobs = SamplerKnobs;

    fn tail_s(_: &SamplerKnobs) -> f32 {
        TAIL_S
    }
}

impl Processor for Sampler {
    type Arg = Ports;

    fn init(setup: &Setup, ports: Ports) -> Result<Self, Failure> {
        let mut settings = ports.settings.reader()?;
        Ok(Self {
            setup: *setup,
            events: ports.events.receiver()?,
            file: settings.latest().attachments[0].clone(),
            settings,
            meters: ports.meters.writer()?,
            watched: ports.watched,
            stream: Stream::new(2 * SLOTS, ports.patience.clone(), WorkerThread::default()),
            patience: ports.patience,
            knobs: Smoothed::new(setup.sample_rate),
            seed: 0,
            generation: 0,
            sound: None,
            round: None,
            player: Player::default(),
            choir: Choir::default(),
            mixdown: Box::default(),
        })
    }

    fn process(&mut self, block: &mut [Quantum], start_frame: u64) -> Result<Activity, Failure> {
        self.follow_settings();
        self.follow_file()?;
        let has_news = self.events.waiting() > 0;
        while let Some(event) = self.events.receive() {
            self.play(&Event {
                frame: start_frame + event.offset_from(start_frame) as u64,
                ..event
            });
        }
        let is_sounding = !self.choir.active.is_empty();
        if is_sounding {
            self.render(block.try_into().expect("the rack gives it its sends"), start_frame)?;
        }
        self.choir.close_cursors(&mut self.stream);
        self.stream.wake();
        let is_due = has_news || !is_sounding || start_frame.is_multiple_of(REPORT_FRAMES);
        if is_due && self.watched.load(Relaxed) {
            self.meters.publish(&self.report());
        }
        Ok(if is_sounding { Activity::Sounding } else { Activity::Asleep })
    }
}

impl Sampler {
    fn follow_settings(&mut self) {
        let (mut has_moved, mut is_new_patch) = (false, false);
        if let Some(settings) = self.settings.changed() {
            let program = (self.knobs.bank, self.knobs.program);
            self.knobs.aim(&settings.values);
            is_new_patch =
                std::mem::replace(&mut self.generation, settings.generation) != settings.generation;
            if self.file != settings.attachments[0] || self.seed != settings.seed {
                (self.file, self.seed, self.round) =
                    (settings.attachments[0].clone(), settings.seed, None);
            }
            if program != (self.knobs.bank, self.knobs.program) {
                self.player.forget_programs(&self.knobs);
            }
            self.sound.iter().for_each(|sound| self.player.follow_knobs(&sound.bank, &self.knobs));
            has_moved = true;
        }
        if is_new_patch || self.choir.active.is_empty() {
            self.knobs.settle();
        }
        if self.knobs.advance() || has_moved {
            self.choir.for_each(voice::Voice::disturb);
        }
    }

    /// Takes up the file's sound once it has loaded.
    fn follow_file(&mut self) -> Result<(), Failure> {
        let file = self.file.get::<SoundFile>().expect("the sampler's attachment is a sound file");
        let round = file.round();
        if self.round == Some(round) {
            return Ok(());
        }
        let sound = file.take(&self.patience)?;
        self.round = (sound.is_some() || round == 0).then_some(round);
        let is_same = sound.as_ref().map(Arc::as_ptr) == self.sound.as_ref().map(Arc::as_ptr);
        if !is_same {
            self.silence();
        }
        if let Some(older) = std::mem::replace(&mut self.sound, sound) {
            self.stream.discard(older);
        }
        if self.sound.is_some() && (!is_same || self.choir.active.is_empty()) {
            self.player.begin(self.sound.as_ref().map(|sound| &sound.bank), &self.knobs, self.seed);
        }
        Ok(())
    }

    /// Ends all voices and notes at once.
    fn silence(&mut self) {
        self.choir.for_each(|voice| voice.life = Life::Over);
        self.choir.sweep();
        for note in (0..self.player.allocator.end()).rev() {
            self.choir.notes[note] = None;
            self.player.allocator.finish(note);
        }
    }

    fn play(&mut self, event: &Event) {
        let (frame, message) = (event.frame, event.message);
        if message == Message::Reset {
            self.silence();
            self.knobs.settle();
        }
        let (mut struck, mut choked) = (None, [0_u64; player::NOTES.div_ceil(64)]);
        self.player.allocator.handle(event, |place, command, note| match command {
            Command::Start => struck = Some((place as u16, note.on)),
            Command::Fade => choked[place / 64] |= 1 << (place % 64),
            _ => {}
        });
        let concerned = self.player.follow(&message);
        let Some(sound) = self.sound.as_deref() else {
            return struck
                .into_iter()
                .for_each(|(note, _)| self.player.allocator.finish(note.into()));
        };
        for (word, bits) in choked.into_iter().enumerate() {
            for bit in consort_dsp::lanes::set_bits(bits) {
                self.choir.choke(stage!(self, sound), (64 * word + bit) as u16, frame);
            }
        }
        if concerned != 0 {
            self.choir.for_each(|voice| {
                if concerned >> voice.stroke.channel & 1 == 1 {
                    voice.disturb();
                }
            });
        }

        let (mut may_release, mut moved) = (true, None);
        match message {
            Message::Reset => self.player.begin(Some(&sound.bank), &self.knobs, self.seed),
            Message::NoteOn(_) => {
                // The key's last stroke may have ended.
                self.choir.damp(stage!(self, sound), frame);
                if let Some((note, on)) = struck {
                    let stroke =
                        self.player.strike(&sound.bank, &self.knobs, (Some(note), on), frame);
                    if !(0..128).contains(&(i32::from(on.key) + i32::from(on.transpose))) {
                        self.player.allocator.finish(note.into());
                    } else if !self.choir.press(stage!(self, sound), stroke, note) {
                        self.file
                            .get::<SoundFile>()
                            .inspect(|file| _ = file.refused.fetch_add(1, Relaxed));
                    }
                    self.player.take_turn(&stroke);
                }
                may_release = false;
            }
            // These also end the voices that no note has started.
            Message::Choke(Target { key: None, id: None, .. })
            | Message::Control { number: cc::ALL_SOUND_OFF, .. } => {
                let is_meant = |channel: u8| {
                    concerned >> channel & 1 == 1
                        || matches!(message, Message::Choke(target) if target.channel.is_none_or(|own| own == channel))
                };
                let stage = stage!(self, sound);
                self.choir.for_each(|voice| {
                    if is_meant(voice.stroke.channel) {
                        voice.fade(stage, frame);
                    }
                });
            }
            Message::Control { channel, number, value } => {
                moved = Some((NoteOn::new(channel, number, f32::from(value) / 127.0), None))
            }
            Message::Express(
                Target { channel, key: Some(key), .. },
                Dimension::Pressure,
                value,
            ) => {
                moved = Some((NoteOn::new(channel.unwrap_or(0), KEY_PRESSURE, value), Some(key)));
            }
            Message::Bend { .. } | Message::Pressure { .. } | Message::Express(..) => {
                may_release = false
            }
            _ => {}
        }
        if let Some((control, key)) = moved {
            let is_moved = |region: &Region| {
                Choir::is_moved(region, &control)
                    && key.is_none_or(|key| region.keys.contains(&key))
            };
            if sound
                .regions_on(0, None)
                .iter()
                .any(|&index| is_moved(&sound.bank.regions[index as usize]))
            {
                let on = NoteOn::new(control.channel, key.unwrap_or(control.key), 1.0);
                let stroke = Stroke {
                    pressure: key.map_or(0.0, |_| control.velocity),
                    ..self.player.strike(&sound.bank, &self.knobs, (None, on), frame)
                };
                self.choir.start_all(stage!(self, sound), &stroke, None, frame, is_moved);
                self.player.take_turn(&stroke);
            }
        }
        if may_release {
            self.choir.damp(stage!(self, sound), frame);
        }
        // Notes that have no voice mustn't pile up until the allocator steals one that has.
        if self.choir.active.is_empty() || (self.knobs.refuses && struck.is_some()) {
            self.tidy();
        }
    }

    fn tidy(&mut self) {
        self.choir.sweep();
        let allocator = &mut self.player.allocator;
        self.choir.forget_notes(allocator.end(), |note| allocator.finish(note));
    }

    fn render(&mut self, block: &mut [Quantum; 4], now: u64) -> Result<(), Failure> {
        let Some(sound) = self.sound.as_deref() else { return Ok(()) };
        self.choir.close_cursors(&mut self.stream);
        let (stage, Choir { voices, active, .. }) = (stage!(self, sound), &mut self.choir);

        let (mixdown, stream) = (&mut *self.mixdown, &mut self.stream);
        let Outcome { any_is_over, starved } = vectorize!(self.setup.simd, simd => {
            let outcome = mixdown.render(simd, (stage, now), stream, (voices, active), block);
            for channel in block {
                channel.store(math::flush(channel.load(simd).within(-MAX_SAMPLE, MAX_SAMPLE)));
            }
            outcome
        })?;
        if starved > 0 {
            self.file
                .get::<SoundFile>()
                .inspect(|file| _ = file.starved.fetch_add(starved, Relaxed));
        }
        if any_is_over {
            self.tidy();
        }
        Ok(())
    }

    fn report(&self) -> Meters {
        let mut meters = Meters::default();
        let voices =
            || self.choir.active.iter().rev().map(|&slot| &self.choir.voices[usize::from(slot)]);
        let (Some(sound), Some(newest)) = (&self.sound, voices().next()) else { return meters };
        let notes = voices().filter_map(|voice| voice.stroke.note);
        meters.keys = notes.fold(0, |keys, note| {
            keys | 1 << (self.player.allocator.note(note.into()).on.key % 128)
        });
        meters.voices = self.choir.active.len();
        meters.gauges[gauges::REGION] = newest.region as f32;
        meters.gauges[gauges::SWITCH] = self.player.switch.map_or(-1.0, f32::from);
        for channel in 0..CHANNELS {
            meters.gauges[gauges::PROGRAMS + channel] =
                self.player.program(&sound.bank, channel as u8, &self.knobs) as f32;
        }
        let frames = sound.samples[newest.recordings[0] as usize].info.frames as f32;
        let mut places = voices()
            .filter(|voice| voice.recordings == newest.recordings)
            .filter_map(|voice| voice.playhead.frame());
        meters.gauges[gauges::PLAYHEADS]
            .fill_with(|| places.next().map_or(-1.0, |frame| frame as f32 / frames));
        meters
    }
}
