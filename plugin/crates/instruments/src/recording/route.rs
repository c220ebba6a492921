//! The way that a voice takes through its sample, with its loops laid end to end. Along that way the
//! sound is one unbroken signal, so the interpolator reads across a seam as it does anywhere.

use std::ops::Range;

use consort_formats::audio::LoopKind;

/// More repeats than any note lasts.
pub const FOR_EVER: i64 = 1 << 31;

/// Places on the way are frames from its beginning, which is the sample's end if it is reversed.
#[derive(Clone, Debug, Default)]
pub struct Route {
    /// The sample's frame after the last that is played.
    pub end: i64,
    pub is_reversed: bool,
    /// The loop's places on its first pass.
    pub looped: Range<i64>,
    pub kind: LoopKind,
    pub repeats: i64,
    /// In frames. It is no longer than the loop, or than what precedes that.
    pub crossfade: i64,
}

/// Places that follow each other in the sample.
#[derive(Clone, Copy)]
pub struct Run {
    /// How many there are.
    pub len: i64,
    /// The sample's frame for the first, or `None` in a silence.
    pub frame: Option<i64>,
    /// 1 or −1.
    pub direction: i64,
    /// In a crossfade: the frame that is fading in, and how many frames have passed.
    pub blend: Option<(i64, i64)>,
}

impl Route {
    fn loop_len(&self) -> i64 {
        self.looped.end - self.looped.start
    }

    /// The place after the last.
    pub fn len(&self) -> i64 {
        self.end + self.repeats * self.loop_len()
    }

    /// How often the loop has been repeated before a place.
    #[inline]
    fn pass(&self, place: i64) -> i64 {
        match self.repeats == 0 || place < self.looped.end {
            true => 0,
            false => ((place - self.looped.start) / self.loop_len()).min(self.repeats),
        }
    }

    /// Forgets the passes before a place, for a voice that goes on from a frame of the first.
    pub fn begin_again(&mut self, place: i64, frame: i64) {
        if frame >= self.looped.end {
            self.repeats = 0;
        } else if self.repeats != FOR_EVER {
            self.repeats -= self.pass(place);
        }
    }

    /// The run from a place on.
    #[inline]
    pub fn run(&self, place: i64) -> Run {
        let silence = |len| Run { len, frame: None, direction: 1, blend: None };
        let (Range { start, end }, len) = (self.looped.clone(), self.loop_len());
        let pass = self.pass(place);
        let (mut at, is_last) = (place - pass * len, pass == self.repeats);
        if at < 0 {
            return silence(-at);
        } else if at >= self.end {
            return silence(i64::MAX);
        }
        let is_backward = at < end
            && pass > 0
            && (self.kind == LoopKind::Backward
                || (self.kind == LoopKind::Alternate && pass % 2 == 1));
        let fade_start = end - self.crossfade;
        let (until, blend) = match is_last {
            true => (if is_backward { end } else { self.end }, None),
            false if at < fade_start => (fade_start, None),
            false => (end, Some((self.frame(at - len), at - fade_start))),
        };
        let run_len = until - at;
        if is_backward {
            at = start + end - 1 - at;
        }
        Run {
            len: run_len,
            frame: Some(self.frame(at)),
            direction: if is_backward != self.is_reversed { -1 } else { 1 },
            blend,
        }
    }

    fn frame(&self, at: i64) -> i64 {
        if self.is_reversed { self.end - 1 - at } else { at }
    }

    /// The runs that cover some places, each cut to them.
    #[inline]
    pub fn runs(&self, mut places: Range<i64>) -> impl Iterator<Item = Run> {
        std::iter::from_fn(move || {
            let run = (!places.is_empty()).then(|| self.run(places.start))?;
            let len = run.len.min(places.end - places.start);
            places.start += len;
            Some(Run { len, ..run })
        })
    }

    /// Makes the pass that has been read up to a place the last, or else the first that can be.
    pub fn leave_loop(&mut self, place: i64) {
        if self.repeats > 0 {
            let pass = (place + self.crossfade - self.looped.start).max(0) / self.loop_len();
            // A loop that goes to and fro is left on its way forward.
            self.repeats = self
                .repeats
                .min(pass + if self.kind == LoopKind::Alternate { pass % 2 } else { 0 });
        }
    }

    /// Forgets passes that lie well before a place, so that places stay small however long a note is
    /// held. Returns how much earlier all places are now.
    pub fn rewind(&mut self, place: i64) -> i64 {
        let behind = place - self.looped.end - consort_dsp::resample::MAX_SPAN as i64;
        if self.repeats < 3 || behind < 2 * self.loop_len() {
            return 0;
        }
        let passes = (behind / self.loop_len()).min(self.repeats - 1) / 2 * 2;
        if self.repeats != FOR_EVER {
            self.repeats -= passes;
        }
        passes * self.loop_len()
    }
}
