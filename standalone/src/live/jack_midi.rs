//! JACK's MIDI. midir is built for ALSA or for JACK but never both, and Linux users need both.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use consort_rack::core::notes::Message;
use jack::{
    AsyncClient, Client, ClientOptions, ClientStatus, Control, MidiIn, NotificationHandler, Port,
    PortFlags, PortSpec, ProcessHandler, ProcessScope,
};

use super::clock::{Anchor, Stamper};

/// The library is loaded at run time, so that the program starts without it.
pub fn is_installed() -> bool {
    jack::jack_sys::library().is_ok()
}

/// A client, if a server runs.
fn client() -> Option<Client> {
    let (client, _) =
        is_installed().then(|| Client::new("consort", ClientOptions::NO_START_SERVER))?.ok()?;
    Some(client)
}

fn sources_of(client: &Client, flags: PortFlags) -> Vec<String> {
    client.ports(None, Some(MidiIn::default().jack_port_type()), PortFlags::IS_OUTPUT | flags)
}

/// The names of the ports that send MIDI.
pub fn sources() -> Vec<String> {
    client().map(|client| sources_of(&client, PortFlags::empty())).unwrap_or_default()
}

struct Shutdown(Arc<AtomicBool>);

impl NotificationHandler for Shutdown {
    unsafe fn shutdown(&mut self, _: ClientStatus, _: &str) {
        self.0.store(true, Relaxed);
    }
}

struct Receiver {
    port: Port<MidiIn>,
    /// Only this thread takes it, and it is shared only to outlast the server.
    stamper: Arc<Mutex<Stamper>>,
    anchor: Anchor,
    frame: u64,
}

impl ProcessHandler for Receiver {
    fn process(&mut self, client: &Client, scope: &ProcessScope) -> Control {
        let Ok(mut stamper) = self.stamper.try_lock() else { return Control::Continue };
        let seconds = |frame: u64| frame as f64 / f64::from(client.sample_rate());
        let zero_s = self.anchor.follow(seconds(self.frame), stamper.clock.now_s());
        for event in self.port.iter(scope) {
            if let Some(message) = Message::from_midi(event.bytes) {
                stamper.send(message, zero_s + seconds(self.frame + u64::from(event.time)));
            }
        }
        self.frame += u64::from(scope.n_frames());
        Control::Continue
    }
}

/// The port `consort:midi_in`.
pub struct Listener {
    client: AsyncClient<Shutdown, Receiver>,
    port_name: String,
    has_ended: Arc<AtomicBool>,
    /// Each source is connected once, so that one that the user disconnects stays so.
    pub connected: Vec<String>,
}

impl Listener {
    /// Opens it, if a server runs.
    pub fn open(stamper: &Arc<Mutex<Stamper>>) -> Option<Self> {
        let (client, has_ended) = (client()?, Arc::default());
        let port = client.register_port("midi_in", MidiIn::default()).ok()?;
        let port_name = port.name().ok()?;
        let receiver =
            Receiver { port, stamper: Arc::clone(stamper), anchor: Anchor::default(), frame: 0 };
        let client = client.activate_async(Shutdown(Arc::clone(&has_ended)), receiver).ok()?;
        Some(Self { client, port_name, has_ended, connected: Vec::new() })
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Relaxed)
    }

    /// Connects the wanted sources that are new, and forgets those that are gone.
    pub fn rescan(&mut self, is_wanted: impl Fn(&str) -> bool, take_hardware: bool) {
        let client = self.client.as_client();
        let [sources, hardware] =
            [PortFlags::empty(), PortFlags::IS_PHYSICAL].map(|flags| sources_of(client, flags));
        self.connected.retain(|name| sources.contains(name));
        for name in sources {
            if !self.connected.contains(&name)
                && is_wanted(&name)
                && (take_hardware || !hardware.contains(&name))
                && matches!(
                    client.connect_ports_by_name(&name, &self.port_name),
                    Ok(()) | Err(jack::Error::PortAlreadyConnected(..))
                )
            {
                self.connected.push(name);
            }
        }
    }
}
