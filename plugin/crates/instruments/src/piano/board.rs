//! The soundboard and the case: modes that the strings set ringing, and that the action knocks on.

use consort_dsp::math::{self, log2};
use consort_dsp::modal::Mode;
use consort_dsp::{Random, Real};

use super::curves::{Curves, Place};
use super::hammer::{Hammer, SOFTEST_SPEED};
use super::{GAIN_DB, Model};
use crate::strings::formulas::gains_at;
use crate::strings::{Knock, Noise, Stroke};

pub const MODES: usize = 448;
/// So many of them are the key bed's.
const THUMPS: usize = Knock::<()>::FIRST_MODES;
const LOWEST_HZ: f32 = 38.0;
/// Modes lie apart by this share of their frequency plus the knee, which reaches 10 kHz.
const SPACING: f32 = 0.0063;
const KNEE_HZ: f32 = 600.0;
/// How much of the strings' sound the board gives back as reverberation, in amplitude.
const RING: f32 = 0.13;

/// In nepers a second. What rings longer in a recording is its room.
pub const LEAST_LOSS: f32 = 1.2;

/// Modes that lose less than this are the frame's, which the strings hardly move.
const BOARD_LOSS: f32 = 16.0;

#[inline(always)]
fn spacing_hz<T: Real>(hz: T) -> T {
    (hz + KNEE_HZ) * SPACING
}

pub fn modes(Model { curves, knobs }: Model<'_>, mut push: impl FnMut(Mode)) {
    let (mut quirks, mut centre_hz) = (Random::new(0), LOWEST_HZ);
    let scale = math::exp2(-0.25 * knobs.size);
    (0..THUMPS).for_each(|index| push(thump(curves, index)));
    for index in 0..MODES - THUMPS {
        let spacing = spacing_hz(centre_hz);
        let hz = scale * (centre_hz + 0.45 * spacing * quirks.bipolar());
        // Steps of the golden ratio leave each band its share of the slow modes and the quick.
        let (place, spread) =
            (Place::of_octave(log2(hz)), 2.0 * math::wrap(0.618_034 * index as f32) - 1.0);
        let spread = spread * curves.board_spread.at(place);
        let loss = math::exp2(curves.board_loss.at(place) + spread).max(LEAST_LOSS);
        // Neighbours lean to opposite sides, so that they don't cancel. Short waves reach the far
        // side in any phase.
        let turns = 0.25 * (index % 2) as f32 + 0.1 * quirks.bipolar() * hz / (hz + 1000.0);
        let overlap = (0.5 * loss / spacing).max(1.0);
        push(Mode {
            hz,
            loss,
            gains: gains_at(turns),
            coupling: (RING * loss * (loss / BOARD_LOSS).min(1.0) / overlap.sqrt())
                .copysign(quirks.bipolar()),
            amplitude: math::db_to_gain(curves.board_weight.at(place) * spread)
                .copysign(quirks.bipolar()),
            phase: -0.25,
            ..Mode::default()
        });
        centre_hz += spacing;
    }
}

/// The key lands on its bed, which gives a dull thud that is over at once.
fn thump(curves: &Curves, index: usize) -> Mode {
    let octaves = 0.5 * index as f32;
    let level_db = curves.thump.at(Place(index as f32 / (THUMPS - 1) as f32));
    Mode {
        hz: 59.0 * math::exp2(octaves),
        loss: 38.0 + 8.0 * octaves,
        gains: math::pan_gains([-0.8, 0.8][index % 2]),
        amplitude: math::db_to_gain(level_db),
        phase: -0.25,
        ..Mode::default()
    }
}

/// The noises of dampers and pedal are soft knocks with other tilts.
pub fn noise<T: Real>(model: Model<'_>, noise: Noise) -> Option<Knock<impl Fn(T) -> T>> {
    let Model { curves, knobs } = model;
    let soft = |pitch: f32| Stroke { pitch, velocity: 0.3, soft: 0.0 };
    let (stroke, gain, tilt_db) = match noise {
        Noise::Stroke(stroke) => (stroke, knobs.knock * knobs.knock, knobs.hardness),
        Noise::Release { stroke, is_damped } => {
            let gain = (0.08 + 0.2 * stroke.velocity) * if is_damped { 1.0 } else { 0.5 };
            (
                soft(stroke.pitch),
                gain * knobs.noises * knobs.noises,
                if is_damped { 0.5 } else { -1.5 },
            )
        }
        Noise::PedalDown => (soft(60.0), 0.12 * knobs.noises * knobs.noises, 2.0),
        Noise::PedalUp => (soft(60.0), 0.22 * knobs.noises * knobs.noises, -2.0),
    };
    let (key, hammer) = (Place::of_key(stroke.pitch), Hammer::new(model, stroke, 0.0));
    let by_key_db = curves.knock_by_key.at(key) + curves.knock_speed_by_key.at(key) * hammer.speed;
    let level_db = GAIN_DB + by_key_db + hammer.gain_db;
    let tilt_db = curves.knock_tilt.at(key) + tilt_db;
    // Past the softest recording, a parabola would rise again.
    let bend = hammer.speed.max(SOFTEST_SPEED);
    let thump_db = curves.thump_by_key.at(key) + curves.thump_speed.at(key) * hammer.speed;
    let first = gain * math::db_to_gain(GAIN_DB + hammer.gain_db + thump_db);
    (gain > 0.0).then_some(Knock::new(
        first,
        #[inline(always)]
        move |hz: T| {
            let (octaves, place) = (log2(hz) - log2(500.0), Place::of_octave(log2(hz)));
            let own_db = curves.knock.at(place)
                + (curves.knock_speed.at(place) + curves.knock_bend.at(place) * bend)
                    * hammer.speed;
            math::db_to_gain(own_db + octaves * tilt_db + level_db) * spacing_hz(hz).root() * gain
        },
    ))
}
