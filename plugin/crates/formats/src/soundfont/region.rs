//! From generators to a region's registers.

use std::sync::Arc;

use super::samples::Sample;
use super::zones::{GENERATORS, Zone};
use crate::audio::LoopKind;
use crate::bank::{
    Ending, Envelope, Filter, FilterKind, Lfo, LfoWave, Looping, Mover, Place, Playback, Problems,
    Quantity, Region, Register, Scale, Shape, Trigger, Voicing, Wire, Wiring, register,
};

/// The generators' numbers, from section 8.1.2 of the specification.
pub mod generator {
    pub const OFFSET: usize = 0;
    pub const END: usize = 1;
    pub const LOOP_START: usize = 2;
    pub const LOOP_END: usize = 3;
    pub const COARSE_OFFSET: usize = 4;
    pub const MOD_LFO_TO_PITCH: usize = 5;
    pub const VIBRATO_TO_PITCH: usize = 6;
    pub const MOD_ENVELOPE_TO_PITCH: usize = 7;
    pub const CUTOFF: usize = 8;
    pub const RESONANCE: usize = 9;
    pub const MOD_LFO_TO_CUTOFF: usize = 10;
    pub const MOD_ENVELOPE_TO_CUTOFF: usize = 11;
    pub const COARSE_END: usize = 12;
    pub const MOD_LFO_TO_VOLUME: usize = 13;
    pub const CHORUS: usize = 15;
    pub const REVERB: usize = 16;
    pub const PAN: usize = 17;
    /// Each LFO has a delay, and then a rate.
    pub const MOD_LFO: usize = 21;
    pub const VIBRATO: usize = 23;
    /// Each envelope has a delay, attack, hold, decay, sustain and release, and then how far the key
    /// shortens its hold and its decay.
    pub const MOD_ENVELOPE: usize = 25;
    pub const VOLUME_ENVELOPE: usize = 33;
    pub const COARSE_LOOP_START: usize = 45;
    pub const KEY: usize = 46;
    pub const VELOCITY: usize = 47;
    pub const ATTENUATION: usize = 48;
    pub const COARSE_LOOP_END: usize = 50;
    pub const COARSE_TUNE: usize = 51;
    pub const FINE_TUNE: usize = 52;
    pub const LOOP_MODE: usize = 54;
    pub const KEY_TRACK: usize = 56;
    pub const EXCLUSIVE_CLASS: usize = 57;
    pub const ROOT_KEY: usize = 58;
}

use self::generator::*;

/// The volume envelope's times are those of a fall through this many dB.
const RANGE_DB: f32 = 96.0;
/// E-mu's cards apply only this share of the attenuation that a zone asks for, and banks count on it.
const ATTENUATION_SHARE: f32 = 0.4;
/// About 16 ms. A shorter release clicks.
const SHORTEST_RELEASE: f32 = -7200.0;
const EXCLUSIVE_ENDING: Ending = Ending::Within(0.315, Shape::Fall(RANGE_DB));
/// Many songs give their drums no length.
const SHORTEST_NOTE_S: f32 = 0.01;
const KEY_0_HZ: f32 = 8.175_799;

/// After the common registers come one for the cutoff's base, and one for each generator from 5 to 40.
const CUTOFF_HZ: Register = register::DEFAULTS.len() as Register;

pub const fn own(generator: usize) -> Register {
    CUTOFF_HZ + 1 + (generator - MOD_LFO_TO_PITCH) as Register
}

/// The register that a generator or a modulator adds to, and the size of one of its steps there.
pub fn target(generator: usize) -> Option<(Register, f32)> {
    const COARSE: f32 = 32_768.0;
    Some(match generator {
        OFFSET => (register::OFFSET, 1.0),
        END => (register::END, 1.0),
        LOOP_START => (register::LOOP_START, 1.0),
        LOOP_END => (register::LOOP_END, 1.0),
        COARSE_OFFSET => (register::OFFSET, COARSE),
        COARSE_END => (register::END, COARSE),
        COARSE_LOOP_START => (register::LOOP_START, COARSE),
        COARSE_LOOP_END => (register::LOOP_END, COARSE),
        CHORUS => (register::CHORUS, 0.1),
        REVERB => (register::REVERB, 0.1),
        PAN => (register::PAN, 0.2),
        ATTENUATION => (register::ATTENUATION, 0.1),
        COARSE_TUNE => (register::PITCH, 100.0),
        FINE_TUNE => (register::PITCH, 1.0),
        KEY_TRACK => (register::KEY_TRACK, 1.0),
        RESONANCE | MOD_LFO_TO_VOLUME => (own(generator), 0.1),
        5..=11 | MOD_LFO..=40 => (own(generator), 1.0),
        _ => return None,
    })
}

fn default(generator: usize) -> i16 {
    match generator {
        CUTOFF => 13_500,
        MOD_LFO | VIBRATO | 25..=28 | 30 | 33..=36 | 38 => -12_000,
        KEY_TRACK => 100,
        _ => 0,
    }
}

/// A preset adds to its instrument, but has no say in the sample's addresses.
pub fn value([outer, inner]: [&Zone; 2], generator: usize) -> f32 {
    let is_address = matches!(
        generator,
        OFFSET..=COARSE_OFFSET | COARSE_END | COARSE_LOOP_START | COARSE_LOOP_END
    );
    let added = outer.generators[generator].filter(|_| !is_address).unwrap_or(0);
    f32::from(inner.generators[generator].unwrap_or(default(generator))) + f32::from(added)
}

