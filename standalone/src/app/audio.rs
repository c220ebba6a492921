//! Keeping the audio device open, on a thread of its own, since drivers take their time.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use consort_editor::{OwnRack, REFRESH};
use consort_rack::core::{SAMPLE_RATES, WorkerThread, lock};
use consort_rack::formats::midi::Song;
use consort_rack::{Rack, Score};
use eframe::egui::Context;
use serde::{Deserialize, Serialize};

use crate::live::device::{self, JACK, Opening, Way, Wishes};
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
    /// The device that the microphone's button opens. Whether that is on is never remembered.
    pub input: Option<String>,
}

#[derive(Clone, Default, PartialEq)]
pub enum Microphone {
    #[default]
    Off,
    /// With its device's name.
    On(String),
    /// It is off, for this reason.
    Failed(String),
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
    pub inputs: Vec<(String, String)>,
    pub microphone: Microphone,
    pub midi_inputs: Vec<String>,
    pub dropouts: u64,
}

enum Order {
    Open(Choice),
    ListDevices,
    Play(Song),
    Microphone(bool),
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

    pub fn switch_microphone(&self, is_on: bool) {
        self.order(Order::Microphone(is_on));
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
                Ok(Order::Microphone(is_on)) => self.switch_microphone(is_on),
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
        } else if self.has_outgrown_its_block() {
            self.close();
        } else if self.live.is_none() && Instant::now() >= self.retry_at {
            match self.open() {
                Ok(()) => self.loss = None,
                Err(why) => self.status.state = State::Silent(self.loss.clone().unwrap_or(why)),
            }
            self.retry_at = Instant::now() + RETRY;
        }
        if let Some(why) = self.live.as_ref().and_then(Live::microphone_loss).cloned() {
            self.switch_microphone(false);
            self.status.microphone =
                Microphone::Failed(format!("The microphone has stopped: {why}"));
        }
        self.status.midi_inputs = self.live.iter().flat_map(|live| live.inputs.names()).collect();
        if let Some(live) = &self.live {
            self.status.dropouts += live.signals.dropouts.swap(0, Relaxed);
        }
    }

    /// A JACK server can change the size, on which the processors' time limit rests.
    fn has_outgrown_its_block(&self) -> bool {
        let now = self
            .live
            .as_ref()
            .filter(|_| self.status.system == Some(JACK))
            .and_then(Live::block_frames);
        matches!((&self.status.state, now), (State::Playing { block, .. }, Some(now)) if now > *block)
    }

    /// Each time it is turned on, the layers don't hear it until the user says so.
    fn switch_microphone(&mut self, is_on: bool) {
        self.status.microphone = Microphone::Off;
        let Some((live, system)) = self.live.as_mut().zip(self.status.system) else { return };
        live.signals.is_monitoring.store(false, Relaxed);
        live.close_microphone();
        if is_on {
            device::quieten_drivers();
            self.status.microphone = match find(Way::Input, system, self.choice.input.as_deref()) {
                None => Microphone::Failed("There is no microphone.".to_owned()),
                Some(input) => {
                    let name =
                        if system == JACK { JACK.to_owned() } else { device::name_of(&input) };
                    let opened = live
                        .open_microphone(input)
                        .map_err(|why| format!("Can't open {name}: {why}"));
                    opened.map_or_else(Microphone::Failed, |()| Microphone::On(name))
                }
            };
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
        let find = |system| find(Way::Output, system, self.choice.device.as_deref());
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
            wishes.rate =
                self.choice.rate.map(|rate| rate.clamp(*SAMPLE_RATES.start(), *SAMPLE_RATES.end()));
            wishes.block = self.choice.block.map(|block| block.clamp(1, 1 << 20));
        }
        let refusal =
            |why: cpal::Error| format!("There is no audio output. Can't open {name}: {why}");
        let output = Opening::new(Way::Output, device, wishes).map_err(refusal)?;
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
        (self.live, self.status.microphone) = (None, Microphone::Off);
        self.host.disconnect();
    }

    fn list_devices(&mut self) {
        // JACK has one, and looking at it would open a client.
        let system = self.status.system.filter(|system| *system != JACK);
        let describe = |found| (device::id_of(&found), device::name_of(&found));
        [self.status.devices, self.status.inputs] = [Way::Output, Way::Input]
            .map(|way| system.iter().flat_map(|system| way.all_of(system)).map(describe).collect());
    }
}

/// The system's device with this id, or else its default.
fn find(way: Way, system: &str, id: Option<&str>) -> Option<cpal::Device> {
    match id {
        Some(id) => way.all_of(system).into_iter().find(|found| device::id_of(found) == id),
        None => way.default_of(system),
    }
}
