//! Pedals, stealing, the mono modes, controllers and floods.

use consort_core::notes::Command::{Fade, Release, Restrike, Slide, Start};
use consort_core::notes::{
    Allocator, Channels, Command, Dimension, Event, EventRing, HeldKeys, Message, NoteOn,
    Polyphony, Target, cc,
};

/// An allocator that answers messages with the commands that it gave, by key. Those played
/// together share a frame.
struct Keyboard(Allocator, u64);

impl Keyboard {
    fn new(polyphony: Polyphony) -> Self {
        let mut allocator = Allocator::new(16);
        allocator.set_polyphony(polyphony);
        Self(allocator, 0)
    }

    fn play<const N: usize>(&mut self, messages: [Message; N]) -> Vec<(Command, u8)> {
        let mut commands = Vec::new();
        self.1 += 1000;
        for message in messages {
            self.0.handle(&Event { frame: self.1, message }, |_, command, note| {
                commands.push((command, note.on.key))
            });
        }
        commands
    }
}

fn on(key: u8) -> Message {
    Message::note_on(0, key, 0.8)
}

fn off(key: u8) -> Message {
    Message::note_off(0, key)
}

fn named(key: u8, id: u32) -> Message {
    Message::NoteOn(NoteOn { id: Some(id), ..NoteOn::new(0, key, 0.8) })
}

fn control(number: u8, value: u8) -> Message {
    Message::Control { channel: 0, number, value }
}

#[test]
fn each_channel_has_its_own_sustain_pedal() {
    for channel in 0..16 {
        let mut keys = Keyboard::new(Polyphony::Poly(8));
        let other = (channel + 1) % 16;
        let pedal = |value| Message::Control { channel, number: cc::SUSTAIN, value };
        keys.play([
            pedal(64),
            Message::note_on(channel, 60, 1.0),
            Message::note_on(other, 62, 1.0),
        ]);
        let offs = [Message::note_off(channel, 60), Message::note_off(other, 62)];
        assert_eq!(keys.play(offs), [(Release, 62)]);
        assert_eq!(keys.play([pedal(63)]), [(Release, 60)]);
    }
}

#[test]
fn sostenuto_holds_only_the_keys_that_were_down_when_it_was_pressed() {
    let mut keys = Keyboard::new(Polyphony::Poly(8));
    keys.play([on(48), control(cc::SOSTENUTO, 100), on(60), control(cc::SOSTENUTO, 127)]);
    assert_eq!(keys.play([off(48), off(60)]), [(Release, 60)]);
    assert_eq!(keys.play([on(48), off(48)]), [(Release, 48), (Start, 48)]);
    assert_eq!(keys.play([control(cc::SUSTAIN, 127), control(cc::SOSTENUTO, 0)]), []);
    assert_eq!(keys.play([control(cc::SUSTAIN, 0)]), [(Release, 48)]);
}

#[test]
fn a_key_struck_again_releases_its_last_note_even_under_the_pedal() {
    let mut keys = Keyboard::new(Polyphony::Poly(8));
    assert_eq!(keys.play([on(60), on(60)]), [(Start, 60), (Release, 60), (Start, 60)]);
    keys.play([control(cc::SUSTAIN, 127), off(60)]);
    assert_eq!(keys.play([named(60, 1)]), [(Release, 60), (Start, 60)]);
}

#[test]
fn note_ids_let_one_key_overlap_and_wildcards_reach_them_all() {
    let mut keys = Keyboard::new(Polyphony::Poly(8));
    assert_eq!(keys.play([named(60, 1), named(60, 2), named(64, 3), on(67)]).len(), 4);
    let by_id = |id| Message::NoteOff(Target { id: Some(id), ..Target::default() });
    assert_eq!(keys.play([by_id(9), by_id(2), by_id(3)]), [(Release, 60), (Release, 64)]);
    assert_eq!(keys.play([Message::NoteOff(Target::default())]), [(Release, 60), (Release, 67)]);
}

#[test]
fn a_note_off_with_an_id_finds_a_note_that_had_none() {
    let mut keys = Keyboard::new(Polyphony::Poly(8));
    let target = Target { id: Some(5), ..Target::key(0, 60) };
    assert_eq!(keys.play([on(60), Message::NoteOff(target)]), [(Start, 60), (Release, 60)]);
}

#[test]
fn stealing_takes_released_then_pedalled_then_the_oldest_held_notes() {
    let mut keys = Keyboard::new(Polyphony::Poly(4));
    keys.play([on(1), on(2), on(3), on(4), off(4), control(cc::SUSTAIN, 127), off(3)]);
    assert_eq!(
        keys.play([on(5), on(6), on(7)]),
        [(Fade, 4), (Start, 5), (Fade, 3), (Start, 6), (Fade, 1), (Start, 7)]
    );
}

