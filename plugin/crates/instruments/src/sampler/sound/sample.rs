//! One recording: in memory, or on disk behind the pages that notes begin in.

use std::collections::BTreeSet;

use consort_core::Paged;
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
}

impl Sample {
    pub(super) fn in_memory(info: Info, page: Page) -> Self {
        Self { info, pages: vec![(0, page)], source: None }
    }

    pub(super) fn read(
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
        Ok(Self { info: info.clone(), pages, source: Some(source.clone()) })
    }

    /// Whether most of it stays on disk.
    #[inline]
    pub fn streams(&self) -> bool {
        self.source.is_some()
    }

    /// How much memory it takes.
    pub fn bytes(&self) -> u64 {
        self.pages.iter().map(|(_, page)| page.bytes()).sum()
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
                            .extremes(self.channels(), 0..PAGE_FRAMES),
                    )
                }
                None => Some(
                    self.page(0).filter(|_| !self.streams())?.extremes(self.channels(), start..end),
                ),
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
