//! Finding an audio output, and the format to open it in.

use anyhow::{Context, Result};
use cpal::traits::{DeviceTrait, HostTrait};
use cpal::{BufferSize, Device, SampleFormat, StreamConfig, SupportedBufferSize};

use super::Args;
use crate::Usage;

/// About 5 ms: short enough to play from a keyboard.
const USUAL_BLOCK: u32 = 256;

pub struct Output {
    pub device: Device,
    pub id: String,

    pub config: StreamConfig,
    pub format: SampleFormat,
    pub block_frames: u32,
}

impl Output {
    pub fn find(args: &Args) -> Result<Self> {
        let device = match &args.device {
            Some(wanted) => named(wanted)?,
            None => jack_output()
                .or_else(|| cpal::default_host().default_output_device())
                .context("there is no audio output; `consort render` writes to a file instead")?,
        };
        let id = id_of(&device);
        let own = device.default_output_config().with_context(|| {
            format!(
                "can't open {id}; `consort devices` lists the outputs, and `--device` chooses one"
            )
        })?;
        let (buffer_size, block_frames) = match (args.block, *own.buffer_size()) {
            (Some(frames), _) => (BufferSize::Fixed(frames), frames),
            (None, SupportedBufferSize::Range { min, max }) => {
                let frames = USUAL_BLOCK.min(max).max(min);
                (BufferSize::Fixed(frames), frames)
            }
            (None, SupportedBufferSize::Unknown) => (BufferSize::Default, 4 * USUAL_BLOCK),
        };
        let config = StreamConfig {
            channels: args.channels.unwrap_or(own.channels()),
            sample_rate: args.rate.unwrap_or(own.sample_rate()),
            buffer_size,
        };

        Ok(Self { device, id, config, format: own.sample_format(), block_frames })
    }
}

/// Every output's id and description.
pub fn audio_outputs() -> Vec<(String, String)> {
    let describe =
        |device: &Device| device.description().map(|d| d.name().to_owned()).unwrap_or_default();
    outputs().iter().map(|device| (id_of(device), describe(device))).collect()
}

fn outputs() -> Vec<Device> {
    jack_output()
        .into_iter()
        .chain(cpal::default_host().output_devices().into_iter().flatten())
        .collect()
}

fn id_of(device: &Device) -> String {
    device.id().map_or_else(|_| "an unnamed device".to_owned(), |id| id.to_string())
}

fn named(wanted: &str) -> Result<Device> {
    let (outputs, wanted) = (outputs(), wanted.to_lowercase());
    let find = |fits: &dyn Fn(&str) -> bool| {
        outputs.iter().find(|device| fits(&id_of(device).to_lowercase()))
    };
    let found = find(&|id| id == wanted).or_else(|| find(&|id| id.contains(&wanted)));
    let missing =
        || Usage(format!("there is no audio output `{wanted}`; `consort devices` lists them"));
    Ok(found.ok_or_else(missing)?.clone())
}

/// JACK's output, if a server runs. Whoever has started one wants it used.
fn jack_output() -> Option<Device> {
    #[cfg(target_os = "linux")]
    if super::jack_midi::is_installed() {
        // The host's own default would be named after the process id, which no patchbay can remember.
        type Jack = <cpal::platform::JackHost as HostTrait>::Device;
        return Jack::default_output_device("consort", true, false).ok().map(Into::into);
    }
    None
}
