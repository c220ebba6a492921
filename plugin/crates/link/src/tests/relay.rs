//! Whom the relay answers, and how much it takes on.

use std::net::SocketAddr;
use std::time::Duration;

use super::world::{address, room};
use crate::wire::{Cookie, Datagram, Verdict};
use crate::{ROOM_SEATS, Relay};

struct Bench {
    relay: Relay,
    now: Duration,
}

impl Bench {
    fn new(seats: usize) -> Self {
        Self { relay: Relay::new(seats).unwrap(), now: Duration::from_secs(1) }
    }

    fn send(&mut self, from: SocketAddr, datagram: Datagram) -> Vec<(SocketAddr, Vec<u8>)> {
        let (mut sent, mut bytes) = (Vec::new(), Vec::new());
        let keep = |to, bytes: &[u8]| sent.push((to, bytes.to_vec()));
        self.relay.receive(self.now, from, datagram.write([7; 8], &mut bytes), keep);
        sent
    }

    fn ask(&mut self, from: SocketAddr, name: &str, cookie: Cookie) -> (Verdict, Cookie) {
        let sent = self.send(from, Datagram::Join(room(name, 1).label, cookie));
        match Datagram::parse(&sent[0].1) {
            Some((_, Datagram::Answer(verdict, cookie))) => (verdict, cookie),
            other => panic!("{other:?}"),
        }
    }

    fn join(&mut self, from: SocketAddr, name: &str) -> Verdict {
        let (_, cookie) = self.ask(from, name, Cookie::default());
        self.ask(from, name, cookie).0
    }

    fn hearers(&mut self, from: SocketAddr) -> Vec<SocketAddr> {
        self.send(from, Datagram::Sealed(&[0; 100])).into_iter().map(|(to, _)| to).collect()
    }
}

#[test]
fn audio_goes_only_to_addresses_that_have_shown_that_they_receive() {
    let mut bench = Bench::new(8);
    assert_eq!(bench.join(address(0), "a"), Verdict::Seated);
    let (_, cookie) = bench.ask(address(1), "a", Cookie::default());
    // Whoever forges another's address doesn't see its cookie, and their own won't do.
    assert_eq!(bench.ask(address(2), "a", cookie).0, Verdict::Retry);
    assert_eq!((bench.hearers(address(0)), bench.hearers(address(2))), (vec![], vec![]));

    assert_eq!(bench.ask(address(1), "a", cookie).0, Verdict::Seated);
    bench.join(address(3), "b");
    assert_eq!(bench.hearers(address(0)), [address(1)]);

    bench.now += Duration::from_secs(11);
    assert_eq!(bench.ask(address(1), "a", cookie).0, Verdict::Retry);
    assert_eq!(bench.relay.members(), 0);
}

#[test]
fn rooms_hosts_and_the_relay_have_only_so_many_seats() {
    let mut bench = Bench::new(50);
    (0..ROOM_SEATS).for_each(|it| assert_eq!(bench.join(address(it), "a"), Verdict::Seated));
    assert_eq!(bench.join(address(20), "a"), Verdict::RoomFull);
    bench.send(address(0), Datagram::Leave);
    assert_eq!(bench.join(address(20), "a"), Verdict::Seated);

    let mut seated = |from: &dyn Fn(u16) -> SocketAddr| {
        (0..100).filter(|&it| bench.join(from(it), &it.to_string()) == Verdict::Seated).count()
    };
    assert_eq!(seated(&|port| SocketAddr::new(address(30).ip(), port)), 32);
    assert_eq!(seated(&|host| address(100 + usize::from(host))), 10);
    assert_eq!(bench.relay.members(), 50);
}

#[test]
fn floods_are_cut_to_a_rate_and_take_no_seat() {
    let mut bench = Bench::new(8);
    (0..2).for_each(|member| _ = bench.join(address(member), "a"));
    let join = Datagram::Join(room("a", 1).label, Cookie::default());
    let (mut forwarded, mut answered) = (0, 0);
    for port in 0..50_000 {
        bench.now += Duration::from_micros(20);
        forwarded += bench.hearers(address(0)).len();
        answered += bench.send(SocketAddr::new(address(5).ip(), port), join).len();
    }
    assert!((1900..2100).contains(&forwarded) && answered < 600, "{forwarded} {answered}");
    assert_eq!(bench.relay.members(), 2);
}
