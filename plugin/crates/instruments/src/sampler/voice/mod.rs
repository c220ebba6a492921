//! One region being played. Its controls are worked out only when something moves, and then only
//! every few quanta; in between, its step, gains and filters follow straight lines.

mod controls;
mod envelope;
mod lfo;

mod start;
mod steer;
mod tuning;

use consort_core::{Failure, Stream};
use consort_dsp::filter::{MAX_SECTIONS, Sections, Tuning};
use consort_dsp::{QUANTUM, Quantum, prefetch};
use consort_formats::bank::{Ending, Region, Shape};

use self::controls::Controls;
use self::envelope::{Course, Plan};

use self::tuning::Setting;
use super::fader::{Contour, Fader};
use super::player::Stroke;
use super::sound::Sample;
use super::{SamplerKnobs, Stage};
use crate::recording::playhead::Playhead;

type Registers = [f32; 256];
/// For each channel of the sample: to the left, the right, the reverb and the chorus.
type Gains = [[f32; 4]; 2];

/// Long enough not to click on a low note, short enough to pass for a cut.
const FADE_S: f32 = 0.008;
/// A voice that will only get quieter ends at the level of the last of 16 bits.
const INAUDIBLE: f32 = 1.0 / 32_768.0;
/// A note whose first pages aren't in memory waits no longer than this for them.
const LONGEST_WAIT_S: f32 = 0.25;

/// In the order in which voices are given up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Life {
    #[default]
    Over,
    Fading,
    /// Another voice has cut it off.
    Cut,
    Released,
    Held,
}

/// What is read in every quantum comes first.
#[derive(Default)]
#[repr(C, align(64))]
pub struct Voice {
    pub life: Life,
    pub channels: u8,
    pub is_short: bool,
    pub streams: bool,
    /// How many sections it uses.
    pub depth: u8,
    /// Whether its gains or its sections are on their way somewhere.
    gains_move: bool,
    pub sections_move: bool,
    /// Whether its gains are zero, and stay so.
    pub is_mute: bool,
    /// Whether its envelope stands still until its next corner.
    is_level: bool,
    /// Below this, it is looked at to see whether it has ended.
    least_level: f32,
    /// Its envelope's level on the first frame of the next quantum, what takes that on by a quantum,
    /// and the frame of its next corner.
    level: f64,
    stride: [f64; 2],
    corner: u64,
    /// The frame of its first sample, and of the next quantum in which it needs steering.
    pub start: u64,
    pub due: u64,
    step_rise: i64,
    gains: Gains,
    pub playhead: Playhead,
    gains_rise: Gains,

    pub sections: Sections,

    course: Course,
    pub region: u32,
    /// The recording that each channel comes from. A SoundFont's stereo pair has two.
    pub recordings: [u32; 2],
    /// How far the second of such a pair is panned from the first.
    pan_apart: Option<f32>,
    pub stroke: Stroke,
    /// Whether the player or a knob has moved since it was last steered.
    is_stale: bool,
    /// Whether the end of its note leaves it playing.
    pub is_one_shot: bool,
    leaves_loop: bool,
    waited_frames: u32,
    /// How far its note lies from the root key, and its step on that key.
    keys_from_root: f32,
    natural_step: f64,
    /// What its note adds: semitones, and gains for left and right.
    bend: f32,
    own_gains: [f32; 2],
    aims: Aims,
    controls: Box<Controls>,
}

/// Where a voice is heading, with the settings that each aim has been worked out from.
#[derive(Default)]
struct Aims {
    /// The frame on which it gets there.
    frame: u64,
    cents: f32,
    step: i64,
    levels: [f32; 7],
    gains: Gains,
    /// The place of each filter's section, once it has one.
    places: [Option<u8>; MAX_SECTIONS],
    filters: [Option<(Setting, Tuning)>; MAX_SECTIONS],
}

impl Voice {
    /// Asks for the lines of the cache that are read in every quantum.
    #[inline(always)]
    pub fn prefetch(voice: *const Self) {
        prefetch(voice, 3);
        prefetch(voice.wrapping_byte_add(std::mem::offset_of!(Self, sections)), 1);
    }

