//! How a voice is controlled. Every number of a region lies in a register. Modulators add what the
//! player does to any register, and wires add envelopes and LFOs, so one mechanism serves every
//! target of every format.

/// The place of one of a voice's numbers.
pub type Register = u8;

/// The registers that every region has. Its own follow them.
pub mod register {
    use super::Register;

    /// Holds 0.
    pub const ZERO: Register = 0;
    /// Holds 1.
    pub const ONE: Register = 1;
    /// In cents.
    pub const PITCH: Register = 2;
    /// Cents a key.
    pub const KEY_TRACK: Register = 3;
    /// In dB.
    pub const VOLUME: Register = 4;
    /// In dB down, and never up.
    pub const ATTENUATION: Register = 5;
    /// A gain.
    pub const AMPLITUDE: Register = 6;
    /// How far, in percent, [`VELOCITY_GAIN`] applies.
    pub const VELOCITY_TRACK: Register = 7;
    /// The gain that the note's velocity stands for.
    pub const VELOCITY_GAIN: Register = 8;
    /// From −100 to 100.
    pub const PAN: Register = 9;
    /// Of a stereo recording, in percent.
    pub const WIDTH: Register = 10;
    /// Where a stereo recording lies once it has its width, from −100 to 100.
    pub const POSITION: Register = 11;
    /// The send, in percent.
    pub const REVERB: Register = 12;
    /// The send, in percent.
    pub const CHORUS: Register = 13;
    /// Seconds before the voice starts.
    pub const DELAY: Register = 14;
    /// Frames that are added to the playback's own.
    pub const OFFSET: Register = 15;
    /// The same for its end.
    pub const END: Register = 16;
    /// The same for its loop's start.
    pub const LOOP_START: Register = 17;
    /// The same for its loop's end.
    pub const LOOP_END: Register = 18;

    /// Where they stand unless a file says otherwise.
    pub const DEFAULTS: [f32; 19] = {
        let mut values = [0.0; 19];
        (values[ONE as usize], values[AMPLITUDE as usize], values[VELOCITY_GAIN as usize]) =
            (1.0, 1.0, 1.0);
        (values[KEY_TRACK as usize], values[WIDTH as usize]) = (100.0, 100.0);
        values
    };
}

/// The most LFOs of one region.
pub const MAX_LFOS: usize = 12;
/// The most envelopes of one region, besides that of its level.
pub const MAX_ENVELOPES: usize = 8;
/// The most smoothed modulators of one region.
pub const MAX_SMOOTHED: usize = 16;

/// A value for each of MIDI's steps.
pub type Curve = [f32; 128];

/// Something that the player does. Most lie between 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    /// A controller.
    Controller(u16),
    /// The note's velocity.
    Velocity,
    /// The note's key, over 127.
    Key,
    /// How many keys the note lies above this one.
    KeysFrom(u8),
    /// How many keys the note lies above the last.
    KeyStep,
    /// How many keys the note lies from the last.
    KeyDistance,
    /// Whether the note's key is down.
    Gate,
    /// The pressure on the note's own key.
    KeyPressure,
    /// The pressure on its channel.
    ChannelPressure,
    /// The pitch wheel, from −1 to 1.
    Bend,
    /// The wheel's way up.
    BendUp,
    /// The wheel's way down.
    BendDown,
    /// The wheel as if it were a controller.
    BendPosition,
    /// The wheel's range in semitones, over 127.
    BendRange,
    /// Drawn once for all regions of a note.
    Random,
    /// The same from −1 to 1.
    BipolarRandom,
    /// Drawn for each modulator of each voice.
    OwnRandom,
    /// 0 and 1 by turns.
    Alternate,
    /// For how many seconds the note had been held when the voice started.
    HeldSeconds,
    /// The MIDI channel, from 1.
    Channel,
    /// The channel's program, from 0.
    Program,
    /// Quarter notes a minute.
    Tempo,
    /// Another register, as earlier modulators have left it.
    Register(Register),
}

/// A source, seen through one of the bank's curves or as it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Input(pub Source, pub Option<u16>);

/// Adds the product of its inputs and its amount to a register.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Modulator {
    /// The first input.
    pub input: Input,
    /// The second input.
    pub via: Option<Input>,
    /// In the register's unit.
    pub amount: f32,
    /// The register.
    pub target: Register,
    /// Whether it multiplies the register instead.
    pub multiplies: bool,
    /// Whether the product's sign is dropped.
    pub is_absolute: bool,
    /// The product moves in steps of this size, unless it is zero.
    pub step: f32,
    /// The time constant with which the product follows its inputs.
    pub smoothing_s: f32,
}

impl Modulator {
    pub(crate) fn new(input: Input, amount: f32, target: Register) -> Self {
        Self {
            input,
            via: None,
            amount,
            target,
            multiplies: false,
            is_absolute: false,
            step: 0.0,
            smoothing_s: 0.0,
        }
    }

    /// Adds a source times what another register holds.
    pub(crate) fn scaled(source: Source, depth: Register, amount: f32, target: Register) -> Self {
        Self {
            via: Some(Input(Source::Register(depth), None)),
            ..Self::new(Input(source, None), amount, target)
        }
    }
}

