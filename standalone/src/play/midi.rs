//! Listening to the MIDI inputs.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use anyhow::{Result, bail};
use consort_rack::Rack;
use midir::{MidiInput, MidiInputPort};

use super::clock::{Clock, Stamper};
use crate::Usage;

const CLIENT: &str = "consort";

/// The open inputs. Dropping them closes them.
pub struct Inputs {
    names: Vec<String>,
    connections: Vec<Box<dyn Any>>,
}

impl Inputs {
    /// Connects every input with `wanted` in its name. That includes JACK's, if it runs.
    pub fn connect(rack: &mut Rack, clock: &Arc<Clock>, wanted: Option<&str>) -> Result<Self> {
        let is_wanted =
            |name: &str| name.to_lowercase().contains(&wanted.unwrap_or_default().to_lowercase());
        let mut inputs = Self { names: Vec::new(), connections: Vec::new() };
        for (name, port) in system_ports().into_iter().filter(|(name, _)| is_wanted(name)) {
            let receive = |_, bytes: &[u8], stamper: &mut Stamper| stamper.send(bytes, 0);
            match MidiInput::new(CLIENT)?.connect(
                &port,
                "midi_in",
                receive,
                Stamper::new(rack, clock),
            ) {
                Ok(connection) => {
                    inputs.names.push(name);
                    inputs.connections.push(Box::new(connection));
                }
                Err(error) => log::warn!("can't listen to {name}: {error}"),
            }
        }
        #[cfg(target_os = "linux")]
        if let Some(client) = super::jack_midi::client() {
            // A keyboard that the system has given us already would play twice through JACK.
            let take_hardware = inputs.names.is_empty();
            let (client, names) = super::jack_midi::listen(
                client,
                Stamper::new(rack, clock),
                is_wanted,
                take_hardware,
            )?;
            inputs.names.extend(names);
            inputs.connections.push(client);
        }
        if let (Some(wanted), []) = (wanted, &inputs.names[..]) {
            bail!(Usage(format!(
                "there is no MIDI input `{wanted}`; `consort devices` lists them"
            )));
        }
        Ok(inputs)
    }
}

impl fmt::Display for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.names.is_empty() {
            f.write_str("none connected")
        } else {
            f.write_str(&self.names.join(", "))
        }
    }
}

/// A machine with no MIDI system has no ports, which is no error.
fn system_ports() -> Vec<(String, MidiInputPort)> {
    let Ok(input) = MidiInput::new(CLIENT) else { return Vec::new() };
    input
        .ports()
        .into_iter()
        .filter_map(|port| Some((input.port_name(&port).ok()?, port)))
        .collect()
}

/// Every input's name, and the system that it belongs to.
pub fn midi_inputs() -> Vec<(String, &'static str)> {
    let ports = system_ports().into_iter().map(|(name, _)| (name, "system"));
    #[cfg(target_os = "linux")]
    let ports = ports.chain(super::jack_midi::sources().into_iter().map(|name| (name, "JACK")));
    ports.collect()
}
