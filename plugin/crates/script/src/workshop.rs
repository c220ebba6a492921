//! Building and dropping players off the audio thread.
//!
//! One player that has never played is always kept ready. It is what a reset changes to, which is how
//! any script gives the same samples after one, whatever state it keeps.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use consort_core::instrument::Ports;
use consort_core::{
    Attached, Background, Failure, Patience, Receiver, Ring, Sender, WorkerThread, contain, lock,
};
use crossbeam_utils::atomic::AtomicCell;

use crate::ScriptFile;
use crate::interface::plain;
use crate::player::{Commission, LINE_BYTES, Line, Player};

const QUEUED_JOBS: usize = 512;
/// Logs and orders leave this much room, so that a spent player always finds some.
const RESERVED_JOBS: usize = 64;
/// A script may log this many lines at once, and as many in each second of its sound.
const LINES_A_SECOND: f32 = 100.0;

/// The module and the audio file.
#[derive(Clone, PartialEq)]
pub struct Recipe([Attached; 2]);

impl Recipe {
    pub fn of(attachments: &[Attached]) -> Self {
        Self([0, 1].map(|at| attachments[at].clone()))
    }

    fn file(&self) -> &ScriptFile {
        self.0[0].get().expect("the first attachment is the module")
    }

    /// The same failure, with the script's name.
    pub fn blame(&self, failure: &Failure) -> Failure {
        Failure::Reported(format!("{}: {failure}", self.file().name()))
    }
}

pub struct Built {
    pub recipe: Recipe,
    /// `None` for a layer with no module.
    pub player: Option<Player>,
    failure: Option<Failure>,
}

#[expect(clippy::large_enum_variant, reason = "a line can't be boxed on the audio thread")]
enum Job {
    Stock(Recipe),
    Drop(#[expect(dead_code, reason = "it only travels to be dropped")] Box<Built>),
    Log(Recipe, Line),
    NoteLost(Recipe, usize),
}

struct Shelf {
    sample_rate: f32,
    patience: Patience,
    spare: AtomicCell<Option<Box<Built>>>,
    is_empty: AtomicBool,
    /// What the spare was made from.
    stocked: Mutex<Option<Recipe>>,
}

/// The audio thread's end.
pub struct Workshop {
    shelf: Arc<Shelf>,
    ring: Ring<Job>,
    jobs: Sender<Job>,
    worker: Option<WorkerThread>,
    ordered: Option<Recipe>,
    line_allowance: f32,
    allowed_at_frame: u64,
}

impl Shelf {
    fn stock(&self, recipe: Recipe) {
        let mut stocked = lock(&self.stocked);
        if stocked.as_ref() != Some(&recipe) || self.is_empty.load(SeqCst) {
            let (player, failure) = contain(|| self.build(&recipe))
                .map_or_else(|failure| (None, Some(failure)), |player| (player, None));
            *stocked = Some(recipe.clone());
            self.is_empty.store(false, SeqCst);
            self.spare.store(Some(Box::new(Built { recipe, player, failure })));
        }
    }

