//! The one, two or three stiff strings of a key, and the modes that their bridge makes of them.
//!
//! Strings that move together drive the bridge and die quickly, and what is left when they have
//! drifted apart lingers (Weinreich, 1977). So each partial has a prompt mode, a slower one for each
//! further string, and low down one for the motion along the board.

use std::f32::consts::TAU;

use consort_dsp::modal::Mode;
use consort_dsp::{Random, Real, math};

use super::curves::Place;
use super::hammer::{Hammer, SOFTEST_SPEED};
use super::{GAIN_DB, Model, has_damper, log2};
use crate::strings::formulas::{CENTS_A_NEPER, gains_at, quirks_of, stiff_hz};
use crate::strings::{Contact, Stroke};

pub const MAX_MODES: usize = 352;
const MAX_PARTIALS: usize = 110;
const HIGHEST_HZ: f32 = 16_000.0;
/// The lowest keys with two strings, and with three.
const STRINGS_FROM: [f32; 2] = [28.5, 46.5];
/// Above this, two strings' beats pass for those of three.
const THIRD_STRING_HZ: f32 = 6000.0;
/// So many partials have the motion along the board.
const ALONG_PARTIALS: usize = 24;
/// The partials that have a phantom below them, and the highest key that has any.
const PHANTOMS: std::ops::Range<usize> = 10..80;
const HIGHEST_PHANTOM_KEY: f32 = 66.0;
/// The soundboard's first mode.
const BOARD_HZ: f32 = 70.0;
/// The least loss of a string that has no damper, in nepers a second.
pub const LEAST_OPEN_LOSS: f32 = 1.2;
/// The loss under a damper at the bottom of the keyboard, and the octaves that it gains to the top.
const DAMPER: [f32; 2] = [14.0, 1.9];
/// A damper's place, as a share of the string. It stops a partial with a node there less quickly.
const DAMPER_PLACE: f32 = 0.15;
const LEAST_DAMPER_SHARE: f32 = 0.6;
pub const LEAST_DAMPER_LOSS: f32 = DAMPER[0] * LEAST_DAMPER_SHARE;
/// What each second of a matching sound adds to a string that rings in sympathy.
const SYMPATHY_PER_S: f32 = 0.3;

pub struct Unison<'a> {
    model: Model<'a>,
    pitch: f32,
    key: Place,
    first_hz: f32,
    stiffness: f32,
    /// Binary logarithms of what the key multiplies the string's and the bridge's loss by.
    losses: [f32; 2],
    damper: f32,
}

/// What one partial is, however it is struck.
struct Partial {
    hz: f32,
    own_loss: f32,
    bridge_loss: f32,
    damper: f32,
    radiation_db: f32,
}

impl<'a> Unison<'a> {
    pub fn new(model: Model<'a>, pitch: f32) -> Self {
        let (Model { curves, knobs }, key) = (model, Place::of_key(pitch));
        let stretch = curves.stretch.at(key) - curves.stretch.at(Place::of_key(69.0));
        // Only the bass of a small piano has shorter strings.
        let shortness = -1.6 * knobs.size * (1.0 - 2.0 * key.0).max(0.0);
        Self {
            model,
            pitch,
            key,
            first_hz: math::key_to_hz(pitch + 0.01 * stretch * knobs.stretch),
            stiffness: math::exp2(curves.stiffness.at(key) + shortness),
            losses: [curves.string_loss_by_key.at(key), curves.bridge_loss_by_key.at(key)],
            damper: DAMPER[0] * math::exp2(DAMPER[1] * key.0),
        }
    }

    fn hz(&self, number: usize) -> f32 {
        stiff_hz(self.first_hz, self.stiffness, number as f32)
    }

    fn partial(&self, number: usize, hz: f32, speed: f32) -> Partial {
        let (Model { curves, knobs }, octave) = (self.model, Place::of_octave(log2(hz)));
        let swung = curves.loss_speed.at(octave) * speed;
        let own_loss = math::exp2(curves.string_loss.at(octave) + self.losses[0] + swung);
        let swing = math::sin_turns(0.5 * DAMPER_PLACE * number as f32).abs();
        // Below its first mode a board is too small to move the air. A larger one's lies lower.
        let below = (log2(BOARD_HZ / hz) - 0.5 * knobs.size).within(0.0, 0.45);
        let bass = 1.0 / (1.0 + hz * hz / (160.0 * 160.0));
        Partial {
            hz,
            own_loss: if has_damper(self.pitch) { own_loss } else { own_loss.max(LEAST_OPEN_LOSS) },
            bridge_loss: math::exp2(curves.bridge_loss.at(octave) + self.losses[1] + swung),
            damper: self.damper * (LEAST_DAMPER_SHARE + 0.7 * swing),
            radiation_db: GAIN_DB + curves.radiation.at(octave) + 5.0 * knobs.size * bass
                - 48.0 * below,
        }
    }

    /// Left and right gains for a mode that strays from its key's place by so much of the way to a side.
    fn gains(&self, stray: f32) -> [f32; 2] {
        gains_at(0.125 * (1.0 + 0.6 * (self.key.0 - 0.5) + stray))
    }

