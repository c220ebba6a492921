//! Keeping the audio device open, on a thread of its own, since drivers take their time.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use consort_editor::{OwnRack, REFRESH};
use consort_rack::core::{WorkerThread, lock};
use consort_rack::formats::midi::Song;
use consort_rack::{Rack, Score};
use eframe::egui::Context;
use serde::{Deserialize, Serialize};

use crate::live::device::{self, JACK, Output, Wishes};
use crate::live::{Live, Signals};

const RETRY: Duration = Duration::from_secs(1);

/// What the user has chosen. `None` leaves it to the system.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choice {
    pub system: Option<String>,
    /// An id, as `consort devices` lists it.
    pub device: Option<String>,
    pub rate: Option<u32>,
    pub block: Option<u32>,
}

#[derive(Clone, Default, PartialEq)]
pub enum State {
    #[default]
    Opening,
    Playing {
        device: String,
        rate: u32,
        block: u32,
    },
    /// It is being tried again and again.
    Silent(String),
}

#[derive(Clone, Default, PartialEq)]
pub struct Status {
    pub state: State,
    /// The system that is in use, or is waited for.
    pub system: Option<&'static str>,
    /// That system's outputs, as ids and names, and the rates and buffer sizes of the chosen one.
    pub devices: Vec<(String, String)>,
    pub rates_and_blocks: [Vec<u32>; 2],
    pub midi_inputs: Vec<String>,
    pub dropouts: u64,
}

enum Order {
    Open(Choice),
    ListDevices,
    Play(Song),
}

#[derive(Default)]
struct Shared {
    status: Mutex<Status>,
    signals: Mutex<Option<Arc<Signals>>>,
    window: OnceLock<Context>,
}

/// Dropping it stops the sound.
pub struct Audio {
    shared: Arc<Shared>,
    thread: Option<(Sender<Order>, JoinHandle<()>)>,
}

impl Audio {
    pub fn start(host: OwnRack, choice: Choice) -> Self {
        let (shared, (orders, inbox)) = (Arc::<Shared>::default(), mpsc::channel());
        let own = Arc::clone(&shared);
        let keep = move || {
            let (status, retry_at) = (Status::default(), Instant::now());
            Keeper { shared: own, host, choice, status, live: None, loss: None, retry_at }
                .run(&inbox);
        };
        Self { shared, thread: Some((orders, thread::spawn(keep))) }
    }

    /// Has this window drawn whenever there is something new to see.
    pub fn wake(&self, window: &Context) {
        self.shared.window.get_or_init(|| window.clone());
    }

    pub fn status(&self) -> Status {
        lock(&self.shared.status).clone()
    }

    /// Those of the device that is open.
    pub fn signals(&self) -> Option<Arc<Signals>> {
        lock(&self.shared.signals).clone()
    }

    pub fn open(&self, choice: Choice) {
        self.order(Order::Open(choice));
    }

    pub fn list_devices(&self) {
        self.order(Order::ListDevices);
    }

    pub fn play(&self, song: Song) {
        self.order(Order::Play(song));
    }

    fn order(&self, order: Order) {
        if let Some((orders, _)) = &self.thread {
            let _ = orders.send(order);
        }
    }
}

impl Drop for Audio {
    fn drop(&mut self) {
        if let Some((orders, thread)) = self.thread.take() {
            drop(orders);
            let _ = thread.join();
        }
    }
}

struct Keeper {
    shared: Arc<Shared>,
    host: OwnRack,
    choice: Choice,
    status: Status,
    live: Option<Live>,
    /// What is said until a device that has stopped is back.
    loss: Option<String>,
    retry_at: Instant,
}

