//! What a member makes of datagrams that are recorded, changed or made up.

use consort_core::dsp::Random;
use consort_measure::peak;

use super::world::{Path, RATE, World, address, noise, room, tone};
use crate::codec::{Decoder, Format, MAX_PACKET_FRAMES, Payload};
use crate::keys::{Envelope, Sealer};
use crate::message::Message;
use crate::wire::Datagram;
use crate::{Error, Quality, Room, Status};

/// A pair, and all that its listener has been sent.
fn recorded() -> (World, Vec<Vec<u8>>) {
    let mut world = World::pair(1, Quality::Pcm, tone::<440>, Path::default());
    world.members[1].received = Some(Vec::new());
    world.run(1.0);
    assert!(peak(world.heard()) > 0.4);
    let recording = world.members[1].received.take().unwrap();
    (world, recording)
}

fn sealed(recording: &[Vec<u8>]) -> impl Iterator<Item = &[u8]> {
    recording.iter().filter_map(|bytes| match Datagram::parse(bytes)?.1 {
        Datagram::Sealed(sealed) => Some(sealed),
        _ => None,
    })
}

/// Plays sealed messages to a member at their first pace, as a relay that means harm could.
fn assert_is_not_heard(world: &mut World, member: usize, recording: &[Vec<u8>]) {
    world.members[member].received = Some(Vec::new());
    world.run(0.6);
    let ticket = Datagram::parse(&world.members[member].received.take().unwrap()[0]).unwrap().0;
    for message in sealed(recording) {
        world.deliver(member, Datagram::Sealed(message).write(ticket, &mut Vec::new()));
        world.run(0.0025);
        assert_eq!(peak(&world.members[member].heard[0]), 0.0);
    }
    assert!(world.report(member).dropped > 300);
}

#[test]
fn a_recording_is_never_played() {
    let (mut world, recording) = recorded();
    world.members[0].sound = None;
    assert_is_not_heard(&mut world, 1, &recording);

    // Its sender has gone and is forgotten.
    world.members[0].path.loss = 1.0;
    world.run(6.0);
    assert_is_not_heard(&mut world, 1, &recording);
    assert_eq!(world.report(1).members, []);

    world.join(&room("pair", 1), Quality::Pcm, RATE);
    assert_is_not_heard(&mut world, 2, &recording);
}

#[test]
fn a_message_with_any_bit_changed_does_not_open() {
    let room = room("bits", 1);
    let format = Format::new(Quality::Lofi, RATE).unwrap();
    let message = Message::Audio { format, number: 7, payload: &[9; 160] };
    let sealed = Sealer::new(&room).unwrap().seal(message).to_vec();
    let opens = |room: &Room, bytes: &[u8]| {
        let envelope = Envelope::parse(bytes).unwrap();
        room.sender_key(envelope.sender).open(&envelope, &mut Vec::new()).is_some()
    };
    assert!(opens(&room, &sealed) && !opens(&super::world::room("bits", 2), &sealed));
    assert!(!sealed.windows(8).any(|window| window == [9; 8]), "the sound shows");
    for bit in 0..8 * sealed.len() {
        let mut changed = sealed.clone();
        changed[bit / 8] ^= 1 << (bit % 8);
        assert!(!opens(&room, &changed), "bit {bit}");
    }
}

#[test]
fn another_passphrase_hears_nothing_and_is_told_why() {
    let mut world = World::pair(2, Quality::Opus, tone::<440>, Path::default());
    world.join(&room("pair", 2), Quality::Opus, RATE).sound = Some(noise);
    world.join(&room("elsewhere", 1), Quality::Opus, RATE);
    world.run(2.0);
    let statuses = [0, 1, 2, 3].map(|member| world.report(member).status);
    assert_eq!(statuses, [Status::Linked, Status::Linked, Status::OtherPassphrase, Status::Alone]);
    assert_eq!([0, 2, 3].map(|member| peak(&world.members[member].heard[0])), [0.0; 3]);
}

