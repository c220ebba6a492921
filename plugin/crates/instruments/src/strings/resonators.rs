//! What the struck strings set going: the body, and the strings whose dampers are up. Neither acts
//! back, so no setting can make them grow.

use std::ops::RangeInclusive;

use consort_dsp::lanes::{LANES, Lanes};
use consort_dsp::modal::{Bands, Blow, Mode, ModeBank, Scratch};
use consort_dsp::simd::{Simd, f32x8};
use consort_dsp::{Random, Real, Smoother, math, vectorize};

use super::damper::Damper;
use super::formulas::lowpass;
use super::{AUDIBLE, HUSH_PER_S, Knock, Noise, Stage, Voicing};

const OPEN_KEYS: RangeInclusive<u8> = 21..=108;
/// Higher partials die too soon to be heard ringing in sympathy.
const HIGHEST_OPEN_HZ: f32 = 4400.0;
/// While a bank is driven, its modes may start from this little.
const STIRRING: f32 = 1e-9;
/// The share of a noise that reaches the strings.
const KNOCK_ON_STRINGS: f32 = 0.2;
/// Dampers that leave the strings brush them, and do far more to them than to the body.
const BRUSH_ON_STRINGS: f32 = 1.0;

/// Between knocks, the banks follow a knob that turns once in so many quanta.
const MAKING_QUANTA: usize = 8;

/// Below this, one knock is like another.
const ALIKE_HZ: f32 = 500.0;

#[derive(Default)]
struct OpenString {
    damper: Damper,
    /// How far its last stroke lay from equal temperament, in semitones.
    detune: f32,
    /// The detuning that its modes have been made for.
    made_for: Option<f32>,
    /// Its modes' places in the bank, and what its damper does to each.
    partials: Vec<(usize, f32)>,
}

pub struct Resonators {
    body: ModeBank,
    open: ModeBank,
    strings: Box<[OpenString]>,
    open_modes: usize,
    /// The build that the banks have been made for.
    build: Option<[f32; 2]>,
    /// The haste that the open strings have been tuned for, unless one has been detuned since.
    haste: Option<f32>,
    /// The frame of the knocks that the body and the open strings have yet to take, all in one blow.
    knocked_at: [Option<usize>; 2],
    has_heard_a_note: bool,
    level: Smoother,
    /// The contact that the sustain pedal leaves.
    pedal: f32,
    pub is_choked: bool,
}

impl Resonators {
    pub fn new<V: Voicing>(sample_rate: f32) -> Self {
        let hz = |&(key, number): &(u8, u8)| math::key_to_hz(f32::from(key)) * f32::from(number);
        let partials = |key| (1..=V::OPEN_PARTIALS as u8).map(move |number| (key, number));
        let mut order: Vec<_> =
            OPEN_KEYS.flat_map(partials).filter(|mode| hz(mode) < HIGHEST_OPEN_HZ).collect();
        order.sort_by(|a, b| hz(a).total_cmp(&hz(b)));
        let mut strings: Box<[_]> = OPEN_KEYS.map(|_| OpenString::default()).collect();
        for (place, (key, _)) in order.iter().enumerate() {
            strings[usize::from(key - OPEN_KEYS.start())].partials.push((place, 0.0));
        }
        let mut open = ModeBank::new(order.len(), sample_rate, true);
        order.iter().for_each(|_| open.push(Default::default()));
        Self {
            body: ModeBank::new(V::BODY_MODES, sample_rate, true),
            open,
            strings,
            open_modes: order.len(),
            build: None,
            haste: None,
            knocked_at: [None; 2],
            has_heard_a_note: false,
            level: Smoother::default(),
            pedal: 1.0,
            is_choked: false,
        }
    }

    /// The most modes of either bank.
    pub fn most_modes<V: Voicing>(&self) -> usize {
        self.open_modes.max(V::BODY_MODES)
    }

    pub fn is_silent(&self) -> bool {
        self.body.is_silent() && self.open.is_silent()
    }

