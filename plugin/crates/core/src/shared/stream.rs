//! Data that is too large for memory, read ahead on a worker.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rtrb::{Consumer, Producer, RingBuffer};

use crate::{Background, Failure, Patience};

/// The most pages that one cursor holds.
pub const CURSOR_PAGES: usize = 24;
/// The most pages that are on order at once.
const MAX_ORDERED: usize = 2048;

/// Something that is read in numbered pages, such as a long recording. Only the worker calls it.
pub trait Paged: Send + Sync + 'static {
    /// One piece.
    type Page: Send + 'static;
    /// What a cursor keeps between pages, such as a decoder.
    type Reader: Send + 'static;

    /// Begins reading.
    fn open(&self) -> Result<Self::Reader, String>;

    /// Reads any page.
    fn read(&self, reader: &mut Self::Reader, page: u32) -> Result<Self::Page, String>;
}

/// Cursors into [`Paged`] sources. The audio thread says which pages each will need soon, and a
/// worker reads them, and frees those that are done with. Make it and drop it off the audio thread.
///
/// ```
/// use std::sync::Arc;
/// use consort_core::{Pace, Paged, Patience, Stream, WorkerThread};
///
/// struct Squares;
///
/// impl Paged for Squares {
///     type Page = Vec<u32>;
///     type Reader = ();
///
///     fn open(&self) -> Result<(), String> {
///         Ok(())
///     }
///
///     fn read(&self, _: &mut (), page: u32) -> Result<Vec<u32>, String> {
///         Ok((4 * page..4 * page + 4).map(|n| n * n).collect())
///     }
/// }
///
/// let mut stream = Stream::new(1, Patience::new(Pace::Offline), WorkerThread::default());
/// // Page 2 is needed now, and page 3 next.
/// assert!(stream.want(0, &Arc::new(Squares), &[2, 3], 1)?);
/// assert_eq!(stream.page(0, 2), Some(&vec![64, 81, 100, 121]));
/// # Ok::<(), consort_core::Failure>(())
/// ```
pub struct Stream<P: Paged> {
    cursors: Box<[Cursor<P>]>,
    /// By cursor: how often it has been closed, so that older orders can be passed over.
    rounds: Arc<[AtomicU32]>,
    orders: Producer<(Ticket, Arc<P>)>,
    arrivals: Consumer<(Ticket, Option<Outcome<P>>)>,
    spent: Producer<Spent<P>>,
    ordered: usize,
    has_news: bool,
    patience: Patience,
    background: Box<dyn Background>,
}

type Outcome<P> = Result<<P as Paged>::Page, String>;
/// Each page's number, and the page once it has come.
type Cursor<P> = Vec<(u32, Option<Outcome<P>>)>;

#[derive(Clone, Copy)]
struct Ticket {
    cursor: usize,
    round: u32,
    page: u32,
}

#[expect(dead_code, reason = "these only travel to be dropped")]
enum Spent<P: Paged> {
    Page(Outcome<P>),
    Other(Arc<dyn Any + Send + Sync>),
}

impl<P: Paged> Stream<P> {
    /// With this many cursors, which `background` reads for. `patience` says whether to wait for it.
    pub fn new(cursors: usize, patience: Patience, mut background: impl Background) -> Self {
        let (orders, mut to_read) = RingBuffer::<(Ticket, Arc<P>)>::new(MAX_ORDERED);
        let (mut deliveries, arrivals) = RingBuffer::new(MAX_ORDERED);
        // The worker empties this before each read, so it has room for every page that exists.
        let (spent, mut to_drop) = RingBuffer::new(cursors * CURSOR_PAGES + 2 * MAX_ORDERED);
        let rounds: Arc<[AtomicU32]> = (0..cursors).map(|_| AtomicU32::new(0)).collect();
        let mut readers: Vec<Option<(u32, P::Reader)>> = (0..cursors).map(|_| None).collect();
        let (now, mut has_failed) = (Arc::clone(&rounds), false);
        background.adopt(Box::new(move || {
            loop {
                while to_drop.pop().is_ok() {}
                let Ok((ticket, source)) = to_read.pop() else { break };
                let is_wanted = now[ticket.cursor].load(Relaxed) == ticket.round;
                let outcome =
                    is_wanted.then(|| read(&*source, &mut readers[ticket.cursor], ticket));
                if let Some(outcome) = &outcome
                    && !std::mem::replace(&mut has_failed, outcome.is_err())
                {
                    outcome.as_ref().err().inspect(|why| log::error!("{why}"));
                }
                let _ = deliveries.push((ticket, outcome));
            }
            for (reader, round) in readers.iter_mut().zip(&*now) {
                reader.take_if(|reader| reader.0 != round.load(Relaxed));
            }
        }));
        Self {
            cursors: (0..cursors).map(|_| Vec::with_capacity(CURSOR_PAGES)).collect(),
            rounds,
            orders,
            arrivals,
            spent,
            ordered: 0,
            has_news: false,
            patience,
            background: Box::new(background),
        }
    }

