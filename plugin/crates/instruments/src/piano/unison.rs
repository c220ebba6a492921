//! The one, two or three stiff strings of a key, and the modes that their bridge makes of them.
//!
//! Strings that move together drive the bridge and die quickly, and what is left when they have
//! drifted apart lingers (Weinreich, 1977). So each partial has a prompt mode, a slower one for each
//! further string, and low down one for the motion along the board.

use std::f32::consts::TAU;

use consort_dsp::lanes::{LANES, Lanes};
use consort_dsp::math::{self, log2};
use consort_dsp::modal::Mode;
use consort_dsp::simd::{Simd, f32x8};
use consort_dsp::{Random, Real};

use super::curves::Place;
use super::hammer::{Hammer, SOFTEST_SPEED};
use super::{GAIN_DB, Model, has_damper};
use crate::strings::formulas::{CENTS_A_NEPER, gains_at, lowpass, quirks_of, stiff_hz};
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

/// What partials are, however they are struck.
struct Partials<T> {
    own_loss: T,
    bridge_loss: T,
    damper: T,
    radiation_db: T,
}

/// The modes that a partial has besides its prompt one.
#[derive(Clone, Copy, Default)]
struct Makeup {
    has_phantom: bool,
    further_strings: usize,
    moves_along: bool,
}

/// What makes partials uneven, each from −1 to 1.
#[derive(Default)]
struct Quirks {
    phantom: [Lanes; 3],
    own: [Lanes; 4],
    beats: [Lanes; 2],
    further: [[Lanes; 2]; 2],
    along: [Lanes; 4],
}

impl Quirks {
    /// The fit and the piano's tests rest on the order of these draws.
    #[inline(always)]
    fn draw(&mut self, lane: usize, makeup: Makeup, random: &mut Random) {
        let mut fill = |quirks: &mut [Lanes]| {
            quirks.iter_mut().for_each(|quirk| quirk[lane] = random.bipolar());
        };
        if makeup.has_phantom {
            fill(&mut self.phantom);
        }
        fill(&mut self.own);
        fill(&mut self.beats);
        self.further.iter_mut().take(makeup.further_strings).for_each(|quirks| fill(quirks));
        if makeup.moves_along {
            fill(&mut self.along);
        }
    }
}

/// What one stroke gives all its partials.
struct Blow {
    hammer: Hammer,
    /// How far the further strings lie from the first, as shares of its frequency.
    offsets: [f32; 2],
    along: f32,
    phantom_db: f32,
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

    #[inline(always)]
    fn hz<T: Real>(&self, number: T) -> T {
        stiff_hz(self.first_hz, self.stiffness, number)
    }

    #[inline(always)]
    fn partials<T: Real>(&self, number: T, hz: T, speed: f32) -> Partials<T> {
        let (Model { curves, knobs }, octave) = (self.model, Place::of_octave(log2(hz)));
        let swung = curves.loss_speed.at(octave) * speed;
        let own_loss = math::exp2(curves.string_loss.at(octave) + self.losses[0] + swung);
        let least_loss = if has_damper(self.pitch) { 0.0 } else { LEAST_OPEN_LOSS };
        let swing = math::sin_turns(number * (0.5 * DAMPER_PLACE)).magnitude();
        // Below its first mode a board is too small to move the air. A larger one's lies lower.
        let below = (hz.filled(log2(BOARD_HZ) - 0.5 * knobs.size) - log2(hz)).within(0.0, 0.45);
        let bass_db = lowpass(hz, 160.0) * (5.0 * knobs.size) - below * 48.0;
        Partials {
            own_loss: own_loss.within(least_loss, f32::MAX),
            bridge_loss: math::exp2(curves.bridge_loss.at(octave) + self.losses[1] + swung),
            damper: (swing * 0.7 + LEAST_DAMPER_SHARE) * self.damper,
            radiation_db: curves.radiation.at(octave) + bass_db + GAIN_DB,
        }
    }

    /// Left and right gains for a mode that strays from its key's place by so much of the way to a side.
    #[inline(always)]
    fn gains<T: Real>(&self, stray: T) -> [T; 2] {
        gains_at((stray + (1.0 + 0.6 * (self.key.0 - 0.5))) * 0.125)
    }

