//! An event as it crosses into a script.

use super::{Dimension, Event, Message, NoteOn, Target};

/// By their numbers in a record.
const DIMENSIONS: [Dimension; 7] = [
    Dimension::Pressure,
    Dimension::Tuning,
    Dimension::Timbre,
    Dimension::Vibrato,
    Dimension::Volume,
    Dimension::Dynamics,
    Dimension::Pan,
];
const ANY: i32 = -1;

/// An [`Event`] in the layout that the script ABI fixes. Fields that a kind doesn't use are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Record {
    frame: f64,
    value: f64,
    kind: i32,
    channel: i32,
    number: i32,
    id: i32,
    detail: i32,
    detune: f32,
}

impl From<Event> for Record {
    fn from(Event { frame, message }: Event) -> Self {
        let of = |kind, channel: u8, number: u8, value: f64| Self {
            frame: frame as f64,
            kind,
            channel: channel.into(),
            number: number.into(),
            value,
            ..Self::default()
        };
        let aimed = |kind, Target { channel, key, id }, value: f32| Self {
            channel: channel.map_or(ANY, i32::from),
            number: key.map_or(ANY, i32::from),
            id: id.map_or(ANY, u32::cast_signed),
            ..of(kind, 0, 0, value.into())
        };
        match message {
            Message::NoteOn(on) => Self {
                detail: on.transpose.into(),
                detune: on.detune,
                ..aimed(1, Target::note(&on), on.velocity)
            },
            Message::NoteOff(target) => aimed(2, target, 0.0),
            Message::Choke(target) => aimed(3, target, 0.0),
            Message::Express(target, dimension, value) => {
                Self { detail: dimension as i32, ..aimed(4, target, value) }
            }
            Message::Control { channel, number, value } => of(5, channel, number, value.into()),
            Message::Bend { channel, value } => of(6, channel, 0, value.into()),
            Message::Pressure { channel, value } => of(7, channel, 0, value.into()),
            Message::Program { channel, number } => of(8, channel, number, 0.0),
            Message::Drums { channel, on } => of(9, channel, 0, on.into()),
            Message::Tempo(bpm) => of(10, 0, 0, bpm),
            Message::Locate(beat) => of(11, 0, 0, beat),
            Message::ReleaseAll => of(12, 0, 0, 0.0),
            Message::SystemReset => of(13, 0, 0, 0.0),
            Message::Reset => of(14, 0, 0, 0.0),
        }
    }
}

impl Record {
    /// The event, unless a later Consort has sent a kind that this one doesn't know.
    pub fn event(self) -> Option<Event> {
        let Self { value, detail, detune, .. } = self;
        let (channel, number) = (self.channel as u8, self.number as u8);
        let id = (self.id != ANY).then_some(self.id.cast_unsigned());
        let target =
            Target { channel: self.channel.try_into().ok(), key: self.number.try_into().ok(), id };
        let message = match self.kind {
            1 => Message::NoteOn(NoteOn {
                transpose: detail as i8,
                detune,
                id,
                ..NoteOn::new(channel, number, value as f32)
            }),
            2 => Message::NoteOff(target),
            3 => Message::Choke(target),
            4 => Message::Express(target, *DIMENSIONS.get(detail as usize)?, value as f32),
            5 => Message::Control { channel, number, value: value as u8 },
            6 => Message::Bend { channel, value: value as i16 },
            7 => Message::Pressure { channel, value: value as u8 },
            8 => Message::Program { channel, number },
            9 => Message::Drums { channel, on: value != 0.0 },
            10 => Message::Tempo(value),
            11 => Message::Locate(value),
            12 => Message::ReleaseAll,
            13 => Message::SystemReset,
            14 => Message::Reset,
            _ => return None,
        };
        Some(Event { frame: self.frame as u64, message })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_event_survives_its_record() {
        let on = NoteOn { transpose: -12, detune: 0.137, id: Some(0), ..NoteOn::new(15, 127, 0.3) };
        let messages = [
            Message::NoteOn(on),
            Message::note_on(0, 0, 1.0),
            Message::NoteOff(Target::note(&on)),
            Message::Choke(Target::default()),
            Message::Control { channel: 3, number: 74, value: 127 },
            Message::Bend { channel: 1, value: -8192 },
            Message::Pressure { channel: 2, value: 9 },
            Message::Program { channel: 4, number: 99 },
            Message::Drums { channel: 9, on: true },
            Message::Tempo(97.123_456_789),
            Message::Locate(-1e8 / 3.0),
            Message::ReleaseAll,
            Message::SystemReset,
            Message::Reset,
        ];
        let expressions =
            DIMENSIONS.map(|dimension| Message::Express(Target::channel(7), dimension, -0.7));
        for message in messages.into_iter().chain(expressions) {
            let event = Event { frame: 1 << 50, message };
            assert_eq!(Record::from(event).event(), Some(event));
        }
    }
}
