//! The rack as a host sees it: blocks of any size, cut into quanta on the rack's own clock.

mod fader;
mod intake;
mod layer;
mod layers;
mod lead;
mod master;
mod meters;
mod mixer;
mod outlet;
mod place;
mod placement;
mod remote;
mod schedule;
mod watch;

use std::ops::Range;
use std::sync::Arc;

use consort_core::instrument::Settings;
use consort_core::notes::{Event, EventSender, Message, Target};
use consort_core::{Background, Pace, Quanta, Reader, Snapshot, Transport};

use consort_dsp::{QUANTUM, Quantum, SimdLevel};
use consort_effects::space::Layout;

pub(crate) use self::layer::StripKnobs;
pub use self::layers::Layers;
pub(crate) use self::master::MasterKnobs;
pub use self::master::velocity_response;
pub use self::meters::{LayerMeters, Meters};
use self::mixer::Mixer;
pub use self::outlet::Sent;
pub(crate) use self::placement::{HRTF, Scene};
use self::remote::Delivery;
pub use self::remote::{Loader, Remote};
use self::schedule::Schedule;
use self::watch::Watch;
use crate::buffers::{Microphone, PlaybackBuffer};
use crate::tracks::Tracks;
use crate::{Catalog, Controllers, Moves, Patch};

/// Choked notes have faded by then.
const CHOKE_S: f32 = 0.01;

/// How a rack runs.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Frames a second.
    pub sample_rate: f32,
    /// Live or offline.
    pub pace: Pace,
    /// The instruction set. It changes the speed, and never the samples.
    pub simd: SimdLevel,
    /// The speakers. What isn't placed plays from the front left and right.
    pub layout: Layout,
}

impl Options {
    /// In stereo, at this CPU's best SIMD level.
    pub fn new(sample_rate: f32, pace: Pace) -> Self {
        Self { sample_rate, pace, simd: SimdLevel::best(), layout: Layout::Stereo }
    }

    /// The same at another SIMD level.
    pub fn with_simd(self, simd: SimdLevel) -> Self {
        Self { simd, ..self }
    }

    /// The same for other speakers.
    pub fn with_layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }
}

/// Four layers of instruments, and their mix. Make it, connect it and drop it off the audio
/// thread. Its other methods never allocate or lock.
pub struct Rack {
    catalog: Arc<Catalog>,
    sample_rate: f32,
    settings: Settings,
    /// Spans the indices of the values that the mixer has yet to take up.
    changed: Option<Range<usize>>,
    quanta: Quanta,
    schedule: Schedule,
    mixer: Mixer,
    controllers: Controllers,
    moves: Arc<Moves>,
    loaded: Option<Reader<Delivery>>,
    watch: Option<Watch>,
    /// The frame from which a hush that has begun can be completed, and how many have been.
    hush_frame: Option<u64>,
    hushes: u64,
    /// For the settings in force, at this tempo.
    tail: Option<(f64, u32)>,
}

impl Rack {
    /// By how many frames the output lags the events: one quantum, since a quantum can only be
    /// rendered once all its events are known.
    pub const LATENCY: usize = QUANTUM;

    /// How long a [`hush`](Self::hush) takes.
    pub const HUSH_S: f32 = 0.03;

    /// A rack that is ready to play `patch`. `background` rebuilds its processors from then on.
    pub fn new(patch: &Patch, options: Options, background: impl Background) -> Self {
        let mut rack = Self {
            catalog: Arc::clone(patch.catalog()),
            sample_rate: options.sample_rate,
            settings: patch.settings().clone(),
            changed: Some(0..patch.values().len()),
            quanta: Quanta::new(options.layout.channels()),
            schedule: Schedule::default(),
            mixer: Mixer::new(patch, options, background),
            controllers: patch.controllers,
            moves: Arc::default(),
            loaded: None,
            watch: None,
            hush_frame: None,
            hushes: 0,
            tail: None,
        };
        rack.take_up_changes();
        rack
    }

    /// Lets another thread change the patch, in place of any earlier loader.
    pub fn loader(&mut self) -> Loader {
        let (settings, controllers) = (self.settings.clone(), self.controllers);
        let delivery = Delivery { number: 0, settings, controllers };
        let (writer, reader) = Snapshot::ends(delivery.clone());
        self.loaded.insert(reader).changed();
        Loader { layers: self.layers().clone(), writer, delivery }
    }

    /// Lets another thread play and watch the rack, in place of any earlier remote.
    pub fn remote(&mut self) -> Remote {
        let (watch, remote) = Watch::new(self);
        self.watch = Some(watch);
        remote
    }

    /// Gives the rack a pool of so many [`tracks`](crate::tracks), in place of any earlier one. There is at
    /// least one, and at most [`Tracks::MAX`]. `background` reads streams and frees clips.
    pub fn tracks(&mut self, count: usize, background: impl Background) -> Tracks {
        self.mixer.open_tracks(count, self.frame(), background)
    }

    /// Lets another thread write sound that the rack plays, in place of any earlier buffer.
    pub fn playback_buffer(&mut self) -> PlaybackBuffer {
        let (buffer, playback) = PlaybackBuffer::new(self.sample_rate);
        self.mixer.playback = Some(Box::new(playback));
        buffer
    }

