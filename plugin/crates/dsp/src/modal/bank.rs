//! The modes of one vibrating thing, eight to a group.

use std::f32::consts::LOG2_E;

use fearless_simd::{f32x8, prelude::*};

use super::{BANDS, Bands, HIGHEST, HOP, Mode, droop};
use crate::lanes::{self, LANES, Lanes};
use crate::{QUANTUM, Real, math};

/// A mode passes from one band to the next over this share of a band, so that bends don't click.
const CROSSOVER: f32 = 0.1;
/// No mode keeps less than this of itself in a hop, by its own loss or by a damper's. So none gets
/// near the subnormal numbers between two calls of [`ModeBank::prune`].
const LEAST_KEPT: f32 = 0.6;
/// A blow takes at least this long, so that where it falls between two hops doesn't colour it.
const SHORTEST_BLOW: f32 = 1.5 * HOP as f32;

/// How a bank is set going.
#[derive(Clone, Copy)]
pub struct Blow {
    /// Its first frame, from the start of the next quantum that is rendered.
    pub offset: usize,
    /// How long it takes.
    pub seconds: f32,
    /// The share of the earlier motion that it stops.
    pub stops: f32,
}

type Complex<S> = [f32x8<S>; 2];

/// What is read in every quantum.
#[derive(Clone, Copy, Default)]
struct Motion {
    state: [Lanes; 2],
    turn: [Lanes; 2],
    damper: Lanes,
}

#[derive(Clone, Copy, Default)]
struct Design {
    /// These two count frames rather than seconds.
    pitch: Lanes,
    loss: Lanes,
    gains: [Lanes; 2],
    coupling: Lanes,
    amplitude: Lanes,
    force: Lanes,
    phase: Lanes,
    /// The motion that a blow is adding, which turns along with the state.
    coming: [Lanes; 2],
}

/// What the modes of a group add to one band, and take from it.
#[derive(Clone, Copy, Default)]
struct Tap {
    gains: [Lanes; 2],
    coupling: Lanes,
    group: usize,
}

/// Room for a bank's two steps in a quantum.
pub struct Scratch(Box<[[[Lanes; 2]; 2]]>);

impl Scratch {
    /// For banks of up to so many modes.
    pub fn new(modes: usize) -> Self {
        Self(vec![Default::default(); modes.div_ceil(LANES)].into())
    }
}

/// Modes that are struck, damped and bent together. They cost least in the order of their pitches.
pub struct ModeBank {
    motions: Box<[Motion]>,
    designs: Box<[Design]>,
    /// By band, and within each by group.
    taps: Box<[Tap]>,
    /// The first tap of each band, and the one after its last that sounds.
    spans: [[u16; 2]; BANDS],
    modes: usize,
    /// No group from here on moves.
    groups: usize,
    /// The frames since the blow began, its length, and the share of it that has been given.
    blow: Option<[f32; 3]>,
    frame_s: f32,
    is_driven: bool,
    /// What all pitches are multiplied by.
    bend: f32,
}

impl ModeBank {
    /// An empty bank, for up to so many modes. One that `is_driven` can't bend.
    pub fn new(modes: usize, sample_rate: f32, is_driven: bool) -> Self {
        let groups = modes.div_ceil(LANES);
        Self {
            motions: vec![Motion::default(); groups].into(),
            designs: vec![Design::default(); groups].into(),
            taps: vec![Tap::default(); 2 * (groups + BANDS)].into(),
            spans: Default::default(),
            modes: 0,
            groups: 0,
            blow: None,
            frame_s: 1.0 / sample_rate,
            is_driven,
            bend: 1.0,
        }
    }

    /// Whether nothing moves.
    #[inline]
    pub fn is_silent(&self) -> bool {
        self.groups == 0
    }

    /// Stops all motion at once.
    pub fn silence(&mut self) {
        self.motions[..self.groups].iter_mut().for_each(|motion| motion.state = Default::default());
        (self.groups, self.blow) = (0, None);
    }

    /// Begins a new list of modes. Each takes over the motion of the one that had its place.
    pub fn redesign(&mut self) {
        self.modes = 0;
    }

