//! Listening to the MIDI inputs, as they come and go.

use std::sync::{Arc, Mutex};

use consort_rack::Rack;
use consort_rack::core::lock;
use consort_rack::core::notes::Message;
use midir::{MidiInput, MidiInputConnection, MidiInputPort};

use super::clock::{Anchor, Clock, Stamper};

const CLIENT: &str = "consort";
/// ALSA has this input whether or not there is a keyboard.
#[cfg(target_os = "linux")]
const LOOPBACK: &str = "Midi Through";

struct Input {
    name: String,
    port: MidiInputPort,
    /// `None` if it has refused. It is then left alone until it is plugged in again.
    connection: Option<MidiInputConnection<Anchor>>,
}

/// The open inputs. Dropping them closes them.
pub struct Inputs {
    /// In lower case: what their names must hold.
    wanted: String,
    /// The inputs' threads share it, and none of them is the audio thread.
    stamper: Arc<Mutex<Stamper>>,
    scanner: Option<MidiInput>,
    inputs: Vec<Input>,
    #[cfg(target_os = "linux")]
    jack: (Arc<Mutex<Stamper>>, Option<super::jack_midi::Listener>),
}

impl Inputs {
    /// None is connected before the first [`rescan`](Self::rescan).
    pub fn new(rack: &mut Rack, clock: &Arc<Clock>, wanted: &str) -> Self {
        let mut stamper = || Arc::new(Mutex::new(Stamper::new(rack, clock)));
        Self {
            wanted: wanted.to_lowercase(),
            stamper: stamper(),
            scanner: None,
            inputs: Vec::new(),
            #[cfg(target_os = "linux")]
            jack: (stamper(), None),
        }
    }

    /// Connects the wanted inputs that are new. That includes JACK's, while it runs.
    pub fn rescan(&mut self) {
        let (before, is_wanted) =
            (self.names(), |name: &str| name.to_lowercase().contains(&self.wanted));
        self.scanner = self.scanner.take().or_else(|| MidiInput::new(CLIENT).ok());
        let present: Vec<_> = self.scanner.iter().flat_map(ports).collect();
        // On Windows, the ports of one device may be equal and differ only in name.
        self.inputs.retain(|input| {
            present.iter().any(|(name, port)| (name, port) == (&input.name, &input.port))
        });
        for (name, port) in present.into_iter().filter(|(name, _)| is_wanted(name)) {
            if self.inputs.iter().all(|input| (&input.name, &input.port) != (&name, &port)) {
                let connection = connect(&port, Arc::clone(&self.stamper));
                let connection =
                    connection.inspect_err(|why| log::warn!("can't listen to {name}: {why}")).ok();
                self.inputs.push(Input { name, port, connection });
            }
        }
        #[cfg(target_os = "linux")]
        {
            use super::jack_midi::Listener;
            let (stamper, listener) = &mut self.jack;
            // The library frees a dead server's clients itself as soon as another is opened.
            if listener.take_if(|listener| listener.has_ended()).is_none() {
                *listener = listener.take().or_else(|| Listener::open(stamper));
            }
            // A keyboard that the system has given us already would play twice through JACK.
            let take_hardware = self
                .inputs
                .iter()
                .all(|input| input.connection.is_none() || input.name.starts_with(LOOPBACK));
            listener.iter_mut().for_each(|listener| listener.rescan(is_wanted, take_hardware));
        }
        // One that is unplugged can't lift its keys and pedals any more.
        let after = self.names();
        if before.iter().any(|name| !after.contains(name)) {
            let mut stamper = lock(&self.stamper);
            let now_s = stamper.clock.now_s();
            stamper.send(Message::ReleaseAll, now_s);
        }
    }

    /// Of those that are connected.
    pub fn names(&self) -> Vec<String> {
        let names =
            self.inputs.iter().filter(|input| input.connection.is_some()).map(|input| &input.name);
        #[cfg(target_os = "linux")]
        let names = names.chain(self.jack.1.iter().flat_map(|listener| &listener.connected));
        names.cloned().collect()
    }
}

fn connect(
    port: &MidiInputPort,
    stamper: Arc<Mutex<Stamper>>,
) -> Result<MidiInputConnection<Anchor>, String> {
    let receive = move |micros: u64, bytes: &[u8], anchor: &mut Anchor| {
        let (mut stamper, theirs_s) = (lock(&stamper), micros as f64 * 1e-6);
        let zero_s = anchor.follow(theirs_s, stamper.clock.now_s());
        if let Some(message) = Message::from_midi(bytes) {
            stamper.send(message, zero_s + theirs_s);
        }
    };
    let input = MidiInput::new(CLIENT).map_err(|why| why.to_string())?;
    input.connect(port, "midi_in", receive, Anchor::default()).map_err(|why| why.to_string())
}

fn ports(input: &MidiInput) -> impl Iterator<Item = (String, MidiInputPort)> {
    input.ports().into_iter().filter_map(|port| Some((input.port_name(&port).ok()?, port)))
}

/// Every input's name, and the system that it belongs to. A machine with no MIDI system has none.
pub fn midi_inputs() -> Vec<(String, &'static str)> {
    let system = MidiInput::new(CLIENT).ok();
    let ports = system.iter().flat_map(ports).map(|(name, _)| (name, "system"));
    #[cfg(target_os = "linux")]
    let ports = ports.chain(super::jack_midi::sources().into_iter().map(|name| (name, "JACK")));
    ports.collect()
}
