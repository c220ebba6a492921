//! Reading a sample along a route, from memory or from the stream.

use std::ops::Range;
use std::sync::Arc;

use consort_core::{CURSOR_PAGES, Failure, Stream};
use consort_dsp::resample::{FRAME, MAX_SPAN, Quality, Resampler};
use consort_dsp::simd::Simd;
use consort_dsp::{QUANTUM, Quantum, math, prefetch};

use super::Sample;
use super::pages::{Kept, PAGE_FRAMES, Page};
use super::route::{Route, Run};

const PAGE: i64 = PAGE_FRAMES as i64;
/// Pages are ordered this far ahead.
const READ_AHEAD_S: f32 = 0.3;
/// The stream is looked at again after so many frames.
const SLACK: i64 = 1024;

/// Where a voice is in its sample.
#[derive(Default)]
#[repr(C)]
pub struct Playhead {
    /// Along the route.
    pub position: i64,
    pub step: i64,
    /// Places that are the sample's frames plus an offset, where no copy is needed.
    straight: (Range<i64>, i64),
    /// A sample that is all in memory, kept here to spare each quantum a chain of cache misses.
    pub whole: Option<Page>,
    /// By channel: the stream has all that lies before this place.
    fetched: [i64; 2],
    route: Route,
}

/// Where the frames round a seam, or of two pages, are put together.
pub struct Windows {
    pub(crate) short: [Vec<i16>; 2],
    pub(crate) float: [Vec<f32>; 2],
}

impl Default for Windows {
    fn default() -> Self {
        Self {
            short: [0; 2].map(|_| vec![0; MAX_SPAN]),
            float: [0; 2].map(|_| vec![0.0; MAX_SPAN]),
        }
    }
}

/// The frames that one voice can reach.
#[derive(Clone, Copy)]
pub struct Frames<'a> {
    pub samples: &'a [Arc<Sample>],
    /// The recording that each channel comes from.
    pub recordings: &'a [u32; 2],
    pub stream: &'a Stream<Sample>,
    /// The first of its two cursors.
    pub cursor: usize,
}

impl<'a> Frames<'a> {
    /// The first frame of the page that holds a frame, and a channel of that page if it is here.
    #[inline]
    fn page_at<T: Kept>(self, channel: usize, frame: i64) -> (i64, &'a [T]) {
        let sample = &self.samples[self.recordings[channel] as usize];
        let number = if sample.streams() { frame / PAGE } else { 0 };
        let cursor = self.cursor + usize::from(self.recordings[channel] != self.recordings[0]);
        let page = sample.page(number as u32).or_else(|| self.stream.page(cursor, number as u32));
        (number * PAGE, page.map_or(&[], |page| T::of(page, channel)))
    }

    /// Calls `put` with each of a channel's samples along a run. What isn't here is silent.
    #[inline(always)]
    fn copy<T: Kept>(
        self,
        channel: usize,
        (mut frame, direction): (i64, i64),
        mut out: &mut [T],
        mut put: impl FnMut(&mut T, T),
    ) {
        while !out.is_empty() {
            let (first, plane) = self.page_at::<T>(channel, frame);
            let (len, at) = (plane.len(), (frame - first) as usize);
            if at >= len {
                return out.iter_mut().for_each(|out| put(out, T::default()));
            }
            let count = out.len().min(if direction > 0 { len - at } else { at + 1 });
            let piece = out.split_off_mut(..count).expect("there is that much room").iter_mut();
            match direction {
                1 => piece.zip(&plane[at..]).for_each(|(out, sample)| put(out, *sample)),
                _ => {
                    piece.zip(plane[..=at].iter().rev()).for_each(|(out, sample)| put(out, *sample))
                }
            }
            frame += direction * count as i64;
        }
    }
}

impl Playhead {
    pub fn new(route: Route, place: i64, whole: Option<Page>) -> Self {
        Self {
            position: place * FRAME,
            step: FRAME,
            straight: (0..0, 0),
            whole,
            fetched: [i64::MIN; 2],
            route,
        }
    }

    pub fn place(&self) -> i64 {
        self.position >> 32
    }

    /// The sample's frame that is being played.
    pub fn frame(&self) -> Option<i64> {
        self.route.run(self.place()).frame
    }

