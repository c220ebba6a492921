//! `consort link`: a member of a room, with no window.

use std::cell::LazyCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, bail};
use consort_link::{Connection, Member, Options, Quality, Report, Room};
use consort_rack::core::WorkerThread;
use consort_rack::{Patch, Rack, Remote, Score, Sent};

use crate::live::Session;
use crate::outlet::{File, OutletArgs};
use crate::{PatchArgs, Usage};

const PASSPHRASE: &str = "CONSORT_PASSPHRASE";
const POLL: Duration = Duration::from_millis(5);
const FIGURES_EVERY: Duration = Duration::from_secs(10);
/// With no device, so many frames are rendered at a time.
const BLOCK_FRAMES: usize = 64;

/// Joins a room. The passphrase is asked for, unless CONSORT_PASSPHRASE has it.
#[derive(clap::Parser, Clone, Debug)]
pub struct Args {
    /// Where `consort relay` listens.
    #[arg(long, value_name = "HOST:PORT")]
    relay: String,
    /// Any name that its members agree on.
    #[arg(long, value_name = "NAME")]
    room: String,
    /// How it sends: lofi (8 kHz, 8 bits, mono), opus or pcm.
    #[arg(long, default_value_t)]
    quality: Quality,
    #[command(flatten)]
    outlet: OutletArgs,
    /// What MIDI plays. It is what is sent, unless there is an input or a microphone.
    #[command(flatten)]
    patch: PatchArgs,
}

/// Runs the command.
pub fn run(args: &Args) -> Result<()> {
    Room::check_name(&args.room).map_err(|why| Usage(why.to_string()))?;
    let mut patch = args.patch.loaded()?;
    if patch.make_guest_layer().is_none() {
        bail!(Usage("the preset uses all four layers, and the room needs one".into()));
    }
    match args.outlet.file(&patch, args.patch.inputs())? {
        Some(file) => write(args, &patch, &file),
        None => play(args, &patch),
    }
}

fn passphrase() -> Result<String> {
    let terminal = console::Term::stderr();
    match env::var(PASSPHRASE) {
        Err(env::VarError::NotPresent) if terminal.is_term() => {
            terminal.write_str("The room's passphrase: ")?;
            Ok(terminal.read_secure_line()?)
        }
        // The error would hold the passphrase.
        given => given.map_err(|_| {
            Usage(format!("the room needs a passphrase; set {PASSPHRASE} to it, as UTF-8")).into()
        }),
    }
}

/// A rack's stay in the room, which says how that goes.
struct Stay {
    remote: Remote,
    /// The last report, and the last figures of all that it has met.
    told: Report,
    met: Vec<Member>,
    was_seated: bool,
    figures_at: Instant,
}

impl Stay {
    fn begin(args: &Args, rack: &mut Rack) -> Result<Self> {
        let (room, mut remote) = (Room::new(&args.room, &passphrase()?)?, rack.remote());
        let choices = Options { quality: args.quality, sample_rate: remote.sample_rate() as u32 };
        let has_input = args.outlet.input.is_some() || args.outlet.devices.microphone.is_some();
        remote.set_watching(false);
        remote.connect(
            consort_link::join(&args.relay, &room, choices)?,
            if has_input { Sent::Input } else { Sent::Output },
        );
        Ok(Self {
            remote,
            told: Report::default(),
            met: Vec::new(),
            was_seated: false,
            figures_at: Instant::now(),
        })
    }

    fn tend(&mut self) {
        let Some(report) = self.remote.connection().map(Connection::report) else { return };
        if report.status != self.told.status {
            eprintln!("{}", report.status);
        }
        self.met.retain(|old| report.members.iter().all(|new| new.number != old.number));
        self.met.extend(&report.members);
        self.was_seated |= report.status.is_seated();
        self.told = report;
        if self.figures_at.elapsed() >= FIGURES_EVERY {
            self.tell_figures();
        }
    }

    fn tell_figures(&mut self) {
        self.met.sort_by_key(|member| member.number);
        self.met.drain(..).for_each(|member| eprintln!("{member}"));
        self.figures_at = Instant::now();
    }

    fn end(mut self, args: &Args) -> Result<()> {
        self.tell_figures();
        self.check_seat(args)
    }

    fn check_seat(&self, args: &Args) -> Result<()> {
        self.was_seated
            .then_some(())
            .with_context(|| format!("{} gave no seat: {}", args.relay, self.told.status))
    }
}

fn play(args: &Args, patch: &Patch) -> Result<()> {
    static STOP: AtomicBool = AtomicBool::new(false);
    let output = args.outlet.devices.output()?;
    let mut rack = Rack::new(patch, output.options(), WorkerThread::default());
    let (mut stay, end) =
        (Stay::begin(args, &mut rack)?, args.outlet.frames(output.config.sample_rate));
    ctrlc::set_handler(|| STOP.store(true, Relaxed))?;
    let devices = (&args.outlet.devices, &output);
    let mut live = Session::start(
        devices,
        (rack, Score::default()),
        args.outlet.input.as_deref(),
        &args.room,
    )?;
    while !STOP.load(Relaxed) && end.is_none_or(|end| stay.remote.frame() < end) {
        live.tend()?;
        stay.tend();
        thread::sleep(POLL);
    }
    live.finish().and(stay.end(args))
}

fn write(args: &Args, patch: &Patch, file: &File<'_>) -> Result<()> {
    let mut rack = file.rack(patch);
    let (mut stay, began) = (Stay::begin(args, &mut rack)?, LazyCell::new(Instant::now));
    // The others play by the wall clock.
    file.write(rack, BLOCK_FRAMES, |frame| {
        let due = Duration::from_secs(frame) / file.format.sample_rate;
        thread::sleep(due.saturating_sub(began.elapsed()));
        stay.tend();
        if frame < file.frames { Ok(()) } else { stay.check_seat(args) }
    })?;
    stay.end(args)
}
