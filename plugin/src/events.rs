//! From the host's note events to the rack's messages. The formats' differences end here.

use consort_rack::core::notes::{Message, NoteOn, Target};
use nice_plug::midi::{Channel, Key, VoiceID};
use nice_plug::prelude::{NoteEvent, PluginApi};

/// The message and its offset in the block, if the rack has a use for it.
pub fn translate(event: NoteEvent<()>, api: PluginApi) -> Option<(usize, Message)> {
    let message = match event {
        // VST3 hosts pass on MIDI's habit of ending a note with a velocity of zero.
        NoteEvent::NoteOn { voice_id, channel, key, velocity: 0.0, .. }
            if api == PluginApi::Vst3 =>
        {
            Message::NoteOff(target(voice_id, channel, key))
        }
        NoteEvent::NoteOn { voice_id, channel, key, velocity, .. } => {
            let Target { channel, key, id } = target(voice_id, channel, key);
            Message::NoteOn(NoteOn {
                channel: channel.unwrap_or(0),
                key: key?,
                transpose: 0,
                velocity,
                id,
            })
        }
        NoteEvent::NoteOff { voice_id, channel, key, .. } => {
            Message::NoteOff(target(voice_id, channel, key))
        }
        NoteEvent::Choke { voice_id, channel, key, .. } => {
            Message::Choke(target(voice_id, channel, key))
        }
        NoteEvent::PolyPressure { voice_id, channel, key, pressure, .. } => {
            Message::NotePressure(target(voice_id, channel, key), pressure)
        }
        NoteEvent::MidiCC { channel, cc, value, .. } => {
            Message::Control { channel, number: cc, value: steps(value, 127) as u8 }
        }
        NoteEvent::MidiChannelPressure { channel, pressure, .. } => {
            Message::Pressure { channel, value: steps(pressure, 127) as u8 }
        }
        // Both 0.5 and 8192/16383 round to the centre.
        NoteEvent::MidiPitchBend { channel, value, .. } => {
            Message::Bend { channel, value: steps(value, 16_383) - 8192 }
        }
        _ => return None,
    };
    Some((event.timing() as usize, message))
}

fn target(id: VoiceID, channel: Channel, key: Key) -> Target {
    Target { channel: channel.number(), key: key.number(), id: id.id().map(i32::cast_unsigned) }
}

/// Recovers the MIDI number that a host has scaled to lie between 0 and 1.
fn steps(share: f32, most: i16) -> i16 {
    (share.clamp(0.0, 1.0) * f32::from(most)).round() as i16
}