    /// The first of the sample's frames that may yet be played.
    pub fn earliest_frame(&self) -> i64 {
        match &self.route {
            Route { is_reversed: true, .. } => 0,
            Route { repeats: 0, .. } => self.place(),
            Route { looped, crossfade, .. } => self.place().min(looped.start - crossfade),
        }
    }

    /// Asks for the frames that it reads next, in the usual case of 16 bits in memory.
    #[inline(always)]
    pub fn prefetch(&self) {
        if let Some(Page::Short([left, right])) = &self.whole {
            let frame = (self.place() + self.straight.1) as usize;
            prefetch(left.as_ptr().wrapping_add(frame), 2);
            prefetch(right.as_ptr().wrapping_add(frame), 2);
        }
    }

    /// Whether it has left the places that it knows to lie in a row.
    #[inline(always)]
    pub fn is_past_its_run(&self) -> bool {
        self.place() >= self.straight.0.end
    }

    /// Whether all that is left is silence.
    pub fn is_over(&self, quality: Quality) -> bool {
        self.span(quality).start >= self.route.len()
    }

    #[inline(always)]
    fn span(&self, quality: Quality) -> Range<i64> {
        Resampler::span(quality, self.position, self.step)
    }

    pub fn leave_loop(&mut self, quality: Quality) {
        self.route.leave_loop(self.span(quality).end);
        (self.straight.0, self.fetched) = (0..0, [i64::MIN; 2]);
    }

    /// Goes to a frame of a sample that is played forward.
    pub fn seek(&mut self, frame: i64) {
        self.route.begin_again(self.place(), frame);
        *self = Self { step: self.step, ..Self::new(self.route.clone(), frame, self.whole.take()) };
    }

    /// Keeps its place small, however long a loop is held.
    pub fn rewind(&mut self) {
        const FAR: i64 = 3 << 29;
        if self.place() <= FAR {
            return;
        }
        let places = self.route.rewind(self.place());
        self.position -= places * FRAME;
        (self.straight.0, self.fetched) =
            (0..0, self.fetched.map(|place| place.saturating_sub(places)));
    }

