//! A song as a guest on the player's own MIDI channels.

use consort_rack::Controllers;
use consort_rack::core::notes::{CHANNELS, Channel, cc};
use consort_rack::formats::midi::{Song, TimedMessage};

/// Most tails are over by then, and won't be heard to jump in level.
const GRACE_S: f64 = 2.0;

fn is_control(event: &TimedMessage) -> bool {
    event.bytes[0] >> 4 == 0xB
}

/// The song without the controllers that would turn the patch's knobs. It tidies up after the last
/// one, which may have been cut short, and after itself.
pub fn well_behaved(song: &Song, last: &Song, learned: &Controllers) -> Song {
    let turns_no_knob =
        |event: &&TimedMessage| !is_control(event) || learned.target(event.bytes[1]).is_none();
    let mut events = tidying(last, learned, 0.0);
    events.extend(song.events.iter().filter(turns_no_knob));
    events.extend(tidying(song, learned, song.length_s + GRACE_S));
    Song { events, tempos: song.tempos.clone(), length_s: song.length_s, ..Song::default() }
}

/// Puts back all that the song sets, since many end with their volume faded out.
fn tidying(song: &Song, learned: &Controllers, seconds: f64) -> Vec<TimedMessage> {
    let mut events = Vec::new();
    let is_used = |channel: &u8| song.events.iter().any(|event| event.bytes[0] & 0x0F == *channel);
    for status in (0..CHANNELS as u8).filter(is_used).map(|channel| 0xB0 | channel) {
        let sets = |number| song.events.iter().any(|event| event.bytes[..2] == [status, number]);
        let levels = [cc::VOLUME, cc::PAN, cc::EXPRESSION, cc::TIMBRE].into_iter();
        let levels = levels.filter(|&number| sets(number) && learned.target(number).is_none());
        let mut controls: Vec<_> = levels
            .map(|number| [number, (127.0 * Channel::default().control(number)).round() as u8])
            .collect();
        if sets(cc::DATA_ENTRY) {
            // The bend range, and the fine and the coarse tuning.
            for (number, value) in [(0, 2), (1, 64), (2, 64)] {
                controls.extend([
                    [cc::RPN_HIGH, 0],
                    [cc::RPN_LOW, number],
                    [cc::DATA_ENTRY, value],
                    [cc::DATA_ENTRY_FINE, 0],
                ]);
            }
        }
        controls.push([cc::RESET_CONTROLLERS, 0]);
        events.extend(
            controls
                .iter()
                .map(|&[number, value]| TimedMessage { seconds, bytes: [status, number, value] }),
        );
    }
    events
}

#[cfg(test)]
mod tests {
    use consort_rack::core::notes::{Channels, Message};

    use super::*;

    #[test]
    fn it_turns_no_knob_and_leaves_its_channels_as_it_found_them() {
        let messages = [
            [0xB0, 7, 0],
            [0xB0, 10, 3],
            [0xB0, 21, 9],
            [0xB2, 101, 0],
            [0xB2, 100, 2],
            [0xB2, 6, 70],
            [0xE2, 0, 0],
        ];
        let song = Song {
            events: messages.map(|bytes| TimedMessage { seconds: 0.0, bytes }).into(),
            ..Song::default()
        };
        let (mut learned, mut channels) = (Controllers::default(), Channels::default());
        learned.assign(21, Some(0));
        for event in well_behaved(&song, &Song::default(), &learned).events {
            assert_ne!(event.bytes[..2], [0xB0, 21]);
            channels.apply(&Message::from_midi(&event.bytes).unwrap());
        }
        for channel in [0, 2] {
            assert_eq!(
                (channels[channel].gains(), channels[channel].pitch_semitones()),
                ([1.0; 2], 0.0)
            );
        }
    }
}
