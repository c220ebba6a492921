//! A pool of tracks on which a game plays its clips.
//!
//! [`Rack::tracks`](crate::Rack::tracks) gives the game's thread a [`Tracks`], and the rack mixes what that
//! is told to play. Nothing here waits for the audio thread, or makes it wait.
//!
//! ```
//! use consort_rack::core::{Inline, Pace};
//! use consort_rack::space::Source;
//! use consort_rack::tracks::{Clip, Play, Refusal, Tracks};
//! use consort_rack::{Catalog, Options, Patch, Presets, Rack, one_note};
//!
//! let saw = Presets::factory(Catalog::built_in()).load("Init Saw")?.patch;
//! let clip = Clip::bake(&saw, &one_note(60, 100, 0.25), 48_000)?;
//!
//! let options = Options::new(48_000.0, Pace::Offline);
//! let mut rack = Rack::new(&Patch::new(Catalog::built_in()), options, Inline::default());
//! let mut tracks = rack.tracks(2, Inline::default());
//! let engine = tracks.play(&clip, Play::default().endless().from(Source::at([-3.0, 0.0, -1.0])))?;
//! tracks.play(&clip, Play::default().speed(2.0))?;
//! assert_eq!(tracks.play(&clip, Play::default()), Err(Refusal::Full));
//! tracks.stop(engine, 0.5)?;
//!
//! let mut second = vec![0.0; 2 * 48_000];
//! rack.render(&mut second);
//! assert_eq!(tracks.active(), 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod clip;
mod deck;
mod line;
mod orders;
mod play;
mod voice;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use consort_core::{Background, Patience, Ring, Sender, Snapshot, Writer};
use consort_effects::space::{Listener, OutOfRange, Source, Stage};
use consort_instruments::recording::Tape;

pub use self::clip::{Clip, ClipError};
pub(crate) use self::deck::Deck;
pub use self::orders::TrackState;
use self::orders::{Command, Cue, Gauge, Order, Shared};
pub(crate) use self::play::check_volume;
pub use self::play::{Change, Play};
use self::play::{check_seconds, check_speed};
use crate::LAYERS;
use crate::rack::Scene;

/// Why something wasn't done. Whatever was playing goes on as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// All tracks are in use.
    #[error("all tracks are in use")]
    Full,
    /// The track has [`Tracks::MAX_WAITING`] changes that are stamped ahead, or that the rack has yet to see.
    #[error("{} changes are waiting on this track already", Tracks::MAX_WAITING)]
    Backlog,
    /// A value makes no sense.
    #[error(transparent)]
    OutOfRange(#[from] OutOfRange),
    /// The rack has been dropped, or has another pool.
    #[error("the rack of these tracks is gone")]
    Closed,
}

/// One playing of a clip. Once that is over, whatever is asked of it does nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Track {
    slot: usize,
    id: u64,
}

/// What the game's thread knows of one place in the pool.
struct Slot {
    id: u64,
    /// How many orders have been sent for it.
    sent: u32,
    clip_rate: u32,
    source: Writer<Option<Source>>,
}

/// Plays clips on a rack, from one other thread. What plays goes on if this is dropped.
pub struct Tracks {
    sample_rate: f64,
    slots: Box<[Slot]>,
    orders: Sender<Order>,
    scene: (Scene, Writer<Scene>),
    shared: Arc<Shared>,
}

impl Tracks {
    /// A pool that is enough for most games.
    pub const DEFAULT: usize = 32;
    /// The largest pool.
    pub const MAX: usize = 1024;
    /// The most changes that can wait on one track. A stop can always follow them.
    pub const MAX_WAITING: usize = 64;

    pub(crate) fn new(
        count: usize,
        (stage, frame): (Stage, u64),
        patience: Patience,
        background: impl Background,
    ) -> (Self, Deck) {
        let count = count.clamp(1, Self::MAX);
        let (places, sources): (Vec<_>, Vec<_>) = (0..count).map(|_| Snapshot::ends(None)).unzip();
        let (orders, ordered) = Ring::ends(count * (Self::MAX_WAITING + 1));
        let (scene, seen) = Snapshot::ends(Scene::default());
        let gauges = (0..count).map(|_| Gauge::default()).collect();
        let shared = Arc::new(Shared { frame: frame.into(), starved: 0.into(), gauges });
        let stream = consort_core::Stream::new(count, patience, background);
        let deck =
            Deck::new(stage, (ordered, seen, Arc::clone(&shared)), sources.into_iter(), stream);
        let slot = |source| Slot { id: 0, sent: 0, clip_rate: 1, source };
        let tracks = Self {
            sample_rate: stage.sample_rate.into(),
            slots: places.into_iter().map(slot).collect(),
            orders,
            scene: (Scene::default(), scene),
            shared,
        };
        (tracks, deck)
    }

