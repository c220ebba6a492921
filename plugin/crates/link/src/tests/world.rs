//! Members, a relay and the paths between them, in simulated time.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::net::SocketAddr;
use std::time::Duration;

use consort_core::Wire;
use consort_core::dsp::{QUANTUM, Quantum, Random};

use crate::{AudioEnd, Figures, Options, Quality, Relay, Report, Room, Session};

pub const RATE: u32 = 48_000;
const STEP: Duration = Duration::from_micros(500);
const BLOCK_QUANTA: u64 = 4;
/// How long the hand of [`clock`] takes to go round.
const TURN_S: f64 = 2.0;

/// Skips the slow derivation.
pub fn room(name: &str, key: u8) -> Room {
    Room::with_key(name, [key; 32].into())
}

pub fn address(member: usize) -> SocketAddr {
    SocketAddr::from(([192, 0, 2, 1 + member as u8], 5000))
}

/// What a member plays: the quantum that begins at a frame, at a rate.
pub type Sound = fn(u64, u32) -> [Quantum; 2];

pub fn tone<const HZ: u32>(first: u64, rate: u32) -> [Quantum; 2] {
    let turns = |frame| (first + frame as u64) as f64 * f64::from(HZ) / f64::from(rate);
    [Quantum(std::array::from_fn(|frame| 0.5 * libm::sin(TAU * turns(frame)) as f32)); 2]
}

/// Each quantum has its own seed, so any stretch can be made again.
pub fn noise(first: u64, _: u32) -> [Quantum; 2] {
    let mut random = Random::new(first);
    [(); 2].map(|()| Quantum(std::array::from_fn(|_| random.bipolar())))
}

/// Left and right are the tip of a hand that turns slowly, so each frame tells when it was played.
pub fn clock(first: u64, rate: u32) -> [Quantum; 2] {
    let step = TAU / (TURN_S * f64::from(rate));
    let (sin, cos) = libm::sincos(first as f64 * step);
    [(sin, cos), (cos, -sin)].map(|(value, slope)| {
        Quantum(std::array::from_fn(|frame| 0.5 * (value + slope * step * frame as f64) as f32))
    })
}

/// What befalls a member's datagrams on their way to the relay.
#[derive(Clone, Copy, Default)]
pub struct Path {
    pub delay_ms: f32,
    /// Each is delayed by up to so much more, which also reorders them.
    pub jitter_ms: f32,
    pub loss: f32,
    pub duplicates: f32,
}

pub struct Member {
    pub session: Session,
    end: AudioEnd,
    began: Duration,
    rate: u32,
    frames: u64,
    /// How much faster than it claims its audio clock runs.
    pub ppm: f64,
    pub path: Path,
    /// Without one, it only listens.
    pub sound: Option<Sound>,
    /// In the last run.
    pub heard: [Vec<f32>; 2],
    /// In the last run, if it is `Some` before.
    pub received: Option<Vec<Vec<u8>>>,
}

impl Member {
    fn play(&mut self, now: Duration) {
        let due = (now - self.began).as_secs_f64() * f64::from(self.rate) * (1.0 + 1e-6 * self.ppm);
        while (self.frames as f64) < due {
            for _ in 0..BLOCK_QUANTA {
                let played = self.sound.map(|sound| sound(self.frames, self.rate));
                let mut heard = [Quantum::SILENT; 2];
                nice_assert_no_alloc::assert_no_alloc(|| {
                    played.iter().for_each(|played| self.end.send(played));
                    self.end.receive(&mut heard);
                });
                self.heard.iter_mut().zip(heard).for_each(|(all, new)| all.extend(new.0));
                self.frames += QUANTUM as u64;
            }
        }
    }
}

enum Leg {
    FromMember(usize),
    ToMember(usize),
}

pub struct World {
    pub now: Duration,
    /// `None` while it is down.
    pub relay: Option<Relay>,
    pub members: Vec<Member>,
    network: Network,
}

struct Network {
    /// By time of arrival, and then in the order of sending.
    in_flight: BTreeMap<(Duration, u64), (Leg, Vec<u8>)>,
    sent: u64,
    random: Random,
}

