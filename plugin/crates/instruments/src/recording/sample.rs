//! One recording: in memory, or on disk behind the pages that notes begin in.

use std::collections::BTreeSet;
use std::sync::Arc;

use consort_core::Paged;
use consort_dsp::resample::Sample as _;
use consort_formats::audio::{Decoder, Error, Info, Source};

use super::pages::{self, Count, PAGE_FRAMES, Page};

/// One recording, which all instances share.
pub struct Sample {
    /// What its file says of it.
    pub info: Info,
    /// The whole of it as page 0, or else its heads, in order.
    pages: Vec<(u32, Page)>,
    /// Where the rest is, if it streams.
    source: Option<Source>,
    /// The loudest sample from each of so many stretches to the end, if that has been measured.
    peaks: Option<Box<[f32; STRETCHES]>>,
}

const STRETCHES: usize = 32;

/// The pages at the start of a file that streams, which stay in memory.
const HEAD_PAGES: u32 = 6;
/// The most that one recording may take in memory when it is loaded whole.
pub(crate) const MAX_LOADED_BYTES: u64 = 1 << 30;

impl Sample {
    /// Reads all of a file, if that takes at most 1 GiB.
    pub fn load(source: &Source) -> Result<Self, Error> {
        let info = Decoder::open(source)?.info().clone();
        if info.frames * pages::bytes_a_frame(&info) > MAX_LOADED_BYTES {
            let why = "it would take more than the limit of 1 GiB of memory; stream it";
            return Err(std::io::Error::other(why).into());
        }
        Self::read(source, &info, None, &|_| Ok(()))
    }

    /// Reads the start of a file, and leaves the rest to a [`Stream`](consort_core::Stream).
    pub fn stream(source: &Source) -> Result<Self, Error> {
        let info = Decoder::open(source)?.info().clone();
        let is_long = info.frames > frames_of(HEAD_PAGES).end;
        Self::read(source, &info, is_long.then(|| (0..HEAD_PAGES).collect()), &|_| Ok(()))
    }

    /// Copies a left and a right channel of one length. If they are the same, it is mono.
    pub fn of_channels(rate: u32, [left, right]: [&[f32]; 2]) -> Self {
        let copy =
            |channel: &[f32]| channel.iter().copied().map(pages::tamed).collect::<Arc<[_]>>();
        let (is_mono, frames, left) = (left == right, left.len() as u64, copy(left));
        let right = if is_mono { Arc::clone(&left) } else { copy(right) };
        let (format, channels) = ("in memory".to_owned(), if is_mono { 1 } else { 2 });
        Self::in_memory(
            Info { format, rate, channels, frames, ..Info::default() },
            Page::Float([left, right]),
        )
    }

    /// All of its left or right channel, unless it streams.
    pub fn channel(&self, side: usize) -> Option<Vec<f32>> {
        Some(match self.page(0).filter(|_| !self.streams())? {
            Page::Short(channels) => channels[side].iter().map(|sample| sample.to_f32()).collect(),
            Page::Float(channels) => channels[side].to_vec(),
        })
    }

    pub(crate) fn in_memory(info: Info, page: Page) -> Self {
        Self { info, pages: vec![(0, page)], source: None, peaks: None }
    }

    pub(crate) fn read(
        source: &Source,
        info: &Info,
        heads: Option<BTreeSet<u32>>,
        count: Count<'_>,
    ) -> Result<Self, Error> {
        let mut decoder = Decoder::open(source)?;
        let Some(heads) = heads else {
            return Ok(Self::in_memory(
                info.clone(),
                Page::read(&mut decoder, info, 0..info.frames, count)?,
            ));
        };
        let head = |page| Ok((page, Page::read(&mut decoder, info, frames_of(page), count)?));
        let pages = heads.into_iter().map(head).collect::<Result<_, Error>>()?;
        Ok(Self { info: info.clone(), pages, source: Some(source.clone()), peaks: None })
    }

