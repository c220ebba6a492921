//! Sound that is compressed in packets, which symphonia decodes.

use std::io;

use symphonia::core::codecs::audio::{AudioDecoder, AudioDecoderOptions, well_known as codecs};
use symphonia::core::errors::Error as Refusal;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{Attachment, FormatReader, SeekMode, SeekTo, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::core::packet::Packet;
use symphonia::core::units::{Duration, Timestamp};

use super::{Decoder, Error, Info, MAX_FRAMES, Reader, wav};
use crate::file_part::{Fields, FilePart};

/// A lossy packet depends on those before it. After this many frames, a seek gives the same samples
/// as reading from the start.
const RUN_UP: u64 = 16_384;
/// Up to this far ahead, decoding is quicker than seeking.
const NEAR: u64 = 2 * RUN_UP;

impl MediaSource for FilePart {
    fn is_seekable(&self) -> bool {
        true
    }

    fn byte_len(&self) -> Option<u64> {
        Some(self.len())
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::IoError(why) if why.kind() == io::ErrorKind::UnexpectedEof => {
                Self::Damaged("it is cut short".to_owned())
            }
            Refusal::IoError(why) => Self::Unreadable(why),
            Refusal::Unsupported(what) if what.contains("probe") => Self::Unknown,
            Refusal::Unsupported(what) => Self::Unsupported(what.to_owned()),
            other => Self::Damaged(other.to_string()),
        }
    }
}

/// A file without the ID3v1 and APE tags at its end, which symphonia takes for a part of the last packet.
fn untagged(file: FilePart) -> io::Result<FilePart> {
    let last = |end: u64, bytes: u64| file.part(end.saturating_sub(bytes)..end).head(bytes);
    let is_ape = |end| last(end, 32).map(|footer| footer.starts_with(b"APETAGEX"));
    let has_id3 = last(file.len(), 128)?.starts_with(b"TAG") && !is_ape(file.len())?;
    let end = file.len().saturating_sub(if has_id3 { 128 } else { 0 });
    let footer = last(end, 32)?;
    let (size, has_header) =
        (Fields::little(&footer).u32(12), Fields::little(&footer).u32(20) >> 31);
    let ape = if is_ape(end)? { u64::from(size) + 32 * u64::from(has_header) } else { 0 };
    Ok(file.part(0..end.saturating_sub(ape)))
}

pub struct Packets {
    file: FilePart,
    format: Box<dyn FormatReader>,
    codec: Box<dyn AudioDecoder>,
    track: u32,
    is_lossless: bool,
    /// The last packet's samples, and the frame that follows them.
    samples: Vec<f32>,
    end: u64,
    /// The timestamp of the first frame, once that has been decoded.
    origin: Option<i64>,
}

impl Packets {
    fn new(file: FilePart) -> Result<Self, Error> {
        let stream = MediaSourceStream::new(Box::new(file.clone()), Default::default());
        let format = symphonia::default::get_probe().probe(
            &Hint::new(),
            stream,
            Default::default(),
            Default::default(),
        )?;
        let track = format.default_track(TrackType::Audio).ok_or(Error::Unknown)?;
        let params =
            track.codec_params.as_ref().and_then(|params| params.audio()).ok_or(Error::Unknown)?;
        if params.codec == codecs::CODEC_ID_OPUS {
            return Err(Error::Unsupported("Opus".to_owned()));
        }
        let codec = symphonia::default::get_codecs()
            .make_audio_decoder(params, &AudioDecoderOptions::default())?;
        let (track, is_lossless) = (track.id, params.codec == codecs::CODEC_ID_FLAC);
        Ok(Self {
            file,
            format,
            codec,
            track,
            is_lossless,
            samples: Vec::new(),
            end: 0,
            origin: None,
        })
    }

    pub fn open(file: FilePart) -> Result<Decoder, Error> {
        let packets = Self::new(untagged(file)?)?;
        let params = packets.codec.codec_params();
        let (format, is_lossy) = match params.codec {
            codecs::CODEC_ID_FLAC => {
                (format!("FLAC, {}-bit", params.bits_per_sample.unwrap_or(0)), false)
            }
            codecs::CODEC_ID_VORBIS => ("Ogg Vorbis".to_owned(), true),
            codecs::CODEC_ID_MP3 => ("MP3".to_owned(), true),
            _ => ("ADPCM".to_owned(), false),
        };
        // Without a tag, the length that an MP3 file gives is only a guess. That of an Ogg file that
        // has been cut from a stream is counted from the stream's start.
        let track = packets.format.default_track(TrackType::Audio);
        let declared =
            track.filter(|track| track.start_ts.get() <= 0).and_then(|track| track.num_frames);
        let frames = match declared.filter(|_| !packets.is_mp3()) {
            Some(frames) => frames,
            None => Self::new(packets.file.clone())?.count_frames()?,
        };
        let mut info = Info {
            format,
            rate: params.sample_rate.unwrap_or(0),
            channels: params.channels.as_ref().map_or(0, |channels| channels.count()),
            frames,
            fits_16_bits: !is_lossy && params.bits_per_sample.unwrap_or(16) <= 16,
            ..Info::default()
        };
        // `flac --keep-foreign-metadata` keeps each chunk of the WAV file that it was given.
        for attachment in packets.format.attachments() {
            if let Attachment::VendorData(kept) = attachment
                && let Some([_, _, _, _, body @ ..]) = kept.data.strip_prefix(b"smpl")
            {
                wav::read_sampler_chunk(Fields::little(body), &mut info);
            }
        }
        Ok(Decoder { info, reader: Reader::Packets(Box::new(packets)) })
    }