impl Network {
    fn send(&mut self, now: Duration, path: Path, leg: impl Fn() -> Leg, bytes: &[u8]) {
        let copies = usize::from(self.random.unit() >= path.loss)
            * (1 + usize::from(self.random.unit() < path.duplicates));
        for _ in 0..copies {
            let delay_ms = path.delay_ms + path.jitter_ms * self.random.unit();
            let arrives = now + Duration::from_secs_f32(1e-3 * delay_ms);
            self.sent += 1;
            self.in_flight.insert((arrives, self.sent), (leg(), bytes.to_vec()));
        }
    }
}

impl World {
    pub fn new(seed: u64) -> Self {
        let network = Network { in_flight: BTreeMap::new(), sent: 0, random: Random::new(seed) };
        Self { now: Duration::ZERO, relay: Relay::new(64).ok(), members: Vec::new(), network }
    }

    /// Member 0 plays to member 1.
    pub fn pair(seed: u64, quality: Quality, sound: Sound, path: Path) -> Self {
        let mut world = Self::new(seed);
        let sender = world.join(&room("pair", 1), quality, RATE);
        (sender.sound, sender.path) = (Some(sound), path);
        world.join(&room("pair", 1), quality, RATE);
        world
    }

    pub fn join(&mut self, room: &Room, quality: Quality, sample_rate: u32) -> &mut Member {
        let (session, end) = Session::new(room, Options { quality, sample_rate }).unwrap();
        self.members.push_mut(Member {
            session,
            end,
            began: self.now,
            rate: sample_rate,
            frames: 0,
            ppm: 0.0,
            path: Path::default(),
            sound: None,
            heard: Default::default(),
            received: None,
        })
    }

    /// Fails if an audio end allocates.
    pub fn run(&mut self, seconds: f64) {
        self.members.iter_mut().flat_map(|member| &mut member.heard).for_each(Vec::clear);
        nice_assert_no_alloc::reset_violation_count();
        let until = self.now + Duration::from_secs_f64(seconds);
        while self.now < until {
            self.now += STEP;
            for (index, member) in self.members.iter_mut().enumerate() {
                member.play(self.now);
                member.session.tick(self.now - member.began, |bytes| {
                    self.network.send(self.now, member.path, || Leg::FromMember(index), bytes);
                });
            }
            while let Some(first) = self.network.in_flight.first_entry()
                && first.key().0 <= self.now
            {
                let (leg, bytes) = first.remove();
                match leg {
                    Leg::FromMember(index) => self.forward(index, &bytes),
                    Leg::ToMember(index) => self.deliver(index, &bytes),
                }
            }
        }
        assert_eq!(nice_assert_no_alloc::violation_count(), 0, "the audio thread allocates");
    }

    fn forward(&mut self, from: usize, bytes: &[u8]) {
        let Some(relay) = &mut self.relay else { return };
        relay.receive(self.now, address(from), bytes, |to, bytes| {
            let to = (0..self.members.len()).find(|&member| address(member) == to).unwrap();
            self.network.send(self.now, Path::default(), || Leg::ToMember(to), bytes);
        });
    }

    pub fn deliver(&mut self, to: usize, bytes: &[u8]) {
        let member = &mut self.members[to];
        member.received.iter_mut().for_each(|all| all.push(bytes.to_vec()));
        member.session.receive(self.now - member.began, bytes, |bytes| {
            self.network.send(self.now, member.path, || Leg::FromMember(to), bytes);
        });
    }

    pub fn report(&mut self, member: usize) -> Report {
        let member = &mut self.members[member];
        member.session.report(self.now - member.began)
    }

    /// Member 1's of member 0.
    pub fn figures(&mut self) -> Figures {
        self.report(1).members[0].figures
    }

    /// The left of what member 1 heard in the last run.
    pub fn heard(&self) -> &[f32] {
        &self.members[1].heard[0]
    }

    /// Of a [`clock`] that member 0 plays to member 1, unless the last frame heard was a faded one.
    pub fn latency_ms(&self) -> Option<f64> {
        let (sender, listener) = (&self.members[0], &self.members[1]);
        let [sin, cos] = listener.heard.each_ref().map(|side| f64::from(side[side.len() - 1]));
        let heard_s = (listener.frames - 1) as f64 / f64::from(listener.rate);
        let sender_s = heard_s * (1.0 + 1e-6 * sender.ppm) / (1.0 + 1e-6 * listener.ppm);
        let latency_s = (sender_s - libm::atan2(sin, cos) / TAU * TURN_S).rem_euclid(TURN_S);
        (libm::hypot(sin, cos) > 0.499).then_some(1e3 * latency_s)
    }
}