    /// The first partials, as they ring in sympathy.
    #[inline(always)]
    pub fn open<S: Simd>(&self, simd: S, count: usize, mut push: impl FnMut(Mode)) {
        let seed = quirks_of(self.pitch).bits();
        for first in (1..=count).step_by(LANES) {
            let number = Lanes::counting(first).load(simd);
            let (hz, quirk) =
                (self.hz(number), |lane| Random::new(seed ^ (first + lane) as u64).bipolar());
            let partials = self.partials(number, hz, SOFTEST_SPEED);
            let modes = Mode {
                hz,
                loss: partials.own_loss + partials.bridge_loss * 0.3,
                damper: partials.damper,
                gains: self.gains(Lanes(std::array::from_fn(quirk)).load(simd) * 1.2),
                coupling: hz.filled(SYMPATHY_PER_S),
                // The short strings at the top lie nearest the action.
                amplitude: hz.filled(if has_damper(self.pitch) { 1.0 } else { 4.0 }),
                phase: hz.filled(-0.25),
            };
            (0..LANES.min(count + 1 - first)).for_each(|lane| push(modes.lane(lane)));
        }
    }

    /// Works out eight partials at a time, since a chord's all fall into one block.
    #[inline(always)]
    pub fn strike<S: Simd>(&self, simd: S, stroke: Stroke, mut push: impl FnMut(Mode)) -> Contact {
        let (Model { curves, knobs }, mut random) = (self.model, quirks_of(self.pitch));
        let hammer = Hammer::new(self.model, stroke, self.first_hz);
        let spread = knobs.unison_cents * (1.0 + 0.4 * random.bipolar()) / CENTS_A_NEPER;
        let blow = Blow {
            offsets: [1.0, -0.45 + 0.2 * random.bipolar()].map(|share| share * spread),
            // The string that the soft pedal spares rings on longest.
            along: math::db_to_gain(curves.aftersound.at(self.key) + 3.0 * stroke.soft),
            phantom_db: curves.phantoms.at(self.key) + 6.0 * hammer.speed,
            hammer,
        };
        let further = STRINGS_FROM.iter().filter(|from| self.pitch > **from).count();
        for first in (1..=MAX_PARTIALS).step_by(LANES) {
            let number = Lanes::counting(first).load(simd);
            let hz = Lanes::of(self.hz(number));
            let count =
                hz.0.iter().take(MAX_PARTIALS + 1 - first).filter(|hz| **hz < HIGHEST_HZ).count();
            let (mut makeups, mut quirks) = ([Makeup::default(); LANES], Quirks::default());
            let (makeups, mut strings) = (&mut makeups[..count], Lanes::splat(1.0));
            for (lane, makeup) in makeups.iter_mut().enumerate() {
                *makeup = Makeup {
                    has_phantom: PHANTOMS.contains(&(first + lane))
                        && self.pitch <= HIGHEST_PHANTOM_KEY,
                    further_strings: further.min(if hz[lane] < THIRD_STRING_HZ { 2 } else { 1 }),
                    moves_along: first + lane <= ALONG_PARTIALS,
                };
                strings[lane] += makeup.further_strings as f32;
                quirks.draw(lane, *makeup, &mut random);
            }
            let [prompt, second, third, along] =
                self.modes(&blow, number, strings.load(simd), &quirks);
            let mut phantoms = None;
            for (lane, makeup) in makeups.iter().enumerate() {
                if makeup.has_phantom && phantoms.is_none() {
                    phantoms = Some(self.phantoms(&blow, number, &quirks));
                }
                let modes = [
                    phantoms.as_ref().filter(|_| makeup.has_phantom),
                    Some(&prompt),
                    (makeup.further_strings > 0).then_some(&second),
                    (makeup.further_strings > 1).then_some(&third),
                    makeup.moves_along.then_some(&along),
                ];
                for modes in modes.into_iter().flatten() {
                    push(modes.lane(lane));
                }
            }
            if count < LANES {
                break;
            }
        }
        blow.hammer.contact
    }