    fn count_frames(mut self) -> Result<u64, Error> {
        let mut frames = 0;
        while let Some(packet) = self.next_packet()?.filter(|_| frames <= MAX_FRAMES) {
            frames += self.frames_of(&packet);
        }
        Ok(frames)
    }

    fn frames_of(&self, packet: &Packet) -> u64 {
        // symphonia 0.6.1 counts an MP3 encoder's delay and padding in the duration.
        let trimmed =
            if self.is_mp3() { packet.trim_start.get() + packet.trim_end.get() } else { 0 };
        packet.dur.get().saturating_sub(trimmed)
    }

    fn is_mp3(&self) -> bool {
        self.codec.codec_params().codec == codecs::CODEC_ID_MP3
    }

    fn next_packet(&mut self) -> Result<Option<Packet>, Error> {
        loop {
            match self.format.next_packet() {
                Ok(Some(packet)) if packet.track_id != self.track => {}
                // With no tag the end is a guess, and nothing is to be trimmed by it.
                Ok(Some(mut packet))
                    if self.is_mp3() && self.format.tracks()[0].delay.is_none() =>
                {
                    packet.trim_end = Duration::ZERO;
                    return Ok(Some(packet));
                }
                Err(Refusal::IoError(why)) if why.kind() == io::ErrorKind::UnexpectedEof => {
                    return Ok(None);
                }
                // Another stream follows, which may have another format.
                Err(Refusal::ResetRequired) => return Ok(None),
                outcome => return Ok(outcome?),
            }
        }
    }

    pub fn read(&mut self, info: &Info, mut frame: u64, mut out: &mut [f32]) -> Result<(), Error> {
        let held = |packets: &Self| (packets.samples.len() / info.channels) as u64;
        if !out.is_empty() && (frame + held(self) < self.end || frame > self.end + NEAR) {
            self.seek(info, frame)?;
        }
        while !out.is_empty() {
            if frame < self.end {
                let left =
                    &self.samples[(frame + held(self) - self.end) as usize * info.channels..];
                let count = left.len().min(out.len());
                out.split_off_mut(..count)
                    .expect("there is that much room")
                    .copy_from_slice(&left[..count]);
                frame += (count / info.channels) as u64;
            } else if !self.decode(info, false)? {
                // Encoders differ by a packet in what they count.
                if self.is_lossless || self.end + RUN_UP < info.frames {
                    return Err(self.damage(info, "it is cut short"));
                }
                out.fill(0.0);
                break;
            }
        }
        Ok(())
    }

    fn damage(&self, info: &Info, what: &str) -> Error {
        Error::Damaged(format!("{what} at {:.2} s", self.end as f64 / f64::from(info.rate)))
    }

    /// Leaves the last packet at or before `frame`.
    fn seek(&mut self, info: &Info, frame: u64) -> Result<(), Error> {
        while self.origin.is_none() && self.decode(info, false)? {}
        let target = frame.saturating_sub(if self.is_lossless { 0 } else { RUN_UP });
        let ts = Timestamp::new(self.origin.unwrap_or(0).saturating_add_unsigned(target));
        // Near the start, symphonia's FLAC reader may seek without forgetting where it was.
        if target > NEAR
            && self
                .format
                .seek(SeekMode::Accurate, SeekTo::Timestamp { ts, track_id: self.track })
                .is_ok()
        {
            self.codec.reset();
            if self.decode(info, true)?
                && self.end <= frame + (self.samples.len() / info.channels) as u64
            {
                return Ok(());
            }
        }
        *self = Self::new(self.file.clone())?;
        Ok(())
    }

    /// Decodes up to the next packet that holds sound, and returns false if there is none.
    fn decode(&mut self, info: &Info, has_jumped: bool) -> Result<bool, Error> {
        let is_mp3 = self.is_mp3();
        while let Some(packet) = self.next_packet()? {
            match self.codec.decode(&packet) {
                Ok(sound) if sound.frames() == 0 => continue,
                Ok(sound) if sound.spec().channels().count() == info.channels => {
                    sound.copy_to_vec_interleaved(&mut self.samples)
                }
                Err(Refusal::DecodeError(_)) if has_jumped => continue,
                // Many real files have such a frame, and players leave a gap of 26 ms for it. After
                // a change of format, all the rest would be one.
                Err(Refusal::DecodeError(why)) if is_mp3 && !why.contains("signal spec") => {
                    self.samples = vec![0.0; self.frames_of(&packet) as usize * info.channels]
                }
                _ => return Err(self.damage(info, "a packet can't be decoded")),
            }
            let frames = (self.samples.len() / info.channels) as u64;
            let stamp = packet.pts.get().saturating_add_unsigned(packet.trim_start.get());
            let start = stamp.saturating_sub(*self.origin.get_or_insert(stamp)).max(0) as u64;
            if !has_jumped && self.is_lossless && start != self.end {
                self.samples.clear();
                return Err(self.damage(info, "a packet is missing"));
            }
            self.end = if has_jumped { start } else { self.end } + frames;
            return Ok(true);
        }
        Ok(false)
    }
}
