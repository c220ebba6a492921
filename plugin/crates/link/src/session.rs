//! One stay in a room: what a member sends, and whom it believes.
//!
//! A seal shows that a message was made with the room's key, but not when. So a sender is played only
//! once it has repeated this stay's random id and a recent time on its clock, and only from that
//! message on.

use std::time::Duration;

use crate::allowance::Allowance;
use crate::codec::{Encoder, Format, Payload};
use crate::ends::{self, Arrival, AudioEnd, NetworkEnd};
use crate::keys::{Envelope, Sealer, random};
use crate::message::Message;
use crate::peer::Peer;
use crate::seat::Seat;
use crate::wire::{Datagram, Ticket};
use crate::{Error, MAX_PEERS, Quality, Report, Room, Status};

const PING_EVERY: Duration = Duration::from_millis(250);
const MAX_ROUND_TRIP: Duration = Duration::from_secs(2);
/// Unproven pings may be recordings, so they share an allowance that no proven member draws on.
const GREETINGS_PER_S: f64 = 50.0;

/// What a member chooses for itself. The others may choose otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// How it sends.
    pub quality: Quality,
    /// That of its audio end, from 8,000 to 192,000 Hz.
    pub sample_rate: u32,
}

/// A member's protocol, with no socket and no clock. Times count from its making, and never go back.
pub struct Session {
    room: Room,
    seat: Seat,
    outbox: Outbox,
    encoder: Encoder,
    audio: NetworkEnd,
    peers: [Option<Peer>; MAX_PEERS],
    peers_met: u32,
    /// When a peer was last forgotten. A proof from before then could bring its messages back.
    forgot: Duration,
    next_ping: Duration,
    greetings: Allowance,
    dropped: u64,
}

struct Outbox {
    ticket: Ticket,
    sealer: Sealer,
    bytes: Vec<u8>,
}

impl Outbox {
    fn plain(&mut self, datagram: Datagram) -> &[u8] {
        datagram.write(self.ticket, &mut self.bytes)
    }

    fn sealed(&mut self, message: Message) -> &[u8] {
        Datagram::Sealed(self.sealer.seal(message)).write(self.ticket, &mut self.bytes)
    }
}

impl Session {
    /// A session, and its end for the audio thread.
    pub fn new(room: &Room, options: Options) -> Result<(Self, AudioEnd), Error> {
        let Options { quality, sample_rate } = options;
        let format = Format::new(quality, sample_rate).ok_or(Error::SampleRate(sample_rate))?;
        let (audio, end) = ends::connect(sample_rate);
        let session = Self {
            room: room.clone(),
            seat: Seat::new(room.label),
            outbox: Outbox { ticket: random()?, sealer: Sealer::new(room)?, bytes: Vec::new() },
            encoder: Encoder::new(format, sample_rate),
            audio,
            peers: Default::default(),
            peers_met: 0,
            forgot: Duration::ZERO,
            next_ping: Duration::ZERO,
            greetings: Allowance::new(GREETINGS_PER_S, GREETINGS_PER_S),
            dropped: 0,
        };
        Ok((session, end))
    }

    /// Hands `send` all that is due for the relay. Call it every millisecond or so.
    pub fn tick(&mut self, now: Duration, mut send: impl FnMut(&[u8])) {
        self.audio.due_s(now);
        for peer in &mut self.peers {
            if peer.take_if(|peer| now > peer.expires).is_some() {
                self.forgot = now;
            }
        }
        if let Some(join) = self.seat.request(now) {
            send(self.outbox.plain(join));
        }
        if self.status(now).is_seated() && now >= self.next_ping {
            self.next_ping = now + PING_EVERY;
            send(self.outbox.sealed(Message::Ping(now)));
        }
        let is_heard = self.has_company();
        while let Some(quantum) = self.audio.played.receive() {
            if is_heard {
                self.encoder.push(&quantum, |audio| send(self.outbox.sealed(audio)));
            }
        }
    }