#[test]
fn all_notes_off_obeys_the_pedal_and_all_sound_off_does_not() {
    let mut keys = Keyboard::new(Polyphony::Poly(8));
    keys.play([on(60), Message::note_on(1, 72, 1.0)]);
    assert_eq!(keys.play([control(cc::ALL_NOTES_OFF, 0)]), [(Release, 60)]);
    keys.play([control(cc::SUSTAIN, 127), on(62)]);
    assert_eq!(keys.play([control(cc::ALL_NOTES_OFF, 0)]), []);
    assert_eq!(keys.play([control(cc::ALL_SOUND_OFF, 0)]), [(Fade, 60), (Fade, 62)]);
}

#[test]
fn mono_returns_only_to_keys_that_are_physically_held() {
    for (polyphony, overlap) in [(Polyphony::Mono, Restrike), (Polyphony::Legato, Slide)] {
        let mut keys = Keyboard::new(polyphony);
        keys.play([control(cc::SUSTAIN, 127)]);
        assert_eq!(
            keys.play([on(60), on(62), on(64)]),
            [(Start, 60), (overlap, 62), (overlap, 64)]
        );
        assert_eq!(keys.play([off(62), off(64)]), [(overlap, 60)]);
        assert_eq!(keys.play([off(60), on(65), off(65)]), [(Restrike, 65)]);
        assert_eq!(keys.play([control(cc::SUSTAIN, 0), on(67)]), [(Release, 65), (Restrike, 67)]);
    }
}

#[test]
fn a_chord_held_into_mono_mode_still_ends() {
    let mut keys = Keyboard::new(Polyphony::Poly(8));
    keys.play([on(60), on(64)]);
    keys.0.set_polyphony(Polyphony::Legato);
    assert_eq!(keys.play([on(67)]), [(Release, 60), (Slide, 67)]);
    assert_eq!(keys.play([off(60), off(64), off(67)]), [(Release, 67)]);
}

fn registered(number: u8, coarse: u8, fine: u8) -> [Message; 4] {
    [
        (cc::RPN_HIGH, 0),
        (cc::RPN_LOW, number),
        (cc::DATA_ENTRY, coarse),
        (cc::DATA_ENTRY_FINE, fine),
    ]
    .map(|(number, value)| control(number, value))
}

fn channels_after(messages: impl IntoIterator<Item = Message>) -> Channels {
    let mut channels = Channels::default();
    messages.into_iter().for_each(|message| channels.apply(&message));
    channels
}

#[test]
fn registered_parameters_set_the_bend_range_and_the_tuning() {
    let pitch = |messages: &[&[Message]]| channels_after(messages.concat())[0].pitch_semitones();
    let [up, down] = [8191, -8192].map(|value| [Message::Bend { channel: 0, value }]);
    assert_eq!(pitch(&[&up]), 2.0);
    assert_eq!(pitch(&[&down, &registered(0, 12, 50)]), -12.5);
    assert_eq!(pitch(&[&registered(1, 96, 0), &registered(2, 61, 0)]), -2.5);
    assert_eq!(pitch(&[&registered(2, 64, 0), &[control(cc::DATA_INCREMENT, 0)]]), 1.0);
    let unregistered = [control(cc::NRPN_HIGH, 1), control(cc::DATA_ENTRY, 90)];
    assert_eq!(pitch(&[&registered(0, 7, 0), &unregistered, &up]), 7.0);
    assert_eq!(pitch(&[&registered(0, 7, 0), &registered(2, 70, 0), &[Message::Reset], &up]), 7.0);
    assert_eq!(pitch(&[&up, &registered(2, 65, 0), &[control(cc::RESET_CONTROLLERS, 0)]]), 1.0);
}

#[test]
fn a_replay_brings_new_channels_to_the_same_state() {
    let moves = [control(cc::PAN, 0), control(cc::SUSTAIN, 127), control(cc::EXPRESSION, 80)];
    let bend = Message::Bend { channel: 0, value: 4000 };
    let played = channels_after(registered(0, 24, 0).into_iter().chain(moves).chain([bend]));
    let mut replay = Vec::new();
    played.replay(|message| replay.push(message));
    let state = |channels: &Channels| {
        (channels[0].pitch_semitones(), channels[0].gains(), channels[0].is_down(cc::SUSTAIN))
    };
    assert_eq!(state(&channels_after(replay)), state(&played));
    assert_eq!(played[0].gains()[1], 0.0);
}

#[test]
fn a_flood_drops_and_counts_note_ons_and_leaves_nothing_held() {
    let ring = EventRing::default();
    let (mut sender, mut receiver) = (ring.sender().unwrap(), ring.receiver().unwrap());
    let ons = (0..3000).map(|n| on(n as u8 % 128));
    let wheel = (0..3000).map(|_| control(cc::MOD_WHEEL, 1));
    let endings = (0..128).map(off).chain([control(cc::SUSTAIN, 0)]);
    for message in [control(cc::SUSTAIN, 127)].into_iter().chain(ons).chain(wheel).chain(endings) {
        sender.send(Event { frame: 0, message });
    }
    assert_eq!(sender.dropped_notes(), 3000 - 1023);

    let mut allocator = Allocator::new(16);
    let mut last_commands = [Start; 16];
    while let Some(event) = receiver.receive() {
        allocator.handle(&event, |voice, command, _| last_commands[voice] = command);
    }
    assert!(!last_commands.contains(&Start));
}