/// The envelopes, LFOs and filter that every zone has.
pub fn common_wiring() -> Wiring {
    let envelope = |first: usize, sustain, shapes| {
        let (pause, time) = (
            |at| Quantity(own(first + at), Scale::Pause),
            |at| Quantity(own(first + at), Scale::Timecents),
        );
        let levels = [Quantity::ZERO, Quantity(own(first + 4), sustain)];
        Envelope::standard([pause(0), time(1), pause(2), time(3), time(5)], levels, shapes)
    };
    let lfo = |first: usize| Lfo {
        wave: LfoWave::Triangle,
        delay: Quantity(own(first), Scale::Pause),
        rate: Quantity(own(first + 1), Scale::Cents),
        fade: register::ZERO,
        phase: register::ZERO,
        cycles: 0.0,
    };
    let (wire, fall) =
        (|from, depth, target| Wire { from, depth: own(depth), target }, Shape::Fall(RANGE_DB));
    let (cents, resonance) = (own(CUTOFF), own(RESONANCE));
    Wiring {
        level: envelope(VOLUME_ENVELOPE, Scale::CentibelsDown, [Shape::Curved(0.0), fall, fall]),
        envelopes: vec![envelope(
            MOD_ENVELOPE,
            Scale::PermilleDown,
            [Shape::Convex, Shape::Slope, Shape::Slope],
        )],
        lfos: vec![lfo(MOD_LFO), lfo(VIBRATO)],
        wires: vec![
            wire(Mover::Lfo(0), MOD_LFO_TO_PITCH, register::PITCH),
            wire(Mover::Lfo(0), MOD_LFO_TO_CUTOFF, cents),
            wire(Mover::Lfo(0), MOD_LFO_TO_VOLUME, register::VOLUME),
            wire(Mover::Lfo(1), VIBRATO_TO_PITCH, register::PITCH),
            wire(Mover::Envelope(0), MOD_ENVELOPE_TO_PITCH, register::PITCH),
            wire(Mover::Envelope(0), MOD_ENVELOPE_TO_CUTOFF, cents),
        ],
        filters: vec![Filter {
            kind: FilterKind::SoundFont,
            hz: CUTOFF_HZ,
            cents,
            resonance,
            gain: register::ZERO,
        }],
        ..Wiring::default()
    }
}

pub fn new(
    zones: [&Zone; 2],
    sample: &Sample,
    wiring: Arc<Wiring>,
    problems: &mut Problems,
    place: &Place,
) -> Region {
    let mut registers = register::DEFAULTS.to_vec();
    registers.resize(usize::from(own(40)) + 1, 0.0);
    (registers[usize::from(CUTOFF_HZ)], registers[usize::from(register::KEY_TRACK)]) =
        (KEY_0_HZ, 0.0);
    for (generator, (register, step)) in
        (0..GENERATORS).filter_map(|number| Some((number, target(number)?)))
    {
        let share = if generator == ATTENUATION { ATTENUATION_SHARE } else { 1.0 };
        registers[usize::from(register)] += value(zones, generator) * step * share;
    }
    registers[usize::from(register::PITCH)] += f32::from(sample.correction_cents);
    let release = &mut registers[usize::from(own(VOLUME_ENVELOPE + 5))];
    *release = release.max(SHORTEST_RELEASE);

    let of_instrument = |generator: usize| zones[1].generators[generator];
    let key = |generator| u8::try_from(of_instrument(generator)?).ok().filter(|key| *key < 128);
    let mut looping = match of_instrument(LOOP_MODE).unwrap_or(0) & 3 {
        1 => Looping::On,
        3 => Looping::Held,
        _ => Looping::Off,
    };
    let [start, end] = [(0, register::LOOP_START), (1, register::LOOP_END)].map(|(side, moved)| {
        sample.looped[side] + std::mem::take(&mut registers[usize::from(moved)]) as i64
    });
    let within = |frame: i64| frame.clamp(0, sample.frames.unwrap_or(u32::MAX.into())) as u32;
    let (loop_start, loop_end) = (within(start.min(end)), within(start.max(end)));
    if looping != Looping::Off
        && (loop_start == loop_end || start != loop_start.into() || end != loop_end.into())
    {
        let outcome = if loop_start == loop_end { "plays without it" } else { "is repaired" };
        problems.remark(
            place,
            format!("sample `{}` has a loop that doesn't fit it, and {outcome}", sample.name),
        );
        looping = if loop_start == loop_end { Looping::Off } else { looping };
    }

    let [keys, velocities] =
        Zone::overlap(zones[0], zones[1]).expect("zones that miss each other are passed over");
    let class = of_instrument(EXCLUSIVE_CLASS).map_or(0, i64::from);
    Region {
        keys,
        velocities,
        trigger: Trigger::Attack,
        conditions: Box::default(),
        recording: sample.recording,
        playback: Playback {
            root_key: Some(key(ROOT_KEY).unwrap_or(sample.root_key).into()),
            rate: Some(sample.rate),
            looping,
            loop_start: Some(loop_start),
            loop_end: Some(loop_end),
            loop_kind: Some(LoopKind::Forward),
            fixed_key: key(KEY),
            fixed_velocity: key(VELOCITY).filter(|velocity| *velocity > 0),
            ..Playback::default()
        },
        voicing: Voicing {
            group: class,
            off_by: (class != 0).then_some(class),
            shortest_s: SHORTEST_NOTE_S,
            ..Voicing::new(EXCLUSIVE_ENDING)
        },
        registers: registers.into(),
        wiring,
    }
}
