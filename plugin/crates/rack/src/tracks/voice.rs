//! One track on the audio thread. A quantum in which nothing changes is read and mixed at once. Any other is
//! cut at each command and at the end of each ramp, so that those fall on their frames.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use consort_core::{Patience, Reader, Stream};
use consort_dsp::resample::FRAME;
use consort_dsp::simd::Simd;
use consort_dsp::{QUANTUM, Quantum};
use consort_effects::Stereo;
use consort_effects::space::{Emitter, Head, Mode, Source, Stage, Viewpoint};
use consort_instruments::recording::{Sample, Tape, Windows};

use super::line::Line;
use super::orders::{Command, Cue, Shared};
use super::{TrackState, Tracks};

/// A stream that runs dry fades for so long, and so does it when it goes on.
const DRY_FADE_S: f32 = 0.008;

/// What the voices share.
pub struct Studio {
    pub stage: Stage,
    pub stream: Stream<Sample>,
    pub windows: Windows,
    pub head: Head,
    pub shared: Arc<Shared>,
}

/// What is read in every quantum comes first.
#[repr(C, align(64))]
pub struct Voice {
    /// Until this frame it plays from memory, and only its place in space can change.
    steady_until: u64,
    /// Its volumes while that lasts, and its step before Doppler's effect.
    gains: [f32; 2],
    step: f64,
    state: TrackState,
    /// For how many quanta its emitter has yet to be fed silence.
    ringing: u32,
    tape: Option<Tape>,
    pub emitter: Emitter,

    slot: usize,
    source: Reader<Option<Source>>,
    is_aimed: bool,
    /// In the order of their frames.
    cues: VecDeque<Cue>,
    course: Course,
}

/// What its commands have set going.
#[derive(Default)]
struct Course {
    natural_step: f64,
    speed: Line,
    volumes: [Line; 2],
    /// Of a start, a pause or a stop, and what the voice is once that has fallen to nothing.
    fade: Line,
    after_fade: Option<TrackState>,
    /// Round a seek, with the clip's frame that it goes to and how long the way back up takes.
    dip: Line,
    after_dip: Option<(u64, u64)>,
    /// Round a dry spell of its stream.
    supply: Line,
    /// Whether its first frame has come, paused or not.
    has_begun: bool,
    /// Whether it has been heard since it started or jumped.
    is_under_way: bool,
}

impl Course {
    fn lines(&self) -> [&Line; 6] {
        [&self.speed, &self.volumes[0], &self.volumes[1], &self.fade, &self.dip, &self.supply]
    }

    fn fade_out(&mut self, state: TrackState, frame: u64, frames: u64) {
        self.fade.ramp(0.0, frame, frames);
        self.after_fade = Some(state);
    }
}

impl Voice {
    pub fn new(stage: &Stage, slot: usize, source: Reader<Option<Source>>) -> Self {
        Self {
            steady_until: 0,
            gains: [0.0; 2],
            step: 0.0,
            state: TrackState::Over,
            ringing: 0,
            tape: None,
            emitter: Emitter::new(stage),
            slot,
            source,
            is_aimed: false,
            cues: VecDeque::with_capacity(Tracks::MAX_WAITING + 1),
            course: Course::default(),
        }
    }

    /// Takes a clip, and waits for its [`Command::Begin`].
    pub fn load(&mut self, stage: &Stage, tape: Tape, begin: Command) {
        let Command::Begin { volumes, speed } = begin else {
            unreachable!("a tape comes with its start")
        };
        self.course = Course {
            natural_step: f64::from(tape.sample().info.rate) / f64::from(stage.sample_rate)
                * FRAME as f64,
            speed: Line::level(speed),
            volumes: volumes.map(Line::level),
            dip: Line::level(1.0),
            supply: Line::level(1.0),
            ..Course::default()
        };
        (self.tape, self.state, self.is_aimed) = (Some(tape), TrackState::Waiting, false);
        self.emitter.rest();
    }

    /// Frees its place.
    pub fn unload(&mut self, studio: &mut Studio) {
        // The worker's is the last hold on the clip, if any here is.
        let sample = self.tape.take().map(|tape| Arc::clone(tape.sample()));
        sample.into_iter().for_each(|sample| studio.stream.discard(sample));
        studio.stream.close(self.slot);
        (self.state, self.ringing, self.steady_until) = (TrackState::Over, 0, 0);
        let gauge = &studio.shared.gauges[self.slot];
        gauge.note_obeyed(self.cues.drain(..).count());
        gauge.show(TrackState::Over, 0);
    }

    #[inline(always)]
    pub fn is_over(&self) -> bool {
        self.state == TrackState::Over && self.ringing == 0
    }

    #[inline]
    pub fn report(&self, studio: &Studio) {
        if let Some(tape) = self.tape.as_ref().filter(|_| self.state != TrackState::Over) {
            studio.shared.gauges[self.slot].show(self.state, tape.frame());
        }
    }

