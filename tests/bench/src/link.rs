//! A room on loopback: the delay that it adds, and what its relay costs.

use std::net::UdpSocket;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use consort_link::{Connection, Options, Quality, RelayServer, Room, Session};
use consort_rack::core::dsp::{QUANTUM, Quantum};
use consort_rack::core::{Pace, Wire, WorkerThread};
use consort_rack::{Patch, Rack, Sent};

use crate::timing::{BLOCK, RATE, with};

const MEMBERS: usize = 200;
const A_ROOM: usize = 4;
const SECONDS: usize = 10;
/// Only datagrams of audio are longer.
const CONTROL_BYTES: usize = 100;

pub fn run() -> Result<()> {
    println!(
        "| Quality | Median delay, ms | Longest | Shown | Late packets |\n|---|---|---|---|---|"
    );
    for quality in Quality::ALL {
        with_a_relay(|relay| delay(relay, quality))?;
    }
    let rooms = (0..MEMBERS / A_ROOM).map(|number| Room::new(&number.to_string(), "bench"));
    let rooms = rooms.collect::<Result<Vec<_>, _>>()?;
    println!(
        "\n| {MEMBERS} members | Datagrams out a second | Delivered | Share of a core |\n|---|---|---|---|"
    );
    for (quality, packets_per_s) in Quality::ALL.into_iter().zip([50, 100, 375]) {
        let ((sent, heard, seconds), busy) =
            with_a_relay(|relay| crowd(relay, &rooms, quality, packets_per_s))?;
        let (delivered, share) =
            (heard as f64 / (sent * (A_ROOM - 1)) as f64, busy.as_secs_f64() / seconds);
        println!(
            "| {quality} | {:.0} | {:.2}% | {:.1}% |",
            heard as f64 / seconds,
            100.0 * delivered,
            100.0 * share
        );
    }
    Ok(())
}

/// Returns what `work` does, and the relay's CPU time, the kernel's share included.
fn with_a_relay<T>(work: impl FnOnce(&str) -> Result<T>) -> Result<(T, Duration)> {
    let (relay, stop) = (RelayServer::bind("127.0.0.1:0", MEMBERS)?, AtomicBool::new(false));
    let address = relay.address()?.to_string();
    thread::scope(|scope| {
        let relay = scope.spawn(|| {
            relay.run(&stop);
            cpu_time::ThreadTime::now().as_duration()
        });
        let outcome = work(&address);
        stop.store(true, Relaxed);
        Ok((outcome?, relay.join().expect("the relay doesn't panic")))
    })
}

fn wait(began: Instant, seconds: f64) {
    thread::sleep(Duration::from_secs_f64(seconds).saturating_sub(began.elapsed()));
}

/// From one rack's input to another's output, both in real time, less a rack's own latency.
fn delay(relay: &str, quality: Quality) -> Result<()> {
    const BLOCKS_APART: usize = 75;
    let (patch, room) = (
        with(Patch::new(consort_script::catalog()), "a.processor=link")?,
        Room::new("delay", "bench")?,
    );
    let member = || {
        let options = consort_rack::Options::new(RATE as f32, Pace::live(BLOCK, RATE as f32));
        let mut rack = Rack::new(&patch, options, WorkerThread::default());
        let mut remote = rack.remote();
        remote.connect(
            consort_link::join(relay, &room, Options { quality, sample_rate: RATE })?,
            Sent::Input,
        );
        anyhow::Ok((rack, remote))
    };
    let ((mut speaker, _stay), (mut listener, remote)) = (member()?, member()?);
    let (began, mut heard, [left, right]) = (Instant::now(), Vec::new(), &mut [[0.0; BLOCK]; 2]);
    for block in 0..(SECONDS + 2) * RATE as usize / BLOCK {
        wait(began, (block * BLOCK) as f64 / f64::from(RATE));
        let pulse = [if block % BLOCKS_APART == 0 { 0.5 } else { 0.0 }; BLOCK];
        // The listener goes first, so that it is never handed a block in the moment of its making.
        listener.process([left, right], []);
        heard.extend(*left);
        speaker.process_with(Some([&pulse; 2]), &mut [left, right], []);
    }
    let pulses = heard[2 * RATE as usize..].chunks(BLOCKS_APART * BLOCK);
    let mut frames: Vec<_> =
        pulses.filter_map(|after| after.iter().position(|&sample| sample > 0.25)).collect();
    ensure!(frames.len() > 4 * SECONDS, "only {} pulses came", frames.len());
    frames.sort();
    let [median, longest] = [frames.len() / 2, frames.len() - 1]
        .map(|rank| 1e3 * (frames[rank] - Rack::LATENCY) as f64 / f64::from(RATE));
    let seen = remote.connection().map(Connection::report).context("it has left")?.members[0];
    println!(
        "| {quality} | {median:.1} | {longest:.1} | {:.1} | {} of {} |",
        seen.latency_ms(),
        seen.figures.late,
        seen.figures.received
    );
    Ok(())
}

/// A member that sends one packet over and over. The relay can't tell, and one core can be 200 of them.
struct Extra {
    session: Session,
    socket: UdpSocket,
    packet: Vec<u8>,
}

impl Extra {
    /// Keeps its seat, and returns how many packets of audio have come.
    fn attend(&mut self, now: Duration) -> usize {
        let (mut buffer, mut heard) = ([0; 1500], 0);
        let mut send = |bytes: &[u8]| match bytes.len() {
            ..CONTROL_BYTES => _ = self.socket.send(bytes),
            _ => bytes.clone_into(&mut self.packet),
        };
        while let Ok(length) = self.socket.recv(&mut buffer) {
            match length {
                ..CONTROL_BYTES => self.session.receive(now, &buffer[..length], &mut send),
                _ => heard += 1,
            }
        }
        self.session.tick(now, send);
        heard
    }
}

/// Returns how many packets were sent and heard, and in how many seconds.
fn crowd(
    relay: &str,
    rooms: &[Room],
    quality: Quality,
    packets_per_s: usize,
) -> Result<(usize, usize, f64)> {
    let (mut extras, clock) = (Vec::new(), Instant::now());
    for room in rooms.iter().flat_map(|room| [room; A_ROOM]) {
        let (session, end) = Session::new(room, Options { quality, sample_rate: RATE })?;
        let socket = UdpSocket::bind("127.0.0.1:0")?;
        socket.connect(relay)?;
        socket.set_nonblocking(true)?;
        extras.push((Extra { session, socket, packet: Vec::new() }, end));
    }
    while extras.iter().any(|(extra, _)| extra.packet.is_empty()) {
        ensure!(clock.elapsed().as_secs() < 20, "not all found a seat");
        for (extra, end) in &mut extras {
            (0..BLOCK / QUANTUM).for_each(|_| end.send(&[Quantum::SILENT; 2]));
            extra.attend(clock.elapsed());
        }
        thread::sleep(Duration::from_millis(2));
    }

    let (began, sent, mut heard) = (Instant::now(), SECONDS * packets_per_s * MEMBERS, 0);
    for turn in 0..sent {
        // Evenly spread, as those of separate machines are.
        while began.elapsed().as_secs_f64() < turn as f64 / (packets_per_s * MEMBERS) as f64 {}
        let extra = &mut extras[turn % MEMBERS].0;
        extra.socket.send(&extra.packet)?;
        heard += extra.attend(clock.elapsed());
    }
    let seconds = began.elapsed().as_secs_f64();
    thread::sleep(Duration::from_millis(100));
    heard += extras.iter_mut().map(|(extra, _)| extra.attend(clock.elapsed())).sum::<usize>();
    Ok((sent, heard, seconds))
}
