//! JACK's MIDI. midir is built for ALSA or for JACK but never both, and Linux users need both.

use std::any::Any;

use anyhow::Result;
use jack::contrib::ClosureProcessHandler;
use jack::{Client, ClientOptions, Control, MidiIn, PortFlags, PortSpec, ProcessScope};

use super::clock::Stamper;

/// The library is loaded at run time, so that the program starts without it.
pub fn is_installed() -> bool {
    jack::jack_sys::library().is_ok()
}

/// A client, if a server runs.
pub fn client() -> Option<Client> {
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

/// Opens the port `consort:midi_in`, and connects the wanted sources to it. Returns what keeps it
/// open, and their names.
pub fn listen(
    client: Client,
    mut stamper: Stamper,
    is_wanted: impl Fn(&str) -> bool,
    take_hardware: bool,
) -> Result<(Box<dyn Any>, Vec<String>)> {
    let port = client.register_port("midi_in", MidiIn::default())?;
    let own_name = port.name()?;
    let receive = ClosureProcessHandler::new(move |_: &Client, scope: &ProcessScope| {
        port.iter(scope).for_each(|event| stamper.send(event.bytes, event.time));
        Control::Continue
    });
    let active = client.activate_async((), receive)?;

    let client = active.as_client();
    let hardware = sources_of(client, PortFlags::IS_PHYSICAL);
    let mut names = sources_of(client, PortFlags::empty());
    names.retain(|name| {
        is_wanted(name)
            && (take_hardware || !hardware.contains(name))
            && client.connect_ports_by_name(name, &own_name).is_ok()
    });
    Ok((Box::new(active), names))
}