#[test]
fn velocities_that_differ_in_the_last_bit_become_one() {
    for velocity in 1..=127_u8 {
        let theirs = Message::note_on(0, 60, f32::from(velocity) * (1.0 / 127.0));
        assert_eq!(theirs.sanitized(), Message::from_midi(&[0x90, 60, velocity]));
    }
    assert_eq!(Message::note_on(16, 60, 1.0).sanitized(), None);
    assert_eq!(Message::note_on(0, 60, f32::NAN).sanitized(), Some(Message::note_on(0, 60, 0.0)));
}

#[test]
fn an_ending_that_comes_with_a_new_strike_belongs_to_the_last_note() {
    let mut keys = Keyboard::new(Polyphony::Poly(8));
    keys.play([on(60)]);
    assert_eq!(keys.play([on(60), off(60)]), [(Release, 60), (Start, 60)]);
    assert_eq!(keys.play([off(60)]), [(Release, 60)]);
}

fn mpe_keyboard() -> Keyboard {
    let mut keys = Keyboard::new(Polyphony::Poly(8));
    keys.play(Channels::zone_messages(0, 7));
    keys.play([1, 2, 9].map(|channel| Message::note_on(channel, 60 + channel, 1.0)));
    keys
}

#[test]
fn an_mpe_masters_pedal_and_all_notes_off_reach_its_zone_alone() {
    let mut keys = mpe_keyboard();
    keys.play([control(cc::SUSTAIN, 127)]);
    assert_eq!(keys.play([Message::note_off(1, 61), control(cc::ALL_NOTES_OFF, 0)]), []);
    assert_eq!(keys.play([control(cc::SUSTAIN, 0)]), [(Release, 61), (Release, 62)]);
}

#[test]
fn an_mpe_note_adds_its_channel_to_its_master_until_its_key_comes_up() {
    let mut keys = mpe_keyboard();
    let bend = |channel, value| Message::Bend { channel, value };
    let pitches =
        |keys: &Keyboard| [0, 1, 2].map(|voice| keys.0.expression(voice).unwrap().semitones);
    keys.play([bend(0, 8191), bend(1, -2048), bend(9, -8192)]);
    assert_eq!(pitches(&keys), [2.0 - 12.0, 2.0, -2.0]);
    keys.play([Message::note_off(1, 61), bend(1, 0), bend(0, 0)]);
    assert_eq!(pitches(&keys), [-12.0, 0.0, -2.0]);
}

#[test]
fn a_note_off_finds_its_key_when_mpe_is_in_dispute() {
    let (mut channels, mut keys) = (Channels::default(), HeldKeys::default());
    Channels::zone_messages(0, 7).iter().for_each(|message| channels.apply(message));
    for message in [Message::note_on(1, 61, 1.0), Message::note_on(9, 69, 1.0), named(70, 4)] {
        keys.apply(&message, &channels);
    }
    let found = |target| keys.find(target, &channels).channel.unwrap();
    assert_eq!([found(Target::key(0, 61)), found(Target::key(0, 69))], [1, 0]);
    assert_eq!(found(Target { id: Some(4), ..Target::key(12, 70) }), 0);
}

#[test]
fn zones_and_their_bend_ranges_outlast_a_reset_and_reach_a_latecomer() {
    let range = [(cc::RPN_HIGH, 0), (cc::RPN_LOW, 0), (cc::DATA_ENTRY, 2)];
    let range = range.map(|(number, value)| Message::Control { channel: 3, number, value });
    let zones = [Channels::zone_messages(15, 15), Channels::zone_messages(0, 5)].concat();
    let bends = [5, 6, 7].map(|channel| Message::Bend { channel, value: 8191 });
    let played = channels_after([&zones[..], &range, &[Message::Reset], &bends].concat());
    let mut replay = Vec::new();
    played.replay(|message| replay.push(message));
    for channels in [channels_after(replay), played] {
        assert_eq!([5, 6, 7].map(|n| channels.master_of(n)), [Some(0), Some(15), Some(15)]);
        assert_eq!([5, 6, 7].map(|n| channels[n].pitch_semitones()), [2.0, 48.0, 48.0]);
    }
}

#[test]
fn a_note_expression_reaches_its_note_alone() {
    let mut keys = Keyboard::new(Polyphony::Poly(8));
    let second = Target { id: Some(2), ..Target::default() };
    keys.play([named(60, 1), named(60, 2)]);
    keys.play(
        [(Dimension::Tuning, 0.5), (Dimension::Pan, 1.0), (Dimension::Timbre, 0.25)]
            .map(|(d, v)| Message::Express(second, d, v)),
    );
    let [first, second] = [0, 1].map(|voice| keys.0.expression(voice).unwrap());
    assert_eq!((first.semitones, first.gains, first.timbre), (0.0, [1.0; 2], 0.0));
    assert_eq!((second.semitones, second.gains[0], second.timbre), (0.5, 0.0, 0.25));
}