    /// Takes up where it is, if it or the listener has moved.
    #[inline]
    pub fn look(
        &mut self,
        stage: &Stage,
        (viewpoint, mode, listener_has_moved): (&Viewpoint, Mode, bool),
    ) {
        let source = match self.source.changed() {
            Some(source) => source,
            None if listener_has_moved || !self.is_aimed => self.source.latest(),
            None => return,
        };
        match source {
            Some(source) => self.emitter.aim(stage, mode, &viewpoint.hear(source)),
            None => self.emitter.unplace(),
        }
        self.is_aimed = true;
    }

    /// Keeps a cue until its frame.
    pub fn expect(&mut self, studio: &Studio, cue: Cue) {
        if self.tape.is_none() {
            return studio.shared.gauges[self.slot].note_obeyed(1);
        }
        self.cues.insert(self.cues.partition_point(|other| other.frame <= cue.frame), cue);
        self.steady_until = self.steady_until.min(cue.frame);
    }

    pub fn obey(&mut self, Cue { frame, frames, command }: Cue) {
        use TrackState::{Over, Paused, Playing, Waiting};
        let (course, is_playing) = (&mut self.course, self.state == Playing);
        let is_stopping = self.state == Over || course.after_fade == Some(Over);
        self.steady_until = 0;
        match command {
            Command::Volume { sides, volume } => {
                let chosen =
                    course.volumes.iter_mut().zip(sides).filter(|(_, is_chosen)| *is_chosen);
                chosen.for_each(|(line, _)| line.ramp(volume, frame, frames));
            }
            Command::Speed(speed) => course.speed.ramp(speed, frame, frames),
            Command::LeaveLoop => self.tape.iter_mut().for_each(Tape::leave_loop),
            Command::Seek(target) => {
                let down = if is_playing { frames / 2 } else { 0 };
                course.dip.ramp(0.0, frame, down);
                course.after_dip = Some((target, if is_playing { frames - down } else { 0 }));
            }
            // A stop can be hastened, but not undone or put off.
            Command::Stop if is_stopping && frame.saturating_add(frames) >= course.fade.end => {}
            Command::Stop => course.fade_out(Over, frame, if is_playing { frames } else { 0 }),
            _ if is_stopping => {}
            Command::Pause => course.fade_out(Paused, frame, if is_playing { frames } else { 0 }),
            Command::Begin { .. } if self.state != Waiting => course.has_begun = true,
            Command::Resume if !course.has_begun => {
                (course.after_fade, self.state) = (None, Waiting)
            }
            Command::Begin { .. } | Command::Resume => {
                course.fade.ramp(1.0, frame, frames);
                (course.after_fade, course.has_begun, self.state) = (None, true, Playing);
            }
        }
    }

    /// Adds a quantum to `out` or to the head, and returns whether there was any sound.
    #[inline(always)]
    pub fn render<S: Simd>(
        &mut self,
        simd: S,
        studio: &mut Studio,
        out: &mut [Stereo],
        now: u64,
    ) -> bool {
        let (mut block, gains, is_stereo, is_sounding);
        match &mut self.tape {
            Some(tape) if now + QUANTUM as u64 <= self.steady_until => {
                (block, gains, is_stereo) = ([Quantum::SILENT; 2], self.gains, tape.is_stereo());
                is_sounding = gains != [0.0; 2] && !self.emitter.is_out_of_earshot();
                tape.set_step((self.step * f64::from(self.emitter.pitch())) as i64);
                if is_sounding {
                    tape.read(
                        simd,
                        (studio.stage.resampler, &mut studio.windows),
                        (&studio.stream, self.slot),
                        &mut block,
                    );
                }
                if !tape.advance(QUANTUM) {
                    (self.state, self.steady_until) = (TrackState::Over, 0);
                }
            }
            _ => {
                (block, gains, is_stereo) = ([Quantum::SILENT; 2], [1.0; 2], true);
                is_sounding = self.render_in_pieces(simd, studio, &mut block, now);
            }
        }
        if !is_sounding && self.ringing == 0 {
            return false;
        }
        let left = block[0].load(simd) * gains[0];
        let right = block[usize::from(is_stereo)].load(simd) * gains[1];
        if self.emitter.is_plain() {
            out[0][0].mix(left);
            out[0][1].mix(right);
        } else if is_stereo || gains[0] != gains[1] {
            self.emitter.render_stereo(&studio.stage, [left, right], out, &mut studio.head);
        } else {
            self.emitter.render_mono(&studio.stage, left, out, &mut studio.head);
        }
        self.ringing = if is_sounding { self.emitter.ringing() } else { self.ringing - 1 };
        true
    }