    /// Plays a clip on a free track. If there is none, no other clip is cut for it.
    pub fn play(&mut self, clip: &Clip, play: Play) -> Result<Track, Refusal> {
        static IDS: AtomicU64 = AtomicU64::new(1);
        play.check()?;
        if Arc::strong_count(&self.shared) == 1 {
            return Err(Refusal::Closed);
        }
        let is_free = |&slot: &usize| {
            self.shared.gauges[slot].state() == TrackState::Over
                && self.waiting(slot) < Self::MAX_WAITING
        };
        let slot = (0..self.slots.len()).find(is_free).ok_or(Refusal::Full)?;
        let (track, tape) = (Track { slot, id: IDS.fetch_add(1, Relaxed) }, clip.tape(&play));
        self.shared.gauges[slot].show(TrackState::Waiting, tape.frame());
        (self.slots[slot].id, self.slots[slot].clip_rate) = (track.id, clip.sample_rate());
        self.slots[slot].source.publish(&play.source);
        let begin = Command::Begin { volumes: play.volumes, speed: play.speed };
        self.send(slot, begin, Some(tape), Change { seconds: play.fade_in_s, frame: play.frame });
        Ok(track)
    }

    /// Ramps both sides of a track to a gain, from 0 to 16.
    pub fn set_volume(
        &mut self,
        track: Track,
        volume: f32,
        change: impl Into<Change>,
    ) -> Result<(), Refusal> {
        self.ramp([true; 2], track, volume, change.into())
    }

    /// Ramps its left side, and leaves the right to its own ramp.
    pub fn set_left_volume(
        &mut self,
        track: Track,
        volume: f32,
        change: impl Into<Change>,
    ) -> Result<(), Refusal> {
        self.ramp([true, false], track, volume, change.into())
    }

    /// Ramps its right side, and leaves the left to its own ramp.
    pub fn set_right_volume(
        &mut self,
        track: Track,
        volume: f32,
        change: impl Into<Change>,
    ) -> Result<(), Refusal> {
        self.ramp([false, true], track, volume, change.into())
    }

    fn ramp(
        &mut self,
        sides: [bool; 2],
        track: Track,
        volume: f32,
        change: Change,
    ) -> Result<(), Refusal> {
        check_volume(volume)?;
        self.order(track, Command::Volume { sides, volume }, change)
    }

    /// Ramps its speed, and so its pitch. 1 is as recorded.
    pub fn set_speed(
        &mut self,
        track: Track,
        speed: f32,
        change: impl Into<Change>,
    ) -> Result<(), Refusal> {
        check_speed(speed)?;
        self.order(track, Command::Speed(speed), change.into())
    }

    /// Fades it out, and holds it where the fade ends. It keeps its place in the pool.
    pub fn pause(&mut self, track: Track, fade: impl Into<Change>) -> Result<(), Refusal> {
        self.order(track, Command::Pause, fade.into())
    }

    /// Fades it in from where it was paused.
    pub fn resume(&mut self, track: Track, fade: impl Into<Change>) -> Result<(), Refusal> {
        self.order(track, Command::Resume, fade.into())
    }

    /// Goes to a time in its clip, fading out for the first half of the change and in for the second. A
    /// time after its loop ends the looping, and one after the clip ends the track.
    pub fn seek(
        &mut self,
        track: Track,
        seconds: f64,
        fade: impl Into<Change>,
    ) -> Result<(), Refusal> {
        check_seconds(seconds)?;
        let rate = self.slots.get(track.slot).map_or(0, |slot| slot.clip_rate);
        self.order(track, Command::Seek(frames(seconds, rate.into())), fade.into())
    }

    /// Lets it play on past the end of its loop, when it next comes there.
    pub fn leave_loop(&mut self, track: Track) -> Result<(), Refusal> {
        self.order(track, Command::LeaveLoop, Change::default())
    }

    /// Fades it out, and frees its place.
    pub fn stop(&mut self, track: Track, fade: impl Into<Change>) -> Result<(), Refusal> {
        self.order(track, Command::Stop, fade.into())
    }

    /// Stops all that play or wait to.
    pub fn stop_all(&mut self, fade: impl Into<Change>) -> Result<(), Refusal> {
        let fade = fade.into();
        let outcomes = (0..self.slots.len())
            .map(|slot| self.stop(Track { slot, id: self.slots[slot].id }, fade));
        outcomes.fold(Ok(()), Result::and)
    }

