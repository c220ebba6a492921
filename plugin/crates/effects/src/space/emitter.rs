//! One source's sound on its way to the speakers or the ears.

use consort_dsp::lanes::Lanes;
use consort_dsp::resample::{FRAME, Resampler};
use consort_dsp::simd::Simd;
use consort_dsp::{DelayLine, Frames, QUANTUM, Smoothers, Smoothing, math};

use super::hrtf::{Blend, MAX_LAG_S};
use super::speakers::Shares;
use super::{Filters, Head, Heard, Layout};
use crate::Stereo;

/// How a sound is placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// It isn't: its left and right go to the front pair as they are.
    Off,
    /// By its level in each speaker.
    Pan,
    /// By what a head does to it, for headphones. With more than two speakers, it is panned.
    Binaural,
}

/// The lanes that glide, after the direction's three.
const PANNED: usize = 3;
const BINAURAL: usize = 4;
const PLAIN: usize = 5;
const WIDTH: usize = 6;
const PITCH: usize = 7;
const UNPLACED: Lanes = Lanes([0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0]);

/// What all the emitters of one output have in common.
#[derive(Clone, Copy)]
pub struct Stage {
    /// The speakers.
    pub layout: Layout,
    /// Frames a second.
    pub sample_rate: f32,
    /// What reads between frames.
    pub resampler: Resampler,
    smoothing: Smoothing,
}

impl Stage {
    /// Make it off the audio thread.
    pub fn new(layout: Layout, sample_rate: f32) -> Self {
        Self {
            layout,
            sample_rate,
            resampler: Resampler::shared(),
            smoothing: Smoothing::knob(sample_rate),
        }
    }
}

/// Glides after where a source is heard, and renders it there. Each quantum, [`steer`](Self::steer) it and
/// then render it.
#[repr(C)]
pub struct Emitter {
    is_moving: bool,
    /// Whether the start and the end of this quantum differ.
    has_moved: bool,
    /// Whether the speakers get any of this quantum.
    is_panned: bool,
    is_new: bool,
    /// For how many more quanta its ears have sound.
    ringing: u32,
    now: Lanes,
    /// At the start and at the end of this quantum: the speakers' gains for the middle and for the side.
    shares: [[Shares; 2]; 2],
    target: Lanes,
    glide: Smoothers,
    before: Lanes,
    ears: Box<Ears>,
}

struct Ears {
    lines: [DelayLine; 2],
    /// At the start and at the end of this quantum.
    bearings: [Bearing; 2],
    /// How many quanta a sound stays in the lines.
    memory: u32,
}

#[derive(Clone, Copy, Default)]
struct Bearing {
    gain: f32,
    width: f32,
    blend: Blend,
    lags: [i64; 2],
}

impl Emitter {
    /// One that isn't placed.
    pub fn new(stage: &Stage) -> Self {
        let max_lag = (MAX_LAG_S * stage.sample_rate) as usize + 1;
        let ears = Ears {
            lines: [0; 2].map(|_| DelayLine::for_lags(max_lag)),
            bearings: Default::default(),
            memory: (max_lag + 2 * DelayLine::LEAST_LAG).div_ceil(QUANTUM) as u32,
        };
        Self {
            is_moving: true,
            has_moved: false,
            is_panned: false,
            is_new: true,
            ringing: 0,
            now: UNPLACED,
            before: UNPLACED,
            shares: Default::default(),
            target: UNPLACED,
            glide: Smoothers::at(UNPLACED),
            ears: Box::new(ears),
        }
    }

    /// Says where to go.
    #[inline]
    pub fn aim(&mut self, stage: &Stage, mode: Mode, heard: &Heard) {
        let Heard { direction: [x, y, z], gain, width, pitch, .. } = *heard;
        self.target = Lanes(match mode {
            Mode::Off => return self.unplace(),
            Mode::Binaural if stage.layout == Layout::Stereo => {
                [x, y, z, 0.0, gain, 0.0, width, pitch]
            }
            Mode::Binaural | Mode::Pan => [x, y, z, gain, 0.0, 0.0, width, pitch],
        });
        self.is_moving = true;
    }

    /// Has it go back to being heard as it is.
    pub fn unplace(&mut self) {
        self.is_moving |= std::mem::replace(&mut self.target, UNPLACED) != UNPLACED;
    }

    /// Notes a silence: it forgets its sound, and the next one begins where it is aimed.
    pub fn rest(&mut self) {
        if !std::mem::replace(&mut self.is_new, true) {
            self.ears.lines.iter_mut().for_each(DelayLine::clear);
        }
        (self.is_moving, self.ringing) = (true, 0);
    }