    pub fn reset(&mut self) {
        self.body.silence();
        self.open.silence();
        (self.has_heard_a_note, self.pedal, self.is_choked) = (false, 1.0, false);
        self.knocked_at = [None; 2];
        self.retune_all(0.0);
    }

    fn retune_all(&mut self, detune: f32) {
        for string in self.strings.iter_mut().filter(|string| string.detune != detune) {
            (string.detune, self.haste) = (detune, None);
        }
    }

    /// Keeps the open strings in the tuning that notes come in. The first note tunes them all, which
    /// is right for another concert pitch.
    pub fn follow_pitch(&mut self, pitch: f32) {
        let detune = pitch - math::nearest(pitch);
        if !std::mem::replace(&mut self.has_heard_a_note, true) {
            self.retune_all(detune);
        }
        let place = (math::nearest(pitch) as usize).wrapping_sub((*OPEN_KEYS.start()).into());
        if let Some(string) = self.strings.get_mut(place).filter(|string| string.detune != detune) {
            (string.detune, self.haste) = (detune, None);
        }
    }

    /// Sets the dampers off, given a bit for each pitch whose key is down and the pedal's contact.
    /// Returns the noise that the pedal makes.
    pub fn aim_dampers<V: Voicing>(&mut self, down: u128, pedal: f32) -> Option<Noise> {
        for (key, string) in OPEN_KEYS.zip(&mut self.strings) {
            let is_clear = down >> key & 1 == 1 || !V::has_damper(key.into());
            string.damper.target = if is_clear { 0.0 } else { pedal };
        }
        match (std::mem::replace(&mut self.pedal, pedal) < 0.5, pedal < 0.5) {
            (false, true) => Some(Noise::PedalDown),
            (true, false) => Some(Noise::PedalUp),
            _ => None,
        }
    }

    /// Makes anew the modes that the knobs or the tuning have changed.
    pub fn make(&mut self, voicing: &impl Voicing, stage: &Stage) {
        if self.build.replace(voicing.build()) != Some(voicing.build()) {
            self.take_knocks(stage);
            self.body.redesign();
            voicing.body(|mode| self.body.push(mode));
            vectorize!(stage.simd, simd => self.body.tune(simd, 1.0, 1.0));
            self.strings.iter_mut().for_each(|string| string.made_for = None);
            self.haste = None;
        }
        if self.haste.replace(stage.manner.haste) == Some(stage.manner.haste) {
            return;
        }
        for (key, string) in OPEN_KEYS.zip(&mut self.strings) {
            if string.made_for.replace(string.detune) == Some(string.detune) {
                continue;
            }
            let (pitch, count) = (f32::from(key) + string.detune, string.partials.len());
            let mut partials = string.partials.iter_mut();
            voicing.open_string(stage.simd, pitch, count, |mode| {
                let Some((place, damper)) = partials.next() else { return };
                *damper = mode.damper;
                self.open.set(*place, Mode { damper: *damper * string.damper.contact(), ..mode });
            });
        }
        vectorize!(stage.simd, simd => self.open.tune(simd, 1.0, stage.manner.haste));
    }

    /// Adds to the knocks of one frame. Call [`take_knocks`](Self::take_knocks) after its last.
    pub fn knock(
        &mut self,
        (voicing, stage): (&impl Voicing, &Stage),
        (noise, gain): (Noise, f32),
        offset: usize,
        random: &mut Random,
    ) {
        self.make(voicing, stage);
        let on_strings = match noise {
            _ if stage.manner.sympathy == 0.0 => 0.0,
            Noise::PedalDown => BRUSH_ON_STRINGS,
            _ => KNOCK_ON_STRINGS,
        };
        vectorize!(stage.simd, simd => {
            let Some(Knock { first, by_hz }) = voicing.noise(noise) else { return };
            let banks =
                [(&mut self.body, gain, Some(first)), (&mut self.open, gain * on_strings, None)];
            for ((bank, gain, first), knocked_at) in banks.into_iter().zip(&mut self.knocked_at) {
                if gain > 0.0 {
                    let kept = if knocked_at.replace(offset).is_some() { 1.0 } else { 0.0 };
                    scatter(simd, (bank, kept), (gain, first, &by_hz), random);
                }
            }
        });
    }