    /// Renders a quantum of each of the sample's channels.
    #[inline(always)]
    pub fn read<'a, S: Simd, T: Kept, const CHANNELS: usize>(
        &mut self,
        simd: S,
        (resampler, quality): (Resampler, Quality),
        frames: impl FnOnce() -> Frames<'a>,
        spare: &mut [Vec<T>; 2],
        out: &mut [Quantum; CHANNELS],
    ) {
        let pace = (quality, self.position, self.step);
        let span = Resampler::span(Quality::Standard, self.position, self.step);
        let (Range { start, end }, offset) = self.straight.clone();
        let mut windows: [&[T]; CHANNELS] = [&[]; CHANNELS];
        match &self.whole {
            Some(page)
                if quality == Quality::Standard && start <= span.start && span.end <= end =>
            {
                for (channel, window) in windows.iter_mut().enumerate() {
                    *window = &T::of(page, channel)[(span.start + offset) as usize..];
                    prefetch_after(window, &span);
                }
            }
            _ => {
                let (span, frames) = (self.span(quality), frames());
                for (channel, (window, spare)) in windows.iter_mut().zip(spare).enumerate() {
                    *window = Self::window(
                        (&self.route, &mut self.straight),
                        frames,
                        channel,
                        span.clone(),
                        spare,
                    );
                }
            }
        }
        resampler.read(simd, pace, windows, out);
    }

    /// One channel's frames for some places: in their page if they lie in a row there, or else copied.
    #[inline(never)]
    fn window<'a, T: Kept>(
        (route, straight): (&Route, &mut (Range<i64>, i64)),
        frames: Frames<'a>,
        channel: usize,
        span: Range<i64>,
        spare: &'a mut [T],
    ) -> &'a [T] {
        let (run, len) = (route.run(span.start), (span.end - span.start) as usize);
        if let Run { frame: Some(frame), direction: 1, blend: None, .. } = run {
            *straight = (span.start..span.start + run.len, frame - span.start);
            let (first, page) = frames.page_at(channel, frame);
            if let Some(window) = page
                .get((frame - first) as usize..)
                .and_then(|rest| rest.get(..len))
                .filter(|_| run.len >= len as i64)
            {
                prefetch_after(window, &span);
                return window;
            }
        }
        Self::assemble(route, frames, channel, span, &mut spare[..len]);
        &spare[..len]
    }

    fn assemble<T: Kept>(
        route: &Route,
        frames: Frames<'_>,
        channel: usize,
        span: Range<i64>,
        mut window: &mut [T],
    ) {
        for Run { len, frame, direction, blend } in route.runs(span) {
            let out = window.split_off_mut(..len as usize).expect("the runs cover the window");
            match frame {
                Some(frame) => {
                    frames.copy(channel, (frame, direction), out, |out, sample| *out = sample)
                }
                None => out.fill(T::default()),
            }
            if let Some((frame, mut passed)) = blend {
                frames.copy(channel, (frame, direction), out, |out, early: T| {
                    let share = math::ease((passed as f32 + 0.5) / route.crossfade as f32);
                    *out = T::from_f32(math::flush(
                        out.to_f32() + (early.to_f32() - out.to_f32()) * share,
                    ));
                    passed += 1;
                });
            }
        }
    }

    /// Orders the pages that will be needed soon. Returns whether those are here that are needed for
    /// this quantum and for `fade_frames` after it.
    pub fn fetch(
        &mut self,
        (stream, cursor): (&mut Stream<Sample>, usize),
        sample: &Arc<Sample>,
        quality: Quality,
        (sample_rate, fade_frames): (f32, f32),
    ) -> Result<bool, Failure> {
        let (span, speed) = (self.span(quality), self.step as f32 / FRAME as f32);
        let needed = span.end + ((fade_frames * speed) as i64).min(2 * PAGE);
        if needed <= self.fetched[cursor % 2] {
            return Ok(true);
        }
        let ahead = needed + SLACK + (READ_AHEAD_S * sample_rate * speed) as i64;
        let mut wanted = Wanted { pages: [0; CURSOR_PAGES], count: 0, sample };
        // A quicker step looks further back.
        wanted.add(
            &self.route,
            span.start - if quality == Quality::Best { PAGE / 2 } else { 0 }..needed + SLACK,
        );
        let urgent = wanted.count;
        // A release may take the voice past the end of its loop at any moment.
        if self.route.repeats > 0 {
            let last = Route { repeats: 0, ..self.route.clone() };
            wanted.add(&last, last.looped.end - last.crossfade..last.looped.end + 2 * PAGE);
        }
        wanted.add(&self.route, needed + SLACK..ahead);
        let is_here = stream.want(cursor, sample, &wanted.pages[..wanted.count], urgent)?;
        self.fetched[cursor % 2] = if is_here { needed + SLACK } else { i64::MIN };
        Ok(is_here)
    }
}

/// Asks for what the next quanta will read.
#[inline(always)]
fn prefetch_after<T>(window: &[T], span: &Range<i64>) {
    let next = window.as_ptr().wrapping_add((span.end - span.start) as usize);
    prefetch(next.wrapping_add(QUANTUM), size_of::<T>() / 2);
}

/// The pages that aren't among a sample's heads, in the order in which they are needed.
struct Wanted<'a> {
    pages: [u32; CURSOR_PAGES],
    count: usize,
    sample: &'a Sample,
}

impl Wanted<'_> {
    fn add(&mut self, route: &Route, mut places: Range<i64>) {
        // Two passes of a loop have shown all its pages.
        const MAX_RUNS: usize = 6;
        for Run { len, frame, direction, blend } in route.runs(places.clone()).take(MAX_RUNS) {
            for first in frame.into_iter().chain(blend.map(|blend| blend.0)) {
                let (from, to) = (first / PAGE, (first + direction * (len - 1)) / PAGE);
                for page in (0..=(to - from).abs().min(CURSOR_PAGES as i64))
                    .map(|turn| (from + direction * turn) as u32)
                {
                    if self.count < CURSOR_PAGES
                        && self.sample.page(page).is_none()
                        && !self.pages[..self.count].contains(&page)
                    {
                        self.pages[self.count] = page;
                        self.count += 1;
                    }
                }
            }
            places.start += len;
        }
        let after_loop = route.len() - (route.end - route.looped.end);
        if !places.is_empty() && after_loop > places.start {
            self.add(route, after_loop..places.end);
        }
    }
}