    /// Whether this quantum needn't be rendered, since the source is heard as it is.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.now[PLAIN] == 1.0 && !self.has_moved && self.ringing == 0
    }

    /// Whether nothing of this quantum would be heard.
    #[inline(always)]
    pub fn is_out_of_earshot(&self) -> bool {
        !self.is_panned && self.ringing == 0
    }

    /// For how many quanta it is still heard after its source has ended.
    pub fn ringing(&self) -> u32 {
        self.ringing
    }

    /// Doppler's ratio in this quantum.
    #[inline(always)]
    pub fn pitch(&self) -> f32 {
        self.now[PITCH]
    }

    /// Its level on each frame of this quantum, wherever it is heard.
    #[inline(always)]
    pub fn gains<S: Simd>(&self, simd: S) -> Frames<S> {
        let [from, to] =
            [self.before, self.now].map(|lanes| lanes[PANNED] + lanes[BINAURAL] + lanes[PLAIN]);
        Frames::ramp(simd, from, to)
    }

    /// Moves on by a quantum.
    #[inline(always)]
    pub fn steer<S: Simd>(&mut self, simd: S, stage: &Stage, filters: &Filters) {
        if !(self.is_moving | self.has_moved) {
            return;
        }
        let is_new = std::mem::take(&mut self.is_new);
        if is_new {
            self.glide = Smoothers::at(self.target);
        }
        let (now, has_arrived) = self.glide.follow(self.target.load(simd), stage.smoothing);
        let before = if is_new { now } else { self.now };
        (self.before, self.now) = (before, now);
        (self.has_moved, self.is_moving) = (self.is_moving && !is_new, !has_arrived);
        let direction = [now[0], now[1], now[2]];
        let width = now[WIDTH] * (1.0 - now[0].abs());

        self.is_panned = before[PANNED] + before[PLAIN] + now[PANNED] + now[PLAIN] > 0.0;
        let mut shares = <[Shares; 2]>::default();
        if self.is_panned {
            shares = stage.layout.pan(direction);
            for (shares, gain) in shares.iter_mut().zip([now[PANNED], now[PANNED] * width]) {
                shares.as_flattened_mut().iter_mut().for_each(|share| *share *= gain);
            }
            let [[[left, right], ..], [[wide_left, wide_right], ..]] = &mut shares;
            let plain = now[PLAIN];
            (*left, *right) = (*left + plain, *right + plain);
            (*wide_left, *wide_right) = (*wide_left + plain, *wide_right - plain);
        }
        self.shares = [if is_new { shares } else { self.shares[1] }, shares];

        if now[BINAURAL] > 0.0 || self.ringing > 0 || is_new {
            let blend = Blend::of(direction);
            let lag = filters.left_lag(&blend) * FRAME as f32;
            let mut bearing = Bearing {
                gain: now[BINAURAL],
                width,
                blend,
                lags: [lag.max(0.0) as i64, (-lag).max(0.0) as i64],
            };
            let last = match (is_new, self.ringing) {
                (true, _) => bearing,
                (false, 0) => Bearing { gain: 0.0, ..bearing },
                (false, _) => self.ears.bearings[1],
            };
            // Only another HRTF can make a lag leap.
            for (lag, last) in bearing.lags.iter_mut().zip(last.lags) {
                let reached = (*lag)
                    .clamp(last - DelayLine::MAX_CATCHING_UP, last + DelayLine::MAX_CATCHING_UP);
                self.is_moving |= std::mem::replace(lag, reached) != reached;
            }
            self.ears.bearings = [last, bearing];
            if last.gain + bearing.gain > 0.0 {
                self.ringing = self.ears.memory + 1;
            }
        }
    }

    /// Adds a quantum of a mono sound to the speakers' `pairs`, or to the `head`.
    #[inline(always)]
    pub fn render_mono<S: Simd>(
        &mut self,
        stage: &Stage,
        sound: Frames<S>,
        pairs: &mut [Stereo],
        head: &mut Head,
    ) {
        self.render(stage, (sound, None), pairs, head);
    }

    /// The same for left and right. What they have in common is placed just as a mono sound is. What sets
    /// them apart is added on the left, and taken away on the right.
    #[inline(always)]
    pub fn render_stereo<S: Simd>(
        &mut self,
        stage: &Stage,
        [left, right]: [Frames<S>; 2],
        pairs: &mut [Stereo],
        head: &mut Head,
    ) {
        self.render(stage, ((left + right) * 0.5, Some((left - right) * 0.5)), pairs, head);
    }

    #[inline(always)]
    fn render<S: Simd>(
        &mut self,
        stage: &Stage,
        (middle, side): (Frames<S>, Option<Frames<S>>),
        pairs: &mut [Stereo],
        head: &mut Head,
    ) {
        let (simd, [from, to]) = (middle.simd(), &self.shares);
        if self.is_panned {
            for (pair, speakers) in pairs.iter_mut().enumerate().take(from[0].len()) {
                for (at, speaker) in speakers.iter_mut().enumerate() {
                    let mut sound = middle * Frames::ramp(simd, from[0][pair][at], to[0][pair][at]);
                    if let Some(side) = side {
                        sound += side * Frames::ramp(simd, from[1][pair][at], to[1][pair][at]);
                    }
                    speaker.mix(sound);
                }
            }
        }
        if self.ringing > 0 {
            let Ears { lines: [left, right], bearings: [from, to], .. } = &mut *self.ears;
            let gains = Frames::ramp(simd, from.gain, to.gain);
            let sounds = match side {
                None => [math::flush(middle * gains); 2],
                Some(side) => {
                    let side = side * Frames::ramp(simd, from.width, to.width);
                    [math::flush((middle + side) * gains), math::flush((middle - side) * gains)]
                }
            };
            let left = left.pass(sounds[0], stage.resampler, [from.lags[0], to.lags[0]]);
            let right = right.pass(sounds[1], stage.resampler, [from.lags[1], to.lags[1]]);
            head.feed([left, right], [&from.blend, &to.blend]);
            self.ringing -= u32::from(from.gain + to.gain == 0.0);
        }
    }
}