    /// A partial as it rings in sympathy.
    pub fn open(&self, number: usize) -> Mode {
        let partial = self.partial(number, self.hz(number), SOFTEST_SPEED);
        let mut quirks = Random::new(quirks_of(self.pitch).bits() ^ number as u64);
        Mode {
            hz: partial.hz,
            loss: partial.own_loss + 0.3 * partial.bridge_loss,
            damper: partial.damper,
            gains: self.gains(1.2 * quirks.bipolar()),
            coupling: SYMPATHY_PER_S,
            // The short strings at the top lie nearest the action.
            amplitude: if has_damper(self.pitch) { 1.0 } else { 4.0 },
            phase: -0.25,
        }
    }

    pub fn strike(&self, stroke: Stroke, mut push: impl FnMut(Mode)) -> Contact {
        let (Model { curves, knobs }, mut quirks) = (self.model, quirks_of(self.pitch));
        let hammer = Hammer::new(self.model, stroke, self.first_hz);
        let spread = knobs.unison_cents * (1.0 + 0.4 * quirks.bipolar()) / CENTS_A_NEPER;
        let offsets = [1.0, -0.45 + 0.2 * quirks.bipolar()].map(|share| share * spread);
        // The string that the soft pedal spares rings on longest.
        let along = math::db_to_gain(curves.aftersound.at(self.key) + 3.0 * stroke.soft);
        let phantom_db = curves.phantoms.at(self.key) + 6.0 * hammer.speed;
        let partials = (1..=MAX_PARTIALS).map(|number| (number, self.hz(number)));
        for (number, hz) in partials.take_while(|(_, hz)| *hz < HIGHEST_HZ) {
            if PHANTOMS.contains(&number) && self.pitch <= HIGHEST_PHANTOM_KEY {
                push(self.phantom(number, (&hammer, phantom_db), &mut quirks));
            }
            // The board is rougher for higher partials. The first ones keep the keyboard even.
            let rough = 1.0 - 1.0 / ((number * number) as f32 / 90.0 + 1.0);
            let partial = self.partial(number, hz, hammer.speed);
            let level_db = hammer.level_db(number as f32, hz) + partial.radiation_db;
            let amplitude = math::db_to_gain(level_db + 4.0 * rough * quirks.bipolar())
                * hammer.share(number as f32);
            let bridge_loss =
                partial.bridge_loss * math::exp2((0.1 + 0.7 * rough) * quirks.bipolar());
            let (phase, stray) = (quirks.unit(), (0.9 - 0.8 / number as f32) * quirks.bipolar());
            let mode = |offset: f32, loss_share: f32, share: f32, stray: f32| Mode {
                hz: hz + hz * offset,
                loss: partial.own_loss + bridge_loss * loss_share,
                damper: partial.damper,
                gains: self.gains(stray),
                coupling: 0.0,
                amplitude: amplitude * share,
                phase,
            };

            // Strings that drift apart faster than the bridge damps them are as good as separate.
            let strings = 1 + STRINGS_FROM.iter().filter(|from| self.pitch > **from).count();
            // No bridge is even, so each partial beats at its own rate. In step, they would flange.
            let offsets = offsets
                .map(|offset| offset * math::exp2((1.0 - 1.0 / number as f32) * quirks.bipolar()));
            let others = &offsets[..(strings - 1).min(if hz < THIRD_STRING_HZ { 2 } else { 1 })];
            let (mut prompt, mut centre) = (1.0, 0.0);
            let shares = [0, 1].map(|string| {
                let offset = others.get(string).map_or(0.0, |offset| *offset);
                let drift = TAU * hz * offset / bridge_loss;
                let share = drift * drift / (drift * drift + 1.0) / (others.len() + 1) as f32;
                (prompt, centre) = (prompt - share, centre + share * offset);
                share
            });
            push(mode(-centre, prompt, prompt, stray));
            for (offset, share) in others.iter().zip(shares) {
                let loss_share = share * (1.0 + 0.3 * quirks.bipolar());
                push(mode(offset - centre, loss_share, share, stray + 0.5 * quirks.bipolar()));
            }
            if number <= ALONG_PARTIALS {
                let offset = (0.04 / hz + 0.25 / CENTS_A_NEPER) * quirks.bipolar();
                let share = along * math::exp2(0.6 * rough * quirks.bipolar());
                let sideways = mode(offset, 0.0, share, stray + quirks.bipolar());
                push(Mode { phase: phase + 0.3 * quirks.bipolar(), ..sideways });
            }
        }
        hammer.contact
    }

    /// A string that swings wide is stretched twice a cycle, and so sounds the sums of its partials
    /// (Conklin, 1999). They grow as the square of the blow, and lose what both their parents do.
    fn phantom(&self, number: usize, (hammer, db): (&Hammer, f32), quirks: &mut Random) -> Mode {
        let hz = self.hz(number / 2) + self.hz(number.div_ceil(2));
        let (own, parent) = (
            self.partial(number, hz, hammer.speed),
            self.partial(number / 2, 0.5 * hz, hammer.speed),
        );
        let level_db = hammer.level_db(number as f32, hz) + own.radiation_db + db;
        Mode {
            hz,
            loss: 2.0 * (parent.own_loss + 0.5 * parent.bridge_loss),
            damper: 2.0 * parent.damper,
            gains: self.gains(quirks.bipolar()),
            coupling: 0.0,
            amplitude: math::db_to_gain(level_db + 6.0 * quirks.bipolar()),
            phase: quirks.unit(),
        }
    }
}