    /// Takes any datagram, and hands `send` the reply to it.
    pub fn receive(&mut self, now: Duration, bytes: &[u8], mut send: impl FnMut(&[u8])) {
        let taken = match Datagram::parse(bytes).filter(|(to, _)| *to == self.outbox.ticket) {
            Some((_, Datagram::Answer(verdict, cookie))) => {
                self.seat.hear(now, verdict, cookie);
                Some(())
            }
            Some((_, Datagram::Sealed(sealed))) => self.open(now, sealed, &mut send),
            _ => None,
        };
        self.dropped += u64::from(taken.is_none());
    }

    /// Tells the others and the relay, so that they needn't wait to find out.
    pub fn leave(mut self, mut send: impl FnMut(&[u8])) {
        send(self.outbox.sealed(Message::Goodbye));
        send(self.outbox.plain(Datagram::Leave));
    }

    /// Where it stands, and how the others' audio fares.
    pub fn report(&mut self, now: Duration) -> Report {
        let (status, figures) = (self.status(now), self.audio.figures.latest());
        let members = self.peers.iter().zip(figures).filter_map(|(peer, &(number, figures))| {
            let peer = peer.as_ref()?;
            Some(peer.describe(if number == peer.number { figures } else { Default::default() }))
        });
        Report { status, members: members.collect(), dropped: self.dropped }
    }

    pub(crate) fn has_company(&self) -> bool {
        self.peers.iter().any(Option::is_some)
    }

    fn status(&self, now: Duration) -> Status {
        self.seat.status(now, self.has_company())
    }

    /// `None` if the message is dropped.
    fn open(&mut self, now: Duration, sealed: &[u8], send: &mut impl FnMut(&[u8])) -> Option<()> {
        let own_id = self.outbox.sealer.id();
        let envelope = Envelope::parse(sealed).filter(|envelope| envelope.sender != own_id)?;
        let known = self.peers.iter_mut().enumerate().find_map(|(place, peer)| {
            Some((place, peer.as_mut().filter(|peer| peer.id == envelope.sender)?))
        });
        let Some((place, peer)) = known else { return self.meet(now, &envelope, send) };
        let mut text = Vec::new();
        let message = peer.key.open(&envelope, &mut text)?;
        peer.is_first_time(envelope.counter).then_some(())?;
        match message {
            Message::Ping(asked) => {
                peer.pongs.spend(now).then_some(())?;
                send(self.outbox.sealed(Message::Pong { to: peer.id, asked }));
            }
            Message::Pong { to, asked } if to == own_id => {
                peer.has_answered(now, round_trip(asked, now)?);
            }
            Message::Pong { .. } => {}
            Message::Audio { format, number, payload } => {
                peer.may_play(now, format).then_some(())?;
                let (member, payload, due_s) =
                    (peer.number, Payload::new(payload), self.audio.due_s(now));
                self.audio
                    .arrivals
                    .send(Arrival { place, member, format, number, due_s, payload })
                    .ok()?;
            }
            Message::Goodbye => peer.leave(now),
        }
        Some(())
    }

    /// Nothing is kept of a stranger until it has proved itself, so recordings take up no place.
    fn meet(
        &mut self,
        now: Duration,
        envelope: &Envelope,
        send: &mut impl FnMut(&[u8]),
    ) -> Option<()> {
        let (key, mut text) = (self.room.sender_key(envelope.sender), Vec::new());
        match key.open(envelope, &mut text)? {
            Message::Ping(asked) if self.greetings.spend(now) => {
                send(self.outbox.sealed(Message::Pong { to: envelope.sender, asked }));
                self.next_ping = now;
            }
            Message::Pong { to, asked } if to == self.outbox.sealer.id() && asked > self.forgot => {
                let round_trip = round_trip(asked, now)?;
                let place = self.peers.iter_mut().find(|place| place.is_none())?;
                self.peers_met += 1;
                *place = Some(Peer::new((envelope, key), self.peers_met, now, round_trip));
            }
            _ => return None,
        }
        Some(())
    }
}

/// `None` if the answer is too late to show that its sender is still there.
fn round_trip(asked: Duration, now: Duration) -> Option<Duration> {
    now.checked_sub(asked).filter(|&round_trip| round_trip <= MAX_ROUND_TRIP)
}
