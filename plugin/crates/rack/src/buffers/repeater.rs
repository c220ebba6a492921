//! Covering a gap in a sound with its last moments, fading.

use consort_dsp::math;

use super::Frame;

/// The shortest and the longest stretch that is repeated.
const PERIODS_S: [f32; 2] = [0.01, 0.025];
/// Over so long, the end of that stretch is matched to what precedes it, and a join is smoothed.
const JOIN_S: f32 = 0.003;
const FADE_S: f32 = 0.06;

pub struct Repeater {
    /// The last frames that have come, as a ring, and how many those have been.
    past: Box<[Frame]>,
    count: usize,
    periods: [usize; 2],
    join: usize,
    fade_frames: f32,
    gap: Option<Gap>,
    /// What the gap held when the sound came back, and for how many more frames that is blended in.
    ending: (Vec<Frame>, usize),
}

#[derive(Clone, Copy)]
struct Gap {
    period: usize,
    frames: usize,
    /// How far it has faded, and what each frame takes from that.
    height: f32,
    fall: f32,
}

impl Repeater {
    pub fn new(sample_rate: f32) -> Self {
        let ([shortest, longest], join) = (
            PERIODS_S.map(|seconds| (seconds * sample_rate) as usize),
            (JOIN_S * sample_rate) as usize,
        );
        Self {
            past: vec![[0.0; 2]; (longest + join).next_power_of_two()].into(),
            count: 0,
            periods: [shortest, longest],
            join,
            fade_frames: FADE_S * sample_rate,
            gap: None,
            ending: (vec![[0.0; 2]; join], 0),
        }
    }

    /// Whether a gap would be silent.
    pub fn is_silent(&self) -> bool {
        self.count == 0
    }

    pub fn clear(&mut self) {
        (self.count, self.gap, self.ending.1) = (0, None, 0);
    }

    /// The frame that came so many before the last.
    fn back(&self, frames: usize) -> Frame {
        self.count
            .checked_sub(frames + 1)
            .map_or([0.0; 2], |place| self.past[place & (self.past.len() - 1)])
    }

    /// Takes a frame that has come, and gives what is to be played.
    #[inline]
    pub fn pass(&mut self, mut frame: Frame) -> Frame {
        if self.gap.is_some() {
            for place in 0..self.join {
                self.ending.0[place] = self.cover();
            }
            (self.gap, self.ending.1) = (None, self.join);
        }
        if self.ending.1 > 0 {
            let (old, share) = (
                self.ending.0[self.join - self.ending.1],
                math::ease(self.ending.1 as f32 / self.join as f32),
            );
            frame = [0, 1].map(|side| math::flush(frame[side] + (old[side] - frame[side]) * share));
            self.ending.1 -= 1;
        }
        self.past[self.count & (self.past.len() - 1)] = frame;
        self.count += 1;
        frame
    }

    /// Notes that the next frame doesn't follow the last, and has the gap fade in so many frames.
    pub fn begin_gap(&mut self, fade_frames: f32) {
        if self.gap.is_none() && !self.is_silent() {
            self.gap = Some(Gap {
                period: self.likeliest_period(),
                frames: 0,
                height: 1.0,
                fall: 1.0 / fade_frames,
            });
        }
    }

    /// Has the next frame that comes fade in, over whatever is left of the last ones.
    pub fn break_off(&mut self) {
        self.begin_gap(self.fade_frames);
        if self.gap.is_none() {
            self.ending.0.fill([0.0; 2]);
            self.ending.1 = self.join;
        }
    }

    /// Gives a frame in place of one that hasn't come.
    pub fn cover(&mut self) -> Frame {
        self.begin_gap(self.fade_frames);
        let Some(mut gap) = self.gap else { return [0.0; 2] };
        let place = gap.frames % gap.period;
        let (repeated, last, before) =
            (self.back(gap.period - 1 - place), self.back(0), self.back(gap.period));
        // Whatever step is left at the join is spread out.
        let step = math::ease(1.0 - (place as f32 / self.join as f32).min(1.0));
        (gap.frames, gap.height) = (gap.frames + 1, gap.height - gap.fall);
        self.gap = Some(gap);
        if gap.height <= 0.0 {
            self.clear();
        }
        [0, 1].map(|side| {
            math::flush(
                (repeated[side] + (last[side] - before[side]) * step)
                    * math::ease(gap.height.max(0.0)),
            )
        })
    }

    /// The lag at which the last frames are most like earlier ones.
    fn likeliest_period(&self) -> usize {
        const POINTS: usize = 16;
        let unlikeness = |period: &usize| {
            let apart = |back: usize| {
                let (now, then) = (self.back(back), self.back(back + period));
                (now[0] - then[0]).abs() + (now[1] - then[1]).abs()
            };
            (0..POINTS)
                .map(|point| apart(point * point * self.join / (POINTS * POINTS)))
                .sum::<f32>()
                .to_bits()
        };
        (self.periods[0]..self.periods[1]).min_by_key(unlikeness).unwrap_or(1)
    }
}
