//! Quanta to packets, on the network thread.

use consort_core::dsp::resample::Converter;
use consort_core::dsp::{QUANTUM, Quantum};
use opus_pure::{Application, OpusEncoder, RateControl};

use super::{Format, Frame, LOFI_FULL_SCALE, OPUS_BYTES, OPUS_FRAMES, OPUS_RATE, Quality, tame};

use crate::message::Message;

pub struct Encoder {
    /// Only if the wire's rate isn't the sender's.
    converter: Option<Converter>,
    packer: Packer,
}

impl Encoder {
    pub fn new(format: Format, sample_rate: u32) -> Self {
        let converter = (format.rate != sample_rate).then(|| {
            let mut converter = Converter::new(QUANTUM);
            converter.restart(sample_rate, format.rate);
            converter
        });
        let packer =
            Packer { format, opus: opus(), frames: Vec::new(), payload: Vec::new(), number: 0 };
        Self { converter, packer }
    }

    /// Hands `send` each packet that this quantum completes.
    pub fn push(&mut self, quantum: &[Quantum; 2], mut send: impl FnMut(Message)) {
        let Some(converter) = &mut self.converter else {
            return self.packer.push(quantum, &mut send);
        };
        converter.push(frames(quantum));
        while converter.is_ready() {
            self.packer.push(&converter.read(), &mut send);
        }
    }
}

fn frames(quantum: &[Quantum; 2]) -> impl Iterator<Item = Frame> {
    (0..QUANTUM).map(|frame| [tame(quantum[0][frame]), tame(quantum[1][frame])])
}

/// At low delay, Opus uses only its CELT layer.
pub(super) fn opus() -> Box<OpusEncoder> {
    let mut opus = OpusEncoder::new(OPUS_RATE as i32, 2, Application::RestrictedLowDelay)
        .expect("Opus takes 48 kHz stereo");
    opus.bitrate_bps = (8 * OPUS_BYTES * OPUS_RATE as usize / OPUS_FRAMES) as i32;
    opus.rate_control = RateControl::Cbr;
    // Packets then lean less on those before them, so the sound is right sooner after a gap.
    opus.packet_loss_perc = 10;
    Box::new(opus)
}

struct Packer {
    format: Format,
    opus: Box<OpusEncoder>,
    frames: Vec<Frame>,
    payload: Vec<u8>,
    number: i64,
}

impl Packer {
    fn push(&mut self, quantum: &[Quantum; 2], send: &mut impl FnMut(Message)) {
        self.frames.extend(frames(quantum));
        if self.frames.len() == self.format.frames {
            if self.encode() {
                let Self { format, number, .. } = *self;
                send(Message::Audio { format, number, payload: &self.payload });
            }
            self.frames.clear();
            self.number += 1;
        }
    }

    /// Whether it has filled the payload. A packet that Opus fails on is one more that is lost.
    fn encode(&mut self) -> bool {
        let samples = self.frames.as_flattened();
        self.payload.clear();
        match self.format.quality {
            Quality::Lofi => {
                self.payload.extend(self.frames.iter().map(|[left, right]| {
                    (0.5 * (left + right) * LOFI_FULL_SCALE).round() as i8 as u8
                }))
            }
            Quality::Opus => {
                self.payload.resize(OPUS_BYTES, 0);
                let written = self.opus.encode(samples, OPUS_FRAMES, &mut self.payload);
                self.payload.truncate(written.unwrap_or(0));
            }
            Quality::Pcm => self.payload.extend(samples.iter().flat_map(|it| it.to_le_bytes())),
        }
        self.payload.len() == self.format.bytes()
    }
}