    /// Adds a mode to the list, if there is room. The list is heard once it has been tuned.
    #[inline(always)]
    pub fn push(&mut self, mode: Mode) {
        let Some(design) = self.designs.get_mut(self.modes / LANES) else { return };
        if self.modes.is_multiple_of(LANES) {
            *design =
                Design { coming: design.coming, force: Lanes::splat(1.0), ..Design::default() };
        }
        self.set(self.modes, mode);
        self.modes += 1;
    }

    /// Replaces the mode at a place in the list.
    #[inline(always)]
    pub fn set(&mut self, place: usize, mode: Mode) {
        let (design, lane) = (&mut self.designs[place / LANES], place % LANES);
        (design.pitch[lane], design.loss[lane]) =
            (mode.hz * self.frame_s, mode.loss * self.frame_s);
        [design.gains[0][lane], design.gains[1][lane]] = mode.gains;
        design.coupling[lane] = mode.coupling * self.frame_s;
        (design.amplitude[lane], design.phase[lane]) = (mode.amplitude, mode.phase);
        self.set_damper(place, mode.damper);
    }

    /// Changes a mode's [`damper`](Mode::damper).
    #[inline]
    pub fn set_damper(&mut self, place: usize, damper: f32) {
        self.motions[place / LANES].damper[place % LANES] = damper * (self.frame_s * HOP as f32);
    }

    /// How many groups the list fills.
    #[inline(always)]
    pub fn listed_groups(&self) -> usize {
        self.modes.div_ceil(LANES)
    }

    /// The frequency of each group's first mode, for eight groups from this one on. Past the last
    /// group, that is repeated.
    #[inline(always)]
    pub fn groups_hz<S: Simd>(&self, simd: S, first: usize) -> f32x8<S> {
        let (mut pitches, last) = (Lanes::default(), self.listed_groups() - 1);
        for lane in 0..LANES {
            pitches[lane] = self.designs[last.min(first + lane)].pitch[0];
        }
        pitches.load(simd) / self.frame_s
    }

    /// What the next blow multiplies a group's amplitudes by.
    #[inline(always)]
    pub fn force(&mut self, group: usize) -> &mut Lanes {
        &mut self.designs[group].force
    }

    /// Takes up the list, with its pitches times `bend` and its losses times `haste`.
    #[inline(always)]
    pub fn tune<S: Simd>(&mut self, simd: S, bend: f32, haste: f32) {
        let listed = self.listed_groups();
        for motion in &mut self.motions[listed.min(self.groups)..self.groups] {
            motion.state = Default::default();
        }
        (self.groups, self.bend) = (self.groups.min(listed), bend);
        for (motion, design) in self.motions[..listed].iter_mut().zip(&self.designs) {
            let pitch = design.pitch.load(simd) * bend;
            let kept = math::exp2(design.loss.load(simd) * (-LOG2_E * HOP as f32 * haste));
            // A lane with no mode in it loses whatever motion it has been left.
            let kept = pitch.if_below(pitch.filled(1e-9), pitch.filled(0.0), kept);
            let turn = polar(kept.within(LEAST_KEPT, 1.0), pitch * HOP as f32);
            store(&mut motion.turn, turn);
        }
        self.lay_taps(simd);
    }

    #[inline(always)]
    fn lay_taps<S: Simd>(&mut self, simd: S) {
        let designs = &self.designs[..self.listed_groups()];
        // A driven mode also moves at the pitches that drive it, which only one band has room for.
        let crossover = if self.is_driven { 1e-6 } else { CROSSOVER };
        let (mut count, mut first_group) = (0, 0);
        for (band, span) in self.spans.iter_mut().enumerate() {
            span[0] = count as u16;
            for (group, design) in designs.iter().enumerate().skip(first_group) {
                let pitch = design.pitch.load(simd) * self.bend;
                let offset = pitch * QUANTUM as f32 - band as f32;
                let share = (offset.abs() - 0.5) * (-1.0 / crossover) + 0.5;
                let room = (pitch - HIGHEST) * (-1.0 / 0.01);
                let is_heard = share.simd_gt(0.0) & room.simd_gt(0.0) & pitch.simd_gt(0.0);
                if !is_heard.any_true() {
                    first_group +=
                        usize::from(group == first_group && offset.simd_lt(0.0).all_true());
                    continue;
                }
                let Some(tap) = self.taps.get_mut(count) else { break };
                let share = math::ease(share.within(0.0, 1.0)) * room.within(0.0, 1.0);
                let (share, boost) =
                    (math::flush(share), math::exp2(droop(offset.within(-1.0, 1.0))));
                for (own, gain) in tap.gains.iter_mut().zip(&design.gains) {
                    own.store(math::flush(gain.load(simd) * share * boost));
                }
                let coupling = design.coupling.load(simd) * share / boost;
                tap.coupling.store(math::flush(coupling * (0.5 * HOP as f32)));
                (tap.group, count) = (group, count + 1);
            }
            span[1] = count as u16;
        }
    }