    /// Moves a track, or with `None` has it heard as it is. It glides there, so once a picture is often
    /// enough.
    pub fn place(
        &mut self,
        track: Track,
        source: impl Into<Option<Source>>,
    ) -> Result<(), Refusal> {
        let source = source.into();
        source.iter().try_for_each(Source::check)?;
        if self.gauge(track).is_some() {
            self.slots[track.slot].source.publish(&source);
        }
        Ok(())
    }

    /// Moves one of the rack's layers, or with `None` leaves it to the patch. Layer A is 0. Its Doppler
    /// effect follows from how its distance changes, and not from any velocity.
    pub fn place_layer(
        &mut self,
        layer: usize,
        source: impl Into<Option<Source>>,
    ) -> Result<(), Refusal> {
        let source = source.into();
        source.iter().try_for_each(Source::check)?;
        OutOfRange::check([(layer < LAYERS, "the layers are 0 to 3")])?;
        self.change_scene(|scene| scene.layers[layer] = source);
        Ok(())
    }

    /// Moves the listener of tracks and layers alike, or with `None` leaves that to the patch.
    pub fn set_listener(&mut self, listener: impl Into<Option<Listener>>) -> Result<(), Refusal> {
        let listener = listener.into();
        listener.iter().try_for_each(Listener::check)?;
        self.change_scene(|scene| scene.listener = listener);
        Ok(())
    }

    /// Has all that is placed from here heard through the patch's HRTF, for headphones. At first, and
    /// with more than two speakers, it is panned.
    pub fn set_binaural(&mut self, is_binaural: bool) {
        self.change_scene(|scene| scene.is_binaural = is_binaural);
    }

    fn change_scene(&mut self, change: impl FnOnce(&mut Scene)) {
        let (scene, writer) = &mut self.scene;
        change(scene);
        writer.publish(scene);
    }

    /// What a track was doing at the end of the last block.
    pub fn state(&self, track: Track) -> TrackState {
        self.gauge(track).map_or(TrackState::Over, Gauge::state)
    }

    /// How many seconds into its clip it was then, unless it is over.
    pub fn position(&self, track: Track) -> Option<f64> {
        Some(
            self.gauge(track)?.frame.load(Relaxed) as f64
                / f64::from(self.slots[track.slot].clip_rate),
        )
    }

    /// How many tracks are in use: waiting, playing or paused.
    pub fn active(&self) -> usize {
        self.shared.gauges.iter().filter(|gauge| gauge.state() != TrackState::Over).count()
    }

    /// How many there are.
    pub fn capacity(&self) -> usize {
        self.slots.len()
    }

    /// The first frame of the rack's next block. What is stamped with it or later, and asked for before
    /// that block begins, lands exactly. Like a note, it is heard [`LATENCY`](crate::Rack::LATENCY) later.
    pub fn frame(&self) -> u64 {
        self.shared.frame.load(Relaxed)
    }

    /// How often a stream has run dry. Its track then fades, and goes on once the disk has caught up. It
    /// ends if that takes 10 s or, offline, if its file can't be read.
    pub fn starved(&self) -> u64 {
        self.shared.starved.load(Relaxed)
    }

    /// Unless it is over.
    fn gauge(&self, track: Track) -> Option<&Gauge> {
        let is_current = self.slots.get(track.slot)?.id == track.id;
        Some(&self.shared.gauges[track.slot])
            .filter(|gauge| is_current && gauge.state() != TrackState::Over)
    }

    fn waiting(&self, slot: usize) -> usize {
        self.slots[slot].sent.wrapping_sub(self.shared.gauges[slot].obeyed.load(Acquire)) as usize
    }

    fn order(&mut self, track: Track, command: Command, change: Change) -> Result<(), Refusal> {
        check_seconds(change.seconds)?;
        if self.gauge(track).is_none() {
            return Ok(());
        } else if self.waiting(track.slot)
            >= Self::MAX_WAITING + usize::from(matches!(command, Command::Stop))
        {
            return Err(Refusal::Backlog);
        }
        self.send(track.slot, command, None, change);
        Ok(())
    }

    fn send(&mut self, slot: usize, command: Command, tape: Option<Tape>, change: Change) {
        let (frame, frames) = (change.frame.unwrap_or(0), frames(change.seconds, self.sample_rate));
        self.slots[slot].sent = self.slots[slot].sent.wrapping_add(1);
        let is_sent =
            self.orders.send(Order { slot, tape, cue: Cue { frame, frames, command } }).is_ok();
        assert!(is_sent, "the ring has room for all that may wait");
    }
}

fn frames(seconds: f64, sample_rate: f64) -> u64 {
    libm::round(seconds * sample_rate) as u64
}
