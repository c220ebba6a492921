//! From the host's note events to the rack's messages. The formats' differences end here.

use consort_rack::core::notes::{Dimension, Message, NoteOn, Target, cc};
use nice_plug::midi::{Channel, Key, VoiceID};
use nice_plug::prelude::{NoteEvent, PluginApi, SysExMessage};

/// A system-exclusive message that the rack has a use for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SystemMessage(Message);

impl SysExMessage for SystemMessage {
    type Buffer = [u8; 0];

    fn from_buffer(bytes: &[u8]) -> Option<Self> {
        Message::from_midi(bytes).map(Self)
    }

    /// The plugin sends none.
    fn as_buffer(&self) -> (Self::Buffer, usize) {
        ([], 0)
    }
}

/// A filter for one block's events, which takes out what a VST3 host only echoes.
///
/// Controllers are parameters there, and nice-plug says that each stands at a half. Ardour sends all that
/// back when it opens a project, which would turn the volume down by 8 dB. It begins with a bank select
/// of exactly a half, which no MIDI value is.
pub fn is_no_echo(api: PluginApi) -> impl FnMut(&NoteEvent<SystemMessage>) -> bool {
    let mut is_echoing = false;
    move |event| match *event {
        NoteEvent::MidiCC { cc, value: 0.5, .. } => {
            is_echoing |= api == PluginApi::Vst3 && cc == cc::BANK;
            !is_echoing
        }
        NoteEvent::MidiChannelPressure { pressure: 0.5, .. } => !is_echoing,
        _ => true,
    }
}

/// The message and its offset in the block, if the rack has a use for it.
pub fn translate(event: NoteEvent<SystemMessage>, api: PluginApi) -> Option<(usize, Message)> {
    let message = match event {
        // VST3 hosts pass on MIDI's habit of ending a note with a velocity of zero.
        NoteEvent::NoteOn { voice_id, channel, key, velocity: 0.0, .. }
            if api == PluginApi::Vst3 =>
        {
            Message::NoteOff(target(voice_id, channel, key))
        }
        NoteEvent::NoteOn { voice_id, channel, key, velocity, .. } => {
            let Target { channel, key, id } = target(voice_id, channel, key);
            Message::NoteOn(NoteOn { id, ..NoteOn::new(channel.unwrap_or(0), key?, velocity) })
        }
        NoteEvent::NoteOff { voice_id, channel, key, .. } => {
            Message::NoteOff(target(voice_id, channel, key))
        }
        NoteEvent::Choke { voice_id, channel, key, .. } => {
            Message::Choke(target(voice_id, channel, key))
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
        NoteEvent::MidiProgramChange { channel, program, .. } => {
            Message::Program { channel, number: program }
        }
        NoteEvent::MidiSysEx { message: SystemMessage(message), .. } => message,
        _ => expression(&event, api)?,
    };
    Some((event.timing() as usize, message))
}

fn expression(event: &NoteEvent<SystemMessage>, api: PluginApi) -> Option<Message> {
    // nice-plug has these two the wrong way round in VST3.
    let (brightness, expression) = match api {
        PluginApi::Vst3 => (Dimension::Dynamics, Dimension::Timbre),
        _ => (Dimension::Timbre, Dimension::Dynamics),
    };
    let (id, channel, key, dimension, value) = match *event {
        NoteEvent::PolyPressure { voice_id, channel, key, pressure, .. } => {
            (voice_id, channel, key, Dimension::Pressure, pressure)
        }
        NoteEvent::PolyTuning { voice_id, channel, key, tuning, .. } => {
            (voice_id, channel, key, Dimension::Tuning, tuning)
        }
        NoteEvent::PolyVibrato { voice_id, channel, key, vibrato, .. } => {
            (voice_id, channel, key, Dimension::Vibrato, vibrato)
        }
        NoteEvent::PolyVolume { voice_id, channel, key, gain, .. } => {
            (voice_id, channel, key, Dimension::Volume, gain)
        }
        NoteEvent::PolyPan { voice_id, channel, key, pan, .. } => {
            (voice_id, channel, key, Dimension::Pan, pan)
        }
        NoteEvent::PolyBrightness { voice_id, channel, key, brightness: value, .. } => {
            (voice_id, channel, key, brightness, value)
        }
        NoteEvent::PolyExpression { voice_id, channel, key, expression: value, .. } => {
            (voice_id, channel, key, expression, value)
        }
        _ => return None,
    };
    let mut target = target(id, channel, key);
    // VST3 gives only the id. The key that nice-plug adds is stale once a host uses an id again.
    if api == PluginApi::Vst3
        && dimension != Dimension::Pressure
        && id.id().is_some_and(|id| id >= 0)
    {
        (target.channel, target.key) = (None, None);
    }
    Some(Message::Express(target, dimension, value))
}

fn target(id: VoiceID, channel: Channel, key: Key) -> Target {
    Target { channel: channel.number(), key: key.number(), id: id.id().map(i32::cast_unsigned) }
}

/// Recovers the MIDI number that a host has scaled to lie between 0 and 1.
fn steps(share: f32, most: i16) -> i16 {
    (share.clamp(0.0, 1.0) * f32::from(most)).round() as i16
}
