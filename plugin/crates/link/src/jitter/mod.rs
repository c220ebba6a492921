//! The jitter buffer of one member. It runs on the audio thread, whose frames are its only clock.
//!
//! Each packet is played a certain delay after it was sent, and that delay is held just over the
//! slowest recent transit. A large error is mended by whole packets, and a small one by playing
//! slightly faster or slower. Within a millisecond nothing is done, so one clock gives the same bits.

mod mender;
mod order;
mod predict;
mod transits;

use consort_core::dsp::Quantum;
use consort_core::dsp::resample::Converter;
use mender::Mender;
use order::{Order, SLOTS};
use transits::Transits;

use crate::Figures;
use crate::codec::{Decoder, Format, MAX_PACKET_FRAMES};
use crate::ends::Arrival;

const MARGIN_S: f64 = 0.0015;
const CLOSE_ENOUGH_S: f64 = 0.001;
/// From this error on, the speed changes by 3.4 cents in place of 0.85.
const HURRY_S: f64 = 0.003;
/// It jumps once it is behind by a packet and this much.
const JUMP_S: f64 = 0.005;
const MAX_WAIT_S: f64 = 0.3;
/// After so long without a packet, all has faded, and it does no more work.
const REST_AFTER_S: f64 = 1.0;

pub struct JitterBuffer {
    sample_rate: u32,
    format: Option<Format>,
    order: Order,
    transits: Transits,
    decoder: Decoder,
    mender: Mender,
    converter: Converter,
    last_arrival_s: Option<f64>,
    is_playing: bool,
    buffer_s: f64,
    jumps: u64,
}

impl JitterBuffer {
    /// Nothing else allocates.
    pub fn new(sample_rate: u32) -> Self {
        Self {
            sample_rate,
            format: None,
            order: Order::new(),
            transits: Transits::new(0.0),
            decoder: Decoder::new(),
            mender: Mender::new(),
            converter: Converter::new(MAX_PACKET_FRAMES),
            last_arrival_s: None,
            is_playing: false,
            buffer_s: 0.0,
            jumps: 0,
        }
    }

    /// Makes it a new member's.
    pub fn assign(&mut self, format: Format) {
        self.order.reset();
        self.decoder.reset();
        (self.format, self.last_arrival_s, self.is_playing) = (Some(format), None, false);
        (self.buffer_s, self.jumps) = (0.0, 0);
    }

    pub fn accept(&mut self, now_s: f64, &Arrival { number, due_s, ref payload, .. }: &Arrival) {
        let Some(format) = self.format.filter(|_| self.order.insert(number, payload)) else {
            return;
        };
        if self.last_arrival_s.replace(now_s).is_none() {
            let room_s = 0.75 * SLOTS as f64 * format.packet_s();
            self.transits = Transits::new(MAX_WAIT_S.min(room_s));
        }
        let sent_s = number as f64 * format.packet_s();
        self.transits.add(now_s, now_s - sent_s, due_s.max(now_s) - sent_s);
    }

    /// The quantum that begins at `now_s`, unless it rests or is still timing the first packets.
    pub fn play(&mut self, now_s: f64) -> Option<[Quantum; 2]> {
        if now_s > self.last_arrival_s? + REST_AFTER_S {
            (self.last_arrival_s, self.is_playing, self.order.next) = (None, false, 0);
            return None;
        }
        let (format, wanted_s) = (self.format?, self.transits.allowed_s? + MARGIN_S);
        if !std::mem::replace(&mut self.is_playing, true) {
            self.start(format, now_s, wanted_s);
        }
        let delay_s = self.delay_s(format, now_s);
        self.steer(delay_s - wanted_s);
        while !self.converter.is_ready() {
            self.seek(format, self.delay_s(format, now_s) - wanted_s);
            let frames = self.mender.next(|frames| {
                self.order.take().is_some_and(|packet| self.decoder.decode(format, packet, frames))
            });
            self.converter.push(frames.iter().copied());
        }
        self.buffer_s = (delay_s - self.transits.mean_s).max(0.0);
        Some(self.converter.read())
    }

    pub fn figures(&self) -> Figures {
        let fixed_s = self.format.map_or(0.0, |format| {
            format.sending_delay_s() + self.converter.delay_frames() as f64 / f64::from(format.rate)
        });
        let buffer_ms = 1e3 * (fixed_s + self.buffer_s) as f32;
        Figures { buffer_ms, jumps: self.jumps, ..self.order.figures() }
    }

    /// The longest transit that a packet may have, and still be in time.
    fn delay_s(&self, format: Format, now_s: f64) -> f64 {
        let frames = self.converter.spare_frames() - self.order.next * format.frames as i64;
        now_s + frames as f64 / f64::from(format.rate)
    }

    /// Picks the first packet, and puts so much silence before it that the delay is right at once.
    fn start(&mut self, format: Format, now_s: f64, wanted_s: f64) {
        self.mender.restart(format);
        self.converter.restart(format.rate, self.sample_rate);
        self.order.next = 0;
        let excess = ((self.delay_s(format, now_s) - wanted_s) * f64::from(format.rate)) as i64;
        let frames = format.frames as i64;
        self.order.next = excess.div_euclid(frames) + 1;
        let silence = frames - excess.rem_euclid(frames);
        self.converter.push(std::iter::repeat_n([0.0; 2], silence as usize));
    }

    /// Skips packets if it is far behind, and leaves a gap if they would come too late.
    fn seek(&mut self, format: Format, excess_s: f64) {
        if excess_s < -MARGIN_S || excess_s > format.packet_s() + JUMP_S {
            self.order.next += (excess_s / format.packet_s()).floor() as i64;
            self.jumps += u64::from(excess_s > 0.0);
            self.mender.jump();
        }
    }

    /// Once begun, a change of speed goes on until the error is gone, so the pitch doesn't flutter.
    fn steer(&mut self, excess_s: f64) {
        let (trim, direction) = (self.converter.trim, excess_s.signum() as i64);
        self.converter.trim = match excess_s.abs() {
            HURRY_S.. => Converter::MAX_TRIM * direction,
            CLOSE_ENOUGH_S.. => (trim * direction).max(1) * direction,
            _ if trim * direction > 0 || self.converter.is_between_frames() => trim.signum(),
            _ => 0,
        };
    }
}
