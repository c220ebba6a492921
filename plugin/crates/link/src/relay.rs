//! The relay: who sits in which room, and where each datagram goes. It holds no room's key.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use subtle::ConstantTimeEq;

use crate::allowance::Allowance;
use crate::keys::{random, tag};
use crate::wire::{Cookie, Datagram, Label, Ticket, Verdict};
use crate::{Error, ROOM_SEATS};

/// A seat that isn't asked for again in this time is freed.
const SEAT_LIFE: Duration = Duration::from_secs(5);
const SWEEP_EVERY: Duration = Duration::from_millis(500);
/// A cookie is good in its own epoch and the next, so a member must go on receiving to stay.
const EPOCH_S: u64 = 5;
/// `pcm` at 192 kHz is 1,500 datagrams a second.
const SEAT_DATAGRAMS_PER_S: f64 = 2000.0;
const SEAT_BURST: f64 = 500.0;
/// So few that taking a new seat is no way round the rate.
const SEAT_FIRST_BURST: f64 = 16.0;
const SEATS_A_HOST: usize = 32;
/// Hosts without a seat share so many allowances, by a hash, so forged addresses take no memory.
const DOORS: usize = 1024;
const DOOR_ANSWERS_PER_S: f64 = 32.0;
const DOOR_BURST: f64 = 512.0;

struct Seat {
    ticket: Ticket,
    label: Label,
    renewed: Duration,
    allowance: Allowance,
}

/// Forwards sealed messages within rooms.
pub struct Relay {
    max_members: usize,
    secret: [u8; 32],
    seats: HashMap<SocketAddr, Seat>,
    rooms: HashMap<Label, Vec<(SocketAddr, Ticket)>>,
    /// How many rooms have each name.
    names: HashMap<[u8; 16], usize>,
    doors: Vec<Allowance>,
    door_hash: RandomState,
    swept: Duration,
    out: Vec<u8>,
}

impl Relay {
    /// A relay with so many seats in all.
    pub fn new(max_members: usize) -> Result<Self, Error> {
        Ok(Self {
            max_members,
            secret: random()?,
            seats: HashMap::new(),
            rooms: HashMap::new(),
            names: HashMap::new(),
            doors: vec![Allowance::new(DOOR_ANSWERS_PER_S, DOOR_BURST); DOORS],
            door_hash: RandomState::new(),
            swept: Duration::ZERO,
            out: Vec::new(),
        })
    }

    /// How many seats are taken.
    #[cfg(test)]
    pub fn members(&self) -> usize {
        self.seats.len()
    }

    /// Takes any datagram, and hands `send` what follows from it. `now` never goes back.
    pub fn receive(
        &mut self,
        now: Duration,
        from: SocketAddr,
        bytes: &[u8],
        mut send: impl FnMut(SocketAddr, &[u8]),
    ) {
        self.sweep(now);
        let Some((ticket, datagram)) = Datagram::parse(bytes) else { return };
        let mut room = None;
        if let Some(seat) = self.seats.get_mut(&from).filter(|seat| seat.ticket == ticket) {
            if !seat.allowance.spend(now) {
                return;
            }
            room = Some(seat.label);
        }
        match (datagram, room) {
            (Datagram::Sealed(_), Some(label)) => {
                for &(to, ticket) in self.rooms[&label].iter().filter(|(to, _)| *to != from) {
                    send(to, datagram.write(ticket, &mut self.out));
                }
            }
            (Datagram::Leave, Some(_)) => self.unseat(from),
            (Datagram::Join(label, cookie), _) if room == Some(label) || self.knock(now, from) => {
                let epoch = 1 + now.as_secs() / EPOCH_S;
                let [new, old] = [epoch, epoch - 1].map(|epoch| self.cookie(epoch, from, ticket));
                let verdict = match (new.ct_eq(&cookie) | old.ct_eq(&cookie)).into() {
                    true => self.seat(now, from, ticket, label),
                    false => Verdict::Retry,
                };
                send(from, Datagram::Answer(verdict, new).write(ticket, &mut self.out));
            }
            _ => {}
        }
    }

    /// Whether an address without a seat may be answered.
    fn knock(&mut self, now: Duration, from: SocketAddr) -> bool {
        self.doors[self.door_hash.hash_one(host(from)) as usize % DOORS].spend(now)
    }

    fn cookie(&self, epoch: u64, address: SocketAddr, ticket: Ticket) -> Cookie {
        tag(&self.secret, &[&epoch.to_le_bytes(), &ticket, address.to_string().as_bytes()])
    }

    fn seat(&mut self, now: Duration, from: SocketAddr, ticket: Ticket, label: Label) -> Verdict {
        match self.seats.get_mut(&from) {
            Some(seat) if (seat.ticket, seat.label) == (ticket, label) => seat.renewed = now,
            _ => {
                self.unseat(from);
                if let Some(refusal) = self.refusal(from, label) {
                    return refusal;
                }
                let allowance = Allowance::new(SEAT_DATAGRAMS_PER_S, SEAT_BURST)
                    .starting_with(SEAT_FIRST_BURST, now);
                self.seats.insert(from, Seat { ticket, label, renewed: now, allowance });
                let room = self.rooms.entry(label).or_default();
                *self.names.entry(label.name).or_default() += usize::from(room.is_empty());
                room.push((from, ticket));
            }
        }
        if self.names[&label.name] > 1 { Verdict::SeatedApart } else { Verdict::Seated }
    }

    fn refusal(&self, from: SocketAddr, label: Label) -> Option<Verdict> {
        let neighbours = || self.seats.keys().filter(|seated| host(**seated) == host(from)).count();
        if self.rooms.get(&label).is_some_and(|room| room.len() >= ROOM_SEATS) {
            Some(Verdict::RoomFull)
        } else if self.seats.len() >= self.max_members
            || !host(from).is_loopback() && neighbours() >= SEATS_A_HOST
        {
            Some(Verdict::RelayFull)
        } else {
            None
        }
    }

    fn unseat(&mut self, address: SocketAddr) {
        let Some(Seat { label, .. }) = self.seats.remove(&address) else { return };
        let room = self.rooms.get_mut(&label).expect("each seat is in a room");
        room.retain(|(seated, _)| *seated != address);
        if room.is_empty() {
            self.rooms.remove(&label);
            if let Some(rooms @ 2..) = self.names.remove(&label.name) {
                self.names.insert(label.name, rooms - 1);
            }
        }
    }

    fn sweep(&mut self, now: Duration) {
        if now >= self.swept + SWEEP_EVERY {
            self.swept = now;
            let lapsed = self.seats.iter().filter(|(_, seat)| now > seat.renewed + SEAT_LIFE);
            for address in lapsed.map(|(address, _)| *address).collect::<Vec<_>>() {
                self.unseat(address);
            }
        }
    }
}

/// What one party is taken to hold: an IPv4 address, or a /64 of IPv6.
fn host(address: SocketAddr) -> IpAddr {
    match address.ip().to_canonical() {
        IpAddr::V6(ip) if !ip.is_loopback() => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
        ip => ip,
    }
}