    fn build(&self, recipe: &Recipe) -> Result<Option<Player>, Failure> {
        let commission = Commission {
            sample_rate: self.sample_rate,
            patience: self.patience.clone(),
            audio: recipe.0[1].get(),
        };
        let tried = recipe.file().tried().map_err(|why| Failure::Reported(why.to_owned()))?;
        tried.map(|(compiled, _)| Ok(compiled.start(&commission)?.0)).transpose()
    }
}

/// Does all the jobs but the building, and returns the last order for that.
fn clear(jobs: &mut Receiver<Job>) -> Option<Recipe> {
    let mut order = None;
    while let Some(job) = jobs.receive() {
        match job {
            Job::Stock(recipe) => order = Some(recipe),
            Job::Drop(_) => {}
            Job::Log(recipe, line) => recipe.file().add_to_log(plain(
                String::from_utf8_lossy(&line).trim_end_matches('\0'),
                LINE_BYTES,
            )),
            Job::NoteLost(recipe, count) => {
                recipe.file().add_to_log(format!("({count} more lines were left out)"))
            }
        }
    }
    order
}

impl Workshop {
    pub fn new(sample_rate: f32, ports: &Ports) -> Result<Self, Failure> {
        let shelf = Arc::new(Shelf {
            sample_rate,
            patience: ports.patience.clone(),
            spare: AtomicCell::new(None),
            is_empty: AtomicBool::new(true),
            stocked: Mutex::new(None),
        });
        let heralded = Arc::downgrade(&shelf);
        ports.herald.tell(move |attachments| {
            heralded.upgrade().iter().for_each(|shelf| shelf.stock(Recipe::of(attachments)))
        });

        let (ring, mut worker) = (Ring::new(QUEUED_JOBS), WorkerThread::default());
        let (mut queue, stocked) = (ring.receiver()?, Arc::clone(&shelf));
        worker.adopt(Box::new(move || {
            clear(&mut queue).into_iter().for_each(|recipe| stocked.stock(recipe))
        }));
        Ok(Self {
            shelf,
            jobs: ring.sender()?,
            ring,
            worker: Some(worker),
            ordered: None,
            line_allowance: LINES_A_SECOND,
            allowed_at_frame: 0,
        })
    }

    /// A player that has never played, after as long a wait as patience allows.
    pub fn fetch(&mut self, recipe: &Recipe) -> Result<Option<Box<Built>>, Failure> {
        let mut fetched = None;
        self.shelf.patience.clone().wait(|| {
            if let Some(spare) = self.shelf.spare.take() {
                self.shelf.is_empty.store(true, SeqCst);
                self.ordered = None;
                if spare.recipe == *recipe { fetched = Some(spare) } else { self.retire(spare) }
            }
            let is_hopeless = fetched.as_ref().is_some_and(|built| built.failure.is_some());
            if !is_hopeless
                && self.ordered.as_ref() != Some(recipe)
                && self.offer(Job::Stock(recipe.clone()))
            {
                self.ordered = Some(recipe.clone());
            }
            fetched.is_some()
        })?;
        fetched.as_ref().and_then(|built| built.failure.clone()).map_or(Ok(fetched), Err)
    }

    pub fn retire(&mut self, spent: Box<Built>) {
        let _ = self.jobs.send(Job::Drop(spent));
        self.worker.iter_mut().for_each(Background::wake);
    }

    fn offer(&mut self, job: Job) -> bool {
        let is_taken = self.jobs.room() > RESERVED_JOBS && self.jobs.send(job).is_ok();
        self.worker.iter_mut().for_each(Background::wake);
        is_taken
    }

    /// Takes the lines that a player has logged.
    #[inline]
    pub fn pass_on_log(&mut self, Built { recipe, player, .. }: &mut Built, frame: u64) {
        let Some(report) = player
            .as_mut()
            .map(|player| player.body.report())
            .filter(|report| !report.lines.is_empty())
        else {
            return;
        };
        let passed_s = frame.abs_diff(std::mem::replace(&mut self.allowed_at_frame, frame)) as f32
            / self.shelf.sample_rate;
        self.line_allowance = (self.line_allowance + passed_s * LINES_A_SECOND).min(LINES_A_SECOND);
        // After a flood the log rests for a while, or every other line would be the count.
        let is_resting = report.lost_lines > 0 && self.line_allowance < LINES_A_SECOND / 2.0;
        if report.lost_lines > 0
            && !is_resting
            && self.offer(Job::NoteLost(recipe.clone(), report.lost_lines))
        {
            report.lost_lines = 0;
        }
        for line in report.lines.drain(..) {
            if !is_resting
                && self.line_allowance >= 1.0
                && self.offer(Job::Log(recipe.clone(), line))
            {
                self.line_allowance -= 1.0;
            } else {
                report.lost_lines += 1;
            }
        }
    }
}

/// A script's last lines say the most about why it failed.
impl Drop for Workshop {
    fn drop(&mut self) {
        self.worker = None;
        self.ring.receiver().iter_mut().for_each(|queue| _ = clear(queue));
    }
}