    pub fn take_knocks(&mut self, stage: &Stage) {
        for (bank, knocked_at) in
            [&mut self.body, &mut self.open].into_iter().zip(&mut self.knocked_at)
        {
            if let Some(offset) = knocked_at.take() {
                vectorize!(stage.simd, simd => bank.strike(simd, Blow { offset, seconds: 0.0, stops: 0.0 }));
            }
        }
    }

    /// Takes up what has moved, ahead of a quantum.
    pub fn prepare(
        &mut self,
        voicing: &impl Voicing,
        stage: &Stage,
        was_silent: bool,
        quantum: usize,
    ) {
        if was_silent || quantum.is_multiple_of(MAKING_QUANTA) {
            self.make(voicing, stage);
        }
        let seconds = if was_silent { 1.0 } else { stage.quantum_s };
        for string in &mut self.strings {
            if string.damper.target != string.damper.contact() && string.damper.advance(seconds) {
                for &(place, damper) in &string.partials {
                    self.open.set_damper(place, damper * string.damper.contact());
                }
            }
        }
        if was_silent {
            self.level = Smoother::at(stage.manner.sympathy);
        }
        if self.level.follow(stage.manner.sympathy, stage.smoothing) == 0.0 {
            self.open.silence();
        }
    }

    /// Adds a quantum to the bands. If `is_driven`, they hold the struck strings.
    #[inline(always)]
    pub fn render<S: Simd>(
        &mut self,
        simd: S,
        (grip, is_driven, prunes): (f32, bool, bool),
        scratch: &mut Scratch,
        bands: &mut Bands,
    ) {
        let (strings, level) = (bands.clone(), self.level.value());
        let hush = if self.is_choked { HUSH_PER_S } else { 0.0 };
        for (bank, contact, level) in [(&mut self.body, 0.0, 1.0), (&mut self.open, grip, level)] {
            if is_driven && level != 0.0 {
                bank.wake();
            }
            let drive = is_driven.then_some(&strings);
            bank.render(simd, [contact, hush], (drive, scratch), ([level; 2], bands));
            if prunes {
                bank.prune(simd, if is_driven { STIRRING } else { 0.25 * AUDIBLE });
            }
        }
    }
}

/// Adds forces whose mean square is that of a knock to what is `kept` of a bank's. Long waves are much the
/// same wherever the body is knocked, and short ones never are.
#[inline(always)]
fn scatter<S: Simd>(
    simd: S,
    (bank, kept): (&mut ModeBank, f32),
    (gain, mut first, by_hz): (f32, Option<f32>, &impl Fn(f32x8<S>) -> f32x8<S>),
    random: &mut Random,
) {
    let groups = bank.listed_groups();
    for start in (0..groups).step_by(LANES) {
        let hz = bank.groups_hz(simd, start);
        let (force, alike) = ((*by_hz)(hz) * gain, lowpass(hz, ALIKE_HZ) * 0.97);
        let unlike = (hz.filled(1.0) - alike * alike).root();
        for lane in 0..LANES.min(groups - start) {
            let added = if let Some(first) = first.take() {
                hz.filled(gain * first)
            } else {
                let draws = random.bits().to_le_bytes().map(|byte| f32::from(byte.cast_signed()));
                let draw = Lanes(draws).load(simd) * (1.0 / 128.0);
                let draw = draw * 0.7 + draw.filled(0.63).signed_like(draw);
                (draw * unlike[lane] + alike[lane]) * force[lane]
            };
            let own = bank.force(start + lane);
            own.store(own.load(simd) * kept + added);
        }
    }
}
