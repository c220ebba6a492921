//! Rooms, with a process for the relay and for each member, on loopback.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::UdpSocket;
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use consort_hosts::bundled;
use consort_measure::fixtures::{Wav, sine};
use consort_measure::{Spectrum, peak};

use crate::support::*;

const TONES_HZ: [f64; 4] = [300.0, 700.0, 1100.0, 1500.0];
const PASSPHRASE: &str = "plum tiger ladder violin";

/// A relay, and where it listens.
fn relay(desk: &Desk, address: &str) -> (Running, String) {
    let mut relay = desk.command(bundled("consort"));
    let mut relay =
        Running(relay.args(["relay", "--listen", address]).stderr(Stdio::piped()).spawn().unwrap());
    let said = BufReader::new(relay.0.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    (relay, said.split([' ', ';']).nth(2).unwrap().to_owned())
}

struct Member<'a> {
    desk: &'a Desk,
    number: usize,
    process: Running,
}

impl<'a> Member<'a> {
    /// It plays its own tone for so long.
    fn start(desk: &'a Desk, relay: &str, number: usize, passphrase: &str, seconds: usize) -> Self {
        let tone = Wav::mono(sine(TONES_HZ[number], RATE, seconds * RATE as usize), RATE);
        fs::write(desk.path(&format!("in{number}.wav")), tone.bytes()).unwrap();
        let quality = ["pcm", "opus", "lofi", "opus"][number];
        let flags = format!(
            "link --relay {relay} --room café --quality {quality} --input in{number}.wav -o out{number}.wav --duration {seconds}s"
        );
        let log = fs::File::create(desk.path(&format!("log{number}"))).unwrap();
        let mut link = desk.command(bundled("consort"));
        link.args(flags.split(' ')).env("CONSORT_PASSPHRASE", passphrase).stderr(log);
        Self { desk, number, process: Running(link.spawn().unwrap()) }
    }

    fn said(&self) -> String {
        fs::read_to_string(self.desk.path(&format!("log{}", self.number))).unwrap()
    }

    fn finish(&mut self) -> Vec<f32> {
        assert!(self.process.0.wait().unwrap().success(), "{}", self.said());
        assert!(!self.said().contains("tiger"));
        let path = self.desk.path(&format!("out{}.wav", self.number));
        read_wav(&fs::read(path).unwrap()).1.swap_remove(0)
    }
}

/// Whose tones it holds. A busy machine leaves gaps, which spread a little of each.
fn voices(samples: &[f32]) -> Vec<usize> {
    let spectrum = Spectrum::new(samples, RATE);
    (0..4)
        .filter(|&voice| spectrum.band(TONES_HZ[voice] - 20.0, TONES_HZ[voice] + 20.0) > 0.05)
        .collect()
}

#[test]
fn three_hear_each_other_and_not_themselves_again_after_a_restart_and_a_fourth_is_told_why_not() {
    if !in_own_process(|_| ()) {
        return;
    }
    let desk = Desk::new();
    let (mut first, address) = relay(&desk, "127.0.0.1:0");
    let passphrases = [PASSPHRASE, PASSPHRASE, PASSPHRASE, "plum tiger"];
    let mut members =
        [0, 1, 2, 3].map(|number| Member::start(&desk, &address, number, passphrases[number], 14));
    eventually(|| members[..3].iter().all(|member| member.said().contains("linked")).then_some(()));
    sleep(Duration::from_secs(2));
    first.0.kill().unwrap();
    eventually(|| {
        members.iter().all(|member| member.said().contains("doesn't answer")).then_some(())
    });
    let _second = relay(&desk, &address);

    for (own, member) in members[..3].iter_mut().enumerate() {
        let (heard, others) =
            (member.finish(), (0..3).filter(|&other| other != own).collect::<Vec<_>>());
        let mut course: Vec<_> = heard.chunks(RATE as usize / 2).map(voices).collect();
        assert!(course.iter().flatten().all(|voice| others.contains(voice)), "{course:?}");
        course.retain(|voices| voices.len() != 1);
        course.dedup();
        let is_as_told = |part: &[Vec<usize>]| part == [others.clone(), vec![], others.clone()];
        assert!(course.windows(3).any(is_as_told), "{course:?}\n{}", member.said());
        assert!(["latency", "lost", "late"].iter().all(|word| member.said().contains(word)));
    }
    assert_eq!(peak(&members[3].finish()), 0.0);
    assert!(members[3].said().contains("different passphrase"), "{}", members[3].said());
}

#[test]
fn what_keeps_a_member_out_is_named() {
    let (desk, silent) = (Desk::new(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let taken = silent.local_addr().unwrap().to_string();
    for (relay, room, passphrase, status, cause) in [
        (&*taken, "a", None, 2, "set CONSORT_PASSPHRASE"),
        (&taken, " ", Some("x"), 2, "a room's name has 1 to 128 bytes"),
        ("127.0.0.1", "a", Some("x"), 1, "should be HOST:PORT"),
        (&taken, "a", Some("x"), 1, "the relay doesn't answer"),
    ] {
        let mut link = desk.command(bundled("consort"));
        link.args(["link", "--relay", relay, "--room", room, "-o", "out.wav", "--duration", "3s"]);
        let done = outcome(
            link.env_remove("CONSORT_PASSPHRASE")
                .envs(passphrase.map(|it| ("CONSORT_PASSPHRASE", it))),
        );
        assert!(done.status == status && done.stderr.contains(cause), "{}", done.stderr);
    }
    let done = desk.consort(&["relay", "--listen", &taken]);
    assert!(done.status == 1 && done.stderr.contains("can't listen on"), "{}", done.stderr);
    assert!(desk.consort(&["relay", "--help"]).stdout.contains("[default: 127.0.0.1:7400]"));
}
