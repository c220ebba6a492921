//! The flags with which a command chooses its devices.

use anyhow::{Context, Result, bail};
use clap::value_parser;

use super::device::{self, Opening, Way, Wishes};
use crate::Usage;

#[derive(clap::Args, Clone, Debug)]
pub struct DeviceArgs {
    /// An id from `consort devices`, or a part of one. The default is JACK if it runs, and
    /// otherwise the system's output.
    #[arg(long, value_name = "ID")]
    device: Option<String>,
    /// Opens the usual audio input or, as --microphone=ID, another. Beware of feedback through speakers.
    #[arg(long, value_name = "ID", num_args = 0..=1, require_equals = true)]
    pub microphone: Option<Option<String>>,
    /// Listens only to the MIDI inputs with this in their names. The default is all.
    #[arg(long, value_name = "NAME")]
    pub midi: Option<String>,
    /// The sample rate. The default is the device's own.
    #[arg(long, value_name = "HZ", value_parser = crate::sound::rates())]
    pub rate: Option<u32>,
    /// How many of the device's channels to open. The default is the device's own choice.
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub channels: Option<u16>,
    /// The device's buffer size. The default is 256, or the nearest that the device has.
    #[arg(long, value_name = "FRAMES", value_parser = value_parser!(u32).range(1..=1 << 20))]
    pub block: Option<u32>,
}

impl DeviceArgs {
    /// Finds the output.
    pub fn output(&self) -> Result<Opening> {
        device::quieten_drivers();
        let device = Way::Output.find(self.device.as_deref())?;
        let (id, wishes) = (
            device::id_of(&device),
            Wishes { rate: self.rate, channels: self.channels, block: self.block },
        );
        let output = Opening::new(Way::Output, device, wishes).with_context(|| {
            format!(
                "can't open {id}; `consort devices` lists the outputs, and `--device` chooses one"
            )
        })?;
        let is_named = |wanted: &&String| {
            super::midi_inputs()
                .iter()
                .any(|(name, _)| name.to_lowercase().contains(&wanted.to_lowercase()))
        };
        if let Some(wanted) = self.midi.as_ref().filter(|wanted| !is_named(wanted)) {
            bail!(Usage(format!(
                "there is no MIDI input `{wanted}`; `consort devices` lists them"
            )));
        }
        Ok(output)
    }
}