    /// Lets every mode of the list move, as one that is driven must.
    pub fn wake(&mut self) {
        self.groups = self.listed_groups();
    }

    /// Adds each mode's amplitude to its motion.
    #[inline(always)]
    pub fn strike<S: Simd>(&mut self, simd: S, blow: Blow) {
        let (left, moving) = (self.blow.map_or(0.0, |[.., given]| 1.0 - given), self.groups);
        self.wake();
        // The state is that of the hop before the quantum.
        let lead = self.bend * (HOP + blow.offset) as f32;
        for (group, (motion, design)) in
            self.motions[..self.groups].iter().zip(&mut self.designs).enumerate()
        {
            let phase = design.phase.load(simd) - design.pitch.load(simd) * lead;
            let new =
                polar(math::flush(design.amplitude.load(simd) * design.force.load(simd)), phase);
            let earlier = if group < moving { left * (1.0 - blow.stops) } else { 0.0 };
            for ((coming, state), new) in design.coming.iter_mut().zip(&motion.state).zip(new) {
                let change = coming.load(simd) * earlier - state.load(simd) * blow.stops;
                coming.store(math::flush(change + new));
            }
        }
        self.blow =
            Some([-(blow.offset as f32), (blow.seconds / self.frame_s).max(SHORTEST_BLOW), 0.0]);
    }

    /// Adds a quantum to `out`, under `contact` times each mode's damper and a `hush` of so many
    /// nepers a second. `drive` is what moves a driven bank.
    #[inline(always)]
    pub fn render<S: Simd>(
        &mut self,
        simd: S,
        [contact, hush]: [f32; 2],
        (drive, Scratch(steps)): (Option<&Bands>, &mut Scratch),
        ([left, right], out): ([f32; 2], &mut Bands),
    ) {
        let steps = &mut steps[..self.groups];
        let has_input = drive.is_some() || self.blow.is_some();
        if self.blow.is_some() {
            self.give_blow(simd, steps);
        } else if has_input {
            steps.fill(Default::default());
        }
        if let Some(drive) = drive {
            self.take_drive(simd, drive, steps);
        }
        let kept = 1.0 - hush * (self.frame_s * HOP as f32);
        match (has_input, contact > 0.0 || hush > 0.0) {
            (false, false) => self.step::<S, false, false>(simd, [contact, kept], steps),
            (false, true) => self.step::<S, false, true>(simd, [contact, kept], steps),
            (true, _) => self.step::<S, true, true>(simd, [contact, kept], steps),
        }

        let gains = f32x8::load_array(simd, [left, left, right, right, left, left, right, right]);
        for (band, &[first, end]) in self.spans.iter().enumerate() {
            let taps = &self.taps[first.into()..end.into()];
            if taps.first().is_none_or(|tap| tap.group >= steps.len()) {
                continue;
            }
            let mut sums = [f32x8::splat(simd, 0.0); LANES];
            for tap in taps {
                let Some(hops) = steps.get(tap.group) else { break };
                for (side, gain) in tap.gains.iter().enumerate() {
                    let gain = gain.load(simd);
                    for (at, part) in hops.as_flattened().iter().enumerate() {
                        sums[at / 2 * 4 + 2 * side + at % 2] += part.load(simd) * gain;
                    }
                }
            }
            out.add(band, lanes::totals(sums) * gains);
        }
    }

