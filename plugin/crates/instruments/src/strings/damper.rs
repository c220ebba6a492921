//! How firmly the felt lies on the strings.

use consort_core::notes::{CHANNELS, Channels, cc};
use consort_dsp::Real;

/// The dampers leave the strings between these positions of the sustain pedal.
const HALF_PEDAL: [f32; 2] = [28.0 / 127.0, 86.0 / 127.0];
/// How long a damper takes to settle on its strings, and to leave them.
const TRAVEL_S: [f32; 2] = [0.014, 0.004];

/// A contact is 0 clear of the strings, and 1 with the damper's whole weight on them.
#[derive(Clone, Copy, Default)]
pub struct Damper {
    pub target: f32,
    contact: f32,
}

impl Damper {
    #[inline(always)]
    pub fn contact(&self) -> f32 {
        self.contact
    }

    /// Returns whether it has moved.
    #[inline]
    pub fn advance(&mut self, seconds: f32) -> bool {
        let before = self.contact;
        self.contact =
            self.target.within(before - seconds / TRAVEL_S[1], before + seconds / TRAVEL_S[0]);
        self.contact != before
    }
}

/// The contact that a channel's sustain pedal leaves. Felt is a stiffening spring, so the first touch
/// is light.
pub fn under_pedal(channels: &Channels, channel: u8) -> f32 {
    let [low, high] = HALF_PEDAL;
    let pressed = ((high - channels.depth(channel, cc::SUSTAIN)) / (high - low)).within(0.0, 1.0);
    pressed * pressed * pressed.sqrt()
}

/// The same for the pedal that is furthest down, on any channel.
pub fn under_any_pedal(channels: &Channels) -> f32 {
    (0..CHANNELS as u8).map(|channel| under_pedal(channels, channel)).fold(1.0, f32::min)
}
