//! Starting a voice: where in its sample, and along which route.

use consort_dsp::QUANTUM;
use consort_formats::audio::{Info, LoopKind};
use consort_formats::bank::{Format, Looping, Playback, Region, Trigger, register};

use super::envelope::Course;
use super::{Aims, Life, Voice};
use crate::recording::playhead::Playhead;
use crate::recording::route::{FOR_EVER, Route};
use crate::sampler::Stage;
use crate::sampler::player::Stroke;

const DEFAULT_ROOT_KEY: f32 = 60.0;
const LONGEST_DELAY_S: f32 = 100.0;

impl Voice {
    /// Takes up a region for a stroke on a frame.
    pub fn begin(&mut self, stage: &Stage<'_>, index: u32, mut stroke: Stroke, frame: u64) {
        let (region, knobs) = (stage.region(index), stage.knobs);
        let (playback, sample) =
            (&region.playback, &stage.sound.samples[region.recording as usize]);
        stroke.sounding_key = playback.fixed_key.unwrap_or(stroke.key);
        stroke.velocity =
            playback.fixed_velocity.map_or(stroke.velocity, |velocity| f32::from(velocity) / 127.0);
        let twin = stage.sound.twins[index as usize].map(|twin| stage.region(twin));
        let pan = |region: &Region| region.registers[usize::from(register::PAN)];
        (self.region, self.stroke, self.pan_apart) =
            (index, stroke, twin.map(|twin| pan(twin) - pan(region)));
        self.recordings = [region.recording, twin.unwrap_or(region).recording];
        let second = &stage.sound.samples[self.recordings[1] as usize];
        (self.channels, self.is_short, self.streams) = (
            sample.channels() as u8 + u8::from(twin.is_some()),
            sample.is_short(),
            sample.streams() || second.streams(),
        );
        self.controls.modulate(
            region,
            &stage.sound.bank.curves,
            &stage.player.playing(&stroke),
            None,
        );

        let delay_s = self.controls.set[usize::from(register::DELAY)].clamp(0.0, LONGEST_DELAY_S);
        self.schedule(region, frame + (delay_s * stage.sample_rate + 0.5) as u64);
        (self.life, self.waited_frames, self.is_stale) = (Life::Held, 0, false);
        let has_no_key = region.trigger == Trigger::Controller || region.trigger.is_at_the_end();
        self.is_one_shot = has_no_key || knobs.one_shot.unwrap_or(playback.is_one_shot);
        let (route, place, looping) = self.route(stage, region, &sample.info);
        self.leaves_loop = looping == Looping::Held;
        if place >= route.len() {
            self.life = Life::Over;
        }
        let whole = sample.page(0).zip(second.page(0)).filter(|_| !self.streams);
        self.playhead = Playhead::new(route, place, whole.map(|(left, right)| left.beside(right)));

        let chosen = (knobs.root >= 0 && stage.sound.bank.format == Format::Audio)
            .then_some(knobs.root as f32);
        let root =
            chosen.or(playback.root_key).or(sample.info.root_key).unwrap_or(DEFAULT_ROOT_KEY);
        self.keys_from_root = f32::from(stroke.sounding_key) + stroke.detune - root;
        self.natural_step =
            f64::from(playback.rate.unwrap_or(sample.info.rate)) / f64::from(stage.sample_rate);
    }

    fn schedule(&mut self, region: &Region, start: u64) {
        (self.start, self.course, self.level, self.least_level) =
            (start, Course::new(start), 0.0, -1.0);
        (self.depth, self.aims, self.corner) = (0, Aims::default(), start);
        self.controls.begin(region, start);
        self.due = 0;
    }

    /// Has a voice whose first frames are still on the disk start a quantum later.
    pub(super) fn put_off(&mut self, stage: &Stage<'_>) {
        self.playhead.position += (self.start % QUANTUM as u64) as i64 * self.playhead.step;
        self.waited_frames += QUANTUM as u32;
        self.schedule(stage.region(self.region), self.start + QUANTUM as u64);
        if self.life < Life::Held {
            self.life = Life::Over;
        }
    }

    /// Also returns the place at which the voice sets out, and how it loops.
    fn route(&self, stage: &Stage<'_>, region: &Region, info: &Info) -> (Route, i64, Looping) {
        let (Playback { offset, end, loop_start, loop_end, .. }, knobs) =
            (region.playback.clone(), stage.knobs);
        let (playback, frames) = (&region.playback, info.frames as i64);
        let moved = |frame: i64, by| frame + self.controls.set[usize::from(by)] as i64;
        let share = |share: f32| libm::round(f64::from(share) * frames as f64) as i64;
        let end =
            moved(end.map_or(frames, |end| frames.min(end.into())), register::END).clamp(0, frames);
        let offset = moved(offset.into(), register::OFFSET).clamp(0, end);

        let marked = info.looped.as_ref();
        let (mut looping, kind, ends) = match knobs.looping {
            Some((looping, kind)) => (
                looping,
                kind,
                [knobs.loop_start.min(knobs.loop_end), knobs.loop_start.max(knobs.loop_end)]
                    .map(share),
            ),
            None => (
                playback.looping,
                playback.loop_kind.or(marked.map(|marked| marked.kind)).unwrap_or_default(),
                [
                    moved(
                        loop_start.map_or(
                            marked.map_or(0, |marked| marked.frames.start as i64),
                            i64::from,
                        ),
                        register::LOOP_START,
                    ),
                    moved(
                        loop_end.map_or(
                            marked.map_or(frames, |marked| marked.frames.end as i64),
                            i64::from,
                        ),
                        register::LOOP_END,
                    ),
                ],
            ),
        };
        // A file's own loop doesn't outlast an `end` that cuts into it.
        if looping == Looping::AsMarked {
            looping = if marked.is_some() && ends[1] <= end { Looping::On } else { Looping::Off };
        }
        let is_reversed = playback.is_reversed != knobs.reverse;
        let [first, last] = ends.map(|frame| frame.clamp(0, end));
        let mut looped = if is_reversed { end - last..end - first } else { first..last };
        let mut place = offset + libm::round(f64::from(knobs.start) * (end - offset) as f64) as i64;

        let counted = if knobs.repeats > 0 { knobs.repeats as u32 } else { playback.repeats };
        let mut repeats = if counted == 0 { FOR_EVER } else { i64::from(counted).min(FOR_EVER) };
        // Nothing would end a one-shot that looped for ever.
        let ends_anyway = Self::plan(&self.controls, region, stage).dies_away()
            || (region.trigger == Trigger::Controller && region.voicing.off_by.is_some());
        if looping == Looping::Off
            || looped.is_empty()
            || (self.is_one_shot
                && repeats == FOR_EVER
                && (playback.is_one_shot || knobs.one_shot.is_some() || !ends_anyway))
        {
            (repeats, looped) = (0, 0..0);
        } else if place >= looped.end {
            place = looped.start;
        }
        let crossfade_s = if knobs.crossfade_s > 0.0 {
            knobs.crossfade_s
        } else {
            playback.crossfade_s.clamp(0.0, 100.0)
        };
        let wanted =
            if kind == LoopKind::Forward { (crossfade_s * info.rate as f32) as i64 } else { 0 };
        let crossfade = wanted.min(looped.end - looped.start).min(looped.end / 2);
        // The blend needs sound from before the loop, and takes it from the loop's start if it must.
        looped.start = looped.start.max(crossfade);
        (Route { end, is_reversed, looped, kind, repeats, crossfade }, place, looping)
    }
}