#[test]
fn a_room_is_the_same_however_its_accents_are_typed() {
    let label = |name, passphrase| Room::new(name, passphrase).unwrap().label;
    let composed = label("café", "déjà vu");
    assert_eq!(composed, label(" cafe\u{301} ", "de\u{301}ja\u{300} vu"));
    assert_ne!(composed.circle, label("café", "deja vu").circle);
    assert!(matches!(Room::new(" ", "x"), Err(Error::RoomName(0))));
    assert!(matches!(Room::new("x", ""), Err(Error::Passphrase)));
}

fn mutate(random: &mut Random, bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    match random.below(4) {
        0 => bytes.truncate(random.below(bytes.len())),
        1 => bytes.extend((0..=random.below(300)).map(|_| random.bits() as u8)),
        _ => {
            // Most of the structure is at the front.
            let reach = bytes.len().min(1 << (3 + random.below(8)));
            bytes[random.below(reach)] ^= 1 + random.below(255) as u8;
        }
    }
    bytes
}

#[test]
fn mutated_datagrams_disturb_neither_relay_nor_member() {
    let ((mut world, recording), mut random) = (recorded(), Random::new(3));
    let audio: Vec<_> = recording.iter().filter(|bytes| bytes.len() > 1000).collect();
    let (received, dropped) = (world.figures().received, world.report(1).dropped);
    for _ in 0..100_000 {
        let original = audio[random.below(audio.len())];
        world.deliver(1, &mutate(&mut random, original));
    }
    assert_eq!(world.report(1).dropped - dropped, 100_000);
    assert_eq!(world.figures().received, received);

    let join =
        Datagram::Join(room("pair", 1).label, [0; 16]).write([1; 8], &mut Vec::new()).to_vec();
    for _ in 0..100_000 {
        let original = [&join, &recording[random.below(recording.len())]][random.below(2)];
        let bytes = mutate(&mut random, original);
        world.deliver(1, &bytes);
        world.relay.as_mut().unwrap().receive(world.now, address(9), &bytes, |to, answer| {
            assert!(to == address(9) && answer.len() < bytes.len());
        });
    }
    assert_eq!(world.relay.as_ref().unwrap().members(), 2);
    world.run(1.0);
    world.run(0.1);
    assert!(peak(world.heard()) > 0.49 && world.report(1).status == Status::Linked);
}

/// A member has the key, and so can put any bytes under a seal.
#[test]
fn mutated_messages_parse_to_what_they_say_or_not_at_all() {
    let (mut random, mut parsed) = (Random::new(4), 0);
    let formats = Quality::ALL.map(|quality| Format::new(quality, RATE).unwrap());
    let audio = formats.map(|format| Message::Audio {
        format,
        number: 1,
        payload: &[1; 1024][..format.bytes()],
    });
    let asked = std::time::Duration::from_secs(1);
    let others = [Message::Ping(asked), Message::Pong { to: [2; 16], asked }, Message::Goodbye];
    for message in audio.iter().chain(&others).cycle().take(200_000) {
        let (mut bytes, mut again) = (Vec::new(), Vec::new());
        message.write(&mut bytes);
        let bytes = mutate(&mut random, &bytes);
        if let Some(message) = Message::parse(&bytes) {
            message.write(&mut again);
            assert_eq!(again, bytes);
            parsed += 1;
        }
    }
    assert!(parsed > 10_000);
}

#[test]
fn any_payload_decodes_to_bounded_sound() {
    let (mut random, mut decoder, mut decoded) = (Random::new(5), Decoder::new(), 0);
    nice_assert_no_alloc::reset_violation_count();
    for quality in Quality::ALL.into_iter().cycle().take(15_000) {
        let format = Format::new(quality, RATE).unwrap();
        let mut bytes: Vec<_> = (0..format.bytes()).map(|_| random.bits() as u8).collect();
        // Opus's first byte says what kind of packet it is: these are the kinds that get through.
        bytes[0] = [0x90, 0xb0, 0xd0, 0xf0][random.below(4)] | bytes[0] & 4;
        let frames = &mut [[0.0; 2]; MAX_PACKET_FRAMES][..format.frames];
        let decode = || decoder.decode(format, &Payload::new(&bytes), frames);
        decoded += usize::from(nice_assert_no_alloc::assert_no_alloc(decode));
        assert!(frames.as_flattened().iter().all(|sample| sample.abs() <= 2.0));
    }
    assert_eq!((decoded, nice_assert_no_alloc::violation_count()), (15_000, 0));
}