/// How a register's number is to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// As it is.
    Plain,
    /// As hundredths.
    Percent,
    /// As 1,200 times the binary logarithm of seconds.
    Timecents,
    /// The same, but the least of them stands for no time at all.
    Pause,
    /// As cents above MIDI key 0, in Hz.
    Cents,
    /// As a level so many centibels under 1.
    CentibelsDown,
    /// As a level so many thousandths under 1.
    PermilleDown,
}

/// A register, and how to read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quantity(pub Register, pub Scale);

impl Quantity {
    pub(crate) const ZERO: Self = Self(register::ZERO, Scale::Plain);
    pub(crate) const ONE: Self = Self(register::ONE, Scale::Plain);
}

/// The way to an envelope's point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Straight at 0. Above that it sets off slowly, and below it quickly.
    Curved(f32),
    /// Straight, at the rate that would cover the way from 1 to 0 in the point's time.
    Slope,
    /// Down by so many dB in the point's time, which is also how far down it ends on its way to 0.
    Fall(f32),
    /// As a level that rises in a straight line looks in dB.
    Convex,
}

/// One corner of an envelope.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// Seconds from the last.
    pub time: Quantity,
    /// From −1 to 1.
    pub level: Quantity,
    /// The way there.
    pub shape: Shape,
}

/// A line from 0 through any number of points.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Envelope {
    /// In order.
    pub points: Vec<Point>,
    /// The point at which it waits for the release.
    pub sustain: usize,
    /// Whether its points are the usual ones, at the places that this type's constants name.
    pub is_standard: bool,
    /// Whether a stage that has begun follows the controllers.
    pub is_dynamic: bool,
}

impl Envelope {
    /// In a standard envelope, the point that the attack leads to.
    pub const ATTACK: usize = 2;
    /// The same for the decay.
    pub const DECAY: usize = 4;
    /// The same for the release.
    pub const RELEASE: usize = 5;

    pub(crate) fn standard(
        [delay, attack, hold, decay, release]: [Quantity; 5],
        [start, sustain]: [Quantity; 2],
        shapes: [Shape; 3],
    ) -> Self {
        let (point, straight) =
            (|time, level, shape| Point { time, level, shape }, Shape::Curved(0.0));
        let points = vec![
            point(delay, Quantity::ZERO, straight),
            point(Quantity::ZERO, start, straight),
            point(attack, Quantity::ONE, shapes[0]),
            point(hold, Quantity::ONE, straight),
            point(decay, sustain, shapes[1]),
            point(release, Quantity::ZERO, shapes[2]),
        ];
        Self { points, sustain: Self::DECAY, is_standard: true, is_dynamic: false }
    }
}

/// An LFO's cycle, from −1 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LfoWave {
    /// Up from 0 first.
    Triangle,
    /// Up from 0 first.
    Sine,
    /// High for this share of the cycle.
    Pulse(f32),
    /// Rising.
    Ramp,
    /// Falling.
    Saw,
    /// A new level for each half.
    Random,
}

/// A slow oscillator that starts with its voice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lfo {
    /// Its cycle.
    pub wave: LfoWave,
    /// In Hz.
    pub rate: Quantity,
    /// Seconds before it starts.
    pub delay: Quantity,
    /// Seconds that it then takes to come in.
    pub fade: Register,
    /// Where it starts, in turns.
    pub phase: Register,
    /// It stops after so many cycles, unless this is zero.
    pub cycles: f32,
}

/// One of a region's envelopes or LFOs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mover {
    /// Among its envelopes.
    Envelope(u8),
    /// Among its LFOs.
    Lfo(u8),
}

/// Adds an envelope or an LFO to a register.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wire {
    /// What moves.
    pub from: Mover,
    /// Holds how much is added at the top of its swing, in the target's unit. For
    /// [`AMPLITUDE`](register::AMPLITUDE) it is in percent, and multiplies.
    pub depth: Register,
    /// What is moved.
    pub target: Register,
}

/// What a filter lets through. Each has two poles unless its name says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "these are the filters' own names")]
pub enum FilterKind {
    Lowpass,
    Highpass,
    Bandpass,
    Notch,
    OnePoleLowpass,
    OnePoleHighpass,
    OnePoleBandpass,
    OnePoleNotch,
    OnePoleAllpass,
    LowShelf,
    HighShelf,
    /// A bell, whose width is its resonance.
    Peak,
    /// A bell, whose width is in octaves.
    Band,
    /// A lowpass that is flat with no resonance, gets quieter with more, and is out of the way at the
    /// top of its range.
    SoundFont,
}

/// One section of a region's filters and equaliser.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Filter {
    /// What it lets through.
    pub kind: FilterKind,
    /// Its frequency.
    pub hz: Register,
    /// What moves that.
    pub cents: Register,
    /// In dB, unless its kind says otherwise.
    pub resonance: Register,
    /// Of a bell or a shelf, in dB.
    pub gain: Register,
}

/// What modulates a region's registers, and what reads them. Many regions share one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wiring {
    /// In the order in which they act.
    pub modulators: Vec<Modulator>,
    /// The envelope of the level, which ends the voice.
    pub level: Envelope,
    /// At most [`MAX_ENVELOPES`].
    pub envelopes: Vec<Envelope>,
    /// At most [`MAX_LFOS`].
    pub lfos: Vec<Lfo>,
    /// At most 64.
    pub wires: Vec<Wire>,
    /// At most nine, in order.
    pub filters: Vec<Filter>,
    /// Whether its modulators take the place of the channel's usual pitch bend.
    pub bends_itself: bool,
}
