//! From a voice's registers to its step, its gains and its filters.

use consort_dsp::filter::{Section, Tuning};
use consort_dsp::resample::{FRAME, MAX_STEP};
use consort_dsp::{QUANTUM, math};
use consort_formats::bank::{FilterKind, Region, register};

use super::controls::LONGEST_SPAN;
use super::envelope::NEVER;
use super::tuning::{self, FLAT_DB};
use super::{Gains, Voice, loudest};
use crate::sampler::Stage;
use crate::sampler::knobs::OPEN_HZ;

/// A controller's step is spread over this long.
const GLIDE_S: f32 = 0.003;
/// +60 dB.
const MAX_GAIN: f32 = 1000.0;

impl Voice {
    /// Sets its course for the next few quanta.
    pub(super) fn steer(&mut self, stage: &Stage<'_>, now: u64) {
        let (region, rate, seed) = (stage.region(self.region), stage.sample_rate, self.stroke.seed);
        let is_disturbed = std::mem::take(&mut self.is_stale);
        if self.aims.frame <= now {
            self.land();
        }
        let is_new = self.aims.frame == 0;
        let is_stale = is_disturbed || is_new;
        if is_stale || self.controls.is_gliding() {
            let playing = stage.player.playing(&self.stroke);
            (self.bend, self.own_gains) = playing.expression(region.wiring.bends_itself);
            if is_new && is_disturbed {
                self.controls.modulate(region, &stage.sound.bank.curves, &playing, None);
            } else if !is_new {
                self.controls.modulate(
                    region,
                    &stage.sound.bank.curves,
                    &playing,
                    Some((now, rate)),
                );
                self.controls.wire(region, now, rate, seed);
                if region.wiring.level.is_dynamic {
                    self.course.follow(&Self::plan(&self.controls, region, stage), now);
                    self.corner = now;
                }
            }
        }
        if is_new {
            self.controls.wire(region, self.start, rate, seed);
            self.aim(stage, region, true);
            self.land();
            // The voice sets out that much before its first frame, under a level of zero.
            self.playhead.position -= (self.start - now) as i64 * self.playhead.step;
        }

        if is_stale || self.controls.is_gliding() {
            self.controls.keep_time(region, now, rate);
        }
        let (mut span, corner) = self.controls.catch_up(region, now, rate);
        let is_under_way = self.aims.frame > now;
        if (is_stale && !is_new) || self.controls.is_gliding() {
            span = span.min((GLIDE_S * rate) as u64 / QUANTUM as u64);
        } else if is_under_way {
            span = span.min((self.aims.frame - now) / QUANTUM as u64);
        }
        let to_corner = corner.saturating_sub(now) / QUANTUM as u64;
        if span == NEVER && to_corner > 0 {
            (self.aims.frame, self.due) =
                (now.max(1), now.saturating_add(to_corner * QUANTUM as u64));
            return;
        }
        let span = span.min(to_corner).clamp(1, LONGEST_SPAN);
        self.due = now + span * QUANTUM as u64;
        self.aims.frame = self.due;
        self.controls.wire(region, self.due, rate, seed);
        self.aim(stage, region, is_stale);

        let share = 1.0 / span as f32;
        self.step_rise = ((self.aims.step - self.playhead.step) as f64 * f64::from(share)) as i64;
        self.gains_move = self.gains != self.aims.gains;
        if self.gains_move {
            self.gains_rise = [0, 1].map(|channel| {
                [0, 1, 2, 3]
                    .map(|to| (self.aims.gains[channel][to] - self.gains[channel][to]) * share)
            });
            self.is_mute = false;
        }
        if self.sections_move {
            self.for_each_section(|section, tuning| section.aim(tuning, share / QUANTUM as f32));
        }
    }

    fn for_each_section(&mut self, mut change: impl FnMut(&mut Section, Tuning)) {
        let aims = self.aims.filters[..self.depth.into()].iter().flatten();
        for (sections, (_, tuning)) in self.sections.iter_mut().zip(aims) {
            sections[..self.channels.into()]
                .iter_mut()
                .for_each(|section| change(section, *tuning));
        }
    }

    /// Arrives exactly where it was heading.
    fn land(&mut self) {
        (self.playhead.step, self.step_rise) = (self.aims.step.max(1), 0);
        (self.gains, self.gains_move) = (self.aims.gains, false);
        self.is_mute = loudest(&self.gains) == 0.0;
        if std::mem::take(&mut self.sections_move) {
            self.for_each_section(Section::land);
        }
    }

