//! One instance of a Faust module, playing one note after another.

use std::ops::Range;

use consort_core::notes::{Allocator, Command};
use consort_dsp::math;
use consort_effects::Stereo;
use wasmtime::Result;

use super::description::Role;
use super::unit::{Store, Unit};

/// A released voice ends once it has stayed under −90 dB for so long that no echo is likely to follow.
const INAUDIBLE: f32 = 3e-5;
const QUIET_S: f32 = 0.5;
const FADE_S: f32 = 0.005;
/// The time that a change of volume or pan takes.
const GLIDE_S: f32 = 0.005;

pub struct Voice {
    pub unit: Unit,
    sample_rate: f32,
    is_gated: bool,
    /// Whether it has a note that its sliders have yet to hear of.
    is_new: bool,
    /// Whether its note was released before it had played a frame.
    is_tapped: bool,
    /// Whether it may still hold a note that was cut short.
    is_unclean: bool,
    is_playing: bool,
    quiet_frames: usize,
    /// Falls to 0 once it has been stolen.
    fade: Option<f32>,
    gains: [f32; 2],
    wanted_gains: [f32; 2],
}

impl Voice {
    pub fn new(unit: Unit, sample_rate: f32) -> Self {
        Self {
            unit,
            sample_rate,
            is_gated: false,
            is_new: false,
            is_tapped: false,
            is_unclean: false,
            is_playing: false,
            quiet_frames: 0,
            fade: None,
            gains: [1.0; 2],
            wanted_gains: [1.0; 2],
        }
    }

    /// Returns whether a note begins.
    pub fn obey(&mut self, command: Command) -> bool {
        match command {
            Command::Release => (self.is_gated, self.is_tapped) = (false, self.is_new),
            Command::Fade => self.fade = Some(1.0),
            Command::Start | Command::Restrike | Command::Slide => {
                self.abandon();
                (self.is_gated, self.is_new, self.is_tapped, self.fade) = (true, true, false, None);
                return true;
            }
        }
        false
    }

    pub fn abandon(&mut self) {
        self.is_unclean |= std::mem::take(&mut self.is_playing);
    }

    /// Sets the sliders from the note.
    pub fn follow(
        &mut self,
        store: &mut Store,
        roles: &[(Role, u32)],
        allocator: &Allocator,
        index: usize,
    ) -> Result<()> {
        let note = allocator.note(index);
        let expression = note.expression(allocator.channels());
        self.wanted_gains = expression.gains;
        if std::mem::take(&mut self.is_new) {
            if std::mem::take(&mut self.is_unclean) {
                self.unit.clear(store)?;
            }
            (self.gains, self.quiet_frames, self.is_playing) = (expression.gains, 0, true);
        }
        let key = note.on.pitch() + expression.semitones;
        roles.iter().try_for_each(|&(role, address)| {
            let value = match role {
                Role::Gate => f32::from(self.is_gated || self.is_tapped),
                Role::Hz => (440.0 * libm::exp2((f64::from(key) - 69.0) / 12.0)) as f32,
                Role::Key => key,
                Role::Gain => note.on.velocity,
                Role::Velocity => math::nearest(127.0 * note.on.velocity),
            };
            self.unit.set(store, address, value)
        })
    }

    /// Adds these frames to `out`, and returns whether the note goes on.
    pub fn mix(
        &mut self,
        store: &mut Store,
        roles: &[(Role, u32)],
        frames: Range<usize>,
        input: &Stereo,
        out: &mut Stereo,
    ) -> Result<bool> {
        let mut own = Stereo::default();
        self.unit.compute(store, frames.clone(), input, &mut own)?;
        // Drum parts often end a note on the frame on which it begins, and it still has to strike.
        if std::mem::take(&mut self.is_tapped) {
            let mut gates = roles.iter().filter(|(role, _)| *role == Role::Gate);
            gates.try_for_each(|&(_, address)| self.unit.set(store, address, 0.0))?;
        }

        let (from, count) = (self.gains, frames.len() as f32);
        if let Some(fade) = &mut self.fade {
            *fade = (*fade - count / (FADE_S * self.sample_rate)).max(0.0);
        }
        let most = count / (GLIDE_S * self.sample_rate);
        for (side, (out, own)) in out.iter_mut().zip(&own).enumerate() {
            let gain = &mut self.gains[side];
            *gain = match self.fade {
                Some(fade) => gain.min(self.wanted_gains[side] * fade),
                None => self.wanted_gains[side].clamp(*gain - most, *gain + most),
            };
            let step = (*gain - from[side]) / count;
            for (frame, (out, own)) in
                (1..).zip(out[frames.clone()].iter_mut().zip(&own[frames.clone()]))
            {
                *out += own * (from[side] + step * frame as f32);
            }
        }

        let is_quiet = !self.is_gated
            && own.iter().all(|side| side.iter().all(|sample| sample.abs() < INAUDIBLE));
        self.quiet_frames = if is_quiet { self.quiet_frames + frames.len() } else { 0 };
        self.is_playing = (self.quiet_frames as f32) < QUIET_S * self.sample_rate;
        Ok(self.is_playing && self.fade != Some(0.0))
    }
}
