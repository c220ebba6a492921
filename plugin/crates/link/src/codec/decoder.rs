//! Packets to frames, on the audio thread. Their bytes are another member's, so nothing in them is
//! trusted.

use consort_core::contain;
use opus_pure::{OpusDecoder, OpusMode, packet};

use super::{
    Format, Frame, LOFI_FULL_SCALE, OPUS_BYTES, OPUS_FRAMES, OPUS_RATE, Payload, Quality, encoder,
    tame,
};

pub struct Decoder {
    opus: Box<OpusDecoder>,
    /// Opus has panicked, and gets no more of this member's packets.
    is_broken: bool,
}

impl Decoder {
    pub fn new() -> Self {
        let opus = OpusDecoder::new(OPUS_RATE as i32, 2).expect("Opus takes 48 kHz stereo");
        let mut decoder = Self { opus: Box::new(opus), is_broken: false };
        // Opus sizes its buffers on its first packet, which mustn't be on the audio thread.
        let (mut samples, mut packet) = ([0.5; 2 * OPUS_FRAMES], [0; OPUS_BYTES]);
        encoder::opus().encode(&samples, OPUS_FRAMES, &mut packet).expect("the sizes are Opus's");
        decoder.decode_opus(&packet, &mut samples);
        decoder
    }

    pub fn reset(&mut self) {
        self.is_broken = self.opus.reset_state().is_err();
    }

    /// Whether it has filled `frames`, which is one packet long.
    pub fn decode(&mut self, format: Format, payload: &Payload, frames: &mut [Frame]) -> bool {
        let bytes = &payload.0[..format.bytes()];
        match format.quality {
            Quality::Lofi => {
                for (frame, &byte) in frames.iter_mut().zip(bytes) {
                    *frame = [f32::from(byte as i8) / LOFI_FULL_SCALE; 2];
                }
            }
            Quality::Opus if self.decode_opus(bytes, frames.as_flattened_mut()) => {}
            Quality::Opus => return false,
            Quality::Pcm => {
                for (sample, &bytes) in
                    frames.as_flattened_mut().iter_mut().zip(bytes.as_chunks().0)
                {
                    *sample = f32::from_le_bytes(bytes);
                }
            }
        }
        frames.as_flattened_mut().iter_mut().for_each(|sample| *sample = tame(*sample));
        true
    }

    /// Only the kind of packet that Consort sends reaches the decoder.
    fn decode_opus(&mut self, bytes: &[u8], samples: &mut [f32]) -> bool {
        let is_ours = matches!(
            (packet::mode(bytes), packet::frame_count(bytes), packet::samples_48k(bytes)),
            (Ok(OpusMode::CeltOnly), Ok(1), Ok(OPUS_FRAMES))
        );
        if !is_ours || self.is_broken {
            return false;
        }
        let decoded = contain(|| Ok(self.opus.decode(bytes, OPUS_FRAMES, samples)));
        self.is_broken = decoded.is_err();
        matches!(decoded, Ok(Ok(OPUS_FRAMES)))
    }
}