    /// Lets voices end as soon as what is left of it can't be heard. This reads all of it, also if it
    /// streams, so that it sounds the same either way.
    pub(crate) fn measured(mut self, count: Count<'_>) -> Result<Self, Error> {
        let mut decoder = self.source.as_ref().map(Decoder::open).transpose()?;
        let (mut peaks, mut loudest) = (Box::new([0.0; STRETCHES]), 0.0_f32);
        for (stretch, peak) in peaks.iter_mut().enumerate().rev() {
            let [start, end] = [stretch, stretch + 1].map(|at| at as u64 * self.stretch_frames());
            let [low, high] = match &mut decoder {
                Some(decoder) => Page::read(decoder, &self.info, start..end, &|_| count(0))?
                    .extremes(0..usize::MAX),
                None => self.pages[0].1.extremes(start as usize..end as usize),
            };
            loudest = loudest.max(high).max(-low);
            *peak = loudest;
        }
        self.peaks = Some(peaks);
        Ok(self)
    }

    fn stretch_frames(&self) -> u64 {
        self.info.frames.div_ceil(STRETCHES as u64).max(1)
    }

    /// No sample from a frame on is louder than this.
    pub(crate) fn peak_from(&self, frame: i64) -> f32 {
        let stretch = (frame.max(0) as u64 / self.stretch_frames()).min(STRETCHES as u64 - 1);
        self.peaks.as_ref().map_or(1.0, |peaks| peaks[stretch as usize])
    }

    /// Whether most of it stays on disk.
    #[inline]
    pub fn streams(&self) -> bool {
        self.source.is_some()
    }

    /// How much memory it takes.
    pub fn bytes(&self) -> u64 {
        self.pages
            .iter()
            .map(|(_, page)| page.frames() as u64 * pages::bytes_a_frame(&self.info))
            .sum()
    }

    pub(crate) fn channels(&self) -> usize {
        pages::channels(&self.info)
    }

    pub(crate) fn is_short(&self) -> bool {
        pages::is_short(&self.info)
    }

    /// A page that is always in memory.
    #[inline(always)]
    pub(crate) fn page(&self, number: u32) -> Option<&Page> {
        match &*self.pages {
            [(only, page)] => (*only == number).then_some(page),
            pages => pages.binary_search_by_key(&number, |page| page.0).ok().map(|at| &pages[at].1),
        }
    }

    /// The lowest and the highest sample in each of so many stretches, for a picture. Of one that
    /// streams, this reads a page in each stretch from the disk.
    pub fn outline(&self, stretches: usize) -> Vec<[f32; 2]> {
        let mut decoder = self.streams().then(|| self.open().ok()).flatten();
        let frame =
            |stretch: usize| (self.info.frames * stretch as u64 / stretches as u64) as usize;
        let extremes = |stretch| {
            let (start, end) = (frame(stretch), frame(stretch + 1) + 1);
            match &mut decoder {
                Some(decoder) => {
                    let frames = start as u64..end.min(start + PAGE_FRAMES) as u64;
                    Some(
                        Page::read(decoder, &self.info, frames, &|_| Ok(()))
                            .ok()?
                            .extremes(0..PAGE_FRAMES),
                    )
                }
                None => Some(self.page(0).filter(|_| !self.streams())?.extremes(start..end)),
            }
        };
        (0..stretches).map(extremes).map(Option::unwrap_or_default).collect()
    }

    fn explain(&self, why: Error) -> String {
        format!(
            "can't stream {}: {why}",
            self.source.as_ref().map_or("".as_ref(), |source| &*source.path).display()
        )
    }
}

fn frames_of(page: u32) -> std::ops::Range<u64> {
    u64::from(page) * PAGE_FRAMES as u64..u64::from(page + 1) * PAGE_FRAMES as u64
}

impl Paged for Sample {
    type Page = Page;
    type Reader = Decoder;

    fn open(&self) -> Result<Decoder, String> {
        self.source
            .as_ref()
            .ok_or(Error::Empty)
            .and_then(Decoder::open)
            .map_err(|why| self.explain(why))
    }

    fn read(&self, decoder: &mut Decoder, page: u32) -> Result<Page, String> {
        Page::read(decoder, &self.info, frames_of(page), &|_| Ok(()))
            .map_err(|why| self.explain(why))
    }
}
