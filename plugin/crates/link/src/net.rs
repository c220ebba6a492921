//! The sockets, clocks and thread round a [`Session`] and a [`Relay`].

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use consort_core::lock;

use crate::wire::MAX_DATAGRAM;
use crate::{AudioEnd, Error, Options, Relay, Report, Room, Session};

/// Waking a thread is a system call, which the audio thread mustn't make. So this one polls.
const POLL_IN_COMPANY: Duration = Duration::from_micros(500);
const POLL_ALONE: Duration = Duration::from_millis(5);
/// A flood mustn't keep a member from sending, or from leaving.
const DATAGRAMS_A_POLL: usize = 256;
const REPORT_EVERY: Duration = Duration::from_millis(50);
const STOP_WITHIN: Duration = Duration::from_millis(100);
/// One byte more shows that a datagram was too long, which the system would hide by cutting it.
const BUFFER_BYTES: usize = MAX_DATAGRAM + 1;

/// IPv4 comes first, so that a relay and its members agree on what `localhost` is.
fn resolve(address: &str) -> Result<SocketAddr, Error> {
    let first = |found: std::vec::IntoIter<SocketAddr>| {
        found.min_by_key(SocketAddr::is_ipv6).ok_or(ErrorKind::NotFound.into())
    };
    address.to_socket_addrs().and_then(first).map_err(|why| Error::Address(address.into(), why))
}

/// Joins a room at the relay at `HOST:PORT`. Nothing else in this crate reaches out to a network.
///
/// It waits only for the host's name to be looked up. The member then asks for a seat until it has
/// one, and again whenever it loses it.
pub fn join(relay: &str, room: &Room, options: Options) -> Result<(Connection, AudioEnd), Error> {
    let (session, end) = Session::new(room, options)?;
    let relay = resolve(relay)?;
    let socket = match relay {
        _ if relay.ip().is_loopback() => UdpSocket::bind((relay.ip(), 0)),
        SocketAddr::V4(_) => UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)),
        SocketAddr::V6(_) => UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0)),
    }?;
    socket.connect(relay)?;
    socket.set_nonblocking(true)?;
    let shared = Arc::<Shared>::default();
    let thread = thread::Builder::new().name("consort-link".into()).spawn({
        let shared = Arc::clone(&shared);
        move || attend(session, &socket, &shared)
    })?;
    Ok((Connection { shared, thread: Some(thread) }, end))
}

#[derive(Default)]
struct Shared {
    report: Mutex<Report>,
    is_leaving: AtomicBool,
}

/// A stay in a room. Dropping it leaves, and joins the network thread; its audio end then falls silent.
pub struct Connection {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

impl Connection {
    /// The latest status and figures. It takes a lock, so it isn't for the audio thread.
    pub fn report(&self) -> Report {
        lock(&self.shared.report).clone()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.shared.is_leaving.store(true, Ordering::Relaxed);
        _ = self.thread.take().map(JoinHandle::join);
    }
}

fn attend(mut session: Session, socket: &UdpSocket, shared: &Shared) {
    // A datagram that can't be sent is lost like any other. If all are, the status says so.
    let send = |bytes: &[u8]| _ = socket.send(bytes);
    let (began, mut next_report, mut buffer) = (Instant::now(), Duration::ZERO, [0; BUFFER_BYTES]);
    while !shared.is_leaving.load(Ordering::Relaxed) {
        for _ in 0..DATAGRAMS_A_POLL {
            let Ok(length) = socket.recv(&mut buffer) else { break };
            session.receive(began.elapsed(), &buffer[..length], send);
        }
        let now = began.elapsed();
        session.tick(now, send);
        if now >= next_report {
            next_report = now + REPORT_EVERY;
            *lock(&shared.report) = session.report(now);
        }
        thread::sleep(if session.has_company() { POLL_IN_COMPANY } else { POLL_ALONE });
    }
    session.leave(send);
}

/// A [`Relay`] on a socket.
pub struct RelayServer {
    socket: UdpSocket,
    relay: Relay,
}

impl RelayServer {
    /// Listens at `HOST:PORT`. With port 0, the system picks one.
    pub fn bind(address: &str, max_members: usize) -> Result<Self, Error> {
        let socket = UdpSocket::bind(resolve(address)?)?;
        socket.set_read_timeout(Some(STOP_WITHIN))?;
        Ok(Self { socket, relay: Relay::new(max_members)? })
    }

    /// Where it listens.
    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// Forwards on the calling thread, until `stop` is set.
    pub fn run(mut self, stop: &AtomicBool) {
        let (began, mut buffer) = (Instant::now(), [0; BUFFER_BYTES]);
        while !stop.load(Ordering::Relaxed) {
            // Some systems report here what befell one datagram, which is no reason to stop for all.
            if let Ok((length, from)) = self.socket.recv_from(&mut buffer) {
                let send = |to, bytes: &[u8]| _ = self.socket.send_to(bytes, to);
                self.relay.receive(began.elapsed(), from, &buffer[..length], send);
            }
        }
    }
}