    /// Has a cursor hold these pages, soonest first, and no others. Returns whether the first `urgent`
    /// are here, after as long a wait as patience allows. Offline, a page that can't be read is a
    /// failure. [`close`](Self::close) a cursor before it goes to another source.
    pub fn want(
        &mut self,
        cursor: usize,
        source: &Arc<P>,
        pages: &[u32],
        urgent: usize,
    ) -> Result<bool, Failure> {
        let pages = &pages[..pages.len().min(CURSOR_PAGES)];
        self.keep(cursor, pages);
        let patience = self.patience.clone();
        let has_come = patience.wait(|| {
            self.receive();
            self.order(cursor, source, pages);
            let mut held = pages.iter().take(urgent).map(|&page| self.outcome(cursor, page));
            held.all(|outcome| outcome.is_some()) || {
                self.wake();
                false
            }
        })?;
        match pages.iter().take(urgent).find_map(|&page| self.outcome(cursor, page)?.as_ref().err())
        {
            Some(why) if patience.is_offline() => Err(Failure::Reported(why.clone())),
            error => Ok(has_come && error.is_none()),
        }
    }

    /// A page that the cursor holds.
    #[inline]
    pub fn page(&self, cursor: usize, page: u32) -> Option<&P::Page> {
        self.outcome(cursor, page)?.as_ref().ok()
    }

    /// Lets go of a cursor's pages and of its reader.
    pub fn close(&mut self, cursor: usize) {
        self.keep(cursor, &[]);
        self.rounds[cursor].fetch_add(1, Relaxed);
        self.has_news = true;
    }

    /// Has the worker drop something, in case this is its last holder.
    pub fn discard(&mut self, spent: Arc<dyn Any + Send + Sync>) {
        let _ = self.spent.push(Spent::Other(spent));
        self.has_news = true;
    }

    /// Sets the worker going if it has anything new to do. Call it at the end of each block.
    #[inline]
    pub fn wake(&mut self) {
        if std::mem::take(&mut self.has_news) {
            self.background.wake();
        }
    }

    #[inline]
    fn outcome(&self, cursor: usize, page: u32) -> Option<&Outcome<P>> {
        self.cursors[cursor].iter().find(|held| held.0 == page)?.1.as_ref()
    }

    fn keep(&mut self, cursor: usize, pages: &[u32]) {
        let others = self.cursors[cursor].extract_if(.., |held| !pages.contains(&held.0));
        for outcome in others.filter_map(|held| held.1) {
            let _ = self.spent.push(Spent::Page(outcome));
        }
    }

    fn order(&mut self, cursor: usize, source: &Arc<P>, pages: &[u32]) {
        let (held, round) = (&mut self.cursors[cursor], self.rounds[cursor].load(Relaxed));
        for &page in pages {
            if self.ordered < MAX_ORDERED && held.iter().all(|held| held.0 != page) {
                let _ = self.orders.push((Ticket { cursor, round, page }, Arc::clone(source)));
                held.push((page, None));
                (self.ordered, self.has_news) = (self.ordered + 1, true);
            }
        }
    }

    fn receive(&mut self) {
        while let Ok((Ticket { cursor, round, page }, outcome)) = self.arrivals.pop() {
            self.ordered -= 1;
            let is_current = self.rounds[cursor].load(Relaxed) == round;
            let mut places = self.cursors[cursor].iter_mut();
            match (places.find(|held| is_current && held.0 == page && held.1.is_none()), outcome) {
                (Some(place), outcome) => place.1 = outcome,
                (None, Some(outcome)) => _ = self.spent.push(Spent::Page(outcome)),
                (None, None) => {}
            }
        }
    }
}

impl<P: Paged> Drop for Stream<P> {
    fn drop(&mut self) {
        (0..self.cursors.len()).for_each(|cursor| self.close(cursor));
    }
}

fn read<P: Paged>(source: &P, kept: &mut Option<(u32, P::Reader)>, ticket: Ticket) -> Outcome<P> {
    let attempt = || {
        let mut reader = match kept.take() {
            Some((round, reader)) if round == ticket.round => reader,
            _ => source.open().map_err(Failure::Reported)?,
        };
        let page = source.read(&mut reader, ticket.page).map_err(Failure::Reported)?;
        *kept = Some((ticket.round, reader));
        Ok(page)
    };
    crate::supervision::contain(attempt).map_err(|failure| failure.to_string())
}
