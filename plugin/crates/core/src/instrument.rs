//! Processors that play notes in a layer of the rack.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use consort_dsp::Quantum;

use crate::notes::EventRing;
use crate::params::{Knobs, Param, Values};
use crate::{Attached, Attachment, Patience, Processor, Setup, Slot, Snapshot, lock};

/// How many macros the rack has.
pub const MACROS: usize = 8;
/// How many numbers an instrument can report to its panel.
pub const GAUGES: usize = 40;

/// A [`Processor`] that a layer can run. It renders left and right, and then its [`SENDS`](Self::SENDS).
pub trait Instrument: Processor<Arg = Ports> {
    /// Its name in a patch, as in `a.processor = "synth"` and `a.synth.cutoff`.
    const KEY: &'static str;
    /// Its name in a host.
    const NAME: &'static str;

    /// If it renders two more channels, for the rack's reverb and chorus: the keys of the knobs that
    /// turn those down.
    const SENDS: &'static [&'static str] = &[];

    /// Its keys whose values are names or files.
    const ATTACHMENTS: &'static [Attachment] = &[];

    /// Whether it crossfades to other attachments by itself, so that the rack needn't make a silence.
    const CROSSFADES: bool = false;

    /// Whether it reads [`Ports::input`].
    const LISTENS: bool = false;

    /// Whether that is what comes over the rack's [`Wire`](crate::Wire), in place of the rack's input. Its
    /// layer then goes round the effects, and is never sent back.
    const IS_GUEST: bool = false;

    /// The keys of the knobs that differ between variations of a sound, and how.
    const VARIATIONS: &'static [(&'static str, Variation)] = &[];

    /// Its controls, declared with [`knobs!`](crate::knobs).
    type Knobs: Knobs;

    /// The longest that it sounds after the last key and pedal come up. It is infinite for as long as
    /// the knobs have it sound with no note.
    fn tail_s(knobs: &Self::Knobs) -> f32;
}

/// How far the greatest mutation moves a knob, either way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variation {
    /// By this share of its travel, turning back at the ends.
    Travel(f32),
    /// By a factor of two to this power. A knob at zero or at either end stays, so that what is off
    /// or wide open remains so.
    Ratio(f32),
}

/// How the rack and an instrument reach each other.
#[derive(Clone)]
pub struct Ports {
    /// Notes and controllers. Only those of the next quantum are sent, so take them all.
    pub events: EventRing,
    /// The values of its controls.
    pub settings: Snapshot<Settings>,
    /// What it reports back. Publish zeros before going to sleep.
    pub meters: Snapshot<Meters>,
    /// While this is false nobody reads the meters, and they needn't be gathered.
    pub watched: Arc<AtomicBool>,
    /// Whether it may wait for data that is on its way.
    pub patience: Patience,
    /// The rack's input during the next quantum, if it [`LISTENS`](Instrument::LISTENS).
    pub input: Snapshot<[Quantum; 2]>,
    /// Tells of attachments before they come.
    pub herald: Herald,
}

impl Ports {
    /// Ports whose ends are all free.
    pub fn new(settings: Settings, watched: Arc<AtomicBool>, patience: Patience) -> Self {
        Self {
            events: EventRing::default(),
            settings: Snapshot::new(settings),
            meters: Snapshot::new(Meters::default()),
            watched,
            patience,
            input: Snapshot::new(Default::default()),
            herald: Herald::default(),
        }
    }
}

/// Lets an instrument build what its next attachments need on the thread that loads them, and so be
/// ready on the frame on which they come. Not for the audio thread.
#[derive(Clone, Default)]
pub struct Herald(Arc<Mutex<Option<Listener>>>);

type Listener = Arc<dyn Fn(&[Attached]) + Send + Sync>;

impl Herald {
    /// Has `listener` told from now on, in place of any earlier one.
    pub fn tell(&self, listener: impl Fn(&[Attached]) + Send + Sync + 'static) {
        *lock(&self.0) = Some(Arc::new(listener));
    }

    /// Says which attachments the next settings will have.
    pub fn announce(&self, attachments: &[Attached]) {
        let listener = lock(&self.0).clone();
        listener.inspect(|listener| listener(attachments));
    }
}

/// What a patch says about one instrument.
#[derive(Debug, Default, PartialEq)]
pub struct Settings {
    /// One for each parameter of its knobs, in real units.
    pub values: Vec<f32>,
    /// The source of all its randomness, to be taken up again at each reset.
    pub seed: u64,
    /// One for each of its attachments, prepared.
    pub attachments: Vec<Attached>,
    /// The rack's macros, from 0 to 1.
    pub macros: [f32; MACROS],
    /// Counts whole patches. The rack changes those in a moment of silence, so nothing need glide.
    pub generation: u64,
}

impl Clone for Settings {
    fn clone(&self) -> Self {
        Self { values: self.values.clone(), attachments: self.attachments.clone(), ..*self }
    }

    /// Unlike the derived one, this reuses the vectors, as the audio thread needs.
    fn clone_from(&mut self, source: &Self) {
        self.values.clone_from(&source.values);
        self.attachments.clone_from(&source.attachments);
        (self.seed, self.macros, self.generation) = (source.seed, source.macros, source.generation);
    }
}

/// What an instrument reports.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Meters {
    /// How many voices sound.
    pub voices: usize,
    /// A bit for each key whose note sounds.
    pub keys: u128,
    /// What its panel shows in motion. The instrument says what each means.
    pub gauges: [f32; GAUGES],
}

impl Default for Meters {
    fn default() -> Self {
        Self { voices: 0, keys: 0, gauges: [0.0; GAUGES] }
    }
}

/// An [`Instrument`] as an entry in the list that the rack is handed.
#[derive(Clone, Copy)]
pub struct Kind {
    /// See [`Instrument::KEY`].
    pub key: &'static str,
    /// See [`Instrument::NAME`].
    pub name: &'static str,
    /// See [`Instrument::SENDS`].
    pub sends: &'static [&'static str],
    /// See [`Instrument::ATTACHMENTS`].
    pub attachments: &'static [Attachment],
    /// See [`Instrument::CROSSFADES`].
    pub crossfades: bool,
    /// See [`Instrument::LISTENS`].
    pub listens: bool,
    /// See [`Instrument::IS_GUEST`].
    pub is_guest: bool,
    /// See [`Instrument::VARIATIONS`].
    pub variations: &'static [(&'static str, Variation)],
    /// Lists its parameters.
    pub params: fn() -> Vec<Param>,
    /// Gives its tail for the values of those parameters.
    pub tail_s: fn(&[f32]) -> f32,
    /// Makes a place for one, with a name for the log.
    pub slot: fn(String, Setup, Ports) -> Slot,
}

impl Kind {
    /// Whether it reads the rack's own input.
    pub fn hears_the_input(&self) -> bool {
        self.listens && !self.is_guest
    }

    /// The entry for `I`.
    pub const fn of<I: Instrument>() -> Self {
        Self {
            key: I::KEY,
            name: I::NAME,
            sends: I::SENDS,
            attachments: I::ATTACHMENTS,
            crossfades: I::CROSSFADES,
            listens: I::LISTENS,
            is_guest: I::IS_GUEST,
            variations: I::VARIATIONS,
            params: I::Knobs::params,
            tail_s: |values| I::tail_s(&I::Knobs::read(&mut Values::new(values))),
            slot: Slot::new::<I>,
        }
    }
}