    fn plan<'a>(controls: &'a Controls, region: &'a Region, stage: &Stage<'_>) -> Plan<'a> {
        let SamplerKnobs { attack_s, decay_s, sustain, release_s, .. } = *stage.knobs;
        let knobs = Some([attack_s, decay_s, sustain, release_s]);
        Plan {
            envelope: &region.wiring.level,
            registers: &controls.set,
            sample_rate: stage.sample_rate,
            knobs,
        }
    }

    /// Has it steered in the next quantum, since something that it follows has moved.
    pub fn disturb(&mut self) {
        (self.is_stale, self.due) = (true, 0);
    }

    /// How loud it can be now, at most.
    pub fn loudness(&self) -> f32 {
        self.level.abs() as f32 * loudest(&self.gains)
    }

    /// Its note has ended.
    pub fn release(&mut self, stage: &Stage<'_>, frame: u64) {
        let shortest = (stage.region(self.region).voicing.shortest_s * stage.sample_rate) as u64;
        self.end(stage, frame.max(self.start + shortest), Ending::Release, Life::Released);
    }

    /// Another voice cuts it off.
    pub fn cut(&mut self, stage: &Stage<'_>, frame: u64) {
        self.end(stage, frame, stage.region(self.region).voicing.ending, Life::Cut);
    }

    /// Ends within milliseconds, without a click.
    pub fn fade(&mut self, stage: &Stage<'_>, frame: u64) {
        self.end(stage, frame, Ending::Within(FADE_S, Shape::Curved(0.0)), Life::Fading);
    }

    fn end(&mut self, stage: &Stage<'_>, frame: u64, ending: Ending, life: Life) {
        if life < self.life {
            self.life = if frame < self.start { Life::Over } else { life };
            self.course.end_at(frame, ending);
            self.corner = self.course.corner;
            self.controls.release(stage.region(self.region), frame);
            if std::mem::take(&mut self.leaves_loop) {
                self.playhead.leave_loop(stage.knobs.quality);
            }
            self.due = 0;
        }
    }

    /// Whether it needs more than [`Mixdown`](super::mixdown::Mixdown) does in this quantum.
    #[inline(always)]
    pub fn needs_care(&self, now: u64) -> bool {
        self.due <= now || self.streams || self.is_faint()
    }

    #[inline(always)]
    fn is_faint(&self) -> bool {
        self.level.abs() as f32 <= self.least_level
    }

    /// Does all but render. Returns false if its stream has run dry just now.
    #[inline(never)]
    pub fn care(
        &mut self,
        stage: &Stage<'_>,
        (stream, cursor): (&mut Stream<Sample>, usize),
        now: u64,
    ) -> Result<bool, Failure> {
        let region = stage.region(self.region);
        if !self.is_playing(now) {
            return Ok(true);
        } else if self.due <= now {
            self.steer(stage, now);
        }
        if self.is_faint() && self.start < now && self.course.is_dying(&region.wiring.level) {
            // A controller may yet turn up a note that is held.
            let gain = loudest(&self.gains).max(loudest(&self.aims.gains));
            let gain = if self.life == Life::Held && !self.is_one_shot {
                gain.max(stage.sound.bank.gain)
            } else {
                gain
            };
            let peak = |recording: u32| {
                stage.sound.samples[recording as usize].peak_from(self.playhead.earliest_frame())
            };
            let least = (INAUDIBLE
                / (gain * peak(self.recordings[0]).max(peak(self.recordings[1]))).max(1e-9))
            .min(1.0);
            let level = self.level.abs() as f32;
            // What is left of the sample gets quieter too, so it is looked at again after a while.
            self.least_level = least.max(0.7 * level);
            if level <= least {
                self.life = Life::Over;
            }
        }
        if !self.streams || self.life == Life::Over {
            return Ok(true);
        }
        let timing = (stage.sample_rate, FADE_S * stage.sample_rate);
        let mut is_here = true;
        for (channel, &recording) in self.recordings
            [..1 + usize::from(self.recordings[0] != self.recordings[1])]
            .iter()
            .enumerate()
        {
            let sample = &stage.sound.samples[recording as usize];
            is_here &= self.playhead.fetch(
                (stream, cursor + channel),
                sample,
                stage.knobs.quality,
                timing,
            )?;
        }
        if is_here || self.life == Life::Fading {
            return Ok(true);
        } else if self.start >= now
            && (self.waited_frames as f32) < LONGEST_WAIT_S * stage.sample_rate
        {
            self.put_off(stage);
            return Ok(true);
        }
        self.fade(stage, now);
        Ok(false)
    }

    /// Whether it sounds in the quantum that begins `now`.
    pub fn is_playing(&self, now: u64) -> bool {
        self.life != Life::Over && self.start < now + QUANTUM as u64
    }

    #[cold]
    #[inline(never)]
    fn levels_round_corners(&mut self, stage: &Stage<'_>, now: u64) -> Quantum {
        let plan = Self::plan(&self.controls, stage.region(self.region), stage);
        let (mut levels, mut frame, end) = (Quantum::SILENT, now, now + QUANTUM as u64);
        while frame < end {
            self.course.advance(&plan, frame);
            let until = self.course.corner.min(end);
            let [from, to] = [frame, until].map(|frame| self.course.level(frame));
            let rise = (to - from) / (until - frame) as f32;
            for (step, level) in
                levels[(frame - now) as usize..(until - now) as usize].iter_mut().enumerate()
            {
                *level = from + rise * step as f32;
            }
            frame = until;
        }
        self.course.advance(&plan, end);
        (self.level, self.stride, self.corner) =
            (self.course.level(end).into(), self.course.stride(QUANTUM), self.course.corner);
        self.is_level = self.stride == [1.0, 0.0];
        self.least_level = if self.course.is_dying(plan.envelope) { f32::MAX } else { -1.0 };
        levels
    }

    /// Sets the faders of its channels for this quantum, and moves on.
    #[inline(always)]
    pub fn advance<const CHANNELS: usize>(
        &mut self,
        (stage, now): (&Stage<'_>, u64),
        faders: &mut [Fader; CHANNELS],
        curves: &mut [Quantum; CHANNELS],
    ) {
        let (from, mut contour, mut level) = (self.level, Contour::Flat, 1.0);
        if self.corner <= now + QUANTUM as u64 {
            (*curves, contour) =
                ([self.levels_round_corners(stage, now); CHANNELS], Contour::Curve);
        } else if self.is_level {
            level = from as f32;
        } else {
            self.level = from * self.stride[0] + self.stride[1];
            contour = Contour::Line(from as f32, ((self.level - from) / QUANTUM as f64) as f32);
        }
        for (fader, gains) in faders.iter_mut().zip(&self.gains) {
            (fader.contour, fader.gains, fader.rises) = (contour, scaled(gains, level), None);
        }
        if self.gains_move {
            for (fader, rises) in faders.iter_mut().zip(&self.gains_rise) {
                fader.rises = Some(scaled(rises, level / QUANTUM as f32));
            }
            for (gain, rise) in
                self.gains.as_flattened_mut().iter_mut().zip(self.gains_rise.as_flattened())
            {
                *gain += rise;
            }
        }
        self.playhead.position += QUANTUM as i64 * self.playhead.step;
        self.playhead.step += self.step_rise;
        if self.playhead.is_past_its_run() {
            self.pass_a_seam(stage, now);
        }
    }

    #[cold]
    #[inline(never)]
    fn pass_a_seam(&mut self, stage: &Stage<'_>, now: u64) {
        self.playhead.rewind();
        if self.playhead.is_over(stage.knobs.quality) {
            // A filter rings on.
            if self.depth > 0 {
                self.fade(stage, now + QUANTUM as u64)
            } else {
                self.life = Life::Over
            }
        }
    }
}

#[inline(always)]
fn scaled(&[left, right, reverb, chorus]: &[f32; 4], by: f32) -> [f32; 4] {
    [left * by, right * by, reverb * by, chorus * by]
}

fn loudest(gains: &Gains) -> f32 {
    let side = |side: usize| gains[0][side].abs() + gains[1][side].abs();
    side(0).max(side(1))
}
