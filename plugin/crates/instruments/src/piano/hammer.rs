//! How hard a hammer strikes, and what that gives each partial.

use consort_dsp::Real;
use consort_dsp::math::{self, log2};

use super::Model;
use super::curves::Place;
use crate::strings::{Contact, Stroke};

/// The velocity that speeds are counted from, and how many steps of velocity double a speed.
const LOUD: [f32; 2] = [124.0, 40.0];
/// That of velocity 40, in octaves.
pub const SOFTEST_SPEED: f32 = (40.0 - LOUD[0]) / LOUD[1];
/// Below this velocity the hammer barely reaches the string, and at 1 it all but misses.
const FAINT: f32 = 32.0;
/// The speed in octaves whose level the dynamics knob leaves alone.
const PIVOT: f32 = -0.4;
/// The soft pedal brings softer felt under the strings, and misses one of them: octaves of
/// brightness, and dB.
const UNA_CORDA: [f32; 2] = [-0.45, -3.0];

/// How much longer than the hammer's contact the board takes to get going.
const BOARD_RISE_S: f32 = 0.005;
const BASS_NODE_DB: f32 = -18.0;

/// One blow.
pub struct Hammer {
    /// In octaves.
    pub speed: f32,
    /// What the knobs and the soft pedal add to the level of tone and knock alike.
    pub gain_db: f32,
    pub contact: Contact,
    first_db: f32,
    tilt_db: f32,
    corner_hz: f32,
    /// The fall in dB for each doubling of 1 + (f / corner)².
    steepness_db: f32,
    place: f32,
    /// The share of its power that a partial with a node under the hammer keeps.
    node: f32,
}

impl Hammer {
    pub fn new(Model { curves, knobs }: Model<'_>, stroke: Stroke, first_hz: f32) -> Self {
        let (key, velocity) = (Place::of_key(stroke.pitch), 127.0 * stroke.velocity);
        let reach = (velocity / FAINT).within(0.0, 1.0);
        let speed = (velocity - LOUD[0]) / LOUD[1];
        let faint_db = 8.0 * log2((reach * (2.0 - reach)).max(1e-6));
        let loudness = curves.loudness.at(key);
        let evened_db = (knobs.dynamics - 1.0) * (loudness + 1.5) * (speed - PIVOT);
        let firmness = knobs.hardness + UNA_CORDA[0] * stroke.soft;
        // The harder that felt is struck, the stiffer it is and the sooner it leaves the string.
        let hardening = (curves.felt.at(key) + curves.felt_bend.at(key) * speed) * speed + firmness;
        let gain_db = faint_db + evened_db + UNA_CORDA[1] * stroke.soft;
        // Bands are too wide to show the gaps in a bass note, which are deep.
        let node_db = curves.node.at(key).min(BASS_NODE_DB * (1.0 - 2.5 * key.0).max(0.0));
        let node_db = node_db + BASS_NODE_DB * knobs.strike.abs();
        let mut hammer = Self {
            speed,
            gain_db,
            // Contact lasts from 3.5 ms in the bass to 0.6 ms at the top.
            contact: Contact {
                seconds: BOARD_RISE_S + 0.0035 * math::exp2(-2.5 * key.0 - 0.7 * hardening),
                stops: 0.6 * reach,
            },
            first_db: curves.level.at(key) + loudness * speed + gain_db,
            tilt_db: curves.tilt.at(key) + curves.tilt_speed.at(key) * speed - 1.5 * knobs.strike
                + 2.2 * firmness,
            corner_hz: math::exp2(curves.corner.at(key) + hardening),
            steepness_db: 0.5
                * math::exp2(curves.steepness.at(key) + curves.steepness_speed.at(key) * speed),
            place: math::exp2(curves.strike.at(key) + 0.8 * knobs.strike),
            node: math::db_to_gain(2.0 * node_db),
        };
        hammer.first_db -= hammer.felt_db(first_hz);
        hammer
    }

    #[inline(always)]
    fn felt_db<T: Real>(&self, hz: T) -> T {
        let ratio = hz * (1.0 / self.corner_hz);
        log2(ratio * ratio + 1.0) * -self.steepness_db
    }

    /// The level of a partial, wherever the hammer strikes.
    #[inline(always)]
    pub fn level_db<T: Real>(&self, number: T, hz: T) -> T {
        log2(number) * self.tilt_db + self.first_db + self.felt_db(hz)
    }

    /// What the hammer's place leaves of a partial. The fitted tilt holds the rise up to the first
    /// peak, so this begins there.
    #[inline(always)]
    pub fn share<T: Real>(&self, number: T) -> T {
        let turns = number * (0.5 * self.place);
        let swing = turns.if_below(turns.filled(0.25), turns.filled(1.0), math::sin_turns(turns));
        (swing * swing * (1.0 - self.node) + self.node).root()
    }
}