    /// Works out anew each aim whose registers have moved, or with `all` every one.
    fn aim(&mut self, stage: &Stage<'_>, region: &Region, all: bool) {
        let (knobs, now) = (stage.knobs, &self.controls.now);
        let at = |register: u8| now[usize::from(register)];
        let cents = self.keys_from_root * at(register::KEY_TRACK)
            + at(register::PITCH)
            + 100.0 * self.bend
            + knobs.tune_cents;
        if std::mem::replace(&mut self.aims.cents, cents) != cents || all {
            let step =
                self.natural_step * f64::from(knobs.speed * math::exp2(cents * (1.0 / 1200.0)));
            self.aims.step = ((step * FRAME as f64) as i64).clamp(FRAME >> 12, MAX_STEP);
        }

        let (track, curve) =
            (0.01 * at(register::VELOCITY_TRACK) * knobs.velocity, at(register::VELOCITY_GAIN));
        let levels = [
            at(register::VOLUME) - at(register::ATTENUATION).max(0.0),
            at(register::AMPLITUDE)
                * if track < 0.0 { 1.0 + track * curve } else { 1.0 - track * (1.0 - curve) }
                    .clamp(0.0, MAX_GAIN),
            at(register::PAN),
            at(register::WIDTH),
            at(register::POSITION),
            at(register::REVERB),
            at(register::CHORUS),
        ];
        if std::mem::replace(&mut self.aims.levels, levels) != levels || all {
            self.aims.gains = self.gains_for(stage, levels);
        }

        let own = region.wiring.filters.iter().map(|filter| {
            let hz = at(filter.hz) * math::exp2(at(filter.cents) * (1.0 / 1200.0));
            let setting = (filter.kind, [hz, at(filter.resonance), at(filter.gain)]);
            (setting, tuning::is_open(setting))
        });
        let knobs_own = all.then(|| {
            let keys = (f32::from(self.stroke.sounding_key) - 60.0) * knobs.key_track
                + (self.stroke.velocity - 1.0) * knobs.cutoff_velocity;
            let hz = knobs.cutoff_hz * math::exp2(keys / 12.0);
            let is_open =
                knobs.filter == FilterKind::Lowpass && hz >= OPEN_HZ && knobs.resonance_db == 0.0;
            ((knobs.filter, [hz, knobs.resonance_db + FLAT_DB, 0.0]), is_open)
        });
        for (index, (setting, is_open)) in own.chain(knobs_own).enumerate() {
            let place = match self.aims.places[index] {
                Some(place) => usize::from(place),
                None if is_open => continue,
                None => self.depth.into(),
            };
            if self.aims.filters[place].is_none_or(|(aim, _)| aim != setting) {
                let tuning = tuning::tuning(setting, stage.sample_rate);
                (self.aims.filters[place], self.sections_move) = (Some((setting, tuning)), true);
                if self.aims.places[index].replace(place as u8).is_none() {
                    // A filter that joins a voice under way comes in from nothing.
                    self.sections[place] = [Section::new(tuning.bypassed()); 2];
                    self.depth += 1;
                }
            }
        }
    }

    fn gains_for(
        &self,
        stage: &Stage<'_>,
        [db, amplitude, pan, width, position, reverb, chorus]: [f32; 7],
    ) -> Gains {
        let gain =
            (stage.sound.bank.gain * math::db_to_gain(db) * amplitude).clamp(-MAX_GAIN, MAX_GAIN);
        let gain = if gain.abs() < 1e-8 { 0.0 } else { gain };
        let pan_gains = |percent: f32| math::pan_gains((0.01 * percent).clamp(-1.0, 1.0));
        let [own_left, own_right] = self.own_gains.map(|own| math::flush(own * gain));
        let (pan, twins_pan) = (pan_gains(pan), self.pan_apart.map(|apart| pan_gains(pan + apart)));
        let sent = 0.5 * (own_left + own_right)
            / if twins_pan.is_some() { 1.0 } else { f32::from(self.channels) };
        let [reverb, chorus] = [(reverb, stage.knobs.reverb), (chorus, stage.knobs.chorus)]
            .map(|(percent, knob)| (0.01 * percent).clamp(0.0, 1.0) * knob * sent);
        let mono = |pan: [f32; 2]| [pan[0] * own_left, pan[1] * own_right, reverb, chorus];
        if self.channels == 1 || twins_pan.is_some() {
            return [mono(pan), twins_pan.map_or([0.0; 4], mono)];
        }
        let [across, straight] = if width == 100.0 {
            [0.0, 1.0]
        } else {
            pan_gains(width).map(|gain| gain * std::f32::consts::FRAC_1_SQRT_2)
        };
        let position = pan_gains(position);
        let [left, right] = [position[0] * own_left, position[1] * own_right];
        [
            [pan[0] * straight * left, pan[0] * across * right, reverb, chorus],
            [pan[1] * across * left, pan[1] * straight * right, reverb, chorus],
        ]
    }
}