    /// Lets another thread read the rack's input, in place of any earlier reader.
    pub fn microphone(&mut self) -> Microphone {
        let (microphone, tap) = Microphone::new(self.sample_rate);
        self.mixer.intake.tap = Some(tap);
        microphone
    }

    /// Lets the layers hear the input, as they do at first, or fades it out for them.
    pub fn set_monitoring(&mut self, is_on: bool) {
        self.mixer.intake.is_monitored = is_on;
    }

    /// How many channels it renders.
    pub fn channels(&self) -> usize {
        self.quanta.channels().len()
    }

    /// Whether it is silent, and stays so until it is told something.
    pub fn is_idle(&self) -> bool {
        self.changed.is_none() && self.schedule.next_frame().is_none() && self.mixer.is_idle()
    }

    /// What learned MIDI controllers do to the parameters.
    pub fn moves(&self) -> &Arc<Moves> {
        &self.moves
    }

    /// Whether the last block changed what a watching [`Remote`] sees.
    pub fn has_news(&self) -> bool {
        self.watch.as_ref().is_some_and(|watch| watch.has_news)
    }

    /// Ends all notes, tracks and tails within [`HUSH_S`](Self::HUSH_S) and two blocks, without a click,
    /// and puts the MIDI channels back as they began.
    pub fn hush(&mut self) {
        let frame = self.frame();
        for message in [Message::Choke(Target::default()), Message::ReleaseAll] {
            self.mixer.send(Event { frame, message });
        }
        let fade_frames = (CHOKE_S * self.sample_rate) as u64;
        self.mixer
            .deck
            .iter_mut()
            .for_each(|deck| deck.stop_all(self.quanta.next_frame(), fade_frames));
        self.hush_frame = Some(frame + fade_frames);
    }

    fn complete_hush(&mut self, frame: u64) {
        let song = self.transport().replay();
        self.mixer.send(Event { frame, message: Message::Reset });
        song.into_iter().for_each(|event| self.mixer.send(event));
        // To the mixer this is a new patch, for which it makes a silence and clears the effects.
        self.hushes += 1;
        self.mark(0..0);
    }

    /// Takes over the programs, bend ranges and MPE zones of the rack that this one replaces, and resets.
    pub fn succeed(&mut self, older: &Self) {
        self.mixer.situation.channels = older.mixer.situation.channels.clone();
        self.reset();
    }

    /// Gives one more thread, such as a MIDI input's, a way to send events.
    pub fn connect(&mut self) -> EventSender {
        self.schedule.connect()
    }

    /// The layers' processors.
    pub fn layers(&self) -> &Layers {
        &self.mixer.processors
    }

    /// The first frame of the next block.
    pub fn frame(&self) -> u64 {
        self.quanta.next_frame() + self.quanta.handed_out() as u64
    }

    /// For how many frames the output can last after the last key and pedal come up.
    pub fn tail_frames(&mut self) -> u32 {
        let bpm = self.transport().bpm();
        let work_out =
            || ((self.mixer.tail_s() * self.sample_rate) as u32).saturating_add(2 * QUANTUM as u32);
        let frames = self.tail.filter(|tail| tail.0 == bpm).map_or_else(work_out, |tail| tail.1);
        self.tail = Some((bpm, frames));
        frames
    }

    /// The song's tempo and position, as the events so far have left them.
    pub fn transport(&self) -> &Transport {
        &self.mixer.situation.transport
    }

    /// Sets the parameter with this index, from the first quantum that hasn't begun.
    pub fn set(&mut self, index: usize, value: f32) {
        // A patch that was loaded before this mustn't overwrite it later.
        self.receive_patch();
        self.change(index, self.catalog.params()[index].snap(value.into()));
    }

    fn change(&mut self, index: usize, value: f32) {
        if std::mem::replace(&mut self.settings.values[index], value) != value {
            self.mark(index..index + 1);
        }
    }

    fn mark(&mut self, indices: Range<usize>) {
        let earlier = self.changed.take().unwrap_or(indices.clone());
        self.changed = Some(earlier.start.min(indices.start)..earlier.end.max(indices.end));
    }

    /// Clears voices, tracks, pedals, tails, the clock and randomness. Programs, bend ranges and MPE zones stay.
    pub fn reset(&mut self) {
        self.quanta.reset();
        self.schedule.clear();
        self.hush_frame = None;
        self.mixer.reset();
        self.take_up_changes();
        self.mixer.restart_layers();
    }

    /// Renders the next block into left and right channels of equal length, which may be zero.
    /// `events` come in order, each with its frame's offset in the block.
    pub fn process(
        &mut self,
        mut out: [&mut [f32]; 2],
        events: impl IntoIterator<Item = (usize, Message)>,
    ) {
        self.process_with(None, &mut out, events);
    }