    /// The prompt modes, those of the second and the third string, and the motion along the board.
    #[inline(always)]
    fn modes<S: Simd>(
        &self,
        Blow { hammer, offsets, along, .. }: &Blow,
        number: f32x8<S>,
        strings: f32x8<S>,
        quirks: &Quirks,
    ) -> [Mode<f32x8<S>>; 4] {
        let (simd, hz, [zero, one]) =
            (number.simd, self.hz(number), [number.filled(0.0), number.filled(1.0)]);
        let [level, bridge, phase, stray] = &quirks.own;
        // The board is rougher for higher partials. The first ones keep the keyboard even.
        let rough = one - one / (number * number * (1.0 / 90.0) + 1.0);
        let partials = self.partials(number, hz, hammer.speed);
        let level_db = hammer.level_db(number, hz) + partials.radiation_db;
        let amplitude =
            math::db_to_gain(level_db + rough * level.load(simd) * 4.0) * hammer.share(number);
        let bridge_loss =
            partials.bridge_loss * math::exp2((rough * 0.7 + 0.1) * bridge.load(simd));
        let stray = (one / number * -0.8 + 0.9) * stray.load(simd);

        // Each mode's offset in pitch, its shares of the bridge's loss and of the amplitude, and its stray.
        let mut parts = [[zero, one, one, stray]; 4];
        for string in 0..2 {
            // No bridge is even, so each partial beats at its own rate. In step, they would flange.
            let offset = math::exp2((one - one / number) * quirks.beats[string].load(simd))
                * offsets[string];
            let offset = one.filled(1.5 + string as f32).if_below(strings, offset, zero);
            // Strings that drift apart faster than the bridge damps them are as good as separate.
            let drift = hz * offset * TAU / bridge_loss;
            let share = drift * drift / ((drift * drift + 1.0) * strings);
            let [loss, own_stray] = &quirks.further[string];
            parts[string + 1] = [
                offset,
                share * (loss.load(simd) * 0.3 + 1.0),
                share,
                stray + own_stray.load(simd) * 0.5,
            ];
            parts[0] = [zero, parts[0][1] - share, parts[0][2] - share, stray];
        }
        let centre = parts[1][0] * parts[1][2] + parts[2][0] * parts[2][2];
        for [offset, ..] in &mut parts[..3] {
            *offset -= centre;
        }
        let [offset, share, own_stray, along_phase] = &quirks.along;
        parts[3] = [
            (one / hz * 0.04 + 0.25 / CENTS_A_NEPER) * offset.load(simd),
            zero,
            math::exp2(rough * share.load(simd) * 0.6) * *along,
            stray + own_stray.load(simd),
        ];

        let (Partials { own_loss: loss, damper, .. }, phase) =
            (partials, phase.load(simd) * 0.5 + 0.5);
        let mut modes =
            [Mode { hz, loss, damper, gains: [zero; 2], coupling: zero, amplitude, phase }; 4];
        for (mode, [offset, loss_share, share, stray]) in modes.iter_mut().zip(parts) {
            mode.hz += hz * offset;
            mode.loss += bridge_loss * loss_share;
            mode.amplitude *= share;
            mode.gains = self.gains(stray);
        }
        modes[3].phase += along_phase.load(simd) * 0.3;
        modes
    }

    /// A string that swings wide is stretched twice a cycle, and so sounds the sums of its partials
    /// (Conklin, 1999). They grow as the square of the blow, and lose what both their parents do.
    #[inline(always)]
    fn phantoms<S: Simd>(&self, blow: &Blow, number: f32x8<S>, quirks: &Quirks) -> Mode<f32x8<S>> {
        let (simd, hammer, lower) = (number.simd, &blow.hammer, math::floor(number * 0.5));
        let (hz, [stray, level, phase]) =
            (self.hz(lower) + self.hz(number - lower), &quirks.phantom);
        let parent = self.partials(lower, hz * 0.5, hammer.speed);
        let radiation_db = self.partials(number, hz, hammer.speed).radiation_db;
        let level_db = hammer.level_db(number, hz) + radiation_db + blow.phantom_db;
        Mode {
            hz,
            loss: parent.own_loss * 2.0 + parent.bridge_loss,
            damper: parent.damper * 2.0,
            gains: self.gains(stray.load(simd)),
            coupling: hz.filled(0.0),
            amplitude: math::db_to_gain(level_db + level.load(simd) * 6.0),
            phase: phase.load(simd) * 0.5 + 0.5,
        }
    }
}
