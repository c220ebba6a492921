//! `consort play` on a JACK server with no sound card.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use consort_hosts::bundled;
use consort_measure::{Spectrum, cents, peak};
use jack::contrib::ClosureProcessHandler;
use jack::{AudioIn, Client, ClientOptions, Control, MidiOut, PortFlags, ProcessScope, RawMidi};

use crate::support::{Desk, outcome};

const RATE: usize = 44_100;
const SERVER: &str = "consort-test";

/// Ends its process with the test, however that ends.
struct Running(Child);

impl Running {
    fn signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.0.try_wait().unwrap().is_none() {
            self.signal("CONT");
            self.signal("TERM");
            self.0.wait().unwrap();
        }
    }
}

fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(20);
    loop {
        match attempt() {
            Some(found) => return found,
            None => assert!(Instant::now() < deadline, "it never happened"),
        }
        sleep(Duration::from_millis(50));
    }
}

/// The JACK library finds its server through the environment, which a test can't safely change. So
/// this one starts a server, and runs itself again with that server's name.
#[test]
fn it_plays_jack_midi_in_tune_and_a_stop_of_a_second_fails_nobody() {
    if std::env::var("JACK_DEFAULT_SERVER").is_ok_and(|name| name.starts_with(SERVER)) {
        return play_and_listen();
    }
    let name = format!("{SERVER}-{}", std::process::id());
    let mut jackd = Command::new("jackd");
    jackd.args([
        "--no-realtime",
        "--sync",
        "-n",
        &name,
        "-d",
        "dummy",
        "-p",
        "1024",
        "-r",
        &RATE.to_string(),
    ]);
    let _server = Running(jackd.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    let mut again = Command::new(std::env::current_exe().unwrap());
    again
        .args(["--exact", std::thread::current().name().unwrap()])
        .env("JACK_DEFAULT_SERVER", name);
    let inner = outcome(&mut again);
    assert!(
        inner.status == 0 && inner.stdout.contains("1 passed"),
        "{}",
        inner.stdout.replace("test result", "inner")
    );
}

fn play_and_listen() {
    let (client, _) = eventually(|| Client::new("player", ClientOptions::NO_START_SERVER).ok());
    let mut keys = client.register_port("keys", MidiOut::default()).unwrap();
    let ear = client.register_port("ear", AudioIn::default()).unwrap();
    let (press, pressed) = mpsc::channel::<[u8; 3]>();
    let (hear, heard) = mpsc::channel::<f32>();
    let cycle = move |_: &Client, scope: &ProcessScope| {
        let mut writer = keys.writer(scope);
        pressed
            .try_iter()
            .for_each(|bytes| writer.write(&RawMidi { time: 0, bytes: &bytes }).unwrap());
        ear.as_slice(scope).iter().for_each(|&sample| _ = hear.send(sample));
        Control::Continue
    };
    let active = client.activate_async((), ClosureProcessHandler::new(cycle)).unwrap();
    let client = active.as_client();

    let desk = Desk::new();
    let devices = desk.consort(&["devices"]).stdout;
    assert!(devices.contains("jack:output\t") && devices.contains("player:keys\t"), "{devices}");
    let mut play = desk.command(bundled("consort"));
    play.args(["play", "--keep-open", "--preset", "Init Saw", "--dry", "--set", "a.level=24"]);
    let mut consort = Running(play.stderr(Stdio::piped()).spawn().unwrap());
    let mut log = BufReader::new(consort.0.stderr.take().unwrap());
    let started =
        log.by_ref().lines().map(Result::unwrap).find(|line| line.starts_with("playing")).unwrap();
    assert!(started.contains("44100 Hz") && started.contains("player:keys"), "{started}");
    let outputs = || client.ports(Some("^consort"), Some("audio"), PortFlags::IS_OUTPUT);
    client.connect_ports_by_name(&eventually(|| outputs().pop()), "player:ear").unwrap();

    let listen = || {
        heard.try_iter().for_each(drop);
        let next = |_| heard.recv_timeout(Duration::from_secs(20)).unwrap();
        (0..RATE).map(next).skip(RATE / 2).collect::<Vec<_>>()
    };
    press.send([0x90, 69, 127]).unwrap();
    for stopped in [false, true] {
        if stopped {
            consort.signal("STOP");
            sleep(Duration::from_secs(1));
            consort.signal("CONT");
        }
        // The note is still held, which a processor that had been restarted wouldn't know.
        let samples = listen();
        assert!(cents(Spectrum::new(&samples, RATE as f64).strongest_hz(), 440.0).abs() < 1.0);
        assert!((0.999..=1.0).contains(&peak(&samples)), "it is clipped at full scale");
    }
    press.send([0x80, 69, 0]).unwrap();
    assert_eq!(peak(&listen()), 0.0);

    consort.signal("INT");
    let rest = std::io::read_to_string(log).unwrap();
    assert!(consort.0.wait().unwrap().success() && !rest.contains("failed"), "{rest}");
}
