//! Finding an audio device, and the format to open it in.

use anyhow::{Context, Result};
use cpal::traits::{DeviceTrait, HostTrait};
use cpal::{BufferSize, Device, SampleFormat, StreamConfig, SupportedBufferSize};

use crate::Usage;

/// About 5 ms: short enough to play from a keyboard.
const USUAL_BLOCK: u32 = 256;
const RATES: [u32; 7] = [32_000, 44_100, 48_000, 88_200, 96_000, 176_400, 192_000];
const BLOCKS: [u32; 8] = [32, 64, 128, 256, 512, 1024, 2048, 4096];
/// The system whose server, and not its client, sets the rate and the buffer.
pub const JACK: &str = "JACK";

/// What is asked of a device. `None` leaves it to the device.
#[derive(Clone, Copy, Default)]
pub struct Wishes {
    pub rate: Option<u32>,
    pub channels: Option<u16>,
    pub block: Option<u32>,
}

/// A device, and the format to open it in.
pub struct Opening {
    pub device: Device,
    pub config: StreamConfig,
    pub format: SampleFormat,
    pub block_frames: u32,
}

impl Opening {
    pub fn new(way: Way, device: Device, wishes: Wishes) -> Result<Self, cpal::Error> {
        let own = if way == Way::Output {
            device.default_output_config()
        } else {
            device.default_input_config()
        }?;
        let (buffer_size, block_frames) = match (wishes.block, *own.buffer_size()) {
            (Some(frames), _) => (BufferSize::Fixed(frames), frames),
            // On macOS the size is the whole device's, and that may be the output too.
            _ if cfg!(target_os = "macos") && way == Way::Input => {
                (BufferSize::Default, 4 * USUAL_BLOCK)
            }
            (None, SupportedBufferSize::Range { min, max }) => {
                let frames = USUAL_BLOCK.min(max).max(min);
                (BufferSize::Fixed(frames), frames)
            }
            (None, SupportedBufferSize::Unknown) => (BufferSize::Default, 4 * USUAL_BLOCK),
        };
        let config = StreamConfig {
            channels: wishes.channels.unwrap_or(own.channels()),
            sample_rate: wishes.rate.unwrap_or(own.sample_rate()),
            buffer_size,
        };
        let mut opening = Self { device, config, format: own.sample_format(), block_frames };
        // ALSA's range spans all rates, and its software mixer has only one size at each.
        let has_range =
            matches!(*own.buffer_size(), SupportedBufferSize::Range { min, max } if min < max);
        if cfg!(target_os = "linux")
            && wishes.block.is_none()
            && has_range
            && opening.is_refused(way)
        {
            (opening.config.buffer_size, opening.block_frames) =
                (BufferSize::Default, 4 * USUAL_BLOCK);
        }
        Ok(opening)
    }

    fn is_refused(&self, way: Way) -> bool {
        let Self { device, config, format, .. } = self;
        let trial = match way {
            Way::Output => {
                device.build_output_stream_raw(*config, *format, |_, _| {}, |_| {}, None)
            }
            Way::Input => device.build_input_stream_raw(*config, *format, |_, _| {}, |_| {}, None),
        };
        trial.is_err_and(|why| why.kind() == cpal::ErrorKind::UnsupportedConfig)
    }
}

/// The usual rates and buffer sizes that a device says it has.
pub fn rates_and_blocks(device: &Device) -> [Vec<u32>; 2] {
    let configs: Vec<_> = device.supported_output_configs().into_iter().flatten().collect();
    let has_rate = |rate: &u32| {
        configs.iter().any(|c| (c.min_sample_rate()..=c.max_sample_rate()).contains(rate))
    };
    let has_block = |block: &u32| {
        configs.iter().any(|config| match *config.buffer_size() {
            SupportedBufferSize::Range { min, max } => (min..=max).contains(block),
            SupportedBufferSize::Unknown => true,
        })
    };
    [RATES.into_iter().filter(has_rate).collect(), BLOCKS.into_iter().filter(has_block).collect()]
}

/// The audio systems that this build has, in the order in which they are tried. Whoever has started
/// a JACK server wants it used.
pub fn systems() -> Vec<&'static str> {
    let mut names: Vec<_> = cpal::available_hosts().iter().map(|host| host.name()).collect();
    names.sort_by_key(|name| *name != JACK);
    names
}

fn host(system: &str) -> Option<cpal::Host> {
    cpal::host_from_id(cpal::available_hosts().into_iter().find(|host| host.name() == system)?).ok()
}

/// Which way a device's sound goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Output,
    Input,
}

impl Way {
    pub fn name(self) -> &'static str {
        if self == Self::Output { "audio output" } else { "audio input" }
    }

    pub fn default_of(self, system: &str) -> Option<Device> {
        #[cfg(target_os = "linux")]
        if system == JACK {
            // The host's own default would be named after the process id, which no patchbay can remember.
            type Jack = <cpal::platform::JackHost as HostTrait>::Device;
            let open = if self == Self::Output {
                Jack::default_output_device
            } else {
                Jack::default_input_device
            };
            return super::jack_midi::is_installed()
                .then(|| open("consort", true, false))?
                .ok()
                .map(Into::into);
        }
        let host = host(system)?;
        if self == Self::Output {
            host.default_output_device()
        } else {
            host.default_input_device()
        }
    }

    pub fn all_of(self, system: &str) -> Vec<Device> {
        let list = |host: cpal::Host| match self {
            Self::Output => host.output_devices().ok().map(Iterator::collect),
            Self::Input => host.input_devices().ok().map(Iterator::collect),
        };
        match system {
            JACK => self.default_of(system).into_iter().collect(),
            _ => host(system).and_then(list).unwrap_or_default(),
        }
    }

    pub fn all(self) -> Vec<Device> {
        systems().into_iter().flat_map(|system| self.all_of(system)).collect()
    }

    /// The device whose id is `wanted`, or else holds it. With none, it is the first system's default.
    pub fn find(self, wanted: Option<&str>) -> Result<Device> {
        let Some(wanted) = wanted.map(str::to_lowercase) else {
            let found = systems().into_iter().find_map(|system| self.default_of(system));
            let hint = if self == Self::Output {
                "; `consort render` writes to a file instead"
            } else {
                ""
            };
            return found.with_context(|| format!("there is no {}{hint}", self.name()));
        };
        let all = self.all();
        let find = |fits: &dyn Fn(&str) -> bool| {
            all.iter().find(|device| fits(&id_of(device).to_lowercase()))
        };
        let found = find(&|id| id == wanted).or_else(|| find(&|id| id.contains(&wanted)));
        let missing = || {
            Usage(format!("there is no {} `{wanted}`; `consort devices` lists them", self.name()))
        };
        Ok(found.ok_or_else(missing)?.clone())
    }
}

pub fn id_of(device: &Device) -> String {
    device.id().map_or_else(|_| "an unnamed device".to_owned(), |id| id.to_string())
}

pub fn name_of(device: &Device) -> String {
    device.description().map(|description| description.name().to_owned()).unwrap_or_default()
}

/// Keeps ALSA from printing each thing that it can't find, on this thread. Each call frees what the
/// last has caught.
pub fn quieten_drivers() {
    #[cfg(target_os = "linux")]
    let _ = alsa::Output::local_error_handler();
}