    #[inline(always)]
    fn give_blow<S: Simd>(&mut self, simd: S, steps: &mut [[[Lanes; 2]; 2]]) {
        let Some([elapsed, frames, given]) = self.blow else { return };
        let by = |frame: usize| math::ease(((elapsed + frame as f32) / frames).within(0.0, 1.0));
        let (shares, given) = ([by(0) - given, by(HOP) - by(0)], by(HOP));
        self.blow = (given < 1.0).then_some([elapsed + QUANTUM as f32, frames, given]);
        for ((hops, motion), design) in steps.iter_mut().zip(&self.motions).zip(&mut self.designs) {
            let (mut coming, turn) = (load(simd, &design.coming), load(simd, &motion.turn));
            for (hop, share) in hops.iter_mut().zip(shares) {
                coming = times(coming, turn);
                store(hop, [coming[0] * share, coming[1] * share]);
            }
            store(&mut design.coming, [math::flush(coming[0]), math::flush(coming[1])]);
        }
    }

    #[inline(always)]
    fn take_drive<S: Simd>(&self, simd: S, drive: &Bands, steps: &mut [[[Lanes; 2]; 2]]) {
        for (sums, &[first, end]) in drive.sums[..drive.end].iter().zip(&self.spans) {
            let both = [sums[0] + sums[2], sums[1] + sums[3], sums[4] + sums[6], sums[5] + sums[7]];
            for tap in &self.taps[first.into()..end.into()] {
                let Some(hops) = steps.get_mut(tap.group) else { break };
                let coupling = tap.coupling.load(simd);
                for (part, both) in hops.as_flattened_mut().iter_mut().zip(both) {
                    part.store(part.load(simd) + coupling * both);
                }
            }
        }
    }

    /// Takes both steps, and leaves them where their inputs were.
    #[inline(always)]
    fn step<S: Simd, const HAS_INPUT: bool, const IS_DAMPED: bool>(
        &mut self,
        simd: S,
        [contact, kept]: [f32; 2],
        steps: &mut [[[Lanes; 2]; 2]],
    ) {
        for (hops, motion) in steps.iter_mut().zip(&mut self.motions) {
            let (mut state, mut turn) = (load(simd, &motion.state), load(simd, &motion.turn));
            if IS_DAMPED {
                let kept = motion.damper.load(simd) * -contact + kept;
                let kept = kept.if_below(kept.filled(LEAST_KEPT), kept.filled(LEAST_KEPT), kept);
                turn = [turn[0] * kept, turn[1] * kept];
            }
            for hop in hops {
                state = times(state, turn);
                if HAS_INPUT {
                    state = [state[0] + hop[0].load(simd), state[1] + hop[1].load(simd)];
                }
                store(hop, state);
            }
            store(&mut motion.state, state);
        }
    }

    /// Stops the modes that have fallen below an amplitude. Call it at least every 16 quanta.
    #[inline(always)]
    pub fn prune<S: Simd>(&mut self, simd: S, least: f32) {
        let mut end = 0;
        for (group, motion) in self.motions[..self.groups].iter_mut().enumerate() {
            let [real, imaginary] = load(simd, &motion.state);
            let moves = (real * real + imaginary * imaginary).simd_gt(least * least);
            let still = real.filled(0.0);
            store(&mut motion.state, [moves.select(real, still), moves.select(imaginary, still)]);
            end = if moves.any_true() { group + 1 } else { end };
        }
        if self.blow.is_none() {
            self.groups = end;
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, [real, imaginary]: &[Lanes; 2]) -> Complex<S> {
    [real.load(simd), imaginary.load(simd)]
}

#[inline(always)]
fn store<S: Simd>([real, imaginary]: &mut [Lanes; 2], value: Complex<S>) {
    real.store(value[0]);
    imaginary.store(value[1]);
}

#[inline(always)]
fn times<S: Simd>([a, b]: Complex<S>, [c, d]: Complex<S>) -> Complex<S> {
    [a * c - b * d, a * d + b * c]
}

#[inline(always)]
fn polar<S: Simd>(size: f32x8<S>, turns: f32x8<S>) -> Complex<S> {
    let turns = turns - math::nearest(turns);
    [size * math::sin_turns(turns + 0.25), size * math::sin_turns(turns)]
}
