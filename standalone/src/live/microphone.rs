//! A capture device, for as long as the user has it on.

use std::sync::{Arc, OnceLock};

use consort_rack::buffers::Capture;
use cpal::traits::{DeviceTrait, StreamTrait};
use cpal::{Device, Error, ErrorKind, Sample, Stream};

use super::device::{Opening, Way, Wishes};

/// Dropping it closes the device.
pub struct Microphone {
    _stream: Stream,
    /// Why the device has stopped.
    pub loss: Arc<OnceLock<String>>,
}

impl Microphone {
    /// Opens it in its own format, and gives its first two channels at `sample_rate`.
    pub fn open(device: Device, sample_rate: u32) -> Result<(Self, Capture), Error> {
        let Opening { device, config, format, .. } =
            Opening::new(Way::Input, device, Wishes::default())?;
        let (mut writer, capture) = Capture::new(config.sample_rate, sample_rate);
        let (channels, loss) = (usize::from(config.channels), Arc::<OnceLock<_>>::default());
        let told = Arc::clone(&loss);
        let on_error = move |error: Error| match error.kind() {
            ErrorKind::Xrun | ErrorKind::DeviceChanged | ErrorKind::RealtimeDenied => {}
            _ => _ = told.set(error.to_string()),
        };
        let stream = with_samples!(format, T => {
            let sides = move |frame: &[T]| [0, 1].map(|side: usize| frame[side.min(channels - 1)].to_sample::<f32>());
            device.build_input_stream(config, move |block: &[T], _| writer.write(block.chunks_exact(channels).map(sides)), on_error, None)
        })?;
        stream.play()?;
        Ok((Self { _stream: stream, loss }, capture))
    }
}