    /// As [`process`](Self::process), into as many of its [`channels`](Self::channels) as are given, and with a
    /// left and a right input for the instruments that listen. That is as long as the block, and lags as
    /// the events do.
    pub fn process_with(
        &mut self,
        input: Option<[&[f32]; 2]>,
        out: &mut [&mut [f32]],
        events: impl IntoIterator<Item = (usize, Message)>,
    ) {
        let frames = out.first().map_or(0, |channel| channel.len());
        self.run(frames, input, events, |done, channels, piece| {
            for (out, channel) in out.iter_mut().zip(channels) {
                out[done..][..piece.len()].copy_from_slice(&channel[piece.clone()]);
            }
        });
    }

    /// Renders the next block as a device takes it, with all its [`channels`](Self::channels) interleaved.
    ///
    /// # Panics
    /// If `out` doesn't hold whole frames.
    pub fn render(&mut self, out: &mut [f32]) {
        let width = self.channels();
        assert!(out.len().is_multiple_of(width), "the block must hold whole frames");
        self.run(out.len() / width, None, [], |done, channels, piece| {
            for (pair, [left, right]) in channels.as_chunks().0.iter().enumerate() {
                let places =
                    out[done * width..].as_chunks_mut().0.iter_mut().skip(pair).step_by(width / 2);
                for (place, (&left, &right)) in
                    places.zip(left[piece.clone()].iter().zip(&right[piece.clone()]))
                {
                    *place = [left, right];
                }
            }
        });
    }

    /// `put` is given each piece of the block: how many frames precede it, and where in a quantum it lies.
    #[inline(always)]
    fn run(
        &mut self,
        frames: usize,
        input: Option<[&[f32]; 2]>,
        events: impl IntoIterator<Item = (usize, Message)>,
        mut put: impl FnMut(usize, &[Quantum], Range<usize>),
    ) {
        let first_frame = self.frame();
        let stamp = |(offset, message): (usize, Message)| Event {
            frame: first_frame + offset.min(frames.saturating_sub(1)) as u64,
            message,
        };
        let mut events = events.into_iter().map(stamp).peekable();
        if self.watch.as_mut().is_some_and(|watch| watch.begin_block(&mut self.mixer)) {
            self.hush();
        } else if self.hush_frame.take_if(|frame| *frame <= first_frame).is_some() {
            self.complete_hush(first_frame);
        }
        if self.mixer.begin_block(first_frame, frames) {
            self.tail = None;
        }
        self.schedule.collect(first_frame);

        let mut done = 0;
        loop {
            if self.quanta.handed_out() == 0 {
                self.take_up_changes();
            }
            let piece = self.quanta.hand_out(frames - done);
            put(done, self.quanta.channels(), piece.clone());
            if let Some(input) = input {
                self.mixer
                    .intake
                    .gather(input.map(|side| &side[done..][..piece.len()]), piece.start);
            }
            done += piece.len();

            // The host's events and those of other threads merge by frame.
            let end = first_frame + done.max(1) as u64;
            while let Some(event) = {
                let scheduled = self.schedule.next_frame().filter(|&frame| frame < end);
                let before = scheduled.map_or(end, |frame| frame + 1);
                events
                    .next_if(|event| event.frame < before)
                    .or_else(|| scheduled.and_then(|_| self.schedule.pop()))
            } {
                if !self.follow_controller(event.message) {
                    self.mixer.send(event);
                }
            }
            self.quanta.refill(|mix, start_frame| {
                let pairs = mix.as_chunks_mut().0;
                if self.mixer.render(pairs, start_frame)
                    && let Some(watch) = &mut self.watch
                {
                    watch.show(&pairs[0]);
                }
            });
            if done == frames {
                break;
            }
        }

        self.mixer.deck.iter_mut().for_each(|deck| deck.end_block(first_frame + frames as u64));
        if let Some(watch) = &mut self.watch {
            watch.end_block(&mut self.mixer, first_frame, frames);
        }
    }

    /// Returns whether the message is from a controller that is learned, or being learned.
    fn follow_controller(&mut self, message: Message) -> bool {
        let Message::Control { channel, number, value } = message else { return false };
        // On an MPE note's own channel, a controller is that note's.
        if !Controllers::can_learn(number)
            || self.mixer.situation.channels.master_of(channel).is_some()
        {
            return false;
        } else if self.watch.as_mut().is_some_and(|watch| watch.learns(number)) {
            return true;
        }
        let Some(index) = self.controllers.target(number) else { return false };
        let value = self.catalog.params()[index].value_at(f32::from(value) / 127.0);
        self.change(index, value);
        self.moves.note(number, index, value);
        self.watch.iter_mut().for_each(Watch::note_change);
        true
    }

    fn receive_patch(&mut self) {
        if let Some(delivery) = self.loaded.as_mut().and_then(Reader::changed) {
            self.settings.clone_from(&delivery.settings);
            self.controllers = delivery.controllers;
            self.changed = Some(0..self.settings.values.len());
        }
    }

    fn take_up_changes(&mut self) {
        self.receive_patch();
        if let Some(changed) = self
            .changed
            .take_if(|_| self.mixer.is_ready_for(self.settings.generation + self.hushes))
        {
            self.mixer.configure(&self.settings, changed);
            self.tail = None;
        }
    }
}