    /// It is kept apart, so that the usual loop stays small.
    #[inline(never)]
    fn render_in_pieces<S: Simd>(
        &mut self,
        simd: S,
        studio: &mut Studio,
        block: &mut Stereo,
        now: u64,
    ) -> bool {
        let (mut frame, end, mut is_sounding) = (now, now + QUANTUM as u64, false);
        while frame < end {
            self.catch_up(studio, frame);
            self.step = self.course.natural_step * f64::from(self.course.speed.at(frame));
            let Some(tape) = self.tape.as_mut().filter(|_| self.state != TrackState::Over) else {
                break;
            };
            tape.set_step((self.step * f64::from(self.emitter.pitch())) as i64);
            let can_read = !tape.sample().streams() || self.follow_stream(studio, frame);
            let until = self.next_corner(frame).min(end);
            if can_read && self.state == TrackState::Playing {
                let piece = (frame - now) as usize..(until - now) as usize;
                simd.vectorize(
                    #[inline(always)]
                    || self.render_piece(simd, studio, (block, piece), frame),
                );
                is_sounding = true;
            }
            frame = until;
        }

        let Course { volumes, fade, dip, .. } = &self.course;
        let is_level = self.course.lines().iter().all(|line| line.end < end);
        let is_in_memory = self.tape.as_ref().is_some_and(|tape| !tape.sample().streams());
        if is_level && is_in_memory && self.state == TrackState::Playing {
            self.gains = volumes.map(|volume| volume.to * fade.to * dip.to);
            self.steady_until = self.next_corner(end);
        }
        is_sounding
    }

    /// Does what is due by a frame, in order: a ramp that has no length ends before the next cue.
    fn catch_up(&mut self, studio: &Studio, frame: u64) {
        loop {
            let course = &mut self.course;
            if let Some((target, frames)) = course.after_dip.take_if(|_| course.dip.end <= frame) {
                self.tape.iter_mut().for_each(|tape| tape.seek(target));
                course.dip.ramp(1.0, frame, frames);
                course.is_under_way = false;
            }
            if let Some(state) = course.after_fade.take_if(|_| course.fade.end <= frame) {
                self.state = if self.state == TrackState::Over { self.state } else { state };
            }
            let Some(cue) = self.cues.pop_front_if(|cue| cue.frame <= frame) else { break };
            self.obey(cue);
            studio.shared.gauges[self.slot].note_obeyed(1);
        }
    }

    /// The first frame after this one on which a ramp ends or a cue is due.
    fn next_corner(&self, frame: u64) -> u64 {
        let ends = self.course.lines().map(|line| line.end).into_iter().filter(|&end| end > frame);
        ends.chain(self.cues.front().map(|cue| cue.frame)).min().unwrap_or(u64::MAX)
    }

    /// Fades while the disk lags. Returns whether there is anything to read.
    fn follow_stream(&mut self, studio: &mut Studio, frame: u64) -> bool {
        let (Course { supply, is_under_way, .. }, rate) =
            (&mut self.course, studio.stage.sample_rate);
        let tape = self.tape.as_mut().expect("it has a clip");
        let outcome = tape.fetch((&mut studio.stream, self.slot), rate, DRY_FADE_S * rate);
        let fade_frames = if *is_under_way { (DRY_FADE_S * rate) as u64 } else { 0 };
        let is_here = outcome == Ok(true);
        if is_here != (supply.to == 1.0) {
            supply.ramp(f32::from(is_here), frame, fade_frames);
            studio
                .shared
                .starved
                .fetch_add(u64::from(!is_here && (*is_under_way || outcome.is_err())), Relaxed);
        }
        let limit = (Patience::LIMIT.as_secs_f32() * rate) as u64;
        if outcome.is_err() || (!is_here && frame > supply.end + limit) {
            self.state = TrackState::Over;
        }
        is_here || frame < supply.end
    }

    #[inline(always)]
    fn render_piece<S: Simd>(
        &mut self,
        simd: S,
        studio: &mut Studio,
        (block, piece): (&mut Stereo, Range<usize>),
        frame: u64,
    ) {
        let (tape, mut read) = (self.tape.as_mut().expect("it has a clip"), [Quantum::SILENT; 2]);
        tape.read(
            simd,
            (studio.stage.resampler, &mut studio.windows),
            (&studio.stream, self.slot),
            &mut read,
        );
        let Course { volumes, fade, dip, supply, .. } = &self.course;
        let gains = fade.from(simd, frame) * dip.from(simd, frame) * supply.from(simd, frame);
        for (side, (out, volume)) in block.iter_mut().zip(volumes).enumerate() {
            let mut sound = Quantum::SILENT;
            sound.store(
                read[if tape.is_stereo() { side } else { 0 }].load(simd)
                    * (volume.from(simd, frame) * gains),
            );
            out[piece.clone()].copy_from_slice(&sound[..piece.len()]);
        }
        self.course.is_under_way = true;
        if !tape.advance(piece.len()) {
            self.state = TrackState::Over;
        }
    }
}