impl Keeper {
    fn run(mut self, inbox: &Receiver<Order>) {
        loop {
            self.tend();
            self.publish();
            match inbox.recv_timeout(REFRESH) {
                Ok(Order::Open(choice)) => {
                    self.close();
                    (self.choice, self.loss, self.status, self.retry_at) =
                        (choice, None, Status::default(), Instant::now());
                    self.publish();
                    self.tend();
                    self.list_devices();
                }
                Ok(Order::ListDevices) => {
                    self.tend();
                    self.list_devices();
                }
                Ok(Order::Play(song)) => {
                    if let Some(live) = &mut self.live {
                        live.play(Score::new(&song, live.signals.sample_rate));
                    }
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return self.close(),
            }
        }
    }

    fn tend(&mut self) {
        if let Some(Err(why)) = self.live.as_mut().map(Live::tend) {
            self.close();
            let loss =
                format!("The audio device has stopped, and is reopened once it is back. {why}");
            (self.status.state, self.loss) = (State::Silent(loss.clone()), Some(loss));
            self.retry_at = Instant::now() + RETRY;
        } else if self.live.is_none() && Instant::now() >= self.retry_at {
            match self.open() {
                Ok(()) => self.loss = None,
                Err(why) => self.status.state = State::Silent(self.loss.clone().unwrap_or(why)),
            }
            self.retry_at = Instant::now() + RETRY;
        }
        self.status.midi_inputs = self.live.iter().flat_map(|live| live.inputs.names()).collect();
        if let Some(live) = &self.live {
            self.status.dropouts += live.signals.dropouts.swap(0, Relaxed);
        }
    }

    fn publish(&self) {
        let has_news =
            self.live.as_ref().is_some_and(|live| live.signals.has_news.swap(false, Relaxed));
        let has_changed =
            std::mem::replace(&mut *lock(&self.shared.status), self.status.clone()) != self.status;
        if let Some(window) = self.shared.window.get().filter(|_| has_news || has_changed) {
            // Asked for at once, egui would draw twice.
            window.request_repaint_after(Duration::from_nanos(1));
        }
    }

    fn open(&mut self) -> Result<(), String> {
        device::quieten_drivers();
        // A lost system is waited for: taking the card through another could keep a server from it.
        let lost = self.status.system.filter(|_| self.loss.is_some());
        let wanted = self.choice.system.as_deref().or(lost);
        let systems: Vec<_> = device::systems()
            .into_iter()
            .filter(|name| wanted.is_none_or(|own| own == *name))
            .collect();
        let find = |system: &'static str| match &self.choice.device {
            Some(id) => {
                device::outputs(system).into_iter().find(|output| device::id_of(output) == *id)
            }
            None => device::default_output(system),
        };
        let found = systems.iter().find_map(|&system| Some((system, find(system)?)));
        self.status.system = found.as_ref().map(|found| found.0).or(systems.last().copied());
        let (system, device) = found.ok_or_else(|| match (&self.choice.device, wanted) {
            (Some(id), _) => format!("There is no audio output: {id} isn't connected."),
            (None, Some(JACK)) => "There is no audio output: no JACK server runs.".to_owned(),
            (None, _) => "There is no audio output.".to_owned(),
        })?;

        let (name, mut wishes) = (device::name_of(&device), Wishes::default());
        if system != JACK {
            self.status.rates_and_blocks = device::rates_and_blocks(&device);
            wishes.rate = self.choice.rate.map(|rate| rate.clamp(8000, 192_000));
            wishes.block = self.choice.block.map(|block| block.clamp(1, 1 << 20));
        }
        let refusal =
            |why: cpal::Error| format!("There is no audio output. Can't open {name}: {why}");
        let output = Output::new(device, wishes).map_err(refusal)?;
        let rack =
            self.host.build(|patch| Rack::new(patch, output.options(), WorkerThread::default()));
        let live = Live::start(&output, rack, Score::default(), "").map_err(refusal);
        let live = self.live.insert(live.inspect_err(|_| self.host.disconnect())?);
        *lock(&self.shared.signals) = Some(Arc::clone(&live.signals));
        let device = if system == JACK { JACK.to_owned() } else { name };
        self.status.state =
            State::Playing { device, rate: output.config.sample_rate, block: output.block_frames };
        Ok(())
    }

    fn close(&mut self) {
        // That ends a recording, too.
        lock(&self.shared.signals)
            .take()
            .inspect(|signals| signals.is_recording.store(false, Relaxed));
        self.live = None;
        self.host.disconnect();
    }

    fn list_devices(&mut self) {
        // JACK has one, and looking at it would open a client.
        let outputs = self.status.system.filter(|system| *system != JACK).map(device::outputs);
        let describe = |output| (device::id_of(output), device::name_of(output));
        self.status.devices = outputs.iter().flatten().map(describe).collect();
    }
}
